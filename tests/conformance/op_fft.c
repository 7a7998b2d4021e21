#include "support/transforms.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* ---- Results ---- */

static void check_impulse(int64_t n, gpumat_dtype dtype)
{
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(n), TEST_ROW_MAJOR);
    test_value *values = test_alloc((size_t)n, sizeof *values);
    values[1].real = 1;
    test_array_write(x, values);
    OK(gpumat_fft(test_stream(), x.view, NULL, x.view));

    const test_value *got = test_array_read(x);
    const long double limit = 16 * (dtype == GPUMAT_COMPLEX64 ? FLT_EPSILON : DBL_EPSILON);
    for (int64_t k = 0; k < n; k++) {
        const long double angle = -2 * M_PIl * (long double)k / (long double)n;
        EXPECT(hypotl(got[k].real - cosl(angle), got[k].imaginary - sinl(angle)) <= limit,
               "point %ld of %ld is %Lg%+Lgi", (long)k, (long)n, got[k].real, got[k].imaginary);
    }
    test_array_destroy(x);
}

TEST(an_impulse_at_1_gives_the_roots_of_unity)
{
    check_impulse(17, GPUMAT_COMPLEX64);
    check_impulse(34, GPUMAT_COMPLEX64);
}

TEST(an_impulse_in_a_large_prime_length)
{
    check_impulse(65537, GPUMAT_COMPLEX64);
    if (!test_device_is_slow() && test_can_compute(GPUMAT_F64))
        check_impulse(65537, GPUMAT_COMPLEX128);
}

/* Every radix alone and among others, and primes past the largest of each route. */
TEST_EACH(lengths_of_every_sort, 2)
{
    static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 16, 30, 49, 61, 67, 96, 131};
    for (size_t i = 0; i < LENGTH(lengths); i++)
        for (test_fft_kind kind = FFT; kind < TEST_FFT_KINDS; kind++)
            test_fft_check((test_fft_case){kind, _i, GPUMAT_SHAPE(1 + (i + kind) % 2, lengths[i]),
                                           .scaling = (gpumat_fft_scaling)((i + kind) % 3)});
}

/* This also runs with GPUMAT_TAILOR=1, where each pass compiles a kernel of its own. */
TEST(a_sample_of_lengths_and_kinds)
{
    test_fft_check((test_fft_case){RFFT, false, GPUMAT_SHAPE(3, 840), 1, .axes = {1}});
    test_fft_check((test_fft_case){IRFFT, false, GPUMAT_SHAPE(67, 2), 1, .axes = {0}});
    check_impulse(8192, GPUMAT_COMPLEX64);
}

TEST(any_axes_in_any_order)
{
    static const int32_t choices[][4] = {{1, 0},       {1, -3},      {1, 2},        {2, 2, 3},
                                         {2, 3, 2},    {2, 0, 2},    {2, -1, 1},    {3, 1, 2, 3},
                                         {3, 0, 1, 2}, {3, 3, 0, 1}, {3, -2, -1, 0}};
    for (size_t i = 0; i < LENGTH(choices); i++)
        for (test_fft_kind kind = FFT; kind < TEST_FFT_KINDS; kind++) {
            const int32_t *c = choices[i];
            test_fft_check((test_fft_case){kind, false, GPUMAT_SHAPE(2, i % 4 ? 3 : 1, 4, 5), c[0],
                                           .axes = {c[1], c[2], c[3]},
                                           .scaling = (gpumat_fft_scaling)(i % 3)});
        }
}

TEST(every_layout_in_place_or_not)
{
    for (int i = 0; i < TEST_LAYOUT_COUNT; i++)
        for (test_fft_kind kind = FFT; kind < TEST_FFT_KINDS; kind++)
            test_fft_check((test_fft_case){kind, false, GPUMAT_SHAPE(3, 6, 5), 1 + i % 2,
                                           .axes = {1, 2}, .input_layout = test_layout_at(i),
                                           .output_layout = test_layout_at(2 * i + (int)kind),
                                           .in_place = kind == IFFT});
    test_fft_check((test_fft_case){FFT, false, GPUMAT_SHAPE(3, 7), .in_place = true});
}

