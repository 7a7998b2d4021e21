/* cpu's own LU, Cholesky, QR and triangular solves, with no LAPACK, no compiler and three threads.
 */
#include "support/dense.h"

#include <float.h>
#include <math.h>
#include <string.h>

TEST_EACH(every_shape_and_order_is_factored, 2 * DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i / 2);
    dense_fix_layout(_i % 2 ? TEST_PADDED : TEST_COLUMN_MAJOR);
    const dense_case squares[] = {{dtype, 1, 33, 33, 1},
                                  {dtype, 7, 49, 49, 3},
                                  {dtype, 2, 131, 131, 70},
                                  {dtype, 1, 277, 277, 1}};
    for (size_t i = 0; i < LENGTH(squares); i++) {
        dense_check_lu(squares[i]);
        dense_check_cholesky(squares[i]);
    }
    dense_check_solve(squares[2]);
    dense_check_triangular(squares[3], GPUMAT_TRIANGULAR_UPPER);
    dense_check_lu((dense_case){dtype, 1, 40, 90, 0});
    dense_check_lu((dense_case){dtype, 1, 3, 200, 0});
    dense_check_lu((dense_case){dtype, 1, 300, 41, 0});
    dense_check_lu((dense_case){dtype, 2, 1001, 7, 0});
}

/* These are large enough to go by panels, with the next one factored beside the update. */
TEST_EACH(panels_are_factored_ahead, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const int64_t m = _i % 2 ? 389 : 470, n = _i % 2 ? 470 : 389;
    dense_fix_layout(TEST_COLUMN_MAJOR);
    dense_check_lu((dense_case){dtype, 1, m, n, 0});
    dense_check_qr((dense_case){dtype, 1, n, m, 0}, false);
    dense_check_cholesky((dense_case){dtype, 1, 391, 391, 1});
    dense_fix_layout(TEST_ROW_MAJOR);
    dense_check_cholesky((dense_case){dtype, 1, 391, 391, 1});
}

TEST(a_failure_in_a_later_panel_names_its_pivot)
{
    const dense a = dense_identity(GPUMAT_F64, 400);
    *dense_at(a, 0, 333, 333) = *dense_at(a, 0, 390, 390) = 0;
    gpumat_array *matrix = dense_upload(a), *result = dense_output(GPUMAT_F64, 1, 400, 400);
    OK(gpumat_lu(test_stream(), matrix, result, dense_column(GPUMAT_I32, 1, 400)));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_SINGULAR, "lu");
    ck_assert_int_eq(gpumat_last_error()->pivot, 333);
    OK(gpumat_cholesky(test_stream(), matrix, result));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_INDEFINITE, "cholesky");
    ck_assert_int_eq(gpumat_last_error()->pivot, 333);
    dense_finish();
}

/* Enough for several vectors' worth, one, and a few over. */
TEST_EACH(tiny_matrices_go_across_the_vector, 2 * DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i / 2);
    static const int64_t sides[] = {1, 2, 3, 5, 8, 16};
    dense_fix_layout(_i % 2 ? TEST_ROW_MAJOR : TEST_COLUMN_MAJOR);
    for (size_t i = 0; i < LENGTH(sides); i++) {
        const dense_case c = {dtype, 69, sides[i], sides[i], 1 + (int64_t)i % 3};
        dense_check_lu(c);
        dense_check_cholesky(c);
        dense_check_solve(c);
        dense_check_qr((dense_case){dtype, c.batch, c.m, c.n, 0}, false);
    }
}

/* One that is singular, and one that is near an end of the range, spoil none of their neighbours.
 */
