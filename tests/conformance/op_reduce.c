/* Reductions against a plain loop, over types, layouts and the shapes that are cut up differently.
 */
#include "support/folds.h"

#include <float.h>
#include <math.h>

/* The elements that go into each result, in row-major order: `count` for the first, and so on. */
typedef struct groups {
    test_value *values;
    size_t count;
} groups;

static groups group(const test_value *values, gpumat_shape shape, uint32_t folded)
{
    size_t counts[2] = {1, 1};
    for (int32_t axis = 0; axis < shape.rank; axis++)
        counts[folded >> axis & 1] *= (size_t)shape.extent[axis];
    const groups grouped = {test_alloc(counts[0] * counts[1], sizeof *values), counts[1]};
    for (size_t i = 0; i < counts[0] * counts[1]; i++) {
        size_t left = i, place = 0, steps[2] = {counts[1], 1};
        for (int32_t axis = shape.rank - 1; axis >= 0; axis--) {
            const size_t extent = (size_t)shape.extent[axis];
            place += left % extent * steps[folded >> axis & 1];
            steps[folded >> axis & 1] *= extent;
            left /= extent;
        }
        grouped.values[place] = values[i];
    }
    return grouped;
}

static long double squared_distances(const test_value *x, size_t count, test_value from)
{
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const long double re = x[i].real - from.real, im = x[i].imaginary - from.imaginary;
        sum += re * re + im * im;
    }
    return sum;
}

static test_value reference(gpumat_reduction reduction, const test_value *x, size_t count)
{
    const gpumat_reduction order = reduction == GPUMAT_ARGMIN ? GPUMAT_MIN : GPUMAT_MAX;
    test_value joined = x[0];
    size_t best = 0, truths = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            joined = test_join(reduction <= GPUMAT_MAX ? reduction : GPUMAT_SUM, joined, x[i]);
        if (test_beats(order, x[i], x[best])) best = i;
        truths += x[i].real != 0 || x[i].imaginary != 0;
    }
    const test_value mean = {joined.real / count, joined.imaginary / count};
    switch (reduction) {
    case GPUMAT_ARGMIN:
    case GPUMAT_ARGMAX: return (test_value){best, 0};
    case GPUMAT_MEAN: return mean;
    case GPUMAT_VARIANCE: return (test_value){squared_distances(x, count, mean) / count, 0};
    case GPUMAT_NORM: return (test_value){sqrtl(squared_distances(x, count, (test_value){0})), 0};
    case GPUMAT_ANY: return (test_value){truths > 0, 0};
    case GPUMAT_ALL: return (test_value){truths == count, 0};
    default: return joined;
    }
}

static void expect_near(test_array output, const test_value *wanted)
{
    const gpumat_dtype dtype = output.dtype;
    const long double bound = dtype == GPUMAT_BF16                               ? 0x1p-8
                              : dtype == GPUMAT_F16                              ? 0x1p-11
                              : dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64 ? 8 * FLT_EPSILON
                                                                                 : 8 * DBL_EPSILON;
    const test_value *got = test_array_read(output);
    for (size_t i = 0; i < output.count; i++)
        EXPECT(squared_distances(&got[i], 1, wanted[i]) <=
                   bound * bound * squared_distances(&wanted[i], 1, (test_value){0}),
               "result %zu is %.20Lg, not %.20Lg", i, got[i].real, wanted[i].real);
}

static gpumat_reduced_axes axes_of(uint32_t folded)
{
    gpumat_reduced_axes axes = {0};
    for (int32_t axis = GPUMAT_MAX_RANK - 1; axis >= 0; axis--)
        if (folded >> axis & 1) axes.axis[axes.count++] = axis;
    return axes;
}

/* The output's type is NumPy's, unless the device cannot compute with that. */
static test_array create_output(gpumat_reduction reduction, test_array input, uint32_t folded)
{
    gpumat_dtype dtype;
    gpumat_shape shape;
    OK(gpumat_reduction_dtype(reduction, input.dtype, &dtype));
    OK(gpumat_reduction_shape(gpumat_array_shape(input.view), axes_of(folded), test_random() % 2,
                              &shape));
    return test_array_create(test_can_compute(dtype) ? dtype : GPUMAT_F32, shape,
                             test_layout_at((int64_t)(test_random() % TEST_LAYOUT_COUNT)));
}

static void check(gpumat_reduction reduction, gpumat_dtype dtype, gpumat_shape shape,
                  uint32_t folded, test_layout layout)
{
    const test_array input = test_array_create(dtype, shape, layout);
    const test_array output = create_output(reduction, input, folded);
    const groups grouped = group(test_array_write_exact(input, reduction), shape, folded);
    test_value *wanted = test_alloc(output.count, sizeof *wanted);
    for (size_t i = 0; i < output.count; i++)
        wanted[i] = reference(reduction, grouped.values + i * grouped.count, grouped.count);

    OK(gpumat_reduce(test_stream(), reduction, input.view, axes_of(folded), output.view));
    if (reduction >= GPUMAT_MEAN && reduction <= GPUMAT_NORM)
        expect_near(output, wanted);
    else
        test_array_expect_equal(output, wanted);
    test_array_destroy(input), test_array_destroy(output);
}

TEST(every_reduction_of_every_type)
{
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_COMPLEX128; dtype++)
        for (gpumat_reduction reduction = GPUMAT_SUM;
             reduction <= GPUMAT_ALL && test_can_compute(dtype); reduction++)
            check(reduction, dtype, GPUMAT_SHAPE(11, 19),
                  1 + ((uint32_t)dtype + (uint32_t)reduction) % 3, TEST_PADDED);
}

