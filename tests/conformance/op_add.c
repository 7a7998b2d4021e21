#include "support/arrays.h"

#include <stdlib.h>

static test_value sum_of(gpumat_dtype dtype, test_value a, test_value b)
{
    if (dtype >= GPUMAT_F16)
        return (test_value){(double)a.real + (double)b.real,
                            (double)a.imaginary + (double)b.imaginary};
    if (dtype != GPUMAT_U64) return (test_value){a.real + b.real, 0};
    return (test_value){(uint64_t)a.real + (uint64_t)b.real, 0};
}

static void check_add(gpumat_dtype dtype, gpumat_shape shape, test_layout a_layout,
                      test_layout b_layout, test_layout sum_layout)
{
    const test_array a = test_array_create(dtype, shape, a_layout);
    const test_array b = test_array_create(dtype, shape, b_layout);
    const test_array sum = test_array_create(dtype, shape, sum_layout);
    test_value *wanted = test_array_randomise(a);
    const test_value *right = test_array_randomise(b);
    for (size_t i = 0; i < sum.count; i++) wanted[i] = sum_of(dtype, wanted[i], right[i]);

    OK(gpumat_add(test_stream(), a.view, b.view, sum.view));
    EXPECT_VALUES(sum, wanted);
    test_array_destroy(a), test_array_destroy(b), test_array_destroy(sum);
}

/* For sizes at which wide values would take too long. The sums are exact, and all different. */
static void check_large_add(gpumat_shape shape, test_layout input_layout, test_layout sum_layout)
{
    const test_array a = test_array_create(GPUMAT_F32, shape, input_layout);
    const test_array sum = test_array_create(GPUMAT_F32, shape, sum_layout);
    float *values = test_alloc(sum.count, sizeof *values);
    for (size_t i = 0; i < sum.count; i++) values[i] = (float)(i % 1021);
    test_array_write_bytes(a, values);
    for (size_t i = 0; i < sum.count; i++) values[i] = (float)(i - i % 1021);
    gpumat_array *b;
    OK(gpumat_array_from_host(test_stream(), GPUMAT_F32, shape, values, sum.count * sizeof *values,
                              &b));
    for (size_t i = 0; i < sum.count; i++) values[i] = (float)i;

    OK(gpumat_add(test_stream(), a.view, b, sum.view));
    EXPECT_BYTES(sum, values);
    test_array_destroy(a), gpumat_array_destroy(b), test_array_destroy(sum);
}

TEST_EACH(every_type, TEST_DTYPE_COUNT)
{
    const gpumat_dtype dtype = test_dtype_at(_i);
    check_add(dtype, GPUMAT_SHAPE(1031), TEST_ROW_MAJOR, TEST_OFFSET, TEST_ROW_MAJOR);
    check_add(dtype, GPUMAT_SHAPE(5, 70), TEST_PADDED, TEST_ROW_MAJOR, TEST_PADDED);
    check_add(dtype, GPUMAT_SHAPE(3, 9, 11), TEST_STEPPED, TEST_COLUMN_MAJOR, TEST_REVERSED);
}

TEST(every_mix_of_layouts)
{
    for (int mix = 0; mix < TEST_LAYOUT_COUNT * TEST_LAYOUT_COUNT; mix++) {
        const int a = mix % TEST_LAYOUT_COUNT, b = mix / TEST_LAYOUT_COUNT;
        check_add(GPUMAT_F32, GPUMAT_SHAPE(19, 37), test_layout_at(a), test_layout_at(b),
                  test_layout_at(2 * a + 6 * b));
    }
}

