#include "support/arrays.h"
#include "support/close.h"

#include <stdlib.h>

enum { OUTPUT, QUERIES, KEYS, VALUES, ARRAY_COUNT };

/* What is left zero is f32, row-major, or 1. */
typedef struct problem {
    int64_t batch, heads, kv_heads, count, capacity, size, value_size;
    const int64_t *lengths, *counts; /* one for each of the batch, or NULL */
    gpumat_dtype mask_dtype;         /* 0 for no mask */
    bool shares_mask;                /* it is then [count, capacity] */
    test_layout mask_layout;
    bool may_round_weights; /* as tensor cores do, to the arrays' type */
    gpumat_attention_options options;
    gpumat_dtype dtypes[VALUES]; /* the values' is the keys' */
    test_layout layouts[ARRAY_COUNT];
} problem;

static int64_t or_one(int64_t extent)
{
    return extent ? extent : 1;
}

static gpumat_array *upload_lengths(const int64_t *lengths, int64_t batch)
{
    gpumat_array *array = NULL;
    if (lengths)
        OK(gpumat_array_from_host(test_stream(), GPUMAT_I64, GPUMAT_SHAPE(batch), lengths,
                                  (size_t)batch * sizeof *lengths, &array));
    return array;
}

/* -inf for a key that the row does not see. */
static double bias_of(const problem *p, const test_value *mask, int64_t row, int64_t key)
{
    const int64_t batch = row / p->count / p->heads, position = row % p->count;
    const int64_t length = p->lengths ? p->lengths[batch] : p->capacity;
    const int64_t count = p->counts ? p->counts[batch] : p->count;
    const int64_t ahead = key - (length - count + position);
    if (position >= count || key >= length || (p->options.causal && ahead > 0) ||
        (p->options.window && llabs(ahead) >= p->options.window))
        return -INFINITY;
    if (!mask) return 0;
    const double given = (double)mask[(p->shares_mask ? position : row) * p->capacity + key].real;
    return p->mask_dtype != GPUMAT_BOOL ? given : given != 0 ? 0 : -INFINITY;
}

static void attend_one(const problem *p, test_value *const *given, const test_value *mask,
                       int64_t row, double *result)
{
    const double scale = p->options.scale != 0 ? p->options.scale : 1 / sqrt((double)p->size);
    const int64_t first = row / p->count / (p->heads / p->kv_heads) * p->capacity;
    const test_value *query = given[QUERIES] + row * p->size;
    double total = 0;
    for (int64_t key = 0; key < p->capacity; key++) {
        const double bias = bias_of(p, mask, row, key);
        if (bias == -INFINITY) continue;
        long double score = 0;
        for (int64_t i = 0; i < p->size; i++)
            score += query[i].real * given[KEYS][(first + key) * p->size + i].real;
        const double weight = (double)expl(scale * score + bias);
        total += weight;
        for (int64_t i = 0; i < p->value_size; i++)
            result[i] += weight * (double)given[VALUES][(first + key) * p->value_size + i].real;
    }
    for (int64_t i = 0; i < p->value_size && total > 0; i++) result[i] /= total;
}

static void expect_attention(const problem *p, test_value *const *given, const test_value *mask,
                             test_array output)
{
    const test_value *got = test_array_read(output);
    double *wanted = test_alloc(output.count, sizeof *wanted);
    for (int64_t row = 0; row < p->batch * p->heads * p->count; row++)
        attend_one(p, given, mask, row, wanted + row * p->value_size);
    /* Values are at most 1, and a weight's relative error is its score's absolute one. */
    double epsilons = 8 * (1 + fabs(p->options.scale) * sqrt((double)p->size));
    if (p->may_round_weights)
        epsilons += (output.dtype == GPUMAT_F16 ? 0x1p-11 : 0x1p-8) / FLT_EPSILON;
    for (size_t i = 0; i < output.count; i++)
        EXPECT(test_is_close(output.dtype, (double)got[i].real, wanted[i], epsilons),
               "%ld queries, capacity %ld, sizes %ld and %ld: element %zu is %.9g, not %.9g",
               p->count, p->capacity, p->size, p->value_size, i, (double)got[i].real, wanted[i]);
}

