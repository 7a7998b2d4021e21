/* Solving with one triangle of a sparse matrix. */
#include "ops/sparse/spsm.h"

#include "array/axes.h"
#include "base/checked.h"
#include "base/options.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "kernel/binding.h"
#include "ops/sparse/job.h"
#include "ops/triangle.h"
#include "runtime/fault.h"

#include <inttypes.h>

/* A level of more rows than this is spread over many groups. One group takes at most so many of the
 * others in a launch, which keeps it clear of a display's watchdog. */
enum { NARROW_ROWS = 4 * GPUMAT_SPARSE_LANES, MOST_LEVELS = 1 << 14 };

static const sparse_names names = {"spsm", "b", "x"};

typedef struct solve {
    sparse_job job;
    gpumat_spsm_descriptor descriptor;
    const sparse_table *diagonal; /* NULL if it is unit */
    const sparse_table *levels;   /* NULL on a native route */
    int32_t fault_subject;
} solve;

static gpumat_status find_diagonal(solve *s)
{
    GPUMAT_TRY(sparse_diagonal(s->job.matrix, "spsm", &s->diagonal));
    const int64_t gap = s->diagonal->first_gap;
    if (gap < 0) return GPUMAT_OK;
    gpumat_error *error = error_slot();
    gpumat_error_format(error, GPUMAT_SINGULAR,
                        "spsm: the matrix is singular: row %" PRId64 " has no diagonal entry", gap);
    error->pivot = gap;
    error->batch = 0;
    return GPUMAT_SINGULAR;
}

static gpumat_status prepare(solve *s, const gpumat_array *b, const gpumat_spsm_options *options,
                             const gpumat_array *x)
{
    GPUMAT_TRY(triangle_check("spsm", options->triangle));
    if (gpumat_array_count(x) == 0) return GPUMAT_OK;
    GPUMAT_TRY(fault_subject_add(s->job.matrix->runtime, "spsm", &s->fault_subject));
    if (!triangle_is_unit(options->triangle)) GPUMAT_TRY(find_diagonal(s));
    GPUMAT_TRY(sparse_job_orient(&s->job, options->transpose, options->conjugate, false));

    const gpumat_array source = as_columns(b), target = as_columns(x);
    gpumat_spsm_descriptor *d = &s->descriptor;
    *d = (gpumat_spsm_descriptor){.size_bytes = sizeof *d,
                                  .n = target.shape.extent[1],
                                  .target = sparse_strides(&target),
                                  .source = sparse_strides(&source),
                                  .is_upper =
                                      triangle_is_upper(options->triangle) != options->transpose,
                                  .has_unit_diagonal = triangle_is_unit(options->triangle)};
    GPUMAT_TRY(sparse_job_route(&s->job, GPUMAT_OP_SPSM, d, &d->a, true));
    if (sparse_job_is_native(&s->job)) return GPUMAT_OK;
    return sparse_levels(s->job.matrix, "spsm", options->transpose, d->is_upper, &s->levels);
}

static gpumat_status check_diagonal(gpumat_stream *stream, const solve *s)
{
    const index_words positions = index_words_of(s->diagonal->positions);
    const gpumat_array values = sparse_flat_values(s->job.matrix);
    return builtin_launch(stream, rows_instance(&s->job), "check_diagonal",
                          GPUMAT_SHAPE(s->job.a.rows),
                          GPUMAT_ARGS(GPUMAT_INDEX_LIST(&positions), &values,
                                      GPUMAT_STRUCT(fault_record_arg(), s->fault_subject)));
}

static gpumat_status check_solution(gpumat_stream *stream, const solve *s, const gpumat_array *x)
{
    gpumat_array lines = as_columns(x);
    if (lines.shape.extent[1] == 1 || lines.stride[0] == 1) axes_move(&lines, 1, 0);
    return builtin_launch(stream, rows_instance(&s->job), "check_solution", lines.shape,
                          GPUMAT_ARGS(&lines, GPUMAT_STRUCT(fault_record_arg(), s->fault_subject)));
}

/* The end of the levels that go into one launch with the first. */
static int64_t end_of_run(const sparse_table *levels, int64_t first)
{
    const int64_t *offsets = levels->host_offsets;
    const int64_t limit = min_i64(levels->offsets->shape.extent[0] - 1, first + MOST_LEVELS);
    int64_t end = first;
    while (end < limit && offsets[end + 1] - offsets[end] <= NARROW_ROWS) end++;
    return max_i64(end, first + 1);
}

static gpumat_status launch_levels(gpumat_stream *stream, const solve *s, const gpumat_array *b,
                                   const gpumat_array *x)
{
    const gpumat_spsm_descriptor *d = &s->descriptor;
    const gpumat_array source = as_columns(b), target = as_columns(x);
    const gpumat_arg system = GPUMAT_STRUCT(&source, &target, d->is_upper, d->has_unit_diagonal);
    const index_words offsets = index_words_of(s->levels->offsets);
    const index_words rows = index_words_of(s->levels->indices);
    const int64_t *starts = s->levels->host_offsets;
    for (int64_t first = 0, end; starts[first] < s->job.a.rows; first = end) {
        end = end_of_run(s->levels, first);
        const int64_t groups =
            end > first + 1 ? 1 : divide_up(starts[end] - starts[first], GPUMAT_SPARSE_LANES);
        GPUMAT_TRY(sparse_job_launch(stream, &s->job, rows_instance(&s->job), "solve_levels",
                                     GPUMAT_SHAPE(d->n, groups),
                                     GPUMAT_ARGS(system, GPUMAT_INDEX_LIST(&offsets),
                                                 GPUMAT_INDEX_LIST(&rows), first, end)));
    }
    return GPUMAT_OK;
}

