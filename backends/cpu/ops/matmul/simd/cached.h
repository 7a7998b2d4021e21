/* Tiles of a product whose b is in the cache, packed or not. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_CACHED_H
#define GPUMAT_CPU_MATMUL_SIMD_CACHED_H

#include "ops/matmul/simd/tiles.h"

enum {
    NEAR_BYTES = 16 << 10, /* so much of b stays in the level-1 cache */
    BAND_ROWS = 24,        /* whole strips, of either height */
    LONG_DEPTH = 64,
    LONG_SUMS = 4 /* a tile with no more splits each of them, to have enough in flight */
};

typedef struct tile_form {
    int rows, vectors;
    bool is_ragged;
    int parts;    /* 2 if complex: each part of a row of a then has a row of sums */
    int ways;     /* that terms are dealt out */
    bool is_lone; /* it has one column, which is loaded as a number */
} tile_form;

SPECIALISED void add_term_of(vector (*sums)[PANEL_VECTORS], const char *a, int64_t a_pitch,
                             const char *b, int64_t last, tile_form form)
{
    vector across[PANEL_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < form.vectors; i++)
        across[i] = form.is_lone ? broadcast(b)
                    : form.is_ragged && i == form.vectors - 1
                        ? load_first(b + i * VECTOR_BYTES, last)
                        : load(b + i * VECTOR_BYTES);
    UNROLLED
    for (int64_t row = 0; row < form.rows * form.parts; row++) {
        const vector down =
            broadcast(a + row / form.parts * a_pitch + row % form.parts * REAL_BYTES);
        UNROLLED
        for (int i = 0; i < form.vectors; i++)
            sums[row][i] = multiply_add(down, across[i], sums[row][i]);
    }
}

/* (x + iy) b = x b + i (y b). */
SPECIALISED void combine_parts(const cpu_product *p, registers sums, tile_form form)
{
    const real of_a = sign_of(p->conjugates_a), of_b = sign_of(p->conjugates_b);
    const vector straight = by_part(1, of_b), turned = by_part(-of_a * of_b, of_a);
    UNROLLED
    for (int64_t row = 0; row < form.rows; row++) {
        UNROLLED
        for (int i = 0; i < form.vectors; i++) {
            sums[row][i] =
                multiply_add(swap_parts(sums[2 * row + 1][i]), turned, sums[2 * row][i] * straight);
        }
    }
}

SPECIALISED void multiply_tile(const cpu_product *p, int64_t row, int64_t panel, tile_form form)
{
    const int64_t a_pitch = p->a.strides.row_bytes, a_step = form.parts * p->a.strides.column_bytes;
    const int64_t b_step = form.parts * p->b.strides.row_bytes, height = form.rows * form.parts;
    const int64_t last =
        cpu_min(p->columns - panel * PANEL_COLUMNS - (int64_t)(form.vectors - 1) * LANES, LANES);
    const char *a = p->a.data + row * a_pitch, *b = p->b.data + panel * p->b_panel_bytes;
    registers sums;
    clear(sums, (int)height * form.ways);
    int64_t left = form.parts == 2 ? p->depth >> 1 : p->depth;
    for (; form.ways > 1 && left >= form.ways; left -= form.ways) {
        UNROLLED
        for (int way = 0; way < form.ways; way++, a += a_step, b += b_step)
            add_term_of(sums + way * height, a, a_pitch, b, last, form);
    }
    for (; left > 0; left--, a += a_step, b += b_step) add_term_of(sums, a, a_pitch, b, last, form);
    UNROLLED
    for (int64_t i = height; i < height * form.ways; i++) sums[i % height][0] += sums[i][0];
    if (form.parts == 2) combine_parts(p, sums, form);
    deliver(p, row, panel, sums, form.rows, form.vectors, form.is_ragged);
}

/* ---- Whole panels, a strip at a time ---- */

SPECIALISED void multiply_strip(const cpu_product *p, const strip *at, int rows)
{
    for (int64_t panel = at->panel; panel < at->end_panel; panel++)
        multiply_tile(p, at->row, panel, (tile_form){rows, PANEL_VECTORS, false, 1, 1, false});
}

DEFINE_KERNELS(cached_strip, multiply_strip(p, at, ROWS))

/* Each tile fetches two rows of the `a` that the next strip needs. */
static void multiply_packed_strip(const cpu_product *p, int64_t row, int64_t panels)
{
    const int64_t pitch = p->a.strides.row_bytes;
    for (int64_t panel = 0; panel < panels; panel++) {
        const int64_t next = cpu_min(row + TILE_ROWS + cpu_min(2 * panel, 4), p->rows - 2);
        packed_real(p, row, panel,
                    (fetch){p->a.data + next * pitch, (int64_t)TERMS_AT_ONCE * REAL_BYTES, pitch});
    }
}

static void multiply_strips(const cpu_product *p, int64_t row, int64_t end_row, int64_t panels)
{
    const bool is_packed = suits_packed(p) && p->b.strides.row_bytes == PANEL_ROW_BYTES &&
                           panels * p->depth * PANEL_ROW_BYTES > NEAR_BYTES;
    strip at;
    at.panel = 0, at.end_panel = panels;
    for (int64_t rows; row < end_row; row += rows) {
        rows = strip_rows(end_row - row);
        at.row = row;
        if (is_packed && rows == TILE_ROWS)
            multiply_packed_strip(p, row, panels);
        else
            cached_strip[rows - 1](p, &at);
    }
}

