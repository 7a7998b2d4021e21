/* Batches of tiny products, with the batch across the vector. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_LANES_H
#define GPUMAT_CPU_MATMUL_SIMD_LANES_H

#include "ops/matmul/simd/panel.h"

enum { LANES_BLOCK_BYTES = 12 << 10 }; /* with their sources, they stay in the level-1 cache */

typedef struct lanes_product {
    cpu_lanes d, a, b;
    int64_t depth;
    real of_a, of_b; /* the signs of their imaginary parts */
} lanes_product;

/* One vector's worth of an element of d. */
SPECIALISED void sum_in_lanes(const lanes_product *p, char *d, const char *a, const char *b,
                              bool is_complex)
{
    const int64_t pitch = p->d.pitch_bytes;
    vector re_re = {0}, re_im = {0}, im_re = {0}, im_im = {0};
    for (int64_t left = p->depth; left > 0; left--) {
        re_re = multiply_add(load(a), load(b), re_re);
        if (is_complex) {
            re_im = multiply_add(load(a), load(b + pitch), re_im);
            im_re = multiply_add(load(a + pitch), load(b), im_re);
            im_im = multiply_add(load(a + pitch), load(b + pitch), im_im);
        }
        a += p->a.matrix.strides.column_bytes, b += p->b.matrix.strides.row_bytes;
    }
    store(d, is_complex ? re_re - p->of_a * p->of_b * im_im : re_re);
    if (is_complex) store(d + pitch, p->of_b * re_im + p->of_a * im_re);
}

SPECIALISED void multiply_lanes(lanes_product p, int64_t rows, int64_t columns, int64_t count,
                                bool is_complex)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            for (int64_t byte = 0; byte < count * REAL_BYTES; byte += VECTOR_BYTES)
                sum_in_lanes(&p, cpu_matrix_from(p.d.matrix, row, column).data + byte,
                             cpu_matrix_from(p.a.matrix, row, 0).data + byte,
                             cpu_matrix_from(p.b.matrix, 0, column).data + byte, is_complex);
}

static void by_lanes(const cpu_batch *d, const cpu_batch *a, const cpu_batch *b, int64_t count)
{
    vector room[CPU_TINY_REALS];
    const bool is_complex = d->dtype == COMPLEX_DTYPE;
    const int64_t reals = (d->rows * d->columns + (d->rows + d->columns) * a->columns)
                          << is_complex;
    const int64_t fitting = cpu_min(LANES_BLOCK_BYTES, sizeof room) / VECTOR_BYTES / reals;
    const int64_t block = ((cpu_max(fitting, 1) - 1) | 1) * LANES; /* odd, for the cache's sets */
    lanes_product p = {
        .depth = a->columns, .of_a = sign_of(a->is_conjugated), .of_b = sign_of(b->is_conjugated)};
    p.a = SIMD(cpu_lanes_for)((char *)room, block * REAL_BYTES, a);
    p.b = SIMD(cpu_lanes_for)(p.a.end, block * REAL_BYTES, b);
    p.d = SIMD(cpu_lanes_for)(p.b.end, block * REAL_BYTES, d);
    if (count < block) memset(room, 0, (size_t)(p.b.end - (char *)room));
    for (int64_t first = 0; first < count; first += block) {
        const int64_t some = cpu_min(block, count - first);
        if (first == 0 || a->apart_bytes != 0) SIMD(cpu_read_lanes)(&p.a, a, first, some);
        if (first == 0 || b->apart_bytes != 0) SIMD(cpu_read_lanes)(&p.b, b, first, some);
        if (is_complex)
            multiply_lanes(p, d->rows, d->columns, some, true);
        else
            multiply_lanes(p, d->rows, d->columns, some, false);
        SIMD(cpu_write_lanes)(d, &p.d, first, some);
    }
}

#endif
