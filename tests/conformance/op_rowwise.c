/* Softmax, log-softmax, layer norm and RMS norm. */
#include "support/arrays.h"
#include "support/close.h"

#include <math.h>

typedef enum method { SOFTMAX, LOG_SOFTMAX, LAYER_NORM, RMS_NORM, METHOD_COUNT } method;

typedef struct problem {
    method method;
    gpumat_softmax_options options;
    test_array weight, bias; /* with no view if absent */
} problem;

static const double epsilon = 1e-5;
static const gpumat_dtype f32_types[] = {GPUMAT_F32, GPUMAT_F16, GPUMAT_BF16};

static gpumat_status call(const problem *p, const gpumat_array *input, gpumat_array *output)
{
    gpumat_stream *stream = test_stream();
    gpumat_softmax_options options = p->options;
    options.size_bytes = sizeof options;
    switch (p->method) {
    case SOFTMAX: return gpumat_softmax(stream, input, &options, output);
    case LOG_SOFTMAX: return gpumat_log_softmax(stream, input, &options, output);
    case LAYER_NORM:
        return gpumat_layer_norm(stream, input, p->weight.view, p->bias.view, epsilon, output);
    default: return gpumat_rms_norm(stream, input, p->weight.view, epsilon, output);
    }
}

static void softmax_row(const problem *p, const test_value *x, int64_t kept, int64_t columns,
                        double *y)
{
    const double scale = p->options.scale != 0 ? p->options.scale : 1;
    double largest = -INFINITY;
    long double total = 0;
    for (int64_t i = 0; i < kept; i++) largest = fmax(largest, scale * (double)x[i].real);
    if (largest == -INFINITY) largest = 0;
    for (int64_t i = 0; i < kept; i++) total += exp(scale * (double)x[i].real - largest);
    const double logarithm = total == 0 ? 0 : (double)logl(total);
    for (int64_t i = 0; i < columns; i++) {
        y[i] = i < kept ? scale * (double)x[i].real - largest - logarithm : -INFINITY;
        if (p->method == SOFTMAX) y[i] = exp(y[i]);
    }
}

static void normalise_row(const problem *p, const test_value *x, int64_t columns, double *y)
{
    long double mean = 0, variance = 0;
    for (int64_t i = 0; i < columns && p->method == LAYER_NORM; i++) mean += x[i].real / columns;
    for (int64_t i = 0; i < columns; i++)
        variance += (x[i].real - mean) * (x[i].real - mean) / columns;
    for (int64_t i = 0; i < columns; i++)
        y[i] = (double)((x[i].real - mean) / sqrtl(variance + epsilon));
}

static double *reference(const problem *p, const test_value *x, gpumat_shape shape, size_t count)
{
    const int64_t columns = shape.extent[shape.rank - 1];
    const int64_t rows = shape.rank > 1 ? shape.extent[shape.rank - 2] : 1;
    double *y = test_alloc(count, sizeof *y);
    for (int64_t at = 0; at < (int64_t)count; at += columns) {
        const int64_t kept = columns - (p->options.causal ? rows - 1 - at / columns % rows : 0);
        if (p->method <= LOG_SOFTMAX)
            softmax_row(p, x + at, kept, columns, y + at);
        else
            normalise_row(p, x + at, columns, y + at);
    }
    const test_value *weight = p->weight.view ? test_array_read(p->weight) : NULL;
    const test_value *bias = p->bias.view ? test_array_read(p->bias) : NULL;
    for (int64_t i = 0; i < (int64_t)count; i++) {
        if (weight) y[i] *= (double)weight[i % columns].real;
        if (bias) y[i] += (double)bias[i % columns].real;
    }
    return y;
}

/* A softmax's error is relative, and grows with its exponent. The others' is absolute too. */
static void expect_close(const problem *p, test_array output, const double *wanted)
{
    const test_value *got = test_array_read(output);
    for (size_t i = 0; i < output.count; i++) {
        const double size = fabs(wanted[i]);
        const double scale = p->method == SOFTMAX ? size * (1 - log(size + 1e-300) / 4) : size + 1;
        EXPECT(test_is_close(output.dtype, (double)got[i].real, wanted[i], 8 * scale),
               "method %d, %s: element %zu of %zu is %.17g, not %.17g", p->method,
               gpumat_dtype_name(output.dtype), i, output.count, (double)got[i].real, wanted[i]);
    }
}

/* The input holds x. */
static void check_values(const problem *p, test_array input, const test_value *x, test_array output)
{
    const double *wanted = reference(p, x, gpumat_array_shape(input.view), input.count);
    OK(call(p, input.view, output.view));
    expect_close(p, output, wanted);
    if (input.view != output.view) {
        EXPECT_VALUES(input, x);
        test_array_destroy(output);
    }
    test_array_destroy(input);
}

static void check(const problem *p, test_array input, test_array output)
{
    check_values(p, input, test_array_randomise(input), output);
}

