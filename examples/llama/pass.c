#include "pass.h"

#include "../example.h"

/* Enough rows to keep the products busy, and few enough that their activations take little room. */
enum { CHUNK = 128 };

/* Every layer writes into the same few arrays. Each is [count, some width]. */
typedef struct pass {
    const llama_model *model;
    gpumat_scope *scope;
    gpumat_stream *stream;
    int64_t count;
    gpumat_array *x, *normed, *queries, *keys, *values, *attended, *gate, *up;
} pass;

static gpumat_array *create(const pass *p, int64_t width)
{
    return gpumat_new_array(p->scope, GPUMAT_F32, GPUMAT_SHAPE(p->count, width));
}

static pass begin_pass(const llama_model *model, int64_t count)
{
    const llama_config *c = &model->config;
    pass p = {model, gpumat_scope_begin(model->stream), model->stream, .count = count};
    p.x = create(&p, c->width);
    p.normed = create(&p, c->width);
    p.queries = create(&p, c->heads * c->key_size);
    p.keys = create(&p, c->kv_heads * c->key_size);
    p.values = create(&p, c->kv_heads * c->value_size);
    p.attended = create(&p, c->heads * c->value_size);
    p.gate = create(&p, c->inner_width);
    p.up = create(&p, c->inner_width);
    return p;
}

/* Views the rows as [heads, count, size]. */
static gpumat_array *by_heads(const pass *p, const gpumat_array *rows, int64_t heads)
{
    const gpumat_array *split =
        gpumat_new_reshape(p->scope, rows, GPUMAT_SHAPE(p->count, heads, -1));
    return gpumat_new_swap_axes(p->scope, split, 0, 1);
}

/* ---- The model ---- */

static void normalise(const pass *p, const gpumat_array *weight)
{
    gpumat_scope_check(
        p->scope, gpumat_rms_norm(p->stream, p->x, weight, p->model->config.epsilon, p->normed));
}

/* output = activation(input weight + bias), which is added to the output if that is x. */
static void multiply(const pass *p, const gpumat_array *input, llama_linear by,
                     gpumat_activation activation, gpumat_array *output)
{
    const gpumat_matmul_options *options = GPUMAT_OPTIONS(
        gpumat_matmul_options, .packed_b = by.weight, .bias = by.bias, .activation = activation,
        .residual = output == p->x ? output : NULL, .allow_rounding = p->model->rounding);
    gpumat_scope_check(p->scope, gpumat_matmul_with(p->stream, input, NULL, options, output));
}

static void rotate(const pass *p, gpumat_array *heads)
{
    const llama_model *model = p->model;
    const gpumat_rope_options *options =
        GPUMAT_OPTIONS(gpumat_rope_options, .pairing = GPUMAT_ROPE_ADJACENT,
                       .rotated_size = model->config.rotated_size, .base = model->config.rope_base,
                       .scale = model->config.rope_scale, .frequencies = model->frequencies,
                       .length = model->length);
    gpumat_scope_check(p->scope, gpumat_rope(p->stream, heads, NULL, options, heads));
}

static void attend(const pass *p, const llama_layer *layer)
{
    const llama_config *c = &p->model->config;
    const gpumat_array *length = p->model->length;
    gpumat_array *queries = by_heads(p, p->queries, c->heads);
    gpumat_array *keys = by_heads(p, p->keys, c->kv_heads);
    rotate(p, queries);
    rotate(p, keys);
    gpumat_scope_check(p->scope,
                       gpumat_attention_append(p->stream, keys, by_heads(p, p->values, c->kv_heads),
                                               length, layer->keys, layer->values));
    const gpumat_attention_options *causal =
        GPUMAT_OPTIONS(gpumat_attention_options, .causal = true, .window = c->window);
    gpumat_scope_check(p->scope,
                       gpumat_attention(p->stream, queries, layer->keys, layer->values, length,
                                        causal, by_heads(p, p->attended, c->heads)));
}

