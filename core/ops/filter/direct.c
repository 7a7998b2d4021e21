/* A direct pass, by a native route or the kernels. */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "ops/filter/arrange.h"
#include "runtime/route.h"

#include <gpumat/elementwise.h>
#include <gpumat/routes/filter.h>

enum { FEWEST_ROWS = 8 }; /* that are worth a tile's height */

typedef struct direct_job {
    workspace_arena *arena;
    const filter_request *request;
    arranged_pass pass;
    gpumat_array taps; /* as the descriptor has them */
    gpumat_filter_descriptor descriptor;
} direct_job;

/* Replaces a view by dense memory of the sums' type, which an input is converted into. */
static gpumat_status stage(workspace_arena *arena, gpumat_dtype dtype, gpumat_array *view,
                           bool is_input)
{
    const gpumat_array original = *view;
    GPUMAT_TRY(arena_array(arena, dtype, original.shape, view));
    return is_input ? gpumat_cast(arena->stream, &original, view) : GPUMAT_OK;
}

/* A convolution is a correlation with the taps reversed. */
static gpumat_array as_correlated(const direct_job *job, const gpumat_array *filter)
{
    gpumat_array taps = *filter;
    for (int32_t axis = 0; !job->request->correlates && axis < taps.shape.rank; axis++)
        axes_reverse(&taps, axis);
    return taps;
}

static gpumat_status stage_taps(direct_job *job)
{
    const gpumat_dtype dtype = job->request->dtype;
    const gpumat_array *down = job->pass.lines[FILTER_ROWS];
    const gpumat_array *across = job->pass.lines[FILTER_COLUMNS];
    if (!down) {
        job->taps = axes_select(&job->pass.filter, 1, 0);
        job->taps.shape.rank = 3;
        axes_move(&job->taps, 2, 1);
        job->taps = as_correlated(job, &job->taps);
        return stage(job->arena, dtype, &job->taps, true);
    }
    const int64_t rows = down->shape.extent[0], columns = across->shape.extent[0];
    GPUMAT_TRY(arena_array(job->arena, dtype, GPUMAT_SHAPE(rows + columns), &job->taps));
    const gpumat_array from[] = {as_correlated(job, down), as_correlated(job, across)};
    gpumat_array to[] = {job->taps, job->taps};
    axes_narrow(&to[0], 0, 0, rows);
    axes_narrow(&to[1], 0, rows, columns);
    GPUMAT_TRY(gpumat_cast(job->arena->stream, &from[0], &to[0]));
    return gpumat_cast(job->arena->stream, &from[1], &to[1]);
}

static bool has_dense_rows(const gpumat_array *view)
{
    const int64_t channels = view->shape.extent[FILTER_CHANNELS];
    return (channels == 1 || view->stride[FILTER_CHANNELS] == 1) &&
           (view->shape.extent[FILTER_COLUMNS] == 1 || view->stride[FILTER_COLUMNS] == channels);
}

static gpumat_filter_axis describe_axis(const arranged_pass *pass, int32_t axis)
{
    const int64_t channels = pass->input.shape.extent[FILTER_CHANNELS];
    return (gpumat_filter_axis){
        .inputs = pass->input.shape.extent[axis],
        .outputs = pass->output.shape.extent[axis],
        .taps = pass->filter.shape.extent[axis],
        .before = pass->before[axis],
        .input_elems = axis == FILTER_COLUMNS ? channels : pass->input.stride[axis],
        .output_elems = axis == FILTER_COLUMNS ? channels : pass->output.stride[axis]};
}

static gpumat_status offer(direct_job *job, bool rounds, bool *out_taken)
{
    const filter_request *request = job->request;
    const arranged_pass *pass = &job->pass;
    job->descriptor = (gpumat_filter_descriptor){
        .size_bytes = sizeof job->descriptor,
        .dtype = request->dtype,
        .input_dtype = pass->input.dtype,
        .output_dtype = pass->output.dtype,
        .edge = request->options.edge,
        .is_separable = pass->lines[FILTER_ROWS] != NULL,
        .conjugates = request->correlates && gpumat_dtype_is_complex(request->dtype),
        .rounds = rounds,
        .constant = request->options.edge == GPUMAT_EDGE_CONSTANT ? request->options.constant : 0,
        .batch = describe_axis(pass, FILTER_BATCH),
        .depth = describe_axis(pass, FILTER_DEPTH),
        .rows = describe_axis(pass, FILTER_ROWS),
        .columns = describe_axis(pass, FILTER_COLUMNS),
        .channels = pass->input.shape.extent[FILTER_CHANNELS]};
    const stream_command *command =
        ROUTE_COMMAND(request->operation, job->descriptor, array_operand(&pass->output, true),
                      array_operand(&pass->input, false), array_operand(&job->taps, false));
    return route_try(job->arena->stream, GPUMAT_OP_FILTER, command, out_taken);
}

