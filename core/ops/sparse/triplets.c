/* Assembling triplets into a matrix's values. A kernel finds each one's position. A single call
 * then scatters the values there; a plan multiplies them by a matrix of ones, which has a row for
 * each position and a column for each triplet. */
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "kernel/binding.h"
#include "ops/sparse/job.h"
#include "runtime/fault.h"

#include <gpumat/elementwise.h>
#include <gpumat/index.h>
#include <gpumat/sparse_assembly.h>
#include <gpumat/sparse_blas.h>
#include <gpumat/transfer.h>

static const char operation[] = "sparse_assemble";

static gpumat_array flattened(const gpumat_array *dense)
{
    gpumat_array flat = *dense;
    flat.shape = GPUMAT_SHAPE(gpumat_array_count(dense));
    flat.stride[0] = 1;
    return flat;
}

static bool is_dense(const gpumat_array *view)
{
    int64_t stride = 1;
    for (int32_t axis = view->shape.rank - 1; axis >= 0; stride *= view->shape.extent[axis--])
        if (view->shape.extent[axis] > 1 && view->stride[axis] != stride) return false;
    return true;
}

/* ---- Positions ---- */

typedef struct triplet_places {
    gpumat_array rows, columns; /* broadcast to the values' shape */
} triplet_places;

static gpumat_status read_indices(const gpumat_array *given, const char *what, gpumat_shape shape,
                                  gpumat_array *out_view)
{
    if (!gpumat_dtype_is_integral(given->dtype) || given->dtype == GPUMAT_BOOL)
        return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must be of an integer type", operation,
                         what, gpumat_dtype_name(given->dtype));
    if (array_stretch(given, &shape, out_view)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, which does not broadcast to %s", operation,
                     what, describe_shape(given->shape).text, describe_shape(shape).text);
}

static gpumat_status read_places(const gpumat_array *rows, const gpumat_array *columns,
                                 gpumat_shape shape, triplet_places *out_places)
{
    GPUMAT_TRY(read_indices(rows, "rows", shape, &out_places->rows));
    return read_indices(columns, "columns", shape, &out_places->columns);
}

static gpumat_status list_indices(workspace_arena *arena, const gpumat_array *view,
                                  index_words *out_words)
{
    gpumat_array dense = *view;
    if (!is_dense(view) || (view->dtype != GPUMAT_I32 && view->dtype != GPUMAT_I64)) {
        const gpumat_dtype dtype = view->dtype == GPUMAT_I32 ? GPUMAT_I32 : GPUMAT_I64;
        GPUMAT_TRY(arena_array(arena, dtype, view->shape, &dense));
        GPUMAT_TRY(gpumat_cast(arena->stream, view, &dense));
    }
    dense = flattened(&dense);
    *out_words = index_words_of(&dense);
    return GPUMAT_OK;
}

static gpumat_status locate(workspace_arena *arena, const gpumat_sparse *matrix,
                            const triplet_places *places, gpumat_array *out_positions)
{
    GPUMAT_TRY(arena_array(arena, GPUMAT_I64, places->rows.shape, out_positions));
    const gpumat_array positions = flattened(out_positions);
    index_words rows, columns;
    int32_t subject;
    GPUMAT_TRY(list_indices(arena, &places->rows, &rows));
    GPUMAT_TRY(list_indices(arena, &places->columns, &columns));
    GPUMAT_TRY(fault_subject_add(matrix->runtime, operation, &subject));

    const bool transpose = matrix->layout.format == GPUMAT_CSC;
    sparse_job job = {.operation = operation, .matrix = matrix};
    GPUMAT_TRY(sparse_job_orient(&job, transpose, false, true));
    return sparse_job_launch(arena->stream, &job, rows_instance(&job), "locate_triplets",
                             positions.shape,
                             GPUMAT_ARGS(transpose, matrix->layout.rows, matrix->layout.columns,
                                         GPUMAT_INDEX_LIST(&rows), GPUMAT_INDEX_LIST(&columns),
                                         &positions, GPUMAT_STRUCT(fault_record_arg(), subject)));
}

