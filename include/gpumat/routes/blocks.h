/* GPUMAT_OP_BLOCK_MATMUL: a product whose b is quantised. Its descriptor is a
 * gpumat_matmul_descriptor with b_format set, and b of type f32 with strides of 0.
 *
 * The core lays b(k, n) out, the same for every device, in panels of 32 columns, one after another.
 * The last is padded with zeros. A panel is its blocks in order, and a run is 32 elements along k:
 *
 *     block   32 f16 scales; if the format has them, 32 f16 minimums; then each run
 *     run     if a block has several, the two factors of blocks.h, as 32 int8_t each; then a line
 * for each bit of a code line    4 bytes for each column. Byte i belongs to elements 4 q + i of the
 * run, for some q.
 *
 * With 8 bits, line q is the codes. Otherwise line j of the first four has the low 4 bits for q = j
 * and, above them, for q = j + 4. With 5 bits, bit q of line 4 comes next. With 6 bits, bits 2 r
 * and 2 r + 1 of line 4 + h come next, for q = 4 h + r. */
#ifndef GPUMAT_ROUTES_BLOCKS_H
#define GPUMAT_ROUTES_BLOCKS_H

#include "matmul.h"

enum {
    GPUMAT_PANEL_COLUMNS = 32,
    GPUMAT_RUN_ELEMENTS = 32,
    GPUMAT_PANEL_PAIR_BYTES = 2 * GPUMAT_PANEL_COLUMNS, /* scales, minimums or both factors */
    GPUMAT_PANEL_LINE_BYTES = 4 * GPUMAT_PANEL_COLUMNS
};

/* The sizes of those parts. Each is a multiple of 64. */
typedef struct gpumat_panel_layout {
    int32_t block_runs;
    int32_t scales_bytes, factors_bytes, run_bytes, block_bytes;
} gpumat_panel_layout;

static inline gpumat_panel_layout gpumat_panel_layout_of(const gpumat_block_traits *traits)
{
    gpumat_panel_layout layout;
    layout.block_runs = traits->elements / GPUMAT_RUN_ELEMENTS;
    layout.scales_bytes = GPUMAT_PANEL_PAIR_BYTES * (1 + traits->has_minimum);
    layout.factors_bytes = layout.block_runs > 1 ? GPUMAT_PANEL_PAIR_BYTES : 0;
    layout.run_bytes = layout.factors_bytes + traits->bits * GPUMAT_PANEL_LINE_BYTES;
    layout.block_bytes = layout.scales_bytes + layout.block_runs * layout.run_bytes;
    return layout;
}

#endif
