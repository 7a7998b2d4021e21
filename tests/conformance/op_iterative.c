/* Conjugate gradients, BiCGSTAB and GMRES. */
#include "support/floats.h"
#include "support/sparse_systems.h"

#include <math.h>

static const test_sparse_case a_vector = {.n = TEST_VECTOR};

TEST_EACH(each_method_converges_in_every_type, TEST_SPARSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = test_sparse_dtype(_i);
    for (gpumat_iterative_method method = GPUMAT_BICGSTAB; method <= GPUMAT_GMRES; method++) {
        const test_sparse a = test_system_for(method, dtype, 18, (_i + 2 * (int)method) % 4);
        gpumat_iterative_report report;
        OK(test_solve(&a, ITERATING(.method = method), a_vector, 1, &report));
        ck_assert_double_le(report.residual, test_epsilon_of(dtype) > 1e-10 ? 1e-4 : 1e-8);
        ck_assert(report.iterations > 1 && report.iterations <= 18);
        gpumat_sparse_destroy(a.matrix);
    }
}

TEST(columns_in_any_layout)
{
    const test_sparse a = test_system_for(GPUMAT_CG, GPUMAT_F32, 2, GPUMAT_CSR);
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++) {
        if (!test_is_sampled(i)) continue;
        const test_sparse_case how = {
            .n = 2, .source = test_layout_at(i), .target = test_layout_at(i + 1)};
        gpumat_iterative_report report;
        OK(test_solve(&a, ITERATING(.method = GPUMAT_CG), how, 1, &report));
    }
    gpumat_sparse_destroy(a.matrix);
}

TEST_EACH(a_b_whose_squares_leave_the_range_is_solved, 2)
{
    const test_sparse a = test_system_for(GPUMAT_BICGSTAB, GPUMAT_F32, 6, GPUMAT_CSR);
    gpumat_iterative_report report;
    OK(test_solve(&a, NULL, a_vector, _i ? 0x1p100L : 0x1p-100L, &report));
    ck_assert_int_gt(report.iterations, 0);
    gpumat_sparse_destroy(a.matrix);
}

TEST(jacobi_solves_a_diagonal_matrix_in_one_step_and_skips_zeros)
{
    test_sparse a = test_two_by_two(1, 0, 0, 1000);
    gpumat_iterative_report report;
    OK(test_solve(&a, ITERATING(.method = GPUMAT_CG), a_vector, 1, &report));
    ck_assert_int_eq(report.iterations, 1);
    OK(test_solve(&a, ITERATING(.method = GPUMAT_CG, .preconditioner = GPUMAT_NO_PRECONDITIONER),
                  a_vector, 1, &report));
    ck_assert_int_gt(report.iterations, 1);
    gpumat_sparse_destroy(a.matrix);

    a = test_two_by_two(0, 1, 1, 2);
    OK(test_solve(&a, NULL, a_vector, 1, &report));
    gpumat_sparse_destroy(a.matrix);
}

typedef struct watcher {
    int64_t calls, limit;
    double residual;
} watcher;

static bool watch(void *user, const gpumat_iterative_report *report)
{
    watcher *w = user;
    ck_assert_int_eq(report->iterations, ++w->calls);
    w->residual = report->residual;
    return w->calls != w->limit;
}

TEST_EACH(progress_is_told_of_each_iteration_and_can_stop_the_solve, 3)
{
    const gpumat_iterative_method method = (gpumat_iterative_method)_i;
    const test_sparse a = test_system_for(method, GPUMAT_F32, 12, GPUMAT_CSR);
    watcher w = {0};
    const gpumat_iterative_options *options =
        ITERATING(.method = method, .progress = watch, .progress_user = &w);
    gpumat_iterative_report report;
    OK(test_solve(&a, options, a_vector, 1, &report));
    ck_assert_int_eq(w.calls, report.iterations);
    ck_assert_double_eq_tol(w.residual, report.residual, 1e-6);

    w = (watcher){.limit = 1};
    FAILS(test_solve(&a, options, (test_sparse_case){.n = 2}, 1, &report), GPUMAT_NOT_CONVERGED,
          "callback", "column 1");
    ck_assert_int_eq(w.calls, 1);
    gpumat_sparse_destroy(a.matrix);
}

