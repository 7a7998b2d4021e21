/* A GGUF file's matrices as packed factors. */
#include "ops/matmul/panels.h"

#include <gpumat/gguf.h>

static void release_pages(const void *file, const void *data, size_t bytes)
{
    gpumat_gguf_release_pages(file, data, bytes);
}

static gpumat_status pack_elements(gpumat_stream *stream, const gpumat_gguf *file, const char *name,
                                   gpumat_packed **out_packed)
{
    gpumat_array *matrix;
    GPUMAT_TRY(gpumat_gguf_read(stream, file, name, NULL, &matrix));
    const gpumat_packed_options options = {.size_bytes = sizeof options, .summed_axis = 1};
    const gpumat_status status = gpumat_packed_create(stream, matrix, &options, out_packed);
    gpumat_array_destroy(matrix);
    return status;
}

gpumat_status gpumat_gguf_read_packed(gpumat_stream *stream, const gpumat_gguf *file,
                                      const char *name, const gpumat_shape *shape,
                                      gpumat_packed **out_packed)
{
    GPUMAT_REQUIRE_OUT("gguf", out_packed);
    const gpumat_gguf_tensor *tensor;
    GPUMAT_TRY(gpumat_gguf_get_tensor(file, name, shape, &tensor));
    const host_blocks blocks = {tensor->data, (size_t)tensor->data_bytes, release_pages, file};
    const gpumat_status status =
        tensor->format
            ? packed_from_blocks(stream, tensor->format, tensor->shape, &blocks, out_packed)
            : pack_elements(stream, file, name, out_packed);
    if (status != GPUMAT_OK) error_prefix("tensor '%s': ", name);
    return status;
}
