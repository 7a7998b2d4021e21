/* gpumat_max_pool and gpumat_average_pool. */
#include "ops/conv/pool.h"

#include "base/options.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"

#include <gpumat/reduce.h>

#include <inttypes.h>

typedef struct pool_job {
    conv_window window;
    bool is_max, excludes_padding;
    gpumat_array input, output; /* as images */
} pool_job;

static gpumat_status check_padding(const conv_window *window)
{
    for (const window_axis *axis = window->axes; axis < window->axes + GPUMAT_CONV_MAX_AXES; axis++)
        if (2 * axis->padding > (axis->taps - 1) * axis->dilation + 1)
            return fail_with(GPUMAT_INVALID,
                             "%s: a padding of %" PRId64 " is over half a window of %" PRId64
                             " taps",
                             window->operation, axis->padding, axis->taps);
    return GPUMAT_OK;
}

static gpumat_status read_job(pool_job *job, gpumat_shape input, gpumat_shape taps,
                              const gpumat_pool_options *options, gpumat_shape *out_shape)
{
    conv_window *window = &job->window;
    gpumat_pool_options known;
    GPUMAT_TRY(options_read(window->operation, options, &known, sizeof known));
    if (taps.rank < 1 || taps.rank > GPUMAT_CONV_MAX_AXES)
        return fail_with(GPUMAT_INVALID, "%s: the window has %d axes, but must have 1, 2 or 3",
                         window->operation, taps.rank);
    if (input.rank < taps.rank || input.rank > taps.rank + 2)
        return fail_with(GPUMAT_INVALID,
                         "%s: input is %s, but a window of %s takes from %d to %d axes",
                         window->operation, describe_shape(input).text, describe_shape(taps).text,
                         taps.rank, taps.rank + 2);
    window->rank = taps.rank;
    window->channels_last = known.channels_last;
    window->ceil_mode = known.ceil_mode;
    job->excludes_padding = known.excludes_padding;
    GPUMAT_TRY(window_read(
        window, (window_options){taps.extent, known.stride, known.dilation, known.padding, NULL}));
    for (int32_t i = 0; i < taps.rank; i++)
        if (known.stride[i] == 0)
            window->axes[GPUMAT_CONV_MAX_AXES - taps.rank + i].stride = taps.extent[i];
    GPUMAT_TRY(window_fit(window, input, out_shape));
    return check_padding(window);
}

gpumat_status pool_output_shape(const char *operation, gpumat_shape input, gpumat_shape taps,
                                const gpumat_pool_options *options, gpumat_shape *out_shape)
{
    pool_job job = {.window.operation = operation};
    return read_job(&job, input, taps, options, out_shape);
}

/* Whether the one window is the whole image, which makes this a reduction. */
static bool is_global(const conv_window *window)
{
    for (const window_axis *axis = window->axes; axis < window->axes + GPUMAT_CONV_MAX_AXES; axis++)
        if (axis->taps != axis->inputs || axis->padding != 0 || axis->dilation != 1) return false;
    return true;
}

static gpumat_status launch(gpumat_stream *stream, const pool_job *job, const gpumat_array *pixels)
{
    static const char *const instances[WINDOW_KIND_COUNT][2] = {
        {"ops/conv/pool.gk KIND=F32 CHANNELS_LAST=0", "ops/conv/pool.gk KIND=F32 CHANNELS_LAST=1"},
        {"ops/conv/pool.gk KIND=HALF CHANNELS_LAST=0",
         "ops/conv/pool.gk KIND=HALF CHANNELS_LAST=1"},
        {"ops/conv/pool.gk KIND=F64 CHANNELS_LAST=0", "ops/conv/pool.gk KIND=F64 CHANNELS_LAST=1"}};
    const bool channels_last = images_have_channels_last(&job->input);
    const bool is_bf16 = pixels->dtype == GPUMAT_BF16;
    const char *instance = instances[window_kind_of(pixels->dtype)][channels_last];
    const gpumat_array input = window_kernel_view(job->input, channels_last);
    const gpumat_array output = window_kernel_view(*pixels, channels_last);
    const gpumat_shape points = window_points(&job->window, pixels, channels_last);
    const gpumat_arg window = GPUMAT_VALUE(job->window.axes);
    if (job->is_max)
        return builtin_launch(stream, instance, "max_pool", points,
                              GPUMAT_ARGS(&output, &input, window, is_bf16));
    return builtin_launch(stream, instance, "average_pool", points,
                          GPUMAT_ARGS(&output, &input, window, is_bf16, job->excludes_padding));
}

static gpumat_status run(gpumat_stream *stream, pool_job *job)
{
    if (is_global(&job->window))
        return gpumat_reduce(stream, job->is_max ? GPUMAT_MAX : GPUMAT_MEAN, &job->input,
                             GPUMAT_OVER(1, 2, 3), &job->output);
    gpumat_array pixels, scratch;
    if (images_as_pixels(&job->output, &pixels) &&
        gpumat_array_overlap(&job->input, &job->output) == GPUMAT_APART)
        return launch(stream, job, &pixels);

    workspace_arena arena = {.stream = stream, .operation = job->window.operation};
    GPUMAT_TRY(
        images_like(&arena, &job->output, images_have_channels_last(&job->output), &scratch));
    (void)images_as_pixels(&scratch, &pixels);
    return copy_and_release(&arena, launch(stream, job, &pixels), &scratch, &job->output);
}

static gpumat_status pool(pool_job job, gpumat_stream *stream, const gpumat_array *input,
                          gpumat_shape taps, const gpumat_pool_options *options,
                          const gpumat_array *output)
{
    const char *operation = job.window.operation;
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_input(stream, input, operation, "input"));
    GPUMAT_TRY(window_check_type(operation, input, "input"));
    gpumat_shape shape;
    GPUMAT_TRY(read_job(&job, input->shape, taps, options, &shape));
    GPUMAT_TRY(window_check_output(stream, &job.window, input, shape, output));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    job.input = window_images(&job.window, input);
    job.output = window_images(&job.window, output);
    return run(stream, &job);
}

gpumat_status gpumat_max_pool(gpumat_stream *stream, const gpumat_array *input, gpumat_shape window,
                              const gpumat_pool_options *options, gpumat_array *output)
{
    const pool_job job = {.window.operation = "max pool", .is_max = true};
    return pool(job, stream, input, window, options, output);
}

gpumat_status gpumat_average_pool(gpumat_stream *stream, const gpumat_array *input,
                                  gpumat_shape window, const gpumat_pool_options *options,
                                  gpumat_array *output)
{
    const pool_job job = {.window.operation = "average pool"};
    return pool(job, stream, input, window, options, output);
}
