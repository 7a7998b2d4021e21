#include "ours.h"

/* rows, columns */
BENCH(add)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(1));
    gpumat_array *a = bench_array(GPUMAT_F32, shape), *b = bench_array(GPUMAT_F32, shape),
                 *sum = bench_array(GPUMAT_F32, shape);
    while (bench_next()) OK(gpumat_add(stream, a, b, sum));
}

/* count, the source's gpumat_dtype, the target's */
BENCH(cast)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0));
    gpumat_array *source = bench_array((gpumat_dtype)bench_number(1), shape), *target;
    OK(gpumat_array_create(stream, (gpumat_dtype)bench_number(2), shape, &target));
    while (bench_next()) OK(gpumat_cast(stream, source, target));
}

/* side */
BENCH(square_product)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(0));
    gpumat_array *a = bench_array(GPUMAT_F32, shape), *b = bench_array(GPUMAT_F32, shape),
                 *product = bench_array(GPUMAT_F32, shape);
    while (bench_next()) OK(gpumat_matmul(stream, a, b, product));
}
