/* New arrays from products and solves with a sparse matrix. */
#include "base/options.h"
#include "ops/sparse/host.h"
#include "scope/scope.h"

gpumat_array *gpumat_new_sparse_to_dense(gpumat_scope *scope, const gpumat_sparse *matrix)
{
    if (!SCOPE_HAS(scope, "sparse_to_dense", matrix)) return NULL;
    const gpumat_sparse_layout *layout = gpumat_sparse_describe(matrix);
    gpumat_array *dense =
        gpumat_new_array(scope, layout->dtype, GPUMAT_SHAPE(layout->rows, layout->columns));
    return SCOPE_RUN(scope, gpumat_sparse_to_dense(scope->stream, matrix, dense)) ? dense : NULL;
}

gpumat_array *gpumat_new_sparse_diagonal(gpumat_scope *scope, const gpumat_sparse *matrix,
                                         int64_t offset)
{
    if (!SCOPE_HAS(scope, "sparse_diagonal", matrix)) return NULL;
    const gpumat_sparse_layout *layout = gpumat_sparse_describe(matrix);
    gpumat_array *diagonal = gpumat_new_array(scope, layout->dtype,
                                              GPUMAT_SHAPE(sparse_diagonal_length(layout, offset)));
    SCOPE_RUN(scope, gpumat_sparse_diagonal(scope->stream, matrix, offset, diagonal));
    return scope_is_ok(scope) ? diagonal : NULL;
}

/* The array in the matrix's type, if that is what the two promote to. */
static const gpumat_array *promoted(gpumat_scope *scope, const gpumat_array *dense,
                                    gpumat_dtype dtype)
{
    const bool fits = dense && result_dtype(dense->dtype, dtype) == dtype;
    return fits ? scope_convert(scope, dense, dtype) : dense;
}

gpumat_sparse *gpumat_new_sparse_assemble(gpumat_scope *scope, const gpumat_sparse *pattern,
                                          const gpumat_array *rows, const gpumat_array *columns,
                                          const gpumat_array *values)
{
    if (!SCOPE_HAS(scope, "sparse_assemble", pattern)) return NULL;
    const gpumat_sparse_layout *own = gpumat_sparse_describe(pattern);
    const gpumat_sparse_options same = {sizeof same,      own->format,     own->dtype,
                                        own->index_dtype, own->block_rows, own->block_columns};
    gpumat_sparse *matrix = gpumat_new_sparse_convert(scope, pattern, &same);
    values = promoted(scope, values, own->dtype);
    SCOPE_RUN(scope, gpumat_sparse_assemble(scope->stream, rows, columns, values, NULL, matrix));
    return scope_is_ok(scope) ? matrix : NULL;
}

/* Makes an array like op(a) b, and promotes b if that gives it the matrix's type. */
static gpumat_array *new_result(gpumat_scope *scope, const char *operation, const gpumat_sparse *a,
                                bool transpose, const gpumat_array **b)
{
    const gpumat_array *dense = *b;
    if (!SCOPE_HAS(scope, operation, a) || !SCOPE_HAS(scope, operation, dense)) return NULL;
    const gpumat_sparse_layout *layout = gpumat_sparse_describe(a);
    gpumat_shape shape = dense->shape;
    shape.extent[0] = transpose ? layout->columns : layout->rows;
    *b = promoted(scope, dense, layout->dtype);
    return gpumat_new_array(scope, layout->dtype, shape);
}

gpumat_array *gpumat_new_spmv(gpumat_scope *scope, const gpumat_sparse *a, const gpumat_array *x)
{
    gpumat_array *y = new_result(scope, "spmv", a, false, &x);
    return SCOPE_RUN(scope, gpumat_spmv(scope->stream, a, x, y)) ? y : NULL;
}

gpumat_array *gpumat_new_spmm(gpumat_scope *scope, const gpumat_sparse *a, const gpumat_array *b,
                              const gpumat_spmm_options *options)
{
    gpumat_spmm_options known = {0};
    SCOPE_RUN(scope, options_read("spmm", options, &known, sizeof known));
    gpumat_array *c = new_result(scope, "spmm", a, known.transpose, &b);
    return SCOPE_RUN(scope, gpumat_spmm(scope->stream, a, b, options, c)) ? c : NULL;
}

gpumat_array *gpumat_new_spsm(gpumat_scope *scope, const gpumat_sparse *a, const gpumat_array *b,
                              const gpumat_spsm_options *options)
{
    gpumat_array *x = new_result(scope, "spsm", a, false, &b);
    return SCOPE_RUN(scope, gpumat_spsm(scope->stream, a, b, options, x)) ? x : NULL;
}

gpumat_array *gpumat_new_direct_solve(gpumat_scope *scope, const gpumat_sparse *a,
                                      const gpumat_array *b, const gpumat_direct_options *options)
{
    gpumat_array *x = new_result(scope, "direct_solve", a, false, &b);
    return SCOPE_RUN(scope, gpumat_direct_solve(scope->stream, a, b, options, x)) ? x : NULL;
}

static gpumat_iterative_options from_zero(gpumat_scope *scope, const char *operation,
                                          const gpumat_iterative_options *options,
                                          gpumat_iterative_report *out_report)
{
    if (out_report) *out_report = (gpumat_iterative_report){0};
    gpumat_iterative_options known = {0};
    SCOPE_RUN(scope, options_read(operation, options, &known, sizeof known));
    known.start_from_x = false;
    return known;
}

gpumat_array *gpumat_new_iterative_solve(gpumat_scope *scope, const gpumat_sparse *a,
                                         const gpumat_array *b,
                                         const gpumat_iterative_options *options,
                                         gpumat_iterative_report *out_report)
{
    const gpumat_iterative_options known = from_zero(scope, "iterative_solve", options, out_report);
    gpumat_array *x = new_result(scope, "iterative_solve", a, false, &b);
    return SCOPE_RUN(scope, gpumat_iterative_solve(scope->stream, a, b, &known, x, out_report))
               ? x
               : NULL;
}

gpumat_array *gpumat_new_matrix_free_solve(gpumat_scope *scope, const gpumat_operator *a,
                                           const gpumat_array *b,
                                           const gpumat_iterative_options *options,
                                           gpumat_iterative_report *out_report)
{
    const char *operation = "matrix_free_solve";
    const gpumat_iterative_options known = from_zero(scope, operation, options, out_report);
    if (!SCOPE_HAS(scope, operation, a) || !SCOPE_HAS(scope, operation, b)) return NULL;
    b = promoted(scope, b, a->dtype);
    gpumat_array *x = gpumat_new_like(scope, b);
    SCOPE_RUN(scope, gpumat_matrix_free_solve(scope->stream, a, b, &known, x, out_report));
    return scope_is_ok(scope) ? x : NULL;
}
