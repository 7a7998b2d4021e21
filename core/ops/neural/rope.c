/* gpumat_rope. */
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/neural/elements.h"
#include "ops/neural/heads.h"
#include "ops/neural/sequences.h"
#include "runtime/route.h"

#include <gpumat/rope.h>
#include <gpumat/routes/rope.h>

#include <inttypes.h>
#include <math.h>

static const char operation[] = "rope";

typedef struct rope_job {
    workspace_arena arena;
    gpumat_rope_options options; /* with no defaults left */
    gpumat_array output, input;  /* with all four axes */
    gpumat_array positions;      /* [batch, count], or empty */
    gpumat_array frequencies;    /* [pairs], or empty */
    sequences sequences;
} rope_job;

/* As in rope.gk. */
typedef struct precise {
    double high, low;
} precise;

static precise split(long double value, gpumat_dtype dtype)
{
    const double high = dtype == GPUMAT_F64 ? (double)value : (float)value;
    return (precise){high, (double)(value - high)};
}

/* More heads to a point share the cost of its angle; fewer fill a GPU. */
static int64_t count_heads_at_once(const rope_job *job)
{
    enum { POINTS_A_UNIT = 2048 };
    const gpumat_runtime *runtime = job->input.runtime;
    const int64_t heads = job->input.shape.extent[HEAD_AXIS];
    if (runtime->target.is_cpu) return min_i64(heads, INT32_MAX);
    const int64_t pairs = gpumat_array_count(&job->input) / 2;
    return max_i64(min_i64(pairs / POINTS_A_UNIT / max_i64(runtime->info->compute_units, 1), 8), 1);
}

static gpumat_status launch(rope_job *job)
{
    const gpumat_rope_options *options = &job->options;
    const gpumat_dtype dtype = job->output.dtype;
    const int64_t *extent = job->input.shape.extent, heads_at_once = count_heads_at_once(job);
    const precise ratio = split(powl(options->base, -2.0L / options->rotated_size), dtype);
    const precise to_turns = split(options->scale / (2 * acosl(-1)), dtype);
    const bool are_wide = job->positions.dtype == GPUMAT_I64;
    const bool pairs_halves = options->pairing == GPUMAT_ROPE_HALVES;
    gpumat_array listed = as_heads(&job->frequencies);
    numbers_argument length, counts;
    neural_erase(&job->positions);
    return builtin_launch(
        job->arena.stream,
        dtype == GPUMAT_F64 ? "ops/neural/rope.gk BITS=64" : "ops/neural/rope.gk BITS=32", "rope",
        GPUMAT_SHAPE(extent[BATCH_AXIS] * extent[POSITION_AXIS],
                     divide_up(extent[HEAD_AXIS], heads_at_once), divide_up(extent[SIZE_AXIS], 2)),
        GPUMAT_ARGS(
            GPUMAT_STRUCT(&job->output, neural_erase(&job->output)),
            GPUMAT_STRUCT(&job->input, neural_erase(&job->input)),
            GPUMAT_STRUCT(&job->positions, are_wide, numbers_bind(&job->sequences.length, &length),
                          numbers_bind(&job->sequences.counts, &counts)),
            GPUMAT_STRUCT(GPUMAT_STRUCT(&listed, neural_erase(&listed)),
                          GPUMAT_STRUCT(ratio.high, ratio.low),
                          GPUMAT_STRUCT(to_turns.high, to_turns.low), options->rotated_size / 2),
            pairs_halves, heads_at_once));
}

static gpumat_status submit(rope_job job)
{
    const int64_t *extent = job.input.shape.extent;
    const gpumat_rope_descriptor d = {
        .size_bytes = sizeof d,
        .pairs_halves = job.options.pairing == GPUMAT_ROPE_HALVES,
        .batch = extent[BATCH_AXIS],
        .heads = extent[HEAD_AXIS],
        .count = extent[POSITION_AXIS],
        .size = extent[SIZE_AXIS],
        .rotated_size = job.options.rotated_size,
        .base = job.options.base,
        .scale = job.options.scale,
        .output = heads_layout(&job.output),
        .input = heads_layout(&job.input),
        .frequencies_dtype = job.options.frequencies ? job.frequencies.dtype : 0,
        .positions_dtype = gpumat_array_count(&job.positions) > 0 ? job.positions.dtype : 0,
        .positions_stride_elems = {job.positions.stride[0], job.positions.stride[1]},
        .length = numbers_layout(&job.sequences.length, 0),
        .counts = numbers_layout(&job.sequences.counts, 0)};
    const stream_command *command = ROUTE_COMMAND(
        operation, d, array_operand(&job.output, true), array_operand(&job.input, false),
        array_operand(d.frequencies_dtype ? &job.frequencies : &job.input, false),
        array_operand(d.positions_dtype ? &job.positions : &job.input, false),
        array_operand(d.length.dtype ? &job.sequences.length : &job.input, false),
        array_operand(d.counts.dtype ? &job.sequences.counts : &job.input, false));
    bool taken;
    GPUMAT_TRY(route_try(job.arena.stream, GPUMAT_OP_ROPE, command, &taken));
    return taken ? GPUMAT_OK : launch(&job);
}

