/* The multirow FFT: many lines that are short enough for the cache, some bundles at a time. */
#ifndef GPUMAT_CPU_FFT_MULTIROW_H
#define GPUMAT_CPU_FFT_MULTIROW_H

#include "ops/fft/passes.h"

typedef struct cpu_fft_multirow {
    const cpu_fft_kernels *kernels;
    int64_t length, padded; /* they differ in Bluestein's algorithm */
    int64_t lines_at_once;
    int64_t pitch_bytes, buffer_bytes;
    cpu_fft_passes passes;
    const int32_t *final_order;
    const char *chirp, *filter;
    bool prefetches;
    /* Only for real lines: the buffer ends with bundles of their spectra. */
    const char *turns;
    const int32_t *in_order;
    int64_t spectra_bytes;
} cpu_fft_multirow;

/* Roughly the vector operations that so many lines take. */
double cpu_fft_multirow_cost(const cpu_fft_tables *tables, int64_t length, int64_t count);

/* For `count` lines, which gain from being taken more at once if they are adjacent. False for no
 * memory. */
bool cpu_fft_multirow_plan(cpu_fft_tables *tables, int64_t length, int64_t count, bool are_adjacent,
                           cpu_fft_multirow *out_multirow);

/* Makes it a plan for real lines of twice its length, with the turns that `untangle` takes. */
bool cpu_fft_multirow_make_real(cpu_fft_tables *tables, const char *turns,
                                cpu_fft_multirow *multirow);

/* The forward transform of lines `begin` up to `end`. With factors, `begin` starts a bundle. A real
 * plan gives twice the spectrum, or if the signs are -1 goes back from it. */
void cpu_fft_multirow_run(const cpu_fft_multirow *multirow, const cpu_fft_task *task, int64_t begin,
                          int64_t end, char *buffer);

#endif
