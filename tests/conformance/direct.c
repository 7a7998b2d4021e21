/* The sparse direct solver. Each right-hand side is made from a known solution. */
#include "support/arrays.h"
#include "support/child.h"

#include <complex.h>
#include <math.h>

typedef long double complex number;

static const gpumat_dtype dtypes[] = {GPUMAT_F32, GPUMAT_F64, GPUMAT_COMPLEX64, GPUMAT_COMPLEX128};
static const gpumat_direct_options methods[] = {{sizeof methods[0], GPUMAT_DIRECT_LU},
                                                {sizeof methods[0], GPUMAT_DIRECT_CHOLESKY}};

/* Every element, row by row. */
typedef struct model {
    gpumat_dtype dtype;
    int64_t order;
    number *elements;
} model;

/* Eighths, so that products and sums are exact in every type. */
static number random_number(gpumat_dtype dtype)
{
    const long double real = roundl(test_uniform(-8, 8)), imaginary = roundl(test_uniform(-8, 8));
    return (real + (dtype >= GPUMAT_COMPLEX64 ? imaginary * I : 0)) / 8;
}

/* Well conditioned. For Cholesky it is Hermitian; for LU its large entries are off the diagonal. */
static model random_model(gpumat_dtype dtype, int64_t order, uint64_t one_in, bool is_definite)
{
    number *a = test_alloc((size_t)(order * order), sizeof *a);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j < i; j++) {
            if (test_random() % one_in) continue;
            a[i * order + j] = random_number(dtype);
            a[j * order + i] = is_definite ? conjl(a[i * order + j]) : random_number(dtype);
        }
    }
    for (int64_t i = 0; i < order; i++) a[i * order + (i + !is_definite) % order] = 2 * order;
    return (model){dtype, order, a};
}

static model model_of(int64_t order, const double *elements)
{
    number *a = test_alloc((size_t)(order * order) + 1, sizeof *a);
    for (int64_t k = 0; k < order * order; k++) a[k] = elements[k];
    return (model){GPUMAT_F32, order, a};
}

static gpumat_sparse *sparse_of(gpumat_stream *stream, model a, gpumat_sparse_format format)
{
    const size_t size = gpumat_dtype_bytes(a.dtype), room = (size_t)(a.order * a.order) + 1;
    int64_t *rows = test_alloc(room, 8), *columns = test_alloc(room, 8);
    char *values = test_alloc(room, size);
    gpumat_sparse_layout layout = {sizeof layout, GPUMAT_COO, a.dtype,   GPUMAT_I64,
                                   a.order,       a.order,    .count = 0};
    for (int64_t k = 0; k < a.order * a.order; k++) {
        if (a.elements[k] == 0) continue;
        test_encode(a.dtype, (test_value){creall(a.elements[k]), cimagl(a.elements[k])},
                    values + (size_t)layout.count * size);
        rows[layout.count] = k / a.order;
        columns[layout.count++] = k % a.order;
    }
    const gpumat_sparse_options options = {.size_bytes = sizeof options,
                                           .format = format,
                                           .block_rows = format == GPUMAT_BSR ? 2 : 1,
                                           .block_columns = format == GPUMAT_BSR ? 3 : 1};
    gpumat_sparse *listed, *matrix;
    OK(gpumat_sparse_from_host(stream, &layout, rows, columns, values, &listed));
    OK(gpumat_sparse_convert(stream, listed, &options, &matrix));
    gpumat_sparse_destroy(listed);
    return matrix;
}

static gpumat_plan *plan_for(const gpumat_sparse *matrix, const gpumat_direct_options *options)
{
    gpumat_plan *plan;
    const gpumat_status status = gpumat_direct_plan(test_runtime(), matrix, options, &plan);
    if (status == GPUMAT_UNAVAILABLE) test_skip(gpumat_last_error()->message);
    OK(status);
    return plan;
}

/* Writes b = a x for a random x, and returns that x. */
static const number *build_problem(model a, test_array b)
{
    const size_t order = (size_t)a.order, n = b.count / order;
    number *x = test_alloc(b.count, sizeof *x);
    test_value *products = test_alloc(b.count, sizeof *products);
    for (size_t k = 0; k < b.count; k++) x[k] = random_number(a.dtype);
    for (size_t k = 0; k < b.count; k++) {
        number sum = 0;
        for (size_t j = 0; j < order; j++) sum += a.elements[k / n * order + j] * x[j * n + k % n];
        products[k] = (test_value){creall(sum), cimagl(sum)};
    }
    test_array_write(b, products);
    return x;
}

