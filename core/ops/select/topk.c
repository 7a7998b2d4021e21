#include "array/axes.h"
#include "array/operands.h"
#include "base/options.h"
#include "ops/select/rows.h"
#include "ops/sort_rows/keys.h"
#include "ops/staged.h"

#include <gpumat/selection.h>
#include <gpumat/sort.h>

#include <inttypes.h>

typedef struct request {
    const gpumat_array *input, *values, *indices;
    int64_t k;
    int32_t axis;
    gpumat_topk_options options;
} request;

static gpumat_status check_output(gpumat_stream *stream, const request *r, const char *name,
                                  const gpumat_array *output)
{
    gpumat_shape shape = r->input->shape;
    shape.extent[r->axis] = r->k;
    GPUMAT_TRY(array_check_output(stream, output, "topk", name));
    return operands_check_shape("topk", name, output, shape);
}

static gpumat_status check(gpumat_stream *stream, request *r)
{
    GPUMAT_TRY(array_check_input(stream, r->input, "topk", "input"));
    GPUMAT_TRY(keys_check_type("topk", "input", r->input));
    GPUMAT_TRY(axis_resolve("topk", r->input->shape.rank, r->axis, &r->axis));
    const int64_t length = r->input->shape.extent[r->axis];
    if (r->k < 0 || r->k > length)
        return fail_with(GPUMAT_INVALID,
                         "topk: k is %" PRId64 ", but must be from 0 to %" PRId64
                         ", the extent of axis %d",
                         r->k, length, r->axis);
    if (!r->values && !r->indices)
        return fail_with(GPUMAT_INVALID, "topk: values and indices are both NULL");
    if (r->values) {
        GPUMAT_TRY(check_output(stream, r, "values", r->values));
        GPUMAT_TRY(operands_check_types("topk", "input", r->input, "values", r->values));
    }
    if (r->indices) {
        GPUMAT_TRY(check_output(stream, r, "indices", r->indices));
        GPUMAT_TRY(operands_check_holds("topk", "indices", r->indices, length - 1));
    }
    return operands_check_apart("topk", "values", r->values, "indices", r->indices);
}

/* With the axis last. An output that is not wanted is written all the same. */
static gpumat_status stage(workspace_arena *arena, const request *r, const gpumat_array *output,
                           gpumat_dtype dtype, const gpumat_array *keys, staged_output *out_staged)
{
    const int32_t last = keys->shape.rank - 1;
    if (!output) {
        gpumat_shape shape = keys->shape;
        shape.extent[last] = r->k;
        out_staged->is_copied = false;
        return arena_array(arena, dtype, shape, &out_staged->dense);
    }
    gpumat_array rows = *output;
    axes_move(&rows, r->axis, last);
    return stage_output(arena, &rows, dtype, APART_FROM(keys), out_staged);
}

/* Equal keys are to keep their order, which a descending sort does if it also reads backwards. */
static gpumat_status sort_top(gpumat_stream *stream, bool descends, gpumat_array values,
                              gpumat_array positions)
{
    const int32_t last = values.shape.rank - 1;
    if (descends) {
        axes_reverse(&values, last);
        axes_reverse(&positions, last);
    }
    return gpumat_sort_by_key(stream, &values, &positions, last, &values, &positions);
}

static gpumat_status run(workspace_arena *arena, const request *r)
{
    const bool descends = !r->options.smallest;
    gpumat_array keys = *r->input;
    axes_move(&keys, r->axis, keys.shape.rank - 1);
    GPUMAT_TRY(stage_input(arena, keys.dtype, &keys));

    staged_output values, positions;
    GPUMAT_TRY(stage(arena, r, r->values, keys.dtype, &keys, &values));
    GPUMAT_TRY(stage(arena, r, r->indices, GPUMAT_I64, &keys, &positions));
    GPUMAT_TRY(select_top(arena, select_describe(&keys, r->input->shape.extent[r->axis], descends),
                          r->k, &keys, &values.dense, &positions.dense));
    if (r->k > GPUMAT_TOPK_MOST_SORTED)
        GPUMAT_TRY(sort_top(arena->stream, descends, values.dense, positions.dense));
    GPUMAT_TRY(stage_finish(arena, &values));
    return stage_finish(arena, &positions);
}

gpumat_status gpumat_topk(gpumat_stream *stream, const gpumat_array *input, int64_t k, int32_t axis,
                          const gpumat_topk_options *options, gpumat_array *values,
                          gpumat_array *indices)
{
    request r = {.input = input, .values = values, .indices = indices, .k = k, .axis = axis};
    GPUMAT_TRY(stream_check(stream, "topk"));
    GPUMAT_TRY(options_read("topk", options, &r.options, sizeof r.options));
    GPUMAT_TRY(check(stream, &r));
    if (k == 0 || gpumat_array_count(input) == 0) return GPUMAT_OK;
    workspace_arena arena = {.stream = stream, .operation = "topk"};
    return arena_release(&arena, run(&arena, &r));
}
