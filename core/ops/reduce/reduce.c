/* Checks a reduction, and expresses it as folds. */
#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/reduce/portable.h"

#include <gpumat/elementwise.h>

#include <inttypes.h>
#include <math.h>

typedef struct request {
    gpumat_stream *stream;
    const char *operation;
    const gpumat_array *input, *other;
    const reduce_source *source; /* if there is one, the input is only its layout */
    gpumat_fold_method method;
    int64_t ddof;
    uint32_t folded; /* a bit for each axis */
    int64_t count;   /* of the terms of each result */
} request;

static const struct {
    const char *name;
    gpumat_fold_method method;
} reductions[] = {
    [GPUMAT_SUM] = {"sum", {.join = GPUMAT_JOIN_ADD}},
    [GPUMAT_PRODUCT] = {"product", {.join = GPUMAT_JOIN_MULTIPLY}},
    [GPUMAT_MIN] = {"min", {.join = GPUMAT_JOIN_MIN}},
    [GPUMAT_MAX] = {"max", {.join = GPUMAT_JOIN_MAX}},
    [GPUMAT_ARGMIN] = {"argmin", {.join = GPUMAT_JOIN_MIN, .finds_index = true}},
    [GPUMAT_ARGMAX] = {"argmax", {.join = GPUMAT_JOIN_MAX, .finds_index = true}},
    [GPUMAT_MEAN] = {"mean", {.divides = true}},
    [GPUMAT_VARIANCE] = {"variance", {.term = GPUMAT_TERM_DISTANCE, .divides = true}},
    [GPUMAT_NORM] = {"norm", {.term = GPUMAT_TERM_SQUARE, .takes_root = true}},
    [GPUMAT_ANY] = {"any", {.join = GPUMAT_JOIN_MAX, .term = GPUMAT_TERM_NONZERO}},
    [GPUMAT_ALL] = {"all", {.join = GPUMAT_JOIN_MIN, .term = GPUMAT_TERM_NONZERO}},
};

/* ---- Shapes ---- */

static gpumat_shape reduced_shape(gpumat_shape input, uint32_t folded, bool keeps_axes)
{
    gpumat_shape shape = {0};
    for (int32_t axis = 0; axis < input.rank; axis++)
        if (!(folded >> axis & 1))
            shape.extent[shape.rank++] = input.extent[axis];
        else if (keeps_axes)
            shape.extent[shape.rank++] = 1;
    return shape;
}

gpumat_status gpumat_reduction_shape(gpumat_shape input, gpumat_reduced_axes axes, bool keeps_axes,
                                     gpumat_shape *out_shape)
{
    GPUMAT_REQUIRE("reduce", out_shape);
    int64_t bytes;
    uint32_t folded = 0;
    GPUMAT_TRY(shape_check("reduce", input, 1, &bytes));
    GPUMAT_TRY(axes_resolve_set("reduce", input.rank, axes, &folded));
    *out_shape = reduced_shape(input, folded, keeps_axes);
    return GPUMAT_OK;
}

/* Results, seen from each element that goes into them. */
static gpumat_array spread(const request *r, const gpumat_array *results)
{
    const bool keeps_axes = results->shape.rank == r->input->shape.rank;
    gpumat_array view = *results;
    view.shape = r->input->shape;
    for (int32_t axis = 0, from = 0; axis < view.shape.rank; axis++) {
        const bool is_folded = r->folded >> axis & 1;
        view.stride[axis] = is_folded ? 0 : results->stride[from];
        from += keeps_axes || !is_folded;
    }
    return view;
}

/* ---- Running ---- */

static gpumat_status fold(const request *r, gpumat_fold_method method, const gpumat_array *other,
                          const gpumat_array *output)
{
    const gpumat_array results = spread(r, output);
    fold_job job;
    fold_init(&job, r->stream, r->operation, method, &results, r->input, other);
    job.source = r->source;
    if (method.term == GPUMAT_TERM_DISTANCE) job.variance_count = r->count;
    for (uint32_t v = 0; r->source && v < r->source->view_count; v++)
        job.views[job.view_count++] = r->source->views[v];
    fold_arrange(&job, r->folded, method.finds_index);
    bool taken;
    GPUMAT_TRY(fold_offer(&job, GPUMAT_OP_REDUCE, &taken));
    if (taken) return GPUMAT_OK;
    job.is_tailored = builtin_can_tailor(r->stream->runtime, gpumat_array_count(r->input));
    return reduce_launch(&job);
}

