/* Real or complex elements, for a file that defines REAL_BITS, and IS_COMPLEX as 0 or 1. A packet
 * is a vector of them, laid out as in memory. An element rounds as a packet's lane does, so that
 * equal rows stay equal wherever they lie, and a singular matrix is seen to be. */
#ifndef GPUMAT_CPU_LINALG_SIMD_ELEMENT_H
#define GPUMAT_CPU_LINALG_SIMD_ELEMENT_H

#include "matrix.h"
#include "simd/complex.h"

#include <complex.h>
#include <math.h>

typedef BY_TYPE(int32_t, int64_t) real_bits;
typedef real_bits mask __attribute__((vector_size(VECTOR_BYTES)));

enum { PARTS = IS_COMPLEX ? 2 : 1, PACKET = LANES / PARTS };

#define ABSOLUTE BY_TYPE(fabsf, fabs)

SPECIALISED vector absolute(vector x)
{
    return (vector)((mask)x & BY_TYPE(INT32_MAX, INT64_MAX));
}

SPECIALISED vector square_roots(vector x)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return BY_TYPE(_mm512_sqrt_ps, _mm512_sqrt_pd)(x);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return BY_TYPE(_mm256_sqrt_ps, _mm256_sqrt_pd)(x);
#else
    for (int lane = 0; lane < LANES; lane++) x[lane] = BY_TYPE(sqrtf, sqrt)(ABSOLUTE(x[lane]));
    return x;
#endif
}

/* One lane of multiply_add. */
SPECIALISED real multiply_add_real(real a, real b, real c)
{
#if defined(__aarch64__) || (defined(__AVX512F__) && VECTOR_BYTES == 64) ||                        \
    (defined(__FMA__) && VECTOR_BYTES == 32)
    return BY_TYPE(fmaf, fma)(a, b, c);
#else
    return a * b + c;
#endif
}

#if IS_COMPLEX
typedef BY_TYPE(float, double) _Complex scalar;
#define REAL_PART BY_TYPE(crealf, creal)
#define CONJUGATE BY_TYPE(conjf, conj)

/* x in the lanes of real parts, and -x in the others. */
SPECIALISED vector alternate(real x)
{
    return splat(x) * by_part(1, -1);
}

/* |re| + |im|, as LAPACK measures pivots, once both are multiplied by `scale`. */
SPECIALISED real size_of(scalar x, real scale)
{
    return ABSOLUTE(__real__ x * scale) + ABSOLUTE(__imag__ x * scale);
}

SPECIALISED vector sizes_of(vector x)
{
    return absolute(x) + swap_parts(absolute(x));
}

/* rest - x y, without the search for infinities that C's own product makes. */
SPECIALISED scalar less_product(scalar rest, scalar x, scalar y)
{
    __real__ rest = multiply_add_real(__real__ x, -__real__ y, __real__ rest);
    __imag__ rest = multiply_add_real(__imag__ x, -__real__ y, __imag__ rest);
    __real__ rest = multiply_add_real(__imag__ x, __imag__ y, __real__ rest);
    __imag__ rest = multiply_add_real(__real__ x, -__imag__ y, __imag__ rest);
    return rest;
}

SPECIALISED vector less_multiple(vector rest, vector x, scalar y)
{
    return multiply_add(swap_parts(x), alternate(__imag__ y),
                        multiply_add(x, splat(-__real__ y), rest));
}

/* Both sides of a division are multiplied by a power of two that brings the divisor's larger part
 * into [1/4, 1/2), so nothing overflows unless the quotient does. That power may be out of range
 * itself, and is kept as two factors. */
typedef struct divisor {
    real coarse, fine;
    real re, im, norm; /* once scaled */
} divisor;

SPECIALISED divisor divisor_of(scalar y)
{
    const real re = ABSOLUTE(__real__ y), im = ABSOLUTE(__imag__ y), larger = re > im ? re : im;
    const real reach = BY_TYPE(0x1p32F, 0x1p64);
    divisor d = {.coarse = larger < 1 / reach ? reach : larger > reach ? 1 / reach : 1};
    const union {
        real value;
        real_bits bits;
    } near_one = {larger * d.coarse}, exponent_bits = {(real)INFINITY},
      power = {.bits = near_one.bits & exponent_bits.bits};
    d.fine = (real)0.25 / power.value;
    d.re = __real__ y * d.coarse * d.fine;
    d.im = __imag__ y * d.coarse * d.fine;
    d.norm = d.re * d.re + d.im * d.im;
    return d;
}

/* Nothing may be fused, so that y / y is exactly 1. Written on scalars, gcc 12 would fuse it. */
SPECIALISED scalar quotient(scalar x, divisor y)
{
    typedef real pair __attribute__((vector_size(2 * REAL_BYTES)));
    pair z = (pair){__real__ x, __imag__ x} * y.coarse * y.fine;
    z = (z * y.re + (pair){z[1], z[0]} * (pair){y.im, -y.im}) / y.norm;
    __real__ x = z[0], __imag__ x = z[1];
    return x;
}

SPECIALISED vector quotients(vector x, divisor y)
{
    x = x * y.coarse * y.fine;
    return (x * y.re + swap_parts(x) * alternate(y.im)) / y.norm;
}
#else
typedef real scalar;
#define REAL_PART(x) (x)
#define CONJUGATE(x) (x)

SPECIALISED real size_of(scalar x, real scale)
{
    return ABSOLUTE(x * scale);
}

SPECIALISED vector sizes_of(vector x)
{
    return absolute(x);
}

SPECIALISED scalar less_product(scalar rest, scalar x, scalar y)
{
    return multiply_add_real(x, -y, rest);
}

SPECIALISED vector less_multiple(vector rest, vector x, scalar y)
{
    return multiply_add(x, splat(-y), rest);
}

/* Never its reciprocal, which overflows if it is subnormal. */
typedef real divisor;

SPECIALISED divisor divisor_of(scalar y)
{
    return y;
}

SPECIALISED scalar quotient(scalar x, divisor y)
{
    return x / y;
}

SPECIALISED vector quotients(vector x, divisor y)
{
    return x / y;
}
#endif

SPECIALISED vector load_packet(const scalar *from)
{
    return load((const char *)from);
}

SPECIALISED void store_packet(scalar *to, vector value)
{
    store((char *)to, value);
}

SPECIALISED scalar *element(cpu_matrix matrix, int64_t row, int64_t column)
{
    return (scalar *)cpu_matrix_from(matrix, row, column).data;
}

#endif
