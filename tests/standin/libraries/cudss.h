/* The stand-in for cuDSS. It knows only what gpumat uses, and refuses the rest. */
#ifndef GPUMAT_STANDIN_CUDSS_H
#define GPUMAT_STANDIN_CUDSS_H

#include "engine/engine.h"

#include <complex.h>

#pragma GCC visibility push(hidden)

/* Square CSR with i32 indices, or one dense column, in device memory. */
typedef struct dss_matrix {
    int64_t order, count;
    const void *offsets, *columns, *values; /* a column has only the last */
    bool is_complex, is_definite;           /* a definite one is given as its lower triangle */
} dss_matrix;

/* Dense, on the host. LU's rows are in the order that the analysis chose from its own values, as
 * cuDSS's matching does, and no factorisation searches further. */
typedef struct dss_factors {
    int64_t *rows;
    double complex *lu;
    int info, replaced_count;
} dss_factors;

/* One queued phase. */
typedef struct dss_call {
    dss_factors *factors;
    dss_matrix a, x, b;
    double least_pivot;
} dss_call;

work_function dss_analyse, dss_factor, dss_solve;

#pragma GCC visibility pop

#endif
