/* Conversions between element types. Integers, f32 and f64 go to one another in one stage. The
 * other types go by way of the nearest of those. */
#include "copy/simd/half.h"
#include "simd/leading.h"
#include "simd/math.h"

#include <math.h>

typedef struct {
    float real, imaginary;
} complex64;

typedef struct {
    double real, imaginary;
} complex128;

/* A kernel that gives an expression of x. */
#define DEFINE_CAST(name, From, To, ...)                                                           \
    static void name(void *out, const void *a, const void *b, int64_t count)                       \
    {                                                                                              \
        (void)b;                                                                                   \
        for (int64_t i = 0; i < count; i++) {                                                      \
            const From x = ((const From *)a)[i];                                                   \
            ((To *)out)[i] = (To)__VA_ARGS__;                                                      \
        }                                                                                          \
    }

/* ---- To 16-bit floats ---- */

/* A value on its way to a 16-bit float is rounded "to odd": towards zero, with the last bit set if
 * anything was lost. The second rounding then gives what a single one would. */
static inline float odd_from_f64(double value)
{
    float rounded = (float)value;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits -= fabs((double)rounded) > fabs(value);
    bits |= (double)rounded != value;
    memcpy(&rounded, &bits, sizeof bits);
    return rounded;
}

static inline float odd_from_u64(uint64_t value)
{
    const uint64_t lost = value >> 53 ? value & 0x7ff : 0; /* what a double may have no room for */
    return odd_from_f64((double)((value - lost) | (lost ? 0x800 : 0)));
}

DEFINE_CAST(i32_to_odd, int32_t, float, odd_from_f64(x))
DEFINE_CAST(u32_to_odd, uint32_t, float, odd_from_f64(x))
DEFINE_CAST(i64_to_odd, int64_t, float,
            (x < 0 ? -odd_from_u64(-(uint64_t)x) : odd_from_u64((uint64_t)x)))
DEFINE_CAST(u64_to_odd, uint64_t, float, odd_from_u64(x))
DEFINE_CAST(f64_to_odd, double, float, odd_from_f64(x))

/* ---- Among integers, f32 and f64 ---- */

