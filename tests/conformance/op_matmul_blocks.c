/* Packed factors in block formats. */
#include "support/gguf.h"
#include "support/products.h"

#include <math.h>

enum { RUN = 32 };

static const struct format {
    gpumat_block_format format;
    uint32_t type;
} formats[] = {{GPUMAT_Q8_0, TEST_GGUF_Q8_0}, {GPUMAT_Q4_0, TEST_GGUF_Q4_0},
               {GPUMAT_Q4_1, TEST_GGUF_Q4_1}, {GPUMAT_Q5_0, TEST_GGUF_Q5_0},
               {GPUMAT_Q4_K, TEST_GGUF_Q4_K}, {GPUMAT_Q5_K, TEST_GGUF_Q5_K},
               {GPUMAT_Q6_K, TEST_GGUF_Q6_K}};

typedef struct weights {
    gpumat_packed *packed;
    const float *values; /* [n, k] */
} weights;

static weights random_weights(struct format of, int64_t n, int64_t k)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(of.format);
    test_gguf file = {0};
    weights w = {.values = test_gguf_random(&file, "w", of.type, GPUMAT_SHAPE(n, k), 1)};
    OK(gpumat_packed_from_blocks(test_stream(), of.format, GPUMAT_SHAPE(n, k), file.data.data,
                                 (size_t)(n * k / traits->elements * traits->bytes), &w.packed));
    return w;
}

/* Puts random weights in the place of a factor. */
static gpumat_packed *replace(test_product *p, int which, struct format of)
{
    const gpumat_shape shape = gpumat_array_shape(p->arrays[which].view);
    const int64_t n = shape.extent[which == OF_B], k = shape.extent[which == OF_A];
    const weights w = random_weights(of, n, k);
    for (int64_t i = 0; i < n * k; i++)
        p->values[which][which == OF_A ? i : i % k * n + i / k].real = w.values[i];
    *(which == OF_A ? &p->spec.packed_a : &p->spec.packed_b) = w.packed;
    *(which == OF_A ? &p->spec.a : &p->spec.b) = (gpumat_layout){0};
    *(which == OF_A ? &p->operands.a : &p->operands.b) = NULL;
    return w.packed;
}

/* Each run of a becomes whole multiples of its own power of two, the largest 127 times it. */
static void make_exact_in_8_bits(const test_product *p)
{
    test_value *a = p->values[OF_A];
    for (size_t run = 0; run < p->arrays[OF_A].count; run += RUN) {
        const long double unit = ldexpl(1, -7 - (int)(test_random() % 4));
        for (size_t i = run; i < run + RUN; i++) a[i].real = roundl(a[i].real * 127) * unit;
        a[run + test_random() % RUN].real = (test_random() % 2 ? 127 : -127) * unit;
    }
    test_array_write(p->arrays[OF_A], a);
}

static void check_both_ways(test_product p, struct format of)
{
    gpumat_packed *packed = replace(&p, OF_B, of);
    test_product_check(&p, NULL);
    make_exact_in_8_bits(&p);
    p.spec.allow_rounding = GPUMAT_ROUNDING_8_BITS;
    test_product_check(&p, NULL);
    gpumat_packed_destroy(packed);
    test_product_destroy(&p);
}

TEST_EACH(products_are_those_of_the_widened_weights, LENGTH(formats))
{
    const int64_t k = gpumat_block_traits_of(formats[_i].format)->elements == RUN ? 96 : 512;
    check_both_ways(test_product_of(GPUMAT_F32, 1, 37, k, true), formats[_i]);
    test_product p = test_product_of(GPUMAT_F32, 11, 37, k, false);
    p.spec.activation = GPUMAT_ACTIVATION_SILU;
    p.operands.alpha = GPUMAT_ARG(0.5);
    p.operands.beta = GPUMAT_ARG(-2);
    check_both_ways(p, formats[_i]);
}

TEST_EACH(every_count_of_rows_and_long_sums, LENGTH(formats))
{
    static const int64_t shapes[][3] = {{2, 70, 2304}, {67, 65, 256}, {3, 600, 256}, {4, 64, 256},
                                        {5, 33, 768},  {38, 96, 512}, {531, 33, 256}};
    if (test_device_is_slow() && _i != 4) test_skip("one format serves on a simulated device");
    for (size_t i = 0; i < (test_device_is_slow() ? 2 : LENGTH(shapes)); i++)
        check_both_ways(test_product_of(GPUMAT_F32, shapes[i][0], shapes[i][1], shapes[i][2], true),
                        formats[_i]);
}

