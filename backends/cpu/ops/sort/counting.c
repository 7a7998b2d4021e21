#include "ops/sort/counting.h"

#include <string.h>

enum { KEYS_PER_CODE = 2, WRITTEN_AT_ONCE = 16 };

/* An argsort writes to as many places at once as there are codes, so it takes only bytes. */
int64_t cpu_counting_bytes(const gpumat_sort_descriptor *work, bool gives_indices)
{
    if (work->coding.mask > (gives_indices ? UINT8_MAX : UINT16_MAX)) return 0;
    const int64_t codes = (int64_t)work->coding.mask + 1;
    const bool suits = work->length >= KEYS_PER_CODE * codes && work->length <= UINT32_MAX;
    return suits ? codes * (int64_t)sizeof(uint32_t) : 0;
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

void cpu_counting_argsort(const gpumat_sort_descriptor *work, int64_t *indices,
                          const uint32_t *keys, uint32_t *counts)
{
    count_keys(work, keys, counts);
    for (uint32_t code = 0, first = 0; code <= work->coding.mask; code++) {
        uint32_t *count = &counts[key_of(work->coding, code)];
        first += *count;
        *count = first - *count;
    }
    for (int64_t i = 0, length = work->length; i < length; i++) indices[counts[keys[i]]++] = i;
}
