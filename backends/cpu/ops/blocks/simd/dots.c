/* Multiplying bytes with one instruction for four. It is not part of any set, so it is written as
 * assembly, and the route asks the processor before using it. */
#include "ops/blocks/simd/unpack.h"

#if (defined(__AVX512F__) && VECTOR_BYTES == 64) || defined(__aarch64__)

enum { VECTORS = 2 };

#if defined(__aarch64__)
#define NAME "dot products"

SPECIALISED int offset_of(gpumat_block_traits traits)
{
    return (void)traits, 0;
}

SPECIALISED integers add_dots(integers sums, words codes, words a)
{
    __asm__(".arch armv8.2-a+dotprod\nsdot %0.4s, %1.16b, %2.16b"
            : "+w"(sums)
            : "w"(codes), "w"(a));
    return sums;
}
#else
#define NAME "VNNI"

/* One factor must be unsigned. */
SPECIALISED int offset_of(gpumat_block_traits traits)
{
    return traits.bits == 8 ? 128 : 0;
}

SPECIALISED integers add_dots(integers sums, words codes, words a)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(codes), "v"(a));
    return sums;
}
#endif

SPECIALISED void add_products(gpumat_block_traits traits, integers sums[VECTORS],
                              words codes[VECTORS][QUADS], const int8_t *a, int first, int count)
{
    (void)traits;
    UNROLLED
    for (int quad = first; quad < first + count; quad++) {
        const words own = read_quad(a, quad);
        UNROLLED
        for (int v = 0; v < VECTORS; v++) sums[v] = add_dots(sums[v], codes[v][quad], own);
    }
}

#include "ops/blocks/simd/bytes.h"

const cpu_byte_kernels SIMD(cpu_bytes_by_dots) = {"simd, 8 bits with " NAME, round_row, multiply};
#else
const cpu_byte_kernels SIMD(cpu_bytes_by_dots) = {0};
#endif
