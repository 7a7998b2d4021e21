/* Padding, as a step of other operations. */
#ifndef GPUMAT_OPS_PAD_PAD_H
#define GPUMAT_OPS_PAD_PAD_H

#include "array/array.h"

#include <gpumat/pad.h>

gpumat_status edge_check(const char *operation, gpumat_edge edge);

/* Refuses options that cannot pad that shape. */
gpumat_status pad_shape(gpumat_shape source, const gpumat_pad_options *options,
                        gpumat_shape *out_shape);

/* Converts the source into the middle of a target of that shape, and fills in the rest. */
gpumat_status pad_view(gpumat_stream *stream, const gpumat_array *source,
                       const gpumat_pad_options *options, const gpumat_array *target);

#endif
