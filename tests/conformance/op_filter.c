/* Convolve, correlate, their separable forms and plans, and the Gaussian. */
#include "support/arrays.h"
#include "support/close.h"
#include "support/edges.h"

#include <complex.h>

#define S GPUMAT_SHAPE

/* What is left zero is f32, row-major, and as the options' defaults. */
typedef struct problem {
    gpumat_shape shape, taps;
    gpumat_filter_options options;
    bool correlates;
    gpumat_dtype from, to;
    int layout;
} problem;

typedef struct image {
    gpumat_shape shape;
    const test_value *values;
} image;

static int64_t count_of(gpumat_shape shape)
{
    int64_t count = 1;
    for (int32_t axis = 0; axis < shape.rank; axis++) count *= shape.extent[axis];
    return count;
}

static double complex complex_of(test_value value)
{
    return (double)value.real + (double)value.imaginary * I;
}

/* Where a tap meets the input, by the formulas of scipy.signal and scipy.ndimage. */
static int64_t position_of(const problem *p, int32_t axis, int64_t taps, int64_t output,
                           int64_t tap)
{
    const int64_t last = taps - 1, centre = taps / 2 + (taps > 1 ? p->options.origin[axis] : 0);
    if (p->options.size == GPUMAT_FILTER_SAME)
        return output + (p->correlates ? tap - centre : centre - tap);
    const int64_t start = p->options.size == GPUMAT_FILTER_FULL ? output - last : output;
    return start + (p->correlates ? tap : last - tap);
}

static image filtered(const problem *p, image input, image filter)
{
    image output = input;
    const int32_t batch_rank = input.shape.rank - filter.shape.rank;
    for (int32_t i = 0; i < filter.shape.rank && p->options.size != GPUMAT_FILTER_SAME; i++)
        output.shape.extent[batch_rank + i] +=
            (filter.shape.extent[i] - 1) * (p->options.size == GPUMAT_FILTER_FULL ? 1 : -1);
    const int64_t count = count_of(output.shape), tap_count = count_of(filter.shape);
    test_value *sums = test_alloc((size_t)count, sizeof *sums);
    for (int64_t i = 0; i < count; i++) {
        double complex sum = 0;
        for (int64_t j = 0; j < tap_count; j++) {
            int64_t at = 0, stride = 1, rest = i, tap = j;
            bool is_constant = false;
            for (int32_t axis = filter.shape.rank - 1; axis >= 0; axis--) {
                const int64_t taps = filter.shape.extent[axis];
                const int64_t inputs = input.shape.extent[batch_rank + axis];
                const int64_t outputs = output.shape.extent[batch_rank + axis];
                const int64_t position =
                    test_edge(p->options.edge,
                              position_of(p, axis, taps, rest % outputs, tap % taps), inputs);
                is_constant |= position < 0;
                at += position * stride, stride *= inputs, rest /= outputs, tap /= taps;
            }
            const double complex weight = complex_of(filter.values[j]);
            sum +=
                (p->correlates ? conj(weight) : weight) *
                (is_constant ? p->options.constant : complex_of(input.values[at + rest * stride]));
        }
        sums[i] = (test_value){creal(sum), cimag(sum)};
    }
    output.values = sums;
    return output;
}

/* Errors scale with the size of a sum's terms. Destroys the array. */
static void expect_image(test_array output, image wanted, double size)
{
    const test_value *got = test_array_read(output);
    const gpumat_dtype part = gpumat_dtype_part(output.dtype);
    const double slack = gpumat_dtype_is_integral(part) ? 0.5 / FLT_EPSILON : 0;
    for (size_t i = 0; i < output.count; i++) {
        const double complex a = complex_of(got[i]), b = complex_of(wanted.values[i]);
        EXPECT(isnan(creal(b)) ? isnan(creal(a))
                               : test_is_close(part, creal(a), creal(b), slack + 4 * size) &&
                                     test_is_close(part, cimag(a), cimag(b), 4 * size),
               "%s: element %zu of %zu is %.9g%+.9gi, not %.9g%+.9gi", gpumat_dtype_name(part), i,
               output.count, creal(a), cimag(a), creal(b), cimag(b));
    }
    test_array_destroy(output);
}

static test_array random_array(gpumat_dtype dtype, gpumat_shape shape, int layout, image *out_image)
{
    const test_array array =
        test_array_create(dtype ? dtype : GPUMAT_F32, shape, test_layout_at(layout));
    *out_image = (image){shape, test_array_randomise(array)};
    return array;
}

