/* NumPy's rules for the types and shapes of results. */
#include "scope/scope.h"

gpumat_dtype result_dtype(gpumat_dtype a, gpumat_dtype b)
{
    gpumat_dtype common = a;
    if (gpumat_dtype_is_number(a) && gpumat_dtype_is_number(b))
        (void)gpumat_dtype_promote(a, b, &common);
    return common;
}

gpumat_dtype result_dtype_of_solver(gpumat_dtype dtype)
{
    return gpumat_dtype_is_integral(dtype) ? GPUMAT_F64 : result_dtype(dtype, GPUMAT_F32);
}

gpumat_shape result_shape_batch(const gpumat_array *array, int32_t dropped)
{
    gpumat_shape shape = gpumat_array_shape(array);
    shape.rank = shape.rank > dropped ? shape.rank - dropped : 0;
    return shape;
}

gpumat_shape result_shape_append(gpumat_shape shape, int64_t extent)
{
    if (shape.rank < GPUMAT_MAX_RANK) shape.extent[shape.rank++] = extent;
    return shape;
}

int64_t result_extent(const gpumat_array *array, int32_t axis)
{
    const int64_t extent = gpumat_array_extent(array, axis);
    return extent < 0 ? 1 : extent;
}

gpumat_array *scope_array_of(gpumat_scope *scope, const gpumat_array *model, gpumat_shape shape)
{
    gpumat_array resized = *model;
    resized.shape = shape;
    return gpumat_new_like(scope, &resized);
}

const gpumat_array *scope_convert(gpumat_scope *scope, const gpumat_array *array,
                                  gpumat_dtype dtype)
{
    return !array || array->dtype == dtype ? array : gpumat_new_cast(scope, array, dtype);
}

gpumat_array *scope_reduced(gpumat_scope *scope, gpumat_reduction reduction, gpumat_dtype dtype,
                            gpumat_shape shape, gpumat_reduced_axes axes)
{
    SCOPE_RUN(scope, gpumat_reduction_dtype(reduction, dtype, &dtype));
    SCOPE_RUN(scope, gpumat_reduction_shape(shape, axes, false, &shape));
    return gpumat_new_array(scope, dtype, shape);
}
