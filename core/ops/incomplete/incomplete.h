/* Incomplete factorisations, on the host and in double precision. */
#ifndef GPUMAT_OPS_INCOMPLETE_INCOMPLETE_H
#define GPUMAT_OPS_INCOMPLETE_INCOMPLETE_H

#include "ops/sparse/host.h"

#include <gpumat/iterative.h>

/* y[i] = scales[i] x[order[i]]. */
typedef struct scaled_permutation {
    int32_t *order;
    void *scales;
} scaled_permutation;

/* Applied in this order, with a solve for each triangle, these approach the inverse of a matrix.
 * All have its type. The triangles are CSR, with unit diagonals that are not stored, and their rows
 * need not be sorted. IC(0)'s upper one has no arrays: it is the adjoint of the lower. */
typedef struct incomplete_factors {
    scaled_permutation before;
    host_sparse lower, upper;
    scaled_permutation after;
} incomplete_factors;

/* For a square matrix that is not empty, and options with their defaults filled in. Vectors of a
 * size near 2^-exponent are near 1 between the two permutations, if the matrix is near the square
 * of that. Free the factors even on failure. */
gpumat_status incomplete_factor(const host_sparse *a, const gpumat_iterative_options *options,
                                int exponent, incomplete_factors *out_factors);
void incomplete_factors_free(incomplete_factors *factors);

/* "ilu0", "ilut" or "ic0"; NULL for a preconditioner that is no factorisation. */
const char *incomplete_name(gpumat_preconditioner preconditioner);

#endif
