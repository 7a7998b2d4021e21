#include "support/arrays.h"
#include "support/close.h"

enum { BATCH = 2, HEADS = 3, COUNT = 4 };

typedef struct problem {
    int64_t size;
    gpumat_rope_options options;
    gpumat_dtype input_dtype, output_dtype; /* f32 if left zero */
    test_layout input_layout, output_layout;
    bool is_in_place;
    const gpumat_array *positions;
    const int64_t *places;         /* where each row of the batch is; NULL for 0, 1, 2 ... */
    const test_value *frequencies; /* the elements of the options' */
} problem;

static void expect_row(const problem *p, gpumat_dtype dtype, const test_value *x,
                       const test_value *got, int64_t place)
{
    const gpumat_rope_options *options = &p->options;
    const int64_t pairs = (options->rotated_size ? options->rotated_size : p->size) / 2;
    const bool is_adjacent = options->pairing == GPUMAT_ROPE_ADJACENT;
    for (int64_t i = 0; i < p->size; i++) {
        long double wanted = x[i].real, angle = 0;
        if (i < 2 * pairs) {
            const int64_t pair = is_adjacent ? i / 2 : i % pairs;
            const int64_t other = is_adjacent ? i ^ 1 : (i + pairs) % (2 * pairs);
            const long double base = options->base != 0 ? options->base : 10000;
            angle = place * (options->scale != 0 ? options->scale : 1.0L) *
                    (p->frequencies ? p->frequencies[pair].real : powl(base, -1.0L * pair / pairs));
            wanted = x[i].real * cosl(angle) + (other < i ? 1 : -1) * x[other].real * sinl(angle);
        }
        /* An angle is good to a double's digits, whatever the arrays' type. */
        const double epsilons = 8 + (dtype == GPUMAT_F64 ? 8 * (double)fabsl(angle) : 0);
        EXPECT(test_is_close(dtype, (double)got[i].real, (double)wanted, epsilons),
               "element %ld of %ld at position %ld is %.17Lg, not %.17Lg", i, p->size, place,
               got[i].real, wanted);
    }
}

static void check(problem p)
{
    p.options.size_bytes = sizeof p.options;
    const gpumat_shape shape = GPUMAT_SHAPE(BATCH, HEADS, COUNT, p.size);
    const test_array input =
        test_array_create(p.input_dtype ? p.input_dtype : GPUMAT_F32, shape, p.input_layout);
    const test_array output = p.is_in_place
                                  ? input
                                  : test_array_create(p.output_dtype ? p.output_dtype : GPUMAT_F32,
                                                      shape, p.output_layout);
    const test_value *x = test_array_randomise(input);
    OK(gpumat_rope(test_stream(), input.view, p.positions, &p.options, output.view));
    const test_value *got = test_array_read(output);
    for (int64_t row = 0; row < (int64_t)BATCH * HEADS * COUNT; row++)
        expect_row(&p, output.dtype, x + row * p.size, got + row * p.size,
                   p.places ? p.places[row / HEADS / COUNT * COUNT + row % COUNT] : row % COUNT);
    test_array_destroy(input);
    if (!p.is_in_place) test_array_destroy(output);
}

static test_array integers(gpumat_dtype dtype, gpumat_shape shape, const int64_t *numbers)
{
    const test_array array = test_array_create(dtype, shape, TEST_REVERSED);
    test_value *values = test_alloc(array.count, sizeof *values);
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): there is one for each element */
    for (size_t i = 0; i < array.count; i++) values[i].real = numbers[i];
    test_array_write(array, values);
    return array;
}

TEST(both_pairings_whole_and_in_part)
{
    static const int64_t sizes[][2] = {{2, 0}, {64, 0}, {43, 22}, {300, 298}};
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++)
        check((problem){
            .size = sizes[i / 2][0],
            .options = {.pairing = (gpumat_rope_pairing)(i % 2), .rotated_size = sizes[i / 2][1]},
            .is_in_place = i % 3 == 0});
}

