#include "array/axes.h"
#include "array/operands.h"
#include "base/protect.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "elementwise/format.h"
#include "kernel/binding.h"
#include "ops/segments.h"
#include "ops/sort_rows/keys.h"
#include "ops/staged.h"
#include "runtime/fault.h"
#include "runtime/route.h"

#include <gpumat/histogram.h>
#include <gpumat/routes/histogram.h>

#include <float.h>
#include <math.h>

#define INSTANCE(file, is_wide)                                                                    \
    ((is_wide) ? "ops/histogram/" file " REAL_BYTES=8" : "ops/histogram/" file " REAL_BYTES=4")

/* ---- Counting. With no edges, it is a bincount. ---- */

static gpumat_status launch(gpumat_stream *stream, const gpumat_histogram_descriptor *work,
                            gpumat_array input, const gpumat_array *edges,
                            const gpumat_array *counts)
{
    const gpumat_array bytes = dense_as_words(&input, 1), halves = dense_as_words(counts, 4);
    const kernel_format format = format_erase(&input);
    const int64_t segment_length = choose_segment_length(stream->runtime, 1, work->count);
    const gpumat_shape extent = GPUMAT_SHAPE(divide_up(work->count, segment_length));
    const gpumat_arg tally =
        GPUMAT_STRUCT(GPUMAT_STRUCT(&bytes, format.part_bytes), GPUMAT_VALUE(format), work->count,
                      segment_length, work->bins, &halves);
    if (edges)
        return builtin_launch(stream, INSTANCE("histogram.gk", edges->dtype == GPUMAT_F64),
                              "count_bins", extent,
                              GPUMAT_ARGS(tally, work->low, work->scale, edges));
    return builtin_launch(
        stream, "ops/histogram/bincount.gk", "count_integers", extent,
        GPUMAT_ARGS(tally, GPUMAT_STRUCT(fault_record_arg(), work->fault_subject)));
}

static gpumat_status dispatch(const workspace_arena *arena, const gpumat_histogram_descriptor *work,
                              const gpumat_array *input, const gpumat_array *edges,
                              const gpumat_array *counts)
{
    const stream_command *command = ROUTE_COMMAND(
        arena->operation, *work, array_operand(counts, true), array_operand(input, false),
        edges ? array_operand(edges, false) : fault_operand());
    bool taken;
    GPUMAT_TRY(route_try(arena->stream, edges ? GPUMAT_OP_HISTOGRAM : GPUMAT_OP_BINCOUNT, command,
                         &taken));
    return taken ? GPUMAT_OK : launch(arena->stream, work, *input, edges, counts);
}

/* Fills in what the arrays say of the work. */
static gpumat_status tally(workspace_arena *arena, gpumat_histogram_descriptor work,
                           gpumat_array input, const gpumat_array *edges,
                           const gpumat_array *given_counts)
{
    if (gpumat_array_count(&input) == 0)
        return clear_view(arena->stream, arena->operation, given_counts);
    axes_simplify(&input, 1);
    const bool is_too_wide = edges && input.item_bytes > edges->item_bytes;
    GPUMAT_TRY(stage_input(arena, is_too_wide ? edges->dtype : input.dtype, &input));
    work.size_bytes = sizeof work;
    work.dtype = input.dtype;
    work.count = gpumat_array_count(&input);
    work.bins = given_counts->shape.extent[0];
    work.edge_dtype = edges ? edges->dtype : 0;

    staged_output counts;
    GPUMAT_TRY(stage_output(arena, given_counts, GPUMAT_I64, APART_FROM(&input, edges), &counts));
    GPUMAT_TRY(clear_view(arena->stream, arena->operation, &counts.dense));
    GPUMAT_TRY(dispatch(arena, &work, &input, edges, &counts.dense));
    return stage_finish(arena, &counts);
}

/* ---- Edges ---- */

/* f32 if it holds every value of the type, or is all that the device has. */
static gpumat_dtype dtype_to_compare(const gpumat_array *array)
{
    const bool is_narrow = array->item_bytes < 4 || array->dtype == GPUMAT_F32;
    return is_narrow || !array->runtime->info->has_f64 ? GPUMAT_F32 : GPUMAT_F64;
}

/* The descriptor's scale: 0 if rounding could move an edge, or an estimate, by half a bin. */
static double choose_scale(const gpumat_array *input, double low, double high, int64_t bins)
{
    const bool is_wide = dtype_to_compare(input) == GPUMAT_F64;
    const double epsilon = is_wide ? DBL_EPSILON : FLT_EPSILON, limit = is_wide ? 1e300 : 1e30;
    const double size = fmax(fabs(low), fabs(high)), scale = (double)bins / (high - low);
    const double edge_error = input->dtype == GPUMAT_F16    ? size * 0x1p-11 + 0x1p-25
                              : input->dtype == GPUMAT_BF16 ? size * 0x1p-8
                                                            : 0;
    const bool is_in_range =
        size < (input->dtype == GPUMAT_F16 ? 65504 : limit) && scale < limit && bins < INT32_MAX;
    return is_in_range && (edge_error + 8 * epsilon * size) * scale < 0.49 ? scale : 0;
}

