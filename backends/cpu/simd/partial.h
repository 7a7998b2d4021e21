/* The first lanes of a vector of real.h, for the ends of rows. Memory past them is not touched. */
#ifndef GPUMAT_CPU_SIMD_PARTIAL_H
#define GPUMAT_CPU_SIMD_PARTIAL_H

#include "simd/real.h"

#if defined(__AVX512F__) && VECTOR_BYTES == 64
SPECIALISED BY_TYPE(__mmask16, __mmask8) mask_of_first(int64_t count)
{
    return (BY_TYPE(__mmask16, __mmask8))((1U << count) - 1);
}
#elif defined(__AVX2__) && VECTOR_BYTES == 32
SPECIALISED __m256i mask_of_first(int64_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count * (REAL_BYTES / 4)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

/* The count is from 1 to LANES. The other lanes are zero. */
SPECIALISED vector load_first(const char *from, int64_t count)
{
    const real *reals = (const real *)from;
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return BY_TYPE(_mm512_maskz_loadu_ps, _mm512_maskz_loadu_pd)(mask_of_first(count), reals);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return BY_TYPE(_mm256_maskload_ps, _mm256_maskload_pd)(reals, mask_of_first(count));
#elif VECTOR_BYTES == 16
    if (count == LANES) return load(from);
    return BY_TYPE(((vector){reals[0], count > 1 ? reals[1] : 0, count > 2 ? reals[2] : 0}),
                   (vector){reals[0]});
#else
    vector value = {0};
    memcpy(&value, reals, (size_t)count * sizeof *reals);
    return value;
#endif
}

SPECIALISED void store_first(char *to, vector value, int64_t count)
{
    real *reals = (real *)to;
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    BY_TYPE(_mm512_mask_storeu_ps, _mm512_mask_storeu_pd)(reals, mask_of_first(count), value);
#else
    if (count == LANES) { /* on AMD, AVX2's masked store takes twenty times as long */
        store(to, value);
        return;
    }
#if defined(__AVX2__) && VECTOR_BYTES == 32
    BY_TYPE(_mm256_maskstore_ps, _mm256_maskstore_pd)(reals, mask_of_first(count), value);
#elif VECTOR_BYTES == 16
    UNROLLED
    for (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count) reals[lane] = value[lane];
#else
    memcpy(reals, &value, (size_t)count * sizeof *reals);
#endif
#endif
}

#endif
