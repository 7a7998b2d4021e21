/* Each tile is reduced to one partial result for each of its lines, and the partials of a band are
 * joined as the leaves of a binary tree. Threads take whole subtrees, so neither their number nor
 * their order changes a bit. */
#include "ops/reduce/route.h"

#include "arithmetic.h"
#include "common/item.h"
#include "copy/kernels.h"
#include "ops/reduce/scalar.h"
#include "ops/reduce/wide.h"
#include "pool.h"
#include "range.h"
#include "registry.h"
#include "thread.h"

#include <string.h>

enum { TASKS_PER_THREAD = 16, BUFFERS = 3 };

/* A slot holds a band's partials, then their indices if those are sought, and last the range flags
 * that making them raised. The workspace is the buffers and a stack of slots for each worker, and
 * then a slot for each piece of each band. */
typedef struct reduction {
    cpu_reduce_job job; /* the given one, or the same in a narrower type */
    bool tests_results; /* they are still to be compared with 0 */
    cpu_tiling plan;
    int64_t reach;               /* between the pieces that are being joined */
    int64_t pieces, piece_tiles; /* of a band, if there are too few of those to go round */
    int64_t values_bytes, slot_bytes, worker_bytes;
} reduction;

typedef struct worker_buffers {
    cpu_tile_buffers tiles;
    char *stack;
} worker_buffers;

/* The least or greatest of some integers is found in their own type. Any or all of them are nonzero
 * if the greatest or least of their bits is. */