TEST(an_inverse_real_transform_of_two_axes_keeps_its_input)
{
    test_fft_check((test_fft_case){IRFFT, false, GPUMAT_SHAPE(6, 8), 2, .axes = {0, 1}});
    test_fft_check((test_fft_case){IRFFT, true, GPUMAT_SHAPE(2, 5, 9), 2, .axes = {1, 2}});
}

/* Whole and partial vectors of lines, side by side and end to end; and lines that take the
 * four-step algorithm. */
TEST_EACH(large_batches_and_lengths, 2)
{
    if (test_device_is_slow()) test_skip("the device is too slow");
    static const int64_t shapes[][3] = {{37, 77, 1},  {35, 139, 1},     {33, 512, 1},
                                        {2, 250, 70}, {21, 12, 3},      {1, 3000, 2},
                                        {5, 1031, 1}, {1, 2 * 4099, 1}, {1, 40960, 1}};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        for (test_fft_kind kind = (i + (size_t)_i) % 2; kind < TEST_FFT_KINDS; kind += 2) {
            const int64_t *n = shapes[i];
            test_fft_check((test_fft_case){kind, _i, GPUMAT_SHAPE(n[0], n[1], n[2]), 1, .axes = {1},
                                           .in_place = kind == IFFT});
        }
    test_fft_check((test_fft_case){RFFT, _i, GPUMAT_SHAPE(96, 130), 2, .axes = {0, 1}});
    test_fft_check((test_fft_case){IRFFT, _i, GPUMAT_SHAPE(18, 20, 34), 3, .axes = {0, 1, 2}});
}

TEST(a_nan_stays_in_its_own_line)
{
    const test_fft fft = test_fft_create((test_fft_case){RFFT, .shape = GPUMAT_SHAPE(17, 6)});
    test_value *values = test_array_randomise(fft.input);
    values[4 * 6 + 2].real = NAN;
    test_array_write(fft.input, values);
    OK(gpumat_fft(test_stream(), fft.input.view, NULL, fft.output.view));
    const test_value *got = test_array_read(fft.output);
    for (int i = 0; i < 17 * 4; i++)
        EXPECT(isnan(got[i].real + got[i].imaginary) == (i / 4 == 4), "point %d", i);
    test_fft_destroy(&fft);
}

TEST(empty_arrays_do_nothing)
{
    for (test_fft_kind kind = FFT; kind < TEST_FFT_KINDS; kind++) {
        test_fft_check((test_fft_case){kind, .shape = GPUMAT_SHAPE(0, 8)});
        test_fft_check_route((test_fft_case){kind, .shape = GPUMAT_SHAPE(3, 0)}, false, "");
    }
}

/* ---- Overlap and plans ---- */

static gpumat_plan *plan_for(const test_fft *fft)
{
    gpumat_plan *plan = NULL;
    OK(gpumat_fft_plan(test_runtime(), &fft->spec, &plan));
    return plan;
}

/* The output starts two rows into the input. */
static void check_partial_overlap(bool is_planned)
{
    test_fft fft = test_fft_create((test_fft_case){FFT, .shape = GPUMAT_SHAPE(4, 16)});
    gpumat_array *whole, *from, *to;
    OK(gpumat_array_create(test_stream(), GPUMAT_COMPLEX64, GPUMAT_SHAPE(6, 16), &whole));
    OK(gpumat_array_slice(whole, 0, 0, 4, 1, &from));
    OK(gpumat_array_slice(whole, 0, 2, 6, 1, &to));
    OK(gpumat_copy(test_stream(), fft.input.view, from));

    gpumat_plan *apart = plan_for(&fft);
    FAILS(gpumat_fft_run(test_stream(), apart, from, to), GPUMAT_INVALID, "without in_place");
    fft.spec.in_place = true;
    gpumat_plan *plan = plan_for(&fft);
    OK(is_planned ? gpumat_fft_run(test_stream(), plan, from, to)
                  : gpumat_fft(test_stream(), from, NULL, to));
    OK(gpumat_copy(test_stream(), to, fft.output.view));
    test_fft_expect(&fft);

    gpumat_plan_destroy(plan), gpumat_plan_destroy(apart);
    gpumat_array_destroy(whole), gpumat_array_destroy(from), gpumat_array_destroy(to);
    test_fft_destroy(&fft);
}

