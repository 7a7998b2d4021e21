/* The two linear maps of a solve: the operator, and the preconditioner. */
#ifndef GPUMAT_OPS_ITERATIVE_SYSTEM_H
#define GPUMAT_OPS_ITERATIVE_SYSTEM_H

#include "ops/iterative/factors.h"

typedef struct krylov_system {
    gpumat_operator a;                /* with no callback, the matrix is the operator */
    gpumat_sparse *matrix;            /* a's approximation, kept alive; may be NULL */
    gpumat_iterative_options options; /* with their defaults filled in */
    krylov_vectors vectors;

    gpumat_plan *product;         /* with the matrix, if that is the operator */
    const sparse_table *diagonal; /* for Jacobi's preconditioner */
    krylov_factors factors;

    bool callback_has_failed; /* in the present solve, with this error */
    gpumat_error callback_error;
} krylov_system;

/* For a system that has its operator, options and vectors. Destroy it even on failure. */
gpumat_status system_create(gpumat_plan *plan, krylov_system *system);
void system_destroy(krylov_system *system);

/* Queues each kernel that is not in the product's own plan. */
gpumat_status system_queue_models(krylov_system *system);

/* Starts a solve: chooses the unit, and makes the preconditioner of the matrix's present values. */
gpumat_status system_prepare(krylov_system *system);

/* Whether the preconditioner is the vectors' `inverse`, which their steps apply as they go. */
bool system_is_diagonal(const krylov_system *system);

/* These queue y = a x, and y = m x for the preconditioner m. */
gpumat_status system_multiply(krylov_system *system, const gpumat_array *x, const gpumat_array *y);
gpumat_status system_precondition(krylov_system *system, const gpumat_array *x,
                                  const gpumat_array *y);

/* After a step that has made z of x with the vectors' `inverse`: makes it again if that is not the
 * preconditioner. */
gpumat_status system_finish_z(krylov_system *system, const gpumat_array *x);

#endif
