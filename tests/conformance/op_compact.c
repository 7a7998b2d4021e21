/* Nonzero and selection by a mask. */
#include "support/arrays.h"

#include <math.h>
#include <string.h>

#define S GPUMAT_SHAPE

/* Zeros of both signs, and otherwise values that include NaN. */
static void draw_mask(test_array mask, double density)
{
    const bool is_float = gpumat_dtype_is_inexact(mask.dtype);
    test_value *values = test_alloc(mask.count, sizeof *values);
    for (size_t k = 0; k < mask.count; k++) {
        if (test_uniform(0, 1) >= density)
            values[k].real = k % 2 ? -0.0L : 0;
        else if (gpumat_dtype_is_complex(mask.dtype) && k % 2)
            values[k].imaginary = 1;
        else
            values[k].real = is_float && k % 3 == 0 ? NAN : mask.dtype == GPUMAT_BOOL ? 1 : -128;
    }
    test_array_write(mask, values);
}

static test_array random_mask(gpumat_dtype dtype, gpumat_shape shape, test_layout layout,
                              double density)
{
    const test_array mask = test_array_create(dtype, shape, layout);
    draw_mask(mask, density);
    return mask;
}

/* Returns their count. */
static size_t list_set(test_array mask, size_t **out_positions)
{
    const test_value *flags = test_array_read(mask);
    size_t count = 0;
    *out_positions = test_alloc(mask.count, sizeof(size_t));
    for (size_t k = 0; k < mask.count; k++)
        if (flags[k].real != 0 || flags[k].imaginary != 0) (*out_positions)[count++] = k;
    return count;
}

static test_array create_count(test_layout layout)
{
    return test_array_create(layout == TEST_ROW_MAJOR ? GPUMAT_I64 : GPUMAT_I32,
                             GPUMAT_SCALAR_SHAPE, TEST_ROW_MAJOR);
}

static void check_nonzero(test_array mask, int64_t capacity, test_layout layout)
{
    const gpumat_shape shape = gpumat_array_shape(mask.view);
    const test_array count = create_count(layout);
    const test_array indices = test_array_create(count.dtype, S(capacity, shape.rank), layout);
    test_value *wanted = test_array_randomise(indices);
    OK(gpumat_nonzero(test_stream(), mask.view, indices.view, count.view));

    size_t *positions;
    const size_t found = list_set(mask, &positions), rank = (size_t)shape.rank;
    for (size_t k = 0; k < found && k < (size_t)capacity; k++)
        for (size_t axis = rank; axis-- > 0; positions[k] /= (size_t)shape.extent[axis])
            wanted[k * rank + axis].real = (long double)(positions[k] % (size_t)shape.extent[axis]);
    EXPECT_VALUES(indices, wanted);
    EXPECT_VALUES(count, &(test_value){.real = (long double)found});
    test_array_destroy(indices), test_array_destroy(count);
}

/* Writes over what the output held before, which is returned. */
static char *reference_selection(test_array input, test_array mask, size_t capacity, char *before,
                                 size_t *out_found)
{
    const char *items = test_array_read_bytes(input);
    const size_t bytes = mask.count ? input.count / mask.count * input.item_bytes : 0;
    size_t *positions;
    *out_found = list_set(mask, &positions);
    for (size_t k = 0; k < *out_found && k < capacity; k++)
        memcpy(before + k * bytes, items + positions[k] * bytes, bytes);
    return before;
}

/* Destroys the input. */
static void check_select(test_array input, test_array mask, int64_t capacity, test_layout layout)
{
    gpumat_shape shape = S(capacity);
    for (int32_t axis = gpumat_array_rank(mask.view); axis < gpumat_array_rank(input.view); axis++)
        shape.extent[shape.rank++] = gpumat_array_extent(input.view, axis);
    const test_array count = create_count(layout);
    const test_array selected =
        test_array_create_on(test_stream(), input.dtype, input.item_bytes, shape, layout);
    test_array_randomise_bytes(input);
    size_t found;
    const char *wanted = reference_selection(input, mask, (size_t)capacity,
                                             test_array_randomise_bytes(selected), &found);
    OK(gpumat_masked_select(test_stream(), input.view, mask.view, selected.view, count.view));
    EXPECT_BYTES(selected, wanted);
    EXPECT_VALUES(count, &(test_value){.real = (long double)found});
    test_array_destroy(input), test_array_destroy(selected), test_array_destroy(count);
}

static void check_both(gpumat_dtype dtype, gpumat_shape shape, double density, int64_t capacity)
{
    const test_array mask = random_mask(GPUMAT_BOOL, shape, TEST_ROW_MAJOR, density);
    check_nonzero(mask, capacity, TEST_ROW_MAJOR);
    check_select(test_array_create(dtype, shape, TEST_ROW_MAJOR), mask, capacity, TEST_ROW_MAJOR);
    test_array_destroy(mask);
}

TEST(every_type_of_mask_and_of_item)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_COMPLEX128; dtype++) {
        const test_array mask = random_mask(test_can_compute(dtype) ? dtype : GPUMAT_BOOL, S(7, 11),
                                            TEST_ROW_MAJOR, 0.5);
        check_nonzero(mask, 77, TEST_ROW_MAJOR);
        check_select(test_array_create(dtype, S(7, 11), TEST_ROW_MAJOR), mask, 80, TEST_ROW_MAJOR);
        test_array_destroy(mask);
    }
}