TEST(every_mix_of_types_and_any_layout)
{
    static const gpumat_dtype types[] = {GPUMAT_F32, GPUMAT_F16, GPUMAT_BF16};
    for (int64_t i = 0; i < 9; i++)
        check((problem){.size = 39,
                        .options = {.pairing = (gpumat_rope_pairing)(i % 2), .rotated_size = 36},
                        .input_dtype = types[i / 3],
                        .output_dtype = types[i % 3],
                        .input_layout = test_layout_at(i),
                        .output_layout = test_layout_at(2 * i)});
}

TEST_EACH(far_positions_keep_their_digits, 2)
{
    const gpumat_dtype dtype = _i ? GPUMAT_F64 : GPUMAT_F32;
    if (!test_can_compute(dtype)) test_skip("the device has no f64");
    const int64_t places[BATCH * COUNT] = {0, 7, -3, 4096, 131071, 1000003, 5, 99999};
    const test_array positions =
        integers(_i ? GPUMAT_I64 : GPUMAT_I32, GPUMAT_SHAPE(BATCH, COUNT), places);
    check((problem){.size = 24,
                    .options = {.base = 500000, .scale = -0.3},
                    .input_dtype = dtype,
                    .output_dtype = dtype,
                    .positions = positions.view,
                    .places = places});
    test_array_destroy(positions);
}

TEST(a_length_and_counts_place_the_rows)
{
    const test_array length = integers(GPUMAT_I32, GPUMAT_SHAPE(BATCH), (const int64_t[]){4, 30});
    const test_array counts = integers(GPUMAT_I64, GPUMAT_SHAPE(1), (const int64_t[]){3});
    check((problem){.size = 8,
                    .options.length = length.view,
                    .places = (const int64_t[]){0, 1, 2, 3, 26, 27, 28, 29}});
    check((problem){.size = 8,
                    .options = {.length = length.view, .counts = counts.view},
                    .places = (const int64_t[]){1, 2, 3, 4, 27, 28, 29, 30}});
    test_array_destroy(length), test_array_destroy(counts);
}

TEST(listed_frequencies)
{
    for (int i = 0; i < 2; i++) {
        const test_array listed = test_array_create(i ? GPUMAT_F16 : GPUMAT_F32, GPUMAT_SHAPE(19),
                                                    i ? TEST_STEPPED : TEST_ROW_MAJOR);
        check((problem){.size = 38,
                        .options = {.frequencies = listed.view, .scale = 50},
                        .frequencies = test_array_randomise(listed)});
        test_array_destroy(listed);
    }
}

TEST(empty_arrays)
{
    check((problem){.size = 0});
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 6), TEST_ROW_MAJOR);
    const test_array three = integers(GPUMAT_I32, GPUMAT_SHAPE(3), (const int64_t[]){0, 1, 2});
    const test_value *before = test_array_randomise(x);
    const gpumat_rope_options bad[] = {{.size_bytes = sizeof *bad, .rotated_size = 3},
                                       {.size_bytes = sizeof *bad, .rotated_size = 8},
                                       {.size_bytes = sizeof *bad, .base = -1},
                                       {.size_bytes = sizeof *bad, .frequencies = x.view},
                                       {.size_bytes = sizeof *bad, .length = three.view}};
    const char *const causes[] = {"3 of a head's 6", "8 of a head's 6", "base is -1", "must be [3]",
                                  "length is [3]"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        FAILS(gpumat_rope(s, x.view, NULL, &bad[i], x.view), GPUMAT_INVALID, causes[i]);
    FAILS(gpumat_rope(s, x.view, three.view, NULL, x.view), GPUMAT_INVALID, "positions is [3]",
          "[1, 2]");
    FAILS(gpumat_rope(s, x.view, x.view, NULL, x.view), GPUMAT_INVALID, "positions is f32");
    EXPECT_VALUES(x, before);
    test_array_destroy(x), test_array_destroy(three);
}
