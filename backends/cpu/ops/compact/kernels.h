/* The inner kernels of compaction. A flag is a byte, and is set if it is not zero. */
#ifndef GPUMAT_CPU_COMPACT_KERNELS_H
#define GPUMAT_CPU_COMPACT_KERNELS_H

#include "simd/sets.h"

#include <stdint.h>

typedef struct cpu_compact_kernels {
    int64_t (*count)(const uint8_t *flags, int64_t length);
    /* Lists the positions in [begin, end) whose flags are set, and returns their count. The list
     * has room for them all. */
    int64_t (*list)(int64_t *positions, const uint8_t *flags, int64_t begin, int64_t end);
} cpu_compact_kernels;

CPU_DECLARE_KERNELS(cpu_compact_kernels, cpu_compaction)

#endif
