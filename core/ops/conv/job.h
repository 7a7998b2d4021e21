/* One convolution. */
#ifndef GPUMAT_OPS_CONV_JOB_H
#define GPUMAT_OPS_CONV_JOB_H

#include "ops/conv/weights.h"

typedef struct conv_job {
    workspace_arena arena;
    conv_window window;
    gpumat_packed_conv weights;
    gpumat_activation activation;
    gpumat_array input; /* as images */
    /* By gpumat_conv_operand, as [image, pixel, channel]. An absent one has no type. */
    gpumat_array terms[GPUMAT_CONV_INPUT];
    bool output_has_channels_last;
} conv_job;

/* Refuses weights, which may be NULL, or options that do not suit an input of that shape. */
gpumat_status conv_output_shape(gpumat_shape input, const gpumat_array *weights,
                                const gpumat_conv_options *options, gpumat_shape *out_shape);

/* Replaces the input by a copy, unless its channels are dense and each group has that many. */
gpumat_status conv_stage_input(conv_job *job, int64_t group_channels);

/* Queues a job whose weights are not native. */
gpumat_status conv_launch(conv_job *job);

#endif
