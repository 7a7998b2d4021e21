#include "support/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The stable order along an axis: as indices, and as positions among all the elements. */
typedef struct ordering {
    test_value *indices;
    size_t *sources;
} ordering;

static ordering reference_order(test_array array, const test_value *keys, int32_t axis)
{
    const gpumat_shape shape = gpumat_array_shape(array.view);
    const size_t length = (size_t)shape.extent[axis];
    size_t step = 1;
    for (int32_t later = axis + 1; later < shape.rank; later++) step *= (size_t)shape.extent[later];
    const ordering order = {test_alloc(array.count, sizeof(test_value)),
                            test_alloc(array.count, sizeof(size_t))};
    test_ranked *row = test_alloc(length, sizeof *row);
    for (size_t number = 0; number * length < array.count; number++) {
        const size_t first = number / step * step * length + number % step;
        test_rank_keys(row, keys + first, length, step, false);
        for (size_t k = 0; k < length; k++) {
            order.indices[first + k * step].real = (long double)row[k].index;
            order.sources[first + k * step] = first + (size_t)row[k].index * step;
        }
    }
    return order;
}

static void *permuted(const void *elements, size_t item_bytes, size_t count, ordering order)
{
    char *result = test_alloc(count, item_bytes);
    for (size_t k = 0; k < count; k++)
        memcpy(result + k * item_bytes, (const char *)elements + order.sources[k] * item_bytes,
               item_bytes);
    return result;
}

/* Checks sort and argsort of keys that have been written, and destroys them. */
static void check_sorts(test_array keys, int32_t axis, test_layout output_layout)
{
    const gpumat_shape shape = gpumat_array_shape(keys.view);
    const test_value *values = test_array_read(keys);
    const ordering order = reference_order(keys, values, axis);
    const test_array sorted = test_array_create(keys.dtype, shape, output_layout);
    const test_array indices = test_array_create(GPUMAT_I64, shape, output_layout);
    OK(gpumat_sort(test_stream(), keys.view, axis, sorted.view));
    OK(gpumat_argsort(test_stream(), keys.view, axis - shape.rank, indices.view));

    const test_value *got = test_array_read(sorted);
    for (size_t k = 0; k < keys.count; k++) {
        const long double wanted = values[order.sources[k]].real;
        EXPECT(got[k].real == wanted || (isnan(got[k].real) && isnan(wanted)),
               "element %zu of %zu is %Lg, not %Lg", k, keys.count, got[k].real, wanted);
    }
    EXPECT_VALUES(indices, order.indices);
    test_array_destroy(keys), test_array_destroy(sorted), test_array_destroy(indices);
}

static void check_random(gpumat_dtype dtype, gpumat_shape shape)
{
    check_sorts(test_random_keys(dtype, shape, TEST_ROW_MAJOR), shape.rank - 1, TEST_ROW_MAJOR);
}

TEST(nan_goes_last)
{
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(4), TEST_ROW_MAJOR);
    test_array_write_bytes(x, (const float[]){3, NAN, -INFINITY, 1});
    OK(gpumat_sort(test_stream(), x.view, 0, x.view));
    const float wanted[] = {-INFINITY, 1, 3, NAN};
    EXPECT_BYTES(x, wanted);
    test_array_destroy(x);
}

TEST(every_real_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++)
        check_random(dtype, GPUMAT_SHAPE(5, 67));
}

TEST(rows_longer_than_a_tile)
{
    check_random(GPUMAT_I8, GPUMAT_SHAPE(2, 3901));
    check_random(GPUMAT_F16, GPUMAT_SHAPE(3901));
}

/* A CPU counts these. */
TEST(large_rows_of_narrow_types)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++) {
        if (gpumat_dtype_bytes(dtype) == 1) check_random(dtype, GPUMAT_SHAPE(3, 517));
        if (gpumat_dtype_bytes(dtype) == 2)
            check_random(dtype, GPUMAT_SHAPE(test_device_is_slow() ? 4001 : 131081));
    }
}

TEST(large_rows_of_wide_types)
{
    check_random(GPUMAT_F32, GPUMAT_SHAPE(2, 8001));
    check_random(GPUMAT_F64, GPUMAT_SHAPE(5003));
    check_random(GPUMAT_I64, GPUMAT_SHAPE(2400));
}

TEST(large_counts_of_rows_and_lengths_at_each_edge)
{
    static const int64_t lengths[] = {1, 2, 7, 8, 9, 33, 129, 512, 513, 1920, 1921, 3840, 3841};
    for (size_t i = 0; i < LENGTH(lengths); i++)
        check_random(GPUMAT_U32, GPUMAT_SHAPE(1 + 4500 / lengths[i], lengths[i]));
    if (!test_device_is_slow()) check_random(GPUMAT_U16, GPUMAT_SHAPE(13, 12001));
}

enum { UNIFORM, ASCENDING, DESCENDING, CONSTANT, FEW_VALUES, CLUSTERS, ONE_FALL, PATTERN_COUNT };

