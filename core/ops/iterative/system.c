#include "ops/iterative/system.h"

#include "base/checked.h"
#include "ops/incomplete/incomplete.h"
#include "ops/sparse/operands.h"
#include "ops/sparse/tables.h"

#include <gpumat/elementwise.h>
#include <gpumat/sparse_blas.h>

#include <math.h>
#include <stdlib.h>

static bool has_factors(const krylov_system *system)
{
    return incomplete_name(system->options.preconditioner) != NULL;
}

bool system_is_diagonal(const krylov_system *system)
{
    return !system->options.precondition && !has_factors(system);
}

gpumat_status system_create(gpumat_plan *plan, krylov_system *system)
{
    const gpumat_sparse *matrix = system->a.approximation;
    if (matrix) system->matrix = sparse_retain(matrix);
    if (system->options.preconditioner == GPUMAT_JACOBI)
        GPUMAT_TRY(sparse_diagonal(matrix, "iterative", &system->diagonal));
    if (!system->a.apply) {
        const gpumat_layout layout = gpumat_array_layout(&system->vectors.x);
        const gpumat_spmm_spec spec = {sizeof spec, .a = matrix, .b = layout, .c = layout};
        GPUMAT_TRY(gpumat_spmm_plan(plan->runtime, &spec, &system->product));

        /* The route is that of the products. */
        const gpumat_plan_info own = plan->info;
        plan->info = system->product->info;
        plan->info.operation = own.operation;
        plan->info.workspace_bytes += own.workspace_bytes;
    }
    return has_factors(system) ? factors_create(plan, &system->vectors, &system->factors)
                               : GPUMAT_OK;
}

void system_destroy(krylov_system *system)
{
    factors_destroy(&system->factors);
    gpumat_plan_destroy(system->product);
    gpumat_sparse_destroy(system->matrix);
}

/* ---- Applying ---- */

/* A callback cannot write a message, but a call that it made may have. */
static gpumat_status call_back(krylov_system *system, const char *what,
                               gpumat_operator_apply *apply, void *user, const gpumat_array *x,
                               const gpumat_array *y)
{
    gpumat_array source = *x, target = *y;
    source.read_only = true;
    gpumat_error *error = error_slot();
    const gpumat_status earlier = error->status;
    error->status = GPUMAT_OK;
    const gpumat_status status = apply(user, system->vectors.stream, &source, &target);
    if (status == GPUMAT_OK) {
        if (error->status == GPUMAT_OK) error->status = earlier;
        return GPUMAT_OK;
    }
    if (error->status != status)
        gpumat_error_format(error, status, "it returned the status '%s'",
                            gpumat_status_name(status));
    error_prefix("iterative: the %s's callback failed: ", what);
    system->callback_has_failed = true;
    system->callback_error = *error;
    return status;
}

gpumat_status system_multiply(krylov_system *system, const gpumat_array *x, const gpumat_array *y)
{
    if (system->a.apply)
        return call_back(system, "operator", system->a.apply, system->a.user, x, y);
    gpumat_array target = *y;
    const gpumat_spmm_operands operands = {.size_bytes = sizeof operands, .b = x, .c = &target};
    return gpumat_spmm_run(system->vectors.stream, system->product, &operands);
}

gpumat_status system_precondition(krylov_system *system, const gpumat_array *x,
                                  const gpumat_array *y)
{
    const gpumat_iterative_options *options = &system->options;
    const krylov_vectors *vectors = &system->vectors;
    if (options->precondition)
        return call_back(system, "preconditioner", options->precondition,
                         options->precondition_user, x, y);
    if (has_factors(system)) return factors_apply(&system->factors, vectors, x, y);
    return vectors_map(vectors, "apply_diagonal",
                       GPUMAT_ARGS(&vectors->inverse, vectors->unit, x, y));
}

gpumat_status system_finish_z(krylov_system *system, const gpumat_array *x)
{
    if (system_is_diagonal(system)) return GPUMAT_OK;
    return system_precondition(system, x, &system->vectors.z);
}

/* ---- Preparing ---- */

/* A diagonal entry that is zero or not stored is taken to be 2^exponent. */
static gpumat_status invert_diagonal(krylov_system *system, int exponent)
{
    krylov_vectors *vectors = &system->vectors;
    if (!system->diagonal)
        return gpumat_fill(vectors->stream, gpumat_arg_i32(1), &vectors->inverse);
    const index_words positions = index_words_of(system->diagonal->positions);
    const gpumat_array values = sparse_flat_values(system->matrix);
    const int limit = vectors_exponent_limit(vectors);
    const double stand_in = ldexp(1, (int)min_i64(exponent + 2 * ilogb(vectors->unit), limit));
    return vectors_map(vectors, "invert_diagonal",
                       GPUMAT_ARGS(GPUMAT_INDEX_LIST(&positions), &values, vectors->unit, stand_in,
                                   &vectors->inverse));
}

gpumat_status system_queue_models(krylov_system *system)
{
    GPUMAT_TRY(invert_diagonal(system, 0));
    return vectors_scale(&system->vectors, 1, &system->vectors.x);
}

/* The exponent of a typical element; 0 if that is near 0, or there is none. */
static gpumat_status find_exponent(const krylov_vectors *vectors, const gpumat_array *x,
                                   int *out_exponent)
{
    double logarithm;
    GPUMAT_TRY(vectors_log_norm(vectors, x, &logarithm));
    *out_exponent =
        isfinite(logarithm) ? (int)(logarithm - log2((double)x->shape.extent[0]) / 2) : 0;
    if (abs(*out_exponent) <= vectors_exponent_limit(vectors) / 6) *out_exponent = 0;
    return GPUMAT_OK;
}

/* With no matrix to read, the operator shows its size on a random vector. */
static gpumat_status find_typical_entry(krylov_system *system, int *out_exponent)
{
    const krylov_vectors *vectors = &system->vectors;
    if (system->matrix) {
        const gpumat_array values = sparse_flat_values(system->matrix);
        return find_exponent(vectors, &values, out_exponent);
    }
    GPUMAT_TRY(vectors_map(vectors, "draw", GPUMAT_ARGS(0, 1, &vectors->z)));
    GPUMAT_TRY(system_multiply(system, &vectors->z, &vectors->v));
    return find_exponent(vectors, &vectors->v, out_exponent);
}

/* Jacobi's method copes with a few huge rows by itself, so with that it is the smallest of the
 * diagonal that must be brought down. */
gpumat_status system_prepare(krylov_system *system)
{
    krylov_vectors *vectors = &system->vectors;
    int typical;
    GPUMAT_TRY(find_typical_entry(system, &typical));
    int wanted = -typical;
    if (typical > 0 && system->diagonal) {
        vectors->unit = 1;
        GPUMAT_TRY(invert_diagonal(system, typical));
        GPUMAT_TRY(find_exponent(vectors, &vectors->inverse, &wanted));
        wanted = (int)min_i64(wanted, 0);
    }
    vectors->unit = ldexp(1, wanted / 2);
    GPUMAT_TRY(invert_diagonal(system, typical));
    if (!has_factors(system)) return GPUMAT_OK;
    return factors_update(&system->factors, vectors, system->matrix, &system->options);
}
