/* Dense linear algebra: factorisations, solutions, eigenvalues and singular values.
 *
 * The arrays of a call are all f32, all f64, all complex64 or all complex128; but pivots and ranks
 * are i32, and eigenvalues, singular values and logarithms have the matching real type. Axes before
 * those shown are a batch: each output has them all, and inputs are broadcast to them. b and x are
 * [m, r] and [n, r], for r right-hand sides; they are vectors, [m] and [n], if x has fewer axes
 * than a. Below, k is min(m, n).
 *
 * Each call takes any views, queues its work and returns. Outputs may overlap inputs. A zero pivot
 * is GPUMAT_SINGULAR at the stream's next sync, and a matrix that is not positive definite is
 * GPUMAT_INDEFINITE. The error's `batch` and `pivot` name the first such matrix and its first such
 * pivot. That matrix's results then mean nothing; the rest of the batch is right.
 *
 * A result that is not finite is GPUMAT_NOT_CONVERGED in the same way, except from determinants and
 * gpumat_lu. A NaN in an input is no error and spreads, unless that input is also the output. */
#ifndef GPUMAT_LINALG_H
#define GPUMAT_LINALG_H

#include "plan.h"
#include "triangular.h"

/* ---- Solving ---- */

/* a[n, n] x = b, by LU with partial pivoting. */
GPUMAT_API gpumat_status gpumat_solve(gpumat_stream *stream, const gpumat_array *a,
                                      const gpumat_array *b, gpumat_array *x);

/* The x that brings a[m, n] x closest to b, by QR; if m < n, the shortest x that reaches it. A
 * column (if m < n, a row) that depends on those before it, within rounding, is GPUMAT_SINGULAR. */
GPUMAT_API gpumat_status gpumat_least_squares(gpumat_stream *stream, const gpumat_array *a,
                                              const gpumat_array *b, gpumat_array *x);

/* a[n, n] x = b, for a triangle of a. */
GPUMAT_API gpumat_status gpumat_triangular_solve(gpumat_stream *stream, const gpumat_array *a,
                                                 const gpumat_array *b, gpumat_triangular triangle,
                                                 gpumat_array *x);

/* inverse[n, n], of a[n, n]. */
GPUMAT_API gpumat_status gpumat_inverse(gpumat_stream *stream, const gpumat_array *a,
                                        gpumat_array *inverse);

/* One number for each a[n, n]. That of a singular matrix is 0, and no error. */
GPUMAT_API gpumat_status gpumat_determinant(gpumat_stream *stream, const gpumat_array *a,
                                            gpumat_array *determinant);

/* The same as sign * exp(logarithm), which does not overflow. The sign has modulus 1, or is 0. */
GPUMAT_API gpumat_status gpumat_log_determinant(gpumat_stream *stream, const gpumat_array *a,
                                                gpumat_array *sign, gpumat_array *logarithm);

/* ---- Factoring once, and solving repeatedly ---- */

/* Swapping row i of a[m, n] with row pivots[i], for i from 0 up to k, gives L U. lu[m, n] holds U,
 * and below it L without its unit diagonal. The factors of a singular matrix are still right. */
GPUMAT_API gpumat_status gpumat_lu(gpumat_stream *stream, const gpumat_array *a, gpumat_array *lu,
                                   gpumat_array *pivots);

/* a x = b, from the lu[n, n] and pivots[n] of a. A pivot outside the matrix is GPUMAT_OUT_OF_RANGE
 * at the next sync. */
GPUMAT_API gpumat_status gpumat_lu_solve(gpumat_stream *stream, const gpumat_array *lu,
                                         const gpumat_array *pivots, const gpumat_array *b,
                                         gpumat_array *x);

/* a[n, n] = lower lower^H, with zeros above the diagonal. Uses only the lower triangle of a. */
GPUMAT_API gpumat_status gpumat_cholesky(gpumat_stream *stream, const gpumat_array *a,
                                         gpumat_array *lower);

/* a x = b, from the lower[n, n] of a. */
GPUMAT_API gpumat_status gpumat_cholesky_solve(gpumat_stream *stream, const gpumat_array *lower,
                                               const gpumat_array *b, gpumat_array *x);

/* a[m, n] = q r, where q has orthonormal columns and r is upper triangular. They are [m, k] and
 * [k, n], or [m, m] and [m, n]. q may be NULL. Any rank will do. */
GPUMAT_API gpumat_status gpumat_qr(gpumat_stream *stream, const gpumat_array *a, gpumat_array *q,
                                   gpumat_array *r);

