/* The portable kernels that only a GPU takes, at the sizes that choose each on four compute units.
 */
#include "gpu/support/driver.h"
#include "support/products.h"

#include <stdlib.h>
#include <string.h>

typedef struct product_case {
    gpumat_dtype dtype;
    int64_t m, n, k;
    const char *route;
} product_case;

/* Bits 0 and 1 of the mix make a and b column-major. */
static test_product product_of(product_case c, int mix, gpumat_dtype d_dtype)
{
    setenv("GPUMAT_ROUTE", "portable", 1);
    const test_term whole = {d_dtype, GPUMAT_SHAPE(c.m, c.n), TEST_ROW_MAJOR};
    test_product p =
        TEST_PRODUCT({c.dtype, GPUMAT_SHAPE(c.m, c.k), test_layout_at(mix & 1)},
                     {c.dtype, GPUMAT_SHAPE(c.k, c.n), test_layout_at(mix >> 1)}, whole, whole,
                     {d_dtype, GPUMAT_SHAPE(c.n), TEST_ROW_MAJOR}, whole);
    p.operands.alpha = GPUMAT_ARG(0.25);
    p.operands.beta = GPUMAT_ARG(-2);
    return p;
}

static gpumat_plan *plan_on(const test_product *p, const char *route, bool has_workspace)
{
    gpumat_plan *plan = test_product_plan(p, false, "switched off");
    const gpumat_plan_info *info = gpumat_plan_describe(plan);
    EXPECT(strstr(info->route, route), "the route is %s", info->route);
    ck_assert_int_eq(info->workspace_bytes > 0, has_workspace);
    return plan;
}

/* No tile is full, and the last case has no aligned row. */
static const product_case whole_sums[] = {{GPUMAT_F16, 8, 72, 136, "16x64x64 tensor-core"},
                                          {GPUMAT_F16, 248, 120, 72, "128x128x32 tensor-core"},
                                          {GPUMAT_BF16, 72, 40, 136, "64x64x64 tensor-core"},
                                          {GPUMAT_F32, 12, 136, 40, "16x128x16 tiles"},
                                          {GPUMAT_F32, 120, 56, 40, "64x64x16 tiles"},
                                          {GPUMAT_F16, 67, 43, 131, "64x64x64 tensor-core"}};

TEST_EACH(each_tile_in_each_layout, LENGTH(whole_sums))
{
    const product_case c = whole_sums[_i];
    for (int mix = 0; mix < 4; mix++) {
        test_product p = product_of(c, mix, mix == 1 ? GPUMAT_F32 : c.dtype);
        p.spec.activation = mix == 2 ? GPUMAT_ACTIVATION_GELU_TANH : GPUMAT_ACTIVATION_NONE;
        gpumat_plan *plan = plan_on(&p, c.route, false);
        test_product_check(&p, plan);
        gpumat_plan_destroy(plan);
        test_product_destroy(&p);
    }
}

static const product_case split_sums[] = {{GPUMAT_F32, 56, 48, 2100, "64x64x16 tiles"},
                                          {GPUMAT_F16, 8, 56, 4200, "16x64x64 tensor-core"},
                                          {GPUMAT_F16, 1, 8, 20008, "matrix-vector"},
                                          {GPUMAT_COMPLEX64, 2, 6, 4502, "matrix-vector"}};

TEST_EACH(a_long_sum_is_split_and_gives_the_same_bits_again, LENGTH(split_sums))
{
    const product_case c = split_sums[_i];
    for (int mix = 0; mix < 4; mix += 2) {
        test_product p = product_of(c, mix, c.dtype);
        gpumat_plan *plan = plan_on(&p, c.route, true);
        const uint64_t requests = test_request_count();
        OK(gpumat_matmul_run(test_stream(), plan, &p.operands));
        ck_assert_uint_eq(test_request_count(), requests);
        test_product_expect(&p);

        const void *first = test_array_read_bytes(p.arrays[OF_D]);
        test_array_write(p.arrays[OF_D], p.values[OF_C]);
        p.operands.c = p.operands.d;
        OK(gpumat_matmul_run(test_stream(), plan, &p.operands));
        EXPECT_BYTES(p.arrays[OF_D], first);
        gpumat_plan_destroy(plan);
        test_product_destroy(&p);
    }
}

/* Small whole numbers add up exactly, so one term that is lost or counted twice shows. */
TEST_EACH(splits_cover_every_term_of_every_matrix_once, 3)
{
    setenv("GPUMAT_ROUTE", "portable", 1);
    const gpumat_dtype dtype = _i == 0 ? GPUMAT_F32 : GPUMAT_F16;
    const int64_t m = _i == 0 ? 56 : _i == 1 ? 8 : 1, n = _i == 0 ? 48 : 8, k = _i ? 20008 : 1036;
    test_product p =
        TEST_PRODUCT({dtype, GPUMAT_SHAPE(2, m, k), TEST_ROW_MAJOR},
                     {dtype, GPUMAT_SHAPE(2, k, n), TEST_ROW_MAJOR}, TERM(F32, ROW_MAJOR, 2, m, n));
    for (int of = OF_A; of <= OF_B; of++) {
        for (size_t i = 0; i < p.arrays[of].count; i++)
            p.values[of][i].real = 1 + i % (5 + 2U * (size_t)of);
        test_array_write(p.arrays[of], p.values[of]);
    }
    for (int64_t at = 0; at < 2 * m * n; at++) {
        p.values[OF_D][at].real = 0;
        for (int64_t deep = 0; deep < k; deep++)
            p.values[OF_D][at].real += p.values[OF_A][at / n * k + deep].real *
                                       p.values[OF_B][(at / (m * n) * k + deep) * n + at % n].real;
    }
    OK(gpumat_matmul(test_stream(), p.operands.a, p.operands.b, p.operands.d));
    EXPECT_VALUES(p.arrays[OF_D], p.values[OF_D]);
    test_product_destroy(&p);
}

TEST_EACH(rounding_opens_tensor_cores_and_the_vendors_library, 2)
{
    setenv("GPUMAT_ROUTE", _i ? "portable" : "", 1);
    test_product p = TEST_PRODUCT(TERM(F32, ROW_MAJOR, 8, 136), TERM(F16, COLUMN_MAJOR, 136, 72),
                                  TERM(F32, ROW_MAJOR, 8, 72));
    p.spec.allow_rounding = GPUMAT_ROUNDING_16_BITS;
    for (size_t i = 0; i < p.arrays[OF_A].count; i++)
        p.values[OF_A][i].real =
            gpumat_f16_to_float(gpumat_f16_from_double((double)p.values[OF_A][i].real));

    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
    const gpumat_plan_info *info = gpumat_plan_describe(plan);
    EXPECT(info->is_native ? !_i : strstr(info->route, "tensor-core") != NULL, "the route is %s",
           info->route);
    test_product_check(&p, plan);
    gpumat_plan_destroy(plan);
    test_product_destroy(&p);
}
