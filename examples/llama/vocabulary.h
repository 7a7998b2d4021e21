/* The tokeniser in a GGUF file. */
#ifndef LLAMA_VOCABULARY_H
#define LLAMA_VOCABULARY_H

#include "../text/story.h"

/* Gives the story its tokeniser and its ends, and returns the token that goes before any text, or
 * -1. Exits if the file has no tokeniser, or one of a kind that is not known, which it names. */
int32_t llama_vocabulary_load(const gpumat_gguf *file, int64_t vocabulary, text_story *story);

#endif