static gpumat_status count_evenly(workspace_arena *arena, const gpumat_array *input, double low,
                                  double high, const gpumat_array *counts)
{
    const int64_t bins = counts->shape.extent[0];
    gpumat_array edges;
    GPUMAT_TRY(arena_array(arena, dtype_to_compare(input), GPUMAT_SHAPE(bins + 1), &edges));
    gpumat_array input_bytes = *input, edge_bytes = edges;
    const kernel_format elements = format_erase(&input_bytes), stored = format_erase(&edge_bytes);
    GPUMAT_TRY(
        builtin_launch(arena->stream, INSTANCE("edges.gk", input->runtime->info->has_f64),
                       "space_edges", edges.shape,
                       GPUMAT_ARGS(low, high, (high - low) / (double)bins, GPUMAT_VALUE(elements),
                                   GPUMAT_VALUE(stored), &edge_bytes)));

    const double scale = choose_scale(input, low, high, bins);
    const gpumat_histogram_descriptor work = {.low = scale == 0 ? 0 : low, .scale = scale};
    return tally(arena, work, *input, &edges, counts);
}

static gpumat_status count_between(workspace_arena *arena, const gpumat_array *input,
                                   gpumat_array edges, const gpumat_array *counts)
{
    const bool is_wide =
        dtype_to_compare(input) == GPUMAT_F64 || dtype_to_compare(&edges) == GPUMAT_F64;
    GPUMAT_TRY(stage_input(arena, is_wide ? GPUMAT_F64 : GPUMAT_F32, &edges));
    return tally(arena, (gpumat_histogram_descriptor){0}, *input, &edges, counts);
}

/* ---- The operations ---- */

static gpumat_status check_reals(const workspace_arena *call, const char *name,
                                 const gpumat_array *array)
{
    GPUMAT_TRY(array_check_input(call->stream, array, call->operation, name));
    GPUMAT_TRY(keys_check_type(call->operation, name, array));
    return runtime_check_dtype(array->runtime, array->dtype, call->operation);
}

static gpumat_status check(const workspace_arena *call, const gpumat_array *input,
                           const gpumat_array *counts, int64_t fewest_bins)
{
    const char *operation = call->operation;
    GPUMAT_TRY(stream_check(call->stream, operation));
    GPUMAT_TRY(check_reals(call, "input", input));
    GPUMAT_TRY(array_check_output(call->stream, counts, operation, "counts"));
    if (counts->shape.rank != 1 || counts->shape.extent[0] < fewest_bins)
        return fail_with(GPUMAT_INVALID, "%s: counts must have one axis%s, but is %s", operation,
                         fewest_bins > 0 ? ", of at least one bin" : "",
                         describe_shape(counts->shape).text);
    return gpumat_dtype_kind(counts->dtype) == GPUMAT_KIND_FLOAT
               ? runtime_check_dtype(counts->runtime, counts->dtype, operation)
               : operands_check_holds(operation, "counts", counts, gpumat_array_count(input));
}

gpumat_status gpumat_histogram(gpumat_stream *stream, const gpumat_array *input, double low,
                               double high, gpumat_array *counts)
{
    GPUMAT_HOLD_TRAPS();
    workspace_arena arena = {.stream = stream, .operation = "histogram"};
    GPUMAT_TRY(check(&arena, input, counts, 1));
    if (!isfinite(high - low) || low > high)
        return fail_with(GPUMAT_INVALID,
                         "histogram: the range is from %g to %g, but must be finite and not fall",
                         low, high);
    const double margin = low == high ? 0.5 : 0;
    return arena_release(&arena, count_evenly(&arena, input, low - margin, high + margin, counts));
}

gpumat_status gpumat_histogram_between(gpumat_stream *stream, const gpumat_array *input,
                                       const gpumat_array *edges, gpumat_array *counts)
{
    workspace_arena arena = {.stream = stream, .operation = "histogram"};
    GPUMAT_TRY(check(&arena, input, counts, 1));
    GPUMAT_TRY(check_reals(&arena, "edges", edges));
    GPUMAT_TRY(operands_check_shape(arena.operation, "edges", edges,
                                    GPUMAT_SHAPE(counts->shape.extent[0] + 1)));
    return arena_release(&arena, count_between(&arena, input, *edges, counts));
}

gpumat_status gpumat_bincount(gpumat_stream *stream, const gpumat_array *input,
                              gpumat_array *counts)
{
    workspace_arena arena = {.stream = stream, .operation = "bincount"};
    GPUMAT_TRY(check(&arena, input, counts, 0));
    if (!gpumat_dtype_is_integral(input->dtype))
        return fail_with(GPUMAT_INVALID, "bincount: input must be of an integer type, not %s",
                         gpumat_dtype_name(input->dtype));
    gpumat_histogram_descriptor work = {0};
    GPUMAT_TRY(fault_subject_add(stream->runtime, arena.operation, &work.fault_subject));
    return arena_release(&arena, tally(&arena, work, *input, NULL, counts));
}
