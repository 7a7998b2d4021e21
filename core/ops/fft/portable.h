/* Transforms by the portable kernels. The arrays here are flat. */
#ifndef GPUMAT_OPS_FFT_PORTABLE_H
#define GPUMAT_OPS_FFT_PORTABLE_H

#include "array/arena.h"
#include "ops/fft/request.h"

typedef struct fft_workspace {
    gpumat_array tables, work[2];
} fft_workspace;

/* Makes the tables, and as many work arrays as the passes need. */
gpumat_status fft_portable_create(workspace_arena *arena, const gpumat_fft_descriptor *fft,
                                  fft_workspace *out_room);

/* Fills the tables, which then serve any number of transforms. */
gpumat_status fft_portable_tabulate(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                                    const fft_workspace *room);

gpumat_status fft_portable_queue(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                                 const fft_workspace *room, const gpumat_array *source,
                                 const gpumat_array *target);

#endif
