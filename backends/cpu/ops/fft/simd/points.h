/* Vectors of complex numbers, as they lie in memory, for a file that defines REAL_BITS. */
#ifndef GPUMAT_CPU_FFT_SIMD_POINTS_H
#define GPUMAT_CPU_FFT_SIMD_POINTS_H

#include "ops/fft/kernels.h"
#include "simd/complex.h"
#include "simd/partial.h"
#include "simd/transpose.h"

typedef vector point;

enum { ITEM_BYTES = 2 * REAL_BYTES, POINT_BYTES = VECTOR_BYTES, PAIRS = LANES / 2 };

/* ---- Arithmetic ---- */

/* a + i b and a - i b. */
SPECIALISED point plus_i(point a, point b)
{
    return multiply_add(swap_parts(b), by_part(-1, 1), a);
}

SPECIALISED point minus_i(point a, point b)
{
    return multiply_add(swap_parts(b), by_part(1, -1), a);
}

/* Each part of the factor is in both lanes of its pair. */
SPECIALISED point times_parts(point a, vector re, vector im)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return BY_TYPE(_mm512_fmaddsub_ps, _mm512_fmaddsub_pd)(a, re, swap_parts(a) * im);
#elif defined(__FMA__) && VECTOR_BYTES == 32
    return BY_TYPE(_mm256_fmaddsub_ps, _mm256_fmaddsub_pd)(a, re, swap_parts(a) * im);
#else
    return multiply_add(a, re, swap_parts(a) * (im * by_part(-1, 1)));
#endif
}

#define ONE_PART(j, part) ((j) / 2 * 2 + (part))

SPECIALISED point times(point a, point b)
{
    return times_parts(a, SHUFFLE(b, b, ONE_PART, 0), SHUFFLE(b, b, ONE_PART, 1));
}

/* The one number of a table multiplies every lane. */
SPECIALISED point times_entry(point a, const char *table, int64_t index)
{
    const char *number = table + index * ITEM_BYTES;
    return times_parts(a, broadcast(number), broadcast(number + REAL_BYTES));
}

SPECIALISED point conjugate(point a)
{
    return a * by_part(1, -1);
}

/* ---- Moving ---- */

#define BACKWARDS(j, last_pair) ((last_pair) - (j) / 2 * 2 + (j) % 2)

SPECIALISED point reversed(point pairs)
{
    return SHUFFLE(pairs, pairs, BACKWARDS, LANES - 2);
}

SPECIALISED void transpose_pairs(vector rows[PAIRS])
{
    transpose_vectors(rows, 2);
}

/* Fetches the share of so many vectors. */
SPECIALISED void fetch(cpu_fft_ahead *ahead, int64_t vectors)
{
    enum { AT_ONCE = 128 };
    ahead->due_bytes += vectors * ahead->step_bytes;
#pragma GCC unroll 1
    for (; ahead->fetched_bytes < ahead->due_bytes; ahead->fetched_bytes += AT_ONCE) {
        UNROLLED
        for (int byte = 0; byte < AT_ONCE; byte += 64) {
            __builtin_prefetch(ahead->source + ahead->fetched_bytes + byte, 0, 2);
            __builtin_prefetch(ahead->target + ahead->fetched_bytes + byte, 0, 2);
        }
    }
}

#endif
