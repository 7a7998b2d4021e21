/* Gather and scatter: checking their arrays, and bringing every form to three axes. */
#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/index/job.h"
#include "runtime/fault.h"
#include "runtime/route.h"

#include <gpumat/index.h>

typedef struct request {
    const char *operation;
    gpumat_op op;
    bool by_elements;
    const gpumat_array *table;
    int32_t axis;
    const gpumat_array *indices, *values;
} request;

/* ---- Checking ---- */

static bool slices_fit(const request *r)
{
    const gpumat_shape *table = &r->table->shape, *indices = &r->indices->shape;
    const gpumat_shape *values = &r->values->shape;
    if (values->rank != table->rank - 1 + indices->rank) return false;
    for (int32_t axis = 0; axis < values->rank; axis++) {
        const int32_t within = axis - r->axis;
        const int64_t wanted = within < 0               ? table->extent[axis]
                               : within < indices->rank ? indices->extent[within]
                                                        : table->extent[axis - indices->rank + 1];
        if (values->extent[axis] != wanted) return false;
    }
    return true;
}

static bool elements_fit(const request *r)
{
    const gpumat_shape *table = &r->table->shape, *indices = &r->indices->shape;
    const gpumat_shape *values = &r->values->shape;
    if (values->rank != table->rank || indices->rank != table->rank) return false;
    for (int32_t axis = 0; axis < values->rank; axis++) {
        const int64_t extent = values->extent[axis];
        const bool table_fits = axis == r->axis || table->extent[axis] == extent ||
                                (table->extent[axis] == 1 && r->op == GPUMAT_OP_GATHER);
        if (!table_fits || (indices->extent[axis] != extent && indices->extent[axis] != 1))
            return false;
    }
    return true;
}

static gpumat_status check_shapes(const request *r)
{
    if (r->by_elements ? elements_fit(r) : slices_fit(r)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: values must have %s axis %d, but table is %s, indices %s and values %s",
                     r->operation,
                     r->by_elements ? "the shape of indices, and that of table apart from"
                                    : "the shape of table with that of indices in place of",
                     r->axis, describe_shape(r->table->shape).text,
                     describe_shape(r->indices->shape).text, describe_shape(r->values->shape).text);
}

static gpumat_status check_types(const request *r)
{
    const gpumat_kind kind = gpumat_dtype_kind(r->indices->dtype);
    if (kind != GPUMAT_KIND_SIGNED && kind != GPUMAT_KIND_UNSIGNED)
        return fail_with(GPUMAT_INVALID, "%s: indices must be of an integer type, not %s",
                         r->operation, gpumat_dtype_name(r->indices->dtype));
    GPUMAT_TRY(operands_check_types(r->operation, "table", r->table, "values", r->values));
    if (r->op != GPUMAT_OP_SCATTER_ADD) return GPUMAT_OK;
    if (r->table->dtype == GPUMAT_OPAQUE)
        return fail_with(GPUMAT_INVALID, "%s: opaque elements cannot be added", r->operation);
    return runtime_check_dtype(r->table->runtime, r->table->dtype, r->operation);
}

static gpumat_status check(gpumat_stream *stream, request *r)
{
    const char *operation = r->operation;
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_input(stream, r->table, operation, "table"));
    GPUMAT_TRY(array_check_input(stream, r->indices, operation, "indices"));
    GPUMAT_TRY(array_check_input(stream, r->values, operation, "values"));
    GPUMAT_TRY(r->op == GPUMAT_OP_GATHER
                   ? array_check_output(stream, r->values, operation, "values")
                   : array_check_output(stream, r->table, operation, "table"));
    GPUMAT_TRY(axis_resolve(operation, r->table->shape.rank, r->axis, &r->axis));
    GPUMAT_TRY(check_types(r));
    return check_shapes(r);
}

/* ---- Three axes ---- */

