/* Finding values in sorted order, which is gpumat_argsort's: -0 equals 0, and every NaN equals
 * every other and comes last.
 *
 * Both queue their work and return, can be recorded in a graph, take any views of any real type,
 * and allow an output to overlap the inputs, but not another output. Positions and counts are of
 * any integer type that can hold them; i64 is fastest. */
#ifndef GPUMAT_SEARCH_H
#define GPUMAT_SEARCH_H

#include "array.h"

/* Whether a value goes before those that equal it, or after. */
typedef enum gpumat_search_side {
    GPUMAT_SEARCH_LEFT = 0,
    GPUMAT_SEARCH_RIGHT = 1
} gpumat_search_side;

/* numpy.searchsorted: where each value would go, to keep the last axis of `sorted` ascending. The
 * values have its type, and indices their shape. That is any shape if sorted has one axis.
 * Otherwise it is sorted's but for the last extent, and each row is searched for its own values. */
GPUMAT_API gpumat_status gpumat_searchsorted(gpumat_stream *stream, const gpumat_array *sorted,
                                             const gpumat_array *values, gpumat_search_side side,
                                             gpumat_array *indices);

/* What else gpumat_unique can give. Any may be NULL. */
typedef struct gpumat_unique_extras {
    uint32_t size_bytes;
    gpumat_array *indices; /* shaped as values: where each first occurs, counted row-major */
    gpumat_array *inverse; /* shaped as the input: which of the values each element is */
    gpumat_array *counts;  /* shaped as values: how often each occurs, and 0 past the last */
} gpumat_unique_extras;

/* numpy.unique: the distinct elements, ascending. values has the input's type and one axis. Its
 * capacity, and count, are as for gpumat_masked_select. The extras may be NULL. */
GPUMAT_API gpumat_status gpumat_unique(gpumat_stream *stream, const gpumat_array *input,
                                       const gpumat_unique_extras *extras, gpumat_array *values,
                                       gpumat_array *count);

#endif