TEST(every_rank_and_empty_arrays)
{
    const gpumat_shape shapes[] = {GPUMAT_SCALAR_SHAPE,
                                   GPUMAT_SHAPE(1),
                                   GPUMAT_SHAPE(1031),
                                   GPUMAT_SHAPE(2, 3),
                                   GPUMAT_SHAPE(0),
                                   GPUMAT_SHAPE(3, 0, 2),
                                   GPUMAT_SHAPE(4, 1, 5, 1),
                                   GPUMAT_SHAPE(2, 3, 2, 4, 3),
                                   GPUMAT_SHAPE(2, 3, 2, 2, 3, 2, 2, 3)};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        check_add(GPUMAT_F32, shapes[i], TEST_ROW_MAJOR, TEST_ROW_MAJOR, TEST_ROW_MAJOR);
        check_add(GPUMAT_F32, shapes[i], TEST_COLUMN_MAJOR, TEST_REVERSED, TEST_PADDED);
        check_add(GPUMAT_COMPLEX64, shapes[i], TEST_COLUMN_MAJOR, TEST_PADDED, TEST_REVERSED);
    }
}

/* This also runs with GPUMAT_TAILOR=1, which has kernels for such ranks. */
TEST(rows_under_many_axes)
{
    check_add(GPUMAT_F32, GPUMAT_SHAPE(2, 3, 2, 19), TEST_STEPPED, TEST_REVERSED, TEST_PADDED);
    check_add(GPUMAT_F32, GPUMAT_SHAPE(2, 3, 2, 3, 19), TEST_COLUMN_MAJOR, TEST_PADDED,
              TEST_ROW_MAJOR);
}

TEST(4096_by_4096)
{
    check_large_add(GPUMAT_SHAPE(4096, 4096), TEST_ROW_MAJOR, TEST_ROW_MAJOR);
}

/* Large enough for threads, and ragged for every vector and tile. */
TEST_EACH(large_views, TEST_LAYOUT_COUNT)
{
    const gpumat_shape shape =
        test_device_is_slow() ? GPUMAT_SHAPE(67, 131) : GPUMAT_SHAPE(1031, 1033);
    check_large_add(shape, test_layout_at(_i), _i % 2 ? TEST_OFFSET : TEST_PADDED);
}

TEST(long_thin_extents)
{
    check_large_add(GPUMAT_SHAPE(70000, 1), TEST_PADDED, TEST_ROW_MAJOR);
    check_large_add(GPUMAT_SHAPE(1, 70000), TEST_ROW_MAJOR, TEST_STEPPED);
    check_large_add(GPUMAT_SHAPE(test_device_is_slow() ? 70000 : 5000000, 2), TEST_COLUMN_MAJOR,
                    TEST_ROW_MAJOR);
}

TEST(broadcast_inputs)
{
    const gpumat_shape shape = GPUMAT_SHAPE(21, 34);
    const test_array row = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(34), TEST_ROW_MAJOR);
    const test_array column = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(21, 1), TEST_PADDED);
    const test_array sum = test_array_create(GPUMAT_I32, shape, TEST_ROW_MAJOR);
    const test_value *across = test_array_randomise(row), *down = test_array_randomise(column);
    test_value *wanted = test_alloc(sum.count, sizeof *wanted);
    gpumat_array *rows, *columns;
    OK(gpumat_array_broadcast(row.view, shape, &rows));
    OK(gpumat_array_broadcast(column.view, shape, &columns));

    OK(gpumat_add(test_stream(), rows, columns, sum.view));
    OK(gpumat_add(test_stream(), sum.view, rows, sum.view));
    for (size_t i = 0; i < sum.count; i++)
        wanted[i].real = 2 * across[i % 34].real + down[i / 34].real;
    EXPECT_VALUES(sum, wanted);
    gpumat_array_destroy(rows), gpumat_array_destroy(columns);
    test_array_destroy(row), test_array_destroy(column), test_array_destroy(sum);
}

TEST(a_matrix_plus_its_own_transpose)
{
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(100, 100), TEST_ROW_MAJOR);
    const test_value *before = test_array_randomise(x);
    test_value *wanted = test_alloc(x.count, sizeof *wanted);
    for (size_t i = 0; i < x.count; i++)
        wanted[i] = sum_of(GPUMAT_F32, before[i], before[i % 100 * 100 + i / 100]);
    gpumat_array *turned;
    OK(gpumat_array_transpose(x.view, &turned));

    OK(gpumat_add(test_stream(), x.view, turned, x.view));
    EXPECT_VALUES(x, wanted);
    gpumat_array_destroy(turned), test_array_destroy(x);
}

