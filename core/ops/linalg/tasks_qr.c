/* The tasks that stand on QR. */
#include "elementwise/copy.h"
#include "ops/linalg/tasks.h"

/* Factors qr->a, which the caller has filled in. */
static gpumat_status factor(linalg_job *job, linalg_reflectors *qr)
{
    const gpumat_array *a = &qr->a;
    const int64_t k = min_i64(rows_of(a), columns_of(a));
    GPUMAT_TRY(linalg_scratch(job, a->dtype, batch_of(a), k, 1, &qr->taus));
    return linalg_qr(job, qr);
}

gpumat_status linalg_finish(linalg_job *job, const linalg_scaling *scaling,
                            const gpumat_array *info, gpumat_fault_cause cause,
                            const gpumat_array *solution, const gpumat_array *x)
{
    GPUMAT_TRY(linalg_unscale(job, scaling, NULL, solution));
    GPUMAT_TRY(linalg_store(job, solution, x));
    GPUMAT_TRY(linalg_excuse_nans(job, &scaling->verdicts));
    if (info != &scaling->verdicts) GPUMAT_TRY(linalg_excuse_nans(job, info));
    return linalg_report(job, info, &scaling->verdicts, GPUMAT_SINGULAR, cause);
}

/* Scaling a's columns scales those of R, as if they were right-hand sides, and leaves Q alone. */
gpumat_status task_qr(linalg_job *job, const linalg_problem *p)
{
    const gpumat_array *a = &p->inputs[0];
    linalg_reflectors qr;
    gpumat_array q, r;
    linalg_scaling scaling = {0};
    GPUMAT_TRY(linalg_scratch(job, a->dtype, linalg_distinct(&p->outputs[1]), rows_of(a),
                              columns_of(a), &qr.a));
    GPUMAT_TRY(linalg_output(job, &p->outputs[1], GPUMAT_NEED_ROWS_OR_COLUMNS, &r));
    GPUMAT_TRY(linalg_load(job, a, &qr.a));
    GPUMAT_TRY(linalg_scale_sides(job, &qr.a, &scaling));
    GPUMAT_TRY(factor(job, &qr));
    if (p->outputs[0].dtype) {
        GPUMAT_TRY(linalg_output(job, &p->outputs[0], GPUMAT_NEED_COLUMNS, &q));
        GPUMAT_TRY(linalg_qr_form(job, &qr, &q));
        GPUMAT_TRY(linalg_store(job, &q, &p->outputs[0]));
    }
    if (is_empty(&r)) return GPUMAT_OK;
    const gpumat_array top = row_range(&qr.a, 0, rows_of(&r));
    GPUMAT_TRY(linalg_extract(job, GPUMAT_PART_UPPER, &top, &r));
    return linalg_finish(job, &scaling, &scaling.verdicts, GPUMAT_CAUSE_NOT_FINITE, &r,
                         &p->outputs[1]);
}

gpumat_status linalg_load_sides(linalg_job *job, const gpumat_array *b, const gpumat_array *x,
                                linalg_scaling *scaling, gpumat_array *out_sides)
{
    GPUMAT_TRY(
        linalg_scratch(job, b->dtype, linalg_distinct(x), rows_of(b), columns_of(b), out_sides));
    GPUMAT_TRY(linalg_load(job, b, out_sides));
    return linalg_scale_sides(job, out_sides, scaling);
}

gpumat_status task_qr_solve(linalg_job *job, const linalg_problem *p)
{
    gpumat_array q, b, x, info;
    linalg_scaling scaling = {0};
    linalg_triangle r = {.is_upper = true};
    GPUMAT_TRY(linalg_input(job, &p->inputs[0], GPUMAT_NEED_ROWS_OR_COLUMNS, &q));
    GPUMAT_TRY(linalg_input(job, &p->inputs[1], GPUMAT_NEED_ROWS_OR_COLUMNS, &r.a));
    GPUMAT_TRY(linalg_load_sides(job, &p->inputs[2], &p->outputs[0], &scaling, &b));
    GPUMAT_TRY(linalg_scratch_like(job, &p->outputs[0], &x));
    GPUMAT_TRY(linalg_check_rank(job, &r.a, rows_of(&q), &info));
    const gpumat_array transposed = transpose_of(&q);
    GPUMAT_TRY(linalg_multiply(job, (linalg_form){.conjugate_a = true}, &transposed, &b, &x));
    GPUMAT_TRY(linalg_triangular_solve(job, &r, &x));
    return linalg_finish(job, &scaling, &info, GPUMAT_CAUSE_DEPENDENT_COLUMN, &x, &p->outputs[0]);
}

