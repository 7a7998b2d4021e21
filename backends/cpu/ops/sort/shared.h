/* A quicksort of one row by several threads. */
#ifndef GPUMAT_CPU_SORT_SHARED_H
#define GPUMAT_CPU_SORT_SHARED_H

#include "ops/sort/kernels.h"

enum { CPU_SHORTEST_SHARED_SORT = 1 << 15 };

/* As the kernels' `sort`. */
void cpu_sort_shared(const cpu_sort_kernels *kernels, uint32_t threads, cpu_span span,
                     const gpumat_key_coding *coding);

#endif
