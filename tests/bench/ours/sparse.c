#include "harness/sparse.h"

#include "ours.h"

/* Each case starts with the numbers of bench_sparse_matrix. */
static gpumat_sparse *matrix(void)
{
    const bench_sparse host = bench_sparse_matrix(bench_number(0), bench_number(1));
    const gpumat_sparse_layout layout = {.size_bytes = sizeof layout,
                                         .dtype = GPUMAT_F64,
                                         .index_dtype = GPUMAT_I32,
                                         .rows = host.order,
                                         .columns = host.order,
                                         .count = host.count};
    gpumat_sparse *a;
    OK(gpumat_sparse_from_host(bench_stream(), &layout, host.offsets, host.columns, host.values,
                               &a));
    return a;
}

static gpumat_array *columns(int64_t n)
{
    const int64_t order = bench_number(1) * bench_number(1);
    return bench_array(GPUMAT_F64, n == 1 ? GPUMAT_SHAPE(order) : GPUMAT_SHAPE(order, n));
}

/* kind, side, columns */
BENCH(sparse_product)
{
    gpumat_array *b = columns(bench_number(2)), *c = columns(bench_number(2));
    const gpumat_spmm_spec spec = {.size_bytes = sizeof spec,
                                   .a = matrix(),
                                   .b = gpumat_array_layout(b),
                                   .c = gpumat_array_layout(c)};
    gpumat_plan *plan;
    OK(gpumat_spmm_plan(bench_runtime(), &spec, &plan));
    const gpumat_spmm_operands operands = {.size_bytes = sizeof operands, .b = b, .c = c};
    gpumat_stream *stream = bench_stream();
    while (bench_next()) OK(gpumat_spmm_run(stream, plan, &operands));
}

/* kind, side */
BENCH(sparse_triangle)
{
    gpumat_array *b = columns(1), *x = columns(1);
    const gpumat_layout layout = gpumat_array_layout(b);
    const gpumat_spsm_spec spec = {
        .size_bytes = sizeof spec, .a = matrix(), .b = layout, .x = layout};
    gpumat_plan *plan;
    OK(gpumat_spsm_plan(bench_runtime(), &spec, &plan));
    gpumat_stream *stream = bench_stream();
    while (bench_next()) OK(gpumat_spsm_run(stream, plan, b, x));
}

/* kind, side, iterations */
BENCH(conjugate_gradients)
{
    gpumat_array *b = columns(1), *x = columns(1);
    const gpumat_iterative_options options = {
        .size_bytes = sizeof options, .method = GPUMAT_CG, .max_iterations = bench_number(2)};
    gpumat_plan *plan;
    OK(gpumat_iterative_plan(bench_runtime(), matrix(), &options, &plan));
    gpumat_stream *stream = bench_stream();
    gpumat_iterative_report report = {0};
    while (bench_next())
        if (gpumat_iterative_run(stream, plan, b, x, &report) != GPUMAT_NOT_CONVERGED ||
            report.iterations != options.max_iterations)
            bench_fail("the solve did not run all its iterations: %s",
                       gpumat_last_error()->message);
}

/* kind, side. Each solve makes its own preconditioner. */
BENCH(gmres_with_ilut)
{
    gpumat_array *b = columns(1), *x = columns(1);
    const gpumat_sparse *a = matrix();
    const gpumat_iterative_options options = {
        .size_bytes = sizeof options, .method = GPUMAT_GMRES, .preconditioner = GPUMAT_ILUT};
    while (bench_next()) OK(gpumat_iterative_solve(bench_stream(), a, b, &options, x, NULL));
}
