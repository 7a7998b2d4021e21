/* Histogram and bincount. Each thread counts into tables of its own, which are then added up. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "fault.h"
#include "ops/histogram/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <string.h>

enum { CHUNK_ELEMENTS = 32 * CPU_HISTOGRAM_BLOCK, MOST_BINS_TO_TAKE_TURNS = 1024 };

typedef struct histogram_job {
    gpumat_histogram_descriptor work;
    const cpu_histogram_kernels *kernels; /* NULL for a bincount */
    int stage_count;
    cpu_row_kernel *stages[CPU_MAX_STAGES]; /* to the edges' type, or to int64_t */
    uint32_t threads;
    int64_t tables_each, table_slots;

    int64_t *counts, *slots;
    const char *elements;
    const void *edges;
    cpu_fault_sink faults;
} histogram_job;

static void count_integers(const histogram_job *job, cpu_tables tables, const int64_t *integers,
                           int64_t count)
{
    const int64_t bins = job->work.bins;
#pragma GCC unroll 4
    for (int64_t k = 0; k < count; k++) {
        if (__builtin_expect((uint64_t)integers[k] < (uint64_t)bins, 1))
            tables.slots[k & (CPU_HISTOGRAM_TURNS - 1)][1 + integers[k]]++;
        else
            cpu_report_index(job->faults, integers[k], bins);
    }
}

static void count_range(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const histogram_job *job = context;
    cpu_tables tables;
    for (int turn = 0; turn < CPU_HISTOGRAM_TURNS; turn++)
        tables.slots[turn] =
            job->slots + (worker * job->tables_each + turn % job->tables_each) * job->table_slots;

    int64_t converted[2][CPU_HISTOGRAM_BLOCK];
    for (int64_t first = begin; first < end; first += CPU_HISTOGRAM_BLOCK) {
        const int64_t count = cpu_min(CPU_HISTOGRAM_BLOCK, end - first);
        const void *block = job->elements + first * (gpumat_dtype_bits(job->work.dtype) / 8);
        for (int stage = 0; stage < job->stage_count; stage++) {
            job->stages[stage](converted[stage % 2], block, NULL, count);
            block = converted[stage % 2];
        }
        if (job->kernels)
            job->kernels->count(tables, block, count, job->edges, &job->work);
        else
            count_integers(job, tables, block, count);
    }
}

static int64_t slots_bytes(const histogram_job *job)
{
    return job->threads * job->tables_each * job->table_slots * (int64_t)sizeof *job->slots;
}

static void run_job(void *context)
{
    const histogram_job *job = context;
    memset(job->slots, 0, (size_t)slots_bytes(job));
    cpu_parallel_for(job->threads, job->work.count, CHUNK_ELEMENTS, count_range, context);
    for (int64_t table = 0; table < job->threads * job->tables_each; table++)
        for (int64_t bin = 0; bin < job->work.bins; bin++)
            job->counts[bin] += job->slots[table * job->table_slots + 1 + bin];
}

/* A thread is worth its tables only if it has several elements for each bin. */
static histogram_job plan_job(const cpu_device *device, const gpumat_histogram_descriptor *work)
{
    const int64_t most_threads = cpu_max(1, work->count / (work->bins + 1) / 8);
    const uint32_t threads = cpu_threads_for(device->threads, (double)work->count / 2);
    return (histogram_job){.work = *work,
                           .threads = (uint32_t)cpu_min(threads, most_threads),
                           .tables_each =
                               work->bins <= MOST_BINS_TO_TAKE_TURNS ? CPU_HISTOGRAM_TURNS : 1,
                           .table_slots = cpu_round_up(work->bins + 2, 8)};
}

static gpumat_status run(void *opened, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const cpu_device *device = opened;
    histogram_job job = plan_job(device, call->descriptor);
    const gpumat_dtype edge_dtype = job.work.edge_dtype;
    job.stage_count = cpu_casts(device->simd)
                          ->find(job.work.dtype, edge_dtype ? edge_dtype : GPUMAT_I64, job.stages);
    job.counts = (int64_t *)cpu_pointer(call->operands[0]);
    job.elements = cpu_pointer(call->operands[1]);
    job.slots = (int64_t *)cpu_pointer(call->workspace);
    if (edge_dtype) {
        job.kernels =
            (edge_dtype == GPUMAT_F64 ? cpu_histogram_f64 : cpu_histogram_f32)(device->simd);
        job.edges = cpu_pointer(call->operands[2]);
    } else {
        job.faults = (cpu_fault_sink){(gpumat_fault_record *)cpu_pointer(call->operands[2]),
                                      job.work.fault_subject};
    }
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_histogram(const cpu_device *device, gpumat_op op, const void *descriptor,
                                    gpumat_route *route, gpumat_error *error)
{
    (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_histogram_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the histogram has an option that is newer than this plugin");
    const histogram_job job = plan_job(device, descriptor);
    route->name = "simd";
    route->workspace_bytes = (uint64_t)slots_bytes(&job);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_histogram, GPUMAT_OP_HISTOGRAM, GPUMAT_OP_BINCOUNT)
