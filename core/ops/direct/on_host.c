#include "ops/direct/on_host.h"

#include "runtime/host_step.h"

#include <gpumat/elementwise.h>
#include <gpumat/transfer.h>

#include <stdlib.h>

static const char operation[] = DIRECT_OPERATION;

/* b and x are on the host, and NULL except for a solve. */
static gpumat_status run_phase(const host_solver *solver, gpumat_direct_phase phase,
                               const gpumat_array *b, const gpumat_array *x)
{
    const direct_columns *columns = &solver->columns;
    gpumat_direct_descriptor descriptor = solver->descriptor;
    descriptor.phase = phase;
    descriptor.n = b ? gpumat_array_count(b) / descriptor.order : 1;
    const command_operand operands[GPUMAT_DIRECT_OPERAND_COUNT] = {
        array_operand(columns->offsets, false), array_operand(columns->rows, false),
        array_operand(columns->values, false), array_operand(b ? b : columns->values, false),
        array_operand(x ? x : columns->values, x != NULL)};
    const stream_command command = {.name = operation,
                                    .operands = operands,
                                    .operand_count = GPUMAT_DIRECT_OPERAND_COUNT,
                                    .values = &descriptor,
                                    .value_bytes = sizeof descriptor};
    return route_submit(solver->stream, &solver->route, &command);
}

static gpumat_status analyse(host_solver *solver, const gpumat_sparse *a, bool is_cholesky)
{
    GPUMAT_TRY(host_step_stream(a->runtime, operation, &solver->stream));
    GPUMAT_TRY(columns_create(solver->stream, operation, a, is_cholesky, &solver->columns));
    solver->descriptor = (gpumat_direct_descriptor){.size_bytes = sizeof solver->descriptor,
                                                    .dtype = solver->columns.values->dtype,
                                                    .is_cholesky = is_cholesky,
                                                    .order = a->layout.rows,
                                                    .count = solver->columns.count,
                                                    .n = 1};
    GPUMAT_TRY(route_plan(solver->stream->runtime, GPUMAT_OP_DIRECT, operation, &solver->descriptor,
                          &solver->route));
    if (!solver->route.is_taken)
        return fail_with(GPUMAT_UNAVAILABLE, "%s: %s", operation, solver->route.reason);
    return run_phase(solver, GPUMAT_DIRECT_ANALYSE, NULL, NULL);
}

gpumat_status host_solver_open(host_solver *solver, const gpumat_sparse *a, bool is_cholesky)
{
    const gpumat_status status = analyse(solver, a, is_cholesky);
    if (status != GPUMAT_OK) host_solver_close(solver);
    return status;
}

void host_solver_close(host_solver *solver)
{
    columns_free(&solver->columns);
    route_release(&solver->route);
    *solver = (host_solver){0};
}

gpumat_status host_solver_factor(host_solver *solver, gpumat_stream *stream,
                                 const gpumat_array *values)
{
    GPUMAT_TRY(columns_take_values(stream, operation, values, &solver->columns));
    return run_phase(solver, GPUMAT_DIRECT_FACTOR, NULL, NULL);
}

/* Column-major arrays on the host. `narrow` is only for single precision. */
typedef struct staging {
    gpumat_array *b, *x, *narrow;
    int *exponents; /* of each column of b */
} staging;

static gpumat_status solve_staged(const host_solver *solver, gpumat_stream *stream,
                                  const gpumat_array *b, gpumat_array *x, staging *staged)
{
    gpumat_stream *host = solver->stream;
    const gpumat_dtype wide = solver->descriptor.dtype;
    const gpumat_array_options order = {.size_bytes = sizeof order, .order = GPUMAT_COLUMN_MAJOR};
    GPUMAT_TRY(gpumat_array_create_with(host, wide, b->shape, &order, &staged->b));
    GPUMAT_TRY(gpumat_array_create_with(host, wide, b->shape, &order, &staged->x));
    if (b->dtype != wide)
        GPUMAT_TRY(gpumat_array_create_with(host, b->dtype, b->shape, &order, &staged->narrow));

    gpumat_array *narrow = staged->narrow;
    GPUMAT_TRY(gpumat_copy_between(stream, b, host, narrow ? narrow : staged->b));
    if (narrow) GPUMAT_TRY(gpumat_cast(host, narrow, staged->b));
    GPUMAT_TRY(sparse_allocate(operation, b->shape.rank > 1 ? b->shape.extent[1] : 1,
                               sizeof *staged->exponents, &staged->exponents));
    columns_scale_sides(&solver->columns, staged->b, staged->exponents);
    GPUMAT_TRY(run_phase(solver, GPUMAT_DIRECT_SOLVE, staged->b, staged->x));
    const bool is_finite =
        columns_unscale(&solver->columns, staged->exponents, x->dtype, staged->x);
    if (narrow) GPUMAT_TRY(gpumat_cast(host, staged->x, narrow));
    GPUMAT_TRY(gpumat_copy_between(host, narrow ? narrow : staged->x, stream, x));
    if (is_finite) return GPUMAT_OK;
    return fail_with(GPUMAT_NOT_CONVERGED,
                     "%s: the result is not finite: b holds a NaN or an infinity, or the result "
                     "is too large for %s",
                     operation, gpumat_dtype_name(x->dtype));
}

gpumat_status host_solver_solve(const host_solver *solver, gpumat_stream *stream,
                                const gpumat_array *b, gpumat_array *x)
{
    staging staged = {0};
    const gpumat_status status = solve_staged(solver, stream, b, x, &staged);
    gpumat_array_destroy(staged.b);
    gpumat_array_destroy(staged.x);
    gpumat_array_destroy(staged.narrow);
    free(staged.exponents);
    return status;
}
