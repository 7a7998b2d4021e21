/* The program, against the reference. */
#include "helpers/random_model.h"
#include "tool/helpers/run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LLAMA "llama model.gguf --ids-in prompt.npy --logits logits.npy --ids ids.npy "

static random_model write_model(int64_t context, bool is_varied, int64_t prompt_count)
{
    const random_model model = random_model_create("llama", context, is_varied);
    test_gguf_write(&model.file, "model.gguf");
    int32_t *prompt = test_alloc((size_t)prompt_count, sizeof *prompt);
    for (int64_t i = 0; i < prompt_count; i++) prompt[i] = (int32_t)(test_random() % VOCABULARY);
    char shape[24];
    (void)snprintf(shape, sizeof shape, "%d,", (int)prompt_count);
    test_write_npy("prompt.npy", "<i4", 'C', shape, prompt, (size_t)prompt_count * sizeof *prompt);
    return model;
}

static void *read_npy(const char *name, gpumat_dtype dtype, gpumat_shape shape)
{
    gpumat_array *array = NULL;
    OK(gpumat_npy_read(test_stream(), test_path(name), &array));
    ck_assert(gpumat_array_dtype(array) == dtype);
    ck_assert(gpumat_shape_equal(gpumat_array_shape(array), shape));
    const size_t bytes = (size_t)gpumat_array_count(array) * gpumat_array_item_bytes(array);
    void *values = test_alloc(bytes, 1);
    OK(gpumat_array_to_host(test_stream(), array, values, bytes));
    gpumat_array_destroy(array);
    return values;
}

/* Of the prompt. `tolerance` is relative to the largest magnitude. */
static void expect_logits(const double *expected, int64_t rows, double tolerance)
{
    const float *actual = read_npy("logits.npy", GPUMAT_F32, GPUMAT_SHAPE(rows, VOCABULARY));
    double largest = 0;
    for (int64_t i = 0; i < rows * VOCABULARY; i++) largest = fmax(largest, fabs(expected[i]));
    for (int64_t i = 0; i < rows * VOCABULARY; i++)
        EXPECT(fabs(actual[i] - expected[i]) <= tolerance * largest, "logit %ld is %g, not %g",
               (long)i, actual[i], expected[i]);
}

/* How many tokens are likelier than this one, and their share of the probability. */
typedef struct standing {
    int likelier;
    double share;
} standing;

static standing standing_of(const double *logits, int32_t token, double temperature)
{
    standing own = {0};
    double total = 0;
    for (int32_t i = 0; i < VOCABULARY; i++) {
        const double weight = exp((logits[i] - logits[token]) / temperature);
        total += weight;
        if (logits[i] > logits[token]) own.likelier++, own.share += weight;
    }
    own.share /= total;
    return own;
}

/* Runs to the end of the context, and gives the worst standing of a token that was chosen. */
static standing check_run(const char *line, int64_t context, bool is_varied, int64_t prompt_count,
                          double temperature)
{
    const random_model model = write_model(context, is_varied, prompt_count);
    RUN(line, 0, " ");
    ck_assert(strstr(test_read_file(test_path("stderr")).data, "is full"));
    const int32_t *ids = read_npy("ids.npy", GPUMAT_I32, GPUMAT_SHAPE(context + 1));
    const double *expected = reference_logits(&model, ids, context);
    expect_logits(expected, prompt_count, 2e-5);
    standing worst = {0};
    for (int64_t i = prompt_count; i <= context; i++) {
        const standing own = standing_of(expected + (i - 1) * VOCABULARY, ids[i], temperature);
        if (own.likelier > worst.likelier) worst.likelier = own.likelier;
        worst.share = fmax(worst.share, own.share);
    }
    return worst;
}

TEST(greedy_to_the_end_of_the_context)
{
    ck_assert_int_eq(check_run(LLAMA "--exact --temperature 0", 14, false, 11, 1).likelier, 0);
}

TEST(a_prompt_of_several_chunks_and_all_that_is_optional)
{
    ck_assert_int_eq(check_run(LLAMA "--exact --temperature 0", 290, true, 259, 1).likelier, 0);
}

TEST(sampling_reaches_the_kth_token_and_no_further)
{
    const char *line = LLAMA "--exact --temperature 50 --top-k 3 --top-p 1";
    ck_assert_int_eq(check_run(line, 45, false, 1, 50).likelier, 2);
}

TEST(sampling_reaches_the_edge_of_the_nucleus_and_no_further)
{
    const char *line = LLAMA "--exact --temperature 4 --top-k 0 --top-p 0.5";
    const double share = check_run(line, 45, false, 1, 4).share;
    ck_assert(share > 0.35 && share < 0.5);
}

TEST_EACH(rounded_activations_stay_close, 2)
{
    const random_model model = write_model(20, _i, 20);
    RUN(LLAMA "--tokens 0", 0, "\n");
    const int32_t *ids = read_npy("ids.npy", GPUMAT_I32, GPUMAT_SHAPE(20));
    expect_logits(reference_logits(&model, ids, 20), 20, 0.05);
}
