/* Solvers at the ends of their types' ranges, and on problems that have no good answer. */
#include "support/dense.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MATRIX(dtype, rows, columns, ...)                                                          \
    dense_of(dtype, rows, columns, (const double[]){__VA_ARGS__})
#define F32(...) MATRIX(GPUMAT_F32, __VA_ARGS__)

/* ---- Scaled problems. Their elements are small whole numbers, so any scaling of them is exact
 * ---- */

typedef enum scaling { HUGE_ALL, TINY_ALL, BY_ROWS, BY_COLUMNS, SCALING_COUNT } scaling;

typedef struct problem {
    dense a, b, x;
    int rows[2], columns[2], sides; /* exponents, for even and odd lines */
} problem;

static double complex shifted(double complex z, int exponent)
{
    return ldexp(creal(z), exponent) + I * ldexp(cimag(z), exponent);
}

static double whole(int least, int most)
{
    return least + (int)(test_random() % (uint64_t)(most - least + 1));
}

static double largest_of(dense a)
{
    double largest = 0;
    for (int64_t i = 0; i < a.rows * a.columns; i++) largest = fmax(largest, cabs(a.elements[i]));
    return largest;
}

/* With the signs of a Hadamard matrix: well conditioned, but its sums and its pivots grow. */
static dense hadamard(gpumat_dtype dtype, int64_t rows, int64_t columns)
{
    const dense a = dense_zeros(dtype, 1, rows, columns);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            *dense_at(a, 0, i, j) = (__builtin_parityll((uint64_t)(i & j)) ? -1 : 1) * whole(5, 7) +
                                    (dtype == dense_real_dtype(dtype) ? 0 : whole(-2, 2) * I);
    return a;
}

static problem problem_for(dense a, scaling how)
{
    const bool is_single = dense_real_dtype(a.dtype) == GPUMAT_F32;
    const int top = (is_single ? FLT_MAX_EXP : DBL_MAX_EXP) - 1;
    const int bottom = is_single ? FLT_MIN_EXP - FLT_MANT_DIG : DBL_MIN_EXP - DBL_MANT_DIG;
    problem p = {.a = a, .x = dense_zeros(a.dtype, 1, a.rows < a.columns ? a.rows : a.columns, 2)};
    for (int64_t i = 0; i < 2 * p.x.rows; i++) p.x.elements[i] = whole(1, 3);
    if (a.rows < a.columns) p.x = dense_product(dense_adjoint(a), p.x); /* the shortest */
    p.b = dense_product(a, p.x);

    const int high = top - ilogb(largest_of(a)), far = top - 20;
    if (how == HUGE_ALL) p.sides = ilogb(largest_of(a)) - ilogb(largest_of(p.b));
    for (int odd = 0; odd < 2; odd++) {
        p.rows[odd] = how == HUGE_ALL ? high : how == TINY_ALL ? bottom : 0;
        if (how == BY_ROWS) p.rows[odd] = odd ? far : -far;
        if (how == BY_COLUMNS) p.columns[odd] = odd ? -far : far;
    }
    return p;
}

static dense rescaled(dense a, const int *rows, const int *columns)
{
    const dense result = dense_zeros(a.dtype, 1, a.rows, a.columns);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            *dense_at(result, 0, i, j) =
                shifted(*dense_at(a, 0, i, j), rows[i % 2] + columns[j % 2]);
    return result;
}

static gpumat_array *upload_a(problem p)
{
    return dense_upload(rescaled(p.a, p.rows, p.columns));
}

static gpumat_array *upload_b(problem p)
{
    return dense_upload(rescaled(p.b, p.rows, (const int[]){p.sides, p.sides}));
}

static gpumat_array *room_for_x(problem p)
{
    return dense_output(p.a.dtype, 1, p.x.rows, p.x.columns);
}

static void expect_close(dense got, dense wanted, double tolerance)
{
    const double bound = tolerance * largest_of(wanted);
    for (int64_t i = 0; i < got.rows * got.columns; i++)
        EXPECT(cabs(got.elements[i] - wanted.elements[i]) <= bound, "element %ld is %g, not %g", i,
               creal(got.elements[i]), creal(wanted.elements[i]));
}

static void expect_solution(problem p, const gpumat_array *x, double epsilons)
{
    expect_close(rescaled(dense_download(x), p.columns, (const int[]){-p.sides, -p.sides}), p.x,
                 epsilons * dense_epsilon(p.a.dtype));
    dense_finish();
}