static bool go_on(void *user, const gpumat_iterative_report *report)
{
    (void)user, (void)report;
    return true;
}

/* With no callback, a GPU runs on past the last iteration. */
TEST(cg_gives_the_same_bits_whether_or_not_it_is_watched)
{
    test_sparse a = test_sparse_random(GPUMAT_F32, 21, 21, 0);
    for (int64_t i = 0; i < 21; i++) a.elements[22 * i].real = (long double)(1 + i);
    test_sparse_store(&a, GPUMAT_CSR);
    gpumat_array *b = test_floats(test_stream(), 21, 1, 1);
    const test_array x = test_columns(GPUMAT_F32, 21, TEST_VECTOR, TEST_ROW_MAJOR);
    gpumat_iterative_options options =
        *ITERATING(.method = GPUMAT_CG, .preconditioner = GPUMAT_NO_PRECONDITIONER,
                   .tolerance = 1e-3);
    gpumat_iterative_report unwatched, watched;
    OK(gpumat_iterative_solve(test_stream(), a.matrix, b, &options, x.view, &unwatched));
    const void *first = test_array_read_bytes(x);
    options.progress = go_on;
    OK(gpumat_iterative_solve(test_stream(), a.matrix, b, &options, x.view, &watched));
    EXPECT_BYTES(x, first);
    ck_assert(watched.iterations > 8 && watched.iterations % 8 != 0);
    ck_assert(unwatched.iterations == watched.iterations && unwatched.residual == watched.residual);
    test_array_destroy(x), gpumat_array_destroy(b), gpumat_sparse_destroy(a.matrix);
}

static bool expect_no_rise(void *last, const gpumat_iterative_report *report)
{
    ck_assert_double_le(report->residual, *(double *)last * 1.001);
    *(double *)last = report->residual;
    return true;
}

TEST(gmres_restarts_and_its_residual_never_rises)
{
    const test_sparse a = test_system_for(GPUMAT_GMRES, GPUMAT_COMPLEX64, 12, GPUMAT_CSR);
    double last = 1;
    gpumat_iterative_report report;
    OK(test_solve(&a,
                  ITERATING(.method = GPUMAT_GMRES, .restart = 2, .progress = expect_no_rise,
                            .progress_user = &last),
                  a_vector, 1, &report));
    ck_assert_int_gt(report.iterations, 2);
    gpumat_sparse_destroy(a.matrix);
}

/* Until its last step, a cyclic shift takes the first axis only to the others. */
TEST(gmres_says_when_its_restart_is_too_short_and_keeps_the_best_x)
{
    gpumat_stream *s = test_stream();
    test_sparse a = test_sparse_of(3, (const double[]){0, 0, 1, 1, 0, 0, 0, 1, 0});
    gpumat_array *b, *x = test_floats(s, 3, 5, 5);
    OK(gpumat_array_from_host(s, GPUMAT_F32, GPUMAT_SHAPE(3), (float[]){1, 0, 0}, 12, &b));
    gpumat_iterative_report report;
    FAILS(gpumat_iterative_solve(s, a.matrix, b, ITERATING(.method = GPUMAT_GMRES, .restart = 2), x,
                                 &report),
          GPUMAT_NOT_CONVERGED, "gmres", "stagnated", "restart");
    ck_assert(report.iterations == 2 && report.residual == 1);
    OK(gpumat_iterative_solve(s, a.matrix, b, ITERATING(.method = GPUMAT_GMRES), x, &report));
    ck_assert_int_eq(report.iterations, 3);
    gpumat_sparse_destroy(a.matrix);

    /* The nearest that this singular matrix gets to b is its mean. */
    a = test_sparse_of(3, (const double[]){1, 1, 1, 1, 1, 1, 1, 1, 1});
    FAILS(gpumat_iterative_solve(s, a.matrix, b, ITERATING(.method = GPUMAT_GMRES), x, &report),
          GPUMAT_NOT_CONVERGED, "singular");
    ck_assert_double_eq_tol(report.residual, sqrt(2.0 / 3), 1e-4);
    gpumat_array_destroy(b), gpumat_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}

