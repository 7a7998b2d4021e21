/* The sparse direct solver. It has no portable route. The host does what the device has no route
 * for, and takes over wherever that route's factors or solution are in doubt. */
#include "array/operands.h"
#include "base/options.h"
#include "base/protect.h"
#include "ops/direct/on_device.h"

#include <gpumat/direct.h>
#include <gpumat/elementwise.h>

#include <inttypes.h>

static const char operation[] = DIRECT_OPERATION;

typedef enum factors_place { FACTORS_NONE, FACTORS_ON_DEVICE, FACTORS_ON_HOST } factors_place;

/* A matrix with no rows has neither solver. */
typedef struct direct_plan {
    gpumat_plan plan; /* its route is the device's */
    gpumat_sparse *a;
    device_solver device;
    host_solver host;
    factors_place factors;
} direct_plan;

static void destroy_plan(gpumat_plan *plan)
{
    direct_plan *direct = (direct_plan *)plan;
    host_solver_close(&direct->host);
    device_solver_close(&direct->device);
    gpumat_sparse_destroy(direct->a);
}

static const plan_vtable kind = {operation, sizeof(direct_plan), destroy_plan};

static void describe_route(direct_plan *direct, bool is_on_host)
{
    gpumat_plan_info *info = &direct->plan.info;
    const planned_route *route = is_on_host ? &direct->host.route : direct->device.route;
    info->is_native = true;
    info->runs_on_host = is_on_host;
    (void)snprintf(info->route, sizeof info->route, "%s%s", route->route.name,
                   is_on_host ? ", on the host" : "");
}

/* ---- Analysing ---- */

static gpumat_status analyse(direct_plan *direct, bool is_cholesky)
{
    if (direct->a->layout.rows == 0) return GPUMAT_OK;
    GPUMAT_TRY(device_solver_open(&direct->device, &direct->plan, direct->a, is_cholesky));
    if (direct->device.route) return GPUMAT_OK;
    GPUMAT_TRY(host_solver_open(&direct->host, direct->a, is_cholesky));
    describe_route(direct, true);
    return GPUMAT_OK;
}

static gpumat_status check_matrix(gpumat_runtime *runtime, const gpumat_sparse *a)
{
    GPUMAT_TRY(runtime_check(runtime, operation));
    GPUMAT_TRY(sparse_check(runtime, a, operation, "a"));
    if (a->layout.rows == a->layout.columns) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: a must be square, but it is %" PRId64 "x%" PRId64,
                     operation, a->layout.rows, a->layout.columns);
}

gpumat_status gpumat_direct_plan(gpumat_runtime *runtime, const gpumat_sparse *a,
                                 const gpumat_direct_options *options, gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT(operation, out_plan);
    GPUMAT_TRY(check_matrix(runtime, a));
    gpumat_direct_options chosen;
    GPUMAT_TRY(options_read(operation, options, &chosen, sizeof chosen));
    if (chosen.method != GPUMAT_DIRECT_LU && chosen.method != GPUMAT_DIRECT_CHOLESKY)
        return fail_with(GPUMAT_INVALID, "%s: there is no method %d", operation,
                         (int)chosen.method);

    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &kind, &plan));
    direct_plan *direct = (direct_plan *)plan;
    direct->a = sparse_retain(a);
    const gpumat_status status = analyse(direct, chosen.method == GPUMAT_DIRECT_CHOLESKY);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

/* ---- Factoring ---- */

static gpumat_status begin(gpumat_stream *stream, gpumat_plan *plan)
{
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(plan_begin(stream, plan, &kind));
    const gpumat_stream *host = ((const direct_plan *)plan)->host.stream;
    return host ? stream_check(host, operation) : GPUMAT_OK;
}

static gpumat_status factor_on_host(direct_plan *direct, gpumat_stream *stream,
                                    const gpumat_array *values)
{
    const gpumat_status status = host_solver_factor(&direct->host, stream, values);
    if (status != GPUMAT_INVALID)
        direct->factors = status == GPUMAT_OK ? FACTORS_ON_HOST : FACTORS_NONE;
    if (status == GPUMAT_OK) describe_route(direct, true);
    return status;
}

/* After a failure of the device's that comes of the data. If there is no solver on the host, that
 * failure stands. The values lie as the device's do. */
static gpumat_status hand_over(direct_plan *direct, gpumat_stream *stream,
                               const gpumat_array *values)
{
    const gpumat_error doubt = *error_slot();
    const device_solver *device = &direct->device;
    gpumat_status status = GPUMAT_OK;
    if (!direct->host.stream)
        status = host_solver_open(&direct->host, device->wide, device->descriptor.is_cholesky);
    if (status == GPUMAT_UNAVAILABLE) {
        *error_slot() = doubt;
        error_prefix("%s: ", operation);
        error_append("; SuiteSparse, which would take over, is not available");
        return doubt.status;
    }
    GPUMAT_TRY(status);
    GPUMAT_TRY(factor_on_host(direct, stream, values));
    copy_string(direct->plan.info.reason, sizeof direct->plan.info.reason, doubt.message);
    return GPUMAT_OK;
}

