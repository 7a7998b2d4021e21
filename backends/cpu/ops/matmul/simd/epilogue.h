/* What happens to a tile of sums on its way out, unless it can be stored as it is. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_EPILOGUE_H
#define GPUMAT_CPU_MATMUL_SIMD_EPILOGUE_H

#include "ops/matmul/simd/panel.h"
#include "simd/math.h"

#include <math.h>

/* Lanes past the last column are computed like the others, and dropped. */
typedef struct tile {
    int64_t row, column, rows, columns; /* within the product */
    union {
        vector vectors[CPU_FEW_ROWS * PANEL_VECTORS];
        real reals[CPU_FEW_ROWS * PANEL_COLUMNS];
    };
} tile;

static inline bool is_plain(cpu_matrix matrix, gpumat_dtype dtype)
{
    return (dtype == REAL_DTYPE || dtype == COMPLEX_DTYPE) &&
           matrix.strides.column_bytes == REAL_BYTES;
}

/* The imaginary part of a real factor is 0. */
static void scale(tile *values, const double factor[2])
{
    const real re = (real)factor[0], im = (real)factor[1];
    if (im == 0) {
        for (int64_t i = 0; i < values->rows * PANEL_VECTORS; i++) values->vectors[i] *= re;
        return;
    }
    for (int64_t i = 0; i < values->rows * PANEL_COLUMNS; i += 2) {
        const real x = values->reals[i], y = values->reals[i + 1];
        values->reals[i] = re * x - im * y;
        values->reals[i + 1] = re * y + im * x;
    }
}

/* sums += factor * term, where no factor stands for 1. */
__attribute__((noinline)) static void add_term(tile *sums, cpu_matrix term, gpumat_dtype dtype,
                                               const double *factor)
{
    tile copy;
    if (!is_plain(term, dtype) || (factor && factor[1] != 0)) {
        copy.rows = sums->rows;
        memset(copy.reals, 0, (size_t)(copy.rows * PANEL_ROW_BYTES));
        SIMD(cpu_read_reals)
        ((char *)copy.reals, PANEL_ROW_BYTES, term, dtype, sums->rows, sums->columns);
        if (factor) scale(&copy, factor);
        factor = NULL;
        term = (cpu_matrix){(char *)copy.reals, {PANEL_ROW_BYTES, REAL_BYTES}};
    }
    const real weight = factor ? (real)factor[0] : 1;
    const int64_t rows = sums->rows, columns = sums->columns;
    for (int64_t column = 0; column < columns; column += LANES) {
        const int64_t count = cpu_min(LANES, columns - column);
        const char *from = term.data + column * REAL_BYTES;
        for (int64_t row = 0; row < rows; row++, from += term.strides.row_bytes)
            sums->vectors[row * PANEL_VECTORS + column / LANES] += weight * load_first(from, count);
    }
}

static void write_tile(tile *values, cpu_matrix target, gpumat_dtype dtype)
{
    if (!is_plain(target, dtype)) {
        SIMD(cpu_write_reals)
        ((char *)values->reals, PANEL_ROW_BYTES, target, dtype, values->rows, values->columns);
        return;
    }
    const int64_t rows = values->rows, columns = values->columns;
    for (int64_t column = 0; column < columns; column += LANES) {
        const int64_t count = cpu_min(LANES, columns - column);
        char *to = target.data + column * REAL_BYTES;
        for (int64_t row = 0; row < rows; row++, to += target.strides.row_bytes)
            store_first(to, values->vectors[row * PANEL_VECTORS + column / LANES], count);
    }
}

static inline vector gated(vector x, vector exponent)
{
    return x / (1 + BY_TYPE(gm_vexp_f32, gm_vexp_f64)(exponent));
}

