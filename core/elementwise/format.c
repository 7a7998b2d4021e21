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

spelled_format format_spell(gpumat_array *view)
{
    static const gpumat_dtype bits[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    const kernel_format f = format_of(view);
    spelled_format spelled;
    (void)snprintf(spelled.text, sizeof spelled.text, "{%d,%d,%d,%d,%d,0}", f.part_bytes, f.is_bool,
                   f.is_signed, f.is_float, f.is_bf16);
    view->dtype = bits[view->item_bytes];
    return spelled;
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
