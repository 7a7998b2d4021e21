/* A set of places that gives them up least first. It is a tree of 64-bit words, in which a bit says
 * that the word below it is not zero. */
#ifndef GPUMAT_OPS_INCOMPLETE_PLACE_SET_H
#define GPUMAT_OPS_INCOMPLETE_PLACE_SET_H

#include "ops/sparse/host.h"

typedef struct place_set {
    uint64_t *levels[6]; /* from the leaves up; free the first */
    int top;             /* the level that is one word */
} place_set;

/* An empty set, for places below the limit. */
static inline gpumat_status place_set_create(const char *operation, int32_t limit, place_set *set)
{
    const int64_t words = limit / 63 + 7;
    GPUMAT_TRY(sparse_allocate(operation, words, sizeof(uint64_t), &set->levels[0]));
    set->top = 0;
    for (int32_t last = limit >> 6; last > 0; last >>= 6, set->top++)
        set->levels[set->top + 1] = set->levels[set->top] + last + 1;
    return GPUMAT_OK;
}

static inline bool place_set_is_empty(const place_set *set)
{
    return *set->levels[set->top] == 0;
}

static inline void place_set_add(const place_set *set, int32_t place)
{
    for (int level = 0; level <= set->top; level++, place >>= 6)
        set->levels[level][place >> 6] |= (uint64_t)1 << (place & 63);
}

static inline int32_t place_set_take(const place_set *set)
{
    int32_t least = 0;
    for (int level = set->top; level >= 0; level--)
        least = least << 6 | __builtin_ctzll(set->levels[level][least]);
    bool is_gone = true;
    for (int32_t level = 0, at = least >> 6; level <= set->top; level++, at >>= 6) {
        uint64_t *word = &set->levels[level][at];
        *word &= *word - is_gone;
        is_gone = *word == 0;
    }
    return least;
}

#endif
