/* The kernels of kernels.h, written once for the type that element.h makes. */
#ifndef GPUMAT_CPU_LINALG_SIMD_LINALG_H
#define GPUMAT_CPU_LINALG_SIMD_LINALG_H

#include "copy/kernels.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/simd/lanes.h"
#include "ops/linalg/simd/reflectors.h"

#if IS_COMPLEX
#include "ops/linalg/simd/gemv.h"
#define GEMV_KERNEL subtract_gemv
#else
#define GEMV_KERNEL NULL
#endif

enum { SMALL = GPUMAT_LINALG_SMALL, AT_ONCE = 4, BLOCK = AT_ONCE * PACKET, FEW_ELEMENTS = 128 };

/* A small matrix, by columns. A copy here avoids the cache conflicts of a large matrix's strides.
 */
typedef struct small_matrix {
    _Alignas(VECTOR_BYTES) scalar columns[SMALL][SMALL];
} small_matrix;

static inline cpu_matrix view_of(small_matrix *copy)
{
    return (cpu_matrix){(char *)copy->columns, {sizeof(scalar), sizeof copy->columns[0]}};
}

/* Goes along the lines of the matrix that may be large, which is `to` if `is_outward`. */
SPECIALISED void copy(cpu_matrix to, cpu_matrix from, int64_t rows, int64_t columns,
                      bool is_outward)
{
    if (rows * columns >= FEW_ELEMENTS)
        SIMD(cpu_moves).move[__builtin_ctz(sizeof(scalar))](to.data, to.strides, from.data,
                                                            from.strides, rows, columns);
    else if ((is_outward ? to : from).strides.column_bytes == sizeof(scalar))
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < columns; j++) *element(to, i, j) = *element(from, i, j);
    else
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = 0; i < rows; i++) *element(to, i, j) = *element(from, i, j);
}

/* ---- Factoring, a column at a time ---- */

/* Packets of column j from a row down, less the columns before it, weighted by its own top. */
SPECIALISED void subtract_packets(vector *sums, int packets, cpu_matrix a, int64_t row, int64_t j)
{
    const scalar *weights = element(a, 0, j);
    UNROLLED
    for (int i = 0; i < packets; i++) sums[i] = load_packet(element(a, row, j) + i * PACKET);
    for (int64_t k = 0; k < j; k++) {
        UNROLLED
        for (int i = 0; i < packets; i++)
            sums[i] =
                less_multiple(sums[i], load_packet(element(a, row, k) + i * PACKET), weights[k]);
    }
}

/* Does that to the whole of column j, from the diagonal down. */
static inline void subtract_earlier(cpu_matrix a, int64_t rows, int64_t j)
{
    scalar *rest = element(a, 0, j);
    if (rows - j < PACKET) {
        for (int64_t row = j; row < rows; row++) {
            scalar sum = rest[row];
            for (int64_t k = 0; k < j; k++) sum = less_product(sum, *element(a, row, k), rest[k]);
            rest[row] = sum;
        }
        return;
    }
    /* The last packet may overlap the one before it, so it is read first and written last. */
    vector sums[AT_ONCE], last;
    subtract_packets(&last, 1, a, rows - PACKET, j);
    int64_t row = j;
    for (; row + BLOCK <= rows; row += BLOCK) {
        subtract_packets(sums, AT_ONCE, a, row, j);
        UNROLLED
        for (int i = 0; i < AT_ONCE; i++) store_packet(rest + row + i * PACKET, sums[i]);
    }
    for (; row + PACKET < rows; row += PACKET) {
        subtract_packets(sums, 1, a, row, j);
        store_packet(rest + row, sums[0]);
    }
    store_packet(rest + rows - PACKET, last);
}

