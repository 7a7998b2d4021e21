/* How the transform of one axis is cut into passes through memory. */
#ifndef GPUMAT_OPS_FFT_PASSES_H
#define GPUMAT_OPS_FFT_PASSES_H

#include "base/text.h"
#include "ops/fft/request.h"

enum {
    FFT_TILE_BYTES = 32768, /* which every device has; a tailored instance may have more */
    FFT_MOST_PASSES = 10
};

/* A `pass` of pass.gk. */
typedef struct fft_pass {
    int64_t length, inner, done, columns;
    int64_t from_length, to_length;
    uint64_t radices;
    int32_t radix, stage_count, width_bits, halvings, is_hermitian, sign;
} fft_pass;

typedef struct fft_passes {
    /* That of the axis, unless it has a large prime factor. It then takes Bluestein's algorithm, a
     * convolution of this length. */
    int64_t length;
    int32_t tile_bytes, count;
    int32_t radices[FFT_MOST_PASSES];
    bool is_tailored;
} fft_passes;

fft_passes fft_passes_choose(const gpumat_runtime *runtime, gpumat_dtype dtype,
                             const gpumat_fft_axis *axis);

/* One of them, for the axis's lines: forward, unscaled, and neither padded nor cut short. */
fft_pass fft_pass_at(const gpumat_runtime *runtime, gpumat_dtype dtype, const gpumat_fft_axis *axis,
                     const fft_passes *passes, int32_t index);

/* As an initializer, with 0 for what a tailored instance still takes as an argument. */
short_text fft_pass_spell(const fft_pass *pass);

/* Moves as much of a scale into the pass as keeps its sums from growing, as a power of two. Taken
 * all at the start it would make small numbers underflow, and at the end let large ones overflow.
 */
void fft_pass_take_scale(fft_pass *pass, double *scale);

#endif