/* Positions past the length hold NaN, which must not show. */
static void spoil_unused(const problem *p, test_array cache, test_value *elements, int64_t size)
{
    for (int64_t i = 0; i < (int64_t)cache.count; i++)
        if (i / size % p->capacity >= p->lengths[i / size / p->capacity / p->kv_heads])
            elements[i].real = NAN;
    test_array_write(cache, elements);
}

/* It hides a third of the keys, all of its first row, and key 2, whose memory is then spoilt. */
static test_value *fill_mask(const problem *p, test_array mask)
{
    test_value *values = test_array_randomise(mask);
    const bool is_bool = p->mask_dtype == GPUMAT_BOOL;
    for (int64_t i = 0; i < (int64_t)mask.count; i++) {
        const bool hides = i < p->capacity || i % p->capacity == 2 || test_uniform(0, 3) < 1;
        values[i].real = is_bool ? !hides : hides ? -INFINITY : values[i].real;
    }
    test_array_write(mask, values);
    return values;
}

static void spoil_masked(const problem *p, test_array cache, test_value *elements, int64_t size)
{
    for (int64_t i = 0; i < (int64_t)cache.count; i++)
        if (i / size % p->capacity == 2) elements[i].real = i % 2 ? INFINITY : NAN;
    test_array_write(cache, elements);
}

static void check(problem p)
{
    p.batch = or_one(p.batch), p.heads = or_one(p.heads), p.kv_heads = or_one(p.kv_heads);
    p.value_size = p.value_size ? p.value_size : p.size;
    p.options.size_bytes = sizeof p.options;
    test_array arrays[ARRAY_COUNT];
    test_value *given[ARRAY_COUNT];
    for (int i = 0; i < ARRAY_COUNT; i++) {
        const gpumat_dtype dtype = p.dtypes[i == VALUES ? KEYS : i];
        const int64_t size = i == QUERIES || i == KEYS ? p.size : p.value_size;
        const gpumat_shape shape = i < KEYS ? GPUMAT_SHAPE(p.batch, p.heads, p.count, size)
                                            : GPUMAT_SHAPE(p.batch, p.kv_heads, p.capacity, size);
        arrays[i] = test_array_create(dtype ? dtype : GPUMAT_F32, shape, p.layouts[i]);
        given[i] = test_array_randomise(arrays[i]);
        if (i >= KEYS && p.lengths) spoil_unused(&p, arrays[i], given[i], size);
        if (i >= KEYS && p.mask_dtype) spoil_masked(&p, arrays[i], given[i], size);
    }
    test_array mask = {0};
    if (p.mask_dtype)
        mask =
            test_array_create(p.mask_dtype,
                              p.shares_mask ? GPUMAT_SHAPE(p.count, p.capacity)
                                            : GPUMAT_SHAPE(p.batch, p.heads, p.count, p.capacity),
                              p.mask_layout);
    const test_value *mask_values = mask.view ? fill_mask(&p, mask) : NULL;
    gpumat_array *length = upload_lengths(p.lengths, p.batch);
    gpumat_array *counts = upload_lengths(p.counts, p.batch);
    p.options.mask = mask.view, p.options.counts = counts;
    OK(gpumat_attention(test_stream(), arrays[QUERIES].view, arrays[KEYS].view, arrays[VALUES].view,
                        length, &p.options, arrays[OUTPUT].view));
    expect_attention(&p, given, mask_values, arrays[OUTPUT]);
    gpumat_array_destroy(length), gpumat_array_destroy(counts);
    if (mask.view) test_array_destroy(mask);
    for (int i = 0; i < ARRAY_COUNT; i++) test_array_destroy(arrays[i]);
}

TEST(one_query_at_every_length)
{
    const int64_t lengths[] = {0, 1, 127, 128, 129, 261};
    check((problem){.batch = 6, .count = 1, .capacity = 261, .size = 16, .lengths = lengths});
    check((problem){.heads = 2, .kv_heads = 2, .count = 1, .capacity = 30, .size = 64});
}

