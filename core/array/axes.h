/* Rearranging the axes of borrowed views, so that operations meet few and simple cases. */
#ifndef GPUMAT_ARRAY_AXES_H
#define GPUMAT_ARRAY_AXES_H

#include "array/array.h"

#include <gpumat/reduce.h>

/* Reorders, reverses and merges the axes of views of one shape, which is not empty, keeping each
 * element paired with the same ones. Afterwards the first view's strides are not negative and fall
 * towards the last, the rank is at least 1, and only a single element has an extent of 1. */
void axes_simplify(gpumat_array *views, size_t view_count);

/* Moves one axis to another position; the others keep their order. */
void axes_move(gpumat_array *view, int32_t from, int32_t to);

/* Adds an axis to a view whose rank is below the largest. */
void axes_insert(gpumat_array *view, int32_t axis, int64_t extent, int64_t stride_elems);

/* Keeps positions [start, start + count) of an axis. */
void axes_narrow(gpumat_array *view, int32_t axis, int64_t start, int64_t count);

/* Turns an axis, which is not empty, end for end. */
void axes_reverse(gpumat_array *view, int32_t axis);

/* The product of the extents of axes [begin, end). */
int64_t axes_count(const gpumat_array *view, int32_t begin, int32_t end);

/* What lies at one position of the leading axes, which are counted together in row-major order. */
gpumat_array axes_select(const gpumat_array *view, int32_t leading_rank, int64_t position);

/* Sees a view of at least two axes as [planes, rows, columns], counting the leading axes together.
 * False if their strides do not allow that, or the rows are not dense. */
bool axes_as_planes(const gpumat_array *view, gpumat_array *out_planes);

/* Gives a view the strides of a row-major array at the start of its memory. */
void axes_make_dense(gpumat_array *view);

/* Gives a bit for each axis that is named, and refuses one that is lacking or repeated. */
gpumat_status axes_resolve_set(const char *operation, int32_t rank, gpumat_reduced_axes axes,
                               uint32_t *out_set);

/* Logs a warning if a caller listed axes but left their count at 0. */
void axes_warn_of_uncounted(const gpumat_runtime *runtime, const char *operation,
                            const int32_t *axes, int32_t room, int32_t count,
                            const char *count_name);

/* Whether a simplified view is one run of bytes. */
static inline bool axes_are_flat(const gpumat_array *view)
{
    return view->shape.rank == 1 && view->stride[0] == 1;
}

#endif
