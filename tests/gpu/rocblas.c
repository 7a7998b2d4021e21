/* Which products go through rocBLAS, that each is described to it rightly, and living with it. */
#include "gpu/support/driver.h"
#include "support/products.h"

#include <stdlib.h>
#include <string.h>

enum { M = 12, N = 8, K = 72, MEMORY_ERROR = 5, INTERNAL_ERROR = 6 };
static const char gemm[] = "rocblas_gemm_strided_batched_ex";

#define ROWS(...) TERM(F32, ROW_MAJOR, __VA_ARGS__)

/* Checks the product, and destroys it. */
static void expect_calls(int64_t count, test_product product)
{
    const bool is_complex = product.spec.d.dtype >= GPUMAT_COMPLEX64;
    product.operands.alpha = is_complex ? gpumat_arg_complex(0.5, 2) : GPUMAT_ARG(0.5);
    product.operands.beta = is_complex ? gpumat_arg_complex(-2, 1) : GPUMAT_ARG(-2.0);
    gpumat_plan *plan = test_product_plan(&product, true, "rocBLAS");
    const int64_t before = standin()->call_count(gemm);
    test_product_check(&product, plan);
    ck_assert_int_eq(standin()->call_count(gemm) - before, count);
    gpumat_plan_destroy(plan);
    test_product_destroy(&product);
}

static void expect_portable(const char *reason, test_product product)
{
    gpumat_plan *plan = test_product_plan(&product, false, reason);
    test_product_check(&product, plan);
    gpumat_plan_destroy(plan);
    test_product_destroy(&product);
}

static test_product plain(void)
{
    return test_product_of(GPUMAT_F32, M, N, K, true);
}

TEST(every_type_in_every_order)
{
    static const gpumat_dtype types[][2] = {
        {GPUMAT_F32, GPUMAT_F32},   {GPUMAT_F64, GPUMAT_F64},
        {GPUMAT_F16, GPUMAT_F16},   {GPUMAT_F16, GPUMAT_F32},
        {GPUMAT_BF16, GPUMAT_BF16}, {GPUMAT_COMPLEX64, GPUMAT_COMPLEX64},
        {GPUMAT_BF16, GPUMAT_F32},  {GPUMAT_COMPLEX128, GPUMAT_COMPLEX128}};
    static const test_layout layouts[] = {TEST_PADDED, TEST_TRANSPOSED};
    for (size_t i = 0; i < LENGTH(types); i++)
        for (int mix = 0; mix < 8; mix++) {
            const test_term d = {types[i][1], GPUMAT_SHAPE(M, N), layouts[mix >> 2]};
            expect_calls(1, TEST_PRODUCT({types[i][0], GPUMAT_SHAPE(M, K), layouts[mix & 1]},
                                         {types[i][0], GPUMAT_SHAPE(K, N), layouts[mix >> 1 & 1]},
                                         d, d));
        }
}

TEST(conjugates_batches_and_terms)
{
    test_product product =
        TEST_PRODUCT(TERM(COMPLEX64, COLUMN_MAJOR, M, K), TERM(COMPLEX64, COLUMN_MAJOR, K, N),
                     TERM(COMPLEX64, ROW_MAJOR, M, N));
    product.spec.conjugate_a = product.spec.conjugate_b = true;
    expect_calls(1, product);
    expect_calls(1, TEST_PRODUCT(ROWS(5, M, K), ROWS(5, K, N), ROWS(5, M, N), ROWS(M, N)));
    expect_calls(3, TEST_PRODUCT(ROWS(3, 1, 5, 7), ROWS(4, 7, 6), ROWS(3, 4, 5, 6)));
    expect_calls(1, TEST_PRODUCT(ROWS(M, K), ROWS(K, N), ROWS(M, N), [OF_RESIDUAL] = ROWS(M, N)));

    product = TEST_PRODUCT(ROWS(M, K), ROWS(K, N), ROWS(M, N), ROWS(M, N));
    product.operands.c = product.operands.d, product.values[OF_C] = product.values[OF_D];
    expect_calls(1, product);
}

TEST(what_it_lacks_goes_to_the_portable_kernels)
{
    expect_portable("bias", TEST_PRODUCT(ROWS(M, K), ROWS(K, N), ROWS(M, N), [OF_BIAS] = ROWS(N)));
    expect_portable("broadcast", TEST_PRODUCT(ROWS(M, K), ROWS(K, N), ROWS(M, N), ROWS(N)));
    expect_portable("few rows", TEST_PRODUCT(ROWS(K), ROWS(K, N), ROWS(N)));
}

/* The stand-in, like the library, would end the process. */
TEST(it_is_not_called_for_a_gpu_that_it_has_no_kernels_for)
{
    setenv("ROCBLAS_TENSILE_LIBPATH", test_path("nowhere"), 1);
    expect_portable("rocBLAS is not used: it has no kernels for gfx90a", plain());
    ck_assert_int_eq(standin()->call_count("rocblas_create_handle"), 0);
}

TEST(a_wrong_answer_turns_it_off)
{
    standin_set("WRONG", "rocblas");
    expect_portable("wrong answer", plain());
}

TEST_EACH(it_declines_if_it_cannot_be_planned, 4)
{
    static const char *const calls[] = {"rocblas_create_handle", "rocblas_set_atomics_mode",
                                        "rocblas_start_device_memory_size_query", gemm};
    standin()->fail_call(calls[_i], 1, INTERNAL_ERROR);
    expect_portable(calls[_i], plain());
    expect_calls(1, plain());
}

TEST_EACH(a_failure_while_running_reaches_the_caller, 2)
{
    const test_product product = plain();
    gpumat_plan *plan = test_product_plan(&product, true, "rocBLAS");
    standin()->fail_call(gemm, 1, _i ? MEMORY_ERROR : INTERNAL_ERROR);
    FAILS(gpumat_matmul_run(test_stream(), plan, &product.operands),
          _i ? GPUMAT_NO_MEMORY : GPUMAT_DEVICE_FAILED, gemm, "librocblas.so");
    gpumat_plan_destroy(plan);
    test_product_destroy(&product);
}

TEST(its_handle_goes_with_the_runtime)
{
    gpumat_runtime *runtime = open_device(0);
    gpumat_matmul_spec spec = {.size_bytes = sizeof spec};
    spec.a = spec.b = spec.d =
        gpumat_dense_layout(GPUMAT_F32, GPUMAT_SHAPE(8, 8), GPUMAT_ROW_MAJOR);
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(runtime, &spec, &plan));
    ck_assert_str_eq(gpumat_plan_describe(plan)->route, "rocBLAS");
    gpumat_runtime_destroy(runtime);
    gpumat_plan_destroy(plan);
    expect_nothing_live();
}
