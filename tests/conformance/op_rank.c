/* Top-k, quantile and median. */
#include "support/keys.h"

#include <math.h>
#include <string.h>

#define S GPUMAT_SHAPE

/* The rows along one axis. */
typedef struct rows {
    size_t count, length, step;
} rows;

static rows rows_of(test_array array, int32_t axis)
{
    const gpumat_shape shape = gpumat_array_shape(array.view);
    rows r = {1, (size_t)shape.extent[axis], 1};
    for (int32_t other = 0; other < shape.rank; other++) {
        if (other != axis) r.count *= (size_t)shape.extent[other];
        if (other > axis) r.step *= (size_t)shape.extent[other];
    }
    return r;
}

static size_t start_of(rows r, size_t row, size_t length)
{
    return row / r.step * r.step * length + row % r.step;
}

static gpumat_shape resized(test_array array, int32_t axis, int64_t extent)
{
    gpumat_shape shape = gpumat_array_shape(array.view);
    shape.extent[axis] = extent;
    return shape;
}

static void expect_top(test_array keys, int32_t axis, bool smallest, test_array values,
                       test_array indices)
{
    const rows r = rows_of(keys, axis);
    const size_t k = (size_t)gpumat_array_extent(values.view, axis), bytes = keys.item_bytes;
    const test_value *given = test_array_read(keys);
    const char *bits = test_array_read_bytes(keys);
    char *wanted_bits = test_alloc(values.count, bytes);
    test_value *wanted_indices = test_alloc(values.count, sizeof(test_value));
    test_ranked *ranked = test_alloc(r.length, sizeof *ranked);
    for (size_t row = 0; row < r.count; row++) {
        const size_t first = start_of(r, row, r.length);
        test_rank_keys(ranked, given + first, r.length, r.step, !smallest);
        for (size_t i = 0, at = start_of(r, row, k); i < k; i++, at += r.step) {
            wanted_indices[at].real = (long double)ranked[i].index;
            memcpy(wanted_bits + at * bytes,
                   bits + (first + (size_t)ranked[i].index * r.step) * bytes, bytes);
        }
    }
    EXPECT_VALUES(indices, wanted_indices);
    EXPECT_BYTES(values, wanted_bits);
}

static void check_top(test_array keys, int32_t axis, int64_t k, bool smallest, test_layout layout)
{
    const gpumat_shape shape = resized(keys, axis, k);
    const test_array values = test_array_create(keys.dtype, shape, layout);
    const test_array indices =
        test_array_create(layout == TEST_ROW_MAJOR ? GPUMAT_I64 : GPUMAT_I32, shape, layout);
    const gpumat_topk_options options = {sizeof options, smallest};
    OK(gpumat_topk(test_stream(), keys.view, k, axis - shape.rank, &options, values.view,
                   indices.view));
    expect_top(keys, axis, smallest, values, indices);
    test_array_destroy(values), test_array_destroy(indices);
}

/* A q below 0 stands for the median. The keys are finite or NaN. */
static void check_quantile(test_array keys, int32_t axis, double q, test_layout layout)
{
    if (!test_can_compute(keys.dtype)) return;
    const gpumat_dtype dtype =
        keys.item_bytes == 8 && test_can_compute(GPUMAT_F64) ? GPUMAT_F64 : GPUMAT_F32;
    const test_array output = test_array_create(dtype, resized(keys, axis, 1), layout);
    OK(q < 0 ? gpumat_median(test_stream(), keys.view, GPUMAT_OVER(axis), output.view)
             : gpumat_quantile(test_stream(), keys.view, q, GPUMAT_OVER(axis), output.view));

    const rows r = rows_of(keys, axis);
    const test_value *given = test_array_read(keys), *got = test_array_read(output);
    const double place = (q < 0 ? 0.5 : q) * (double)(r.length - 1);
    const size_t rank = (size_t)place;
    test_ranked *ranked = test_alloc(r.length, sizeof *ranked);
    for (size_t row = 0; row < r.count; row++) {
        test_rank_keys(ranked, given + start_of(r, row, r.length), r.length, r.step, false);
        const long double lower = ranked[rank].key,
                          upper = ranked[rank + (rank + 1 < r.length)].key;
        const long double wanted = lower + (upper - lower) * (place - (double)rank);
        const long double error =
            (dtype == GPUMAT_F64 ? 0x1p-51 : 0x1p-22) * (fabsl(lower) + fabsl(upper));
        EXPECT(isnan(ranked[r.length - 1].key) ? isnan(got[row].real)
                                               : fabsl(got[row].real - wanted) <= error,
               "quantile %g of row %zu, of %zu %s, is %Lg, not %Lg", q, row, r.length,
               gpumat_dtype_name(keys.dtype), got[row].real, wanted);
    }
    test_array_destroy(output);
}

