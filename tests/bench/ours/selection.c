#include "ours.h"

static gpumat_array *create(gpumat_dtype dtype, gpumat_shape shape)
{
    gpumat_array *array = NULL;
    OK(gpumat_array_create(bench_stream(), dtype, shape, &array));
    return array;
}

static gpumat_array *random_line(int64_t count)
{
    return bench_array(GPUMAT_F32, GPUMAT_SHAPE(count));
}

/* From 0 up to the limit. */
static gpumat_array *random_integers(gpumat_dtype dtype, int64_t count, int64_t limit)
{
    gpumat_array *integers = create(dtype, GPUMAT_SHAPE(count));
    OK(gpumat_random_integers(bench_stream(), (gpumat_random_source){0}, 0, limit, integers));
    return integers;
}

/* rows, length, k */
BENCH(topk)
{
    const int64_t rows = bench_number(0), k = bench_number(2);
    gpumat_array *keys = bench_array(GPUMAT_F32, GPUMAT_SHAPE(rows, bench_number(1))),
                 *values = create(GPUMAT_F32, GPUMAT_SHAPE(rows, k)),
                 *indices = create(GPUMAT_I64, GPUMAT_SHAPE(rows, k));
    while (bench_next()) OK(gpumat_topk(bench_stream(), keys, k, -1, NULL, values, indices));
}

/* Each of the rest takes the count of elements. */
BENCH(quantile)
{
    gpumat_array *keys = random_line(bench_number(0)),
                 *result = create(GPUMAT_F32, GPUMAT_SCALAR_SHAPE);
    while (bench_next()) OK(gpumat_quantile(bench_stream(), keys, 0.3, GPUMAT_OVER_ALL, result));
}

BENCH(masked_select)
{
    const int64_t length = bench_number(0);
    gpumat_array *input = random_line(length), *mask = random_integers(GPUMAT_U8, length, 2),
                 *selected = random_line(length), *count = create(GPUMAT_I64, GPUMAT_SCALAR_SHAPE);
    while (bench_next()) OK(gpumat_masked_select(bench_stream(), input, mask, selected, count));
}

BENCH(nonzero)
{
    gpumat_array *mask = random_integers(GPUMAT_U8, bench_number(0), 2),
                 *indices = create(GPUMAT_I64, GPUMAT_SHAPE(bench_number(0), 1)),
                 *count = create(GPUMAT_I64, GPUMAT_SCALAR_SHAPE);
    while (bench_next()) OK(gpumat_nonzero(bench_stream(), mask, indices, count));
}

BENCH(histogram)
{
    gpumat_array *input = random_line(bench_number(0)),
                 *counts = create(GPUMAT_I64, GPUMAT_SHAPE(256));
    while (bench_next()) OK(gpumat_histogram(bench_stream(), input, -1, 1, counts));
}

BENCH(bincount)
{
    gpumat_array *input = random_integers(GPUMAT_I64, bench_number(0), 256),
                 *counts = create(GPUMAT_I64, GPUMAT_SHAPE(256));
    while (bench_next()) OK(gpumat_bincount(bench_stream(), input, counts));
}

BENCH(searchsorted)
{
    gpumat_array *sorted = random_line(bench_number(0)), *values = random_line(bench_number(0)),
                 *indices = create(GPUMAT_I64, GPUMAT_SHAPE(bench_number(0)));
    OK(gpumat_sort(bench_stream(), sorted, 0, sorted));
    while (bench_next())
        OK(gpumat_searchsorted(bench_stream(), sorted, values, GPUMAT_SEARCH_LEFT, indices));
}

BENCH(unique)
{
    gpumat_array *input = random_line(bench_number(0)), *values = random_line(bench_number(0)),
                 *count = create(GPUMAT_I64, GPUMAT_SCALAR_SHAPE);
    while (bench_next()) OK(gpumat_unique(bench_stream(), input, NULL, values, count));
}
