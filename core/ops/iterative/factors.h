/* An incomplete factorisation on the device, as a preconditioner. */
#ifndef GPUMAT_OPS_ITERATIVE_FACTORS_H
#define GPUMAT_OPS_ITERATIVE_FACTORS_H

#include "ops/iterative/vectors.h"
#include "ops/sparse/matrix.h"

#include <gpumat/iterative.h>

/* Starts zeroed. The arrays are the plan's; ops/incomplete/incomplete.h explains them. */
typedef struct krylov_factors {
    struct {
        gpumat_array order, scales;
    } before, after;
    gpumat_array between;
    gpumat_plan *lower, *upper; /* the solves, which hold the triangles */
    void *values;               /* on the host, that these were made of; NULL if none are */
    uint64_t *tally_bytes, triangle_bytes; /* the plan's workspace, and their part of it */
} krylov_factors;

gpumat_status factors_create(gpumat_plan *plan, const krylov_vectors *vectors,
                             krylov_factors *factors);
void factors_destroy(krylov_factors *factors);

/* Waits for the stream, and factors the matrix unless the present factors will do. */
gpumat_status factors_update(krylov_factors *factors, const krylov_vectors *vectors,
                             const gpumat_sparse *matrix, const gpumat_iterative_options *options);

/* Queues y = inverse(lower upper) x. */
gpumat_status factors_apply(const krylov_factors *factors, const krylov_vectors *vectors,
                            const gpumat_array *x, const gpumat_array *y);

#endif