TEST(causal_queries_are_the_last_in_use)
{
    const int64_t lengths[] = {19, 140, 5}; /* with 5, the first queries see nothing */
    check((problem){.batch = 3,
                    .count = 19,
                    .capacity = 150,
                    .size = 5,
                    .lengths = lengths,
                    .options.causal = true});
}

TEST(heads_share_the_cache)
{
    for (int64_t count = 1; count <= 5; count += 4)
        check((problem){.batch = 2,
                        .heads = 6,
                        .kv_heads = 2,
                        .count = count,
                        .capacity = 11,
                        .size = 9,
                        .value_size = 4,
                        .options.causal = true});
}

TEST(sizes_past_a_tile)
{
    check((problem){.count = 2, .capacity = 7, .size = 131, .value_size = 137});
    check((problem){.count = 14, .capacity = 7, .size = 67, .value_size = 1});
}

TEST(scores_that_would_overflow)
{
    check((problem){.count = 3, .capacity = 140, .size = 4, .options.scale = -100});
}

TEST(every_mix_of_types)
{
    static const gpumat_dtype types[] = {GPUMAT_F32, GPUMAT_F16, GPUMAT_BF16};
    for (int64_t i = 0; i < 9; i++)
        check((problem){.count = i < 6 ? 1 : 13,
                        .capacity = 14,
                        .size = i < 3 ? 64 : 11,
                        .dtypes = {types[i / 3], types[(i + i / 3) % 3], types[i % 3]}});
}

TEST(double_precision)
{
    if (!test_can_compute(GPUMAT_F64)) test_skip("the device has no f64");
    check((problem){.count = 3,
                    .capacity = 133,
                    .size = 6,
                    .options.causal = true,
                    .dtypes = {GPUMAT_F64, GPUMAT_F64, GPUMAT_F64}});
}

TEST(any_layout)
{
    for (int64_t i = 0; i < TEST_LAYOUT_COUNT; i++)
        check((problem){.heads = 2,
                        .kv_heads = 2,
                        .count = 3,
                        .capacity = 5,
                        .size = 16,
                        .layouts = {test_layout_at(i), test_layout_at(i + 1), test_layout_at(i + 2),
                                    test_layout_at(i + 3)}});
}

TEST(large_prompt)
{
    check((problem){.heads = 4,
                    .kv_heads = 2,
                    .count = 201,
                    .capacity = 300,
                    .size = 64,
                    .lengths = (const int64_t[]){290},
                    .options.causal = true});
}

/* Sizes of 16 take the kernels for aligned rows, and counts past 16 those for prompts. */
TEST(a_padded_batch_has_a_count_for_each_sequence)
{
    for (int64_t count = 3; count <= 21; count += 18)
        check((problem){.batch = 4,
                        .heads = 2,
                        .count = count,
                        .capacity = 70,
                        .size = 16,
                        .lengths = (const int64_t[]){count, 2, 69, 9},
                        .counts = (const int64_t[]){count, 2, 1, 0},
                        .options.causal = true});
}

TEST(a_window_slides)
{
    for (int64_t i = 0; i < 6; i++)
        check((problem){.heads = 3,
                        .count = i < 2 ? 1 : 40,
                        .capacity = 200,
                        .size = 16,
                        .lengths = (const int64_t[]){190},
                        .options = {.causal = i % 2 == 0, .window = i < 4 ? 135 : i - 3}});
}

TEST(a_mask_or_a_bias)
{
    static const gpumat_dtype types[] = {GPUMAT_BOOL, GPUMAT_F32, GPUMAT_F16, GPUMAT_BF16};
    for (int64_t i = 0; i < 8; i++)
        check((problem){.batch = 2,
                        .heads = 2,
                        .count = i < 4 ? 2 : 11,
                        .capacity = 70,
                        .size = i == 3 ? 5 : 16,
                        .mask_dtype = types[i % 4],
                        .shares_mask = i % 3 == 0,
                        .mask_layout = test_layout_at(i),
                        .options.causal = i % 2});
}

