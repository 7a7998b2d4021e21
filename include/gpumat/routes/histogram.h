/* The descriptor of GPUMAT_OP_HISTOGRAM and _BINCOUNT. */
#ifndef GPUMAT_ROUTES_HISTOGRAM_H
#define GPUMAT_ROUTES_HISTOGRAM_H

#include "route.h"

/* The operands are dense: the counts, as int64_t, which start at 0 and are apart from the rest; the
 * elements, of which there is at least one; and a histogram's edges, or a bincount's fault record.
 *
 * A histogram converts each element x to the edges' type. If edges[0] <= x <= edges[bins], it goes
 * in the last bin b that has edges[b] <= x. */
typedef struct gpumat_histogram_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype;
    int64_t count, bins;
    int32_t fault_subject;   /* of a bincount */
    gpumat_dtype edge_dtype; /* f32 or f64; 0 for a bincount */
    /* Unless scale is 0: worked out in the edges' type, (x - low) * scale rounds to b or b + 1. */
    double low, scale;
} gpumat_histogram_descriptor;

#endif
