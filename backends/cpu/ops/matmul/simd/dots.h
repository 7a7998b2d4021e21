/* Products as inner products, for a few rows of a and contiguous columns of b. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_DOTS_H
#define GPUMAT_CPU_MATMUL_SIMD_DOTS_H

#include "ops/matmul/simd/epilogue.h"

enum { DOT_ROWS = 3, DOT_COLUMNS = 4 };

/* A kernel for one column takes that many vectors of it at once instead. A complex row of a counts
 * as two: itself, and itself with its parts swapped. */
typedef struct dots_form {
    storage kind;
    int rows, columns;
    bool is_complex;
} dots_form;

typedef vector dot_sums[DOT_ROWS][DOT_COLUMNS];

/* Sums into a few of a tile's rows and columns. */
typedef void dots_kernel(const cpu_product *p, const char *a, const char *const b[DOT_COLUMNS],
                         real *totals);

/* A vector of one column's terms from the `k`th on, or with a `count` only so many. */
SPECIALISED void add_terms(dot_sums sums, int column, const char *a, int64_t a_pitch, const char *b,
                           int64_t k, const int64_t *count, dots_form form)
{
    a += k * REAL_BYTES, b += k * bytes_of(form.kind);
    const vector down = count ? load_first_as(form.kind, b, *count) : load_as(form.kind, b);
    UNROLLED
    for (int row = 0; row < form.rows; row++) {
        const char *from = form.is_complex ? a : a + row * a_pitch;
        vector across = count ? load_first(from, *count) : load(from);
        if (form.is_complex && row == 1) across = swap_parts(across);
        sums[row][column] = multiply_add(across, down, sums[row][column]);
    }
}

SPECIALISED void add_up(const cpu_product *p, dot_sums sums, real *totals, dots_form form)
{
    const real of_a = sign_of(p->conjugates_a), of_b = sign_of(p->conjugates_b);
    UNROLLED
    for (int64_t row = 0; row < form.rows; row++) {
        vector *each = sums[row];
        if (form.columns == 1) each[0] = (each[0] + each[1]) + (each[2] + each[3]);
        UNROLLED
        for (int64_t i = 0; i < form.columns; i++)
            if (form.is_complex)
                totals[2 * i + row] = sum_of_lanes(
                    each[i] * (row == 0 ? by_part(1, -of_a * of_b) : by_part(of_a, of_b)));
            else
                totals[row * PANEL_COLUMNS + i] = sum_of_lanes(each[i]);
    }
}

SPECIALISED void multiply_dots(const cpu_product *p, const char *a,
                               const char *const b[DOT_COLUMNS], real *totals, dots_form form)
{
    const int64_t a_pitch = p->a.strides.row_bytes, depth = p->depth;
    const int64_t step = DOT_COLUMNS / form.columns * LANES;
    dot_sums sums = {{{0}}};
    int64_t k = 0;
    for (; k + step <= depth; k += step) {
        UNROLLED
        for (int64_t i = 0; i < DOT_COLUMNS; i++)
            add_terms(sums, (int)i, a, a_pitch, b[i % form.columns], k + i / form.columns * LANES,
                      NULL, form);
    }
#pragma GCC unroll 1
    for (; k < depth; k += LANES) {
        const int64_t count = cpu_min(depth - k, LANES);
        UNROLLED
        for (int i = 0; i < form.columns; i++)
            add_terms(sums, i, a, a_pitch, b[i], k, &count, form);
    }
    add_up(p, sums, totals, form);
}

#define DEFINE_DOT(name, ...)                                                                      \
    static void name(const cpu_product *p, const char *a, const char *const b[DOT_COLUMNS],        \
                     real *totals)                                                                 \
    {                                                                                              \
        multiply_dots(p, a, b, totals, (dots_form){__VA_ARGS__});                                  \
    }

/* First for one row by one column, and then for so many rows by all the columns. */
#define DEFINE_DOTS(name, kind)                                                                    \
    DEFINE_DOT(name##_0, kind, 1, 1, false)                                                        \
    DEFINE_DOT(name##_1, kind, 1, DOT_COLUMNS, false)                                              \
    DEFINE_DOT(name##_2, kind, 2, DOT_COLUMNS, false)                                              \
    DEFINE_DOT(name##_3, kind, 3, DOT_COLUMNS, false)                                              \
    static dots_kernel *const name[] = {name##_0, name##_1, name##_2, name##_3};

DEFINE_DOT(dots_complex_0, AS_REAL, 2, 1, true)
DEFINE_DOT(dots_complex_1, AS_REAL, 2, DOT_COLUMNS, true)
static dots_kernel *const dots_complex[] = {dots_complex_0, dots_complex_1};

DEFINE_DOTS(dots_real, AS_REAL)
#if REAL_BITS == 32
DEFINE_DOTS(dots_f16, AS_F16)
DEFINE_DOTS(dots_bf16, AS_BF16)
static dots_kernel *const *const dots[] = {dots_real, dots_f16, dots_bf16};
#else
static dots_kernel *const *const dots[] = {dots_real};
#endif

/* Does some of a tile's columns from the `first` on, and returns how many. */
static inline int64_t multiply_some_dots(const cpu_product *p, tile *sums, int64_t first)
{
    dots_kernel *const *kernels = p->is_complex ? dots_complex : dots[storage_of(p->b_dtype)];
    const int64_t parts = 1 + p->is_complex, left = sums->columns - first;
    const bool is_single = left <= 2 * parts;
    const char *b[DOT_COLUMNS]; /* past the edge, the last column is done again */
    for (int i = 0; i < DOT_COLUMNS; i++)
        b[i] =
            cpu_matrix_from(p->b, 0, sums->column + first + cpu_min(i * parts, left - parts)).data;
    for (int64_t row = 0, rows; row < p->rows; row += rows) {
        rows = is_single || p->is_complex ? 1 : cpu_min(p->rows - row, DOT_ROWS);
        kernels[is_single ? 0 : rows](p, cpu_matrix_from(p->a, row, 0).data, b,
                                      &sums->reals[row * PANEL_COLUMNS + first]);
    }
    return is_single ? parts : DOT_COLUMNS * parts;
}

static void by_dots(const cpu_product *p)
{
    tile sums;
    sums.row = 0, sums.rows = p->rows;
    for (sums.column = 0; sums.column < p->columns; sums.column += PANEL_COLUMNS) {
        sums.columns = cpu_min(PANEL_COLUMNS, p->columns - sums.column);
        for (int64_t row = 0; sums.columns < PANEL_COLUMNS && row < sums.rows; row++) {
            UNROLLED
            for (int i = 0; i < PANEL_VECTORS; i++)
                sums.vectors[row * PANEL_VECTORS + i] = (vector){0};
        }
        for (int64_t first = 0; first < sums.columns;) first += multiply_some_dots(p, &sums, first);
        finish_tile(p, &sums);
    }
}

#endif
