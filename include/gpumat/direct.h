/* The direct solver of a x = b, for a square sparse matrix of any format.
 *
 * It works in double precision: on cuda through cuDSS, where that is installed, and otherwise
 * through SuiteSparse, with values and right-hand sides copied to the host and solutions back. The
 * host also takes over a matrix on which cuDSS fails. Calls that take a stream wait for it and
 * cannot be recorded. With neither library the status is GPUMAT_UNAVAILABLE, and the message names
 * what is missing. SuiteSparse is under the GPL: see docs/direct.md.
 *
 * b and x are any views of the matrix's type, both [m] or both [m, n]. x may overlap b. */
#ifndef GPUMAT_DIRECT_H
#define GPUMAT_DIRECT_H

#include "plan.h"
#include "sparse.h"

typedef enum gpumat_direct_method {
    GPUMAT_DIRECT_LU = 0, /* for any matrix */
    /* For a symmetric or Hermitian positive definite one. Only the lower triangle is used. */
    GPUMAT_DIRECT_CHOLESKY = 1
} gpumat_direct_method;

typedef struct gpumat_direct_options {
    uint32_t size_bytes;
    gpumat_direct_method method;
} gpumat_direct_options;

/* The three phases below, in one call. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_direct_solve(gpumat_stream *stream, const gpumat_sparse *a,
                                             const gpumat_array *b,
                                             const gpumat_direct_options *options, gpumat_array *x);

/* Analyses the structure, reading no value and waiting for no work of the caller's. The plan keeps
 * the matrix alive. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_direct_plan(gpumat_runtime *runtime, const gpumat_sparse *a,
                                            const gpumat_direct_options *options,
                                            gpumat_plan **out_plan);

/* Factors with the matrix's present values; or, unless it is NULL, with `values`, any view of their
 * type and shape. Call it again whenever they change: the analysis is kept while it serves, and
 * pivots are chosen afresh.
 *
 * A zero pivot is GPUMAT_SINGULAR, and one of Cholesky's that is not positive is GPUMAT_INDEFINITE.
 * The error's `pivot` is its column of the matrix, or -1 without SuiteSparse, and the plan then has
 * no factors. A value that is not finite is GPUMAT_INVALID. */
GPUMAT_API gpumat_status gpumat_direct_factor(gpumat_stream *stream, gpumat_plan *plan,
                                              const gpumat_array *values);

/* Solves with the latest factors, for b and x in any layout. An x that is not finite, or that
 * cuDSS got wrong with no SuiteSparse to take over, is written, and is GPUMAT_NOT_CONVERGED. */
GPUMAT_API gpumat_status gpumat_direct_run(gpumat_stream *stream, gpumat_plan *plan,
                                           const gpumat_array *b, gpumat_array *x);

#endif
