/* The math functions, and the 16-bit floats. */
#include "support/language.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const struct {
    gpumat_dtype dtype;
    const char *define;
    double epsilon;
} reals[] = {{GPUMAT_F32, "T=float", FLT_EPSILON}, {GPUMAT_F64, "T=double", DBL_EPSILON}};

static gpumat_module *compile_functions(int real)
{
    if (!test_can_compute(reals[real].dtype)) test_skip("the device lacks f64");
    return language_compile("functions.gk", DEFINES(reals[real].define));
}

/* In the kernel's order. */
static long double (*const unary[])(long double) = {
    sqrtl, cbrtl, floorl, ceill,  truncl, roundl, rintl, expl,  exp2l,   expm1l,
    logl,  log2l, log10l, log1pl, sinl,   cosl,   tanl,  asinl, acosl,   atanl,
    sinhl, coshl, tanhl,  asinhl, acoshl, atanhl, erfl,  erfcl, tgammal, lgammal};
static long double (*const binary[])(long double, long double) = {powl,  atan2l,     hypotl,
                                                                  fmodl, remainderl, copysignl};

static long double reference(size_t function, long double x)
{
    if (function < LENGTH(unary)) return unary[function](x);
    if (function - LENGTH(unary) < LENGTH(binary)) return binary[function - LENGTH(unary)](x, 0.75);
    return 1 / sqrtl(x);
}

TEST_EACH(functions_are_within_sixteen_ulp, LENGTH(reals))
{
    /* Sixteen is the most that OpenCL allows any of them. */
    static const test_value xs[] = {{0.3125, 0}, {-0.625, 0}, {3.5, 0}, {4.5, 0}};
    const size_t count = LENGTH(unary) + LENGTH(binary) + 1;
    gpumat_module *module = compile_functions(_i);
    const test_array x =
        test_array_create(reals[_i].dtype, GPUMAT_SHAPE(LENGTH(xs)), TEST_ROW_MAJOR);
    const test_array out =
        test_array_create(reals[_i].dtype, GPUMAT_SHAPE(LENGTH(xs), count), TEST_ROW_MAJOR);
    test_array_write(x, xs);
    language_run(module, "functions", GPUMAT_SHAPE(LENGTH(xs)), GPUMAT_ARGS(x.view, out.view));

    const test_value *got = test_array_read(out);
    for (size_t k = 0; k < out.count; k++) {
        const long double wanted = reference(k % count, xs[k / count].real);
        EXPECT(isnan(wanted)
                   ? isnan(got[k].real)
                   : fabsl(got[k].real - wanted) <= 16 * reals[_i].epsilon * fabsl(wanted),
               "function %zu of %Lg is %.18Lg, not %.18Lg", k % count, xs[k / count].real,
               got[k].real, wanted);
    }
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(out);
}

TEST_EACH(exact_operations_are_exact_and_nothing_is_contracted, LENGTH(reals))
{
    static const long double wanted[] = {2.5, 3,  NAN, NAN, NAN, NAN, 0.5,   12, 2,       0,
                                         -1,  32, 1,   5,   5,   909, 16641, 1,  1.0L / 3};
    test_value values[LENGTH(wanted)] = {0};
    for (size_t k = 0; k < LENGTH(wanted); k++) values[k].real = wanted[k];
    gpumat_module *module = compile_functions(_i);
    const gpumat_shape shape = GPUMAT_SHAPE(LENGTH(wanted));
    const test_array out = test_array_create(reals[_i].dtype, shape, TEST_ROW_MAJOR);
    language_run(module, "exact", shape, GPUMAT_ARGS(1, reals[_i].epsilon, out.view));
    EXPECT_VALUES(out, values);
    gpumat_module_destroy(module);
    test_array_destroy(out);
}

static const struct {
    gpumat_dtype dtype;
    const char *widen, *narrow;
    float (*to_float)(uint16_t bits);
} halves[] = {{GPUMAT_F16, "widen_f16", "narrow_f16", gpumat_f16_to_float},
              {GPUMAT_BF16, "widen_bf16", "narrow_bf16", gpumat_bf16_to_float}};

static void check_conversion(const char *kernel, gpumat_dtype from, gpumat_dtype to,
                             const void *elements, size_t count)
{
    const test_array x = language_array(from, GPUMAT_SHAPE(count), elements);
    const test_array out = test_array_create(to, GPUMAT_SHAPE(count), TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("halves.gk", NULL);
    language_run(module, kernel, GPUMAT_SHAPE(count), GPUMAT_ARGS(x.view, out.view));
    EXPECT_VALUES(out, test_array_read(x));
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(out);
}

TEST_EACH(sixteen_bit_floats_widen_exactly_and_narrow_to_even, LENGTH(halves))
{
    /* Each 16-bit value; the midpoint to the next; and the floats on either side of that. */
    static const uint32_t edges[] = {0x477fefff, 0x477ff000, 0x7f7fffff, 0x7f800001, 0xffffffff};
    const size_t step = test_device_is_slow() ? 64 : 1, count = 65536 / step;
    uint16_t *bits = test_alloc(count, sizeof *bits);
    float *floats = test_alloc(4 * count + LENGTH(edges), sizeof *floats);
    for (size_t k = 0; k < count; k++) {
        bits[k] = (uint16_t)(k * step);
        const float value = halves[_i].to_float(bits[k]);
        const float middle = value / 2 + halves[_i].to_float((uint16_t)(bits[k] + 1)) / 2;
        const float near[] = {value, middle, nextafterf(middle, 0), nextafterf(middle, 4 * middle)};
        memcpy(floats + 4 * k, near, sizeof near);
    }
    memcpy(floats + 4 * count, edges, sizeof edges);
    check_conversion(halves[_i].widen, halves[_i].dtype, GPUMAT_F32, bits, count);
    check_conversion(halves[_i].narrow, GPUMAT_F32, halves[_i].dtype, floats,
                     4 * count + LENGTH(edges));
}

TEST(sincos_is_a_sine_and_a_cosine)
{
    enum { COUNT = 41 };
    const test_array out = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(COUNT, 6), TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("spellings.gk", NULL);
    language_run(module, "sincos", GPUMAT_SHAPE(COUNT), GPUMAT_ARGS(out.view));
    const test_value *got = test_array_read(out);
    for (int i = 0; i < 6 * COUNT; i++)
        EXPECT(got[i].real == got[i / 6 * 6 + i % 2].real, "row %d differs at %d", i / 6, i % 6);
    EXPECT(got[6 * 7 + 1].real == -1, "the cosine of pi is %Lg", got[6 * 7 + 1].real);
    gpumat_module_destroy(module);
    test_array_destroy(out);
}

TEST(negative_axes_deep_calls_and_mixed_precisions)
{
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 9), TEST_ROW_MAJOR);
    const test_array out = test_array_create(GPUMAT_F64, GPUMAT_SHAPE(7), TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("spellings.gk", NULL);
    language_run(module, "sundries", GPUMAT_SHAPE(1), GPUMAT_ARGS(-2, x.view, out.view));
    EXPECT_BYTES(out, ((double[]){9, 2, -3, 5, 2.5, 2 * M_PI, (float)M_PI}));
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(out);
}
