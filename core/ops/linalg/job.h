/* One run of a task, as a series of routes, products and launches. */
#ifndef GPUMAT_OPS_LINALG_JOB_H
#define GPUMAT_OPS_LINALG_JOB_H

#include "array/arena.h"
#include "ops/linalg/matrices.h"
#include "ops/matmul/method.h"

#include <gpumat/plan.h>
#include <gpumat/routes/linalg.h>

/* How each route and product of a task is done, in the order they come. That order depends only on
 * layouts, so later runs follow what the first chose. Starts zeroed. */
typedef struct linalg_choices {
    matmul_method *methods; /* a step that is no product uses only the route */
    size_t count, capacity;
} linalg_choices;

void linalg_choices_release(linalg_choices *choices);

typedef struct linalg_job {
    gpumat_stream *stream;
    const char *operation;
    workspace_arena *arena;       /* for what lasts the whole job */
    workspace_arena *route_arena; /* the routes take turns with its one block */
    linalg_choices *choices;
    size_t next_choice;
    const struct linalg_problem *problem;
    gpumat_plan_info *info; /* to fill in; NULL unless this is a plan's dry run */
} linalg_job;

/* A step of routes/linalg.h. Of the descriptor, give only what the operands do not tell. */
typedef struct linalg_step {
    gpumat_linalg_descriptor descriptor;
    union {
        const gpumat_array *operands[GPUMAT_LINALG_OPERAND_COUNT]; /* NULL if absent */
        struct {
            const gpumat_array *a, *b, *c, *pivots, *values, *info;
        };
    };
} linalg_step;

gpumat_linalg_descriptor linalg_describe(const linalg_step *step);

/* Queues the step, if the plugin takes it. */
gpumat_status linalg_offer(linalg_job *job, const linalg_step *step, bool *out_taken);

/* Whether the plugin would take the step. Nothing is queued. */
gpumat_status linalg_ask(linalg_job *job, const linalg_step *step, bool *out_is_wanted);

typedef struct linalg_form {
    bool conjugate_a, conjugate_b, subtracts;
} linalg_form;

/* Queues d = a b, or d -= a b. */
gpumat_status linalg_multiply(linalg_job *job, linalg_form form, const gpumat_array *a,
                              const gpumat_array *b, const gpumat_array *d);

/* Dense column-major matrices that last for the job. */
gpumat_status linalg_scratch(linalg_job *job, gpumat_dtype dtype, int64_t batch, int64_t rows,
                             int64_t columns, gpumat_array *out_matrices);

#endif
