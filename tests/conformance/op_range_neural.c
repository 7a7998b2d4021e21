/* Softmax, normalisation and attention, at the ends of their types' ranges and beside masks. */
#include "support/extremes.h"

#include <math.h>

static const gpumat_dtype reals[] = {GPUMAT_F32, GPUMAT_F64, GPUMAT_BF16, GPUMAT_F16};

static gpumat_dtype real_at(int index)
{
    return test_dtype_at((int)reals[index] - GPUMAT_BOOL);
}

/* ---- Along rows ---- */

static void check_norm(test_array x, const test_value *values, bool centres, double epsilon)
{
    const gpumat_shape shape = gpumat_array_shape(x.view);
    const int64_t n = shape.extent[1];
    const test_array y = test_array_create(x.dtype, shape, TEST_ROW_MAJOR);
    OK(centres ? gpumat_layer_norm(test_stream(), x.view, NULL, NULL, epsilon, y.view)
               : gpumat_rms_norm(test_stream(), x.view, NULL, epsilon, y.view));
    const test_value *got = test_array_read(y);
    for (const test_value *row = values; row < values + x.count; row += n, got += n) {
        const long double first = centres ? row[0].real : 0;
        long double mean = 0, variance = 0;
        for (int64_t i = 0; centres && i < n; i++) mean += (row[i].real - first) / n;
        for (int64_t i = 0; i < n; i++) variance += powl(row[i].real - first - mean, 2) / n;
        for (int64_t i = 0; i < n; i++)
            EXPECT_NEAR(x.dtype, got[i],
                        test_real((row[i].real - first - mean) / sqrtl(variance + epsilon)),
                        sqrtl(variance / (variance + epsilon)), 32,
                        centres ? "a layer norm" : "an RMS norm");
    }
    test_array_destroy(y);
}

TEST(layer_norm_of_1e30)
{
    const test_value values[] = {{-1e30F, 0}, {1e30F, 0}, {-1e30F, 0}, {1e30F, 0}};
    const test_array x = test_array_holding(GPUMAT_F32, GPUMAT_SHAPE(1, 4), values);
    check_norm(x, values, true, 1e-5);
    test_array_destroy(x);
}

TEST_EACH(norms_of_every_type, LENGTH(reals))
{
    const gpumat_dtype dtype = real_at(_i);
    const long double unit = dtype == GPUMAT_F64 ? 0x1p-53 : dtype == GPUMAT_F32 ? 0x1p-24 : 0x1p-7;
    const gpumat_shape shapes[] = {GPUMAT_SHAPE(2, 1100), GPUMAT_SHAPE(5, 37), GPUMAT_SHAPE(9, 7)};
    for (int i = 0; i < 3 * TEST_END_COUNT; i++) {
        const test_array x = test_array_create(dtype, shapes[i % 3], TEST_PADDED);
        const long double scale = test_scale_at(dtype, (test_end)(i / 3));
        test_value *values = test_array_scatter(x, 0, 1, scale);
        for (int64_t k = 0; k < 37; k++)
            values[k].real = k % 5; /* a neighbour that needs no help */
        test_array_write(x, values);
        check_norm(x, values, true, 0);
        check_norm(x, values, false, 0);
        check_norm(x, values, true, (double)fminl(scale * scale, 1e-5L));
        check_norm(x, test_array_scatter(x, 0.7, 4 * unit, scale), true, 0);
        check_norm(x, test_array_scatter(x, 0.7, 0, scale), true, 1e-5);
        test_array_destroy(x);
    }
}

static void check_softmax(test_array x, const test_value *values, double scale)
{
    const gpumat_softmax_options options = {.size_bytes = sizeof options, .scale = scale};
    const test_array y = test_array_create(x.dtype, gpumat_array_shape(x.view), TEST_ROW_MAJOR);
    OK(gpumat_softmax(test_stream(), x.view, &options, y.view));
    const test_value *weights = test_array_read(y);
    OK(gpumat_log_softmax(test_stream(), x.view, &options, y.view));
    const test_value *logarithms = test_array_read(y);

    long double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < x.count; i++) largest = fmaxl(largest, scale * values[i].real);
    for (size_t i = 0; i < x.count; i++) total += expl(scale * values[i].real - largest);
    for (size_t i = 0; i < x.count; i++) {
        const long double wanted = scale * values[i].real - largest - logl(total);
        EXPECT_NEAR(x.dtype, weights[i], test_real(expl(wanted)), 1, 8, "a softmax");
        EXPECT_NEAR(x.dtype, logarithms[i], test_real(wanted), 1 + fabsl(wanted), 8,
                    "its logarithm");
    }
    test_array_destroy(y);
}

TEST_EACH(softmax_of_every_type, LENGTH(reals))
{
    const gpumat_dtype dtype = real_at(_i);
    const double scales[] = {1, 8, -8, 0.25, 0x1p-125, 0x1p125};
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(37), TEST_ROW_MAJOR);
    for (test_end end = 0; end < TEST_END_COUNT; end++)
        for (size_t i = 0; i < LENGTH(scales); i++)
            check_softmax(x, test_array_scatter(x, 0, 1, test_scale_at(dtype, end)), scales[i]);
    test_array_destroy(x);
}

/* ---- Attention ---- */

enum { QUERIES, KEYS, VALUES, OUTPUT, ARRAYS };
enum { HEADS = 2, SIZE = 6 };

