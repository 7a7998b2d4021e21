/* The sorts: checking their arrays, and bringing any view of any type to dense rows of words. */
#include "array/axes.h"
#include "array/operands.h"
#include "elementwise/copy.h"
#include "elementwise/job.h"
#include "ops/sort_rows/keys.h"
#include "ops/sort_rows/rows.h"

#include <gpumat/elementwise.h>
#include <gpumat/index.h>
#include <gpumat/sort.h>

static bool is_dense_words(const gpumat_array *view)
{
    return view->item_bytes >= 4 && gpumat_array_is_dense(view, GPUMAT_ROW_MAJOR);
}

static gpumat_status create_words(workspace_arena *arena, const gpumat_array *keys,
                                  gpumat_array *out_words)
{
    return arena_array(arena, keys->item_bytes == 8 ? GPUMAT_U64 : GPUMAT_U32, keys->shape,
                       out_words);
}

static gpumat_status sort(workspace_arena *arena, const gpumat_array *given_keys, int32_t axis,
                          const gpumat_array *given_sorted)
{
    const gpumat_key_coding coding = keys_coding(given_keys->dtype, false);
    gpumat_array keys = keys_as_rows_of_bits(given_keys, axis);
    gpumat_array sorted = keys_as_rows_of_bits(given_sorted, axis), words = sorted;
    const bool is_direct = is_dense_words(&sorted);
    if (!is_direct) GPUMAT_TRY(create_words(arena, &keys, &words));
    if (!is_dense_words(&keys) || gpumat_array_overlap(&keys, &words) == GPUMAT_PARTLY) {
        GPUMAT_TRY(gpumat_cast(arena->stream, &keys, &words));
        keys = words;
    }
    GPUMAT_TRY(sort_rows(arena, GPUMAT_OP_SORT, coding, &keys, &words));
    return is_direct ? GPUMAT_OK : gpumat_cast(arena->stream, &words, &sorted);
}

static gpumat_status argsort(workspace_arena *arena, const gpumat_array *given_keys, int32_t axis,
                             const gpumat_array *given_indices)
{
    const gpumat_array keys = keys_as_rows_of_bits(given_keys, axis);
    gpumat_array words = keys, indices = *given_indices;
    if (!is_dense_words(&keys)) {
        GPUMAT_TRY(create_words(arena, &keys, &words));
        GPUMAT_TRY(gpumat_cast(arena->stream, &keys, &words));
    }
    axes_move(&indices, axis, indices.shape.rank - 1);
    gpumat_array order = indices;
    const bool is_direct = indices.dtype == GPUMAT_I64 && is_dense_words(&indices) &&
                           gpumat_array_overlap(&words, &indices) == GPUMAT_APART;
    if (!is_direct) GPUMAT_TRY(arena_array(arena, GPUMAT_I64, keys.shape, &order));
    GPUMAT_TRY(
        sort_rows(arena, GPUMAT_OP_ARGSORT, keys_coding(given_keys->dtype, true), &words, &order));
    return is_direct ? GPUMAT_OK : gpumat_cast(arena->stream, &order, &indices);
}

static gpumat_status sort_then_gather(workspace_arena *arena, const gpumat_array *keys,
                                      gpumat_array values, int32_t axis, gpumat_array *sorted_keys,
                                      gpumat_array *sorted_values)
{
    const int32_t last = keys->shape.rank - 1;
    gpumat_array order = *keys;
    axes_move(&order, axis, last);
    GPUMAT_TRY(arena_array(arena, GPUMAT_I64, order.shape, &order));
    axes_move(&order, last, axis);
    GPUMAT_TRY(argsort(arena, keys, axis, &order));
    if (sorted_keys) {
        if (gpumat_array_overlap(sorted_keys, &values) != GPUMAT_APART)
            GPUMAT_TRY(copy_to_arena(arena, &values));
        GPUMAT_TRY(gpumat_gather_elements(arena->stream, keys, axis, &order, sorted_keys));
    }
    return gpumat_gather_elements(arena->stream, &values, axis, &order, sorted_values);
}

/* The kernels move each value along with its key. */
static gpumat_status sort_carrying(workspace_arena *arena, const gpumat_array *given_keys,
                                   const gpumat_array *given_values, int32_t axis,
                                   const gpumat_array *sorted_keys,
                                   const gpumat_array *sorted_values)
{
    gpumat_array keys = keys_as_rows_of_bits(given_keys, axis), words = keys;
    if (!is_dense_words(&keys)) {
        GPUMAT_TRY(create_words(arena, &keys, &words));
        GPUMAT_TRY(gpumat_cast(arena->stream, &keys, &words));
    }
    gpumat_array key_target = sorted_keys ? keys_as_rows_of_bits(sorted_keys, axis) : words;
    gpumat_array moved_words = key_target;
    const bool stages_keys = !is_dense_words(&key_target);
    if (stages_keys) GPUMAT_TRY(create_words(arena, &keys, &moved_words));

    gpumat_array values = keys_as_rows_of_bits(given_values, axis);
    if (!gpumat_array_is_dense(&values, GPUMAT_ROW_MAJOR))
        GPUMAT_TRY(copy_to_arena(arena, &values));
    gpumat_array value_target = keys_as_rows_of_bits(sorted_values, axis), moved = value_target;
    const bool stages_values = !gpumat_array_is_dense(&value_target, GPUMAT_ROW_MAJOR);
    if (stages_values) GPUMAT_TRY(arena_array_like(arena, &values, GPUMAT_ROW_MAJOR, &moved));

    const sort_arrays arrays = {&words, &values, sorted_keys ? &moved_words : NULL, &moved};
    GPUMAT_TRY(sort_rows_by_kernels(arena, keys_coding(given_keys->dtype, true), &arrays));
    if (stages_keys) GPUMAT_TRY(gpumat_cast(arena->stream, &moved_words, &key_target));
    return stages_values ? copy_view(arena->stream, arena->operation, &moved, &value_target)
                         : GPUMAT_OK;
}

