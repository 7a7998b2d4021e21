/* The FFT of contiguous lines that fit the cache, one by one. The first pass splits a line into as
 * many as fill bundles, and the last writes the results in order, so no step only moves data. */
#ifndef GPUMAT_CPU_FFT_SPLIT_H
#define GPUMAT_CPU_FFT_SPLIT_H

#include "ops/fft/passes.h"

typedef struct cpu_fft_split {
    int64_t length, lines_at_once, buffer_bytes;
    cpu_fft_pass first;
    cpu_fft_passes rest;
    const int32_t *order; /* for `merge` */
    bool prefetches;
} cpu_fft_split;

/* Of one line; infinite if its length does not split. */
double cpu_fft_split_cost(const cpu_fft_tables *tables, int64_t length);

/* For a length that splits. False for no memory. */
bool cpu_fft_split_plan(cpu_fft_tables *tables, int64_t length, cpu_fft_split *out_split);

/* The forward transform of up to lines_at_once lines. The task has no factors. */
void cpu_fft_split_run(const cpu_fft_split *split, const cpu_fft_task *task, int64_t count,
                       char *buffer);

#endif
