/* Loading the vectors of simd/real.h from elements that may be f16 or bf16. */
#ifndef GPUMAT_CPU_COPY_SIMD_STORAGE_H
#define GPUMAT_CPU_COPY_SIMD_STORAGE_H

#include "copy/simd/half.h"
#include "simd/partial.h"

/* Only the f32 kernels take the 16-bit ones. */
typedef enum storage { AS_REAL, AS_F16, AS_BF16 } storage;

SPECIALISED storage storage_of(gpumat_dtype dtype)
{
    if (REAL_BITS == 64) return AS_REAL;
    return dtype == GPUMAT_F16 ? AS_F16 : dtype == GPUMAT_BF16 ? AS_BF16 : AS_REAL;
}

SPECIALISED int64_t bytes_of(storage kind)
{
    return kind == AS_REAL ? REAL_BYTES : 2;
}

#if REAL_BITS == 32
SPECIALISED gm_vu32 load_halves(const char *from)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return (gm_vu32)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return (gm_vu32)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
#else
    uint16_t __attribute__((vector_size(VECTOR_BYTES / 2))) halves;
    memcpy(&halves, from, sizeof halves);
    return __builtin_convertvector(halves, gm_vu32);
#endif
}

SPECIALISED vector load_f16(const char *from)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
#elif defined(__F16C__) && VECTOR_BYTES == 32
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
#elif defined(__aarch64__) && VECTOR_BYTES == 16
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16((const uint16_t *)from)));
#else
    real wide[LANES];
    SIMD(cpu_f16_to_f32)(wide, from, NULL, LANES);
    return load((const char *)wide);
#endif
}
#endif

SPECIALISED vector load_as(storage kind, const char *from)
{
#if REAL_BITS == 32
    if (kind == AS_F16) return load_f16(from);
    if (kind == AS_BF16) return (vector)(load_halves(from) << 16);
#endif
    (void)kind;
    return load(from);
}

SPECIALISED vector load_first_as(storage kind, const char *from, int64_t count)
{
    if (kind == AS_REAL) return load_first(from, count);
    uint16_t halves[LANES] = {0};
    memcpy(halves, from, (size_t)count * sizeof *halves);
    return load_as(kind, (const char *)halves);
}

#endif