typedef gpumat_status solver(gpumat_stream *, const gpumat_array *, const gpumat_array *,
                             gpumat_array *);

static void check(solver *solve, problem p)
{
    gpumat_array *x = room_for_x(p);
    OK(solve(test_stream(), upload_a(p), upload_b(p), x));
    expect_solution(p, x, 16 * (double)(p.a.rows + p.a.columns));
}

static gpumat_status solve_lower(gpumat_stream *stream, const gpumat_array *a,
                                 const gpumat_array *b, gpumat_array *x)
{
    return gpumat_triangular_solve(stream, a, b, GPUMAT_TRIANGULAR_LOWER, x);
}

static gpumat_sparse *sparse_of(const gpumat_array *a)
{
    gpumat_sparse *matrix;
    OK(gpumat_sparse_from_dense(test_stream(), a, NULL, &matrix));
    return matrix;
}

TEST_EACH(dense_solvers_reach_both_ends, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    dense_fix_layout(TEST_ROW_MAJOR);
    for (scaling how = 0; how < SCALING_COUNT; how++) {
        check(gpumat_solve, problem_for(hadamard(dtype, 4, 4), how));
        if (!test_device_is_slow()) check(gpumat_solve, problem_for(hadamard(dtype, 64, 64), how));
        check(solve_lower,
              problem_for(dense_triangle(hadamard(dtype, 4, 4), GPUMAT_TRIANGULAR_LOWER), how));
        if (how != BY_ROWS) check(gpumat_least_squares, problem_for(hadamard(dtype, 8, 3), how));
        if (how != BY_COLUMNS) check(gpumat_least_squares, problem_for(hadamard(dtype, 3, 8), how));
    }
}

TEST(determinants_and_qr_reach_both_ends)
{
    gpumat_stream *s = test_stream();
    dense_fix_layout(TEST_ROW_MAJOR);
    for (scaling how = 0; how < SCALING_COUNT; how++) {
        const problem p = problem_for(hadamard(GPUMAT_F32, 2, 2), how);
        const double complex *m = p.a.elements;
        const int exponent = p.rows[0] + p.rows[1] + p.columns[0] + p.columns[1];
        const double wanted = log(cabs(m[0] * m[3] - m[1] * m[2])) + exponent * log(2);
        gpumat_array *sign = dense_column(GPUMAT_F32, 1, 1),
                     *logarithm = dense_column(GPUMAT_F32, 1, 1);
        OK(gpumat_log_determinant(s, upload_a(p), sign, logarithm));
        ck_assert(dense_read(sign, 1, 1, 1).elements[0] == -1);
        ck_assert_double_eq_tol(creal(dense_read(logarithm, 1, 1, 1).elements[0]), wanted, 1e-4);
    }
    const dense a = F32(2, 2, 0x1.8p127, 0x3p-149, 0x1p127, -0x4p-149);
    gpumat_array *q = dense_output(GPUMAT_F32, 1, 2, 2), *r = dense_output(GPUMAT_F32, 1, 2, 2);
    OK(gpumat_qr(s, dense_upload(a), q, r));
    EXPECT_PRODUCT(dense_download(q), dense_download(r), a);
    dense_finish();
}

TEST_EACH(iterative_solvers_reach_both_ends, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    dense_fix_layout(TEST_ROW_MAJOR);
    for (int i = 0; i < (test_device_is_slow() ? 2 : 2 * 3 * 5); i++) {
        if (i / 2 % 3 == GPUMAT_CG && i / 6 == GPUMAT_ILUT) continue;
        const gpumat_iterative_options options = {.size_bytes = sizeof options,
                                                  .method = (gpumat_iterative_method)(i / 2 % 3),
                                                  .preconditioner = (gpumat_preconditioner)(i / 6),
                                                  .tolerance = 64 * dense_epsilon(dtype)};
        const dense root = hadamard(dtype, 4, 4);
        const problem p = problem_for(dense_product(dense_adjoint(root), root), (scaling)(i % 2));
        gpumat_sparse *a = sparse_of(upload_a(p));
        gpumat_array *x = room_for_x(p);
        OK(gpumat_iterative_solve(test_stream(), a, upload_b(p), &options, x, NULL));
        gpumat_sparse_destroy(a);
        expect_solution(p, x, 1024);
    }
}

