/* Gather and scatter. */
#include "arithmetic.h"
#include "ops/elementwise/kernels.h"
#include "ops/index/sums.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <string.h>

enum { CHUNK_BYTES = 64 << 10, WIDE_ITEM_BYTES = 64, FEW_INDICES = 16, BAND_ROWS = 256 };

typedef struct index_job {
    cpu_indexing indexing;
    gpumat_op op;
    const cpu_device *device;
    char *workspace;
    cpu_scatter_sums *sums; /* if an element may get enough floats to need them */
} index_job;

/* ---- Moving items ---- */

/* An item is moved as one piece, or as two that overlap. */
typedef struct copying {
    bool gathers;
    size_t piece_bytes, second_at;
} copying;

CPU_INLINED void copy_item(void *context, char *item, char *value, int64_t number)
{
    (void)number;
    const copying *how = context;
    char *to = how->gathers ? value : item;
    const char *from = how->gathers ? item : value;
    memcpy(to, from, how->piece_bytes);
    if (how->second_at > 0) memcpy(to + how->second_at, from + how->second_at, how->piece_bytes);
}

CPU_INLINED void copy_items(cpu_points points, bool gathers)
{
#define COPY(piece, at) cpu_points_visit(points, copy_item, &(copying){gathers, piece, at})
    const size_t bytes = (size_t)points.indexing->work.item_bytes;
    switch (bytes) {
    case 1: COPY(1, 0); break;
    case 2:
    case 3: COPY(2, bytes - 2); break;
    case 4: COPY(4, 0); break;
    case 8: COPY(8, 0); break;
    default:
        if (bytes > 8 && bytes < 16)
            COPY(8, bytes - 8);
        else if (bytes >= 16 && bytes <= 32)
            COPY(16, bytes - 16);
        else
            COPY(bytes, 0);
    }
}

/* Where short rows all have the same indices, each index moves a whole column of a band of them. */
typedef struct band {
    const cpu_indexing *indexing;
    cpu_move_kernel *move;
    int64_t rows;
} band;

CPU_INLINED void copy_column(void *context, char *item, char *value, int64_t number)
{
    (void)number;
    const band *b = context;
    const gpumat_index_descriptor *work = &b->indexing->work;
    const cpu_strides table = {0, work->table.outer_bytes}, values = {0, work->values.outer_bytes};
    if (b->indexing->gathers)
        b->move(value, values, item, table, 1, b->rows);
    else
        b->move(item, table, value, values, 1, b->rows);
}

static bool goes_by_columns(const cpu_indexing *indexing)
{
    const gpumat_index_descriptor *work = &indexing->work;
    if (work->inner > 1 || work->indices.outer_bytes != 0 || work->length > FEW_INDICES ||
        work->outer < FEW_INDICES || work->item_bytes > 16 ||
        __builtin_popcountll((uint64_t)work->item_bytes) != 1)
        return false;
    for (int64_t i = 0; i < work->length; i++) {
        const int64_t index =
            cpu_index_at(indexing->indices + i * work->indices.along_bytes, work->index_dtype);
        if (index < -work->table_length || index >= work->table_length) return false;
    }
    return true;
}

static void copy_columns(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const index_job *job = context;
    const gpumat_index_descriptor *work = &job->indexing.work;
    band b = {&job->indexing,
              cpu_moves(job->device->simd)->move[__builtin_ctzll((uint64_t)work->item_bytes)], 0};
    for (; begin < end; begin += b.rows) {
        b.rows = cpu_min(BAND_ROWS, end - begin);
        const cpu_points first_row = {&job->indexing, begin * work->length,
                                      (begin + 1) * work->length, 0, work->table_length};
        cpu_points_visit(first_row, copy_column, &b);
    }
}

typedef struct adding {
    gpumat_dtype dtype; /* an unsigned type stands for the signed one too */
    int64_t count;
    cpu_row_kernel *kernel; /* for any other type, and for many elements */
} adding;

CPU_INLINED void add_item(void *context, char *item, char *value, int64_t number)
{
    (void)number;
    const adding *how = context;
#define ADD(T)                                                                                     \
    for (int64_t i = 0; i < (how->count & 7); i++) ((T *)item)[i] += ((const T *)value)[i]
    switch (how->dtype) {
    case GPUMAT_F32: ADD(float); break;
    case GPUMAT_F64: ADD(double); break;
    case GPUMAT_U8: ADD(uint8_t); break;
    case GPUMAT_U16: ADD(uint16_t); break;
    case GPUMAT_U32: ADD(uint32_t); break;
    case GPUMAT_U64: ADD(uint64_t); break;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the other types have one */
    default: how->kernel(item, item, value, how->count);
    }
}

CPU_INLINED void add_few(cpu_points points, gpumat_dtype dtype, int64_t count)
{
    if (count == 1)
        cpu_points_visit(points, add_item, &(adding){dtype, 1, NULL});
    else
        cpu_points_visit(points, add_item, &(adding){dtype, count, NULL});
}

static void add_items(const cpu_device *device, cpu_points points)
{
    const gpumat_index_descriptor *work = &points.indexing->work;
    const int64_t reals = work->item_elems * (gpumat_dtype_is_complex(work->dtype) ? 2 : 1);
    switch (reals < 8 ? gpumat_dtype_part(work->dtype) : GPUMAT_OPAQUE) {
    case GPUMAT_F32: add_few(points, GPUMAT_F32, reals); break;
    case GPUMAT_F64: add_few(points, GPUMAT_F64, reals); break;
    case GPUMAT_I8:
    case GPUMAT_U8: add_few(points, GPUMAT_U8, reals); break;
    case GPUMAT_I16:
    case GPUMAT_U16: add_few(points, GPUMAT_U16, reals); break;
    case GPUMAT_I32:
    case GPUMAT_U32: add_few(points, GPUMAT_U32, reals); break;
    case GPUMAT_I64:
    case GPUMAT_U64: add_few(points, GPUMAT_U64, reals); break;
    default:
        cpu_points_visit(points, add_item,
                         &(adding){GPUMAT_OPAQUE, work->item_elems,
                                   cpu_adds(device->simd)->by_dtype[work->dtype]});
    }
}

