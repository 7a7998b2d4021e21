/* Transposing a square that is held in the vectors of real.h. */
#ifndef GPUMAT_CPU_SIMD_TRANSPOSE_H
#define GPUMAT_CPU_SIMD_TRANSPOSE_H

#include "simd/shuffle.h"

#define EVEN_BLOCKS(j, size) ((j) / (size) % 2 == 0 ? (j) : ((j) - (size) + LANES))
#define ODD_BLOCKS(j, size) ((j) / (size) % 2 == 0 ? ((j) + (size)) % LANES : (j) + LANES)
#define SWAP_BLOCKS(rows, item_lanes, size)                                                        \
    UNROLLED                                                                                       \
    for (int i = 0; i < LANES / (item_lanes); i++) {                                               \
        const int apart = (size) / (item_lanes);                                                   \
        if (apart == 0 || (size) >= LANES || i & apart) continue;                                  \
        const vector upper = (rows)[i], lower = (rows)[i + apart];                                 \
        (rows)[i] = SHUFFLE(upper, lower, EVEN_BLOCKS, size);                                      \
        (rows)[i + apart] = SHUFFLE(upper, lower, ODD_BLOCKS, size);                               \
    }

/* An element takes so many lanes, and there is a row for each element of a vector. */
SPECIALISED void transpose_vectors(vector *rows, int item_lanes)
{
    SWAP_BLOCKS(rows, item_lanes, 1)
    SWAP_BLOCKS(rows, item_lanes, 2)
    SWAP_BLOCKS(rows, item_lanes, 4)
    SWAP_BLOCKS(rows, item_lanes, 8)
}

#endif