TEST(views_may_partly_overlap)
{
    check_partial_overlap(false);
    check_partial_overlap(true);
}

static void check_plan(test_fft_kind kind)
{
    test_fft_case given = {kind, false,          GPUMAT_SHAPE(3, 10),
                           2,    .axes = {0, 1}, .in_place = kind == IFFT};
    gpumat_plan *plan = NULL;
    for (int round = 0; round < 3; round++) {
        given.input_layout = round == 2 ? TEST_OFFSET : TEST_ROW_MAJOR;
        const test_fft fft = test_fft_create(given);
        if (!plan) plan = plan_for(&fft);
        const uint64_t requests = test_request_count();
        OK(gpumat_fft_run(test_stream(), plan, fft.input.view, fft.output.view));
        if (round < 2) ck_assert_uint_eq(test_request_count(), requests);
        test_fft_expect(&fft);
        test_fft_destroy(&fft);
    }
    ck_assert_str_eq(gpumat_plan_describe(plan)->operation, "fft");
    gpumat_plan_destroy(plan);
}

TEST(a_plan_runs_on_other_arrays_and_allocates_nothing)
{
    for (test_fft_kind kind = FFT; kind < TEST_FFT_KINDS; kind++) check_plan(kind);
}

static void check_replay(bool is_planned)
{
    test_fft fft = test_fft_create((test_fft_case){IRFFT, .shape = GPUMAT_SHAPE(2, 134)});
    gpumat_plan *plan = plan_for(&fft);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(test_stream()));
    OK(is_planned ? gpumat_fft_run(test_stream(), plan, fft.input.view, fft.output.view)
                  : gpumat_fft(test_stream(), fft.input.view, &fft.options, fft.output.view));
    OK(gpumat_graph_end(test_stream(), &graph));
    OK(gpumat_fft_run(test_stream(), plan, fft.input.view, fft.output.view));
    test_fft_expect(&fft);
    gpumat_plan_destroy(plan);

    fft.values = test_array_randomise(fft.input);
    OK(gpumat_graph_launch(test_stream(), graph));
    test_fft_expect(&fft);
    gpumat_graph_destroy(graph);
    test_fft_destroy(&fft);
}

TEST(a_graph_replays_a_transform)
{
    check_replay(false);
    check_replay(true);
}

static void *transform_on_own_stream(void *given)
{
    const test_fft *fft = given;
    gpumat_stream *stream;
    OK(gpumat_stream_create(test_runtime(), NULL, &stream));
    for (int round = 0; round < 10; round++)
        OK(gpumat_fft(stream, fft->input.view, &fft->options, fft->output.view));
    OK(gpumat_stream_sync(stream));
    gpumat_stream_destroy(stream);
    return NULL;
}

TEST(threads_ask_for_the_same_transform)
{
    test_fft ffts[3];
    pthread_t threads[LENGTH(ffts)];
    for (size_t i = 0; i < LENGTH(ffts); i++)
        ffts[i] = test_fft_create((test_fft_case){FFT, .shape = GPUMAT_SHAPE(9, 40)});
    OK(gpumat_stream_sync(test_stream()));
    for (size_t i = 0; i < LENGTH(ffts); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, transform_on_own_stream, &ffts[i]), 0);
    for (size_t i = 0; i < LENGTH(ffts); i++) ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < LENGTH(ffts); i++) {
        test_fft_expect(&ffts[i]);
        test_fft_destroy(&ffts[i]);
    }
}

/* ---- Refusals ---- */

#define OPTIONS(...) (&(gpumat_fft_options){sizeof(gpumat_fft_options), __VA_ARGS__})

