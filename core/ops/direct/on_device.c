#include "ops/direct/on_device.h"

#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/sparse/operands.h"

#include <gpumat/elementwise.h>
#include <gpumat/index.h>
#include <gpumat/reduce.h>
#include <gpumat/sparse_blas.h>
#include <gpumat/transfer.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* ---- Opening ---- */

/* Fills in CSR with values of zero, and the position of each. */
static void compress(const sparse_entry *entries, bool is_lower_only, host_sparse *rows,
                     int32_t *positions)
{
    int32_t *offsets = rows->outer, *columns = rows->inner, count = 0;
    for (int64_t row = 0, k = 0; row < rows->layout.rows; offsets[++row] = count)
        for (; k < rows->layout.count && entries[k].line == row; k++) {
            if (is_lower_only && entries[k].place > row) continue;
            columns[count] = (int32_t)entries[k].place;
            positions[count++] = (int32_t)entries[k].position;
        }
    rows->layout.count = count;
}

static gpumat_status make_wide(device_solver *solver, gpumat_stream *stream, const gpumat_sparse *a)
{
    host_sparse rows = {.layout = sparse_layout_as(&a->layout, GPUMAT_CSR)};
    rows.layout.dtype = solver->descriptor.dtype;
    rows.layout.index_dtype = GPUMAT_I32;
    rows.layout.count = solver->descriptor.count;
    sparse_entry *entries = NULL;
    int32_t *positions = NULL;
    gpumat_status status = direct_sort_entries(DIRECT_OPERATION, a, GPUMAT_CSR, &entries);
    if (status == GPUMAT_OK) status = host_sparse_allocate(DIRECT_OPERATION, &rows);
    if (status == GPUMAT_OK)
        status = sparse_allocate(DIRECT_OPERATION, rows.layout.count, sizeof(int32_t), &positions);
    if (status == GPUMAT_OK) {
        compress(entries, solver->descriptor.is_cholesky, &rows, positions);
        status = indices_upload(stream, positions, GPUMAT_I32, rows.layout.count, GPUMAT_I32,
                                &solver->positions);
    }
    if (status == GPUMAT_OK)
        status = sparse_upload(stream, DIRECT_OPERATION, &rows, GPUMAT_I32, &solver->wide);
    host_sparse_free(&rows);
    free(entries);
    free(positions);
    return status;
}

gpumat_status device_solver_open(device_solver *solver, gpumat_plan *plan, const gpumat_sparse *a,
                                 bool is_cholesky)
{
    const int64_t order = a->layout.rows, count = sparse_value_count(&a->layout);
    if (count == 0 || max_i64(order, count) >= INT32_MAX) {
        copy_string(plan->info.reason, sizeof plan->info.reason,
                    "a device takes from 1 to 2^31 - 2 entries and rows");
        return GPUMAT_OK;
    }
    solver->descriptor = (gpumat_device_direct_descriptor){.size_bytes = sizeof solver->descriptor,
                                                           .dtype = columns_dtype(a->layout.dtype),
                                                           .is_cholesky = is_cholesky,
                                                           .order = order,
                                                           .count = count};
    GPUMAT_TRY(plan_route(plan, GPUMAT_OP_DEVICE_DIRECT, &solver->descriptor));
    if (!plan->route.is_taken) return GPUMAT_OK;

    gpumat_stream *stream;
    GPUMAT_TRY(gpumat_stream_create(plan->runtime, NULL, &stream));
    const gpumat_status status = make_wide(solver, stream, a);
    gpumat_stream_destroy(stream);
    GPUMAT_TRY(status);
    solver->descriptor.count = solver->wide->layout.count;
    plan->info.workspace_bytes +=
        sparse_bytes(solver->wide) + sizeof(int32_t) * (uint64_t)solver->descriptor.count;
    if (solver->descriptor.count > 0) solver->route = &plan->route;
    return GPUMAT_OK;
}

void device_solver_close(device_solver *solver)
{
    gpumat_sparse_destroy(solver->wide);
    gpumat_array_destroy(solver->positions);
}

/* ---- Factoring ---- */

static gpumat_status submit(const device_solver *solver, gpumat_stream *stream,
                            const gpumat_device_direct_descriptor *descriptor,
                            const gpumat_array *b, const gpumat_array *x)
{
    const gpumat_sparse *a = solver->wide;
    const command_operand operands[GPUMAT_DIRECT_OPERAND_COUNT] = {
        array_operand(a->stored.offsets, false), array_operand(a->stored.indices, false),
        array_operand(a->values, false), array_operand(b, false), array_operand(x, true)};
    const stream_command command = {.name = DIRECT_OPERATION,
                                    .operands = operands,
                                    .operand_count = GPUMAT_DIRECT_OPERAND_COUNT,
                                    .values = descriptor,
                                    .value_bytes = sizeof *descriptor};
    return route_submit(stream, solver->route, &command);
}