static void check_both(gpumat_dtype dtype, gpumat_shape shape, int64_t k)
{
    const test_array keys = test_random_keys(dtype, shape, TEST_ROW_MAJOR);
    check_top(keys, shape.rank - 1, k, test_random() % 2, TEST_ROW_MAJOR);
    test_array_randomise(keys);
    check_quantile(keys, shape.rank - 1, test_uniform(-0.3, 1), TEST_ROW_MAJOR);
    test_array_destroy(keys);
}

TEST(nan_is_largest_and_ties_go_by_position)
{
    const test_array x = test_array_create(GPUMAT_F32, S(7), TEST_ROW_MAJOR);
    const test_array top = test_array_create(GPUMAT_I64, S(6), TEST_ROW_MAJOR);
    test_array_write_bytes(x, (const float[]){-0.0f, 3, -NAN, 0, 3, -1, INFINITY});
    OK(gpumat_topk(test_stream(), x.view, 6, 0, NULL, NULL, top.view));
    const int64_t wanted[] = {2, 6, 1, 4, 0, 3};
    EXPECT_BYTES(top, wanted);
    test_array_destroy(x), test_array_destroy(top);
}

TEST(every_real_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++) {
        check_both(dtype, S(3, 23), 5);
        check_both(dtype, S(701), 7);
    }
}

TEST(rows_that_groups_share)
{
    check_both(GPUMAT_I8, S(16387), 4);
    check_both(GPUMAT_I8, S(16387), 257);
}

TEST(large_rows_of_each_width)
{
    static const gpumat_dtype dtypes[] = {GPUMAT_F32, GPUMAT_BF16, GPUMAT_I64, GPUMAT_F64};
    for (size_t i = 0; i < LENGTH(dtypes); i++) {
        check_both(dtypes[i], S(2, 20483), 40);
        check_both(dtypes[i], S(17001), 1000);
    }
    if (test_device_is_slow()) return;
    check_both(GPUMAT_F32, S(300007), 256);
    check_both(GPUMAT_F64, S(150001), 20000);
    check_both(GPUMAT_U16, S(40, 9001), 300);
}

TEST(large_counts_of_rows_and_lengths_at_each_edge)
{
    static const int64_t lengths[] = {1,   2,   15,  16,  17,  64,   65,
                                      128, 129, 255, 256, 257, 4096, 4097};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        const gpumat_shape shape = S(1 + 1100 / lengths[i], lengths[i]);
        check_both(GPUMAT_F32, shape, 1);
        check_both(GPUMAT_U64, shape, lengths[i]);
    }
}

enum { ASCENDING, DESCENDING, CONSTANT, TWO_HALVES, FEW_VALUES, PERIODIC, PATTERN_COUNT };

static int64_t patterned(int pattern, int64_t k, int64_t count)
{
    switch (pattern) {
    case ASCENDING: return k;
    case DESCENDING: return -k;
    case CONSTANT: return INT32_MAX;
    case TWO_HALVES: return k < count / 2 ? INT32_MIN : INT32_MAX;
    case FEW_VALUES: return (int64_t)(test_random() % 5);
    default: return k % 64;
    }
}