/* Two heads of queries share one of the cache. */
typedef struct attention {
    int64_t count, capacity;
    test_array arrays[ARRAYS];
    test_value *values[OUTPUT];
} attention;

static attention attention_create(gpumat_dtype dtype, int64_t count, int64_t capacity,
                                  const long double scales[OUTPUT])
{
    attention a = {.count = count, .capacity = capacity};
    for (int i = 0; i < ARRAYS; i++) {
        const bool is_cache = i == KEYS || i == VALUES;
        a.arrays[i] = test_array_create(
            dtype, GPUMAT_SHAPE(is_cache ? 1 : HEADS, is_cache ? capacity : count, SIZE),
            TEST_PADDED);
        const long double offset = i == VALUES ? 0.75 : 0;
        if (i != OUTPUT)
            a.values[i] = test_array_scatter(a.arrays[i], offset, 1 - offset, scales[i]);
    }
    return a;
}

static void attention_destroy(const attention *a)
{
    for (int i = 0; i < ARRAYS; i++) test_array_destroy(a->arrays[i]);
}

static const test_value *attend_causally(const attention *a, int32_t length)
{
    const gpumat_attention_options causal = {.size_bytes = sizeof causal, .causal = true};
    const test_array used =
        test_array_holding(GPUMAT_I32, GPUMAT_SHAPE(1), &(test_value){length, 0});
    OK(gpumat_attention(test_stream(), a->arrays[QUERIES].view, a->arrays[KEYS].view,
                        a->arrays[VALUES].view, used.view, &causal, a->arrays[OUTPUT].view));
    test_array_destroy(used);
    return test_array_read(a->arrays[OUTPUT]);
}

static long double score_of(const attention *a, int64_t row, int64_t key)
{
    long double sum = 0;
    for (int k = 0; k < SIZE; k++)
        sum += a->values[QUERIES][row * SIZE + k].real * a->values[KEYS][key * SIZE + k].real;
    return sum / sqrtl(SIZE);
}

static void check_attention(gpumat_dtype dtype, int64_t count, const long double scales[OUTPUT])
{
    const attention a = attention_create(dtype, count, 140, scales);
    const test_value *got = attend_causally(&a, (int32_t)a.capacity);
    for (int64_t row = 0; row < HEADS * count; row++) {
        const int64_t seen = a.capacity - count + 1 + row % count;
        long double largest = -INFINITY, total = 0, sums[SIZE] = {0};
        for (int64_t key = 0; key < seen; key++) largest = fmaxl(largest, score_of(&a, row, key));
        for (int64_t key = 0; key < seen; key++) {
            const long double weight = expl(score_of(&a, row, key) - largest);
            total += weight;
            for (int k = 0; k < SIZE; k++)
                sums[k] += weight * a.values[VALUES][key * SIZE + k].real;
        }
        for (int k = 0; k < SIZE; k++)
            EXPECT_NEAR(dtype, got[row * SIZE + k], test_real(sums[k] / total), scales[VALUES], 32,
                        "attention");
    }
    attention_destroy(&a);
}

TEST_EACH(attention_of_every_type, LENGTH(reals))
{
    const gpumat_dtype dtype = real_at(_i);
    const long double huge = test_scale_at(dtype, TEST_LARGEST);
    const long double tiny = test_scale_at(dtype, TEST_LEAST_NORMAL);
    const long double scales[][OUTPUT] = {{huge, huge, 1},      {1, huge, 1}, {huge / 16, tiny, 1},
                                          {tiny, huge / 16, 1}, {1, 1, huge}, {1, 1, tiny}};
    for (size_t i = 0; i < 2 * LENGTH(scales); i++)
        check_attention(dtype, i % 2 ? 1 : 15, scales[i / 2]);
}

/* From some position on, the keys or the values are spoilt. The rows before it keep every bit. */
TEST_EACH(a_masked_position_never_touches_a_row, LENGTH(reals))
{
    const gpumat_dtype dtype = real_at(_i);
    const struct {
        int32_t count, length, first_spoilt;
    } cases[] = {{40, 40, 39}, {3, 131, 129}, {9, 20, 20}, {40, 150, 120}};
    for (size_t i = 0; i < (test_device_is_slow() ? 2 : LENGTH(cases)); i++) {
        const int32_t count = cases[i].count, length = cases[i].length;
        const attention a = attention_create(dtype, count, length + 5, (long double[]){1, 1, 1});
        const test_value *clean = attend_causally(&a, length);
        for (int spoilt = VALUES; spoilt >= KEYS; spoilt--) {
            for (int64_t k = (int64_t)cases[i].first_spoilt * SIZE; k < a.capacity * SIZE; k++)
                a.values[spoilt][k].real = k % 2 ? INFINITY : NAN;
            test_array_write(a.arrays[spoilt], a.values[spoilt]);
            const test_value *got = attend_causally(&a, length);
            for (int64_t k = 0; k < (int64_t)a.arrays[OUTPUT].count; k++) {
                const int64_t position = length - count + k / SIZE % count;
                EXPECT(position < cases[i].first_spoilt ? got[k].real == clean[k].real
                                                        : !isfinite(got[k].real),
                       "position %d gives %Lg, and gave %Lg", (int)position, got[k].real,
                       clean[k].real);
            }
        }
        attention_destroy(&a);
    }
}
