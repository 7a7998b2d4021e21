/* Widening a panel's weights: into memory for many rows, and only into registers for one. */
#include "ops/blocks/simd/unpack.h"

/* The four elements of a quad. */
SPECIALISED void widen_quad(gpumat_block_traits traits, run_place at, int64_t column, int quad,
                            const vector scales[2], vector weights[4])
{
    typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
    const words codes = (words)((bytes)read_codes(traits, at, column, quad) - (uint8_t)traits.zero);
    const vector scale = has_halves(traits) && quad >= QUADS / 2 ? scales[1] : scales[0];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const vector code =
            __builtin_convertvector((integers)(codes << (24 - 8 * i)) >> 24, vector);
        weights[i] = traits.has_minimum ? multiply_add(scale, code, scales[1]) : scale * code;
    }
}

SPECIALISED void widen_runs(gpumat_block_traits traits, const char *blocks, int64_t runs,
                            float *rows, int64_t row_elems)
{
    for (int64_t run = 0; run < runs; run++)
        for (int64_t column = 0; column < GPUMAT_PANEL_COLUMNS; column += LANES) {
            const run_place at = place_of(traits, blocks, run);
            float *to = rows + run * GPUMAT_RUN_ELEMENTS * row_elems + column;
            vector scales[2], weights[4];
            read_scales(traits, at, column, scales);
            for (int quad = 0; quad < QUADS; quad++) {
                widen_quad(traits, at, column, quad, scales, weights);
                UNROLLED
                for (int i = 0; i < 4; i++, to += row_elems) store((char *)to, weights[i]);
            }
        }
}

static void widen(gpumat_block_format format, const char *blocks, int64_t runs, float *rows,
                  int64_t row_elems)
{
    FOR_FORMAT(format, widen_runs(traits, blocks, runs, rows, row_elems));
}

SPECIALISED vector run_product(gpumat_block_traits traits, run_place at, int64_t column,
                               const float *a)
{
    vector scales[2], weights[4], sums[4] = {0};
    read_scales(traits, at, column, scales);
    UNROLLED
    for (int quad = 0; quad < QUADS; quad++) {
        widen_quad(traits, at, column, quad, scales, weights);
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] = multiply_add(weights[i], broadcast((const char *)a++), sums[i]);
    }
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

SPECIALISED void multiply_row_as(gpumat_block_traits traits, const char *panel, int64_t runs,
                                 const float *a, float *sums)
{
    memset(sums, 0, GPUMAT_PANEL_COLUMNS * sizeof *sums);
    for (int64_t run = 0; run < runs; run++, a += GPUMAT_RUN_ELEMENTS) {
        const run_place at = place_of(traits, panel, run);
        prefetch_past(traits, at);
        _Pragma("GCC unroll 1") for (int64_t column = 0; column < GPUMAT_PANEL_COLUMNS;
                                     column += LANES)
            store((char *)(sums + column),
                  load((char *)(sums + column)) + run_product(traits, at, column, a));
    }
}

static void multiply_row(gpumat_block_format format, const char *panel, int64_t runs,
                         const float *a, float *sums)
{
    FOR_FORMAT(format, multiply_row_as(traits, panel, runs, a, sums));
}

const cpu_widening_kernels SIMD(cpu_block_widening) = {widen, multiply_row};
