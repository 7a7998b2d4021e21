#include "support/arrays.h"

#include <math.h>

#define S GPUMAT_SHAPE

static long double rounded_to(gpumat_dtype dtype, long double value)
{
    uint64_t element;
    test_encode(dtype, (test_value){value, 0}, &element);
    return test_decode(dtype, &element).real;
}

/* NumPy's: worked out in f64, and for floats rounded to their type. */
static test_value *even_edges(gpumat_dtype dtype, double low, double high, int64_t bins)
{
    test_value *edges = test_alloc((size_t)bins + 1, sizeof *edges);
    for (int64_t i = 0; i <= bins; i++) {
        const volatile double rise = (double)i * ((high - low) / (double)bins); /* never fused */
        edges[i].real = rounded_to(gpumat_dtype_is_inexact(dtype) ? dtype : GPUMAT_F64,
                                   i < bins ? rise + low : high);
    }
    return edges;
}

/* Mostly on an edge or a rounding away from one, and some outside them all. */
static void draw_near(test_array input, const test_value *edges, int64_t bins)
{
    static const long double specials[] = {NAN, INFINITY, -INFINITY, -0.0L};
    static const long double nudges[] = {0, 0, 0x1p-52L, 0x1p-23L, 0x1p-10L, 0x1p-7L, 0.3L};
    const bool is_float = gpumat_dtype_is_inexact(input.dtype);
    test_value *values = test_alloc(input.count, sizeof *values);
    for (size_t k = 0; k < input.count; k++) {
        const long double nudge = nudges[test_random() % LENGTH(nudges)] * (k % 2 ? 1 : -1);
        values[k].real = edges[test_random() % (uint64_t)(bins + 1)].real * (1 + nudge);
        if (!is_float)
            values[k].real = input.dtype == GPUMAT_BOOL ? k % 3 == 0 : roundl(values[k].real);
        if (is_float && k % 23 == 0) values[k].real = specials[k / 23 % LENGTH(specials)];
    }
    test_array_write(input, values);
}

static void expect_counts(test_array input, const test_value *edges, test_array counts)
{
    const test_value *values = test_array_read(input);
    test_value *wanted = test_alloc(counts.count, sizeof *wanted);
    for (size_t k = 0; k < input.count; k++) {
        if (!(values[k].real >= edges[0].real && values[k].real <= edges[counts.count].real))
            continue;
        size_t bin = counts.count - 1;
        while (edges[bin].real > values[k].real) bin--;
        wanted[bin].real++;
    }
    EXPECT_VALUES(counts, wanted);
}

static void check_even(gpumat_dtype dtype, gpumat_shape shape, test_layout layout, double low,
                       double high, int64_t bins)
{
    if (!test_can_compute(GPUMAT_F64)) test_skip("NumPy's very edges take f64");
    const test_array input = test_array_create(dtype, shape, layout);
    const test_array counts =
        test_array_create(layout == TEST_ROW_MAJOR ? GPUMAT_I64 : GPUMAT_I32, S(bins), layout);
    const test_value *edges = even_edges(dtype, low, high, bins);
    draw_near(input, edges, bins);
    OK(gpumat_histogram(test_stream(), input.view, low, high, counts.view));
    expect_counts(input, edges, counts);
    test_array_destroy(input), test_array_destroy(counts);
}

TEST(every_real_type_parts_at_numpys_edges)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++) {
        check_even(dtype, S(301), TEST_ROW_MAJOR, -7.3, 91.7, 37);
        check_even(dtype, S(99), TEST_ROW_MAJOR, 0, 1, 10);
    }
}

TEST(ranges_where_an_estimate_of_the_bin_would_fail)
{
    check_even(GPUMAT_F32, S(200), TEST_ROW_MAJOR, 1e6, 1e6 + 3, 40);
    check_even(GPUMAT_F32, S(200), TEST_ROW_MAJOR, -3e38, 3e38, 9);
    check_even(GPUMAT_F32, S(200), TEST_ROW_MAJOR, 0, 1e-36, 9);
    check_even(GPUMAT_F16, S(200), TEST_ROW_MAJOR, 0, 1e5, 9);
    check_even(GPUMAT_BF16, S(200), TEST_ROW_MAJOR, -1, 1, 700);
    check_even(GPUMAT_F64, S(200), TEST_ROW_MAJOR, 1, 1 + 0x1p-48, 7);
}

TEST(any_view)
{
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++)
        check_even(GPUMAT_F32, S(3, 4, 5), test_layout_at(i), -1, 2, 6);
    check_even(GPUMAT_F32, S(3, 0), TEST_ROW_MAJOR, -1, 2, 6);
    check_even(GPUMAT_F32, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR, -1, 2, 1);
}

TEST(several_groups_and_more_bins_than_they_can_hold)
{
    check_even(GPUMAT_U8, S(4500), TEST_ROW_MAJOR, 0, 256, 256);
    check_even(GPUMAT_F32, S(300), TEST_ROW_MAJOR, -1, 1, 4097);
}

TEST(large_inputs)
{
    check_even(GPUMAT_F32, S(test_device_is_slow() ? 20011 : 200003), TEST_ROW_MAJOR, -3, 3, 50);
}

TEST(a_range_of_one_point_is_widened)
{
    const test_array x = test_array_create(GPUMAT_F32, S(3), TEST_ROW_MAJOR);
    test_array_write_bytes(x, (const float[]){1, 1.5f, 1});
    OK(gpumat_histogram(test_stream(), x.view, 1, 1, x.view));
    const float wanted[] = {0, 2, 1};
    EXPECT_BYTES(x, wanted);
    test_array_destroy(x);
}

