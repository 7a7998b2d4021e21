/* Householder reflectors I - tau v v^H, one at a time, for the type that element.h makes. They are
 * kept as LAPACK keeps them: each v lies below the diagonal, without its leading 1. */
#ifndef GPUMAT_CPU_LINALG_SIMD_REFLECTORS_H
#define GPUMAT_CPU_LINALG_SIMD_REFLECTORS_H

#include "ops/linalg/simd/scaling.h"
#include "simd/partial.h"

enum {
    REFLECTED_AT_ONCE = 4,
    SCALAR_ROWS = 4,           /* so few do not repay summing a vector's lanes */
    RUN_ELEMENTS = 64 * PACKET /* after which a sum moves to a total in double precision */
};

/* A sum of squares between these has lost nothing to underflow, and is far from overflow. */
#define LEAST_SQUARES BY_TYPE(0x1p-80F, 0x1p-800)
#define MOST_SQUARES BY_TYPE(0x1p120F, 0x1p1000)

SPECIALISED vector load_some(const scalar *from, int64_t count)
{
    return count >= PACKET ? load_packet(from) : load_first((const char *)from, count * PARTS);
}

SPECIALISED void store_some(scalar *to, vector value, int64_t count)
{
    if (count >= PACKET)
        store_packet(to, value);
    else
        store_first((char *)to, value, count * PARTS);
}

SPECIALISED void add_products(vector (*sums)[PARTS], const scalar *x, cpu_matrix b, int64_t row,
                              int64_t count, int columns)
{
    const vector down = load_some(x + row, count);
    UNROLLED
    for (int j = 0; j < columns; j++) {
        const vector other = load_some(element(b, 0, j) + row, count);
        sums[j][0] = multiply_add(down, other, sums[j][0]);
        if (IS_COMPLEX)
            sums[j][PARTS - 1] = multiply_add(swap_parts(down), other, sums[j][PARTS - 1]);
    }
}

/* x^H times each of some contiguous columns. */
SPECIALISED void inner_products(scalar *results, const scalar *x, cpu_matrix b, int64_t rows,
                                int columns)
{
    double totals[REFLECTED_AT_ONCE][PARTS] = {{0}};
    for (int64_t row = 0; row < rows;) {
        const int64_t end = cpu_min(row + RUN_ELEMENTS, rows);
        vector sums[REFLECTED_AT_ONCE][PARTS] = {{{0}}};
        for (; row + PACKET <= end; row += PACKET) add_products(sums, x, b, row, PACKET, columns);
        if (row < end) add_products(sums, x, b, row, end - row, columns);
        row = end;
        UNROLLED
        for (int j = 0; j < columns; j++) {
            totals[j][0] += sum_of_lanes(sums[j][0]);
            if (IS_COMPLEX)
                totals[j][PARTS - 1] += sum_of_lanes(sums[j][PARTS - 1] * by_part(-1, 1));
        }
    }
    UNROLLED
    for (int j = 0; j < columns; j++) {
        const real parts[] = {(real)totals[j][0], (real)totals[j][PARTS - 1]};
        memcpy(&results[j], parts, sizeof *results);
    }
}

SPECIALISED void subtract_multiples(cpu_matrix b, const scalar *x, const scalar *weights,
                                    int64_t row, int64_t count, int columns)
{
    const vector down = load_some(x + row, count);
    vector rest[REFLECTED_AT_ONCE]; /* all read first, since their addresses may look alike */
    UNROLLED
    for (int j = 0; j < columns; j++) rest[j] = load_some(element(b, 0, j) + row, count);
    UNROLLED
    for (int j = 0; j < columns; j++)
        store_some(element(b, 0, j) + row, less_multiple(rest[j], down, weights[j]), count);
}

SPECIALISED void reflect_some(const scalar *v, int64_t rows, scalar tau, cpu_matrix b, int columns)
{
    const cpu_matrix below = cpu_matrix_from(b, 1, 0);
    scalar weights[REFLECTED_AT_ONCE];
    inner_products(weights, v + 1, below, rows - 1, columns);
    UNROLLED
    for (int j = 0; j < columns; j++) {
        weights[j] = less_product(0, -tau, weights[j] + *element(b, 0, j));
        *element(b, 0, j) -= weights[j];
    }
    int64_t row = 0;
    for (; row + PACKET < rows; row += PACKET)
        subtract_multiples(below, v + 1, weights, row, PACKET, columns);
    if (row < rows - 1) subtract_multiples(below, v + 1, weights, row, rows - 1 - row, columns);
}

/* b -= tau v v^H b, where 1 stands in for v's first element. */
static void reflect(const scalar *v, int64_t rows, scalar tau, cpu_matrix b, int64_t columns)
{
    int64_t j = 0;
    for (; rows <= SCALAR_ROWS && j < columns; j++) {
        scalar *column = element(b, 0, j), sum = column[0];
        for (int64_t i = 1; i < rows; i++) sum = less_product(sum, -CONJUGATE(v[i]), column[i]);
        const scalar weight = less_product(0, -tau, sum);
        column[0] -= weight;
        for (int64_t i = 1; i < rows; i++) column[i] = less_product(column[i], v[i], weight);
    }
    for (; j + REFLECTED_AT_ONCE <= columns; j += REFLECTED_AT_ONCE)
        reflect_some(v, rows, tau, cpu_matrix_from(b, 0, j), REFLECTED_AT_ONCE);
    for (; j < columns; j++) reflect_some(v, rows, tau, cpu_matrix_from(b, 0, j), 1);
}

