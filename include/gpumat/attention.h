/* Attention over a cache of keys and values.
 *
 *     queries  [batch, heads,    count,    size]
 *     keys     [batch, kv_heads, capacity, size]
 *     values   [batch, kv_heads, capacity, value_size]
 *     output   [batch, heads,    count,    value_size]
 *
 * All may lack the first axis, or the first two. Each run of heads / kv_heads heads shares one head
 * of the cache. All are f64, or else each is f32, f16 or bf16, the keys and the values alike.
 *
 * `length` is an i32 or i64 array on the device, of one element or [batch]. It says how many
 * positions of the cache are in use, the newest included, and is read when the work runs, so one
 * recorded graph serves every step. Positions past it are never looked at. NULL stands for the
 * capacity. A length out of range is GPUMAT_OUT_OF_RANGE at the next sync.
 *
 * These queue their work and return, take any views, and allow them to overlap. */
#ifndef GPUMAT_ATTENTION_H
#define GPUMAT_ATTENTION_H

#include "array.h"

typedef struct gpumat_attention_options {
    uint32_t size_bytes;
    /* The queries stand for the last `count` positions in use, and see none after their own. */
    bool causal;
    double scale; /* 0 stands for 1 / sqrt(size) */
    /* May be NULL. It is broadcast to [batch, heads, count, capacity]. If it is bool, a query sees
     * only the keys where it is true. If it is of floats, it is a bias that is added to the scaled
     * scores, and -inf hides a key. */
    const gpumat_array *mask;
    /* Unless 0, a query sees only the keys that are fewer than so many positions from its own. The
     * queries stand for the last positions in use, as with `causal`. */
    int64_t window;
    /* May be NULL. Laid out and read as `length` is: how many of each sequence's queries are real,
     * from 0 to `count`. They come first, and only they stand for positions. The rest give zeros.
     */
    const gpumat_array *counts;
} gpumat_attention_options;

/* output = softmax(scale * queries keys' + bias) values, without storing the matrix of scores. The
 * length is from 0 to the capacity. A query that sees no key, or has a bad length or count, gives
 * zeros. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_attention(gpumat_stream *stream, const gpumat_array *queries,
                                          const gpumat_array *keys, const gpumat_array *values,
                                          const gpumat_array *length,
                                          const gpumat_attention_options *options,
                                          gpumat_array *output);

/* Stores new keys and values, which have `count` positions and one type, as the last of those in
 * use: at [length - count, length), converted to the cache's type. So a step sets the length once,
 * for this and for gpumat_attention. It is from `count` to the capacity; with a bad one, nothing is
 * stored. The keys and the values must not overlap each other. */
GPUMAT_API gpumat_status gpumat_attention_append(gpumat_stream *stream,
                                                 const gpumat_array *new_keys,
                                                 const gpumat_array *new_values,
                                                 const gpumat_array *length, gpumat_array *keys,
                                                 gpumat_array *values);

/* The same for a batch that is padded on the right: only each sequence's first `counts` new
 * positions are stored, at [length - counts, length). `counts` is as in the options above. */
GPUMAT_API gpumat_status gpumat_attention_append_counted(gpumat_stream *stream,
                                                         const gpumat_array *new_keys,
                                                         const gpumat_array *new_values,
                                                         const gpumat_array *length,
                                                         const gpumat_array *counts,
                                                         gpumat_array *keys, gpumat_array *values);

#endif
