/* The transform along one axis, complex or real, spread over the threads. */
#ifndef GPUMAT_CPU_FFT_AXIS_H
#define GPUMAT_CPU_FFT_AXIS_H

#include "ops/fft/four_step.h"
#include "ops/fft/split.h"

#include <gpumat/routes/fft.h>

typedef enum cpu_fft_method { CPU_FFT_MULTIROW, CPU_FFT_SPLIT, CPU_FFT_FOUR_STEP } cpu_fft_method;

typedef struct cpu_fft_axis {
    const cpu_device *device;
    const cpu_fft_kernels *kernels;
    gpumat_fft_kind kind;
    int64_t length;
    const char *turns; /* for an even real length, whose pairs are taken as complex numbers */

    /* There are `sets` of `count` lines, and a thread takes a group of them at a time. */
    int64_t sets, count, group;
    int64_t set_bytes, point_bytes, from_line_bytes, to_line_bytes;
    cpu_fft_method method;
    union {
        cpu_fft_multirow multirow;
        cpu_fft_split split;
        cpu_fft_four_step four_step;
    };

    uint32_t threads;
    bool shares_lines; /* the threads work together on each line */
    int64_t buffer_bytes, work_bytes, widened_bytes;
} cpu_fft_axis;

/* A real axis has an inner of 1. False for no memory. */
bool cpu_fft_axis_plan(cpu_fft_tables *tables, gpumat_fft_axis shape, cpu_fft_axis *out_axis);

int64_t cpu_fft_axis_workspace_bytes(const cpu_fft_axis *axis);

/* The source stays as it is, unless it is the target, which only a complex one may be. */
void cpu_fft_axis_run(const cpu_fft_axis *axis, char *target, char *source, double scale,
                      char *workspace);

#endif
