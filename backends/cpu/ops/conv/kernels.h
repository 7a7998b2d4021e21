/* The inner kernel of a convolution: a product of pixels by weights, with matmul's tile of
 * registers and its epilogue. */
#ifndef GPUMAT_CPU_CONV_KERNELS_H
#define GPUMAT_CPU_CONV_KERNELS_H

#include "ops/matmul/kernels.h"

/* Terms that lie side by side, for each of a strip's pixels. */
typedef struct cpu_conv_segment {
    const char *pixels[CPU_STRIP_ROWS];
    const char *weights; /* a row for each term, of the columns rounded up to whole vectors */
    int64_t length;
} cpu_conv_segment;

/* Some terms of the sums of a strip of pixels, for a panel of output channels. */
typedef struct cpu_conv_strip {
    const cpu_conv_segment *segments;
    int64_t segment_count, rows, columns;
    char *partial; /* the sums so far, in rows of a whole panel */
    bool accumulates;
    /* If there is one, the sums go to it and not to `partial`, as its elements from these on. */
    const cpu_epilogue *epilogue;
    int64_t first_row, first_column;
    /* What is prefetched with the first term, and how that moves on with each. */
    uintptr_t ahead;
    int64_t ahead_step_bytes;
} cpu_conv_strip;

typedef struct cpu_conv_kernels {
    void (*multiply)(const cpu_conv_strip *strip);
} cpu_conv_kernels;

CPU_DECLARE_KERNELS(cpu_conv_kernels, cpu_conv_f32)
CPU_DECLARE_KERNELS(cpu_conv_kernels, cpu_conv_f64)

#endif
