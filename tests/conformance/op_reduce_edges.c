/* What reductions make of NaN, ties, empty input, rounding, overlap and mistakes. */
#include "support/folds.h"

#include <float.h>
#include <math.h>
#include <string.h>

static long double reduced(gpumat_reduction reduction, gpumat_dtype dtype, const void *elements,
                           int64_t count, gpumat_dtype result_dtype)
{
    const test_array input = test_array_of(dtype, GPUMAT_SHAPE(count), elements);
    const test_array output = test_array_create(result_dtype, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    OK(gpumat_reduce(test_stream(), reduction, input.view, GPUMAT_OVER_ALL, output.view));
    const long double result = test_array_read(output)->real;
    test_array_destroy(input), test_array_destroy(output);
    return result;
}

#define OF(reduction, dtype, T, result_dtype, ...)                                                 \
    reduced(reduction, dtype, (const T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__}) / sizeof(T),    \
            result_dtype)
#define OF_FLOATS(reduction, ...) OF(reduction, GPUMAT_F32, float, GPUMAT_F32, __VA_ARGS__)
#define INDEX_IN_FLOATS(reduction, ...) OF(reduction, GPUMAT_F32, float, GPUMAT_I64, __VA_ARGS__)

TEST(nan_wins_and_the_first_of_a_tie)
{
    ck_assert(isnan(OF_FLOATS(GPUMAT_MAX, 1, NAN)));
    ck_assert(isnan(OF_FLOATS(GPUMAT_MAX, NAN, 1)));
    ck_assert(INDEX_IN_FLOATS(GPUMAT_ARGMIN, 0, 1, 2, 3, 0) == 0);
    ck_assert(INDEX_IN_FLOATS(GPUMAT_ARGMIN, -1, NAN, -INFINITY, NAN) == 1);
    ck_assert(INDEX_IN_FLOATS(GPUMAT_ARGMIN, INFINITY, INFINITY) == 0);
    ck_assert(INDEX_IN_FLOATS(GPUMAT_ARGMAX, -1, -0.0F, 0.0F) == 1);
    ck_assert(OF_FLOATS(GPUMAT_ALL, NAN, -1) == 1);

    float values[150] = {0};
    for (int at = 0; at < (int)LENGTH(values); at += 7) {
        values[at] = NAN;
        ck_assert(isnan(reduced(GPUMAT_MIN, GPUMAT_F32, values, LENGTH(values), GPUMAT_F32)));
        ck_assert(reduced(GPUMAT_ARGMAX, GPUMAT_F32, values, LENGTH(values), GPUMAT_U8) == at);
        values[at] = 0;
    }
}

TEST(the_first_of_a_tie_wins_in_a_large_row)
{
    enum { COUNT = 17003 };
    static const int64_t places[] = {0, 127, 128, 143, 5000, 16383, 16384, 16900, COUNT - 2};
    float *values = test_alloc(COUNT, sizeof *values);
    for (size_t i = 0; i < 2 * LENGTH(places); i++) {
        const int64_t at = places[i / 2];
        for (int64_t k = 0; k < COUNT; k++)
            values[k] = k < at ? 1.0F : k > at && i % 2 ? 3.0F : 2.0F;
        if (i % 2) values[at] = values[COUNT - 1] = NAN;
        ck_assert(reduced(GPUMAT_ARGMAX, GPUMAT_F32, values, COUNT, GPUMAT_I64) == at);
    }
}

TEST(the_output_fixes_the_type)
{
    ck_assert(OF(GPUMAT_SUM, GPUMAT_U8, uint8_t, GPUMAT_U64, 200, 100) == 300);
    ck_assert(OF(GPUMAT_SUM, GPUMAT_U8, uint8_t, GPUMAT_U8, 200, 100) == 44);
    ck_assert(OF(GPUMAT_SUM, GPUMAT_I64, int64_t, GPUMAT_I64, INT64_MAX, 1) == INT64_MIN);
    ck_assert(OF(GPUMAT_MAX, GPUMAT_U64, uint64_t, GPUMAT_U64, 1, UINT64_MAX) == UINT64_MAX);
    ck_assert(OF(GPUMAT_MIN, GPUMAT_I64, int64_t, GPUMAT_I64, 1, INT64_MIN) == INT64_MIN);
    ck_assert(OF(GPUMAT_MEAN, GPUMAT_I8, int8_t, GPUMAT_F32, -128, -127) == -127.5);
    ck_assert(OF(GPUMAT_SUM, GPUMAT_F32, float, GPUMAT_I8, 100.5F, 100) == 127);
    if (test_can_compute(GPUMAT_F64))
        ck_assert(OF(GPUMAT_SUM, GPUMAT_F32, float, GPUMAT_F64, 0x1p30F, 1) == 0x1p30 + 1);
}

