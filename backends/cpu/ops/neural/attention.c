/* Attention: cutting it into tasks for the threads.
 *
 * The queries that share a head of the cache are counted as rows, by position and then by head, so
 * that one read of the cache serves a tile of them. Where there are too few tiles for the threads,
 * as in decoding, each one's keys are split into parts. */
#include "arithmetic.h"
#include "ops/neural/kernels.h"
#include "ops/neural/sequences.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <float.h>
#include <math.h>

enum { TASKS_A_THREAD = 8, LEAST_PART_KEYS = 128 };

typedef struct attention_job {
    const cpu_device *device;
    const cpu_neural_kernels *kernels;
    gpumat_attention_descriptor descriptor;
    char *operands[GPUMAT_ATTENTION_MASK + 1];
    cpu_sequences sequences;
    cpu_scaling scaling;
    int64_t sharers, head_tiles, tiles, parts;
    char *rooms, *summaries; /* one for each worker; one for each part of each tile */
    int64_t room_bytes, summary_bytes;
} attention_job;

static cpu_span span_of(const gpumat_attention_descriptor *d, cpu_sequence own, int64_t position)
{
    const int64_t place = own.length - own.count + position;
    const int64_t end = d->is_causal ? place + 1 : d->window ? place + d->window : own.length;
    const cpu_span keys = {d->window ? cpu_max(place - d->window + 1, 0) : 0,
                           cpu_min(end, own.length)};
    return position < own.count && keys.begin < keys.end ? keys : (cpu_span){0, 0};
}

/* A head's later tiles see more, so they come first. */
static void find_tile(const attention_job *job, int64_t index, uint32_t worker,
                      cpu_query_tile *tile)
{
    const gpumat_attention_descriptor *d = &job->descriptor;
    char *const *at = job->operands;
    const int64_t cache_head = index / job->head_tiles;
    const int64_t batch = cache_head / d->kv_heads, kv_head = cache_head % d->kv_heads;
    const int64_t first_row = (job->head_tiles - 1 - index % job->head_tiles) * CPU_TILE_QUERIES;
    const cpu_sequence own = cpu_sequence_of(&job->sequences, batch);
    tile->descriptor = d;
    tile->scaling = job->scaling;
    tile->keys = cpu_head_row(at[GPUMAT_ATTENTION_KEYS], &d->keys, batch, kv_head, 0);
    tile->values = cpu_head_row(at[GPUMAT_ATTENTION_VALUES], &d->values, batch, kv_head, 0);
    tile->room = job->rooms + worker * job->room_bytes;
    tile->rows = cpu_min(CPU_TILE_QUERIES, job->sharers * d->count - first_row);
    tile->by_any = (cpu_span){0, 0};

    int64_t position = first_row / job->sharers, sharer = first_row % job->sharers;
    for (int64_t row = 0; row < tile->rows; row++) {
        const int64_t head = kv_head * job->sharers + sharer;
        const cpu_span keys = span_of(d, own, position);
        tile->queries[row] = (cpu_query){
            cpu_head_row(at[GPUMAT_ATTENTION_QUERIES], &d->queries, batch, head, position),
            cpu_head_row(at[GPUMAT_ATTENTION_OUTPUT], &d->output, batch, head, position),
            d->mask.dtype ? cpu_head_row(at[GPUMAT_ATTENTION_MASK], &d->mask, batch, head, position)
                          : NULL,
            keys};
        if (tile->by_any.end == 0) tile->by_any = keys;
        tile->by_any.end = cpu_max(tile->by_any.end, keys.end);
        if (++sharer == job->sharers) sharer = 0, position++;
    }
}

static void attend(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const attention_job *job = context;
    cpu_query_tile tile;
    for (int64_t task = begin; task < end; task++) {
        find_tile(job, task / job->parts, worker, &tile);
        if (job->parts == 1) {
            job->kernels->attend(&tile, tile.by_any, NULL);
            continue;
        }
        const int64_t keys = cpu_divide_up(tile.by_any.end - tile.by_any.begin, job->parts);
        const int64_t first = tile.by_any.begin + task % job->parts * keys;
        job->kernels->attend(&tile, (cpu_span){first, cpu_min(first + keys, tile.by_any.end)},
                             job->summaries + task * job->summary_bytes);
    }
}

static void join(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const attention_job *job = context;
    cpu_query_tile tile;
    for (int64_t index = begin; index < end; index++) {
        find_tile(job, index, worker, &tile);
        job->kernels->join(&tile, job->summaries + index * job->parts * job->summary_bytes,
                           job->summary_bytes, job->parts);
    }
}

