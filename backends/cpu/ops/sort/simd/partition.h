/* Partitioning in place, a vector at a time; see sort.h. */
#include "simd/compress.h"

/* The free room between the low items and the high ones. */
typedef struct gap {
    item *begin, *end;
} gap;

#if (defined(__AVX2__) && VECTOR_BYTES == 32) ||                                                   \
    (defined(__AVX512F__) && VECTOR_BYTES == 64 && REAL_BITS == 64)
/* Writes at both ends of the gap, which must have room for one vector exactly, or for two. */
SPECIALISED void part_vector(gap *room, items v, item pivot)
{
#if VECTOR_BYTES == 64
    const uint32_t high = _mm512_cmpgt_epi64_mask((__m512i)v, _mm512_set1_epi64(pivot));
    const gm_vu64 places =
        (gm_vu64)(lane_orders[high] + (gm_vu32){0}) >> 4 * (codes)lane_numbers_from(0);
    v = (items)_mm512_permutexvar_epi64((__m512i)places, (__m512i)v);
#else
    const uint32_t high = (uint32_t)_mm256_movemask_ps((__m256)(v > pivot));
    v = (items)put_last((__m256i)v, high);
#endif
    const int64_t high_count = __builtin_popcountll(high) >> (LANES == 4);
    store_items(room->begin, v);
    store_items(room->end - LANES, v);
    room->begin += LANES - high_count;
    room->end -= high_count;
}
#elif defined(__AVX512F__) && VECTOR_BYTES == 64
/* Compressing straight to memory would take a hundred cycles on Zen 4. */
SPECIALISED void part_vector(gap *room, items v, item pivot)
{
    const __mmask16 low = _mm512_cmple_epi32_mask((__m512i)v, _mm512_set1_epi32(pivot));
    const __m512i lows = _mm512_mask_compress_epi32((__m512i)v, low, (__m512i)v);
    const __m512i highs = _mm512_mask_compress_epi32((__m512i)v, _knot_mask16(low), (__m512i)v);
    const int64_t low_count = __builtin_popcount(low);
    store_items(room->begin, (items)lows);
    room->begin += low_count;
    room->end -= LANES - low_count;
    _mm512_mask_storeu_epi32(room->end, (__mmask16)(0xffff >> low_count), highs);
}
#else
SPECIALISED void part_vector(gap *room, items v, item pivot)
{
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        const bool is_high = v[lane] > pivot;
        room->begin[0] = room->end[-1] = v[lane];
        room->begin += !is_high;
        room->end -= is_high;
    }
}
#endif

enum { BATCH_VECTORS = MOST_VECTORS / 2, BATCH = BATCH_VECTORS * LANES };

_Static_assert(2 * BATCH <= CPU_SHORTEST_PARTITION, "a batch is held from each end");

SPECIALISED void copy_batch(items *to, const item *from)
{
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) to[i] = load_items(from + i * LANES);
}

/* Holding a batch from each end makes room there. The next is read from the end that has less. */
static int64_t partition(char *data, int64_t count, int64_t wide_pivot)
{
    const item pivot = (item)wide_pivot;
    gap room = {(item *)data, (item *)data + count};
    const item *front = room.begin + BATCH, *back = room.end - BATCH;
    items held[3 * BATCH_VECTORS];
    copy_batch(held, room.begin);
    copy_batch(held + BATCH_VECTORS, back);
    while (back - front >= BATCH) {
        items batch[BATCH_VECTORS];
        if (front - room.begin <= BATCH) {
            copy_batch(batch, front);
            front += BATCH;
        } else {
            back -= BATCH;
            copy_batch(batch, back);
        }
        UNROLLED
        for (int i = 0; i < BATCH_VECTORS; i++) part_vector(&room, batch[i], pivot);
    }

    /* The odd lanes are filled with the pivot, which goes last among the low items. */
    copy_batch(held + 2 * BATCH_VECTORS, front);
    const int64_t whole = 2 * BATCH_VECTORS + (back - front) / LANES, odd = (back - front) % LANES;
    const items exists = lane_numbers_from(0) < (item)odd;
    part_vector(&room, (held[whole] & exists) | (~exists & pivot), pivot);
    room.begin -= LANES - odd;
#pragma GCC unroll 2
    for (int64_t i = 0; i < whole; i++) part_vector(&room, held[i], pivot);
    return room.begin - (item *)data;
}
