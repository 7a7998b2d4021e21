/* The incomplete factorisations. */
#include "support/floats.h"
#include "support/sparse_systems.h"

#include <math.h>

static const test_sparse_case a_vector = {.n = TEST_VECTOR};

/* A band has no fill, so each factorisation is exact. */
TEST_EACH(each_inverts_a_banded_matrix_of_any_type_and_format, TEST_SPARSE_DTYPE_COUNT)
{
    const struct {
        gpumat_iterative_method method;
        gpumat_preconditioner preconditioner;
    } pairs[] = {{GPUMAT_CG, GPUMAT_IC0},        {GPUMAT_GMRES, GPUMAT_ILU0},
                 {GPUMAT_BICGSTAB, GPUMAT_ILUT}, {GPUMAT_CG, GPUMAT_ILU0},
                 {GPUMAT_GMRES, GPUMAT_ILUT},    {GPUMAT_BICGSTAB, GPUMAT_ILU0}};
    for (int i = 0; i < (int)LENGTH(pairs); i++) {
        if (!test_is_sampled(i + _i)) continue;
        test_sparse a = test_sparse_dominant(test_sparse_dtype(_i), 12, 1);
        for (int64_t row = 0; row < 12; row++)
            for (int64_t column = 0; column < 12; column++) {
                test_value *element = &a.elements[12 * row + column];
                const test_value mirror = a.elements[12 * column + row];
                if (row - column > 2 || column - row > 2)
                    *element = (test_value){0};
                else if (pairs[i].method == GPUMAT_CG && column <= row)
                    *element = (test_value){mirror.real, row == column ? 0 : -mirror.imaginary};
            }
        test_sparse_store(&a, (i + _i) % TEST_STORAGE_COUNT);
        gpumat_iterative_report report;
        OK(test_solve(&a,
                      ITERATING(.method = pairs[i].method,
                                .preconditioner = pairs[i].preconditioner,
                                .drop_tolerance = 1e-300),
                      a_vector, 1, &report));
        ck_assert_int_eq(report.iterations, 1);
        gpumat_sparse_destroy(a.matrix);
    }
}

TEST(ilut_pivots_past_zeros_where_ilu0_says_that_it_cannot)
{
    enum { ORDER = 24 };
    const test_sparse dominant = test_sparse_dominant(GPUMAT_COMPLEX64, ORDER, 0.1);
    test_sparse a = test_sparse_random(GPUMAT_COMPLEX64, ORDER, ORDER, 0);
    for (int64_t i = 0; i < ORDER * ORDER; i++)
        if (i % (ORDER + 1) != 0)
            a.elements[i] = dominant.elements[(i + 7 * ORDER) % (ORDER * ORDER)];
    test_sparse_store(&a, GPUMAT_CSC);
    gpumat_iterative_report report;
    OK(test_solve(&a, ITERATING(.method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILUT), a_vector, 1,
                  &report));
    ck_assert_int_le(report.iterations, 2);

    const test_array x = test_columns(a.dtype, ORDER, TEST_VECTOR, TEST_STEPPED);
    const test_value *before = test_array_randomise(x);
    FAILS(gpumat_iterative_solve(test_stream(), a.matrix, x.view,
                                 ITERATING(.preconditioner = GPUMAT_ILU0), x.view, NULL),
          GPUMAT_SINGULAR, "ilu0", "row 0", "ilut");
    ck_assert_int_eq(gpumat_last_error()->pivot, 0);
    EXPECT_VALUES(x, before);
    test_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}

/* Kershaw's matrix is definite, and yet its last pivot with no fill is negative. */
TEST(ic0_shifts_the_diagonal_rather_than_break_down)
{
    const test_sparse a =
        test_sparse_of(4, (const double[]){3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3});
    gpumat_iterative_report report;
    OK(test_solve(&a, ITERATING(.method = GPUMAT_CG, .preconditioner = GPUMAT_IC0), a_vector, 1,
                  &report));
    ck_assert_int_le(report.iterations, 5);
    gpumat_sparse_destroy(a.matrix);
}

