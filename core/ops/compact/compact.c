/* Nonzero and selection by a mask: checking their arrays, and making them dense. */
#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/compact/job.h"
#include "ops/staged.h"
#include "runtime/route.h"

#include <gpumat/selection.h>

gpumat_status compaction_check_count(const workspace_arena *call, const gpumat_array *count,
                                     int64_t most)
{
    if (!count) return GPUMAT_OK;
    GPUMAT_TRY(array_check_output(call->stream, count, call->operation, "count"));
    if (gpumat_array_count(count) != 1)
        return fail_with(GPUMAT_INVALID, "%s: count must have one element, but is %s",
                         call->operation, describe_shape(count->shape).text);
    return operands_check_holds(call->operation, "count", count, most);
}

static gpumat_status check_flags(const workspace_arena *call, const char *name,
                                 const gpumat_array *flags)
{
    GPUMAT_TRY(array_check_input(call->stream, flags, call->operation, name));
    if (!gpumat_dtype_is_number(flags->dtype))
        return fail_with(GPUMAT_INVALID, "%s: %s must hold numbers, not opaque elements",
                         call->operation, name);
    return runtime_check_dtype(flags->runtime, flags->dtype, call->operation);
}

/* Any first extent will do for the shape's. */
static gpumat_status check_outputs(const workspace_arena *call, const char *name,
                                   const gpumat_array *output, gpumat_shape shape,
                                   const gpumat_array *count, const gpumat_array *flags)
{
    GPUMAT_TRY(array_check_output(call->stream, output, call->operation, name));
    shape.extent[0] = output->shape.rank > 0 ? output->shape.extent[0] : gpumat_array_count(flags);
    GPUMAT_TRY(operands_check_shape(call->operation, name, output, shape));
    GPUMAT_TRY(compaction_check_count(call, count, gpumat_array_count(flags)));
    return operands_check_apart(call->operation, name, output, "count", count);
}

static gpumat_status dispatch(const compaction_job *job)
{
    command_operand operands[4] = {array_operand(job->output, true),
                                   array_operand(job->count, true),
                                   array_operand(job->flags, false)};
    if (job->items) operands[3] = array_operand(job->items, false);
    const stream_command command = {.name = job->arena->operation,
                                    .operands = operands,
                                    .operand_count = job->items ? 4 : 3,
                                    .values = &job->work,
                                    .value_bytes = sizeof job->work};
    bool taken;
    GPUMAT_TRY(route_try(job->arena->stream,
                         job->items ? GPUMAT_OP_MASKED_SELECT : GPUMAT_OP_NONZERO, &command,
                         &taken));
    return taken ? GPUMAT_OK : compaction_launch(job);
}

/* With no items, the output gets coordinates. */
static gpumat_status compact(workspace_arena *arena, gpumat_array flags, gpumat_array *items,
                             gpumat_array given_output, const gpumat_array *given_count)
{
    const int64_t flag_count = gpumat_array_count(&flags);
    if (flag_count == 0)
        return given_count ? clear_view(arena->stream, arena->operation, given_count) : GPUMAT_OK;
    GPUMAT_TRY(stage_input(arena, flags.item_bytes == 1 ? flags.dtype : GPUMAT_BOOL, &flags));
    if (items) GPUMAT_TRY(stage_input(arena, items->dtype, items));

    staged_output output, count = {0};
    axes_narrow(&given_output, 0, 0, min_i64(given_output.shape.extent[0], flag_count));
    GPUMAT_TRY(stage_output(arena, &given_output, items ? items->dtype : GPUMAT_I64,
                            APART_FROM(&flags, items), &output));
    GPUMAT_TRY(stage_preserve(arena, &output));
    GPUMAT_TRY(given_count
                   ? stage_output(arena, given_count, GPUMAT_I64, APART_FROM(&flags, items), &count)
                   : arena_array(arena, GPUMAT_I64, GPUMAT_SCALAR_SHAPE, &count.dense));

    const int64_t items_bytes = items ? gpumat_array_count(items) * (int64_t)items->item_bytes : 0;
    const gpumat_compaction_descriptor work = {.size_bytes = sizeof work,
                                               .shape = flags.shape,
                                               .flag_count = flag_count,
                                               .capacity = given_output.shape.extent[0],
                                               .item_bytes = items_bytes / flag_count};
    GPUMAT_TRY(
        dispatch(&(compaction_job){arena, work, &flags, items, &output.dense, &count.dense}));
    GPUMAT_TRY(stage_finish(arena, &output));
    return stage_finish(arena, &count);
}

gpumat_status gpumat_nonzero(gpumat_stream *stream, const gpumat_array *input,
                             gpumat_array *indices, gpumat_array *count)
{
    workspace_arena arena = {.stream = stream, .operation = "nonzero"};
    GPUMAT_TRY(stream_check(stream, arena.operation));
    GPUMAT_TRY(check_flags(&arena, "input", input));
    GPUMAT_TRY(check_outputs(&arena, "indices", indices, GPUMAT_SHAPE(0, input->shape.rank), count,
                             input));
    int64_t longest = 0;
    for (int32_t axis = 0; axis < input->shape.rank; axis++)
        longest = max_i64(longest, input->shape.extent[axis]);
    GPUMAT_TRY(operands_check_holds(arena.operation, "indices", indices, longest - 1));
    return arena_release(&arena, compact(&arena, *input, NULL, *indices, count));
}

/* Gives the shape of the selection, but for its first extent. */
static gpumat_status check_mask(const gpumat_array *input, const gpumat_array *mask,
                                gpumat_shape *out_shape)
{
    const int32_t rank = mask->shape.rank, other_rank = input->shape.rank - rank;
    bool fits = other_rank >= 0 && other_rank < GPUMAT_MAX_RANK;
    for (int32_t axis = 0; fits && axis < rank; axis++)
        fits = mask->shape.extent[axis] == input->shape.extent[axis];
    if (!fits)
        return fail_with(GPUMAT_INVALID,
                         "masked select: mask must have the shape of input or of its first axes, "
                         "but mask is %s and input %s",
                         describe_shape(mask->shape).text, describe_shape(input->shape).text);
    *out_shape = (gpumat_shape){.rank = 1 + other_rank};
    for (int32_t axis = 0; axis < other_rank; axis++)
        out_shape->extent[1 + axis] = input->shape.extent[rank + axis];
    return GPUMAT_OK;
}

gpumat_status gpumat_masked_select(gpumat_stream *stream, const gpumat_array *input,
                                   const gpumat_array *mask, gpumat_array *selected,
                                   gpumat_array *count)
{
    workspace_arena arena = {.stream = stream, .operation = "masked select"};
    gpumat_shape shape = {0};
    GPUMAT_TRY(stream_check(stream, arena.operation));
    GPUMAT_TRY(array_check_input(stream, input, arena.operation, "input"));
    GPUMAT_TRY(check_flags(&arena, "mask", mask));
    GPUMAT_TRY(check_mask(input, mask, &shape));
    GPUMAT_TRY(check_outputs(&arena, "selected", selected, shape, count, mask));
    GPUMAT_TRY(operands_check_types(arena.operation, "input", input, "selected", selected));
    gpumat_array items = *input;
    return arena_release(&arena, compact(&arena, *mask, &items, *selected, count));
}