static gpumat_status factor_on_device(direct_plan *direct, workspace_arena *arena,
                                      const gpumat_array *values)
{
    gpumat_array gathered = {0};
    const gpumat_status status = device_solver_factor(&direct->device, arena, values, &gathered);
    if (status != GPUMAT_INVALID)
        direct->factors = status == GPUMAT_OK ? FACTORS_ON_DEVICE : FACTORS_NONE;
    if (status == GPUMAT_OK) {
        describe_route(direct, false);
        copy_string(direct->plan.info.reason, sizeof direct->plan.info.reason,
                    direct->plan.route.reason);
    }
    const bool comes_of_data = status == GPUMAT_INVALID || status == GPUMAT_SINGULAR ||
                               status == GPUMAT_INDEFINITE || status == GPUMAT_UNSUPPORTED;
    return comes_of_data && gathered.dtype ? hand_over(direct, arena->stream, &gathered) : status;
}

gpumat_status gpumat_direct_factor(gpumat_stream *stream, gpumat_plan *plan,
                                   const gpumat_array *values)
{
    GPUMAT_HOLD_TRAPS();
    GPUMAT_TRY(begin(stream, plan));
    direct_plan *direct = (direct_plan *)plan;
    const gpumat_array *own = direct->a->values;
    if (!values) values = own;
    GPUMAT_TRY(array_check_input(stream, values, operation, "values"));
    GPUMAT_TRY(operands_check_types(operation, "values", values, "the matrix's", own));
    GPUMAT_TRY(operands_check_shapes(operation, "values", values, "the matrix's", own));

    if (direct->device.route) {
        workspace_arena arena = {.stream = stream, .operation = operation};
        return plan_end(stream, plan,
                        arena_release(&arena, factor_on_device(direct, &arena, values)));
    }
    if (direct->host.stream) return factor_on_host(direct, stream, values);
    direct->factors = FACTORS_ON_HOST;
    return GPUMAT_OK;
}

/* ---- Solving ---- */

static gpumat_status check_sides(const gpumat_stream *stream, const gpumat_sparse *a,
                                 const gpumat_array *b, const gpumat_array *x)
{
    GPUMAT_TRY(array_check_input(stream, b, operation, "b"));
    GPUMAT_TRY(array_check_output(stream, x, operation, "x"));
    GPUMAT_TRY(operands_check_types(operation, "a", a->values, "b", b));
    GPUMAT_TRY(operands_check_types(operation, "b", b, "x", x));
    if (b->shape.rank < 1 || b->shape.rank > 2 || b->shape.extent[0] != a->layout.rows)
        return fail_with(GPUMAT_INVALID,
                         "%s: b must be a vector or a matrix of %" PRId64 " rows, but it is %s",
                         operation, a->layout.rows, describe_shape(b->shape).text);
    return operands_check_shapes(operation, "b", b, "x", x);
}

static gpumat_status solve_on_device(direct_plan *direct, workspace_arena *arena,
                                     const gpumat_array *b, gpumat_array *x)
{
    gpumat_stream *stream = arena->stream;
    gpumat_array wide;
    gpumat_status status = device_solver_solve(&direct->device, arena, b, &wide);
    if (status == GPUMAT_NOT_CONVERGED) {
        status = hand_over(direct, stream, direct->device.wide->values);
        if (status == GPUMAT_OK) return host_solver_solve(&direct->host, stream, b, x);
    }
    if (status != GPUMAT_OK && status != GPUMAT_NOT_CONVERGED) return status;
    GPUMAT_TRY(gpumat_cast(stream, &wide, x));
    return status;
}

gpumat_status gpumat_direct_run(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *b,
                                gpumat_array *x)
{
    GPUMAT_HOLD_TRAPS();
    GPUMAT_TRY(begin(stream, plan));
    direct_plan *direct = (direct_plan *)plan;
    GPUMAT_TRY(check_sides(stream, direct->a, b, x));
    if (direct->factors == FACTORS_NONE)
        return fail_with(GPUMAT_INVALID,
                         "%s: the plan has no factors until gpumat_direct_factor succeeds",
                         operation);
    if (gpumat_array_count(b) == 0) return GPUMAT_OK;
    if (direct->factors == FACTORS_ON_HOST) return host_solver_solve(&direct->host, stream, b, x);
    workspace_arena arena = {.stream = stream, .operation = operation};
    return plan_end(stream, plan, arena_release(&arena, solve_on_device(direct, &arena, b, x)));
}

gpumat_status gpumat_direct_solve(gpumat_stream *stream, const gpumat_sparse *a,
                                  const gpumat_array *b, const gpumat_direct_options *options,
                                  gpumat_array *x)
{
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(check_matrix(stream->runtime, a));
    GPUMAT_TRY(check_sides(stream, a, b, x));

    gpumat_plan *plan;
    GPUMAT_TRY(gpumat_direct_plan(stream->runtime, a, options, &plan));
    gpumat_status status = gpumat_direct_factor(stream, plan, NULL);
    if (status == GPUMAT_OK) status = gpumat_direct_run(stream, plan, b, x);
    gpumat_plan_destroy(plan);
    return status;
}