static void apply_layer(const pass *p, const llama_layer *layer)
{
    normalise(p, layer->attention_norm);
    multiply(p, p->normed, layer->query, GPUMAT_ACTIVATION_NONE, p->queries);
    multiply(p, p->normed, layer->key, GPUMAT_ACTIVATION_NONE, p->keys);
    multiply(p, p->normed, layer->value, GPUMAT_ACTIVATION_NONE, p->values);
    attend(p, layer);
    multiply(p, p->attended, layer->attention_output, GPUMAT_ACTIVATION_NONE, p->x);

    normalise(p, layer->mlp_norm);
    multiply(p, p->normed, layer->gate, GPUMAT_ACTIVATION_SILU, p->gate);
    multiply(p, p->normed, layer->up, GPUMAT_ACTIVATION_NONE, p->up);
    gpumat_scope_check(p->scope,
                       gpumat_map(p->stream, "a, b -> a * b", GPUMAT_ARGS(p->gate, p->up), p->up));
    multiply(p, p->up, layer->down, GPUMAT_ACTIVATION_NONE, p->x);
}

static void read_tokens(const pass *p, const gpumat_array *tokens)
{
    const llama_model *model = p->model;
    gpumat_scope_check(p->scope,
                       gpumat_map(p->stream, "length, more -> length + more",
                                  GPUMAT_ARGS(model->length, (int32_t)p->count), model->length));
    gpumat_scope_check(p->scope, gpumat_packed_gather(p->stream, model->embedding, tokens, p->x));
    for (int64_t i = 0; i < model->config.layers; i++) apply_layer(p, &model->layers[i]);
    normalise(p, model->output_norm);
}

static gpumat_array *last_rows(const pass *p, const gpumat_array *array, int64_t count)
{
    const int64_t rows = gpumat_array_extent(array, 0);
    return gpumat_new_slice(p->scope, array, 0, rows - count, rows, 1);
}

/* Scores as many of the last tokens as there are rows of logits. */
static void score(const pass *p, gpumat_array *logits)
{
    multiply(p, last_rows(p, p->normed, gpumat_array_extent(logits, 0)),
             (llama_linear){.weight = p->model->output}, GPUMAT_ACTIVATION_NONE, logits);
}

/* Choosing a token takes only the last one's scores. */
static void choose(const pass *p, text_sampling sampling, gpumat_array *logits)
{
    const llama_model *model = p->model;
    if (!logits)
        logits = gpumat_new_array(p->scope, GPUMAT_F32, GPUMAT_SHAPE(1, model->config.vocabulary));
    score(p, logits);
    sample_token(p->scope, sampling, last_rows(p, logits, 1), model->length, model->next_token);
}

void llama_read_prompt(const llama_model *model, const gpumat_array *tokens, text_sampling sampling,
                       gpumat_array *logits)
{
    const int64_t count = gpumat_array_count(tokens);
    for (int64_t first = 0, end; first < count; first = end) {
        end = first + CHUNK < count ? first + CHUNK : count;
        const pass p = begin_pass(model, end - first);
        read_tokens(&p, gpumat_new_slice(p.scope, tokens, 0, first, end, 1));
        gpumat_array *own = logits ? gpumat_new_slice(p.scope, logits, 0, first, end, 1) : NULL;
        if (end == count)
            choose(&p, sampling, own);
        else if (own)
            score(&p, own);
        CHECK(gpumat_scope_end(p.scope));
    }
}

gpumat_graph *llama_record_step(const llama_model *model, text_sampling sampling,
                                gpumat_array *logits)
{
    const pass p = begin_pass(model, 1);
    gpumat_scope_check(p.scope, gpumat_graph_begin(p.stream));
    read_tokens(&p, model->next_token);
    choose(&p, sampling, logits);
    gpumat_graph *graph = gpumat_new_graph_end(p.scope);
    gpumat_scope_keep(p.scope, graph);
    CHECK(gpumat_scope_end(p.scope));
    return graph;
}
