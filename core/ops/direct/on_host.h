/* The direct solver as host steps, through the cpu plugin. */
#ifndef GPUMAT_OPS_DIRECT_ON_HOST_H
#define GPUMAT_OPS_DIRECT_ON_HOST_H

#include "ops/direct/columns.h"
#include "runtime/route.h"

#include <gpumat/routes/direct.h>

#define DIRECT_OPERATION "direct solver"

/* Starts zeroed. */
typedef struct host_solver {
    gpumat_stream *stream; /* the host's; NULL unless the solver is open */
    planned_route route;
    direct_columns columns;
    gpumat_direct_descriptor descriptor;
} host_solver;

/* Analyses a square matrix that has rows. A failure leaves the solver closed. */
gpumat_status host_solver_open(host_solver *solver, const gpumat_sparse *a, bool is_cholesky);
void host_solver_close(host_solver *solver);

/* The values lie as that matrix's do, in either precision. GPUMAT_INVALID keeps the factors. */
gpumat_status host_solver_factor(host_solver *solver, gpumat_stream *stream,
                                 const gpumat_array *values);

gpumat_status host_solver_solve(const host_solver *solver, gpumat_stream *stream,
                                const gpumat_array *b, gpumat_array *x);

#endif
