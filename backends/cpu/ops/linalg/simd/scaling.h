/* Keeping lines within their type's range, as routes/linalg_auxiliary.h says. Written once for the
 * type that element.h makes. */
#ifndef GPUMAT_CPU_LINALG_SIMD_SCALING_H
#define GPUMAT_CPU_LINALG_SIMD_SCALING_H

#include "arithmetic.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/simd/element.h"

#include <gpumat/routes/linalg_auxiliary.h>

/* The limits that the core gives EQUILIBRATE. */
#define ROW_LOW BY_TYPE(0x1p-40F, 0x1p-400)
#define COLUMN_LOW BY_TYPE(0x1p-80F, 0x1p-800)
#define HIGH BY_TYPE(0x1p80F, 0x1p600)

SPECIALISED real larger_part(scalar x)
{
    const real re = ABSOLUTE(__real__ x), im = IS_COMPLEX ? ABSOLUTE(__imag__ x) : 0;
    return im > re ? im : re;
}

static inline void scale_row(cpu_matrix a, int64_t row, int64_t columns, double factor)
{
    for (int64_t k = 0; factor != 1 && k < columns; k++) *element(a, row, k) *= (real)factor;
}

/* Goes through the whole row. */
static __attribute__((noinline)) double bring_into_range(cpu_matrix a, int64_t row, int64_t columns,
                                                         real low, real high)
{
    real largest = 0, smallest = high, factor = 1;
    for (int64_t k = 0; k < columns; k++) {
        const real size = larger_part(*element(a, row, k));
        largest = size > largest ? size : largest;
        smallest = size > 0 && size < smallest ? size : smallest;
    }
    while (largest > 0 && largest * factor < low) factor *= 16;
    while (largest * factor > high && smallest * factor >= 16) factor /= 16;
    scale_row(a, row, columns, factor);
    return factor;
}

/* Scales one row, and returns the factor. */
SPECIALISED double equilibrate_row(cpu_matrix a, int64_t row, int64_t columns, real low, real high)
{
    const int64_t end = cpu_min(row + GPUMAT_AUXILIARY_PROBED, columns);
    real largest = 0;
    for (int64_t k = cpu_max(end - GPUMAT_AUXILIARY_PROBED, 0); k < end; k++) {
        const real size = larger_part(*element(a, row, k));
        largest = size > largest ? size : largest;
    }
    return largest >= low && largest <= high ? 1 : bring_into_range(a, row, columns, low, high);
}

/* Writes a factor for each row, and tells whether any is not 1. */
static inline bool equilibrate(cpu_matrix a, int64_t rows, int64_t columns, double low, double high,
                               void *factors)
{
    bool is_scaled = false;
    for (int64_t row = 0; row < rows; row++) {
        const double factor = equilibrate_row(a, row, columns, (real)low, (real)high);
        ((real *)factors)[row] = (real)factor;
        is_scaled |= factor != 1;
    }
    return is_scaled;
}

/* Whether no row of any of some matrices needs scaling, by a test that is quick and may be too
 * strict: no element is too large, and none on a diagonal too small. They lie end to end. */
static inline bool are_in_range(const cpu_batch *a, int64_t count, double low, double high)
{
    const real *reals = (const real *)a->first.data, least = (real)low, most = (real)high;
    int holds = 1;
    for (int64_t i = 0; i < count * a->rows * a->columns * PARTS; i++)
        holds &= ABSOLUTE(reals[i]) <= most;
    for (int64_t row = 0; row < a->rows; row++) {
        const char *at = (const char *)element(a->first, row, cpu_min(row, a->columns - 1));
        for (int64_t i = 0; i < count; i++, at += a->apart_bytes)
            if (!(larger_part(*(const scalar *)at) >= least)) return false;
    }
    return holds;
}

/* Multiplies a contiguous row by one factor and divides each element by its own, or else the other
 * way round. Its own factors may be NULL. Tells whether the row is then finite. */
static inline bool unscale_row(cpu_matrix x, int64_t row, int64_t columns, double factor,
                               const void *own_factors, bool divides)
{
    scalar *line = element(x, row, 0);
    const real *own = own_factors;
    int is_scaled = factor != 1, are_finite = 1;
    for (int64_t k = 0; own && k < columns; k++) is_scaled |= own[k] != 1;
    for (int64_t k = 0; is_scaled && k < columns; k++) {
        const double each = own ? own[k] : 1;
        line[k] *= (real)(divides ? factor / each : each / factor);
    }
    for (int64_t k = 0; k < columns * PARTS; k++)
        are_finite &= ABSOLUTE(((const real *)line)[k]) < (real)INFINITY;
    return are_finite;
}

#endif
