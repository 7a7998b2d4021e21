/* The lesser and the greater of floats, lane by lane. A NaN wins, and of two equals the second. */
#ifndef GPUMAT_CPU_SIMD_EXTREMES_H
#define GPUMAT_CPU_SIMD_EXTREMES_H

#include "simd/build.h"

/* x86's own instructions give the second where either is NaN. */
#if defined(__AVX512F__) && VECTOR_BYTES == 64
#define EXTREME(name, order, suffix, mask)                                                         \
    _mm512_mask_##name##_##suffix(a, _mm512_cmp_##suffix##_mask(a, a, _CMP_ORD_Q), a, b)
#elif defined(__AVX2__) && VECTOR_BYTES == 32
#define EXTREME(name, order, suffix, mask)                                                         \
    _mm256_blendv_##suffix(_mm256_##name##_##suffix(a, b), a,                                      \
                           _mm256_cmp_##suffix(a, a, _CMP_UNORD_Q))
#else
#define EXTREME(name, order, suffix, mask)                                                         \
    (__typeof__(a))((mask)b ^ (((mask)a ^ (mask)b) & ((mask)(a order b) | (mask)(a != a))))
#endif

#define DEFINE_EXTREME(name, order, bits, suffix)                                                  \
    SPECIALISED gm_vf##bits name##imum_f##bits(gm_vf##bits a, gm_vf##bits b)                       \
    {                                                                                              \
        return EXTREME(name, order, suffix, gm_vi##bits);                                          \
    }

/* NOLINTBEGIN(misc-redundant-expression): a != a finds a NaN */
DEFINE_EXTREME(min, <, 32, ps)
DEFINE_EXTREME(max, >, 32, ps)
DEFINE_EXTREME(min, <, 64, pd)
DEFINE_EXTREME(max, >, 64, pd)
/* NOLINTEND(misc-redundant-expression) */

#endif
