#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "elementwise/copy.h"

#include <gpumat/index.h>

#include <inttypes.h>
#include <stdio.h>

static const char operation[] = "concatenate";

static gpumat_status check_part(const gpumat_stream *stream, const gpumat_array *part,
                                const char *name, int32_t axis, const gpumat_array *joined)
{
    GPUMAT_TRY(array_check_input(stream, part, operation, name));
    GPUMAT_TRY(operands_check_types(operation, name, part, "joined", joined));
    gpumat_shape wanted = joined->shape;
    if (part->shape.rank == wanted.rank) wanted.extent[axis] = part->shape.extent[axis];
    if (gpumat_shape_equal(part->shape, wanted)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: only axis %d may differ, but %s is %s and joined is %s",
                     operation, axis, name, describe_shape(part->shape).text,
                     describe_shape(joined->shape).text);
}

static gpumat_status check_parts(const gpumat_stream *stream, const gpumat_array *const *parts,
                                 size_t count, int32_t axis, const gpumat_array *joined)
{
    if (count > 0) GPUMAT_REQUIRE(operation, parts);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        /* Spelling a part's number takes longer than copying a small part. */
        if (check_part(stream, parts[i], "a part", axis, joined) != GPUMAT_OK) {
            char name[32];
            snprintf(name, sizeof name, "part %zu", i);
            return check_part(stream, parts[i], name, axis, joined);
        }
        if (!checked_add(total, parts[i]->shape.extent[axis], &total))
            return fail_with(GPUMAT_INVALID, "%s: the sum of the parts' extents overflows",
                             operation);
    }
    if (total == joined->shape.extent[axis]) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: the parts come to %" PRId64 " along axis %d, but joined is %s", operation,
                     total, axis, describe_shape(joined->shape).text);
}

/* Whether a part lies where the ones before it will have been written. */
static bool is_overwritten(const gpumat_array *const *parts, size_t count, int32_t axis,
                           const gpumat_array *joined)
{
    gpumat_array written = *joined;
    written.shape.extent[axis] = 0;
    for (size_t i = 0; i < count; i++) {
        if (gpumat_array_overlap(parts[i], &written) != GPUMAT_APART) return true;
        written.shape.extent[axis] += parts[i]->shape.extent[axis];
    }
    return false;
}

static gpumat_status copy_parts(gpumat_stream *stream, const gpumat_array *const *parts,
                                size_t count, int32_t axis, const gpumat_array *joined)
{
    int64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        gpumat_array place = *joined;
        axes_narrow(&place, axis, start, parts[i]->shape.extent[axis]);
        GPUMAT_TRY(copy_view(stream, operation, parts[i], &place));
        start += parts[i]->shape.extent[axis];
    }
    return GPUMAT_OK;
}

gpumat_status gpumat_concatenate(gpumat_stream *stream, const gpumat_array *const *parts,
                                 size_t part_count, int32_t axis, gpumat_array *joined)
{
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_output(stream, joined, operation, "joined"));
    GPUMAT_TRY(axis_resolve(operation, joined->shape.rank, axis, &axis));
    GPUMAT_TRY(check_parts(stream, parts, part_count, axis, joined));
    if (!is_overwritten(parts, part_count, axis, joined))
        return copy_parts(stream, parts, part_count, axis, joined);

    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, joined, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, copy_parts(stream, parts, part_count, axis, &scratch), &scratch,
                            joined);
}
