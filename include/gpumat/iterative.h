/* Iterative solvers of a x = b, on the device, for a square sparse matrix of any format, or for
 * an operator that a callback applies.
 *
 * b and x are any views of the matrix's type, both [m] or both [m, n]; columns are solved one after
 * another, and x may overlap b. A solve waits for the stream, so it cannot be recorded. If a column
 * stops short of the tolerance the status is GPUMAT_NOT_CONVERGED, and x and the report still hold
 * what was reached. That is also the status of a solution outside the type's range. */
#ifndef GPUMAT_ITERATIVE_H
#define GPUMAT_ITERATIVE_H

#include "plan.h"
#include "sparse.h"

typedef enum gpumat_iterative_method {
    GPUMAT_BICGSTAB = 0, /* for any matrix */
    GPUMAT_CG = 1,       /* conjugate gradients, for a symmetric or Hermitian definite one */
    GPUMAT_GMRES = 2     /* restarted, for any matrix; its residual never rises */
} gpumat_iterative_method;

/* The last three are incomplete factorisations. A solve computes them on the host, unless its plan
 * has those of the same values, and applies them on the device. If one fails, x is left alone. */
typedef enum gpumat_preconditioner {
    GPUMAT_JACOBI = 0, /* divides by the diagonal, wherever that is not zero */
    GPUMAT_NO_PRECONDITIONER = 1,
    GPUMAT_ILU0 = 2, /* LU with no fill; a zero pivot is GPUMAT_SINGULAR */
    GPUMAT_ILUT = 3, /* LU with a threshold, fill and pivoting; not for GPUMAT_CG */
    /* Cholesky with no fill, of the lower triangle. A diagonal entry that is not positive is
     * GPUMAT_INDEFINITE. */
    GPUMAT_IC0 = 4
} gpumat_preconditioner;

/* How far a solve has got. At its end, this is of the column with the largest residual. */
typedef struct gpumat_iterative_report {
    int64_t column, iterations;
    /* |b - a x| / |b| in the 2-norm: the method's own estimate during a solve, and computed afresh
     * at its end. */
    double residual;
} gpumat_iterative_report;

/* Called on the solving thread after each iteration. Returning false stops the solve. */
typedef bool gpumat_iterative_progress(void *user, const gpumat_iterative_report *report);

/* Queues y = f(x) on the stream, for a linear f. x and y are dense vectors, apart from each other
 * and borrowed for the call. Called on the solving thread. Any status but GPUMAT_OK ends the solve,
 * which returns it and leaves what it had reached. */
typedef gpumat_status gpumat_operator_apply(void *user, gpumat_stream *stream,
                                            const gpumat_array *x, gpumat_array *y);

typedef struct gpumat_iterative_options {
    uint32_t size_bytes;
    gpumat_iterative_method method;
    gpumat_preconditioner preconditioner;
    bool start_from_x;      /* x holds a first guess; otherwise it is not read */
    double tolerance;       /* on the residual; 0 for 1e-8, or for 1e-4 in single precision */
    int64_t max_iterations; /* for each column; 0 for 10 m */
    gpumat_iterative_progress *progress;
    void *progress_user;

    /* Unless NULL, applies an approximate inverse of a, and `preconditioner` must be left zero or
     * be GPUMAT_NO_PRECONDITIONER. With GMRES it may differ from call to call. */
    gpumat_operator_apply *precondition;
    void *precondition_user;

    int64_t restart; /* GMRES's iterations between two restarts; 0 for 30 */

    /* For GPUMAT_ILUT. */
    double drop_tolerance;  /* entries under this share of their row's largest go; 0 for 1e-4 */
    double fill_factor;     /* the factors' entries over a's, at most; 0 for 10 */
    double pivot_threshold; /* a pivot's least share of its row's largest entry; 0 to choose */

    bool keeps_factors; /* a plan factors only in its first run, however the values change */
} gpumat_iterative_options;

/* Options and out_report may be NULL. */
GPUMAT_API gpumat_status gpumat_iterative_solve(gpumat_stream *stream, const gpumat_sparse *a,
                                                const gpumat_array *b,
                                                const gpumat_iterative_options *options,
                                                gpumat_array *x,
                                                gpumat_iterative_report *out_report);

/* A plan that holds the work vectors and keeps the matrix alive. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_iterative_plan(gpumat_runtime *runtime, const gpumat_sparse *a,
                                               const gpumat_iterative_options *options,
                                               gpumat_plan **out_plan);

/* Solves with the matrix's present values, for b and x in any layout. It takes a matrix-free plan
 * too. out_report may be NULL. */
GPUMAT_API gpumat_status gpumat_iterative_run(gpumat_stream *stream, gpumat_plan *plan,
                                              const gpumat_array *b, gpumat_array *x,
                                              gpumat_iterative_report *out_report);

/* ---- With no matrix ---- */

typedef struct gpumat_operator {
    uint32_t size_bytes;
    gpumat_dtype dtype; /* f32, f64, complex64 or complex128 */
    int64_t order;      /* m */
    gpumat_operator_apply *apply;
    void *user;
    /* A matrix of that type and order, near the operator, for the preconditioner to be made of. If
     * this is NULL, GPUMAT_JACOBI stands for none. */
    const gpumat_sparse *approximation;
} gpumat_operator;

/* As gpumat_iterative_solve and gpumat_iterative_plan. The plan copies the struct. */
GPUMAT_API gpumat_status gpumat_matrix_free_solve(gpumat_stream *stream, const gpumat_operator *a,
                                                  const gpumat_array *b,
                                                  const gpumat_iterative_options *options,
                                                  gpumat_array *x,
                                                  gpumat_iterative_report *out_report);
GPUMAT_API gpumat_status gpumat_matrix_free_plan(gpumat_runtime *runtime, const gpumat_operator *a,
                                                 const gpumat_iterative_options *options,
                                                 gpumat_plan **out_plan);

#endif
