/* The iterative methods, for one right-hand side. */
#ifndef GPUMAT_OPS_ITERATIVE_METHODS_H
#define GPUMAT_OPS_ITERATIVE_METHODS_H

#include "ops/iterative/system.h"

typedef enum krylov_ending {
    GPUMAT_CONVERGED,
    GPUMAT_EXHAUSTED,  /* the iterations ran out */
    GPUMAT_CANCELLED,  /* by the progress callback */
    GPUMAT_STALLED,    /* rounding errors keep the true residual above the estimate */
    GPUMAT_STAGNATED,  /* a whole cycle of GMRES gained nothing, so neither would the next */
    GPUMAT_BROKE_DOWN, /* a division by zero, straight after each fresh start */
    GPUMAT_NOT_FINITE,
    GPUMAT_UNSTABLE,       /* the preconditioner's result is not finite */
    GPUMAT_UNREPRESENTABLE /* the solution lies outside the type's range */
} krylov_ending;

/* Give the first two members and the report's column, and zero the rest. */
typedef struct krylov_iteration {
    krylov_system *system;
    double norm_of_b;
    gpumat_iterative_report report;
    bool is_cancelled; /* set it beforehand to only measure the residual */
    krylov_ending ending;
} krylov_iteration;

/* Improves the vectors' x, for their b, which is not zero. Stopping short is no failure here. */
gpumat_status krylov_iterate(krylov_iteration *iteration);

/* ---- Among the methods ----
 *
 * A pass starts from a fresh residual, whose sums it is given. It runs until its own estimate is
 * within the tolerance, or it can go no further. */

typedef struct krylov_method {
    const char *name;
    /* Allocates the vectors, for a system that has its operator and options. */
    gpumat_status (*create)(gpumat_plan *plan, krylov_system *system);
    gpumat_status (*pass)(krylov_iteration *iteration, krylov_sums residual);
} krylov_method;

extern const krylov_method bicgstab_method, cg_method, gmres_method;

/* NULL if there is no such method. */
const krylov_method *krylov_method_of(gpumat_iterative_method method);

/* Computes r afresh from x. The shadow is r too, unless there is a seed to draw it from. z and the
 * sums are as after `advance`. */
gpumat_status krylov_refresh(krylov_system *system, uint32_t seed, krylov_sums *out_sums);

/* Counts iterations, reports the last one's estimate of <r, r>, and tells whether to go on. */
bool krylov_goes_on(krylov_iteration *iteration, int64_t count, double square);

#endif
