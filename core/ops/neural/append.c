/* gpumat_attention_append. */
#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/neural/elements.h"
#include "ops/neural/heads.h"
#include "ops/neural/sequences.h"
#include "runtime/fault.h"
#include "runtime/route.h"

#include <gpumat/attention.h>

#include <inttypes.h>
#include <string.h>

static const char operation[] = "attention_append";

typedef struct append_job {
    workspace_arena arena;
    gpumat_array keys, values, new_keys, new_values; /* with all four axes */
    sequences sequences;
} append_job;

static gpumat_status keep_apart(append_job *job, gpumat_array *input)
{
    if (gpumat_array_overlap(input, &job->keys) == GPUMAT_APART &&
        gpumat_array_overlap(input, &job->values) == GPUMAT_APART)
        return GPUMAT_OK;
    return copy_to_arena(&job->arena, input);
}

static gpumat_status offer(const append_job *job, bool *out_taken)
{
    const sequences *given = &job->sequences;
    gpumat_append_descriptor d = {.size_bytes = sizeof d,
                                  .batch = job->keys.shape.extent[BATCH_AXIS],
                                  .heads = job->keys.shape.extent[HEAD_AXIS],
                                  .count = given->count,
                                  .capacity = given->capacity,
                                  .size = job->keys.shape.extent[SIZE_AXIS],
                                  .value_size = job->values.shape.extent[SIZE_AXIS],
                                  .length = numbers_layout(&given->length, given->fault_subject),
                                  .counts = numbers_layout(&given->counts, given->fault_subject)};
    const gpumat_array *const arrays[] = {&job->keys, &job->values, &job->new_keys,
                                          &job->new_values};
    for (size_t i = 0; i < GPUMAT_LENGTH(arrays); i++) {
        d.dtype[i] = arrays[i]->dtype;
        memcpy(d.stride_elems[i], arrays[i]->stride, sizeof d.stride_elems[i]);
    }
    const command_operand operands[] = {
        array_operand(&job->keys, true),
        array_operand(&job->values, true),
        array_operand(&job->new_keys, false),
        array_operand(&job->new_values, false),
        array_operand(d.length.dtype ? &given->length : &job->new_keys, false),
        array_operand(d.counts.dtype ? &given->counts : &job->new_keys, false),
        fault_operand()};
    const uint32_t last =
        d.length.dtype || d.counts.dtype ? GPUMAT_APPEND_FAULTS : GPUMAT_APPEND_COUNTS;
    const stream_command command = {.name = operation,
                                    .operands = operands,
                                    .operand_count = last + 1,
                                    .values = &d,
                                    .value_bytes = sizeof d};
    return route_try(job->arena.stream, GPUMAT_OP_ATTENTION_APPEND, &command, out_taken);
}

static gpumat_status launch(append_job *job)
{
    const char *instance = job->keys.dtype == GPUMAT_F64 ? "ops/neural/append.gk BITS=64"
                                                         : "ops/neural/append.gk BITS=32";
    const int64_t *extent = job->new_keys.shape.extent;
    const gpumat_shape points = GPUMAT_SHAPE(
        extent[BATCH_AXIS] * extent[HEAD_AXIS], extent[POSITION_AXIS],
        divide_up(max_i64(extent[SIZE_AXIS], job->new_values.shape.extent[SIZE_AXIS]), 4));
    sequences_argument room;
    return builtin_launch(
        job->arena.stream, instance, "append", points,
        GPUMAT_ARGS(GPUMAT_STRUCT(&job->keys, neural_erase(&job->keys)),
                    GPUMAT_STRUCT(&job->values, neural_erase(&job->values)),
                    GPUMAT_STRUCT(&job->new_keys, neural_erase(&job->new_keys)),
                    GPUMAT_STRUCT(&job->new_values, neural_erase(&job->new_values)),
                    sequences_bind(&job->sequences, &room)));
}

static gpumat_status run(append_job *job)
{
    GPUMAT_TRY(keep_apart(job, &job->new_keys));
    GPUMAT_TRY(keep_apart(job, &job->new_values));
    GPUMAT_TRY(sequences_prepare(&job->arena, &job->sequences, &job->keys));
    GPUMAT_TRY(sequences_prepare(&job->arena, &job->sequences, &job->values));
    bool taken;
    GPUMAT_TRY(offer(job, &taken));
    return taken ? GPUMAT_OK : launch(job);
}

static gpumat_status check_part(gpumat_stream *stream, const char *new_name,
                                const gpumat_array *new_part, const char *name,
                                const gpumat_array *part)
{
    GPUMAT_TRY(neural_check_input(stream, operation, new_part, new_name, part));
    for (int32_t axis = BATCH_AXIS; axis <= SIZE_AXIS; axis++)
        if (axis != POSITION_AXIS)
            GPUMAT_TRY(heads_check_axis(operation, axis, name, part, new_name, new_part));
    return GPUMAT_OK;
}

gpumat_status gpumat_attention_append_counted(gpumat_stream *stream, const gpumat_array *new_keys,
                                              const gpumat_array *new_values,
                                              const gpumat_array *length,
                                              const gpumat_array *counts, gpumat_array *keys,
                                              gpumat_array *values)
{
    GPUMAT_TRY(neural_check_output(stream, operation, keys, "keys"));
    GPUMAT_TRY(neural_check_output(stream, operation, values, "values"));
    GPUMAT_TRY(heads_check_cache(operation, keys, values));
    GPUMAT_TRY(check_part(stream, "new_keys", new_keys, "keys", keys));
    GPUMAT_TRY(check_part(stream, "new_values", new_values, "values", values));
    GPUMAT_TRY(
        heads_check_axis(operation, POSITION_AXIS, "new_keys", new_keys, "new_values", new_values));
    append_job job = {.arena = {.stream = stream, .operation = operation},
                      .keys = as_heads(keys),
                      .values = as_heads(values),
                      .new_keys = as_heads(new_keys),
                      .new_values = as_heads(new_values)};
    GPUMAT_TRY(sequences_read(stream, operation, length, counts, &job.new_keys,
                              job.keys.shape.extent[POSITION_AXIS], &job.sequences));
    if (!counts && job.sequences.count > job.sequences.capacity)
        return fail_with(GPUMAT_INVALID,
                         "%s: there are %" PRId64 " new positions, but the cache holds %" PRId64,
                         operation, job.sequences.count, job.sequences.capacity);
    if (gpumat_array_overlap(keys, values) != GPUMAT_APART)
        return fail_with(GPUMAT_INVALID, "%s: keys and values overlap", operation);
    if (gpumat_array_count(new_keys) == 0 && gpumat_array_count(new_values) == 0) return GPUMAT_OK;
    return arena_release(&job.arena, run(&job));
}

gpumat_status gpumat_attention_append(gpumat_stream *stream, const gpumat_array *new_keys,
                                      const gpumat_array *new_values, const gpumat_array *length,
                                      gpumat_array *keys, gpumat_array *values)
{
    return gpumat_attention_append_counted(stream, new_keys, new_values, length, NULL, keys,
                                           values);
}
