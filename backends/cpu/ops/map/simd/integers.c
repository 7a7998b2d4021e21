/* A map's operations on integers and bools, each at its own width. Where the sign makes no
 * difference, signed integers use the unsigned kernel, which wraps. */
#include "simd/integers.h"

#include "ops/map/simd/loops.h"

/* ---- Dividing by one number, as Granlund and Montgomery do ---- */

/* For a divisor from 2 up, x / divisor = (x + the high half of x * multiplier) >> shift. For bytes
 * it is just the high half, of a product of 16 bits. */
typedef struct reciprocal {
    uint64_t multiplier;
    int shift;
} reciprocal;

SPECIALISED reciprocal reciprocal_of(uint64_t divisor, int bits)
{
    if (bits == 8) return (reciprocal){UINT16_MAX / divisor + 1, 0};
    const int shift = 64 - __builtin_clzll(divisor - 1);
    const uint64_t excess = (UINT64_C(2) << (shift - 1)) - divisor;
    if (bits < 64) return (reciprocal){(excess << bits) / divisor + 1, shift};
    return (reciprocal){(uint64_t)(((__uint128_t)excess << bits) / divisor) + 1, shift};
}

SPECIALISED gm_vu8 quotient_u8(gm_vu8 x, reciprocal by)
{
    const gm_vu16 pairs = (gm_vu16)x, multiplier = (gm_vu16){0} + (uint16_t)by.multiplier;
    return (gm_vu8)(multiply_high_u16(pairs & UINT8_MAX, multiplier) |
                    multiply_high_u16(pairs >> 8, multiplier) << 8);
}

#define DEFINE_QUOTIENT(bits)                                                                      \
    SPECIALISED gm_vu##bits quotient_u##bits(gm_vu##bits x, reciprocal by)                         \
    {                                                                                              \
        const gm_vu##bits high =                                                                   \
            multiply_high_u##bits(x, (gm_vu##bits){0} + (uint##bits##_t)by.multiplier);            \
        return (((x - high) >> 1) + high) >> (by.shift - 1);                                       \
    }
DEFINE_QUOTIENT(16)
DEFINE_QUOTIENT(32)
DEFINE_QUOTIENT(64)

/* The floor of a negative z over a positive number is ~(~z / it), and -x is ~(x - 1). So a signed
 * division is an unsigned one between two complements. Dividing by 0 gives 0. */
#define DEFINE_DIVISION(tag, bits, is_signed, gives_rest)                                          \
    KERNEL(tag)                                                                                    \
    {                                                                                              \
        typedef uint##bits##_t U;                                                                  \
        typedef gm_vu##bits vector __attribute__((aligned(1), may_alias));                         \
        (void)c;                                                                                   \
        const U divisor = *(const U *)b, flip = (U) - ((is_signed) && divisor >> ((bits)-1));      \
        const U size = (U)((divisor ^ flip) - flip), is_nonzero = (U) - (divisor != 0);            \
        const gm_vi##bits least = (gm_vi##bits){0} + (int##bits##_t)(flip & 1);                    \
        const reciprocal by = reciprocal_of(size < 2 ? 2 : size, bits);                            \
        for (int64_t i = 0; i < count / (8 * VECTOR_BYTES / (bits)); i++) {                        \
            const gm_vu##bits x = ((const vector *)a)[i];                                          \
            const gm_vu##bits below = (gm_vu##bits)((gm_vi##bits)x < least) & (U) - (is_signed);   \
            const gm_vu##bits z = (x + flip) ^ below;                                              \
            const gm_vu##bits quotient = (size < 2 ? z : quotient_u##bits(z, by)) ^ below ^ flip;  \
            ((vector *)out)[i] = ((gives_rest) ? x - quotient * divisor : quotient) & is_nonzero;  \
        }                                                                                          \
    }

/* ---- The rest ---- */