TEST(not_converging_is_a_status_with_its_cause)
{
    test_sparse a = test_system_for(GPUMAT_CG, GPUMAT_F32, 12, GPUMAT_CSR);
    gpumat_iterative_report report;
    FAILS(test_solve(&a, ITERATING(.method = GPUMAT_CG, .max_iterations = 2), a_vector, 1, &report),
          GPUMAT_NOT_CONVERGED, "cg", "limit", "after 2 iterations");
    ck_assert_int_eq(report.iterations, 2);
    FAILS(test_solve(&a, ITERATING(.tolerance = 1e-10), a_vector, 1, &report), GPUMAT_NOT_CONVERGED,
          "bicgstab", "rounding errors");
    ck_assert_double_le(report.residual, 1e-6);
    gpumat_sparse_destroy(a.matrix);
}

TEST_EACH(a_breakdown_or_a_nan_ends_the_solve, 3)
{
    gpumat_stream *s = test_stream();
    const gpumat_iterative_options *options = ITERATING(.method = (gpumat_iterative_method)_i);
    const test_sparse a =
        _i == GPUMAT_CG ? test_two_by_two(0, 1, -1, 0) : test_two_by_two(0, 0, 0, 0);
    gpumat_array *b = test_floats(s, 2, 1, 1), *x = test_floats(s, 2, 5, 5);
    FAILS(gpumat_iterative_solve(s, a.matrix, b, options, x, NULL), GPUMAT_NOT_CONVERGED,
          "broke down");
    EXPECT_FLOATS(s, x, 0, 0);
    OK(gpumat_fill(s, GPUMAT_ARG(NAN), b));
    FAILS(gpumat_iterative_solve(s, a.matrix, b, options, x, NULL), GPUMAT_NOT_CONVERGED, "NaN");
    gpumat_array_destroy(b), gpumat_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}

TEST(a_plan_takes_a_first_guess_new_values_and_a_zero_b)
{
    gpumat_stream *s = test_stream();
    const test_sparse a = test_two_by_two(2, 0, 0, 2);
    gpumat_array *b = test_floats(s, 2, 8, 8), *x = test_floats(s, 2, 4, 4);
    gpumat_plan *plan;
    OK(gpumat_iterative_plan(test_runtime(), a.matrix, ITERATING(.start_from_x = true), &plan));
    gpumat_iterative_report report;
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    ck_assert_int_eq(report.iterations, 0);

    OK(gpumat_fill(s, GPUMAT_ARG(4), gpumat_sparse_values(a.matrix)));
    gpumat_sparse_destroy(a.matrix);
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    ck_assert_int_eq(report.iterations, 1);
    EXPECT_FLOATS(s, x, 2, 2);

    OK(gpumat_clear(s, b));
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    ck_assert(report.iterations == 0 && report.residual == 0);
    EXPECT_FLOATS(s, x, 0, 0);
    gpumat_array_destroy(b), gpumat_array_destroy(x), gpumat_plan_destroy(plan);
}

TEST(x_may_overlap_b)
{
    gpumat_stream *s = test_stream();
    const test_sparse a = test_two_by_two(2, 0, 0, 2);
    gpumat_array *all = test_floats(s, 4, 4, 4), *b, *x;
    OK(gpumat_iterative_solve(s, a.matrix, gpumat_sparse_values(a.matrix), NULL,
                              gpumat_sparse_values(a.matrix), NULL));
    EXPECT_FLOATS(s, gpumat_sparse_values(a.matrix), 1, 0);

    OK(gpumat_array_reshape(all, GPUMAT_SHAPE(2, 2), &b));
    OK(gpumat_array_transpose(b, &x));
    OK(gpumat_iterative_solve(s, a.matrix, b, NULL, x, NULL));
    float got[4];
    OK(gpumat_array_to_host(s, x, got, sizeof got));
    for (int i = 0; i < 4; i++) ck_assert_float_eq(got[i], (float)(4 + 4 * i));
    gpumat_array_destroy(all), gpumat_array_destroy(b), gpumat_array_destroy(x);
    gpumat_sparse_destroy(a.matrix);
}

