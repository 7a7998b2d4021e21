/* The four-step FFT, for lines that are too few to fill bundles or too long for the cache. */
#ifndef GPUMAT_CPU_FFT_FOUR_STEP_H
#define GPUMAT_CPU_FFT_FOUR_STEP_H

#include "ops/fft/multirow.h"

/* The threads at work on some lines, and their memory. */
typedef struct cpu_fft_workers {
    uint32_t threads;
    char *buffers; /* one for each worker */
    int64_t buffer_bytes;
    char *work; /* shared */
} cpu_fft_workers;

typedef struct cpu_fft_four_step {
    int64_t length, padded; /* they differ in Bluestein's algorithm */
    cpu_fft_multirow first, second;
    const char *twiddles, *chirp, *filter;
    int64_t middle_pitch_bytes, buffer_bytes, work_bytes;
} cpu_fft_four_step;

/* Roughly the vector operations that one line takes. */
double cpu_fft_four_step_cost(const cpu_fft_tables *tables, int64_t length);

/* False for no memory. */
bool cpu_fft_four_step_plan(cpu_fft_tables *tables, int64_t length, cpu_fft_four_step *out_plan);

/* The forward transform of the task's first line. The task has no factors. */
void cpu_fft_four_step_run(const cpu_fft_four_step *plan, const cpu_fft_task *task,
                           const cpu_fft_workers *workers);

#endif
