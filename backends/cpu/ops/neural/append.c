/* Appending to attention's cache, with the heads shared out among the threads. */
#include "arithmetic.h"
#include "ops/matmul/kernels.h"
#include "ops/neural/sequences.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

typedef struct append_job {
    const cpu_device *device;
    gpumat_append_descriptor descriptor;
    char *operands[GPUMAT_APPEND_FAULTS + 1];
    cpu_sequences sequences;
} append_job;

static cpu_matrix head_of(const append_job *job, int operand, int64_t batch, int64_t head)
{
    const int64_t *stride = job->descriptor.stride_elems[operand];
    const int64_t item = dtype_bytes(job->descriptor.dtype[operand]);
    return (cpu_matrix){job->operands[operand] + (batch * stride[0] + head * stride[1]) * item,
                        {stride[2] * item, stride[3] * item}};
}

static void convert(cpu_simd simd, cpu_matrix to, gpumat_dtype to_dtype, cpu_matrix from,
                    gpumat_dtype from_dtype, int64_t rows, int64_t columns)
{
    enum { SIDE = 32 };
    const cpu_matmul_kernels *kernels =
        to_dtype == GPUMAT_F64 ? cpu_matmul_f64(simd) : cpu_matmul_f32(simd);
    if (dtype_bytes(from_dtype) == kernels->real_bytes &&
        from.strides.column_bytes == kernels->real_bytes) {
        kernels->write_reals(from.data, from.strides.row_bytes, to, to_dtype, rows, columns);
        return;
    }
    double reals[SIDE][SIDE];
    const int64_t most_columns = (int64_t)sizeof *reals / kernels->real_bytes;
    for (int64_t row = 0; row < rows; row += SIDE)
        for (int64_t column = 0; column < columns; column += most_columns) {
            const int64_t height = cpu_min(SIDE, rows - row),
                          width = cpu_min(most_columns, columns - column);
            kernels->read_reals((char *)reals, sizeof *reals, cpu_matrix_from(from, row, column),
                                from_dtype, height, width);
            kernels->write_reals((char *)reals, sizeof *reals, cpu_matrix_from(to, row, column),
                                 to_dtype, height, width);
        }
}

static void append_heads(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const append_job *job = context;
    const gpumat_append_descriptor *d = &job->descriptor;
    for (int64_t index = begin; index < end; index++) {
        const int64_t batch = index / d->heads, head = index % d->heads;
        const cpu_sequence own = cpu_sequence_of(&job->sequences, batch);
        for (int cache = GPUMAT_APPEND_KEYS; cache <= GPUMAT_APPEND_VALUES; cache++) {
            const int added = cache + GPUMAT_APPEND_NEW_KEYS;
            const int64_t size = cache == GPUMAT_APPEND_KEYS ? d->size : d->value_size;
            if (own.count == 0 || size == 0) continue;
            convert(job->device->simd,
                    cpu_matrix_from(head_of(job, cache, batch, head), own.length - own.count, 0),
                    d->dtype[cache], head_of(job, added, batch, head), d->dtype[added], own.count,
                    size);
        }
    }
}

static void run_job(void *context)
{
    append_job *job = context;
    const gpumat_append_descriptor *d = &job->descriptor;
    const int64_t heads = d->batch * d->heads;
    const double work_ns = (double)heads * (double)(d->count * (d->size + d->value_size)) / 8;
    cpu_parallel_for(cpu_threads_for(job->device->threads, work_ns), heads, 1, append_heads, job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_append_descriptor *d = call->descriptor;
    append_job job = {.device = device, .descriptor = *d};
    for (uint32_t i = 0; i < call->operand_count && i <= GPUMAT_APPEND_FAULTS; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    job.sequences = (cpu_sequences){.lengths = job.operands[GPUMAT_APPEND_LENGTH],
                                    .counts = job.operands[GPUMAT_APPEND_COUNTS],
                                    .faults = job.operands[GPUMAT_APPEND_FAULTS],
                                    .length_layout = d->length,
                                    .count_layout = d->counts,
                                    .most = {d->capacity, d->count},
                                    .must_fit = true};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_append(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_append_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "an option is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_append, GPUMAT_OP_ATTENTION_APPEND)
