/* What a caller asks of a filter, once it has been checked. */
#ifndef GPUMAT_OPS_FILTER_REQUEST_H
#define GPUMAT_OPS_FILTER_REQUEST_H

#include "array/array.h"

#include <gpumat/filter.h>

typedef struct filter_request {
    const char *operation;
    bool correlates;
    gpumat_filter_options options;
    gpumat_shape taps;  /* along each of the input's last axes */
    gpumat_dtype dtype; /* of the sums */
} filter_request;

/* Set the request's taps from its filter, or from a 1-D one for each axis. */
gpumat_status filter_read_taps(filter_request *request, const gpumat_stream *stream,
                               const gpumat_array *filter);
gpumat_status filter_read_lines(filter_request *request, const gpumat_stream *stream,
                                const gpumat_array *const *filters, size_t axis_count);

gpumat_status filter_check_axis_count(const char *operation, size_t axis_count);

/* Refuses options and taps that do not suit an input of that shape. */
gpumat_status filter_output_shape(const filter_request *request, gpumat_shape input,
                                  gpumat_shape *out_shape);

/* Refuses all else that is wrong, and sets the type of the sums. */
gpumat_status filter_read_images(filter_request *request, const gpumat_stream *stream,
                                 const gpumat_array *input, const gpumat_array *output);

/* How many points before its own an output's window starts, along an axis of the taps. */
int64_t filter_points_before(const filter_request *request, int32_t axis);

#endif
