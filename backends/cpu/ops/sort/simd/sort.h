/* Quicksort down to leaves that fit the registers, for a file that defines REAL_BITS as the size of
 * an item. */
#include "ops/sort/simd/codes.h"
#include "ops/sort/simd/network.h"
#include "ops/sort/simd/partition.h"

SPECIALISED items median_of(items a, items b, items c)
{
    order(&a, &b);
    order(&b, &c);
    order(&a, &b);
    return b;
}

SPECIALISED items median_at(const item *first, int64_t step)
{
    return median_of(load_items(first), load_items(first + step), load_items(first + 2 * step));
}

/* If samples keep failing, halving the bounds finishes within one pass for each bit. */
static int64_t choose_pivot(const cpu_span *span)
{
    if (span->patience <= 0)
        return span->least + (int64_t)(((uint64_t)span->most - (uint64_t)span->least) / 2);
    const item *all = (const item *)span->items;
    const int64_t step = (span->count - LANES) / 8;
    items medians = median_of(median_at(all, step), median_at(all + 3 * step, step),
                              median_at(all + 6 * step, step));
    sort_vectors(&medians, 1);
    return cpu_min(medians[LANES / 2 - 1], span->most - 1);
}

/* These two need more than a vector. */
static bool is_sorted(const item *all, int64_t count)
{
    for (int64_t next = 0; next < count - 1; next += LANES) {
        const item *at = all + cpu_min(next, count - 1 - LANES);
        if (first_set_byte((gm_vu64)(load_items(at) > load_items(at + 1))) < VECTOR_BYTES)
            return false;
    }
    return true;
}

static void decode(item *restrict all, int64_t count, const gpumat_key_coding *restrict coding)
{
    const items last = load_items(all + count - LANES);
    for (int64_t at = 0; at < count - LANES; at += LANES)
        store_items(all + at, keys_of(coding, load_items(all + at)));
    store_items(all + count - LANES, keys_of(coding, last));
}

static void sort(cpu_span span, const gpumat_key_coding *coding)
{
    while (span.count > LONGEST_LEAF) {
        if (is_sorted((const item *)span.items, span.count)) {
            decode((item *)span.items, span.count, coding);
            return;
        }
        const int64_t pivot = choose_pivot(&span);
        cpu_span shorter =
            cpu_span_split(&span, pivot, partition(span.items, span.count, pivot), REAL_BYTES);
        if (shorter.count > span.count) {
            const cpu_span longer = shorter;
            shorter = span;
            span = longer;
        }
        sort(shorter, coding);
    }
    sort_leaf((item *)span.items, span.count, coding);
}

/* A load that overlaps a recent store waits for it, so short neighbours are not taken in turn. */
static void sort_rows(char *all, int64_t rows, int64_t length, const gpumat_key_coding *coding)
{
    const int64_t step = length < LANES ? 2 * LANES : 1;
    for (int64_t first = 0; first < step; first++)
        for (int64_t row = first; row < rows; row += step)
            if (length <= LONGEST_LEAF)
                sort_leaf((item *)all + row * length, length, coding);
            else
                sort(cpu_span_of(all + row * length * REAL_BYTES, length, REAL_BYTES), coding);
}

const cpu_sort_kernels BY_TYPE(SIMD(cpu_sort_32), SIMD(cpu_sort_64)) = {
    .item_bytes = REAL_BYTES,
    .encode = encode,
    .tag = tag,
    .find_range = find_range,
    .find_trends = find_trends,
    .order_falling = order_falling,
    .choose_pivot = choose_pivot,
    .partition = partition,
    .sort = sort,
    .sort_rows = sort_rows,
};
