/* A thread takes a band and scans its tiles in turn, carrying each line's total. If the bands are
 * too few for that, the threads share each one, in rounds that fit the cache: they total the tiles,
 * and then scan each from the total of those before it. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "ops/reduce/scalar.h"
#include "ops/reduce/tiling.h"
#include "ops/scan/kernels.h"
#include "pool.h"
#include "registry.h"

#include <string.h>

enum {
    BUFFERS = 4,
    SHORT_LINE = 16,
    STRETCH = 256,    /* the rows of a sum across the lines between two settlings */
    ROUND_TILES = 256 /* the most */
};

typedef struct scan {
    cpu_tiling plan;
    const cpu_scan_kernels *sums; /* if it adds floats, and the sum needs a total and a part */
    bool shares_bands, streams;
    int64_t band, first_tile; /* of the current round */
} scan;

typedef struct worker_buffers {
    char *values, *spare, *carries, *parts;
} worker_buffers;

static scan prepare(const cpu_reduce_job *job)
{
    scan s = {.plan = cpu_tiling_plan(job, GPUMAT_OP_SCAN)};
    const cpu_tiling *plan = &s.plan;
    const gpumat_dtype dtype = plan->method->work_dtype;
    const bool is_float = gpumat_dtype_is_inexact(dtype);
    if (is_float && plan->method->join == GPUMAT_JOIN_ADD &&
        plan->length > (plan->is_along ? SHORT_LINE : STRETCH))
        s.sums = gpumat_dtype_part(dtype) == GPUMAT_F32 ? cpu_scan_f32(job->device->simd)
                                                        : cpu_scan_f64(job->device->simd);
    /* A tile's own product could leave the range where no running product does. */
    s.shares_bands = plan->is_along && plan->bands < plan->threads && plan->tiles >= 16 &&
                     !(is_float && plan->method->join == GPUMAT_JOIN_MULTIPLY);
    s.streams = plan->is_along && plan->width == 1 &&
                cpu_tiling_is_direct(plan, GPUMAT_FOLD_OUTPUT) &&
                job->operands[GPUMAT_FOLD_OUTPUT] != job->operands[GPUMAT_FOLD_INPUT] &&
                cpu_should_stream(job->device, 2 * plan->bands * plan->length * plan->item_bytes);
    return s;
}

/* Each worker's buffers come first. Then, for a round, what is carried into each tile and the next,
 * and the parts of sums. */
static char *carries_into(const cpu_tiling *plan, int64_t tile)
{
    return plan->job->workspace + plan->threads * BUFFERS * plan->buffer_bytes +
           tile * plan->width * plan->item_bytes;
}

static uint64_t workspace_bytes(const cpu_reduce_job *job)
{
    const scan s = prepare(job);
    const int64_t totals = s.shares_bands ? (ROUND_TILES + 2) * s.plan.width : 0;
    return (uint64_t)(s.plan.threads * BUFFERS * s.plan.buffer_bytes + totals * s.plan.item_bytes);
}

static worker_buffers buffers_of(const cpu_tiling *plan, uint32_t worker)
{
    char *own = plan->job->workspace + worker * BUFFERS * plan->buffer_bytes;
    const int64_t bytes = plan->buffer_bytes;
    return (worker_buffers){own, own + bytes, own + 2 * bytes, own + 3 * bytes};
}

static int64_t reals_in(const scan *s, int64_t items)
{
    return items * s->plan.item_bytes / s->sums->real_bytes;
}

/* The worker's own carries come with their parts. */
static void begin_sums(const scan *s, const worker_buffers *w, const cpu_tile *tile,
                       const char *carries)
{
    const int64_t lines = s->plan.is_along ? tile->rows : tile->columns;
    const bool is_first = tile->at[s->plan.run_axis] == 0;
    if (is_first)
        s->sums->clear(w->carries, reals_in(s, lines));
    else if (carries != w->carries)
        memcpy(w->carries, carries, (size_t)(lines * s->plan.item_bytes));
    if (is_first || carries != w->carries) s->sums->clear(w->parts, reals_in(s, lines));
}

static void add_row(const scan *s, const worker_buffers *w, const cpu_tile *tile, int64_t row,
                    int64_t reals, char *to, const char *from)
{
    const int64_t bytes = s->plan.item_bytes;
    if (s->plan.is_along) {
        s->sums->along(to, from, reals, bytes > s->sums->real_bytes, w->carries + row * bytes,
                       w->parts + row * bytes);
        return;
    }
    s->sums->across(to, from, reals, w->carries, w->parts);
    if ((tile->at[s->plan.run_axis] + row + 1) % STRETCH == 0)
        s->sums->settle(w->carries, w->parts, reals);
}

