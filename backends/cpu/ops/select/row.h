/* Selecting from one row of keys. */
#ifndef GPUMAT_CPU_SELECT_ROW_H
#define GPUMAT_CPU_SELECT_ROW_H

#include "ops/select/kernels.h"

typedef struct cpu_row {
    const cpu_select_kernels *kernels;
    const gpumat_ranked_rows *of;
    const char *keys;
    uint32_t threads; /* that share it */
    char *scratch;    /* of cpu_row_scratch_bytes, aligned to 8 */
} cpu_row;

int64_t cpu_row_scratch_bytes(const cpu_select_kernels *kernels, int64_t length);

gpumat_neighbours cpu_row_neighbours(const cpu_row *row, int64_t rank);

/* As gpumat_topk_descriptor describes. */
void cpu_row_top(const cpu_row *row, int64_t k, char *values, int64_t *positions);

#endif
