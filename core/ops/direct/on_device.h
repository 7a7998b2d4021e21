/* The direct solver through a route of the device's own, in double precision. Such a route may
 * search only a little for its pivots, so its solutions are refined, and judged by their residuals.
 */
#ifndef GPUMAT_OPS_DIRECT_ON_DEVICE_H
#define GPUMAT_OPS_DIRECT_ON_DEVICE_H

#include "ops/direct/on_host.h"
#include "ops/plan.h"

/* Starts zeroed. */
typedef struct device_solver {
    const planned_route *route; /* the plan's; NULL if the device has none */
    gpumat_device_direct_descriptor descriptor;
    gpumat_sparse *wide;     /* what the route is given, with the latest values that were finite */
    gpumat_array *positions; /* of those among the caller's */
    double norm;             /* Frobenius's, of those */
    enum { ANALYSIS_NONE, ANALYSIS_OF_EARLIER_VALUES, ANALYSIS_OF_THESE_VALUES } analysis;
} device_solver;

/* Offers the plan's device a square matrix that has rows. Close the solver even on failure. */
gpumat_status device_solver_open(device_solver *solver, gpumat_plan *plan, const gpumat_sparse *a,
                                 bool is_cholesky);
void device_solver_close(device_solver *solver);

/* Gives the caller's values in the order of `wide`, and factors them. They are GPUMAT_INVALID if
 * their norm is not finite, which changes nothing. */
gpumat_status device_solver_factor(device_solver *solver, workspace_arena *arena,
                                   const gpumat_array *values, gpumat_array *out_gathered);

/* Gives a solution in double precision, which is GPUMAT_NOT_CONVERGED if it is in doubt. */
gpumat_status device_solver_solve(device_solver *solver, workspace_arena *arena,
                                  const gpumat_array *b, gpumat_array *out_x);

#endif