static bool is_one_word(const gpumat_array *values)
{
    return values->item_bytes <= 8 && elementwise_word_bytes(values, 1) == values->item_bytes;
}

static gpumat_status sort_by_key(workspace_arena *arena, const gpumat_array *keys,
                                 const gpumat_array *values, int32_t axis,
                                 gpumat_array *sorted_keys, gpumat_array *sorted_values)
{
    const gpumat_array rows = keys_as_rows_of_bits(keys, axis);
    bool gathers =
        keys->shape.extent[axis] == 1 || !is_one_word(values) || !is_one_word(sorted_values);
    if (!gathers) GPUMAT_TRY(sort_rows_has_route(keys_coding(keys->dtype, true), &rows, &gathers));
    return gathers ? sort_then_gather(arena, keys, *values, axis, sorted_keys, sorted_values)
                   : sort_carrying(arena, keys, values, axis, sorted_keys, sorted_values);
}

static gpumat_status check_keys(gpumat_stream *stream, const char *operation,
                                const gpumat_array *keys, int32_t *axis)
{
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_input(stream, keys, operation, "keys"));
    GPUMAT_TRY(keys_check_type(operation, "keys", keys));
    return axis_resolve(operation, keys->shape.rank, *axis, axis);
}

/* An output that is to hold the input's elements in another order. */
static gpumat_status check_sorted(const workspace_arena *call, const char *input_name,
                                  const gpumat_array *input, const char *name,
                                  const gpumat_array *output)
{
    GPUMAT_TRY(array_check_output(call->stream, output, call->operation, name));
    GPUMAT_TRY(operands_check_shapes(call->operation, input_name, input, name, output));
    return operands_check_types(call->operation, input_name, input, name, output);
}

gpumat_status gpumat_sort(gpumat_stream *stream, const gpumat_array *keys, int32_t axis,
                          gpumat_array *sorted)
{
    workspace_arena arena = {.stream = stream, .operation = "sort"};
    GPUMAT_TRY(check_keys(stream, arena.operation, keys, &axis));
    GPUMAT_TRY(check_sorted(&arena, "keys", keys, "sorted", sorted));
    if (gpumat_array_count(keys) == 0) return GPUMAT_OK;
    return arena_release(&arena, sort(&arena, keys, axis, sorted));
}

gpumat_status gpumat_argsort(gpumat_stream *stream, const gpumat_array *keys, int32_t axis,
                             gpumat_array *indices)
{
    workspace_arena arena = {.stream = stream, .operation = "argsort"};
    GPUMAT_TRY(check_keys(stream, arena.operation, keys, &axis));
    GPUMAT_TRY(array_check_output(stream, indices, arena.operation, "indices"));
    GPUMAT_TRY(operands_check_shapes(arena.operation, "keys", keys, "indices", indices));
    const int64_t length = keys->shape.extent[axis];
    if (operands_check_holds(arena.operation, "indices", indices, length - 1) != GPUMAT_OK) {
        error_append(", for %lld keys", (long long)length);
        return GPUMAT_INVALID;
    }
    if (gpumat_array_count(keys) == 0) return GPUMAT_OK;
    return arena_release(&arena, argsort(&arena, keys, axis, indices));
}

gpumat_status gpumat_sort_by_key(gpumat_stream *stream, const gpumat_array *keys,
                                 const gpumat_array *values, int32_t axis,
                                 gpumat_array *sorted_keys, gpumat_array *sorted_values)
{
    workspace_arena arena = {.stream = stream, .operation = "sort by key"};
    GPUMAT_TRY(check_keys(stream, arena.operation, keys, &axis));
    GPUMAT_TRY(array_check_input(stream, values, arena.operation, "values"));
    GPUMAT_TRY(operands_check_shapes(arena.operation, "keys", keys, "values", values));
    GPUMAT_TRY(check_sorted(&arena, "values", values, "sorted_values", sorted_values));
    if (sorted_keys) {
        GPUMAT_TRY(check_sorted(&arena, "keys", keys, "sorted_keys", sorted_keys));
        if (gpumat_array_overlap(sorted_keys, sorted_values) != GPUMAT_APART)
            return fail_with(GPUMAT_INVALID, "sort by key: sorted_keys overlaps sorted_values");
    }
    if (gpumat_array_count(keys) == 0) return GPUMAT_OK;
    return arena_release(&arena,
                         sort_by_key(&arena, keys, values, axis, sorted_keys, sorted_values));
}
