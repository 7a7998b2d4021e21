#include "array/operands.h"

#include <inttypes.h>
#include <string.h>

static bool are_equal(const gpumat_shape *a, const gpumat_shape *b)
{
    return a->rank == b->rank &&
           memcmp(a->extent, b->extent, (size_t)a->rank * sizeof a->extent[0]) == 0;
}

gpumat_status operands_check_shapes(const char *operation, const char *first_name,
                                    const gpumat_array *first, const char *second_name,
                                    const gpumat_array *second)
{
    if (are_equal(&first->shape, &second->shape)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the shapes differ: %s is %s but %s is %s", operation,
                     first_name, describe_shape(first->shape).text, second_name,
                     describe_shape(second->shape).text);
}

gpumat_status operands_check_types(const char *operation, const char *first_name,
                                   const gpumat_array *first, const char *second_name,
                                   const gpumat_array *second)
{
    if (first->dtype != second->dtype)
        return fail_with(GPUMAT_INVALID, "%s: the types differ: %s is %s but %s is %s", operation,
                         first_name, gpumat_dtype_name(first->dtype), second_name,
                         gpumat_dtype_name(second->dtype));
    if (first->item_bytes != second->item_bytes)
        return fail_with(GPUMAT_INVALID,
                         "%s: the types differ: %s has elements of %zu bytes but %s of %zu",
                         operation, first_name, first->item_bytes, second_name, second->item_bytes);
    return GPUMAT_OK;
}

gpumat_status operands_check_shape(const char *operation, const char *name,
                                   const gpumat_array *array, gpumat_shape shape)
{
    if (are_equal(&array->shape, &shape)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s must be %s, but is %s", operation, name,
                     describe_shape(shape).text, describe_shape(array->shape).text);
}

gpumat_status operands_check_holds(const char *operation, const char *name,
                                   const gpumat_array *array, int64_t most)
{
    const gpumat_arg largest = gpumat_arg_i64(most < 0 ? 0 : most);
    if (gpumat_dtype_is_integral(array->dtype) && array->dtype != GPUMAT_BOOL &&
        integer_fits(&largest, array->dtype))
        return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: %s must be of an integer type that can hold %" PRId64 ", not %s",
                     operation, name, largest.as.integer, gpumat_dtype_name(array->dtype));
}

gpumat_status operands_check_apart(const char *operation, const char *first_name,
                                   const gpumat_array *first, const char *second_name,
                                   const gpumat_array *second)
{
    if (!first || !second || gpumat_array_overlap(first, second) == GPUMAT_APART) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s overlaps %s", operation, first_name, second_name);
}

gpumat_shape result_shape_broadcast(gpumat_shape a, gpumat_shape b)
{
    gpumat_shape common = a.rank >= b.rank ? a : b;
    const gpumat_shape *shorter = a.rank >= b.rank ? &b : &a;
    for (int32_t axis = 0; axis < shorter->rank; axis++) {
        int64_t *extent = &common.extent[common.rank - shorter->rank + axis];
        if (*extent == 1) *extent = shorter->extent[axis];
    }
    return common;
}