static test_array dense(gpumat_dtype dtype, gpumat_shape shape)
{
    return test_array_create(dtype, shape, TEST_ROW_MAJOR);
}

static test_array random_line(gpumat_dtype dtype, int64_t columns, test_layout layout)
{
    const test_array line = test_array_create(dtype, GPUMAT_SHAPE(columns), layout);
    test_array_randomise(line);
    return line;
}

/* With every option that the method has. */
static void check_in_full(method how, test_array input, test_array output, gpumat_dtype line_type,
                          test_layout line_layout)
{
    const gpumat_shape shape = gpumat_array_shape(input.view);
    const int64_t columns = shape.extent[shape.rank - 1];
    problem p = {.method = how, .options = {.causal = true, .scale = -4}};
    if (how >= LAYER_NORM) p.weight = random_line(line_type, columns, line_layout);
    if (how == LAYER_NORM) p.bias = random_line(line_type, columns, TEST_ROW_MAJOR);
    check(&p, input, output);
    if (p.weight.view) test_array_destroy(p.weight);
    if (p.bias.view) test_array_destroy(p.bias);
}

TEST(rows_of_every_length)
{
    static const int64_t lengths[] = {1, 7, 16, 33, 512, 513, 2071};
    for (method how = 0; how < METHOD_COUNT; how++)
        for (size_t i = 0; i < LENGTH(lengths); i++) {
            const gpumat_shape shape = GPUMAT_SHAPE(lengths[i] > 100 ? 2 : 5, lengths[i]);
            check(&(problem){.method = how}, dense(GPUMAT_F32, shape), dense(GPUMAT_F32, shape));
        }
}

TEST(every_mix_of_types)
{
    const gpumat_shape shape = GPUMAT_SHAPE(3, 37);
    for (method how = 0; how < METHOD_COUNT; how++)
        for (size_t i = 0; i < 9; i++)
            check_in_full(how, dense(f32_types[i / 3], shape), dense(f32_types[i % 3], shape),
                          f32_types[(i + i / 3) % 3], TEST_ROW_MAJOR);
}

/* Such rows are read in pieces of 16 bytes. The longest is cut into segments. */
TEST(aligned_rows)
{
    static const int64_t lengths[] = {8, 40, 768, 4096, 16392};
    for (size_t i = 0; i < METHOD_COUNT * LENGTH(lengths); i++) {
        const int64_t length = lengths[i / METHOD_COUNT];
        const gpumat_shape shape = GPUMAT_SHAPE(length > 100 ? 2 : 70, length);
        check_in_full((method)(i % METHOD_COUNT), dense(f32_types[i % 3], shape),
                      dense(f32_types[i / 3 % 3], shape), f32_types[i / 2 % 3], TEST_ROW_MAJOR);
    }
}

TEST(double_precision)
{
    if (!test_can_compute(GPUMAT_F64)) test_skip("the device has no f64");
    const gpumat_shape shapes[] = {GPUMAT_SHAPE(2, 601), GPUMAT_SHAPE(3, 30, 5)};
    for (method how = 0; how < METHOD_COUNT; how++)
        for (size_t i = 0; i < LENGTH(shapes); i++)
            check_in_full(how, dense(GPUMAT_F64, shapes[i]), dense(GPUMAT_F64, shapes[i]),
                          GPUMAT_F64, TEST_ROW_MAJOR);
}

TEST(any_layout_and_rank)
{
    const gpumat_shape shapes[] = {GPUMAT_SHAPE(19), GPUMAT_SHAPE(2, 5, 3),
                                   GPUMAT_SHAPE(2, 2, 3, 9)};
    for (int64_t i = 0; i < 3 * (int64_t)TEST_LAYOUT_COUNT; i++)
        check_in_full((method)(i % METHOD_COUNT),
                      test_array_create(GPUMAT_F32, shapes[i % 3], test_layout_at(i)),
                      test_array_create(GPUMAT_F32, shapes[i % 3], test_layout_at(i / 3)),
                      GPUMAT_F32, test_layout_at(i + 2));
}

TEST(in_place)
{
    for (method how = 0; how < METHOD_COUNT; how++)
        for (size_t i = 0; i < 2; i++) {
            const test_array both = dense(f32_types[i], GPUMAT_SHAPE(2, 1045));
            check_in_full(how, both, both, GPUMAT_F32, TEST_ROW_MAJOR);
        }
}

TEST(an_output_may_overlap_the_input_and_the_weight)
{
    const gpumat_shape shape = GPUMAT_SHAPE(9, 9);
    const test_array both = dense(GPUMAT_F32, shape), apart = dense(GPUMAT_F32, shape);
    test_array_randomise(both);
    gpumat_array *reversed, *weight;
    OK(gpumat_array_slice(both.view, 0, 8, -1, -1, &reversed));
    OK(gpumat_array_select(both.view, 0, 0, &weight));
    OK(gpumat_rms_norm(test_stream(), reversed, weight, epsilon, apart.view));
    OK(gpumat_rms_norm(test_stream(), reversed, weight, epsilon, both.view));
    EXPECT_BYTES(both, test_array_read_bytes(apart));
    gpumat_array_destroy(reversed), gpumat_array_destroy(weight);
    test_array_destroy(both), test_array_destroy(apart);
}

