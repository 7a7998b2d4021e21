/* Choosing the next token, on the device. */
#ifndef TEXT_SAMPLING_H
#define TEXT_SAMPLING_H

#include <gpumat/gpumat.h>

typedef struct text_sampling {
    double temperature; /* 0 always takes the likeliest token */
    uint64_t seed;
    uint64_t top_k; /* only so many of the likeliest are considered; 0 for all */
    double top_p;   /* and of those, the fewest whose probabilities reach this; 0 for all */
} text_sampling;

/* Queues the choice from `logits`, which is f32 [1, vocabulary], into `token`, which is i32 [1].
 * `length` is the text's, on the device: each length has random numbers of its own. */
void sample_token(gpumat_scope *sc, text_sampling sampling, const gpumat_array *logits,
                  const gpumat_array *length, gpumat_array *token);

#endif