static inline void divide(scalar *x, int64_t count, scalar pivot)
{
    const divisor y = divisor_of(pivot);
    if (count < PACKET) {
        for (int64_t i = 0; i < count; i++) x[i] = quotient(x[i], y);
        return;
    }
    const vector last = quotients(load_packet(x + count - PACKET), y);
    for (int64_t i = 0; i + PACKET < count; i += PACKET)
        store_packet(x + i, quotients(load_packet(x + i), y));
    store_packet(x + count - PACKET, last);
}

/* The first of the largest. A NaN wins only if it comes first. */
SPECIALISED int64_t find_largest(const scalar *x, int64_t count, real scale)
{
    int64_t best = 0;
    real largest = size_of(x[0], scale);
    for (int64_t i = 1; i < count; i++)
        if (size_of(x[i], scale) > largest) largest = size_of(x[i], scale), best = i;
    return best;
}

/* The same, with no scale. Each lane keeps its largest, and the packet where it met it. */
static inline int64_t find_largest_by_packets(const scalar *x, int64_t count)
{
    real largest = size_of(x[0], 1);
    vector most = splat(largest);
    mask starts = {0};
    for (int64_t i = 0; i < count; i += PACKET) {
        const int64_t start = cpu_min(i, count - PACKET);
        const vector sizes = sizes_of(load_packet(x + start));
        const mask is_larger = sizes > most;
        most = (vector)(((mask)sizes & is_larger) | ((mask)most & ~is_larger));
        starts = ((real_bits)start & is_larger) | (starts & ~is_larger);
    }
    int64_t best = 0;
    for (int lane = 0; lane < LANES; lane += PARTS) {
        const int64_t i = starts[lane] + lane / PARTS;
        if (most[lane] > largest || (most[lane] == largest && i < best))
            largest = most[lane], best = i;
    }
    return best;
}

/* The first of the largest; or a NaN, where the only other choice is zero. */
static inline int64_t find_pivot(const scalar *x, int64_t count)
{
    const int64_t best =
        count < 3 * PACKET ? find_largest(x, count, 1) : find_largest_by_packets(x, count);
    if (IS_COMPLEX && isinf(size_of(x[best], 1))) return find_largest(x, count, (real)0.5);
    for (int64_t i = 1; x[best] == 0 && i < count; i++)
        if (x[i] != 0) return i;
    return best;
}

SPECIALISED void swap(scalar *x, scalar *y)
{
    const scalar kept = *x;
    *x = *y;
    *y = kept;
}

/* Every column after the jth, from below the diagonal down, less its multiple of the jth. */
static inline void subtract_from_later(cpu_matrix a, int64_t rows, int64_t columns, int64_t j)
{
    for (int64_t row = j + 1; row < rows; row += PACKET) {
        const int64_t count = rows - row;
        if (count >= PACKET) {
            const vector times = load_packet(element(a, row, j));
            for (int64_t k = j + 1; k < columns; k++)
                store_packet(element(a, row, k), less_multiple(load_packet(element(a, row, k)),
                                                               times, *element(a, j, k)));
        } else {
            for (int64_t i = row; i < rows; i++) {
                const scalar times = *element(a, i, j);
                for (int64_t k = j + 1; k < columns; k++)
                    *element(a, i, k) = less_product(*element(a, i, k), times, *element(a, j, k));
            }
        }
    }
}

static inline void catch_up(cpu_matrix a, int64_t rows, int64_t j)
{
    scalar *column = element(a, 0, j);
    for (int64_t i = 1; i < j; i++) {
        scalar sum = column[i];
        for (int64_t k = 0; k < i; k++) sum = less_product(sum, *element(a, i, k), column[k]);
        column[i] = sum;
    }
    subtract_earlier(a, rows, j);
}

/* A tall panel looks left, to write each column once. A small matrix looks right, where no sum
 * waits for another. The two round alike. */
