/* A text that a model continues, and what is printed along the way. */
#ifndef TEXT_STORY_H
#define TEXT_STORY_H

#include "options.h"
#include "tokeniser.h"

typedef struct text_story {
    text_tokeniser *tokeniser; /* NULL to print the tokens' numbers */
    int32_t ends[2];           /* tokens that end the text; -1 for none */
    int64_t context;           /* the most tokens that the model can read */
    int32_t *tokens;           /* with room for one past the context, which is never read */
    int64_t count;
} text_story;

/* Given the first three members, takes in the prompt, after `first` unless that is -1. */
void story_begin(text_story *story, const char *prompt, int32_t first);

/* Likewise from an .npy file of token numbers. */
void story_begin_from_file(text_story *story, gpumat_stream *stream, const char *path,
                           int64_t vocabulary);

/* The tokens so far, as i32 [count]. */
gpumat_array *story_upload(gpumat_scope *sc, const text_story *story);

/* Waits for the stream, and reads the i32 [1] array. */
int32_t story_fetch(gpumat_stream *stream, const gpumat_array *token);

/* Prints a phase's speed. */
void story_report(const char *phase, int64_t count, double elapsed_ms);

/* Prints the prompt, and then each token as it comes. `token` holds the first, and each replay of
 * `step` turns it into the next. Ends by saving the tokens, if that is asked for. */
void story_continue(text_story *story, const text_options *options, gpumat_stream *stream,
                    gpumat_graph *step, const gpumat_array *token);

void story_free(const text_story *story);

#endif
