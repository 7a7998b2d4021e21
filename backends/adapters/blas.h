/* A matmul descriptor restated as a BLAS takes it: d = alpha op(a) op(b) + beta c, all
 * column-major. A row-major d is a column-major d', so its factors change places: d' = b' a'. */
#ifndef GPUMAT_BACKENDS_BLAS_H
#define GPUMAT_BACKENDS_BLAS_H

#include <gpumat/backend.h>
#include <gpumat/routes/matmul.h>

enum { BLAS_OUTER, BLAS_INNER }; /* the batch axes */

typedef struct blas_matrix {
    gpumat_matmul_operand operand; /* the one that plays this part */
    gpumat_dtype dtype;            /* 0 if none does */
    bool is_transposed;
    bool is_conjugated;    /* only if it is transposed too */
    int64_t rows, columns; /* as stored, before any transposition */
    int64_t leading_elems; /* at least `rows`, but 0 for a c that repeats one column */
    int64_t batch_elems[GPUMAT_MATMUL_BATCH_RANK];
} blas_matrix;

/* Extents and leading dimensions fit in an int32_t. */
typedef struct blas_product {
    int64_t m, n, k;
    blas_matrix a, b, d;
    blas_matrix c;    /* the descriptor's c, or else its bias or residual */
    blas_matrix bias; /* a dense column that is added to each of d's, all along the inner batch */
} blas_product;

/* Gives NULL, or why no BLAS can do this product. The activation is left to the caller. Unless the
 * library has a bias of its own, a bias competes for the place of c. */
const char *blas_restate(const gpumat_matmul_descriptor *descriptor, bool library_has_bias,
                         blas_product *out_product);

/* What neither cuBLASLt nor rocBLAS does, or NULL. */
const char *blas_find_gpu_obstacle(const gpumat_matmul_descriptor *descriptor,
                                   const blas_product *product);

/* An alpha or beta in the type that a product is summed in, aligned as a complex number. */
typedef union blas_scalar {
    _Alignas(16) float in_f32[2];
    double in_f64[2];
} blas_scalar;

blas_scalar blas_scalar_for(gpumat_dtype dtype, const double parts[2]);

/* The factor of product->c in this run, as a real and an imaginary part. */
const double *blas_beta(const blas_product *product, const gpumat_route_call *call);

/* Where one matrix of the batch starts. */
gpumat_address blas_address(const blas_matrix *matrix, const gpumat_route_call *call, int64_t outer,
                            int64_t inner);

#endif
