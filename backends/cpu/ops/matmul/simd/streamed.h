/* Tiles of a product whose b streams from memory, or is widened. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_STREAMED_H
#define GPUMAT_CPU_MATMUL_SIMD_STREAMED_H

#include "ops/matmul/simd/cached.h"

enum { MAX_AT_ONCE = CPU_PANELS_AT_ONCE };

/* Memory gives a core more when it is read in several places at once. Past a few rows, arithmetic
 * is the limit, and one place will do. */
enum { AHEAD_STREAMS = 4, MEMORY_BOUND_ROWS = 4 };

/* A strip of few rows takes several panels at once, to keep enough sums and loads in flight. One
 * row takes so many that the processor's own prefetcher does best unaided. */
SPECIALISED void multiply_streamed(const cpu_product *p, const strip *at, storage kind, int rows)
{
    const int at_once = rows == 1 ? MAX_AT_ONCE : rows == 2 ? 2 : 1;
    const int64_t fetched_bytes = rows == 1 ? 0 : PANEL_COLUMNS * bytes_of(kind);
    const cpu_strides a_strides = p->a.strides;
    const int64_t b_pitch = p->b.strides.row_bytes;
    for (int64_t panel = at->panel; panel < at->end_panel; panel += at_once) {
        registers sums[MAX_AT_ONCE];
        int64_t apart[MAX_AT_ONCE]; /* past the end, the last panel is done again */
        UNROLLED
        for (int i = 0; i < at_once; i++) {
            clear(sums[i], rows);
            apart[i] = i == 0 ? 0 : cpu_min(i, at->end_panel - 1 - panel) * p->b_panel_bytes;
        }
        const char *a = p->a.data + at->row * a_strides.row_bytes;
        const char *b = p->b.data + panel * p->b_panel_bytes, *ahead = b + at->ahead_bytes;
        for (int64_t left = p->depth; left > 0; left--) {
            const int64_t stream = rows <= MEMORY_BOUND_ROWS ? left & (AHEAD_STREAMS - 1) : 0;
            const char *fetched = ahead + stream * at->ahead_apart_bytes;
            UNROLLED
            for (int i = 0; i < at_once; i++) {
                UNROLLED
                for (int byte = 0; byte < fetched_bytes; byte += LINE_BYTES)
                    __builtin_prefetch(fetched + apart[i] + byte, 0, 2);
                add_outer_product(sums[i], a, a_strides.row_bytes, b + apart[i], kind, rows,
                                  PANEL_VECTORS);
            }
            a += a_strides.column_bytes, b += b_pitch, ahead += at->ahead_step_bytes;
        }
        UNROLLED
        for (int i = 0; i < at_once; i++)
            if (panel + i < at->end_panel)
                deliver(p, at->row, panel + i, sums[i], rows, PANEL_VECTORS, false);
    }
}

/* A few rows of an unpacked b. Each has load instructions of its own, which a prefetcher that
 * follows strides needs. */
SPECIALISED void multiply_shallow(const cpu_product *p, const strip *at, storage kind, int rows)
{
    real a[CPU_SHALLOW_DEPTH][TILE_ROWS];
    for (int k = 0; k < CPU_SHALLOW_DEPTH; k++)
        for (int row = 0; row < rows; row++)
            a[k][row] = *(const real *)cpu_matrix_from(p->a, at->row + row, k).data;

    const int64_t b_pitch = p->b.strides.row_bytes;
    for (int64_t panel = at->panel; panel < at->end_panel; panel++) {
        registers sums;
        clear(sums, rows);
        const char *b = p->b.data + panel * p->b_panel_bytes;
        UNROLLED
        for (int k = 0; k < CPU_SHALLOW_DEPTH; k++, b += b_pitch)
            add_outer_product(sums, (const char *)a[k], REAL_BYTES, b, kind, rows, PANEL_VECTORS);
        deliver(p, at->row, panel, sums, rows, PANEL_VECTORS, false);
    }
}

