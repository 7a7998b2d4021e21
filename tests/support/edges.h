/* The reference for gpumat_edge, which folds one period at a time. */
#ifndef GPUMAT_TESTS_EDGES_H
#define GPUMAT_TESTS_EDGES_H

#include <gpumat/pad.h>

/* The position that another stands for; or -1, for the constant. */
static inline int64_t test_edge(gpumat_edge edge, int64_t position, int64_t extent)
{
    const int64_t last = extent - 1;
    while (position < 0 || position > last) {
        const bool is_before = position < 0;
        if (edge == GPUMAT_EDGE_CONSTANT) return -1;
        if (edge == GPUMAT_EDGE_NEAREST || last == 0) return is_before ? 0 : last;
        if (edge == GPUMAT_EDGE_WRAP) position += is_before ? extent : -extent;
        if (edge == GPUMAT_EDGE_MIRROR) position = (is_before ? 0 : 2 * last) - position;
        if (edge == GPUMAT_EDGE_REFLECT) position = (is_before ? -1 : 2 * last + 1) - position;
    }
    return position;
}

#endif
