#include "support/floats.h"
#include "support/folds.h"

#include <math.h>

static test_value *reference(gpumat_reduction reduction, test_value *values, gpumat_shape shape,
                             int32_t axis, size_t count)
{
    size_t step = 1;
    for (int32_t later = axis + 1; later < shape.rank; later++) step *= (size_t)shape.extent[later];
    for (size_t i = 0; i < count; i++)
        if (i / step % (size_t)shape.extent[axis] > 0)
            values[i] = test_join(reduction, values[i - step], values[i]);
    return values;
}

/* With no layout of its own, the output is the input. */
enum { IN_PLACE = -1 };

static void check(gpumat_reduction reduction, gpumat_dtype dtype, gpumat_shape shape, int32_t axis,
                  test_layout layout, int output_layout)
{
    gpumat_dtype result_dtype;
    OK(gpumat_reduction_dtype(reduction, dtype, &result_dtype));
    const test_array input = test_array_create(dtype, shape, layout);
    const test_array output =
        output_layout == IN_PLACE
            ? input
            : test_array_create(result_dtype, shape, test_layout_at(output_layout));
    test_value *values = test_array_write_exact(input, reduction);
    OK(gpumat_scan(test_stream(), reduction, input.view, axis, output.view));
    test_array_expect_equal(output, reference(reduction, values, shape, axis, input.count));
    test_array_destroy(input);
    if (output_layout != IN_PLACE) test_array_destroy(output);
}

TEST(every_scan_of_every_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_COMPLEX128; dtype++)
        for (gpumat_reduction reduction = GPUMAT_SUM;
             reduction <= GPUMAT_MAX && test_can_compute(dtype); reduction++)
            check(reduction, dtype, GPUMAT_SHAPE(11, 19), ((int32_t)dtype + (int32_t)reduction) % 2,
                  TEST_PADDED, TEST_STEPPED);
}

TEST(every_axis_in_every_layout)
{
    for (int32_t axis = 0; axis < 3; axis++)
        for (test_layout layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
            check(GPUMAT_SUM, GPUMAT_F32, GPUMAT_SHAPE(3, 17, 18), axis, layout,
                  (int)layout + axis);
            check(GPUMAT_MAX, GPUMAT_F32, GPUMAT_SHAPE(1, 17, 18), axis, layout, IN_PLACE);
        }
    check(GPUMAT_SUM, GPUMAT_F32, GPUMAT_SHAPE(2, 2, 2, 3, 2, 2, 2, 2), 3, TEST_STEPPED, 0);
}

TEST(long_lines_and_many_lines)
{
    const int64_t length = test_device_is_slow() ? 16411 : 70001;
    check(GPUMAT_SUM, GPUMAT_F32, GPUMAT_SHAPE(length), 0, TEST_ROW_MAJOR, IN_PLACE);
    check(GPUMAT_SUM, GPUMAT_I32, GPUMAT_SHAPE(length, 2), 0, TEST_ROW_MAJOR, TEST_ROW_MAJOR);
    check(GPUMAT_MIN, GPUMAT_F32, GPUMAT_SHAPE(length), 0, TEST_REVERSED, TEST_OFFSET);
    check(GPUMAT_SUM, GPUMAT_F32, GPUMAT_SHAPE(521, 37), 0, TEST_ROW_MAJOR, TEST_ROW_MAJOR);
    check(GPUMAT_PRODUCT, GPUMAT_F32, GPUMAT_SHAPE(3, 4099), 0, TEST_ROW_MAJOR, IN_PLACE);
}

/* This also runs with GPUMAT_TAILOR=1, where each line compiles kernels of its own. */
TEST(a_sample_of_types_and_methods)
{
    check(GPUMAT_SUM, GPUMAT_I16, GPUMAT_SHAPE(16411), 0, TEST_ROW_MAJOR, TEST_ROW_MAJOR);
    check(GPUMAT_MAX, GPUMAT_F16, GPUMAT_SHAPE(2, 3, 150, 5), 2, TEST_STEPPED, IN_PLACE);
}