DEFINE_KERNELS(streamed_real, multiply_streamed(p, at, AS_REAL, ROWS))
DEFINE_KERNEL(shallow_real, 1, multiply_shallow(p, at, AS_REAL, ROWS))
DEFINE_KERNEL(shallow_real, 2, multiply_shallow(p, at, AS_REAL, ROWS))
DEFINE_KERNEL(shallow_real, 3, multiply_shallow(p, at, AS_REAL, ROWS))
DEFINE_KERNEL(shallow_real, 4, multiply_shallow(p, at, AS_REAL, ROWS))
#if REAL_BITS == 32
DEFINE_KERNELS(streamed_f16, multiply_streamed(p, at, AS_F16, ROWS))
DEFINE_KERNELS(streamed_bf16, multiply_streamed(p, at, AS_BF16, ROWS))
DEFINE_KERNEL(shallow_f16, 1, multiply_shallow(p, at, AS_F16, ROWS))
DEFINE_KERNEL(shallow_bf16, 1, multiply_shallow(p, at, AS_BF16, ROWS))
static strip_kernel *const *const streamed[] = {streamed_real, streamed_f16, streamed_bf16};
#else
static strip_kernel *const *const streamed[] = {streamed_real};
#endif

/* Where one is missing, the streamed kernel serves. */
static strip_kernel *const shallow[][TILE_ROWS] = {
    {shallow_real_1, shallow_real_2, shallow_real_3, shallow_real_4},
#if REAL_BITS == 32
    {shallow_f16_1},
    {shallow_bf16_1},
#endif
};

/* Among many strips, each has so little to prefetch that the kernel of large products can. */
static void stream_beside_packed(const cpu_product *p, storage kind)
{
    const int64_t bytes = p->depth * p->b.strides.row_bytes, strips = p->rows / TILE_ROWS - 1;
    const int64_t share = cpu_round_up(cpu_divide_up(bytes, 2 * strips), LINE_BYTES);
    strip at = {.end_panel = cpu_divide_up(p->columns, PANEL_COLUMNS),
                .ahead_step_bytes = cpu_divide_up(share, p->depth / TERMS_AT_ONCE),
                .ahead_apart_bytes = share};
    for (int64_t rows; at.row < p->rows; at.row += rows) {
        rows = strip_rows(p->rows - at.row);
        at.ahead_bytes = p->b_ahead_bytes + cpu_min(at.row / TILE_ROWS, strips - 1) * 2 * share;
        for (int64_t panel = 0; rows == TILE_ROWS && panel < at.end_panel; panel++)
            packed[kind](p, at.row, panel,
                         (fetch){p->b.data + panel * p->b_panel_bytes + at.ahead_bytes,
                                 at.ahead_step_bytes, at.ahead_apart_bytes});
        if (rows < TILE_ROWS)
            streamed[kind][rows - 1](p, &(strip){.row = at.row, .end_panel = at.end_panel});
    }
}

/* The strips take turns to prefetch dense panels, so that memory is busy throughout. */
static void stream_tiles(const cpu_product *p, storage kind)
{
    const int64_t pitch = p->b.strides.row_bytes;
    const bool is_dense = pitch == PANEL_COLUMNS * bytes_of(kind);
    if (is_dense && suits_packed(p) &&
        (p->rows / TILE_ROWS - 1) * 2 * LINE_BYTES >= TERMS_AT_ONCE * pitch) {
        stream_beside_packed(p, kind);
        return;
    }
    strip at = {.end_panel = cpu_divide_up(p->columns, PANEL_COLUMNS),
                .ahead_bytes = p->b_ahead_bytes,
                .ahead_step_bytes = pitch};
    if (is_dense && p->rows <= MEMORY_BOUND_ROWS) {
        at.ahead_step_bytes = pitch / AHEAD_STREAMS;
        at.ahead_apart_bytes = p->depth * at.ahead_step_bytes;
    } else if (is_dense) {
        at.ahead_step_bytes = cpu_divide_up(pitch, cpu_divide_up(p->rows, TILE_ROWS));
    }
    for (int64_t rows; at.row < p->rows; at.row += rows) {
        rows = strip_rows(p->rows - at.row);
        strip_kernel *kernel = p->depth == CPU_SHALLOW_DEPTH ? shallow[kind][rows - 1] : NULL;
        if (!kernel) kernel = streamed[kind][rows - 1];
        kernel(p, &at);
        at.ahead_bytes += p->depth * at.ahead_step_bytes;
        if (at.ahead_bytes >= p->b_ahead_bytes + p->depth * pitch)
            at.ahead_bytes = p->b_ahead_bytes; /* all is fetched */
    }
}

#endif
