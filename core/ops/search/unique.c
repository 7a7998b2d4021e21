/* The distinct elements: sort, mark where each run of equal keys begins, and select by that. */
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/compact/job.h"
#include "ops/search/sorted.h"

#include <gpumat/elementwise.h>
#include <gpumat/index.h>
#include <gpumat/scan.h>
#include <gpumat/search.h>
#include <gpumat/selection.h>
#include <gpumat/sort.h>

typedef struct request {
    workspace_arena arena;
    const gpumat_array *input;
    gpumat_array *values, *count;
    gpumat_unique_extras extras;
    gpumat_array sorted, order, heads; /* flat; order only if an extra needs it */
} request;

static gpumat_status check_extra(const request *r, const char *name, const gpumat_array *extra,
                                 const gpumat_array *model, int64_t most)
{
    if (!extra) return GPUMAT_OK;
    GPUMAT_TRY(array_check_output(r->arena.stream, extra, "unique", name));
    GPUMAT_TRY(operands_check_shape("unique", name, extra, model->shape));
    return operands_check_holds("unique", name, extra, most);
}

static gpumat_status check_apart(const request *r)
{
    static const char *const names[] = {"values", "count", "indices", "inverse", "counts"};
    const gpumat_array *outputs[] = {r->values, r->count, r->extras.indices, r->extras.inverse,
                                     r->extras.counts};
    for (size_t i = 0; i < GPUMAT_LENGTH(outputs); i++)
        for (size_t j = 0; j < i; j++)
            GPUMAT_TRY(operands_check_apart("unique", names[j], outputs[j], names[i], outputs[i]));
    return GPUMAT_OK;
}

static gpumat_status check(const request *r)
{
    GPUMAT_TRY(array_check_input(r->arena.stream, r->input, "unique", "input"));
    GPUMAT_TRY(keys_check_type("unique", "input", r->input));
    GPUMAT_TRY(array_check_output(r->arena.stream, r->values, "unique", "values"));
    GPUMAT_TRY(operands_check_types("unique", "input", r->input, "values", r->values));
    if (r->values->shape.rank != 1)
        return fail_with(GPUMAT_INVALID, "unique: values must have one axis, but is %s",
                         describe_shape(r->values->shape).text);
    const int64_t count = gpumat_array_count(r->input);
    GPUMAT_TRY(compaction_check_count(&r->arena, r->count, count));
    GPUMAT_TRY(check_extra(r, "indices", r->extras.indices, r->values, count - 1));
    GPUMAT_TRY(check_extra(r, "inverse", r->extras.inverse, r->input, count - 1));
    GPUMAT_TRY(check_extra(r, "counts", r->extras.counts, r->values, count));
    return check_apart(r);
}

static gpumat_status sort_input(request *r)
{
    gpumat_stream *stream = r->arena.stream;
    gpumat_array keys = *r->input;
    GPUMAT_TRY(stage_input(&r->arena, keys.dtype, &keys));
    keys = dense_reshaped(&keys, GPUMAT_SHAPE(gpumat_array_count(&keys)));
    GPUMAT_TRY(arena_array_like(&r->arena, &keys, GPUMAT_ROW_MAJOR, &r->sorted));
    if (!r->extras.indices && !r->extras.inverse) return gpumat_sort(stream, &keys, 0, &r->sorted);

    GPUMAT_TRY(arena_array(&r->arena, GPUMAT_I64, keys.shape, &r->order));
    GPUMAT_TRY(gpumat_argsort(stream, &keys, 0, &r->order));
    return gpumat_gather(stream, &keys, 0, &r->order, &r->sorted);
}

static gpumat_status mark_heads(request *r)
{
    const gpumat_key_coding coding = keys_coding(r->sorted.dtype, true);
    gpumat_array words;
    GPUMAT_TRY(sorted_stage(&r->arena, &r->sorted, &words));
    GPUMAT_TRY(arena_array(&r->arena, GPUMAT_BOOL, words.shape, &r->heads));
    return sorted_launch(r->arena.stream, &words, "mark_heads", words.shape,
                         GPUMAT_ARGS(GPUMAT_VALUE(coding), &words, &r->heads));
}

