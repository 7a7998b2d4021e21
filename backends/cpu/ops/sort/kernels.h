/* The inner kernels of sorting. They order items, which are signed because x86 compares only those:
 * an item is a code of gpumat/routes/sort.h with its top bit flipped. */
#ifndef GPUMAT_CPU_SORT_KERNELS_H
#define GPUMAT_CPU_SORT_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/sort.h>

/* Items that are still to be sorted, and bounds on them. */
typedef struct cpu_span {
    char *items;
    int64_t count, least, most;
    int32_t patience; /* how many more pivots may be taken from samples */
} cpu_span;

static inline cpu_span cpu_span_of(char *items, int64_t count, int64_t item_bytes)
{
    const int64_t most = item_bytes == 4 ? INT32_MAX : INT64_MAX;
    return (cpu_span){items, count, ~most, most, 2 * (64 - __builtin_clzll((uint64_t)count))};
}

/* Once it is partitioned: keeps the low items, and returns the rest. */
static inline cpu_span cpu_span_split(cpu_span *span, int64_t pivot, int64_t low_count,
                                      int64_t item_bytes)
{
    span->patience--;
    const cpu_span high = {span->items + low_count * item_bytes, span->count - low_count, pivot + 1,
                           span->most, span->patience};
    span->count = low_count;
    span->most = pivot;
    return high;
}

typedef struct cpu_code_range {
    uint64_t least, most;
} cpu_code_range;

/* What an argsort keeps of a code is (code - base) >> shift, above so many bits of its index. */
typedef struct cpu_tagging {
    uint64_t base;
    int shift, index_bits;
    int64_t item_bytes;
} cpu_tagging;

/* How some key compares with the one before it. */
enum { CPU_RISES = 1, CPU_FALLS = 2, CPU_TIES = 4 };

enum { CPU_SHORTEST_PARTITION = 256 };

typedef struct cpu_sort_kernels {
    int64_t item_bytes;

    /* ---- Of keys of that size ---- */
    void (*encode)(void *items, const void *keys, int64_t count, const gpumat_key_coding *coding);
    /* Makes items [begin, end) of a row. They are 8 bytes, or as long as the keys. */
    void (*tag)(void *items, const void *keys, int64_t begin, int64_t end,
                const gpumat_key_coding *coding, cpu_tagging tagging);
    cpu_code_range (*find_range)(const void *keys, int64_t count, const gpumat_key_coding *coding);
    /* Stops once it has seen both a rise and a fall. */
    uint32_t (*find_trends)(const void *keys, int64_t count, const gpumat_key_coding *coding);
    /* The argsort of a row that never rises, for the runs of ties that start in [begin, end). */
    void (*order_falling)(int64_t *indices, const void *keys, int64_t length, int64_t begin,
                          int64_t end, const gpumat_key_coding *coding);

    /* ---- Of items ---- */
    /* It is within the bounds and below the upper one, so they must differ. */
    int64_t (*choose_pivot)(const cpu_span *span);
    /* Moves the items that are at most the pivot to the front, and counts them. */
    int64_t (*partition)(char *items, int64_t count, int64_t pivot);
    /* These two leave keys in place of the items. */
    void (*sort)(cpu_span span, const gpumat_key_coding *coding);
    void (*sort_rows)(char *items, int64_t rows, int64_t length, const gpumat_key_coding *coding);
} cpu_sort_kernels;

CPU_DECLARE_KERNELS(cpu_sort_kernels, cpu_sort_32)
CPU_DECLARE_KERNELS(cpu_sort_kernels, cpu_sort_64)

#endif