TEST_EACH(the_direct_solver_reaches_both_ends, 4)
{
    const gpumat_direct_options options = {sizeof options, (gpumat_direct_method)(_i / 2)};
    const dense root = hadamard(dense_dtype_at(1), 4, 4);
    const problem p = problem_for(dense_product(dense_adjoint(root), root), (scaling)(_i % 2));
    gpumat_sparse *a = sparse_of(upload_a(p));
    gpumat_array *x = room_for_x(p);
    const gpumat_status status = gpumat_direct_solve(test_stream(), a, upload_b(p), &options, x);
    gpumat_sparse_destroy(a);
    if (status == GPUMAT_UNAVAILABLE) {
        dense_finish();
        test_skip("SuiteSparse is missing");
    }
    OK(status);
    expect_solution(p, x, 64);
}

TEST(a_wide_spread_within_one_column_is_kept)
{
    const dense a = F32(2, 2, 0x1p127, 0, 0, 0x1p-126), b = F32(2, 1, 0x1p127, 0x1p-126);
    solver *const solvers[] = {gpumat_solve, solve_lower, gpumat_least_squares};
    for (size_t i = 0; i < LENGTH(solvers); i++) {
        gpumat_array *x = dense_output(GPUMAT_F32, 1, 2, 1);
        OK(solvers[i](test_stream(), dense_upload(a), dense_upload(b), x));
        EXPECT_SAME(dense_download(x), F32(2, 1, 1, 1));
    }
    dense_finish();
}

TEST(a_subnormal_pivot_is_divided_by)
{
    const int64_t n = test_device_is_slow() ? 5 : 300;
    const dense a = dense_identity(GPUMAT_F32, n), b = dense_zeros(GPUMAT_F32, 1, n, 1);
    a.elements[0] = b.elements[0] = 1e-40F;
    gpumat_array *matrix = dense_upload(a), *x = dense_output(GPUMAT_F32, 1, n, 1);
    gpumat_array *determinant = dense_column(GPUMAT_F32, 1, 1);
    OK(gpumat_determinant(test_stream(), matrix, determinant));
    ck_assert(dense_read(determinant, 1, 1, 1).elements[0] == 1e-40F);
    OK(gpumat_solve(test_stream(), matrix, dense_upload(b), x));
    ck_assert(dense_download(x).elements[0] == 1);
    dense_finish();
}

/* ---- QR ---- */

TEST(q_is_orthogonal_though_what_is_left_of_a_column_is_subnormal)
{
    const int64_t m = test_device_is_slow() ? 20 : 100, n = test_device_is_slow() ? 13 : 65;
    const dense a = dense_zeros(GPUMAT_F32, 1, m, n);
    for (int64_t i = 0; i < m * n; i++) a.elements[i] = 1;
    gpumat_array *q = dense_output(GPUMAT_F32, 1, m, n);
    OK(gpumat_qr(test_stream(), dense_upload(a), q, dense_output(GPUMAT_F32, 1, n, n)));
    const dense got = dense_download(q);
    expect_close(dense_product(dense_adjoint(got), got), dense_identity(GPUMAT_F32, n), 1e-5);
    dense_finish();
}

/* Sums of equal terms round the same way at every step. */
TEST(a_tall_fit_keeps_its_digits)
{
    if (test_device_is_slow()) test_skip("too long for a simulated device");
    const int64_t m = getenv("GPUMAT_TEST_LARGE") ? 20000000 : 1000000;
    gpumat_stream *s = test_stream();
    gpumat_array *a, *b, *half, *x = dense_output(GPUMAT_F32, 1, 2, 1);
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(m, 2), &a));
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(m, 1), &b));
    OK(gpumat_fill(s, GPUMAT_ARG(0.1), a));
    OK(gpumat_fill(s, GPUMAT_ARG(0.7), b));
    gpumat_array *second;
    OK(gpumat_array_select(a, 1, 1, &second));
    OK(gpumat_array_slice(second, 0, 0, m / 2, 1, &half));
    OK(gpumat_fill(s, GPUMAT_ARG(0.3), half));
    OK(gpumat_least_squares(s, a, b, x));
    expect_close(dense_download(x), F32(2, 1, 7, 0), 1e-4);
    gpumat_array_destroy(a), gpumat_array_destroy(b);
    gpumat_array_destroy(second), gpumat_array_destroy(half);
    dense_finish();
}

