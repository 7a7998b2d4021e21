/* The inner kernel of histograms. */
#ifndef GPUMAT_CPU_HISTOGRAM_KERNELS_H
#define GPUMAT_CPU_HISTOGRAM_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/histogram.h>

/* Neighbouring elements go to tables in turn, so that equal ones do not wait for each other. */
enum { CPU_HISTOGRAM_BLOCK = 512, CPU_HISTOGRAM_TURNS = 4 };

/* Each table has a slot for each bin, and one before and one after for what has none. They may all
 * be the same table. */
typedef struct cpu_tables {
    int64_t *slots[CPU_HISTOGRAM_TURNS];
} cpu_tables;

typedef struct cpu_histogram_kernels {
    /* At most a block of elements, of the edges' type. */
    void (*count)(cpu_tables tables, const void *elements, int64_t count, const void *edges,
                  const gpumat_histogram_descriptor *work);
} cpu_histogram_kernels;

CPU_DECLARE_KERNELS(cpu_histogram_kernels, cpu_histogram_f32)
CPU_DECLARE_KERNELS(cpu_histogram_kernels, cpu_histogram_f64)

#endif
