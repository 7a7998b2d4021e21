/* Rotary embedding, with the positions shared out among the threads. */
#include "arithmetic.h"
#include "ops/neural/kernels.h"
#include "ops/neural/sequences.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

enum { CHUNK_ROWS = 16 };

typedef struct rope_job {
    const cpu_device *device;
    gpumat_rope_descriptor descriptor;
    char *operands[GPUMAT_ROPE_OPERANDS];
} rope_job;

static int64_t place_of(const rope_job *job, int64_t batch, int64_t row)
{
    const gpumat_rope_descriptor *d = &job->descriptor;
    if (d->positions_dtype)
        return cpu_integer_at(job->operands[GPUMAT_ROPE_POSITIONS], d->positions_dtype,
                              batch * d->positions_stride_elems[0] +
                                  row * d->positions_stride_elems[1]);
    const int64_t count =
        cpu_number_of(job->operands[GPUMAT_ROPE_COUNTS], &d->counts, batch, d->count);
    const int64_t length =
        cpu_number_of(job->operands[GPUMAT_ROPE_LENGTH], &d->length, batch, count);
    return (int64_t)((uint64_t)length - (uint64_t)count + (uint64_t)row);
}

static void rotate_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const rope_job *job = context;
    const gpumat_rope_descriptor *d = &job->descriptor;
    for (int64_t count; begin < end; begin += count) {
        const int64_t batch = begin / d->count, first = begin % d->count;
        count = cpu_min(cpu_min(end - begin, d->count - first), CHUNK_ROWS);
        int64_t places[CHUNK_ROWS];
        for (int64_t row = 0; row < count; row++) places[row] = place_of(job, batch, first + row);
        const cpu_rope_rows rows = {
            .descriptor = d,
            .output = cpu_head_row(job->operands[GPUMAT_ROPE_OUTPUT], &d->output, batch, 0, first),
            .input = cpu_head_row(job->operands[GPUMAT_ROPE_INPUT], &d->input, batch, 0, first),
            .frequencies = job->operands[GPUMAT_ROPE_FREQUENCIES],
            .places = places,
            .count = count};
        cpu_neural(job->device->simd, d->output.dtype)->rope(&rows);
    }
}

static void run_job(void *context)
{
    rope_job *job = context;
    const gpumat_rope_descriptor *d = &job->descriptor;
    const int64_t rows = d->batch * d->count;
    const double work_ns = (double)rows * (double)d->size * (0.5 + (double)d->heads / 10);
    cpu_parallel_for(cpu_threads_for(job->device->threads, work_ns), rows, CHUNK_ROWS, rotate_rows,
                     job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    rope_job job = {.device = device,
                    .descriptor = *(const gpumat_rope_descriptor *)call->descriptor};
    for (int i = 0; i < GPUMAT_ROPE_OPERANDS; i++) job.operands[i] = cpu_pointer(call->operands[i]);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_rope(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_rope_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "an option is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_rope, GPUMAT_OP_ROPE)