TEST(any_views_and_16_bit_activations)
{
    check_both_ways(TEST_PRODUCT(TERM(F32, TRANSPOSED, 2, 3, 5, 64), TERM(F32, ROW_MAJOR, 64, 7),
                                 TERM(F32, STEPPED, 2, 3, 5, 7)),
                    formats[1]);
    check_both_ways(TEST_PRODUCT(TERM(F16, OFFSET, 288), TERM(F32, ROW_MAJOR, 288, 35),
                                 TERM(F16, REVERSED, 35)),
                    formats[0]);
    test_product p = test_product_of(GPUMAT_F32, 37, 3, 64, false);
    gpumat_packed *packed = replace(&p, OF_A, formats[2]);
    test_product_check(&p, NULL);
    gpumat_packed_destroy(packed);
    test_product_destroy(&p);
}

TEST(rounding_stays_within_half_a_step_and_keeps_nan_to_its_row)
{
    enum { M = 2, N = 5, K = 64 };
    test_product p = test_product_of(GPUMAT_F32, M, N, K, true);
    gpumat_packed *packed = replace(&p, OF_B, formats[3]);
    const test_value *a = p.values[OF_A], *b = p.values[OF_B];
    p.values[OF_A][K + 40].real = NAN;
    test_array_write(p.arrays[OF_A], a);
    OK(gpumat_matmul_with(test_stream(), p.operands.a, NULL,
                          GPUMAT_OPTIONS(gpumat_matmul_options, .packed_b = packed,
                                         .allow_rounding = GPUMAT_ROUNDING_8_BITS),
                          p.operands.d));
    const test_value *got = test_array_read(p.arrays[OF_D]);
    for (size_t column = 0; column < N; column++) {
        long double wanted = 0, bound = 0;
        for (size_t i = 0; i < K; i++) {
            wanted += a[i].real * b[i * N + column].real;
            bound += fabsl(b[i * N + column].real) / 254;
        }
        ck_assert_ldouble_eq_tol(got[column].real, wanted, bound);
        ck_assert(isnan(got[N + column].real));
    }
    gpumat_packed_destroy(packed);
    test_product_destroy(&p);
}

/* The rows, from the last to the first, are exactly these. */
static void expect_rows(const gpumat_packed *packed, const float *values, gpumat_dtype index_dtype)
{
    const gpumat_shape shape = gpumat_packed_shape(packed);
    const int64_t rows = shape.extent[0], columns = shape.extent[1];
    const test_array indices = test_array_create(index_dtype, GPUMAT_SHAPE(rows), TEST_ROW_MAJOR);
    const test_array out = test_array_create(GPUMAT_F32, shape, TEST_PADDED);
    test_value *numbers = test_alloc((size_t)rows, sizeof *numbers);
    test_value *wanted = test_alloc(out.count, sizeof *wanted);
    for (int64_t row = 0; row < rows; row++) {
        numbers[row].real = (long double)(row % 2 ? -1 - row : rows - 1 - row);
        for (int64_t i = 0; i < columns; i++)
            wanted[row * columns + i].real = values[(rows - 1 - row) * columns + i];
    }
    test_array_write(indices, numbers);
    OK(gpumat_packed_gather(test_stream(), packed, indices.view, out.view));
    EXPECT_VALUES(out, wanted);

    numbers[0].real = (long double)rows;
    test_array_write(indices, numbers);
    OK(gpumat_packed_gather(test_stream(), packed, indices.view, out.view));
    FAILS(gpumat_stream_sync(test_stream()), GPUMAT_OUT_OF_RANGE, "packed gather");
    test_array_destroy(indices), test_array_destroy(out);
}

TEST_EACH(gather_widens_exactly, LENGTH(formats))
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(formats[_i].format);
    const int64_t n = 34, k = 2 * (int64_t)traits->elements;
    const weights w = random_weights(formats[_i], n, k);
    ck_assert_int_eq(gpumat_packed_format(w.packed), formats[_i].format);
    ck_assert_int_eq(gpumat_packed_dtype(w.packed), GPUMAT_F32);
    ck_assert_uint_le(gpumat_packed_bytes(w.packed), (uint64_t)traits->bytes * 2 * 64 * 103 / 100);
    expect_rows(w.packed, w.values, _i % 2 ? GPUMAT_I64 : GPUMAT_I32);
    gpumat_packed_destroy(w.packed);
}

TEST(a_matrix_of_many_slabs)
{
    if (test_device_is_slow()) test_skip("too large for a simulated device");
    const weights w = random_weights(formats[0], 1100, 1024);
    expect_rows(w.packed, w.values, GPUMAT_I32);
    gpumat_packed_destroy(w.packed);
}

