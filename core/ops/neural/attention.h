/* An attention that has been checked. */
#ifndef GPUMAT_OPS_NEURAL_ATTENTION_H
#define GPUMAT_OPS_NEURAL_ATTENTION_H

#include "ops/neural/sequences.h"

typedef struct attention_job {
    workspace_arena arena;
    gpumat_array output, queries, keys, values; /* with all four axes */
    gpumat_array mask;                          /* [batch, heads, count, capacity], or empty */
    sequences sequences;
} attention_job;

/* Launches the portable kernels. Every row is dense, and the output is apart from the others. */
gpumat_status attention_launch(attention_job *job, const gpumat_attention_descriptor *descriptor);

#endif
