/* New arrays from dense linear algebra. */
#include "base/checked.h"
#include "scope/scope.h"

/* A batch of matrices, in a type that the solvers take. All zero once the scope has failed. */
typedef struct matrices {
    const gpumat_array *array;
    gpumat_dtype dtype;
    gpumat_shape batch;
    int64_t m, n, k; /* k is the lesser */
} matrices;

static matrices read_matrices(gpumat_scope *scope, const char *operation, const gpumat_array *a)
{
    if (!SCOPE_HAS(scope, operation, a)) return (matrices){0};
    const gpumat_dtype dtype = result_dtype_of_solver(a->dtype);
    const int64_t m = result_extent(a, -2), n = result_extent(a, -1);
    return (matrices){
        scope_convert(scope, a, dtype), dtype, result_shape_batch(a, 2), m, n, min_i64(m, n)};
}

static gpumat_array *new_vectors(gpumat_scope *scope, const matrices *like, gpumat_dtype dtype,
                                 int64_t length)
{
    return gpumat_new_array(scope, dtype, result_shape_append(like->batch, length));
}

static gpumat_array *new_matrices(gpumat_scope *scope, const matrices *like, int64_t rows,
                                  int64_t columns)
{
    return gpumat_new_array(scope, like->dtype,
                            result_shape_append(result_shape_append(like->batch, rows), columns));
}

/* ---- Solving ---- */

/* Makes the x of a x = b, and converts a and b to its type. */
static gpumat_array *new_solution(gpumat_scope *scope, const char *operation,
                                  const gpumat_array **a, const gpumat_array **b)
{
    const gpumat_array *matrix = *a, *right_side = *b;
    if (!SCOPE_HAS(scope, operation, matrix) || !SCOPE_HAS(scope, operation, right_side))
        return NULL;
    const gpumat_dtype dtype = result_dtype(result_dtype_of_solver(matrix->dtype),
                                            result_dtype_of_solver(right_side->dtype));
    gpumat_shape shape =
        result_shape_broadcast(result_shape_batch(matrix, 2), result_shape_batch(right_side, 2));
    shape = result_shape_append(shape, result_extent(matrix, -1));
    if (right_side->shape.rank > 1)
        shape = result_shape_append(shape, result_extent(right_side, -1));
    *a = scope_convert(scope, matrix, dtype);
    *b = scope_convert(scope, right_side, dtype);
    return gpumat_new_array(scope, dtype, shape);
}

gpumat_array *gpumat_new_solve(gpumat_scope *scope, const gpumat_array *a, const gpumat_array *b)
{
    gpumat_array *x = new_solution(scope, "solve", &a, &b);
    return SCOPE_RUN(scope, gpumat_solve(scope->stream, a, b, x)) ? x : NULL;
}

gpumat_array *gpumat_new_least_squares(gpumat_scope *scope, const gpumat_array *a,
                                       const gpumat_array *b)
{
    gpumat_array *x = new_solution(scope, "least_squares", &a, &b);
    return SCOPE_RUN(scope, gpumat_least_squares(scope->stream, a, b, x)) ? x : NULL;
}

gpumat_array *gpumat_new_triangular_solve(gpumat_scope *scope, const gpumat_array *a,
                                          const gpumat_array *b, gpumat_triangular triangle)
{
    gpumat_array *x = new_solution(scope, "triangular_solve", &a, &b);
    return SCOPE_RUN(scope, gpumat_triangular_solve(scope->stream, a, b, triangle, x)) ? x : NULL;
}

gpumat_array *gpumat_new_lu_solve(gpumat_scope *scope, const gpumat_array *lu,
                                  const gpumat_array *pivots, const gpumat_array *b)
{
    gpumat_array *x = new_solution(scope, "lu_solve", &lu, &b);
    return SCOPE_RUN(scope, gpumat_lu_solve(scope->stream, lu, pivots, b, x)) ? x : NULL;
}

gpumat_array *gpumat_new_cholesky_solve(gpumat_scope *scope, const gpumat_array *lower,
                                        const gpumat_array *b)
{
    gpumat_array *x = new_solution(scope, "cholesky_solve", &lower, &b);
    return SCOPE_RUN(scope, gpumat_cholesky_solve(scope->stream, lower, b, x)) ? x : NULL;
}

gpumat_array *gpumat_new_qr_solve(gpumat_scope *scope, const gpumat_array *q, const gpumat_array *r,
                                  const gpumat_array *b)
{
    gpumat_array *x = new_solution(scope, "qr_solve", &q, &b);
    r = scope_convert(scope, r, gpumat_array_dtype(x));
    return SCOPE_RUN(scope, gpumat_qr_solve(scope->stream, q, r, b, x)) ? x : NULL;
}

