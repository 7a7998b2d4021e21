/* A map's operations on floats. */

/* Each function has one caller, whose loop can then keep its constants in registers. */
#define GM_VM_LONG GM_VM_SHORT

#include "ops/map/simd/loops.h"
#include "simd/extremes.h"
#include "simd/math.h"

#define DEFINE_CALLS(name, function, ...)                                                          \
    DEFINE_ON_VECTORS(name##_f32, float, , function##_f32(__VA_ARGS__))                            \
    DEFINE_ON_VECTORS(name##_f64, double, , function##_f64(__VA_ARGS__))
#define DEFINE_UNARY(NAME, name) DEFINE_CALLS(name, gm_v##name, x[i])
#define DEFINE_BINARY(NAME, name) DEFINE_CALLS(name, gm_v##name, x[i], y[i])

GPUMAT_MAP_UNARY_MATH(DEFINE_UNARY)
DEFINE_BINARY(ATAN2, atan2)
DEFINE_BINARY(HYPOT, hypot)
DEFINE_BINARY(FMOD, fmod)
DEFINE_BINARY(COPYSIGN, copysign)
DEFINE_BINARY(NEXTAFTER, nextafter)
DEFINE_CALLS(fabs, gm_vfabs, x[i])
DEFINE_CALLS(fma, gm_vfma, x[i], y[i], z[i])
DEFINE_CALLS(min, minimum, x[i], y[i])
DEFINE_CALLS(max, maximum, x[i], y[i])
DEFINE(fabs_half, uint16_t, x[i] & 0x7fff)
DEFINE(negate_half, uint16_t, x[i] ^ 0x8000)

/* One operation on f16, where the set converts a vector in an instruction. */
#if defined(__AVX512F__) && VECTOR_BYTES == 64
#define WIDENED(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from) + i))
#define NARROW(value)                                                                              \
    _mm256_storeu_si256((__m256i *)out + i, _mm512_maskz_cvtps_ph(0xffff, value, 0))
#elif defined(__F16C__) && VECTOR_BYTES == 32
#define WIDENED(from) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from) + i))
#define NARROW(value) _mm_storeu_si128((__m128i *)out + i, _mm256_cvtps_ph(value, 0))
#endif
#if defined(NARROW)
#define DEFINE_ON_F16(name, operator)                                                              \
    KERNEL(name##_f16)                                                                             \
    {                                                                                              \
        (void)c;                                                                                   \
        for (int64_t i = 0; i < count / (VECTOR_BYTES / 4); i++)                                   \
            NARROW(WIDENED(a) operator WIDENED(b));                                                \
    }
DEFINE_ON_F16(add, +)
DEFINE_ON_F16(subtract, -)
DEFINE_ON_F16(multiply, *)
DEFINE_ON_F16(divide, /)
#define AND_F16(name) FLOATS(name), [GPUMAT_F16] = name##_f16
#else
#define AND_F16 FLOATS
#endif

/* In two loops, each of which is short enough for the processor to overlap several turns. */
#define DEFINE_POW(tag, T)                                                                         \
    KERNEL(pow_##tag)                                                                              \
    {                                                                                              \
        typedef gm_v##tag items __attribute__((aligned(1), may_alias));                            \
        (void)c;                                                                                   \
        enum { STRETCH = 32 };                                                                     \
        const int64_t vectors = count / (VECTOR_BYTES / (int64_t)sizeof(T));                       \
        for (int64_t at = 0; at < vectors; at += STRETCH) {                                        \
            const items *x = (const items *)a + at, *y = (const items *)b + at;                    \
            const int64_t length = cpu_min(STRETCH, vectors - at);                                 \
            gm_vm_sum_##tag logs[STRETCH];                                                         \
            for (int64_t i = 0; i < length; i++) logs[i] = gm_vm_log_of_pow_##tag(x[i], y[i]);     \
            for (int64_t i = 0; i < length; i++)                                                   \
                ((items *)out)[at + i] = gm_vm_pow_from_log_##tag(x[i], y[i], logs[i]);            \
        }                                                                                          \
    }

#define DEFINE_FLOATS(tag, T)                                                                      \
    DEFINE_POW(tag, T)                                                                             \
    DEFINE_ARITHMETIC(tag, T, 1)                                                                   \
    DEFINE_ORDER(tag, T)                                                                           \
    DEFINE(divide_##tag, T, x[i] / y[i])                                                           \
    DEFINE(negate_##tag, T, -x[i])                                                                 \
    DEFINE_ON_VECTORS(clamp_##tag, T, , minimum_##tag(maximum_##tag(x[i], y[i]), z[i]))            \
    DEFINE_ON_VECTORS(                                                                             \
        by_sign_##tag, T, ,                                                                        \
        gm_vm_select_##tag(x[i] > 0, y[i],                                                         \
                           gm_vm_select_##tag(x[i] < 0, z[i], gm_vfabs_##tag(x[i]))))              \
    DEFINE(reciprocal_##tag, T, 1 / x[i])                                                          \
    KERNEL(pow_by_##tag)                                                                           \
    {                                                                                              \
        const T exponent = *(const T *)b;                                                          \
        if (exponent == 2)                                                                         \
            multiply_##tag(out, a, a, c, count);                                                   \
        else                                                                                       \
            (exponent == -1 ? reciprocal_##tag : pow_##tag)(out, a, b, c, count);                  \
    }

DEFINE_FLOATS(f32, float)
DEFINE_FLOATS(f64, double)

/* clang-format off */
#define FLOATS(name) [GPUMAT_F32] = name##_f32, [GPUMAT_F64] = name##_f64
#define HALVES(name) [GPUMAT_F16] = name##_half, [GPUMAT_BF16] = name##_half
#define FUNCTION_ROW(NAME, name) [GPUMAT_MAP_##NAME] = {FLOATS(name)},

const cpu_map_kernels SIMD(cpu_map_floats) = {{
    [GPUMAT_MAP_EQUAL] = {FLOATS(equal)},
    [GPUMAT_MAP_UNEQUAL] = {FLOATS(unequal)},
    [GPUMAT_MAP_LESS] = {FLOATS(less)},
    [GPUMAT_MAP_AT_MOST] = {FLOATS(at_most)},
    [GPUMAT_MAP_ADD] = {AND_F16(add)},
    [GPUMAT_MAP_SUBTRACT] = {AND_F16(subtract)},
    [GPUMAT_MAP_MULTIPLY] = {AND_F16(multiply)},
    [GPUMAT_MAP_DIVIDE] = {AND_F16(divide)},
    [GPUMAT_MAP_MIN] = {FLOATS(min)},
    [GPUMAT_MAP_MAX] = {FLOATS(max)},
    [GPUMAT_MAP_NEGATE] = {FLOATS(negate), HALVES(negate)},
    [GPUMAT_MAP_ABS] = {FLOATS(fabs), HALVES(fabs)},
    [GPUMAT_MAP_FMA] = {FLOATS(fma)},
    [CPU_MAP_POW_BY] = {FLOATS(pow_by)},
    [CPU_MAP_MULTIPLY_ADD] = {FLOATS(multiply_add)},
    [CPU_MAP_CLAMP] = {FLOATS(clamp)},
    [CPU_MAP_BY_SIGN] = {FLOATS(by_sign)},
    GPUMAT_MAP_UNARY_MATH(FUNCTION_ROW)
    GPUMAT_MAP_BINARY_MATH(FUNCTION_ROW)}};
/* clang-format on */
