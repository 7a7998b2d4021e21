#include "ops/compact/kernels.h"
#include "simd/build.h"

enum { RUN = 64, LONGEST_BYTE_SUM = 3 * RUN };

static int64_t count(const uint8_t *flags, int64_t length)
{
    int64_t total = 0, at = 0;
    for (; at + LONGEST_BYTE_SUM <= length; at += LONGEST_BYTE_SUM) {
        uint8_t sum = 0;
        for (int k = 0; k < LONGEST_BYTE_SUM; k++) sum = (uint8_t)(sum + (flags[at + k] != 0));
        total += sum;
    }
    for (; at < length; at++) total += flags[at] != 0;
    return total;
}

/* A bit for each of RUN flags. */
SPECIALISED uint64_t pack(const uint8_t *flags)
{
#if defined(__AVX512BW__)
    const __m512i bytes = _mm512_loadu_si512(flags);
    return _mm512_test_epi8_mask(bytes, bytes);
#else
    uint8_t ones[RUN];
    for (int k = 0; k < RUN; k++) ones[k] = flags[k] != 0;
    uint64_t bits = 0, eight;
    for (int k = 0; k < RUN; k += 8) {
        memcpy(&eight, ones + k, sizeof eight);
        bits |= eight * 0x0102040810204080U >> 56 << k;
    }
    return bits;
#endif
}

/* Four flags at a time, from a table, so that no branch depends on the data but one for a run. */
static int64_t list(int64_t *positions, const uint8_t *flags, int64_t begin, int64_t end)
{
    typedef int64_t four __attribute__((vector_size(32), aligned(8), may_alias));
    static const four set_bits[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t set_counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    int64_t *next = positions, at = begin;
    for (; at + RUN <= end; at += RUN) {
        const uint64_t bits = pack(flags + at);
        if (bits == 0) continue;
        four first = (four){0} + at;
        UNROLLED
        for (int k = 0; k < RUN; k += 4) {
            *(four *)next = first + set_bits[bits >> k & 15];
            next += set_counts[bits >> k & 15];
            first += 4;
        }
    }
    for (; at < end; at++) {
        *next = at;
        next += flags[at] != 0;
    }
    return next - positions;
}

const cpu_compact_kernels SIMD(cpu_compaction) = {count, list};
