/* A pass by FFT. The padded input is cut into blocks that overlap by the filter's reach. Each is
 * convolved round a circle, and the outputs that did not wrap round are kept. */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/filter/pass.h"
#include "ops/pad/pad.h"

#include <gpumat/elementwise.h>
#include <gpumat/fft.h>

/* Costs, in direct multiply-adds: of a point's copies, of each doubling of a block, and of a call.
 */
enum { POINT_COST = 96, LEVEL_COST = 8, CALL_COST = 1 << 20 };

/* How an axis is cut. One with no taps has a block of one point for each position. */
typedef struct cut {
    int64_t count, length, step;
} cut;

/* The axes are the last of the pass's, and the rest are counted together as its batch. */
typedef struct blocking {
    int32_t rank, batch_rank;
    int64_t batch;
    cut cuts[GPUMAT_FILTER_MAX_AXES];
} blocking;

static int levels_of(int64_t length)
{
    return 63 - __builtin_clzll((uint64_t)length);
}

/* The cheapest of the lengths 2^n and 3 2^n, which every FFT does well. */
static cut cut_axis(int64_t outputs, int64_t taps)
{
    cut best = {outputs, 1, 1};
    double least = 0;
    for (int64_t length = 4; taps > 1 && length < INT64_MAX / 2;
         length += length & (length - 1) ? length / 3 : length / 2) {
        if (length < taps) continue;
        const cut tried = {divide_up(outputs, length - taps + 1), length, length - taps + 1};
        const double cost =
            (double)tried.count * (double)length * (POINT_COST + LEVEL_COST * levels_of(length));
        if (least == 0 || cost < least) best = tried, least = cost;
        if (tried.count == 1) break;
    }
    return best;
}

static blocking cut_pass(const filter_pass *pass)
{
    blocking b = {.rank = pass->request->taps.rank};
    b.batch_rank = pass->input.shape.rank - b.rank;
    b.batch = axes_count(&pass->input, 0, b.batch_rank);
    for (int32_t i = 0; i < b.rank; i++)
        b.cuts[i] = cut_axis(pass->output.shape.extent[b.batch_rank + i],
                             pass->filter.shape.extent[b.batch_rank + i]);
    return b;
}

double filter_fft_cost(const filter_pass *pass)
{
    const blocking b = cut_pass(pass);
    double blocks = (double)b.batch, points = 1, each = POINT_COST;
    for (int32_t i = 0; i < b.rank; i++) {
        blocks *= (double)b.cuts[i].count;
        points *= (double)b.cuts[i].length;
        each += LEVEL_COST * levels_of(b.cuts[i].length);
    }
    if (gpumat_dtype_is_complex(pass->request->dtype)) each *= 2;
    return CALL_COST + (blocks + 0.5) * points * each; /* the filter is transformed one way */
}

/* Sees a dense array of the pass's rank as [batch, blocks along each axis..., points along each
 * axis...], where a block has all its points, or else those of one step. */
static gpumat_array as_blocks(const blocking *b, const gpumat_array *dense, bool overlaps)
{
    gpumat_array view = *dense;
    view.shape = (gpumat_shape){1 + 2 * b->rank, {b->batch}};
    view.stride[0] = axes_count(dense, b->batch_rank, dense->shape.rank);
    for (int32_t i = 0; i < b->rank; i++) {
        const cut c = b->cuts[i];
        view.shape.extent[1 + i] = c.count;
        view.shape.extent[1 + b->rank + i] = overlaps ? c.length : c.step;
        view.stride[1 + i] = c.step * dense->stride[b->batch_rank + i];
        view.stride[1 + b->rank + i] = dense->stride[b->batch_rank + i];
    }
    return view;
}

static gpumat_array flattened(const gpumat_array *dense, gpumat_shape shape)
{
    gpumat_array view = *dense;
    view.shape = shape;
    axes_make_dense(&view);
    return view;
}

static gpumat_status pad_input(workspace_arena *arena, const filter_pass *pass, const blocking *b,
                               gpumat_array *out_padded)
{
    const gpumat_filter_options *options = &pass->request->options;
    gpumat_pad_options padding = {.edge = options->edge, .constant = GPUMAT_ARG(options->constant)};
    gpumat_shape shape = pass->input.shape;
    for (int32_t i = 0, axis = b->batch_rank; i < b->rank; i++, axis++) {
        shape.extent[axis] = (b->cuts[i].count - 1) * b->cuts[i].step + b->cuts[i].length;
        padding.before[axis] = pass->before[axis];
        padding.after[axis] =
            shape.extent[axis] - pass->before[axis] - pass->input.shape.extent[axis];
    }
    GPUMAT_TRY(arena_array(arena, pass->request->dtype, shape, out_padded));
    return pad_view(arena->stream, &pass->input, &padding, out_padded);
}