TEST_EACH(large_rows_in_patterns, PATTERN_COUNT)
{
    const int64_t lengths[] = {300, test_device_is_slow() ? 16400 : 70000};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        const test_array keys = test_array_create(GPUMAT_I32, S(lengths[i]), TEST_ROW_MAJOR);
        int32_t *elements = test_alloc(keys.count, sizeof *elements);
        for (int64_t k = 0; k < lengths[i]; k++)
            elements[k] = (int32_t)patterned(_i, k, lengths[i]);
        test_array_write_bytes(keys, elements);
        check_top(keys, 0, 3, false, TEST_ROW_MAJOR);
        check_top(keys, 0, 100, true, TEST_ROW_MAJOR);
        check_top(keys, 0, lengths[i] - 9, _i % 2, TEST_ROW_MAJOR);
        static const double qs[] = {-1, 0, 0.4, 1};
        for (size_t q = 0; q < LENGTH(qs); q++) check_quantile(keys, 0, qs[q], TEST_ROW_MAJOR);
        test_array_destroy(keys);
    }
}

TEST(any_view_and_axis)
{
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++) {
        const test_array keys = test_array_create(GPUMAT_F32, S(5, 4, 6), test_layout_at(i));
        test_array_randomise(keys);
        check_top(keys, (int32_t)(i % 3), 3, false, test_layout_at(i + 2));
        check_quantile(keys, (int32_t)(i % 3), 0.3, test_layout_at(i + 3));
        test_array_destroy(keys);
    }
}

TEST(quantiles_over_several_axes_and_of_special_values)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, S(2, 3, 2), TEST_COLUMN_MAJOR);
    const test_array y = test_array_create(GPUMAT_F32, S(3), TEST_ROW_MAJOR);
    const test_array all = test_array_create(GPUMAT_F16, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    test_array_write_bytes(x, (const float[]){1, 8, NAN, 1, 3e38f, 3e38f, 2, 4, 1, 1, INFINITY, 0});
    OK(gpumat_median(s, x.view, GPUMAT_OVER(0, -1), y.view));
    EXPECT_VALUES(y, ((const test_value[]){{3, 0}, {NAN, 0}, {3e38f, 0}}));
    OK(gpumat_quantile(s, x.view, 0, GPUMAT_OVER_ALL, all.view));
    EXPECT_VALUES(all, &(test_value){.real = NAN});

    test_array_write_bytes(y, (const float[]){INFINITY, 1, 2});
    OK(gpumat_median(s, y.view, GPUMAT_OVER_ALL, all.view));
    EXPECT_VALUES(all, &(test_value){.real = 2});
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(all);
}

TEST(outputs_may_overlap_the_input)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, S(5), TEST_ROW_MAJOR);
    gpumat_array *start, *first;
    OK(gpumat_array_slice(x.view, 0, 0, 3, 1, &start));
    OK(gpumat_array_select(x.view, 0, 0, &first));
    test_array_write_bytes(x, (const float[]){1, 5, 2, 4, 3});
    OK(gpumat_topk(s, x.view, 3, 0, NULL, start, NULL));
    OK(gpumat_median(s, x.view, GPUMAT_OVER_ALL, first));
    const float wanted[] = {4, 4, 3, 4, 3};
    EXPECT_BYTES(x, wanted);
    gpumat_array_destroy(start), gpumat_array_destroy(first), test_array_destroy(x);
}

