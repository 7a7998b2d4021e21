/* One arithmetic operation on rows that are padded or broadcast. It reads them where they lie,
 * since gathering them into tiles would take half as long again. */
#ifndef GPUMAT_CPU_ELEMENTWISE_PAIRWISE_H
#define GPUMAT_CPU_ELEMENTWISE_PAIRWISE_H

#include "copy/tiles.h"
#include "ops/elementwise/kernels.h"

typedef struct cpu_pairwise {
    cpu_pairwise_kernel *kernel;
    uint32_t threads;
    int32_t rank;
    int64_t extent[GPUMAT_MAX_RANK], rows;
    cpu_operand operands[3]; /* the output first */
} cpu_pairwise;

/* For output = a op b, where those are two of the loop's operands. Tells whether the loop suits. */
bool cpu_pairwise_describe(const cpu_loop *loop, gpumat_map_op op, gpumat_dtype dtype, uint32_t a,
                           uint32_t b, cpu_pairwise *out_job);

void cpu_pairwise_run(void *given);

#endif
