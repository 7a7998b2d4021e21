/* Nonzero and selection by a mask. Threads first count their pieces, to know where to write. */
#include "arithmetic.h"
#include "copy/gather.h"
#include "ops/compact/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <gpumat/routes/selection.h>

enum { BLOCK_FLAGS = 1024, MOST_PIECES = 256, PIECES_PER_THREAD = 4 };

typedef struct compact_job {
    gpumat_compaction_descriptor work;
    const cpu_compact_kernels *kernels;
    uint32_t threads;
    bool gives_coordinates;
    char *output;
    int64_t *count;
    const uint8_t *flags;
    const char *items;
} compact_job;

typedef struct pieces {
    const compact_job *job;
    int64_t length;
    int64_t places[MOST_PIECES + 1];
} pieces;

/* The positions ascend, so the outer coordinates are worked out only when they change. */
static void unravel(int64_t *coordinates, const gpumat_shape *shape, const int64_t *positions,
                    int64_t count)
{
    const int32_t last = shape->rank - 1;
    int64_t outer[GPUMAT_MAX_RANK] = {0}, row_start = 0;
    for (int64_t k = 0; k < count; k++, coordinates += shape->rank) {
        if (positions[k] - row_start >= shape->extent[last]) {
            int64_t rest = positions[k] / shape->extent[last];
            row_start = rest * shape->extent[last];
            for (int32_t axis = last - 1; axis > 0; rest /= shape->extent[axis--])
                outer[axis] = rest % shape->extent[axis];
            outer[0] = rest;
        }
        coordinates[0] = outer[0];
        for (int32_t axis = 1; axis < last; axis++) coordinates[axis] = outer[axis];
        coordinates[last] = positions[k] - row_start;
    }
}

static void write_results(const compact_job *job, int64_t place, const int64_t *positions,
                          int64_t count)
{
    const int32_t rank = job->work.shape.rank;
    const int64_t bytes = job->gives_coordinates ? rank * 8 : job->work.item_bytes;
    if (count == 0 || bytes == 0) return;
    char *target = job->output + place * bytes;
    if (job->gives_coordinates && rank == 1)
        memcpy(target, positions, (size_t)(count * bytes));
    else if (job->gives_coordinates)
        unravel((int64_t *)target, &job->work.shape, positions, count);
    else if (positions[count - 1] - positions[0] == count - 1)
        memcpy(target, job->items + positions[0] * bytes, (size_t)(count * bytes));
    else
        cpu_gather_items(target, job->items, positions, count, bytes);
}

/* Returns the place after the range's last result. */
static int64_t compact(const compact_job *job, int64_t begin, int64_t end, int64_t place)
{
    int64_t positions[BLOCK_FLAGS];
    for (; begin < end && place < job->work.capacity; begin += BLOCK_FLAGS) {
        const int64_t count =
            job->kernels->list(positions, job->flags, begin, cpu_min(begin + BLOCK_FLAGS, end));
        write_results(job, place, positions, cpu_min(count, job->work.capacity - place));
        place += count;
    }
    return begin < end ? place + job->kernels->count(job->flags + begin, end - begin) : place;
}

static int64_t end_of_piece(const pieces *p, int64_t piece)
{
    return cpu_min((piece + 1) * p->length, p->job->work.flag_count);
}

static void count_pieces(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    pieces *p = context;
    for (int64_t piece = begin; piece < end; piece++)
        p->places[piece + 1] = p->job->kernels->count(p->job->flags + piece * p->length,
                                                      end_of_piece(p, piece) - piece * p->length);
}

static void compact_pieces(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const pieces *p = context;
    if (p->places[begin] < p->job->work.capacity)
        compact(p->job, begin * p->length, end_of_piece(p, end - 1), p->places[begin]);
}

static void run_job(void *context)
{
    const compact_job *job = context;
    const int64_t flag_count = job->work.flag_count;
    if (job->threads == 1) {
        *job->count = compact(job, 0, flag_count, 0);
        return;
    }
    const int64_t wanted = cpu_min(MOST_PIECES, PIECES_PER_THREAD * (int64_t)job->threads);
    pieces p = {.job = job, .length = cpu_divide_up(flag_count, wanted)};
    const int64_t count = cpu_divide_up(flag_count, p.length);
    cpu_parallel_for(job->threads, count, 1, count_pieces, &p);
    for (int64_t piece = 0; piece < count; piece++) p.places[piece + 1] += p.places[piece];
    cpu_parallel_for(job->threads, count, 1, compact_pieces, &p);
    *job->count = p.places[count];
}

static gpumat_status run(void *opened, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const cpu_device *device = opened;
    const gpumat_compaction_descriptor *work = call->descriptor;
    const bool has_items = call->operand_count > 3;
    const double work_ns = (double)work->flag_count * (0.1 + (double)work->item_bytes / 40);
    compact_job job = {.work = *work,
                       .kernels = cpu_compaction(device->simd),
                       .threads = cpu_threads_for(device->threads, work_ns),
                       .gives_coordinates = !has_items,
                       .output = cpu_pointer(call->operands[0]),
                       .count = (int64_t *)cpu_pointer(call->operands[1]),
                       .flags = (const uint8_t *)cpu_pointer(call->operands[2]),
                       .items = has_items ? cpu_pointer(call->operands[3]) : NULL};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_compact(const cpu_device *device, gpumat_op op, const void *descriptor,
                                  gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_compaction_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the selection has an option that is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_compact, GPUMAT_OP_NONZERO, GPUMAT_OP_MASKED_SELECT)
