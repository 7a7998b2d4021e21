/* What a map's operators and functions compute. Each table becomes one expression, which picks a
 * row's formula by the index, so that the portable route compiles little. */
#include "support/arrays.h"
#include "support/ulp.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Runs `formulas[row]` on x[row][column] and y[row][column]. Formulas lie `stride` bytes apart. */
static void run_rows(const char *const *formulas, size_t stride, size_t rows, size_t columns,
                     gpumat_dtype dtype, const void *x, const void *y, void *out)
{
    char *text = test_alloc(rows, 200), *end = text + sprintf(text, "x, y -> ");
    for (size_t row = 0; row < rows; row++)
        end += sprintf(end, "index(0) == %zu ? %s(%s) : ", row, gpumat_dtype_name(dtype),
                       *(const char *const *)((const char *)formulas + row * stride));
    *end = '0';

    const gpumat_shape shape = GPUMAT_SHAPE(rows, columns);
    const size_t bytes = rows * columns * gpumat_dtype_bytes(dtype);
    gpumat_array *xs, *ys;
    OK(gpumat_array_from_host(test_stream(), dtype, shape, x, bytes, &xs));
    OK(gpumat_array_from_host(test_stream(), dtype, shape, y, bytes, &ys));
    OK(gpumat_map(test_stream(), text, GPUMAT_ARGS(xs, ys), xs));
    OK(gpumat_array_to_host(test_stream(), xs, out, bytes));
    gpumat_array_destroy(xs), gpumat_array_destroy(ys);
}

#define RUN_ROWS(table, columns, dtype, x, y, out)                                                 \
    run_rows(&(table)[0].formula, sizeof *(table), LENGTH(table), columns, dtype, x, y, out)

TEST(integers)
{
    static const struct {
        const char *formula;
        int64_t x, y, wanted;
    } cases[] = {{"x // y", -7, 2, -4},
                 {"x % y", -7, 2, 1},
                 {"i32(x) % i32(y)", 7, -2, -1},
                 {"fmod(x, y)", -7, 2, -1},
                 {"x // y", 7, 0, 0},
                 {"x % y", -7, 0, 0},
                 {"u32(x) // u32(y)", 7, 0, 0},
                 {"u8(x) % u8(y)", 7, 0, 0},
                 {"x // y", INT64_MIN, -1, INT64_MIN},
                 {"i32(x) // i32(y)", INT32_MIN, -1, INT32_MIN},
                 {"i32(x) % i32(y)", INT32_MIN, -1, 0},
                 {"u64(x) // u64(y)", -2, 2, INT64_MAX},
                 {"x + y", INT64_MAX, 1, INT64_MIN},
                 {"i8(x) * i8(y) // 2", 100, 2, -28},
                 {"u16(x) - u16(y)", 1, 2, 65535},
                 {"u8(x) + i8(y)", 255, 127, 382},
                 {"abs(i8(x))", -128, 0, -128},
                 {"-u8(x)", 1, 0, 255},
                 {"x << y", 1, 64, 0},
                 {"i32(x) << i32(y)", 3, 31, INT32_MIN},
                 {"x >> y", -8, 70, -1},
                 {"u32(x) >> u32(y)", -1, 32, 0},
                 {"i8(x) >> i8(y)", -8, 1, -4},
                 {"~x & 0xff ^ y | 256", 15, 1, 497},
                 {"x ** y", -3, 5, -243},
                 {"x ** y", 2, -1, 0},
                 {"x ** y", -1, -3, -1},
                 {"-x ** 2", 3, 0, -9},
                 {"2 ** x ** y", 2, 3, 256},
                 {"u64(x) > y", -1, -1, 1},
                 {"u64(x) == y", 5, 5, 1},
                 {"u8(x) < 300", 200, 0, 1},
                 {"u64(x) > -1", 0, 0, 1},
                 {"u32(x) <= u32(y)", -1, 1, 0},
                 {"x && !y || false", 256, 0, 1},
                 {"bool(x) + bool(y)", 2, 3, 1},
                 {"clamp(x, -2, y)", 9, 4, 4},
                 {"sign(x) + min(x, y)", -5, -9, -10},
                 {"x - y - 1 + x * y % 4", 7, 3, 4},
                 {"(int)x + 1", 4294967298, 0, 3},
                 {"u8(f32(x) * 2)", 200, 0, 255},
                 {"i8(f32(x))", -200, 0, -128},
                 {"u32(f32(x))", -1, 0, 0},
                 {"i32(f32(x) / f32(y))", 0, 0, 0},
                 {"f32(x) / f32(y)", 1, 0, INT64_MAX},
                 {"f32(x) / 2", -7, 0, -3},
                 {"f16(x)", 2049, 0, 2048},
                 {"bf16(x)", 0x1010001, 0, 0x1020000}};
    int64_t x[LENGTH(cases)], y[LENGTH(cases)], got[LENGTH(cases)];
    for (size_t i = 0; i < LENGTH(cases); i++) x[i] = cases[i].x, y[i] = cases[i].y;
    RUN_ROWS(cases, 1, GPUMAT_I64, x, y, got);
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT(got[i] == cases[i].wanted, "row %zu, %s, gave %lld", i, cases[i].formula,
               (long long)got[i]);
}