static gpumat_status pad_filter(workspace_arena *arena, const filter_pass *pass, const blocking *b,
                                gpumat_array *out_padded)
{
    const gpumat_array filter = axes_select(&pass->filter, b->batch_rank, 0);
    gpumat_pad_options padding = {.edge = GPUMAT_EDGE_CONSTANT};
    gpumat_shape shape = filter.shape;
    for (int32_t i = 0; i < b->rank; i++) {
        shape.extent[i] = b->cuts[i].length;
        padding.after[i] = shape.extent[i] - filter.shape.extent[i];
    }
    GPUMAT_TRY(arena_array(arena, pass->request->dtype, shape, out_padded));
    return pad_view(arena->stream, &filter, &padding, out_padded);
}

static gpumat_fft_options along_blocks(const blocking *b, bool is_inverse)
{
    gpumat_fft_options options = {.size_bytes = sizeof options, .inverse = is_inverse};
    for (int32_t i = 0; i < b->rank; i++)
        if (b->cuts[i].length > 1) options.axes[options.axis_count++] = i - b->rank;
    return options;
}

/* Complex points are transformed where they are. */
static gpumat_status transform(workspace_arena *arena, const blocking *b,
                               const gpumat_array *points, gpumat_array *out_spectra)
{
    const gpumat_fft_options options = along_blocks(b, false);
    *out_spectra = *points;
    if (!gpumat_dtype_is_complex(points->dtype)) {
        gpumat_shape shape = points->shape;
        int64_t *halved = &shape.extent[shape.rank + options.axes[options.axis_count - 1]];
        *halved = *halved / 2 + 1;
        const gpumat_dtype pair =
            points->dtype == GPUMAT_F64 ? GPUMAT_COMPLEX128 : GPUMAT_COMPLEX64;
        GPUMAT_TRY(arena_array(arena, pair, shape, out_spectra));
    }
    return gpumat_fft(arena->stream, points, &options, out_spectra);
}

static gpumat_status filter_blocks(workspace_arena *arena, const filter_pass *pass,
                                   const blocking *b, gpumat_array *blocks)
{
    gpumat_array filter, response, spectra;
    GPUMAT_TRY(pad_filter(arena, pass, b, &filter));
    GPUMAT_TRY(transform(arena, b, &filter, &response));
    GPUMAT_TRY(transform(arena, b, blocks, &spectra));

    const int64_t points = gpumat_array_count(&response);
    const gpumat_array line = flattened(&response, GPUMAT_SHAPE(points));
    const gpumat_array rows =
        flattened(&spectra, GPUMAT_SHAPE(gpumat_array_count(&spectra) / points, points));
    GPUMAT_TRY(builtin_launch(arena->stream, filter_steps_instance(blocks->dtype),
                              "multiply_spectra", rows.shape,
                              GPUMAT_ARGS(&rows, &line, pass->request->correlates)));
    const gpumat_fft_options back = along_blocks(b, true);
    return gpumat_fft(arena->stream, &spectra, &back, blocks);
}

/* Lays the good part of each block beside the others in `spare`, which has room for that. */
static gpumat_status join_blocks(const workspace_arena *arena, const filter_pass *pass,
                                 const blocking *b, gpumat_array blocks, const gpumat_array *spare)
{
    gpumat_array output = pass->output;
    gpumat_shape shape = output.shape;
    for (int32_t i = 0; i < b->rank; i++) {
        const cut c = b->cuts[i];
        axes_narrow(&blocks, 1 + b->rank + i, pass->request->correlates ? 0 : c.length - c.step,
                    c.step);
        shape.extent[b->batch_rank + i] = c.count * c.step;
    }
    gpumat_array joined = flattened(spare, shape);
    const gpumat_array places = as_blocks(b, &joined, false);
    GPUMAT_TRY(copy_view(arena->stream, arena->operation, &blocks, &places));
    if (gpumat_dtype_is_integral(output.dtype)) {
        const gpumat_array sums = flattened(&joined, GPUMAT_SHAPE(gpumat_array_count(&joined)));
        GPUMAT_TRY(builtin_launch(arena->stream, filter_steps_instance(sums.dtype), "round_sums",
                                  sums.shape, GPUMAT_ARGS(&sums)));
    }
    joined.shape = output.shape;
    return gpumat_cast(arena->stream, &joined, &output);
}

gpumat_status filter_by_fft(workspace_arena *arena, const filter_pass *pass)
{
    const blocking b = cut_pass(pass);
    gpumat_array padded;
    GPUMAT_TRY(pad_input(arena, pass, &b, &padded));
    gpumat_array blocks = as_blocks(&b, &padded, true);
    GPUMAT_TRY(copy_to_arena(arena, &blocks));
    GPUMAT_TRY(filter_blocks(arena, pass, &b, &blocks));
    return join_blocks(arena, pass, &b, blocks, &padded);
}