TEST(any_view)
{
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++) {
        const test_array mask = random_mask(GPUMAT_BOOL, S(3, 4, 5), test_layout_at(i), 0.6);
        check_nonzero(mask, 50, test_layout_at(i + 1));
        check_select(test_array_create(GPUMAT_F32, S(3, 4, 5), test_layout_at(i + 2)), mask, 50,
                     test_layout_at(i + 3));
        test_array_destroy(mask);
    }
}

TEST(a_mask_of_the_first_axes_selects_whole_items)
{
    const test_array mask = random_mask(GPUMAT_BOOL, S(5, 3), TEST_ROW_MAJOR, 0.5);
    check_select(test_array_create(GPUMAT_U8, S(5, 3, 3), TEST_ROW_MAJOR), mask, 15, TEST_OFFSET);
    check_select(test_array_create(GPUMAT_F32, S(5, 3, 7, 11), TEST_PADDED), mask, 9,
                 TEST_ROW_MAJOR);
    check_select(test_array_create(GPUMAT_F32, S(5, 3, 0), TEST_ROW_MAJOR), mask, 4,
                 TEST_ROW_MAJOR);
    check_select(test_array_create_opaque(12, S(5, 3), TEST_ROW_MAJOR), mask, 15, TEST_ROW_MAJOR);
    test_array_destroy(mask);
}

TEST(results_past_the_capacity_are_counted_and_dropped)
{
    check_both(GPUMAT_F32, S(9000), 0.5, 2500);
    check_both(GPUMAT_F32, S(70), 1, 0);
}

TEST(large_masks_of_each_density)
{
    static const double densities[] = {0, 0.002, 0.5, 0.999, 1};
    const int64_t rows = test_device_is_slow() ? 19 : 301;
    for (size_t i = 0; i < LENGTH(densities); i++)
        check_both(GPUMAT_F32, S(rows, 3, 331), densities[i], rows * (i == 3 ? 500 : 1000));
}

TEST(empty_arrays_and_scalars)
{
    check_both(GPUMAT_F32, S(3, 0), 1, 2);
    check_both(GPUMAT_F32, GPUMAT_SCALAR_SHAPE, 1, 2);
    check_both(GPUMAT_F32, GPUMAT_SCALAR_SHAPE, 0, 1);
}

TEST(a_graph_selects_in_place_and_leaves_the_count_on_the_device)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, S(300), TEST_ROW_MAJOR);
    const test_array mask = test_array_create(GPUMAT_BOOL, S(300), TEST_ROW_MAJOR);
    const test_array count = create_count(TEST_ROW_MAJOR);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_masked_select(s, x.view, mask.view, x.view, count.view));
    OK(gpumat_graph_end(s, &graph));
    for (int launch = 1; launch <= 2; launch++) {
        draw_mask(mask, 0.3 * launch);
        size_t found;
        const char *wanted =
            reference_selection(x, mask, 300, test_array_randomise_bytes(x), &found);
        OK(gpumat_graph_launch(s, graph));
        EXPECT_BYTES(x, wanted);
        EXPECT_VALUES(count, &(test_value){.real = (long double)found});
    }
    gpumat_graph_destroy(graph);
    test_array_destroy(x), test_array_destroy(mask), test_array_destroy(count);
}

TEST(refusals_leave_the_outputs_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_I8, S(200), TEST_ROW_MAJOR);
    const test_array y = test_array_create(GPUMAT_I8, S(1, 1), TEST_ROW_MAJOR);
    const test_array z = test_array_create(GPUMAT_I32, S(1), TEST_ROW_MAJOR);
    const test_array opaque = test_array_create_opaque(3, S(2), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(x);
    FAILS(gpumat_nonzero(s, x.view, z.view, NULL), GPUMAT_INVALID, "must be [1, 1]");
    FAILS(gpumat_nonzero(s, x.view, y.view, NULL), GPUMAT_INVALID, "hold 199", "i8");
    FAILS(gpumat_nonzero(s, opaque.view, y.view, NULL), GPUMAT_INVALID, "opaque");
    FAILS(gpumat_nonzero(s, z.view, y.view, x.view), GPUMAT_INVALID, "one element", "[200]");
    FAILS(gpumat_masked_select(s, x.view, x.view, x.view, y.view), GPUMAT_INVALID, "hold 200");
    FAILS(gpumat_masked_select(s, x.view, z.view, x.view, NULL), GPUMAT_INVALID, "[1]", "[200]");
    FAILS(gpumat_masked_select(s, z.view, z.view, x.view, NULL), GPUMAT_INVALID, "i32", "i8");
    FAILS(gpumat_masked_select(s, z.view, z.view, z.view, z.view), GPUMAT_INVALID, "overlaps");
    FAILS(gpumat_masked_select(s, x.view, NULL, x.view, NULL), GPUMAT_INVALID, "mask is NULL");
    EXPECT_BYTES(x, before);
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(z), test_array_destroy(opaque);
}