TEST(empty_input)
{
    const float none[1] = {0};
    ck_assert(reduced(GPUMAT_SUM, GPUMAT_F32, none, 0, GPUMAT_F32) == 0);
    ck_assert(reduced(GPUMAT_PRODUCT, GPUMAT_I32, none, 0, GPUMAT_I64) == 1);
    ck_assert(reduced(GPUMAT_NORM, GPUMAT_F32, none, 0, GPUMAT_F32) == 0);
    ck_assert(reduced(GPUMAT_ANY, GPUMAT_F32, none, 0, GPUMAT_BOOL) == 0);
    ck_assert(reduced(GPUMAT_ALL, GPUMAT_F32, none, 0, GPUMAT_BOOL) == 1);
    ck_assert(isnan(reduced(GPUMAT_MEAN, GPUMAT_F32, none, 0, GPUMAT_F32)));
    ck_assert(isnan(reduced(GPUMAT_VARIANCE, GPUMAT_F32, none, 0, GPUMAT_F32)));

    const test_array input = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(0, 3), TEST_ROW_MAJOR);
    const test_array rows = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(0), TEST_ROW_MAJOR);
    const test_array columns = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3), TEST_ROW_MAJOR);
    OK(gpumat_reduce(test_stream(), GPUMAT_MAX, input.view, GPUMAT_OVER(1), rows.view));
    FAILS(gpumat_reduce(test_stream(), GPUMAT_MAX, input.view, GPUMAT_OVER(0), columns.view),
          GPUMAT_INVALID, "max", "[0, 3]", "empty");
    test_array_destroy(input), test_array_destroy(rows), test_array_destroy(columns);
}

TEST(variance_survives_an_offset_and_takes_ddof)
{
    const float values[] = {1e6F + 4, 1e6F + 7, 1e6F + 13, 1e6F + 16};
    const test_array input = test_array_of(GPUMAT_F32, GPUMAT_SHAPE(4), values);
    const test_array output = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(1), TEST_ROW_MAJOR);
    const long double wanted[] = {22.5, 30, 45, 90, INFINITY, INFINITY};
    for (int ddof = 0; ddof < (int)LENGTH(wanted); ddof++) {
        OK(gpumat_variance(test_stream(), input.view, GPUMAT_OVER(-1), ddof, output.view));
        EXPECT_VALUES(output, &((test_value){wanted[ddof], 0}));
    }
    test_array_destroy(input), test_array_destroy(output);
}

/* Added one after another, ones stop counting at 2^24, and tenths go wrong long before. */
static void check_long_sum(float value, int64_t rows, int64_t columns, int32_t axis, double bound)
{
    gpumat_array *input;
    const gpumat_shape shape = GPUMAT_SHAPE(rows, columns);
    const test_array sums =
        test_array_create(GPUMAT_F32, GPUMAT_SHAPE(shape.extent[1 - axis]), TEST_ROW_MAJOR);
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, shape, &input));
    OK(gpumat_fill(test_stream(), GPUMAT_ARG(value), input));
    OK(gpumat_reduce(test_stream(), GPUMAT_SUM, input, GPUMAT_OVER(axis), sums.view));
    const long double wanted = (long double)value * shape.extent[axis];
    const test_value *got = test_array_read(sums);
    for (size_t i = 0; i < sums.count; i++)
        EXPECT(fabsl(got[i].real - wanted) <= bound * wanted, "%Lf, not %Lf", got[i].real, wanted);
    gpumat_array_destroy(input), test_array_destroy(sums);
}

TEST(error_is_near_pairwise_along_any_axis)
{
    const int64_t length = test_device_is_slow() ? 2001 : 100001;
    check_long_sum(0.1F, length, 19, 0, 8 * FLT_EPSILON);
    check_long_sum(0.1F, 19, length, 1, 8 * FLT_EPSILON);
    check_long_sum(1, test_device_is_slow() ? 20000 : 20000000, 2, 0, 0);
}

TEST(same_bits_with_any_number_of_threads)
{
    const gpumat_shape shape = GPUMAT_SHAPE(test_device_is_slow() ? 70 : 7001, 67);
    float *values = test_alloc((size_t)shape.extent[0], sizeof(float[67])), first[68], sums[68];
    for (int64_t i = 0; i < shape.extent[0] * 67; i++) values[i] = (float)test_uniform(-1, 1);
    for (uint32_t threads = 1; threads <= 5; threads += 2) {
        const gpumat_runtime_options options = {.size_bytes = sizeof options, .threads = threads};
        gpumat_runtime *runtime;
        OK(gpumat_runtime_create(&options, &runtime));
        gpumat_stream *s = gpumat_default_stream(runtime);
        gpumat_array *input, *columns, *total;
        OK(gpumat_array_from_host(s, GPUMAT_F32, shape, values,
                                  (size_t)shape.extent[0] * sizeof(float[67]), &input));
        OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(67), &columns));
        OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SCALAR_SHAPE, &total));
        OK(gpumat_reduce(s, GPUMAT_SUM, input, GPUMAT_OVER(0), columns));
        OK(gpumat_reduce(s, GPUMAT_SUM, input, GPUMAT_OVER_ALL, total));
        OK(gpumat_array_to_host(s, columns, sums, sizeof(float[67])));
        OK(gpumat_array_to_host(s, total, &sums[67], sizeof(float)));
        if (threads == 1) memcpy(first, sums, sizeof sums);
        ck_assert_mem_eq(first, sums, sizeof sums);
        gpumat_array_destroy(input), gpumat_array_destroy(columns), gpumat_array_destroy(total);
        gpumat_runtime_destroy(runtime);
    }
}

