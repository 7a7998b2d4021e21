#include "array/operands.h"
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/sparse/job.h"

#include <inttypes.h>

static const char operation[] = "sparse_diagonal";

static gpumat_status take(gpumat_stream *stream, const gpumat_sparse *matrix, int64_t offset,
                          const gpumat_array *diagonal)
{
    const bool transpose = matrix->layout.format == GPUMAT_CSC;
    sparse_job job = {.operation = operation, .matrix = matrix};
    GPUMAT_TRY(sparse_job_orient(&job, transpose, false, true));
    return sparse_job_launch(
        stream, &job, rows_instance(&job), "take_diagonal", diagonal->shape,
        GPUMAT_ARGS(transpose, max_i64(-offset, 0), max_i64(offset, 0), diagonal));
}

gpumat_status gpumat_sparse_diagonal(gpumat_stream *stream, const gpumat_sparse *matrix,
                                     int64_t offset, gpumat_array *diagonal)
{
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(sparse_check(stream->runtime, matrix, operation, "matrix"));
    GPUMAT_TRY(array_check_output(stream, diagonal, operation, "diagonal"));
    GPUMAT_TRY(operands_check_types(operation, "matrix", matrix->values, "diagonal", diagonal));
    const gpumat_sparse_layout *layout = &matrix->layout;
    const int64_t length = sparse_diagonal_length(layout, offset);
    if (!gpumat_shape_equal(diagonal->shape, GPUMAT_SHAPE(length)))
        return fail_with(GPUMAT_INVALID,
                         "%s: matrix is [%" PRId64 ", %" PRId64 "], so at offset %" PRId64
                         " diagonal must be [%" PRId64 "], but it is %s",
                         operation, layout->rows, layout->columns, offset, length,
                         describe_shape(diagonal->shape).text);
    if (length == 0) return GPUMAT_OK;
    if (gpumat_array_overlap(diagonal, matrix->values) == GPUMAT_APART)
        return take(stream, matrix, offset, diagonal);

    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, diagonal, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, take(stream, matrix, offset, &scratch), &scratch, diagonal);
}
