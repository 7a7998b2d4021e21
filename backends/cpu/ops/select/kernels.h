/* The inner kernels of selection by rank. They work on the codes of gpumat/routes/selection.h, flip
 * included, which have 64 bits for keys that have, and otherwise 32. */
#ifndef GPUMAT_CPU_SELECT_KERNELS_H
#define GPUMAT_CPU_SELECT_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/selection.h>

enum {
    CPU_SELECT_SHORT = 64,   /* so few are quickest ranked by comparing every pair */
    CPU_SELECT_BLOCK = 1024, /* the most keys that are coded at a time */
    CPU_SEARCHES_AT_ONCE = 128,
    CPU_SELECT_SLACK_BYTES = 64 /* that may be read past the end of any codes */
};

/* Codes from low to high, both included. */
typedef struct cpu_bracket {
    uint64_t low, high;
} cpu_bracket;

typedef struct cpu_sifted {
    int64_t below, within;
    uint64_t greatest;
} cpu_sifted;

typedef struct cpu_ranked {
    uint64_t code;
    uint64_t next; /* of the next rank; all ones if there is none */
    int64_t less;  /* how many codes are below it */
} cpu_ranked;

/* Gathers the positions of the codes below a bound, and of the first few that equal it. */
typedef struct cpu_collector {
    uint64_t bound;
    int64_t ties_left;
    int64_t *next, *end;
} cpu_collector;

typedef struct cpu_select_kernels {
    int64_t code_bytes;
    void (*encode)(void *codes, const void *keys, int64_t count, const gpumat_ranked_rows *of);
    /* Codes keys that are drawn from all through a row. */
    void (*sample)(void *codes, int64_t count, const void *row, const gpumat_ranked_rows *of);
    /* Copies out the codes within the bracket, unless those are all one. `kept` has room for all.
     */
    cpu_sifted (*sift)(void *kept, const void *keys, int64_t count, const gpumat_ranked_rows *of,
                       cpu_bracket bracket);
    /* Spoils the codes. */
    cpu_ranked (*select)(void *codes, int64_t count, int64_t rank);
    /* The least code of each block, whose length is a power of two up to CPU_SELECT_BLOCK. */
    void (*find_least)(void *least, const void *keys, int64_t count, const gpumat_ranked_rows *of,
                       int64_t block_length);
    /* `first` is the position of keys[0]. */
    void (*collect)(cpu_collector *collector, const void *keys, int64_t count,
                    const gpumat_ranked_rows *of, int64_t first);
    /* Lists the positions of up to GPUMAT_TOPK_MOST_SORTED keys by rank. */
    void (*order)(uint8_t *positions, const void *keys, int64_t count,
                  const gpumat_ranked_rows *of);
    /* Lists the positions of the first k by rank, of up to CPU_SELECT_BLOCK keys. Gives false if
     * that is not quick, as where many are equal. */
    bool (*order_few)(int64_t *positions, int64_t k, const void *keys, int64_t count,
                      const gpumat_ranked_rows *of);
    /* Takes up to CPU_SEARCHES_AT_ONCE values, for one row. */
    void (*search)(int64_t *indices, const void *sorted, const void *values, int64_t count,
                   const gpumat_ranked_rows *of, bool passes_equal);
} cpu_select_kernels;

CPU_DECLARE_KERNELS(cpu_select_kernels, cpu_select_32)
CPU_DECLARE_KERNELS(cpu_select_kernels, cpu_select_64)

static inline const cpu_select_kernels *cpu_select_kernels_for(cpu_simd simd,
                                                               const gpumat_ranked_rows *of)
{
    return of->key_bytes == 8 ? cpu_select_64(simd) : cpu_select_32(simd);
}

#endif
