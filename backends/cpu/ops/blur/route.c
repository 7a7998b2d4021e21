/* Box blur, by tiles: a band of rows in a strip of columns. A small box is summed directly, down
 * and then across. A pass down the columns alone goes by runs, as core/ops/blur/blur.gk does. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "ops/blur/kernels.h"
#include "ops/elementwise/kernels.h"
#include "pool.h"
#include "range.h"
#include "registry.h"
#include "stream.h"
#include "thread.h"

#include <gpumat/routes/blur.h>

#include <float.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    BAND_ROWS = 64,
    BOX_STRIP_BYTES = 16 << 10,
    RUN_STRIP_BYTES = 4 << 10,
    MARGIN_BYTES = GPUMAT_BLUR_SMALL_RADIUS * sizeof(double),
    LONGEST_RUN = 512, /* its sums go one after another; the portable kernel settles longer ones */
    HEADROOM = 20,     /* bits, for the largest window that those runs make */
    FEWEST_COLUMNS = 8 /* with fewer, a call for each row is slower than the portable kernel */
};

typedef struct images {
    char *data;
    int64_t rows, plane_bytes, row_bytes;
} images;

typedef struct blur_job {
    const cpu_device *device;
    const cpu_blur_kernels *kernels;
    gpumat_blur_descriptor descriptor;
    images target, source, totals;
} blur_job;

typedef struct tile {
    int64_t plane, band, left, columns;
} tile;

typedef struct tiling {
    const blur_job *job;
    void (*work)(const blur_job *job, tile t);
    int64_t bands, strips, strip_columns;
} tiling;

static char *row_of(const blur_job *job, const images *of, tile t, int64_t row)
{
    return of->data + t.plane * of->plane_bytes + row * of->row_bytes +
           t.left * job->kernels->item_bytes;
}

/* Sums those of the rows [begin, end) that exist. */
static void sum_down(const blur_job *job, char *sums, const images *of, tile t, int64_t begin,
                     int64_t end)
{
    begin = cpu_max(begin, 0);
    const int64_t rows = cpu_min(end, of->rows) - begin;
    job->kernels->sum_rows(sums, row_of(job, of, t, rows > 0 ? begin : 0), of->row_bytes, rows,
                           t.columns);
}

static int64_t inside(int64_t position, int64_t radius, int64_t extent)
{
    return cpu_min(position, radius) + cpu_min(extent - 1 - position, radius) + 1;
}

/* The columns that have a whole window share a divisor. The others go one by one. */
static void divide_row(const blur_job *job, tile t, int64_t row, const char *sums, char *means)
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    const int64_t height = inside(row, d->row_radius, d->rows), radius = d->column_radius;
    for (int64_t done = 0, length; done < t.columns; done += length) {
        const int64_t column = t.left + done, at = done * job->kernels->item_bytes;
        const int64_t whole = column < radius ? 0 : d->columns - radius - column;
        length = cpu_min(cpu_max(whole, 1), t.columns - done);
        job->kernels->divide(means + at, sums + at, height * inside(column, radius, d->columns),
                             d->rounds, length);
    }
}

static void blur_box(const blur_job *job, tile t)
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    const int64_t item_bytes = job->kernels->item_bytes, radius = d->column_radius;
    alignas(CPU_LINE_BYTES) char padded[BOX_STRIP_BYTES + 2 * MARGIN_BYTES], sums[BOX_STRIP_BYTES];
    const cpu_move_kernels *moves = cpu_moves(job->device->simd);
    const bool streams =
        cpu_should_stream(job->device, 2 * d->planes * d->rows * d->columns * item_bytes);
    char *down = padded + MARGIN_BYTES;
    memset(padded, 0, MARGIN_BYTES);
    memset(down + t.columns * item_bytes, 0, MARGIN_BYTES);

    tile wide = t;
    wide.left = cpu_max(t.left - radius, 0);
    wide.columns = cpu_min(t.left + t.columns + radius, d->columns) - wide.left;
    for (int64_t row = t.band * BAND_ROWS; row < cpu_min((t.band + 1) * BAND_ROWS, d->rows);
         row++) {
        sum_down(job, down + (wide.left - t.left) * item_bytes, &job->source, wide,
                 row - d->row_radius, row + d->row_radius + 1);
        job->kernels->sum_rows(sums, down - radius * item_bytes, item_bytes, 2 * radius + 1,
                               t.columns);
        char *means = row_of(job, &job->target, t, row);
        divide_row(job, t, row, sums, streams ? sums : means);
        if (streams) moves->stream(means, sums, t.columns * item_bytes);
    }
    if (streams) moves->fence();
}

