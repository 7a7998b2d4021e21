#include "array/array.h"

#include "base/checked.h"

#include <inttypes.h>

static gpumat_status begin(const char *operation, const gpumat_array *array,
                           gpumat_array **out_view)
{
    GPUMAT_REQUIRE_OUT(operation, out_view);
    GPUMAT_REQUIRE(operation, array);
    return GPUMAT_OK;
}

/* An empty view keeps its offset, which must stay inside the memory. */
static void move_origin(gpumat_array *view, int64_t stride, int64_t index)
{
    if (gpumat_array_count(view) > 0)
        view->offset_bytes += (uint64_t)(index * stride * (int64_t)view->item_bytes);
}

static gpumat_status narrow(gpumat_array *view, gpumat_axis_slice slice)
{
    const int64_t start = slice.start, stop = slice.stop, step = slice.step;
    int32_t axis = 0;
    GPUMAT_TRY(axis_resolve("slice", view->shape.rank, slice.axis, &axis));
    if (step == 0 || step == INT64_MIN)
        return fail_with(GPUMAT_INVALID, "slice: the step is %" PRId64, step);
    const int64_t extent = view->shape.extent[axis], first = step > 0 ? 0 : -1;
    if (min_i64(start, stop) < first || max_i64(start, stop) > first + extent)
        return fail_with(GPUMAT_OUT_OF_RANGE,
                         "slice: %" PRId64 " to %" PRId64 " by %" PRId64
                         " is outside axis %d of shape %s",
                         start, stop, step, axis, describe_shape(view->shape).text);

    const int64_t distance = max_i64(step > 0 ? stop - start : start - stop, 0);
    view->shape.extent[axis] = divide_up(distance, abs_i64(step));
    move_origin(view, view->stride[axis], start);
    if (view->shape.extent[axis] > 1) view->stride[axis] *= step;
    return GPUMAT_OK;
}

gpumat_status gpumat_array_slice_axes(const gpumat_array *array, const gpumat_axis_slice *slices,
                                      size_t slice_count, gpumat_array **out_view)
{
    GPUMAT_TRY(begin("slice", array, out_view));
    if (slice_count > 0) GPUMAT_REQUIRE("slice", slices);
    gpumat_array view = *array;
    for (size_t i = 0; i < slice_count; i++) GPUMAT_TRY(narrow(&view, slices[i]));
    return array_clone_view(&view, out_view);
}

gpumat_status gpumat_array_slice(const gpumat_array *array, int32_t axis, int64_t start,
                                 int64_t stop, int64_t step, gpumat_array **out_view)
{
    const gpumat_axis_slice slice = {axis, start, stop, step};
    return gpumat_array_slice_axes(array, &slice, 1, out_view);
}

gpumat_status gpumat_array_select(const gpumat_array *array, int32_t axis, int64_t index,
                                  gpumat_array **out_view)
{
    GPUMAT_TRY(begin("select", array, out_view));
    GPUMAT_TRY(axis_resolve("select", array->shape.rank, axis, &axis));
    if (index < 0 || index >= array->shape.extent[axis])
        return fail_with(GPUMAT_OUT_OF_RANGE,
                         "select: index %" PRId64 " is outside axis %d of shape %s", index, axis,
                         describe_shape(array->shape).text);

    gpumat_array view = *array;
    move_origin(&view, array->stride[axis], index);
    for (view.shape.rank--; axis < view.shape.rank; axis++) {
        view.shape.extent[axis] = array->shape.extent[axis + 1];
        view.stride[axis] = array->stride[axis + 1];
    }
    return array_clone_view(&view, out_view);
}

gpumat_status gpumat_array_permute(const gpumat_array *array, const int32_t *axes,
                                   size_t axis_count, gpumat_array **out_view)
{
    GPUMAT_TRY(begin("permute", array, out_view));
    if (axis_count != (size_t)array->shape.rank)
        return fail_with(GPUMAT_INVALID, "permute: %zu axes were given for an array of rank %d",
                         axis_count, array->shape.rank);
    if (axis_count > 0) GPUMAT_REQUIRE("permute", axes);

    gpumat_array view = *array;
    bool is_taken[GPUMAT_MAX_RANK] = {false};
    for (size_t i = 0; i < axis_count; i++) {
        int32_t axis = 0;
        GPUMAT_TRY(axis_resolve("permute", array->shape.rank, axes[i], &axis));
        if (is_taken[axis]) return fail_with(GPUMAT_INVALID, "permute: axis %d comes twice", axis);
        is_taken[axis] = true;
        view.shape.extent[i] = array->shape.extent[axis];
        view.stride[i] = array->stride[axis];
    }
    return array_clone_view(&view, out_view);
}

gpumat_status gpumat_array_transpose(const gpumat_array *array, gpumat_array **out_view)
{
    GPUMAT_TRY(begin("transpose", array, out_view));
    int32_t axes[GPUMAT_MAX_RANK];
    for (int32_t i = 0; i < GPUMAT_MAX_RANK; i++) axes[i] = -1 - i;
    return gpumat_array_permute(array, axes, (size_t)array->shape.rank, out_view);
}

gpumat_status gpumat_array_swap_axes(const gpumat_array *array, int32_t first, int32_t second,
                                     gpumat_array **out_view)
{
    GPUMAT_TRY(begin("swap_axes", array, out_view));
    GPUMAT_TRY(axis_resolve("swap_axes", array->shape.rank, first, &first));
    GPUMAT_TRY(axis_resolve("swap_axes", array->shape.rank, second, &second));
    int32_t axes[GPUMAT_MAX_RANK];
    for (int32_t i = 0; i < GPUMAT_MAX_RANK; i++) axes[i] = i;
    axes[first] = second;
    axes[second] = first;
    return gpumat_array_permute(array, axes, (size_t)array->shape.rank, out_view);
}