TEST(output_within_the_input_and_broadcast_input)
{
    const test_array matrix = test_array_of(GPUMAT_F32, GPUMAT_SHAPE(2, 2), (float[]){1, 2, 4, 8});
    gpumat_array *row, *repeated;
    OK(gpumat_array_select(matrix.view, 0, 1, &row));
    OK(gpumat_reduce(test_stream(), GPUMAT_SUM, matrix.view, GPUMAT_OVER(1), row));
    EXPECT_BYTES(matrix, ((float[]){1, 2, 3, 12}));
    OK(gpumat_array_broadcast(matrix.view, GPUMAT_SHAPE(100, 2, 2), &repeated));
    OK(gpumat_reduce(test_stream(), GPUMAT_SUM, repeated, GPUMAT_OVER(0, 1), row));
    EXPECT_BYTES(matrix, ((float[]){1, 2, 400, 1400}));
    gpumat_array_destroy(row), gpumat_array_destroy(repeated), test_array_destroy(matrix);
}

TEST(replayed_from_a_graph)
{
    gpumat_stream *s = test_stream();
    const test_array input = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 3), TEST_PADDED);
    const test_array output = test_array_create(GPUMAT_F32, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_scan(s, GPUMAT_SUM, input.view, 1, input.view));
    OK(gpumat_variance(s, input.view, GPUMAT_OVER_ALL, 2, output.view));
    OK(gpumat_graph_end(s, &graph));
    for (int value = 1; value <= 2; value++) {
        OK(gpumat_fill(s, GPUMAT_ARG(value), input.view));
        OK(gpumat_graph_launch(s, graph));
        EXPECT_VALUES(output, &((test_value){value * value, 0}));
    }
    gpumat_graph_destroy(graph), test_array_destroy(input), test_array_destroy(output);
}

TEST(refusals_leave_the_output_alone)
{
    gpumat_stream *s = test_stream();
    const test_array a = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 200), TEST_ROW_MAJOR);
    const test_array structs = test_array_create_opaque(12, GPUMAT_SHAPE(2, 200), TEST_ROW_MAJOR);
    const test_array out = test_array_of(GPUMAT_I8, GPUMAT_SHAPE(2), (int8_t[]){5, 6});
    FAILS(gpumat_reduce(s, GPUMAT_SUM, a.view, GPUMAT_OVER(0), out.view), GPUMAT_INVALID, "sum",
          "[2]", "[200] or [1, 200]");
    FAILS(gpumat_reduce(s, GPUMAT_SUM, a.view, GPUMAT_OVER(2), out.view), GPUMAT_INVALID, "axis 2");
    FAILS(gpumat_reduce(s, GPUMAT_SUM, a.view, GPUMAT_OVER(1, -1), out.view), GPUMAT_INVALID,
          "axis 1 is given twice");
    FAILS(gpumat_reduce(s, GPUMAT_ARGMAX, a.view, GPUMAT_OVER(1), out.view), GPUMAT_INVALID, "i8",
          "199");
    FAILS(gpumat_reduce(s, (gpumat_reduction)12, a.view, GPUMAT_OVER(1), out.view), GPUMAT_INVALID,
          "12 is no reduction");
    FAILS(gpumat_reduce(s, GPUMAT_MIN, structs.view, GPUMAT_OVER(1), out.view), GPUMAT_INVALID,
          "must hold numbers");
    FAILS(gpumat_reduce(s, GPUMAT_MIN, NULL, GPUMAT_OVER(1), out.view), GPUMAT_INVALID, "NULL");
    FAILS(gpumat_variance(s, a.view, GPUMAT_OVER(1), -1, out.view), GPUMAT_INVALID, "ddof is -1");
    FAILS(gpumat_dot(s, a.view, out.view, GPUMAT_OVER(1), out.view), GPUMAT_INVALID, "[2, 200]");
    EXPECT_BYTES(out, ((int8_t[]){5, 6}));
    test_array_destroy(a), test_array_destroy(structs), test_array_destroy(out);
}