static uint64_t patterned(int pattern, uint64_t k, uint64_t count)
{
    switch (pattern) {
    case UNIFORM: return test_random();
    case ASCENDING: return k;
    case DESCENDING: return count - k;
    case CONSTANT: return 7;
    case FEW_VALUES: return test_random() % 3;
    case CLUSTERS: return test_random() % 3 << 62 | test_random() >> (40 + k % 20);
    default: return (k + count / 2) % count;
    }
}

/* Long enough for threads to share a row, and for a row to have many segments. */
TEST(large_rows_of_every_pattern)
{
    const int64_t count = test_device_is_slow() ? 4700 : 40000;
    uint64_t *elements = test_alloc((size_t)count, sizeof *elements);
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        if (test_device_is_slow() && pattern != CLUSTERS) continue;
        const test_array keys = test_array_create(GPUMAT_U64, GPUMAT_SHAPE(count), TEST_ROW_MAJOR);
        for (int64_t k = 0; k < count; k++)
            elements[k] = patterned(pattern, (uint64_t)k, (uint64_t)count);
        test_array_write_bytes(keys, elements);
        check_sorts(keys, 0, TEST_ROW_MAJOR);
    }
    check_random(GPUMAT_F32, GPUMAT_SHAPE(test_device_is_slow() ? 20000 : 150001));
}

/* On cpu, each length has its own mix of whole and partial vectors. */
TEST(rows_of_many_lengths)
{
    if (!test_backend_is("cpu")) test_skip("the lengths at this route's edges are tried above");
    for (int64_t length = 2; length < 700; length += 1 + length / 24) {
        check_random(GPUMAT_F32, GPUMAT_SHAPE(3, length));
        check_random(length % 2 ? GPUMAT_F64 : GPUMAT_U8, GPUMAT_SHAPE(2, length));
    }
}

TEST(large_rows_that_never_rise_keep_their_ties_in_order)
{
    const int64_t count = test_device_is_slow() ? 700 : 33000;
    float *elements = test_alloc((size_t)count, sizeof *elements);
    for (int64_t k = 0; k < count; k++) {
        const int64_t step = k < count / 2 ? count / 2 / 7 - k / 7 : k < count - 9 ? 0 : -1;
        elements[k] = k < 3 ? NAN : step == 0 && k % 2 ? -0.0F : (float)step;
    }
    const test_array keys = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(count), TEST_ROW_MAJOR);
    test_array_write_bytes(keys, elements);
    check_sorts(keys, 0, TEST_ROW_MAJOR);
}

TEST(any_view_along_any_axis)
{
    for (int i = 0; i < TEST_LAYOUT_COUNT; i++)
        check_sorts(test_random_keys(GPUMAT_F32, GPUMAT_SHAPE(5, 3, 9), test_layout_at(i)), i % 3,
                    test_layout_at(i + 3));
    check_random(GPUMAT_F32, GPUMAT_SHAPE(3, 0));
    check_random(GPUMAT_F32, GPUMAT_SHAPE(0, 3));
}

TEST(by_key_keeps_every_bit_and_the_order_of_ties)
{
    const gpumat_shape shape = GPUMAT_SHAPE(70, 3);
    const test_array keys = test_random_keys(GPUMAT_F32, shape, TEST_PADDED);
    const test_array values = test_array_create_opaque(12, shape, TEST_COLUMN_MAJOR);
    const test_array moved = test_array_create_opaque(12, shape, TEST_ROW_MAJOR);
    const ordering order = reference_order(keys, test_array_read(keys), 0);
    const void *wanted_keys = permuted(test_array_read_bytes(keys), 4, keys.count, order);
    const void *wanted = permuted(test_array_randomise_bytes(values), 12, keys.count, order);

    OK(gpumat_sort_by_key(test_stream(), keys.view, values.view, 0, NULL, moved.view));
    EXPECT_BYTES(moved, wanted);
    OK(gpumat_sort_by_key(test_stream(), keys.view, values.view, 0, keys.view, values.view));
    EXPECT_BYTES(keys, wanted_keys);
    EXPECT_BYTES(values, wanted);
    test_array_destroy(keys), test_array_destroy(values), test_array_destroy(moved);
}

static void check_carried(gpumat_dtype key_dtype, gpumat_dtype value_dtype, gpumat_shape shape,
                          test_layout layout)
{
    const test_array keys = test_random_keys(key_dtype, shape, layout);
    const test_array values = test_array_create(value_dtype, shape, layout);
    const test_array moved = test_array_create(value_dtype, shape, TEST_ROW_MAJOR);
    const ordering order = reference_order(keys, test_array_read(keys), shape.rank - 1);
    const void *wanted_keys =
        permuted(test_array_read_bytes(keys), keys.item_bytes, keys.count, order);
    const void *wanted =
        permuted(test_array_randomise_bytes(values), values.item_bytes, keys.count, order);

    OK(gpumat_sort_by_key(test_stream(), keys.view, values.view, -1, NULL, moved.view));
    EXPECT_BYTES(moved, wanted);
    OK(gpumat_sort_by_key(test_stream(), keys.view, values.view, -1, keys.view, values.view));
    EXPECT_BYTES(keys, wanted_keys);
    EXPECT_BYTES(values, wanted);
    test_array_destroy(keys), test_array_destroy(values), test_array_destroy(moved);
}

