/* Sorting up to sixteen vectors in registers; see sort.h.
 *
 * The order runs down each lane in turn, so most steps of the bitonic merges compare whole vectors
 * and need no shuffle. A transposition ends it. */
#include "simd/leading.h"
#include "simd/shuffle.h"

enum { MOST_VECTORS = 16, LONGEST_LEAF = MOST_VECTORS * LANES };

#define ITSELF(j, unused) (j)
#define PARTNER(j, bits) (((j) ^ (bits)) % LANES)
#define UPPER_IF(j, bit) ((j) & (bit) ? (j) + LANES : (j))
#define ZIP(j, half) ((j) / 2 + (j) % 2 * LANES + (half)*LANES / 2)

SPECIALISED void order(items *low, items *high)
{
    const items a = *low, b = *high;
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    *low = (items)BY_TYPE(_mm512_min_epi32, _mm512_min_epi64)((__m512i)a, (__m512i)b);
    *high = (items)BY_TYPE(_mm512_max_epi32, _mm512_max_epi64)((__m512i)a, (__m512i)b);
#elif defined(__AVX2__) && VECTOR_BYTES == 32 && REAL_BITS == 32
    *low = (items)_mm256_min_epi32((__m256i)a, (__m256i)b);
    *high = (items)_mm256_max_epi32((__m256i)a, (__m256i)b);
#elif defined(__aarch64__) && VECTOR_BYTES == 16 && REAL_BITS == 32
    *low = vminq_s32(a, b);
    *high = vmaxq_s32(a, b);
#else
    const items difference = (a ^ b) & (a > b);
    *low = a ^ difference;
    *high = b ^ difference;
#endif
}

/* Each lane gets the one whose number differs in those bits. */
SPECIALISED items partners(items v, int bits)
{
    switch (bits) {
    case 1: return SHUFFLE(v, v, PARTNER, 1);
    case 2: return SHUFFLE(v, v, PARTNER, 2);
    case 3: return SHUFFLE(v, v, PARTNER, 3);
    case 4: return SHUFFLE(v, v, PARTNER, 4);
    case 7: return SHUFFLE(v, v, PARTNER, 7);
    default: return SHUFFLE(v, v, PARTNER, 15);
    }
}

/* The second in the lanes whose number has the bit. */
SPECIALISED items blend(items first, items second, int bit)
{
    switch (bit) {
    case 1: return SHUFFLE(first, second, UPPER_IF, 1);
    case 2: return SHUFFLE(first, second, UPPER_IF, 2);
    case 4: return SHUFFLE(first, second, UPPER_IF, 4);
    default: return SHUFFLE(first, second, UPPER_IF, 8);
    }
}

/* Orders each lane of `a` against its partner in `b`, which may be the same vector. */
SPECIALISED void order_across(items *a, items *b, int bits, int top_bit)
{
    items low = *a, high = partners(*b, bits);
    order(&low, &high);
    *b = partners(blend(high, low, top_bit), bits);
    *a = blend(low, high, top_bit);
}

/* Batcher's network, with a pair of vectors to a byte. Those for fewer are how it starts. */
SPECIALISED void sort_each_lane(items *v, int count)
{
    static const uint8_t pairs[] = {
        0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x67, 0x46, 0x57, 0x56, 0x04, 0x26, 0x24,
        0x15, 0x37, 0x35, 0x12, 0x34, 0x56, 0x89, 0xab, 0x8a, 0x9b, 0x9a, 0xcd, 0xef,
        0xce, 0xdf, 0xde, 0x8c, 0xae, 0xac, 0x9d, 0xbf, 0xbd, 0x9a, 0xbc, 0xde, 0x08,
        0x4c, 0x48, 0x2a, 0x6e, 0x6a, 0x24, 0x68, 0xac, 0x19, 0x5d, 0x59, 0x3b, 0x7f,
        0x7b, 0x35, 0x79, 0xbd, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde};
    const int pair_count = count == 16 ? 63 : count == 8 ? 19 : count == 4 ? 5 : count - 1;
#pragma GCC unroll 63
    for (int k = 0; k < 63; k++)
        if (k < pair_count) order(&v[pairs[k] >> 4], &v[pairs[k] & 15]);
}