static void total_run(const blur_job *job, tile t)
{
    const int64_t run = job->descriptor.run_rows, top = t.band * run - job->descriptor.row_radius;
    sum_down(job, row_of(job, &job->totals, t, t.band), &job->source, t, top, top + run);
}

static void blur_run(const blur_job *job, tile t)
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    const int64_t radius = d->row_radius, run = d->run_rows, whole = (2 * radius + 1) / run;
    const int64_t first = t.band * run, last = cpu_min(first + run, d->rows) - 1;
    const images *source = &job->source;
    cpu_row_kernel *add = cpu_adds(job->device->simd)->by_dtype[d->dtype];
    alignas(CPU_LINE_BYTES) char middle[RUN_STRIP_BYTES], stretch[RUN_STRIP_BYTES],
        sums[RUN_STRIP_BYTES];

    /* Above the image the ends stop growing, so those rows share the last one written. */
    const int64_t highest = cpu_min(cpu_max(first, radius), last);
    char *end = row_of(job, &job->target, t, last);
    sum_down(job, end, source, t, last - radius, first + run - radius);
    for (int64_t row = last - 1; row >= highest; row--, end -= job->target.row_bytes)
        add(end - job->target.row_bytes, end, row_of(job, source, t, row - radius), t.columns);

    if (whole > 1) sum_down(job, middle, &job->totals, t, t.band + 1, t.band + whole);
    sum_down(job, stretch, source, t, first + whole * run - radius, first + radius + 1);
    for (int64_t row = first; row <= last; row++) {
        add(sums, row_of(job, &job->target, t, cpu_max(row, highest)), stretch, t.columns);
        if (whole > 1) add(sums, sums, middle, t.columns);
        divide_row(job, t, row, sums, row_of(job, &job->target, t, row));
        if (row < last && row + radius + 1 < d->rows)
            add(stretch, stretch, row_of(job, source, t, row + radius + 1), t.columns);
    }
}

static void run_tiles(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const tiling *tiles = context;
    for (int64_t index = begin; index < end; index++) {
        const int64_t band = index / tiles->strips,
                      left = index % tiles->strips * tiles->strip_columns;
        const int64_t columns =
            cpu_min(tiles->strip_columns, tiles->job->descriptor.columns - left);
        tiles->work(tiles->job, (tile){band / tiles->bands, band % tiles->bands, left, columns});
    }
}

static void for_each_tile(const blur_job *job, int64_t bands, int64_t strip_bytes,
                          void (*work)(const blur_job *job, tile t))
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    const int64_t strip_columns = strip_bytes / job->kernels->item_bytes;
    tiling tiles = {job, work, bands, cpu_divide_up(d->columns, strip_columns), strip_columns};
    const double work_ns = 0.5 * (double)(d->planes * d->rows * d->columns);
    cpu_parallel_for(cpu_threads_for(job->device->threads, work_ns),
                     d->planes * bands * tiles.strips, 1, run_tiles, &tiles);
}

static void blur(const blur_job *job)
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    if (d->column_radius > 0) {
        for_each_tile(job, cpu_divide_up(d->rows, BAND_ROWS), BOX_STRIP_BYTES, blur_box);
        return;
    }
    if (job->totals.rows > 0) for_each_tile(job, job->totals.rows, RUN_STRIP_BYTES, total_run);
    for_each_tile(job, cpu_divide_up(d->rows, d->run_rows), RUN_STRIP_BYTES, blur_run);
}

