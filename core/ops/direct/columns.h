/* A sparse matrix as the direct solver takes it: on the host, by columns, in double precision. */
#ifndef GPUMAT_OPS_DIRECT_COLUMNS_H
#define GPUMAT_OPS_DIRECT_COLUMNS_H

#include "ops/sparse/matrix.h"

/* Starts zeroed. */
typedef struct direct_columns {
    int64_t order, count;
    gpumat_array *offsets, *rows, *values; /* on the host's runtime */
    int64_t *positions;                    /* of each value among the matrix's own */
    int exponent; /* the values are the matrix's times 2 to this power, to keep them in range */
} direct_columns;

/* The type in which the host computes with one of the four. */
static inline gpumat_dtype columns_dtype(gpumat_dtype dtype)
{
    return gpumat_dtype_is_complex(dtype) ? GPUMAT_COMPLEX128 : GPUMAT_F64;
}

/* As entries_sort, through a stream of its own, since the caller's may be busy or recording. */
gpumat_status direct_sort_entries(const char *operation, const gpumat_sparse *matrix,
                                  gpumat_sparse_format format, sparse_entry **out_entries);

/* Takes a square matrix's structure, with values of one. Free the columns even on failure. */
gpumat_status columns_create(gpumat_stream *host, const char *operation,
                             const gpumat_sparse *matrix, bool is_lower_only,
                             direct_columns *columns);

/* Waits for the stream, and takes values that lie as the matrix's own do. Refuses any that is not
 * finite, leaving the old ones. */
gpumat_status columns_take_values(gpumat_stream *stream, const char *operation,
                                  const gpumat_array *values, direct_columns *columns);

/* Likewise keeps each column of a dense b in range, and gives an exponent for each. */
void columns_scale_sides(const direct_columns *columns, const gpumat_array *b, int *exponents);

/* Undoes both on the solution, and tells whether it is finite in the type that it is bound for. */
bool columns_unscale(const direct_columns *columns, const int *exponents, gpumat_dtype dtype,
                     const gpumat_array *x);

void columns_free(direct_columns *columns);

#endif