gpumat_array *gpumat_new_inverse(gpumat_scope *scope, const gpumat_array *a)
{
    const matrices in = read_matrices(scope, "inverse", a);
    gpumat_array *inverse = new_matrices(scope, &in, in.m, in.n);
    return SCOPE_RUN(scope, gpumat_inverse(scope->stream, in.array, inverse)) ? inverse : NULL;
}

gpumat_array *gpumat_new_determinant(gpumat_scope *scope, const gpumat_array *a)
{
    const matrices in = read_matrices(scope, "determinant", a);
    gpumat_array *result = gpumat_new_array(scope, in.dtype, in.batch);
    return SCOPE_RUN(scope, gpumat_determinant(scope->stream, in.array, result)) ? result : NULL;
}

void gpumat_new_log_determinant(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_sign,
                                gpumat_array **out_logarithm)
{
    const matrices in = read_matrices(scope, "log_determinant", a);
    gpumat_array *sign = gpumat_new_array(scope, in.dtype, in.batch);
    gpumat_array *logarithm = gpumat_new_array(scope, gpumat_dtype_part(in.dtype), in.batch);
    SCOPE_RUN(scope, gpumat_log_determinant(scope->stream, in.array, sign, logarithm));
    scope_store(scope, sign, out_sign);
    scope_store(scope, logarithm, out_logarithm);
}

/* ---- Factoring ---- */

void gpumat_new_lu(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_lu,
                   gpumat_array **out_pivots)
{
    const matrices in = read_matrices(scope, "lu", a);
    gpumat_array *lu = new_matrices(scope, &in, in.m, in.n);
    gpumat_array *pivots = new_vectors(scope, &in, GPUMAT_I32, in.k);
    SCOPE_RUN(scope, gpumat_lu(scope->stream, in.array, lu, pivots));
    scope_store(scope, lu, out_lu);
    scope_store(scope, pivots, out_pivots);
}

gpumat_array *gpumat_new_cholesky(gpumat_scope *scope, const gpumat_array *a)
{
    const matrices in = read_matrices(scope, "cholesky", a);
    gpumat_array *lower = new_matrices(scope, &in, in.m, in.n);
    return SCOPE_RUN(scope, gpumat_cholesky(scope->stream, in.array, lower)) ? lower : NULL;
}

void gpumat_new_qr(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_q,
                   gpumat_array **out_r)
{
    const matrices in = read_matrices(scope, "qr", a);
    gpumat_array *q = out_q ? new_matrices(scope, &in, in.m, in.k) : NULL;
    gpumat_array *r = new_matrices(scope, &in, in.k, in.n);
    SCOPE_RUN(scope, gpumat_qr(scope->stream, in.array, q, r));
    scope_store(scope, q, out_q);
    scope_store(scope, r, out_r);
}

void gpumat_new_eigh(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_values,
                     gpumat_array **out_vectors)
{
    const matrices in = read_matrices(scope, "eigh", a);
    gpumat_array *values = new_vectors(scope, &in, gpumat_dtype_part(in.dtype), in.n);
    gpumat_array *vectors = out_vectors ? new_matrices(scope, &in, in.n, in.n) : NULL;
    SCOPE_RUN(scope, gpumat_eigh(scope->stream, in.array, values, vectors));
    scope_store(scope, values, out_values);
    scope_store(scope, vectors, out_vectors);
}

void gpumat_new_svd(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_u,
                    gpumat_array **out_values, gpumat_array **out_vh)
{
    const matrices in = read_matrices(scope, "svd", a);
    const bool has_vectors = out_u || out_vh;
    gpumat_array *u = has_vectors ? new_matrices(scope, &in, in.m, in.k) : NULL;
    gpumat_array *values = new_vectors(scope, &in, gpumat_dtype_part(in.dtype), in.k);
    gpumat_array *vh = has_vectors ? new_matrices(scope, &in, in.k, in.n) : NULL;
    SCOPE_RUN(scope, gpumat_svd(scope->stream, in.array, u, values, vh));
    scope_store(scope, u, out_u);
    scope_store(scope, values, out_values);
    scope_store(scope, vh, out_vh);
}

void gpumat_new_minimum_norm_solve(gpumat_scope *scope, const gpumat_array *a,
                                   const gpumat_array *b,
                                   const gpumat_minimum_norm_options *options, gpumat_array **out_x,
                                   gpumat_array **out_rank)
{
    gpumat_array *x = new_solution(scope, "minimum_norm_solve", &a, &b), *rank = NULL;
    if (x && out_rank)
        rank =
            gpumat_new_array(scope, GPUMAT_I32, result_shape_batch(x, b->shape.rank > 1 ? 2 : 1));
    SCOPE_RUN(scope, gpumat_minimum_norm_solve(scope->stream, a, b, options, x, rank));
    scope_store(scope, x, out_x);
    scope_store(scope, rank, out_rank);
}