TEST(mistakes_are_named)
{
    const test_fft fft = test_fft_create((test_fft_case){RFFT, .shape = GPUMAT_SHAPE(4, 6)});
    gpumat_stream *s = test_stream();
    gpumat_array *x = fft.input.view, *y = fft.output.view;
    const void *before = test_array_randomise_bytes(fft.output);
    FAILS(gpumat_fft(s, NULL, NULL, y), GPUMAT_INVALID, "input is NULL");
    FAILS(gpumat_fft(s, x, NULL, x), GPUMAT_INVALID, "no forward transform from f32 to f32");
    FAILS(gpumat_fft(s, y, NULL, x), GPUMAT_INVALID, "no forward transform from complex64 to f32");
    FAILS(gpumat_fft(s, x, OPTIONS(.inverse = true), y), GPUMAT_INVALID, "no inverse transform");
    FAILS(gpumat_fft(s, x, OPTIONS(.axis_count = 1), y), GPUMAT_INVALID, "output is [4, 4]",
          "a real [4, 6] is [3, 6]");
    FAILS(gpumat_fft(s, x, OPTIONS(.axis_count = 4), y), GPUMAT_INVALID, "4 axes", "1 to 3");
    FAILS(gpumat_fft(s, x, OPTIONS(.axis_count = 1, .axes = {2}), y), GPUMAT_INVALID, "axis 2");
    FAILS(gpumat_fft(s, x, OPTIONS(.axis_count = 2, .axes = {1, -1}), y), GPUMAT_INVALID, "twice");
    FAILS(gpumat_fft(s, x, OPTIONS(.scaling = (gpumat_fft_scaling)3), y), GPUMAT_INVALID,
          "3 is not a scaling");

    gpumat_plan *plan = plan_for(&fft), *other;
    FAILS(gpumat_fft_run(s, plan, y, y), GPUMAT_INVALID, "made for input as f32 [4, 6]");
    gpumat_fft_spec spec = fft.spec;
    spec.output.strides_elems[0] = 0;
    FAILS(gpumat_fft_plan(test_runtime(), &spec, &other), GPUMAT_INVALID, "output");
    EXPECT_BYTES(fft.output, before);
    gpumat_plan_destroy(plan);
    test_fft_destroy(&fft);
}

static void keep_warning(void *kept, gpumat_log_level level, const char *category,
                         const char *message)
{
    (void)level, (void)category;
    if (strstr(message, "ignored")) (void)snprintf(kept, 256, "%s", message);
}

TEST(axes_with_no_count_are_ignored_with_a_warning)
{
    char warning[256] = "";
    const gpumat_runtime_options listening = {.size_bytes = sizeof listening,
                                              .log_level = GPUMAT_LOG_WARNING,
                                              .log_handler = keep_warning,
                                              .log_user = warning};
    gpumat_runtime *runtime;
    gpumat_array *x;
    OK(gpumat_runtime_create(&listening, &runtime));
    gpumat_stream *s = gpumat_default_stream(runtime);
    float points[2][2][2] = {{{1, 0}, {2, 0}}, {{3, 0}, {5, 0}}};
    OK(gpumat_array_from_host(s, GPUMAT_COMPLEX64, GPUMAT_SHAPE(2, 2), points, sizeof points, &x));

    const gpumat_fft_options uncounted = {.size_bytes = sizeof uncounted, .axes = {0, 1}};
    OK(gpumat_fft(s, x, &uncounted, x));
    OK(gpumat_array_to_host(s, x, points, sizeof points));
    ck_assert(points[0][0][0] == 3 && points[0][1][0] == -1 && points[1][0][0] == 8);
    ck_assert_ptr_nonnull(strstr(warning, "fft: axis 1 is listed, but axis_count is 0"));

    warning[0] = 0;
    OK(gpumat_fft(s, x, NULL, x));
    ck_assert_str_eq(warning, "");
    OK(gpumat_reduce(s, GPUMAT_SUM, x, (gpumat_reduced_axes){.axis = {1}}, x));
    ck_assert_ptr_nonnull(strstr(warning, "sum: axis 1 is listed, but the count is 0"));
    gpumat_array_destroy(x);
    gpumat_runtime_destroy(runtime);
}