/* Rounding may have taken a mean past the largest float. */
static void scale_up(const blur_job *job, char *means)
{
    const bool is_single = job->descriptor.dtype == GPUMAT_F32;
    const double largest = is_single ? FLT_MAX : DBL_MAX;
    for (int64_t i = 0; i < job->descriptor.columns; i++) {
        double mean = is_single ? ((float *)means)[i] : ((double *)means)[i];
        if (isfinite(mean)) mean = fmin(fmax(mean * (1 << HEADROOM), -largest), largest);
        if (job->descriptor.rounds) mean = rint(mean);
        if (is_single)
            ((float *)means)[i] = (float)mean;
        else
            ((double *)means)[i] = mean;
    }
}

/* A plane at a time, from a copy that is scaled down. With no memory for that, infinities stand. */
static void blur_again(const blur_job *job)
{
    const gpumat_blur_descriptor *d = &job->descriptor;
    const int64_t item_bytes = job->kernels->item_bytes, row_bytes = d->columns * item_bytes;
    blur_job one = *job;
    one.descriptor.planes = 1;
    one.descriptor.rounds = false;
    one.source = (images){malloc((size_t)(d->rows * row_bytes)), d->rows, 0, row_bytes};
    for (tile t = {0}; one.source.data && t.plane < d->planes; t.plane++) {
        for (int64_t row = 0; row < d->rows; row++)
            cpu_scale_reals(one.source.data + row * row_bytes, row_of(job, &job->source, t, row),
                            row_bytes, item_bytes, -HEADROOM);
        one.target.data = row_of(job, &job->target, t, 0);
        blur(&one);
        for (int64_t row = 0; row < d->rows; row++)
            scale_up(job, row_of(job, &job->target, t, row));
    }
    free(one.source.data);
}

static void run_job(void *job)
{
    const uint32_t callers_flags = cpu_swap_range_flags(0);
    blur(job);
    if (cpu_swap_range_flags(callers_flags) & CPU_OVERFLOWED) blur_again(job);
}

/* All but the addresses. */
static blur_job describe_job(const cpu_device *device, const gpumat_blur_descriptor *d)
{
    const cpu_blur_kernels *kernels =
        d->dtype == GPUMAT_F64 ? cpu_blur_f64(device->simd) : cpu_blur_f32(device->simd);
    const int64_t item = kernels->item_bytes;
    const bool has_totals = 2 * d->row_radius + 1 >= 2 * d->run_rows;
    const int64_t runs = has_totals ? cpu_divide_up(d->rows + d->row_radius, d->run_rows) : 0;
    return (blur_job){
        .device = device,
        .kernels = kernels,
        .descriptor = *d,
        .target = {NULL, d->rows, d->plane_stride_elems[0] * item, d->row_stride_elems[0] * item},
        .source = {NULL, d->rows, d->plane_stride_elems[1] * item, d->row_stride_elems[1] * item},
        .totals = {NULL, runs, runs * d->columns * item, d->columns * item}};
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    blur_job job = describe_job(device, call->descriptor);
    job.target.data = cpu_pointer(call->operands[0]);
    job.source.data = cpu_pointer(call->operands[1]);
    job.totals.data = cpu_pointer(call->workspace);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_blur(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_blur_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        (known->dtype != GPUMAT_F32 && known->dtype != GPUMAT_F64))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the blur has a type or option that is newer than this plugin");
    if (known->column_radius == 0 && known->columns < FEWEST_COLUMNS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the rows are too short for vectors");
    if (known->run_rows > LONGEST_RUN)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the window is too long for plain sums");
    route->name = known->column_radius > 0 ? "simd, direct" : "simd, by runs";
    route->workspace_bytes =
        (uint64_t)(known->planes * describe_job(device, known).totals.plane_bytes);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_blur, GPUMAT_OP_BLUR)
