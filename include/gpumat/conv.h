/* The convolution and pooling of neural networks, as in PyTorch, along one to three axes.
 *
 * Inputs and outputs are [batch, channels, axes...], or with `channels_last` [batch, axes...,
 * channels], and may both lack the batch. A call's arrays have one type: f16, bf16, f32 or f64. The
 * 16-bit ones are summed in f32, and rounded once. Along an axis of n points, the output has
 *
 *     (n + 2 padding - dilation (taps - 1) - 1) / stride + 1
 *
 * All queue their work and return, take any views, and allow the output to overlap the others.
 * Options may be NULL. Those that are arrays have an element for each axis, from the first. */
#ifndef GPUMAT_CONV_H
#define GPUMAT_CONV_H

#include "activation.h"
#include "array.h"

#define GPUMAT_CONV_MAX_AXES 3

/* A layer's weights, held in the layout that the device convolves fastest. Any threads may share
 * them. */
typedef struct gpumat_packed_conv gpumat_packed_conv;

typedef struct gpumat_conv_options {
    uint32_t size_bytes;
    bool channels_last;
    int64_t stride[GPUMAT_CONV_MAX_AXES], dilation[GPUMAT_CONV_MAX_AXES]; /* 0 stands for 1 */
    int64_t padding[GPUMAT_CONV_MAX_AXES];                                /* zeros at both ends */
    int64_t end_padding[GPUMAT_CONV_MAX_AXES]; /* more of them, at the far end alone */
    int64_t groups;                            /* 0 stands for 1; the channels, for depthwise */

    gpumat_activation activation;
    const gpumat_array *bias;                /* [output channels] */
    const gpumat_array *shortcut, *residual; /* broadcast to the output's shape */
    const gpumat_packed_conv *packed;        /* in place of the weights, which are then NULL */
} gpumat_conv_options;

/* output = activation(input * weights + bias + shortcut) + residual, where * is a correlation. The
 * weights are [output channels, input channels / groups, taps...], whatever the order of the rest.
 */
GPUMAT_API gpumat_status gpumat_conv(gpumat_stream *stream, const gpumat_array *input,
                                     const gpumat_array *weights,
                                     const gpumat_conv_options *options, gpumat_array *output);

/* Queues the packing of any view, which is not needed afterwards. Of the options, only the stride,
 * the dilation and the groups count, and each use must give the same. */
GPUMAT_API gpumat_status gpumat_packed_conv_create(gpumat_stream *stream,
                                                   const gpumat_array *weights,
                                                   const gpumat_conv_options *options,
                                                   gpumat_packed_conv **out_packed);

/* Does not wait. The memory is kept for queued work and for graphs. */
GPUMAT_API void gpumat_packed_conv_destroy(gpumat_packed_conv *packed);

typedef struct gpumat_pool_options {
    uint32_t size_bytes;
    bool channels_last;
    bool ceil_mode;        /* keeps a last window that runs past the padding */
    bool excludes_padding; /* from an average's count, as count_include_pad=False does */
    int64_t stride[GPUMAT_CONV_MAX_AXES];   /* 0 stands for the window's extent */
    int64_t dilation[GPUMAT_CONV_MAX_AXES]; /* 0 stands for 1 */
    int64_t padding[GPUMAT_CONV_MAX_AXES];  /* at both ends; at most half the window's reach */
} gpumat_pool_options;

/* The largest element, or the mean, of each window of each channel. A NaN wins. `window` has the
 * taps along each axis, as in GPUMAT_SHAPE(3, 3). The arrays may lack the channels too. */
GPUMAT_API gpumat_status gpumat_max_pool(gpumat_stream *stream, const gpumat_array *input,
                                         gpumat_shape window, const gpumat_pool_options *options,
                                         gpumat_array *output);
GPUMAT_API gpumat_status gpumat_average_pool(gpumat_stream *stream, const gpumat_array *input,
                                             gpumat_shape window,
                                             const gpumat_pool_options *options,
                                             gpumat_array *output);

#endif
