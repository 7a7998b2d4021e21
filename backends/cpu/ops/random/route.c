/* Random numbers, made a batch at a time in the first-level cache and then copied out. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "ops/random/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <string.h>

enum { CHUNK_BATCHES = 16, BATCH_NS = 500 };

typedef struct random_job {
    const cpu_device *device;
    gpumat_random_descriptor descriptor;
    char *target;
    const char *device_offset;  /* or NULL */
    int64_t bytes, block_bytes; /* of the output, and of what a block gives to it */
} random_job;

static void draw_batches(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const random_job *job = context;
    const cpu_simd simd = job->device->simd;
    const bool streams = cpu_should_stream(job->device, job->bytes);
    cpu_random_batch batch;
    for (int64_t index = begin; index < end; index++) {
        const int64_t first = index * CPU_RANDOM_BATCH_BLOCKS, at = first * job->block_bytes;
        const int64_t bytes = cpu_min(CPU_RANDOM_BATCH_BLOCKS * job->block_bytes, job->bytes - at);
        cpu_random(simd)->draw(
            &batch, &job->descriptor, job->descriptor.offset + (uint64_t)first,
            cpu_round_up(cpu_divide_up(bytes, job->block_bytes), CPU_RANDOM_BLOCK_STEP));
        if (streams)
            cpu_moves(simd)->stream(job->target + at, (const char *)&batch, bytes);
        else
            memcpy(job->target + at, &batch, (size_t)bytes);
    }
    if (streams) cpu_moves(simd)->fence();
}

static void run_job(void *context)
{
    random_job *job = context;
    uint64_t extra = 0;
    if (job->device_offset) memcpy(&extra, job->device_offset, sizeof extra);
    job->descriptor.offset += extra;
    const int64_t batches = cpu_divide_up(job->bytes, CPU_RANDOM_BATCH_BLOCKS * job->block_bytes);
    cpu_parallel_for(cpu_threads_for(job->device->threads, (double)batches * BATCH_NS), batches,
                     CHUNK_BATCHES, draw_batches, job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_random_descriptor *d = call->descriptor;
    random_job job = {.device = device,
                      .descriptor = *d,
                      .target = cpu_pointer(call->operands[0]),
                      .bytes = d->count * d->value_bytes,
                      .block_bytes = d->distribution == GPUMAT_RANDOM_INTEGERS ? 8 : 16};
    if (call->operand_count > 1) job.device_offset = cpu_pointer(call->operands[1]);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_random(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    const gpumat_random_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        known->distribution > GPUMAT_RANDOM_NORMAL)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the distribution is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_random, GPUMAT_OP_RANDOM)
