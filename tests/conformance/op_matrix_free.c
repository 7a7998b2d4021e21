/* Iterative solves with callbacks for the operator and the preconditioner. */
#include "support/floats.h"
#include "support/sparse_systems.h"

#include <math.h>

/* A product with a matrix, or with none a copy, that fails from some call on. */
typedef struct callback {
    const gpumat_sparse *matrix;
    int calls, failing_call;
} callback;

static gpumat_status apply(void *user, gpumat_stream *stream, const gpumat_array *x,
                           gpumat_array *y)
{
    callback *c = user;
    if (++c->calls == c->failing_call) return GPUMAT_IO_FAILED;
    return c->matrix ? gpumat_spmv(stream, c->matrix, x, y) : gpumat_copy(stream, x, y);
}

static gpumat_operator operator_of(const test_sparse *a, callback *product)
{
    product->matrix = a->matrix;
    return (gpumat_operator){sizeof(gpumat_operator), a->dtype, a->rows, apply, .user = product};
}

static gpumat_status solve(const test_sparse *a, const gpumat_operator *given,
                           const gpumat_iterative_options *options, int64_t n,
                           gpumat_iterative_report *out_report, double *out_residual)
{
    const test_array b = test_columns(a->dtype, a->rows, n, TEST_REVERSED);
    const test_array x = test_columns(a->dtype, a->rows, n, TEST_STEPPED);
    const test_value *values = test_array_randomise(b);
    const gpumat_status status =
        gpumat_matrix_free_solve(test_stream(), given, b.view, options, x.view, out_report);
    *out_residual = test_residual_of(a, values, x);
    test_array_destroy(b), test_array_destroy(x);
    return status;
}

TEST_EACH(every_method_takes_an_operator_and_any_preconditioner, 3)
{
    const gpumat_iterative_method method = (gpumat_iterative_method)_i;
    const test_sparse a =
        test_system_for(method, _i == 1 ? GPUMAT_COMPLEX64 : GPUMAT_F32, 8, GPUMAT_CSR);
    callback product = {0}, identity = {0};
    gpumat_operator given = operator_of(&a, &product);
    gpumat_iterative_report report;
    double residual;
    OK(solve(&a, &given,
             ITERATING(.method = method, .precondition = apply, .precondition_user = &identity), 2,
             &report, &residual));
    ck_assert(residual < 1.01e-4 && identity.calls >= report.iterations);
    const int64_t unaided = report.iterations;

    given.approximation = a.matrix;
    OK(solve(&a, &given, ITERATING(.method = method, .preconditioner = GPUMAT_ILU0), TEST_VECTOR,
             &report, &residual));
    ck_assert(residual < 1.01e-4 && report.iterations < unaided);
    gpumat_sparse_destroy(a.matrix);
}

TEST_EACH(an_operator_may_be_of_any_size, 2)
{
    const double size = _i ? 0x1p100 : 0x1p-100;
    const test_sparse a = test_two_by_two(4 * size, size, -size, 3 * size);
    const gpumat_operator given = operator_of(&a, &(callback){0});
    double residual;
    OK(solve(&a, &given, ITERATING(.method = GPUMAT_GMRES), TEST_VECTOR, NULL, &residual));
    ck_assert_double_lt(residual, 1e-5);
    gpumat_sparse_destroy(a.matrix);
}

static gpumat_status scale_by_turns(void *factor, gpumat_stream *stream, const gpumat_array *x,
                                    gpumat_array *y)
{
    *(bool *)factor ^= true;
    return *(bool *)factor ? gpumat_add(stream, x, x, y) : gpumat_copy(stream, x, y);
}

TEST(gmres_takes_a_preconditioner_that_changes)
{
    const test_sparse a = test_sparse_of(3, (const double[]){4, 1, 0, -2, 3, 1, 1, 0, 2});
    gpumat_iterative_report report;
    OK(test_solve(&a,
                  ITERATING(.method = GPUMAT_GMRES, .precondition = scale_by_turns,
                            .precondition_user = &(bool){false}),
                  (test_sparse_case){.n = TEST_VECTOR}, 1, &report));
    ck_assert_int_eq(report.iterations, 3);
    gpumat_sparse_destroy(a.matrix);
}

