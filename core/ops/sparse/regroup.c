/* The short way to a canonical matrix, for formats with no blocks: the entries themselves are
 * counted into the target's lines, and only a line that is then out of order is sorted. */
#include "base/checked.h"
#include "ops/sparse/host.h"

#include <stdlib.h>
#include <string.h>

bool host_sparse_can_regroup(const host_sparse *source, const gpumat_sparse_layout *wanted)
{
    const gpumat_sparse_layout *given = &source->layout;
    return sparse_block_elems(given) == 1 && sparse_block_elems(wanted) == 1 &&
           sparse_narrowest(given) == GPUMAT_I32 && wanted->index_dtype != GPUMAT_I64 &&
           (wanted->format != GPUMAT_COO || wanted->rows / 4 <= given->count);
}

typedef struct regrouping {
    host_sparse source;
    bool is_turned; /* the source's inner indices are the target's lines */
    int32_t lines, *offsets, *places;
    char *values;
    uint64_t *keys; /* room to sort the longest line: twice its keys, then its values */
} regrouping;

/* ---- Into lines ---- */

/* Leaves each line's beginning in the offset after its own, and gives the longest's length. */
static int32_t count_lines(const regrouping *r)
{
    const host_sparse source = r->source;
    const gpumat_dtype dtype = source.layout.index_dtype;
    int32_t *counts = r->offsets + 1, longest = 0;
    memset(r->offsets, 0, ((size_t)r->lines + 1) * sizeof *r->offsets);
    if (r->is_turned || source.layout.format == GPUMAT_COO) {
        const void *lines = r->is_turned ? source.inner : source.outer;
        for (int64_t k = 0; k < source.layout.count; k++) counts[index_get(lines, dtype, k)]++;
    } else {
        for (int32_t line = 0; line < r->lines; line++)
            counts[line] = (int32_t)(index_get(source.outer, dtype, line + 1) -
                                     index_get(source.outer, dtype, line));
    }
    for (int32_t line = 0, begin = 0; line < r->lines; line++) {
        const int32_t count = counts[line];
        counts[line] = begin;
        begin += count;
        if (count > longest) longest = count;
    }
    return longest;
}

/* Where the lines come in no order, nearly every entry misses the cache three times. So a later
 * one's offset is asked for, and then its places. */
SPARSE_INLINE void prefetch_entry(const regrouping *r, gpumat_dtype index_dtype, size_t item_bytes,
                                  const void *lines, int64_t k)
{
    enum { AHEAD = 16 };
    if (!lines || k + 2 * AHEAD >= r->source.layout.count) return;
    __builtin_prefetch(&r->offsets[index_get(lines, index_dtype, k + 2 * AHEAD) + 1], 1);
    const size_t to = (size_t)r->offsets[index_get(lines, index_dtype, k + AHEAD) + 1];
    __builtin_prefetch(&r->places[to], 1);
    __builtin_prefetch(r->values + to * item_bytes, 1);
}

SPARSE_INLINE void scatter_as(const regrouping r, gpumat_dtype index_dtype, size_t item_bytes)
{
    const host_sparse source = r.source;
    const bool has_offsets = source.layout.format != GPUMAT_COO;
    const void *lines = r.is_turned                          ? source.inner
                        : source.is_canonical || has_offsets ? NULL
                                                             : source.outer;
    const int64_t runs = has_offsets ? sparse_line_count(&source.layout) : 1;
    for (int64_t run = 0, k = 0; run < runs; run++) {
        const int64_t end =
            has_offsets ? index_get(source.outer, index_dtype, run + 1) : source.layout.count;
        for (; k < end; k++) {
            prefetch_entry(&r, index_dtype, item_bytes, lines, k);
            const int64_t outer = has_offsets ? run : index_get(source.outer, index_dtype, k);
            const int64_t inner = index_get(source.inner, index_dtype, k);
            const size_t to = (size_t)r.offsets[(r.is_turned ? inner : outer) + 1]++;
            r.places[to] = (int32_t)(r.is_turned ? outer : inner);
            memcpy(r.values + to * item_bytes, (const char *)source.values + (size_t)k * item_bytes,
                   item_bytes);
        }
    }
}

/* ---- Within a line ---- */

/* Sorts keys that all differ, and gives whichever of the two lists they end in. Nothing branches on
 * a key: a short run is ranked by counting, and runs are merged with conditional moves. */
static uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, int64_t count)
{
    enum { RUN = 16 };
    for (int64_t begin = 0; begin < count; begin += RUN) {
        const int64_t end = min_i64(begin + RUN, count);
        for (int64_t i = begin; i < end; i++) {
            int64_t rank = begin;
            for (int64_t j = begin; j < end; j++) rank += keys[j] < keys[i];
            spare[rank] = keys[i];
        }
    }
    uint64_t *from = spare, *to = keys;
    for (int64_t length = RUN; length < count; length *= 2) {
        for (int64_t at = 0; at < count;) {
            const int64_t middle = min_i64(at + length, count),
                          end = min_i64(middle + length, count);
            int64_t left = at, right = middle;
            while (left < middle && right < end) {
                const bool is_left = from[left] < from[right];
                to[at++] = is_left ? from[left] : from[right];
                left += is_left, right += !is_left;
            }
            while (left < middle) to[at++] = from[left++];
            while (right < end) to[at++] = from[right++];
        }
        uint64_t *const merged = to;
        to = from, from = merged;
    }
    return from;
}

