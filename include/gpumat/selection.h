/* Picking elements out, with no whole sort: by their rank, or by a mask.
 *
 * All queue their work and return, can be recorded in a graph, take any views, and allow an output
 * to overlap the inputs, but not another output. A negative axis counts from the last. Ranks follow
 * gpumat_argsort: -0 equals 0, and NaN is above everything else. */
#ifndef GPUMAT_SELECTION_H
#define GPUMAT_SELECTION_H

#include "reduce.h"

typedef struct gpumat_topk_options {
    uint32_t size_bytes;
    bool smallest; /* the k smallest instead, smallest first */
} gpumat_topk_options;

/* The k largest along an axis, largest first, and equal ones by position. The outputs have the
 * input's shape, with k in place of that axis. values has the input's type, which is real, and
 * indices any integer type that can hold them; i64 is fastest. The options, and either output, may
 * be NULL. */
GPUMAT_API gpumat_status gpumat_topk(gpumat_stream *stream, const gpumat_array *input, int64_t k,
                                     int32_t axis, const gpumat_topk_options *options,
                                     gpumat_array *values, gpumat_array *indices);

/* numpy.quantile with its default, linear interpolation, for q from 0 to 1. The input is real. The
 * output is of any float type, and is shaped as a reduction's. A NaN gives NaN. Refuses to take a
 * quantile of no elements. */
GPUMAT_API gpumat_status gpumat_quantile(gpumat_stream *stream, const gpumat_array *input, double q,
                                         gpumat_reduced_axes axes, gpumat_array *output);

/* Likewise numpy.median, which is NaN for no elements. */
GPUMAT_API gpumat_status gpumat_median(gpumat_stream *stream, const gpumat_array *input,
                                       gpumat_reduced_axes axes, gpumat_array *output);

/* How many results the next two have depends on the data, so that number is left on the device, in
 * `count`: one element, of an integer type that could count every candidate. It may be NULL. The
 * output's first extent is its capacity, which may be 0. Results past that are dropped but still
 * counted, and what lies past the last result is left as it was. */

/* numpy.argwhere: the coordinates of the elements that are not zero, in row-major order. indices is
 * [capacity, the input's rank], of any integer type that can hold them; i64 is fastest. */
GPUMAT_API gpumat_status gpumat_nonzero(gpumat_stream *stream, const gpumat_array *input,
                                        gpumat_array *indices, gpumat_array *count);

/* NumPy's input[mask]. The mask is bool, or any number that is true when not zero, and has the
 * shape of the input or of its first axes. selected has the input's type, which may be any, and is
 * [capacity, the axes that the mask lacks...]. */
GPUMAT_API gpumat_status gpumat_masked_select(gpumat_stream *stream, const gpumat_array *input,
                                              const gpumat_array *mask, gpumat_array *selected,
                                              gpumat_array *count);

#endif
