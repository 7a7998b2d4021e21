#include "pass.h"

#include "../example.h"

/* A linear step, planned once for all the layers, and the arrays that it goes between. */
typedef struct product {
    gpumat_plan *plan;
    gpumat_matmul_operands operands;
} product;

/* What it takes to record a pass. Afterwards the graph keeps alive whatever it uses. */
typedef struct pass {
    const gpt2_model *model;
    gpumat_scope *scope;
    gpumat_stream *stream;
    int64_t count;
    gpumat_array *x, *normed;                             /* [count, width] */
    gpumat_array *queries, *keys, *values, *head_outputs; /* [heads, count, width / heads] */
    gpumat_array *last_logits;                            /* [1, vocabulary] */
    product qkv_projection, output_projection, mlp_up, mlp_down, score;
} pass;

/* ---- Arrays and plans ---- */

static gpumat_array *create(const pass *p, int64_t rows, int64_t columns)
{
    return gpumat_new_array(p->scope, GPUMAT_F32, GPUMAT_SHAPE(rows, columns));
}

/* Views one `width` of each row's columns as [heads, count, width / heads]. */
static gpumat_array *by_heads(const pass *p, const gpumat_array *rows, int64_t part)
{
    const gpt2_config *config = &p->model->config;
    const gpumat_shape split =
        GPUMAT_SHAPE(p->count, -1, config->heads, config->width / config->heads);
    const gpumat_array *parts = gpumat_new_reshape(p->scope, rows, split);
    return gpumat_new_swap_axes(p->scope, gpumat_new_select(p->scope, parts, 1, part), 0, 1);
}

/* output = activation(input weight + bias), which is added to the output if that is x. */
static product plan(const pass *p, const gpumat_array *input, gpt2_linear like,
                    gpumat_activation activation, gpumat_array *output)
{
    product made = {.operands = {.size_bytes = sizeof made.operands, .a = input, .d = output}};
    gpumat_matmul_spec spec = {.size_bytes = sizeof spec,
                               .a = gpumat_array_layout(input),
                               .packed_b = like.weight,
                               .d = gpumat_array_layout(output),
                               .activation = activation};
    if (like.bias) spec.bias = gpumat_array_layout(like.bias);
    if (output == p->x) spec.residual = spec.d, made.operands.residual = output;
    made.plan = gpumat_new_matmul_plan(p->scope, &spec);
    return made;
}

static void prepare_layers(pass *p)
{
    const gpt2_config *config = &p->model->config;
    const int64_t width = config->width;
    p->x = create(p, p->count, width);
    p->normed = create(p, p->count, width);
    gpumat_array *qkv = create(p, p->count, 3 * width);
    gpumat_array *attention_output = create(p, p->count, width);
    gpumat_array *inner = create(p, p->count, config->inner_width);
    p->queries = by_heads(p, qkv, 0);
    p->keys = by_heads(p, qkv, 1);
    p->values = by_heads(p, qkv, 2);
    p->head_outputs = by_heads(p, attention_output, 0);

    const gpt2_layer *first = &p->model->layers[0];
    p->qkv_projection = plan(p, p->normed, first->qkv_projection, GPUMAT_ACTIVATION_NONE, qkv);
    p->output_projection =
        plan(p, attention_output, first->output_projection, GPUMAT_ACTIVATION_NONE, p->x);
    p->mlp_up = plan(p, p->normed, first->mlp_up, config->activation, inner);
    p->mlp_down = plan(p, inner, first->mlp_down, GPUMAT_ACTIVATION_NONE, p->x);
}

/* Choosing a token takes only the last row's scores. */
static void prepare_scores(pass *p, gpumat_array *logits)
{
    if (!logits) logits = create(p, 1, p->model->config.vocabulary);
    const int64_t rows = gpumat_array_extent(logits, 0);
    p->last_logits = gpumat_new_slice(p->scope, logits, 0, rows - 1, rows, 1);
    p->score = plan(p, gpumat_new_slice(p->scope, p->normed, 0, p->count - rows, p->count, 1),
                    (gpt2_linear){.weight = p->model->embedding}, GPUMAT_ACTIVATION_NONE, logits);
}

