/* gpumat_roll and the FFT shifts, by a copy for each block that stays in one piece. */
#include "array/axes.h"
#include "array/operands.h"
#include "elementwise/copy.h"

#include <gpumat/pad.h>

typedef struct roll_job {
    gpumat_stream *stream;
    const char *operation;
    int64_t shifts[GPUMAT_MAX_RANK]; /* from 0 up to the extent */
} roll_job;

static gpumat_status check(const roll_job *job, const gpumat_array *source,
                           const gpumat_array *target)
{
    GPUMAT_TRY(stream_check(job->stream, job->operation));
    GPUMAT_TRY(array_check_input(job->stream, source, job->operation, "source"));
    GPUMAT_TRY(array_check_output(job->stream, target, job->operation, "target"));
    GPUMAT_TRY(operands_check_types(job->operation, "source", source, "target", target));
    return operands_check_shapes(job->operation, "source", source, "target", target);
}

static void add_shift(roll_job *job, const gpumat_array *source, int32_t axis, int64_t shift)
{
    const int64_t extent = source->shape.extent[axis];
    if (extent == 0) return;
    const int64_t rest = shift % extent;
    const int64_t sum = job->shifts[axis] + (rest > 0 ? rest - extent : rest);
    job->shifts[axis] = sum < 0 ? sum + extent : sum;
}

/* Rolls the axes from one on. */
static gpumat_status copy_blocks(const roll_job *job, int32_t axis, const gpumat_array *source,
                                 const gpumat_array *target)
{
    if (axis == source->shape.rank) return copy_view(job->stream, job->operation, source, target);
    const int64_t shift = job->shifts[axis], rest = source->shape.extent[axis] - shift;
    gpumat_array from = *source, to = *target;
    axes_narrow(&from, axis, 0, rest);
    axes_narrow(&to, axis, shift, rest);
    GPUMAT_TRY(copy_blocks(job, axis + 1, &from, &to));
    if (shift == 0) return GPUMAT_OK;
    axes_narrow(&from, axis, rest, shift);
    axes_narrow(&to, axis, -shift, shift);
    return copy_blocks(job, axis + 1, &from, &to);
}

static gpumat_status run(const roll_job *job, const gpumat_array *source,
                         const gpumat_array *target)
{
    if (gpumat_array_count(target) == 0) return GPUMAT_OK;
    workspace_arena arena = {.stream = job->stream, .operation = job->operation};
    gpumat_array from = *source;
    gpumat_status status = GPUMAT_OK;
    if (gpumat_array_overlap(source, target) != GPUMAT_APART) status = copy_to_arena(&arena, &from);
    if (status == GPUMAT_OK) status = copy_blocks(job, 0, &from, target);
    return arena_release(&arena, status);
}

gpumat_status gpumat_roll(gpumat_stream *stream, const gpumat_array *source,
                          const gpumat_axis_shift *shifts, size_t shift_count, gpumat_array *target)
{
    roll_job job = {.stream = stream, .operation = "roll"};
    GPUMAT_TRY(check(&job, source, target));
    if (shift_count > 0) GPUMAT_REQUIRE("roll", shifts);
    for (size_t i = 0; i < shift_count; i++) {
        int32_t axis = 0;
        GPUMAT_TRY(axis_resolve("roll", source->shape.rank, shifts[i].axis, &axis));
        add_shift(&job, source, axis, shifts[i].shift);
    }
    return run(&job, source, target);
}

static gpumat_status roll_by_halves(roll_job job, int64_t sign, const gpumat_array *source,
                                    const int32_t *axes, size_t axis_count,
                                    const gpumat_array *target)
{
    GPUMAT_TRY(check(&job, source, target));
    if (axis_count > 0) GPUMAT_REQUIRE(job.operation, axes);
    for (size_t i = 0; i < (axis_count > 0 ? axis_count : (size_t)source->shape.rank); i++) {
        int32_t axis = (int32_t)i;
        if (axis_count > 0)
            GPUMAT_TRY(axis_resolve(job.operation, source->shape.rank, axes[i], &axis));
        add_shift(&job, source, axis, sign * (source->shape.extent[axis] / 2));
    }
    return run(&job, source, target);
}

gpumat_status gpumat_fftshift(gpumat_stream *stream, const gpumat_array *source,
                              const int32_t *axes, size_t axis_count, gpumat_array *target)
{
    const roll_job job = {.stream = stream, .operation = "fftshift"};
    return roll_by_halves(job, 1, source, axes, axis_count, target);
}

gpumat_status gpumat_ifftshift(gpumat_stream *stream, const gpumat_array *source,
                               const int32_t *axes, size_t axis_count, gpumat_array *target)
{
    const roll_job job = {.stream = stream, .operation = "ifftshift"};
    return roll_by_halves(job, -1, source, axes, axis_count, target);
}
