/* One axis at a time, by Stockham's passes between two work arrays. The first and last passes also
 * do what real transforms and Bluestein's algorithm add. */
#include "ops/fft/portable.h"

#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "ops/fft/passes.h"

#include <inttypes.h>

static gpumat_array slice(const gpumat_array *flat, int64_t start, int64_t count)
{
    gpumat_array part = *flat;
    axes_narrow(&part, 0, start, count);
    return part;
}

/* The start of an array's memory, as elements of another type. */
static gpumat_array retyped(gpumat_array flat, gpumat_dtype dtype, int64_t count)
{
    flat.dtype = dtype;
    flat.item_bytes = gpumat_dtype_bytes(dtype);
    flat.shape.extent[0] = count;
    return flat;
}

/* ---- Tables ---- */

/* An axis, and where its tables start. For each pass they hold what tabulate_pass makes, and then
 * for a convolution the filter's conjugated spectrum and the chirp. */
typedef struct axis_plan {
    gpumat_fft_axis axis;
    fft_passes passes;
    int64_t pass_tables[FFT_MOST_PASSES], filter, chirp, tables_end;
} axis_plan;

static bool is_convolution(const axis_plan *plan)
{
    return plan->passes.length != plan->axis.length;
}

/* With room to spare, so that each table starts on 16 bytes. */
static int64_t room_for(int64_t count)
{
    return count + count % 2;
}

static int64_t twiddle_count(int64_t radix, int64_t done)
{
    return 2 * radix + (done > 1 ? radix * done : 0);
}

static axis_plan plan_axis(const gpumat_runtime *runtime, const gpumat_fft_descriptor *fft,
                           int32_t step, int64_t tables_start)
{
    axis_plan plan = {.axis = gpumat_fft_axis_at(fft, step)};
    plan.passes = fft_passes_choose(runtime, fft->dtype, &plan.axis);
    int64_t at = tables_start, done = 1;
    for (int32_t i = 0; i < plan.passes.count; done *= plan.passes.radices[i++]) {
        plan.pass_tables[i] = at;
        at += room_for(plan.passes.radices[i]) +
              room_for(twiddle_count(plan.passes.radices[i], done));
    }
    plan.filter = at;
    plan.chirp = plan.filter + (is_convolution(&plan) ? plan.passes.length : 0);
    plan.tables_end = plan.chirp + (is_convolution(&plan) ? room_for(plan.axis.length) : 0);
    return plan;
}

gpumat_status fft_portable_create(workspace_arena *arena, const gpumat_fft_descriptor *fft,
                                  fft_workspace *out_room)
{
    int64_t table_count = 0, work_count = 0, pass_count = 0;
    for (int32_t step = 0; step < fft->rank; step++) {
        const int64_t n = gpumat_fft_axis_at(fft, step).length;
        if (n > UINT32_MAX) /* the chirp squares an index */
            return fail_with(GPUMAT_UNSUPPORTED,
                             "fft: an axis has %" PRId64 " points, past the limit of %" PRIu32, n,
                             UINT32_MAX);
        const axis_plan plan = plan_axis(arena->stream->runtime, fft, step, table_count);
        int64_t count;
        if (!checked_multiply(plan.axis.outer * plan.axis.inner, plan.passes.length, &count))
            return fail_with(GPUMAT_OVERFLOW, "fft: the workspace's size overflows 64 bits");
        work_count = max_i64(work_count, count);
        table_count = plan.tables_end;
        pass_count += plan.passes.count * (is_convolution(&plan) ? 2 : 1);
    }
    for (int64_t i = 0; i < min_i64(pass_count - 1, 2); i++)
        GPUMAT_TRY(arena_array(arena, fft->dtype, GPUMAT_SHAPE(work_count), &out_room->work[i]));
    return arena_array(arena, fft->dtype, GPUMAT_SHAPE(table_count), &out_room->tables);
}

/* ---- Passes ---- */

