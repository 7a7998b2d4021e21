/* Making a sparse matrix from another, or from a dense one. */
#include "base/options.h"
#include "ops/sparse/matrix.h"

#include <stdlib.h>
#include <string.h>

/* Turns the source's type and shape, in `layout`, into what the options ask for. */
static gpumat_status apply_options(const gpumat_stream *stream, const char *operation,
                                   const gpumat_sparse_options *given, gpumat_sparse_layout *layout)
{
    gpumat_sparse_options options;
    GPUMAT_TRY(options_read(operation, given, &options, sizeof options));
    layout->format = options.format;
    if (options.dtype) layout->dtype = options.dtype;
    layout->index_dtype = options.index_dtype ? options.index_dtype : GPUMAT_I64;
    layout->count = 0;
    layout->block_rows = options.block_rows;
    layout->block_columns = options.block_columns;
    GPUMAT_TRY(sparse_check_layout(stream->runtime, operation, layout));
    layout->index_dtype = options.index_dtype;
    return GPUMAT_OK;
}

gpumat_status gpumat_sparse_convert(gpumat_stream *stream, const gpumat_sparse *source,
                                    const gpumat_sparse_options *options,
                                    gpumat_sparse **out_matrix)
{
    const char *operation = "sparse_convert";
    GPUMAT_REQUIRE_OUT(operation, out_matrix);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(sparse_check(stream->runtime, source, operation, "source"));
    gpumat_sparse_layout wanted = source->layout;
    GPUMAT_TRY(apply_options(stream, operation, options, &wanted));

    host_sparse host;
    gpumat_status status = sparse_fetch_matrix(stream, operation, source, wanted.dtype, &host);
    if (status == GPUMAT_OK)
        status = sparse_assemble(stream, operation, &host, &wanted, out_matrix);
    host_sparse_free(&host);
    return status;
}

static inline bool is_zero(gpumat_dtype dtype, const void *elements, int64_t at)
{
    const float *singles = elements;
    const double *doubles = elements;
    switch (dtype) {
    case GPUMAT_F32: return singles[at] == 0;
    case GPUMAT_F64: return doubles[at] == 0;
    case GPUMAT_COMPLEX64: return singles[2 * at] == 0 && singles[2 * at + 1] == 0;
    default: return doubles[2 * at] == 0 && doubles[2 * at + 1] == 0;
    }
}

/* Fills a CSR matrix, which has its type and shape, from row-major elements. */
static gpumat_status compress(const char *operation, const char *elements, host_sparse *csr)
{
    gpumat_sparse_layout *layout = &csr->layout;
    const int64_t rows = layout->rows, columns = layout->columns;
    for (int64_t at = 0; at < rows * columns; at++)
        layout->count += !is_zero(layout->dtype, elements, at);
    layout->index_dtype = sparse_narrowest(layout);
    GPUMAT_TRY(host_sparse_allocate(operation, csr));

    const size_t item_bytes = gpumat_dtype_bytes(layout->dtype);
    for (int64_t row = 0, at = 0, k = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++, at++) {
            if (is_zero(layout->dtype, elements, at)) continue;
            memcpy((char *)csr->values + (size_t)k * item_bytes, elements + (size_t)at * item_bytes,
                   item_bytes);
            index_set(csr->inner, layout->index_dtype, k++, column);
        }
        index_set(csr->outer, layout->index_dtype, row + 1, k);
    }
    return GPUMAT_OK;
}

gpumat_status gpumat_sparse_from_dense(gpumat_stream *stream, const gpumat_array *dense,
                                       const gpumat_sparse_options *options,
                                       gpumat_sparse **out_matrix)
{
    const char *operation = "sparse_from_dense";
    GPUMAT_REQUIRE_OUT(operation, out_matrix);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(array_check_input(stream, dense, operation, "dense"));
    if (dense->shape.rank != 2)
        return fail_with(GPUMAT_INVALID, "%s: dense is %s, but a matrix has two axes", operation,
                         describe_shape(dense->shape).text);
    gpumat_sparse_layout wanted = {
        .dtype = dense->dtype, .rows = dense->shape.extent[0], .columns = dense->shape.extent[1]};
    GPUMAT_TRY(apply_options(stream, operation, options, &wanted));

    host_sparse csr = {.layout = wanted, .is_canonical = true};
    csr.layout.format = GPUMAT_CSR;
    csr.layout.block_rows = csr.layout.block_columns = 1;
    char *elements = NULL;
    gpumat_status status = sparse_fetch(stream, operation, dense, wanted.dtype, &elements);
    if (status == GPUMAT_OK) status = compress(operation, elements, &csr);
    free(elements);
    if (status == GPUMAT_OK) status = sparse_assemble(stream, operation, &csr, &wanted, out_matrix);
    host_sparse_free(&csr);
    return status;
}
