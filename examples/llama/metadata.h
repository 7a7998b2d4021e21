/* Values that a file may leave out. One of the wrong kind ends the program. */
#ifndef LLAMA_METADATA_H
#define LLAMA_METADATA_H

#include "../example.h"

static inline int64_t integer_or(const gpumat_gguf *file, const char *key, int64_t value)
{
    if (gpumat_gguf_metadata(file, key)) CHECK(gpumat_gguf_get_integer(file, key, &value));
    return value;
}

static inline double real_or(const gpumat_gguf *file, const char *key, double value)
{
    if (gpumat_gguf_metadata(file, key)) CHECK(gpumat_gguf_get_real(file, key, &value));
    return value;
}

static inline const char *text_or(const gpumat_gguf *file, const char *key, const char *value)
{
    if (gpumat_gguf_metadata(file, key)) CHECK(gpumat_gguf_get_text(file, key, &value));
    return value;
}

#endif