/* ---- Rank ---- */

static gpumat_status fit(dense a)
{
    const dense b = dense_zeros(a.dtype, 1, a.rows, 1);
    b.elements[0] = 1;
    OK(gpumat_least_squares(test_stream(), dense_upload(a), dense_upload(b),
                            dense_output(a.dtype, a.batch, a.columns, 1)));
    dense_finish();
    return gpumat_stream_sync(test_stream());
}

TEST_EACH(a_difference_of_larger_columns_is_dependent, DENSE_DTYPE_COUNT)
{
    const dense years = MATRIX(dense_dtype_at(_i), 4, 3, 2001, 2003, 2, 2005, 2006, 1, 2010, 2014,
                               4, 2015, 2018, 3);
    FAILS(fit(years), GPUMAT_SINGULAR, "rank deficient", "column 2 depends");
    ck_assert_int_eq(gpumat_last_error()->pivot, 2);
    FAILS(fit(dense_adjoint(years)), GPUMAT_SINGULAR, "row 2 depends");
}

TEST(the_dependent_column_is_found_among_others)
{
    const dense a = dense_random(GPUMAT_F32, 2, 12, 6);
    for (int64_t i = 0; i < a.rows; i++) {
        double complex *row = dense_at(a, 1, i, 0);
        row[0] = whole(2000, 2020), row[3] = whole(1, 9), row[2] = row[0] + row[3];
    }
    FAILS(fit(a), GPUMAT_SINGULAR, "matrix 1 of the batch", "column 3 depends");
}

/* Its last pivot is over 2,000, but beside t^2 that is rounding in f32 over so many rows. */
TEST(a_parabola_through_years_is_too_ill_conditioned_for_f32)
{
    const dense a = dense_zeros(GPUMAT_F32, 1, 1000, 3);
    for (int64_t i = 0; i < a.rows; i++)
        for (int power = 0; power < 3; power++)
            *dense_at(a, 0, i, power) = (float)pow(1990 + 0.03 * (double)i, power);
    FAILS(fit(a), GPUMAT_SINGULAR, "too ill-conditioned for its type", "column 2");
}

/* ---- Results that are not finite ---- */

static void expect_not_finite(const char *subject, int64_t batch)
{
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_NOT_CONVERGED, subject, "not finite");
    ck_assert_int_eq(gpumat_last_error()->batch, batch);
}

TEST_EACH(an_overflowing_solution_is_reported, 2)
{
    gpumat_stream *s = test_stream();
    const int64_t n = _i ? 33 : 2;
    const dense tiny = dense_identity(GPUMAT_F32, n), sides = dense_zeros(GPUMAT_F32, 3, n, 1);
    *dense_at(tiny, 0, 1, 1) = 1e-39F;
    *dense_at(sides, 1, 1, 0) = *dense_at(sides, 2, 1, 0) = 1;
    dense_fix_layout(TEST_ROW_MAJOR);
    gpumat_array *a = dense_upload(tiny), *b = dense_upload(sides);
    gpumat_array *x = dense_output(GPUMAT_F32, 3, n, 1);
    solver *const solvers[] = {gpumat_solve, solve_lower, gpumat_least_squares,
                               gpumat_cholesky_solve};
    for (size_t i = 0; i < (_i && test_device_is_slow() ? 1 : LENGTH(solvers)); i++) {
        OK(solvers[i](s, a, b, x));
        expect_not_finite("matrix 1 of the batch", 1);
    }
    OK(gpumat_inverse(s, a, dense_output(GPUMAT_F32, 1, n, n)));
    expect_not_finite("inverse: the matrix", 0);

    *dense_at(tiny, 0, 1, 1) = INFINITY;
    a = dense_upload(tiny);
    OK(gpumat_solve(s, a, dense_upload(dense_zeros(GPUMAT_F32, 1, n, 1)),
                    dense_output(GPUMAT_F32, 1, n, 1)));
    expect_not_finite("solve", 0);
    OK(gpumat_cholesky(s, a, dense_output(GPUMAT_F32, 1, n, n)));
    FAILS(gpumat_stream_sync(s), GPUMAT_INDEFINITE, "pivot 1");
    dense_finish();
}