/* Bytes shift as pairs, and lose what crossed between them. */
#define DEFINE_SHIFT_BY(name, bits, wide, operator)                                                \
    DEFINE_ON_VECTORS(name, uint##bits##_t, const uint##bits##_t n = y[0][0] % (bits);             \
                      const uint##bits##_t kept =                                                  \
                          y[0][0] < (bits) ? (uint##bits##_t)(UINT##bits##_MAX operator n) : 0,    \
                      (items)((gm_vu##wide)x[i] operator(int) n) & kept)

#define DEFINE_EXTREMES(tag, T)                                                                    \
    SPECIALISED T lesser_##tag(T a, T b)                                                           \
    {                                                                                              \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    SPECIALISED T greater_##tag(T a, T b)                                                          \
    {                                                                                              \
        return a > b ? a : b;                                                                      \
    }                                                                                              \
    DEFINE(min_##tag, T, lesser_##tag(x[i], y[i]))                                                 \
    DEFINE(max_##tag, T, greater_##tag(x[i], y[i]))                                                \
    DEFINE(clamp_##tag, T, lesser_##tag(greater_##tag(x[i], y[i]), z[i]))

#define DEFINE_INTEGERS(bits, wide, I, U)                                                          \
    DEFINE_ARITHMETIC(u##bits, U, 1U)                                                              \
    DEFINE_ORDER(u##bits, U)                                                                       \
    DEFINE_ORDER(i##bits, I)                                                                       \
    DEFINE_EXTREMES(u##bits, U)                                                                    \
    DEFINE_EXTREMES(i##bits, I)                                                                    \
    DEFINE(abs_i##bits, I, x[i] < 0 ? 0 - (U)x[i] : (U)x[i])                                       \
    DEFINE(not_u##bits, U, ~x[i])                                                                  \
    DEFINE_MIXED(select_u##bits, U, uint8_t, U, ((y[i] ^ z[i]) & (U)(0 - (U)x[i])) ^ z[i])         \
    DEFINE(and_u##bits, U, x[i] & y[i])                                                            \
    DEFINE(or_u##bits, U, x[i] | y[i])                                                             \
    DEFINE(xor_u##bits, U, x[i] ^ y[i])                                                            \
    DEFINE_SHIFT_BY(shift_left_by_u##bits, bits, wide, <<)                                         \
    DEFINE_SHIFT_BY(shift_right_by_u##bits, bits, wide, >>)                                        \
    DEFINE_ON_VECTORS(shift_right_by_i##bits, I,                                                   \
                      const int n = (U)y[0][0] < (bits) ? (int)y[0][0] : (bits)-1, x[i] >> n)      \
    DEFINE_DIVISION(floor_divide_by_u##bits, bits, false, false)                                   \
    DEFINE_DIVISION(floor_divide_by_i##bits, bits, true, false)                                    \
    DEFINE_DIVISION(modulo_by_u##bits, bits, false, true)                                          \
    DEFINE_DIVISION(modulo_by_i##bits, bits, true, true)

DEFINE_INTEGERS(8, 16, int8_t, uint8_t)
DEFINE_INTEGERS(16, 16, int16_t, uint16_t)
DEFINE_INTEGERS(32, 32, int32_t, uint32_t)
DEFINE_INTEGERS(64, 64, int64_t, uint64_t)

#define DEFINE_WORDS(bits, I, U)                                                                   \
    DEFINE(shift_left_u##bits, U, x[i] << y[i] % (bits) & -(U)(y[i] < (bits)))                     \
    DEFINE(shift_right_u##bits, U, x[i] >> y[i] % (bits) & -(U)(y[i] < (bits)))                    \
    DEFINE(shift_right_i##bits, I, x[i] >> ((U)y[i] < (bits) ? y[i] : (bits)-1))                   \
    KERNEL(power_u##bits)                                                                          \
    {                                                                                              \
        typedef gm_vu##bits vector __attribute__((aligned(1), may_alias));                         \
        (void)c;                                                                                   \
        U exponents = 0;                                                                           \
        FOR_EACH_ITEM(sizeof(U)) exponents |= ((const U *)b)[i];                                   \
        for (int64_t i = 0; i < count / (8 * VECTOR_BYTES / (bits)); i++) {                        \
            vector base = ((const vector *)a)[i], n = ((const vector *)b)[i], power = n - n + 1;   \
            for (U left = exponents; left != 0; left >>= 1, n >>= 1, base *= base)                 \
                power *= ((base - 1) & -(n & 1)) + 1;                                              \
            ((vector *)out)[i] = power;                                                            \
        }                                                                                          \
    }

DEFINE_WORDS(32, int32_t, uint32_t)
DEFINE_WORDS(64, int64_t, uint64_t)

/* A float with more digits than the integers have rounds no quotient up to a whole number. */
#define DEFINE_DIVIDE_AS(name, T, Real, Whole)                                                     \
    DEFINE(name, T, (Whole)((Real)x[i] / (Real)(y[i] | (y[i] == 0))) & -(Whole)(y[i] != 0))

DEFINE_DIVIDE_AS(divide_u8, uint8_t, float, int32_t)
DEFINE_DIVIDE_AS(divide_i8, int8_t, float, int32_t)
DEFINE_DIVIDE_AS(divide_u16, uint16_t, float, int32_t)
DEFINE_DIVIDE_AS(divide_i16, int16_t, float, int32_t)
DEFINE_DIVIDE_AS(divide_u32, uint32_t, double, uint32_t)

static inline uint32_t quotient_i32(int32_t x, int32_t y)
{
    const uint32_t is_trivial = -(uint32_t)((uint32_t)y + 1 < 2); /* by 0 or -1: a product */
    const uint32_t quotient =
        (uint32_t)(int32_t)((double)x / (double)(y + (int32_t)(is_trivial & 2)));
    return (quotient & ~is_trivial) | (-(uint32_t)x & (uint32_t)y & is_trivial);
}

DEFINE(divide_i32, int32_t, quotient_i32(x[i], y[i]))
DEFINE(divide_u64, uint64_t, y[i] == 0 ? 0 : x[i] / y[i])
DEFINE(divide_i64, int64_t,
       y[i] == 0    ? 0
       : y[i] == -1 ? (int64_t)(0 - (uint64_t)x[i])
                    : x[i] / y[i])

/* ---- The table ---- */

/* clang-format off */
#define WORDS(name, sign)                                                                          \
    [GPUMAT_I32] = name##_##sign##32, [GPUMAT_I64] = name##_##sign##64,                            \
    [GPUMAT_U32] = name##_u32, [GPUMAT_U64] = name##_u64
#define INTEGERS(name, sign)                                                                       \
    [GPUMAT_I8] = name##_##sign##8, [GPUMAT_I16] = name##_##sign##16,                              \
    [GPUMAT_U8] = name##_u8, [GPUMAT_U16] = name##_u16, WORDS(name, sign)
#define WITH_BOOL(name, sign) [GPUMAT_BOOL] = name##_u8, INTEGERS(name, sign)

const cpu_map_kernels SIMD(cpu_map_integers) = {{
    [GPUMAT_MAP_SELECT] = {WITH_BOOL(select, u), [GPUMAT_F32] = select_u32, [GPUMAT_F64] = select_u64},
    [GPUMAT_MAP_EQUAL] = {WITH_BOOL(equal, u)},
    [GPUMAT_MAP_UNEQUAL] = {WITH_BOOL(unequal, u)},
    [GPUMAT_MAP_LESS] = {WITH_BOOL(less, i)},
    [GPUMAT_MAP_AT_MOST] = {WITH_BOOL(at_most, i)},
    [GPUMAT_MAP_MIN] = {WITH_BOOL(min, i)},
    [GPUMAT_MAP_MAX] = {WITH_BOOL(max, i)},
    [GPUMAT_MAP_AND] = {WITH_BOOL(and, u)},
    [GPUMAT_MAP_OR] = {WITH_BOOL(or, u)},
    [GPUMAT_MAP_XOR] = {WITH_BOOL(xor, u)},
    [GPUMAT_MAP_ADD] = {INTEGERS(add, u)},
    [GPUMAT_MAP_SUBTRACT] = {INTEGERS(subtract, u)},
    [GPUMAT_MAP_MULTIPLY] = {INTEGERS(multiply, u)},
    [GPUMAT_MAP_DIVIDE] = {INTEGERS(divide, i)},
    [GPUMAT_MAP_SHIFT_LEFT] = {WORDS(shift_left, u)},
    [GPUMAT_MAP_SHIFT_RIGHT] = {WORDS(shift_right, i)},
    [GPUMAT_MAP_INTEGER_POWER] = {WORDS(power, u)},
    [GPUMAT_MAP_ABS] = {[GPUMAT_I8] = abs_i8, [GPUMAT_I16] = abs_i16, [GPUMAT_I32] = abs_i32, [GPUMAT_I64] = abs_i64},
    [CPU_MAP_NOT] = {INTEGERS(not, u)},
    [CPU_MAP_MULTIPLY_ADD] = {INTEGERS(multiply_add, u)},
    [CPU_MAP_CLAMP] = {WITH_BOOL(clamp, i)},
    [CPU_MAP_FLOOR_DIVIDE_BY] = {INTEGERS(floor_divide_by, i)},
    [CPU_MAP_MODULO_BY] = {INTEGERS(modulo_by, i)},
    [CPU_MAP_SHIFT_LEFT_BY] = {INTEGERS(shift_left_by, u)},
    [CPU_MAP_SHIFT_RIGHT_BY] = {INTEGERS(shift_right_by, i)}}};
/* clang-format on */
