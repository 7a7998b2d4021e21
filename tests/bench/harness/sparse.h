/* The sparse matrices of the benchmarks, as CSR. rows/sparse.py makes the same ones. */
#ifndef GPUMAT_BENCH_SPARSE_H
#define GPUMAT_BENCH_SPARSE_H

#include <stdint.h>

typedef struct bench_sparse {
    int32_t order, count;
    int32_t *offsets, *columns;
    double *values;
} bench_sparse;

/* Of side * side rows. Kind 0 is the five-point Laplacian of a square grid. Kind 1 has rows whose
 * lengths follow a power law, from 3 to a tenth of the order, with columns all over. Kind 2 is
 * convection and diffusion on the grid, by central differences at a cell Peclet number of 6. */
bench_sparse bench_sparse_matrix(int64_t kind, int64_t side);

#endif
