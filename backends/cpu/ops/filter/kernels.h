/* The inner kernels of a direct filter, for one type. */
#ifndef GPUMAT_CPU_FILTER_KERNELS_H
#define GPUMAT_CPU_FILTER_KERNELS_H

#include "simd/sets.h"

#include <stdbool.h>
#include <stdint.h>

/* sums[j][i] = the sum over y and x of taps[x][y] rows[j + y][i + x step]. Every row is read and
 * written up to a whole vector. */
typedef struct cpu_correlation {
    char *sums[2]; /* the second may be NULL */
    char *const *rows;
    const char *taps;
    int64_t down, across, step, count;
    bool accumulates;
} cpu_correlation;

typedef struct cpu_filter_kernels {
    int64_t real_bytes;
    void (*correlate)(const cpu_correlation *correlation);
    void (*fill)(char *reals, double value, int64_t count);
    void (*round)(char *reals, int64_t count);
} cpu_filter_kernels;

CPU_DECLARE_KERNELS(cpu_filter_kernels, cpu_filter_f32)
CPU_DECLARE_KERNELS(cpu_filter_kernels, cpu_filter_f64)

#endif