TEST(every_option_in_double_precision)
{
    if (!test_can_compute(GPUMAT_F64)) test_skip("the device has no f64");
    for (int64_t count = 1; count <= 23; count += 22)
        check((problem){.heads = 3,
                        .count = count,
                        .capacity = 90,
                        .size = 8,
                        .counts = (const int64_t[]){count / 2 + 1},
                        .mask_dtype = GPUMAT_F64,
                        .options.window = 80,
                        .dtypes = {GPUMAT_F64, GPUMAT_F64, GPUMAT_F64}});
}

TEST(a_long_cache_is_split)
{
    for (int64_t heads = 1; heads <= (test_device_is_slow() ? 1 : 7); heads += 2)
        check((problem){.batch = 3,
                        .heads = heads,
                        .count = 1,
                        .capacity = test_device_is_slow() ? 700 : 9000,
                        .size = 32,
                        .lengths = (const int64_t[]){test_device_is_slow() ? 690 : 8990, 3, 0},
                        .dtypes[KEYS] = GPUMAT_F16});
}

TEST(prompts_of_16_bits)
{
    static const int64_t sizes[][2] = {{64, 64}, {24, 72}, {128, 128}, {136, 40}};
    const size_t count = test_device_is_slow() ? 2 : 2 * LENGTH(sizes);
    for (size_t i = 0; i < count; i++) {
        const gpumat_dtype dtype = i < LENGTH(sizes) ? GPUMAT_F16 : GPUMAT_BF16;
        check((problem){.heads = 2,
                        .count = 70,
                        .capacity = 150,
                        .size = sizes[i % LENGTH(sizes)][0],
                        .value_size = sizes[i % LENGTH(sizes)][1],
                        .lengths = (const int64_t[]){141},
                        .counts = (const int64_t[]){67},
                        .mask_dtype = i % 2 ? GPUMAT_BOOL : 0,
                        .options.causal = true,
                        .dtypes = {dtype, dtype, dtype},
                        .may_round_weights = true});
    }
}

TEST(empty_arrays)
{
    check((problem){.count = 0, .capacity = 3, .size = 4});
    check((problem){.count = 2, .capacity = 0, .size = 4});
    check((problem){.count = 2, .capacity = 3, .size = 0, .value_size = 2, .options.scale = 1});
}

static test_array matrix(int64_t rows, int64_t columns)
{
    return test_array_create(GPUMAT_F32, GPUMAT_SHAPE(rows, columns), TEST_ROW_MAJOR);
}

TEST(the_output_may_be_every_input)
{
    const test_array x = matrix(20, 6), apart = matrix(20, 6);
    test_array_randomise(x);
    OK(gpumat_attention(test_stream(), x.view, x.view, x.view, NULL, NULL, apart.view));
    OK(gpumat_attention(test_stream(), x.view, x.view, x.view, NULL, NULL, x.view));
    EXPECT_BYTES(x, test_array_read_bytes(apart));
    test_array_destroy(x), test_array_destroy(apart);
}

TEST(appending_converts_and_leaves_the_rest)
{
    const int64_t lengths[] = {2, 5}, sizes[] = {6, 3};
    gpumat_array *length = upload_lengths(lengths, 2);
    for (int64_t layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
        test_array cache[2], added[2];
        test_value *wanted[2];
        for (int part = 0; part < 2; part++) {
            const int64_t size = sizes[part];
            cache[part] =
                test_array_create(GPUMAT_BF16, GPUMAT_SHAPE(2, 3, 5, size), test_layout_at(layout));
            added[part] = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 3, 2, size),
                                            test_layout_at(layout + 1));
            wanted[part] = test_array_randomise(cache[part]);
            const test_value *x = test_array_randomise(added[part]);
            for (int64_t i = 0; i < (int64_t)added[part].count; i++) {
                const int64_t head = i / (2 * size);
                wanted[part][(head * 5 + lengths[head / 3] - 2) * size + i % (2 * size)] = x[i];
            }
        }
        OK(gpumat_attention_append(test_stream(), added[0].view, added[1].view, length,
                                   cache[0].view, cache[1].view));
        for (int part = 0; part < 2; part++) {
            EXPECT_VALUES(cache[part], wanted[part]);
            test_array_destroy(cache[part]), test_array_destroy(added[part]);
        }
    }
    gpumat_array_destroy(length);
}

