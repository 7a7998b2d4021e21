/* A way of doing a product, and queueing it. */
#ifndef GPUMAT_OPS_MATMUL_METHOD_H
#define GPUMAT_OPS_MATMUL_METHOD_H

#include "ops/matmul/portable.h"
#include "runtime/route.h"

/* Holds no reference to the runtime. One thread at a time may use it. */
typedef struct matmul_method {
    matmul_problem problem;  /* whose descriptor has the route's candidate */
    planned_route route;     /* if it is not taken, its workspace is the kernel's */
    matmul_choice choice;    /* has a kernel unless the route is taken, or there is nothing to do */
    bool rounds;             /* the route or the kernel does what rounding.h leaves to do */
    device_storage *rounded; /* NULL unless reserved; each run then takes its own */
} matmul_method;

/* Numbers up to GPUMAT_MATMUL_MAX_CANDIDATES are the plugin's, and the rest the portable kernels'.
 */
enum { GPUMAT_MATMUL_METHOD_LIMIT = GPUMAT_MATMUL_MAX_CANDIDATES + 8 };

/* Method 0 is the best guess, and always exists. A failure leaves nothing to release. */
gpumat_status matmul_method_find(gpumat_runtime *runtime, const matmul_problem *problem,
                                 uint32_t number, matmul_method *method);
void matmul_method_release(matmul_method *method);

/* Takes the workspace that its runs need, until it is released, and says how much that is. */
gpumat_status matmul_method_reserve(gpumat_stream *stream, matmul_method *method);
uint64_t matmul_method_workspace_bytes(const matmul_method *method);

/* Constant; NULL if no method had that number. */
const char *matmul_method_name(const matmul_method *method);

/* The arrays are laid out as the problem's were, and overlap only as a route allows. The scalars
 * fit the type of the sums, and NULL stands for 1. */
gpumat_status matmul_method_queue(gpumat_stream *stream, const matmul_method *method,
                                  const matmul_arrays *arrays, const gpumat_arg *alpha,
                                  const gpumat_arg *beta);

#endif
