/* Counting sorts of one row, for keys of 8 or 16 bits that lie in words of 32. */
#ifndef GPUMAT_CPU_SORT_COUNTING_H
#define GPUMAT_CPU_SORT_COUNTING_H

#include <gpumat/routes/sort.h>

/* The size of the memory that such a sort needs; 0 if the rows do not suit one. */
int64_t cpu_counting_bytes(const gpumat_sort_descriptor *work, bool gives_indices);

void cpu_counting_sort(const gpumat_sort_descriptor *work, uint32_t *sorted, const uint32_t *keys,
                       uint32_t *counts);
void cpu_counting_argsort(const gpumat_sort_descriptor *work, int64_t *indices,
                          const uint32_t *keys, uint32_t *counts);

#endif
