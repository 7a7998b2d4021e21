#include "array/axes.h"

#include "base/checked.h"

static void advance(gpumat_array *view, int32_t axis, int64_t steps)
{
    view->offset_bytes += (uint64_t)(steps * view->stride[axis]) * view->item_bytes;
}

static void swap_neighbours(gpumat_array *view, int32_t axis)
{
    const int64_t extent = view->shape.extent[axis], stride = view->stride[axis];
    view->shape.extent[axis] = view->shape.extent[axis + 1];
    view->stride[axis] = view->stride[axis + 1];
    view->shape.extent[axis + 1] = extent;
    view->stride[axis + 1] = stride;
}

void axes_move(gpumat_array *view, int32_t from, int32_t to)
{
    for (int32_t axis = from; axis < to; axis++) swap_neighbours(view, axis);
    for (int32_t axis = from; axis > to; axis--) swap_neighbours(view, axis - 1);
}

void axes_insert(gpumat_array *view, int32_t axis, int64_t extent, int64_t stride_elems)
{
    const int32_t last = view->shape.rank++;
    view->shape.extent[last] = extent;
    view->stride[last] = stride_elems;
    axes_move(view, last, axis);
}

static void remove_axis(gpumat_array *view, int32_t axis)
{
    view->shape.rank--;
    for (int32_t later = axis; later < view->shape.rank; later++) {
        view->shape.extent[later] = view->shape.extent[later + 1];
        view->stride[later] = view->stride[later + 1];
    }
}

void axes_narrow(gpumat_array *view, int32_t axis, int64_t start, int64_t count)
{
    advance(view, axis, start);
    view->shape.extent[axis] = count;
}

void axes_reverse(gpumat_array *view, int32_t axis)
{
    advance(view, axis, view->shape.extent[axis] - 1);
    view->stride[axis] = -view->stride[axis];
}

int64_t axes_count(const gpumat_array *view, int32_t begin, int32_t end)
{
    int64_t count = 1;
    for (int32_t axis = begin; axis < end; axis++) count *= view->shape.extent[axis];
    return count;
}

gpumat_array axes_select(const gpumat_array *view, int32_t leading_rank, int64_t position)
{
    gpumat_array part = *view;
    for (int32_t axis = leading_rank - 1; axis >= 0; axis--) {
        advance(&part, axis, position % view->shape.extent[axis]);
        position /= view->shape.extent[axis];
        remove_axis(&part, axis);
    }
    return part;
}

bool axes_as_planes(const gpumat_array *view, gpumat_array *out_planes)
{
    const int32_t row_axis = view->shape.rank - 2;
    const int64_t *extent = view->shape.extent, *stride = view->stride;
    int64_t planes = 1, plane_stride = 0;
    for (int32_t axis = row_axis - 1; axis >= 0; axis--) {
        if (extent[axis] == 1) continue;
        if (planes == 1) plane_stride = stride[axis];
        if (stride[axis] != planes * plane_stride) return false;
        planes *= extent[axis];
    }
    *out_planes = *view;
    out_planes->shape = GPUMAT_SHAPE(planes, extent[row_axis], extent[row_axis + 1]);
    out_planes->stride[0] = plane_stride;
    out_planes->stride[1] = stride[row_axis];
    out_planes->stride[2] = 1;
    return stride[row_axis + 1] == 1 || extent[row_axis + 1] == 1;
}

void axes_make_dense(gpumat_array *view)
{
    view->offset_bytes = 0;
    for (int32_t axis = 0; axis < view->shape.rank; axis++)
        view->stride[axis] = axes_count(view, axis + 1, view->shape.rank);
}

/* The common case, in one pass: every view is dense and row-major. */
static bool flatten(gpumat_array *views, size_t view_count)
{
    int64_t count = 1;
    for (int32_t axis = views->shape.rank - 1; axis >= 0; axis--) {
        const int64_t extent = views->shape.extent[axis];
        for (size_t v = 0; v < view_count; v++)
            if (views[v].stride[axis] != count && extent != 1) return false;
        count *= extent;
    }
    for (size_t v = 0; v < view_count; v++) {
        views[v].shape.rank = 1;
        views[v].shape.extent[0] = count;
        views[v].stride[0] = 1;
    }
    return true;
}

/* Drops the axes of extent 1, and reverses those that the first view walks backwards. */
static void straighten(gpumat_array *views, size_t view_count)
{
    for (int32_t axis = views->shape.rank - 1; axis >= 0; axis--) {
        const int64_t extent = views->shape.extent[axis];
        const bool is_backwards = views->stride[axis] < 0;
        for (size_t v = 0; v < view_count; v++) {
            if (extent == 1)
                remove_axis(&views[v], axis);
            else if (is_backwards)
                axes_reverse(&views[v], axis);
        }
    }
}

static void sort_by_stride(gpumat_array *views, size_t view_count)
{
    for (int32_t axis = 1; axis < views->shape.rank; axis++) {
        int32_t place = axis;
        while (place > 0 && views->stride[place - 1] < views->stride[axis]) place--;
        for (size_t v = 0; v < view_count; v++) axes_move(&views[v], axis, place);
    }
}

static bool continues_previous_axis(const gpumat_array *view, int32_t axis)
{
    int64_t end;
    return checked_multiply(view->stride[axis], view->shape.extent[axis], &end) &&
           end == view->stride[axis - 1];
}

static void merge(gpumat_array *views, size_t view_count)
{
    for (int32_t axis = views->shape.rank - 1; axis > 0; axis--) {
        bool continues = true;
        for (size_t v = 0; v < view_count; v++)
            continues = continues && continues_previous_axis(&views[v], axis);
        for (size_t v = 0; continues && v < view_count; v++) {
            views[v].shape.extent[axis] *= views[v].shape.extent[axis - 1];
            remove_axis(&views[v], axis - 1);
        }
    }
}

void axes_simplify(gpumat_array *views, size_t view_count)
{
    if (flatten(views, view_count)) return;
    straighten(views, view_count);
    sort_by_stride(views, view_count);
    merge(views, view_count);
}

gpumat_status axes_resolve_set(const char *operation, int32_t rank, gpumat_reduced_axes axes,
                               uint32_t *out_set)
{
    if (axes.count < -1 || axes.count > GPUMAT_MAX_RANK)
        return fail_with(GPUMAT_INVALID, "%s: the count of axes is %d, but must be from -1 to %d",
                         operation, axes.count, GPUMAT_MAX_RANK);
    *out_set = axes.count < 0 ? (1U << rank) - 1 : 0;
    for (int32_t i = 0, axis = 0; i < axes.count; i++) {
        GPUMAT_TRY(axis_resolve(operation, rank, axes.axis[i], &axis));
        if (*out_set >> axis & 1)
            return fail_with(GPUMAT_INVALID, "%s: axis %d is given twice", operation, axis);
        *out_set |= 1U << axis;
    }
    return GPUMAT_OK;
}

void axes_warn_of_uncounted(const gpumat_runtime *runtime, const char *operation,
                            const int32_t *axes, int32_t room, int32_t count,
                            const char *count_name)
{
    for (int32_t i = 0; count == 0 && i < room; i++) {
        if (axes[i] == 0) continue;
        log_message(&runtime->settings.logger, GPUMAT_LOG_WARNING, operation,
                    "%s: axis %d is listed, but %s is 0, so the list is ignored", operation,
                    axes[i], count_name);
        return;
    }
}
