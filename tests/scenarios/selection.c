#include "scenarios/scenario.h"

OPERATION_SCENARIO(topk, "top-k")
{
    TRY(gpumat_array_slice(t->y, 1, 0, 2, 1, &t->arrays[0]));
    return gpumat_topk(t->stream, t->x, 2, 1, NULL, t->arrays[0], NULL);
}

OPERATION_SCENARIO(quantile, "quantile, median")
{
    TRY(fixture_create_line(t, GPUMAT_F32, &t->arrays[0]));
    TRY(gpumat_quantile(t->stream, t->x, 0.9, GPUMAT_OVER(1), t->arrays[0]));
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[1]));
    return gpumat_cast(t->stream, t->arrays[0], t->arrays[1]);
}

OPERATION_SCENARIO(compaction, "nonzero, masked select")
{
    TRY(gpumat_array_create(t->stream, GPUMAT_I64, GPUMAT_SHAPE(t->side, 2), &t->arrays[0]));
    TRY(gpumat_nonzero(t->stream, t->x, t->arrays[0], NULL));
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[1]));
    return gpumat_masked_select(t->stream, t->x, t->x, t->arrays[1], NULL);
}

OPERATION_SCENARIO(histogram, "histogram, bincount")
{
    TRY(fixture_create_line(t, GPUMAT_I64, &t->arrays[0]));
    if (gpumat_dtype_is_integral(t->dtype)) TRY(gpumat_bincount(t->stream, t->x, t->arrays[0]));
    TRY(gpumat_histogram(t->stream, t->x, 0, 8, t->arrays[0]));
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[1]));
    return gpumat_cast(t->stream, t->arrays[0], t->arrays[1]);
}

OPERATION_SCENARIO(search, "searchsorted, unique")
{
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[0]));
    TRY(gpumat_unique(t->stream, t->x, NULL, t->arrays[0], NULL));
    TRY(fixture_create_line(t, GPUMAT_I64, &t->arrays[1]));
    TRY(gpumat_array_slice(t->arrays[0], 0, 0, 2, 1, &t->arrays[2]));
    return gpumat_searchsorted(t->stream, t->arrays[2], t->arrays[0], GPUMAT_SEARCH_LEFT,
                               t->arrays[1]);
}
