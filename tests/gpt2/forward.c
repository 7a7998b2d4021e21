/* The program and its passes, against the reference. */
#include "helpers/reference.h"
#include "pass.h"
#include "support/arrays.h"
#include "tool/helpers/run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each byte is a token. */
#define PROMPT "Hello, you."
enum { PROMPT_COUNT = sizeof PROMPT - 1 };

static random_model write_model(const char *prefix)
{
    const random_model weights = random_model_create(TINY_CONFIG);
    random_model_write(test_stream(), &weights, test_path("."), prefix);
    return weights;
}

static void *download(const gpumat_array *array)
{
    const size_t bytes = (size_t)gpumat_array_count(array) * gpumat_array_item_bytes(array);
    void *values = test_alloc(bytes, 1);
    OK(gpumat_array_to_host(test_stream(), array, values, bytes));
    return values;
}

static void *read_npy(const char *name, gpumat_dtype dtype, gpumat_shape shape)
{
    gpumat_array *array = NULL;
    OK(gpumat_npy_read(test_stream(), test_path(name), &array));
    ck_assert(gpumat_array_dtype(array) == dtype);
    ck_assert(gpumat_shape_equal(gpumat_array_shape(array), shape));
    void *values = download(array);
    gpumat_array_destroy(array);
    return values;
}

/* `tolerance` is relative to the largest magnitude. */
static void expect_logits(const float *actual, const double *expected, int64_t rows,
                          double tolerance)
{
    const int64_t count = rows * TINY_CONFIG.vocabulary;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, fabs(expected[i]));
    for (int64_t i = 0; i < count; i++)
        EXPECT(fabs(actual[i] - expected[i]) <= tolerance * largest, "logit %ld is %g, not %g",
               (long)i, actual[i], expected[i]);
}

static int32_t likeliest(const double *logits)
{
    int32_t best = 0;
    for (int32_t i = 1; i < TINY_CONFIG.vocabulary; i++)
        if (logits[i] > logits[best]) best = i;
    return best;
}

TEST(greedy_to_the_end_of_the_context)
{
    const random_model weights = write_model("transformer.");
    RUN("gpt2 . --prompt '" PROMPT "' --temperature 0 --logits logits.npy --ids ids.npy", 0,
        PROMPT);
    const char *errors = test_read_file(test_path("stderr")).data;
    ck_assert(strstr(errors, "context of 24 tokens is full") &&
              strstr(errors, "tokens per second"));

    const int64_t context = TINY_CONFIG.context, vocabulary = TINY_CONFIG.vocabulary;
    const int32_t *ids = read_npy("ids.npy", GPUMAT_I32, GPUMAT_SHAPE(context + 1));
    const double *expected = reference_logits(&weights, ids, context);
    for (int64_t i = 0; i <= context; i++)
        ck_assert_int_eq(ids[i],
                         i < PROMPT_COUNT ? PROMPT[i] : likeliest(expected + (i - 1) * vocabulary));
    expect_logits(read_npy("logits.npy", GPUMAT_F32, GPUMAT_SHAPE(PROMPT_COUNT, vocabulary)),
                  expected, PROMPT_COUNT, 1e-5);
    random_model_free(&weights);
}

/* Each step replays one graph, and allocates nothing. */
static void check_steps(gpumat_dtype dtype, double tolerance)
{
    const random_model weights = write_model("");
    const gpt2_model model =
        gpt2_model_load(test_runtime(), test_path("."), gpt2_config_read(test_path(".")), dtype);
    gpumat_array *logits = NULL;
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, GPUMAT_SHAPE(1, TINY_CONFIG.vocabulary),
                           &logits));
    gpumat_graph *step = gpt2_pass_record(&model, model.next_token, (text_sampling){0}, logits);

    if (test_backend_is("cuda") || test_backend_is("hip")) ck_assert(gpumat_graph_is_native(step));

    int32_t tokens[PROMPT_COUNT];
    for (int64_t i = 0; i < PROMPT_COUNT; i++)
        tokens[i] = (int32_t)(test_random() % (uint64_t)TINY_CONFIG.vocabulary);
    const double *expected = reference_logits(&weights, tokens, PROMPT_COUNT);
    for (int64_t i = 0; i < PROMPT_COUNT; i++, expected += TINY_CONFIG.vocabulary) {
        OK(gpumat_upload(test_stream(), &tokens[i], sizeof *tokens, NULL, model.next_token));
        const uint64_t requests = test_request_count();
        (void)gpt2_pass_run(&model, step);
        ck_assert_uint_eq(test_request_count(), requests);
        expect_logits(download(logits), expected, 1, tolerance);
    }
    gpumat_graph_destroy(step);
    gpumat_array_destroy(logits);
    gpt2_model_free(&model);
    random_model_free(&weights);
}

TEST(steps_in_f32)
{
    check_steps(GPUMAT_F32, 1e-5);
}

/* The weights are exact in 16 bits, so what rounds is the cache. */
TEST(steps_in_16_bits)
{
    check_steps(GPUMAT_F16, 0x1p-10);
    check_steps(GPUMAT_BF16, 0x1p-7);
}

/* A token's draw depends only on its logits, the seed and its place, so the test can repeat it. */
TEST(sampling_adds_fresh_gumbel_noise_at_each_step)
{
    const random_model weights = write_model("");
    RUN("gpt2 . --prompt H --tokens 6 --temperature 1.5 --seed 7 --ids ids.npy", 0, "H");
    const int32_t *ids = read_npy("ids.npy", GPUMAT_I32, GPUMAT_SHAPE(7));
    double *scores = reference_logits(&weights, ids, 6);

    gpumat_array *noise = NULL;
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, GPUMAT_SHAPE(TINY_CONFIG.vocabulary),
                           &noise));
    for (uint64_t length = 1; length <= 6; length++, scores += TINY_CONFIG.vocabulary) {
        const gpumat_random_source source = {.seed = 7, .offset = length << 32};
        OK(gpumat_random_uniform(test_stream(), source, 0, 1, noise));
        const float *uniform = download(noise);
        for (int64_t i = 0; i < TINY_CONFIG.vocabulary; i++)
            scores[i] = scores[i] / 1.5 - log(-log((double)uniform[i]));
        ck_assert_int_eq(ids[length], likeliest(scores));
    }
    gpumat_array_destroy(noise);
    random_model_free(&weights);
}
