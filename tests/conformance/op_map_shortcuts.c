/* The cpu's interpreter has kernels for narrow types, for a divisor that is the same throughout,
 * and for several steps at once. Each must give what the plain steps do. */
#include "support/arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 331 };

static void require_interpreter(void)
{
    const char *route = getenv("GPUMAT_ROUTE");
    if (!test_backend_is("cpu") || (route && strcmp(route, "portable") == 0))
        test_skip("this route compiles each expression as it stands");
}

typedef __int128_t whole;

static whole wrapped(gpumat_dtype dtype, whole number)
{
    uint64_t bits = (uint64_t)number;
    return (whole)test_decode(dtype, &bits).real;
}

static whole floor_quotient(whole x, whole y)
{
    return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
}

static const char *const integer_formulas[] = {
    "x // k", "x % k", "fmod(x, k)", "x // y",    "x % y",          "x >> k",    "x << k",
    "abs(x)", "~x",    "-x - k",     "k + x * y", "clamp(x, y, k)", "max(x, -x)"};

static whole integer_result(gpumat_dtype dtype, size_t formula, whole x, whole y, whole k)
{
    const int shift = k < 0 || k > 64 ? 64 : (int)k;
    const whole negated = wrapped(dtype, -x), raised = x > y ? x : y;
    switch (formula) {
    case 0: return floor_quotient(x, k);
    case 1: return k == 0 ? 0 : x - floor_quotient(x, k) * k;
    case 2: return k == 0 ? 0 : x % k;
    case 3: return floor_quotient(x, y);
    case 4: return y == 0 ? 0 : x - floor_quotient(x, y) * y;
    case 5: return x >> shift;
    case 6: return (whole)((__uint128_t)x << shift);
    case 7: return x < 0 ? -x : x;
    case 8: return ~x;
    case 9: return -x - k;
    case 10: return (uint64_t)k + (uint64_t)x * (uint64_t)y;
    case 11: return raised < k ? raised : k;
    default: return x > negated ? x : negated;
    }
}

/* Starts with the numbers next to 0 and to both ends of the signed range. */
static test_value *write_integers(test_array array)
{
    test_value *values = test_array_randomise(array);
    for (int i = 0; i < 10; i++) {
        const whole centre = i < 5 ? 0 : (whole)1 << (8 * array.item_bytes - 1);
        values[i].real = (long double)wrapped(array.dtype, centre + i % 5 - 2);
    }
    test_array_write(array, values);
    return values;
}

TEST_EACH(integers, GPUMAT_U64 - GPUMAT_I8 + 1)
{
    require_interpreter();
    const gpumat_dtype dtype = (gpumat_dtype)(GPUMAT_I8 + _i);
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(COUNT), TEST_OFFSET);
    const test_array y = test_array_create(dtype, GPUMAT_SHAPE(COUNT), TEST_REVERSED);
    const test_array out = test_array_create(dtype, GPUMAT_SHAPE(COUNT), TEST_OFFSET);
    const test_value *xs = write_integers(x), *ys = write_integers(y);
    for (size_t formula = 0; formula < LENGTH(integer_formulas); formula++)
        for (int trial = 0; trial < 24; trial++) {
            const whole k = wrapped(dtype, trial < 16 ? (whole)xs[trial].real : trial * 4 - 61);
            char text[64];
            snprintf(text, sizeof text, "x, y, s -> k = %s(s); %s", gpumat_dtype_name(dtype),
                     integer_formulas[formula]);
            OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(x.view, y.view, (int64_t)k), out.view));
            const test_value *got = test_array_read(out);
            for (int i = 0; i < COUNT; i++) {
                const whole wanted = wrapped(
                    dtype, integer_result(dtype, formula, (whole)xs[i].real, (whole)ys[i].real, k));
                EXPECT(got[i].real == (long double)wanted, "%s of %.0Lf, %.0Lf, %.0Lf is %.0Lf",
                       text, xs[i].real, ys[i].real, (long double)k, got[i].real);
            }
        }
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(out);
}

/* The second of each pair hides the pattern, behind a selection or a product with 1. */
static const char *const real_formulas[][2] = {{"sign(x)", "x > 0 ? 1 : x < 0 ? -1 : abs(x * one)"},
                                               {"abs(x)", "abs(x * one)"},
                                               {"-x", "-(x * one)"},
                                               {"x - y", "x * one - y"},
                                               {"x * y", "x * one * y"},
                                               {"x / y", "x * one / y"},
                                               {"y + x * y", "y + x * y * one"},
                                               {"clamp(x, y, 0.5)", "min(max(x, y) * one, 0.5)"},
                                               {"x ** (one + 1)", "x * x"}};
