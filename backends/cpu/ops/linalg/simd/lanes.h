/* Batches of tiny matrices, with the batch across the vector, for the type that element.h makes.
 * These take only the ordinary course, and round as the kernels for one matrix do. At a pivot or a
 * result that needs any care they give up, having written nothing. */
#ifndef GPUMAT_CPU_LINALG_SIMD_LANES_H
#define GPUMAT_CPU_LINALG_SIMD_LANES_H

#include "ops/linalg/kernels.h"
#include "ops/linalg/simd/scaling.h"
#include "ops/matmul/simd/reals.h"

enum {
    TINY = 2 * LANES < 16 ? 2 * LANES : 16,
    LANES_AT_ONCE = 3 * LANES /* odd, for the cache's sets */
};

/* ---- An element of each matrix ---- */

typedef struct across {
    vector re, im;
} across;

SPECIALISED across get(const cpu_lanes *a, int64_t row, int64_t column)
{
    const char *from = cpu_matrix_from(a->matrix, row, column).data;
    return (across){load(from), IS_COMPLEX ? load(from + a->pitch_bytes) : splat(0)};
}

SPECIALISED void put(const cpu_lanes *a, int64_t row, int64_t column, across x)
{
    char *to = cpu_matrix_from(a->matrix, row, column).data;
    store(to, x.re);
    if (IS_COMPLEX) store(to + a->pitch_bytes, x.im);
}

SPECIALISED vector pick(mask which, vector yes, vector no)
{
    return (vector)(((mask)yes & which) | ((mask)no & ~which));
}

SPECIALISED bool all_of(mask which)
{
    real_bits all = -1;
    for (int lane = 0; lane < LANES; lane++) all &= which[lane];
    return all != 0;
}

SPECIALISED vector sizes_across(across x)
{
    return IS_COMPLEX ? absolute(x.re) + absolute(x.im) : absolute(x.re);
}

SPECIALISED across less_products(across rest, across x, across y)
{
    rest.re = multiply_add(x.re, -y.re, rest.re);
    if (!IS_COMPLEX) return rest;
    rest.im = multiply_add(x.im, -y.re, rest.im);
    return (across){multiply_add(x.im, y.im, rest.re), multiply_add(x.re, -y.im, rest.im)};
}

SPECIALISED across divided(across x, across y)
{
    if (!IS_COMPLEX) return (across){x.re / y.re, x.im};
    const vector re = absolute(y.re), im = absolute(y.im);
    const vector power = (vector)((mask)pick(re > im, re, im) & (mask)splat((real)INFINITY));
    const vector fine = (real)0.25 / power;
    x.re *= fine, x.im *= fine, y.re *= fine, y.im *= fine;
    const vector norm = y.re * y.re + y.im * y.im;
    return (across){(x.re * y.re + x.im * y.im) / norm, (x.im * y.re - x.re * y.im) / norm};
}

/* ---- One vector's worth of matrices. Each gives the lanes in which all went well. ---- */

SPECIALISED void swap_where(mask which, cpu_lanes a, int64_t columns, int64_t i, int64_t j)
{
    for (int64_t k = 0; k < columns; k++) {
        const across x = get(&a, i, k), y = get(&a, j, k);
        put(&a, i, k, (across){pick(which, y.re, x.re), pick(which, y.im, x.im)});
        put(&a, j, k, (across){pick(which, x.re, y.re), pick(which, x.im, y.im)});
    }
}

/* Row i, from that column on, less so many times row j. */
SPECIALISED void subtract_row(cpu_lanes a, int64_t i, int64_t j, across times, int64_t first,
                              int64_t columns)
{
    for (int64_t k = first; k < columns; k++)
        put(&a, i, k, less_products(get(&a, i, k), times, get(&a, j, k)));
}

/* Factors a, and does the same to the rows of b. */
static mask eliminate(cpu_lanes a, int64_t side, cpu_lanes b, int64_t columns, mask *out_pivots)
{
    mask is_fine = ~(mask){0};
    for (int64_t j = 0; j < side; j++) {
        vector largest = sizes_across(get(&a, j, j));
        mask best = (mask){0} + (real_bits)j;
        for (int64_t i = j + 1; i < side; i++) {
            const vector sizes = sizes_across(get(&a, i, j));
            const mask is_larger = sizes > largest;
            largest = pick(is_larger, sizes, largest);
            best = ((real_bits)i & is_larger) | (best & ~is_larger);
        }
        out_pivots[j] = best;
        is_fine &= (largest >= ROW_LOW) & (largest < HIGH);
        for (int64_t i = j + 1; i < side; i++) {
            const mask is_best = best == (real_bits)i;
            if (side > 4 && all_of(~is_best)) continue;
            swap_where(is_best, a, side, i, j);
            swap_where(is_best, b, columns, i, j);
        }
        const across pivot = get(&a, j, j);
        for (int64_t i = j + 1; i < side; i++) {
            const across times = divided(get(&a, i, j), pivot);
            put(&a, i, j, times);
            subtract_row(a, i, j, times, j + 1, side);
            subtract_row(b, i, j, times, 0, columns);
        }
    }
    return is_fine;
}