/* Rows of -1, 4, -1 take x of ones to 2, and to 3 at the ends. */
TEST_EACH(a_large_system_spans_many_groups, 3)
{
    const int32_t order = test_device_is_slow() ? 2100 : 600000;
    int32_t *offsets = test_alloc((size_t)order + 1, sizeof *offsets), count = 0;
    int32_t *columns = test_alloc(3 * (size_t)order, sizeof *columns);
    float *values = test_alloc(3 * (size_t)order, sizeof *values);
    for (int32_t i = 0; i < order; offsets[++i] = count)
        for (int32_t j = i - (i > 0); j <= i + 1 && j < order; j++, count++)
            columns[count] = j, values[count] = i == j ? 4 : -1;
    const gpumat_sparse_layout layout = {sizeof layout, GPUMAT_CSR, GPUMAT_F32, GPUMAT_I32, order,
                                         order,         count,      0,          0};
    gpumat_stream *s = test_stream();
    gpumat_sparse *a;
    OK(gpumat_sparse_from_host(s, &layout, offsets, columns, values, &a));

    for (int32_t i = 0; i < order; i++) values[i] = i == 0 || i == order - 1 ? 3 : 2;
    const size_t bytes = (size_t)order * sizeof *values;
    gpumat_array *x;
    OK(gpumat_array_from_host(s, GPUMAT_F32, GPUMAT_SHAPE(order), values, bytes, &x));
    OK(gpumat_iterative_solve(
        s, a, x, ITERATING(.method = (gpumat_iterative_method)_i, .tolerance = 1e-6), x, NULL));
    OK(gpumat_array_to_host(s, x, values, bytes));
    /* No eigenvalue is below 2, so no error is above the tolerance times |b| / 2. */
    for (int32_t i = 0; i < order; i++)
        EXPECT(fabs(values[i] - 1.0) <= 1e-6 * sqrt(order + 3), "x[%d] is %.9g", i, values[i]);
    gpumat_array_destroy(x), gpumat_sparse_destroy(a);
}

TEST(an_empty_system_is_solved_and_mistakes_are_refused)
{
    gpumat_stream *s = test_stream();
    test_sparse a = test_sparse_random(GPUMAT_F32, 0, 0, 0);
    test_sparse_store(&a, GPUMAT_CSR);
    gpumat_array *x;
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(0), &x));
    OK(gpumat_iterative_solve(s, a.matrix, x, NULL, x, NULL));
    FAILS(gpumat_iterative_solve(s, a.matrix, x, ITERATING(.tolerance = -1), x, NULL),
          GPUMAT_INVALID, "tolerance is -1");
    FAILS(gpumat_iterative_solve(s, a.matrix, x, ITERATING(.max_iterations = -1), x, NULL),
          GPUMAT_INVALID, "max_iterations is -1");
    FAILS(gpumat_iterative_solve(s, a.matrix, x, ITERATING(.method = 7), x, NULL), GPUMAT_INVALID,
          "7 is no method");
    FAILS(gpumat_iterative_solve(s, a.matrix, x, ITERATING(.restart = -2), x, NULL), GPUMAT_INVALID,
          "restart is -2");
    OK(gpumat_iterative_solve(
        s, a.matrix, x, ITERATING(.method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILUT), x, NULL));
    gpumat_sparse_destroy(a.matrix);

    a = test_two_by_two(1, 0, 0, 1);
    FAILS(gpumat_iterative_solve(s, a.matrix, x, NULL, x, NULL), GPUMAT_INVALID, "[2, 2]",
          "b is [0]");
    gpumat_sparse_destroy(a.matrix);

    a = test_sparse_random(GPUMAT_F32, 2, 3, 1);
    test_sparse_store(&a, GPUMAT_CSR);
    FAILS(gpumat_iterative_solve(s, a.matrix, x, NULL, x, NULL), GPUMAT_INVALID, "square");
    gpumat_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}