/* Sees axes [0, begin), [begin, end) and the rest as one axis each, if their strides allow. */
static bool merge_into_three(const gpumat_array *view, int32_t begin, int32_t end,
                             gpumat_array *out_merged)
{
    gpumat_array merged = *view;
    merged.shape = GPUMAT_SHAPE(1, 1, 1);
    merged.stride[0] = merged.stride[1] = merged.stride[2] = 0;
    for (int32_t axis = view->shape.rank - 1; axis >= 0; axis--) {
        const int group = (axis >= begin) + (axis >= end);
        int64_t *extent = &merged.shape.extent[group], span;
        if (view->shape.extent[axis] == 1) continue;
        if (*extent == 1)
            merged.stride[group] = view->stride[axis];
        else if (!checked_multiply(merged.stride[group], *extent, &span) ||
                 span != view->stride[axis])
            return false;
        *extent *= view->shape.extent[axis];
    }
    *out_merged = merged;
    return true;
}

/* An input that cannot be merged, or that overlaps the output, is copied. */
static gpumat_status prepare_input(workspace_arena *arena, gpumat_array view, int32_t begin,
                                   int32_t end, const gpumat_array *output, gpumat_array *out_view)
{
    if (gpumat_array_overlap(&view, output) == GPUMAT_APART &&
        merge_into_three(&view, begin, end, out_view))
        return GPUMAT_OK;
    GPUMAT_TRY(copy_to_arena(arena, &view));
    merge_into_three(&view, begin, end, out_view);
    return GPUMAT_OK;
}

/* Stretches each extent of 1, except along one axis, to the shape's. */
static gpumat_array broadcast(gpumat_array view, const gpumat_shape *shape, int32_t kept_axis)
{
    for (int32_t axis = 0; axis < view.shape.rank; axis++) {
        if (axis == kept_axis || view.shape.extent[axis] != 1) continue;
        view.shape.extent[axis] = shape->extent[axis];
        view.stride[axis] = 0;
    }
    return view;
}

static gpumat_index_strides strides_of(const gpumat_array *view)
{
    const int64_t bytes = (int64_t)view->item_bytes;
    return (gpumat_index_strides){view->stride[0] * bytes, view->stride[1] * bytes,
                                  view->stride[2] * bytes};
}

/* Outer and inner mean the same to the operation, so the inner one is made the denser. If one index
 * then moves a whole run of neighbours, that run is one item. Returns the elements in an item. */
static int64_t arrange(index_job *job)
{
    gpumat_array *views[] = {&job->table, &job->indices, &job->values};
    const int64_t *extent = job->values.shape.extent, *stride = job->values.stride;
    if (abs_i64(stride[extent[0] > 1 ? 0 : 1]) < abs_i64(stride[extent[2] > 1 ? 2 : 1]))
        for (size_t v = 0; v < GPUMAT_LENGTH(views); v++) {
            axes_move(views[v], 0, 2);
            axes_move(views[v], 0, 1);
        }

    const bool is_run = job->indices.stride[2] == 0 && job->table.stride[2] == 1 && stride[2] == 1;
    const int64_t item_elems = is_run ? extent[2] : 1;
    for (size_t v = 0; is_run && v < GPUMAT_LENGTH(views); v++) {
        views[v]->shape.extent[2] = 1;
        views[v]->stride[2] = 0;
    }
    return item_elems;
}

static gpumat_status dispatch(index_job *job)
{
    /* These are whole, as a graph must see them, which arranging may not leave them. */
    const gpumat_array table = job->table, indices = job->indices, values = job->values;
    const int64_t item_elems = arrange(job), *extent = job->values.shape.extent;
    job->descriptor =
        (gpumat_index_descriptor){.size_bytes = sizeof job->descriptor,
                                  .dtype = table.dtype,
                                  .index_dtype = indices.dtype,
                                  .item_elems = item_elems,
                                  .item_bytes = item_elems * (int64_t)table.item_bytes,
                                  .outer = extent[0],
                                  .length = extent[1],
                                  .inner = extent[2],
                                  .table_length = table.shape.extent[1],
                                  .table = strides_of(&job->table),
                                  .indices = strides_of(&job->indices),
                                  .values = strides_of(&job->values)};
    GPUMAT_TRY(
        fault_subject_add(table.runtime, job->arena.operation, &job->descriptor.fault_subject));

    const bool gathers = job->op == GPUMAT_OP_GATHER;
    const stream_command *command = ROUTE_COMMAND(
        job->arena.operation, job->descriptor, array_operand(&table, !gathers),
        array_operand(&indices, false), array_operand(&values, gathers), fault_operand());
    bool taken;
    GPUMAT_TRY(route_try(job->arena.stream, job->op, command, &taken));
    return taken ? GPUMAT_OK : index_launch(job);
}