TEST(the_same_or_interleaved_elements_take_no_temporary)
{
    const test_array x = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(500, 2), TEST_ROW_MAJOR);
    test_value *wanted = test_array_randomise(x);
    for (size_t i = 0; i < x.count; i += 2) wanted[i].real += wanted[i + 1].real;
    gpumat_array *even, *odd;
    OK(gpumat_array_select(x.view, 1, 0, &even));
    OK(gpumat_array_select(x.view, 1, 1, &odd));

    const uint64_t requests = test_request_count();
    OK(gpumat_add(test_stream(), even, odd, even));
    ck_assert_uint_eq(test_request_count(), requests);
    EXPECT_VALUES(x, wanted);
    gpumat_array_destroy(even), gpumat_array_destroy(odd), test_array_destroy(x);
}

TEST(refusals_leave_the_sum_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array sum = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 3), TEST_ROW_MAJOR);
    const test_array tall = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3, 2), TEST_ROW_MAJOR);
    const test_array whole = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(2, 3), TEST_ROW_MAJOR);
    const test_array structs = test_array_create_opaque(4, GPUMAT_SHAPE(2, 3), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(sum);
    gpumat_array *repeated;
    OK(gpumat_array_broadcast(sum.view, GPUMAT_SHAPE(2, 2, 3), &repeated));

    FAILS(gpumat_add(s, sum.view, tall.view, sum.view), GPUMAT_INVALID, "[2, 3]", "[3, 2]");
    FAILS(gpumat_add(s, tall.view, tall.view, sum.view), GPUMAT_INVALID, "sum is [2, 3]");
    FAILS(gpumat_add(s, sum.view, whole.view, sum.view), GPUMAT_INVALID, "a is f32", "b is i32");
    FAILS(gpumat_add(s, whole.view, whole.view, sum.view), GPUMAT_INVALID, "sum is f32");
    FAILS(gpumat_add(s, structs.view, structs.view, structs.view), GPUMAT_INVALID, "opaque");
    FAILS(gpumat_add(s, repeated, repeated, repeated), GPUMAT_INVALID, "add", "sum");
    FAILS(gpumat_add(s, sum.view, NULL, sum.view), GPUMAT_INVALID, "b is NULL");
    FAILS(gpumat_add(NULL, sum.view, sum.view, sum.view), GPUMAT_INVALID, "stream is NULL");
    EXPECT_BYTES(sum, before);
    gpumat_array_destroy(repeated);
    test_array_destroy(sum), test_array_destroy(tall);
    test_array_destroy(whole), test_array_destroy(structs);
}

TEST(more_than_2_to_the_31_bytes)
{
    if (!getenv("GPUMAT_TEST_LARGE")) test_skip("set GPUMAT_TEST_LARGE=1 to use 2 GiB of memory");
    const int64_t count = (INT64_C(1) << 31) + 1031;
    if (gpumat_runtime_device(test_runtime())->largest_allocation_bytes < (uint64_t)count ||
        test_device_is_simulated())
        test_skip("the device is too small or too slow for 2 GiB");

    gpumat_stream *s = test_stream();
    gpumat_array *x, *tail;
    uint8_t last[2000], wanted[sizeof last];
    for (size_t i = 0; i < sizeof last; i++) last[i] = (uint8_t)i, wanted[i] = (uint8_t)(2 * i);
    OK(gpumat_array_create(s, GPUMAT_U8, GPUMAT_SHAPE(count), &x));
    OK(gpumat_array_slice(x, 0, count - (int64_t)sizeof last, count, 1, &tail));
    OK(gpumat_clear(s, x));
    OK(gpumat_upload(s, last, sizeof last, NULL, tail));
    OK(gpumat_add(s, x, x, x));
    OK(gpumat_array_to_host(s, tail, last, sizeof last));
    ck_assert_mem_eq(last, wanted, sizeof last);
    gpumat_array_destroy(x), gpumat_array_destroy(tail);
}