/* On a square grid, with central differences unless they are upwind. */
static gpumat_sparse *convection_diffusion(int32_t side, double cell_peclet, bool is_upwind)
{
    const int32_t order = side * side, steps[] = {-side, -1, 0, 1, side};
    const double half = cell_peclet / 2, diffusion = is_upwind ? 1 + half : 1;
    int32_t *offsets = test_alloc((size_t)order + 1, sizeof *offsets), count = 0;
    int32_t *columns = test_alloc(5 * (size_t)order, sizeof *columns);
    double *values = test_alloc(5 * (size_t)order, sizeof *values);
    for (int32_t i = 0; i < order; offsets[++i] = count)
        for (int k = 0; k < 5; k++) {
            const int32_t j = i + steps[k];
            if (j < 0 || j >= order || (k % 2 == 1 && j / side != i / side)) continue;
            columns[count] = j;
            values[count++] = k == 2 ? 4 * diffusion : (k < 2 ? -half : half) - diffusion;
        }
    const gpumat_sparse_layout layout = {sizeof layout, GPUMAT_CSR, GPUMAT_F64,    GPUMAT_I32,
                                         order,         order,      .count = count};
    gpumat_sparse *a;
    OK(gpumat_sparse_from_host(test_stream(), &layout, offsets, columns, values, &a));
    return a;
}

/* Solves for an x of ones, and gives the plan's workspace. */
static uint64_t solve_for_ones(const gpumat_sparse *a, const gpumat_iterative_options *options,
                               gpumat_iterative_report *out_report)
{
    gpumat_stream *s = test_stream();
    const int64_t order = gpumat_sparse_describe(a)->rows;
    const test_array x = test_columns(GPUMAT_F64, order, TEST_VECTOR, TEST_ROW_MAJOR);
    gpumat_plan *plan;
    OK(gpumat_fill(s, GPUMAT_ARG(1), x.view));
    OK(gpumat_spmv(s, a, x.view, x.view));
    OK(gpumat_iterative_plan(test_runtime(), a, options, &plan));
    OK(gpumat_iterative_run(s, plan, x.view, x.view, out_report));
    const test_value *got = test_array_read(x);
    for (int64_t i = 0; i < order; i++)
        EXPECT(fabsl(got[i].real - 1) < 1e-5, "x[%lld] is %Lg", (long long)i, got[i].real);
    ck_assert(gpumat_plan_describe(plan)->runs_on_host);
    const uint64_t bytes = gpumat_plan_describe(plan)->workspace_bytes;
    gpumat_plan_destroy(plan), test_array_destroy(x);
    return bytes;
}

TEST_EACH(ilut_solves_convection_at_any_peclet_number, 4)
{
    (void)test_sparse_dtype(1);
    if (test_device_is_slow() && _i != 2) return;
    const double peclets[] = {0.2, 6, 400, 40};
    gpumat_sparse *a = convection_diffusion(test_device_is_slow() ? 7 : 65, peclets[_i], _i == 3);
    gpumat_iterative_report report;
    solve_for_ones(a, ITERATING(.method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILUT), &report);
    ck_assert_int_le(report.iterations, 6);
    gpumat_sparse_destroy(a);
}

TEST(ilut_keeps_within_its_fill_and_drops_what_is_small)
{
    (void)test_sparse_dtype(1);
    gpumat_sparse *a = convection_diffusion(test_device_is_slow() ? 5 : 30, 1, false);
    gpumat_iterative_options options =
        *ITERATING(.method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILU0);
    gpumat_iterative_report report;
    const uint64_t with_no_fill = solve_for_ones(a, &options, &report);

    options.preconditioner = GPUMAT_ILUT, options.drop_tolerance = 1e-300;
    options.fill_factor = INFINITY;
    const uint64_t complete = solve_for_ones(a, &options, &report);
    ck_assert_int_eq(report.iterations, 1);
    options.fill_factor = 1;
    ck_assert_uint_le(solve_for_ones(a, &options, &report), with_no_fill);
    options.fill_factor = INFINITY, options.drop_tolerance = 0.05;
    ck_assert_uint_lt(solve_for_ones(a, &options, &report), complete);
    ck_assert_int_gt(report.iterations, 1);
    gpumat_sparse_destroy(a);
}