TEST(a_graph_selects_anew_at_each_launch)
{
    gpumat_stream *s = test_stream();
    const test_array logits = test_array_create(GPUMAT_F32, S(1, 900), TEST_ROW_MAJOR);
    const test_array values = test_array_create(GPUMAT_F32, S(1, 9), TEST_ROW_MAJOR);
    const test_array indices = test_array_create(GPUMAT_I64, S(1, 9), TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_topk(s, logits.view, 9, -1, NULL, values.view, indices.view));
    OK(gpumat_graph_end(s, &graph));
    for (int launch = 0; launch < 2; launch++) {
        test_array_randomise(logits);
        OK(gpumat_graph_launch(s, graph));
        expect_top(logits, 1, false, values, indices);
    }
    gpumat_graph_destroy(graph);
    test_array_destroy(logits), test_array_destroy(values), test_array_destroy(indices);
}

TEST(empty_arrays)
{
    gpumat_stream *s = test_stream();
    const test_array none = test_array_create(GPUMAT_F32, S(2, 0), TEST_ROW_MAJOR);
    const test_array two = test_array_create(GPUMAT_F32, S(2), TEST_ROW_MAJOR);
    check_top(none, 1, 0, false, TEST_ROW_MAJOR);
    check_top(none, 0, 2, false, TEST_ROW_MAJOR);
    check_quantile(none, 0, 0.5, TEST_ROW_MAJOR);
    FAILS(gpumat_quantile(s, none.view, 0.5, GPUMAT_OVER(1), two.view), GPUMAT_INVALID, "[2, 0]");
    OK(gpumat_median(s, none.view, GPUMAT_OVER(1), two.view));
    EXPECT_VALUES(two, ((const test_value[]){{NAN, 0}, {NAN, 0}}));
    test_array_destroy(none), test_array_destroy(two);
}

TEST(refusals_leave_the_outputs_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I8, S(2, 129), TEST_ROW_MAJOR);
    const test_array y = test_array_create(GPUMAT_I8, S(2, 1), TEST_ROW_MAJOR);
    const test_array z = test_array_create(GPUMAT_COMPLEX64, S(2, 1), TEST_ROW_MAJOR);
    const test_array reals = test_array_create(GPUMAT_F32, S(3), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(y);
    FAILS(gpumat_topk(s, x.view, 130, 1, NULL, y.view, NULL), GPUMAT_INVALID, "k is 130", "129");
    FAILS(gpumat_topk(s, x.view, -1, 1, NULL, y.view, NULL), GPUMAT_INVALID, "k is -1");
    FAILS(gpumat_topk(s, x.view, 1, 2, NULL, y.view, NULL), GPUMAT_INVALID, "axis 2");
    FAILS(gpumat_topk(s, x.view, 2, 1, NULL, y.view, NULL), GPUMAT_INVALID, "[2, 2]", "[2, 1]");
    FAILS(gpumat_topk(s, x.view, 1, 1, NULL, NULL, y.view), GPUMAT_INVALID, "hold 128", "i8");
    FAILS(gpumat_topk(s, x.view, 1, 1, NULL, z.view, NULL), GPUMAT_INVALID, "types differ");
    FAILS(gpumat_topk(s, x.view, 1, 1, NULL, NULL, NULL), GPUMAT_INVALID, "both NULL");
    FAILS(gpumat_topk(s, y.view, 1, 1, NULL, y.view, y.view), GPUMAT_INVALID, "overlaps");
    FAILS(gpumat_topk(s, z.view, 1, 1, NULL, NULL, y.view), GPUMAT_INVALID, "real type");
    FAILS(gpumat_quantile(s, x.view, NAN, GPUMAT_OVER(1), y.view), GPUMAT_INVALID, "q is nan");
    FAILS(gpumat_median(s, x.view, GPUMAT_OVER(1), y.view), GPUMAT_INVALID, "float type", "i8");
    FAILS(gpumat_median(s, x.view, GPUMAT_OVER(1), reals.view), GPUMAT_INVALID, "[2]", "[3]");
    FAILS(gpumat_median(s, x.view, GPUMAT_OVER(1, -1), y.view), GPUMAT_INVALID, "twice");
    EXPECT_BYTES(y, before);
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(z), test_array_destroy(reals);
}
