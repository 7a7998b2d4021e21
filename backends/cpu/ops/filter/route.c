/* A direct filter, by tiles: a band of rows in a strip of columns. As a tile goes down, each row
 * that it reaches is converted and extended once, into a ring of lines that stays in the cache. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "ops/filter/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"
#include "thread.h"

#include <gpumat/routes/filter.h>

#include <stdalign.h>
#include <string.h>

enum {
    STRIP_BYTES = 8 << 10,
    BAND_ROWS = 64,            /* or more, so that few rows are loaded by two bands */
    STREAMED_BYTES = 16 << 20, /* an output this large goes round the cache */
    MOST_TAPS = 2048, /* its sums go one after another; the portable kernel settles longer ones */
    CONVERTED_AT_ONCE = 512
};

typedef struct conversion {
    int64_t from_bytes, to_bytes;
    int stage_count;
    cpu_row_kernel *stages[CPU_MAX_STAGES];
} conversion;

typedef struct filter_job {
    const cpu_device *device;
    const cpu_filter_kernels *kernels;
    gpumat_filter_descriptor descriptor;
    conversion reading, writing;
    char *output, *input, *taps, *workspace;
    int64_t strip_columns, strips, band_rows, bands, tile_count;
    int64_t line_bytes, ring_lines, worker_bytes;
    uint32_t threads;
    bool streams;
} filter_job;

/* A worker's memory is a ring for each tap of the depth, and then these. */
enum { UPPER_SUMS, LOWER_SUMS, UPPER_MIDDLE, LOWER_MIDDLE, SPARE_LINES };

typedef struct tile {
    int64_t image, layer, top, left, columns;
    char *spare, *rings;
} tile;

static void convert(const conversion *c, char *to, const char *from, int64_t count)
{
    if (c->stage_count == 0) {
        memcpy(to, from, (size_t)(count * c->to_bytes));
        return;
    }
    alignas(CPU_LINE_BYTES) uint64_t between[2][CONVERTED_AT_ONCE];
    for (int64_t done = 0; done < count; done += CONVERTED_AT_ONCE) {
        const void *source = from + done * c->from_bytes;
        for (int i = 0; i < c->stage_count; i++) {
            void *target = i + 1 < c->stage_count ? (char *)between[i] : to + done * c->to_bytes;
            c->stages[i](target, source, NULL, cpu_min(CONVERTED_AT_ONCE, count - done));
            source = target;
        }
    }
}

/* Loads the columns [begin, end) of a row, which is NULL if it is all the constant. */
static void load_columns(const filter_job *job, char *to, const char *row, int64_t begin,
                         int64_t end)
{
    const gpumat_filter_descriptor *d = &job->descriptor;
    const int64_t extent = d->columns.inputs;
    for (int64_t column = begin, count; column < end; column += count) {
        const int64_t at = row ? gpumat_edge_position(d->edge, column, extent) : -1;
        if (at < 0) {
            count = (row && column < 0 ? cpu_min(end, 0) : end) - column;
            job->kernels->fill(to, d->constant, count * d->channels);
        } else {
            count = at == column ? cpu_min(end, extent) - column : 1;
            convert(&job->reading, to, row + at * d->channels * job->reading.from_bytes,
                    count * d->channels);
        }
        to += count * d->channels * job->reading.to_bytes;
    }
    memset(to, 0, CPU_LINE_BYTES);
}

/* Lines are numbered from the first that the tile reaches. */
static char *line_of(const filter_job *job, const tile *t, int64_t layer, int64_t slot)
{
    return t->rings + (layer * job->ring_lines + slot) * job->line_bytes;
}

static void load_lines(const filter_job *job, const tile *t, int64_t number)
{
    const gpumat_filter_descriptor *d = &job->descriptor;
    const int64_t y =
        gpumat_edge_position(d->edge, t->top + number - d->rows.before, d->rows.inputs);
    const int64_t begin = t->left - d->columns.before;
    for (int64_t layer = 0; layer < d->depth.taps; layer++) {
        const int64_t z =
            gpumat_edge_position(d->edge, t->layer + layer - d->depth.before, d->depth.inputs);
        const int64_t at =
            t->image * d->batch.input_elems + z * d->depth.input_elems + y * d->rows.input_elems;
        load_columns(job, line_of(job, t, layer, number % job->ring_lines),
                     y < 0 || z < 0 ? NULL : job->input + at * job->reading.from_bytes, begin,
                     begin + t->columns + d->columns.taps - 1);
    }
}