TEST_EACH(a_tiny_matrix_that_needs_care_gets_it, DENSE_DTYPE_COUNT)
{
    enum { COUNT = 150, SINGULAR = 70, SCALED = 5 };
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const double scale = dense_real_dtype(dtype) == GPUMAT_F32 ? 0x1p-140 : 0x1p-1060;
    const dense a = dense_zeros(dtype, COUNT, 2, 2), b = dense_zeros(dtype, COUNT, 2, 1);
    for (int64_t k = 0; k < COUNT; k++) {
        const double size = k == SCALED ? scale : 1;
        *dense_at(a, k, 0, 0) = *dense_at(a, k, 0, 1) = *dense_at(a, k, 1, 1) = size;
        *dense_at(a, k, 1, 0) = k == SINGULAR ? 1 : 2 * size;
        *dense_at(b, k, 0, 0) = 4 * size, *dense_at(b, k, 1, 0) = 7 * size;
    }
    dense_fix_layout(TEST_ROW_MAJOR);
    gpumat_array *x = dense_output(dtype, COUNT, 2, 1), *matrices = dense_upload(a);
    gpumat_array *values = dense_array(dtype, GPUMAT_SHAPE(COUNT), TEST_ROW_MAJOR);
    OK(gpumat_determinant(test_stream(), matrices, values));
    const dense determinants = dense_read(values, COUNT, 1, 1);
    OK(gpumat_solve(test_stream(), matrices, dense_upload(b), x));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_SINGULAR, "solve");
    ck_assert(gpumat_last_error()->batch == SINGULAR && gpumat_last_error()->pivot == 1);
    const dense got = dense_download(x);
    for (int64_t k = 0; k < COUNT; k++) {
        EXPECT(determinants.elements[k] == (k == SINGULAR || k == SCALED ? 0 : -1),
               "determinant %d is wrong", (int)k);
        EXPECT(k == SINGULAR || (*dense_at(got, k, 0, 0) == 3 && *dense_at(got, k, 1, 0) == 1),
               "solution %d is wrong", (int)k);
    }
    dense_finish();
}

/* Reflectors one at a time, by halves, by panels, and as tasks for many columns. */
TEST_EACH(every_shape_is_reflected, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    static const int64_t shapes[][3] = {{9, 1, 1},    {9, 3, 3},   {5, 4, 9},    {3, 32, 32},
                                        {1, 1100, 7}, {7, 49, 17}, {1, 131, 70}, {1, 40, 90},
                                        {1, 3, 400},  {1, 390, 35}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        const dense_case c = {dtype, shapes[i][0], shapes[i][1], shapes[i][2], 0};
        dense_check_qr(c, false);
        if (c.m > c.n && c.m < 400) dense_check_qr(c, true);
    }
}

static void refuse_kernels(void *user, gpumat_log_level level, const char *category,
                           const char *message)
{
    (void)user, (void)level;
    EXPECT(strcmp(category, "kernel") != 0, "a kernel was wanted: %s", message);
}

TEST_EACH(no_kernel_is_needed, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const gpumat_runtime_options options = {
        .size_bytes = sizeof options, .log_level = GPUMAT_LOG_INFO, .log_handler = refuse_kernels};
    gpumat_runtime *runtime;
    OK(gpumat_runtime_create(&options, &runtime));
    gpumat_stream *stream = gpumat_default_stream(runtime);
    for (int64_t n = 3; n < 100; n += 70) {
        gpumat_array *wide, *a, *factors, *x, *pivots, *sign, *logarithm;
        OK(gpumat_array_create(stream, dtype, GPUMAT_SHAPE(2, n, n), &a));
        OK(gpumat_array_create(stream, dtype, GPUMAT_SHAPE(2, n, n), &factors));
        OK(gpumat_array_create(stream, dtype, GPUMAT_SHAPE(2, n, n), &x));
        OK(gpumat_array_create(stream, GPUMAT_I32, GPUMAT_SHAPE(2, n), &pivots));
        OK(gpumat_array_create(stream, dtype, GPUMAT_SHAPE(2), &sign));
        OK(gpumat_array_create(stream, dense_real_dtype(dtype), GPUMAT_SHAPE(2), &logarithm));
        OK(gpumat_array_from_host(stream, GPUMAT_COMPLEX128, GPUMAT_SHAPE(2, n, n),
                                  dense_positive_definite(dtype, 2, n).elements,
                                  (size_t)(2 * n * n) * sizeof(double complex), &wide));
        OK(gpumat_cast(stream, wide, a));
        OK(gpumat_solve(stream, a, a, x));
        OK(gpumat_inverse(stream, a, x));
        OK(gpumat_determinant(stream, a, sign));
        OK(gpumat_log_determinant(stream, a, sign, logarithm));
        OK(gpumat_lu(stream, a, factors, pivots));
        OK(gpumat_lu_solve(stream, factors, pivots, a, x));
        OK(gpumat_cholesky(stream, a, factors));
        OK(gpumat_cholesky_solve(stream, factors, a, x));
        OK(gpumat_triangular_solve(stream, factors, a, GPUMAT_TRIANGULAR_LOWER, x));
        OK(gpumat_qr(stream, a, x, factors));
        OK(gpumat_stream_sync(stream));
        gpumat_array *all[] = {wide, a, factors, x, pivots, sign, logarithm};
        for (size_t i = 0; i < LENGTH(all); i++) gpumat_array_destroy(all[i]);
    }
    gpumat_runtime_destroy(runtime);
}

