/* gpumat_attention: its checks, and the offer to a route. */
#include "ops/neural/attention.h"

#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/neural/elements.h"
#include "ops/neural/heads.h"
#include "runtime/fault.h"
#include "runtime/route.h"

#include <gpumat/attention.h>

#include <inttypes.h>
#include <math.h>

static const char operation[] = "attention";

static gpumat_attention_descriptor describe(const attention_job *job,
                                            const gpumat_attention_options *options)
{
    const sequences *given = &job->sequences;
    const bool has_mask = gpumat_array_count(&job->mask) > 0;
    return (gpumat_attention_descriptor){
        .size_bytes = sizeof(gpumat_attention_descriptor),
        .is_causal = options->causal,
        .batch = job->output.shape.extent[BATCH_AXIS],
        .heads = job->output.shape.extent[HEAD_AXIS],
        .kv_heads = job->keys.shape.extent[HEAD_AXIS],
        .count = given->count,
        .capacity = given->capacity,
        .size = job->keys.shape.extent[SIZE_AXIS],
        .value_size = job->values.shape.extent[SIZE_AXIS],
        .scale = options->scale,
        .output = heads_layout(&job->output),
        .queries = heads_layout(&job->queries),
        .keys = heads_layout(&job->keys),
        .values = heads_layout(&job->values),
        .length = numbers_layout(&given->length, given->fault_subject),
        .window = options->window < max_i64(given->capacity, given->count) ? options->window : 0,
        .counts = numbers_layout(&given->counts, given->fault_subject),
        .mask = has_mask ? heads_layout(&job->mask) : (gpumat_heads_layout){0}};
}

static gpumat_status submit(attention_job *job, const gpumat_attention_options *options)
{
    const gpumat_attention_descriptor d = describe(job, options);
    const command_operand operands[] = {
        array_operand(&job->output, true),
        array_operand(&job->queries, false),
        array_operand(&job->keys, false),
        array_operand(&job->values, false),
        array_operand(d.length.dtype ? &job->sequences.length : &job->keys, false),
        fault_operand(),
        array_operand(d.counts.dtype ? &job->sequences.counts : &job->keys, false),
        array_operand(d.mask.dtype ? &job->mask : &job->keys, false)};
    const uint32_t last = d.counts.dtype || d.mask.dtype ? GPUMAT_ATTENTION_MASK
                          : d.length.dtype               ? GPUMAT_ATTENTION_FAULTS
                                                         : GPUMAT_ATTENTION_VALUES;
    const stream_command command = {.name = operation,
                                    .operands = operands,
                                    .operand_count = last + 1,
                                    .values = &d,
                                    .value_bytes = sizeof d};
    bool taken;
    GPUMAT_TRY(route_try(job->arena.stream, GPUMAT_OP_ATTENTION, &command, &taken));
    return taken ? GPUMAT_OK : attention_launch(job, &d);
}

/* Makes the rows dense, and copies nothing that is broadcast along another axis. */
static gpumat_status make_rows_dense(workspace_arena *arena, gpumat_array *view)
{
    if (neural_has_dense_rows(view)) return GPUMAT_OK;
    gpumat_array distinct = *view;
    for (int32_t axis = 0; axis < SIZE_AXIS; axis++)
        if (view->stride[axis] == 0)
            distinct.shape.extent[axis] = min_i64(view->shape.extent[axis], 1);
    GPUMAT_TRY(copy_to_arena(arena, &distinct));
    const gpumat_shape shape = view->shape;
    array_stretch(&distinct, &shape, view);
    return GPUMAT_OK;
}

static gpumat_status run(attention_job *job, const gpumat_attention_options *options)
{
    const gpumat_array wanted = job->output;
    gpumat_array *const inputs[] = {&job->queries, &job->keys, &job->values, &job->mask};
    bool is_direct = neural_has_dense_rows(&wanted);
    GPUMAT_TRY(sequences_prepare(&job->arena, &job->sequences, &wanted));
    for (size_t i = 0; i < GPUMAT_LENGTH(inputs); i++) {
        GPUMAT_TRY(make_rows_dense(&job->arena, inputs[i]));
        is_direct = is_direct && gpumat_array_overlap(inputs[i], &wanted) == GPUMAT_APART;
    }
    if (is_direct) return submit(job, options);
    GPUMAT_TRY(arena_array_like(&job->arena, &job->output, GPUMAT_ROW_MAJOR, &job->output));
    GPUMAT_TRY(submit(job, options));
    return copy_view(job->arena.stream, operation, &job->output, &wanted);
}

