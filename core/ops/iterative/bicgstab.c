/* BiCGSTAB, preconditioned on the right, so that r is the residual of the user's own system. */
#include "elementwise/copy.h"
#include "ops/iterative/methods.h"

#include <math.h>

static gpumat_status create(gpumat_plan *plan, krylov_system *system)
{
    krylov_vectors *v = &system->vectors;
    v->has_shadow = true;
    GPUMAT_TRY(vectors_create(plan, system->a.dtype, system->a.order, 1, v));
    GPUMAT_TRY(arena_array(&plan->arena, v->x.dtype, v->x.shape, &v->shadow));
    return arena_array(&plan->arena, v->x.dtype, v->x.shape, &v->t);
}

static bool is_step(const krylov_vectors *v, double complex step)
{
    return step != 0 && vectors_can_hold(v, step);
}

/* Whether a vector, whose sums with another these are, is orthogonal to it within rounding. */
static bool is_orthogonal(const krylov_vectors *v, krylov_sums sums, double other_square)
{
    return cabs(sums.product) <= 4 * vectors_epsilon(v) * sqrt(sums.square) * sqrt(other_square);
}

/* The second half of an iteration steps along z as far as makes the residual least. A step of
 * nothing would end the recurrence, so it gives way to Sleijpen and van der Vorst's. If no step can
 * be taken, omega is 0. */
static gpumat_status stabilise(krylov_system *system, krylov_sums *residual,
                               double complex *out_omega)
{
    const krylov_vectors *v = &system->vectors;
    krylov_sums image;
    GPUMAT_TRY(system_finish_z(system, &v->r));
    GPUMAT_TRY(system_multiply(system, &v->z, &v->t));
    GPUMAT_TRY(vectors_dots(v, &v->t, &v->r, &image));
    const double complex omega = is_orthogonal(v, image, residual->square)
                                     ? 0.7 * sqrt(residual->square / image.square)
                                     : image.product / image.square;
    if (!is_step(v, omega)) return GPUMAT_OK;
    *out_omega = omega;
    return vectors_advance(v, omega, &v->z, &v->t, residual);
}

static gpumat_status follow_shadow(krylov_iteration *it, krylov_sums residual)
{
    krylov_system *system = it->system;
    const krylov_vectors *v = &system->vectors;
    GPUMAT_TRY(copy_view(v->stream, "iterative", &v->r, &v->p));
    for (bool is_first = true;; is_first = false) {
        const double complex rho = residual.product;
        krylov_sums image;
        GPUMAT_TRY(system_finish_z(system, &v->p));
        GPUMAT_TRY(system_multiply(system, &v->z, &v->v));
        GPUMAT_TRY(vectors_dots(v, &v->v, &v->shadow, &image));
        if (is_first && is_orthogonal(v, image, residual.square)) return GPUMAT_OK;
        const double complex alpha = rho / conj(image.product);
        if (!is_step(v, alpha)) return GPUMAT_OK;
        GPUMAT_TRY(vectors_advance(v, alpha, &v->z, &v->v, &residual));

        double complex omega = 0;
        if (!(sqrt(residual.square) / it->norm_of_b <= system->options.tolerance))
            GPUMAT_TRY(stabilise(system, &residual, &omega));
        const double complex beta = residual.product / rho * (alpha / omega);
        if (!krylov_goes_on(it, 1, residual.square) || !is_step(v, beta)) return GPUMAT_OK;
        GPUMAT_TRY(vectors_map(v, "turn_bicgstab",
                               GPUMAT_ARGS(vectors_scalar(v, beta), vectors_scalar(v, omega), &v->r,
                                           &v->v, &v->inverse, v->unit, &v->p, &v->z)));
    }
}

/* If it cannot take even one step, it draws another shadow vector. */
static gpumat_status pass(krylov_iteration *it, krylov_sums residual)
{
    enum { MOST_DRAWS = 3 };
    const int64_t iterations_before = it->report.iterations;
    GPUMAT_TRY(follow_shadow(it, residual));
    for (uint32_t draw = 1; draw <= MOST_DRAWS && it->report.iterations == iterations_before;
         draw++) {
        const uint32_t seed = MOST_DRAWS * (uint32_t)iterations_before + draw;
        GPUMAT_TRY(krylov_refresh(it->system, seed, &residual));
        GPUMAT_TRY(follow_shadow(it, residual));
    }
    return GPUMAT_OK;
}

const krylov_method bicgstab_method = {"bicgstab", create, pass};
