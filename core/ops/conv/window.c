#include "ops/conv/window.h"

#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"

#include <inttypes.h>

enum { RUN = 4 }; /* as in points.gk */

/* An option past the window's axes must be left at 0. */
static gpumat_status read_option(const conv_window *window, const char *name, const int64_t *values,
                                 int32_t index, int64_t usual, int64_t *out_value)
{
    const int64_t value = values ? values[index] : 0;
    *out_value = value != 0 ? value : usual;
    if (value != 0 && index >= window->rank)
        return fail_with(GPUMAT_INVALID, "%s: %s[%d] is set, but there is no axis %d",
                         window->operation, name, index, index);
    if (value >= 0 && value <= INT32_MAX) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s[%d] is %" PRId64 ", but must be from 0 to %d",
                     window->operation, name, index, value, INT32_MAX);
}

gpumat_status window_read(conv_window *window, window_options options)
{
    for (int32_t i = 0; i < GPUMAT_CONV_MAX_AXES; i++) {
        const int32_t at = (i + GPUMAT_CONV_MAX_AXES - window->rank) % GPUMAT_CONV_MAX_AXES;
        window_axis *axis = &window->axes[at];
        *axis = (window_axis){1, 1, .taps = i < window->rank ? options.taps[i] : 1};
        if (axis->taps < 1)
            return fail_with(GPUMAT_INVALID, "%s: there are %" PRId64 " taps along axis %d",
                             window->operation, axis->taps, i);
        GPUMAT_TRY(read_option(window, "stride", options.stride, i, 1, &axis->stride));
        GPUMAT_TRY(read_option(window, "dilation", options.dilation, i, 1, &axis->dilation));
        GPUMAT_TRY(read_option(window, "padding", options.padding, i, 0, &axis->padding));
        GPUMAT_TRY(read_option(window, "end_padding", options.end_padding, i, 0,
                               &window->end_padding[at]));
    }
    return GPUMAT_OK;
}

static gpumat_status fit_axis(conv_window *window, int32_t at, int64_t inputs)
{
    window_axis *axis = &window->axes[at];
    const int64_t rounding = window->ceil_mode ? axis->stride - 1 : 0;
    int64_t reach = 0, room = 0;
    if (!checked_multiply(axis->taps - 1, axis->dilation, &reach) ||
        !checked_add(inputs, 2 * axis->padding + window->end_padding[at] + rounding, &room) ||
        reach >= room)
        return fail_with(GPUMAT_INVALID,
                         "%s: %" PRId64 " taps with a dilation of %" PRId64 " do not fit %" PRId64
                         " points with a padding of %" PRId64,
                         window->operation, axis->taps, axis->dilation, inputs, axis->padding);
    axis->inputs = inputs;
    axis->outputs = (room - reach - 1) / axis->stride + 1;
    /* A window that only ceil_mode adds must start before the far padding. */
    if (window->ceil_mode && (axis->outputs - 1) * axis->stride >= inputs + axis->padding)
        axis->outputs--;
    return GPUMAT_OK;
}

static int32_t first_window_axis(const conv_window *window, gpumat_shape shape)
{
    return shape.rank - window->rank - (window->channels_last && shape.rank > window->rank);
}

gpumat_status window_fit(conv_window *window, gpumat_shape input, gpumat_shape *out_shape)
{
    *out_shape = input;
    const int32_t first = first_window_axis(window, input);
    for (int32_t i = 0; i < window->rank; i++) {
        const int32_t at = GPUMAT_CONV_MAX_AXES - window->rank + i;
        GPUMAT_TRY(fit_axis(window, at, input.extent[first + i]));
        out_shape->extent[first + i] = window->axes[at].outputs;
    }
    return GPUMAT_OK;
}

int32_t window_channel_axis(const conv_window *window, gpumat_shape shape)
{
    return shape.rank - 1 - (window->channels_last ? 0 : window->rank);
}

