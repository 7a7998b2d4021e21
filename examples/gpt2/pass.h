/* A pass through the model adds tokens to its text, and chooses the one that comes next. */
#ifndef GPT2_PASS_H
#define GPT2_PASS_H

#include "../text/sampling.h"
#include "model.h"

/* Records a pass over `tokens`, which is i32 [count]. All that changes from step to step is on the
 * device, so a pass over the model's own next_token can be replayed as it is.
 *
 * `logits` is NULL, or f32 [count, vocabulary] to receive the scores after every token. */
gpumat_graph *gpt2_pass_record(const gpt2_model *model, const gpumat_array *tokens,
                               text_sampling sampling, gpumat_array *logits);

/* Replays a pass, waits for it, and returns the token that it chose. */
int32_t gpt2_pass_run(const gpt2_model *model, gpumat_graph *graph);

#endif