/* GELU's x (1 + tanh u) / 2 is x / (1 + e^-2u), which does not cancel. */
static inline vector activated(vector x, gpumat_activation activation)
{
    const real linear = (real)(-2 * M_2_SQRTPI * M_SQRT1_2), cubic = linear * (real)0.044715;
    if (activation == GPUMAT_ACTIVATION_RELU) return (vector)((__typeof__(x < 0))x & ~(x < 0));
    if (activation == GPUMAT_ACTIVATION_GELU)
        return x / 2 * (1 + BY_TYPE(gm_verf_f32, gm_verf_f64)(x * (real)M_SQRT1_2));
    return gated(x, activation == GPUMAT_ACTIVATION_SILU ? -x : x * (linear + cubic * x * x));
}

static void activate(tile *values, gpumat_activation activation)
{
    if (activation == GPUMAT_ACTIVATION_NONE) return;
    for (int64_t row = 0; row < values->rows; row++) {
        vector *x = values->vectors + row * PANEL_VECTORS;
        for (int64_t i = 0; i * LANES < values->columns; i++) x[i] = activated(x[i], activation);
    }
}

SPECIALISED vector with_term(vector sum, cpu_matrix term, int64_t row, int64_t column)
{
    return term.data ? sum + load(term.data + row * term.strides.row_bytes + column * REAL_BYTES)
                     : sum;
}

/* The usual epilogue of a network's layer, in one pass over whole vectors. */
static bool finish_layer(const cpu_epilogue *e, const tile *sums, int64_t top, int64_t left)
{
    const bool clips = e->activation == GPUMAT_ACTIVATION_RELU;
    if (sums->columns % LANES != 0 || e->alpha[0] != 1 || e->dtype != REAL_DTYPE ||
        (e->activation != GPUMAT_ACTIVATION_NONE && !clips) || !is_plain(e->d, REAL_DTYPE) ||
        (e->c.data && (e->beta[0] != 1 || !is_plain(e->c, REAL_DTYPE))) ||
        (e->bias.data && !is_plain(e->bias, REAL_DTYPE)) ||
        (e->residual.data && !is_plain(e->residual, REAL_DTYPE)))
        return false;
    const int64_t rows = sums->rows, vectors = sums->columns / LANES;
    for (int64_t row = top; row < top + rows; row++)
        for (int64_t i = 0, column = left; i < vectors; i++, column += LANES) {
            vector x = sums->vectors[(row - top) * PANEL_VECTORS + i];
            x = with_term(with_term(x, e->c, row, column), e->bias, row, column);
            if (clips) x = activated(x, GPUMAT_ACTIVATION_RELU);
            store(e->d.data + row * e->d.strides.row_bytes + column * REAL_BYTES,
                  with_term(x, e->residual, row, column));
        }
    return true;
}

/* Every term is read before d is written, since one may be d. */
__attribute__((noinline)) static void finish_tile(const cpu_product *p, tile *sums)
{
    const cpu_epilogue *e = p->epilogue;
    if (p->subtracts) scale(sums, (const double[]){-1, 0});
    if (p->accumulates)
        add_term(sums, cpu_matrix_from(p->c, sums->row, sums->column), REAL_DTYPE, NULL);
    if (!e) {
        write_tile(sums, cpu_matrix_from(p->c, sums->row, sums->column), REAL_DTYPE);
        return;
    }
    const int64_t row = p->first_row + sums->row, column = p->first_column + sums->column;
    if (finish_layer(e, sums, row, column)) return;
    if (e->alpha[0] != 1 || e->alpha[1] != 0) scale(sums, e->alpha);
    if (e->c.data) add_term(sums, cpu_matrix_from(e->c, row, column), e->dtype, e->beta);
    if (e->bias.data) add_term(sums, cpu_matrix_from(e->bias, row, column), e->dtype, NULL);
    activate(sums, e->activation);
    if (e->residual.data) add_term(sums, cpu_matrix_from(e->residual, row, column), e->dtype, NULL);
    write_tile(sums, cpu_matrix_from(e->d, row, column), e->dtype);
}

#endif
