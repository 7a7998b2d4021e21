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

#define MATMUL_KERNELS                                                                             \
    {                                                                                              \
        .real_bytes = REAL_BYTES, .vector_columns = LANES, .panel_columns = PANEL_COLUMNS,         \
        .by_tiles = by_tiles, .by_dots = by_dots, .by_lanes = by_lanes, .finish = finish,          \
        .pack = pack, .pack_complex = pack_complex, .read_reals = SIMD(cpu_read_reals),            \
        .write_reals = SIMD(cpu_write_reals)                                                       \
    }

#endif
