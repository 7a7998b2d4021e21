/* Separable filters and the Gaussian: a pass for each axis, or one for the last two together. */
#include "array/axes.h"
#include "base/options.h"
#include "base/protect.h"
#include "builtin/builtin.h"
#include "ops/filter/pass.h"

#include <math.h>

enum { LARGEST_RADIUS = 1 << 30 };

/* Which axis goes first makes a difference if the edges are some constant other than 0. */
static bool can_fuse(const filter_request *request, const gpumat_array *first,
                     const gpumat_array *second)
{
    const gpumat_filter_options *options = &request->options;
    const int64_t down = first->shape.extent[0], across = second->shape.extent[0];
    return down > 1 && down <= FILTER_MOST_FUSED_TAPS && across > 1 &&
           across <= FILTER_MOST_FUSED_TAPS && options->method != GPUMAT_FILTER_FFT &&
           !gpumat_dtype_is_complex(request->dtype) &&
           (options->edge != GPUMAT_EDGE_CONSTANT || options->constant == 0);
}

/* The filters are by the axes of the request's taps. */
static gpumat_status run_passes(workspace_arena *arena, const filter_request *request,
                                const gpumat_array *input, const gpumat_array *const *filters,
                                const gpumat_array *output)
{
    const int32_t rank = input->shape.rank, batch_rank = rank - request->taps.rank;
    int32_t axes[GPUMAT_FILTER_MAX_AXES] = {0}, count = 0;
    for (int32_t axis = 0; axis < request->taps.rank; axis++)
        if (filters[axis]) axes[count++] = axis;

    gpumat_array from = *input;
    for (int32_t done = 0; done < count;) {
        const gpumat_array *line = filters[axes[done]], *lines[GPUMAT_MAX_RANK] = {NULL};
        const bool fuses = count - done == 2 && can_fuse(request, line, filters[axes[done + 1]]);
        filter_pass pass = {request, from, *output, *line, .lines = fuses ? lines : NULL};
        pass.filter.shape.rank = 0;
        for (int32_t axis = 0; axis < rank; axis++)
            axes_insert(&pass.filter, 0, 1, line->stride[0]);

        gpumat_shape shape = from.shape;
        for (const int32_t end = done + (fuses ? 2 : 1); done < end; done++) {
            const int32_t axis = batch_rank + axes[done];
            lines[axis] = filters[axes[done]];
            pass.filter.shape.extent[axis] = request->taps.extent[axes[done]];
            pass.before[axis] = filter_points_before(request, axes[done]);
            shape.extent[axis] = output->shape.extent[axis];
        }
        if (done < count) GPUMAT_TRY(arena_array(arena, request->dtype, shape, &pass.output));
        bool is_native;
        GPUMAT_TRY(filter_run(arena->stream, &pass, &is_native));
        from = pass.output;
    }
    return GPUMAT_OK;
}

static gpumat_status filter_by_lines(filter_request request, gpumat_stream *stream,
                                     const gpumat_array *input, const gpumat_array *const *filters,
                                     size_t axis_count, const gpumat_filter_options *options,
                                     const gpumat_array *output)
{
    GPUMAT_TRY(stream_check(stream, request.operation));
    GPUMAT_TRY(options_read(request.operation, options, &request.options, sizeof request.options));
    GPUMAT_TRY(filter_read_lines(&request, stream, filters, axis_count));
    GPUMAT_TRY(filter_read_images(&request, stream, input, output));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    workspace_arena arena = {.stream = stream, .operation = request.operation};
    return arena_release(&arena, run_passes(&arena, &request, input, filters, output));
}

gpumat_status gpumat_convolve_separable(gpumat_stream *stream, const gpumat_array *input,
                                        const gpumat_array *const *filters, size_t axis_count,
                                        const gpumat_filter_options *options, gpumat_array *output)
{
    const filter_request request = {.operation = "convolve"};
    return filter_by_lines(request, stream, input, filters, axis_count, options, output);
}

