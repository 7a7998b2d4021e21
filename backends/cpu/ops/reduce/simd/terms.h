/* Making and joining vectors of terms; see reduce.h. */
#include "ops/reduce/kernels.h"
#include "simd/extremes.h"
#include "simd/leading.h"

#define JOIN_NAMES(first, second, third) first##second##third
#define NAMED(first, second, third) JOIN_NAMES(first, second, third)

typedef PART part;
typedef PART vector __attribute__((vector_size(VECTOR_BYTES)));
typedef NAMED(int, PART_BITS, _t) bits;
typedef bits mask __attribute__((vector_size(VECTOR_BYTES)));
#if defined(FRACTION_BITS)
typedef vector arithmetic;
#else
typedef NAMED(uint, PART_BITS, _t) arithmetic
    __attribute__((vector_size(VECTOR_BYTES))); /* wraps */
#endif

#if defined(IS_COMPLEX)
enum { ITEM_BYTES = 2 * sizeof(part) };
#else
enum { ITEM_BYTES = sizeof(part) };
#endif
enum { LANES = VECTOR_BYTES / ITEM_BYTES };

SPECIALISED vector load(const char *from)
{
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED vector choose(mask where, vector then, vector otherwise)
{
    return (vector)(((mask)then & where) | ((mask)otherwise & ~where));
}

/* Exchanges each run of 8 bytes or more with its neighbour. */
#if VECTOR_BYTES == 64
#define NEIGHBOURS(words)                                                                          \
    0 ^ (words), 1 ^ (words), 2 ^ (words), 3 ^ (words), 4 ^ (words), 5 ^ (words), 6 ^ (words),     \
        7 ^ (words)
#elif VECTOR_BYTES == 32
#define NEIGHBOURS(words) 0 ^ (words) % 4, 1 ^ (words) % 4, 2 ^ (words) % 4, 3 ^ (words) % 4
#else
#define NEIGHBOURS(words) 0 ^ (words) % 2, 1 ^ (words) % 2
#endif
#if defined(__clang__)
#define EXCHANGE(x, words) __builtin_shufflevector(x, x, NEIGHBOURS(words))
#else
#define EXCHANGE(x, words) __builtin_shuffle(x, (gm_vu64){NEIGHBOURS(words)})
#endif

/* Brings to the start of the vector what lies so many bytes on. From 4 up, it exchanges them. */
SPECIALISED vector neighbours(vector value, int bytes)
{
    const gm_vu64 x = (gm_vu64)value;
    switch (bytes) {
    case 32: return (vector)EXCHANGE(x, 4);
    case 16: return (vector)EXCHANGE(x, 2);
    case 8: return (vector)EXCHANGE(x, 1);
    default: return (vector)(x >> 8 * bytes | x << (64 - 8 * bytes));
    }
}

#if defined(IS_COMPLEX)
SPECIALISED mask real_lanes(void)
{
    mask lanes = {0};
    for (int lane = 0; lane < LANES; lane++) lanes[2 * lane] = -1;
    return lanes;
}

/* Gives each lane one part of its number: 0 or 1, or with `swaps` the other part than its own. */
SPECIALISED vector pick_parts(vector z, int which, bool swaps)
{
    mask sources = {0};
    UNROLLED
    for (int lane = 0; lane < 2 * LANES; lane++)
        sources[lane] = swaps ? lane ^ 1 : lane / 2 * 2 + which;
#if defined(__clang__)
    vector picked = z;
    UNROLLED
    for (int lane = 0; lane < 2 * LANES; lane++) picked[lane] = z[sources[lane]];
    return picked;
#else
    return __builtin_shuffle(z, sources);
#endif
}

SPECIALISED vector swap_parts(vector z)
{
    return pick_parts(z, 0, true);
}

/* Each lane computes only what it keeps, so that no other raises a flag. */
SPECIALISED vector multiply(vector a, vector b)
{
    const mask signs = real_lanes() & (mask)(-(vector){0});
    const vector imaginaries = (vector)((mask)pick_parts(a, 1, false) ^ signs);
    return pick_parts(a, 0, false) * b + imaginaries * swap_parts(b);
}

SPECIALISED vector square(vector z)
{
    return (vector)((mask)(z * z + swap_parts(z * z)) & real_lanes());
}

SPECIALISED vector one(void)
{
    return (vector)((mask)((vector){0} + 1) & real_lanes());
}
#else
SPECIALISED vector multiply(vector a, vector b)
{
    return (vector)((arithmetic)a * (arithmetic)b);
}

SPECIALISED vector square(vector x)
{
    return multiply(x, x);
}

SPECIALISED vector one(void)
{
    return (vector){0} + 1;
}
#endif

/* Of two equals, the first. */
SPECIALISED vector extreme(vector a, vector b, bool is_least)
{
#if defined(FRACTION_BITS)
    return is_least ? NAMED(minimum, _f, PART_BITS)(b, a) : NAMED(maximum, _f, PART_BITS)(b, a);
#elif defined(__AVX512F__) && VECTOR_BYTES == 64
    return (vector)(is_least ? NAMED(_mm512, _min_, X86_SUFFIX)((__m512i)a, (__m512i)b)
                             : NAMED(_mm512, _max_, X86_SUFFIX)((__m512i)a, (__m512i)b));
#elif defined(__AVX2__) && VECTOR_BYTES == 32 && PART_BITS < 64
    return (vector)(is_least ? NAMED(_mm256, _min_, X86_SUFFIX)((__m256i)a, (__m256i)b)
                             : NAMED(_mm256, _max_, X86_SUFFIX)((__m256i)a, (__m256i)b));
#else
    return choose((mask)(is_least ? b < a : b > a), b, a);
#endif
}

SPECIALISED vector joined(vector a, vector b, gpumat_join join)
{
    if (join == GPUMAT_JOIN_ADD) return (vector)((arithmetic)a + (arithmetic)b);
    if (join == GPUMAT_JOIN_MULTIPLY) return multiply(a, b);
    return extreme(a, b, join == GPUMAT_JOIN_MIN);
}

SPECIALISED vector term_of(vector x, vector y, gpumat_term term)
{
    switch (term) {
    case GPUMAT_TERM_PLAIN: return x;
    case GPUMAT_TERM_NONZERO: return (vector)((mask)(x != 0) & (mask)one());
    case GPUMAT_TERM_SQUARE: return square(x);
    case GPUMAT_TERM_DISTANCE: return square((vector)((arithmetic)x - (arithmetic)y));
    default: return multiply(x, y);
    }
}