/* Distances from the mean lose nothing to a large offset, as a sum of squares would. */
static gpumat_status fold_around_mean(const request *r, const gpumat_array *output)
{
    const gpumat_fold_method mean = {
        .work_dtype = r->method.work_dtype, .divides = true, .divisor = r->count};
    workspace_arena arena = {.stream = r->stream, .operation = r->operation};
    gpumat_array means;
    GPUMAT_TRY(arena_array(&arena, mean.work_dtype, output->shape, &means));
    const gpumat_array centres = spread(r, &means);
    gpumat_status status = fold(r, mean, NULL, &means);
    if (status == GPUMAT_OK) status = fold(r, r->method, &centres, output);
    return arena_release(&arena, status);
}

static gpumat_status compute(const request *r, const gpumat_array *output)
{
    return r->method.term == GPUMAT_TERM_DISTANCE ? fold_around_mean(r, output)
                                                  : fold(r, r->method, r->other, output);
}

static gpumat_status fill_for_no_terms(const request *r, gpumat_array *output)
{
    const gpumat_kind kind = gpumat_dtype_kind(output->dtype);
    if (r->method.term == GPUMAT_TERM_NONZERO)
        return gpumat_fill(r->stream, gpumat_arg_bool(r->method.join == GPUMAT_JOIN_MIN), output);
    if (r->method.divides && r->method.divisor == 0 && kind >= GPUMAT_KIND_FLOAT)
        return gpumat_fill(
            r->stream,
            kind == GPUMAT_KIND_FLOAT ? gpumat_arg_f64(NAN) : gpumat_arg_complex(NAN, NAN), output);
    return fold_fill_identity(r->stream, r->method.join, output);
}

static bool overlaps(const gpumat_array *output, const gpumat_array *input)
{
    return input && input->storage && gpumat_array_overlap(output, input) != GPUMAT_APART;
}

static gpumat_status run(const request *r, gpumat_array *output)
{
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    if (r->count == 0) return fill_for_no_terms(r, output);
    bool needs_scratch = overlaps(output, r->input) || overlaps(output, r->other);
    for (uint32_t v = 0; r->source && v < r->source->view_count; v++)
        needs_scratch = needs_scratch || overlaps(output, &r->source->views[v]);
    if (!needs_scratch) return compute(r, output);

    workspace_arena arena = {.stream = r->stream, .operation = r->operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, output, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, compute(r, &scratch), &scratch, output);
}

/* ---- Checking ---- */

static gpumat_status check_shapes(const request *r, const gpumat_array *output)
{
    const gpumat_shape input = r->input->shape, dropped = reduced_shape(input, r->folded, false),
                       kept = reduced_shape(input, r->folded, true);
    if (!gpumat_shape_equal(output->shape, dropped) && !gpumat_shape_equal(output->shape, kept))
        return fail_with(GPUMAT_INVALID, "%s: output is %s, but reducing %s gives %s or %s",
                         r->operation, describe_shape(output->shape).text,
                         describe_shape(input).text, describe_shape(dropped).text,
                         describe_shape(kept).text);
    if (r->count == 0 && r->method.join >= GPUMAT_JOIN_MIN && r->method.term == GPUMAT_TERM_PLAIN)
        return fail_with(GPUMAT_INVALID, "%s: a reduced axis of %s is empty, so there is no result",
                         r->operation, describe_shape(input).text);
    return GPUMAT_OK;
}

static gpumat_status check_index_dtype(const request *r, gpumat_dtype dtype)
{
    const gpumat_kind kind = gpumat_dtype_kind(dtype);
    const gpumat_arg last = gpumat_arg_i64(r->count - 1);
    int64_t element[2];
    if ((kind == GPUMAT_KIND_SIGNED || kind == GPUMAT_KIND_UNSIGNED) &&
        scalar_store(&last, dtype, element) == GPUMAT_OK)
        return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: output is %s, but must hold integers up to %" PRId64,
                     r->operation, gpumat_dtype_name(dtype), r->count - 1);
}

static gpumat_status choose_work_dtype(request *r, gpumat_dtype output)
{
    GPUMAT_TRY(fold_check_dtype(r->stream, r->input->dtype, r->operation, "input"));
    GPUMAT_TRY(fold_check_dtype(r->stream, output, r->operation, "output"));
    if (r->method.finds_index) GPUMAT_TRY(check_index_dtype(r, output));
    const gpumat_kind least =
        r->method.divides || r->method.takes_root ? GPUMAT_KIND_FLOAT : GPUMAT_KIND_NONE;
    gpumat_dtype work = fold_work_dtype(r->input->dtype, output, least);
    if (r->other) {
        GPUMAT_TRY(fold_check_dtype(r->stream, r->other->dtype, r->operation, "b"));
        work = fold_work_dtype(work, r->other->dtype, least);
    }
    r->method.work_dtype = work;
    return runtime_check_dtype(r->stream->runtime, work, r->operation);
}