static gpumat_status check_shapes(const gpumat_array *queries, const gpumat_array *keys,
                                  const gpumat_array *values, const gpumat_array *output)
{
    GPUMAT_TRY(heads_check_axis(operation, BATCH_AXIS, "keys", keys, "queries", queries));
    GPUMAT_TRY(heads_check_axis(operation, SIZE_AXIS, "keys", keys, "queries", queries));
    for (int32_t axis = BATCH_AXIS; axis <= POSITION_AXIS; axis++)
        GPUMAT_TRY(heads_check_axis(operation, axis, "queries", queries, "output", output));
    GPUMAT_TRY(heads_check_axis(operation, SIZE_AXIS, "values", values, "output", output));

    const int64_t heads = as_heads(queries).shape.extent[HEAD_AXIS];
    const int64_t kv_heads = as_heads(keys).shape.extent[HEAD_AXIS];
    if (kv_heads == 0 ? heads == 0 : heads % kv_heads == 0) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: the queries' %" PRId64 " heads are no multiple of the keys' %" PRId64,
                     operation, heads, kv_heads);
}

static gpumat_status read_mask(attention_job *job, const gpumat_array *mask)
{
    job->mask = neural_absent(&job->output, 4);
    if (!mask) return GPUMAT_OK;
    GPUMAT_TRY(array_check_input(job->arena.stream, mask, operation, "mask"));
    if (mask->dtype != GPUMAT_BOOL) {
        if (gpumat_dtype_kind(mask->dtype) != GPUMAT_KIND_FLOAT)
            return fail_with(GPUMAT_INVALID,
                             "%s: the type of mask is %s, but must be bool or a float", operation,
                             gpumat_dtype_name(mask->dtype));
        GPUMAT_TRY(neural_check_input(job->arena.stream, operation, mask, "mask", &job->output));
    }
    gpumat_shape scores = job->output.shape;
    scores.extent[SIZE_AXIS] = job->sequences.capacity;
    if (array_stretch(mask, &scores, &job->mask)) return GPUMAT_OK;
    return fail_with(
        GPUMAT_INVALID,
        "%s: mask is %s, which does not broadcast to [batch, heads, count, capacity], %s",
        operation, describe_shape(mask->shape).text, describe_shape(scores).text);
}

static gpumat_status read_options(const gpumat_attention_options *given, int64_t size,
                                  gpumat_attention_options *out_options)
{
    GPUMAT_TRY(options_read(operation, given, out_options, sizeof *out_options));
    if (out_options->window < 0)
        return fail_with(GPUMAT_INVALID, "%s: the window is %" PRId64 ", but must not be negative",
                         operation, out_options->window);
    return neural_resolve_scale(operation, 1 / sqrt((double)max_i64(size, 1)), &out_options->scale);
}

gpumat_status gpumat_attention(gpumat_stream *stream, const gpumat_array *queries,
                               const gpumat_array *keys, const gpumat_array *values,
                               const gpumat_array *length, const gpumat_attention_options *options,
                               gpumat_array *output)
{
    GPUMAT_TRY(neural_check_output(stream, operation, output, "output"));
    GPUMAT_TRY(neural_check_input(stream, operation, queries, "queries", output));
    GPUMAT_TRY(neural_check_input(stream, operation, keys, "keys", output));
    GPUMAT_TRY(neural_check_input(stream, operation, values, "values", output));
    GPUMAT_TRY(heads_check_cache(operation, keys, values));
    GPUMAT_TRY(check_shapes(queries, keys, values, output));
    attention_job job = {.arena = {.stream = stream, .operation = operation},
                         .output = as_heads(output),
                         .queries = as_heads(queries),
                         .keys = as_heads(keys),
                         .values = as_heads(values)};
    gpumat_attention_options known;
    GPUMAT_TRY(read_options(options, job.keys.shape.extent[SIZE_AXIS], &known));
    GPUMAT_TRY(sequences_read(stream, operation, length, known.counts, &job.output,
                              job.keys.shape.extent[POSITION_AXIS], &job.sequences));
    GPUMAT_TRY(read_mask(&job, known.mask));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    return arena_release(&job.arena, run(&job, &known));
}