static void expect_solution(test_array x, const number *wanted)
{
    const bool is_single = x.dtype == GPUMAT_F32 || x.dtype == GPUMAT_COMPLEX64;
    const test_value *got = test_array_read(x);
    for (size_t k = 0; k < x.count; k++) {
        const long double error = cabsl(got[k].real + got[k].imaginary * I - wanted[k]);
        EXPECT(error <= (is_single ? 0x1p-23 : 0x1p-48), "element %zu is out by %Lg", k, error);
    }
}

/* In place. */
static void expect_solves(gpumat_plan *plan, model a)
{
    const test_array x = test_array_create(a.dtype, GPUMAT_SHAPE(a.order), TEST_ROW_MAJOR);
    const number *wanted = build_problem(a, x);
    OK(gpumat_direct_run(test_stream(), plan, x.view, x.view));
    expect_solution(x, wanted);
    test_array_destroy(x);
}

TEST_EACH(every_type_and_format, LENGTH(methods))
{
    for (size_t i = 0; i < 4 * LENGTH(dtypes); i++) {
        if (!test_can_compute(dtypes[i / 4])) continue;
        const model a = random_model(dtypes[i / 4], 18, 5, _i == GPUMAT_DIRECT_CHOLESKY);
        gpumat_sparse *matrix = sparse_of(test_stream(), a, (gpumat_sparse_format)(i % 4));
        gpumat_plan *plan = plan_for(matrix, &methods[_i]);
        gpumat_sparse_destroy(matrix);

        const gpumat_plan_info *info = gpumat_plan_describe(plan);
        const bool runs_on_host = info->runs_on_host;
        if (runs_on_host)
            ck_assert_str_eq(info->route, _i ? "CHOLMOD, on the host" : "UMFPACK, on the host");
        else if (test_backend_is_ours())
            ck_assert_str_eq(info->route, "cuDSS");
        OK(gpumat_direct_factor(test_stream(), plan, NULL));
        expect_solves(plan, a);
        EXPECT(info->runs_on_host == runs_on_host, "the host took over: %s", info->reason);
        gpumat_plan_destroy(plan);
    }
}

TEST_EACH(many_sides_in_any_layout, LENGTH(methods))
{
    const model a = random_model(GPUMAT_COMPLEX64, 13, 3, _i == GPUMAT_DIRECT_CHOLESKY);
    gpumat_sparse *matrix = sparse_of(test_stream(), a, GPUMAT_CSR);
    gpumat_plan_destroy(plan_for(matrix, &methods[_i]));
    for (test_layout layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
        const test_array b = test_array_create(a.dtype, GPUMAT_SHAPE(13, 5), layout);
        const test_array x =
            test_array_create(a.dtype, GPUMAT_SHAPE(13, 5), test_layout_at(layout + 2));
        const number *wanted = build_problem(a, b);
        const void *before = test_array_read_bytes(b);
        OK(gpumat_direct_solve(test_stream(), matrix, b.view, &methods[_i], x.view));
        expect_solution(x, wanted);
        EXPECT_BYTES(b, before);
        test_array_destroy(b);
        test_array_destroy(x);
    }
    gpumat_sparse_destroy(matrix);
}

static void set_values(gpumat_sparse *matrix, const float values[4])
{
    OK(gpumat_upload(test_stream(), values, 4 * sizeof *values, NULL,
                     gpumat_sparse_values(matrix)));
}