gpumat_status window_check_type(const char *operation, const gpumat_array *array, const char *what)
{
    if (gpumat_dtype_kind(array->dtype) == GPUMAT_KIND_FLOAT)
        return runtime_check_dtype(array->runtime, array->dtype, operation);
    return fail_with(GPUMAT_INVALID, "%s: the type of %s is %s, but must be f16, bf16, f32 or f64",
                     operation, what, gpumat_dtype_name(array->dtype));
}

gpumat_status window_check_output(const gpumat_stream *stream, const conv_window *window,
                                  const gpumat_array *input, gpumat_shape shape,
                                  const gpumat_array *output)
{
    GPUMAT_TRY(array_check_output(stream, output, window->operation, "output"));
    GPUMAT_TRY(operands_check_types(window->operation, "input", input, "output", output));
    gpumat_array result = *output;
    result.shape = shape;
    return operands_check_shapes(window->operation, "the result", &result, "output", output);
}

gpumat_array window_images(const conv_window *window, const gpumat_array *array)
{
    gpumat_array images = *array;
    if (images.shape.rank == window->rank)
        axes_insert(&images, images.shape.rank, 1, 1);
    else
        axes_move(&images, window_channel_axis(window, images.shape), images.shape.rank - 1);
    if (images.shape.rank == window->rank + 1) axes_insert(&images, 0, 1, 0);
    while (images.shape.rank < 2 + GPUMAT_CONV_MAX_AXES) axes_insert(&images, 1, 1, 0);
    return images;
}

/* A lone pixel takes its image's stride, so that a batch of them is evenly spaced. */
bool images_as_pixels(const gpumat_array *images, gpumat_array *out_pixels)
{
    const int64_t *extent = images->shape.extent, *stride = images->stride;
    int64_t pixels = 1, pixel_stride = stride[0];
    for (int32_t axis = GPUMAT_CONV_MAX_AXES; axis > 0; axis--) {
        if (extent[axis] == 1) continue;
        if (pixels == 1) pixel_stride = stride[axis];
        if (stride[axis] != pixels * pixel_stride) return false;
        pixels *= extent[axis];
    }
    gpumat_array view = *images;
    view.shape = GPUMAT_SHAPE(extent[0], pixels, extent[4]);
    view.stride[1] = pixel_stride;
    view.stride[2] = stride[4];
    *out_pixels = view;
    return true;
}

bool images_have_channels_last(const gpumat_array *images)
{
    for (int32_t axis = 1; axis <= GPUMAT_CONV_MAX_AXES; axis++)
        if (images->shape.extent[axis] > 1 &&
            (images->shape.extent[4] == 1 ||
             abs_i64(images->stride[axis]) < abs_i64(images->stride[4])))
            return false;
    return true;
}

gpumat_status images_like(workspace_arena *arena, const gpumat_array *model, bool channels_last,
                          gpumat_array *out_images)
{
    const int32_t channel_axis = channels_last ? 4 : 1;
    *out_images = *model;
    axes_move(out_images, 4, channel_axis);
    GPUMAT_TRY(arena_array_like(arena, out_images, GPUMAT_ROW_MAJOR, out_images));
    axes_move(out_images, channel_axis, 4);
    return GPUMAT_OK;
}

window_kind window_kind_of(gpumat_dtype dtype)
{
    return dtype == GPUMAT_F64 ? WINDOW_F64 : dtype == GPUMAT_F32 ? WINDOW_F32 : WINDOW_HALF;
}

gpumat_array window_kernel_view(gpumat_array view, bool channels_last)
{
    if (view.dtype == GPUMAT_BF16) view.dtype = GPUMAT_F16;
    if (!channels_last) axes_move(&view, view.shape.rank - 1, 1);
    return view;
}

gpumat_shape window_points(const conv_window *window, const gpumat_array *pixels,
                           bool channels_last)
{
    const int64_t planes = pixels->shape.extent[0] * window->axes[0].outputs;
    const int64_t rows = window->axes[1].outputs, columns = window->axes[2].outputs;
    const int64_t channels = pixels->shape.extent[2];
    return channels_last ? GPUMAT_SHAPE(planes * rows, divide_up(columns, RUN), channels)
                         : GPUMAT_SHAPE(planes * channels, divide_up(rows, RUN), columns);
}
