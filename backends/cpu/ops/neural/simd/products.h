/* Attention's two products, for a panel of queries and a block of the cache. Neither packs the
 * cache or turns it. Scores and weights lie by key, with `pitch` places for the panel's rows.
 *
 * A wide panel has a lane for each row, and its queries and sums lie as the scores do. A narrow one
 * has its vectors along a key or a value, and a pitch that divides the lanes. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_PRODUCTS_H
#define GPUMAT_CPU_NEURAL_SIMD_PRODUCTS_H

#include "ops/neural/simd/lines.h"

/* The sums take three quarters of the vector registers, of which there are 16 or 32. */
#if VECTOR_BYTES == 64 || defined(__aarch64__)
#define MOST_VECTORS 4
#else
#define MOST_VECTORS 2
#endif

enum {
    KEY_BLOCK = 64,
    STRIP = 6, /* of a wide product's lines, computed together */
    WIDE_ROWS = MOST_VECTORS * LANES,
    NARROW_ROWS = LANES < 4 ? LANES : 4
};

/* ---- Wide panels ---- */

/* c(i, row) = sum over k of a(i, k) b(k, row), plus c(i, row) factors(row) if there are any. */
typedef struct wide_product {
    real *c; /* with room for a last whole strip */
    const real *a, *b, *factors;
    int64_t a_line_step, a_depth_step;
    int64_t lines, depth, pitch;
} wide_product;

SPECIALISED void multiply_strip(const wide_product *p, int64_t first, int64_t lines,
                                int64_t vectors)
{
    const real *a[STRIP], *b = p->b;
    vector sums[STRIP][MOST_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < lines; i++) {
        a[i] = p->a + cpu_min(first + i, p->lines - 1) * p->a_line_step;
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) sums[i][v] = all(0);
    }
    const int64_t step = p->a_depth_step, end = p->depth * step;
    for (int64_t k = 0; k != end; k += step, b += vectors * LANES) {
        UNROLLED
        for (int64_t i = 0; i < lines; i++) {
            UNROLLED
            for (int64_t v = 0; v < vectors; v++)
                sums[i][v] = multiply_add(all(a[i][k]), at(b, v * LANES), sums[i][v]);
        }
    }
    real *const c = p->c + first * vectors * LANES;
    const real *const factors = p->factors;
    UNROLLED
    for (int64_t i = 0; i < lines; i++) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            const int64_t place = (i * vectors + v) * LANES;
            put(c, place,
                factors ? multiply_add(at(c, place), at(factors, v * LANES), sums[i][v])
                        : sums[i][v]);
        }
    }
}

SPECIALISED void multiply_strips(const wide_product *p, int64_t vectors)
{
    enum { LAST_STRIP = 4 };
    int64_t first = 0;
    for (; p->lines - first > LAST_STRIP; first += STRIP) multiply_strip(p, first, STRIP, vectors);
    if (first < p->lines) multiply_strip(p, first, LAST_STRIP, vectors);
}

__attribute__((noinline)) static void multiply_wide(const wide_product *p)
{
    switch (p->pitch / LANES) {
    case 1: multiply_strips(p, 1); break;
#if MOST_VECTORS == 4
    case 2: multiply_strips(p, 2); break;
    case 3: multiply_strips(p, 3); break;
#endif
    default: multiply_strips(p, MOST_VECTORS); break;
    }
}

/* The same sums, but for the terms whose b is negative. */
static void multiply_wide_with_care(const wide_product *p)
{
    for (int64_t i = 0; i < p->lines; i++)
        for (int64_t row = 0; row < p->pitch; row += LANES) {
            vector sum = {0};
            for (int64_t k = 0; k < p->depth; k++) {
                const vector a = all(p->a[i * p->a_line_step + k * p->a_depth_step]);
                const vector b = at(p->b, k * p->pitch + row);
                sum = choose(b < 0, sum, multiply_add(a, b, sum));
            }
            const int64_t place = i * p->pitch + row;
            put(p->c, place, multiply_add(at(p->c, place), at(p->factors, row), sum));
        }
}

/* ---- Narrow panels ---- */

/* Keys or values, each of whole vectors. */
typedef struct cached_block {
    const char *data;
    storage kind;
    int64_t step_bytes, count, vectors;
} cached_block;

/* Memory is the limit here, so each read asks for the same place in the next block. */
SPECIALISED vector load_cached(const char *from, int64_t index, storage kind, int64_t step_bytes)
{
    const char *place = from + index * LANES * bytes_of(kind);
    __builtin_prefetch(place + KEY_BLOCK * step_bytes);
    return load_as(kind, place);
}

SPECIALISED int64_t narrow_pitch(int64_t rows)
{
    return rows == 3 ? 4 : rows;
}

/* Halves the vectors, so that a bit of a lane's number tells which of a pair it has sums of. */
#define LOW_OF_PAIR(j, bit) ((j) & (bit) ? LANES + FLIPPED(j, bit) : (j))
#define HIGH_OF_PAIR(j, bit) ((j) & (bit) ? LANES + (j) : FLIPPED(j, bit))
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a statement */
#define JOIN_PAIRS(x, bit)                                                                         \
    UNROLLED                                                                                       \
    for (int64_t i = 0; i < LANES / 2 / (bit); i++)                                                \
    (x)[i] = SHUFFLE((x)[2 * i], (x)[2 * i + 1], LOW_OF_PAIR, bit) +                               \
             SHUFFLE((x)[2 * i], (x)[2 * i + 1], HIGH_OF_PAIR, bit)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Lane j has the sum of the lanes of x[j]. */