TEST(floats)
{
    static const struct {
        const char *formula;
        float x, y, wanted;
    } cases[] = {{"max(x, y)", 1, NAN, NAN},
                 {"max(x, y)", NAN, 1, NAN},
                 {"min(x, y)", 1, NAN, NAN},
                 {"x % y", -7, 2, 1},
                 {"x % y", 6, -2, -0.0F},
                 {"x % y", 1, 0, NAN},
                 {"x // y", -7, 2, -4},
                 {"x // y", 1, 0.1F, 9},
                 {"x // y", -1, 0, -INFINITY},
                 {"fmod(x, y)", -7, 2, -1},
                 {"round(x)", 2.5F, 0, 2},
                 {"floor(x) + ceil(y)", -1.5F, 0.25F, -1},
                 {"trunc(x)", -0.5F, 0, -0.0F},
                 {"-x", 0, 0, -0.0F},
                 {"abs(x)", -0.0F, 0, 0},
                 {"sign(x)", NAN, 0, NAN},
                 {"copysign(x, y)", 2, -0.0F, -2},
                 {"signbit(x) + 2 * isnan(y)", -0.0F, NAN, 3},
                 {"isinf(x) + 2 * isfinite(y)", -INFINITY, NAN, 1},
                 {"nextafter(x, y)", 1, 2, 1 + FLT_EPSILON},
                 {"x != x && !(x >= y)", NAN, 1, 1},
                 {"x * x - y", 0x1.001p0F, 0x1.002p0F, 0},
                 {"fma(x, x, -y)", 0x1.001p0F, 0x1.002p0F, 0x1p-24F},
                 {"x > y ? 1.5e1 : -.5", 1, 2, -0.5F},
                 {"x * pi + 0x1p-1f", 0, 0, 0.5F},
                 {"sigmoid(x)", -200, 0, 0},
                 {"relu(x) + 2 * relu(y)", -3, 4, 8},
                 {"relu(x)", NAN, 0, NAN},
                 {"gelu(x) + silu(y)", 40, 200, 240},
                 {"gelu(x) + silu(y)", -40, -200, -0.0F},
                 {"abs(gelu(x) + 0.15865525) + abs(silu(y) - 1.7615942) < 1e-6", -1, 2, 1},
                 {"f16(x)", 0x1.003p0F, 0, 0x1.004p0F},
                 {"f16(x) + f16(y)", 2048, 1, 2049},
                 {"x ** 3", -2, 0, -8}};
    float x[LENGTH(cases)], y[LENGTH(cases)], got[LENGTH(cases)];
    for (size_t i = 0; i < LENGTH(cases); i++) x[i] = cases[i].x, y[i] = cases[i].y;
    RUN_ROWS(cases, 1, GPUMAT_F32, x, y, got);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const float wanted = cases[i].wanted;
        EXPECT(isnan(wanted) ? isnan(got[i])
                             : got[i] == wanted && !signbit(got[i]) == !signbit(wanted),
               "row %zu, %s, gave %a", i, cases[i].formula, got[i]);
    }
}

/* ---- Accuracy ---- */

static long double sigmoid(long double x)
{
    return 1 / (1 + expl(-x));
}

static long double inverse_root(long double x)
{
    return 1 / sqrtl(x);
}

#define UNARY(name, f32, f64, vendor) {#name "(x)", name##l, NULL, f32, f64, vendor},
#define BINARY(name, f32, f64, vendor) {#name "(x, y)", NULL, name##l, f32, f64, vendor},
/* clang-format off */
static const struct function {
    const char *formula;
    long double (*unary)(long double), (*binary)(long double, long double);
    double cpu_f32_ulp, cpu_f64_ulp, vendor_ulp;
} functions[] = {
    ULP_UNARY(UNARY) ULP_BINARY(BINARY)
    {"rsqrt(x)", inverse_root, NULL, 1.5, 1.5, 4},
    {"sigmoid(x)", sigmoid, NULL, 3, 3, 6}};