TEST_EACH(a_plan_factors_again_only_for_new_values_and_unless_it_keeps_its_factors, 2)
{
    gpumat_stream *s = test_stream();
    const test_sparse a = test_two_by_two(2, 1, 1, 3);
    gpumat_array *b = test_floats(s, 2, 4, 3), *x = test_floats(s, 2, 0, 0);
    gpumat_plan *plan;
    gpumat_iterative_report report;
    OK(gpumat_iterative_plan(
        test_runtime(), a.matrix,
        ITERATING(.method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILU0, .keeps_factors = _i),
        &plan));
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    const uint64_t requests = test_request_count();
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    ck_assert(report.iterations == 1 && test_request_count() == requests);

    OK(gpumat_upload(s, (float[]){1, 5, -4, 1}, 16, NULL, gpumat_sparse_values(a.matrix)));
    OK(gpumat_iterative_run(s, plan, b, x, &report));
    ck_assert_int_eq(report.iterations, _i ? 2 : 1);
    gpumat_plan_destroy(plan), gpumat_sparse_destroy(a.matrix);
    gpumat_array_destroy(b), gpumat_array_destroy(x);
}

static gpumat_status try_with(test_sparse a, const gpumat_iterative_options *options)
{
    gpumat_array *x = test_floats(test_stream(), 2, 1, 1);
    const gpumat_status status =
        gpumat_iterative_solve(test_stream(), a.matrix, x, options, x, NULL);
    gpumat_array_destroy(x), gpumat_sparse_destroy(a.matrix);
    return status;
}

TEST(what_cannot_be_factored_is_refused_with_its_cause)
{
    const gpumat_iterative_options *ilut = ITERATING(.preconditioner = GPUMAT_ILUT);
    const gpumat_iterative_options *ic0 =
        ITERATING(.method = GPUMAT_CG, .preconditioner = GPUMAT_IC0);
    FAILS(try_with(test_two_by_two(1, 2, 0, 0), ilut), GPUMAT_SINGULAR, "ilut",
          "row 1 is all zeros");
    FAILS(try_with(test_two_by_two(0, 2, 0, 1), ilut), GPUMAT_SINGULAR, "column 0 is all zeros");
    FAILS(try_with(test_two_by_two(1, 1, 1, 1), ilut), GPUMAT_NOT_CONVERGED, "bicgstab");
    FAILS(try_with(test_two_by_two(1, NAN, 0, 1), ilut), GPUMAT_INVALID, "[0, 1] is not finite");
    FAILS(try_with(test_two_by_two(1, 0, 0, -2), ic0), GPUMAT_INDEFINITE, "ic0", "row 1 is -2");
    FAILS(try_with(test_two_by_two(1, 99, 99, 1), ic0), GPUMAT_INDEFINITE, "row 1");
    ck_assert_int_eq(gpumat_last_error()->pivot, 1);

    FAILS(try_with(test_two_by_two(1, 0, 0, 1),
                   ITERATING(.method = GPUMAT_CG, .preconditioner = GPUMAT_ILUT)),
          GPUMAT_INVALID, "symmetric");
    FAILS(try_with(test_two_by_two(1, 0, 0, 1), ITERATING(.fill_factor = 0.5)), GPUMAT_INVALID,
          "fill_factor is 0.5");
    FAILS(try_with(test_two_by_two(1, 0, 0, 1), ITERATING(.drop_tolerance = NAN)), GPUMAT_INVALID,
          "drop_tolerance");
    FAILS(try_with(test_two_by_two(1, 0, 0, 1), ITERATING(.pivot_threshold = 2)), GPUMAT_INVALID,
          "pivot_threshold is 2");
}
