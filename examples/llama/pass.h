/* A pass through the model adds tokens to its text, and chooses the one that comes next. */
#ifndef LLAMA_PASS_H
#define LLAMA_PASS_H

#include "../text/sampling.h"
#include "model.h"

/* Queues passes over `tokens`, which is i32 [count], a chunk at a time, and then the choice of
 * next_token. `logits` is NULL, or f32 [count, vocabulary] to receive the scores after each token.
 */
void llama_read_prompt(const llama_model *model, const gpumat_array *tokens, text_sampling sampling,
                       gpumat_array *logits);

/* Records a pass over the model's own next_token. All that changes from step to step is on the
 * device, so it can be replayed as it is. `logits` is NULL, or f32 [1, vocabulary]. */
gpumat_graph *llama_record_step(const llama_model *model, text_sampling sampling,
                                gpumat_array *logits);

#endif
