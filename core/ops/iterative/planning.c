/* Checking an iterative solver's operator and options, and making its plan. */
#include "base/checked.h"
#include "base/options.h"
#include "base/protect.h"
#include "ops/incomplete/incomplete.h"
#include "ops/iterative/plan.h"
#include "ops/sparse/operands.h"

#include <inttypes.h>
#include <math.h>

static void destroy_plan(gpumat_plan *base)
{
    system_destroy(&((iterative_plan *)base)->system);
}

const plan_vtable iterative_plan_kind = {"iterative", sizeof(iterative_plan), destroy_plan};

/* ---- Options ---- */

static gpumat_status check_choices(const gpumat_operator *a, gpumat_iterative_options *options)
{
    const gpumat_preconditioner chosen = options->preconditioner;
    const char *factors = incomplete_name(chosen);
    if (!krylov_method_of(options->method))
        return fail_with(GPUMAT_INVALID, "iterative: %d is no method", (int)options->method);
    if (!factors && chosen != GPUMAT_JACOBI && chosen != GPUMAT_NO_PRECONDITIONER)
        return fail_with(GPUMAT_INVALID, "iterative: %d is no preconditioner", (int)chosen);
    if (factors && options->precondition)
        return fail_with(GPUMAT_INVALID,
                         "iterative: the preconditioner is %s, but there is a callback for it too",
                         factors);
    if (factors && !a->approximation)
        return fail_with(GPUMAT_INVALID,
                         "iterative: %s needs a matrix, but the operator's approximation is NULL",
                         factors);
    if (chosen == GPUMAT_ILUT && options->method == GPUMAT_CG)
        return fail_with(GPUMAT_INVALID, "iterative: cg needs a symmetric preconditioner, such as "
                                         "ic0, and ilut is not one");
    if (options->precondition || !a->approximation)
        options->preconditioner = GPUMAT_NO_PRECONDITIONER;
    return GPUMAT_OK;
}

static gpumat_status check_limits(const gpumat_iterative_options *options)
{
    const struct {
        const char *name;
        double value, least, most;
        const char *rule;
    } limits[] = {{"the tolerance", options->tolerance, 0, INFINITY, "positive"},
                  {"max_iterations", (double)options->max_iterations, 0, INFINITY, "positive"},
                  {"restart", (double)options->restart, 0, INFINITY, "positive"},
                  {"drop_tolerance", options->drop_tolerance, 0, 1, "from 0 to 1"},
                  {"fill_factor", options->fill_factor, 1, INFINITY, "at least 1"},
                  {"pivot_threshold", options->pivot_threshold, 0, 1, "from 0 to 1"}};
    for (size_t i = 0; i < GPUMAT_LENGTH(limits); i++) {
        const double value = limits[i].value;
        if (value != 0 && !(value >= limits[i].least && value <= limits[i].most))
            return fail_with(GPUMAT_INVALID, "iterative: %s is %.15g, but must be %s",
                             limits[i].name, value, limits[i].rule);
    }
    return GPUMAT_OK;
}

static gpumat_status read_options(const gpumat_operator *a, const gpumat_iterative_options *given,
                                  gpumat_iterative_options *options)
{
    GPUMAT_TRY(options_read("iterative", given, options, sizeof *options));
    GPUMAT_TRY(check_choices(a, options));
    GPUMAT_TRY(check_limits(options));
    if (options->tolerance == 0) options->tolerance = dtype_needs_f64(a->dtype) ? 1e-8 : 1e-4;
    if (options->max_iterations == 0)
        options->max_iterations = 10 * min_i64(a->order, INT64_MAX / 10);
    if (options->restart == 0) options->restart = 30;
    options->restart = min_i64(options->restart, min_i64(a->order, options->max_iterations));
    if (options->drop_tolerance == 0) options->drop_tolerance = 1e-4;
    if (options->fill_factor == 0) options->fill_factor = 10;
    return GPUMAT_OK;
}

/* ---- Plans ---- */

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    krylov_system *system = &((iterative_plan *)base)->system;
    system->vectors.stream = stream;
    return system_queue_models(system);
}

static gpumat_status fill_plan(gpumat_plan *plan, const gpumat_operator *a,
                               const gpumat_iterative_options *options)
{
    krylov_system *system = &((iterative_plan *)plan)->system;
    system->a = *a;
    GPUMAT_TRY(read_options(a, options, &system->options));
    GPUMAT_TRY(krylov_method_of(system->options.method)->create(plan, system));
    GPUMAT_TRY(system_create(plan, system));
    return plan_dry_run(plan, queue_models);
}

static gpumat_status make_plan(gpumat_runtime *runtime, const gpumat_operator *a,
                               const gpumat_iterative_options *options, gpumat_plan **out_plan)
{
    GPUMAT_HOLD_TRAPS();
    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &iterative_plan_kind, &plan));
    const gpumat_status status = fill_plan(plan, a, options);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

gpumat_status gpumat_iterative_plan(gpumat_runtime *runtime, const gpumat_sparse *a,
                                    const gpumat_iterative_options *options, gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("iterative", out_plan);
    GPUMAT_TRY(runtime_check(runtime, "iterative"));
    GPUMAT_TRY(sparse_check(runtime, a, "iterative", "a"));
    GPUMAT_TRY(sparse_check_square("iterative", a));
    const gpumat_operator own = {
        .dtype = a->layout.dtype, .order = a->layout.rows, .approximation = a};
    return make_plan(runtime, &own, options, out_plan);
}

static gpumat_status check_operator(const gpumat_runtime *runtime, const gpumat_operator *a)
{
    GPUMAT_REQUIRE("iterative", a->apply);
    const gpumat_dtype part = gpumat_dtype_part(a->dtype);
    if (part != GPUMAT_F32 && part != GPUMAT_F64)
        return fail_with(GPUMAT_INVALID,
                         "iterative: an operator's dtype is f32, f64, complex64 or complex128, "
                         "not %s",
                         gpumat_dtype_name(a->dtype));
    GPUMAT_TRY(runtime_check_dtype(runtime, a->dtype, "iterative"));
    if (a->order < 0)
        return fail_with(GPUMAT_INVALID,
                         "iterative: the operator's order is %" PRId64 ", which is negative",
                         a->order);
    if (!a->approximation) return GPUMAT_OK;
    GPUMAT_TRY(sparse_check(runtime, a->approximation, "iterative", "the approximation"));
    const gpumat_sparse_layout *near = &a->approximation->layout;
    if (near->dtype == a->dtype && near->rows == a->order && near->columns == a->order)
        return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "iterative: the operator is %s of order %" PRId64
                     ", but its approximation is %s [%" PRId64 ", %" PRId64 "]",
                     gpumat_dtype_name(a->dtype), a->order, gpumat_dtype_name(near->dtype),
                     near->rows, near->columns);
}

gpumat_status gpumat_matrix_free_plan(gpumat_runtime *runtime, const gpumat_operator *a,
                                      const gpumat_iterative_options *options,
                                      gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("iterative", out_plan);
    GPUMAT_TRY(runtime_check(runtime, "iterative"));
    GPUMAT_REQUIRE("iterative", a);
    gpumat_operator own;
    GPUMAT_TRY(options_read("iterative", a, &own, sizeof own));
    GPUMAT_TRY(check_operator(runtime, &own));
    return make_plan(runtime, &own, options, out_plan);
}
