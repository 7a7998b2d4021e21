/* The first lanes of a vector of real.h, for the ends of rows. Memory past them is not touched. */
#ifndef GPUMAT_CPU_SIMD_PARTIAL_H
#define GPUMAT_CPU_SIMD_PARTIAL_H

#include "simd/leading.h"
#include "simd/real.h"

#if defined(__AVX512F__) && VECTOR_BYTES == 64
SPECIALISED BY_TYPE(__mmask16, __mmask8) mask_of_first(int64_t count)
{
    return (BY_TYPE(__mmask16, __mmask8))((1U << count) - 1);
}
#endif

/* The count is from 1 to LANES. The other lanes are zero. */
SPECIALISED vector load_first(const char *from, int64_t count)
{
    const real *reals = (const real *)from;
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return BY_TYPE(_mm512_maskz_loadu_ps, _mm512_maskz_loadu_pd)(mask_of_first(count), reals);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return BY_TYPE(_mm256_maskload_ps,
                   _mm256_maskload_pd)(reals, (__m256i)leading_bytes(count * REAL_BYTES));
#elif VECTOR_BYTES == 16
    if (count == LANES) return load(from);
    return BY_TYPE(((vector){reals[0], count > 1 ? reals[1] : 0, count > 2 ? reals[2] : 0}),
                   (vector){reals[0]});
#else
    return (vector)load_up_to((const char *)reals, count * REAL_BYTES, REAL_BYTES);
#endif
}

SPECIALISED void store_first(char *to, vector value, int64_t count)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    BY_TYPE(_mm512_mask_storeu_ps, _mm512_mask_storeu_pd)(to, mask_of_first(count), value);
#else
    store_up_to(to, count * REAL_BYTES, (gm_vu64)value);
#endif
}

#endif