static const char *const complex_formulas[][2] = {
    {"conj(x)", "complex(real(x) * one, -imag(x))"},
    {"x - y", "complex(real(x) * one - real(y), imag(x) - imag(y))"},
    {"x * y", "complex(real(x) * one, imag(x)) * y"}};

static test_value *mapped(const char *formula, test_array x, test_array y, test_array out)
{
    char text[128];
    snprintf(text, sizeof text, "x, y, one -> %s", formula);
    OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(x.view, y.view, 1), out.view));
    return test_array_read(out);
}

TEST_EACH(floats, GPUMAT_COMPLEX128 - GPUMAT_F16 + 1)
{
    require_interpreter();
    static const long double specials[] = {0, -0.0L, INFINITY, -INFINITY, NAN, 0.5L, 0x1p-24L};
    const gpumat_dtype dtype = (gpumat_dtype)(GPUMAT_F16 + _i);
    test_array arrays[3];
    for (size_t a = 0; a < LENGTH(arrays); a++) {
        arrays[a] = test_array_create(dtype, GPUMAT_SHAPE(COUNT), TEST_OFFSET);
        test_value *values = test_array_randomise(arrays[a]);
        for (size_t i = 0; i < LENGTH(specials) * LENGTH(specials); i++)
            values[i].real = specials[a == 0 ? i / LENGTH(specials) : i % LENGTH(specials)];
        test_array_write(arrays[a], values);
    }
    const bool is_complex = dtype >= GPUMAT_COMPLEX64;
    for (size_t i = 0; i < (is_complex ? LENGTH(complex_formulas) : LENGTH(real_formulas)); i++) {
        const char *const *pair = is_complex ? complex_formulas[i] : real_formulas[i];
        const test_value *wanted = mapped(pair[1], arrays[0], arrays[1], arrays[2]);
        mapped(pair[0], arrays[0], arrays[1], arrays[2]);
        EXPECT_VALUES(arrays[2], wanted);
    }
    for (size_t a = 0; a < LENGTH(arrays); a++) test_array_destroy(arrays[a]);
}

/* Into a column-major output, it goes by tiles. Every other trial works in place. */
TEST_EACH(one_operation_on_broadcast_rows, GPUMAT_F64 - GPUMAT_I8 + 1)
{
    require_interpreter();
    const gpumat_dtype dtype = (gpumat_dtype)(GPUMAT_I8 + _i);
    const gpumat_shape shape = GPUMAT_SHAPE(2, 5, 71);
    const gpumat_shape others[] = {GPUMAT_SHAPE(5, 1), GPUMAT_SHAPE(2, 1, 71), shape};
    for (int trial = 0; trial < 3 * (dtype >= GPUMAT_F16 ? 4 : 3); trial++) {
        const test_array x = test_array_create(dtype, shape, TEST_PADDED);
        const test_array y = test_array_create(dtype, others[trial % 3], TEST_ROW_MAJOR);
        const test_array wanted = test_array_create(dtype, shape, TEST_COLUMN_MAJOR);
        const test_array out = trial % 2 ? x : test_array_create(dtype, shape, TEST_ROW_MAJOR);
        test_array_randomise(x), test_array_randomise(y);
        const char operation = "+-*/"[trial / 3];
        char text[32];
        snprintf(text, sizeof text, trial % 4 < 2 ? "x, y -> x %c y" : "x, y -> y %c x", operation);
        OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(x.view, y.view), wanted.view));
        OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(x.view, y.view), out.view));
        EXPECT_VALUES(out, test_array_read(wanted));
        if (out.view != x.view) test_array_destroy(out);
        test_array_destroy(x), test_array_destroy(y), test_array_destroy(wanted);
    }
}

/* Past the size of the cache, inputs are prefetched during the math and the output is streamed. */
TEST(large_arrays_give_what_small_ones_do)
{
    require_interpreter();
    enum { PERIOD = 1009, ROWS = 4201 };
    const char *text = "x -> tanh(x * x + 1) * x";
    const test_array row = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(PERIOD), TEST_ROW_MAJOR);
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(ROWS, PERIOD), TEST_ROW_MAJOR);
    const test_array out = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(ROWS, PERIOD), TEST_OFFSET);
    test_array_randomise(row);
    OK(gpumat_map(test_stream(), "x -> x", GPUMAT_ARGS(row.view), x.view));
    OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(x.view), out.view));
    OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(row.view), row.view));
    const char *wanted = test_array_read_bytes(row), *got = test_array_read_bytes(out);
    for (size_t i = 0; i < ROWS; i++)
        EXPECT(memcmp(got + i * sizeof(float[PERIOD]), wanted, sizeof(float[PERIOD])) == 0,
               "row %zu differs", i);
    test_array_destroy(row), test_array_destroy(x), test_array_destroy(out);
}
