#include "ops/neural/rowwise.h"

#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/neural/elements.h"
#include "runtime/route.h"

#include <inttypes.h>

static gpumat_status offer(const rowwise_job *job, bool *out_taken)
{
    const rowwise_request *r = job->request;
    const gpumat_rowwise_descriptor descriptor = {
        .size_bytes = sizeof descriptor,
        .op = r->op,
        .is_causal = r->is_causal,
        .dtype = {r->output->dtype, r->input->dtype, r->weight ? r->weight->dtype : 0,
                  r->bias ? r->bias->dtype : 0},
        .planes = job->input.shape.extent[0],
        .rows = job->input.shape.extent[1],
        .columns = job->input.shape.extent[2],
        .plane_stride_elems = {job->output.stride[0], job->input.stride[0]},
        .row_stride_elems = {job->output.stride[1], job->input.stride[1]},
        .scale = r->scale,
        .epsilon = r->epsilon};
    const stream_command *command =
        ROUTE_COMMAND(r->operation, descriptor, array_operand(&job->output, true),
                      array_operand(&job->input, false),
                      array_operand(r->weight ? &job->weight : &job->input, false),
                      array_operand(r->bias ? &job->bias : &job->input, false));
    return route_try(job->arena.stream, r->op, command, out_taken);
}

/* Merges the leading axes of the output and the input alike. A causal matrix stays whole. */
static void merge_leading_axes(const rowwise_request *r, gpumat_array views[2])
{
    const gpumat_array *const given[] = {r->output, r->input};
    const int32_t rank = r->input->shape.rank;
    const int32_t leading = rank - (r->is_causal && rank > 1 ? 2 : 1);
    for (int i = 0; i < 2; i++) views[i] = *given[i];
    if (leading < 2) return;
    views[0].shape.rank = views[1].shape.rank = leading;
    axes_simplify(views, 2);
    for (int i = 0; i < 2; i++)
        for (int32_t axis = leading; axis < rank; axis++)
            axes_insert(&views[i], views[i].shape.rank, given[i]->shape.extent[axis],
                        given[i]->stride[axis]);
}

static gpumat_status prepare_line(rowwise_job *job, const gpumat_array *given, gpumat_array *line)
{
    *line = given ? *given : neural_absent(job->request->input, 1);
    if (line->stride[0] == 1 && gpumat_array_overlap(line, job->request->output) == GPUMAT_APART)
        return GPUMAT_OK;
    return copy_to_arena(&job->arena, line);
}

/* Whatever does not have dense rows passes through a copy. */
static gpumat_status run_on_dense_rows(rowwise_job *job, const gpumat_array *wanted,
                                       gpumat_array input)
{
    gpumat_array output = *wanted;
    const bool is_direct = axes_as_planes(&output, &job->output);
    if (!is_direct) {
        GPUMAT_TRY(arena_array_like(&job->arena, &output, GPUMAT_ROW_MAJOR, &output));
        axes_as_planes(&output, &job->output);
    }
    if (!axes_as_planes(&input, &job->input) ||
        gpumat_array_overlap(&input, &output) == GPUMAT_PARTLY) {
        GPUMAT_TRY(copy_to_arena(&job->arena, &input));
        axes_as_planes(&input, &job->input);
    }
    bool taken;
    GPUMAT_TRY(offer(job, &taken));
    if (!taken) GPUMAT_TRY(rowwise_launch(job));
    if (is_direct) return GPUMAT_OK;
    return copy_view(job->arena.stream, job->arena.operation, &output, wanted);
}

static gpumat_status run(rowwise_job *job)
{
    GPUMAT_TRY(prepare_line(job, job->request->weight, &job->weight));
    GPUMAT_TRY(prepare_line(job, job->request->bias, &job->bias));
    gpumat_array views[2];
    merge_leading_axes(job->request, views);
    for (int i = 0; i < 2; i++)
        if (views[i].shape.rank == 1) axes_insert(&views[i], 0, 1, 0);
    return run_on_dense_rows(job, &views[0], views[1]);
}

static gpumat_status check_line(const gpumat_stream *stream, const rowwise_request *r,
                                const gpumat_array *line, const char *what)
{
    if (!line) return GPUMAT_OK;
    GPUMAT_TRY(neural_check_input(stream, r->operation, line, what, r->output));
    const int64_t columns = r->input->shape.extent[r->input->shape.rank - 1];
    if (line->shape.rank == 1 && line->shape.extent[0] == columns) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must be [%" PRId64 "], as a row is",
                     r->operation, what, describe_shape(line->shape).text, columns);
}

gpumat_status rowwise_run(gpumat_stream *stream, const rowwise_request *request)
{
    const char *operation = request->operation;
    const gpumat_array *input = request->input, *output = request->output;
    GPUMAT_TRY(neural_check_output(stream, operation, output, "output"));
    GPUMAT_TRY(neural_check_input(stream, operation, input, "input", output));
    GPUMAT_TRY(operands_check_shapes(operation, "input", input, "output", output));
    if (input->shape.rank == 0)
        return fail_with(GPUMAT_INVALID, "%s: input is a scalar, so it has no rows", operation);
    GPUMAT_TRY(check_line(stream, request, request->weight, "weight"));
    GPUMAT_TRY(check_line(stream, request, request->bias, "bias"));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;

    rowwise_job job = {.arena = {.stream = stream, .operation = operation}, .request = request};
    return arena_release(&job.arena, run(&job));
}
