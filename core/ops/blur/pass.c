#include "ops/blur/pass.h"

#include "array/arena.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "runtime/route.h"

enum {
    SPAN = 64, /* this and a tile's rows are as in blur.gk */
    TILE_COLUMN_BYTES = 128,
    SECTOR_COLUMNS = 8, /* tiles start on a multiple, so that no two write to one sector */
    SHORT_RUN = 32
};

static const char *instance_for(gpumat_dtype dtype)
{
    return dtype == GPUMAT_F64 ? "ops/blur/blur.gk REAL_BYTES=8" : "ops/blur/blur.gk REAL_BYTES=4";
}

/* A short window is one run, and needs no totals. */
static int64_t choose_run(int64_t radius)
{
    const int64_t window = 2 * radius + 1;
    if (window < 2 * SHORT_RUN) return window;
    int64_t run = SHORT_RUN;
    while (run < window / run) run *= 2;
    return run;
}

static gpumat_status launch_tiles(gpumat_stream *stream, const gpumat_blur_descriptor *d,
                                  const gpumat_array *source, const gpumat_array *target)
{
    const int64_t height = TILE_COLUMN_BYTES / (int64_t)target->item_bytes;
    const int64_t width = (SPAN - 2 * d->column_radius) / SECTOR_COLUMNS * SECTOR_COLUMNS;
    const int64_t row_radius = max_i64(d->row_radius, 1); /* it is 0 only if there is one row */
    return builtin_launch(
        stream, instance_for(d->dtype), "blur_tiles",
        GPUMAT_SHAPE(d->planes, divide_up(d->rows, height), divide_up(d->columns, width)),
        GPUMAT_ARGS(target, source, width, row_radius, d->column_radius, (bool)d->rounds));
}

static gpumat_status launch_runs(gpumat_stream *stream, const gpumat_blur_descriptor *d,
                                 const gpumat_array *source, const gpumat_array *target)
{
    const char *instance = instance_for(d->dtype);
    const int64_t radius = d->row_radius, run = d->run_rows, whole = (2 * radius + 1) / run;
    workspace_arena arena = {.stream = stream, .operation = "blur"};
    gpumat_array totals = *source; /* unread, unless a box spans whole runs */
    gpumat_status status = GPUMAT_OK;
    if (whole > 1) {
        const gpumat_shape shape =
            GPUMAT_SHAPE(d->planes, divide_up(d->rows + radius, run), d->columns);
        GPUMAT_TRY(arena_array(&arena, d->dtype,
                               GPUMAT_SHAPE(d->planes, 2 * shape.extent[1], d->columns), &totals));
        status = builtin_launch(stream, instance, "total_runs", shape,
                                GPUMAT_ARGS(&totals, source, radius, run));
    }
    if (status == GPUMAT_OK)
        status = builtin_launch(
            stream, instance, "blur_runs",
            GPUMAT_SHAPE(d->planes, divide_up(d->rows, run), d->columns),
            GPUMAT_ARGS(target, source, &totals, radius, run, whole, (bool)d->rounds));
    return arena_release(&arena, status);
}

gpumat_status blur_pass(gpumat_stream *stream, const gpumat_array *source, blur_box box,
                        const gpumat_array *target)
{
    const gpumat_blur_descriptor descriptor = {
        .size_bytes = sizeof descriptor,
        .dtype = target->dtype,
        .planes = target->shape.extent[0],
        .rows = target->shape.extent[1],
        .columns = target->shape.extent[2],
        .plane_stride_elems = {target->stride[0], source->stride[0]},
        .row_stride_elems = {target->stride[1], source->stride[1]},
        .row_radius = box.row_radius,
        .column_radius = box.column_radius,
        .run_rows = choose_run(box.row_radius),
        .rounds = box.rounds};
    const stream_command *command = ROUTE_COMMAND("blur", descriptor, array_operand(target, true),
                                                  array_operand(source, false));
    bool taken;
    GPUMAT_TRY(route_try(stream, GPUMAT_OP_BLUR, command, &taken));
    if (taken) return GPUMAT_OK;
    return (box.column_radius > 0 ? launch_tiles : launch_runs)(stream, &descriptor, source,
                                                                target);
}