static int32_t lu(cpu_matrix a, int64_t rows, int64_t columns, int32_t *pivots, int32_t first_row)
{
    const bool is_tall = rows > SMALL;
    int32_t info = 0;
    a.strides.row_bytes = sizeof(scalar);
    for (int64_t j = 0; j < cpu_min(rows, columns); j++) {
        scalar *column = element(a, 0, j);
        if (is_tall) catch_up(a, rows, j);
        const int64_t row = j + find_pivot(column + j, rows - j);
        pivots[j] = first_row + (int32_t)row;
        for (int64_t k = 0; row != j && k < columns; k++)
            swap(element(a, j, k), element(a, row, k));
        if (column[j] != 0)
            divide(column + j + 1, rows - j - 1, column[j]);
        else if (info == 0)
            info = (int32_t)j + 1;
        if (!is_tall) subtract_from_later(a, rows, columns, j);
    }
    return info;
}

/* Several columns share each pivot, and the next as many are fetched meanwhile. */
SPECIALISED void swap_in_some(cpu_matrix b, int64_t ahead_bytes, const int32_t *pivots,
                              int64_t count, int32_t first_row, int columns)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = pivots[i] - first_row;
        scalar upper[AT_ONCE], lower[AT_ONCE];
        UNROLLED
        for (int j = 0; j < columns; j++) {
            __builtin_prefetch((const char *)(element(b, 0, j) + row) + ahead_bytes, 0, 2);
            upper[j] = element(b, 0, j)[i], lower[j] = element(b, 0, j)[row];
        }
        UNROLLED
        for (int j = 0; j < columns; j++)
            element(b, 0, j)[i] = lower[j], element(b, 0, j)[row] = upper[j];
    }
}

static void swap_rows(cpu_matrix b, int64_t columns, const int32_t *pivots, int64_t count,
                      int32_t first_row)
{
    int64_t j = 0;
    for (; j + AT_ONCE <= columns; j += AT_ONCE)
        swap_in_some(cpu_matrix_from(b, 0, j),
                     cpu_min(columns - j - AT_ONCE, AT_ONCE) * b.strides.column_bytes, pivots,
                     count, first_row, AT_ONCE);
    for (; j < columns; j++) swap_in_some(cpu_matrix_from(b, 0, j), 0, pivots, count, first_row, 1);
}

/* The copy is worked on in whole, aligned packets, since a load that straddles two recent stores
 * stalls. So what lies on and above its diagonal means nothing. */
static int32_t cholesky(cpu_matrix a, int64_t side)
{
    small_matrix lower;
    for (int64_t j = 0; j < side; j++) {
        store_packet(&lower.columns[j][j / PACKET * PACKET], splat(0));
        store_packet(&lower.columns[j][(side - 1) / PACKET * PACKET], splat(0));
        for (int64_t i = j; i < side; i++) lower.columns[j][i] = *element(a, i, j);
    }
    for (int64_t j = 0; j < side; j++) {
        scalar *column = lower.columns[j];
        const int64_t top = j / PACKET * PACKET;
        for (int64_t row = top; row < side; row += PACKET) {
            vector sum = load_packet(column + row);
            for (int64_t k = 0; k < j; k++)
                sum = less_multiple(sum, load_packet(&lower.columns[k][row]),
                                    CONJUGATE(lower.columns[k][j]));
            store_packet(column + row, sum);
        }
        if (!(REAL_PART(column[j]) > 0) || isinf(REAL_PART(column[j]))) return (int32_t)j + 1;

        const real root = BY_TYPE(sqrtf, sqrt)(REAL_PART(column[j]));
        for (int64_t row = top; row < side; row += PACKET)
            store_packet(column + row, load_packet(column + row) / root);
        *element(a, j, j) = root;
        for (int64_t i = j + 1; i < side; i++) *element(a, i, j) = column[i];
    }
    return 0;
}

/* ---- Substituting, always forwards: an upper triangle is read from its far corner ---- */

static inline scalar entry_of(const cpu_triangle *lower, int64_t row, int64_t column)
{
    const scalar value = *element(lower->a, row, column);
    return IS_COMPLEX && lower->is_conjugated ? CONJUGATE(value) : value;
}

