/* Forward transforms of a few points, in registers. */
#ifndef GPUMAT_CPU_FFT_SIMD_BUTTERFLIES_H
#define GPUMAT_CPU_FFT_SIMD_BUTTERFLIES_H

#include "ops/fft/simd/points.h"

enum { MAX_RADIX = CPU_FFT_UNROLLED_RADIX };

#define FOR_UNROLLED_RADICES(X)                                                                    \
    X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16)

#define ROOT_OF_HALF ((real)0.70710678118654752440)

SPECIALISED void butterfly_2(point *x)
{
    const point a = x[0], b = x[1];
    x[0] = a + b, x[1] = a - b;
}

/* Puts the transform of four points at every `step`th index. */
SPECIALISED void put_4(point *x, int64_t step, point a, point b, point c, point d)
{
    const point even = a + c, odd = b + d, across = a - c, aside = b - d;
    x[0] = even + odd;
    x[step] = minus_i(across, aside);
    x[2 * step] = even - odd;
    x[3 * step] = plus_i(across, aside);
}

SPECIALISED void butterfly_8(point *x)
{
    point sums[4], gaps[4];
    UNROLLED
    for (int i = 0; i < 4; i++) sums[i] = x[i] + x[i + 4], gaps[i] = x[i] - x[i + 4];
    put_4(x, 2, sums[0], sums[1], sums[2], sums[3]);

    const vector root = splat(ROOT_OF_HALF);
    const point lower = minus_i(gaps[0], gaps[2]), upper = plus_i(gaps[0], gaps[2]);
    const point sum = gaps[1] + gaps[3], gap = gaps[1] - gaps[3];
    const point to_lower = minus_i(gap, sum), to_upper = plus_i(gap, sum);
    x[1] = multiply_add(root, to_lower, lower);
    x[5] = multiply_add(-root, to_lower, lower);
    x[3] = multiply_add(-root, to_upper, upper);
    x[7] = multiply_add(root, to_upper, upper);
}

SPECIALISED void butterfly_16(point *x)
{
    const vector c = splat((real)0.92387953251128675613), s = splat((real)0.38268343236508977173);
    const vector h = splat(ROOT_OF_HALF);
    point y[16];
    UNROLLED
    for (int64_t i = 0; i < 4; i++) put_4(y + i, 4, x[i], x[i + 4], x[i + 8], x[i + 12]);
    put_4(x, 4, y[0], y[1], y[2], y[3]);
    put_4(x + 1, 4, y[4], times_parts(y[5], c, -s), times_parts(y[6], h, -h),
          times_parts(y[7], s, -c));
    put_4(x + 2, 4, y[8], times_parts(y[9], h, -h), conjugate(swap_parts(y[10])),
          times_parts(y[11], -h, -h));
    put_4(x + 3, 4, y[12], times_parts(y[13], s, -c), times_parts(y[14], -h, -h),
          times_parts(y[15], -c, s));
}

/* Points t and -t meet conjugate roots, which halves the products. Its own roots are every `step`th
 * of the table. */
SPECIALISED void butterfly_odd(point *x, int64_t radix, const char *roots, int64_t step)
{
    point sums[MAX_RADIX / 2], gaps[MAX_RADIX / 2];
    const point first = x[0];
    UNROLLED
    for (int64_t t = 1; t <= radix / 2; t++) {
        sums[t] = x[t] + x[radix - t], gaps[t] = x[t] - x[radix - t];
        x[0] += sums[t];
    }
    UNROLLED
    for (int64_t k = 1; k <= radix / 2; k++) {
        point along = first, across = {0};
        UNROLLED
        for (int64_t t = 1; t <= radix / 2; t++) {
            const char *root = roots + k * t % radix * step * ITEM_BYTES;
            const vector im = broadcast(root + REAL_BYTES);
            along = multiply_add(broadcast(root), sums[t], along);
            across = t == 1 ? im * gaps[t] : multiply_add(im, gaps[t], across);
        }
        x[k] = plus_i(along, across);
        x[radix - k] = minus_i(along, across);
    }
}

/* Good and Thomas's way, for a radix that is 2, 3 or 4 times a prime: it needs no twiddles. */
SPECIALISED void butterfly_coprime(point *x, int64_t few, int64_t odd, const char *roots)
{
    point y[4][MAX_RADIX / 2];
    UNROLLED
    for (int64_t j = 0; j < odd; j++) {
        point z[4];
        UNROLLED
        for (int64_t i = 0; i < few; i++) z[i] = x[(i * odd + j * few) % (few * odd)];
        if (few == 2) butterfly_2(z);
        if (few == 3) butterfly_odd(z, 3, roots, odd);
        if (few == 4) put_4(z, 1, z[0], z[1], z[2], z[3]);
        UNROLLED
        for (int64_t i = 0; i < few; i++) y[i][j] = z[i];
    }
    UNROLLED
    for (int64_t i = 0; i < few; i++) butterfly_odd(y[i], odd, roots, few);
    UNROLLED
    for (int64_t k = 0; k < few * odd; k++) x[k] = y[k % few][k % odd];
}

SPECIALISED void butterfly(point x[MAX_RADIX], int64_t radix, const char *roots)
{
    switch (radix) {
    case 2: butterfly_2(x); break;
    case 4: put_4(x, 1, x[0], x[1], x[2], x[3]); break;
    case 8: butterfly_8(x); break;
    case 16: butterfly_16(x); break;
    case 6: butterfly_coprime(x, 2, 3, roots); break;
    case 10: butterfly_coprime(x, 2, 5, roots); break;
    case 12: butterfly_coprime(x, 4, 3, roots); break;
    case 14: butterfly_coprime(x, 2, 7, roots); break;
    case 15: butterfly_coprime(x, 3, 5, roots); break;
    default: butterfly_odd(x, radix, roots, 1); break;
    }
}

#endif
