/* Continues a text with GPT-2. The model itself is in pass.c, and its weights are in model.c. */
#include "../example.h"
#include "../text/story.h"
#include "pass.h"
#include "vocabulary.h"

static const text_program PROGRAM = {
    "usage: gpt2 MODEL_DIR --prompt TEXT [options]\n"
    "Continues a text with GPT-2. MODEL_DIR holds config.json, model.safetensors, vocab.json and\n"
    "merges.txt, as downloaded from Hugging Face.\n"
    "  --prompt TEXT      in UTF-8; an empty one starts a new document\n"
    "  --dtype TYPE       f32, f16 or bf16, for the weights and the cache (f32)\n",
    "MODEL_DIR",
    {.token_count = 50, .sampling = {.temperature = 0.8, .top_p = 1}, .dtype = GPUMAT_F32}};

/* Takes in the whole prompt with one pass. */
static void read_prompt(const gpt2_model *model, const text_options *options,
                        const text_story *story)
{
    gpumat_scope *sc = gpumat_scope_begin(model->stream);
    gpumat_array *tokens = story_upload(sc, story), *logits = NULL;
    if (options->logits_path)
        logits =
            gpumat_new_array(sc, GPUMAT_F32, GPUMAT_SHAPE(story->count, model->config.vocabulary));
    CHECK(gpumat_scope_check(sc, GPUMAT_OK));
    gpumat_graph *pass = gpt2_pass_record(model, tokens, options->sampling, logits);

    const double began = milliseconds();
    gpt2_pass_run(model, pass);
    story_report("Prompt", story->count, milliseconds() - began);

    if (logits) CHECK(gpumat_npy_write(model->stream, logits, options->logits_path));
    gpumat_graph_destroy(pass);
    CHECK(gpumat_scope_end(sc));
}

int main(int argc, char **argv)
{
    const text_options options = text_options_parse(&PROGRAM, argc, argv);
    const gpt2_config config = gpt2_config_read(options.model);
    text_story story = {.ends = {-1, -1}, .context = config.context};
    story.tokeniser = gpt2_vocabulary_load(options.model, config.vocabulary, &story.ends[0]);
    story_begin(&story, options.prompt, *options.prompt ? -1 : story.ends[0]);

    gpumat_runtime *runtime = NULL;
    CHECK(gpumat_runtime_create(NULL, &runtime));
    const gpt2_model model = gpt2_model_load(runtime, options.model, config, options.dtype);
    const gpumat_device_info *device = gpumat_runtime_device(runtime);
    fprintf(stderr, "Device: %s (%s)\n", device->name, device->backend);

    read_prompt(&model, &options, &story);
    gpumat_graph *step = gpt2_pass_record(&model, model.next_token, options.sampling, NULL);
    story_continue(&story, &options, model.stream, step, model.next_token);

    gpumat_graph_destroy(step);
    gpt2_model_free(&model);
    gpumat_runtime_destroy(runtime);
    story_free(&story);
    return EXIT_SUCCESS;
}