static test_array output_for(const problem *p, image wanted)
{
    return test_array_create(p->to ? p->to : GPUMAT_F32, wanted.shape,
                             test_layout_at(p->layout + p->layout / TEST_LAYOUT_COUNT));
}

static void check(problem p)
{
    p.options.size_bytes = sizeof p.options;
    image a, k;
    const test_array input = random_array(p.from, p.shape, p.layout, &a);
    const test_array filter = random_array(p.to, p.taps, p.layout, &k);
    const image wanted = filtered(&p, a, k);
    const test_array output = output_for(&p, wanted);
    OK((p.correlates ? gpumat_correlate : gpumat_convolve)(test_stream(), input.view, filter.view,
                                                           &p.options, output.view));
    expect_image(output, wanted, 2 + 2 * sqrt((double)filter.count));
    EXPECT_VALUES(input, a.values);
    test_array_destroy(input), test_array_destroy(filter);
}

/* An axis with no taps has no filter. */
static void check_separable(problem p)
{
    p.options.size_bytes = sizeof p.options;
    image wanted;
    const test_array input = random_array(p.from, p.shape, p.layout, &wanted);
    test_array lines[GPUMAT_FILTER_MAX_AXES] = {{0}};
    const gpumat_array *filters[GPUMAT_FILTER_MAX_AXES] = {NULL};
    double size = 2;
    for (int32_t axis = 0; axis < p.taps.rank; axis++) {
        if (p.taps.extent[axis] == 0) continue;
        image line;
        lines[axis] = random_array(p.to, S(p.taps.extent[axis]), p.layout, &line);
        filters[axis] = lines[axis].view;
        line.shape = (gpumat_shape){p.taps.rank, {1, 1, 1}};
        line.shape.extent[axis] = p.taps.extent[axis];
        wanted = filtered(&p, wanted, line);
        size *= sqrt((double)p.taps.extent[axis]);
    }
    const test_array output = output_for(&p, wanted);
    OK((p.correlates ? gpumat_correlate_separable : gpumat_convolve_separable)(
        test_stream(), input.view, filters, (size_t)p.taps.rank, &p.options, output.view));
    expect_image(output, wanted, size);
    test_array_destroy(input);
    for (int32_t axis = 0; axis < p.taps.rank; axis++)
        if (filters[axis]) test_array_destroy(lines[axis]);
}

static problem varied(gpumat_shape shape, gpumat_shape taps, int turn, gpumat_filter_method method)
{
    return (problem){shape, taps,
                     .options = {.edge = (gpumat_edge)(turn % 5),
                                 .size = (gpumat_filter_size)(turn % 3),
                                 .method = method,
                                 .constant = turn % 4 / 2.0},
                     .correlates = turn % 2};
}

TEST(every_edge_and_size)
{
    for (int turn = 0; turn < 30; turn++) {
        check(varied(S(7, 9), S(3, 4), turn, GPUMAT_FILTER_DIRECT));
        check_separable(varied(S(7, 9), S(4, 3), turn, GPUMAT_FILTER_DIRECT));
    }
}

TEST(by_fft)
{
    for (int turn = 0; turn < 6; turn++) check(varied(S(2, 41), S(4), turn, GPUMAT_FILTER_FFT));
    if (test_device_is_slow()) return;
    for (int turn = 0; turn < 6; turn++) check(varied(S(40, 37), S(5, 4), turn, GPUMAT_FILTER_FFT));
    check(varied(S(2, 5, 6, 7), S(3, 1, 2), 3, GPUMAT_FILTER_FFT));
    check(varied(S(3), S(10), 2, GPUMAT_FILTER_FFT));
    check_separable(varied(S(7, 9), S(4, 3), 5, GPUMAT_FILTER_FFT));
    for (int turn = 0; turn < 2; turn++) {
        problem p = varied(S(41), S(4), turn, GPUMAT_FILTER_FFT);
        p.from = p.to = GPUMAT_COMPLEX64;
        check(p);
    }
}

