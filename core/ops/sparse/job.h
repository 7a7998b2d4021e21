/* What products and solves share: a matrix seen row by row, and the route that has taken it. */
#ifndef GPUMAT_OPS_SPARSE_JOB_H
#define GPUMAT_OPS_SPARSE_JOB_H

#include "ops/plan.h"
#include "ops/sparse/operands.h"
#include "ops/sparse/tables.h"

/* Give the first three members and zero the rest. */
typedef struct sparse_job {
    const char *operation;
    const gpumat_sparse *matrix;
    gpumat_plan *plan; /* holds the route and the workspace; NULL for a single call */

    const sparse_table *rows;
    gpumat_sparse_matrix a;       /* describes those rows */
    planned_route route;          /* of a single call */
    bool gathers;                 /* the route wants plain values, in order */
    gpumat_array gathered_values; /* of a plan that does */
} sparse_job;

/* ---- Planning ---- */

/* Finds the rows of op(matrix). Only BSR as it is stored ever keeps its blocks. */
gpumat_status sparse_job_orient(sparse_job *job, bool transpose, bool conjugate, bool keeps_blocks);

/* Offers a descriptor to the plugin, after filling in `a`, which is its matrix. */
gpumat_status sparse_job_route(sparse_job *job, gpumat_op op, const void *descriptor,
                               gpumat_sparse_matrix *a, bool is_worth_gathering);
bool sparse_job_is_native(const sparse_job *job);

/* Ends a single call, and passes its status on. */
gpumat_status sparse_job_finish(sparse_job *job, gpumat_status status);

/* ---- Running ---- */

/* Queues the route. Of the command, give the descriptor as its values, and any variables. */
gpumat_status sparse_job_submit(gpumat_stream *stream, const sparse_job *job,
                                stream_command command, const gpumat_array *source,
                                const gpumat_array *target);

/* Launches a kernel whose first parameter is the job's matrix, with the other arguments. */
gpumat_status sparse_job_launch(gpumat_stream *stream, const sparse_job *job, const char *instance,
                                const char *kernel, gpumat_shape extent, gpumat_args others);

static inline const char *rows_instance(const sparse_job *job)
{
    return GPUMAT_INSTANCE_FOR("sparse/rows.gk", job->a.dtype);
}

#endif
