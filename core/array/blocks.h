/* Reading the blocks of gpumat/blocks.h. */
#ifndef GPUMAT_ARRAY_BLOCKS_H
#define GPUMAT_ARRAY_BLOCKS_H

#include <gpumat/blocks.h>

enum { BLOCK_RUN = 32, BLOCK_MOST_RUNS = 8 };

/* A block of any format, with its bits sorted out. A run is 32 elements. */
typedef struct decoded_block {
    uint16_t scale, minimum; /* f16; the second is 0 if the format has none */
    /* What multiplies the scale and the minimum; or with no minimum, the scale of each half. */
    int8_t factors[BLOCK_MOST_RUNS][2];
    uint8_t codes[BLOCK_MOST_RUNS][BLOCK_RUN];
} decoded_block;

void block_decode(const gpumat_block_traits *traits, const uint8_t *bytes, decoded_block *block);

/* Refuses a number that is no format. */
gpumat_status block_format_check(const char *operation, gpumat_block_format format,
                                 const gpumat_block_traits **out_traits);

#endif
