/* Searchsorted and unique. */
#include "support/keys.h"

#define S GPUMAT_SHAPE

static test_array sorted_keys(gpumat_dtype dtype, gpumat_shape shape, test_layout layout)
{
    const test_array keys = test_random_keys(dtype, shape, layout);
    test_value *values = test_array_read(keys);
    const size_t length = (size_t)shape.extent[shape.rank - 1];
    test_ranked *row = test_alloc(length, sizeof *row);
    for (size_t first = 0; first < keys.count; first += length) {
        test_rank_keys(row, values + first, length, 1, false);
        for (size_t k = 0; k < length; k++) values[first + k].real = row[k].key;
    }
    test_array_write(keys, values);
    return keys;
}

static void check_search(gpumat_dtype dtype, gpumat_shape sorted_shape, gpumat_shape shape,
                         test_layout layout)
{
    const test_array sorted = sorted_keys(dtype, sorted_shape, layout);
    const test_array values = test_random_keys(dtype, shape, layout);
    const test_array indices =
        test_array_create(layout == TEST_ROW_MAJOR ? GPUMAT_I64 : GPUMAT_I32, shape, layout);
    const test_value *keys = test_array_read(sorted), *sought = test_array_read(values);
    const size_t length = (size_t)sorted_shape.extent[sorted_shape.rank - 1];
    const size_t per_row =
        sorted_shape.rank == 1 ? values.count : (size_t)shape.extent[shape.rank - 1];
    for (int side = GPUMAT_SEARCH_LEFT; side <= GPUMAT_SEARCH_RIGHT; side++) {
        test_value *wanted = test_alloc(values.count, sizeof *wanted);
        for (size_t k = 0; k < values.count; k++)
            for (size_t j = 0; j < length; j++)
                wanted[k].real +=
                    test_compare_keys(keys[k / per_row * length + j].real, sought[k].real) < side;
        OK(gpumat_searchsorted(test_stream(), sorted.view, values.view, (gpumat_search_side)side,
                               indices.view));
        EXPECT_VALUES(indices, wanted);
    }
    test_array_destroy(sorted), test_array_destroy(values), test_array_destroy(indices);
}

TEST(searches_of_every_real_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++)
        check_search(dtype, S(75), S(3, 33), TEST_ROW_MAJOR);
}

TEST(searches_of_any_view_length_and_batch)
{
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++)
        check_search(GPUMAT_F32, S(2, 3, i), S(2, 3, 9), test_layout_at(i));
    check_search(GPUMAT_F64, S(3, 257), S(3, 601), TEST_ROW_MAJOR);
    check_search(GPUMAT_F32, S(8), GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    check_search(GPUMAT_F32, S(8), S(0, 2), TEST_ROW_MAJOR);
}

