/* The example's own passes, on the file that GPUMAT_BENCH_MODEL names. */
#include "ours/ours.h"
#include "pass.h"
#include "vocabulary.h"

#include <stdlib.h>

static const text_sampling GREEDY = {.temperature = 0};

static llama_model load_model(int64_t capacity)
{
    gpumat_gguf *file = NULL;
    OK(gpumat_gguf_open(getenv("GPUMAT_BENCH_MODEL"), &file));
    const llama_model model =
        llama_model_load(bench_stream(), file, llama_config_read(file), capacity, false);
    gpumat_gguf_destroy(file);
    return model;
}

static void rewind_to(const llama_model *model, int64_t length)
{
    OK(gpumat_fill(model->stream, GPUMAT_ARG(length), model->length));
}

/* tokens */
BENCH(prompt)
{
    const llama_model model = load_model(bench_number(0));
    gpumat_array *tokens = NULL;
    OK(gpumat_array_create(model.stream, GPUMAT_I32, GPUMAT_SHAPE(bench_number(0)), &tokens));
    OK(gpumat_random_integers(model.stream, (gpumat_random_source){0}, 0, model.config.vocabulary,
                              tokens));
    while (bench_next()) {
        rewind_to(&model, 0);
        llama_read_prompt(&model, tokens, GREEDY, NULL);
        (void)story_fetch(model.stream, model.next_token);
    }
}

/* tokens that come before, whose keys and values are random */
BENCH(step)
{
    const llama_model model = load_model(bench_number(0) + 1);
    for (int64_t i = 0; i < 2 * model.config.layers; i++) {
        const llama_layer *layer = &model.layers[i / 2];
        OK(gpumat_random_uniform(model.stream, (gpumat_random_source){.seed = (uint64_t)i}, -1, 1,
                                 i % 2 ? layer->keys : layer->values));
    }
    gpumat_graph *step = llama_record_step(&model, GREEDY, NULL);
    while (bench_next()) {
        rewind_to(&model, bench_number(0));
        OK(gpumat_graph_launch(model.stream, step));
        (void)story_fetch(model.stream, model.next_token);
    }
}

/* A copy reads and writes, so half the file moves as many bytes as a token does. */
BENCH(copy_weights)
{
    const gpumat_shape half = GPUMAT_SHAPE(bench_model_bytes() / 2 / (int64_t)sizeof(float));
    gpumat_array *from = bench_array(GPUMAT_F32, half), *to = bench_array(GPUMAT_F32, half);
    while (bench_next()) OK(gpumat_copy(bench_stream(), from, to));
}
