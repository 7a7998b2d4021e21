#include "ops/elementwise/kernels.h"
#include "simd/build.h"

#define ITEMS(row, at) (*(const items *)((row) + (at)))

/* A row that repeats one element is read from a vector of it. The last vector of a row overlaps
 * the one before, so it is made first, in case the output is an input. */
#define DEFINE(name, T, operator)                                                                  \
    static void name(cpu_matrix out, cpu_matrix a, cpu_matrix b, int64_t rows, int64_t columns)    \
    {                                                                                              \
        typedef T items __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));         \
        const int64_t last = columns * (int64_t)sizeof(T) - VECTOR_BYTES;                          \
        const int64_t a_mask = -(a.strides.column_bytes != 0);                                     \
        const int64_t b_mask = -(b.strides.column_bytes != 0);                                     \
        for (int64_t row = 0; row < rows; row++) {                                                 \
            char *to = out.data + row * out.strides.row_bytes;                                     \
            const char *x = a.data + row * a.strides.row_bytes;                                    \
            const char *y = b.data + row * b.strides.row_bytes;                                    \
            items repeated[2];                                                                     \
            if (!a_mask) repeated[0] = *(const T *)x - (items){0}, x = (char *)&repeated[0];       \
            if (!b_mask) repeated[1] = *(const T *)y - (items){0}, y = (char *)&repeated[1];       \
            const items end = ITEMS(x, last & a_mask) operator ITEMS(y, last &b_mask);             \
            for (int64_t at = 0; at < last; at += VECTOR_BYTES)                                    \
                *(items *)(to + at) = ITEMS(x, at & a_mask) operator ITEMS(y, at &b_mask);         \
            *(items *)(to + last) = end;                                                           \
        }                                                                                          \
    }

#define DEFINE_RING(tag, T)                                                                        \
    DEFINE(add_##tag, T, +) DEFINE(subtract_##tag, T, -) DEFINE(multiply_##tag, T, *)

DEFINE_RING(8, uint8_t)
DEFINE_RING(16, uint16_t)
DEFINE_RING(32, uint32_t)
DEFINE_RING(64, uint64_t)
DEFINE_RING(f32, float)
DEFINE_RING(f64, double)
DEFINE(divide_f32, float, /)
DEFINE(divide_f64, double, /)

#define OF_WIDTH(name, bits) [GPUMAT_I##bits] = name##_##bits, [GPUMAT_U##bits] = name##_##bits
#define FLOATS(name) [GPUMAT_F32] = name##_f32, [GPUMAT_F64] = name##_f64
#define NUMBERS(name)                                                                              \
    OF_WIDTH(name, 8), OF_WIDTH(name, 16), OF_WIDTH(name, 32), OF_WIDTH(name, 64), FLOATS(name)

const cpu_pairwise_kernels SIMD(cpu_pairs) = {{
    [GPUMAT_MAP_ADD] = {NUMBERS(add)},
    [GPUMAT_MAP_SUBTRACT] = {NUMBERS(subtract)},
    [GPUMAT_MAP_MULTIPLY] = {NUMBERS(multiply)},
    [GPUMAT_MAP_DIVIDE] = {FLOATS(divide)},
}};