/* Short rows, and long ones that take one pass, two and four. */
TEST(by_key_carries_values_of_each_size)
{
    check_carried(GPUMAT_F32, GPUMAT_I16, GPUMAT_SHAPE(5, 67), TEST_ROW_MAJOR);
    check_carried(GPUMAT_I64, GPUMAT_COMPLEX64, GPUMAT_SHAPE(5, 67), TEST_PADDED);
    check_carried(GPUMAT_I8, GPUMAT_I64, GPUMAT_SHAPE(2, 3901), TEST_ROW_MAJOR);
    check_carried(GPUMAT_F16, GPUMAT_U8, GPUMAT_SHAPE(3901), TEST_REVERSED);
    check_carried(GPUMAT_F32, GPUMAT_U32, GPUMAT_SHAPE(3901), TEST_ROW_MAJOR);
}

TEST(outputs_may_overlap_the_inputs)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(5), TEST_ROW_MAJOR);
    const test_array y = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(5), TEST_ROW_MAJOR);
    gpumat_array *head, *tail;
    OK(gpumat_array_slice(x.view, 0, 0, 4, 1, &head));
    OK(gpumat_array_slice(x.view, 0, 1, 5, 1, &tail));
    test_array_write_bytes(x, (const int32_t[]){9, -4, 7, 2, 0});
    test_array_write_bytes(y, (const int32_t[]){10, 11, 12, 13, 14});

    OK(gpumat_sort(s, head, 0, tail));
    EXPECT_BYTES(x, ((const int32_t[]){9, -4, 2, 7, 9}));
    OK(gpumat_sort_by_key(s, x.view, y.view, 0, y.view, x.view));
    EXPECT_BYTES(y, ((const int32_t[]){-4, 2, 7, 9, 9}));
    EXPECT_BYTES(x, ((const int32_t[]){11, 12, 13, 10, 14}));
    OK(gpumat_argsort(s, x.view, 0, x.view));
    EXPECT_BYTES(x, ((const int32_t[]){3, 0, 1, 2, 4}));
    gpumat_array_destroy(head), gpumat_array_destroy(tail);
    test_array_destroy(x), test_array_destroy(y);
}

TEST(a_graph_sorts_anew_at_each_launch)
{
    gpumat_stream *s = test_stream();
    const test_array keys = test_array_create(GPUMAT_U8, GPUMAT_SHAPE(4000), TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_sort(s, keys.view, 0, keys.view));
    OK(gpumat_graph_end(s, &graph));
    for (int launch = 0; launch < 2; launch++) {
        const test_value *values = test_array_randomise(keys);
        OK(gpumat_graph_launch(s, graph));
        EXPECT_VALUES(
            keys, permuted(values, sizeof *values, keys.count, reference_order(keys, values, 0)));
    }
    gpumat_graph_destroy(graph), test_array_destroy(keys);
}

TEST(refusals_leave_the_outputs_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(129), TEST_ROW_MAJOR);
    const test_array bytes = test_array_create(GPUMAT_I8, GPUMAT_SHAPE(129), TEST_ROW_MAJOR);
    const test_array pairs = test_array_create(GPUMAT_COMPLEX64, GPUMAT_SHAPE(2), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(x);

    FAILS(gpumat_sort(s, pairs.view, 0, pairs.view), GPUMAT_INVALID, "real type", "complex64");
    FAILS(gpumat_sort(s, x.view, 1, x.view), GPUMAT_INVALID, "sort", "axis 1");
    FAILS(gpumat_sort(s, bytes.view, 0, x.view), GPUMAT_INVALID, "i8", "f32");
    FAILS(gpumat_sort(s, NULL, 0, x.view), GPUMAT_INVALID, "keys is NULL");
    FAILS(gpumat_argsort(s, bytes.view, 0, x.view), GPUMAT_INVALID, "integer type", "f32");
    FAILS(gpumat_argsort(s, x.view, 0, bytes.view), GPUMAT_INVALID, "129 keys", "i8");
    FAILS(gpumat_sort_by_key(s, x.view, pairs.view, 0, x.view, pairs.view), GPUMAT_INVALID, "[129]",
          "[2]");
    FAILS(gpumat_sort_by_key(s, x.view, x.view, 0, x.view, x.view), GPUMAT_INVALID, "overlaps");
    EXPECT_BYTES(x, before);
    test_array_destroy(x), test_array_destroy(bytes), test_array_destroy(pairs);
}