gpumat_status gpumat_correlate_separable(gpumat_stream *stream, const gpumat_array *input,
                                         const gpumat_array *const *filters, size_t axis_count,
                                         const gpumat_filter_options *options, gpumat_array *output)
{
    const filter_request request = {.operation = "correlate", .correlates = true};
    return filter_by_lines(request, stream, input, filters, axis_count, options, output);
}

/* ---- The Gaussian ---- */

static gpumat_status count_taps(double sigma, double truncate, int64_t radius, int64_t *out_taps)
{
    GPUMAT_HOLD_TRAPS();
    if (!isfinite(truncate) || truncate < 0)
        return fail_with(GPUMAT_INVALID, "gaussian: truncate is %g, but must be 0 or more",
                         truncate);
    if (!isfinite(sigma) || sigma < 0)
        return fail_with(GPUMAT_INVALID, "gaussian: a sigma is %g, but must be 0 or more", sigma);
    const double reach = radius != 0 ? (double)radius : (truncate > 0 ? truncate : 4) * sigma + 0.5;
    if (reach < 0 || reach > LARGEST_RADIUS)
        return fail_with(GPUMAT_INVALID, "gaussian: a radius is %.0f, but must be from 0 to %d",
                         reach, LARGEST_RADIUS);
    *out_taps = sigma > 1e-15 ? 2 * (int64_t)reach + 1 : 1;
    return GPUMAT_OK;
}

/* With no axis to smooth, a single tap of 1 still converts the input. */
static gpumat_status smooth(workspace_arena *arena, const filter_request *request,
                            const gpumat_array *input, const double *sigmas,
                            const gpumat_array *output)
{
    gpumat_array lines[GPUMAT_FILTER_MAX_AXES];
    const gpumat_array *filters[GPUMAT_FILTER_MAX_AXES] = {NULL};
    bool has_any = false;
    for (int32_t axis = request->taps.rank - 1; axis >= 0; axis--) {
        const int64_t taps = request->taps.extent[axis];
        if (taps == 1 && (axis > 0 || has_any)) continue;
        GPUMAT_TRY(arena_array(arena, gpumat_dtype_part(request->dtype), GPUMAT_SHAPE(taps),
                               &lines[axis]));
        GPUMAT_TRY(builtin_launch(
            arena->stream, filter_steps_instance(request->dtype), "gaussian_taps", GPUMAT_SHAPE(1),
            GPUMAT_ARGS(&lines[axis], taps > 1 ? fmin(sigmas[axis], 1e30) : 1.0)));
        filters[axis] = &lines[axis];
        has_any = true;
    }
    return run_passes(arena, request, input, filters, output);
}

gpumat_status gpumat_gaussian(gpumat_stream *stream, const gpumat_array *input,
                              const double *sigmas, size_t axis_count, gpumat_edge edge,
                              const gpumat_gaussian_options *options, gpumat_array *output)
{
    GPUMAT_TRY(stream_check(stream, "gaussian"));
    GPUMAT_TRY(filter_check_axis_count("gaussian", axis_count));
    GPUMAT_REQUIRE("gaussian", sigmas);
    gpumat_gaussian_options known;
    GPUMAT_TRY(options_read("gaussian", options, &known, sizeof known));
    filter_request request = {
        .operation = "gaussian",
        .correlates = true,
        .options = {.edge = edge, .method = known.method, .constant = known.constant},
        .taps = {.rank = (int32_t)axis_count}};
    for (size_t axis = 0; axis < axis_count; axis++)
        GPUMAT_TRY(count_taps(sigmas[axis], known.truncate, known.radius[axis],
                              &request.taps.extent[axis]));
    GPUMAT_TRY(filter_read_images(&request, stream, input, output));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    workspace_arena arena = {.stream = stream, .operation = "gaussian"};
    return arena_release(&arena, smooth(&arena, &request, input, sigmas, output));
}
