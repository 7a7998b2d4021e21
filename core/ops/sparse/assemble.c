/* Making a canonical matrix of sorted entries: repeated ones are added, and blocks are formed. */
#include "ops/sparse/host.h"

#include <stdlib.h>

static inline int64_t block_of(const sparse_entry *entry, int64_t block_elems)
{
    return block_elems == 1 ? entry->place : entry->place / block_elems;
}

static inline bool starts_block(const sparse_entry *entries, int64_t at, int64_t block_elems)
{
    return at == 0 || entries[at].line != entries[at - 1].line ||
           block_of(&entries[at], block_elems) != block_of(&entries[at - 1], block_elems);
}

static gpumat_status complete_layout(const char *operation, const sparse_entry *entries,
                                     int64_t entry_count, gpumat_sparse_layout *layout)
{
    const int64_t block_elems = sparse_block_elems(layout);
    int64_t count = 0, bytes;
    for (int64_t at = 0; at < entry_count; at++) count += starts_block(entries, at, block_elems);
    layout->count = count;

    if (!layout->index_dtype) layout->index_dtype = sparse_narrowest(layout);
    GPUMAT_TRY(sparse_check_fit(operation, layout, layout->index_dtype));
    return shape_check(operation, sparse_values_shape(layout), gpumat_dtype_bytes(layout->dtype),
                       &bytes);
}

/* How many entries from this one on are for the same element. */
static inline int64_t count_repeats(const sparse_entry *entry, const sparse_entry *end)
{
    const sparse_entry *next = entry + 1;
    while (next < end && next->line == entry->line && next->place == entry->place) next++;
    return next - entry;
}

static inline void set_value(gpumat_dtype dtype, void *target, int64_t to, const void *values,
                             const sparse_entry *entries, int64_t count)
{
    const int64_t parts = sparse_parts(dtype), from = entries->position * parts;
    for (int64_t part = 0; part < parts; part++) {
        if (count == 1) {
            part_set(target, dtype, to * parts + part, part_get(values, dtype, from + part));
            continue;
        }
        wide_sum sum = {-0.0, 0};
        for (int64_t i = 0; i < count; i++)
            wide_sum_add(&sum, part_get(values, dtype, entries[i].position * parts + part));
        wide_sum_store(&sum, target, dtype, to * parts + part);
    }
}

static void fill(const host_sparse *target, const sparse_entry *entries, int64_t entry_count,
                 const void *values)
{
    const gpumat_sparse_layout layout = target->layout;
    const gpumat_dtype index_dtype = layout.index_dtype;
    const int64_t block_elems = sparse_block_elems(&layout);
    int64_t k = -1, line = 0; /* the latest block, and the first line that has no offset yet */
    for (int64_t at = 0, repeats; at < entry_count; at += repeats) {
        const sparse_entry *entry = &entries[at];
        const int64_t block = block_of(entry, block_elems);
        if (starts_block(entries, at, block_elems)) {
            index_set(target->inner, index_dtype, ++k, block);
            if (layout.format == GPUMAT_COO)
                index_set(target->outer, index_dtype, k, entry->line);
            else
                while (line <= entry->line) index_set(target->outer, index_dtype, line++, k);
        }
        repeats = count_repeats(entry, entries + entry_count);
        set_value(layout.dtype, target->values, (k - block) * block_elems + entry->place, values,
                  entry, repeats);
    }
    if (layout.format == GPUMAT_COO) return;
    for (const int64_t last = sparse_line_count(&layout); line <= last; line++)
        index_set(target->outer, index_dtype, line, layout.count);
}

gpumat_status host_sparse_assemble(const char *operation, const host_sparse *source,
                                   host_sparse *target)
{
    if (host_sparse_can_regroup(source, &target->layout)) {
        target->layout = sparse_regrouped(source, &target->layout);
        GPUMAT_TRY(host_sparse_allocate(operation, target));
        return host_sparse_regroup(operation, source, target);
    }
    const int64_t entry_count = sparse_value_count(&source->layout);
    sparse_entry *entries;
    GPUMAT_TRY(entries_sort(operation, source, &target->layout, &entries));
    gpumat_status status = complete_layout(operation, entries, entry_count, &target->layout);
    if (status == GPUMAT_OK) status = host_sparse_allocate(operation, target);
    if (status == GPUMAT_OK) fill(target, entries, entry_count, source->values);
    free(entries);
    return status;
}
