/* What each task takes, and checking that it got that. */
#ifndef GPUMAT_OPS_LINALG_PROBLEM_H
#define GPUMAT_OPS_LINALG_PROBLEM_H

#include "ops/linalg/job.h"

#include <gpumat/linalg.h>

/* A task's arrays are kept together, with the outputs from this place on. */
enum { GPUMAT_LINALG_OUTPUTS = 3, GPUMAT_LINALG_PLACES = 6 };

typedef struct linalg_call {
    gpumat_linalg_task task;
    gpumat_triangular triangle;
    const gpumat_array *arrays[GPUMAT_LINALG_PLACES]; /* NULL if absent */
    double cutoff;
} linalg_call;

/* Each operand has all the batch axes, then rows and columns: a vector is a column, and a number is
 * 1 by 1. One that is absent has no type. */
typedef struct linalg_problem {
    gpumat_triangular triangle;
    double cutoff;
    gpumat_array inputs[GPUMAT_LINALG_OUTPUTS], outputs[GPUMAT_LINALG_OUTPUTS];
} linalg_problem;

typedef struct linalg_parameter {
    const char *name; /* NULL if the task has none in this place */
    /* A letter for each axis after the batch, as in linalg.h. `p` and `q` are both k, or else are m
     * and n. */
    const char *axes;
    enum { GPUMAT_HOLDS_ELEMENTS, GPUMAT_HOLDS_REALS, GPUMAT_HOLDS_INDICES } holds;
    bool is_optional;
    bool may_be_output; /* an input that may be the very elements of the first output */
} linalg_parameter;

/* Queues a problem that has some output that is not empty. */
typedef gpumat_status linalg_body(linalg_job *job, const linalg_problem *p);

typedef struct linalg_signature {
    const char *name;
    linalg_body *body;
    linalg_parameter inputs[GPUMAT_LINALG_OUTPUTS], outputs[GPUMAT_LINALG_OUTPUTS];
} linalg_signature;

enum { GPUMAT_LINALG_TASK_COUNT = GPUMAT_LINALG_MINIMUM_NORM_SOLVE + 1 };
extern const linalg_signature linalg_signatures[GPUMAT_LINALG_TASK_COUNT];

static inline const linalg_parameter *linalg_parameter_at(gpumat_linalg_task task, int place)
{
    const linalg_signature *signature = &linalg_signatures[task];
    return place < GPUMAT_LINALG_OUTPUTS ? &signature->inputs[place]
                                         : &signature->outputs[place - GPUMAT_LINALG_OUTPUTS];
}

/* Refuses arrays, types and shapes that make no problem, and outputs that overlap each other. */
gpumat_status linalg_problem_build(const gpumat_stream *stream, const linalg_call *call,
                                   linalg_problem *problem);

/* The place of an output that would spoil this input before it has been read; or 0. */
int linalg_clobbering_output(const linalg_call *call, int input);

/* Queues the task, for arrays that spoil no input. The problem is the call's. */
gpumat_status linalg_queue(linalg_job *job, const linalg_call *call, const linalg_problem *problem);

#endif
