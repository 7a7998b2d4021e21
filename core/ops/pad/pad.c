/* gpumat_pad, by copies. The source goes to the middle of the target, and that part then grows
 * along one axis after another, from what it already holds. */
#include "ops/pad/pad.h"

#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"

#include <gpumat/elementwise.h>

#include <inttypes.h>

static gpumat_array part_of(const gpumat_array *view, int32_t axis, int64_t start, int64_t count)
{
    gpumat_array part = *view;
    axes_narrow(&part, axis, start, count);
    return part;
}

/* Fills an axis to its end, from the positions before `filled`. Each copy of a period doubles what
 * there is to copy from. */
static gpumat_status extend(gpumat_stream *stream, const gpumat_array *view, int32_t axis,
                            int64_t filled, const gpumat_pad_options *options)
{
    const int64_t extent = view->shape.extent[axis], given = filled;
    gpumat_array rest = part_of(view, axis, filled, extent - filled);
    if (filled == extent) return GPUMAT_OK;
    if (options->edge == GPUMAT_EDGE_CONSTANT)
        return options->constant.kind ? gpumat_fill(stream, options->constant, &rest)
                                      : clear_view(stream, "pad", &rest);
    if (options->edge == GPUMAT_EDGE_NEAREST || given == 1) {
        gpumat_array last = part_of(view, axis, filled - 1, extent - filled);
        last.stride[axis] = 0;
        return copy_view(stream, "pad", &last, &rest);
    }
    const int64_t skipped = options->edge == GPUMAT_EDGE_MIRROR;
    while (filled < extent) {
        const int64_t count = min_i64(filled - skipped, extent - filled);
        const bool wraps = options->edge == GPUMAT_EDGE_WRAP;
        gpumat_array from = part_of(view, axis, wraps ? 0 : filled - skipped - count, count);
        if (!wraps) axes_reverse(&from, axis);
        rest = part_of(view, axis, filled, count);
        GPUMAT_TRY(copy_view(stream, "pad", &from, &rest));
        filled += count;
    }
    return GPUMAT_OK;
}

gpumat_status pad_view(gpumat_stream *stream, const gpumat_array *source,
                       const gpumat_pad_options *options, const gpumat_array *target)
{
    const int64_t *given = source->shape.extent, *before = options->before;
    gpumat_array middle = *target;
    for (int32_t axis = 0; axis < source->shape.rank; axis++)
        axes_narrow(&middle, axis, before[axis], given[axis]);
    if (gpumat_array_count(source) == 0) return extend(stream, target, 0, 0, options);
    GPUMAT_TRY(gpumat_cast(stream, source, &middle));

    for (int32_t axis = source->shape.rank - 1; axis >= 0; axis--) {
        gpumat_array forwards = middle, backwards = middle;
        axes_narrow(&forwards, axis, 0, given[axis] + options->after[axis]);
        axes_narrow(&backwards, axis, -before[axis], before[axis] + given[axis]);
        axes_reverse(&backwards, axis);
        GPUMAT_TRY(extend(stream, &forwards, axis, given[axis], options));
        GPUMAT_TRY(extend(stream, &backwards, axis, given[axis], options));
        axes_narrow(&middle, axis, -before[axis], target->shape.extent[axis]);
    }
    return GPUMAT_OK;
}

gpumat_status edge_check(const char *operation, gpumat_edge edge)
{
    if ((uint32_t)edge <= GPUMAT_EDGE_WRAP) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the edge is %d, which is no gpumat_edge", operation,
                     (int)edge);
}

gpumat_status pad_shape(gpumat_shape source, const gpumat_pad_options *options,
                        gpumat_shape *out_shape)
{
    GPUMAT_TRY(edge_check("pad", options->edge));
    *out_shape = source;
    for (int32_t axis = 0; axis < GPUMAT_MAX_RANK; axis++) {
        const int64_t before = options->before[axis], after = options->after[axis];
        if (before == 0 && after == 0) continue;
        int64_t *extent = &out_shape->extent[axis];
        if (axis >= source.rank || before < 0 || after < 0 ||
            !checked_add(*extent, before, extent) || !checked_add(*extent, after, extent))
            return fail_with(GPUMAT_INVALID,
                             "pad: %" PRId64 " before and %" PRId64
                             " after cannot go on axis %d of %s",
                             before, after, axis, describe_shape(source).text);
        if (source.extent[axis] == 0 && options->edge != GPUMAT_EDGE_CONSTANT)
            return fail_with(GPUMAT_INVALID,
                             "pad: axis %d of %s is empty, so only a constant can extend it", axis,
                             describe_shape(source).text);
    }
    return GPUMAT_OK;
}

/* Fills no elements, so that a constant that does not fit is refused before any has changed. */
static gpumat_status check_constant(gpumat_stream *stream, const gpumat_pad_options *options,
                                    const gpumat_array *target)
{
    if (options->edge != GPUMAT_EDGE_CONSTANT || !options->constant.kind) return GPUMAT_OK;
    gpumat_array none = *target;
    none.shape = GPUMAT_SHAPE(0);
    const gpumat_status status = gpumat_fill(stream, options->constant, &none);
    if (status != GPUMAT_OK) error_prefix("pad: the constant: ");
    return status;
}

gpumat_status gpumat_pad(gpumat_stream *stream, const gpumat_array *source,
                         const gpumat_pad_options *options, gpumat_array *target)
{
    GPUMAT_TRY(stream_check(stream, "pad"));
    GPUMAT_TRY(array_check_input(stream, source, "pad", "source"));
    GPUMAT_TRY(array_check_output(stream, target, "pad", "target"));
    GPUMAT_TRY(operands_check_types("pad", "source", source, "target", target));
    gpumat_pad_options known;
    GPUMAT_TRY(options_read("pad", options, &known, sizeof known));
    gpumat_array padded = *source;
    GPUMAT_TRY(pad_shape(source->shape, &known, &padded.shape));
    GPUMAT_TRY(operands_check_shapes("pad", "the padded source", &padded, "target", target));
    GPUMAT_TRY(check_constant(stream, &known, target));
    if (gpumat_array_count(target) == 0) return GPUMAT_OK;
    return pad_view(stream, source, &known, target);
}
