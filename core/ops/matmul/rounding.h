/* Rounding an f32 factor to the other's 16-bit type, in a pass before the product, so that the
 * product can go to a vendor's library or to tensor cores. */
#ifndef GPUMAT_OPS_MATMUL_ROUNDING_H
#define GPUMAT_OPS_MATMUL_ROUNDING_H

#include "ops/matmul/problem.h"

/* Whether the product allows that, and is large enough to repay the pass. */
bool matmul_rounding_pays(const gpumat_matmul_descriptor *given);

/* The product that is left to do. */
typedef struct matmul_rounded {
    gpumat_matmul_descriptor descriptor;
    gpumat_matmul_operand factor;
    uint64_t bytes; /* of the rounded factor */
} matmul_rounded;

matmul_rounded matmul_rounded_from(const gpumat_matmul_descriptor *given);

/* Queues the pass. Of `source` only where it starts counts. The view is of the storage. */
gpumat_status matmul_round(gpumat_stream *stream, const gpumat_matmul_descriptor *given,
                           const gpumat_array *source, device_storage *storage,
                           gpumat_array *out_view);

#endif