SPECIALISED real square_of(scalar x)
{
    return REAL_PART(less_product(0, -CONJUGATE(x), x));
}

static real sum_of_squares(const scalar *x, int64_t count)
{
    scalar sum = 0;
    if (count < SCALAR_ROWS)
        for (int64_t i = 0; i < count; i++) sum += square_of(x[i]);
    else
        inner_products(&sum, x, (cpu_matrix){(char *)x, {sizeof *x, 0}}, count, 1);
    return REAL_PART(sum);
}

static void multiply_by(scalar *x, int64_t count, scalar factor)
{
    int64_t i = 0;
    for (; i + PACKET <= count; i += PACKET)
        store_packet(x + i, less_multiple(splat(0), load_packet(x + i), -factor));
    for (; i < count; i++) x[i] = less_product(0, x[i], -factor);
}

/* Turns x into the first element of its reflection, and v below that, and returns tau. Near an end
 * of the range, x is first divided by its largest part. */
static scalar make_reflector(scalar *x, int64_t count)
{
    const real below = sum_of_squares(x + 1, count - 1);
    real squares = below + square_of(x[0]), scale = 1;
    if (!(below > LEAST_SQUARES && squares < MOST_SQUARES)) {
        scale = 0;
        for (int64_t i = 1; i < count; i++)
            if (larger_part(x[i]) > scale) scale = larger_part(x[i]);
        if (scale == 0 && below == 0 && x[0] == REAL_PART(x[0])) return 0;
        if (larger_part(x[0]) > scale) scale = larger_part(x[0]);
        for (int64_t i = 0; i < count; i++) x[i] /= scale;
        squares = sum_of_squares(x, count);
    }
    const real beta = -BY_TYPE(copysignf, copysign)(BY_TYPE(sqrtf, sqrt)(squares), REAL_PART(x[0]));
    const scalar lead = x[0] - beta;
    multiply_by(x + 1, count - 1,
                IS_COMPLEX ? CONJUGATE(lead) / square_of(lead) : 1 / REAL_PART(lead));
    x[0] = beta * scale;
    return lead / -beta;
}

static void qr(cpu_matrix a, int64_t rows, int64_t columns, void *out_taus)
{
    scalar *taus = out_taus;
    for (int64_t j = 0; j < cpu_min(rows, columns); j++) {
        taus[j] = make_reflector(element(a, j, j), rows - j);
        if (taus[j] != 0 && j + 1 < columns)
            reflect(element(a, j, j), rows - j, CONJUGATE(taus[j]), cpu_matrix_from(a, j, j + 1),
                    columns - j - 1);
    }
}

static void qr_apply(cpu_matrix a, int64_t rows, int64_t count, const void *given_taus,
                     bool is_adjoint, cpu_matrix b, int64_t columns)
{
    const scalar *taus = given_taus;
    for (int64_t i = 0; i < count; i++) {
        const int64_t j = is_adjoint ? i : count - 1 - i;
        if (taus[j] != 0)
            reflect(element(a, j, j), rows - j, is_adjoint ? CONJUGATE(taus[j]) : taus[j],
                    cpu_matrix_from(b, j, 0), columns);
    }
}

static void qr_form(cpu_matrix b, int64_t rows, int64_t columns, int64_t count,
                    const void *given_taus)
{
    const scalar *taus = given_taus;
    for (int64_t j = columns - 1; j >= 0; j--) {
        scalar *column = element(b, 0, j);
        const scalar tau = j < count ? taus[j] : 0;
        memset(column, 0, (size_t)(tau == 0 ? rows : j) * sizeof *column);
        if (tau != 0 && j + 1 < columns)
            reflect(column + j, rows - j, tau, cpu_matrix_from(b, j, j + 1), columns - j - 1);
        if (tau != 0) multiply_by(column + j + 1, rows - j - 1, -tau);
        column[j] = 1 - tau;
    }
}

/* ---- Several reflectors as one ---- */

static void write_reflectors(cpu_matrix v, cpu_matrix a, int64_t rows, int64_t columns)
{
    for (int64_t j = 0; j < columns; j++) {
        scalar *column = element(v, 0, j);
        memset(column, 0, (size_t)j * sizeof *column);
        column[j] = 1;
        memcpy(column + j + 1, element(a, j + 1, j), (size_t)(rows - j - 1) * sizeof *column);
    }
}

static void join_reflectors(cpu_matrix t, int64_t side, const void *given_taus)
{
    const scalar *taus = given_taus;
    for (int64_t j = 0; j < side; j++) {
        scalar *column = element(t, 0, j);
        for (int64_t i = 0; i < j; i++) {
            scalar sum = 0;
            for (int64_t k = i; k < j; k++) sum = less_product(sum, *element(t, i, k), column[k]);
            column[i] = less_product(0, sum, -taus[j]);
        }
        column[j] = taus[j];
        memset(column + j + 1, 0, (size_t)(side - j - 1) * sizeof *column);
    }
}

#endif
