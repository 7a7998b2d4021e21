/* Continues a text with a Llama model from a GGUF file. The model itself is in pass.c. */
#include "../example.h"
#include "pass.h"
#include "vocabulary.h"

static const text_program PROGRAM = {
    "usage: llama MODEL.gguf (--prompt TEXT | --ids-in FILE.npy) [options]\n"
    "Continues a text with a model of the Llama architecture.\n"
    "  --prompt TEXT      in UTF-8; the model's special tokens may be spelled out in it\n"
    "  --ids-in FILE.npy  the prompt as tokens' numbers; those added are printed as numbers too\n"
    "  --exact            rounds no activations, and keeps the cache in f32; slower\n",
    "MODEL.gguf",
    {.token_count = 50, .sampling = {.temperature = 0.8, .top_k = 40, .top_p = 0.95}}};

static text_story begin_story(gpumat_stream *stream, const gpumat_gguf *file,
                              const llama_config *config, const text_options *options)
{
    text_story story = {.ends = {-1, -1}, .context = config->context};
    if (options->prompt)
        story_begin(&story, options->prompt,
                    llama_vocabulary_load(file, config->vocabulary, &story));
    else
        story_begin_from_file(&story, stream, options->ids_in_path, config->vocabulary);
    return story;
}

static void read_prompt(const llama_model *model, const text_options *options,
                        const text_story *story)
{
    gpumat_scope *sc = gpumat_scope_begin(model->stream);
    gpumat_array *tokens = story_upload(sc, story), *logits = NULL;
    if (options->logits_path)
        logits =
            gpumat_new_array(sc, GPUMAT_F32, GPUMAT_SHAPE(story->count, model->config.vocabulary));
    CHECK(gpumat_scope_check(sc, GPUMAT_OK));

    const double began = milliseconds();
    llama_read_prompt(model, tokens, options->sampling, logits);
    CHECK(gpumat_stream_sync(model->stream));
    story_report("Prompt", story->count, milliseconds() - began);

    if (logits) CHECK(gpumat_npy_write(model->stream, logits, options->logits_path));
    CHECK(gpumat_scope_end(sc));
}

int main(int argc, char **argv)
{
    const text_options options = text_options_parse(&PROGRAM, argc, argv);
    gpumat_gguf *file = NULL;
    CHECK(gpumat_gguf_open(options.model, &file));
    const llama_config config = llama_config_read(file);

    gpumat_runtime *runtime = NULL;
    CHECK(gpumat_runtime_create(NULL, &runtime));
    gpumat_stream *stream = gpumat_default_stream(runtime);
    text_story story = begin_story(stream, file, &config, &options);
    const uint64_t room = (uint64_t)(config.context - story.count);
    const int64_t capacity =
        story.count + (int64_t)(options.token_count < room ? options.token_count : room);
    const llama_model model = llama_model_load(stream, file, config, capacity, options.is_exact);
    gpumat_gguf_destroy(file);
    const gpumat_device_info *device = gpumat_runtime_device(runtime);
    fprintf(stderr, "Device: %s (%s)\n", device->name, device->backend);

    read_prompt(&model, &options, &story);
    gpumat_graph *step = llama_record_step(&model, options.sampling, NULL);
    story_continue(&story, &options, stream, step, model.next_token);

    gpumat_graph_destroy(step);
    llama_model_free(&model);
    gpumat_runtime_destroy(runtime);
    story_free(&story);
    return EXIT_SUCCESS;
}
