/* One pass of a filter over an input, directly or by FFT. */
#ifndef GPUMAT_OPS_FILTER_PASS_H
#define GPUMAT_OPS_FILTER_PASS_H

#include "array/arena.h"
#include "ops/filter/request.h"

enum { FILTER_MOST_FUSED_TAPS = 33 }; /* one more than the HALO of direct.gk */

/* The views have one rank, any types and strides, and are not empty. They may overlap. */
typedef struct filter_pass {
    const filter_request *request;
    gpumat_array input, output;
    gpumat_array filter;             /* with extents of 1 along the axes that it leaves alone */
    int64_t before[GPUMAT_MAX_RANK]; /* as filter_points_before */
    /* Unless NULL, the 1-D filters, by axis, of which that is the outer product. Then only its
     * shape counts. There are two, both real and with 2 to FILTER_MOST_FUSED_TAPS. */
    const gpumat_array *const *lines;
} filter_pass;

/* A pass of the request's whole filter. */
filter_pass filter_pass_of(const filter_request *request, const gpumat_array *input,
                           const gpumat_array *filter, const gpumat_array *output);

/* Estimates of the two methods, in the time of one direct multiply-add. */
double filter_direct_cost(const filter_pass *pass);
double filter_fft_cost(const filter_pass *pass);

/* Whether it is to go by FFT, as asked or as is cheaper. */
bool filter_takes_fft(const filter_pass *pass);

/* These queue a pass on the arena's stream. */
gpumat_status filter_directly(workspace_arena *arena, const filter_pass *pass, bool *out_is_native);
gpumat_status filter_by_fft(workspace_arena *arena, const filter_pass *pass);
gpumat_status filter_run(gpumat_stream *stream, const filter_pass *pass, bool *out_is_native);

/* The instance of steps.gk for a type of sums. */
const char *filter_steps_instance(gpumat_dtype dtype);

#endif
