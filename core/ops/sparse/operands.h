/* Checking the operands of a sparse operation, and viewing them as its kernels and routes do. */
#ifndef GPUMAT_OPS_SPARSE_OPERANDS_H
#define GPUMAT_OPS_SPARSE_OPERANDS_H

#include "ops/sparse/matrix.h"

#include <gpumat/routes/sparse.h>

/* What messages call an operation and its dense operands. */
typedef struct sparse_names {
    const char *operation, *source, *target;
} sparse_names;

/* Refuses dense operands that are not two vectors or two matrices to fit op(a). */
gpumat_status sparse_check_dense(const gpumat_stream *stream, const sparse_names *names,
                                 const gpumat_sparse_layout *a, bool transpose,
                                 const gpumat_array *source, const gpumat_array *target);

/* The same, after refusing a bad stream or matrix. */
gpumat_status sparse_check_call(const gpumat_stream *stream, const sparse_names *names,
                                const gpumat_sparse *a, bool transpose, const gpumat_array *source,
                                const gpumat_array *target);
gpumat_status sparse_check_square(const char *operation, const gpumat_sparse *a);

/* A vector as a matrix of one column, and a matrix as it is. */
gpumat_array as_columns(const gpumat_array *dense);
gpumat_sparse_dense sparse_strides(const gpumat_array *columns);

gpumat_array sparse_flat_values(const gpumat_sparse *matrix);

/* A list for the index_list of lists.gk, as GPUMAT_INDEX_LIST(&words). */
typedef struct index_words {
    gpumat_array view;
    bool is_wide;
} index_words;
index_words index_words_of(const gpumat_array *list);
#define GPUMAT_INDEX_LIST(words) GPUMAT_STRUCT(&(words)->view, (words)->is_wide)

/* The instance, for a type, of a file of ops/ that includes numbers.gk. */
#define GPUMAT_INSTANCE_FOR(file, dtype)                                                           \
    ((dtype) == GPUMAT_F32         ? "ops/" file " BITS=32 PARTS=1"                                \
     : (dtype) == GPUMAT_F64       ? "ops/" file " BITS=64 PARTS=1"                                \
     : (dtype) == GPUMAT_COMPLEX64 ? "ops/" file " BITS=32 PARTS=2"                                \
                                   : "ops/" file " BITS=64 PARTS=2")

#endif