static gpumat_status factor(device_solver *solver, workspace_arena *arena, bool analyses)
{
    gpumat_device_direct_descriptor descriptor = solver->descriptor;
    descriptor.analyses = analyses;
    descriptor.factors = true;
    gpumat_array b, x;
    GPUMAT_TRY(arena_array(arena, descriptor.dtype, GPUMAT_SHAPE(descriptor.order), &b));
    GPUMAT_TRY(arena_array_like(arena, &b, GPUMAT_ROW_MAJOR, &x));
    const gpumat_status status = submit(solver, arena->stream, &descriptor, &b, &x);
    solver->analysis = analyses ? ANALYSIS_OF_THESE_VALUES : ANALYSIS_OF_EARLIER_VALUES;
    if (status != GPUMAT_OK && status != GPUMAT_INDEFINITE) solver->analysis = ANALYSIS_NONE;
    return status;
}

/* Of a vector, or of each column. */
static gpumat_status fetch_norms(workspace_arena *arena, const gpumat_array *array, double *norms)
{
    const gpumat_array columns = as_columns(array);
    const int64_t count = columns.shape.extent[1];
    gpumat_array result;
    GPUMAT_TRY(arena_array(arena, GPUMAT_F64, GPUMAT_SHAPE(count), &result));
    GPUMAT_TRY(gpumat_reduce(arena->stream, GPUMAT_NORM, &columns, GPUMAT_OVER(0), &result));
    return gpumat_array_to_host(arena->stream, &result, norms, (size_t)count * sizeof *norms);
}

static gpumat_status gather(const device_solver *solver, workspace_arena *arena,
                            gpumat_array values, gpumat_array *out_gathered)
{
    if (values.shape.rank > 1) {
        GPUMAT_TRY(copy_to_arena(arena, &values));
        values.shape = GPUMAT_SHAPE(gpumat_array_count(&values));
        values.stride[0] = 1;
    }
    gpumat_array narrow;
    GPUMAT_TRY(arena_array(arena, values.dtype, solver->positions->shape, &narrow));
    GPUMAT_TRY(gpumat_gather(arena->stream, &values, 0, solver->positions, &narrow));
    *out_gathered = narrow;
    if (values.dtype == solver->descriptor.dtype) return GPUMAT_OK;
    GPUMAT_TRY(arena_array(arena, solver->descriptor.dtype, narrow.shape, out_gathered));
    return gpumat_cast(arena->stream, &narrow, out_gathered);
}

/* An analysis for LU may have chosen pivots that suited only the earlier values. */
gpumat_status device_solver_factor(device_solver *solver, workspace_arena *arena,
                                   const gpumat_array *values, gpumat_array *out_gathered)
{
    double norm;
    GPUMAT_TRY(gather(solver, arena, *values, out_gathered));
    GPUMAT_TRY(fetch_norms(arena, out_gathered, &norm));
    if (!isfinite(norm))
        return fail_with(GPUMAT_INVALID, "a value is not finite, or is too large for %s",
                         solver->route->route.name);
    GPUMAT_TRY(copy_view(arena->stream, DIRECT_OPERATION, out_gathered, solver->wide->values));
    solver->norm = norm;
    const bool is_first = solver->analysis == ANALYSIS_NONE;
    const gpumat_status status = factor(solver, arena, is_first);
    return status == GPUMAT_SINGULAR && !is_first ? factor(solver, arena, true) : status;
}

/* ---- Solving ---- */

/* The arrays are column-major, and in double precision. */
typedef struct refinement {
    device_solver *solver;
    workspace_arena *arena;
    gpumat_array b, x, residual, correction;
    gpumat_plan *product;
    int64_t n;
    double largest;                     /* that the caller's type holds */
    double *b_norms, *x_norms, *errors; /* one allocation */
} refinement;

static gpumat_status substitute(const refinement *r, const gpumat_array *b, const gpumat_array *x)
{
    gpumat_device_direct_descriptor descriptor = r->solver->descriptor;
    descriptor.n = r->n;
    return submit(r->solver, r->arena->stream, &descriptor, b, x);
}

static gpumat_status find_residual(refinement *r)
{
    gpumat_stream *stream = r->arena->stream;
    const gpumat_spmm_operands operands = {sizeof operands, &r->x, &r->residual,
                                           .alpha = gpumat_arg_i32(-1), .beta = gpumat_arg_i32(1)};
    GPUMAT_TRY(copy_view(stream, DIRECT_OPERATION, &r->b, &r->residual));
    return gpumat_spmm_run(stream, r->product, &operands);
}

/* Far enough from both ends that no product which matters can have overflowed or underflowed. */
static bool is_moderate(double norm)
{
    return norm >= 0x1p-400 && norm <= 0x1p400;
}