/* Starts from `carries`, unless the tile is its lines' first, and leaves the worker's own. */
static void scan_tile(const scan *s, const worker_buffers *w, const cpu_tile *tile,
                      const char *carries)
{
    const cpu_tiling *plan = &s->plan;
    const int64_t bytes = plan->item_bytes, row_bytes = tile->columns * bytes;
    const cpu_block in = cpu_tiling_load(plan, GPUMAT_FOLD_INPUT, tile, w->values, w->spare);
    const cpu_tile_steps steps = cpu_tiling_steps(plan, GPUMAT_FOLD_OUTPUT, tile);
    const bool is_direct = cpu_tiling_is_direct(plan, GPUMAT_FOLD_OUTPUT) && !s->streams;
    const bool is_first = tile->at[plan->run_axis] == 0;
    char *output = plan->job->operands[GPUMAT_FOLD_OUTPUT];
    const int64_t reals = s->sums ? reals_in(s, tile->columns) : 0;
    if (s->sums) begin_sums(s, w, tile, carries);

    for (int64_t row = 0; row < tile->rows; row++) {
        const char *from = in.data + row * in.pitch_bytes;
        char *to = is_direct ? output + (steps.first + row * steps.row) * bytes
                             : w->values + row * row_bytes;
        if (s->sums) {
            add_row(s, w, tile, row, reals, to, from);
            continue;
        }
        if (plan->is_along) {
            cpu_scan_line(to, from, tile->columns, is_first ? NULL : carries + row * bytes,
                          plan->method);
            if (plan->tiles > 1)
                memcpy(w->carries + row * bytes, to + row_bytes - bytes, (size_t)bytes);
            continue;
        }
        if (!is_first || row > 0)
            cpu_tiling_join(plan, to, carries, from, tile->columns);
        else
            memmove(to, from, (size_t)row_bytes);
        carries = to;
        if (row == tile->rows - 1) memcpy(w->carries, to, (size_t)row_bytes);
    }

    if (s->streams)
        cpu_moves(plan->job->device->simd)
            ->stream(output + steps.first * bytes, w->values, row_bytes);
    else if (!is_direct)
        cpu_tiling_store(plan, tile, w->values, plan->method->work_dtype, w->spare);
}

static void scan_bands(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const scan *s = context;
    const worker_buffers w = buffers_of(&s->plan, worker);
    for (int64_t band = begin; band < end; band++)
        for (int64_t position = 0; position < s->plan.tiles; position++) {
            const cpu_tile tile = cpu_tiling_tile(&s->plan, band, position);
            scan_tile(s, &w, &tile, w.carries);
        }
    cpu_moves(s->plan.job->device->simd)->fence();
}

static void total_round(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const scan *s = context;
    const worker_buffers w = buffers_of(&s->plan, worker);
    for (int64_t i = begin; i < end; i++) {
        const cpu_tile tile = cpu_tiling_tile(&s->plan, s->band, s->first_tile + i);
        const cpu_block in = cpu_tiling_load(&s->plan, GPUMAT_FOLD_INPUT, &tile, w.values, w.spare);
        s->plan.kernels->reduce_rows(carries_into(&s->plan, i + 1), &in, &in, s->plan.method);
    }
}

static void scan_round(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const scan *s = context;
    const worker_buffers w = buffers_of(&s->plan, worker);
    for (int64_t i = begin; i < end; i++) {
        const cpu_tile tile = cpu_tiling_tile(&s->plan, s->band, s->first_tile + i);
        scan_tile(s, &w, &tile, carries_into(&s->plan, i));
    }
    cpu_moves(s->plan.job->device->simd)->fence();
}

/* Turns a tile's own total into what is carried into the next. */
static void carry_past(const scan *s, int64_t tile, int64_t lines)
{
    const cpu_tiling *plan = &s->plan;
    char *before = carries_into(plan, tile), *after = carries_into(plan, tile + 1);
    if (!s->sums) {
        cpu_tiling_join(plan, after, before, after, lines);
        return;
    }
    char *parts = carries_into(plan, ROUND_TILES + 1);
    cpu_tiling_join(plan, parts, parts, after, lines);
    memcpy(after, before, (size_t)(lines * plan->item_bytes));
    s->sums->settle(after, parts, reals_in(s, lines));
}

static void share_band(scan *s)
{
    const cpu_tiling *plan = &s->plan;
    const int64_t lines = cpu_tiling_tile(plan, s->band, 0).rows;
    if (s->sums) s->sums->clear(carries_into(plan, ROUND_TILES + 1), reals_in(s, lines));
    for (s->first_tile = 0; s->first_tile < plan->tiles; s->first_tile += ROUND_TILES) {
        const int64_t count = cpu_min(ROUND_TILES, plan->tiles - s->first_tile);
        const int64_t chunk = cpu_divide_up(count, 8 * plan->threads);
        cpu_parallel_for(plan->threads, count, chunk, total_round, s);
        for (int64_t i = s->first_tile == 0 ? 1 : 0; i < count; i++) carry_past(s, i, lines);
        cpu_parallel_for(plan->threads, count, chunk, scan_round, s);
        memcpy(carries_into(plan, 0), carries_into(plan, count),
               (size_t)(lines * plan->item_bytes));
    }
}

static void run_job(void *job)
{
    scan s = prepare(job);
    const cpu_tiling *plan = &s.plan;
    if (s.shares_bands)
        for (s.band = 0; s.band < plan->bands; s.band++) share_band(&s);
    else
        cpu_parallel_for(plan->threads, plan->bands, cpu_divide_up(plan->bands, 32 * plan->threads),
                         scan_bands, &s);
}

static gpumat_status plan_scan(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    (void)op;
    static const cpu_fold_route fold = {workspace_bytes, run_job};
    return cpu_fold_plan(&fold, device, descriptor, route, error);
}

CPU_REGISTER(plan_scan, GPUMAT_OP_SCAN)
