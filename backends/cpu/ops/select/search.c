/* Searching sorted rows. */
#include "arithmetic.h"
#include "ops/select/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

typedef struct search_job {
    gpumat_search_descriptor work;
    const cpu_device *device;
    int64_t *indices;
    const char *sorted, *values;
} search_job;

static void search_values(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const search_job *job = context;
    const gpumat_ranked_rows *of = &job->work.sorted;
    const cpu_select_kernels *kernels = cpu_select_kernels_for(job->device->simd, of);
    for (int64_t count; begin < end; begin += count) {
        const int64_t row = begin / job->work.count;
        count = cpu_min(cpu_min(end, (row + 1) * job->work.count) - begin, CPU_SEARCHES_AT_ONCE);
        kernels->search(job->indices + begin, job->sorted + row * of->length * of->key_bytes,
                        job->values + begin * of->key_bytes, count, of, job->work.passes_equal);
    }
}

static void run_job(void *context)
{
    const search_job *job = context;
    const int64_t count = job->work.sorted.rows * job->work.count;
    const int steps = 64 - __builtin_clzll((uint64_t)job->work.sorted.length);
    cpu_parallel_for(cpu_threads_for(job->device->threads, (double)count * steps), count,
                     4 * (int64_t)CPU_SEARCHES_AT_ONCE, search_values, context);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    search_job job = {*(const gpumat_search_descriptor *)call->descriptor, device,
                      (int64_t *)cpu_pointer(call->operands[0]), cpu_pointer(call->operands[1]),
                      cpu_pointer(call->operands[2])};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_search(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_search_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the search has an option that is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_search, GPUMAT_OP_SEARCH)
