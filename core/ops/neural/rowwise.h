/* What softmax and normalisation share: bringing any views to dense rows, and running on those. */
#ifndef GPUMAT_OPS_NEURAL_ROWWISE_H
#define GPUMAT_OPS_NEURAL_ROWWISE_H

#include "array/arena.h"

#include <gpumat/routes/rowwise.h>

typedef struct rowwise_request {
    const char *operation;
    gpumat_op op;
    const gpumat_array *output, *input, *weight, *bias; /* the last two may be NULL */
    bool is_causal;
    double scale, epsilon;
} rowwise_request;

/* Checks the arrays, then queues the work. */
gpumat_status rowwise_run(gpumat_stream *stream, const rowwise_request *request);

typedef struct rowwise_job {
    workspace_arena arena;
    const rowwise_request *request;
    gpumat_array output, input; /* [planes, rows, columns] */
    gpumat_array weight, bias;  /* [columns], or empty */
} rowwise_job;

/* Launches the portable kernels, on dense rows. */
gpumat_status rowwise_launch(rowwise_job *job);

#endif