SPECIALISED mask need_no_scaling(cpu_lanes b, int64_t side, int64_t columns)
{
    mask is_fine = ~(mask){0};
    for (int64_t k = 0; k < columns; k++) {
        vector total = {0};
        for (int64_t i = 0; i < side; i++) total += sizes_across(get(&b, i, k));
        is_fine &= ((total >= 2 * TINY * COLUMN_LOW) | (total == 0)) & (total < HIGH);
    }
    return is_fine;
}

SPECIALISED mask substitute_back(cpu_lanes a, int64_t side, cpu_lanes b, int64_t columns)
{
    mask is_fine = ~(mask){0};
    for (int64_t j = side - 1; j >= 0; j--) {
        for (int64_t k = 0; k < columns; k++) {
            const across x = divided(get(&b, j, k), get(&a, j, j));
            is_fine &= sizes_across(x) < (real)INFINITY;
            put(&b, j, k, x);
        }
        for (int64_t i = 0; i < j; i++) subtract_row(b, i, j, get(&a, i, j), 0, columns);
    }
    return is_fine;
}

SPECIALISED mask take_root(cpu_lanes a, int64_t side)
{
    mask is_fine = ~(mask){0};
    for (int64_t j = 0; j < side; j++) {
        vector root = get(&a, j, j).re;
        is_fine &= (root > 0) & (root < (real)INFINITY);
        root = square_roots(root);
        put(&a, j, j, (across){root, splat(0)});
        for (int64_t i = j + 1; i < side; i++) {
            across x = get(&a, i, j);
            x.re /= root, x.im /= root;
            put(&a, i, j, x);
            for (int64_t k = j + 1; k <= i; k++) {
                across y = get(&a, k, j);
                y.im = -y.im;
                put(&a, i, k, less_products(get(&a, i, k), x, y));
            }
        }
    }
    return is_fine;
}

/* ---- Some vectors' worth ---- */

typedef struct lanes_room {
    vector runs[TINY * TINY * PARTS * LANES_AT_ONCE / LANES];
} lanes_room;

static cpu_lanes read_lanes(lanes_room *room, const cpu_batch *batch, int64_t count)
{
    const cpu_lanes lanes = SIMD(cpu_lanes_for)((char *)room, count * REAL_BYTES, batch);
    SIMD(cpu_read_lanes)(&lanes, batch, 0, count);
    return lanes;
}

SPECIALISED cpu_lanes lanes_from(cpu_lanes lanes, int64_t first)
{
    lanes.matrix.data += first * REAL_BYTES;
    return lanes;
}

static bool lu_in_lanes(const cpu_batch *a, int32_t *pivots, int64_t apart_elems, int64_t count)
{
    lanes_room room;
    const cpu_lanes lanes = read_lanes(&room, a, count);
    mask found[LANES_AT_ONCE / LANES][TINY], is_fine = ~(mask){0};
    for (int64_t first = 0; first < count; first += LANES)
        is_fine &= eliminate(lanes_from(lanes, first), a->rows, lanes, 0, found[first / LANES]);
    if (!all_of(is_fine)) return false;
    SIMD(cpu_write_lanes)(a, &lanes, 0, count);
    for (int64_t j = 0; j < a->rows; j++)
        for (int64_t first = 0; first < count; first += LANES)
            for (int lane = 0; lane < LANES; lane++)
                pivots[(first + lane) * apart_elems + j] =
                    (int32_t)found[first / LANES][j][lane] + 1;
    return true;
}

static bool cholesky_in_lanes(const cpu_batch *a, int64_t count)
{
    lanes_room room;
    const cpu_lanes lanes = read_lanes(&room, a, count);
    mask is_fine = ~(mask){0};
    for (int64_t first = 0; first < count; first += LANES)
        is_fine &= take_root(lanes_from(lanes, first), a->rows);
    if (!all_of(is_fine)) return false;
    SIMD(cpu_write_lanes)(a, &lanes, 0, count);
    return true;
}

static bool solve_in_lanes(const cpu_batch *a, const cpu_batch *b, const cpu_batch *x,
                           int64_t count)
{
    lanes_room room, sides_room;
    const int64_t side = a->rows, columns = b->columns;
    const cpu_lanes matrices = read_lanes(&room, a, count);
    const cpu_lanes sides = read_lanes(&sides_room, b, count);
    mask pivots[TINY], is_fine = ~(mask){0};
    for (int64_t first = 0; first < count; first += LANES) {
        const cpu_lanes lu = lanes_from(matrices, first), own = lanes_from(sides, first);
        is_fine &= need_no_scaling(own, side, columns);
        is_fine &= eliminate(lu, side, own, columns, pivots);
        is_fine &= substitute_back(lu, side, own, columns);
    }
    if (!all_of(is_fine)) return false;

    const cpu_lanes results = SIMD(cpu_lanes_for)((char *)&room, count * REAL_BYTES, x);
    for (int64_t i = 0; i < side; i++)
        for (int64_t k = 0; k < columns; k++)
            for (int64_t first = 0; first < count; first += LANES) {
                const cpu_lanes to = lanes_from(results, first), from = lanes_from(sides, first);
                put(&to, i, k, get(&from, i, k));
            }
    SIMD(cpu_write_lanes)(x, &results, 0, count);
    return true;
}

#endif
