/* Convolution and correlation of signals, images and volumes, as in SciPy. conv.h has the
 * convolution of neural networks.
 *
 * A filter has one to three axes, and runs along as many of the input's last axes. Any before them
 * are a batch. The arrays may each have any type of number, but a complex input or filter needs a
 * complex output. An integer output gets the sum rounded to nearest.
 *
 * All queue their work and return, and take any views. But for a plan's, they may overlap. Options
 * may be NULL. */
#ifndef GPUMAT_FILTER_H
#define GPUMAT_FILTER_H

#include "pad.h"
#include "plan.h"

#define GPUMAT_FILTER_MAX_AXES 3

/* The output's extent, where the input has n points and the filter k taps. */
typedef enum gpumat_filter_size {
    GPUMAT_FILTER_SAME = 0,  /* n, with tap k / 2 over each point, as in scipy.ndimage */
    GPUMAT_FILTER_VALID = 1, /* n - k + 1: where the filter lies wholly within the input */
    GPUMAT_FILTER_FULL = 2   /* n + k - 1: wherever the two meet */
} gpumat_filter_size;

typedef enum gpumat_filter_method {
    GPUMAT_FILTER_AUTO = 0, /* the one that is estimated to be faster, from shapes and types */
    GPUMAT_FILTER_DIRECT = 1,
    GPUMAT_FILTER_FFT = 2 /* rounding errors, NaN and infinities reach beyond their windows */
} gpumat_filter_method;

typedef struct gpumat_filter_options {
    uint32_t size_bytes;
    gpumat_edge edge;
    gpumat_filter_size size;
    gpumat_filter_method method;
    double constant; /* for GPUMAT_EDGE_CONSTANT */
    /* For GPUMAT_FILTER_SAME: tap k / 2 + origin lies over each point. By the filter's axes. */
    int64_t origin[GPUMAT_FILTER_MAX_AXES];
} gpumat_filter_options;

/* The shape of the output. For separable filters, `taps` has each one's length, or 1. */
GPUMAT_API gpumat_status gpumat_filter_shape(gpumat_shape input, gpumat_shape taps,
                                             const gpumat_filter_options *options,
                                             gpumat_shape *out_shape);

/* output[i] = sum over j of filter[j] input[i - j + offset] */
GPUMAT_API gpumat_status gpumat_convolve(gpumat_stream *stream, const gpumat_array *input,
                                         const gpumat_array *filter,
                                         const gpumat_filter_options *options,
                                         gpumat_array *output);

/* output[i] = sum over j of conj(filter[j]) input[i + j - offset] */
GPUMAT_API gpumat_status gpumat_correlate(gpumat_stream *stream, const gpumat_array *input,
                                          const gpumat_array *filter,
                                          const gpumat_filter_options *options,
                                          gpumat_array *output);

/* The same with a 1-D filter for each of the last `axis_count` axes, applied from first to last. A
 * NULL one leaves its axis alone. */
GPUMAT_API gpumat_status gpumat_convolve_separable(gpumat_stream *stream, const gpumat_array *input,
                                                   const gpumat_array *const *filters,
                                                   size_t axis_count,
                                                   const gpumat_filter_options *options,
                                                   gpumat_array *output);
GPUMAT_API gpumat_status gpumat_correlate_separable(
    gpumat_stream *stream, const gpumat_array *input, const gpumat_array *const *filters,
    size_t axis_count, const gpumat_filter_options *options, gpumat_array *output);

typedef struct gpumat_gaussian_options {
    uint32_t size_bytes;
    gpumat_filter_method method;
    double constant;                        /* for GPUMAT_EDGE_CONSTANT */
    double truncate;                        /* the radius in deviations; 0 stands for 4 */
    int64_t radius[GPUMAT_FILTER_MAX_AXES]; /* in points, in place of that, unless it is 0 */
} gpumat_gaussian_options;

/* scipy.ndimage.gaussian_filter, with a standard deviation for each of the last `axis_count` axes.
 * One of 0 leaves its axis alone. The output has the input's shape. */
GPUMAT_API gpumat_status gpumat_gaussian(gpumat_stream *stream, const gpumat_array *input,
                                         const double *sigmas, size_t axis_count, gpumat_edge edge,
                                         const gpumat_gaussian_options *options,
                                         gpumat_array *output);

/* What a plan is made from: the three layouts, and the members of gpumat_filter_options. */
typedef struct gpumat_convolve_spec {
    uint32_t size_bytes;
    gpumat_layout input, filter, output;
    bool correlates; /* gpumat_correlate, in place of gpumat_convolve */
    gpumat_edge edge;
    gpumat_filter_size size;
    gpumat_filter_method method;
    double constant;
    int64_t origin[GPUMAT_FILTER_MAX_AXES];
} gpumat_convolve_spec;

/* The plan's route is "direct" or "fft". Does not wait for any stream. */
GPUMAT_API gpumat_status gpumat_convolve_plan(gpumat_runtime *runtime,
                                              const gpumat_convolve_spec *spec,
                                              gpumat_plan **out_plan);

/* Neither allocates nor compiles. The output may overlap nothing. */
GPUMAT_API gpumat_status gpumat_convolve_run(gpumat_stream *stream, gpumat_plan *plan,
                                             const gpumat_array *input, const gpumat_array *filter,
                                             gpumat_array *output);

#endif
