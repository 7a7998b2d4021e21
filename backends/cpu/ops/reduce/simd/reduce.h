/* The kernels of reductions, for a file that defines the table's NAME, and the type PART of
 * PART_BITS. A float has FRACTION_BITS, and is half an item if IS_COMPLEX. An integer has the
 * X86_SUFFIX of its intrinsics, and i64 HAS_ARITHMETIC for u64 too. */
#include "ops/reduce/simd/terms.h"

typedef struct recipe {
    gpumat_join join;
    gpumat_term term;
} recipe;

/* A series of vectors of terms, of which so many bytes exist. */
typedef struct source {
    const char *x, *y;
    int64_t x_step, y_step, bytes;
} source;

SPECIALISED vector load_some(const char *from, int64_t bytes)
{
    return (vector)load_up_to(from, bytes, ITEM_BYTES);
}

SPECIALISED source moved(source from, int64_t bytes)
{
    from.x += bytes, from.y += bytes;
    return from;
}

SPECIALISED vector term_at(source from, int64_t i, recipe r)
{
    const vector x = load_some(from.x + i * from.x_step, from.bytes);
    return term_of(
        x, r.term < GPUMAT_TERM_DISTANCE ? x : load_some(from.y + i * from.y_step, from.bytes),
        r.term);
}

SPECIALISED vector join_four(source from, int64_t i, recipe r)
{
    return joined(joined(term_at(from, i, r), term_at(from, i + 1, r), r.join),
                  joined(term_at(from, i + 2, r), term_at(from, i + 3, r), r.join), r.join);
}

SPECIALISED vector join_eight(source from, int64_t i, recipe r)
{
    return joined(join_four(from, i, r), join_four(from, i + 4, r), r.join);
}

/* Joining four at a time keeps the chain of roundings, and of latencies, short. */
SPECIALISED vector reduce_vectors(source from, int64_t count, recipe r)
{
    vector result = term_at(from, 0, r);
    int64_t done = 1;
    for (; done + 4 <= count; done += 4) result = joined(result, join_four(from, done, r), r.join);
    for (; done < count; done++) result = joined(result, term_at(from, done, r), r.join);
    return result;
}

/* ---- Rows ---- */

/* Reads a long row as four streams, or each of two rows as two, which keep more of memory's
 * bandwidth busy than one does. */
SPECIALISED vector reduce_row(source from, int64_t count, recipe r)
{
    enum { GROUP = 8, CHAIN = 16 };
    const int64_t adjacent = r.term < GPUMAT_TERM_DISTANCE ? 2 : 4,
                  step_bytes = adjacent * VECTOR_BYTES;
    const int64_t apart_bytes = count / (GROUP * CHAIN) * CHAIN * step_bytes;
    const int64_t rest = count % (GROUP * CHAIN);
    vector result = {0};
    if (rest > 0) result = reduce_vectors(moved(from, (count - rest) * VECTOR_BYTES), rest, r);

    source streams = from;
    streams.x_step = streams.y_step = apart_bytes;
    for (int64_t at = 0; at < apart_bytes; at += CHAIN * step_bytes) {
        vector chain = {0};
#pragma GCC unroll 1
        for (int64_t i = 0; i < CHAIN; i++) {
            const source first = moved(adjacent == 2 ? streams : from, at + i * step_bytes);
            const source second = moved(first, adjacent == 2 ? VECTOR_BYTES : apart_bytes);
            const vector group = joined(join_four(first, 0, r), join_four(second, 0, r), r.join);
            chain = i == 0 ? group : joined(chain, group, r.join);
        }
        result = at == 0 && rest == 0 ? chain : joined(result, chain, r.join);
    }
    return result;
}

/* Something that joining with changes nothing, given one of the terms. */
SPECIALISED vector neutral(vector terms, gpumat_join join)
{
    if (join == GPUMAT_JOIN_ADD) return -(vector){0};
    return join == GPUMAT_JOIN_MULTIPLY ? one() : terms[0] - (vector){0};
}

SPECIALISED void store_joined_lanes(char *out, vector lanes, gpumat_join join)
{
    UNROLLED
    for (int bytes = ITEM_BYTES; bytes < VECTOR_BYTES; bytes *= 2)
        lanes = joined(lanes, neighbours(lanes, bytes), join);
    memcpy(out, &lanes, ITEM_BYTES);
}

