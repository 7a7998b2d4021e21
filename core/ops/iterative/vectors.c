#include "ops/iterative/vectors.h"

#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "ops/sparse/operands.h"

#include <gpumat/transfer.h>

#include <float.h>
#include <math.h>

enum { LANES = 256, MOST_GROUPS = 1024, MOST_SUMS = 3, SCALAR_COUNT = 6 };

static bool is_single(gpumat_dtype dtype)
{
    return dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64;
}

gpumat_status vectors_create(gpumat_plan *plan, gpumat_dtype dtype, int64_t length,
                             int64_t most_measured, krylov_vectors *vectors)
{
    gpumat_array *all[] = {&vectors->b, &vectors->x, &vectors->r, &vectors->inverse,
                           &vectors->z, &vectors->p, &vectors->v};
    for (size_t i = 0; i < GPUMAT_LENGTH(all); i++)
        GPUMAT_TRY(arena_array(&plan->arena, dtype, GPUMAT_SHAPE(length), all[i]));
    vectors->unit = 1;

    /* A CPU has few threads to keep busy, and is slow to add up a group's lanes. */
    const int64_t least_turns = plan->runtime->target.is_cpu ? 16 : 2;
    vectors->run = LANES * max_i64(divide_up(length, LANES * MOST_GROUPS), least_turns);
    const gpumat_dtype real = gpumat_dtype_part(dtype);
    const gpumat_shape partials =
        GPUMAT_SHAPE(most_measured, divide_up(length, vectors->run), 1 + sparse_parts(dtype));
    GPUMAT_TRY(arena_array(&plan->arena, real, partials, &vectors->partials));
    return arena_array(&plan->arena, real, GPUMAT_SHAPE(SCALAR_COUNT), &vectors->scalars);
}

gpumat_status vectors_launch(const krylov_vectors *vectors, const char *kernel, gpumat_shape extent,
                             gpumat_args args)
{
    const char *instance = GPUMAT_INSTANCE_FOR("iterative/vectors.gk", vectors->x.dtype);
    return builtin_launch(vectors->stream, instance, kernel, extent, args);
}

gpumat_status vectors_map(const krylov_vectors *vectors, const char *kernel, gpumat_args args)
{
    return vectors_launch(vectors, kernel, vectors->x.shape, args);
}

gpumat_arg vectors_scalar(const krylov_vectors *vectors, double complex value)
{
    if (gpumat_dtype_kind(vectors->x.dtype) != GPUMAT_KIND_COMPLEX)
        return gpumat_arg_f64(creal(value));
    return gpumat_arg_complex(creal(value), cimag(value));
}

bool vectors_can_hold(const krylov_vectors *vectors, double complex value)
{
    return cabs(value) <= (is_single(vectors->x.dtype) ? FLT_MAX : DBL_MAX);
}

int vectors_exponent_limit(const krylov_vectors *vectors)
{
    return 1 - (is_single(vectors->x.dtype) ? FLT_MIN_EXP : DBL_MIN_EXP);
}

double vectors_epsilon(const krylov_vectors *vectors)
{
    return is_single(vectors->x.dtype) ? FLT_EPSILON : DBL_EPSILON;
}

gpumat_status vectors_scale(const krylov_vectors *vectors, int exponent, const gpumat_array *x)
{
    const int limit = vectors_exponent_limit(vectors);
    for (int step; exponent != 0; exponent -= step) {
        step = (int)max_i64(min_i64(exponent, limit), -limit);
        GPUMAT_TRY(vectors_map(vectors, "combine", GPUMAT_ARGS(ldexp(1, step), x, 0, x)));
    }
    return GPUMAT_OK;
}

/* ---- Steps that measure ---- */

