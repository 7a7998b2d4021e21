/* The matrix product's inner kernels, written once for the type that REAL_BITS names. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_MATMUL_H
#define GPUMAT_CPU_MATMUL_SIMD_MATMUL_H

#include "ops/matmul/simd/dots.h"
#include "ops/matmul/simd/lanes.h"
#include "ops/matmul/simd/streamed.h"

static void by_tiles(const cpu_product *p)
{
    const storage kind = storage_of(p->b_dtype);
    if (kind != AS_REAL || p->b_ahead_bytes != 0)
        stream_tiles(p, kind);
    else
        multiply_tiles(p);
}

static void finish(const cpu_product *p)
{
    tile sums;
    for (sums.row = 0; sums.row < p->rows; sums.row += CPU_FEW_ROWS)
        for (sums.column = 0; sums.column < p->columns; sums.column += PANEL_COLUMNS) {
            sums.rows = cpu_min(CPU_FEW_ROWS, p->rows - sums.row);
            sums.columns = cpu_min(PANEL_COLUMNS, p->columns - sums.column);
            for (int64_t row = 0; row < sums.rows; row++) {
                const char *from = cpu_matrix_from(p->c, sums.row + row, sums.column).data;
                UNROLLED
                for (int64_t i = 0; i < PANEL_VECTORS; i++)
                    sums.vectors[row * PANEL_VECTORS + i] =
                        i * LANES < sums.columns ? load(from + i * VECTOR_BYTES) : (vector){0};
            }
            finish_tile(p, &sums);
        }
}

#define MATMUL_KERNELS                                                                             \
    {                                                                                              \
        .real_bytes = REAL_BYTES, .vector_columns = LANES, .panel_columns = PANEL_COLUMNS,         \
        .by_tiles = by_tiles, .by_dots = by_dots, .by_lanes = by_lanes, .finish = finish,          \
        .pack = pack, .pack_complex = pack_complex, .read_reals = SIMD(cpu_read_reals),            \
        .write_reals = SIMD(cpu_write_reals)                                                       \
    }

#endif
