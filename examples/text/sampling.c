#include "sampling.h"

/* With Gumbel's noise, -log(-log(uniform)), the largest score falls on each token with the
 * probability that softmax(logits / temperature) gives it. */
static void draw(gpumat_scope *sc, text_sampling sampling, const gpumat_array *logits,
                 const gpumat_array *length, gpumat_array *choice)
{
    length = gpumat_new_reshape(sc, length, GPUMAT_SCALAR_SHAPE);
    const gpumat_random_source source = {
        .seed = sampling.seed,
        .device_offset = gpumat_new_map(sc, "length -> i64(length) << 32", GPUMAT_ARGS(length))};
    gpumat_array *uniform = gpumat_new_random_uniform(sc, source, 0, 1, GPUMAT_F32,
                                                      GPUMAT_SHAPE(gpumat_array_count(logits)));
    gpumat_scope_check(
        sc, gpumat_map_reduce(
                gpumat_scope_stream(sc), GPUMAT_ARGMAX, "logit, t, u -> logit - t * log(-log(u))",
                GPUMAT_ARGS(logits, (float)sampling.temperature, uniform), GPUMAT_OVER(1), choice));
}

/* Of logits in falling order, hides each for which the ones before already reach top_p. */
static void keep_nucleus(gpumat_scope *sc, text_sampling sampling, gpumat_array *logits)
{
    gpumat_stream *stream = gpumat_scope_stream(sc);
    const gpumat_array *chances = gpumat_new_softmax(
        sc, logits, GPUMAT_OPTIONS(gpumat_softmax_options, .scale = 1 / sampling.temperature));
    const gpumat_array *before = gpumat_new_scan_exclusive(sc, GPUMAT_SUM, chances, 1);
    gpumat_scope_check(sc, gpumat_map(stream, "logit, before, p -> where(before < p, logit, -inf)",
                                      GPUMAT_ARGS(logits, before, (float)sampling.top_p), logits));
}

void sample_token(gpumat_scope *sc, text_sampling sampling, const gpumat_array *logits,
                  const gpumat_array *length, gpumat_array *token)
{
    gpumat_stream *stream = gpumat_scope_stream(sc);
    const int64_t vocabulary = gpumat_array_count(logits);
    const bool has_k = sampling.top_k > 0 && sampling.top_k < (uint64_t)vocabulary;
    const bool has_p = sampling.top_p > 0 && sampling.top_p < 1;
    if (sampling.temperature == 0) {
        gpumat_scope_check(sc, gpumat_reduce(stream, GPUMAT_ARGMAX, logits, GPUMAT_OVER(1), token));
    } else if (!has_k && !has_p) {
        draw(sc, sampling, logits, length, token);
    } else {
        const int64_t k = has_k ? (int64_t)sampling.top_k : vocabulary;
        gpumat_array *best = gpumat_new_array(sc, GPUMAT_F32, GPUMAT_SHAPE(1, k));
        gpumat_array *tokens = gpumat_new_array(sc, GPUMAT_I32, GPUMAT_SHAPE(1, k));
        gpumat_array *choice = gpumat_new_array(sc, GPUMAT_I32, GPUMAT_SHAPE(1));
        gpumat_scope_check(sc, gpumat_topk(stream, logits, k, 1, NULL, best, tokens));
        if (has_p) keep_nucleus(sc, sampling, best);
        draw(sc, sampling, best, length, choice);
        gpumat_scope_check(
            sc, gpumat_gather(stream, gpumat_new_select(sc, tokens, 0, 0), 0, choice, token));
    }
}
