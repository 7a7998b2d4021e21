/* One convolution, and what its two methods share. */
#ifndef GPUMAT_CPU_CONV_JOB_H
#define GPUMAT_CPU_CONV_JOB_H

#include "ops/conv/kernels.h"
#include "ops/conv/weights.h"
#include "thread.h"

#include <stdalign.h>

enum { CPU_CONV_BLOCK_PIXELS = 96 }; /* the most that a task takes */

typedef struct cpu_conv_job {
    const cpu_device *device;
    const cpu_conv_kernels *kernels;
    gpumat_conv_descriptor descriptor;
    cpu_conv_layout layout;
    char *operands[GPUMAT_CONV_OPERAND_COUNT];
    char *widened; /* the input as f32, if it is 16-bit */
    const char *input;
    int64_t image_bytes, axis_bytes[3];
    uint32_t threads;
} cpu_conv_job;

void cpu_conv_by_strips(const cpu_conv_job *job);

/* For sums of at most CPU_CONV_CHAIN_TERMS. */
void cpu_conv_by_lines(const cpu_conv_job *job);

/* Where the sums of some pixels go, for one panel. If the output's channels are not side by side,
 * the epilogue writes to the buffer, which is then transposed in one go. */
typedef struct cpu_conv_outlet {
    cpu_epilogue epilogue; /* counts from the first pixel, and from the panel's first channel */
    cpu_matrix output;
    alignas(CPU_LINE_BYTES) char buffer[CPU_CONV_BLOCK_PIXELS][CPU_CONV_PANEL_BYTES];
} cpu_conv_outlet;

void cpu_conv_outlet_open(const cpu_conv_job *job, const cpu_conv_panel *panel, int64_t image,
                          int64_t first_pixel, cpu_conv_outlet *outlet);
void cpu_conv_outlet_close(const cpu_conv_job *job, const cpu_conv_panel *panel, int64_t pixels,
                           const cpu_conv_outlet *outlet);

#endif
