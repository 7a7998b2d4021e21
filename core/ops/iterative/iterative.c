/* Running an iterative solver, which brings each column of any views to a method and back. */
#include "array/axes.h"
#include "base/protect.h"
#include "elementwise/copy.h"
#include "ops/iterative/plan.h"
#include "ops/sparse/operands.h"

#include <inttypes.h>
#include <math.h>

/* Undoes the scaling of b. Near an end of the range that may spoil x, so it is then judged again.
 */
static gpumat_status deliver(krylov_iteration *iteration, int shift, const gpumat_array *x)
{
    const krylov_vectors *vectors = &iteration->system->vectors;
    double logarithm;
    GPUMAT_TRY(vectors_log_norm(vectors, &vectors->x, &logarithm));
    GPUMAT_TRY(vectors_scale(vectors, -shift, &vectors->x));
    GPUMAT_TRY(copy_view(vectors->stream, "iterative", &vectors->x, x));
    if (iteration->ending != GPUMAT_CONVERGED || iteration->system->callback_has_failed ||
        fabs(logarithm - shift) < 0.75 * vectors_exponent_limit(vectors))
        return GPUMAT_OK;

    krylov_iteration again = *iteration;
    again.is_cancelled = true;
    GPUMAT_TRY(vectors_scale(vectors, shift, &vectors->x));
    GPUMAT_TRY(krylov_iterate(&again));
    iteration->report = again.report;
    if (again.ending != GPUMAT_CONVERGED) iteration->ending = GPUMAT_UNREPRESENTABLE;
    return GPUMAT_OK;
}

/* b is multiplied by a power of two that brings its norm near 1 / unit. */
static gpumat_status solve_column(krylov_iteration *iteration, const gpumat_array *b,
                                  const gpumat_array *x)
{
    const krylov_vectors *vectors = &iteration->system->vectors;
    gpumat_stream *stream = vectors->stream;
    double logarithm;
    GPUMAT_TRY(copy_view(stream, "iterative", b, &vectors->b));
    GPUMAT_TRY(vectors_log_norm(vectors, &vectors->b, &logarithm));
    if (logarithm == -INFINITY) return clear_view(stream, "iterative", x);
    const int exponent = isfinite(logarithm) ? (int)floor(logarithm) : 0;
    const int shift = -exponent - ilogb(vectors->unit);
    iteration->norm_of_b = exp2(logarithm - exponent);
    GPUMAT_TRY(vectors_scale(vectors, shift, &vectors->b));

    if (iteration->system->options.start_from_x) {
        GPUMAT_TRY(copy_view(stream, "iterative", x, &vectors->x));
        GPUMAT_TRY(vectors_scale(vectors, shift, &vectors->x));
    } else {
        GPUMAT_TRY(clear_view(stream, "iterative", &vectors->x));
    }
    const gpumat_status status = krylov_iterate(iteration);
    if (status != GPUMAT_OK && !iteration->system->callback_has_failed) return status;
    return deliver(iteration, shift, x);
}

static gpumat_array column_of(const gpumat_array *dense, int64_t column)
{
    gpumat_array columns = as_columns(dense);
    axes_move(&columns, 1, 0);
    return axes_select(&columns, 1, column);
}

/* If a callback fails, its column is the last, and the one that is reported. */
static gpumat_status solve_columns(krylov_system *system, const gpumat_array *b,
                                   const gpumat_array *x, krylov_iteration *out_worst)
{
    const int64_t columns = as_columns(x).shape.extent[1];
    bool is_cancelled = false;
    for (int64_t column = 0; column < columns && !system->callback_has_failed; column++) {
        krylov_iteration iteration = {
            .system = system, .report.column = column, .is_cancelled = is_cancelled};
        const gpumat_array source = column_of(b, column), target = column_of(x, column);
        GPUMAT_TRY(solve_column(&iteration, &source, &target));
        is_cancelled = iteration.is_cancelled;
        const double residual = iteration.report.residual;
        if (column == 0 || residual > out_worst->report.residual || isnan(residual) ||
            system->callback_has_failed)
            *out_worst = iteration;
    }
    return GPUMAT_OK;
}

