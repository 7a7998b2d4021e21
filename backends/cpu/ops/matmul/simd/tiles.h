/* Products as outer products, summed in a tile of registers. A strip of a's rows meets each panel
 * of b in turn. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_TILES_H
#define GPUMAT_CPU_MATMUL_SIMD_TILES_H

#include "ops/matmul/simd/epilogue.h"

/* A tile that is narrower than a panel is taller, so that two units of four stages stay busy. */
enum { TILE_ROWS = CPU_STRIP_ROWS, NARROW_ROWS = 8 };

typedef vector registers[NARROW_ROWS][PANEL_VECTORS];

/* Some rows of the product, and the panels of it from `panel` up to `end_panel`. */
typedef struct strip {
    int64_t row, panel, end_panel;
    /* Its share of the prefetching: from each panel, from term to term, and between streams. */
    int64_t ahead_bytes, ahead_step_bytes, ahead_apart_bytes;
} strip;

typedef void strip_kernel(const cpu_product *p, const strip *at);

#define DEFINE_KERNEL(name, rows, call)                                                            \
    static void name##_##rows(const cpu_product *p, const strip *at)                               \
    {                                                                                              \
        enum { ROWS = (rows) };                                                                    \
        call;                                                                                      \
    }
#define DEFINE_KERNELS(name, call)                                                                 \
    DEFINE_KERNEL(name, 1, call)                                                                   \
    DEFINE_KERNEL(name, 2, call)                                                                   \
    DEFINE_KERNEL(name, 3, call)                                                                   \
    DEFINE_KERNEL(name, 4, call)                                                                   \
    DEFINE_KERNEL(name, 5, call)                                                                   \
    DEFINE_KERNEL(name, 6, call)                                                                   \
    static strip_kernel *const name[TILE_ROWS] = {name##_1, name##_2, name##_3,                    \
                                                  name##_4, name##_5, name##_6};

/* Under four rows, too few sums are in flight: 4 + 4 beats 6 + 2. */
static inline int64_t strip_rows(int64_t left)
{
    return left > TILE_ROWS && left < TILE_ROWS + 4 ? 4 : cpu_min(left, TILE_ROWS);
}

SPECIALISED void clear(registers sums, int rows)
{
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int i = 0; i < PANEL_VECTORS; i++) sums[row][i] = (vector){0};
    }
}

SPECIALISED void add_outer_product(registers sums, const char *a, int64_t a_pitch, const char *b,
                                   storage kind, int rows, int vectors)
{
    vector across[PANEL_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < vectors; i++) across[i] = load_as(kind, b + i * LANES * bytes_of(kind));
    UNROLLED
    for (int row = 0; row < rows; row++) {
        const vector down = broadcast(a + row * a_pitch);
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[row][i] = multiply_add(down, across[i], sums[row][i]);
    }
}

SPECIALISED void spill(const cpu_product *p, int64_t first_row, int64_t column, registers sums,
                       int rows)
{
    tile spilled;
    spilled.row = first_row, spilled.rows = rows;
    spilled.column = column, spilled.columns = cpu_min(PANEL_COLUMNS, p->columns - column);
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int i = 0; i < PANEL_VECTORS; i++)
            spilled.vectors[row * PANEL_VECTORS + i] = sums[row][i];
    }
    finish_tile(p, &spilled);
}

/* In a ragged tile, c's last column lies in the last vector or after it. */
SPECIALISED void deliver(const cpu_product *p, int64_t first_row, int64_t panel, registers sums,
                         int rows, int vectors, bool is_ragged)
{
    const int64_t column = panel * PANEL_COLUMNS, pitch = p->c.strides.row_bytes;
    const int64_t last = cpu_min(p->columns - column - (int64_t)(vectors - 1) * LANES, LANES);
    if (p->epilogue || p->c.strides.column_bytes != REAL_BYTES || (!is_ragged && last < LANES)) {
        spill(p, first_row, column, sums, rows);
        return;
    }
    char *c = p->c.data + first_row * pitch + column * REAL_BYTES;
    if (p->accumulates) {
        const vector sign = splat(sign_of(p->subtracts));
        UNROLLED
        for (int row = 0; row < rows; row++) {
            UNROLLED
            for (int64_t i = 0; i < vectors; i++) {
                const char *from = c + row * pitch + i * VECTOR_BYTES;
                const bool is_cut = is_ragged && i == vectors - 1;
                sums[row][i] =
                    multiply_add(sums[row][i], sign, is_cut ? load_first(from, last) : load(from));
            }
        }
    }
    UNROLLED
    for (int row = 0; row < rows; row++, c += pitch) {
        UNROLLED
        for (int64_t i = 0; i < vectors; i++)
            if (is_ragged && i == vectors - 1)
                store_first(c + i * VECTOR_BYTES, sums[row][i], last);
            else
                store(c + i * VECTOR_BYTES, sums[row][i]);
    }
}

