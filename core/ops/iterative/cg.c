/* Conjugate gradients. Its scalars stay on the device, where scalars.gk steers it, so the host can
 * queue many iterations before it looks. The result does not depend on how many. */
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/iterative/methods.h"

#include <gpumat/transfer.h>

#include <math.h>

enum { IS_RUNNING, TAKEN, SQUARE, RHO, ALPHA, BETA, SCALAR_COUNT };

static gpumat_status create(gpumat_plan *plan, krylov_system *system)
{
    return vectors_create(plan, system->a.dtype, system->a.order, 1, &system->vectors);
}

/* An iteration after the last still costs a product, and a preconditioning. That is worth risking
 * only to spare a wait for another device, and only if the user cannot see it. A batch is half of
 * what remains at the rate so far, since the rate tends to rise. */
static int64_t batch_length(const krylov_iteration *it, double first_residual, int64_t taken)
{
    enum { SHORTEST = 8, LONGEST = 128 };
    const krylov_system *system = it->system;
    const gpumat_iterative_options *options = &system->options;
    const bool waits_for_nothing =
        system->vectors.stream->runtime->opened.default_stream_is_immediate;
    if (options->progress || system->a.apply || options->precondition || waits_for_nothing)
        return 1;
    const double residual = it->report.residual, gained = log(first_residual / residual);
    const double half = (double)taken * log(residual / options->tolerance) / gained / 2;
    const double length = fmin(fmin(gained > 0 ? half : LONGEST, LONGEST), 2 * (double)taken);
    return min_i64(max_i64((int64_t)length, min_i64(SHORTEST, system->a.order)),
                   options->max_iterations - it->report.iterations);
}

/* Leaves <r, r> and <r, z> in the partials, after `advance`. */
static gpumat_status finish_z(krylov_system *system)
{
    const krylov_vectors *v = &system->vectors;
    if (system_is_diagonal(system)) return GPUMAT_OK;
    GPUMAT_TRY(system_precondition(system, &v->r, &v->z));
    return vectors_queue_dots(v, &v->r, v->unit, &v->z, 1 / v->unit);
}

static gpumat_status steer(const krylov_iteration *it, bool is_after_step, int32_t iteration)
{
    const krylov_vectors *v = &it->system->vectors;
    const double small = it->system->options.tolerance * it->norm_of_b;
    return vectors_launch(
        v, "steer_cg", GPUMAT_SHAPE(1),
        GPUMAT_ARGS(&v->partials, is_after_step, iteration, small * small, &v->scalars));
}

static gpumat_status queue_iteration(const krylov_iteration *it, int32_t iteration)
{
    const krylov_vectors *v = &it->system->vectors;
    GPUMAT_TRY(system_multiply(it->system, &v->p, &v->v));
    GPUMAT_TRY(vectors_queue_dots(v, &v->p, 1 / v->unit, &v->v, v->unit));
    GPUMAT_TRY(steer(it, false, iteration));
    GPUMAT_TRY(vectors_queue_advance(v, 0, true, &v->p, &v->v));
    GPUMAT_TRY(finish_z(it->system));
    GPUMAT_TRY(steer(it, true, iteration));
    return vectors_map(v, "turn_cg", GPUMAT_ARGS(&v->scalars, &v->z, &v->p));
}

typedef union host_scalars {
    float in_f32[SCALAR_COUNT];
    double in_f64[SCALAR_COUNT];
} host_scalars;

static gpumat_status start(krylov_system *system, krylov_sums residual)
{
    krylov_vectors *v = &system->vectors;
    GPUMAT_TRY(finish_z(system));
    if (!system_is_diagonal(system)) GPUMAT_TRY(vectors_read_sums(v, &residual));
    host_scalars scalars = {.in_f64 = {0}};
    part_set(&scalars, v->scalars.dtype, IS_RUNNING, 1);
    part_set(&scalars, v->scalars.dtype, SQUARE, residual.square);
    part_set(&scalars, v->scalars.dtype, RHO, creal(residual.product));
    GPUMAT_TRY(gpumat_upload(v->stream, &scalars, sizeof scalars, NULL, &v->scalars));
    return copy_view(v->stream, "iterative", &v->z, &v->p);
}

static gpumat_status pass(krylov_iteration *it, krylov_sums residual)
{
    const krylov_vectors *v = &it->system->vectors;
    const gpumat_dtype dtype = v->scalars.dtype;
    const gpumat_iterative_report first = it->report;
    GPUMAT_TRY(start(it->system, residual));
    for (;;) {
        const int64_t length =
            batch_length(it, first.residual, it->report.iterations - first.iterations);
        for (int32_t iteration = 0; iteration < length; iteration++)
            GPUMAT_TRY(queue_iteration(it, iteration));
        host_scalars scalars;
        GPUMAT_TRY(gpumat_array_to_host(v->stream, &v->scalars, &scalars, sizeof scalars));
        const bool is_running = part_get(&scalars, dtype, IS_RUNNING) != 0;
        const int64_t taken = is_running ? length : (int64_t)part_get(&scalars, dtype, TAKEN);
        if (taken == 0 || !krylov_goes_on(it, taken, part_get(&scalars, dtype, SQUARE)) ||
            !is_running)
            return GPUMAT_OK;
    }
}

const krylov_method cg_method = {"cg", create, pass};