/* x = inverse(R) Q^H b, where a = Q R. */
static gpumat_status fit_closest(linalg_job *job, const linalg_problem *p)
{
    const gpumat_array *a = &p->inputs[0], *b = &p->inputs[1], *x = &p->outputs[0];
    linalg_reflectors qr;
    gpumat_array sides, info;
    linalg_scaling scaling = {0};
    GPUMAT_TRY(linalg_scratch_copy(job, a, &qr.a));
    GPUMAT_TRY(linalg_scale_columns(job, &qr.a, &scaling));
    GPUMAT_TRY(linalg_load_sides(job, b, x, &scaling, &sides));
    GPUMAT_TRY(factor(job, &qr));

    const linalg_triangle r = {row_range(&qr.a, 0, rows_of(x)), .is_upper = true};
    const gpumat_array solution = row_range(&sides, 0, rows_of(x));
    GPUMAT_TRY(linalg_check_rank(job, &r.a, rows_of(a), &info));
    GPUMAT_TRY(linalg_qr_apply(job, &qr, true, &sides));
    GPUMAT_TRY(linalg_triangular_solve(job, &r, &solution));
    return linalg_finish(job, &scaling, &info, GPUMAT_CAUSE_DEPENDENT_COLUMN, &solution, x);
}

/* x = Q inverse(R^H) b, where a^H = Q R. */
static gpumat_status find_shortest(linalg_job *job, const linalg_problem *p)
{
    const gpumat_array transposed = transpose_of(&p->inputs[0]);
    const int64_t m = columns_of(&transposed), n = rows_of(&transposed);
    linalg_reflectors qr;
    gpumat_array x, info;
    linalg_scaling scaling = {0};
    GPUMAT_TRY(linalg_scratch_copy(job, &transposed, &qr.a));
    GPUMAT_TRY(linalg_output(job, &p->outputs[0], GPUMAT_NEED_COLUMNS, &x));
    const gpumat_array a = transpose_of(&qr.a), top = row_range(&x, 0, m),
                       rest = row_range(&x, m, n);
    GPUMAT_TRY(linalg_load(job, &p->inputs[1], &top));
    GPUMAT_TRY(clear_view(job->stream, job->operation, &rest));
    GPUMAT_TRY(linalg_scale_rows(job, &a, &top, &scaling));
    GPUMAT_TRY(linalg_scale_sides(job, &top, &scaling));
    if (is_complex(&x)) GPUMAT_TRY(linalg_extract(job, GPUMAT_PART_CONJUGATED, &qr.a, &qr.a));
    GPUMAT_TRY(factor(job, &qr));

    const gpumat_array r = row_range(&qr.a, 0, m);
    const linalg_triangle adjoint = {transpose_of(&r), .is_conjugated = true};
    GPUMAT_TRY(linalg_check_rank(job, &r, n, &info));
    GPUMAT_TRY(linalg_triangular_solve(job, &adjoint, &top));
    GPUMAT_TRY(linalg_qr_apply(job, &qr, false, &x));
    return linalg_finish(job, &scaling, &info, GPUMAT_CAUSE_DEPENDENT_ROW, &x, &p->outputs[0]);
}

gpumat_status task_least_squares(linalg_job *job, const linalg_problem *p)
{
    const gpumat_array *a = &p->inputs[0];
    return rows_of(a) >= columns_of(a) ? fit_closest(job, p) : find_shortest(job, p);
}
