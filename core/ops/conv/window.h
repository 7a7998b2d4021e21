/* The window that a convolution or a pooling moves over its input, and the views that kernels see.
 */
#ifndef GPUMAT_OPS_CONV_WINDOW_H
#define GPUMAT_OPS_CONV_WINDOW_H

#include "array/arena.h"

#include <gpumat/conv.h>

/* As in window.gk. */
typedef struct window_axis {
    int64_t inputs, outputs, taps, stride, padding, dilation;
} window_axis;

/* A window with fewer than three axes has the last ones. */
typedef struct conv_window {
    const char *operation;
    int32_t rank;
    bool channels_last, ceil_mode;
    window_axis axes[GPUMAT_CONV_MAX_AXES];
    int64_t end_padding[GPUMAT_CONV_MAX_AXES];
} conv_window;

/* The options that have an element for each axis. */
typedef struct window_options {
    const int64_t *taps, *stride, *dilation, *padding, *end_padding;
} window_options;

/* Sets the axes of a window that has its rank, but for their inputs and outputs. */
gpumat_status window_read(conv_window *window, window_options options);

/* Sets those, and gives the output's shape, with the input's channels. */
gpumat_status window_fit(conv_window *window, gpumat_shape input, gpumat_shape *out_shape);

/* Where a shape that has channels has them. */
int32_t window_channel_axis(const conv_window *window, gpumat_shape shape);

/* Refuse a type that is not a float, and an output that is not of the result's type and shape. */
gpumat_status window_check_type(const char *operation, const gpumat_array *array, const char *what);
gpumat_status window_check_output(const gpumat_stream *stream, const conv_window *window,
                                  const gpumat_array *input, gpumat_shape shape,
                                  const gpumat_array *output);

/* Sees an input or an output as [image, z, y, x, channel]. */
gpumat_array window_images(const conv_window *window, const gpumat_array *array);

/* Sees such images as [image, pixel, channel]; false if their strides do not allow that. */
bool images_as_pixels(const gpumat_array *images, gpumat_array *out_pixels);

/* Whether a pixel's channels lie closer together than a channel's pixels. */
bool images_have_channels_last(const gpumat_array *images);

/* Dense memory for images like the model's. */
gpumat_status images_like(workspace_arena *arena, const gpumat_array *model, bool channels_last,
                          gpumat_array *out_images);

/* ---- For kernels ---- */

typedef enum window_kind { WINDOW_F32, WINDOW_HALF, WINDOW_F64, WINDOW_KIND_COUNT } window_kind;

window_kind window_kind_of(gpumat_dtype dtype);

/* A view with the channels last, as points.gk takes it. In the HALF kind, bf16 passes for f16. */
gpumat_array window_kernel_view(gpumat_array view, bool channels_last);

/* The extent of a kernel of points.gk, for an output of [image, pixel, channel]. */
gpumat_shape window_points(const conv_window *window, const gpumat_array *pixels,
                           bool channels_last);

#endif
