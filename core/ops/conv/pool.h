/* What a scope needs to know of pooling. */
#ifndef GPUMAT_OPS_CONV_POOL_H
#define GPUMAT_OPS_CONV_POOL_H

#include "ops/conv/window.h"

/* Refuses a window or options that do not suit an input of that shape. */
gpumat_status pool_output_shape(const char *operation, gpumat_shape input, gpumat_shape taps,
                                const gpumat_pool_options *options, gpumat_shape *out_shape);

#endif