/* Lines on their way from the source, through the work arrays by turns, to the target. */
typedef struct chain {
    gpumat_stream *stream;
    const gpumat_fft_descriptor *fft;
    const fft_workspace *room;
    const gpumat_array *data, *target;
    double scale; /* that is still to be applied */
} chain;

typedef struct pass_tables {
    gpumat_array positions, twiddles;
} pass_tables;

static pass_tables tables_of(const chain *c, const axis_plan *plan, int32_t index,
                             const fft_pass *pass)
{
    const int64_t start = plan->pass_tables[index];
    return (pass_tables){retyped(slice(&c->room->tables, start, 1), GPUMAT_I32, pass->radix),
                         slice(&c->room->tables, start + room_for(pass->radix),
                               twiddle_count(pass->radix, pass->done))};
}

static const char *instance_of(const chain *c)
{
    return c->fft->dtype == GPUMAT_COMPLEX128 ? "ops/fft/pass.gk BITS=64"
                                              : "ops/fft/pass.gk BITS=32";
}

static gpumat_status launch(const chain *c, const char *kernel, int64_t count, gpumat_args args)
{
    return builtin_launch(c->stream, instance_of(c), kernel, GPUMAT_SHAPE(count), args);
}

/* The lines before or after a transform, as `source` and `target` in pass.gk. */
typedef struct lines {
    int64_t length;
    const gpumat_array *factors; /* NULL for none */
    bool is_hermitian;
} lines;

static gpumat_status launch_pass(const chain *c, const axis_plan *plan, int32_t index,
                                 const fft_pass *pass, const gpumat_array *source, lines from,
                                 lines to)
{
    const pass_tables tables = tables_of(c, plan, index, pass);
    const gpumat_array none = slice(&c->room->tables, 0, 0), *target = c->data;
    const gpumat_array no_reals = retyped(none, gpumat_dtype_part(none.dtype), 0);
    const gpumat_array own_twiddles =
        slice(&tables.twiddles, 2 * pass->radix, tables.twiddles.shape.extent[0] - 2 * pass->radix);
    const bool from_real = source->dtype != none.dtype, to_real = target->dtype != none.dtype;
    const int64_t groups = divide_up(pass->columns, 1 << pass->width_bits);
    const gpumat_args args =
        GPUMAT_ARGS(GPUMAT_VALUE(*pass),
                    GPUMAT_STRUCT(to_real ? &none : target, to_real ? target : &no_reals,
                                  to.factors ? to.factors : &none),
                    GPUMAT_STRUCT(from_real ? &none : source, from_real ? source : &no_reals,
                                  from.factors ? from.factors : &own_twiddles),
                    &tables.twiddles, &tables.positions, target == c->target ? c->scale : 1);
    if (!plan->passes.is_tailored) return launch(c, "transform_columns", groups, args);
    return builtin_launch_tailored(c->stream, "transform_columns", GPUMAT_SHAPE(groups), args,
                                   "%s TILE_BYTES=%d FIXED=%s READS=%d WRITES=%d", instance_of(c),
                                   plan->passes.tile_bytes, fft_pass_spell(pass).text,
                                   from_real + (from.factors ? 2 : 0),
                                   to_real + (to.factors ? 2 : 0));
}

/* A lone pass has read a tile's lines before it writes them, so it may work in place. */
static gpumat_status run_passes(chain *c, const axis_plan *plan, lines from, lines to, int32_t sign,
                                bool is_last)
{
    const lines between = {.length = plan->passes.length};
    const gpumat_array *work = c->room->work;
    for (int32_t i = 0; i < plan->passes.count; i++) {
        const bool ends = i == plan->passes.count - 1;
        const lines before = i == 0 ? from : between, after = ends ? to : between;
        fft_pass pass =
            fft_pass_at(c->stream->runtime, c->fft->dtype, &plan->axis, &plan->passes, i);
        pass.from_length = before.length;
        pass.to_length = after.length;
        pass.is_hermitian = before.is_hermitian;
        pass.sign = sign;
        fft_pass_take_scale(&pass, &c->scale);

        const gpumat_array *source = c->data;
        c->data = is_last && ends ? c->target : source == work ? work + 1 : work;
        GPUMAT_TRY(launch_pass(c, plan, i, &pass, source, before, after));
    }
    return GPUMAT_OK;
}

