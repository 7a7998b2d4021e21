/* Sharing long rows out among groups: the host's side of segments.gk. */
#ifndef GPUMAT_OPS_SEGMENTS_H
#define GPUMAT_OPS_SEGMENTS_H

#include "base/checked.h"
#include "runtime/runtime.h"

enum { SEGMENT_TILE = 4096 };

/* Whole tiles: few enough that the groups fill the device, and that a group counts in 32 bits. */
static inline int64_t choose_segment_length(const gpumat_runtime *runtime, int64_t rows,
                                            int64_t length)
{
    enum { GROUPS_PER_UNIT = 8, MOST_TILES = INT32_MAX / SEGMENT_TILE };
    const int64_t groups = GROUPS_PER_UNIT * max_i64(1, runtime->info->compute_units);
    const int64_t tiles = divide_up(divide_up(length, SEGMENT_TILE), divide_up(groups, rows));
    return min_i64(tiles, MOST_TILES) * SEGMENT_TILE;
}

#endif
