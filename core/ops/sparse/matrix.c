/* The life of a sparse matrix. */
#include "ops/sparse/matrix.h"

#include <stdlib.h>

gpumat_status sparse_create(gpumat_runtime *runtime, const char *operation,
                            const gpumat_sparse_layout *layout, gpumat_sparse **out_matrix)
{
    GPUMAT_TRY(sparse_allocate(operation, 1, sizeof **out_matrix, out_matrix));
    gpumat_sparse *matrix = *out_matrix;
    matrix->references = 1;
    matrix->runtime = runtime;
    matrix->layout = *layout;
    matrix->layout.size_bytes = sizeof matrix->layout;
    return GPUMAT_OK;
}

uint64_t sparse_bytes(const gpumat_sparse *matrix)
{
    const gpumat_sparse_layout *layout = &matrix->layout;
    const uint64_t indices = (uint64_t)(sparse_outer_count(layout) + layout->count);
    return indices * gpumat_dtype_bytes(layout->index_dtype) +
           (uint64_t)sparse_value_count(layout) * gpumat_dtype_bytes(layout->dtype);
}

gpumat_sparse *sparse_retain(const gpumat_sparse *matrix)
{
    gpumat_sparse *shared = (gpumat_sparse *)matrix;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

gpumat_status sparse_check(const gpumat_runtime *runtime, const gpumat_sparse *matrix,
                           const char *operation, const char *what)
{
    if (!matrix) return fail_with(GPUMAT_INVALID, "%s: %s is NULL", operation, what);
    return runtime_check_same(runtime, matrix->runtime, operation, what);
}

const gpumat_sparse_layout *gpumat_sparse_describe(const gpumat_sparse *matrix)
{
    return matrix ? &matrix->layout : NULL;
}

const gpumat_array *gpumat_sparse_outer(const gpumat_sparse *matrix)
{
    return matrix ? matrix->stored.offsets : NULL;
}

const gpumat_array *gpumat_sparse_inner(const gpumat_sparse *matrix)
{
    return matrix ? matrix->stored.indices : NULL;
}

gpumat_array *gpumat_sparse_values(const gpumat_sparse *matrix)
{
    return matrix ? matrix->values : NULL;
}

static void destroy_lists(const sparse_table *table)
{
    gpumat_array_destroy(table->offsets);
    gpumat_array_destroy(table->indices);
    gpumat_array_destroy(table->positions);
    gpumat_array_destroy(table->shares);
    gpumat_array_destroy(table->cut_rows);
    free(table->host_offsets);
}

void sparse_table_destroy(sparse_table *table)
{
    if (table) destroy_lists(table);
    free(table);
}

void gpumat_sparse_destroy(gpumat_sparse *matrix)
{
    if (!matrix || atomic_fetch_sub(&matrix->references, 1) != 1) return;
    for (int i = 0; i < GPUMAT_SPARSE_TABLE_COUNT; i++) sparse_table_destroy(matrix->tables[i]);
    destroy_lists(&matrix->stored);
    gpumat_array_destroy(matrix->values);
    free(matrix);
}