static const char *instance_for(gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_F32: return "ops/filter/direct.gk T=float BYTES=4 IS_COMPLEX=0";
    case GPUMAT_F64: return "ops/filter/direct.gk T=double BYTES=8 IS_COMPLEX=0";
    case GPUMAT_COMPLEX64: return "ops/filter/direct.gk T=gm_complex64 BYTES=8 IS_COMPLEX=1";
    default: return "ops/filter/direct.gk T=gm_complex128 BYTES=16 IS_COMPLEX=1";
    }
}

static gpumat_status launch(const direct_job *job)
{
    const gpumat_filter_descriptor *d = &job->descriptor;
    gpumat_array input = job->pass.input, output = job->pass.output;
    axes_move(&input, FILTER_CHANNELS, 1);
    axes_move(&output, FILTER_CHANNELS, 1);

    const int64_t tile_rows = d->dtype == GPUMAT_F32 ? 32 : 16; /* as in direct.gk */
    const int64_t tile_columns = 2 * tile_rows;
    const bool is_line = d->rows.taps == 1 && d->rows.outputs < FEWEST_ROWS;
    const gpumat_shape tiles = GPUMAT_SHAPE(
        axes_count(&output, 0, 3), divide_up(d->rows.outputs, is_line ? 1 : tile_rows),
        divide_up(d->columns.outputs, is_line ? tile_rows * tile_columns : tile_columns));
    const gpumat_arg images =
        GPUMAT_STRUCT(&output, &input, d->depth.before, d->rows.before, d->columns.before,
                      d->constant, (int32_t)d->edge, is_line, d->conjugates, d->rounds);
    gpumat_stream *stream = job->arena->stream;
    if (d->is_separable)
        return builtin_launch(stream, instance_for(d->dtype), "correlate_separable", tiles,
                              GPUMAT_ARGS(images, &job->taps, d->rows.taps));
    return builtin_launch(stream, instance_for(d->dtype), "correlate", tiles,
                          GPUMAT_ARGS(images, &job->taps));
}

static gpumat_status run(direct_job *job, bool rounds, bool *out_is_native)
{
    const gpumat_dtype dtype = job->request->dtype;
    gpumat_array *input = &job->pass.input, *output = &job->pass.output, wanted = *output;
    GPUMAT_TRY(stage_taps(job));
    const bool is_strided = !has_dense_rows(output);
    if (is_strided) GPUMAT_TRY(stage(job->arena, dtype, output, false));
    if (!has_dense_rows(input) || gpumat_array_overlap(input, output) != GPUMAT_APART)
        GPUMAT_TRY(stage(job->arena, dtype, input, true));

    GPUMAT_TRY(offer(job, rounds, out_is_native));
    if (!*out_is_native) {
        if (input->dtype != dtype) GPUMAT_TRY(stage(job->arena, dtype, input, true));
        if (output->dtype != dtype) GPUMAT_TRY(stage(job->arena, dtype, output, false));
        GPUMAT_TRY(launch(job));
    }
    if (!is_strided && output->dtype == wanted.dtype) return GPUMAT_OK;
    return gpumat_cast(job->arena->stream, output, &wanted);
}

gpumat_status filter_directly(workspace_arena *arena, const filter_pass *pass, bool *out_is_native)
{
    direct_job job = {.arena = arena, .request = pass->request};
    const bool rounds = gpumat_dtype_is_integral(pass->output.dtype);
    if (filter_arrange(pass, &job.pass)) return run(&job, rounds, out_is_native);

    filter_pass dense = *pass;
    gpumat_array wanted = pass->output;
    GPUMAT_TRY(stage(arena, pass->request->dtype, &dense.input, true));
    GPUMAT_TRY(stage(arena, pass->request->dtype, &dense.output, false));
    (void)filter_arrange(&dense, &job.pass);
    GPUMAT_TRY(run(&job, rounds, out_is_native));
    return gpumat_cast(arena->stream, &dense.output, &wanted);
}