TEST(softmax_of_extreme_values)
{
    const test_value x[] = {{1000, 0},      {999, 0},       {-1000, 0},     /* overflows if naive */
                            {-INFINITY, 0}, {1, 0},         {2, 0},         /* masked by hand */
                            {-INFINITY, 0}, {-INFINITY, 0}, {-INFINITY, 0}, /* wholly so */
                            {1, 0},         {NAN, 0},       {2, 0},
                            {INFINITY, 0},  {1, 0},         {2, 0}};
    for (method how = SOFTMAX; how <= LOG_SOFTMAX; how++) {
        const test_array input = dense(GPUMAT_F32, GPUMAT_SHAPE(5, 3));
        test_array_write(input, x);
        check_values(&(problem){.method = how}, input, x, dense(GPUMAT_F32, GPUMAT_SHAPE(5, 3)));
    }
}

TEST(what_is_masked_is_not_looked_at)
{
    const test_value x[] = {{5, 0}, {NAN, 0}, {3, 0}, {3, 0}};
    const test_array both = dense(GPUMAT_F32, GPUMAT_SHAPE(2, 2));
    test_array_write(both, x);
    OK(call(&(problem){.method = SOFTMAX, .options.causal = true}, both.view, both.view));
    EXPECT_VALUES(both, ((const test_value[]){{1, 0}, {0, 0}, {0.5, 0}, {0.5, 0}}));
    test_array_destroy(both);
}

TEST(layer_norm_with_a_large_mean)
{
    const test_array input = dense(GPUMAT_F32, GPUMAT_SHAPE(2, 771));
    test_value *x = test_alloc(input.count, sizeof *x);
    for (size_t i = 0; i < input.count; i++) x[i].real = (float)(1e5 + test_uniform(-1, 1));
    test_array_write(input, x);
    check_values(&(problem){.method = LAYER_NORM}, input, x,
                 dense(GPUMAT_F32, GPUMAT_SHAPE(2, 771)));
}

TEST(large_rows_and_many)
{
    const gpumat_shape shapes[] = {GPUMAT_SHAPE(2, 50257), GPUMAT_SHAPE(3, 100, 200)};
    for (method how = 0; how < METHOD_COUNT; how++)
        for (size_t i = 0; i < LENGTH(shapes); i++)
            check_in_full(how, dense(GPUMAT_F32, shapes[i]), dense(GPUMAT_F32, shapes[i]),
                          GPUMAT_F32, TEST_ROW_MAJOR);
}

TEST(empty_arrays)
{
    for (method how = 0; how < METHOD_COUNT; how++)
        for (int rows = 0; rows < 2; rows++) {
            const test_array both = dense(GPUMAT_F32, GPUMAT_SHAPE(rows, 1 - rows));
            check(&(problem){.method = how}, both, both);
        }
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array x = dense(GPUMAT_F32, GPUMAT_SHAPE(2, 3));
    const test_array turned = dense(GPUMAT_F32, GPUMAT_SHAPE(3, 2));
    const test_array integers = dense(GPUMAT_I32, GPUMAT_SHAPE(2, 3));
    const test_array wide = dense(GPUMAT_F64, GPUMAT_SHAPE(3));
    const test_array scalar = dense(GPUMAT_F32, (gpumat_shape){0});
    const test_value *before = test_array_randomise(x);

    FAILS(gpumat_softmax(s, turned.view, NULL, x.view), GPUMAT_INVALID, "[3, 2]", "[2, 3]");
    FAILS(gpumat_softmax(s, integers.view, NULL, x.view), GPUMAT_INVALID, "input", "i32");
    FAILS(gpumat_log_softmax(s, NULL, NULL, x.view), GPUMAT_INVALID, "log_softmax", "input");
    FAILS(gpumat_softmax(s, scalar.view, NULL, scalar.view), GPUMAT_INVALID, "scalar");
    FAILS(call(&(problem){.options.scale = NAN}, x.view, x.view), GPUMAT_INVALID, "scale");
    FAILS(gpumat_layer_norm(s, x.view, NULL, x.view, 0, x.view), GPUMAT_INVALID, "bias", "[3]");
    FAILS(gpumat_rms_norm(s, x.view, wide.view, 0, x.view), GPUMAT_INVALID, "weight", "f64");
    FAILS(gpumat_rms_norm(s, x.view, NULL, -1, x.view), GPUMAT_INVALID, "epsilon is -1");
    EXPECT_VALUES(x, before);
    test_array_destroy(x), test_array_destroy(turned), test_array_destroy(integers);
    test_array_destroy(wide), test_array_destroy(scalar);
}
