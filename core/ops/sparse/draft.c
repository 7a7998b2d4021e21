/* Matrices that host code reads and writes. Where the device's memory is the host's own, it works
 * on the matrix itself, and nothing is copied. */
#include "ops/sparse/matrix.h"

#include <gpumat/stream.h>

static bool has_host_memory(const gpumat_runtime *runtime)
{
    enum { DLPACK_CPU = 1 };
    return runtime->opened.handles_are_pointers &&
           runtime->opened.dlpack_device_type == DLPACK_CPU && runtime->target.is_cpu;
}

static host_sparse borrow(const gpumat_sparse *matrix)
{
    return (host_sparse){.layout = matrix->layout,
                         .outer = (void *)(uintptr_t)array_address(matrix->stored.offsets),
                         .inner = (void *)(uintptr_t)array_address(matrix->stored.indices),
                         .values = (void *)(uintptr_t)array_address(matrix->values),
                         .is_borrowed = true};
}

gpumat_status sparse_fetch_matrix(gpumat_stream *stream, const char *operation,
                                  const gpumat_sparse *matrix, gpumat_dtype dtype,
                                  host_sparse *out_host)
{
    if (has_host_memory(matrix->runtime) && dtype == matrix->layout.dtype &&
        matrix->layout.count > 0) {
        *out_host = borrow(matrix);
        out_host->is_canonical = true;
        return gpumat_stream_sync(stream);
    }
    GPUMAT_TRY(sparse_fetch_structure(stream, operation, matrix, out_host));
    out_host->layout.dtype = dtype;
    return sparse_fetch(stream, operation, matrix->values, dtype, &out_host->values);
}

gpumat_status sparse_draft_open(gpumat_stream *stream, const char *operation,
                                const gpumat_sparse_layout *room, sparse_draft *out_draft)
{
    *out_draft = (sparse_draft){.host.layout = *room};
    if (!has_host_memory(stream->runtime) || room->count == 0)
        return host_sparse_allocate(operation, &out_draft->host);

    GPUMAT_TRY(sparse_create(stream->runtime, operation, room, &out_draft->matrix));
    gpumat_sparse *matrix = out_draft->matrix;
    GPUMAT_TRY(gpumat_array_create(stream, room->index_dtype,
                                   GPUMAT_SHAPE(sparse_outer_count(room)),
                                   &matrix->stored.offsets));
    GPUMAT_TRY(gpumat_array_create(stream, room->index_dtype, GPUMAT_SHAPE(room->count),
                                   &matrix->stored.indices));
    GPUMAT_TRY(
        gpumat_array_create(stream, room->dtype, sparse_values_shape(room), &matrix->values));
    out_draft->host = borrow(matrix);
    return stream_drain(stream);
}

/* The arrays are kept unless much of them would be wasted. */
gpumat_status sparse_draft_finish(gpumat_stream *stream, const char *operation, sparse_draft *draft,
                                  gpumat_sparse **out_matrix)
{
    const gpumat_sparse_layout *layout = &draft->host.layout;
    gpumat_sparse *matrix = draft->matrix;
    if (!matrix || layout->index_dtype != sparse_narrowest(layout) ||
        layout->count < matrix->layout.count - matrix->layout.count / 8)
        return sparse_upload(stream, operation, &draft->host, sparse_narrowest(layout), out_matrix);

    matrix->layout.count = layout->count;
    matrix->stored.offsets->shape.extent[0] = sparse_outer_count(layout);
    matrix->stored.indices->shape.extent[0] = matrix->values->shape.extent[0] = layout->count;
    matrix->stored.offsets->read_only = matrix->stored.indices->read_only = true;
    *out_matrix = matrix;
    draft->matrix = NULL;
    return GPUMAT_OK;
}

void sparse_draft_free(sparse_draft *draft)
{
    host_sparse_free(&draft->host);
    gpumat_sparse_destroy(draft->matrix);
}