/* The fewest that give each thread as many tasks, if they are neither too many nor too small. */
static int64_t count_parts(int64_t tiles, int64_t threads, int64_t keys)
{
    const int64_t most = cpu_min(TASKS_A_THREAD * threads / tiles, keys / LEAST_PART_KEYS);
    int64_t parts = 1;
    while (parts < most && tiles * parts % threads != 0) parts++;
    return parts;
}

/* Over its unit a query's elements are under 4, and two scores must have a finite difference. */
static cpu_scaling scaling_for(const gpumat_attention_descriptor *d)
{
    const bool is_f64 = d->output.dtype == GPUMAT_F64;
    const double least = is_f64 ? DBL_MIN : FLT_MIN, most = is_f64 ? DBL_MAX : FLT_MAX;
    const double narrowing = copysign(ldexp(1, -ilogb((double)cpu_max(d->size, 1)) - 4), d->scale);
    const double widening = fmax(fmin(d->scale / narrowing, most), least);
    const double unit = ldexp(1, (int)cpu_min(2 - ilogb(widening), -ilogb(least)));
    return (cpu_scaling){narrowing, widening, fmax(unit, least)};
}

static void run_job(void *context)
{
    enum { CHUNK_NS = 2000 };
    attention_job *job = context;
    const gpumat_attention_descriptor *d = &job->descriptor;
    double all_keys = 0;
    int64_t most_keys = 0;
    for (int64_t batch = 0; batch < d->batch; batch++) {
        const int64_t length = cpu_sequence_of(&job->sequences, batch).length;
        const int64_t keys = d->window ? cpu_min(length, d->window + d->count) : length;
        all_keys += (double)keys;
        most_keys = cpu_max(most_keys, keys);
    }
    /* An element of the cache costs a tenth of a nanosecond to fetch, and a fiftieth for each use.
     */
    const double rows = (double)(job->sharers * d->count),
                 sizes = (double)(d->size + d->value_size);
    const double work_ns =
        (double)d->kv_heads * (all_keys * sizes * (0.1 + rows / 50) + (double)d->batch * rows * 30);
    const uint32_t threads = cpu_threads_for(job->device->threads, work_ns);
    job->scaling = scaling_for(d);
    job->parts = count_parts(job->tiles, threads, most_keys);

    const int64_t tasks = job->tiles * job->parts;
    cpu_parallel_for(threads, tasks, 1 + (int64_t)((double)tasks * CHUNK_NS / work_ns / 2), attend,
                     job);
    if (job->parts > 1)
        cpu_parallel_for(cpu_threads_for(threads, (double)(tasks * job->summary_bytes) / 16),
                         job->tiles, 1, join, job);
}

static attention_job describe_job(const cpu_device *device, const gpumat_attention_descriptor *d)
{
    attention_job job = {.device = device,
                         .kernels = cpu_neural(device->simd, d->output.dtype),
                         .descriptor = *d,
                         .sharers = d->heads / d->kv_heads};
    const int64_t rows = job.sharers * d->count;
    job.head_tiles = cpu_divide_up(rows, CPU_TILE_QUERIES);
    job.tiles = d->batch * d->kv_heads * job.head_tiles;
    job.room_bytes = job.kernels->room_bytes(d, cpu_min(rows, CPU_TILE_QUERIES));
    job.summary_bytes = job.kernels->summary_bytes(d, cpu_min(rows, CPU_TILE_QUERIES));
    return job;
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_attention_descriptor *d = call->descriptor;
    attention_job job = describe_job(device, d);
    for (uint32_t i = 0; i < call->operand_count && i <= GPUMAT_ATTENTION_MASK; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    job.sequences = (cpu_sequences){.lengths = job.operands[GPUMAT_ATTENTION_LENGTH],
                                    .counts = job.operands[GPUMAT_ATTENTION_COUNTS],
                                    .faults = job.operands[GPUMAT_ATTENTION_FAULTS],
                                    .length_layout = d->length,
                                    .count_layout = d->counts,
                                    .most = {d->capacity, d->count}};
    job.rooms = cpu_pointer(call->workspace);
    job.summaries = job.rooms + job.device->threads * job.room_bytes;
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_attention(const cpu_device *device, gpumat_op op, const void *descriptor,
                                    gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_attention_descriptor *d = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *d))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "an option is newer than this plugin");
    const attention_job job = describe_job(device, d);
    const bool may_split = 2 * job.tiles <= (int64_t)TASKS_A_THREAD * device->threads;
    route->name = "simd";
    route->workspace_bytes =
        (uint64_t)(job.room_bytes + (may_split ? TASKS_A_THREAD * job.summary_bytes : 0)) *
        device->threads;
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_attention, GPUMAT_OP_ATTENTION)