/* Matrix 0 is given a NaN, and matrix 1 overflows. */
TEST_EACH(a_given_nan_spreads_and_hides_no_overflow, 2)
{
    const dense a = dense_zeros(GPUMAT_F32, 2, 2, 2), b = dense_zeros(GPUMAT_F32, 2, 2, 1);
    for (int64_t i = 0; i < 4; i++) *dense_at(a, i / 2, i % 2, i % 2) = b.elements[i] = 1;
    *dense_at(_i ? a : b, 0, 1, 0) = NAN;
    *dense_at(a, 1, 1, 1) = 1e-39F;
    solver *const solvers[] = {gpumat_solve, solve_lower, gpumat_least_squares,
                               gpumat_cholesky_solve};
    for (size_t i = 0; i < LENGTH(solvers); i++) {
        OK(solvers[i](test_stream(), dense_upload(a), dense_upload(b),
                      dense_output(GPUMAT_F32, 2, 2, 1)));
        expect_not_finite("matrix 1 of the batch", 1);
    }
    dense_finish();
}

TEST(an_overflowing_spectrum_is_reported)
{
    gpumat_array *a = dense_upload(F32(2, 2, 3e38F, 3e38F, 3e38F, 3e38F));
    gpumat_array *values = dense_column(GPUMAT_F32, 1, 2);
    OK(gpumat_eigh(test_stream(), a, values, NULL));
    expect_not_finite("eigh", 0);
    OK(gpumat_svd(test_stream(), a, NULL, values, NULL));
    expect_not_finite("svd", 0);
    dense_finish();
}

TEST(sparse_solvers_report_a_solution_outside_the_range)
{
    gpumat_stream *s = test_stream();
    const gpumat_iterative_options cg = {.size_bytes = sizeof cg, .method = GPUMAT_CG};
    dense_fix_layout(TEST_ROW_MAJOR);
    gpumat_sparse *tiny = sparse_of(dense_upload(F32(2, 2, 4e-30F, 1e-30F, 1e-30F, 3e-30F)));
    gpumat_sparse *huge = sparse_of(dense_upload(F32(2, 2, 4e30F, 1e30F, 1e30F, 3e30F)));
    gpumat_array *b = dense_upload(F32(2, 1, 1e28F, 2e28F)), *x = dense_output(GPUMAT_F32, 1, 2, 1);
    FAILS(gpumat_iterative_solve(s, tiny, b, &cg, x, NULL), GPUMAT_NOT_CONVERGED, "too large");
    FAILS(gpumat_iterative_solve(s, huge, dense_upload(F32(2, 1, 1e-28F, 2e-28F)), NULL, x, NULL),
          GPUMAT_NOT_CONVERGED, "too small");
    OK(gpumat_spsm(s, tiny, b, NULL, x));
    expect_not_finite("spsm", 0);
    const gpumat_status status = gpumat_direct_solve(s, tiny, b, NULL, x);
    if (status != GPUMAT_UNAVAILABLE) FAILS(status, GPUMAT_NOT_CONVERGED, "too large for f32");
    gpumat_sparse_destroy(tiny), gpumat_sparse_destroy(huge);
    dense_finish();
}

TEST(bicgstab_draws_another_shadow_when_it_breaks_down)
{
    const dense systems[][3] = {
        {F32(2, 2, 1, 1, 1, 0), F32(2, 1, 0, 1), F32(2, 1, 1, -1)},
        {F32(2, 2, 0, 1, -1, 0), F32(2, 1, 1, 2), F32(2, 1, -2, 1)},
        {F32(3, 3, 0, 1, 0, 0, 0, 1, 1, 0, 0), F32(3, 1, 1, 0, 0), F32(3, 1, 0, 1, 0)}};
    dense_fix_layout(TEST_ROW_MAJOR);
    for (size_t i = 0; i < LENGTH(systems); i++) {
        gpumat_sparse *a = sparse_of(dense_upload(systems[i][0]));
        gpumat_array *x = dense_output(GPUMAT_F32, 1, systems[i][2].rows, 1);
        OK(gpumat_iterative_solve(test_stream(), a, dense_upload(systems[i][1]), NULL, x, NULL));
        expect_close(dense_download(x), systems[i][2], 3e-4);
        gpumat_sparse_destroy(a);
    }
    dense_finish();
}