static void check_unique(gpumat_dtype dtype, gpumat_shape shape, int64_t capacity,
                         test_layout layout)
{
    const gpumat_dtype whole = layout == TEST_ROW_MAJOR ? GPUMAT_I64 : GPUMAT_I32;
    const test_array input = test_random_keys(dtype, shape, layout);
    const test_array values = test_array_create(dtype, S(capacity), layout);
    const test_array indices = test_array_create(whole, S(capacity), layout);
    const test_array counts = test_array_create(whole, S(capacity), layout);
    const test_array inverse = test_array_create(whole, shape, layout);
    const test_array count = test_array_create(whole, GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
    test_value *wanted_values = test_array_randomise(values);
    test_value *wanted_indices = test_array_randomise(indices);
    test_value *wanted_counts = test_alloc(counts.count, sizeof(test_value));
    test_value *wanted_inverse = test_alloc(input.count, sizeof(test_value));

    test_ranked *ranked = test_alloc(input.count, sizeof *ranked);
    test_rank_keys(ranked, test_array_read(input), input.count, 1, false);
    int64_t run = -1;
    for (size_t k = 0; k < input.count; k++) {
        const bool is_head = k == 0 || test_compare_keys(ranked[k - 1].key, ranked[k].key) != 0;
        run += is_head;
        wanted_inverse[ranked[k].index].real = (long double)run;
        if (run < capacity) wanted_counts[run].real++;
        if (run >= capacity || !is_head) continue;
        wanted_values[run].real = ranked[k].key;
        wanted_indices[run].real = (long double)ranked[k].index;
    }

    const gpumat_unique_extras extras = {sizeof extras, indices.view, inverse.view, counts.view};
    OK(gpumat_unique(test_stream(), input.view, &extras, values.view, count.view));
    EXPECT_VALUES(values, wanted_values);
    EXPECT_VALUES(indices, wanted_indices);
    EXPECT_VALUES(inverse, wanted_inverse);
    EXPECT_VALUES(counts, wanted_counts);
    EXPECT_VALUES(count, &(test_value){.real = (long double)(run + 1)});
    const test_array all[] = {input, values, indices, counts, inverse, count};
    for (size_t i = 0; i < LENGTH(all); i++) test_array_destroy(all[i]);
}

TEST(unique_with_every_extra)
{
    check_unique(GPUMAT_F32, S(9, 13), 120, TEST_ROW_MAJOR);
    check_unique(GPUMAT_I8, S(9, 13), 30, TEST_TRANSPOSED);
    check_unique(GPUMAT_F32, S(0, 2), 3, TEST_ROW_MAJOR);
    check_unique(GPUMAT_F32, GPUMAT_SCALAR_SHAPE, 0, TEST_ROW_MAJOR);
}

TEST(unique_of_large_arrays_of_every_real_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++)
        if (!test_device_is_slow() || dtype == GPUMAT_F64)
            check_unique(dtype, S(5003), 5003, TEST_ROW_MAJOR);
}

TEST(a_graph_finds_the_distinct_in_place)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I32, S(5), TEST_ROW_MAJOR);
    const test_array count = test_array_create(GPUMAT_I64, S(1), TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_unique(s, x.view, NULL, x.view, count.view));
    OK(gpumat_graph_end(s, &graph));
    test_array_write_bytes(x, (const int32_t[]){4, -1, 4, 9, -1});
    OK(gpumat_graph_launch(s, graph));
    const int32_t wanted[] = {-1, 4, 9, 9, -1};
    EXPECT_BYTES(x, wanted);
    EXPECT_VALUES(count, &(test_value){.real = 3});
    gpumat_graph_destroy(graph), test_array_destroy(x), test_array_destroy(count);
}

TEST(refusals_leave_the_outputs_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I8, S(128), TEST_ROW_MAJOR);
    const test_array y = test_array_create(GPUMAT_I32, S(128), TEST_ROW_MAJOR);
    const test_array z = test_array_create(GPUMAT_I32, S(2, 3), TEST_ROW_MAJOR);
    const gpumat_search_side left = GPUMAT_SEARCH_LEFT;
    const void *before = test_array_randomise_bytes(y);
    FAILS(gpumat_searchsorted(s, x.view, y.view, left, y.view), GPUMAT_INVALID, "i8", "i32");
    FAILS(gpumat_searchsorted(s, x.view, x.view, left, x.view), GPUMAT_INVALID, "hold 128");
    FAILS(gpumat_searchsorted(s, z.view, y.view, left, y.view), GPUMAT_INVALID, "[128]", "[2, 3]");
    FAILS(gpumat_searchsorted(s, y.view, z.view, left, y.view), GPUMAT_INVALID, "shapes differ");
    FAILS(gpumat_searchsorted(s, y.view, y.view, (gpumat_search_side)2, y.view), GPUMAT_INVALID,
          "side is 2");
    FAILS(gpumat_unique(s, x.view, NULL, y.view, NULL), GPUMAT_INVALID, "i8", "i32");
    FAILS(gpumat_unique(s, y.view, NULL, z.view, NULL), GPUMAT_INVALID, "one axis");
    gpumat_unique_extras extras = {.size_bytes = sizeof extras, .counts = y.view};
    FAILS(gpumat_unique(s, z.view, &extras, y.view, NULL), GPUMAT_INVALID,
          "values overlaps counts");
    extras.inverse = x.view;
    FAILS(gpumat_unique(s, z.view, &extras, y.view, NULL), GPUMAT_INVALID,
          "inverse must be [2, 3]");
    EXPECT_BYTES(y, before);
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(z);
}