TEST(every_set_of_axes_in_every_layout)
{
    for (uint32_t folded = 0; folded < 8; folded++)
        for (test_layout layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
            check(GPUMAT_SUM, GPUMAT_F32, GPUMAT_SHAPE(3, 17, 18), folded, layout);
            check(GPUMAT_ARGMAX, GPUMAT_F32, GPUMAT_SHAPE(3, 17, 18), folded, layout);
        }
}

TEST(least_and_greatest_rank)
{
    const gpumat_shape shape = GPUMAT_SHAPE(2, 2, 2, 2, 2, 2, 2, 3);
    const uint32_t sets[] = {0, 0x01, 0x5a, 0xff};
    for (size_t i = 0; i < LENGTH(sets); i++) {
        check(GPUMAT_VARIANCE, GPUMAT_F32, shape, sets[i], TEST_STEPPED);
        check(GPUMAT_ARGMIN, GPUMAT_F32, shape, sets[i], TEST_COLUMN_MAJOR);
    }
    check(GPUMAT_NORM, GPUMAT_F32, GPUMAT_SCALAR_SHAPE, 0, TEST_ROW_MAJOR);
}

TEST(long_lines_and_many_lines)
{
    const gpumat_reduction reductions[] = {GPUMAT_SUM, GPUMAT_ARGMIN, GPUMAT_VARIANCE};
    const gpumat_shape shapes[] = {GPUMAT_SHAPE(2, 16411), GPUMAT_SHAPE(9, 2063),
                                   GPUMAT_SHAPE(521, 37)};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        for (uint32_t folded = 1; folded < 4; folded++)
            for (size_t r = 0; r < LENGTH(reductions); r++)
                if (!test_device_is_slow() || r == (i + folded) % LENGTH(reductions))
                    check(reductions[r], GPUMAT_F32, shapes[i], folded,
                          r == 1 ? TEST_COLUMN_MAJOR : TEST_ROW_MAJOR);
    for (gpumat_dtype dtype = GPUMAT_U64; dtype <= GPUMAT_COMPLEX128; dtype += 2)
        if (test_can_compute(dtype))
            check(GPUMAT_ARGMAX, dtype, GPUMAT_SHAPE(16411), 1, TEST_REVERSED);
}

/* On cpu each type has its own kernels, and short rows are read several at a time. */
TEST_EACH(large_lines_of_every_type, TEST_DTYPE_COUNT)
{
    if (!test_backend_is("cpu")) test_skip("this route treats the types alike");
    const gpumat_reduction reductions[] = {GPUMAT_SUM, GPUMAT_MAX, GPUMAT_ARGMIN, GPUMAT_ALL};
    const gpumat_dtype dtype = test_dtype_at(_i);
    for (size_t r = 0; r < LENGTH(reductions); r++) {
        check(reductions[r], dtype, GPUMAT_SHAPE(dtype <= GPUMAT_I16 ? 33001 : 8501), 1,
              TEST_OFFSET);
        for (uint32_t folded = 1; folded <= 2; folded++) {
            check(reductions[r], dtype, GPUMAT_SHAPE(1501, 3), folded, TEST_ROW_MAJOR);
            check(reductions[r], dtype, GPUMAT_SHAPE(67, 71), folded, TEST_PADDED);
        }
    }
}

/* This also runs with GPUMAT_TAILOR=1, where each line compiles kernels of its own. */
TEST(a_sample_of_types_and_methods)
{
    const gpumat_shape line = GPUMAT_SHAPE(16411), matrix = GPUMAT_SHAPE(37, 150);
    check(GPUMAT_MEAN, GPUMAT_F16, line, 1, TEST_ROW_MAJOR);
    check(GPUMAT_ARGMIN, GPUMAT_I8, line, 1, TEST_OFFSET);
    check(GPUMAT_SUM, GPUMAT_I32, matrix, 1, TEST_PADDED);
    check(GPUMAT_ALL, GPUMAT_BOOL, matrix, 2, TEST_ROW_MAJOR);
    check(GPUMAT_VARIANCE, GPUMAT_BF16, matrix, 2, TEST_REVERSED);
    check(GPUMAT_PRODUCT, GPUMAT_COMPLEX64, GPUMAT_SHAPE(2, 3, 4, 21), 8, TEST_STEPPED);
}

TEST(dot_of_every_type_with_another)
{
    const gpumat_shape shape = GPUMAT_SHAPE(9, 21);
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_COMPLEX128; dtype++) {
        if (!test_can_compute(dtype)) continue;
        const uint32_t folded = 1 + dtype % 3;
        const test_array a = test_array_create(dtype, shape, TEST_PADDED);
        const test_array b =
            test_array_create(dtype % 2 ? dtype : GPUMAT_U8, shape, TEST_TRANSPOSED);
        const test_array dots = create_output(GPUMAT_SUM, a, folded);
        const groups x = group(test_array_write_exact(a, GPUMAT_SUM), shape, folded);
        const groups y = group(test_array_write_exact(b, GPUMAT_SUM), shape, folded);
        test_value *wanted = test_alloc(dots.count, sizeof *wanted);
        for (size_t i = 0; i < a.count; i++)
            wanted[i / x.count] = test_join(GPUMAT_SUM, wanted[i / x.count],
                                            test_join(GPUMAT_PRODUCT, x.values[i], y.values[i]));
        OK(gpumat_dot(test_stream(), a.view, b.view, axes_of(folded), dots.view));
        test_array_expect_equal(dots, wanted);
        test_array_destroy(a), test_array_destroy(b), test_array_destroy(dots);
    }
}
