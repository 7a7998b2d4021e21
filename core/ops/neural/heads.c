#include "ops/neural/heads.h"

#include "array/axes.h"
#include "array/operands.h"

gpumat_array as_heads(const gpumat_array *view)
{
    gpumat_array heads = *view;
    while (heads.shape.rank < 4) axes_insert(&heads, 0, 1, 0);
    return heads;
}

gpumat_heads_layout heads_layout(const gpumat_array *view)
{
    return (gpumat_heads_layout){.dtype = view->dtype,
                                 .batch_stride_elems = view->stride[BATCH_AXIS],
                                 .head_stride_elems = view->stride[HEAD_AXIS],
                                 .position_stride_elems = view->stride[POSITION_AXIS]};
}

gpumat_status heads_check_rank(const char *operation, const char *name, const gpumat_array *view)
{
    if (view->shape.rank >= 2 && view->shape.rank <= 4) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must have two to four axes", operation,
                     name, describe_shape(view->shape).text);
}

gpumat_status heads_check_axis(const char *operation, int32_t axis, const char *first_name,
                               const gpumat_array *first, const char *second_name,
                               const gpumat_array *second)
{
    static const char *const counted[] = {"batch", "number of heads", "number of positions",
                                          "size of a head"};
    const int32_t rank = first->shape.rank, own_axis = axis + rank - 4;
    const bool has_rank = second->shape.rank == rank;
    if (has_rank &&
        (own_axis < 0 || first->shape.extent[own_axis] == second->shape.extent[own_axis]))
        return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the %s differs between %s, %s, and %s, %s", operation,
                     has_rank ? counted[axis] : "number of axes", first_name,
                     describe_shape(first->shape).text, second_name,
                     describe_shape(second->shape).text);
}

gpumat_status heads_check_cache(const char *operation, const gpumat_array *keys,
                                const gpumat_array *values)
{
    GPUMAT_TRY(heads_check_rank(operation, "keys", keys));
    GPUMAT_TRY(operands_check_types(operation, "keys", keys, "values", values));
    for (int32_t axis = BATCH_AXIS; axis <= POSITION_AXIS; axis++)
        GPUMAT_TRY(heads_check_axis(operation, axis, "keys", keys, "values", values));
    return GPUMAT_OK;
}