TEST(one_to_three_axes_and_batches)
{
    const gpumat_shape cases[][2] = {
        {S(2101), S(5)},           {S(3, 50), S(37)},     {S(2, 5, 6, 7), S(3, 2, 3)},
        {S(9, 11, 3), S(3, 3, 1)}, {S(9, 21), S(3, 1)},   {S(2, 1, 2, 9), S(1, 1)},
        {S(4, 3, 18), S(2, 2, 1)}, {S(70, 141), S(2, 3)}, {S(36, 37), S(35, 34)}};
    for (int i = 0; i < (int)LENGTH(cases); i++) {
        const int turn = i < 8 ? 3 * i : 1;
        check(varied(cases[i][0], cases[i][1], turn, GPUMAT_FILTER_DIRECT));
        check_separable(varied(cases[i][0], cases[i][1], turn, GPUMAT_FILTER_DIRECT));
    }
    check_separable((problem){.shape = S(5, 6, 7), .taps = S(3, 0, 2)});
    check((problem){.shape = S(0, 4), .taps = S(2, 2)});
}

TEST(filters_larger_than_the_input_and_off_centre)
{
    for (int turn = 0; turn < 15; turn += 3) {
        problem p = varied(S(1 + turn % 2, 3), S(4, 15), turn, GPUMAT_FILTER_DIRECT);
        p.options.origin[0] = -2, p.options.origin[1] = 7;
        check(p), check_separable(p);
    }
}

/* Wider than the strips that cpu works in, and enough for its threads. */
TEST(large_images)
{
    const int64_t rows = test_device_is_slow() ? 2 : 21;
    check(varied(S(rows, 2111), S(2, 3), 3, GPUMAT_FILTER_AUTO));
    check_separable(varied(S(rows, 2111), S(3, 5), 9, GPUMAT_FILTER_AUTO));
}

TEST(every_layout)
{
    for (int layout = 0; layout < 2 * TEST_LAYOUT_COUNT; layout++) {
        check((problem){S(2, 2, 2, 5, 6), S(2, 3), .layout = layout});
        check_separable((problem){S(2, 5, 6), S(3, 2), .layout = layout});
    }
}

TEST(floats_and_complex_numbers)
{
    for (gpumat_dtype dtype = GPUMAT_F16; dtype <= GPUMAT_COMPLEX128; dtype++) {
        if (!test_can_compute(dtype)) continue;
        problem p = {S(18, 35), S(3, 2), .correlates = true, .from = dtype, .to = dtype};
        check(p), check_separable(p);
    }
    check((problem){S(5, 7), S(3, 2), .to = GPUMAT_COMPLEX64});
}

TEST(integers_are_rounded_and_saturate)
{
    const test_array a = test_array_create(GPUMAT_U8, S(5), TEST_ROW_MAJOR);
    const test_array b = test_array_create(GPUMAT_U8, S(5), TEST_ROW_MAJOR);
    const test_array k = test_array_create(GPUMAT_F32, S(2), TEST_ROW_MAJOR);
    test_array_write_bytes(a, (const uint8_t[]){1, 3, 200, 10, 20});
    test_array_write_bytes(k, (const float[]){-0.5F, 1.7F});
    gpumat_filter_options options = {sizeof options, .method = GPUMAT_FILTER_DIRECT};
    for (int i = 0; i < (test_device_is_slow() ? 1 : 2); i++, options.method = GPUMAT_FILTER_FFT) {
        OK(gpumat_correlate(test_stream(), a.view, k.view, &options, b.view));
        EXPECT_BYTES(b, ((const uint8_t[]){2, 5, 255, 0, 29}));
    }
    test_array_destroy(a), test_array_destroy(b), test_array_destroy(k);
}

TEST(gaussian_in_place_keeps_a_nan_in_its_windows)
{
    const double sigmas[] = {0.7, 0, 1.2};
    const problem p = {.options.edge = GPUMAT_EDGE_MIRROR};
    const test_array array = test_array_create(GPUMAT_F32, S(12, 2, 23), TEST_ROW_MAJOR);
    test_value *pixels = test_array_randomise(array);
    pixels[7].real = NAN;
    test_array_write(array, pixels);
    image wanted = {S(12, 2, 23), pixels};
    for (int32_t axis = 0; axis < 3; axis += 2) {
        const int radius = (int)(4 * sigmas[axis] + 0.5);
        test_value taps[11] = {{0}};
        long double total = 0;
        for (int i = -radius; i <= radius; i++)
            total += taps[radius + i].real = exp(-i * i / (2 * sigmas[axis] * sigmas[axis]));
        for (size_t i = 0; i < LENGTH(taps); i++) taps[i].real /= total;
        image line = {S(1, 1, 1), taps};
        line.shape.extent[axis] = 2 * radius + 1;
        wanted = filtered(&p, wanted, line);
    }
    OK(gpumat_gaussian(test_stream(), array.view, sigmas, 3, p.options.edge, NULL, array.view));
    expect_image(array, wanted, 1);
}

