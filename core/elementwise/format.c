#include "elementwise/format.h"

#include <stdio.h>

kernel_format format_of(const gpumat_array *view)
{
    const gpumat_kind kind = gpumat_dtype_kind(view->dtype);
    const bool is_complex = kind == GPUMAT_KIND_COMPLEX;
    return (kernel_format){.part_bytes = (int32_t)view->item_bytes / (is_complex ? 2 : 1),
                           .is_bool = kind == GPUMAT_KIND_BOOL,
                           .is_signed = kind == GPUMAT_KIND_SIGNED,
                           .is_float = kind >= GPUMAT_KIND_FLOAT,
                           .is_bf16 = view->dtype == GPUMAT_BF16,
                           .is_complex = is_complex};
}

kernel_format format_erase(gpumat_array *view)
{
    const kernel_format erased = format_of(view);
    for (int32_t axis = 0; axis < view->shape.rank; axis++)
        view->stride[axis] *= (int64_t)view->item_bytes;
    view->dtype = GPUMAT_U8;
    view->item_bytes = 1;
    return erased;
}

spelled_format format_spell(kernel_format format)
{
    spelled_format spelled;
    (void)snprintf(spelled.text, sizeof spelled.text, "{%d,%d,%d,%d,%d,%d}", format.part_bytes,
                   format.is_bool, format.is_signed, format.is_float, format.is_bf16,
                   format.is_complex);
    return spelled;
}

gpumat_dtype format_bits_dtype(kernel_format format)
{
    static const gpumat_dtype bits[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    return bits[format.part_bytes];
}

const char *kernel_type_name(gpumat_dtype dtype)
{
    static const char *const names[] = {[GPUMAT_BOOL] = "bool",
                                        [GPUMAT_I8] = "int8_t",
                                        [GPUMAT_I16] = "int16_t",
                                        [GPUMAT_I32] = "int32_t",
                                        [GPUMAT_I64] = "int64_t",
                                        [GPUMAT_U8] = "uint8_t",
                                        [GPUMAT_U16] = "uint16_t",
                                        [GPUMAT_U32] = "uint32_t",
                                        [GPUMAT_U64] = "uint64_t",
                                        [GPUMAT_F16] = "gm_f16",
                                        [GPUMAT_BF16] = "gm_bf16",
                                        [GPUMAT_F32] = "float",
                                        [GPUMAT_F64] = "double",
                                        [GPUMAT_COMPLEX64] = "gm_complex64",
                                        [GPUMAT_COMPLEX128] = "gm_complex128"};
    return names[dtype];
}