TEST(given_edges_may_repeat_and_be_infinite)
{
    const test_value given[] = {{-INFINITY, 0}, {-2, 0}, {0, 0},       {0, 0},
                                {0.5, 0},       {9, 0},  {INFINITY, 0}};
    const test_array edges = test_array_create(GPUMAT_F16, S(LENGTH(given)), TEST_REVERSED);
    const test_array counts = test_array_create(GPUMAT_I64, S(LENGTH(given) - 1), TEST_ROW_MAJOR);
    test_array_write(edges, given);
    for (int i = 0; i < 2; i++) {
        const test_array input =
            test_array_create(i ? GPUMAT_I64 : GPUMAT_F32, S(150), TEST_ROW_MAJOR);
        draw_near(input, given + 1, 4);
        OK(gpumat_histogram_between(test_stream(), input.view, edges.view, counts.view));
        expect_counts(input, given, counts);
        test_array_destroy(input);
    }
    test_array_destroy(edges), test_array_destroy(counts);
}

static void check_bincount(gpumat_dtype dtype, int64_t count, int64_t bins)
{
    const test_array input = test_array_create(dtype, S(count), TEST_ROW_MAJOR);
    const test_array counts = test_array_create(GPUMAT_I64, S(bins), TEST_ROW_MAJOR);
    test_value *values = test_alloc(input.count, sizeof *values);
    test_value *wanted = test_alloc(counts.count, sizeof *wanted);
    for (size_t k = 0; k < input.count; k++) {
        const uint64_t bin = test_random() % (uint64_t)bins;
        values[k].real = (long double)bin;
        wanted[bin].real++;
    }
    test_array_write(input, values);
    OK(gpumat_bincount(test_stream(), input.view, counts.view));
    EXPECT_VALUES(counts, wanted);
    test_array_destroy(input), test_array_destroy(counts);
}

TEST(bincount_of_every_integer_type)
{
    check_bincount(GPUMAT_BOOL, 50, 2);
    for (gpumat_dtype dtype = GPUMAT_I8; dtype <= GPUMAT_U64; dtype++)
        check_bincount(dtype, 300, 128);
    check_bincount(GPUMAT_I32, 4200, 5000);
    check_bincount(GPUMAT_I32, 0, 0);
}

TEST_EACH(an_integer_with_no_bin_fails_the_next_sync, 2)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I8, S(4), TEST_ROW_MAJOR);
    const test_array counts = test_array_create(GPUMAT_I64, S(3), TEST_ROW_MAJOR);
    test_array_write_bytes(x, (const int8_t[]){2, _i ? 3 : -1, 0, 2});
    OK(gpumat_bincount(s, x.view, counts.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "bincount", _i ? "index [3]" : "index [-1]");
    const int64_t wanted[] = {1, 0, 2};
    EXPECT_BYTES(counts, wanted);
    test_array_destroy(x), test_array_destroy(counts);
}

TEST(a_graph_counts_anew_at_each_launch)
{
    gpumat_stream *s = test_stream();
    const test_array input = test_array_create(GPUMAT_F32, S(100), TEST_ROW_MAJOR);
    const test_array counts = test_array_create(GPUMAT_I64, S(8), TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_histogram(s, input.view, -1, 1, counts.view));
    OK(gpumat_graph_end(s, &graph));
    for (int launch = 0; launch < 2; launch++) {
        test_array_randomise(input);
        OK(gpumat_graph_launch(s, graph));
        expect_counts(input, even_edges(GPUMAT_F32, -1, 1, 8), counts);
    }
    gpumat_graph_destroy(graph), test_array_destroy(input), test_array_destroy(counts);
}

TEST(refusals_leave_the_outputs_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, S(2, 100), TEST_ROW_MAJOR);
    const test_array z = test_array_create(GPUMAT_COMPLEX64, S(5), TEST_ROW_MAJOR);
    const test_array bytes = test_array_create(GPUMAT_I8, S(4), TEST_ROW_MAJOR);
    const test_array counts = test_array_create(GPUMAT_I64, S(4), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(counts);
    FAILS(gpumat_histogram(s, x.view, 2, 1, counts.view), GPUMAT_INVALID, "from 2 to 1");
    FAILS(gpumat_histogram(s, x.view, 0, INFINITY, counts.view), GPUMAT_INVALID, "finite");
    FAILS(gpumat_histogram(s, x.view, NAN, 1, counts.view), GPUMAT_INVALID, "nan");
    FAILS(gpumat_histogram(s, z.view, 0, 1, counts.view), GPUMAT_INVALID, "real type");
    FAILS(gpumat_histogram(s, x.view, 0, 1, x.view), GPUMAT_INVALID, "one axis", "[2, 100]");
    FAILS(gpumat_histogram(s, x.view, 0, 1, bytes.view), GPUMAT_INVALID, "hold 200", "i8");
    FAILS(gpumat_histogram_between(s, x.view, bytes.view, counts.view), GPUMAT_INVALID, "[5]",
          "[4]");
    FAILS(gpumat_bincount(s, x.view, counts.view), GPUMAT_INVALID, "integer type", "f32");
    EXPECT_BYTES(counts, before);
    test_array_destroy(x), test_array_destroy(z), test_array_destroy(bytes),
        test_array_destroy(counts);
}
