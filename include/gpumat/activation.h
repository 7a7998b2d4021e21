/* Functions that an operation can apply to each element of its result, on the way out. */
#ifndef GPUMAT_ACTIVATION_H
#define GPUMAT_ACTIVATION_H

#include <stdbool.h>

/* For real types. Each gives NaN for NaN. */
typedef enum gpumat_activation {
    GPUMAT_ACTIVATION_NONE = 0,
    GPUMAT_ACTIVATION_RELU = 1,      /* max(x, 0) */
    GPUMAT_ACTIVATION_GELU = 2,      /* x/2 (1 + erf(x / sqrt 2)) */
    GPUMAT_ACTIVATION_GELU_TANH = 3, /* x/2 (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3))) */
    /* 4 stays unused: released conformance suites expect it to be refused. */
    GPUMAT_ACTIVATION_SILU = 5 /* x / (1 + exp(-x)) */
} gpumat_activation;

static inline bool gpumat_activation_is_known(gpumat_activation activation)
{
    return (unsigned)activation <= GPUMAT_ACTIVATION_GELU_TANH ||
           activation == GPUMAT_ACTIVATION_SILU;
}

#endif