static void add_repeats(gpumat_dtype dtype, const void *values, const uint64_t *keys, int32_t count,
                        void *sum)
{
    const int64_t parts = sparse_parts(dtype);
    for (int64_t part = 0; part < parts; part++) {
        wide_sum total = {-0.0, 0};
        for (int32_t i = 0; i < count; i++)
            wide_sum_add(&total, part_get(values, dtype, (uint32_t)keys[i] * parts + part));
        wide_sum_store(&total, sum, dtype, part);
    }
}

/* Writes a line again from `to` on, sorted and with its repeats added, and gives its new end. */
SPARSE_INLINE int32_t sort_line(const regrouping *r, size_t item_bytes, int32_t begin,
                                int32_t count, int32_t to)
{
    char *values = (char *)(r->keys + 2 * (size_t)count);
    for (int32_t i = 0; i < count; i++) {
        r->keys[i] = (uint64_t)r->places[begin + i] << 32 | (uint32_t)i;
        memcpy(values + (size_t)i * item_bytes, r->values + (size_t)(begin + i) * item_bytes,
               item_bytes);
    }
    const uint64_t *keys = sort_keys(r->keys, r->keys + count, count);
    for (int32_t i = 0, next; i < count; i = next, to++) {
        for (next = i + 1; next < count && keys[next] >> 32 == keys[i] >> 32;) next++;
        char *value = r->values + (size_t)to * item_bytes;
        r->places[to] = (int32_t)(keys[i] >> 32);
        if (next == i + 1)
            memcpy(value, values + (uint32_t)keys[i] * item_bytes, item_bytes);
        else
            add_repeats(r->source.layout.dtype, values, keys + i, next - i, value);
    }
    return to;
}

SPARSE_INLINE void sort_lines(const regrouping r, size_t item_bytes)
{
    for (int32_t line = 0, begin = 0, to = 0; line < r.lines; r.offsets[++line] = to) {
        const int32_t end = r.offsets[line + 1];
        bool rises = true;
        for (int32_t k = begin + 1; k < end; k++) rises &= r.places[k - 1] < r.places[k];
        if (!rises) {
            to = sort_line(&r, item_bytes, begin, end - begin, to);
        } else if (to == begin) {
            to = end;
        } else {
            for (int32_t k = begin; k < end; k++, to++) {
                r.places[to] = r.places[k];
                memcpy(r.values + (size_t)to * item_bytes, r.values + (size_t)k * item_bytes,
                       item_bytes);
            }
        }
        begin = end;
    }
}

/* ---- The whole ---- */

SPARSE_INLINE void regroup_as(const regrouping *r, size_t item_bytes)
{
    if (r->source.layout.index_dtype == GPUMAT_I32)
        scatter_as(*r, GPUMAT_I32, item_bytes);
    else
        scatter_as(*r, GPUMAT_I64, item_bytes);
    if (!r->source.is_canonical) sort_lines(*r, item_bytes);
}

static bool is_in_place_already(const regrouping *r)
{
    return r->source.is_canonical && !r->is_turned && r->source.layout.format != GPUMAT_COO &&
           r->source.layout.index_dtype == GPUMAT_I32 && r->source.layout.count > 0;
}

static gpumat_status regroup(const char *operation, regrouping *r)
{
    const size_t item_bytes = gpumat_dtype_bytes(r->source.layout.dtype);
    if (is_in_place_already(r)) {
        const size_t count = (size_t)r->source.layout.count;
        memcpy(r->offsets, r->source.outer, ((size_t)r->lines + 1) * sizeof *r->offsets);
        memcpy(r->places, r->source.inner, count * sizeof *r->places);
        memcpy(r->values, r->source.values, count * item_bytes);
        return GPUMAT_OK;
    }
    const int32_t longest = count_lines(r);
    GPUMAT_TRY(sparse_allocate(operation, r->source.is_canonical ? 0 : longest,
                               2 * sizeof *r->keys + item_bytes, &r->keys));
    switch (item_bytes) {
    case 4: regroup_as(r, 4); break;
    case 8: regroup_as(r, 8); break;
    default: regroup_as(r, 16); break;
    }
    free(r->keys);
    return GPUMAT_OK;
}

/* Writes each entry's line. A whole stretch at a time spills into the next line, which then writes
 * over it, and spares short lines a branch that cannot be foreseen. */
static void name_lines(const regrouping *r, int32_t *names)
{
    enum { STRETCH = 8 };
    const int32_t count = r->offsets[r->lines];
    for (int32_t line = 0; line < r->lines; line++) {
        const int32_t end = r->offsets[line + 1];
        int32_t k = r->offsets[line];
        for (; k < end && k <= count - STRETCH; k += STRETCH)
            for (int32_t i = 0; i < STRETCH; i++) names[k + i] = line;
        for (; k < end; k++) names[k] = line;
    }
}

gpumat_status host_sparse_regroup(const char *operation, const host_sparse *source,
                                  host_sparse *target)
{
    const gpumat_sparse_format format = target->layout.format;
    regrouping r = {.source = *source,
                    .is_turned = (source->layout.format == GPUMAT_CSC) != (format == GPUMAT_CSC),
                    .lines = (int32_t)sparse_line_count(&target->layout),
                    .offsets = target->outer,
                    .places = target->inner,
                    .values = target->values};
    if (format == GPUMAT_COO)
        GPUMAT_TRY(sparse_allocate(operation, (int64_t)r.lines + 1, sizeof *r.offsets, &r.offsets));
    const gpumat_status status = regroup(operation, &r);
    target->layout.count = r.offsets[r.lines];
    target->is_canonical = true;
    if (format != GPUMAT_COO) return status;
    if (status == GPUMAT_OK) name_lines(&r, target->outer);
    free(r.offsets);
    return status;
}
