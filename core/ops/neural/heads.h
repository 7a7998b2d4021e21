/* Arrays of [batch, heads, positions, size], which may lack the first axis or the first two. */
#ifndef GPUMAT_OPS_NEURAL_HEADS_H
#define GPUMAT_OPS_NEURAL_HEADS_H

#include "array/array.h"

#include <gpumat/routes/attention.h>

enum { BATCH_AXIS, HEAD_AXIS, POSITION_AXIS, SIZE_AXIS };

/* Gives a view all four axes, the missing ones of extent 1. */
gpumat_array as_heads(const gpumat_array *view);

/* Of a view with all four axes, and dense rows. */
gpumat_heads_layout heads_layout(const gpumat_array *view);

gpumat_status heads_check_rank(const char *operation, const char *name, const gpumat_array *view);

/* Refuses an array that lacks the rank of another, or its extent along one of the four axes. */
gpumat_status heads_check_axis(const char *operation, int32_t axis, const char *first_name,
                               const gpumat_array *first, const char *second_name,
                               const gpumat_array *second);

/* Checks that a cache's keys and values agree. Each has been checked alone. */
gpumat_status heads_check_cache(const char *operation, const gpumat_array *keys,
                                const gpumat_array *values);

#endif