static gpumat_status check_places(const gpumat_stream *stream, const gpumat_array *rows,
                                  const gpumat_array *columns, const gpumat_sparse *matrix)
{
    GPUMAT_TRY(array_check_input(stream, rows, operation, "rows"));
    GPUMAT_TRY(array_check_input(stream, columns, operation, "columns"));
    return sparse_check(stream->runtime, matrix, operation, "matrix");
}

static gpumat_status check_values(const gpumat_stream *stream, const gpumat_array *values,
                                  const gpumat_sparse *matrix)
{
    GPUMAT_TRY(array_check_input(stream, values, operation, "values"));
    return operands_check_types(operation, "matrix", matrix->values, "values", values);
}

/* ---- Single calls ---- */

static gpumat_status scatter(workspace_arena *arena, const triplet_places *places,
                             gpumat_array values, bool accumulates, const gpumat_sparse *matrix)
{
    gpumat_array positions, stored = sparse_flat_values(matrix);
    GPUMAT_TRY(locate(arena, matrix, places, &positions));
    if (stored.shape.extent[0] == 0) return GPUMAT_OK;
    if (gpumat_array_overlap(&values, &stored) != GPUMAT_APART)
        GPUMAT_TRY(copy_to_arena(arena, &values));
    if (!accumulates) GPUMAT_TRY(clear_view(arena->stream, operation, &stored));
    return gpumat_scatter_add(arena->stream, &values, 0, &positions, &stored);
}

gpumat_status gpumat_sparse_assemble(gpumat_stream *stream, const gpumat_array *rows,
                                     const gpumat_array *columns, const gpumat_array *values,
                                     const gpumat_assembly_options *options, gpumat_sparse *matrix)
{
    gpumat_assembly_options ours;
    triplet_places places;
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(options_read(operation, options, &ours, sizeof ours));
    GPUMAT_TRY(check_places(stream, rows, columns, matrix));
    GPUMAT_TRY(check_values(stream, values, matrix));
    GPUMAT_TRY(read_places(rows, columns, values->shape, &places));
    workspace_arena arena = {.stream = stream, .operation = operation};
    return arena_release(&arena, scatter(&arena, &places, *values, ours.accumulates, matrix));
}

/* ---- Plans ---- */

typedef struct assembly_plan {
    gpumat_plan base;
    gpumat_sparse *matrix;
    gpumat_shape shape; /* of the values */
    gpumat_plan *product;
} assembly_plan;

static void destroy_plan(gpumat_plan *base)
{
    const assembly_plan *plan = (assembly_plan *)base;
    gpumat_plan_destroy(plan->product);
    gpumat_sparse_destroy(plan->matrix);
}

static const plan_vtable plan_kind = {operation, sizeof(assembly_plan), destroy_plan};

/* It has one entry in each column, so the positions are its indices as CSC. */
static gpumat_status make_ones(gpumat_stream *stream, const gpumat_sparse *matrix,
                               const gpumat_array *positions, gpumat_sparse **out_ones)
{
    const gpumat_dtype dtype = matrix->layout.dtype;
    const int64_t count = gpumat_array_count(positions);
    host_sparse ones = {.layout = {sizeof ones.layout, GPUMAT_CSC, dtype, GPUMAT_I64,
                                   sparse_value_count(&matrix->layout), count, count, 1, 1},
                        .is_canonical = true};
    gpumat_status status = host_sparse_allocate(operation, &ones);
    if (status == GPUMAT_OK)
        status =
            gpumat_array_to_host(stream, positions, ones.inner, (size_t)count * sizeof(int64_t));
    if (status == GPUMAT_OK) {
        for (int64_t k = 0; k < count; k++) {
            index_set(ones.outer, GPUMAT_I64, k + 1, k + 1);
            part_set(ones.values, dtype, k * sparse_parts(dtype), 1);
        }
        const gpumat_sparse_layout by_rows = sparse_layout_as(&ones.layout, GPUMAT_CSR);
        status = sparse_assemble(stream, operation, &ones, &by_rows, out_ones);
    }
    host_sparse_free(&ones);
    return status;
}

