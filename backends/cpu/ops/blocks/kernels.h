/* The inner kernels of products with quantised weights, which lie as routes/blocks.h says. */
#ifndef GPUMAT_CPU_BLOCKS_KERNELS_H
#define GPUMAT_CPU_BLOCKS_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/blocks.h>

/* A run of one row of a, rounded to 8 bits. */
typedef struct cpu_rounded_run {
    int8_t codes[GPUMAT_RUN_ELEMENTS];
    float scale;
    float total; /* of what the codes stand for */
    /* What undoes the weights' zero in a sum of products: for the whole run; or where its halves
     * have scales of their own, for each. */
    int32_t corrections[2];
} cpu_rounded_run;

/* sums(rows, 32) = a(rows, 32 runs) times a panel. */
typedef struct cpu_panel_product {
    float *sums;              /* dense */
    const cpu_rounded_run *a; /* [run][row] */
    const char *panel;
    int64_t rows, runs;
} cpu_panel_product;

/* For one way of multiplying bytes. */
typedef struct cpu_byte_kernels {
    const char *name;
    void (*round)(gpumat_block_format format, const float *row, int64_t runs, cpu_rounded_run *to,
                  int64_t to_step);
    void (*multiply)(gpumat_block_format format, const cpu_panel_product *product);
} cpu_byte_kernels;

CPU_DECLARE_KERNELS(cpu_byte_kernels, cpu_bytes_by_pairs)
/* With AVX-512's VNNI, or NEON's dot products. It has no name in other builds. */
CPU_DECLARE_KERNELS(cpu_byte_kernels, cpu_bytes_by_dots)

typedef struct cpu_widening_kernels {
    /* Widens whole blocks of a panel, into a row of 32 floats for each element along k. */
    void (*widen)(gpumat_block_format format, const char *blocks, int64_t runs, float *rows,
                  int64_t row_elems);
    /* sums(32) = a(32 runs) times a panel. */
    void (*multiply_row)(gpumat_block_format format, const char *panel, int64_t runs,
                         const float *a, float *sums);
} cpu_widening_kernels;

CPU_DECLARE_KERNELS(cpu_widening_kernels, cpu_block_widening)

#endif
