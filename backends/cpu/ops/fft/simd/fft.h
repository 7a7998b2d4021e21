/* The FFT's work point by point, and the table of all, for a file that defines REAL_BITS. */
#include "ops/fft/simd/moves.h"
#include "ops/fft/simd/passes.h"
#include "ops/fft/simd/short.h"

/* One number takes the same arithmetic as a vector of them. */
SPECIALISED point load_numbers(const char *first, bool is_whole)
{
    return is_whole ? load(first) : (point){((const real *)first)[0], ((const real *)first)[1]};
}

SPECIALISED void store_numbers(char *first, point value, bool is_whole)
{
    memcpy(first, &value, is_whole ? POINT_BYTES : ITEM_BYTES);
}

SPECIALISED void multiply_at(cpu_fft_lines to, cpu_fft_lines from, const char *table, real scale,
                             int64_t k, bool is_whole)
{
    const point value = load_numbers(from.data + k * from.point_bytes, is_whole);
    const point product =
        times(value * by_part(1, (real)from.sign), load_numbers(table + k * ITEM_BYTES, is_whole));
    store_numbers(to.data + k * to.point_bytes, product * by_part(scale, scale * (real)to.sign),
                  is_whole);
}

static void multiply(const cpu_fft_lines *to, const cpu_fft_lines *from, const char *table,
                     double scale, int64_t begin, int64_t end)
{
    const cpu_fft_lines target = *to, source = *from;
    int64_t k = begin;
    if (target.point_bytes == ITEM_BYTES && source.point_bytes == ITEM_BYTES)
        for (; k + PAIRS <= end; k += PAIRS)
            multiply_at(target, source, table, (real)scale, k, true);
    for (; k < end; k++) multiply_at(target, source, table, (real)scale, k, false);
}

/* ---- Real lines ---- */

/* Points k and half - k. */
typedef struct mirrored {
    point near, far;
} mirrored;

SPECIALISED mirrored untangled(point near, point far, vector turn_re, vector turn_im)
{
    const point even = multiply_add(far, by_part(1, -1), near);
    const point odd = times_parts(multiply_add(far, by_part(-1, 1), near), turn_re, turn_im);
    return (mirrored){even + odd, conjugate(even - odd)};
}

/* The first and last points of the spectrum are real, and share one of the transform. */
SPECIALISED mirrored untangled_ends(point first, point last, bool is_back)
{
    const vector a = SHUFFLE(first, first, ONE_PART, 0), zero = {0};
    const vector b =
        is_back ? SHUFFLE(last, last, ONE_PART, 0) : SHUFFLE(first, first, ONE_PART, 1);
    if (is_back) return (mirrored){SHUFFLE(a + b, a - b, BY_PARITY, 0), zero};
    return (mirrored){SHUFFLE(2 * (a + b), zero, BY_PARITY, 0),
                      SHUFFLE(2 * (a - b), zero, BY_PARITY, 0)};
}

static void untangle_bundle(char *to, const char *from, const int32_t *order, const char *turns,
                            bool is_back, int64_t half)
{
    const vector sign = by_part(1, is_back ? -1 : 1);
    const mirrored ends =
        untangled_ends(load(from), load(from + (is_back ? half * POINT_BYTES : 0)), is_back);
    store(to, ends.near * sign);
    if (!is_back) store(to + half * POINT_BYTES, ends.far);
    for (int64_t k = 1; 2 * k <= half; k++) {
        const mirrored both = untangled(load(from + order[k] * (int64_t)POINT_BYTES),
                                        load(from + order[half - k] * (int64_t)POINT_BYTES),
                                        broadcast(turns + k * ITEM_BYTES),
                                        broadcast(turns + k * ITEM_BYTES + REAL_BYTES));
        store(to + (half - k) * POINT_BYTES, both.far * sign);
        store(to + k * POINT_BYTES, both.near * sign);
    }
}

SPECIALISED mirrored untangle_at(const char *from, const char *turns, int64_t half, int64_t k,
                                 bool is_whole)
{
    const point far = is_whole ? reversed(load(from + (half - k - PAIRS + 1) * ITEM_BYTES))
                               : load_numbers(from + (half - k) * ITEM_BYTES, false);
    const point turn = load_numbers(turns + k * ITEM_BYTES, is_whole);
    return untangled(load_numbers(from + k * ITEM_BYTES, is_whole), far,
                     SHUFFLE(turn, turn, ONE_PART, 0), SHUFFLE(turn, turn, ONE_PART, 1));
}

SPECIALISED void store_mirrored(char *to, mirrored both, int64_t half, int64_t k, bool is_whole)
{
    store_numbers(to + (half - k - (is_whole ? PAIRS - 1 : 0)) * ITEM_BYTES,
                  is_whole ? reversed(both.far) : both.far, is_whole);
    store_numbers(to + k * ITEM_BYTES, both.near, is_whole);
}

static void untangle(char *to, const char *from, const char *turns, bool is_back, int64_t half,
                     int64_t begin, int64_t end)
{
    if (begin == 0) {
        const mirrored ends =
            untangled_ends(load_numbers(from, false),
                           load_numbers(from + (is_back ? half * ITEM_BYTES : 0), false), is_back);
        store_numbers(to, ends.near, false);
        if (!is_back) store_numbers(to + half * ITEM_BYTES, ends.far, false);
    }
    int64_t k = cpu_max(begin, 1);
    if (end - k < PAIRS) {
        for (; k < end; k++)
            store_mirrored(to, untangle_at(from, turns, half, k, false), half, k, false);
        return;
    }
    /* The last vector may overlap the one before it, so it is read first and written last. */
    const mirrored last = untangle_at(from, turns, half, end - PAIRS, true);
    for (; k + PAIRS < end; k += PAIRS)
        store_mirrored(to, untangle_at(from, turns, half, k, true), half, k, true);
    store_mirrored(to, last, half, end - PAIRS, true);
}

const cpu_fft_kernels BY_TYPE(SIMD(cpu_fft_f32),
                              SIMD(cpu_fft_f64)) = {.item_bytes = ITEM_BYTES,
                                                    .lanes = PAIRS,
                                                    .gather = gather,
                                                    .scatter = scatter,
                                                    .pass = run_pass,
                                                    .modulate = modulate,
                                                    .untangle_bundle = untangle_bundle,
                                                    .transform_short = transform_short,
                                                    .split = split,
                                                    .merge = merge,
                                                    .multiply = multiply,
                                                    .untangle = untangle};