static gpumat_status run(rope_job *job)
{
    const gpumat_array wanted = job->output;
    if (!neural_has_dense_rows(&job->input) ||
        gpumat_array_overlap(&job->input, &wanted) == GPUMAT_PARTLY)
        GPUMAT_TRY(copy_to_arena(&job->arena, &job->input));
    if (gpumat_array_overlap(&job->positions, &wanted) != GPUMAT_APART)
        GPUMAT_TRY(copy_to_arena(&job->arena, &job->positions));
    if (!neural_has_dense_rows(&job->frequencies) ||
        gpumat_array_overlap(&job->frequencies, &wanted) != GPUMAT_APART)
        GPUMAT_TRY(copy_to_arena(&job->arena, &job->frequencies));
    GPUMAT_TRY(sequences_prepare(&job->arena, &job->sequences, &wanted));
    if (neural_has_dense_rows(&wanted)) return submit(*job);
    GPUMAT_TRY(arena_array_like(&job->arena, &wanted, GPUMAT_ROW_MAJOR, &job->output));
    GPUMAT_TRY(submit(*job));
    return copy_view(job->arena.stream, operation, &job->output, &wanted);
}

static gpumat_status read_options(const gpumat_rope_options *given, int64_t size,
                                  gpumat_rope_options *options)
{
    GPUMAT_TRY(options_read(operation, given, options, sizeof *options));
    if (options->pairing != GPUMAT_ROPE_HALVES && options->pairing != GPUMAT_ROPE_ADJACENT)
        return fail_with(GPUMAT_INVALID, "%s: there is no pairing %d", operation,
                         (int)options->pairing);
    if (options->rotated_size == 0) options->rotated_size = size;
    if (options->rotated_size < 0 || options->rotated_size > size || options->rotated_size % 2 != 0)
        return fail_with(GPUMAT_INVALID,
                         "%s: %" PRId64 " of a head's %" PRId64
                         " elements are to be rotated, but that must be an even number of them",
                         operation, options->rotated_size, size);
    if (options->base == 0) options->base = 10000;
    if (!(isfinite(options->base) && options->base >= 1))
        return fail_with(GPUMAT_INVALID, "%s: the base is %g, but must be finite and at least 1",
                         operation, options->base);
    return neural_resolve_scale(operation, 1, &options->scale);
}

static gpumat_status read_positions(rope_job *job, const gpumat_array *positions)
{
    const gpumat_rope_options *options = &job->options;
    GPUMAT_TRY(sequences_read(job->arena.stream, operation, options->length, options->counts,
                              &job->input, INT64_MAX, &job->sequences));
    job->positions = neural_absent(&job->input, 2);
    if (!positions) return GPUMAT_OK;
    if (options->length || options->counts)
        return fail_with(GPUMAT_INVALID, "%s: give positions, or a length and counts, but not both",
                         operation);
    GPUMAT_TRY(integers_check(job->arena.stream, operation, positions, "positions"));
    const gpumat_shape rows =
        GPUMAT_SHAPE(job->input.shape.extent[BATCH_AXIS], job->sequences.count);
    if (array_stretch(positions, &rows, &job->positions)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: positions is %s, which does not broadcast to [batch, count], %s",
                     operation, describe_shape(positions->shape).text, describe_shape(rows).text);
}

static gpumat_status read_frequencies(rope_job *job)
{
    const gpumat_array *given = job->options.frequencies;
    const int64_t pairs = job->options.rotated_size / 2;
    job->frequencies = given ? *given : neural_absent(&job->input, 1);
    if (!given) return GPUMAT_OK;
    GPUMAT_TRY(
        neural_check_input(job->arena.stream, operation, given, "frequencies", &job->output));
    if (given->shape.rank == 1 && given->shape.extent[0] == pairs) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: frequencies is %s, but must be [%" PRId64 "], one for each pair",
                     operation, describe_shape(given->shape).text, pairs);
}

gpumat_status gpumat_rope(gpumat_stream *stream, const gpumat_array *input,
                          const gpumat_array *positions, const gpumat_rope_options *options,
                          gpumat_array *output)
{
    GPUMAT_TRY(neural_check_output(stream, operation, output, "output"));
    GPUMAT_TRY(neural_check_input(stream, operation, input, "input", output));
    GPUMAT_TRY(operands_check_shapes(operation, "input", input, "output", output));
    GPUMAT_TRY(heads_check_rank(operation, "input", input));
    rope_job job = {.arena = {.stream = stream, .operation = operation},
                    .output = as_heads(output),
                    .input = as_heads(input)};
    GPUMAT_TRY(read_options(options, job.input.shape.extent[SIZE_AXIS], &job.options));
    GPUMAT_TRY(read_positions(&job, positions));
    GPUMAT_TRY(read_frequencies(&job));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    return arena_release(&job.arena, run(&job));
}
