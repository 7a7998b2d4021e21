#include "ops/elementwise/pairwise.h"

#include "arithmetic.h"
#include "common/item.h"
#include "pool.h"

/* Tiles leave a longer row where it lies, and can share it between threads. */
enum { LONGEST_ROW_BYTES = 32 << 10, FEWEST_ROWS = 4 };

static bool has_vectors(const cpu_operand *operand, int32_t last, int64_t item_bytes)
{
    const int64_t step = operand->stride_bytes[last];
    return operand->data && operand->item_bytes == item_bytes && (step == item_bytes || step == 0);
}

bool cpu_pairwise_describe(const cpu_loop *loop, gpumat_map_op op, gpumat_dtype dtype, uint32_t a,
                           uint32_t b, cpu_pairwise *out_job)
{
    const int32_t last = loop->rank - 1;
    if (last < 1 || loop->extent[last - 1] < FEWEST_ROWS) return false;
    const int64_t item_bytes = dtype_bytes(dtype), row_bytes = loop->extent[last] * item_bytes;
    if (row_bytes < CPU_LINE_BYTES || row_bytes > LONGEST_ROW_BYTES) return false;
    out_job->kernel = cpu_pairs(loop->device->simd)->by_op[op][dtype];
    const uint32_t numbers[] = {0, a, b};
    for (int i = 0; i < 3; i++) {
        out_job->operands[i] = loop->operands[numbers[i]];
        if (!has_vectors(&out_job->operands[i], last, item_bytes)) return false;
    }
    out_job->rank = loop->rank;
    out_job->rows = 1;
    for (int32_t axis = 0; axis <= last; axis++) out_job->extent[axis] = loop->extent[axis];
    for (int32_t axis = 0; axis < last; axis++) out_job->rows *= loop->extent[axis];
    const int64_t bytes = 3 * out_job->rows * row_bytes;
    out_job->threads = cpu_threads_for(loop->device->threads, (double)bytes / 48);
    return out_job->kernel && !cpu_should_stream(loop->device, bytes);
}

/* From one of all the rows to the end of its matrix. */
static cpu_matrix rows_from(const cpu_pairwise *job, const cpu_operand *operand, int64_t row)
{
    const int32_t last = job->rank - 1;
    char *data = operand->data + operand->first;
    for (int32_t axis = last - 1; row > 0; row /= job->extent[axis--])
        data += row % job->extent[axis] * operand->stride_bytes[axis];
    return (cpu_matrix){data, {operand->stride_bytes[last - 1], operand->stride_bytes[last]}};
}

static void run_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const cpu_pairwise *job = context;
    const int64_t height = job->extent[job->rank - 2];
    for (int64_t rows; begin < end; begin += rows) {
        rows = cpu_min(end - begin, height - begin % height);
        job->kernel(rows_from(job, &job->operands[0], begin),
                    rows_from(job, &job->operands[1], begin),
                    rows_from(job, &job->operands[2], begin), rows, job->extent[job->rank - 1]);
    }
}

void cpu_pairwise_run(void *given)
{
    const cpu_pairwise *job = given;
    cpu_parallel_for(job->threads, job->rows, cpu_divide_up(job->rows, 16 * (int64_t)job->threads),
                     run_rows, given);
}
