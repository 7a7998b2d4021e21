/* Two rows of sums are made together, so that a load serves both. */
#include "ops/filter/kernels.h"
#include "simd/real.h"

enum { MOST_VECTORS = 4 };

SPECIALISED void add_scaled(vector *sums, const char *tap, const char *from, int vectors)
{
    const vector weight = broadcast(tap);
    UNROLLED
    for (int64_t i = 0; i < vectors; i++)
        sums[i] = multiply_add(weight, load(from + i * VECTOR_BYTES), sums[i]);
}

SPECIALISED void put(char *to, const vector *sums, bool accumulates, int vectors)
{
    UNROLLED
    for (int i = 0; i < vectors; i++, to += VECTOR_BYTES)
        store(to, accumulates ? load(to) + sums[i] : sums[i]);
}

SPECIALISED void correlate_block(const cpu_correlation *c, int64_t at_bytes, bool is_pair,
                                 int vectors)
{
    vector upper[MOST_VECTORS], lower[MOST_VECTORS];
    UNROLLED
    for (int i = 0; i < vectors; i++) upper[i] = lower[i] = (vector){0};
    const char *tap = c->taps;
    for (int64_t x = 0, byte = at_bytes; x < c->across; x++, byte += c->step * REAL_BYTES) {
        add_scaled(upper, tap, c->rows[0] + byte, vectors);
        for (int64_t y = 1; y < c->down; y++, tap += REAL_BYTES) {
            add_scaled(upper, tap + REAL_BYTES, c->rows[y] + byte, vectors);
            if (is_pair) add_scaled(lower, tap, c->rows[y] + byte, vectors);
        }
        if (is_pair) add_scaled(lower, tap, c->rows[c->down] + byte, vectors);
        tap += REAL_BYTES;
    }
    put(c->sums[0] + at_bytes, upper, c->accumulates, vectors);
    if (is_pair) put(c->sums[1] + at_bytes, lower, c->accumulates, vectors);
}

SPECIALISED void correlate_rows(cpu_correlation c, bool is_pair)
{
    int64_t at = 0;
    for (; c.count - at > (MOST_VECTORS - 1) * LANES; at += (int64_t)MOST_VECTORS * LANES)
        correlate_block(&c, at * REAL_BYTES, is_pair, MOST_VECTORS);
    for (; at < c.count; at += LANES) correlate_block(&c, at * REAL_BYTES, is_pair, 1);
}

static void correlate(const cpu_correlation *c)
{
    if (c->sums[1])
        correlate_rows(*c, true);
    else
        correlate_rows(*c, false);
}

static void fill(char *reals, double value, int64_t count)
{
    for (int64_t i = 0; i < count; i++) ((real *)reals)[i] = (real)value;
}

static void round_reals(char *reals, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((real *)reals)[i] = BY_TYPE(__builtin_rintf, __builtin_rint)(((real *)reals)[i]);
}

const cpu_filter_kernels SIMD(BY_TYPE(cpu_filter_f32, cpu_filter_f64)) = {REAL_BYTES, correlate,
                                                                          fill, round_reals};
