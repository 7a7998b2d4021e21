/* Between a product's operands, of any type and layout, and the rows of reals that it works on. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_REALS_H
#define GPUMAT_CPU_MATMUL_SIMD_REALS_H

#include "copy/simd/half.h"
#include "ops/matmul/kernels.h"

cpu_reals_kernel SIMD(cpu_read_reals), SIMD(cpu_write_reals);

/* Some matrices of a batch, side by side. An element is a run of reals, one from each; if it is
 * complex, a run of the imaginary parts follows. */
typedef struct cpu_lanes {
    cpu_matrix matrix;
    int64_t pitch_bytes; /* of a run */
    char *end;
} cpu_lanes;

/* Lays them out from `room` on, in the order that the batch's own elements have. */
cpu_lanes SIMD(cpu_lanes_for)(char *room, int64_t pitch_bytes, const cpu_batch *batch);

/* These move `count` matrices from the `first` on, and do not conjugate. */
void SIMD(cpu_read_lanes)(const cpu_lanes *to, const cpu_batch *from, int64_t first, int64_t count);
void SIMD(cpu_write_lanes)(const cpu_batch *to, const cpu_lanes *from, int64_t first,
                           int64_t count);

#endif
