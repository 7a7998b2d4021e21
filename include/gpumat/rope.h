/* Rotary position embedding, for the queries and keys of attention. */
#ifndef GPUMAT_ROPE_H
#define GPUMAT_ROPE_H

#include "array.h"

/* Which two of a head's n rotated elements make pair i. */
typedef enum gpumat_rope_pairing {
    GPUMAT_ROPE_HALVES = 0,  /* i and i + n / 2, as in Hugging Face's models */
    GPUMAT_ROPE_ADJACENT = 1 /* 2 i and 2 i + 1, as in GGUF's Llama */
} gpumat_rope_pairing;

typedef struct gpumat_rope_options {
    uint32_t size_bytes;
    gpumat_rope_pairing pairing;
    int64_t rotated_size; /* n, which is even; later elements are copied. 0 stands for the size */
    double base;          /* pair i has the frequency base^(-2 i / n); 0 stands for 10000 */
    double scale;         /* multiplies each position; 0 stands for 1, and -1 turns back */
    const gpumat_array *frequencies; /* [n / 2], in place of those from `base`; may be NULL */
    /* In place of `positions`: the rows stand for the last positions in use, as the queries of
     * gpumat_attention do with this length and these counts. Either may be NULL. */
    const gpumat_array *length, *counts;
} gpumat_rope_options;

/* Turns each pair (x, y) into (x cos a - y sin a, x sin a + y cos a), where a is the row's position
 * times the pair's frequency. The input and the output are [batch, heads, count, size], and may
 * lack the first axis, or the first two. They and the frequencies are all f64, or else each is f32,
 * f16 or bf16.
 *
 * `positions` is an i32 or i64 array that is broadcast to [batch, count]. It is read when the work
 * runs, so one recorded graph serves every step. With neither that nor a length, the rows are at 0,
 * 1, 2 and so on. Options may be NULL.
 *
 * Queues the work and returns. Takes any views, and allows them to overlap. */
GPUMAT_API gpumat_status gpumat_rope(gpumat_stream *stream, const gpumat_array *input,
                                     const gpumat_array *positions,
                                     const gpumat_rope_options *options, gpumat_array *output);

#endif