/* ---- The model. Every layer writes into the same few arrays. ---- */

static void normalise(const pass *p, gpt2_norm norm)
{
    gpumat_scope_check(p->scope, gpumat_layer_norm(p->stream, p->x, norm.weight, norm.bias,
                                                   p->model->config.epsilon, p->normed));
}

static void multiply(const pass *p, product step, gpt2_linear by)
{
    step.operands.packed = by.weight;
    step.operands.bias = by.bias;
    gpumat_scope_check(p->scope, gpumat_matmul_run(p->stream, step.plan, &step.operands));
}

/* x = each token's vector, plus that of its place in the text. */
static void embed(pass *p, const gpumat_array *tokens)
{
    const gpt2_model *model = p->model;
    gpumat_array *places = gpumat_new_array(p->scope, GPUMAT_I32, GPUMAT_SHAPE(p->count));
    gpumat_scope_check(p->scope, gpumat_map(p->stream, "length -> length + index()",
                                            GPUMAT_ARGS(model->length), places));
    gpumat_scope_check(p->scope,
                       gpumat_map(p->stream, "length, more -> length + more",
                                  GPUMAT_ARGS(model->length, (int32_t)p->count), model->length));
    gpumat_scope_check(p->scope, gpumat_packed_gather(p->stream, model->embedding, tokens, p->x));
    gpumat_scope_check(p->scope, gpumat_gather(p->stream, model->positions, 0, places, p->normed));
    gpumat_scope_check(p->scope, gpumat_add(p->stream, p->x, p->normed, p->x));
}

static void apply_layer(const pass *p, const gpt2_layer *layer)
{
    const gpumat_attention_options *causal =
        GPUMAT_OPTIONS(gpumat_attention_options, .causal = true);
    const gpumat_array *length = p->model->length;
    normalise(p, layer->before_attention);
    multiply(p, p->qkv_projection, layer->qkv_projection);
    gpumat_scope_check(p->scope, gpumat_attention_append(p->stream, p->keys, p->values, length,
                                                         layer->keys, layer->values));
    gpumat_scope_check(p->scope, gpumat_attention(p->stream, p->queries, layer->keys, layer->values,
                                                  length, causal, p->head_outputs));
    multiply(p, p->output_projection, layer->output_projection);

    normalise(p, layer->before_mlp);
    multiply(p, p->mlp_up, layer->mlp_up);
    multiply(p, p->mlp_down, layer->mlp_down);
}

gpumat_graph *gpt2_pass_record(const gpt2_model *model, const gpumat_array *tokens,
                               text_sampling sampling, gpumat_array *logits)
{
    pass p = {.model = model, .stream = model->stream, .count = gpumat_array_count(tokens)};
    p.scope = gpumat_scope_begin(p.stream);
    prepare_layers(&p);
    prepare_scores(&p, logits);

    gpumat_scope_check(p.scope, gpumat_graph_begin(p.stream));
    embed(&p, tokens);
    for (int64_t i = 0; i < model->config.layers; i++) apply_layer(&p, &model->layers[i]);
    normalise(&p, model->last_norm);
    multiply(&p, p.score, (gpt2_linear){.weight = model->embedding});
    sample_token(p.scope, sampling, p.last_logits, model->length, model->next_token);
    gpumat_graph *graph = gpumat_new_graph_end(p.scope);
    gpumat_scope_keep(p.scope, graph);
    CHECK(gpumat_scope_end(p.scope));
    return graph;
}

int32_t gpt2_pass_run(const gpt2_model *model, gpumat_graph *graph)
{
    int32_t token = 0;
    CHECK(gpumat_graph_launch(model->stream, graph));
    CHECK(gpumat_array_to_host(model->stream, model->next_token, &token, sizeof token));
    return token;
}