TEST(appending_a_padded_batch_stores_only_real_positions)
{
    gpumat_stream *s = test_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(2, 1, 3, 1);
    const test_value zeros[6] = {0}, numbers[] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 0}};
    const test_array added = test_array_create(GPUMAT_F32, shape, TEST_ROW_MAJOR);
    const test_array keys = test_array_create(GPUMAT_F16, shape, TEST_ROW_MAJOR);
    const test_array values = test_array_create(GPUMAT_F16, shape, TEST_PADDED);
    test_array_write(added, numbers), test_array_write(keys, zeros),
        test_array_write(values, zeros);
    gpumat_array *length = upload_lengths((const int64_t[]){2, 3}, 2);
    gpumat_array *counts = upload_lengths((const int64_t[]){2, 1}, 2);
    OK(gpumat_attention_append_counted(s, added.view, added.view, length, counts, keys.view,
                                       values.view));
    const test_value wanted[] = {{1, 0}, {2, 0}, {0, 0}, {0, 0}, {0, 0}, {4, 0}};
    EXPECT_VALUES(keys, wanted);
    EXPECT_VALUES(values, wanted);
    gpumat_array_destroy(length), gpumat_array_destroy(counts);
    test_array_destroy(added), test_array_destroy(keys), test_array_destroy(values);
}

TEST(a_bad_count_fails_the_next_sync)
{
    gpumat_stream *s = test_stream();
    const test_array keys = matrix(4, 1), values = matrix(4, 1), one = matrix(1, 1),
                     out = matrix(1, 1);
    const test_value *before = test_array_randomise(keys);
    test_array_randomise(values), test_array_randomise(one);
    gpumat_array *counts = upload_lengths((const int64_t[]){2}, 1);
    const gpumat_attention_options options = {.size_bytes = sizeof options, .counts = counts};
    OK(gpumat_attention(s, one.view, keys.view, values.view, NULL, &options, out.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "sequence 0 has count 2", "0 to 1");
    EXPECT_VALUES(out, &(test_value){0});
    OK(gpumat_attention_append_counted(s, one.view, one.view, NULL, counts, keys.view,
                                       values.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "attention_append: sequence 0 has count 2");
    EXPECT_VALUES(keys, before);
    gpumat_array_destroy(counts);
    test_array_destroy(keys), test_array_destroy(values);
    test_array_destroy(one), test_array_destroy(out);
}

TEST(one_graph_serves_every_step)
{
    gpumat_stream *s = test_stream();
    const test_array keys = matrix(4, 1), values = matrix(4, 1);
    const test_array zero = matrix(1, 1), value = matrix(1, 1), mean = matrix(1, 1);
    const test_array length = test_array_create(GPUMAT_I32, (gpumat_shape){0}, TEST_ROW_MAJOR);
    test_array_write(zero, &(test_value){0});
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_attention_append(s, zero.view, value.view, length.view, keys.view, values.view));
    OK(gpumat_attention(s, zero.view, keys.view, values.view, length.view, NULL, mean.view));
    OK(gpumat_graph_end(s, &graph));
    for (int step = 1; step <= 4; step++) {
        test_array_write(length, &(test_value){.real = step});
        test_array_write(value, &(test_value){.real = 2 * step - 1});
        const uint64_t requests = test_request_count();
        OK(gpumat_graph_launch(s, graph));
        ck_assert_uint_eq(test_request_count(), requests);
        EXPECT_VALUES(mean, &(test_value){.real = step});
    }
    gpumat_graph_destroy(graph);
    const test_array all[] = {keys, values, zero, value, mean, length};
    for (size_t i = 0; i < LENGTH(all); i++) test_array_destroy(all[i]);
}

TEST(a_bad_length_fails_the_next_sync)
{
    gpumat_stream *s = test_stream();
    const test_array keys = matrix(4, 1), values = matrix(4, 1), one = matrix(1, 1),
                     out = matrix(1, 1);
    const test_value *before = test_array_randomise(keys);
    test_array_randomise(values), test_array_randomise(one);
    const int64_t lengths[] = {5, -1, INT64_MIN};
    const char *const causes[] = {"length 5, but the cache holds 4", "length -1", "negative"};
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        gpumat_array *length = upload_lengths(&lengths[i], 1);
        OK(gpumat_attention(s, one.view, keys.view, values.view, length, NULL, out.view));
        FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "attention: sequence 0", causes[i]);
        EXPECT_VALUES(out, &(test_value){0});
        OK(gpumat_attention_append(s, one.view, one.view, length, keys.view, values.view));
        FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "attention_append: sequence 0",
              causes[i]);
        EXPECT_VALUES(keys, before);
        gpumat_array_destroy(length);
    }
    test_array_destroy(keys), test_array_destroy(values);
    test_array_destroy(one), test_array_destroy(out);
}

