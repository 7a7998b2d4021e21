#include "ops/neural/sequences.h"

#include "base/checked.h"
#include "elementwise/copy.h"
#include "kernel/binding.h"
#include "ops/neural/elements.h"
#include "ops/neural/heads.h"
#include "runtime/fault.h"

#include <inttypes.h>

gpumat_status integers_check(const gpumat_stream *stream, const char *operation,
                             const gpumat_array *given, const char *what)
{
    GPUMAT_TRY(array_check_input(stream, given, operation, what));
    if (given->dtype == GPUMAT_I32 || given->dtype == GPUMAT_I64) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must be i32 or i64", operation, what,
                     gpumat_dtype_name(given->dtype));
}

static gpumat_status read_numbers(const gpumat_stream *stream, const char *operation,
                                  const gpumat_array *given, const char *what, int64_t batch,
                                  gpumat_array *out_numbers)
{
    GPUMAT_TRY(integers_check(stream, operation, given, what));
    const bool is_shared = gpumat_array_count(given) == 1;
    if (!is_shared && (given->shape.rank != 1 || given->shape.extent[0] != batch))
        return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must be one element, or [%" PRId64 "]",
                         operation, what, describe_shape(given->shape).text, batch);
    *out_numbers = *given;
    out_numbers->shape = GPUMAT_SHAPE(batch);
    if (is_shared) out_numbers->stride[0] = 0;
    return GPUMAT_OK;
}

gpumat_status sequences_read(const gpumat_stream *stream, const char *operation,
                             const gpumat_array *length, const gpumat_array *counts,
                             const gpumat_array *rows, int64_t capacity, sequences *out_sequences)
{
    const int64_t batch = rows->shape.extent[BATCH_AXIS];
    *out_sequences = (sequences){.length = neural_absent(rows, 1),
                                 .counts = neural_absent(rows, 1),
                                 .capacity = capacity,
                                 .count = rows->shape.extent[POSITION_AXIS]};
    if (length)
        GPUMAT_TRY(
            read_numbers(stream, operation, length, "length", batch, &out_sequences->length));
    if (counts)
        GPUMAT_TRY(
            read_numbers(stream, operation, counts, "counts", batch, &out_sequences->counts));
    if (!length && !counts) return GPUMAT_OK;
    return fault_subject_add(rows->runtime, operation, &out_sequences->fault_subject);
}

gpumat_status sequences_prepare(workspace_arena *arena, sequences *given,
                                const gpumat_array *output)
{
    gpumat_array *const both[] = {&given->length, &given->counts};
    for (size_t i = 0; i < GPUMAT_LENGTH(both); i++) {
        const bool is_dense = both[i]->stride[0] == 0 || both[i]->stride[0] == 1;
        if (!is_dense || gpumat_array_overlap(both[i], output) != GPUMAT_APART)
            GPUMAT_TRY(copy_to_arena(arena, both[i]));
    }
    return GPUMAT_OK;
}

/* A dense row of words keeps the launch in the variant for aligned views. */
gpumat_arg numbers_bind(const gpumat_array *numbers, numbers_argument *room)
{
    const bool is_wide = numbers->dtype == GPUMAT_I64, is_shared = numbers->stride[0] == 0;
    room->words = *numbers;
    if (is_shared) room->words.shape.extent[0] = 1;
    neural_as_words(&room->words);
    room->words.dtype = GPUMAT_I32;
    room->members[0] = GPUMAT_ARG(&room->words);
    room->members[1] = GPUMAT_ARG(is_shared ? 0 : 1 + is_wide);
    room->members[2] = GPUMAT_ARG(is_wide);
    return gpumat_arg_struct((gpumat_args){room->members, GPUMAT_LENGTH(room->members)});
}

gpumat_arg sequences_bind(const sequences *given, sequences_argument *room)
{
    room->faults[0] = fault_record_arg();
    room->faults[1] = GPUMAT_ARG(given->fault_subject);
    room->members[0] = numbers_bind(&given->length, &room->length);
    room->members[1] = numbers_bind(&given->counts, &room->counts);
    room->members[2] = gpumat_arg_struct((gpumat_args){room->faults, GPUMAT_LENGTH(room->faults)});
    room->members[3] = GPUMAT_ARG(given->capacity);
    room->members[4] = GPUMAT_ARG(given->count);
    return gpumat_arg_struct((gpumat_args){room->members, GPUMAT_LENGTH(room->members)});
}
