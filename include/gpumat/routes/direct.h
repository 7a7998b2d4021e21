/* The descriptors of GPUMAT_OP_DIRECT, which only the host's plugin is offered, and of
 * GPUMAT_OP_DEVICE_DIRECT, which the runtime's own is offered first.
 *
 * Either route's state holds the analysis and the factors. Unlike other routes, it has finished
 * when a run returns, and that run's status tells of a bad pivot. The core solves only if the
 * latest factorisation succeeded. */
#ifndef GPUMAT_ROUTES_DIRECT_H
#define GPUMAT_ROUTES_DIRECT_H

#include "route.h"

typedef enum gpumat_direct_phase {
    GPUMAT_DIRECT_ANALYSE, /* once, first; the values are all ones */
    GPUMAT_DIRECT_FACTOR,  /* the values are finite */
    GPUMAT_DIRECT_SOLVE    /* the values are those that were factored */
} gpumat_direct_phase;

/* The operands, in order: the matrix as CSC, and for SOLVE two dense column-major matrices. */
typedef enum gpumat_direct_operand {
    GPUMAT_DIRECT_OFFSETS, /* [order + 1] i64, from 0 */
    GPUMAT_DIRECT_ROWS,    /* [count] i64, from 0, strictly rising within a column */
    GPUMAT_DIRECT_VALUES,  /* [count] */
    GPUMAT_DIRECT_SOURCE,  /* b[order, n] */
    GPUMAT_DIRECT_TARGET,  /* x[order, n], apart from the rest */
    GPUMAT_DIRECT_OPERAND_COUNT
} gpumat_direct_operand;

typedef struct gpumat_direct_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype; /* f64 or complex128 */
    bool is_cholesky;   /* and then only the lower triangle is given */
    int64_t order;      /* positive */
    int64_t count;      /* may be 0, though the arrays still have an address */
    /* Free to change from run to run. */
    gpumat_direct_phase phase;
    int64_t n; /* positive */
} gpumat_direct_descriptor;

/* The operands are the same, but the matrix is CSR with i32 offsets and columns, at the same three
 * addresses in every run. b and x have room for a column even if n is 0.
 *
 * The route need not search far for pivots, nor name a bad one: the core refines each solution,
 * and asks for a new analysis, and then the host, if it is not good. GPUMAT_UNSUPPORTED from a run
 * that factors also leaves the matrix to the host. */
typedef struct gpumat_device_direct_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype; /* f64 or complex128 */
    bool is_cholesky;   /* and then only the lower triangle is given */
    int64_t order;      /* positive */
    int64_t count;      /* positive; the runs may all have fewer than was planned */
    /* Free to change from run to run, which does these in order. The first run analyses. An
     * analysis may read the values, which are finite, and always comes with a factorisation. */
    bool analyses, factors;
    int64_t n; /* the columns to solve for; may be 0 */
} gpumat_device_direct_descriptor;

#endif
