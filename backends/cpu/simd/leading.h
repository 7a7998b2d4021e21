/* The first few bytes of a vector of any type, for the ends of rows. No memory past them is
 * touched. */
#ifndef GPUMAT_CPU_SIMD_LEADING_H
#define GPUMAT_CPU_SIMD_LEADING_H

#include "simd/build.h"

/* A mask of so many bytes, from 0 to all. */
SPECIALISED gm_vu64 leading_bytes(int64_t bytes)
{
    static const int64_t words[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    gm_vu64 chosen;
    memcpy(&chosen, (const char *)words + 64 - bytes, sizeof chosen);
    return chosen;
}

/* Fewer bytes than a vector has, in whole items. The rest are the filler's. */
SPECIALISED gm_vu64 load_leading(const char *from, int64_t bytes, int64_t item_bytes,
                                 gm_vu64 filler)
{
    (void)item_bytes;
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    return (gm_vu64)_mm512_mask_loadu_epi8((__m512i)filler, (UINT64_C(1) << bytes) - 1, from);
#else
#if defined(__AVX2__) && VECTOR_BYTES == 32
    const gm_vu64 chosen = leading_bytes(bytes);
    if (item_bytes >= 4)
        return (gm_vu64)_mm256_maskload_epi32((const int *)from, (__m256i)chosen) |
               (filler & ~chosen);
#endif
    memcpy(&filler, from, (size_t)bytes);
    return filler;
#endif
}

/* On AMD, AVX2's masked store takes twenty times as long as a plain one. */
SPECIALISED void store_leading(char *to, int64_t bytes, gm_vu64 value)
{
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << bytes) - 1, (__m512i)value);
#else
    const char *from = (const char *)&value;
    UNROLLED
    for (int64_t piece = VECTOR_BYTES / 2; piece > 0; piece /= 2)
        if (bytes & piece) memcpy(to, from, (size_t)piece), to += piece, from += piece;
#endif
}

/* These two take any count of bytes, and move a whole vector if there are enough. */

SPECIALISED gm_vu64 load_up_to(const char *from, int64_t bytes, int64_t item_bytes)
{
    gm_vu64 value = {0};
    if (bytes < VECTOR_BYTES) return load_leading(from, bytes, item_bytes, value);
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store_up_to(char *to, int64_t bytes, gm_vu64 value)
{
    if (bytes < VECTOR_BYTES)
        store_leading(to, bytes, value);
    else
        memcpy(to, &value, sizeof value);
}

/* The position of a mask's first byte that is set, or VECTOR_BYTES. */
SPECIALISED int64_t first_set_byte(gm_vu64 chosen)
{
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    const uint64_t bits = _mm512_movepi8_mask((__m512i)chosen);
    return bits ? __builtin_ctzll(bits) : VECTOR_BYTES;
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    const uint32_t bits = (uint32_t)_mm256_movemask_epi8((__m256i)chosen);
    return bits ? __builtin_ctz(bits) : VECTOR_BYTES;
#else
    UNROLLED
    for (int word = 0; word < VECTOR_BYTES / 8; word++)
        if (chosen[word]) return 8 * word + __builtin_ctzll(chosen[word]) / 8;
    return VECTOR_BYTES;
#endif
}

#endif
