/* The descriptor of GPUMAT_OP_FILTER. */
#ifndef GPUMAT_ROUTES_FILTER_H
#define GPUMAT_ROUTES_FILTER_H

#include "../pad.h"
#include "route.h"

/* output[i] = sum over j < taps of filter[j] input[i + j - before]. Every count is positive, and
 * `before` is less than the taps. */
typedef struct gpumat_filter_axis {
    int64_t inputs, outputs, taps, before;
    int64_t input_elems, output_elems; /* from one position to the next */
} gpumat_filter_axis;

/* A direct correlation of images that are [batch, depth, rows, columns, channels]. The batch has
 * one tap, and so have the channels. A row is dense: the columns' strides are the channels.
 *
 * The operands are the output, which is apart from the others, the input and the filter. That is
 * dense, of the sums' type, and [depth, columns, rows]. If is_separable, the depth has one tap and
 * the constant is 0; the filter is then the taps down the rows, followed by those across. */
typedef struct gpumat_filter_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype;                     /* of the sums: f32, f64, complex64 or complex128 */
    gpumat_dtype input_dtype, output_dtype; /* converted as by gpumat_cast */
    gpumat_edge edge;
    bool is_separable;
    bool conjugates; /* the filter; only ever a complex one */
    bool rounds;     /* each sum, to the nearest whole number */
    double constant;
    gpumat_filter_axis batch, depth, rows, columns;
    int64_t channels;
} gpumat_filter_descriptor;

/* The position within an extent that any other stands for; or -1, for the constant. */
static inline int64_t gpumat_edge_position(gpumat_edge edge, int64_t position, int64_t extent)
{
    if (position >= 0 && position < extent) return position;
    if (edge == GPUMAT_EDGE_CONSTANT) return -1;
    if (edge == GPUMAT_EDGE_NEAREST || extent == 1) return position < 0 ? 0 : extent - 1;
    const int64_t skips = edge == GPUMAT_EDGE_MIRROR;
    const int64_t period = edge == GPUMAT_EDGE_WRAP ? extent : 2 * (extent - skips);
    const int64_t phase = (position % period + period) % period;
    return phase < extent ? phase : period - 1 + skips - phase;
}

#endif