/* clang-format on */

/* First the edges, and then by turns near 0, moderate, and of any size. */
static double sample(size_t column, int max_exponent)
{
    static const double edges[] = {0, -0.0, 1, -1, 2, -3, 0.5, INFINITY, -INFINITY, NAN, 1e-40};
    if (column < LENGTH(edges)) return edges[column];
    if (column % 3 < 2) return test_uniform(-1, 1) * (column % 3 ? 110 : 2.5);
    return ldexp(test_uniform(-1, 1), (int)test_uniform(-max_exponent, max_exponent));
}

TEST_EACH(accuracy, 2)
{
    const gpumat_dtype dtype = test_dtype_at((_i ? GPUMAT_F64 : GPUMAT_F32) - GPUMAT_BOOL);
    const bool is_f32 = dtype == GPUMAT_F32;
    const bool is_cpu = test_backend_is("cpu");
    const size_t columns = is_cpu ? 4096 : test_device_is_slow() ? 128 : 512;
    const size_t item_bytes = gpumat_dtype_bytes(dtype), count = LENGTH(functions) * columns;
    char *x = test_alloc(count, item_bytes), *y = test_alloc(count, item_bytes),
         *got = test_alloc(count, item_bytes);
    for (size_t i = 0; i < count; i++) {
        const size_t column = i % columns;
        const int max_exponent = is_f32 ? FLT_MAX_EXP : DBL_MAX_EXP;
        test_encode(dtype,
                    (test_value){sample(column < 121 ? column % 11 : column, max_exponent), 0},
                    x + i * item_bytes);
        test_encode(dtype, (test_value){sample(column < 121 ? column / 11 : column + i % 2, 4), 0},
                    y + i * item_bytes);
    }
    RUN_ROWS(functions, columns, dtype, x, y, got);

    for (size_t i = 0; i < count; i++) {
        const struct function *f = &functions[i / columns];
        const long double a = test_decode(dtype, x + i * item_bytes).real,
                          b = test_decode(dtype, y + i * item_bytes).real;
        const long double value = test_decode(dtype, got + i * item_bytes).real;
        const long double wanted = f->unary ? f->unary(a) : f->binary(a, b);
        const double error = ulp_error(value, wanted, wanted, is_f32);
        EXPECT(error <= (!is_cpu  ? f->vendor_ulp
                         : is_f32 ? f->cpu_f32_ulp
                                  : f->cpu_f64_ulp),
               "%s of %La, %La gave %La, %g ulp off", f->formula, a, b, value, error);
    }
}

TEST(complex_numbers)
{
    enum { COLUMNS = 24 };
    static const struct {
        const char *formula;
    } cases[] = {{"x * y - 2j"},
                 {"x / y"},
                 {"x * 1e30 / (y * 1e30)"},
                 {"sqrt(x)"},
                 {"exp(x)"},
                 {"log(x)"},
                 {"x ** y"},
                 {"sin(x)"},
                 {"cos(x)"},
                 {"tan(x)"},
                 {"tanh(x)"},
                 {"complex(abs(x), angle(y))"},
                 {"x != y && real(x) > imag(y) ? conj(x) : -y"}};
    float complex x[LENGTH(cases)][COLUMNS], y[LENGTH(cases)][COLUMNS], got[LENGTH(cases)][COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        const float complex a = (float)test_uniform(-2, 2) + (float)test_uniform(-2, 2) * I;
        const float complex b = (float)test_uniform(-2, 2) + (float)test_uniform(-2, 2) * I;
        for (size_t row = 0; row < LENGTH(cases); row++) x[row][column] = a, y[row][column] = b;
    }
    RUN_ROWS(cases, COLUMNS, GPUMAT_COMPLEX64, x, y, got);

    for (size_t column = 0; column < COLUMNS; column++) {
        const double complex a = x[0][column], b = y[0][column];
        const double complex wanted[LENGTH(cases)] = {a * b - 2 * I,
                                                      a / b,
                                                      a / b,
                                                      csqrt(a),
                                                      cexp(a),
                                                      clog(a),
                                                      cpow(a, b),
                                                      csin(a),
                                                      ccos(a),
                                                      ctan(a),
                                                      ctanh(a),
                                                      cabs(a) + carg(b) * I,
                                                      creal(a) > cimag(b) ? conj(a) : -b};
        for (size_t row = 0; row < LENGTH(cases); row++)
            EXPECT(cabs(got[row][column] - wanted[row]) <=
                       16 * FLT_EPSILON * fmax(1, cabs(wanted[row])),
                   "%s is off in column %zu", cases[row].formula, column);
    }
}
