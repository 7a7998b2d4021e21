/* The descriptors of selection. Every operand is dense and row-major, and an output is apart from
 * all the others. */
#ifndef GPUMAT_ROUTES_SELECTION_H
#define GPUMAT_ROUTES_SELECTION_H

#include "sort.h"

/* A matrix of keys, with at least one row and one column. A row is ranked from 0 by code ^ flip,
 * and then by position. */
typedef struct gpumat_ranked_rows {
    int64_t rows, length;
    int64_t key_bytes; /* 1, 2, 4 or 8 */
    gpumat_key_coding coding;
    uint64_t flip; /* 0, or the coding's mask to put the largest first */
} gpumat_ranked_rows;

enum { GPUMAT_TOPK_MOST_SORTED = 256 };

/* GPUMAT_OP_TOPK: the keys of each row's first k ranks, and their positions as int64_t. They are in
 * order of rank if k is at most GPUMAT_TOPK_MOST_SORTED, and otherwise of position. The operands
 * are those two outputs and the keys. */
typedef struct gpumat_topk_descriptor {
    uint32_t size_bytes;
    gpumat_ranked_rows keys;
    int64_t k; /* from 1 to the length */
} gpumat_topk_descriptor;

/* Codes. Where `rank` is the last, `upper` is `lower` again. */
typedef struct gpumat_neighbours {
    uint64_t lower, upper, last;
} gpumat_neighbours;

/* GPUMAT_OP_NEIGHBOURS: what a quantile is made from. The operands are a gpumat_neighbours for each
 * row, and the keys, whose flip is 0. */
typedef struct gpumat_neighbours_descriptor {
    uint32_t size_bytes;
    gpumat_ranked_rows keys;
    int64_t rank; /* of the lower */
} gpumat_neighbours_descriptor;

/* GPUMAT_OP_SEARCH: for each value, how many keys of its row have a lower code. The operands are
 * those counts as int64_t, the keys, which are in order and whose flip is 0, and the values. */
typedef struct gpumat_search_descriptor {
    uint32_t size_bytes;
    bool passes_equal; /* keys with the same code count too */
    gpumat_ranked_rows sorted;
    int64_t count; /* of each row's values; positive */
} gpumat_search_descriptor;

/* GPUMAT_OP_NONZERO and _MASKED_SELECT. The operands are the output; an int64_t, for how many flags
 * are set; the flags, of which there is at least one, and which are bytes that are set if not zero;
 * and to select, an item for each flag. For each of the first `capacity` that are set, the output
 * gets its item, or its coordinates as int64_t. The rest of it is left alone. */
typedef struct gpumat_compaction_descriptor {
    uint32_t size_bytes;
    gpumat_shape shape; /* of the flags */
    int64_t flag_count, capacity;
    int64_t item_bytes; /* to select; may be 0 */
} gpumat_compaction_descriptor;

#endif