/* ---- One panel of any width, downwards: the edge of a product, or all of a narrow one ---- */

/* Does whole tiles from `row` on, and returns the row after them. */
typedef int64_t column_kernel(const cpu_product *p, int64_t row, int64_t end_row, int64_t panel);

#define DEFINE_FORM(name, rows, ...)                                                               \
    static int64_t name##_##rows(const cpu_product *p, int64_t row, int64_t end_row,               \
                                 int64_t panel)                                                    \
    {                                                                                              \
        for (; row + (rows) <= end_row; row += (rows))                                             \
            multiply_tile(p, row, panel, (tile_form){rows, __VA_ARGS__});                          \
        return row;                                                                                \
    }

#define DEFINE_COLUMN(name, rows, vectors, parts, ways)                                            \
    DEFINE_FORM(name, rows, vectors, true, parts, ways, false)

/* The tallest tile, and then those of 4, 2 and 1 rows for what it leaves. */
#define DEFINE_COLUMNS(name, tallest, complex_tallest, vectors)                                    \
    DEFINE_COLUMN(name, tallest, vectors, 1, 1)                                                    \
    DEFINE_COLUMN(name, 4, vectors, 1, 1)                                                          \
    DEFINE_COLUMN(name, 2, vectors, 1, 1)                                                          \
    DEFINE_COLUMN(name, 1, vectors, 1, 1)                                                          \
    DEFINE_COLUMN(name##_complex, complex_tallest, vectors, 2, 1)                                  \
    DEFINE_COLUMN(name##_complex, 2, vectors, 2, 1)                                                \
    DEFINE_COLUMN(name##_complex, 1, vectors, 2, 1)                                                \
    static column_kernel *const name[2][4] = {                                                     \
        {name##_##tallest, name##_4, name##_2, name##_1},                                          \
        {name##_complex_##complex_tallest, name##_complex_2, name##_complex_1}};

DEFINE_COLUMNS(single, 8, 4, 1)
DEFINE_COLUMNS(widest, 6, 3, PANEL_VECTORS)
#if PANEL_VECTORS == 4
DEFINE_COLUMNS(pair, 8, 4, 2)
DEFINE_COLUMNS(triple, 8, 4, 3)
static column_kernel *const (*const columns_of[])[4] = {single, pair, triple, widest};
#else
static column_kernel *const (*const columns_of[])[4] = {single, widest};
#endif

DEFINE_COLUMN(long_real, 1, 1, 1, 4)
DEFINE_COLUMN(long_real, 2, 1, 1, 4)
DEFINE_COLUMN(long_real, 3, 1, 1, 2)
DEFINE_COLUMN(long_real, 4, 1, 1, 2)
DEFINE_COLUMN(long_complex, 1, 1, 2, 4)
DEFINE_COLUMN(long_complex, 2, 1, 2, 2)
DEFINE_FORM(lone, 1, 1, true, 1, 8, true)
static column_kernel *const long_sums[2][LONG_SUMS] = {
    {long_real_1, long_real_2, long_real_3, long_real_4}, {long_complex_1, long_complex_2}};

static inline void multiply_column(const cpu_product *p, int64_t row, int64_t end_row,
                                   int64_t panel)
{
    const uint64_t columns = (uint64_t)cpu_min(p->columns - panel * PANEL_COLUMNS, PANEL_COLUMNS);
    column_kernel *const *kernel = columns_of[(columns - 1) / LANES][p->is_complex];
    for (int64_t rows = NARROW_ROWS; row < end_row; kernel++, rows /= 2)
        if (end_row - row > rows / 2 >> p->is_complex) row = (*kernel)(p, row, end_row, panel);
}

static void multiply_bands(const cpu_product *p)
{
    const int64_t whole = p->is_complex ? 0 : p->columns / PANEL_COLUMNS;
    for (int64_t row = 0, end_row; row < p->rows; row = end_row) {
        end_row = p->rows - row < 2 * (int64_t)BAND_ROWS ? p->rows : row + BAND_ROWS;
        if (whole > 0) multiply_strips(p, row, end_row, whole);
        for (int64_t panel = whole; panel * PANEL_COLUMNS < p->columns; panel++)
            multiply_column(p, row, end_row, panel);
    }
}

static inline void multiply_tiles(const cpu_product *p)
{
    if (p->columns >= PANEL_COLUMNS)
        multiply_bands(p);
    else if (p->depth >= LONG_DEPTH && p->columns == 1 && p->rows == 1)
        lone_1(p, 0, 1, 0);
    else if (p->depth >= LONG_DEPTH && p->columns <= LANES && p->rows > 0 &&
             p->rows << p->is_complex <= LONG_SUMS)
        long_sums[p->is_complex][p->rows - 1](p, 0, p->rows, 0);
    else if (p->columns > 0)
        multiply_column(p, 0, p->rows, 0);
}

#endif