/* Merges neighbouring runs of 2^level lanes. */
SPECIALISED void merge_lanes(items *v, int count, int level)
{
    UNROLLED
    for (int i = 0; i < (count + 1) / 2; i++)
        order_across(&v[i], &v[count - 1 - i], (2 << level) - 1, 1 << level);
    UNROLLED
    for (int bit = level - 1; bit >= 0; bit--) {
        UNROLLED
        for (int i = 0; i < count; i++) order_across(&v[i], &v[i], 1 << bit, 1 << bit);
    }
    UNROLLED
    for (int bit = __builtin_ctz((unsigned)count) - 1; bit >= 0; bit--) {
        UNROLLED
        for (int i = 0; i < count; i++)
            if (i >> bit & 1) order(&v[i - (1 << bit)], &v[i]);
    }
}

/* The count is a power of two. */
SPECIALISED void sort_vectors(items *v, int count)
{
    sort_each_lane(v, count);
    merge_lanes(v, count, 0);
    if (LANES > 2) merge_lanes(v, count, 1);
    if (LANES > 4) merge_lanes(v, count, 2);
    if (LANES > 8) merge_lanes(v, count, 3);
    UNROLLED
    for (int round = 0; round < __builtin_ctz((unsigned)count); round++) {
        items zipped[MOST_VECTORS];
        UNROLLED
        for (int i = 0; i < count / 2; i++) {
            zipped[2 * i] = SHUFFLE(v[i], v[i + count / 2], ZIP, 0);
            zipped[2 * i + 1] = SHUFFLE(v[i], v[i + count / 2], ZIP, 1);
        }
        UNROLLED
        for (int i = 0; i < count; i++) v[i] = zipped[i];
    }
}

SPECIALISED items lane_numbers_from(int64_t first)
{
    return (items){ALL_LANES(ITSELF, 0, 0)} + (item)first;
}

/* Of items that fill more than half of so many vectors. One that would pass the end is moved back,
 * and what it then repeats is replaced. */
SPECIALISED void sort_leaf_in(item *leaf, int64_t count, const gpumat_key_coding *coding,
                              int vectors)
{
    items v[MOST_VECTORS];
    UNROLLED
    for (int i = 0; i < vectors; i++) {
        const int64_t at = i < vectors / 2 ? i * LANES : cpu_min(i * LANES, count - LANES);
        const items is_repeated = lane_numbers_from(at) < i * LANES;
        v[i] = (load_items(leaf + at) & ~is_repeated) | (is_repeated & LAST_ITEM);
    }
    sort_vectors(v, vectors);
    item keys[LONGEST_LEAF];
    UNROLLED
    for (int i = 0; i < vectors; i++)
        store_items((i < vectors / 2 ? leaf : keys) + i * LANES, keys_of(coding, v[i]));
    store_items(keys + (vectors / 2 - 1) * LANES, load_items(leaf + (vectors / 2 - 1) * LANES));
    UNROLLED
    for (int i = vectors / 2; i < vectors; i++) {
        const int64_t at = cpu_min(i * LANES, count - LANES);
        store_items(leaf + at, load_items(keys + at));
    }
}

SPECIALISED items load_some(const item *from, int64_t count, item filler)
{
    return (items)load_leading((const char *)from, count * REAL_BYTES, REAL_BYTES,
                               (gm_vu64)(filler + (items){0}));
}

static void sort_leaf(item *restrict leaf, int64_t count, const gpumat_key_coding *restrict coding)
{
    if (count > 8 * LANES) {
        sort_leaf_in(leaf, count, coding, 16);
    } else if (count > 4 * LANES) {
        sort_leaf_in(leaf, count, coding, 8);
    } else if (count > 2 * LANES) {
        sort_leaf_in(leaf, count, coding, 4);
    } else if (count > LANES) {
        sort_leaf_in(leaf, count, coding, 2);
    } else {
        items v = count == LANES ? load_items(leaf) : load_some(leaf, count, LAST_ITEM);
        sort_vectors(&v, 1);
        if (count == LANES)
            store_items(leaf, keys_of(coding, v));
        else
            store_leading((char *)leaf, count * REAL_BYTES, (gm_vu64)keys_of(coding, v));
    }
}
