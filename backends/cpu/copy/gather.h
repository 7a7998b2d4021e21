/* Copying items from positions that are known to be in range. */
#ifndef GPUMAT_CPU_COPY_GATHER_H
#define GPUMAT_CPU_COPY_GATHER_H

#include <stdint.h>
#include <string.h>

static inline __attribute__((always_inline)) void cpu_gather_sized(char *target, const char *items,
                                                                   const int64_t *positions,
                                                                   int64_t count,
                                                                   int64_t item_bytes)
{
#pragma GCC unroll 4
    for (int64_t k = 0; k < count; k++)
        memcpy(target + k * item_bytes, items + positions[k] * item_bytes, (size_t)item_bytes);
}

static inline void cpu_gather_items(char *target, const char *items, const int64_t *positions,
                                    int64_t count, int64_t item_bytes)
{
    switch (item_bytes) {
    case 1: cpu_gather_sized(target, items, positions, count, 1); break;
    case 2: cpu_gather_sized(target, items, positions, count, 2); break;
    case 4: cpu_gather_sized(target, items, positions, count, 4); break;
    case 8: cpu_gather_sized(target, items, positions, count, 8); break;
    case 16: cpu_gather_sized(target, items, positions, count, 16); break;
    default: cpu_gather_sized(target, items, positions, count, item_bytes);
    }
}

#endif
