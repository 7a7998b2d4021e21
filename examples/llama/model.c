#include "model.h"

#include "../example.h"

#include <math.h>

typedef struct loader {
    gpumat_scope *scope;
    const gpumat_gguf *file;
    int64_t layer; /* -1 outside the layers */
} loader;

typedef struct tensor_name {
    char text[64];
} tensor_name;

static tensor_name name_of(loader l, const char *part, const char *kind)
{
    tensor_name name;
    if (l.layer < 0)
        snprintf(name.text, sizeof name.text, "%s.%s", part, kind);
    else
        snprintf(name.text, sizeof name.text, "blk.%" PRId64 ".%s.%s", l.layer, part, kind);
    return name;
}

static bool has(loader l, const char *part, const char *kind)
{
    return gpumat_gguf_find(l.file, name_of(l, part, kind).text) != NULL;
}

static gpumat_array *load_vector(loader l, const char *part, const char *kind, int64_t length)
{
    const gpumat_shape shape = GPUMAT_SHAPE(length);
    return gpumat_new_gguf_read(
        l.scope, l.file, name_of(l, part, kind).text,
        GPUMAT_OPTIONS(gpumat_gguf_read_options, .dtype = GPUMAT_F32, .shape = &shape));
}

static llama_linear load_linear(loader l, const char *part, int64_t outputs, int64_t inputs)
{
    const gpumat_shape shape = GPUMAT_SHAPE(outputs, inputs);
    return (llama_linear){
        gpumat_new_gguf_read_packed(l.scope, l.file, name_of(l, part, "weight").text, &shape),
        has(l, part, "bias") ? load_vector(l, part, "bias", outputs) : NULL};
}

static llama_layer load_layer(loader l, const llama_config *c, gpumat_dtype cache_dtype,
                              int64_t capacity)
{
    llama_layer layer;
    layer.attention_norm = load_vector(l, "attn_norm", "weight", c->width);
    layer.query = load_linear(l, "attn_q", c->heads * c->key_size, c->width);
    layer.key = load_linear(l, "attn_k", c->kv_heads * c->key_size, c->width);
    layer.value = load_linear(l, "attn_v", c->kv_heads * c->value_size, c->width);
    layer.attention_output = load_linear(l, "attn_output", c->width, c->heads * c->value_size);
    layer.mlp_norm = load_vector(l, "ffn_norm", "weight", c->width);
    layer.gate = load_linear(l, "ffn_gate", c->inner_width, c->width);
    layer.up = load_linear(l, "ffn_up", c->inner_width, c->width);
    layer.down = load_linear(l, "ffn_down", c->width, c->inner_width);
    layer.keys =
        gpumat_new_array(l.scope, cache_dtype, GPUMAT_SHAPE(c->kv_heads, capacity, c->key_size));
    layer.values =
        gpumat_new_array(l.scope, cache_dtype, GPUMAT_SHAPE(c->kv_heads, capacity, c->value_size));
    return layer;
}

/* Llama 3 divides each of the usual frequencies by a factor of its own. */
static gpumat_array *load_frequencies(loader l, const llama_config *c)
{
    if (!has(l, "rope_freqs", "weight")) return NULL;
    const int64_t count = c->rotated_size / 2;
    const size_t bytes = (size_t)count * sizeof(float);
    float *values = allocate(count, sizeof *values);
    fetch(l.scope, load_vector(l, "rope_freqs", "weight", count), values, bytes);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(pow(c->rope_base, -(double)i / (double)count) / values[i]);
    gpumat_array *frequencies =
        gpumat_new_from_host(l.scope, GPUMAT_F32, GPUMAT_SHAPE(count), values, bytes);
    free(values);
    return frequencies;
}

static gpumat_array *new_counter(gpumat_scope *sc)
{
    return gpumat_new_from_host(sc, GPUMAT_I32, GPUMAT_SHAPE(1), &(int32_t){0}, sizeof(int32_t));
}

llama_model llama_model_load(gpumat_stream *stream, const gpumat_gguf *file, llama_config config,
                             int64_t capacity, bool is_exact)
{
    llama_model model = {config, gpumat_scope_begin(stream), stream,
                         .rounding = is_exact ? GPUMAT_ROUNDING_NONE : GPUMAT_ROUNDING_8_BITS};
    loader l = {model.scope, file, -1};
    model.embedding = load_linear(l, "token_embd", config.vocabulary, config.width).weight;
    model.output = has(l, "output", "weight")
                       ? load_linear(l, "output", config.vocabulary, config.width).weight
                       : model.embedding;
    /* Weights that are not quantised pass through an array, and those two are much the largest. */
    gpumat_scope_check(
        l.scope, gpumat_allocator_trim(gpumat_runtime_allocator(gpumat_stream_runtime(stream))));
    model.output_norm = load_vector(l, "output_norm", "weight", config.width);
    model.frequencies = load_frequencies(l, &config);
    model.length = new_counter(l.scope);
    model.next_token = new_counter(l.scope);

    model.layers = allocate(config.layers, sizeof *model.layers);
    for (l.layer = 0; l.layer < config.layers; l.layer++)
        model.layers[l.layer] =
            load_layer(l, &config, is_exact ? GPUMAT_F32 : GPUMAT_F16, capacity);
    CHECK(gpumat_scope_check(l.scope, GPUMAT_OK));
    return model;
}

void llama_model_free(const llama_model *model)
{
    CHECK(gpumat_scope_end(model->scope));
    free(model->layers);
}