static gpumat_status prepare_indices(index_job *job, const request *r, const gpumat_array *output)
{
    if (r->by_elements)
        return prepare_input(&job->arena, broadcast(*r->indices, &r->values->shape, -1), r->axis,
                             r->axis + 1, output, &job->indices);
    GPUMAT_TRY(prepare_input(&job->arena, *r->indices, 0, GPUMAT_MAX_RANK, output, &job->indices));
    job->indices = broadcast(job->indices, &job->values.shape, 1);
    return GPUMAT_OK;
}

static gpumat_status run(index_job *job, const request *r)
{
    workspace_arena *arena = &job->arena;
    const bool gathers = r->op == GPUMAT_OP_GATHER;
    const int32_t axis = r->axis, values_end = axis + (r->by_elements ? 1 : r->indices->shape.rank);
    const int32_t output_end = gathers ? values_end : axis + 1;
    const gpumat_array *given = gathers ? r->values : r->table;

    gpumat_array output = *given, *merged = gathers ? &job->values : &job->table;
    const bool is_direct = merge_into_three(&output, axis, output_end, merged);
    if (!is_direct) {
        GPUMAT_TRY(gathers ? arena_array_like(arena, &output, GPUMAT_ROW_MAJOR, &output)
                           : copy_to_arena(arena, &output));
        merge_into_three(&output, axis, output_end, merged);
    }
    if (gathers) {
        const gpumat_array table =
            r->by_elements ? broadcast(*r->table, &output.shape, axis) : *r->table;
        GPUMAT_TRY(prepare_input(arena, table, axis, axis + 1, &output, &job->table));
    } else {
        GPUMAT_TRY(prepare_input(arena, *r->values, axis, values_end, &output, &job->values));
    }
    GPUMAT_TRY(prepare_indices(job, r, &output));
    GPUMAT_TRY(dispatch(job));
    return is_direct ? GPUMAT_OK : copy_view(arena->stream, r->operation, &output, given);
}

static gpumat_status perform(gpumat_stream *stream, request r)
{
    GPUMAT_TRY(check(stream, &r));
    if (gpumat_array_count(r.values) == 0) return GPUMAT_OK;
    index_job job = {.arena = {.stream = stream, .operation = r.operation}, .op = r.op};
    return arena_release(&job.arena, run(&job, &r));
}

gpumat_status gpumat_gather(gpumat_stream *stream, const gpumat_array *table, int32_t axis,
                            const gpumat_array *indices, gpumat_array *values)
{
    return perform(stream,
                   (request){"gather", GPUMAT_OP_GATHER, false, table, axis, indices, values});
}

gpumat_status gpumat_gather_elements(gpumat_stream *stream, const gpumat_array *table, int32_t axis,
                                     const gpumat_array *indices, gpumat_array *values)
{
    return perform(
        stream, (request){"gather elements", GPUMAT_OP_GATHER, true, table, axis, indices, values});
}

gpumat_status gpumat_scatter(gpumat_stream *stream, const gpumat_array *values, int32_t axis,
                             const gpumat_array *indices, gpumat_array *table)
{
    return perform(stream,
                   (request){"scatter", GPUMAT_OP_SCATTER, false, table, axis, indices, values});
}

gpumat_status gpumat_scatter_elements(gpumat_stream *stream, const gpumat_array *values,
                                      int32_t axis, const gpumat_array *indices,
                                      gpumat_array *table)
{
    return perform(stream, (request){"scatter elements", GPUMAT_OP_SCATTER, true, table, axis,
                                     indices, values});
}

gpumat_status gpumat_scatter_add(gpumat_stream *stream, const gpumat_array *values, int32_t axis,
                                 const gpumat_array *indices, gpumat_array *table)
{
    return perform(stream, (request){"scatter add", GPUMAT_OP_SCATTER_ADD, false, table, axis,
                                     indices, values});
}

gpumat_status gpumat_scatter_add_elements(gpumat_stream *stream, const gpumat_array *values,
                                          int32_t axis, const gpumat_array *indices,
                                          gpumat_array *table)
{
    return perform(stream, (request){"scatter add elements", GPUMAT_OP_SCATTER_ADD, true, table,
                                     axis, indices, values});
}