static inline void substitute_column(const cpu_triangle *lower, cpu_matrix b)
{
    for (int64_t i = 0; i < lower->side; i++) {
        scalar rest = *element(b, i, 0);
        for (int64_t k = 0; k < i; k++)
            rest = less_product(rest, entry_of(lower, i, k), *element(b, k, 0));
        *element(b, i, 0) =
            lower->has_unit_diagonal ? rest : quotient(rest, divisor_of(entry_of(lower, i, i)));
    }
}

typedef scalar block_rows[SMALL][BLOCK];

/* Rows from the `i`th on. Two at once share their loads, and keep twice the sums in flight. */
SPECIALISED void substitute_rows(block_rows x, const small_matrix *a, bool has_unit_diagonal,
                                 int64_t i, int rows)
{
    vector sums[2][AT_ONCE];
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int v = 0; v < AT_ONCE; v++) sums[row][v] = load_packet(&x[i + row][v * PACKET]);
    }
    for (int64_t k = 0; k < i; k++) {
        UNROLLED
        for (int v = 0; v < AT_ONCE; v++) {
            const vector solved = load_packet(&x[k][v * PACKET]);
            UNROLLED
            for (int row = 0; row < rows; row++)
                sums[row][v] = less_multiple(sums[row][v], solved, a->columns[k][i + row]);
        }
    }
    UNROLLED
    for (int row = 0; row < rows; row++) {
        if (!has_unit_diagonal) {
            const divisor pivot = divisor_of(a->columns[i + row][i + row]);
            UNROLLED
            for (int v = 0; v < AT_ONCE; v++) sums[row][v] = quotients(sums[row][v], pivot);
        }
        UNROLLED
        for (int v = 0; v < AT_ONCE; v++) {
            store_packet(&x[i + row][v * PACKET], sums[row][v]);
            if (row + 1 < rows)
                sums[1][v] = less_multiple(sums[1][v], sums[0][v], a->columns[i][i + 1]);
        }
    }
}

/* Up to a block of right-hand sides, with packets running across them. */
static inline void substitute_block(const cpu_triangle *lower, const small_matrix *a, cpu_matrix b,
                                    int64_t columns)
{
    _Alignas(VECTOR_BYTES) block_rows x;
    const int64_t side = lower->side;
    const cpu_matrix block = {(char *)x, {sizeof x[0], sizeof(scalar)}};
    if (columns < BLOCK) memset(x, 0, (size_t)side * sizeof x[0]);
    copy(block, b, side, columns, false);
    if (side % 2) substitute_rows(x, a, lower->has_unit_diagonal, 0, 1);
    for (int64_t i = side % 2; i < side; i += 2)
        substitute_rows(x, a, lower->has_unit_diagonal, i, 2);
    copy(b, block, side, columns, true);
}

static void substitute(const cpu_triangle *triangle, cpu_matrix b, int64_t columns)
{
    cpu_triangle lower = *triangle;
    const int64_t last = lower.side - 1;
    if (lower.is_upper) {
        const cpu_strides strides = lower.a.strides;
        lower.a = (cpu_matrix){cpu_matrix_from(lower.a, last, last).data,
                               {-strides.row_bytes, -strides.column_bytes}};
        b = cpu_matrix_from(b, last, 0);
        b.strides.row_bytes = -b.strides.row_bytes;
    }
    if (columns < AT_ONCE) {
        for (int64_t j = 0; j < columns; j++) substitute_column(&lower, cpu_matrix_from(b, 0, j));
        return;
    }
    small_matrix a;
    for (int64_t j = 0; j <= last; j++)
        for (int64_t i = j; i <= last; i++) a.columns[j][i] = entry_of(&lower, i, j);
    for (int64_t j = 0; j < columns; j += BLOCK)
        substitute_block(&lower, &a, cpu_matrix_from(b, 0, j), cpu_min(BLOCK, columns - j));
}

/* ---- Whole systems ---- */

