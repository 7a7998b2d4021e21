/* The sizes of a matrix on the host, its memory, and walking through it. */
#include "ops/sparse/host.h"

#include "base/checked.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

gpumat_shape sparse_values_shape(const gpumat_sparse_layout *layout)
{
    if (layout->format != GPUMAT_BSR) return GPUMAT_SHAPE(layout->count);
    return GPUMAT_SHAPE(layout->count, layout->block_rows, layout->block_columns);
}

int64_t sparse_diagonal_length(const gpumat_sparse_layout *layout, int64_t offset)
{
    return max_i64(offset < 0 ? min_i64(layout->rows + offset, layout->columns)
                              : min_i64(layout->rows, layout->columns - offset),
                   0);
}

gpumat_dtype sparse_narrowest(const gpumat_sparse_layout *layout)
{
    const int64_t largest = max_i64(layout->count, max_i64(layout->rows, layout->columns));
    return largest <= INT32_MAX ? GPUMAT_I32 : GPUMAT_I64;
}

gpumat_status sparse_allocate(const char *operation, int64_t count, size_t item_bytes,
                              void *out_pointer)
{
    const int64_t largest_bytes = (int64_t)1 << 40; /* past this, some allocators abort */
    void *memory = count < largest_bytes / (int64_t)item_bytes
                       ? calloc((size_t)max_i64(count, 1), item_bytes)
                       : NULL;
    memcpy(out_pointer, &memory, sizeof memory);
    if (memory) return GPUMAT_OK;
    return fail_with(GPUMAT_NO_MEMORY, "%s: no host memory for %" PRId64 " items of %zu bytes",
                     operation, count, item_bytes);
}

gpumat_status host_sparse_allocate(const char *operation, host_sparse *matrix)
{
    const gpumat_sparse_layout *layout = &matrix->layout;
    const size_t index_bytes = gpumat_dtype_bytes(layout->index_dtype);
    GPUMAT_TRY(sparse_allocate(operation, sparse_outer_count(layout), index_bytes, &matrix->outer));
    GPUMAT_TRY(sparse_allocate(operation, layout->count, index_bytes, &matrix->inner));
    return sparse_allocate(operation, sparse_value_count(layout), gpumat_dtype_bytes(layout->dtype),
                           &matrix->values);
}

void host_sparse_free(host_sparse *matrix)
{
    if (matrix->is_borrowed) return;
    free(matrix->outer);
    free(matrix->inner);
    free(matrix->values);
    matrix->outer = matrix->inner = matrix->values = NULL;
}

void host_sparse_visit(const host_sparse *matrix, entry_visitor *visit, void *context)
{
    const gpumat_sparse_layout layout = matrix->layout;
    const int64_t height = layout.block_rows, width = layout.block_columns;
    for (int64_t k = 0, line = 0, position = 0; k < layout.count; k++) {
        if (layout.format == GPUMAT_COO)
            line = index_get(matrix->outer, layout.index_dtype, k);
        else
            while (index_get(matrix->outer, layout.index_dtype, line + 1) <= k) line++;

        const int64_t index = index_get(matrix->inner, layout.index_dtype, k);
        if (layout.format == GPUMAT_CSC)
            visit(context, index, line, position++);
        else
            for (int64_t i = 0; i < height; i++)
                for (int64_t j = 0; j < width; j++)
                    visit(context, line * height + i, index * width + j, position++);
    }
}
