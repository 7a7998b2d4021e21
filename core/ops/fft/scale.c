#include "ops/fft/scale.h"

#include "builtin/builtin.h"

static gpumat_status launch(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                            const char *kernel, int64_t count, gpumat_args args)
{
    const bool is_wide = fft->dtype == GPUMAT_COMPLEX128;
    return builtin_launch(stream, is_wide ? "ops/fft/scale.gk BITS=64" : "ops/fft/scale.gk BITS=32",
                          kernel, GPUMAT_SHAPE(count), args);
}

gpumat_status fft_symmetrise(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                             const gpumat_array *source, const gpumat_array *target)
{
    const int64_t *last = fft->lengths + fft->rank - 1;
    const int64_t rows = fft->rank > 1 ? last[-1] : 1, planes = fft->rank > 2 ? last[-2] : 1;
    return launch(stream, fft, "symmetrise", source->shape.extent[0],
                  GPUMAT_ARGS(target, source, fft->inner, planes, rows, *last, fft->scale));
}

static gpumat_array as_reals(gpumat_array flat)
{
    if (!gpumat_dtype_is_complex(flat.dtype)) return flat;
    flat.dtype = gpumat_dtype_part(flat.dtype);
    flat.item_bytes /= 2;
    flat.shape.extent[0] *= 2;
    return flat;
}

gpumat_status fft_rescale(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                          const gpumat_array *source, const gpumat_array *target)
{
    const gpumat_array from = as_reals(*source), to = as_reals(*target);
    return launch(stream, fft, "rescale", from.shape.extent[0],
                  GPUMAT_ARGS(&to, &from, fft->scale));
}