static gpumat_status check_range(refinement *r)
{
    GPUMAT_TRY(fetch_norms(r->arena, &r->x, r->x_norms));
    for (int64_t j = 0; j < r->n; j++) {
        const bool is_zero = r->b_norms[j] == 0 && r->x_norms[j] == 0;
        if (!(r->x_norms[j] <= r->largest) || !is_moderate(r->solver->norm) ||
            !(is_zero || is_moderate(r->x_norms[j])))
            return fail_with(GPUMAT_NOT_CONVERGED,
                             "the result is not finite, or the problem lies too near an end of its "
                             "type's range for %s",
                             r->solver->route->route.name);
    }
    return GPUMAT_OK;
}

static gpumat_status check_residual(refinement *r)
{
    GPUMAT_TRY(fetch_norms(r->arena, &r->residual, r->errors));
    for (int64_t j = 0; j < r->n; j++) {
        const double scale = r->solver->norm * r->x_norms[j] + r->b_norms[j];
        if (!(r->errors[j] <= 16 * DBL_EPSILON * scale))
            return fail_with(GPUMAT_NOT_CONVERGED,
                             "the pivots of %s were too small: the backward error is %.3g",
                             r->solver->route->route.name, r->errors[j] / scale);
    }
    return GPUMAT_OK;
}

static gpumat_status solve_and_refine(refinement *r)
{
    enum { MOST_STEPS = 4 };
    GPUMAT_TRY(substitute(r, &r->b, &r->x));
    if (r->solver->descriptor.is_cholesky) return check_range(r); /* which is always stable */
    GPUMAT_TRY(find_residual(r));
    for (int step = 1;; step++) {
        GPUMAT_TRY(substitute(r, &r->residual, &r->correction));
        GPUMAT_TRY(gpumat_add(r->arena->stream, &r->x, &r->correction, &r->x));
        GPUMAT_TRY(find_residual(r));
        GPUMAT_TRY(check_range(r));
        const gpumat_status status = check_residual(r);
        if (status != GPUMAT_NOT_CONVERGED || step == MOST_STEPS) return status;
    }
}

static gpumat_status prepare(refinement *r, const gpumat_array *b)
{
    gpumat_array model = *b, *arrays[] = {&r->b, &r->x, &r->residual, &r->correction};
    const bool refines = !r->solver->descriptor.is_cholesky;
    model.dtype = r->solver->descriptor.dtype;
    model.item_bytes = r->solver->wide->values->item_bytes;
    for (size_t i = 0; i < (refines ? GPUMAT_LENGTH(arrays) : 2); i++)
        GPUMAT_TRY(arena_array_like(r->arena, &model, GPUMAT_COLUMN_MAJOR, arrays[i]));
    GPUMAT_TRY(gpumat_cast(r->arena->stream, b, &r->b));
    GPUMAT_TRY(sparse_allocate(DIRECT_OPERATION, r->n, 3 * sizeof(double), &r->b_norms));
    r->x_norms = r->b_norms + r->n;
    r->errors = r->x_norms + r->n;
    GPUMAT_TRY(fetch_norms(r->arena, &r->b, r->b_norms));
    if (!refines) return GPUMAT_OK;
    const gpumat_layout layout = gpumat_array_layout(&r->b);
    const gpumat_spmm_spec spec = {sizeof spec, .a = r->solver->wide, .b = layout, .c = layout};
    return gpumat_spmm_plan(r->solver->wide->runtime, &spec, &r->product);
}

/* If a new analysis finds no pivots either, the doubtful solution stands. */
static gpumat_status solve(refinement *r)
{
    const gpumat_status status = solve_and_refine(r);
    if (status != GPUMAT_NOT_CONVERGED || r->solver->descriptor.is_cholesky ||
        r->solver->analysis != ANALYSIS_OF_EARLIER_VALUES)
        return status;
    const gpumat_status factored = factor(r->solver, r->arena, true);
    if (factored == GPUMAT_SINGULAR) return error_slot()->status = GPUMAT_NOT_CONVERGED;
    return factored == GPUMAT_OK ? solve_and_refine(r) : factored;
}

gpumat_status device_solver_solve(device_solver *solver, workspace_arena *arena,
                                  const gpumat_array *b, gpumat_array *out_x)
{
    refinement r = {solver, arena, .n = gpumat_array_count(b) / solver->descriptor.order,
                    .largest = dtype_needs_f64(b->dtype) ? DBL_MAX : FLT_MAX};
    gpumat_status status = prepare(&r, b);
    if (status == GPUMAT_OK && solver->analysis == ANALYSIS_NONE)
        status = factor(solver, arena, true);
    if (status == GPUMAT_OK) status = solve(&r);
    *out_x = r.x;
    gpumat_plan_destroy(r.product);
    free(r.b_norms);
    return status;
}
