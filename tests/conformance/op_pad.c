/* Padding, rolling and the sliding window. */
#include "support/arrays.h"
#include "support/edges.h"

#include <string.h>

#define S GPUMAT_SHAPE

/* Of 2-D arrays. */
static void check_pad(gpumat_dtype dtype, gpumat_shape shape, gpumat_pad_options options, int turn)
{
    options.size_bytes = sizeof options;
    options.constant = GPUMAT_ARG(1);
    const int64_t rows = shape.extent[0] + options.before[0] + options.after[0];
    const int64_t columns = shape.extent[1] + options.before[1] + options.after[1];
    const test_array source = test_array_create(dtype, shape, test_layout_at(turn));
    const test_array target = test_array_create(dtype, S(rows, columns), test_layout_at(turn / 2));
    const test_value *given = test_array_randomise(source);
    test_value *wanted = test_alloc(target.count, sizeof *wanted);
    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t y = test_edge(options.edge, i / columns - options.before[0], shape.extent[0]);
        const int64_t x = test_edge(options.edge, i % columns - options.before[1], shape.extent[1]);
        wanted[i] = y < 0 || x < 0 ? (test_value){1, 0} : given[y * shape.extent[1] + x];
    }
    OK(gpumat_pad(test_stream(), source.view, &options, target.view));
    EXPECT_VALUES(target, wanted);
    test_array_destroy(source), test_array_destroy(target);
}

TEST(every_edge_however_far)
{
    for (int turn = 0; turn < 15; turn++) {
        const gpumat_pad_options options = {
            .edge = (gpumat_edge)(turn % 5), .before = {2, 23}, .after = {turn, 1}};
        check_pad(GPUMAT_F32, S(1 + turn / 5, 4), options, turn);
    }
    check_pad(GPUMAT_F32, S(0, 4), (gpumat_pad_options){.before = {2, 1}}, 0);
    check_pad(GPUMAT_F32, S(0, 4), (gpumat_pad_options){.edge = GPUMAT_EDGE_WRAP, .after = {0, 1}},
              0);
    check_pad(GPUMAT_U8, S(3, 5), (gpumat_pad_options){.after = {1, 2}}, 0);
}

TEST(pad_round_the_source_itself)
{
    const test_array line = test_array_create(GPUMAT_I32, S(6), TEST_ROW_MAJOR);
    test_array_write_bytes(line, (const int32_t[]){1, 2, 3, 4, 5, 6});
    gpumat_array *start;
    OK(gpumat_array_slice(line.view, 0, 0, 3, 1, &start));
    const gpumat_pad_options mirror = {sizeof mirror, GPUMAT_EDGE_MIRROR, .before = {2},
                                       .after = {1}};
    OK(gpumat_pad(test_stream(), start, &mirror, line.view));
    EXPECT_BYTES(line, ((const int32_t[]){3, 2, 1, 2, 3, 2}));
    gpumat_array_destroy(start);
    test_array_destroy(line);
}

static void expect_rolled(test_array target, const char *given, int64_t down, int64_t across)
{
    char *wanted = test_alloc(target.count, target.item_bytes);
    for (int64_t i = 0; i < 20; i++)
        memcpy(wanted + (size_t)((i / 5 + down) % 4 * 5 + (i + across) % 5) * target.item_bytes,
               given + (size_t)i * target.item_bytes, target.item_bytes);
    EXPECT_BYTES(target, wanted);
}

TEST(rolls_and_shifts)
{
    gpumat_stream *s = test_stream();
    const gpumat_axis_shift shifts[] = {{-1, -7}, {0, INT64_MAX}, {1, 1}};
    for (int turn = 0; turn < TEST_LAYOUT_COUNT; turn++) {
        const size_t bytes = turn == 0 ? 12 : 4;
        const test_array a = test_array_create_opaque(bytes, S(4, 5), test_layout_at(turn));
        const test_array b = test_array_create_opaque(bytes, S(4, 5), test_layout_at(turn + 2));
        const char *given = test_array_randomise_bytes(a);
        OK(gpumat_roll(s, a.view, shifts, LENGTH(shifts), b.view));
        expect_rolled(b, given, 3, 4);
        OK(gpumat_fftshift(s, a.view, NULL, 0, b.view));
        expect_rolled(b, given, 2, 2);
        OK(gpumat_ifftshift(s, a.view, (const int32_t[]){-1}, 1, a.view));
        expect_rolled(a, given, 0, 3);
        test_array_destroy(a), test_array_destroy(b);
    }
}

TEST(sliding_window)
{
    const test_array a = test_array_create(GPUMAT_I32, S(6, 1), TEST_REVERSED);
    test_array_write_bytes(a, (const int32_t[]){1, 2, 3, 4, 5, 6});
    gpumat_array *windows;
    int32_t got[6] = {0};
    OK(gpumat_array_sliding_window(a.view, 0, 3, 2, &windows));
    ck_assert(gpumat_shape_equal(gpumat_array_shape(windows), S(2, 1, 3)));
    OK(gpumat_array_to_host(test_stream(), windows, got, sizeof got));
    for (int i = 0; i < 6; i++) ck_assert_int_eq(got[i], 1 + i / 3 * 2 + i % 3);
    FAILS(gpumat_clear(test_stream(), windows), GPUMAT_INVALID, "target");
    gpumat_array_destroy(windows);
    FAILS(gpumat_array_sliding_window(a.view, 0, 7, 1, &windows), GPUMAT_OUT_OF_RANGE,
          "length of 7");
    FAILS(gpumat_array_sliding_window(a.view, 0, 2, 0, &windows), GPUMAT_INVALID, "step is 0");
    test_array_destroy(a);
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array a = test_array_create(GPUMAT_U8, S(2), TEST_ROW_MAJOR);
    const test_array b = test_array_create(GPUMAT_U8, S(3), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(b);
#define PAD(...) gpumat_pad(s, a.view, GPUMAT_OPTIONS(gpumat_pad_options, __VA_ARGS__), b.view)
    FAILS(PAD(.before = {2}), GPUMAT_INVALID, "[4]", "[3]");
    FAILS(PAD(.before = {2}, .after = {-1}), GPUMAT_INVALID, "-1 after");
    FAILS(PAD(.before = {1}, .edge = (gpumat_edge)5), GPUMAT_INVALID, "edge is 5");
    FAILS(PAD(.before = {1}, .constant = GPUMAT_ARG(300)), GPUMAT_INVALID, "constant", "300");
    FAILS(gpumat_roll(s, a.view, NULL, 0, b.view), GPUMAT_INVALID, "roll", "[2]", "[3]");
    FAILS(gpumat_roll(s, b.view, NULL, 1, b.view), GPUMAT_INVALID, "shifts");
    EXPECT_BYTES(b, before);
    test_array_destroy(a), test_array_destroy(b);
}