SPECIALISED void rows_by(char *out, const cpu_block *x, const cpu_block *y, recipe r)
{
    const int64_t vectors = x->columns / LANES, rest_bytes = x->columns % LANES * ITEM_BYTES;
    const mask exists = (mask)leading_bytes(rest_bytes);
    for (int64_t row = 0; row < x->rows; row++) {
        source from = {x->data + row * x->pitch_bytes, y->data + row * y->pitch_bytes, VECTOR_BYTES,
                       VECTOR_BYTES, VECTOR_BYTES};
        vector result = reduce_row(from, vectors, r);
        if (rest_bytes > 0) {
            /* AVX2 has no masked load of narrow items, so those run on into the next rows. */
            const bool runs_on = ITEM_BYTES < 4 && x->pitch_bytes == x->columns * ITEM_BYTES &&
                                 (x->rows - 1 - row) * x->pitch_bytes >= VECTOR_BYTES;
            from.bytes = runs_on ? VECTOR_BYTES : rest_bytes;
            vector last = term_at(from, vectors, r);
            last = choose(exists, last, neutral(last, r.join));
            result = vectors == 0 ? last : joined(result, last, r.join);
        }
        store_joined_lanes(out + row * ITEM_BYTES, result, r.join);
    }
}

/* ---- Columns ---- */

/* Takes eight rows at a time, which are as many streams as the processor follows well. */
SPECIALISED void columns_by(char *out, const cpu_block *x, const cpu_block *y, recipe r)
{
    const int64_t bytes = x->columns * ITEM_BYTES,
                  whole_bytes = bytes / VECTOR_BYTES * VECTOR_BYTES;
    source from = {x->data, y->data, x->pitch_bytes, y->pitch_bytes, VECTOR_BYTES};
    for (int64_t row = 0; row < x->rows && whole_bytes > 0; row += 8) {
        const int64_t rows = cpu_min(8, x->rows - row);
        from.x = x->data + row * from.x_step, from.y = y->data + row * from.y_step;
        for (int64_t at = 0; at < whole_bytes; at += VECTOR_BYTES) {
            const source here = moved(from, at);
            vector result = rows == 8 ? join_eight(here, 0, r) : term_at(here, 0, r);
            for (int64_t i = 1; rows < 8 && i < rows; i++)
                result = joined(result, term_at(here, i, r), r.join);
            if (row > 0) result = joined(load(out + at), result, r.join);
            memcpy(out + at, &result, sizeof result);
        }
    }
    if (whole_bytes == bytes) return;
    from.x = x->data + whole_bytes, from.y = y->data + whole_bytes,
    from.bytes = bytes % VECTOR_BYTES;
    store_leading(out + whole_bytes, from.bytes, (gm_vu64)reduce_vectors(from, x->rows, r));
}

/* ---- The table ---- */

#if defined(IS_COMPLEX)
#define HAS_ORDER 0
#define compare NULL
#define search_rows NULL
#define locate_in_columns NULL
#else
#define HAS_ORDER 1
#include "ops/reduce/simd/search.h"
#endif

#if defined(FRACTION_BITS) && !defined(IS_COMPLEX)
#include "ops/reduce/simd/split.h"
#else
#define multiply_split NULL
#endif

#define FOR_RECIPE(body, JOIN, TERM)                                                               \
    if (method->join == GPUMAT_JOIN_##JOIN && method->term == GPUMAT_TERM_##TERM) {                \
        body(out, x, y, (recipe){GPUMAT_JOIN_##JOIN, GPUMAT_TERM_##TERM});                         \
        return;                                                                                    \
    }

#if defined(FRACTION_BITS)
#define FOR_ARITHMETIC(body, sum)                                                                  \
    FOR_RECIPE(body, ADD, PLAIN)                                                                   \
    FOR_RECIPE(body, ADD, SQUARE)                                                                  \
    FOR_RECIPE(body, ADD, DISTANCE)                                                                \
    FOR_RECIPE(body, ADD, PRODUCT)                                                                 \
    FOR_RECIPE(body, MULTIPLY, PLAIN)                                                              \
    body(out, x, y, (recipe){method->join, method->term});
#elif PART_BITS == 64 && defined(HAS_ARITHMETIC)
#define FOR_ARITHMETIC(body, sum)                                                                  \
    FOR_RECIPE(body, ADD, PLAIN)                                                                   \
    FOR_RECIPE(body, ADD, PRODUCT)                                                                 \
    body(out, x, y, (recipe){method->join, method->term});
#elif PART_BITS == 64
#define FOR_ARITHMETIC(body, sum)
#else
#include "ops/reduce/simd/sums.h"
#define FOR_ARITHMETIC(body, sum) sum(out, x);
#endif

#define DEFINE_KERNEL(name, body, sum)                                                             \
    static void name(void *out, const cpu_block *x, const cpu_block *y,                            \
                     const gpumat_fold_method *method)                                             \
    {                                                                                              \
        if (HAS_ORDER) {                                                                           \
            FOR_RECIPE(body, MIN, PLAIN)                                                           \
            FOR_RECIPE(body, MAX, PLAIN)                                                           \
        }                                                                                          \
        FOR_ARITHMETIC(body, sum)                                                                  \
    }

DEFINE_KERNEL(reduce_rows, rows_by, sum_rows)
DEFINE_KERNEL(reduce_columns, columns_by, sum_columns)

const cpu_reduce_kernels NAME = {reduce_rows, reduce_columns,    compare,
                                 search_rows, locate_in_columns, multiply_split};
