/* Passes are repeated until the true residual agrees with the method's estimate, which also gets
 * round most breakdowns, and is how GMRES restarts. */
#include "ops/iterative/methods.h"

#include "base/checked.h"
#include "elementwise/copy.h"

#include <math.h>

const krylov_method *krylov_method_of(gpumat_iterative_method method)
{
    static const krylov_method *const methods[] = {[GPUMAT_BICGSTAB] = &bicgstab_method,
                                                   [GPUMAT_CG] = &cg_method,
                                                   [GPUMAT_GMRES] = &gmres_method};
    return (size_t)method < GPUMAT_LENGTH(methods) ? methods[method] : NULL;
}

gpumat_status krylov_refresh(krylov_system *system, uint32_t seed, krylov_sums *out_sums)
{
    const krylov_vectors *v = &system->vectors;
    GPUMAT_TRY(system_multiply(system, &v->x, &v->r));
    GPUMAT_TRY(vectors_map(v, "combine", GPUMAT_ARGS(1, &v->b, -1, &v->r)));
    if (seed != 0)
        GPUMAT_TRY(vectors_map(v, "draw", GPUMAT_ARGS(seed, 1 / v->unit, &v->shadow)));
    else if (v->has_shadow)
        GPUMAT_TRY(copy_view(v->stream, "iterative", &v->r, &v->shadow));
    return vectors_advance(v, 0, &v->b, &v->b, out_sums);
}

bool krylov_goes_on(krylov_iteration *iteration, int64_t count, double square)
{
    const gpumat_iterative_options *options = &iteration->system->options;
    gpumat_iterative_report *report = &iteration->report;
    report->iterations += count;
    report->residual = sqrt(square) / iteration->norm_of_b;
    if (options->progress)
        iteration->is_cancelled = !options->progress(options->progress_user, report);
    return report->residual > options->tolerance && !iteration->is_cancelled &&
           report->iterations < options->max_iterations;
}

/* What is known of the passes so far. */
typedef struct history {
    int64_t iterations_before; /* the last pass; -1 before the first */
    double residual_before;
    double closest; /* true residual of a pass whose estimate was within the tolerance */
} history;

/* Judges a true residual, which takes the place of the estimate in the report. */
static bool has_ended(krylov_iteration *it, krylov_sums sums, history *past)
{
    const gpumat_iterative_options *options = &it->system->options;
    const double enough_progress = 0.9, any_progress = 1 - 1e-6;
    const double estimate = it->report.residual, residual = sqrt(sums.square) / it->norm_of_b;
    const bool was_hopeful = estimate <= options->tolerance;
    const history before = *past;
    *past = (history){it->report.iterations, residual, was_hopeful ? residual : before.closest};
    it->report.residual = residual;

    if (residual <= options->tolerance)
        it->ending = GPUMAT_CONVERGED;
    else if (!isfinite(residual))
        it->ending = GPUMAT_NOT_FINITE;
    else if (it->is_cancelled)
        it->ending = GPUMAT_CANCELLED;
    else if (it->report.iterations >= options->max_iterations)
        it->ending = GPUMAT_EXHAUSTED;
    else if (it->report.iterations == before.iterations_before)
        it->ending = GPUMAT_BROKE_DOWN;
    else if (was_hopeful && residual > enough_progress * before.closest)
        it->ending = GPUMAT_STALLED;
    else if (options->method == GPUMAT_GMRES && residual > any_progress * before.residual_before)
        it->ending = estimate < residual / 2 ? GPUMAT_STALLED : GPUMAT_STAGNATED;
    else
        return false;
    return true;
}

/* Only rounding errors can make a cycle of GMRES do harm. It keeps the x that it began with in p.
 */
static gpumat_status undo_harm(krylov_iteration *it, double residual_before)
{
    const krylov_vectors *v = &it->system->vectors;
    if (it->system->options.method != GPUMAT_GMRES || isinf(residual_before) ||
        it->report.residual <= residual_before)
        return GPUMAT_OK;
    it->report.residual = residual_before;
    return copy_view(v->stream, "iterative", &v->p, &v->x);
}

static gpumat_status blame_preconditioner(krylov_iteration *it)
{
    const krylov_vectors *v = &it->system->vectors;
    if (it->ending != GPUMAT_BROKE_DOWN || system_is_diagonal(it->system)) return GPUMAT_OK;
    krylov_sums sums;
    GPUMAT_TRY(system_precondition(it->system, &v->r, &v->z));
    GPUMAT_TRY(vectors_queue_dots(v, &v->z, 1 / v->unit, &v->z, 1 / v->unit));
    GPUMAT_TRY(vectors_read_sums(v, &sums));
    if (!isfinite(sums.square)) it->ending = GPUMAT_UNSTABLE;
    return GPUMAT_OK;
}

gpumat_status krylov_iterate(krylov_iteration *iteration)
{
    const krylov_method *method = krylov_method_of(iteration->system->options.method);
    iteration->report.residual = INFINITY;
    for (history past = {-1, INFINITY, INFINITY};;) {
        const double residual_before = past.residual_before;
        krylov_sums sums;
        GPUMAT_TRY(krylov_refresh(iteration->system, 0, &sums));
        if (has_ended(iteration, sums, &past)) {
            GPUMAT_TRY(undo_harm(iteration, residual_before));
            return blame_preconditioner(iteration);
        }
        GPUMAT_TRY(method->pass(iteration, sums));
    }
}
