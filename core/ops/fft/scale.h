/* The steps that the core adds to a native route. The arrays here are flat. */
#ifndef GPUMAT_OPS_FFT_SCALE_H
#define GPUMAT_OPS_FFT_SCALE_H

#include "ops/fft/request.h"

/* Each of these applies the descriptor's scale. The first copies the source of a transform to real,
 * leaving out what breaks its symmetry. */
gpumat_status fft_symmetrise(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                             const gpumat_array *source, const gpumat_array *target);

/* Multiplies the source by the scale, into the start of a target that may be the source itself. */
gpumat_status fft_rescale(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                          const gpumat_array *source, const gpumat_array *target);

#endif