TEST_EACH(a_callback_that_fails_ends_the_solve_with_what_it_reached, 3)
{
    const gpumat_iterative_method method = (gpumat_iterative_method)_i;
    const test_sparse a = test_system_for(method, GPUMAT_F32, 12, GPUMAT_CSR);
    callback product = {.failing_call = 5};
    const gpumat_operator given = operator_of(&a, &product);
    gpumat_iterative_report report;
    double residual;
    FAILS(solve(&a, &given, ITERATING(.method = method), TEST_VECTOR, &report, &residual),
          GPUMAT_IO_FAILED, "the operator's callback failed");
    ck_assert(product.calls == 5 && report.iterations > 0 && residual < 1);
    ck_assert_double_eq_tol(residual, report.residual, 1e-5);
    gpumat_sparse_destroy(a.matrix);
}

static gpumat_status spoil(void *user, gpumat_stream *stream, const gpumat_array *x,
                           gpumat_array *y)
{
    return gpumat_fill(stream, GPUMAT_ARG(NAN), user ? (gpumat_array *)x : y);
}

TEST(a_bad_preconditioner_is_named)
{
    const test_sparse a = test_two_by_two(2, 1, 1, 2);
    const test_sparse_case how = {.n = TEST_VECTOR};
    gpumat_iterative_report report;
    for (gpumat_iterative_method method = GPUMAT_BICGSTAB; method <= GPUMAT_GMRES; method++)
        FAILS(test_solve(&a, ITERATING(.method = method, .precondition = spoil), how, 1, &report),
              GPUMAT_NOT_CONVERGED, "the preconditioner's result");
    FAILS(test_solve(&a, ITERATING(.precondition = spoil, .precondition_user = &report), how, 1,
                     &report),
          GPUMAT_INVALID, "the preconditioner's callback failed", "fill", "read-only");
    gpumat_sparse_destroy(a.matrix);
}

TEST(mistakes_are_refused)
{
    const test_sparse a = test_two_by_two(1, 0, 0, 1);
    const gpumat_operator right = operator_of(&a, &(callback){0});
    gpumat_operator wrong = right;
    gpumat_runtime *runtime = test_runtime();
    gpumat_plan *plan;
    FAILS(gpumat_matrix_free_plan(runtime, NULL, NULL, &plan), GPUMAT_INVALID, "a is NULL");
    FAILS(gpumat_matrix_free_plan(runtime, &right, ITERATING(.preconditioner = GPUMAT_IC0), &plan),
          GPUMAT_INVALID, "ic0", "approximation");
    FAILS(gpumat_iterative_plan(runtime, a.matrix,
                                ITERATING(.preconditioner = GPUMAT_IC0, .precondition = apply),
                                &plan),
          GPUMAT_INVALID, "ic0", "callback");
    wrong.order = 3, wrong.approximation = a.matrix;
    FAILS(gpumat_matrix_free_plan(runtime, &wrong, NULL, &plan), GPUMAT_INVALID, "order 3",
          "[2, 2]");
    wrong.order = -1;
    FAILS(gpumat_matrix_free_plan(runtime, &wrong, NULL, &plan), GPUMAT_INVALID, "order is -1");
    wrong.dtype = GPUMAT_I32;
    FAILS(gpumat_matrix_free_plan(runtime, &wrong, NULL, &plan), GPUMAT_INVALID, "not i32");
    wrong.apply = NULL;
    FAILS(gpumat_matrix_free_plan(runtime, &wrong, NULL, &plan), GPUMAT_INVALID, "apply is NULL");

    gpumat_array *x = test_floats(test_stream(), 3, 1, 1);
    FAILS(gpumat_matrix_free_solve(test_stream(), &right, x, NULL, x, NULL), GPUMAT_INVALID,
          "b is [3]");
    gpumat_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}