/* The stream and the inputs have been checked. */
static gpumat_status check_and_run(request *r, gpumat_reduced_axes axes, gpumat_array *output)
{
    const gpumat_shape *shape = &r->input->shape;
    GPUMAT_TRY(array_check_output(r->stream, output, r->operation, "output"));
    GPUMAT_TRY(axes_resolve_set(r->operation, shape->rank, axes, &r->folded));
    axes_warn_of_uncounted(r->stream->runtime, r->operation, axes.axis, GPUMAT_MAX_RANK, axes.count,
                           "the count");
    uint64_t count = 1; /* it can wrap only beside an empty axis */
    for (int32_t axis = 0; axis < shape->rank; axis++)
        if (r->folded >> axis & 1) count *= (uint64_t)shape->extent[axis];
    r->count = (int64_t)count;
    r->method.divisor = r->count > r->ddof ? r->count - r->ddof : 0;
    GPUMAT_TRY(check_shapes(r, output));
    GPUMAT_TRY(choose_work_dtype(r, output->dtype));
    return run(r, output);
}

static gpumat_status choose_method(request *r, gpumat_reduction reduction)
{
    if (reduction < GPUMAT_SUM || (size_t)reduction >= GPUMAT_LENGTH(reductions))
        return fail_with(GPUMAT_INVALID, "%s: %d is no reduction", r->operation, (int)reduction);
    r->method = reductions[reduction].method;
    return GPUMAT_OK;
}

static gpumat_status reduce_array(gpumat_stream *stream, gpumat_reduction reduction,
                                  const gpumat_array *input, gpumat_reduced_axes axes, int64_t ddof,
                                  gpumat_array *output)
{
    request r = {.stream = stream, .operation = "reduce", .input = input, .ddof = ddof};
    GPUMAT_TRY(choose_method(&r, reduction));
    r.operation = reductions[reduction].name;
    GPUMAT_TRY(stream_check(stream, r.operation));
    GPUMAT_TRY(array_check_input(stream, input, r.operation, "input"));
    return check_and_run(&r, axes, output);
}

gpumat_status gpumat_reduce(gpumat_stream *stream, gpumat_reduction reduction,
                            const gpumat_array *input, gpumat_reduced_axes axes,
                            gpumat_array *output)
{
    return reduce_array(stream, reduction, input, axes, 0, output);
}

gpumat_status gpumat_variance(gpumat_stream *stream, const gpumat_array *input,
                              gpumat_reduced_axes axes, int64_t ddof, gpumat_array *output)
{
    if (ddof < 0)
        return fail_with(GPUMAT_INVALID, "variance: ddof is %" PRId64 ", which is negative", ddof);
    return reduce_array(stream, GPUMAT_VARIANCE, input, axes, ddof, output);
}

gpumat_status gpumat_dot(gpumat_stream *stream, const gpumat_array *a, const gpumat_array *b,
                         gpumat_reduced_axes axes, gpumat_array *output)
{
    GPUMAT_TRY(stream_check(stream, "dot"));
    GPUMAT_TRY(array_check_input(stream, a, "dot", "a"));
    GPUMAT_TRY(array_check_input(stream, b, "dot", "b"));
    GPUMAT_TRY(operands_check_shapes("dot", "a", a, "b", b));
    request r = {.stream = stream,
                 .operation = "dot",
                 .input = a,
                 .other = b,
                 .method = {.term = GPUMAT_TERM_PRODUCT}};
    return check_and_run(&r, axes, output);
}

gpumat_status reduce_from(gpumat_stream *stream, const char *operation, gpumat_reduction reduction,
                          const reduce_source *source, gpumat_reduced_axes axes,
                          gpumat_array *output)
{
    gpumat_array layout = {.item_bytes = 1, .dtype = source->dtype, .shape = source->shape};
    axes_make_dense(&layout);
    for (int32_t axis = 0; source->view_count > 0 && axis < layout.shape.rank; axis++)
        layout.stride[axis] = source->views[0].stride[axis];
    request r = {.stream = stream, .operation = operation, .input = &layout, .source = source};
    GPUMAT_TRY(choose_method(&r, reduction));
    return check_and_run(&r, axes, output);
}