/* Sums one row of the tile, or two, into the spare lines. */
static void sum_rows(const filter_job *job, const tile *t, int64_t row, bool is_pair)
{
    const gpumat_filter_descriptor *d = &job->descriptor;
    char *spare[SPARE_LINES], *lines[MOST_TAPS + 1];
    for (int64_t i = 0; i < SPARE_LINES; i++)
        spare[i] = is_pair || i % 2 == 0 ? t->spare + i * job->line_bytes : NULL;
    cpu_correlation c = {.sums = {spare[UPPER_SUMS], spare[LOWER_SUMS]},
                         .rows = lines,
                         .taps = job->taps,
                         .down = d->rows.taps,
                         .across = d->columns.taps,
                         .step = d->channels,
                         .count = t->columns * d->channels};
    for (int64_t layer = 0; layer < d->depth.taps; layer++) {
        for (int64_t y = 0, slot = row % job->ring_lines; y < job->ring_lines; y++) {
            lines[y] = line_of(job, t, layer, slot);
            if (++slot == job->ring_lines) slot = 0;
        }
        if (d->is_separable) {
            cpu_correlation down = c;
            down.sums[0] = spare[UPPER_MIDDLE], down.sums[1] = spare[LOWER_MIDDLE];
            down.count += (c.across - 1) * c.step;
            down.across = 1;
            job->kernels->correlate(&down);
            c.rows = spare + UPPER_MIDDLE;
            c.taps += c.down * job->kernels->real_bytes;
            c.down = 1;
        }
        job->kernels->correlate(&c);
        c.taps += c.down * c.across * job->kernels->real_bytes;
        c.accumulates = true;
    }
}

static void store_row(const filter_job *job, const tile *t, int64_t row, char *sums)
{
    const gpumat_filter_descriptor *d = &job->descriptor;
    const int64_t count = t->columns * d->channels;
    const int64_t at = t->image * d->batch.output_elems + t->layer * d->depth.output_elems +
                       (t->top + row) * d->rows.output_elems + t->left * d->channels;
    char *to = job->output + at * job->writing.to_bytes;
    if (d->rounds) job->kernels->round(sums, count);
    if (job->streams)
        cpu_moves(job->device->simd)->stream(to, sums, count * job->writing.to_bytes);
    else
        convert(&job->writing, to, sums, count);
}

static void filter_tile(const filter_job *job, const tile *t)
{
    const gpumat_filter_axis *rows = &job->descriptor.rows;
    const int64_t height = cpu_min(job->band_rows, rows->outputs - t->top);
    for (int64_t row = 0, loaded = 0; row < height; row += 2) {
        const bool is_pair = row + 1 < height;
        while (loaded < row + is_pair + rows->taps) load_lines(job, t, loaded++);
        sum_rows(job, t, row, is_pair);
        store_row(job, t, row, t->spare + UPPER_SUMS * job->line_bytes);
        if (is_pair) store_row(job, t, row + 1, t->spare + LOWER_SUMS * job->line_bytes);
    }
}

static void run_tiles(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const filter_job *job = context;
    const gpumat_filter_descriptor *d = &job->descriptor;
    tile t = {.spare = job->workspace + worker * job->worker_bytes};
    t.rings = t.spare + SPARE_LINES * job->line_bytes;
    for (int64_t index = begin; index < end; index++) {
        const int64_t band = index / job->strips, plane = band / job->bands;
        t.image = plane / d->depth.outputs;
        t.layer = plane % d->depth.outputs;
        t.top = band % job->bands * job->band_rows;
        t.left = index % job->strips * job->strip_columns;
        t.columns = cpu_min(job->strip_columns, d->columns.outputs - t.left);
        filter_tile(job, &t);
    }
    if (job->streams) cpu_moves(job->device->simd)->fence();
}