static gpumat_status substitute(gpumat_stream *stream, const solve *s, const gpumat_array *b,
                                const gpumat_array *x)
{
    if (s->levels) return launch_levels(stream, s, b, x);
    const stream_command command = {.values = &s->descriptor, .value_bytes = sizeof s->descriptor};
    return sparse_job_submit(stream, &s->job, command, b, x);
}

static gpumat_status queue(gpumat_stream *stream, const solve *s, const gpumat_array *b,
                           const gpumat_array *x)
{
    if (gpumat_array_count(x) == 0) return GPUMAT_OK;
    if (s->diagonal) GPUMAT_TRY(check_diagonal(stream, s));
    GPUMAT_TRY(substitute(stream, s, b, x));
    return check_solution(stream, s, x);
}

static bool overwrites_input(const gpumat_sparse *a, const gpumat_array *b, const gpumat_array *x)
{
    return gpumat_array_overlap(x, b) == GPUMAT_PARTLY ||
           gpumat_array_overlap(x, a->values) != GPUMAT_APART;
}

static gpumat_status check(const gpumat_stream *stream, const gpumat_sparse *a,
                           const gpumat_array *b, const gpumat_array *x)
{
    GPUMAT_REQUIRE("spsm", a);
    GPUMAT_TRY(sparse_check_square("spsm", a));
    return sparse_check_call(stream, &names, a, false, b, x);
}

/* ---- Single calls ---- */

static gpumat_status solve_once(gpumat_stream *stream, const gpumat_sparse *a,
                                const gpumat_array *b, const gpumat_spsm_options *options,
                                const gpumat_array *x)
{
    solve s = {.job = {.operation = "spsm", .matrix = a}};
    gpumat_status status = prepare(&s, b, options, x);
    if (status == GPUMAT_OK) status = queue(stream, &s, b, x);
    return sparse_job_finish(&s.job, status);
}

gpumat_status gpumat_spsm(gpumat_stream *stream, const gpumat_sparse *a, const gpumat_array *b,
                          const gpumat_spsm_options *options, gpumat_array *x)
{
    gpumat_spsm_options ours;
    GPUMAT_TRY(options_read("spsm", options, &ours, sizeof ours));
    GPUMAT_TRY(check(stream, a, b, x));
    if (!overwrites_input(a, b, x)) return solve_once(stream, a, b, &ours, x);
    workspace_arena arena = {.stream = stream, .operation = "spsm"};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, x, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, solve_once(stream, a, b, &ours, &scratch), &scratch, x);
}

/* ---- Plans ---- */

typedef struct spsm_plan {
    gpumat_plan base;
    gpumat_sparse *a;
    gpumat_array b, x; /* models */
    solve solve;
} spsm_plan;

static void destroy_plan(gpumat_plan *plan)
{
    gpumat_sparse_destroy(((spsm_plan *)plan)->a);
}

static const plan_vtable plan_kind = {"spsm", sizeof(spsm_plan), destroy_plan};

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    const spsm_plan *plan = (spsm_plan *)base;
    return queue(stream, &plan->solve, &plan->b, &plan->x);
}

static gpumat_status fill_plan(spsm_plan *plan, const gpumat_spsm_spec *spec)
{
    gpumat_plan *base = &plan->base;
    GPUMAT_TRY(plan_model(base, &spec->b, "b", &plan->b));
    GPUMAT_TRY(plan_model(base, &spec->x, "x", &plan->x));
    GPUMAT_TRY(check(base->runtime->default_stream, spec->a, &plan->b, &plan->x));
    plan->a = sparse_retain(spec->a);
    plan->solve.job = (sparse_job){.operation = "spsm", .matrix = plan->a, .plan = base};
    const gpumat_spsm_options options = {
        .triangle = spec->triangle, .transpose = spec->transpose, .conjugate = spec->conjugate};
    GPUMAT_TRY(prepare(&plan->solve, &plan->b, &options, &plan->x));
    return plan_dry_run(base, queue_models);
}

gpumat_status gpumat_spsm_plan(gpumat_runtime *runtime, const gpumat_spsm_spec *spec,
                               gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("spsm", out_plan);
    GPUMAT_REQUIRE("spsm", spec);
    gpumat_spsm_spec ours;
    GPUMAT_TRY(options_read("spsm", spec, &ours, sizeof ours));
    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &plan_kind, &plan));
    const gpumat_status status = fill_plan((spsm_plan *)plan, &ours);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

gpumat_status gpumat_spsm_run(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *b,
                              gpumat_array *x)
{
    GPUMAT_TRY(plan_begin(stream, plan, &plan_kind));
    const spsm_plan *planned = (spsm_plan *)plan;
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->b, b, "b", false));
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->x, x, "x", true));
    if (overwrites_input(planned->a, b, x))
        return fail_with(GPUMAT_INVALID,
                         "spsm: x overlaps the values of a, or b without being the same view, "
                         "which a plan does not allow; gpumat_spsm does");
    return plan_end(stream, plan, queue(stream, &planned->solve, b, x));
}

gpumat_status spsm_run_unchecked(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *x)
{
    GPUMAT_TRY(plan_begin(stream, plan, &plan_kind));
    return plan_end(stream, plan, substitute(stream, &((spsm_plan *)plan)->solve, x, x));
}
