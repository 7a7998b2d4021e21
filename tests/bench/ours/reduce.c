#include "ours.h"

static void reduce(gpumat_reduction reduction)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(1));
    const int32_t axis = (int32_t)bench_number(2);
    const gpumat_reduced_axes axes = axis == 2 ? GPUMAT_OVER_ALL : GPUMAT_OVER(axis);
    gpumat_shape reduced;
    gpumat_dtype dtype;
    gpumat_array *input = bench_array(GPUMAT_F32, shape), *output;
    OK(gpumat_reduction_shape(shape, axes, false, &reduced));
    OK(gpumat_reduction_dtype(reduction, GPUMAT_F32, &dtype));
    OK(gpumat_array_create(stream, dtype, reduced, &output));
    while (bench_next()) OK(gpumat_reduce(stream, reduction, input, axes, output));
}

/* rows, columns, and the axis or 2 for both */
BENCH(sum)
{
    reduce(GPUMAT_SUM);
}

/* the same, then a gpumat_reduction */
BENCH(reduce)
{
    reduce((gpumat_reduction)bench_number(3));
}

/* count, a gpumat_dtype */
BENCH(typed_sum)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_dtype dtype = (gpumat_dtype)bench_number(1);
    gpumat_dtype sum_dtype;
    gpumat_array *input = bench_array(dtype, GPUMAT_SHAPE(bench_number(0))), *sum;
    OK(gpumat_reduction_dtype(GPUMAT_SUM, dtype, &sum_dtype));
    OK(gpumat_array_create(stream, sum_dtype, GPUMAT_SCALAR_SHAPE, &sum));
    while (bench_next()) OK(gpumat_reduce(stream, GPUMAT_SUM, input, GPUMAT_OVER_ALL, sum));
}

/* rows, columns, axis */
BENCH(scan)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(1));
    const int32_t axis = (int32_t)bench_number(2);
    gpumat_array *input = bench_array(GPUMAT_F32, shape), *output = bench_array(GPUMAT_F32, shape);
    while (bench_next()) OK(gpumat_scan(stream, GPUMAT_SUM, input, axis, output));
}
