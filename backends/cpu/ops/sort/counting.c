#include "ops/sort/counting.h"

#include "arithmetic.h"
#include "thread.h"

#include <string.h>

enum { BYTE_CODES = 256, SHORTEST_TWO_PASSES = 1 << 13, KEYS_PER_CODE = 2, WRITTEN_AT_ONCE = 16 };

static bool has_bytes(const gpumat_sort_descriptor *work)
{
    return work->coding.mask <= UINT8_MAX;
}

/* An argsort writes to as many places at once as there are codes, so it takes a byte at a time. */
int64_t cpu_counting_bytes(const gpumat_sort_descriptor *work, bool gives_indices)
{
    if (work->coding.mask > UINT16_MAX || work->coding.infinity != 0) return 0;
    const int64_t length = work->length, count_bytes = sizeof(uint32_t);
    if (gives_indices && !has_bytes(work))
        return length >= SHORTEST_TWO_PASSES && length <= 1 << 24
                   ? cpu_round_up((2 * BYTE_CODES + length) * count_bytes, CPU_LINE_BYTES)
                   : 0;
    const int64_t codes = (int64_t)work->coding.mask + 1;
    return length >= KEYS_PER_CODE * codes && length <= UINT32_MAX ? codes * count_bytes : 0;
}

static uint32_t key_of(gpumat_key_coding coding, uint64_t code)
{
    const uint64_t flipped = (code + coding.negative_nans) & coding.mask;
    return (uint32_t)(flipped ^ (flipped & coding.sign ? coding.sign : coding.negative_flip));
}

static void count_keys(const gpumat_sort_descriptor *work, const uint32_t *keys, uint32_t *counts)
{
    memset(counts, 0, (work->coding.mask + 1) * sizeof *counts);
#pragma GCC unroll 4
    for (const uint32_t *key = keys, *end = keys + work->length; key < end; key++) counts[*key]++;
}

/* Each run is written in whole pieces, since the next writes over what is too much. */
void cpu_counting_sort(const gpumat_sort_descriptor *work, uint32_t *sorted, const uint32_t *keys,
                       uint32_t *counts)
{
    const gpumat_key_coding coding = work->coding;
    const int64_t length = work->length;
    count_keys(work, keys, counts);
    for (int64_t code = 0, at = 0; at < length; code++) {
        const uint32_t key = key_of(coding, (uint64_t)code);
        const int64_t end = at + counts[key];
        if (end + WRITTEN_AT_ONCE <= length) {
            do {
                for (int i = 0; i < WRITTEN_AT_ONCE; i++) sorted[at + i] = key;
            } while ((at += WRITTEN_AT_ONCE) < end);
        } else {
            while (at < end) sorted[at++] = key;
        }
        at = end;
    }
}

/* Turns the counts of a byte's values into where each starts. An integer's sign is in `flip`. */
static void find_starts(uint32_t *counts, uint64_t flip)
{
    for (uint32_t code = 0, end = 0; code < BYTE_CODES; code++) {
        uint32_t *count = &counts[code ^ flip];
        end += *count;
        *count = end - *count;
    }
}

/* Between the passes, a word holds a key's index above its high byte. */
static void argsort_in_two_passes(const gpumat_sort_descriptor *work, int64_t *indices,
                                  const uint32_t *keys, uint32_t *counts)
{
    const uint32_t length = (uint32_t)work->length;
    uint32_t *low = counts, *high = low + BYTE_CODES, *words = high + BYTE_CODES;
    memset(counts, 0, sizeof *counts * 2 * BYTE_CODES);
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t key = keys[i];
        low[key & UINT8_MAX]++, high[key >> 8]++;
    }
    find_starts(low, 0);
    find_starts(high, work->coding.sign >> 8);
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t key = keys[i];
        words[low[key & UINT8_MAX]++] = i << 8 | key >> 8;
    }
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t word = words[i];
        indices[high[word & UINT8_MAX]++] = word >> 8;
    }
}

void cpu_counting_argsort(const gpumat_sort_descriptor *work, int64_t *indices,
                          const uint32_t *keys, uint32_t *counts)
{
    if (!has_bytes(work)) {
        argsort_in_two_passes(work, indices, keys, counts);
        return;
    }
    count_keys(work, keys, counts);
    find_starts(counts, work->coding.sign);
    for (int64_t i = 0, length = work->length; i < length; i++) indices[counts[keys[i]]++] = i;
}
