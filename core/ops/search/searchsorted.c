#include "array/operands.h"
#include "elementwise/copy.h"
#include "ops/search/sorted.h"
#include "runtime/route.h"

#include <gpumat/routes/selection.h>
#include <gpumat/search.h>

static gpumat_status check_shapes(const gpumat_array *sorted, const gpumat_array *values)
{
    const int32_t rank = sorted->shape.rank;
    if (rank == 0) return fail_with(GPUMAT_INVALID, "searchsorted: sorted has no axis");
    bool fits = rank == 1 || values->shape.rank == rank;
    for (int32_t axis = 0; fits && axis < rank - 1; axis++)
        fits = values->shape.extent[axis] == sorted->shape.extent[axis];
    if (fits) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "searchsorted: values must have the shape of sorted but for the last extent, "
                     "but values is %s and sorted %s",
                     describe_shape(values->shape).text, describe_shape(sorted->shape).text);
}

static gpumat_array as_rows(const gpumat_array *dense, int64_t rows)
{
    return dense_reshaped(dense, GPUMAT_SHAPE(rows, gpumat_array_count(dense) / rows));
}

static gpumat_status search(workspace_arena *arena, const gpumat_array *given_sorted,
                            const gpumat_array *given_values, bool passes_equal,
                            const gpumat_array *given_indices)
{
    gpumat_array sorted, values;
    staged_output staged;
    GPUMAT_TRY(sorted_stage(arena, given_sorted, &sorted));
    GPUMAT_TRY(sorted_stage(arena, given_values, &values));
    GPUMAT_TRY(
        stage_output(arena, given_indices, GPUMAT_I64, APART_FROM(&sorted, &values), &staged));

    const int64_t length = gpumat_array_extent(&sorted, -1);
    const int64_t rows = gpumat_array_count(&sorted) / length;
    const gpumat_key_coding coding = keys_coding(given_sorted->dtype, true);
    const gpumat_search_descriptor descriptor = {
        .size_bytes = sizeof descriptor,
        .passes_equal = passes_equal,
        .sorted = {rows, length, (int64_t)sorted.item_bytes, coding, 0},
        .count = gpumat_array_count(&values) / rows};
    const stream_command *command =
        ROUTE_COMMAND(arena->operation, descriptor, array_operand(&staged.dense, true),
                      array_operand(&sorted, false), array_operand(&values, false));
    bool taken;
    GPUMAT_TRY(route_try(arena->stream, GPUMAT_OP_SEARCH, command, &taken));
    if (taken) return stage_finish(arena, &staged);

    const gpumat_array indices = as_rows(&staged.dense, rows);
    sorted = as_rows(&sorted, rows);
    values = as_rows(&values, rows);
    GPUMAT_TRY(
        sorted_launch(arena->stream, &sorted, "search", indices.shape,
                      GPUMAT_ARGS(GPUMAT_VALUE(coding), passes_equal, &sorted, &values, &indices)));
    return stage_finish(arena, &staged);
}

gpumat_status gpumat_searchsorted(gpumat_stream *stream, const gpumat_array *sorted,
                                  const gpumat_array *values, gpumat_search_side side,
                                  gpumat_array *indices)
{
    const char *operation = "searchsorted";
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_input(stream, sorted, operation, "sorted"));
    GPUMAT_TRY(array_check_input(stream, values, operation, "values"));
    GPUMAT_TRY(array_check_output(stream, indices, operation, "indices"));
    GPUMAT_TRY(keys_check_type(operation, "sorted", sorted));
    GPUMAT_TRY(operands_check_types(operation, "sorted", sorted, "values", values));
    GPUMAT_TRY(check_shapes(sorted, values));
    GPUMAT_TRY(operands_check_shapes(operation, "values", values, "indices", indices));
    const int64_t length = gpumat_array_extent(sorted, -1);
    GPUMAT_TRY(operands_check_holds(operation, "indices", indices, length));
    if (side != GPUMAT_SEARCH_LEFT && side != GPUMAT_SEARCH_RIGHT)
        return fail_with(GPUMAT_INVALID, "searchsorted: side is %d, neither left nor right",
                         (int)side);
    if (gpumat_array_count(values) == 0) return GPUMAT_OK;
    if (length == 0) return clear_view(stream, operation, indices);

    workspace_arena arena = {.stream = stream, .operation = operation};
    return arena_release(&arena,
                         search(&arena, sorted, values, side == GPUMAT_SEARCH_RIGHT, indices));
}