gpumat_status vectors_queue_dots(const krylov_vectors *vectors, const gpumat_array *x,
                                 double x_factor, const gpumat_array *y, double y_factor)
{
    gpumat_array rows = *x;
    if (rows.shape.rank == 1) axes_insert(&rows, 0, 1, 0);
    const int64_t groups = vectors->partials.shape.extent[1];
    const int64_t run =
        max_i64(vectors->run, LANES * divide_up(y->shape.extent[0], LANES * max_i64(groups, 1)));
    return vectors_launch(
        vectors, "dots", GPUMAT_SHAPE(groups, rows.shape.extent[0]),
        GPUMAT_ARGS(GPUMAT_STRUCT(&vectors->partials, run), &rows, x_factor, y, y_factor));
}

gpumat_status vectors_queue_advance(const krylov_vectors *vectors, double complex step,
                                    bool takes_cg_step, const gpumat_array *direction,
                                    const gpumat_array *image)
{
    const gpumat_array *shadow = vectors->has_shadow ? &vectors->shadow : &vectors->inverse;
    return vectors_launch(
        vectors, "advance", GPUMAT_SHAPE(vectors->partials.shape.extent[1], 1),
        GPUMAT_ARGS(GPUMAT_STRUCT(&vectors->partials, vectors->run),
                    GPUMAT_STRUCT(vectors_scalar(vectors, step), &vectors->scalars, takes_cg_step),
                    direction, image, &vectors->inverse, shadow, vectors->has_shadow, vectors->unit,
                    &vectors->x, &vectors->r, &vectors->z));
}

gpumat_status vectors_read_sums(const krylov_vectors *vectors, krylov_sums *out_sums)
{
    const gpumat_array partials = axes_select(&vectors->partials, 1, 0);
    const int64_t groups = partials.shape.extent[0], sums = partials.shape.extent[1];
    union {
        float in_f32[MOST_GROUPS * MOST_SUMS];
        double in_f64[MOST_GROUPS * MOST_SUMS];
    } host;
    GPUMAT_TRY(gpumat_array_to_host(vectors->stream, &partials, &host, sizeof host));

    double totals[MOST_SUMS] = {0};
    for (int64_t group = 0, at = 0; group < groups; group++)
        for (int64_t sum = 0; sum < sums; sum++)
            totals[sum] += part_get(&host, partials.dtype, at++);
    *out_sums = (krylov_sums){totals[0], totals[1] + totals[2] * I};
    return GPUMAT_OK;
}

static gpumat_status scaled_dots(const krylov_vectors *vectors, const gpumat_array *x,
                                 const gpumat_array *y, double factor, krylov_sums *out_sums)
{
    GPUMAT_TRY(vectors_queue_dots(vectors, x, factor, y, factor));
    return vectors_read_sums(vectors, out_sums);
}

gpumat_status vectors_dots(const krylov_vectors *vectors, const gpumat_array *x,
                           const gpumat_array *y, krylov_sums *out_sums)
{
    return scaled_dots(vectors, x, y, vectors->unit, out_sums);
}

gpumat_status vectors_advance(const krylov_vectors *vectors, double complex step,
                              const gpumat_array *direction, const gpumat_array *image,
                              krylov_sums *out_sums)
{
    GPUMAT_TRY(vectors_queue_advance(vectors, step, false, direction, image));
    return vectors_read_sums(vectors, out_sums);
}

/* If the squares leave the range, a second try scales the elements first. */
gpumat_status vectors_log_norm(const krylov_vectors *vectors, const gpumat_array *x,
                               double *out_log)
{
    const int limit = vectors_exponent_limit(vectors);
    krylov_sums sums;
    GPUMAT_TRY(scaled_dots(vectors, x, x, 1, &sums));
    const int direction = isinf(sums.square) ? -1 : sums.square < ldexp(1, -limit * 2 / 3);
    const int shift = direction * limit * 3 / 4;
    if (shift != 0) GPUMAT_TRY(scaled_dots(vectors, x, x, ldexp(1, shift), &sums));
    *out_log = sums.square == 0 ? -INFINITY : log2(sums.square) / 2 - shift;
    return GPUMAT_OK;
}
