/* A map's operations on whole complex numbers, for a file that defines REAL_BITS. */
#include "ops/map/simd/loops.h"
#include "simd/shuffle.h"

#define PART(j, part) (2 * (j) + (part))
#define ZIP(j, half) ((j) / 2 + (j) % 2 * LANES + (half)*LANES / 2)
#define REPEAT(j, part) ((j) / 2 * 2 + (part))
#define ALTERNATE(j, unused) ((j) + (j) % 2 * LANES)

DEFINE_ON_VECTORS(real_part, real, , SHUFFLE(x[2 * i], x[2 * i + 1], PART, 0))
DEFINE_ON_VECTORS(imaginary_part, real, , SHUFFLE(x[2 * i], x[2 * i + 1], PART, 1))

KERNEL(join)
{
    (void)c;
    for (int64_t at = 0; at < count * REAL_BYTES; at += VECTOR_BYTES) {
        const vector x = load((const char *)a + at), y = load((const char *)b + at);
        store((char *)out + 2 * at, SHUFFLE(x, y, ZIP, 0));
        store((char *)out + 2 * at + VECTOR_BYTES, SHUFFLE(x, y, ZIP, 1));
    }
}

/* Rounds as the expression of the parts does. */
SPECIALISED vector product(vector x, vector y)
{
    const vector straight = SHUFFLE(x, x, REPEAT, 0) * y;
    const vector crossed = SHUFFLE(x, x, REPEAT, 1) * SHUFFLE(y, y, OTHER_PART, 0);
    return SHUFFLE(straight - crossed, straight + crossed, ALTERNATE, 0);
}

DEFINE_ON_VECTORS(conjugate, real, count *= 2, SHUFFLE(x[i], -x[i], ALTERNATE, 0))
DEFINE_ON_VECTORS(add, real, count *= 2, x[i] + y[i])
DEFINE_ON_VECTORS(subtract, real, count *= 2, x[i] - y[i])
DEFINE_ON_VECTORS(multiply, real, count *= 2, product(x[i], y[i]))

const cpu_map_complex_kernels BY_TYPE(SIMD(cpu_map_complex64), SIMD(cpu_map_complex128)) = {
    {real_part, imaginary_part}, join, conjugate, add, subtract, multiply};