static void narrow(reduction *r)
{
    static const gpumat_dtype bits[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    gpumat_fold_method *method = &r->job.descriptor.method;
    gpumat_dtype *input = &r->job.descriptor.dtype[GPUMAT_FOLD_INPUT];
    if (method->join < GPUMAT_JOIN_MIN || gpumat_dtype_is_inexact(*input) || r->job.source) return;
    r->tests_results = method->term == GPUMAT_TERM_NONZERO;
    if (r->tests_results) {
        method->term = GPUMAT_TERM_PLAIN;
        *input = bits[dtype_bytes(*input)];
    }
    if (r->tests_results ||
        (method->term == GPUMAT_TERM_PLAIN && !gpumat_dtype_is_inexact(method->work_dtype)))
        method->work_dtype = *input;
}

static void prepare(reduction *r, const cpu_reduce_job *job)
{
    r->job = *job;
    r->tests_results = false;
    narrow(r);
    r->plan = cpu_tiling_plan(&r->job, GPUMAT_OP_REDUCE);
    const cpu_tiling *plan = &r->plan;
    const int64_t wanted =
        plan->threads == 1 ? 1 : cpu_divide_up(TASKS_PER_THREAD * plan->threads, plan->bands);
    int64_t slots = 2;
    for (r->piece_tiles = 1; r->piece_tiles * wanted < plan->tiles; r->piece_tiles *= 2) slots++;
    r->pieces = cpu_divide_up(plan->tiles, r->piece_tiles);
    r->values_bytes = cpu_round_up(plan->width * plan->item_bytes, CPU_LINE_BYTES);
    r->slot_bytes = r->values_bytes;
    if (plan->method->finds_index)
        r->slot_bytes += cpu_round_up(plan->width * (int64_t)sizeof(int64_t), CPU_LINE_BYTES);
    r->slot_bytes += CPU_LINE_BYTES;
    r->worker_bytes = BUFFERS * plan->buffer_bytes + slots * r->slot_bytes;
}

uint64_t cpu_reduce_workspace_bytes(const cpu_reduce_job *job)
{
    reduction r;
    prepare(&r, job);
    const int64_t shared_slots = r.pieces > 1 ? r.plan.bands * r.pieces : 0;
    return (uint64_t)(r.plan.threads * r.worker_bytes + shared_slots * r.slot_bytes);
}

static worker_buffers buffers_of(const reduction *r, uint32_t worker)
{
    char *own = r->plan.job->workspace + worker * r->worker_bytes;
    const int64_t bytes = r->plan.buffer_bytes;
    return (worker_buffers){{worker, own, own + bytes, own + 2 * bytes}, own + BUFFERS * bytes};
}

static char *piece_slot(const reduction *r, int64_t band, int64_t piece)
{
    return r->plan.job->workspace + r->plan.threads * r->worker_bytes +
           (band * r->pieces + piece) * r->slot_bytes;
}

static int64_t *indices_in(const reduction *r, char *slot)
{
    return (int64_t *)(slot + r->values_bytes);
}

static uint32_t *range_flags_in(const reduction *r, char *slot)
{
    return (uint32_t *)(slot + r->slot_bytes - CPU_LINE_BYTES);
}

static int64_t lines_of(const cpu_tiling *plan, const cpu_tile *tile)
{
    return plan->is_along ? tile->rows : tile->columns;
}

/* Reduces runs of short rows as long ones, and then the few short rows that those give. */
static void reduce_wrapped(const cpu_tiling *plan, cpu_block x, cpu_block y, char *slot,
                           char *spare)
{
    const int64_t whole = x.rows / plan->wrap * plan->wrap;
    cpu_block partials = {spare, x.columns * plan->item_bytes, plan->wrap, x.columns};
    cpu_block long_x = {x.data, plan->wrap * x.pitch_bytes, x.rows / plan->wrap,
                        plan->wrap * x.columns};
    cpu_block long_y = long_x;
    long_y.data = y.data;
    plan->term_kernels->reduce_columns(spare, &long_x, &long_y, plan->method);
    if (whole < x.rows) {
        x.data += whole * x.pitch_bytes, y.data += whole * y.pitch_bytes;
        x.rows -= whole;
        plan->term_kernels->reduce_columns(spare + partials.rows++ * partials.pitch_bytes, &x, &y,
                                           plan->method);
    }
    plan->kernels->reduce_columns(slot, &partials, &partials, &plan->joining);
}

/* Leaves the tile's partials in the slot, and returns its elements. */
static cpu_block reduce_tile(const cpu_tiling *plan, const worker_buffers *w, const cpu_tile *tile,
                             char *slot)
{
    cpu_block x, y;
    cpu_tiling_load_inputs(plan, &w->tiles, tile, &x, &y);
    if (plan->is_along)
        plan->term_kernels->reduce_rows(slot, &x, &y, plan->method);
    else if (plan->wrap > 1 && x.rows >= plan->wrap)
        reduce_wrapped(plan, x, y, slot, w->tiles.spare);
    else
        plan->term_kernels->reduce_columns(slot, &x, &y, plan->method);
    return x;
}

/* The stack is a binary counter of subtrees, and ends with the result at its foot. */
static void reduce_tiles(const reduction *r, const worker_buffers *w, int64_t band, int64_t begin,
                         int64_t end)
{
    char *top = w->stack;
    for (int64_t position = begin; position < end; position++) {
        const cpu_tile tile = cpu_tiling_tile(&r->plan, band, position);
        reduce_tile(&r->plan, w, &tile, top);
        for (int64_t count = position - begin + 1;
             top > w->stack && (count % 2 == 0 || position == end - 1); count /= 2) {
            char *below = top - r->slot_bytes;
            cpu_tiling_join(&r->plan, below, below, top, lines_of(&r->plan, &tile));
            top = below;
        }
        top += r->slot_bytes;
    }
}

/* Leaves the tile's winners in the slot, with their indices. */
static void search_tile(const reduction *r, const worker_buffers *w, const cpu_tile *tile,
                        char *slot)
{
    const cpu_tiling *plan = &r->plan;
    int64_t *places = indices_in(r, slot);
    cpu_block x, y;
    if (plan->is_along) {
        cpu_tiling_load_inputs(plan, &w->tiles, tile, &x, &y);
        plan->kernels->search_rows(slot, places, &x, plan->method);
    } else {
        x = reduce_tile(plan, w, tile, slot);
        plan->kernels->locate_in_columns(places, &x, slot, plan->method);
    }
    const cpu_tile_steps steps = cpu_tiling_steps(plan, GPUMAT_FOLD_INDEX, tile);
    const int64_t step = plan->is_along ? steps.column : steps.row;
    for (int64_t line = 0, lines = lines_of(plan, tile); line < lines; line++)
        places[line] = steps.first + places[line] * step;
}

static void keep_winners(const reduction *r, char *slot, char *later, int64_t lines)
{
    const int64_t bytes = r->plan.item_bytes, *later_indices = indices_in(r, later);
    int64_t *indices = indices_in(r, slot);
    for (int64_t line = 0; line < lines; line++) {
        const int order =
            r->plan.kernels->compare(later + line * bytes, slot + line * bytes, r->plan.method);
        if (order < 0 || (order == 0 && indices[line] < later_indices[line])) continue;
        memcpy(slot + line * bytes, later + line * bytes, (size_t)bytes);
        indices[line] = later_indices[line];
    }
}

/* Keeps the winners so far at the foot of the stack. */
static void search_tiles(const reduction *r, const worker_buffers *w, int64_t band, int64_t begin,
                         int64_t end)
{
    for (int64_t position = begin; position < end; position++) {
        const cpu_tile tile = cpu_tiling_tile(&r->plan, band, position);
        char *found = w->stack + (position > begin) * r->slot_bytes;
        search_tile(r, w, &tile, found);
        if (position > begin) keep_winners(r, w->stack, found, lines_of(&r->plan, &tile));
    }
}

static void join_slots(const reduction *r, char *slot, char *later, int64_t lines)
{
    if (r->plan.method->finds_index) {
        keep_winners(r, slot, later, lines);
        return;
    }
    cpu_swap_range_flags(0);
    cpu_tiling_join(&r->plan, slot, slot, later, lines);
    *range_flags_in(r, slot) |= *range_flags_in(r, later) | cpu_swap_range_flags(0);
}

/* A band's place in the output, as one row. */
static cpu_tile results_of(const cpu_tiling *plan, int64_t band)
{
    cpu_tile tile = cpu_tiling_tile(plan, band, 0);
    tile.columns = lines_of(plan, &tile);
    tile.rows = 1;
    tile.row_axis = -1;
    tile.column_axis = plan->line_axis;
    return tile;
}

static void deliver(const reduction *r, const worker_buffers *w, int64_t band, char *slot)
{
    const cpu_tiling *plan = &r->plan;
    const cpu_tile results = results_of(plan, band);
    cpu_reduce_finish(slot, results.columns, plan->method);
    cpu_reduce_mend(plan, &w->tiles, &results, *range_flags_in(r, slot), slot);
    gpumat_dtype dtype = plan->method->work_dtype;
    if (plan->method->finds_index) {
        slot = (char *)indices_in(r, slot);
        dtype = GPUMAT_I64;
    } else if (r->tests_results) {
        cpu_row_kernel *stages[CPU_MAX_STAGES];
        cpu_casts(r->job.device->simd)->find(dtype, GPUMAT_BOOL, stages);
        stages[0](w->tiles.input, slot, NULL, results.columns);
        slot = w->tiles.input;
        dtype = GPUMAT_BOOL;
    }
    cpu_tiling_store(plan, &results, slot, dtype, w->tiles.spare);
}

static void run_pieces(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const reduction *r = context;
    const worker_buffers w = buffers_of(r, worker);
    for (int64_t task = begin; task < end; task++) {
        const int64_t band = task / r->pieces, piece = task % r->pieces;
        const int64_t first = piece * r->piece_tiles;
        cpu_swap_range_flags(0);
        (r->plan.method->finds_index ? search_tiles : reduce_tiles)(
            r, &w, band, first, cpu_min(first + r->piece_tiles, r->plan.tiles));
        *range_flags_in(r, w.stack) = cpu_swap_range_flags(0);
        if (r->pieces == 1)
            deliver(r, &w, band, w.stack);
        else
            memcpy(piece_slot(r, band, piece), w.stack, (size_t)r->slot_bytes);
    }
}

/* Joins each pair of subtrees of one level, and delivers the roots. */
static void join_pairs(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const reduction *r = context;
    const worker_buffers w = buffers_of(r, worker);
    const int64_t pairs = cpu_divide_up(r->pieces - r->reach, 2 * r->reach);
    for (int64_t task = begin; task < end; task++) {
        const int64_t band = task / pairs, piece = task % pairs * 2 * r->reach;
        char *slot = piece_slot(r, band, piece);
        join_slots(r, slot, piece_slot(r, band, piece + r->reach),
                   results_of(&r->plan, band).columns);
        if (2 * r->reach >= r->pieces) deliver(r, &w, band, slot);
    }
}

void cpu_reduce(const cpu_reduce_job *job)
{
    reduction r;
    prepare(&r, job);
    const uint32_t callers_flags = cpu_swap_range_flags(0);
    const int64_t tasks = r.plan.bands * r.pieces;
    cpu_parallel_for(r.plan.threads, tasks,
                     cpu_divide_up(tasks, 2 * TASKS_PER_THREAD * r.plan.threads), run_pieces, &r);
    for (r.reach = 1; r.reach < r.pieces; r.reach *= 2) {
        const int64_t joins = r.plan.bands * cpu_divide_up(r.pieces - r.reach, 2 * r.reach);
        const double byte_ns = r.plan.method->finds_index ? 0.5 : 1.0 / 16;
        cpu_parallel_for(cpu_threads_for(r.plan.threads, (double)(joins * r.slot_bytes) * byte_ns),
                         joins, 1, join_pairs, &r);
    }
    cpu_swap_range_flags(callers_flags);
}

static void run_job(void *job)
{
    cpu_reduce(job);
}

static gpumat_status plan_reduce(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)op;
    static const cpu_fold_route fold = {cpu_reduce_workspace_bytes, run_job};
    return cpu_fold_plan(&fold, device, descriptor, route, error);
}

CPU_REGISTER(plan_reduce, GPUMAT_OP_REDUCE)
