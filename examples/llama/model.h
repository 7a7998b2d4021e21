/* A model on a device: its weights, and its cache of the text so far. */
#ifndef LLAMA_MODEL_H
#define LLAMA_MODEL_H

#include "config.h"

typedef struct llama_linear {
    gpumat_packed *weight;
    gpumat_array *bias; /* NULL in most models */
} llama_linear;

typedef struct llama_layer {
    gpumat_array *attention_norm, *mlp_norm;
    llama_linear query, key, value, attention_output, gate, up, down;
    gpumat_array *keys, *values; /* [kv_heads, capacity, size] */
} llama_layer;

typedef struct llama_model {
    llama_config config;
    gpumat_scope *scope; /* owns all that follows, but for the list of layers */
    gpumat_stream *stream;
    gpumat_rounding rounding;
    gpumat_packed *embedding, *output; /* may be one and the same */
    llama_layer *layers;
    gpumat_array *output_norm;
    gpumat_array *frequencies; /* of the rotary embedding; NULL for the usual ones */
    gpumat_array *length;      /* i32, of the text in the cache */
    gpumat_array *next_token;  /* i32 [1] */
} llama_model;

/* With room for `capacity` tokens. Unless it is exact, activations are rounded to 8 bits for
 * quantised weights, and the cache is f16. The file is not needed afterwards. */
llama_model llama_model_load(gpumat_stream *stream, const gpumat_gguf *file, llama_config config,
                             int64_t capacity, bool is_exact);
void llama_model_free(const llama_model *model);

#endif
