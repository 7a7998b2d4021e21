/* ggml's numbers for the types of tensors. */
#ifndef GPUMAT_IO_GGUF_TYPES_H
#define GPUMAT_IO_GGUF_TYPES_H

#include <gpumat/blocks.h>
#include <gpumat/dtype.h>

typedef struct gguf_type {
    const char *name;        /* NULL if the number is unknown */
    int32_t elements, bytes; /* of a block; 0 if they are unknown */
    gpumat_dtype dtype;
    gpumat_block_format format;
} gguf_type;

gguf_type gguf_type_numbered(uint32_t number);

#endif