static void run_points(const index_job *job, cpu_points points)
{
    if (job->op == GPUMAT_OP_GATHER)
        copy_items(points, true);
    else if (job->op == GPUMAT_OP_SCATTER)
        copy_items(points, false);
    else if (job->sums)
        cpu_scatter_sums_add(job->sums, points);
    else
        add_items(job->device, points);
}

/* ---- Sharing the work ---- */

static cpu_points all_points(const index_job *job)
{
    const gpumat_index_descriptor *work = &job->indexing.work;
    return (cpu_points){&job->indexing, 0, work->outer * work->length * work->inner, 0,
                        work->table_length};
}

static void run_some_points(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    cpu_points points = all_points(context);
    points.begin = begin, points.end = end;
    run_points(context, points);
}

static void run_some_positions(void *context, int64_t first, int64_t end, uint32_t worker)
{
    (void)worker;
    cpu_points points = all_points(context);
    points.first = first, points.width = end - first;
    run_points(context, points);
}

/* No two threads of a scatter may reach one element. So they take whole outer positions, or where
 * those are few, each reads every index and keeps the ones in its own part of the table. */
static void share_points(void *context)
{
    const index_job *job = context;
    const gpumat_index_descriptor *work = &job->indexing.work;
    const int64_t points = all_points(job).end, plane = work->length * work->inner;
    const uint32_t threads =
        cpu_threads_for(job->device->threads, (double)points * (1 + (double)work->item_bytes / 32));
    const int64_t chunk = cpu_divide_up(CHUNK_BYTES, work->item_bytes);
    const bool moving_dominates =
        work->item_bytes >= WIDE_ITEM_BYTES ||
        work->table_length * work->inner * work->item_bytes > job->device->level2_bytes;
    if (job->op != GPUMAT_OP_SCATTER_ADD && goes_by_columns(&job->indexing))
        cpu_parallel_for(threads, work->outer, 8 * (int64_t)BAND_ROWS, copy_columns, context);
    else if (job->op == GPUMAT_OP_GATHER)
        cpu_parallel_for(threads, points, chunk, run_some_points, context);
    else if (work->outer >= threads || work->table_length < 2 || !moving_dominates)
        cpu_parallel_for(threads, points, cpu_round_up(chunk, plane), run_some_points, context);
    else
        cpu_parallel_for(threads, work->table_length, cpu_divide_up(work->table_length, threads),
                         run_some_positions, context);
}

static void run_job(void *context)
{
    index_job job = *(const index_job *)context;
    cpu_scatter_sums sums;
    if (job.op == GPUMAT_OP_SCATTER_ADD) {
        cpu_scatter_sums_plan(job.device, &job.indexing.work, &sums);
        if (cpu_scatter_sums_begin(&sums, job.workspace, all_points(&job))) job.sums = &sums;
    }
    share_points(&job);
}

static gpumat_status submit(gpumat_op op, const cpu_device *device, void *stream,
                            const gpumat_route_call *call, gpumat_error *error)
{
    const gpumat_index_descriptor *work = call->descriptor;
    index_job job = {.indexing = {.work = *work,
                                  .table = cpu_pointer(call->operands[0]),
                                  .indices = cpu_pointer(call->operands[1]),
                                  .values = cpu_pointer(call->operands[2]),
                                  .faults = {(gpumat_fault_record *)cpu_pointer(call->operands[3]),
                                             work->fault_subject},
                                  .gathers = op == GPUMAT_OP_GATHER},
                     .op = op,
                     .device = device,
                     .workspace = cpu_pointer(call->workspace)};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

#define DEFINE_RUN(name, op)                                                                       \
    static gpumat_status name(void *device, void *stream, void *state,                             \
                              const gpumat_route_call *call, gpumat_error *error)                  \
    {                                                                                              \
        (void)state;                                                                               \
        return submit(op, device, stream, call, error);                                            \
    }

DEFINE_RUN(run_gather, GPUMAT_OP_GATHER)
DEFINE_RUN(run_scatter, GPUMAT_OP_SCATTER)
DEFINE_RUN(run_scatter_add, GPUMAT_OP_SCATTER_ADD)

static gpumat_status plan_index(const cpu_device *device, gpumat_op op, const void *descriptor,
                                gpumat_route *route, gpumat_error *error)
{
    const gpumat_index_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        known->dtype >= GPUMAT_DTYPE_LIMIT || !gpumat_dtype_is_integral(known->index_dtype))
        return gpumat_error_set(
            error, GPUMAT_UNSUPPORTED,
            "the operation has a type or option that is newer than this plugin");
    if (op == GPUMAT_OP_SCATTER_ADD) {
        cpu_scatter_sums sums;
        cpu_scatter_sums_plan(device, known, &sums);
        route->workspace_bytes = (uint64_t)sums.workspace_bytes;
    }
    route->name = "threads";
    route->run = op == GPUMAT_OP_GATHER    ? run_gather
                 : op == GPUMAT_OP_SCATTER ? run_scatter
                                           : run_scatter_add;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_index, GPUMAT_OP_GATHER, GPUMAT_OP_SCATTER, GPUMAT_OP_SCATTER_ADD)
