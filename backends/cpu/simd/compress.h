/* Moving the chosen ones among eight lanes to the end, for sets with no instruction to do it. */
#ifndef GPUMAT_CPU_SIMD_COMPRESS_H
#define GPUMAT_CPU_SIMD_COMPRESS_H

#include "simd/build.h"

/* For each mask of the high ones among eight lanes, the order that puts them last, in nibbles. */
#define HIGH_BELOW(mask, j) __builtin_popcount((mask) % (1U << (j)))
#define NIBBLE(mask, j)                                                                            \
    ((uint32_t)(j) << 4 * ((mask) >> (j)&1 ? 8 - HIGH_BELOW(mask, 8) + HIGH_BELOW(mask, j)         \
                                           : (j)-HIGH_BELOW(mask, j)))
#define ORDER(mask)                                                                                \
    (NIBBLE(mask, 1) | NIBBLE(mask, 2) | NIBBLE(mask, 3) | NIBBLE(mask, 4) | NIBBLE(mask, 5) |     \
     NIBBLE(mask, 6) | NIBBLE(mask, 7))
#define ORDERS_4(n) ORDER(n), ORDER((n) + 1), ORDER((n) + 2), ORDER((n) + 3)
#define ORDERS_16(n) ORDERS_4(n), ORDERS_4((n) + 4), ORDERS_4((n) + 8), ORDERS_4((n) + 12)
#define ORDERS_64(n) ORDERS_16(n), ORDERS_16((n) + 16), ORDERS_16((n) + 32), ORDERS_16((n) + 48)
static const uint32_t lane_orders[] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U),
                                       ORDERS_64(192U)};

#if defined(__AVX2__) && VECTOR_BYTES == 32
/* `high` has a bit for each four bytes. Both sides keep their order. */
SPECIALISED __m256i put_last(__m256i lanes, uint32_t high)
{
    const gm_vu32 places = lane_orders[high] >> (gm_vu32){0, 4, 8, 12, 16, 20, 24, 28};
    return _mm256_permutevar8x32_epi32(lanes, (__m256i)places);
}
#endif

#endif