/* Writes to a temporary if x shares memory with something that a later column reads. */
static gpumat_status solve(krylov_system *system, const gpumat_array *b, const gpumat_array *x,
                           krylov_iteration *out_worst)
{
    GPUMAT_TRY(system_prepare(system));
    if (gpumat_array_overlap(x, b) != GPUMAT_PARTLY &&
        (!system->matrix || gpumat_array_overlap(x, system->matrix->values) == GPUMAT_APART))
        return solve_columns(system, b, x, out_worst);

    workspace_arena arena = {.stream = system->vectors.stream, .operation = "iterative"};
    gpumat_array scratch = *x;
    gpumat_status status = copy_to_arena(&arena, &scratch);
    if (status == GPUMAT_OK) status = solve_columns(system, b, &scratch, out_worst);
    return copy_and_release(&arena, status, &scratch, x);
}

static gpumat_status explain(const krylov_system *system, const krylov_iteration *worst,
                             const gpumat_array *x)
{
    static const char *const causes[] = {
        [GPUMAT_EXHAUSTED] = "it reached the limit on iterations",
        [GPUMAT_CANCELLED] = "the progress callback stopped it",
        [GPUMAT_STALLED] = "rounding errors keep the residual from falling further",
        [GPUMAT_STAGNATED] = ("it stagnated, as it may on a singular matrix, or with too short a "
                              "restart or too weak a preconditioner"),
        [GPUMAT_BROKE_DOWN] = "the method broke down, as it may on a singular or indefinite matrix",
        [GPUMAT_NOT_FINITE] = "it met a NaN or an infinity",
        [GPUMAT_UNSTABLE] = "the preconditioner's result is huge or not finite",
        [GPUMAT_UNREPRESENTABLE] = "the solution is too large or too small for its type"};
    if (system->callback_has_failed) {
        *error_slot() = system->callback_error;
        return system->callback_error.status;
    }
    if (worst->ending == GPUMAT_CONVERGED) return GPUMAT_OK;
    const gpumat_iterative_report *report = &worst->report;
    gpumat_error_format(error_slot(), GPUMAT_NOT_CONVERGED,
                        "%s did not converge, since %s: after %" PRId64
                        " iterations the residual is %.3g, and the tolerance is %.3g",
                        krylov_method_of(system->options.method)->name, causes[worst->ending],
                        report->iterations, report->residual, system->options.tolerance);
    if (x->shape.rank == 2) error_append(", in column %" PRId64, report->column);
    return GPUMAT_NOT_CONVERGED;
}

gpumat_status gpumat_iterative_run(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *b,
                                   gpumat_array *x, gpumat_iterative_report *out_report)
{
    static const sparse_names names = {"iterative", "b", "x"};
    GPUMAT_HOLD_TRAPS();
    GPUMAT_TRY(stream_check_live(stream, "iterative"));
    GPUMAT_TRY(plan_begin(stream, plan, &iterative_plan_kind));
    krylov_system *system = &((iterative_plan *)plan)->system;
    const gpumat_sparse_layout a = {
        .dtype = system->a.dtype, .rows = system->a.order, .columns = system->a.order};
    GPUMAT_TRY(sparse_check_dense(stream, &names, &a, false, b, x));

    system->vectors.stream = stream;
    system->callback_has_failed = false;
    krylov_iteration worst = {0};
    if (gpumat_array_count(x) > 0) GPUMAT_TRY(solve(system, b, x, &worst));
    GPUMAT_TRY(gpumat_stream_sync(stream));
    if (out_report) *out_report = worst.report;
    return plan_end(stream, plan, explain(system, &worst, x));
}

static gpumat_status run_once(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *b,
                              gpumat_array *x, gpumat_iterative_report *out_report)
{
    const gpumat_status status = gpumat_iterative_run(stream, plan, b, x, out_report);
    gpumat_plan_destroy(plan);
    return status;
}

gpumat_status gpumat_iterative_solve(gpumat_stream *stream, const gpumat_sparse *a,
                                     const gpumat_array *b, const gpumat_iterative_options *options,
                                     gpumat_array *x, gpumat_iterative_report *out_report)
{
    GPUMAT_TRY(stream_check_live(stream, "iterative"));
    gpumat_plan *plan;
    GPUMAT_TRY(gpumat_iterative_plan(stream->runtime, a, options, &plan));
    return run_once(stream, plan, b, x, out_report);
}

gpumat_status gpumat_matrix_free_solve(gpumat_stream *stream, const gpumat_operator *a,
                                       const gpumat_array *b,
                                       const gpumat_iterative_options *options, gpumat_array *x,
                                       gpumat_iterative_report *out_report)
{
    GPUMAT_TRY(stream_check_live(stream, "iterative"));
    gpumat_plan *plan;
    GPUMAT_TRY(gpumat_matrix_free_plan(stream->runtime, a, options, &plan));
    return run_once(stream, plan, b, x, out_report);
}