static gpumat_status give_indices(request *r)
{
    staged_output indices;
    GPUMAT_TRY(stage_output(&r->arena, r->extras.indices, GPUMAT_I64, APART_FROM(NULL), &indices));
    GPUMAT_TRY(stage_preserve(&r->arena, &indices));
    GPUMAT_TRY(gpumat_masked_select(r->arena.stream, &r->order, &r->heads, &indices.dense, NULL));
    return stage_finish(&r->arena, &indices);
}

static gpumat_status give_inverse(request *r)
{
    gpumat_array heads_so_far;
    staged_output inverse;
    GPUMAT_TRY(arena_array(&r->arena, GPUMAT_I64, r->heads.shape, &heads_so_far));
    GPUMAT_TRY(gpumat_scan(r->arena.stream, GPUMAT_SUM, &r->heads, 0, &heads_so_far));
    GPUMAT_TRY(stage_output(&r->arena, r->extras.inverse, GPUMAT_I64, APART_FROM(NULL), &inverse));
    const gpumat_array flat = dense_reshaped(&inverse.dense, r->heads.shape);
    GPUMAT_TRY(sorted_launch(r->arena.stream, &r->sorted, "number_keys", flat.shape,
                             GPUMAT_ARGS(&r->order, &heads_so_far, &flat)));
    return stage_finish(&r->arena, &inverse);
}

/* Past the last run, every run starts at the end. */
static gpumat_status give_counts(request *r)
{
    const int64_t capacity = r->values->shape.extent[0];
    gpumat_array starts;
    staged_output counts;
    GPUMAT_TRY(arena_array(&r->arena, GPUMAT_I64, GPUMAT_SHAPE(capacity + 1, 1), &starts));
    GPUMAT_TRY(gpumat_fill(r->arena.stream, GPUMAT_ARG(r->heads.shape.extent[0]), &starts));
    GPUMAT_TRY(gpumat_nonzero(r->arena.stream, &r->heads, &starts, NULL));
    starts = dense_reshaped(&starts, GPUMAT_SHAPE(capacity + 1));
    GPUMAT_TRY(stage_output(&r->arena, r->extras.counts, GPUMAT_I64, APART_FROM(NULL), &counts));
    GPUMAT_TRY(sorted_launch(r->arena.stream, &r->sorted, "measure_runs", counts.dense.shape,
                             GPUMAT_ARGS(&starts, &counts.dense)));
    return stage_finish(&r->arena, &counts);
}

static gpumat_status run(request *r)
{
    if (gpumat_array_count(r->input) == 0) {
        if (r->extras.counts) GPUMAT_TRY(clear_view(r->arena.stream, "unique", r->extras.counts));
        return r->count ? clear_view(r->arena.stream, "unique", r->count) : GPUMAT_OK;
    }
    GPUMAT_TRY(sort_input(r));
    GPUMAT_TRY(mark_heads(r));
    if (r->extras.indices) GPUMAT_TRY(give_indices(r));
    if (r->extras.inverse) GPUMAT_TRY(give_inverse(r));
    if (r->extras.counts) GPUMAT_TRY(give_counts(r));
    return gpumat_masked_select(r->arena.stream, &r->sorted, &r->heads, r->values, r->count);
}

gpumat_status gpumat_unique(gpumat_stream *stream, const gpumat_array *input,
                            const gpumat_unique_extras *extras, gpumat_array *values,
                            gpumat_array *count)
{
    request r = {.arena = {.stream = stream, .operation = "unique"},
                 .input = input,
                 .values = values,
                 .count = count};
    GPUMAT_TRY(stream_check(stream, "unique"));
    GPUMAT_TRY(options_read("unique", extras, &r.extras, sizeof r.extras));
    GPUMAT_TRY(check(&r));
    return arena_release(&r.arena, run(&r));
}
