#include "array/axes.h"
#include "array/operands.h"
#include "base/protect.h"
#include "builtin/builtin.h"
#include "elementwise/format.h"
#include "ops/select/rows.h"
#include "ops/sort_rows/keys.h"
#include "ops/staged.h"

#include <gpumat/elementwise.h>
#include <gpumat/selection.h>

#include <math.h>

typedef struct request {
    const char *operation;
    const gpumat_array *input;
    gpumat_array *output;
    gpumat_reduced_axes axes;
    double q;
    bool is_median;
    uint32_t reduced; /* a bit for each axis */
} request;

static gpumat_status check(gpumat_stream *stream, request *r)
{
    const char *operation = r->operation;
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_input(stream, r->input, operation, "input"));
    GPUMAT_TRY(keys_check_type(operation, "input", r->input));
    if (isnan(r->q) || r->q < 0 || r->q > 1)
        return fail_with(GPUMAT_INVALID, "%s: q is %g, but must be from 0 to 1", operation, r->q);
    GPUMAT_TRY(axes_resolve_set(operation, r->input->shape.rank, r->axes, &r->reduced));
    GPUMAT_TRY(array_check_output(stream, r->output, operation, "output"));
    if (gpumat_dtype_kind(r->output->dtype) != GPUMAT_KIND_FLOAT)
        return fail_with(GPUMAT_INVALID, "%s: output must be of a real float type, not %s",
                         operation, gpumat_dtype_name(r->output->dtype));

    gpumat_shape shape;
    const bool keeps_axes = r->output->shape.rank == r->input->shape.rank;
    GPUMAT_TRY(gpumat_reduction_shape(r->input->shape, r->axes, keeps_axes, &shape));
    GPUMAT_TRY(operands_check_shape(operation, "output", r->output, shape));
    GPUMAT_TRY(runtime_check_dtype(stream->runtime, r->input->dtype, operation));
    return runtime_check_dtype(stream->runtime, r->output->dtype, operation);
}

/* The input with its reduced axes last. A lone row may be in any order, so it is left as it lies.
 */
static gpumat_array as_rows(const request *r)
{
    gpumat_array keys = *r->input;
    if (gpumat_array_count(r->output) == 1) {
        axes_simplify(&keys, 1);
        return keys;
    }
    for (int32_t axis = 0, kept = 0; axis < keys.shape.rank; axis++)
        if (!(r->reduced >> axis & 1)) axes_move(&keys, axis, kept++);
    return keys;
}

static gpumat_status run(workspace_arena *arena, const request *r)
{
    gpumat_array keys = as_rows(r), neighbours;
    GPUMAT_TRY(stage_input(arena, keys.dtype, &keys));
    const int64_t length = gpumat_array_count(&keys) / gpumat_array_count(r->output);
    const gpumat_ranked_rows rows = select_describe(&keys, length, false);
    const double place = r->q * (double)(length - 1), fraction = place - floor(place);
    GPUMAT_TRY(arena_array(arena, GPUMAT_U64, GPUMAT_SHAPE(rows.rows, 3), &neighbours));
    GPUMAT_TRY(select_neighbours(arena, rows, (int64_t)place, &keys, &neighbours));

    const bool is_wide = keys.dtype == GPUMAT_F64 || r->output->dtype == GPUMAT_F64;
    staged_output staged;
    GPUMAT_TRY(stage_output(arena, r->output, is_wide ? GPUMAT_F64 : GPUMAT_F32, APART_FROM(NULL),
                            &staged));
    const gpumat_array results = dense_reshaped(&staged.dense, GPUMAT_SHAPE(rows.rows));
    const kernel_format format = format_erase(&keys);
    GPUMAT_TRY(builtin_launch(arena->stream,
                              is_wide ? "ops/select/interpolate.gk REAL_BYTES=8"
                                      : "ops/select/interpolate.gk REAL_BYTES=4",
                              "interpolate", results.shape,
                              GPUMAT_ARGS(GPUMAT_VALUE(rows.coding), GPUMAT_VALUE(format), fraction,
                                          r->is_median, &neighbours, &results)));
    return stage_finish(arena, &staged);
}

static gpumat_status perform(gpumat_stream *stream, request r)
{
    GPUMAT_HOLD_TRAPS();
    GPUMAT_TRY(check(stream, &r));
    if (gpumat_array_count(r.output) == 0) return GPUMAT_OK;
    if (gpumat_array_count(r.input) == 0)
        return r.is_median ? gpumat_fill(stream, GPUMAT_ARG(NAN), r.output)
                           : fail_with(GPUMAT_INVALID,
                                       "quantile: input is %s, so there is nothing to take it of",
                                       describe_shape(r.input->shape).text);
    workspace_arena arena = {.stream = stream, .operation = r.operation};
    return arena_release(&arena, run(&arena, &r));
}

gpumat_status gpumat_quantile(gpumat_stream *stream, const gpumat_array *input, double q,
                              gpumat_reduced_axes axes, gpumat_array *output)
{
    return perform(stream, (request){"quantile", input, output, axes, .q = q});
}

gpumat_status gpumat_median(gpumat_stream *stream, const gpumat_array *input,
                            gpumat_reduced_axes axes, gpumat_array *output)
{
    return perform(stream, (request){"median", input, output, axes, .q = 0.5, .is_median = true});
}