static void run_job(void *context)
{
    filter_job *job = context;
    cpu_parallel_for(job->threads, job->tile_count,
                     cpu_divide_up(job->tile_count, 32 * (int64_t)job->threads), run_tiles, job);
}

static conversion find_conversion(const cpu_device *device, gpumat_dtype from, gpumat_dtype to)
{
    conversion c = {.from_bytes = gpumat_dtype_bits(from) / 8,
                    .to_bytes = gpumat_dtype_bits(to) / 8};
    c.stage_count = cpu_casts(device->simd)->find(from, to, c.stages);
    return c;
}

static double taps_of(const gpumat_filter_descriptor *d)
{
    if (d->is_separable) return (double)(d->rows.taps + d->columns.taps);
    return (double)d->depth.taps * (double)d->rows.taps * (double)d->columns.taps;
}

/* All but the addresses. */
static filter_job describe_job(const cpu_device *device, const gpumat_filter_descriptor *d)
{
    filter_job job = {.device = device,
                      .kernels = d->dtype == GPUMAT_F64 ? cpu_filter_f64(device->simd)
                                                        : cpu_filter_f32(device->simd),
                      .descriptor = *d,
                      .reading = find_conversion(device, d->input_dtype, d->dtype),
                      .writing = find_conversion(device, d->dtype, d->output_dtype),
                      .ring_lines = d->rows.taps + 1};
    const int64_t column_bytes = d->channels * job.kernels->real_bytes;
    const int64_t planes = d->batch.outputs * d->depth.outputs;
    const int64_t count = planes * d->rows.outputs * d->columns.outputs * d->channels;
    job.threads = cpu_threads_for(device->threads, (double)count * (0.3 + 0.015 * taps_of(d)));
    job.streams = job.writing.stage_count == 0 && count * job.writing.to_bytes >= STREAMED_BYTES &&
                  d->columns.outputs * column_bytes >= STRIP_BYTES / 8;

    job.strip_columns = cpu_min(d->columns.outputs, cpu_divide_up(STRIP_BYTES, column_bytes));
    job.strips = cpu_divide_up(d->columns.outputs, job.strip_columns);
    const int64_t shares = cpu_divide_up(job.threads, planes * job.strips);
    job.band_rows = cpu_min(cpu_max(BAND_ROWS, 8 * d->rows.taps),
                            cpu_round_up(cpu_divide_up(d->rows.outputs, shares), 2));
    job.bands = cpu_divide_up(d->rows.outputs, job.band_rows);
    job.tile_count = planes * job.bands * job.strips;
    job.threads = (uint32_t)cpu_min(job.threads, job.tile_count);

    /* An odd count of cache lines keeps a column's pixels in different sets. */
    const int64_t reach_bytes = (job.strip_columns + d->columns.taps - 1) * column_bytes;
    job.line_bytes = ((cpu_divide_up(reach_bytes, CPU_LINE_BYTES) + 1) | 1) * CPU_LINE_BYTES;
    job.worker_bytes = (SPARE_LINES + d->depth.taps * job.ring_lines) * job.line_bytes;
    return job;
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    filter_job job = describe_job(device, call->descriptor);
    job.output = cpu_pointer(call->operands[0]);
    job.input = cpu_pointer(call->operands[1]);
    job.taps = cpu_pointer(call->operands[2]);
    job.workspace = cpu_pointer(call->workspace);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_filter(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_filter_descriptor *d = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *d) || d->edge > GPUMAT_EDGE_WRAP ||
        !gpumat_dtype_is_number(d->input_dtype) || !gpumat_dtype_is_number(d->output_dtype))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the filter has a type or option that is newer than this plugin");
    if (d->dtype != GPUMAT_F32 && d->dtype != GPUMAT_F64)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the sums are not real");
    if (taps_of(d) > MOST_TAPS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the filter is too long for plain sums");
    const filter_job job = describe_job(device, d);
    route->name = "simd, direct";
    route->workspace_bytes = (uint64_t)(job.threads * job.worker_bytes);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_filter, GPUMAT_OP_FILTER)
