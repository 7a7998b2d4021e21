#include "io/gguf_types.h"

#include "base/checked.h"

/* The sizes of those that gpumat lacks serve to notice a file that is truncated. */
static const gguf_type types[] = {
    [0] = {"F32", .dtype = GPUMAT_F32},    [1] = {"F16", .dtype = GPUMAT_F16},
    [2] = {.format = GPUMAT_Q4_0},         [3] = {.format = GPUMAT_Q4_1},
    [6] = {.format = GPUMAT_Q5_0},         [7] = {"Q5_1", 32, .bytes = 24},
    [8] = {.format = GPUMAT_Q8_0},         [9] = {.name = "Q8_1"},
    [10] = {"Q2_K", 256, .bytes = 84},     [11] = {"Q3_K", 256, .bytes = 110},
    [12] = {.format = GPUMAT_Q4_K},        [13] = {.format = GPUMAT_Q5_K},
    [14] = {.format = GPUMAT_Q6_K},        [15] = {"Q8_K", 256, .bytes = 292},
    [16] = {"IQ2_XXS", 256, .bytes = 66},  [17] = {"IQ2_XS", 256, .bytes = 74},
    [18] = {"IQ3_XXS", 256, .bytes = 98},  [19] = {"IQ1_S", 256, .bytes = 50},
    [20] = {"IQ4_NL", 32, .bytes = 18},    [21] = {"IQ3_S", 256, .bytes = 110},
    [22] = {"IQ2_S", 256, .bytes = 82},    [23] = {"IQ4_XS", 256, .bytes = 136},
    [24] = {"I8", .dtype = GPUMAT_I8},     [25] = {"I16", .dtype = GPUMAT_I16},
    [26] = {"I32", .dtype = GPUMAT_I32},   [27] = {"I64", .dtype = GPUMAT_I64},
    [28] = {"F64", .dtype = GPUMAT_F64},   [29] = {"IQ1_M", 256, .bytes = 56},
    [30] = {"BF16", .dtype = GPUMAT_BF16}, [34] = {"TQ1_0", 256, .bytes = 54},
    [35] = {"TQ2_0", 256, .bytes = 66},    [39] = {"MXFP4", 32, .bytes = 17},
    [40] = {"NVFP4", 64, .bytes = 36},     [41] = {"Q1_0", 128, .bytes = 18},
};

gguf_type gguf_type_numbered(uint32_t number)
{
    const gguf_type row = number < GPUMAT_LENGTH(types) ? types[number] : (gguf_type){0};
    const gpumat_block_traits *block = gpumat_block_traits_of(row.format);
    if (block) return (gguf_type){block->name, block->elements, block->bytes, 0, row.format};
    if (!row.dtype) return row;
    return (gguf_type){row.name, 1, (int32_t)gpumat_dtype_bytes(row.dtype), .dtype = row.dtype};
}