TEST(a_plan_chooses_by_cost_and_runs_with_no_allocation)
{
    gpumat_plan *plan;
    const gpumat_layout signal = gpumat_dense_layout(GPUMAT_F32, S(1 << 16), GPUMAT_ROW_MAJOR);
    for (int64_t taps = 5; taps <= 5000 && !test_device_is_slow(); taps *= 1000) {
        const gpumat_convolve_spec spec = {
            sizeof spec, signal, gpumat_dense_layout(GPUMAT_F32, S(taps), GPUMAT_ROW_MAJOR), signal,
            .method = GPUMAT_FILTER_AUTO};
        OK(gpumat_convolve_plan(test_runtime(), &spec, &plan));
        ck_assert_str_eq(gpumat_plan_describe(plan)->route, taps == 5 ? "direct" : "fft");
        gpumat_plan_destroy(plan);
    }
    for (gpumat_filter_method method = GPUMAT_FILTER_DIRECT; method <= GPUMAT_FILTER_FFT;
         method++) {
        const problem p = varied(S(2, 41), S(4), 3, method);
        image a, k;
        const test_array input = random_array(0, p.shape, 0, &a);
        const test_array filter = random_array(0, p.taps, 0, &k), output = output_for(&p, a);
        const gpumat_convolve_spec spec = {sizeof spec,
                                           gpumat_array_layout(input.view),
                                           gpumat_array_layout(filter.view),
                                           gpumat_array_layout(output.view),
                                           p.correlates,
                                           p.options.edge,
                                           .method = method};
        OK(gpumat_convolve_plan(test_runtime(), &spec, &plan));
        const uint64_t requests = test_request_count();
        OK(gpumat_convolve_run(test_stream(), plan, input.view, filter.view, output.view));
        ck_assert_uint_eq(test_request_count(), requests);
        FAILS(gpumat_convolve_run(test_stream(), plan, input.view, filter.view, input.view),
              GPUMAT_INVALID, "overlaps input");
        expect_image(output, filtered(&p, a, k), 6);
        gpumat_plan_destroy(plan);
        test_array_destroy(input), test_array_destroy(filter);
    }
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array a = test_array_create(GPUMAT_F32, S(2, 3), TEST_ROW_MAJOR);
    const test_array k = test_array_create(GPUMAT_F32, S(4), TEST_ROW_MAJOR);
    const test_array z = test_array_create(GPUMAT_COMPLEX64, S(1), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(a);
#define CONVOLVE(...)                                                                              \
    gpumat_convolve(s, a.view, k.view, GPUMAT_OPTIONS(gpumat_filter_options, __VA_ARGS__), a.view)
    FAILS(CONVOLVE(.size = GPUMAT_FILTER_VALID), GPUMAT_INVALID, "[4]", "too large", "[2, 3]");
    FAILS(CONVOLVE(.size = GPUMAT_FILTER_FULL), GPUMAT_INVALID, "[2, 6]", "[2, 3]");
    FAILS(CONVOLVE(.origin = {2}), GPUMAT_INVALID, "origin 2");
    FAILS(CONVOLVE(.method = (gpumat_filter_method)3), GPUMAT_INVALID, "method is 3");
    FAILS(gpumat_correlate(s, a.view, NULL, NULL, a.view), GPUMAT_INVALID, "correlate", "filter");
    FAILS(gpumat_convolve(s, a.view, z.view, NULL, a.view), GPUMAT_INVALID, "complex", "f32");
    FAILS(gpumat_convolve_separable(s, a.view, (const gpumat_array *[]){a.view}, 1, NULL, a.view),
          GPUMAT_INVALID, "filter 0", "one axis");
    FAILS(gpumat_gaussian(s, a.view, (const double[]){-1}, 1, GPUMAT_EDGE_WRAP, NULL, a.view),
          GPUMAT_INVALID, "sigma is -1");
    EXPECT_BYTES(a, before);
    test_array_destroy(a), test_array_destroy(k), test_array_destroy(z);
}
