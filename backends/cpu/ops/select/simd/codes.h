/* Single passes over codes of CODE_BITS bits. */
#include "ops/select/kernels.h"
#include "simd/compress.h"

#if CODE_BITS == 32
typedef uint32_t code;
#else
typedef uint64_t code;
#endif
typedef code vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(code)), may_alias));

enum { LANES = VECTOR_BYTES / sizeof(code) };
#define LAST_CODE (~(code)0)

SPECIALISED code lesser(code a, code b)
{
    return a < b ? a : b;
}

SPECIALISED code key_at(const void *keys, int64_t at, int64_t key_bytes)
{
    if (CODE_BITS == 32 && key_bytes == 1) return ((const uint8_t *)keys)[at];
    if (CODE_BITS == 32 && key_bytes == 2) return ((const uint16_t *)keys)[at];
    return ((const code *)keys)[at];
}

SPECIALISED void encode_sized(code *restrict codes, const void *keys, int64_t count,
                              const gpumat_ranked_rows *of, int64_t key_bytes)
{
    const code sign = (code)of->coding.sign, mask = (code)of->coding.mask, flip = (code)of->flip;
    const code infinity = (code)of->coding.infinity, zero = sign - (code)of->coding.negative_nans;
    if (infinity == 0) {
        for (int64_t k = 0; k < count; k++) codes[k] = key_at(keys, k, key_bytes) ^ sign ^ flip;
        return;
    }
    for (int64_t k = 0; k < count; k++) {
        const code key = key_at(keys, k, key_bytes), magnitude = key & ~sign;
        const code number = key > sign ? zero - 1 - magnitude : zero + magnitude;
        codes[k] = (magnitude > infinity ? mask : number) ^ flip;
    }
}

static void encode(code *codes, const void *keys, int64_t count, const gpumat_ranked_rows *of)
{
    if (CODE_BITS == 32 && of->key_bytes == 1)
        encode_sized(codes, keys, count, of, 1);
    else if (CODE_BITS == 32 && of->key_bytes == 2)
        encode_sized(codes, keys, count, of, 2);
    else
        encode_sized(codes, keys, count, of, sizeof(code));
}

/* For fewer than 2^32 codes. */
SPECIALISED cpu_sifted tally_few(const code *codes, int64_t count, code low, code high)
{
    code below = 0, above = 0, greatest = 0;
    for (int64_t k = 0; k < count; k++) {
        below += codes[k] < low;
        above += codes[k] > high;
        greatest = codes[k] > greatest ? codes[k] : greatest;
    }
    return (cpu_sifted){(int64_t)below, count - (int64_t)(below + above), greatest};
}

static void add_tally(cpu_sifted *sum, const code *codes, int64_t count, code low, code high)
{
    for (int64_t first = 0; first < count; first += INT32_MAX) {
        const cpu_sifted part =
            tally_few(codes + first, cpu_min(INT32_MAX, count - first), low, high);
        sum->below += part.below;
        sum->within += part.within;
        sum->greatest = part.greatest > sum->greatest ? part.greatest : sum->greatest;
    }
}

SPECIALISED code least_of(const code *codes, int64_t count)
{
    code least = LAST_CODE;
    for (int64_t k = 0; k < count; k++) least = lesser(least, codes[k]);
    return least;
}

/* Subtracting sends the codes that are no greater round to the top. */
static code least_above(const code *codes, int64_t count, code floor)
{
    code gap = LAST_CODE - floor - 1;
    for (int64_t k = 0; k < count; k++) gap = lesser(gap, codes[k] - floor - 1);
    return floor == LAST_CODE ? LAST_CODE : floor + 1 + gap;
}

/* Copies the codes from low to high, and returns their count. It may work in place, and may write
 * anywhere in the first `count`. */
static int64_t keep(code *kept, const code *codes, int64_t count, code low, code high)
{
    int64_t at = 0, kept_count = 0;
#if defined(__AVX512F__)
    const __m512i span = (__m512i)((vector){0} + (high - low));
    for (; at + LANES <= count; at += LANES) {
        const vector some = *(const vector *)(codes + at);
#if CODE_BITS == 32
        const __mmask16 within = _mm512_cmple_epu32_mask((__m512i)(some - low), span);
        _mm512_storeu_si512(kept + kept_count, _mm512_maskz_compress_epi32(within, (__m512i)some));
#else
        const __mmask8 within = _mm512_cmple_epu64_mask((__m512i)(some - low), span);
        _mm512_storeu_si512(kept + kept_count, _mm512_maskz_compress_epi64(within, (__m512i)some));
#endif
        kept_count += __builtin_popcount(within);
    }
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    for (; at + LANES <= count; at += LANES) {
        const vector some = *(const vector *)(codes + at);
        const uint32_t outside = (uint32_t)_mm256_movemask_ps((__m256)(some - low > high - low));
        *(vector *)(kept + kept_count) = (vector)put_last((__m256i)some, outside);
        kept_count += LANES - __builtin_popcount(outside) / (CODE_BITS / 32);
    }
#endif
#pragma GCC unroll 4
    for (; at < count; at++) {
        const code one = codes[at];
        kept[kept_count] = one;
        kept_count += one - low <= high - low;
    }
    return kept_count;
}

/* Minus the count of those that come before each lane's own. Four sums hide an addition's delay. */
SPECIALISED vector tally_before(const code *codes, int64_t count, vector own, bool ties_count)
{
    vector sums[4] = {0};
    int64_t k = 0;
    for (; k + 4 <= count; k += 4) {
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] += (vector)(ties_count ? codes[k + i] <= own : codes[k + i] < own);
    }
    for (; k < count; k++) sums[0] += (vector)(ties_count ? codes[k] <= own : codes[k] < own);
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

/* Compares every pair. Both arrays are taken in whole vectors. */
static void find_ranks(code *ranks, const code *codes, int64_t count)
{
    vector lanes;
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = (code)lane;
    for (int64_t first = 0; first < count; first += LANES) {
        const vector own = *(const vector *)(codes + first);
        const int64_t end = cpu_min(first + LANES, count);
        vector rank = -tally_before(codes, first, own, true) -
                      tally_before(codes + end, count - end, own, false);
        for (int64_t k = first; k < end; k++)
            rank -= (vector)((codes[k] < own) | ((codes[k] == own) & ((code)(k - first) < lanes)));
        *(vector *)(ranks + first) = rank;
    }
}
