#include "random_model.h"

#include <math.h>
#include <stdio.h>

/* From a half to one and a half. */
static const float *add_factors(test_gguf *file, const char *prefix, const char *part,
                                int64_t count)
{
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s.weight", prefix, part);
    float *values = test_alloc((size_t)count, sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (float)test_uniform(0.5, 1.5);
    test_gguf_tensor(file, name, TEST_GGUF_F32, GPUMAT_SHAPE(count), values,
                     (size_t)count * sizeof *values);
    return values;
}

typedef struct linear_kind {
    const char *part;
    int64_t outputs, inputs;
    uint32_t types[LAYERS];
} linear_kind;

static random_linear add_linear(test_gguf *file, const char *prefix, linear_kind kind, int layer,
                                bool has_bias)
{
    char name[64];
    random_linear linear = {.outputs = kind.outputs, .inputs = kind.inputs};
    (void)snprintf(name, sizeof name, "%s%s.weight", prefix, kind.part);
    linear.weight =
        test_gguf_random(file, name, kind.types[layer], GPUMAT_SHAPE(kind.outputs, kind.inputs),
                         3 / sqrt((double)kind.inputs));
    (void)snprintf(name, sizeof name, "%s%s.bias", prefix, kind.part);
    if (has_bias)
        linear.bias = test_gguf_random(file, name, TEST_GGUF_F32, GPUMAT_SHAPE(kind.outputs), 0.3);
    return linear;
}

static void add_layer(random_model *model, int layer, bool is_varied)
{
    const uint32_t up_type = is_varied ? TEST_GGUF_F16 : TEST_GGUF_Q4_0;
    const uint32_t down_type = is_varied ? TEST_GGUF_Q5_K : TEST_GGUF_Q4_K;
    const linear_kind kinds[LINEARS] = {
        {"attn_q", WIDTH, WIDTH, {TEST_GGUF_Q4_0, TEST_GGUF_Q8_0}},
        {"attn_k", KV_WIDTH, WIDTH, {TEST_GGUF_Q4_1, TEST_GGUF_Q5_0}},
        {"attn_v", KV_WIDTH, WIDTH, {TEST_GGUF_Q8_0, TEST_GGUF_Q4_0}},
        {"attn_output", WIDTH, WIDTH, {TEST_GGUF_Q5_0, TEST_GGUF_Q4_1}},
        {"ffn_gate", INNER_WIDTH, WIDTH, {TEST_GGUF_Q4_0, TEST_GGUF_Q8_0}},
        {"ffn_up", INNER_WIDTH, WIDTH, {TEST_GGUF_Q8_0, up_type}},
        {"ffn_down", WIDTH, INNER_WIDTH, {down_type, TEST_GGUF_Q6_K}}};
    char prefix[24];
    (void)snprintf(prefix, sizeof prefix, "blk.%d.", layer);
    struct random_layer *own = &model->layers[layer];
    own->attention_norm = add_factors(&model->file, prefix, "attn_norm", WIDTH);
    own->mlp_norm = add_factors(&model->file, prefix, "ffn_norm", WIDTH);
    for (int i = 0; i < LINEARS; i++)
        own->linears[i] = add_linear(&model->file, prefix, kinds[i], layer, is_varied);
}

static void vary(random_model *model)
{
    test_gguf *file = &model->file;
    model->rotated_size = HEAD_SIZE - 4, model->window = 7;
    model->rope_base = 500, model->rope_factor = 2;
    test_gguf_number(file, "llama.rope.dimension_count", GPUMAT_U32, (double)model->rotated_size);
    test_gguf_number(file, "llama.attention.sliding_window", GPUMAT_U32, (double)model->window);
    test_gguf_number(file, "llama.rope.freq_base", GPUMAT_F32, model->rope_base);
    test_gguf_text(file, "llama.rope.scaling.type", "linear");
    test_gguf_number(file, "llama.rope.scaling.factor", GPUMAT_F32, model->rope_factor);
    model->rope_factors = add_factors(file, "", "rope_freqs", model->rotated_size / 2);
    const linear_kind output = {"output", VOCABULARY, WIDTH, {TEST_GGUF_F32}};
    model->output = add_linear(file, "", output, 0, false);
}

random_model random_model_create(const char *architecture, int64_t context, bool is_varied)
{
    random_model model = {
        .rotated_size = HEAD_SIZE, .epsilon = 0x1p-17, .rope_base = 10000, .rope_factor = 1};
    test_gguf *file = &model.file;
    test_gguf_text(file, "general.architecture", architecture);
    test_gguf_number(file, "llama.block_count", GPUMAT_U32, LAYERS);
    test_gguf_number(file, "llama.embedding_length", GPUMAT_U32, WIDTH);
    test_gguf_number(file, "llama.feed_forward_length", GPUMAT_U32, INNER_WIDTH);
    test_gguf_number(file, "llama.context_length", GPUMAT_U32, (double)context);
    test_gguf_number(file, "llama.attention.head_count", GPUMAT_U32, HEADS);
    test_gguf_number(file, "llama.attention.head_count_kv", GPUMAT_U32, KV_HEADS);
    test_gguf_number(file, "llama.attention.layer_norm_rms_epsilon", GPUMAT_F32, model.epsilon);

    const linear_kind embedding = {"token_embd", VOCABULARY, WIDTH, {TEST_GGUF_Q8_0}};
    model.embedding = model.output = add_linear(file, "", embedding, 0, false);
    model.output_norm = add_factors(file, "", "output_norm", WIDTH);
    for (int layer = 0; layer < LAYERS; layer++) add_layer(&model, layer, is_varied);
    if (is_varied) vary(&model);
    return model;
}
