/* A tiny Llama with random weights in every format, and the same model in plain C. */
#ifndef GPUMAT_TESTS_LLAMA_RANDOM_MODEL_H
#define GPUMAT_TESTS_LLAMA_RANDOM_MODEL_H

#include "support/gguf.h"

enum { LAYERS = 2, WIDTH = 64, INNER_WIDTH = 256, VOCABULARY = 41 };
enum { HEADS = 4, KV_HEADS = 2, HEAD_SIZE = WIDTH / HEADS, KV_WIDTH = KV_HEADS * HEAD_SIZE };
enum { QUERY, KEY, VALUE, ATTENTION_OUTPUT, GATE, UP, DOWN, LINEARS };

typedef struct random_linear {
    const float *weight, *bias; /* [outputs, inputs]; NULL for none */
    int64_t outputs, inputs;
} random_linear;

typedef struct random_model {
    test_gguf file; /* with no tokeniser. A test may add to it, and then writes it */
    int64_t rotated_size, window;
    double epsilon, rope_base, rope_factor;
    const float *rope_factors; /* NULL for none */
    random_linear embedding, output;
    const float *output_norm;
    struct random_layer {
        const float *attention_norm, *mlp_norm;
        random_linear linears[LINEARS];
    } layers[LAYERS];
} random_model;

/* A varied one has all that is optional: biases, scores of its own, a window, and rotations that
 * are partial and scaled in both ways. */
random_model random_model_create(const char *architecture, int64_t context, bool is_varied);

/* [count, VOCABULARY] */
double *reference_logits(const random_model *model, const int32_t *tokens, int64_t count);

#endif