TEST(new_values_get_new_pivots)
{
    const model first = model_of(2, (double[]){4, 1, 1, 3});
    const model other = model_of(2, (double[]){1, 2, 3, 4});
    gpumat_stream *stream = test_stream();
    gpumat_sparse *matrix = sparse_of(stream, first, GPUMAT_CSR);
    gpumat_sparse *twin = sparse_of(stream, other, GPUMAT_CSR);
    gpumat_plan *plan = plan_for(matrix, NULL);
    OK(gpumat_direct_factor(stream, plan, NULL));

    set_values(matrix, (float[]){0, 2, 5, 0});
    expect_solves(plan, first);
    OK(gpumat_direct_factor(stream, plan, NULL));
    expect_solves(plan, model_of(2, (double[]){0, 2, 5, 0}));
    OK(gpumat_direct_factor(stream, plan, gpumat_sparse_values(twin)));
    expect_solves(plan, other);

    set_values(matrix, (float[]){1, NAN, 1, 1});
    FAILS(gpumat_direct_factor(stream, plan, NULL), GPUMAT_INVALID, "[0, 1] is not finite");
    expect_solves(plan, other);
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(matrix);
    gpumat_sparse_destroy(twin);
}

TEST_EACH(a_plan_outlives_a_bad_pivot, LENGTH(methods))
{
    gpumat_stream *stream = test_stream();
    gpumat_sparse *matrix = sparse_of(stream, model_of(2, (double[]){1, 2, 2, _i ? 1 : 4}), 0);
    gpumat_plan *plan = plan_for(matrix, &methods[_i]);
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(x);
    const gpumat_status refusal = _i ? GPUMAT_INDEFINITE : GPUMAT_SINGULAR;
    const char *cause = _i ? "not positive definite" : "singular";
    FAILS(gpumat_direct_factor(stream, plan, NULL), refusal, cause, "column 1");
    FAILS(gpumat_direct_run(stream, plan, x.view, x.view), GPUMAT_INVALID, "no factors");
    FAILS(gpumat_direct_solve(stream, matrix, x.view, &methods[_i], x.view), refusal, cause);
    EXPECT_BYTES(x, before);

    set_values(matrix, (float[]){4, _i ? NAN : 1, 1, 3}); /* Cholesky ignores the upper triangle */
    OK(gpumat_direct_factor(stream, plan, NULL));
    expect_solves(plan, model_of(2, (double[]){4, 1, 1, 3}));
    test_array_destroy(x);
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(matrix);
}

/* The orderings move columns about, and the larger matrix takes CHOLMOD's supernodal path. */
TEST_EACH(a_bad_pivot_is_named_by_its_own_column, 2 * LENGTH(methods))
{
    const bool is_cholesky = _i % 2;
    const model a = _i < 2 ? random_model(GPUMAT_COMPLEX64, 20, 4, is_cholesky)
                           : random_model(GPUMAT_F32, 150, 2, is_cholesky);
    for (int64_t i = 0; i < a.order && !is_cholesky; i++) a.elements[i * a.order + 7] = 0;
    if (is_cholesky) a.elements[7 * a.order + 7] = -1;
    gpumat_sparse *matrix = sparse_of(test_stream(), a, GPUMAT_CSC);
    gpumat_plan *plan = plan_for(matrix, &methods[is_cholesky]);
    FAILS(gpumat_direct_factor(test_stream(), plan, NULL),
          is_cholesky ? GPUMAT_INDEFINITE : GPUMAT_SINGULAR, "column 7 ");
    ck_assert_int_eq(gpumat_last_error()->pivot, 7);
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(matrix);
}

TEST_EACH(empty_matrices, LENGTH(methods))
{
    gpumat_stream *stream = test_stream();
    gpumat_sparse *nothing = sparse_of(stream, model_of(0, NULL), GPUMAT_CSR);
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(0, 2), TEST_ROW_MAJOR);
    OK(gpumat_direct_solve(stream, nothing, x.view, &methods[_i], x.view));
    test_array_destroy(x);
    gpumat_sparse_destroy(nothing);

    gpumat_sparse *zeros = sparse_of(stream, model_of(2, (double[4]){0}), GPUMAT_CSR);
    gpumat_plan *plan = plan_for(zeros, &methods[_i]);
    FAILS(gpumat_direct_factor(stream, plan, NULL), _i ? GPUMAT_INDEFINITE : GPUMAT_SINGULAR,
          "pivot");
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(zeros);
}