TEST(a_length_too_short_for_the_new_positions_names_its_sequence)
{
    gpumat_stream *s = test_stream();
    gpumat_array *length = upload_lengths((const int64_t[]){8, 5}, 2), *added, *keys, *values;
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(2, 1, 8, 4), &added));
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(2, 1, 32, 4), &keys));
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(2, 1, 32, 4), &values));
    OK(gpumat_clear(s, added));
    OK(gpumat_attention_append(s, added, added, length, keys, values));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "sequence 1 has length 5", "8 new positions");
    gpumat_array_destroy(length), gpumat_array_destroy(added);
    gpumat_array_destroy(keys), gpumat_array_destroy(values);
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array all[] = {matrix(2, 3),
                              matrix(5, 3),
                              matrix(5, 4),
                              matrix(2, 3),
                              test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2, 1, 3), TEST_ROW_MAJOR),
                              test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3, 1, 3), TEST_ROW_MAJOR)};
    gpumat_array *q = all[0].view, *k = all[1].view, *wide = all[2].view, *other = all[3].view;
    gpumat_array *two = all[4].view, *three = all[5].view;
    gpumat_array *lengths = upload_lengths((const int64_t[]){1, 1}, 2);

    FAILS(gpumat_attention(s, q, wide, k, NULL, NULL, q), GPUMAT_INVALID, "size of a head",
          "[5, 4]");
    FAILS(gpumat_attention(s, q, k, wide, NULL, NULL, q), GPUMAT_INVALID, "values", "output");
    FAILS(gpumat_attention(s, q, k, q, NULL, NULL, q), GPUMAT_INVALID, "number of positions");
    FAILS(gpumat_attention(s, two, k, k, NULL, NULL, two), GPUMAT_INVALID, "number of axes");
    FAILS(gpumat_attention(s, three, two, two, NULL, NULL, three), GPUMAT_INVALID, "3 heads", "2");
    FAILS(gpumat_attention(s, q, k, k, q, NULL, q), GPUMAT_INVALID, "length is f32");
    FAILS(gpumat_attention(s, q, k, k, lengths, NULL, q), GPUMAT_INVALID, "length is [2]");
    const gpumat_attention_options bad[] = {{.size_bytes = sizeof *bad, .window = -1},
                                            {.size_bytes = sizeof *bad, .mask = wide},
                                            {.size_bytes = sizeof *bad, .mask = lengths},
                                            {.size_bytes = sizeof *bad, .counts = lengths}};
    const char *const causes[] = {"window is -1", "mask is [5, 4]", "mask is i64", "counts is [2]"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        FAILS(gpumat_attention(s, q, k, k, NULL, &bad[i], q), GPUMAT_INVALID, causes[i]);
    FAILS(gpumat_attention_append(s, q, q, NULL, k, k), GPUMAT_INVALID, "overlap");
    FAILS(gpumat_attention_append(s, k, k, NULL, q, other), GPUMAT_INVALID, "5 new", "holds 2");
    gpumat_array_destroy(lengths);
    for (size_t i = 0; i < LENGTH(all); i++) test_array_destroy(all[i]);
}
