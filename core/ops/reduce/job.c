#include "ops/reduce/job.h"

#include "array/axes.h"
#include "base/checked.h"
#include "runtime/route.h"

#include <string.h>

enum { SHORTEST_RUN = 16 }; /* a shorter axis is not worth reading along, however dense */

static gpumat_array missing_view(gpumat_shape shape)
{
    return (gpumat_array){.item_bytes = 1, .shape = shape};
}

void fold_init(fold_job *job, gpumat_stream *stream, const char *operation,
               gpumat_fold_method method, const gpumat_array *output, const gpumat_array *input,
               const gpumat_array *other)
{
    /* Member by member, since most of the views go unused. */
    job->stream = stream;
    job->operation = operation;
    job->method = method;
    job->source = NULL;
    job->reads_records = false;
    job->is_tailored = false;
    job->variance_count = 0;
    job->view_count = GPUMAT_FOLD_SOURCES;
    job->views[GPUMAT_FOLD_OUTPUT] = *output;
    job->views[GPUMAT_FOLD_INPUT] = *input;
    job->views[GPUMAT_FOLD_OTHER] = other ? *other : missing_view(input->shape);
    job->views[GPUMAT_FOLD_INDEX] = missing_view(input->shape);
}

static void append_axis(gpumat_array *view, const gpumat_array *from, int32_t axis)
{
    axes_insert(view, view->shape.rank, from->shape.extent[axis], from->stride[axis]);
}

static gpumat_array only_axes(const gpumat_array *view, uint32_t axes)
{
    gpumat_array part = *view;
    part.shape.rank = 0;
    for (int32_t axis = 0; axis < view->shape.rank; axis++)
        if (axes >> axis & 1) append_axis(&part, view, axis);
    return part;
}

/* The densest axis, or the longest if that is short. */
static int32_t best_axis(const gpumat_array *view)
{
    int32_t densest = view->shape.rank - 1, longest = densest;
    for (int32_t axis = densest - 1; axis >= 0; axis--) {
        const int64_t stride = abs_i64(view->stride[axis]);
        if (stride != 0 && (view->stride[densest] == 0 || stride < abs_i64(view->stride[densest])))
            densest = axis;
        if (view->shape.extent[axis] > view->shape.extent[longest]) longest = axis;
    }
    return view->shape.extent[densest] >= SHORTEST_RUN ? densest : longest;
}

/* Simplifies some axes of the originals as the guide would have it, and appends them to the job's
 * views. */
static void append_simplified(fold_job *job, const gpumat_array *originals, uint32_t axes,
                              uint32_t guide)
{
    gpumat_array guided[1 + GPUMAT_LENGTH(job->views)], *parts = guided + 1;
    guided[0] = only_axes(&originals[guide], axes);
    if (axes_count(guided, 0, guided->shape.rank) == 1) return;
    for (uint32_t v = 0; v < job->view_count; v++) parts[v] = only_axes(&originals[v], axes);
    axes_simplify(guided, 1 + job->view_count);

    const int32_t rank = guided->shape.rank, best = best_axis(&parts[GPUMAT_FOLD_INPUT]);
    for (uint32_t v = 0; v < job->view_count; v++) {
        axes_move(&parts[v], best, rank - 1);
        job->views[v].offset_bytes += parts[v].offset_bytes - originals[v].offset_bytes;
        for (int32_t axis = 0; axis < rank; axis++) append_axis(&job->views[v], &parts[v], axis);
    }
}

void fold_arrange(fold_job *job, uint32_t folded, bool is_ordered)
{
    gpumat_array *index = &job->views[GPUMAT_FOLD_INDEX];
    int64_t step = is_ordered;
    for (int32_t axis = index->shape.rank - 1; axis >= 0; axis--) {
        index->stride[axis] = folded >> axis & 1 ? step : 0;
        if (folded >> axis & 1) step *= index->shape.extent[axis];
    }

    gpumat_array originals[GPUMAT_LENGTH(job->views)];
    memcpy(originals, job->views, job->view_count * sizeof *originals);
    for (uint32_t v = 0; v < job->view_count; v++) job->views[v].shape.rank = 0;
    append_simplified(job, originals, ~folded, GPUMAT_FOLD_INPUT);
    job->kept_rank = index->shape.rank;
    append_simplified(job, originals, folded, is_ordered ? GPUMAT_FOLD_INDEX : GPUMAT_FOLD_INPUT);
}

static gpumat_fold_descriptor describe(const fold_job *job)
{
    const gpumat_shape *shape = &job->views[GPUMAT_FOLD_INPUT].shape;
    const size_t axes_bytes = (size_t)shape->rank * sizeof(int64_t);
    gpumat_fold_descriptor descriptor = {.size_bytes = sizeof descriptor,
                                         .rank = shape->rank,
                                         .kept_rank = job->kept_rank,
                                         .method = job->method};
    memcpy(descriptor.extent, shape->extent, axes_bytes);
    for (size_t v = 0; v < GPUMAT_LENGTH(descriptor.dtype); v++)
        descriptor.dtype[v] = job->views[v].dtype;
    for (size_t v = 0; v < GPUMAT_LENGTH(descriptor.stride_elems); v++)
        memcpy(descriptor.stride_elems[v], job->views[v].stride, axes_bytes);
    return descriptor;
}

gpumat_status fold_offer(const fold_job *job, gpumat_op op, bool *out_taken)
{
    const gpumat_fold_descriptor descriptor = describe(job);
    const gpumat_array *other = &job->views[GPUMAT_FOLD_OTHER];
    gpumat_array output = job->views[GPUMAT_FOLD_OUTPUT];
    if (op == GPUMAT_OP_REDUCE) output.shape.rank = job->kept_rank;

    *out_taken = false;
    if (job->source && !job->source->offer) return GPUMAT_OK;
    if (job->source)
        return job->source->offer(job->source->context, &descriptor, &output,
                                  other->storage ? other : NULL, &job->views[GPUMAT_FOLD_SOURCES],
                                  out_taken);

    const command_operand operands[] = {array_operand(&output, true),
                                        array_operand(&job->views[GPUMAT_FOLD_INPUT], false),
                                        array_operand(other, false)};
    const stream_command command = {.name = job->operation,
                                    .operands = operands,
                                    .operand_count = other->storage ? 3 : 2,
                                    .values = &descriptor,
                                    .value_bytes = sizeof descriptor};
    return route_try(job->stream, op, &command, out_taken);
}