typedef struct small_factors {
    small_matrix lu;
    int32_t pivots[SMALL];
    bool is_scaled;
    real of_rows[SMALL], of_columns[SMALL]; /* only if it is */
} small_factors;

/* Has a row for each column. */
static inline cpu_matrix turned_view_of(small_matrix *copy)
{
    return (cpu_matrix){(char *)copy->columns, {sizeof copy->columns[0], sizeof(scalar)}};
}

static inline bool has_pivots_within(const small_matrix *lu, int64_t side, real low, real high)
{
    bool are_within = true;
    for (int64_t j = 0; j < side; j++) {
        const real size = size_of(lu->columns[j][j], 1);
        are_within &= (size >= low) & (size < high);
    }
    return are_within;
}

/* A matrix that needs scaling shows it in its pivots, and is then factored again. */
static inline int32_t factor_in_range(cpu_matrix a, int64_t side, small_factors *f)
{
    copy(view_of(&f->lu), a, side, side, false);
    int32_t info = lu(view_of(&f->lu), side, side, f->pivots, 0);
    f->is_scaled = !has_pivots_within(&f->lu, side, ROW_LOW, HIGH);
    if (!f->is_scaled) return info;

    copy(view_of(&f->lu), a, side, side, false);
    equilibrate(view_of(&f->lu), side, side, ROW_LOW, HIGH, f->of_rows);
    equilibrate(turned_view_of(&f->lu), side, side, COLUMN_LOW, HIGH, f->of_columns);
    info = lu(view_of(&f->lu), side, side, f->pivots, 0);
    return info != 0 || has_pivots_within(&f->lu, side, 0, (real)INFINITY) ? info : -1;
}

static int32_t solve(cpu_matrix a, int64_t side, cpu_matrix b, cpu_matrix x, int64_t columns)
{
    small_factors f;
    small_matrix sides;
    real of_sides[SMALL];
    int32_t info = factor_in_range(a, side, &f);
    const cpu_triangle l = {view_of(&f.lu), side, .has_unit_diagonal = true};
    const cpu_triangle u = {view_of(&f.lu), side, .is_upper = true};
    const real *of_columns = f.is_scaled ? f.of_columns : NULL;
    for (int64_t j = 0; j < columns; j += SMALL) {
        const int64_t count = cpu_min(SMALL, columns - j);
        copy(view_of(&sides), cpu_matrix_from(b, 0, j), side, count, false);
        for (int64_t i = 0; f.is_scaled && i < side; i++)
            scale_row(view_of(&sides), i, count, f.of_rows[i]);
        equilibrate(turned_view_of(&sides), count, side, COLUMN_LOW, HIGH, of_sides);
        swap_rows(view_of(&sides), count, f.pivots, side, 0);
        substitute(&l, view_of(&sides), count);
        substitute(&u, view_of(&sides), count);
        for (int64_t k = 0; k < count; k++)
            if (!unscale_row(turned_view_of(&sides), k, side, of_sides[k], of_columns, false) &&
                info == 0)
                info = -1;
        copy(cpu_matrix_from(x, 0, j), view_of(&sides), side, count, true);
    }
    return info;
}

#define LINALG_KERNELS                                                                             \
    {                                                                                              \
        .lu = lu, .swap_rows = swap_rows, .cholesky = cholesky, .substitute = substitute,          \
        .solve = solve, .qr = qr, .qr_apply = qr_apply, .qr_form = qr_form,                        \
        .write_reflectors = write_reflectors, .join_reflectors = join_reflectors, .lanes = LANES,  \
        .lanes_at_once = LANES_AT_ONCE, .tiny_side = TINY, .lu_in_lanes = lu_in_lanes,             \
        .cholesky_in_lanes = cholesky_in_lanes, .solve_in_lanes = solve_in_lanes,                  \
        .equilibrate = equilibrate, .are_in_range = are_in_range, .scale_row = scale_row,          \
        .unscale_row = unscale_row, .subtract_gemv = GEMV_KERNEL                                   \
    }

#endif
