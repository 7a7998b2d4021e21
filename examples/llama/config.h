/* A model's sizes, from its file's metadata. */
#ifndef LLAMA_CONFIG_H
#define LLAMA_CONFIG_H

#include <gpumat/gpumat.h>

typedef struct llama_config {
    int64_t layers, width, inner_width, vocabulary, context;
    int64_t heads, kv_heads, key_size, value_size;
    int64_t window; /* of attention; 0 for none */
    int64_t rotated_size;
    double rope_base, rope_scale, epsilon;
} llama_config;

/* Exits, naming it, at anything that pass.c does not compute. */
llama_config llama_config_read(const gpumat_gguf *file);

#endif
