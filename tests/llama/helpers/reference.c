/* A token at a time, in doubles. */
#include "random_model.h"

#include <math.h>

static void normalise(const random_model *model, const double *x, const float *weight, double *out)
{
    double squares = 0;
    for (int i = 0; i < WIDTH; i++) squares += x[i] * x[i];
    for (int i = 0; i < WIDTH; i++)
        out[i] = x[i] / sqrt(squares / WIDTH + model->epsilon) * weight[i];
}

static void add_product(random_linear by, const double *x, double *out)
{
    for (int64_t row = 0; row < by.outputs; row++) {
        if (by.bias) out[row] += by.bias[row];
        for (int64_t i = 0; i < by.inputs; i++) out[row] += by.weight[row * by.inputs + i] * x[i];
    }
}

static void rotate(const random_model *model, int64_t position, double *x, int64_t heads)
{
    for (int64_t head = 0; head < heads; head++, x += HEAD_SIZE)
        for (int64_t i = 0; i < model->rotated_size; i += 2) {
            const double angle = (double)position / model->rope_factor *
                                 pow(model->rope_base, -(double)i / (double)model->rotated_size) /
                                 (model->rope_factors ? model->rope_factors[i / 2] : 1);
            const double first = x[i], second = x[i + 1];
            x[i] = first * cos(angle) - second * sin(angle);
            x[i + 1] = first * sin(angle) + second * cos(angle);
        }
}

typedef struct cached {
    double key[KV_WIDTH], value[KV_WIDTH];
} cached;

static void attend(const double *queries, const cached *first, const cached *last, double *out)
{
    for (int64_t head = 0; head < HEADS; head++, queries += HEAD_SIZE, out += HEAD_SIZE) {
        const int64_t own = head / (HEADS / KV_HEADS) * HEAD_SIZE;
        double total = 0;
        for (const cached *seen = first; seen <= last; seen++) {
            double score = 0;
            for (int i = 0; i < HEAD_SIZE; i++) score += queries[i] * seen->key[own + i];
            const double weight = exp(score / sqrt(HEAD_SIZE));
            total += weight;
            for (int i = 0; i < HEAD_SIZE; i++) out[i] += weight * seen->value[own + i];
        }
        for (int i = 0; i < HEAD_SIZE; i++) out[i] /= total;
    }
}

static void apply_layer(const random_model *model, const struct random_layer *layer, cached *cache,
                        int64_t position, double *x)
{
    double normed[WIDTH], queries[WIDTH] = {0}, attended[WIDTH] = {0};
    cached *own = cache + position;
    normalise(model, x, layer->attention_norm, normed);
    add_product(layer->linears[QUERY], normed, queries);
    add_product(layer->linears[KEY], normed, own->key);
    add_product(layer->linears[VALUE], normed, own->value);
    rotate(model, position, queries, HEADS);
    rotate(model, position, own->key, KV_HEADS);
    const bool slides = model->window > 0 && position >= model->window;
    attend(queries, slides ? own + 1 - model->window : cache, own, attended);
    add_product(layer->linears[ATTENTION_OUTPUT], attended, x);

    double gate[INNER_WIDTH] = {0}, up[INNER_WIDTH] = {0};
    normalise(model, x, layer->mlp_norm, normed);
    add_product(layer->linears[GATE], normed, gate);
    add_product(layer->linears[UP], normed, up);
    for (int i = 0; i < INNER_WIDTH; i++) up[i] *= gate[i] / (1 + exp(-gate[i]));
    add_product(layer->linears[DOWN], up, x);
}

double *reference_logits(const random_model *model, const int32_t *tokens, int64_t count)
{
    double *logits = test_alloc((size_t)count * VOCABULARY, sizeof *logits);
    cached *caches = test_alloc((size_t)count * LAYERS, sizeof *caches);
    for (int64_t position = 0; position < count; position++) {
        double x[WIDTH], normed[WIDTH];
        for (int64_t i = 0; i < WIDTH; i++)
            x[i] = model->embedding.weight[(int64_t)tokens[position] * WIDTH + i];
        for (int64_t i = 0; i < LAYERS; i++)
            apply_layer(model, &model->layers[i], caches + i * count, position, x);
        normalise(model, x, model->output_norm, normed);
        add_product(model->output, normed, logits + position * VOCABULARY);
    }
    return logits;
}
