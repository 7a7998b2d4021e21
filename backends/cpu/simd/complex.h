/* Vectors of real.h that hold complex numbers as memory does: each real part, then its imaginary.
 */
#ifndef GPUMAT_CPU_SIMD_COMPLEX_H
#define GPUMAT_CPU_SIMD_COMPLEX_H

#include "simd/shuffle.h"

/* A SOURCE that takes real parts from the first vector, and imaginary ones from the second. */
#define BY_PARITY(j, unused) ((j) % 2 * LANES + (j))

SPECIALISED vector splat(real x)
{
    return broadcast((const char *)&x);
}

/* The same number in every pair of lanes. */
SPECIALISED vector by_part(real re, real im)
{
    return SHUFFLE(splat(re), splat(im), BY_PARITY, 0);
}

SPECIALISED vector swap_parts(vector x)
{
    return SHUFFLE(x, x, OTHER_PART, 0);
}

#endif