#define DEFINE_TO_FLOATS(tag, From)                                                                \
    DEFINE_CAST(tag##_to_bool, From, uint8_t, (x != 0))                                            \
    DEFINE_CAST(tag##_to_f32, From, float, x)                                                      \
    DEFINE_CAST(tag##_to_f64, From, double, x)

/* Integers wrap, so a signed target gets the bits of an unsigned one. */
#define DEFINE_FROM_INTEGER(tag, From)                                                             \
    DEFINE_TO_FLOATS(tag, From)                                                                    \
    DEFINE_CAST(tag##_to_u8, From, uint8_t, x)                                                     \
    DEFINE_CAST(tag##_to_u16, From, uint16_t, x)                                                   \
    DEFINE_CAST(tag##_to_u32, From, uint32_t, x)                                                   \
    DEFINE_CAST(tag##_to_u64, From, uint64_t, x)

/* A limit that the float cannot hold rounds up to the first value past it, which serves as well. */
#define DEFINE_SATURATION(name, From, To, lowest, highest)                                         \
    DEFINE_CAST(name, From, To,                                                                    \
                (x >= (From)(highest) ? (highest)                                                  \
                 : x > (From)(lowest) ? (To)x                                                      \
                 : x < 0              ? (lowest)                                                   \
                                      : 0))

enum { STRETCH = 256 };

/* For limits that the float holds exactly, so that it can be clamped before it is narrowed. Whole
 * vectors go to i32, and a NaN becomes 0. */
#define DEFINE_CLAMPING(name, tag, From, To, lowest, highest)                                      \
    DEFINE_SATURATION(name##_singly, From, To, lowest, highest)                                    \
    static void name(void *out, const void *a, const void *b, int64_t count)                       \
    {                                                                                              \
        enum { LANES = VECTOR_BYTES / sizeof(From) };                                              \
        typedef int32_t wholes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));     \
        const From *in = a;                                                                        \
        __auto_type to = (To *)out;                                                                \
        for (int64_t length; count >= LANES; count -= length, in += length, to += length) {        \
            length = cpu_min(STRETCH, count & -(int64_t)LANES);                                    \
            int32_t room[STRETCH], *made = sizeof(To) == 4 ? (int32_t *)to : room;                 \
            _Pragma("GCC unroll 4") for (int64_t at = 0; at < length; at += LANES)                 \
            {                                                                                      \
                gm_v##tag x;                                                                       \
                memcpy(&x, in + at, sizeof x);                                                     \
                x = gm_vm_only_##tag(x >= -INFINITY, gm_vm_clamp_##tag(x, lowest, highest));       \
                *(wholes *)(made + at) = __builtin_convertvector(x, wholes);                       \
            }                                                                                      \
            for (int64_t i = 0; sizeof(To) < 4 && i < length; i++) to[i] = (To)room[i];            \
        }                                                                                          \
        name##_singly(to, in, b, count);                                                           \
    }

/* Before AVX-512, x86 converts no vector to 64-bit integers. But a whole number under 2^51 lies in
 * the low bits of its sum with 1.5 * 2^52. */
#if defined(__AVX2__) && !defined(__AVX512F__)
SPECIALISED gm_vf64 load_f64(const double *from)
{
    return (gm_vf64)load_up_to((const char *)from, VECTOR_BYTES, sizeof *from);
}

SPECIALISED gm_vf64 load_f32(const float *from)
{
    gm_vf64 wide;
    UNROLLED
    for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) wide[lane] = from[lane];
    return wide;
}

#define DEFINE_WIDE(name, tag, From, To, lowest, highest)                                          \
    DEFINE_SATURATION(name##_singly, From, To, lowest, highest)                                    \
    static void name(void *out, const void *a, const void *b, int64_t count)                       \
    {                                                                                              \
        enum { LANES = VECTOR_BYTES / 8 };                                                         \
        const double least = (lowest) < 0 ? -0x1p51 : -1;                                          \
        const gm_vf64 shifter = 0x1.8p52 + (gm_vf64){0};                                           \
        const From *in = a;                                                                        \
        __auto_type to = (To *)out;                                                                \
        for (; count >= LANES; count -= LANES, in += LANES, to += LANES) {                         \
            const gm_vf64 x = load_##tag(in);                                                      \
            if (!gm_vm_all_f64((x > least) & (x < 0x1p51))) {                                      \
                name##_singly(to, in, b, LANES);                                                   \
                continue;                                                                          \
            }                                                                                      \
            const gm_vi64 whole = (gm_vi64)(gm_vtrunc_f64(x) + shifter) - (gm_vi64)shifter;        \
            memcpy(to, &whole, sizeof whole);                                                      \
        }                                                                                          \
        name##_singly(to, in, b, count);                                                           \
    }
#else
#define DEFINE_WIDE(name, tag, ...) DEFINE_SATURATION(name, __VA_ARGS__)
#endif

#define DEFINE_FROM_FLOAT(tag, From)                                                               \
    DEFINE_TO_FLOATS(tag, From)                                                                    \
    DEFINE_CLAMPING(tag##_to_i8, tag, From, int8_t, INT8_MIN, INT8_MAX)                            \
    DEFINE_CLAMPING(tag##_to_i16, tag, From, int16_t, INT16_MIN, INT16_MAX)                        \
    DEFINE_WIDE(tag##_to_i64, tag, From, int64_t, INT64_MIN, INT64_MAX)                            \
    DEFINE_CLAMPING(tag##_to_u8, tag, From, uint8_t, 0, UINT8_MAX)                                 \
    DEFINE_CLAMPING(tag##_to_u16, tag, From, uint16_t, 0, UINT16_MAX)                              \
    DEFINE_SATURATION(tag##_to_u32, From, uint32_t, 0, UINT32_MAX)                                 \
    DEFINE_WIDE(tag##_to_u64, tag, From, uint64_t, 0, UINT64_MAX)

DEFINE_FROM_INTEGER(i8, int8_t)
DEFINE_FROM_INTEGER(i16, int16_t)
DEFINE_FROM_INTEGER(i32, int32_t)
DEFINE_FROM_INTEGER(i64, int64_t)
DEFINE_FROM_INTEGER(u8, uint8_t)
DEFINE_FROM_INTEGER(u16, uint16_t)
DEFINE_FROM_INTEGER(u32, uint32_t)
DEFINE_FROM_INTEGER(u64, uint64_t)
DEFINE_FROM_FLOAT(f32, float)
DEFINE_FROM_FLOAT(f64, double)
DEFINE_CLAMPING(f64_to_i32, f64, double, int32_t, INT32_MIN, INT32_MAX)
DEFINE_SATURATION(f32_to_i32_singly, float, int32_t, INT32_MIN, INT32_MAX)

/* The last f32 that is in range is 127 short of its end. */
static void f32_to_i32(void *out, const void *a, const void *b, int64_t count)
{
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= 4 * count; at += VECTOR_BYTES) {
        const gm_vf32 x = (gm_vf32)load_up_to((const char *)a + at, VECTOR_BYTES, 4);
        const gm_vf32 clamped =
            gm_vm_only_f32(x >= -INFINITY, gm_vm_clamp_f32(x, -0x1p31F, 0x1p31F - 128));
        const gm_vi32 whole = __builtin_convertvector(clamped, gm_vi32) | ((x >= 0x1p31F) & 127);
        memcpy((char *)out + at, &whole, sizeof whole);
    }
    f32_to_i32_singly((char *)out + at, (const char *)a + at, b, count - at / 4);
}

/* `sign` is the letter of the kernels for signed targets. The 16-bit floats' entries give f32; an
 * integer that f32 must round is too large for f16 anyway. */
#define TARGETS(tag, sign, to_f16, to_bf16)                                                        \
    {                                                                                              \
        [GPUMAT_BOOL] = tag##_to_bool, [GPUMAT_I8] = tag##_to_##sign##8,                           \
        [GPUMAT_I16] = tag##_to_##sign##16, [GPUMAT_I32] = tag##_to_##sign##32,                    \
        [GPUMAT_I64] = tag##_to_##sign##64, [GPUMAT_U8] = tag##_to_u8,                             \
        [GPUMAT_U16] = tag##_to_u16, [GPUMAT_U32] = tag##_to_u32, [GPUMAT_U64] = tag##_to_u64,     \
        [GPUMAT_F16] = (to_f16), [GPUMAT_BF16] = (to_bf16), [GPUMAT_F32] = tag##_to_f32,           \
        [GPUMAT_F64] = tag##_to_f64                                                                \
    }

static cpu_row_kernel *const conversions[GPUMAT_DTYPE_LIMIT][GPUMAT_DTYPE_LIMIT] = {
    [GPUMAT_BOOL] = TARGETS(u8, u, u8_to_f32, u8_to_f32),
    [GPUMAT_I8] = TARGETS(i8, u, i8_to_f32, i8_to_f32),
    [GPUMAT_I16] = TARGETS(i16, u, i16_to_f32, i16_to_f32),
    [GPUMAT_I32] = TARGETS(i32, u, i32_to_f32, i32_to_odd),
    [GPUMAT_I64] = TARGETS(i64, u, i64_to_f32, i64_to_odd),
    [GPUMAT_U8] = TARGETS(u8, u, u8_to_f32, u8_to_f32),
    [GPUMAT_U16] = TARGETS(u16, u, u16_to_f32, u16_to_f32),
    [GPUMAT_U32] = TARGETS(u32, u, u32_to_f32, u32_to_odd),
    [GPUMAT_U64] = TARGETS(u64, u, u64_to_f32, u64_to_odd),
    [GPUMAT_F32] = TARGETS(f32, i, NULL, NULL),
    [GPUMAT_F64] = TARGETS(f64, i, f64_to_odd, f64_to_odd),
};

/* ---- Complex numbers ---- */

DEFINE_CAST(real_of_complex64, complex64, float, x.real)
DEFINE_CAST(real_of_complex128, complex128, double, x.real)
DEFINE_CAST(f32_to_complex64, float, complex64, {x, 0})
DEFINE_CAST(f64_to_complex128, double, complex128, {x, 0})
DEFINE_CAST(complex64_to_bool, complex64, uint8_t, ((x.real != 0) | (x.imaginary != 0)))
DEFINE_CAST(complex128_to_bool, complex128, uint8_t, ((x.real != 0) | (x.imaginary != 0)))
DEFINE_CAST(complex64_to_complex128, complex64, complex128, {x.real, x.imaginary})
DEFINE_CAST(complex128_to_complex64, complex128, complex64, {(float)x.real, (float)x.imaginary})

/* ---- Finding the stages ---- */

static cpu_row_kernel *const to_real[GPUMAT_DTYPE_LIMIT] = {[GPUMAT_F16] = SIMD(cpu_f16_to_f32),
                                                            [GPUMAT_BF16] = SIMD(cpu_bf16_to_f32),
                                                            [GPUMAT_COMPLEX64] = real_of_complex64,
                                                            [GPUMAT_COMPLEX128] =
                                                                real_of_complex128};

static cpu_row_kernel *const from_real[GPUMAT_DTYPE_LIMIT] = {[GPUMAT_F16] = SIMD(cpu_f32_to_f16),
                                                              [GPUMAT_BF16] = SIMD(cpu_f32_to_bf16),
                                                              [GPUMAT_COMPLEX64] = f32_to_complex64,
                                                              [GPUMAT_COMPLEX128] =
                                                                  f64_to_complex128};

static cpu_row_kernel *find_direct(gpumat_dtype from, gpumat_dtype to)
{
    if (from == GPUMAT_COMPLEX64 && to == GPUMAT_BOOL) return complex64_to_bool;
    if (from == GPUMAT_COMPLEX128 && to == GPUMAT_BOOL) return complex128_to_bool;
    if (from == GPUMAT_COMPLEX64 && to == GPUMAT_COMPLEX128) return complex64_to_complex128;
    if (from == GPUMAT_COMPLEX128 && to == GPUMAT_COMPLEX64) return complex128_to_complex64;
    return NULL;
}

static int find_stages(gpumat_dtype from, gpumat_dtype to,
                       cpu_row_kernel *out_stages[CPU_MAX_STAGES])
{
    if (from == to) return 0;
    out_stages[0] = find_direct(from, to);
    if (out_stages[0]) return 1;

    int count = 0;
    if (to_real[from]) {
        out_stages[count++] = to_real[from];
        from = from == GPUMAT_COMPLEX128 ? GPUMAT_F64 : GPUMAT_F32;
    }
    const gpumat_dtype part = gpumat_dtype_part(to);
    if (from != part && conversions[from][part]) out_stages[count++] = conversions[from][part];
    if (from_real[to]) out_stages[count++] = from_real[to];
    return count;
}

const cpu_cast_kernels SIMD(cpu_casts) = {find_stages};
