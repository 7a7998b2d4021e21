#include "ours.h"

#include <stdlib.h>

static gpumat_array *matrix_in_order(int64_t side, bool is_row_major)
{
    gpumat_array *matrix = bench_array(GPUMAT_F64, GPUMAT_SHAPE(side, side));
    if (!is_row_major) OK(gpumat_array_transpose(matrix, &matrix));
    return matrix;
}

static void repeat(gpumat_linalg_task task, const gpumat_linalg_operands *operands)
{
    gpumat_linalg_spec spec = {.size_bytes = sizeof spec, .task = task};
    for (int i = 0; i < 3; i++) {
        if (operands->inputs[i]) spec.inputs[i] = gpumat_array_layout(operands->inputs[i]);
        if (operands->outputs[i]) spec.outputs[i] = gpumat_array_layout(operands->outputs[i]);
    }
    gpumat_stream *stream = bench_stream();
    gpumat_plan *plan;
    OK(gpumat_linalg_plan(bench_runtime(), &spec, &plan));
    while (bench_next()) OK(gpumat_linalg_run(stream, plan, operands));
}

/* side, 1 for row-major */
BENCH(lu)
{
    const int64_t side = bench_number(0);
    gpumat_array *pivots;
    OK(gpumat_array_create(bench_stream(), GPUMAT_I32, GPUMAT_SHAPE(side), &pivots));
    repeat(GPUMAT_LINALG_LU,
           &(gpumat_linalg_operands){sizeof(gpumat_linalg_operands),
                                     {matrix_in_order(side, bench_number(1))},
                                     {matrix_in_order(side, bench_number(1)), pivots}});
}

/* side, 1 for row-major */
BENCH(cholesky)
{
    const size_t side = (size_t)bench_number(0);
    double *values = bench_random_doubles(side * side);
    for (size_t i = 0; i < side; i++) values[i * side + i] = (double)side;
    gpumat_array *a = matrix_in_order(bench_number(0), bench_number(1));
    OK(gpumat_upload(bench_stream(), values, side * side * sizeof *values, NULL, a));
    free(values);
    repeat(GPUMAT_LINALG_CHOLESKY,
           &(gpumat_linalg_operands){sizeof(gpumat_linalg_operands),
                                     {a},
                                     {matrix_in_order(bench_number(0), bench_number(1))}});
}

/* side, 1 for row-major. It makes R alone. */
BENCH(qr)
{
    const int64_t side = bench_number(0);
    repeat(GPUMAT_LINALG_QR,
           &(gpumat_linalg_operands){sizeof(gpumat_linalg_operands),
                                     {matrix_in_order(side, bench_number(1))},
                                     {NULL, matrix_in_order(side, bench_number(1))}});
}

/* count, side */
BENCH(small_systems)
{
    const int64_t count = bench_number(0), side = bench_number(1);
    gpumat_array *a = bench_array(GPUMAT_F64, GPUMAT_SHAPE(count, side, side));
    gpumat_array *b = bench_array(GPUMAT_F64, GPUMAT_SHAPE(count, side));
    gpumat_array *x = bench_array(GPUMAT_F64, GPUMAT_SHAPE(count, side));
    gpumat_stream *stream = bench_stream();
    while (bench_next()) OK(gpumat_solve(stream, a, b, x));
}
