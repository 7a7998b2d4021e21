/* New arrays and views, from the calls that make their own. */
#include "scope/scope.h"

gpumat_array *gpumat_new_array(gpumat_scope *scope, gpumat_dtype dtype, gpumat_shape shape)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_array_create(scope->stream, dtype, shape, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_like(gpumat_scope *scope, const gpumat_array *model)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_array_create_like(scope->stream, model, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_from_host(gpumat_scope *scope, gpumat_dtype dtype, gpumat_shape shape,
                                   const void *data, size_t data_bytes)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_array_from_host(scope->stream, dtype, shape, data, data_bytes, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_slice(gpumat_scope *scope, const gpumat_array *array, int32_t axis,
                               int64_t start, int64_t stop, int64_t step)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_slice(array, axis, start, stop, step, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_slice_axes(gpumat_scope *scope, const gpumat_array *array,
                                    const gpumat_axis_slice *slices, size_t slice_count)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_slice_axes(array, slices, slice_count, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_select(gpumat_scope *scope, const gpumat_array *array, int32_t axis,
                                int64_t index)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_select(array, axis, index, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_sliding_window(gpumat_scope *scope, const gpumat_array *array,
                                        int32_t axis, int64_t length, int64_t step)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_sliding_window(array, axis, length, step, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_transpose(gpumat_scope *scope, const gpumat_array *array)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_transpose(array, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_swap_axes(gpumat_scope *scope, const gpumat_array *array, int32_t first,
                                   int32_t second)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_swap_axes(array, first, second, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_permute(gpumat_scope *scope, const gpumat_array *array,
                                 const int32_t *axes, size_t axis_count)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_permute(array, axes, axis_count, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_reshape(gpumat_scope *scope, const gpumat_array *array, gpumat_shape shape)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_reshape(array, shape, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_broadcast(gpumat_scope *scope, const gpumat_array *array,
                                   gpumat_shape shape)
{
    gpumat_array *view = NULL;
    SCOPE_RUN(scope, gpumat_array_broadcast(array, shape, &view));
    return gpumat_scope_adopt(scope, view);
}

gpumat_array *gpumat_new_npy_read(gpumat_scope *scope, const char *path)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_npy_read(scope->stream, path, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_mtx_read(gpumat_scope *scope, const char *path)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_mtx_read(scope->stream, path, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_gguf_read(gpumat_scope *scope, const gpumat_gguf *file, const char *name,
                                   const gpumat_gguf_read_options *options)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_gguf_read(scope->stream, file, name, options, &array));
    return gpumat_scope_adopt(scope, array);
}

gpumat_array *gpumat_new_safetensors_read(gpumat_scope *scope, const gpumat_safetensors *file,
                                          const char *name,
                                          const gpumat_safetensors_read_options *options)
{
    gpumat_array *array = NULL;
    SCOPE_RUN(scope, gpumat_safetensors_read(scope->stream, file, name, options, &array));
    return gpumat_scope_adopt(scope, array);
}
