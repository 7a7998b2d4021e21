/* The passes that transform a bundle of some length: choosing, planning and running them. */
#ifndef GPUMAT_CPU_FFT_PASSES_H
#define GPUMAT_CPU_FFT_PASSES_H

#include "ops/fft/tables.h"

enum { CPU_FFT_MAX_PASSES = 20 };

typedef struct cpu_fft_passes {
    const cpu_fft_kernels *kernels;
    int count;
    cpu_fft_pass each[CPU_FFT_MAX_PASSES];
    const int32_t *order; /* where they leave each result */
} cpu_fft_passes;

/* Roughly the vector operations for one bundle; infinite if passes alone cannot do the length. */
double cpu_fft_passes_cost(int64_t length);
double cpu_fft_radix_cost(int64_t radix); /* for each point */
bool cpu_fft_is_smooth(int64_t length);
int64_t cpu_fft_last_radix(int64_t length);

/* For a smooth length. False for no memory. */
bool cpu_fft_passes_plan(cpu_fft_tables *tables, int64_t length, cpu_fft_passes *out_passes);

/* The first `count` passes, over so many points of bundles that have no gaps between them. */
void cpu_fft_passes_run(const cpu_fft_passes *passes, int count, char *bundles, int64_t points,
                        cpu_fft_ahead *ahead);

typedef struct cpu_fft_task {
    cpu_fft_lines to, from; /* may be the same */
    const char *factors;    /* as in cpu_fft_finish */
    double scale;
} cpu_fft_task;

/* For fetching the `count` lines that follow as many of the task's, while so many vectors are
 * handled. */
cpu_fft_ahead cpu_fft_ahead_of(const cpu_fft_task *task, int64_t count, int64_t vectors);

#endif