TEST(a_line_too_long_for_the_cache)
{
    const int64_t length = test_device_is_slow() ? 1031 : (4 << 20) + 1031;
    gpumat_array *ones, *counts;
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, GPUMAT_SHAPE(length), &ones));
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, GPUMAT_SHAPE(length), &counts));
    OK(gpumat_fill(test_stream(), GPUMAT_ARG(1), ones));
    OK(gpumat_scan_exclusive(test_stream(), GPUMAT_SUM, ones, 0, counts));
    EXPECT_FLOATS(test_stream(), counts, 0, 1);
    gpumat_array_destroy(ones), gpumat_array_destroy(counts);
}

TEST(exclusive_starts_from_the_identity)
{
    const int8_t wanted[][4] = {[GPUMAT_SUM] = {0, 3, 1, 6},
                                [GPUMAT_PRODUCT] = {1, 3, -6, -30},
                                [GPUMAT_MIN] = {127, 3, -2, -2},
                                [GPUMAT_MAX] = {-128, 3, 3, 5}};
    for (gpumat_reduction reduction = GPUMAT_SUM; reduction <= GPUMAT_MAX; reduction++) {
        const test_array a = test_array_of(GPUMAT_I8, GPUMAT_SHAPE(4), (int8_t[]){3, -2, 5, 9});
        OK(gpumat_scan_exclusive(test_stream(), reduction, a.view, -1, a.view));
        EXPECT_BYTES(a, wanted[reduction]);
        test_array_destroy(a);
    }
}

TEST(nan_stays_and_overlap_is_safe)
{
    const test_array a = test_array_of(GPUMAT_F32, GPUMAT_SHAPE(2, 2), (float[]){1, 2, NAN, 3});
    gpumat_array *turned;
    OK(gpumat_array_transpose(a.view, &turned));
    OK(gpumat_scan(test_stream(), GPUMAT_MAX, a.view, 1, turned));
    EXPECT_VALUES(a, ((test_value[]){{1, 0}, {NAN, 0}, {2, 0}, {NAN, 0}}));
    OK(gpumat_scan_exclusive(test_stream(), GPUMAT_MIN, a.view, 0, a.view));
    EXPECT_VALUES(a, ((test_value[]){{INFINITY, 0}, {INFINITY, 0}, {1, 0}, {NAN, 0}}));
    gpumat_array_destroy(turned), test_array_destroy(a);
}

TEST(a_sum_keeps_negative_zeros)
{
    const float zeros[] = {-0.0F, -0.0F, -0.0F, -0.0F, -0.0F};
    const test_array a = test_array_of(GPUMAT_F32, GPUMAT_SHAPE(5), zeros);
    OK(gpumat_scan(test_stream(), GPUMAT_SUM, a.view, 0, a.view));
    EXPECT_BYTES(a, zeros);
    test_array_destroy(a);
}

TEST(empty_arrays_and_refusals)
{
    gpumat_stream *s = test_stream();
    const test_array empty = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3, 0), TEST_ROW_MAJOR);
    const test_array a = test_array_of(GPUMAT_F32, GPUMAT_SHAPE(2), (float[]){1, 2});
    OK(gpumat_scan(s, GPUMAT_SUM, empty.view, 0, empty.view));
    OK(gpumat_scan_exclusive(s, GPUMAT_SUM, empty.view, 1, empty.view));
    FAILS(gpumat_scan(s, GPUMAT_MEAN, a.view, 0, a.view), GPUMAT_INVALID, "sum, product, min");
    FAILS(gpumat_scan(s, GPUMAT_SUM, a.view, 1, a.view), GPUMAT_INVALID, "axis 1");
    FAILS(gpumat_scan_exclusive(s, GPUMAT_SUM, empty.view, 0, a.view), GPUMAT_INVALID, "[3, 0]",
          "[2]");
    EXPECT_BYTES(a, ((float[]){1, 2}));
    test_array_destroy(empty), test_array_destroy(a);
}
