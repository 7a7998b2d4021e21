#include "support/arrays.h"

#include <math.h>

/* clang-format off */
static const long double edges[] = {
    0, 0.5, 0.999, 1, 1.5, 2.5, 127, 128, 255, 256, 32767, 32768, 65504, 65519, 65520, 65535, 65536,
    0x1p31L - 128, 0x1p31L - 1, 0x1p31L, 0x1p32L - 1, 0x1p32L, 0x1p53L + 1,
    0x1p63L - 0x1p39L, 0x1p63L - 1, 0x1p63L, 0x1p64L - 0x1p40L, 0x1p64L - 1, 0x1p64L, 0x1.ffp127L,
    0x1p-14L, 0x1p-24L, 0x1p-25L, 0x1.8p-24L, 1e300, INFINITY, NAN,
    /* Ties, and values so near them that rounding twice goes wrong: for f16, bf16, then f32. */
    2049, 2051, 1 + 0x1p-11L + 0x1p-40L, 1 + 0x3p-11L - 0x1p-40L, 0x1p-25L + 0x1p-70L,
    257, 259, 1 + 0x1p-8L + 0x1p-40L, 0x1p30L + 0x1p22L + 1, 0x1p30L + 0x3p22L - 1,
    0x1p62L + 0x1p54L + 1, 0x1p63L + 0x3p55L - 1,
    0x1p24L + 1, 0x1p62L + 0x1p38L + 1, 0x1p63L + 0x3p39L - 1};
/* clang-format on */

/* What test_encode must be given to yield the result of a cast. */
static test_value expected(test_value value, gpumat_dtype from, gpumat_dtype to)
{
    if (from < GPUMAT_F16 || to == GPUMAT_BOOL || to >= GPUMAT_F16) return value;
    const bool is_signed = to < GPUMAT_U8;
    const long double limit = ldexpl(1, 8 * (int)gpumat_dtype_bytes(to) - is_signed);
    const long double whole = isnan(value.real) ? 0 : truncl(value.real);
    return (test_value){fminl(fmaxl(whole, is_signed ? -limit : 0), limit - 1), 0};
}

static void check_cast(test_array source, gpumat_dtype to, test_layout layout)
{
    test_value *values = test_array_read(source);
    for (size_t i = 0; i < source.count; i++) values[i] = expected(values[i], source.dtype, to);
    const test_array target = test_array_create(to, gpumat_array_shape(source.view), layout);
    OK(gpumat_cast(test_stream(), source.view, target.view));
    EXPECT_VALUES(target, values);
    test_array_destroy(target);
}

/* Rows of the edges, their negatives, the edges as imaginary parts, and random values. */
static test_array create_edges(gpumat_dtype dtype, test_layout layout)
{
    test_value values[4][LENGTH(edges)];
    for (size_t i = 0; i < LENGTH(edges); i++) {
        const long double edge = dtype >= GPUMAT_F16  ? edges[i]
                                 : isfinite(edges[i]) ? truncl(edges[i])
                                                      : 0;
        values[0][i] = (test_value){edge, 0};
        values[1][i] = (test_value){-edge, 1};
        values[2][i] = (test_value){0, edge};
        values[3][i] = test_random_value(dtype);
    }
    const test_array array = test_array_create(dtype, GPUMAT_SHAPE(4, LENGTH(edges)), layout);
    test_array_write(array, (const test_value *)values);
    return array;
}

TEST(every_pair_of_types)
{
    for (gpumat_dtype from = GPUMAT_BOOL; from < GPUMAT_OPAQUE; from++) {
        if (!test_can_compute(from)) continue;
        const test_array dense = create_edges(from, TEST_ROW_MAJOR);
        const test_array strided = create_edges(from, test_layout_at(1 + from % 6));
        for (gpumat_dtype to = GPUMAT_BOOL; to < GPUMAT_OPAQUE; to++) {
            if (!test_can_compute(to)) continue;
            check_cast(dense, to, TEST_ROW_MAJOR);
            check_cast(strided, to, test_layout_at(to));
        }
        test_array_destroy(dense), test_array_destroy(strided);
    }
}

/* This also runs with GPUMAT_TAILOR=1, where each pair compiles a kernel of its own. */
TEST(a_sample_of_pairs)
{
    static const gpumat_dtype pairs[][2] = {{GPUMAT_F32, GPUMAT_BF16},
                                            {GPUMAT_F16, GPUMAT_I8},
                                            {GPUMAT_I64, GPUMAT_F16},
                                            {GPUMAT_I8, GPUMAT_COMPLEX64}};
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        const test_array source = create_edges(pairs[i][0], i % 2 ? TEST_PADDED : TEST_ROW_MAJOR);
        check_cast(source, pairs[i][1], TEST_ROW_MAJOR);
        test_array_destroy(source);
    }
}

TEST(every_f16_widens_and_narrows_exactly)
{
    const test_array halves = test_array_create(GPUMAT_F16, GPUMAT_SHAPE(65536), TEST_ROW_MAJOR);
    uint16_t *bits = test_alloc(halves.count, sizeof *bits);
    for (size_t i = 0; i < halves.count; i++) bits[i] = (uint16_t)i;
    test_array_write_bytes(halves, bits);
    check_cast(halves, GPUMAT_BF16, TEST_ROW_MAJOR);

    const test_array floats = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(65536), TEST_ROW_MAJOR);
    OK(gpumat_cast(test_stream(), halves.view, floats.view));
    EXPECT_VALUES(floats, test_array_read(halves));
    check_cast(floats, GPUMAT_F16, TEST_ROW_MAJOR);
    test_array_destroy(halves), test_array_destroy(floats);
}

TEST(every_rank_and_size)
{
    const gpumat_shape shapes[] = {
        GPUMAT_SCALAR_SHAPE, GPUMAT_SHAPE(2, 0), GPUMAT_SHAPE(2, 3, 2, 2, 3, 2, 2, 3),
        test_device_is_slow() ? GPUMAT_SHAPE(67, 131) : GPUMAT_SHAPE(521, 523)};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        const test_array source = test_array_create(GPUMAT_I32, shapes[i], TEST_COLUMN_MAJOR);
        test_array_randomise_bytes(source);
        check_cast(source, GPUMAT_F32, TEST_COLUMN_MAJOR);
        check_cast(source, GPUMAT_COMPLEX64, TEST_PADDED);
        test_array_destroy(source);
    }
}

TEST(widening_over_its_own_source)
{
    const test_array target = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(1000), TEST_ROW_MAJOR);
    const int16_t *before = test_array_randomise_bytes(target);
    void *memory;
    gpumat_wrap_options options = {.size_bytes = sizeof options};
    OK(gpumat_array_native(target.view, &memory, &options.offset_bytes));
    gpumat_array *source;
    OK(gpumat_array_wrap(test_runtime(), GPUMAT_I16, GPUMAT_SHAPE(1000), memory,
                         options.offset_bytes + 1000 * sizeof *before, &options, &source));

    OK(gpumat_cast(test_stream(), source, target.view));
    float wanted[1000];
    for (size_t i = 0; i < LENGTH(wanted); i++) wanted[i] = before[i];
    EXPECT_BYTES(target, wanted);
    gpumat_array_destroy(source), test_array_destroy(target);
}