/* Replaces one extent of -1 by what makes the counts agree, if anything does. */
static void infer_extent(gpumat_shape *shape, int64_t count)
{
    int64_t *unknown = NULL, known = 1;
    for (int32_t axis = 0; axis < shape->rank && axis < GPUMAT_MAX_RANK; axis++) {
        if (shape->extent[axis] == -1 && !unknown)
            unknown = &shape->extent[axis];
        else if (!checked_multiply(known, shape->extent[axis], &known))
            return;
    }
    if (unknown && known > 0) *unknown = count / known;
}

/* Walks both shapes from the last axis, cutting the view's axes out of the array's runs of evenly
 * spaced elements. False if one would straddle two runs. */
static bool restride(const gpumat_array *array, gpumat_array *view)
{
    int32_t next = array->shape.rank - 1;
    int64_t left = 1, stride = 1; /* of the current run */
    for (int32_t axis = view->shape.rank - 1; axis >= 0; axis--) {
        const int64_t extent = view->shape.extent[axis];
        for (; left % extent != 0 && next >= 0; next--) {
            if (array->shape.extent[next] == 1) continue;
            if (left == 1) stride = array->stride[next];
            if (array->stride[next] != stride * left) return false;
            left *= array->shape.extent[next];
        }
        view->stride[axis] = stride;
        stride *= extent;
        left /= extent;
    }
    return true;
}

gpumat_status gpumat_array_reshape(const gpumat_array *array, gpumat_shape shape,
                                   gpumat_array **out_view)
{
    GPUMAT_TRY(begin("reshape", array, out_view));
    const int64_t count = gpumat_array_count(array);
    gpumat_shape inferred = shape;
    infer_extent(&inferred, count);
    gpumat_array dense;
    GPUMAT_TRY(layout_dense("reshape", array->dtype, array->item_bytes, inferred, &dense));
    if (gpumat_array_count(&dense) != count)
        return fail_with(GPUMAT_INVALID,
                         "reshape: the %" PRId64 " elements of shape %s do not make shape %s",
                         count, describe_shape(array->shape).text, describe_shape(shape).text);

    gpumat_array view = *array;
    view.shape = dense.shape;
    for (int32_t axis = 0; axis < GPUMAT_MAX_RANK; axis++) view.stride[axis] = dense.stride[axis];
    if (count > 0 && !restride(array, &view))
        return fail_with(GPUMAT_INVALID,
                         "reshape: shape %s with strides %s cannot be viewed as %s; copy it first",
                         describe_shape(array->shape).text,
                         describe_list(array->stride, array->shape.rank).text,
                         describe_shape(view.shape).text);
    return array_clone_view(&view, out_view);
}

bool array_stretch(const gpumat_array *array, const gpumat_shape *shape, gpumat_array *out_view)
{
    *out_view = *array;
    out_view->shape = *shape;
    const int32_t added = shape->rank - array->shape.rank;
    bool fits = added >= 0;
    for (int32_t axis = 0; fits && axis < shape->rank; axis++) {
        const int64_t extent = axis < added ? 1 : array->shape.extent[axis - added];
        fits = extent == 1 || extent == shape->extent[axis];
        out_view->stride[axis] = extent == 1 ? 0 : array->stride[axis - added];
    }
    return fits;
}

gpumat_status gpumat_array_broadcast(const gpumat_array *array, gpumat_shape shape,
                                     gpumat_array **out_view)
{
    GPUMAT_TRY(begin("broadcast", array, out_view));
    int64_t bytes = 0;
    GPUMAT_TRY(shape_check("broadcast", shape, array->item_bytes, &bytes));

    gpumat_array view;
    if (!array_stretch(array, &shape, &view))
        return fail_with(GPUMAT_INVALID, "broadcast: shape %s does not broadcast to %s",
                         describe_shape(array->shape).text, describe_shape(shape).text);
    return array_clone_view(&view, out_view);
}

gpumat_status gpumat_array_sliding_window(const gpumat_array *array, int32_t axis, int64_t length,
                                          int64_t step, gpumat_array **out_view)
{
    const char *operation = "sliding window";
    GPUMAT_TRY(begin(operation, array, out_view));
    const int32_t rank = array->shape.rank;
    GPUMAT_TRY(axis_resolve(operation, rank, axis, &axis));
    if (rank == GPUMAT_MAX_RANK)
        return fail_with(GPUMAT_INVALID, "%s: shape %s has no room for another axis", operation,
                         describe_shape(array->shape).text);
    if (step < 1) return fail_with(GPUMAT_INVALID, "%s: the step is %" PRId64, operation, step);
    if (length < 0 || length > array->shape.extent[axis])
        return fail_with(GPUMAT_OUT_OF_RANGE,
                         "%s: a length of %" PRId64 " does not fit axis %d of shape %s", operation,
                         length, axis, describe_shape(array->shape).text);

    gpumat_array view = *array;
    view.shape.rank++;
    view.shape.extent[rank] = length;
    view.stride[rank] = array->stride[axis];
    view.shape.extent[axis] = (array->shape.extent[axis] - length) / step + 1;
    if (view.shape.extent[axis] > 1) view.stride[axis] *= step;
    int64_t bytes = 0;
    GPUMAT_TRY(shape_check(operation, view.shape, view.item_bytes, &bytes));
    return array_clone_view(&view, out_view);
}
