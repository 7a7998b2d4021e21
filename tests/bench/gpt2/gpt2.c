/* The example's own passes, on random weights in the shape of GPT-2 small. */
#include "../../gpt2/helpers/random_model.h"
#include "ours/ours.h"
#include "pass.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const gpt2_config SMALL = {.layers = 12,
                                  .heads = 12,
                                  .width = 768,
                                  .inner_width = 3072,
                                  .context = 1024,
                                  .vocabulary = 50257,
                                  .epsilon = 1e-5,
                                  .activation = GPUMAT_ACTIVATION_GELU_TANH};
static const text_sampling GREEDY = {.temperature = 0};

static void write_model(const char *folder)
{
    const random_model weights = random_model_create(SMALL);
    random_model_write(bench_stream(), &weights, folder, "");
    random_model_free(&weights);
    OK(gpumat_allocator_trim(gpumat_runtime_allocator(bench_runtime())));
}

static gpt2_model load_model(int64_t bits)
{
    static const char *const files[] = {"config.json", "model.safetensors", "vocab.json",
                                        "merges.txt"};
    char folder[PATH_MAX / 2], path[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/gpumat-gpt2-XXXXXX",
                   getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
    if (!mkdtemp(folder)) bench_fail("cannot make the folder %s", folder);
    write_model(folder);
    const gpt2_model model =
        gpt2_model_load(bench_runtime(), folder, SMALL, bits == 16 ? GPUMAT_F16 : GPUMAT_F32);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        (void)snprintf(path, sizeof path, "%s/%s", folder, files[i]);
        (void)unlink(path);
    }
    (void)rmdir(folder);
    return model;
}

static gpumat_graph *record_prompt(const gpt2_model *model, int64_t count)
{
    gpumat_array *tokens = NULL;
    OK(gpumat_array_create(model->stream, GPUMAT_I32, GPUMAT_SHAPE(count), &tokens));
    OK(gpumat_random_integers(model->stream, (gpumat_random_source){0}, 0, SMALL.vocabulary,
                              tokens));
    return gpt2_pass_record(model, tokens, GREEDY, NULL);
}

static void repeat_from(const gpt2_model *model, gpumat_graph *pass, int64_t length)
{
    while (bench_next()) {
        OK(gpumat_fill(model->stream, GPUMAT_ARG(length), model->length));
        (void)gpt2_pass_run(model, pass);
    }
}

/* bits of a weight, tokens */
BENCH(prompt)
{
    const gpt2_model model = load_model(bench_number(0));
    repeat_from(&model, record_prompt(&model, bench_number(1)), 0);
}

/* bits of a weight, tokens that come before */
BENCH(step)
{
    const gpt2_model model = load_model(bench_number(0));
    (void)gpt2_pass_run(&model, record_prompt(&model, bench_number(1)));
    repeat_from(&model, gpt2_pass_record(&model, model.next_token, GREEDY, NULL), bench_number(1));
}

/* Times nothing: it leaves the model in the working directory, for the program itself. */
BENCH(write_here)
{
    write_model(".");
}
