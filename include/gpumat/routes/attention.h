/* The descriptors of GPUMAT_OP_ATTENTION and _ATTENTION_APPEND, as gpumat/attention.h defines them.
 */
#ifndef GPUMAT_ROUTES_ATTENTION_H
#define GPUMAT_ROUTES_ATTENTION_H

#include "fault.h"

/* An operand of [batch, heads, positions, size]. Its last axis is dense. */
typedef struct gpumat_heads_layout {
    gpumat_dtype dtype;
    int32_t reserved;
    int64_t batch_stride_elems, head_stride_elems, position_stride_elems;
} gpumat_heads_layout;

typedef struct gpumat_length_layout {
    gpumat_dtype dtype; /* i32 or i64; 0 if there is no such array */
    int32_t fault_subject;
    int64_t batch_stride_elems;
} gpumat_length_layout;

/* The operands, in order. With a mask or counts all are there, and one that is absent has the keys'
 * address. Otherwise they end after the fault record, or after the values if there is no length. */
enum {
    GPUMAT_ATTENTION_OUTPUT,
    GPUMAT_ATTENTION_QUERIES,
    GPUMAT_ATTENTION_KEYS,
    GPUMAT_ATTENTION_VALUES,
    GPUMAT_ATTENTION_LENGTH,
    GPUMAT_ATTENTION_FAULTS,
    GPUMAT_ATTENTION_COUNTS,
    GPUMAT_ATTENTION_MASK
};

/* A bad length is reported as GPUMAT_FAULT_BAD_LENGTH, and a bad count as GPUMAT_FAULT_BAD_COUNT.
 *
 * The output is not empty, and is apart from the others. */
typedef struct gpumat_attention_descriptor {
    uint32_t size_bytes;
    uint32_t is_causal;
    int64_t batch, heads, kv_heads, count, capacity, size, value_size;
    double scale;
    gpumat_heads_layout output, queries, keys, values;
    gpumat_length_layout length;
    /* Each of these is all zero unless it is asked for. */
    int64_t window;
    gpumat_length_layout counts;
    gpumat_heads_layout mask; /* [batch, heads, count, capacity], of bool or floats */
} gpumat_attention_descriptor;

/* The operands of an append, in order. An absent length or count has the new keys' address; with
 * neither, there is no fault record. */
enum {
    GPUMAT_APPEND_KEYS,
    GPUMAT_APPEND_VALUES,
    GPUMAT_APPEND_NEW_KEYS,
    GPUMAT_APPEND_NEW_VALUES,
    GPUMAT_APPEND_LENGTH,
    GPUMAT_APPEND_COUNTS,
    GPUMAT_APPEND_FAULTS
};

/* The keys and the values are each apart from all the others. */
typedef struct gpumat_append_descriptor {
    uint32_t size_bytes;
    uint32_t reserved;
    int64_t batch, heads, count, capacity, size, value_size;
    gpumat_dtype dtype[4];      /* of the first four operands */
    int64_t stride_elems[4][4]; /* likewise, along [batch, heads, positions, size] */
    gpumat_length_layout length, counts;
} gpumat_append_descriptor;

#endif