TEST(refusals)
{
    gpumat_stream *stream = test_stream();
    gpumat_sparse *matrix = sparse_of(stream, model_of(2, (double[]){1, 0, 0, 1}), 0), *wide;
    const gpumat_sparse_layout shape = {sizeof shape, GPUMAT_COO, GPUMAT_F32, GPUMAT_I32, 2, 3,
                                        .count = 0};
    OK(gpumat_sparse_from_host(stream, &shape, NULL, NULL, NULL, &wide));
    const test_array two = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2), TEST_ROW_MAJOR);
    const test_array three = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3), TEST_ROW_MAJOR);
    const test_array whole = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(2), TEST_ROW_MAJOR);
    const gpumat_direct_options unknown = {sizeof unknown, (gpumat_direct_method)9};
    FAILS(gpumat_direct_solve(stream, wide, two.view, NULL, two.view), GPUMAT_INVALID, "2x3");
    FAILS(gpumat_direct_solve(stream, NULL, two.view, NULL, two.view), GPUMAT_INVALID, "NULL");
    FAILS(gpumat_direct_solve(stream, matrix, three.view, NULL, three.view), GPUMAT_INVALID,
          "2 rows", "[3]");
    FAILS(gpumat_direct_solve(stream, matrix, two.view, NULL, three.view), GPUMAT_INVALID, "[3]");
    FAILS(gpumat_direct_solve(stream, matrix, whole.view, NULL, two.view), GPUMAT_INVALID, "i32");
    FAILS(gpumat_direct_solve(stream, matrix, two.view, &unknown, two.view), GPUMAT_INVALID,
          "method 9");

    gpumat_plan *plan = plan_for(matrix, NULL);
    FAILS(gpumat_direct_run(stream, plan, two.view, two.view), GPUMAT_INVALID, "no factors");
    FAILS(gpumat_direct_factor(stream, plan, three.view), GPUMAT_INVALID, "[3]", "[2]");
    FAILS(gpumat_direct_factor(stream, NULL, NULL), GPUMAT_INVALID, "NULL");
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(matrix);
    gpumat_sparse_destroy(wide);
    test_array_destroy(two), test_array_destroy(three), test_array_destroy(whole);
}

TEST(it_is_the_route_even_when_native_ones_are_off)
{
    const gpumat_runtime_options options = {.size_bytes = sizeof options,
                                            .portable_only = GPUMAT_ON};
    const model a = model_of(2, (double[]){0, 2, 4, 0});
    gpumat_sparse *probe = sparse_of(test_stream(), a, GPUMAT_CSR);
    gpumat_plan_destroy(plan_for(probe, NULL));
    gpumat_sparse_destroy(probe);

    gpumat_runtime *runtime;
    gpumat_array *x;
    float numbers[] = {6, 8};
    OK(gpumat_runtime_create(&options, &runtime));
    gpumat_stream *stream = gpumat_default_stream(runtime);
    gpumat_sparse *matrix = sparse_of(stream, a, GPUMAT_CSR);
    OK(gpumat_array_from_host(stream, GPUMAT_F32, GPUMAT_SHAPE(2), numbers, sizeof numbers, &x));
    OK(gpumat_direct_solve(stream, matrix, x, NULL, x));
    OK(gpumat_array_to_host(stream, x, numbers, sizeof numbers));
    ck_assert(numbers[0] == 2 && numbers[1] == 3);
    gpumat_runtime_destroy(runtime);
    gpumat_sparse_destroy(matrix);
    gpumat_array_destroy(x);
}

static int factor_again(void *plan)
{
    return (int)gpumat_direct_factor(test_stream(), plan, NULL);
}

/* Big and full enough that CHOLMOD would start OpenMP's threads. */
TEST(a_forked_child_does_not_hang)
{
#if defined(__SANITIZE_THREAD__)
    test_skip("ThreadSanitizer cannot start threads after a fork");
#endif
    gpumat_sparse *matrix = sparse_of(test_stream(), random_model(GPUMAT_F32, 200, 2, true), 0);
    gpumat_plan *plan = plan_for(matrix, &methods[GPUMAT_DIRECT_CHOLESKY]);
    OK(gpumat_direct_factor(test_stream(), plan, NULL));
    const int status = test_in_child(factor_again, plan);
    ck_assert(status == GPUMAT_OK || status == GPUMAT_UNAVAILABLE);
    if (test_backend_is_ours()) ck_assert((status == GPUMAT_OK) == test_backend_is("cpu"));
    gpumat_plan_destroy(plan);
    gpumat_sparse_destroy(matrix);
}