/* ---- Where large products spend their time: whole tiles, with a's rows contiguous and b packed */

enum {
    TERMS_AT_ONCE = 4,
    TERMS_AHEAD =
        8,       /* of b, which come from the level-2 cache faster than a core fetches unasked */
    SEGMENTS = 8 /* of a tile's sums; each of the first asks for one row of c */
};

/* What a tile brings into the level-2 cache for later ones: two streams, a step at a time. A core
 * has about ten misses in flight, so asking for it all at once would hold up b. */
typedef struct fetch {
    const char *from;
    int64_t step_bytes, apart_bytes;
} fetch;

typedef void packed_kernel(const cpu_product *p, int64_t row, int64_t panel, fetch ahead);

static inline bool suits_packed(const cpu_product *p)
{
    return p->a.strides.column_bytes == REAL_BYTES && p->depth >= SEGMENTS * TERMS_AT_ONCE;
}

SPECIALISED void multiply_packed(const cpu_product *p, int64_t row, int64_t panel, fetch ahead,
                                 storage kind)
{
    const int64_t a_pitch = p->a.strides.row_bytes, b_pitch = PANEL_COLUMNS * bytes_of(kind);
    const int64_t segment_bytes = p->depth / SEGMENTS / TERMS_AT_ONCE * TERMS_AT_ONCE * REAL_BYTES;
    const char *a = p->a.data + row * a_pitch, *b = p->b.data + panel * p->b_panel_bytes;
    const char *c = cpu_matrix_from(p->c, row, panel * PANEL_COLUMNS).data;
    const char *a_end = a + p->depth * REAL_BYTES;
    registers sums;
    clear(sums, TILE_ROWS);
#pragma GCC unroll 1
    for (int segment = 0; segment < TILE_ROWS; segment++, c += p->c.strides.row_bytes) {
        UNROLLED
        for (int byte = 0; byte < PANEL_ROW_BYTES; byte += LINE_BYTES)
            __builtin_prefetch(c + byte, 0, 2);
        const char *end = segment < TILE_ROWS - 1 ? a + segment_bytes
                                                  : a_end - p->depth % TERMS_AT_ONCE * REAL_BYTES;
        do {
            __builtin_prefetch(ahead.from, 0, 2);
            __builtin_prefetch(ahead.from + ahead.apart_bytes, 0, 2);
            ahead.from += ahead.step_bytes;
            UNROLLED
            for (int term = 0; term < TERMS_AT_ONCE; term++, a += REAL_BYTES, b += b_pitch) {
                /* Left to mix the terms, gcc bunches their prefetches and runs out of registers. */
                __asm__ volatile("" : "+r"(b) : : "memory");
                UNROLLED
                for (int byte = 0; byte < b_pitch; byte += LINE_BYTES)
                    __builtin_prefetch(b + TERMS_AHEAD * b_pitch + byte);
                add_outer_product(sums, a, a_pitch, b, kind, TILE_ROWS, PANEL_VECTORS);
            }
        } while (a != end);
    }
#pragma GCC unroll 1
    for (; a != a_end; a += REAL_BYTES, b += b_pitch)
        add_outer_product(sums, a, a_pitch, b, kind, TILE_ROWS, PANEL_VECTORS);
    deliver(p, row, panel, sums, TILE_ROWS, PANEL_VECTORS, false);
}

#define DEFINE_PACKED(name, kind)                                                                  \
    static void name(const cpu_product *p, int64_t row, int64_t panel, fetch ahead)                \
    {                                                                                              \
        multiply_packed(p, row, panel, ahead, kind);                                               \
    }

DEFINE_PACKED(packed_real, AS_REAL)
#if REAL_BITS == 32
DEFINE_PACKED(packed_f16, AS_F16)
DEFINE_PACKED(packed_bf16, AS_BF16)
static packed_kernel *const packed[] = {packed_real, packed_f16, packed_bf16};
#else
static packed_kernel *const packed[] = {packed_real};
#endif

#endif
