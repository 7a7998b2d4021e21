/* Least squares for a matrix of any rank: x = V inverse(S) U^H b, over the singular values that
 * count. */
#include "elementwise/copy.h"
#include "ops/linalg/tasks.h"

#include <float.h>

/* Replaces a tall a by the R of its QR, and b by as much of Q^H b. That is much less to decompose,
 * or to copy to the host. R's columns are scaled as task_qr's are. */
static gpumat_status reduce_to_square(linalg_job *job, gpumat_array *a, gpumat_array *b)
{
    const int64_t batch = batch_of(a), n = columns_of(a);
    linalg_reflectors qr = {.a = *a};
    linalg_scaling scaling = {0};
    GPUMAT_TRY(linalg_scale_sides(job, &qr.a, &scaling));
    GPUMAT_TRY(linalg_scratch(job, a->dtype, batch, n, 1, &qr.taus));
    GPUMAT_TRY(linalg_qr(job, &qr));
    GPUMAT_TRY(linalg_qr_apply(job, &qr, true, b));
    *b = row_range(b, 0, n);

    const gpumat_array top = row_range(&qr.a, 0, n);
    GPUMAT_TRY(linalg_scratch(job, a->dtype, batch, n, n, a));
    GPUMAT_TRY(linalg_extract(job, GPUMAT_PART_UPPER, &top, a));
    return linalg_unscale(job, &scaling, NULL, a);
}

typedef struct decomposition {
    gpumat_array u, values, vh, ranks;
} decomposition;

static gpumat_status decompose(linalg_job *job, const gpumat_array *a, double cutoff,
                               decomposition *svd)
{
    const int64_t batch = batch_of(a), k = min_i64(rows_of(a), columns_of(a));
    GPUMAT_TRY(linalg_scratch(job, a->dtype, batch, rows_of(a), k, &svd->u));
    GPUMAT_TRY(linalg_scratch(job, real_dtype_of(a->dtype), batch, k, 1, &svd->values));
    GPUMAT_TRY(linalg_scratch(job, a->dtype, batch, k, columns_of(a), &svd->vh));
    GPUMAT_TRY(linalg_make_info(job, a, &svd->ranks));
    GPUMAT_TRY(task_svd(
        job, &(linalg_problem){.inputs = {*a}, .outputs = {svd->u, svd->values, svd->vh}}));
    return linalg_launch_named(
        job, a->dtype, "count_rank", GPUMAT_SHAPE(batch),
        GPUMAT_ARGS(MATRICES(&svd->values, batch), cutoff, MATRICES(&svd->ranks, batch)));
}

static gpumat_status apply_pseudoinverse(linalg_job *job, const decomposition *svd,
                                         const gpumat_array *b, gpumat_array *out_x)
{
    const linalg_form adjoint = {.conjugate_a = true};
    const gpumat_array u = transpose_of(&svd->u), v = transpose_of(&svd->vh);
    const int64_t batch = batch_of(b);
    gpumat_array y;
    GPUMAT_TRY(linalg_scratch(job, b->dtype, batch, rows_of(&u), columns_of(b), &y));
    GPUMAT_TRY(linalg_scratch(job, b->dtype, batch, rows_of(&v), columns_of(b), out_x));
    GPUMAT_TRY(linalg_multiply(job, adjoint, &u, b, &y));
    const gpumat_array lines = transpose_of(&y);
    GPUMAT_TRY(linalg_launch_named(job, b->dtype, "divide_by_values", lines.shape,
                                   GPUMAT_ARGS(MATRICES(&svd->values, batch),
                                               MATRICES(&svd->ranks, batch), MATRICES(&y, batch))));
    return linalg_multiply(job, adjoint, &v, &y, out_x);
}

gpumat_status task_minimum_norm_solve(linalg_job *job, const linalg_problem *p)
{
    const gpumat_array *x = &p->outputs[0], *rank = &p->outputs[1];
    const int64_t m = rows_of(&p->inputs[0]), n = rows_of(x);
    if (m == 0 || n == 0) {
        if (rank->dtype) GPUMAT_TRY(clear_view(job->stream, job->operation, rank));
        return clear_view(job->stream, job->operation, x);
    }

    gpumat_array a, b, solution;
    linalg_scaling scaling = {0};
    GPUMAT_TRY(linalg_scratch_copy(job, &p->inputs[0], &a));
    if (!is_empty(x)) {
        GPUMAT_TRY(linalg_load_sides(job, &p->inputs[1], x, &scaling, &b));
        if (m >= 2 * n) GPUMAT_TRY(reduce_to_square(job, &a, &b));
    }
    const double epsilon = dtype_needs_f64(a.dtype) ? DBL_EPSILON : FLT_EPSILON;
    decomposition svd;
    GPUMAT_TRY(
        decompose(job, &a, p->cutoff > 0 ? p->cutoff : epsilon * (double)max_i64(m, n), &svd));
    if (rank->dtype) GPUMAT_TRY(linalg_store(job, &svd.ranks, rank));
    if (is_empty(x)) return GPUMAT_OK;

    GPUMAT_TRY(apply_pseudoinverse(job, &svd, &b, &solution));
    return linalg_finish(job, &scaling, &scaling.verdicts, GPUMAT_CAUSE_NOT_FINITE, &solution, x);
}
