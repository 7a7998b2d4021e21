/* Least squares for a matrix of any rank. */
#include "support/dense.h"

#include <math.h>

static void solve_or_skip(const gpumat_array *a, const gpumat_array *b, double cutoff,
                          gpumat_array *x, gpumat_array *rank)
{
    const gpumat_minimum_norm_options options = {sizeof options, cutoff};
    const gpumat_status status = gpumat_minimum_norm_solve(test_stream(), a, b, &options, x, rank);
    if (status == GPUMAT_UNAVAILABLE) {
        dense_finish();
        test_skip("LAPACK is missing");
    }
    OK(status);
}

static void expect_ranks(const gpumat_array *ranks, int64_t batch, int64_t expected)
{
    const dense got = dense_read(ranks, batch, 1, 1);
    for (int64_t i = 0; i < batch; i++)
        ck_assert_double_eq(creal(got.elements[i]), (double)expected);
}

static void expect_near(dense got, dense expected, double scale)
{
    for (int64_t i = 0; i < got.batch * got.rows * got.columns; i++)
        EXPECT(cabs(got.elements[i] - expected.elements[i]) <=
                   64 * dense_epsilon(got.dtype) * scale,
               "element %lld is %g, not %g", (long long)i, creal(got.elements[i]),
               creal(expected.elements[i]));
}

/* Columns of the Fourier matrix, from `first` on, which are orthonormal. A real type has cosines.
 */
static dense waves(gpumat_dtype dtype, int64_t rows, int64_t first, int64_t count)
{
    const dense q = dense_zeros(dtype, 1, rows, count);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < count; j++) {
            const double angle = M_PI * ((double)i + 0.5) * (double)(first + j) / (double)rows;
            *dense_at(q, 0, i, j) = (gpumat_dtype_is_complex(dtype) ? cexp(2 * I * angle)
                                     : first + j > 0                ? M_SQRT2 * cos(angle)
                                                                    : 1) /
                                    sqrt((double)rows);
        }
    return q;
}

/* With a = 2 u v^H and b = 2 u y + (what u cannot reach), the answer is v y. */
TEST_EACH(tall_wide_and_square_matrices_of_any_rank, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    const int64_t shapes[][3] = {{20, 6, 4}, {5, 9, 3}, {7, 7, 6}, {8, 5, 5}};
    if (_i > 0) dense_fix_layout(TEST_ROW_MAJOR);
    for (size_t i = 0; i < (test_device_is_slow() ? 2 : LENGTH(shapes)); i++) {
        const int64_t m = shapes[i][0], n = shapes[i][1], rank = shapes[i][2],
                      batch = 1 + (int64_t)i % 2;
        const dense u = waves(dtype, m, 0, rank), v = waves(dtype, n, 0, rank);
        const dense y = dense_random(dtype, batch, rank, 2), beyond = waves(dtype, m, rank, 1);
        const dense a = dense_product(u, dense_adjoint(v)), b = dense_product(u, y);
        for (int64_t k = 0; k < m * n; k++) a.elements[k] *= 2;
        for (int64_t k = 0; k < batch * m * 2; k++)
            b.elements[k] = 2 * b.elements[k] + beyond.elements[k / 2 % m];

        gpumat_array *x = dense_output(dtype, batch, n, 2);
        gpumat_array *ranks = dense_array(
            GPUMAT_I32, batch > 1 ? GPUMAT_SHAPE(batch) : GPUMAT_SCALAR_SHAPE, TEST_STEPPED);
        solve_or_skip(dense_upload(a), dense_upload(b), 0, x, ranks);
        expect_near(dense_download(x), dense_product(v, y), 1);
        expect_ranks(ranks, batch, rank);
    }
    dense_finish();
}

#define F32(rows, columns, ...) dense_of(GPUMAT_F32, rows, columns, (const double[]){__VA_ARGS__})

TEST(the_cutoff_decides_the_rank_in_a_call_and_in_a_plan)
{
    dense_fix_layout(TEST_ROW_MAJOR);
    gpumat_array *a = dense_upload(F32(2, 2, 4, 0, 0, 0x1p-6)), *b = dense_upload(F32(2, 1, 8, 1));
    gpumat_array *x = dense_output(GPUMAT_F32, 1, 2, 1);
    gpumat_array *rank = dense_array(GPUMAT_I32, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    solve_or_skip(a, b, 0, x, NULL);
    expect_near(dense_download(x), F32(2, 1, 2, 64), 1);

    gpumat_plan *plan;
    OK(gpumat_linalg_plan(
        test_runtime(),
        GPUMAT_OPTIONS(gpumat_linalg_spec, .task = GPUMAT_LINALG_MINIMUM_NORM_SOLVE,
                       .inputs = {gpumat_array_layout(a), gpumat_array_layout(b)},
                       .outputs = {gpumat_array_layout(b), gpumat_array_layout(rank)},
                       .cutoff = 0.01),
        &plan));
    OK(dense_run(test_stream(), plan, (gpumat_array *[]){a, b, NULL, b, rank, NULL}));
    expect_near(dense_download(b), F32(2, 1, 2, 0), 1);
    expect_ranks(rank, 1, 1);
    FAILS(gpumat_minimum_norm_solve(test_stream(), a, b,
                                    GPUMAT_OPTIONS(gpumat_minimum_norm_options, .cutoff = -1), x,
                                    NULL),
          GPUMAT_INVALID, "cutoff is -1");
    FAILS(gpumat_minimum_norm_solve(test_stream(), a, b, NULL, b, x), GPUMAT_INVALID,
          "rank must be i32");
    gpumat_plan_destroy(plan);
    dense_finish();
}

TEST(zeros_nothing_and_both_ends_of_the_range)
{
    dense_fix_layout(TEST_ROW_MAJOR);
    gpumat_array *x = dense_output(GPUMAT_F32, 1, 2, 1);
    gpumat_array *rank = dense_array(GPUMAT_I32, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    for (int64_t m = 0; m <= 4; m += 4) {
        solve_or_skip(dense_upload(dense_zeros(GPUMAT_F32, 1, m, 2)),
                      dense_upload(dense_random(GPUMAT_F32, 1, m, 1)), 0, x, rank);
        expect_near(dense_download(x), F32(2, 1, 0, 0), 0);
        expect_ranks(rank, 1, 0);
    }
    for (int end = -1; end <= 1; end += 2) {
        const double s = ldexp(1, 120 * end);
        gpumat_array *a = dense_upload(F32(4, 2, s, s, s, s, s, s, s, s));
        solve_or_skip(a, dense_upload(F32(4, 1, 2 * s, 6 * s, 4 * s, 4 * s)), 0, x, NULL);
        expect_near(dense_download(x), F32(2, 1, 2, 2), 1);
        solve_or_skip(a, dense_output(GPUMAT_F32, 1, 4, 0), 0, dense_output(GPUMAT_F32, 1, 2, 0),
                      rank);
        expect_ranks(rank, 1, 1);
    }
    dense_finish();
}
