/* Applies row kernels to every element of arrays of any layout, on threads. */
#ifndef GPUMAT_CPU_COPY_STRIDED_H
#define GPUMAT_CPU_COPY_STRIDED_H

#include "copy/tiles.h"

enum { CPU_STRIDED_OPERANDS = 3 };

/* A cpu_loop with one output, which holds its operands. */
typedef struct cpu_strided_loop {
    cpu_loop loop;
    cpu_operand operands[CPU_STRIDED_OPERANDS];
    uint64_t constant[2]; /* stands for the inputs that are absent */
    /* The first gets the inputs, and each other one what the last made. With none, it is a copy. */
    int stage_count;
    cpu_row_kernel *stages[CPU_MAX_STAGES];
} cpu_strided_loop;

gpumat_status cpu_strided_submit(void *stream, cpu_strided_loop *job, gpumat_error *error);

#endif
