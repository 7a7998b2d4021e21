/* Softmax and normalisation, with the rows shared out among the threads. */
#include "arithmetic.h"
#include "common/item.h"
#include "ops/neural/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

enum { CHUNK_ELEMS = 16384 };

typedef struct rowwise_job {
    const cpu_device *device;
    gpumat_rowwise_descriptor descriptor;
    cpu_line lines[GPUMAT_ROWWISE_OPERANDS];
} rowwise_job;

static cpu_line line_at(const rowwise_job *job, int operand, int64_t plane, int64_t row)
{
    const gpumat_rowwise_descriptor *d = &job->descriptor;
    cpu_line line = job->lines[operand];
    line.data += (plane * d->plane_stride_elems[operand] + row * d->row_stride_elems[operand]) *
                 dtype_bytes(line.dtype);
    return line;
}

static void do_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const rowwise_job *job = context;
    const gpumat_rowwise_descriptor *d = &job->descriptor;
    for (int64_t count; begin < end; begin += count) {
        const int64_t plane = begin / d->rows, first = begin % d->rows;
        count = cpu_min(end - begin, d->rows - first);
        const cpu_rows rows = {.descriptor = d,
                               .output = line_at(job, GPUMAT_ROWWISE_OUTPUT, plane, first),
                               .input = line_at(job, GPUMAT_ROWWISE_INPUT, plane, first),
                               .weight = job->lines[GPUMAT_ROWWISE_WEIGHT],
                               .bias = job->lines[GPUMAT_ROWWISE_BIAS],
                               .first = first,
                               .count = count};
        cpu_neural(job->device->simd, rows.output.dtype)->rowwise(&rows);
    }
}

static void run_job(void *context)
{
    rowwise_job *job = context;
    const int64_t rows = job->descriptor.planes * job->descriptor.rows;
    const int64_t columns = job->descriptor.columns;
    cpu_parallel_for(
        cpu_threads_for(job->device->threads, (double)rows * ((double)columns / 2 + 10)), rows,
        cpu_divide_up(CHUNK_ELEMS, columns), do_rows, job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_rowwise_descriptor *d = call->descriptor;
    rowwise_job job = {.device = device, .descriptor = *d};
    for (int i = 0; i < GPUMAT_ROWWISE_OPERANDS; i++)
        job.lines[i] = (cpu_line){cpu_pointer(call->operands[i]), d->dtype[i]};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_rowwise(const cpu_device *device, gpumat_op op, const void *descriptor,
                                  gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_rowwise_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "an option is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_rowwise, GPUMAT_OP_SOFTMAX, GPUMAT_OP_LOG_SOFTMAX, GPUMAT_OP_LAYER_NORM,
             GPUMAT_OP_RMS_NORM)