/* Least squares, from the q[m, n] and r[n, n] of a matrix with m >= n. */
GPUMAT_API gpumat_status gpumat_qr_solve(gpumat_stream *stream, const gpumat_array *q,
                                         const gpumat_array *r, const gpumat_array *b,
                                         gpumat_array *x);

/* ---- Spectra ----
 *
 * These need LAPACK, or cuSOLVER on cuda, and are otherwise GPUMAT_UNAVAILABLE. Where the device
 * has no such library they run on the host: the call then waits, and cannot be recorded in a graph.
 * LAPACK's failure to converge, or a NaN or infinity in its input, is GPUMAT_NOT_CONVERGED at the
 * next sync. */

/* The rising values[n] of a symmetric or Hermitian a[n, n], of which only the lower triangle is
 * used; and, unless it is NULL, their eigenvectors as the columns of vectors[n, n]. */
GPUMAT_API gpumat_status gpumat_eigh(gpumat_stream *stream, const gpumat_array *a,
                                     gpumat_array *values, gpumat_array *vectors);

/* a[m, n] = u diag(values) vh, with falling values[k]. u and vh are [m, k] and [k, n], or [m, m]
 * and [n, n], or both NULL. */
GPUMAT_API gpumat_status gpumat_svd(gpumat_stream *stream, const gpumat_array *a, gpumat_array *u,
                                    gpumat_array *values, gpumat_array *vh);

typedef struct gpumat_minimum_norm_options {
    uint32_t size_bytes;
    /* Singular values up to this share of the largest count as zero, as with NumPy's rcond. 0 for
     * the type's epsilon times max(m, n). */
    double cutoff;
} gpumat_minimum_norm_options;

/* The shortest x among those that bring a[m, n] x closest to b, for an a of any rank, by its SVD.
 * Unless it is NULL, `rank` has one number for each a. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_minimum_norm_solve(gpumat_stream *stream, const gpumat_array *a,
                                                   const gpumat_array *b,
                                                   const gpumat_minimum_norm_options *options,
                                                   gpumat_array *x, gpumat_array *rank);

/* ---- Plans, for any of the above ---- */

typedef enum gpumat_linalg_task {
    GPUMAT_LINALG_SOLVE = 0,
    GPUMAT_LINALG_LEAST_SQUARES = 1,
    GPUMAT_LINALG_TRIANGULAR_SOLVE = 2,
    GPUMAT_LINALG_INVERSE = 3,
    GPUMAT_LINALG_DETERMINANT = 4,
    GPUMAT_LINALG_LOG_DETERMINANT = 5,
    GPUMAT_LINALG_LU = 6,
    GPUMAT_LINALG_LU_SOLVE = 7,
    GPUMAT_LINALG_CHOLESKY = 8,
    GPUMAT_LINALG_CHOLESKY_SOLVE = 9,
    GPUMAT_LINALG_QR = 10,
    GPUMAT_LINALG_QR_SOLVE = 11,
    GPUMAT_LINALG_EIGH = 12,
    GPUMAT_LINALG_SVD = 13,
    GPUMAT_LINALG_MINIMUM_NORM_SOLVE = 15
} gpumat_linalg_task;

/* Inputs and outputs are in the order that the task's function takes them. A layout that is left
 * zero stands for an array that is absent. */
typedef struct gpumat_linalg_spec {
    uint32_t size_bytes;
    gpumat_linalg_task task;
    gpumat_layout inputs[3], outputs[3];
    gpumat_triangular triangle; /* of a triangular solve */
    double cutoff;              /* of a minimum-norm solve */
} gpumat_linalg_spec;

GPUMAT_API gpumat_status gpumat_linalg_plan(gpumat_runtime *runtime, const gpumat_linalg_spec *spec,
                                            gpumat_plan **out_plan);

/* What one run takes: an array for each layout of the spec, and NULL for the others. x may be b
 * itself, and lu, lower or inverse may be a itself; nothing else may overlap an output. */
typedef struct gpumat_linalg_operands {
    uint32_t size_bytes;
    const gpumat_array *inputs[3];
    gpumat_array *outputs[3];
} gpumat_linalg_operands;

/* Queues the task and returns, neither allocating nor compiling, unless it is a host step. */
GPUMAT_API gpumat_status gpumat_linalg_run(gpumat_stream *stream, gpumat_plan *plan,
                                           const gpumat_linalg_operands *operands);

#endif