static gpumat_status plan_product(assembly_plan *plan, const gpumat_sparse *ones)
{
    const gpumat_sparse_layout *layout = &ones->layout;
    const gpumat_spmm_spec spec = {
        .size_bytes = sizeof spec,
        .a = ones,
        .b = gpumat_dense_layout(layout->dtype, GPUMAT_SHAPE(layout->columns), GPUMAT_ROW_MAJOR),
        .c = gpumat_dense_layout(layout->dtype, GPUMAT_SHAPE(layout->rows), GPUMAT_ROW_MAJOR)};
    GPUMAT_TRY(gpumat_spmm_plan(plan->base.runtime, &spec, &plan->product));
    plan->base.info = plan->product->info;
    plan->base.info.operation = operation;
    plan->base.info.workspace_bytes += sparse_bytes(ones);
    return GPUMAT_OK;
}

static gpumat_status fill_plan(gpumat_stream *stream, assembly_plan *plan,
                               const triplet_places *places)
{
    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array positions;
    gpumat_sparse *ones = NULL;
    gpumat_status status = locate(&arena, plan->matrix, places, &positions);
    if (status == GPUMAT_OK) status = make_ones(stream, plan->matrix, &positions, &ones);
    if (status == GPUMAT_OK) status = plan_product(plan, ones);
    gpumat_sparse_destroy(ones);
    return arena_release(&arena, status);
}

gpumat_status gpumat_assembly_plan(gpumat_stream *stream, const gpumat_array *rows,
                                   const gpumat_array *columns, gpumat_sparse *matrix,
                                   gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT(operation, out_plan);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(check_places(stream, rows, columns, matrix));
    const gpumat_shape shape = result_shape_broadcast(rows->shape, columns->shape);
    triplet_places places;
    GPUMAT_TRY(read_places(rows, columns, shape, &places));

    gpumat_plan *base;
    GPUMAT_TRY(plan_create(stream->runtime, &plan_kind, &base));
    assembly_plan *plan = (assembly_plan *)base;
    plan->matrix = sparse_retain(matrix);
    plan->shape = shape;
    const gpumat_status status = fill_plan(stream, plan, &places);
    if (status == GPUMAT_OK)
        *out_plan = base;
    else
        gpumat_plan_destroy(base);
    return status;
}

static gpumat_status multiply(workspace_arena *arena, const assembly_plan *plan,
                              gpumat_array values, bool accumulates)
{
    gpumat_array stored = sparse_flat_values(plan->matrix);
    if (!is_dense(&values) || gpumat_array_overlap(&values, &stored) != GPUMAT_APART)
        GPUMAT_TRY(copy_to_arena(arena, &values));
    values = flattened(&values);
    const gpumat_spmm_operands operands = {sizeof operands, &values, &stored,
                                           .beta = gpumat_arg_i32(accumulates)};
    return gpumat_spmm_run(arena->stream, plan->product, &operands);
}

gpumat_status gpumat_assembly_run(gpumat_stream *stream, gpumat_plan *plan,
                                  const gpumat_array *values,
                                  const gpumat_assembly_options *options)
{
    GPUMAT_TRY(plan_begin(stream, plan, &plan_kind));
    const assembly_plan *planned = (assembly_plan *)plan;
    gpumat_assembly_options ours;
    GPUMAT_TRY(options_read(operation, options, &ours, sizeof ours));
    GPUMAT_TRY(check_values(stream, values, planned->matrix));
    if (!gpumat_shape_equal(values->shape, planned->shape))
        return fail_with(GPUMAT_INVALID, "%s: the plan was made for values of %s, but they are %s",
                         operation, describe_shape(planned->shape).text,
                         describe_shape(values->shape).text);
    workspace_arena arena = {.stream = stream, .operation = operation};
    const gpumat_status status = multiply(&arena, planned, *values, ours.accumulates);
    return plan_end(stream, plan, arena_release(&arena, status));
}
