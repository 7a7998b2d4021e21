#include "scenarios/scenario.h"

OPERATION_SCENARIO(pad_and_roll, "pad, roll")
{
    const gpumat_pad_options wrap = {sizeof wrap, GPUMAT_EDGE_WRAP, .before = {0, 1}};
    TRY(gpumat_array_slice(t->x, 1, 1, t->side, 1, &t->arrays[0]));
    TRY(gpumat_pad(t->stream, t->arrays[0], &wrap, t->y));
    return gpumat_roll(t->stream, t->y, &(gpumat_axis_shift){0, 1}, 1, t->y);
}

OPERATION_SCENARIO(convolve, "convolve, Gaussian")
{
    const gpumat_gaussian_options direct = {sizeof direct, .method = GPUMAT_FILTER_DIRECT};
    return gpumat_gaussian(t->stream, t->y, (const double[]){0.3, 0.3}, 2, GPUMAT_EDGE_REFLECT,
                           &direct, t->y);
}

OPERATION_SCENARIO(convolve_by_fft, "convolve by FFT")
{
    TRY(gpumat_array_slice(t->x, 0, 0, 1, 1, &t->arrays[0]));
    const gpumat_convolve_spec spec = {sizeof spec, gpumat_array_layout(t->x),
                                       gpumat_array_layout(t->arrays[0]), gpumat_array_layout(t->y),
                                       .method = GPUMAT_FILTER_FFT};
    TRY(gpumat_convolve_plan(gpumat_stream_runtime(t->stream), &spec, &t->plan));
    return gpumat_convolve_run(t->stream, t->plan, t->x, t->arrays[0], t->y);
}

OPERATION_SCENARIO(conv, "conv")
{
    TRY(gpumat_array_reshape(t->x, GPUMAT_SHAPE(t->side, t->side, 1), &t->arrays[0]));
    TRY(gpumat_packed_conv_create(t->stream, t->arrays[0], NULL, &t->packed_conv));
    const gpumat_conv_options layer = {sizeof layer, .packed = t->packed_conv};
    return gpumat_conv(t->stream, t->y, NULL, &layer, t->y);
}

OPERATION_SCENARIO(pooling, "pooling")
{
    const gpumat_pool_options same = {sizeof same, .stride = {1}, .padding = {1}};
    return gpumat_max_pool(t->stream, t->y, GPUMAT_SHAPE(3), &same, t->y);
}
