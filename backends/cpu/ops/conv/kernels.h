/* The inner kernels of a convolution: a product of pixels by weights, with matmul's tile of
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
    /* If there is one, the sums go to it and not to `partial`, as its rows from this on. */
    const cpu_epilogue *epilogue;
    int64_t first_row;
    /* What is prefetched with the first term, and how that moves on with each. */
    uintptr_t ahead;
    int64_t ahead_step_bytes;
} cpu_conv_strip;

/* A line of the input, from its first pixel, and the weights of the taps that meet it. */
typedef struct cpu_conv_tap_row {
    const char *pixels, *weights;
} cpu_conv_tap_row;

/* The whole sums of some neighbours in a line of the output, for a panel of output channels. */
typedef struct cpu_conv_line {
    const cpu_conv_tap_row *rows;
    int64_t row_count;
    int64_t inputs, pixel_bytes; /* of a line of the input */
    int64_t taps, stride, dilation, tap_terms;
    int64_t first_input; /* where the first pixel's first tap falls, which may be padding */
    int64_t pixels, columns;
    bool is_depthwise; /* each column has an input channel of its own */
    const cpu_epilogue *epilogue;
    int64_t first_row;
} cpu_conv_line;

typedef struct cpu_conv_kernels {
    void (*sum_strip)(const cpu_conv_strip *strip);
    void (*sum_line)(const cpu_conv_line *line);
} cpu_conv_kernels;

CPU_DECLARE_KERNELS(cpu_conv_kernels, cpu_conv_f32)
CPU_DECLARE_KERNELS(cpu_conv_kernels, cpu_conv_f64)

#endif