SPECIALISED vector sums_of_lanes(vector x[LANES])
{
    JOIN_PAIRS(x, 1);
    JOIN_PAIRS(x, 2);
    JOIN_PAIRS(x, 4);
    JOIN_PAIRS(x, 8);
    return x[0];
}

/* Fills whole vectors; past the end, the last key is read again. */
SPECIALISED void score_rows(real *scores, const real *queries, cached_block keys, int64_t rows,
                            storage kind)
{
    const int64_t pitch = narrow_pitch(rows), in_vector = LANES / pitch,
                  at_once = in_vector < 4 ? in_vector : 4;
    for (int64_t first = 0; first < keys.count; first += in_vector) {
        vector dots[LANES];
        UNROLLED
        for (int64_t i = 0; i < LANES; i++) dots[i] = all(0);
        UNROLLED
        for (int64_t some = 0; some < in_vector; some += at_once)
            for (int64_t v = 0; v < keys.vectors; v++) {
                UNROLLED
                for (int64_t key = some; key < some + at_once; key++) {
                    const char *from =
                        keys.data + cpu_min(first + key, keys.count - 1) * keys.step_bytes;
                    const vector x = load_cached(from, v, kind, keys.step_bytes);
                    UNROLLED
                    for (int64_t row = 0; row < rows; row++)
                        dots[key * pitch + row] =
                            multiply_add(x, at(queries, (row * keys.vectors + v) * LANES),
                                         dots[key * pitch + row]);
                }
            }
        put(scores, first * pitch, sums_of_lanes(dots));
    }
}

typedef struct narrow_sums {
    real *sums; /* by row */
    const real *weights, *factors;
} narrow_sums;

SPECIALISED void add_columns(narrow_sums to, cached_block values, int64_t first, int64_t vectors,
                             int64_t rows, storage kind)
{
    vector parts[NARROW_ROWS][MOST_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < rows * vectors; i++) parts[i / vectors][i % vectors] = all(0);
    const char *from = values.data + first * LANES * bytes_of(kind);
    for (int64_t key = 0; key < values.count; key++, from += values.step_bytes) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            const vector x = load_cached(from, v, kind, values.step_bytes);
            UNROLLED
            for (int64_t row = 0; row < rows; row++)
                parts[row][v] =
                    multiply_add(x, all(to.weights[key * narrow_pitch(rows) + row]), parts[row][v]);
        }
    }
    UNROLLED
    for (int64_t i = 0; i < rows * vectors; i++) {
        const int64_t row = i / vectors,
                      place = (row * values.vectors + first + i % vectors) * LANES;
        put(to.sums, place,
            multiply_add(at(to.sums, place), all(to.factors[row]), parts[row][i % vectors]));
    }
}

SPECIALISED void add_rows(narrow_sums to, cached_block values, int64_t rows, storage kind)
{
    int64_t first = 0;
    for (; first + MOST_VECTORS <= values.vectors; first += MOST_VECTORS)
        add_columns(to, values, first, MOST_VECTORS, rows, kind);
    for (; first < values.vectors; first++) add_columns(to, values, first, 1, rows, kind);
}

/* Calls a function whose last two arguments, the rows and the kind, are to be constants. */
#define FOR_KIND(function, rows, kind, ...)                                                        \
    (REAL_BITS == 64 || (kind) == AS_REAL ? function(__VA_ARGS__, rows, AS_REAL)                   \
     : (kind) == AS_F16                   ? function(__VA_ARGS__, rows, AS_F16)                    \
                                          : function(__VA_ARGS__, rows, AS_BF16))
#define FOR_ROWS_AND_KIND(function, rows, kind, ...)                                               \
    ((rows) == 1                       ? FOR_KIND(function, 1, kind, __VA_ARGS__)                  \
     : (rows) == 2 || NARROW_ROWS == 2 ? FOR_KIND(function, 2, kind, __VA_ARGS__)                  \
     : (rows) == 3                     ? FOR_KIND(function, NARROW_ROWS - 1, kind, __VA_ARGS__)    \
                                       : FOR_KIND(function, NARROW_ROWS, kind, __VA_ARGS__))

__attribute__((noinline)) static void score_narrow(real *scores, const real *queries,
                                                   cached_block keys, int64_t rows)
{
    FOR_ROWS_AND_KIND(score_rows, rows, keys.kind, scores, queries, keys);
}

__attribute__((noinline)) static void add_narrow(narrow_sums to, cached_block values, int64_t rows)
{
    FOR_ROWS_AND_KIND(add_rows, rows, values.kind, to, values);
}

/* The same sums, but for the terms whose weight is negative. */
static void add_narrow_with_care(narrow_sums to, cached_block values, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t v = 0; v < values.vectors; v++) {
            vector part = {0};
            for (int64_t key = 0; key < values.count; key++) {
                const real weight = to.weights[key * narrow_pitch(rows) + row];
                const vector x =
                    load_cached(values.data + key * values.step_bytes, v, values.kind, 0);
                if (!(weight < 0)) part = multiply_add(x, all(weight), part);
            }
            const int64_t place = (row * values.vectors + v) * LANES;
            put(to.sums, place, multiply_add(at(to.sums, place), all(to.factors[row]), part));
        }
}

#endif
