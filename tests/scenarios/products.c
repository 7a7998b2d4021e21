#include "scenarios/scenario.h"

OPERATION_SCENARIO(matmul, "matmul")
{
    return gpumat_matmul(t->stream, t->x, t->y, t->y);
}

OPERATION_SCENARIO(packed_matmul, "matmul, packed")
{
    TRY(gpumat_packed_create(t->stream, t->x, NULL, &t->packed));
    const gpumat_layout layout = gpumat_array_layout(t->x);
    const gpumat_matmul_spec spec = {sizeof spec, .a = layout, .packed_b = t->packed, .d = layout};
    TRY(gpumat_matmul_plan(gpumat_stream_runtime(t->stream), &spec, &t->plan));
    const gpumat_matmul_operands operands = {sizeof operands, .a = t->x, .d = t->y};
    return gpumat_matmul_run(t->stream, t->plan, &operands);
}

OPERATION_SCENARIO(einsum, "einsum")
{
    return gpumat_einsum(t->stream, "ij,jk,kl->il", GPUMAT_ARGS(t->x, t->x, t->x), t->y);
}

OPERATION_SCENARIO(fft, "FFT")
{
    if (gpumat_dtype_part(t->dtype) != t->dtype) return gpumat_fft(t->stream, t->x, NULL, t->y);
    const gpumat_fft_options back = {.size_bytes = sizeof back, .inverse = true};
    TRY(gpumat_array_create(t->stream,
                            t->dtype == GPUMAT_F64 ? GPUMAT_COMPLEX128 : GPUMAT_COMPLEX64,
                            GPUMAT_SHAPE(t->side, t->side / 2 + 1), &t->arrays[0]));
    TRY(gpumat_fft(t->stream, t->x, NULL, t->arrays[0]));
    return gpumat_fft(t->stream, t->arrays[0], &back, t->y);
}

OPERATION_SCENARIO(quantised_matmul, "matmul, quantised")
{
    enum { RUN = 32 };
    const gpumat_packed_options options = {sizeof options, 1, .format = GPUMAT_Q4_0};
    TRY(gpumat_array_create(t->stream, t->dtype, GPUMAT_SHAPE(t->side, RUN), &t->arrays[0]));
    TRY(gpumat_fill(t->stream, GPUMAT_ARG(1), t->arrays[0]));
    TRY(gpumat_packed_create(t->stream, t->arrays[0], &options, &t->packed));
    const gpumat_matmul_options terms = {sizeof terms, .packed_b = t->packed};
    return gpumat_matmul_with(t->stream, t->arrays[0], NULL, &terms, t->y);
}
