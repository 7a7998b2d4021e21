/* The inner kernels of addition, and of the other arithmetic on two matrices. */
#ifndef GPUMAT_CPU_ELEMENTWISE_KERNELS_H
#define GPUMAT_CPU_ELEMENTWISE_KERNELS_H

#include "copy/kernels.h"

#include <gpumat/routes/map.h>

typedef struct cpu_add_kernels {
    cpu_row_kernel *by_dtype[GPUMAT_DTYPE_LIMIT];
} cpu_add_kernels;

CPU_DECLARE_KERNELS(cpu_add_kernels, cpu_adds)

/* A row is at least 64 bytes. It is contiguous, or in an input may repeat one element. */
typedef void cpu_pairwise_kernel(cpu_matrix out, cpu_matrix a, cpu_matrix b, int64_t rows,
                                 int64_t columns);

/* Most are NULL. */
typedef struct cpu_pairwise_kernels {
    cpu_pairwise_kernel *by_op[GPUMAT_MAP_OP_COUNT][GPUMAT_DTYPE_LIMIT];
} cpu_pairwise_kernels;

CPU_DECLARE_KERNELS(cpu_pairwise_kernels, cpu_pairs)

#endif
