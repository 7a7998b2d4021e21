/* The host's side of sequences.gk: a length and a count of new positions for each sequence. */
#ifndef GPUMAT_OPS_NEURAL_SEQUENCES_H
#define GPUMAT_OPS_NEURAL_SEQUENCES_H

#include "array/arena.h"

#include <gpumat/args.h>
#include <gpumat/routes/attention.h>

typedef struct sequences {
    gpumat_array length, counts; /* [batch], or empty if absent */
    int64_t capacity, count;     /* the most that each may be */
    int32_t fault_subject;
} sequences;

/* Refuses what is not an array of i32 or i64. */
gpumat_status integers_check(const gpumat_stream *stream, const char *operation,
                             const gpumat_array *given, const char *what);

/* Checks the two arrays, which may be NULL, against the rows of [batch, heads, count, size]. */
gpumat_status sequences_read(const gpumat_stream *stream, const char *operation,
                             const gpumat_array *length, const gpumat_array *counts,
                             const gpumat_array *rows, int64_t capacity, sequences *out_sequences);

/* Copies an array that is not dense, or that a write to the output could spoil. */
gpumat_status sequences_prepare(workspace_arena *arena, sequences *given,
                                const gpumat_array *output);

static inline bool numbers_are_given(const gpumat_array *numbers)
{
    return numbers->shape.extent[0] > 0;
}

static inline gpumat_length_layout numbers_layout(const gpumat_array *numbers,
                                                  int32_t fault_subject)
{
    if (!numbers_are_given(numbers)) return (gpumat_length_layout){0};
    return (gpumat_length_layout){numbers->dtype, fault_subject, numbers->stride[0]};
}

/* These make a kernel's argument from what has been prepared. It lasts as long as its room. */
typedef struct numbers_argument {
    gpumat_array words;
    gpumat_arg members[3];
} numbers_argument;
gpumat_arg numbers_bind(const gpumat_array *numbers, numbers_argument *room);

typedef struct sequences_argument {
    numbers_argument length, counts;
    gpumat_arg faults[2], members[5];
} sequences_argument;
gpumat_arg sequences_bind(const sequences *given, sequences_argument *room);

#endif
