/* Products whose method is kept in the runtime's plan cache. */
#ifndef GPUMAT_OPS_MATMUL_CACHED_H
#define GPUMAT_OPS_MATMUL_CACHED_H

#include "ops/matmul/method.h"

typedef struct matmul_request {
    matmul_traits traits;
    matmul_arrays arrays;           /* as for matmul_method_queue */
    const gpumat_arg *alpha, *beta; /* likewise */
    /* May be NULL. Its workspace serves if it is large enough, and otherwise the allocator does. */
    const matmul_method *lender;
} matmul_request;

gpumat_status matmul_queue_cached(gpumat_stream *stream, const matmul_request *request);

#endif