/* ggml's rule, for a run whose elements are `step` apart. */
static void quantise_run(gpumat_block_format format, float *values, int64_t step)
{
    float extreme = 0;
    for (int64_t i = 0; i < RUN; i++)
        if (fabsf(values[i * step]) > fabsf(extreme)) extreme = values[i * step];
    const float scale = format == GPUMAT_Q8_0 ? fabsf(extreme) / 127 : extreme / -8;
    const float inverse = scale != 0 ? 1 / scale : 0;
    for (int64_t i = 0; i < RUN; i++) {
        const float scaled = values[i * step] * inverse;
        const int code =
            format == GPUMAT_Q8_0 ? (int)roundf(scaled) : (int)fminf(scaled + 8.5F, 15) - 8;
        values[i * step] = gpumat_f16_to_float(gpumat_f16_from_double(scale)) * (float)code;
    }
}

TEST_EACH(floats_are_quantised_along_either_axis_and_updated, 4)
{
    const int32_t axis = _i / 2;
    const int64_t k = 64, n = 35, step = axis ? 1 : n;
    const gpumat_packed_options options = {sizeof options, axis, .format = formats[_i % 2].format};
    const test_array matrix =
        test_array_create(_i % 2 ? GPUMAT_BF16 : GPUMAT_F32,
                          axis ? GPUMAT_SHAPE(n, k) : GPUMAT_SHAPE(k, n), TEST_PADDED);
    gpumat_packed *packed = NULL;
    for (int turn = 0; turn < 2; turn++) {
        test_value *given = test_array_randomise(matrix);
        for (int64_t i = 0; i < RUN; i++) given[i * step].real = 0;
        test_array_write(matrix, given);
        OK(packed ? gpumat_packed_update(test_stream(), matrix.view, packed)
                  : gpumat_packed_create(test_stream(), matrix.view, &options, &packed));
        float *values = test_alloc(matrix.count, sizeof *values);
        for (size_t i = 0; i < matrix.count; i++) values[i] = (float)given[i].real;
        for (int64_t line = 0; line < n; line++)
            for (int64_t run = 0; run < k; run += RUN)
                quantise_run(options.format, values + line * (axis ? k : 1) + run * step, step);
        expect_rows(packed, values, GPUMAT_I32);
    }
    gpumat_packed_destroy(packed);
    test_array_destroy(matrix);
}

TEST(empty_weights_give_zeros)
{
    test_product p = test_product_of(GPUMAT_F32, 3, 5, 0, false);
    OK(gpumat_packed_from_blocks(test_stream(), GPUMAT_Q4_K, GPUMAT_SHAPE(5, 0), NULL, 0,
                                 &p.spec.packed_b));
    p.spec.b = (gpumat_layout){0};
    p.operands.b = NULL;
    test_product_check(&p, NULL);
    gpumat_packed_destroy(p.spec.packed_b);
    test_product_destroy(&p);
}

TEST(mistakes_are_named)
{
    static const char blocks[2 * 144];
    gpumat_stream *s = test_stream();
    gpumat_packed *packed;
#define FROM_BLOCKS(format, bytes, ...)                                                            \
    gpumat_packed_from_blocks(s, format, GPUMAT_SHAPE(__VA_ARGS__), blocks, bytes, &packed)
    FAILS(FROM_BLOCKS((gpumat_block_format)99, 34, 1, 32), GPUMAT_INVALID, "99 is no block format");
    FAILS(FROM_BLOCKS(GPUMAT_Q8_0, 34, 32), GPUMAT_INVALID, "two axes");
    FAILS(FROM_BLOCKS(GPUMAT_Q4_K, 144, 2, 128), GPUMAT_INVALID, "128", "multiple of 256");
    FAILS(FROM_BLOCKS(GPUMAT_Q4_K, 144, 2, 256), GPUMAT_INVALID, "288 bytes, not 144");

    test_product p = test_product_of(GPUMAT_F32, 1, 2, 256, true);
    const gpumat_array *b = p.operands.b;
#define FROM_FLOATS(...)                                                                           \
    gpumat_packed_create(s, b, GPUMAT_OPTIONS(gpumat_packed_options, __VA_ARGS__), &packed)
    FAILS(FROM_FLOATS(.format = GPUMAT_Q6_K), GPUMAT_UNSUPPORTED, "not to Q6_K");
    FAILS(FROM_FLOATS(.format = GPUMAT_Q8_0, .summed_axis = 1), GPUMAT_INVALID, "multiple of 32");
    FAILS(FROM_FLOATS(.format = GPUMAT_Q8_0, .dtype = GPUMAT_F16), GPUMAT_INVALID, "not f16");

    gpumat_packed *own = replace(&p, OF_B, formats[1]);
    OK(FROM_BLOCKS(GPUMAT_Q4_K, sizeof blocks, 2, 256));
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
    OK(gpumat_matmul_autotune(s, plan, 0.01));
    p.operands.packed = packed;
    FAILS(gpumat_matmul_run(s, plan, &p.operands), GPUMAT_INVALID, "is Q4_K", "plan's is Q4_0");
    gpumat_plan_destroy(plan);
    gpumat_packed_destroy(packed), gpumat_packed_destroy(own);
    test_product_destroy(&p);
}
