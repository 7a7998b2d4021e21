/* The descriptor of GPUMAT_OP_ROPE, as gpumat/rope.h defines it. */
#ifndef GPUMAT_ROUTES_ROPE_H
#define GPUMAT_ROUTES_ROPE_H

#include "attention.h"

/* The operands, in order. One that is absent has the input's address. */
enum {
    GPUMAT_ROPE_OUTPUT,
    GPUMAT_ROPE_INPUT,
    GPUMAT_ROPE_FREQUENCIES,
    GPUMAT_ROPE_POSITIONS,
    GPUMAT_ROPE_LENGTH,
    GPUMAT_ROPE_COUNTS,
    GPUMAT_ROPE_OPERANDS
};

/* The output is not empty. It is the input itself, or apart from it, and is apart from the others.
 * The frequencies are dense. No length or count is out of range, and their arithmetic wraps. */
typedef struct gpumat_rope_descriptor {
    uint32_t size_bytes;
    uint32_t pairs_halves; /* and not adjacent elements */
    int64_t batch, heads, count, size, rotated_size;
    double base, scale;
    gpumat_heads_layout output, input;
    gpumat_dtype frequencies_dtype, positions_dtype; /* 0 for one that is absent */
    int64_t positions_stride_elems[2];               /* of [batch, count] */
    gpumat_length_layout length, counts;
} gpumat_rope_descriptor;

#endif
