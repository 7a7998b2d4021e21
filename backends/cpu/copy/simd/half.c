/* f16 and bf16, to and from f32. Narrowing rounds to nearest, ties to even; a NaN stays one. */
#include "copy/simd/half.h"

enum { F32_INFINITY = 0x7f800000, F32_MAGNITUDE = 0x7fffffff };
enum { F16_INFINITY = 0x7c00, F16_QUIET = 0x200, F16_SIGN = 0x8000, BF16_QUIET = 0x40 };
enum { EXTRA_DIGITS = 13, EXTRA_BIAS = (127 - 15) << 23 }; /* of f32 over f16 */

static inline uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Each case is computed and one is chosen, so that loops over these vectorise. */
static inline float widen_f16(uint32_t half)
{
    const uint32_t magnitude = half & (F16_SIGN - 1);
    const uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t normal = (magnitude << EXTRA_DIGITS) + EXTRA_BIAS;
    const uint32_t bits = magnitude < 0x400          ? subnormal
                          : magnitude < F16_INFINITY ? normal
                                                     : normal | F32_INFINITY;
    return float_of(bits | (half & F16_SIGN) << 16);
}

static inline uint16_t narrow_f16(float value)
{
    const uint32_t magnitude = bits_of(value) & F32_MAGNITUDE;
    /* Next to 0.5, f32's steps are those of f16's subnormals, so the addition rounds. */
    const uint32_t subnormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    const uint32_t is_odd = magnitude >> EXTRA_DIGITS & 1;
    const uint32_t normal = (magnitude - EXTRA_BIAS + 0xfff + is_odd) >> EXTRA_DIGITS;
    const uint32_t not_a_number = F16_INFINITY | F16_QUIET | (magnitude >> EXTRA_DIGITS & 0x3ff);
    const uint32_t bits = magnitude < bits_of(0x1p-14F)  ? subnormal
                          : magnitude < bits_of(0x1p16F) ? normal
                          : magnitude <= F32_INFINITY    ? F16_INFINITY
                                                         : not_a_number;
    return (uint16_t)(bits | (bits_of(value) >> 16 & F16_SIGN));
}

void SIMD(cpu_f16_to_f32)(void *out, const void *a, const void *b, int64_t count)
{
    (void)b;
    float *wide = out;
    const uint16_t *half = a;
    int64_t i = 0;
#if defined(__AVX512F__)
    for (; i + 16 <= count; i += 16)
        _mm512_storeu_ps(wide + i, _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(half + i))));
#endif
#if defined(__F16C__)
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(wide + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(half + i))));
#elif defined(__aarch64__)
    for (; i + 4 <= count; i += 4)
        vst1q_f32(wide + i, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(half + i))));
#endif
    for (; i < count; i++) wide[i] = widen_f16(half[i]);
}

void SIMD(cpu_f32_to_f16)(void *out, const void *a, const void *b, int64_t count)
{
    (void)b;
    uint16_t *half = out;
    const float *wide = a;
    int64_t i = 0;
#if defined(__AVX512F__)
    for (; i + 16 <= count; i += 16)
        _mm256_storeu_si256(
            (void *)(half + i),
            _mm512_maskz_cvtps_ph(0xffff, _mm512_loadu_ps(wide + i), _MM_FROUND_TO_NEAREST_INT));
#endif
#if defined(__F16C__)
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128((void *)(half + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(wide + i), _MM_FROUND_TO_NEAREST_INT));
#elif defined(__aarch64__)
    for (; i + 4 <= count; i += 4)
        vst1_u16(half + i, vreinterpret_u16_f16(vcvt_f16_f32(vld1q_f32(wide + i))));
#endif
    for (; i < count; i++) half[i] = narrow_f16(wide[i]);
}

void SIMD(cpu_bf16_to_f32)(void *out, const void *a, const void *b, int64_t count)
{
    (void)b;
    for (int64_t i = 0; i < count; i++)
        ((float *)out)[i] = float_of((uint32_t)((const uint16_t *)a)[i] << 16);
}

void SIMD(cpu_f32_to_bf16)(void *out, const void *a, const void *b, int64_t count)
{
    (void)b;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t bits = bits_of(((const float *)a)[i]);
        const uint32_t rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        ((uint16_t *)out)[i] =
            (uint16_t)((bits & F32_MAGNITUDE) > F32_INFINITY ? bits >> 16 | BF16_QUIET : rounded);
    }
}
