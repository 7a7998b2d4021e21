/* Block formats: the quantised weights of GGUF files, with ggml's names and bytes. A row is cut
 * into blocks, and each block holds small integer codes and the scales that widen them. A format is
 * no element type: only a gpumat_packed can have one. */
#ifndef GPUMAT_BLOCKS_H
#define GPUMAT_BLOCKS_H

#include "error.h"

typedef enum gpumat_block_format {
    GPUMAT_NO_BLOCKS = 0,
    GPUMAT_Q8_0 = 1,
    GPUMAT_Q4_0 = 2,
    GPUMAT_Q4_1 = 3,
    GPUMAT_Q5_0 = 4,
    GPUMAT_Q4_K = 5,
    GPUMAT_Q5_K = 6,
    GPUMAT_Q6_K = 7
} gpumat_block_format;

/* An element is scale (code - zero) + minimum. A block of more than 32 elements also has small
 * integers that multiply its scale and its minimum: for each 32 elements if it has a minimum, and
 * otherwise for each 16. */
typedef struct gpumat_block_traits {
    const char *name;
    int32_t elements, bytes; /* of a block */
    int32_t bits, zero;      /* of a code, which is signed only if it has 8 bits */
    bool has_minimum;
} gpumat_block_traits;

/* Constant; NULL for GPUMAT_NO_BLOCKS, and for a number that is no format. */
static inline const gpumat_block_traits *gpumat_block_traits_of(gpumat_block_format format)
{
    static const gpumat_block_traits rows[] = {
        {"Q8_0", 32, 34, 8, 0, false},   {"Q4_0", 32, 18, 4, 8, false},
        {"Q4_1", 32, 20, 4, 0, true},    {"Q5_0", 32, 22, 5, 16, false},
        {"Q4_K", 256, 144, 4, 0, true},  {"Q5_K", 256, 176, 5, 0, true},
        {"Q6_K", 256, 210, 6, 32, false}};
    const size_t row = (size_t)format - 1;
    return row < sizeof rows / sizeof *rows ? &rows[row] : NULL;
}

/* Widens whole blocks on the host, exactly as ggml does. `values` has room for `count` floats,
 * which must be all that the blocks hold. */
GPUMAT_API gpumat_status gpumat_blocks_widen(gpumat_block_format format, const void *blocks,
                                             size_t blocks_bytes, float *values, size_t count);

#endif