static gpumat_status transform(chain *c, const axis_plan *plan, bool is_last)
{
    const int32_t sign = gpumat_fft_is_inverse(c->fft) ? -1 : 1;
    const int64_t n = plan->axis.length, padded = plan->passes.length;
    lines from = {.length = n, .is_hermitian = plan->axis.kind == GPUMAT_FFT_TO_REAL};
    lines to = {.length = plan->axis.kind == GPUMAT_FFT_FROM_REAL ? n / 2 + 1 : n};
    if (!is_convolution(plan)) return run_passes(c, plan, from, to, sign, is_last);

    const gpumat_array chirp = slice(&c->room->tables, plan->chirp, n);
    const gpumat_array filter = slice(&c->room->tables, plan->filter, padded);
    from.factors = to.factors = &chirp;
    GPUMAT_TRY(
        run_passes(c, plan, from, (lines){.length = padded, .factors = &filter}, sign, false));
    return run_passes(c, plan, (lines){.length = padded}, to, -sign, is_last);
}

static gpumat_status tabulate_axis(chain c, axis_plan plan)
{
    for (int32_t i = 0; i < plan.passes.count; i++) {
        const fft_pass pass =
            fft_pass_at(c.stream->runtime, c.fft->dtype, &plan.axis, &plan.passes, i);
        const pass_tables tables = tables_of(&c, &plan, i, &pass);
        GPUMAT_TRY(launch(&c, "tabulate_pass", tables.twiddles.shape.extent[0],
                          GPUMAT_ARGS(GPUMAT_VALUE(pass), &tables.twiddles, &tables.positions)));
    }
    if (!is_convolution(&plan)) return GPUMAT_OK;

    const int64_t n = plan.axis.length, padded = plan.passes.length;
    const gpumat_array chirp = slice(&c.room->tables, plan.chirp, n);
    const gpumat_array filter = slice(&c.room->tables, plan.filter, padded);
    GPUMAT_TRY(launch(&c, "tabulate_chirp", n, GPUMAT_ARGS(&chirp, n)));
    GPUMAT_TRY(launch(&c, "tabulate_chirp", padded, GPUMAT_ARGS(&filter, n)));
    const lines whole = {.length = padded};
    plan.axis.outer = plan.axis.inner = 1;
    plan.passes.is_tailored = plan.passes.tile_bytes != FFT_TILE_BYTES; /* one line repays none */
    c.data = c.target = &filter;
    c.scale = 1 / (double)padded;
    return run_passes(&c, &plan, whole, whole, -1, true);
}

gpumat_status fft_portable_tabulate(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                                    const fft_workspace *room)
{
    axis_plan plan = {0};
    for (int32_t step = 0; step < fft->rank; step++) {
        plan = plan_axis(stream->runtime, fft, step, plan.tables_end);
        GPUMAT_TRY(tabulate_axis((chain){.stream = stream, .fft = fft, .room = room}, plan));
    }
    return GPUMAT_OK;
}

gpumat_status fft_portable_queue(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                                 const fft_workspace *room, const gpumat_array *source,
                                 const gpumat_array *target)
{
    chain c = {stream, fft, room, source, target, fft->scale};
    axis_plan plan = {0};
    for (int32_t step = 0; step < fft->rank; step++) {
        plan = plan_axis(stream->runtime, fft, step, plan.tables_end);
        GPUMAT_TRY(transform(&c, &plan, step == fft->rank - 1));
    }
    return GPUMAT_OK;
}