/* ---- The ends of the range ---- */

static bool is_single(gpumat_dtype dtype)
{
    return dense_real_dtype(dtype) == GPUMAT_F32;
}

/* Its parts are `size` in both, where the type has two. */
static double complex number_of(gpumat_dtype dtype, double size)
{
    return dtype == dense_real_dtype(dtype) ? size : size - size * I;
}

static void expect_near(double complex got, double complex wanted, gpumat_dtype dtype)
{
    const double size = fmax(fabs(creal(wanted)), fabs(cimag(wanted)));
    const double complex error = got - wanted;
    EXPECT(fabs(creal(error)) <= 4 * dense_epsilon(dtype) * size &&
               fabs(cimag(error)) <= 4 * dense_epsilon(dtype) * size,
           "%g%+gi should be %g%+gi", creal(got), cimag(got), creal(wanted), cimag(wanted));
}

/* The identity, but for a first column that is p all the way down. */
static void check_pivot(gpumat_dtype dtype, int64_t n, int64_t r, double complex p)
{
    const dense a = dense_identity(dtype, n), b = dense_zeros(dtype, 1, n, r);
    for (int64_t i = 0; i < n; i++) {
        *dense_at(a, 0, i, 0) = p;
        for (int64_t j = 0; j < r; j++) *dense_at(b, 0, i, j) = p;
    }
    gpumat_array *matrix = dense_upload(a), *x = dense_output(dtype, 1, n, r);
    gpumat_array *value = dense_array(dtype, (gpumat_shape){0}, TEST_ROW_MAJOR);
    OK(gpumat_determinant(test_stream(), matrix, value));
    expect_near(dense_read(value, 1, 1, 1).elements[0], p, dtype);
    OK(gpumat_solve(test_stream(), matrix, dense_upload(b), x));
    const dense solution = dense_download(x);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < r; j++) expect_near(*dense_at(solution, 0, i, j), i == 0, dtype);
    dense_finish();
}

TEST_EACH(pivots_may_be_subnormal_or_huge, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const double narrow[] = {FLT_TRUE_MIN, 1e-40F, 0x1p-70, 0x1p70, FLT_MAX};
    const double wide[] = {DBL_TRUE_MIN, 1e-310, 0x1p-600, 0x1p600, DBL_MAX};
    for (size_t i = 0; i < LENGTH(narrow); i++) {
        const double complex p = number_of(dtype, is_single(dtype) ? narrow[i] : wide[i]);
        check_pivot(dtype, 2, 1, p);
        check_pivot(dtype, 31, 5, p);
        check_pivot(dtype, 300, 1, p);
        check_pivot(dtype, 67, 9, p);
    }
}

TEST_EACH(the_largest_pivot_is_found_where_sizes_overflow, 2)
{
    const gpumat_dtype dtype = _i ? GPUMAT_COMPLEX128 : GPUMAT_COMPLEX64;
    const double most = _i ? DBL_MAX : FLT_MAX;
    const dense a = dense_zeros(dtype, 1, 100, 1);
    for (int64_t i = 0; i < a.rows; i++)
        a.elements[i] = number_of(dtype, i == 77 ? most : most * 0.75);
    gpumat_array *pivots = dense_column(GPUMAT_I32, 1, 1);
    OK(gpumat_lu(test_stream(), dense_upload(a), dense_output(dtype, 1, a.rows, 1), pivots));
    ck_assert(dense_read(pivots, 1, 1, 1).elements[0] == 77);
    dense_finish();
}

TEST_EACH(a_failure_names_its_pivot_and_matrix, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const dense a = dense_positive_definite(dtype, 9, 150);
    for (int64_t i = 0; i < a.rows; i++)
        *dense_at(a, 4, i, 101) = *dense_at(a, 4, 101, i) = *dense_at(a, 6, i, 3) = 0;
    gpumat_array *matrices = dense_upload(a), *result = dense_output(dtype, 9, 150, 150);
    OK(gpumat_inverse(test_stream(), matrices, result));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_SINGULAR, "inverse");
    ck_assert(gpumat_last_error()->batch == 4 && gpumat_last_error()->pivot == 101);
    OK(gpumat_cholesky(test_stream(), matrices, result));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_INDEFINITE, "cholesky");
    ck_assert(gpumat_last_error()->batch == 4 && gpumat_last_error()->pivot == 101);
    dense_finish();
}
