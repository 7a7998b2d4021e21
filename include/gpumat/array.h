/* Arrays on a device, and views of them. A handle never changes, so threads may share it. */
#ifndef GPUMAT_ARRAY_H
#define GPUMAT_ARRAY_H

#include "dtype.h"
#include "shape.h"

typedef enum gpumat_order { GPUMAT_ROW_MAJOR = 0, GPUMAT_COLUMN_MAJOR = 1 } gpumat_order;

typedef struct gpumat_array_options {
    uint32_t size_bytes;
    gpumat_order order;
    int64_t leading_dimension_elems; /* from one row (or column) to the next; 0 for no padding */
    size_t item_bytes;               /* for GPUMAT_OPAQUE */
    gpumat_allocator *allocator;     /* NULL: the runtime's default */
} gpumat_array_options;

/* A new, uninitialised, row-major array on the stream's device, usable on any of its streams. */
GPUMAT_API gpumat_status gpumat_array_create(gpumat_stream *stream, gpumat_dtype dtype,
                                             gpumat_shape shape, gpumat_array **out_array);

/* The same with options, which may be NULL. */
GPUMAT_API gpumat_status gpumat_array_create_with(gpumat_stream *stream, gpumat_dtype dtype,
                                                  gpumat_shape shape,
                                                  const gpumat_array_options *options,
                                                  gpumat_array **out_array);

/* A new, uninitialised, row-major array of the model's type and shape. */
GPUMAT_API gpumat_status gpumat_array_create_like(gpumat_stream *stream, const gpumat_array *model,
                                                  gpumat_array **out_array);

/* Does not wait. The memory is kept for views of it and for queued work. */
GPUMAT_API void gpumat_array_destroy(gpumat_array *array);

/* Borrowed from the array. */
GPUMAT_API gpumat_runtime *gpumat_array_runtime(const gpumat_array *array);
GPUMAT_API gpumat_dtype gpumat_array_dtype(const gpumat_array *array);
GPUMAT_API gpumat_shape gpumat_array_shape(const gpumat_array *array);
GPUMAT_API size_t gpumat_array_item_bytes(const gpumat_array *array);

/* The number of axes, and the extent of one. A negative axis counts from the last, and one that the
 * array lacks gives -1. */
GPUMAT_API int32_t gpumat_array_rank(const gpumat_array *array);
GPUMAT_API int64_t gpumat_array_extent(const gpumat_array *array, int32_t axis);

/* The number of elements. */
GPUMAT_API int64_t gpumat_array_count(const gpumat_array *array);

/* One stride for each axis, in elements; may be negative or zero. Borrowed from the array. */
GPUMAT_API const int64_t *gpumat_array_strides(const gpumat_array *array);

/* Whether the elements lie in that order with no gaps. */
GPUMAT_API bool gpumat_array_is_dense(const gpumat_array *array, gpumat_order order);

/* Views share their array's memory and keep it alive; destroy each like an array. Making one
 * moves no data and does not wait. A negative axis counts from the last. */

/* Elements start, start + step ... up to but not including stop. Bounds are checked, never wrapped
 * or clamped: to reverse n elements, go from n - 1 to -1 by -1. */
GPUMAT_API gpumat_status gpumat_array_slice(const gpumat_array *array, int32_t axis, int64_t start,
                                            int64_t stop, int64_t step, gpumat_array **out_view);

/* The arguments of one gpumat_array_slice. */
typedef struct gpumat_axis_slice {
    int32_t axis;
    int64_t start, stop, step;
} gpumat_axis_slice;

/* Several slices, each of what those before it left. */
GPUMAT_API gpumat_status gpumat_array_slice_axes(const gpumat_array *array,
                                                 const gpumat_axis_slice *slices,
                                                 size_t slice_count, gpumat_array **out_view);

/* One position along an axis, which the view then lacks. */
GPUMAT_API gpumat_status gpumat_array_select(const gpumat_array *array, int32_t axis, int64_t index,
                                             gpumat_array **out_view);

/* All axes in reverse order, as NumPy's .T. To transpose each matrix of a batch, swap -1 and -2. */
GPUMAT_API gpumat_status gpumat_array_transpose(const gpumat_array *array, gpumat_array **out_view);

/* Two axes in each other's places. */
GPUMAT_API gpumat_status gpumat_array_swap_axes(const gpumat_array *array, int32_t first,
                                                int32_t second, gpumat_array **out_view);

/* Axis i of the view is axis axes[i] of the array. */
GPUMAT_API gpumat_status gpumat_array_permute(const gpumat_array *array, const int32_t *axes,
                                              size_t axis_count, gpumat_array **out_view);

/* The same elements, in row-major order, under another shape; one extent may be -1. Refused where
 * that would take a copy. */
GPUMAT_API gpumat_status gpumat_array_reshape(const gpumat_array *array, gpumat_shape shape,
                                              gpumat_array **out_view);

/* Repeats the array to a shape, as NumPy does. A view that repeats elements is never an output. */
GPUMAT_API gpumat_status gpumat_array_broadcast(const gpumat_array *array, gpumat_shape shape,
                                                gpumat_array **out_view);

/* Every run of `length` elements along an axis, from every `step`th position, as PyTorch's unfold.
 * That axis then counts the windows, and a new last one runs along each. */
GPUMAT_API gpumat_status gpumat_array_sliding_window(const gpumat_array *array, int32_t axis,
                                                     int64_t length, int64_t step,
                                                     gpumat_array **out_view);

#endif
