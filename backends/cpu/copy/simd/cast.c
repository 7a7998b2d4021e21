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

/* For limits that the float holds exactly, so that it can be clamped before it is narrowed. In one
 * loop, compilers would put the conversion under the comparisons. */
#define DEFINE_CLAMPING(name, tag, From, To, lowest, highest)                                      \
    static void name(void *out, const void *a, const void *b, int64_t count)                       \
    {                                                                                              \
        (void)b;                                                                                   \
        _Alignas(VECTOR_BYTES) From clamped[STRETCH];                                              \
        for (int64_t at = 0; at < count; at += STRETCH) {                                          \
            const int64_t length = cpu_min(STRETCH, count - at);                                   \
            clamp_##tag(clamped, (const From *)a + at, length, lowest, highest);                   \
            for (int64_t i = 0; i < length; i++) ((To *)out)[at + i] = (To)(int32_t)clamped[i];    \
        }                                                                                          \
    }

enum { STRETCH = 256 };

/* A NaN becomes 0. The output has room for whole vectors. */
#define DEFINE_CLAMP(tag, From)                                                                    \
    SPECIALISED void clamp_##tag(From out[], const From *in, int64_t count, From lowest,           \
                                 From highest)                                                     \
    {                                                                                              \
        enum { LANES = VECTOR_BYTES / sizeof(From) };                                              \
        for (int64_t at = 0; at < count; at += LANES) {                                            \
            gm_v##tag x = (gm_v##tag)load_up_to((const char *)(in + at),                           \
                                                (count - at) * (int64_t)sizeof *in, sizeof *in);   \
            x = gm_vm_only_##tag(x >= -INFINITY, gm_vm_clamp_##tag(x, lowest, highest));           \
            memcpy(out + at, &x, sizeof x);                                                        \
        }                                                                                          \
    }
DEFINE_CLAMP(f32, float)
DEFINE_CLAMP(f64, double)

#define DEFINE_FROM_FLOAT(tag, From)                                                               \
    DEFINE_TO_FLOATS(tag, From)                                                                    \
    DEFINE_CLAMPING(tag##_to_i8, tag, From, int8_t, INT8_MIN, INT8_MAX)                            \
    DEFINE_CLAMPING(tag##_to_i16, tag, From, int16_t, INT16_MIN, INT16_MAX)                        \
    DEFINE_SATURATION(tag##_to_i64, From, int64_t, INT64_MIN, INT64_MAX)                           \
    DEFINE_CLAMPING(tag##_to_u8, tag, From, uint8_t, 0, UINT8_MAX)                                 \
    DEFINE_CLAMPING(tag##_to_u16, tag, From, uint16_t, 0, UINT16_MAX)                              \
    DEFINE_SATURATION(tag##_to_u32, From, uint32_t, 0, UINT32_MAX)                                 \
    DEFINE_SATURATION(tag##_to_u64, From, uint64_t, 0, UINT64_MAX)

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

/* The last f32 that is in range is 127 short of its end. */
static void f32_to_i32(void *out, const void *a, const void *b, int64_t count)
{
    (void)b;
    for (int64_t at = 0; at < 4 * count; at += VECTOR_BYTES) {
        const gm_vf32 x = (gm_vf32)load_up_to((const char *)a + at, 4 * count - at, 4);
        const gm_vf32 clamped =
            gm_vm_only_f32(x >= -INFINITY, gm_vm_clamp_f32(x, -0x1p31F, 0x1p31F - 128));
        const gm_vi32 whole = __builtin_convertvector(clamped, gm_vi32) | ((x >= 0x1p31F) & 127);
        store_up_to((char *)out + at, 4 * count - at, (gm_vu64)whole);
    }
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
