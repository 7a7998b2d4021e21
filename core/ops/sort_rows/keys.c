#include "ops/sort_rows/keys.h"

#include "array/axes.h"

gpumat_key_coding keys_coding(gpumat_dtype dtype, bool ties_floats)
{
    static const int fraction_bits[] = {
        [GPUMAT_F16] = 10, [GPUMAT_BF16] = 7, [GPUMAT_F32] = 23, [GPUMAT_F64] = 52};
    const gpumat_kind kind = gpumat_dtype_kind(dtype);
    gpumat_key_coding coding = {.mask = UINT64_MAX >> (64 - 8 * gpumat_dtype_bytes(dtype))};
    if (kind >= GPUMAT_KIND_SIGNED) coding.sign = coding.negative_flip = coding.mask / 2 + 1;
    if (kind == GPUMAT_KIND_FLOAT) {
        coding.negative_flip = coding.mask;
        coding.negative_nans = (UINT64_C(1) << fraction_bits[dtype]) - 1;
        if (ties_floats) coding.infinity = coding.mask / 2 - coding.negative_nans;
    }
    return coding;
}

gpumat_array keys_as_rows_of_bits(const gpumat_array *array, int32_t axis)
{
    static const gpumat_dtype types[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    gpumat_array view = *array;
    view.dtype = types[view.item_bytes];
    axes_move(&view, axis, view.shape.rank - 1);
    return view;
}

gpumat_status keys_check_type(const char *operation, const char *name, const gpumat_array *keys)
{
    const gpumat_kind kind = gpumat_dtype_kind(keys->dtype);
    if (kind != GPUMAT_KIND_NONE && kind != GPUMAT_KIND_COMPLEX) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s must be of a real type, not %s", operation, name,
                     gpumat_dtype_name(keys->dtype));
}
