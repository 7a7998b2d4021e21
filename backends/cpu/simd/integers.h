/* What the compilers' vector extensions cannot say of integers. */
#ifndef GPUMAT_CPU_SIMD_INTEGERS_H
#define GPUMAT_CPU_SIMD_INTEGERS_H

#include "simd/build.h"

typedef uint8_t gm_vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t gm_vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t gm_vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t gm_vi16 __attribute__((vector_size(VECTOR_BYTES)));

/* The whole products of the low 32 bits of each lane. */
SPECIALISED gm_vu64 multiply_words(gm_vu64 a, gm_vu64 b)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return (gm_vu64)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return (gm_vu64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__x86_64__) && VECTOR_BYTES == 16
    return (gm_vu64)_mm_mul_epu32((__m128i)a, (__m128i)b);
#elif defined(__aarch64__) && VECTOR_BYTES == 16
    return (gm_vu64)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

/* These give the high half of each lane's product. */

SPECIALISED gm_vu16 multiply_high_u16(gm_vu16 a, gm_vu16 b)
{
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    return (gm_vu16)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return (gm_vu16)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__) && VECTOR_BYTES == 16
    return (gm_vu16)_mm_mulhi_epu16((__m128i)a, (__m128i)b);
#else
    const gm_vu32 x = (gm_vu32)a, y = (gm_vu32)b;
    return (gm_vu16)((x & UINT16_MAX) * (y & UINT16_MAX) >> 16 |
                     ((x >> 16) * (y >> 16) & 0xffff0000));
#endif
}

SPECIALISED gm_vu32 multiply_high_u32(gm_vu32 a, gm_vu32 b)
{
    const gm_vu64 x = (gm_vu64)a, y = (gm_vu64)b;
    return (gm_vu32)(multiply_words(x, y) >> 32 |
                     (multiply_words(x >> 32, y >> 32) & 0xffffffff00000000));
}

SPECIALISED gm_vu64 multiply_high_u64(gm_vu64 a, gm_vu64 b)
{
#if VECTOR_BYTES == 16
    return (gm_vu64){(uint64_t)((__uint128_t)a[0] * b[0] >> 64),
                     (uint64_t)((__uint128_t)a[1] * b[1] >> 64)};
#else
    const gm_vu64 first = multiply_words(a >> 32, b) + (multiply_words(a, b) >> 32);
    const gm_vu64 second = multiply_words(a, b >> 32) + (first & UINT32_MAX);
    return multiply_words(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
#endif
}

#endif
