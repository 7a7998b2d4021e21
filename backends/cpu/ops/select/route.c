/* Top-k, and a quantile's neighbours. Threads take a row each, or share the few that there are. */
#include "arithmetic.h"
#include "ops/select/row.h"
#include "ops/sort/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

enum { CHUNK_KEYS = 1 << 14, SHORTEST_SHARED_ROW = 1 << 16, LONGEST_SORTED_ROW = 128 };

typedef struct select_job {
    gpumat_ranked_rows of;
    const cpu_select_kernels *kernels;
    const cpu_sort_kernels *sorting;
    uint32_t workers, threads_per_row; /* one of which is 1 */
    int64_t scratch_bytes;             /* for each worker */
    const char *keys;
    char *scratch;

    int64_t k, rank;
    char *values;
    int64_t *positions;
    gpumat_neighbours *neighbours; /* NULL for top-k */
} select_job;

static void select_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const select_job *job = context;
    cpu_row row = {job->kernels, &job->of, NULL, job->threads_per_row,
                   job->scratch + worker * job->scratch_bytes};
    for (int64_t i = begin; i < end; i++) {
        row.keys = job->keys + i * job->of.length * job->of.key_bytes;
        if (job->neighbours)
            job->neighbours[i] = cpu_row_neighbours(&row, job->rank);
        else
            cpu_row_top(&row, job->k, job->values + i * job->k * job->of.key_bytes,
                        job->positions + i * job->k);
    }
}

static uint64_t code_at(const select_job *job, const void *codes, int64_t at)
{
    return job->kernels->code_bytes == 4 ? ((const uint32_t *)codes)[at]
                                         : ((const uint64_t *)codes)[at];
}

/* A row that fits the registers is sorted sooner than selected from. */
static void sort_for_neighbours(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const select_job *job = context;
    const int64_t length = job->of.length, upper = cpu_min(job->rank + 1, length - 1);
    gpumat_ranked_rows as_items = job->of;
    as_items.flip = UINT64_C(1) << (8 * job->kernels->code_bytes - 1);
    for (int64_t rows; begin < end; begin += rows) {
        uint64_t codes[CPU_SELECT_BLOCK];
        rows = cpu_min(CPU_SELECT_BLOCK / length, end - begin);
        job->kernels->encode(codes, job->keys + begin * length * job->of.key_bytes, rows * length,
                             &as_items);
        job->sorting->sort_rows((char *)codes, rows, length,
                                &(gpumat_key_coding){.mask = UINT64_MAX});
        for (int64_t row = 0, at = 0; row < rows; row++, at += length)
            job->neighbours[begin + row] = (gpumat_neighbours){
                code_at(job, codes, at + job->rank), code_at(job, codes, at + upper),
                code_at(job, codes, at + length - 1)};
    }
}

static void run_job(void *context)
{
    const select_job *job = context;
    const bool sorts = job->neighbours && job->of.length <= LONGEST_SORTED_ROW;
    cpu_parallel_for(job->workers, job->of.rows, cpu_divide_up(CHUNK_KEYS, job->of.length),
                     sorts ? sort_for_neighbours : select_rows, context);
}

static select_job plan_job(const cpu_device *device, const gpumat_ranked_rows *of)
{
    const uint32_t threads = cpu_threads_for(device->threads, (double)(of->rows * of->length) / 4);
    const bool shares_rows = of->rows < threads && of->length >= SHORTEST_SHARED_ROW;
    const cpu_select_kernels *kernels = cpu_select_kernels_for(device->simd, of);
    return (select_job){.of = *of,
                        .kernels = kernels,
                        .sorting = of->key_bytes == 8 ? cpu_sort_64(device->simd)
                                                      : cpu_sort_32(device->simd),
                        .workers = shares_rows ? 1 : (uint32_t)cpu_min(threads, of->rows),
                        .threads_per_row = shares_rows ? threads : 1,
                        .scratch_bytes = cpu_row_scratch_bytes(kernels, of->length)};
}

static gpumat_status run_topk(void *device, void *stream, void *state,
                              const gpumat_route_call *call, gpumat_error *error)
{
    (void)state;
    const gpumat_topk_descriptor *work = call->descriptor;
    select_job job = plan_job(device, &work->keys);
    job.k = work->k;
    job.values = cpu_pointer(call->operands[0]);
    job.positions = (int64_t *)cpu_pointer(call->operands[1]);
    job.keys = cpu_pointer(call->operands[2]);
    job.scratch = cpu_pointer(call->workspace);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status run_neighbours(void *device, void *stream, void *state,
                                    const gpumat_route_call *call, gpumat_error *error)
{
    (void)state;
    const gpumat_neighbours_descriptor *work = call->descriptor;
    select_job job = plan_job(device, &work->keys);
    job.rank = work->rank;
    job.neighbours = (gpumat_neighbours *)cpu_pointer(call->operands[0]);
    job.keys = cpu_pointer(call->operands[1]);
    job.scratch = cpu_pointer(call->workspace);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_select(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    const gpumat_topk_descriptor *top = descriptor;
    const gpumat_neighbours_descriptor *around = descriptor;
    const bool is_top = op == GPUMAT_OP_TOPK;
    if (!gpumat_descriptor_is_known(descriptor, is_top ? sizeof *top : sizeof *around))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the selection has an option that is newer than this plugin");
    const select_job job = plan_job(device, is_top ? &top->keys : &around->keys);
    route->name = "simd";
    route->workspace_bytes = (uint64_t)(job.workers * job.scratch_bytes);
    route->run = is_top ? run_topk : run_neighbours;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_select, GPUMAT_OP_TOPK, GPUMAT_OP_NEIGHBOURS)
