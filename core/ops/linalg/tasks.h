/* Each task, as steps. */
#ifndef GPUMAT_OPS_LINALG_TASKS_H
#define GPUMAT_OPS_LINALG_TASKS_H

#include "ops/linalg/problem.h"
#include "ops/linalg/staging.h"
#include "ops/linalg/steps.h"

linalg_body task_solve, task_inverse, task_determinant, task_lu, task_lu_solve;
linalg_body task_triangular_solve, task_cholesky, task_cholesky_solve;
linalg_body task_qr, task_qr_solve, task_least_squares;
linalg_body task_eigh, task_svd, task_minimum_norm_solve;

/* A scaled copy of b for each x. */
gpumat_status linalg_load_sides(linalg_job *job, const gpumat_array *b, const gpumat_array *x,
                                linalg_scaling *scaling, gpumat_array *out_sides);

/* Scales a solution back, stores it in x, and reports its verdicts and the info. */
gpumat_status linalg_finish(linalg_job *job, const linalg_scaling *scaling,
                            const gpumat_array *info, gpumat_fault_cause cause,
                            const gpumat_array *solution, const gpumat_array *x);

static inline gpumat_status linalg_make_info(linalg_job *job, const gpumat_array *a,
                                             gpumat_array *out_info)
{
    return linalg_scratch(job, GPUMAT_I32, batch_of(a), 1, 1, out_info);
}

/* Makes an info that counts the first zero on a triangle's diagonal. */
static inline gpumat_status linalg_check_pivots(linalg_job *job, const gpumat_array *a,
                                                gpumat_array *out_info)
{
    GPUMAT_TRY(linalg_make_info(job, a, out_info));
    return linalg_find_zero_pivot(job, a, out_info);
}

#endif
