/* Lines so short that a bundle of them is one butterfly, and never leaves the registers. */
#include "ops/fft/simd/butterflies.h"

/* Where the length fills no square, the last one overlaps the one before it, or is masked. */
SPECIALISED void transform_bundle(cpu_fft_lines to, cpu_fft_lines from, const char *roots,
                                  const vector *scale, int64_t length)
{
    point x[MAX_RADIX], square[PAIRS];
    UNROLLED
    for (int64_t run = 0; run < length; run += PAIRS) {
        const int64_t first = cpu_max(cpu_min(run, length - PAIRS), 0);
        const char *line = from.data + first * ITEM_BYTES;
        UNROLLED
        for (int i = 0; i < PAIRS; i++, line += from.line_bytes)
            square[i] = length < PAIRS ? load_first(line, 2 * length) : load(line);
        transpose_pairs(square);
        UNROLLED
        for (int i = 0; i < PAIRS; i++)
            if (first + i >= run) x[first + i] = square[i];
    }
    if (from.sign < 0) {
        UNROLLED
        for (int i = 0; i < length; i++) x[i] = conjugate(x[i]);
    }
    butterfly(x, length, roots);
    if (scale) {
        UNROLLED
        for (int i = 0; i < length; i++) x[i] *= *scale;
    }
    UNROLLED
    for (int64_t run = 0; run < length; run += PAIRS) {
        const int64_t first = cpu_max(cpu_min(run, length - PAIRS), 0);
        UNROLLED
        for (int i = 0; i < PAIRS; i++) square[i] = x[cpu_min(first + i, length - 1)];
        transpose_pairs(square);
        char *line = to.data + first * ITEM_BYTES;
        UNROLLED
        for (int i = 0; i < PAIRS; i++, line += to.line_bytes)
            if (length < PAIRS)
                store_first(line, square[i], 2 * length);
            else
                store(line, square[i]);
    }
}

SPECIALISED void transform_short_of(cpu_fft_lines to, cpu_fft_lines from, int64_t count,
                                    const char *roots, double scale, cpu_fft_ahead ahead,
                                    int64_t length)
{
    const vector factor = by_part((real)scale, (real)(scale * to.sign));
    const bool scales = scale != 1 || to.sign < 0;
    to.line_bytes = from.line_bytes = length * ITEM_BYTES;
    for (; count > 0; count -= PAIRS) {
        fetch(&ahead, length);
        transform_bundle(to, from, roots, scales ? &factor : NULL, length);
        from.data += length * POINT_BYTES, to.data += length * POINT_BYTES;
    }
}

static void transform_short(const cpu_fft_lines *to, const cpu_fft_lines *from, int64_t count,
                            const cpu_fft_pass *pass, double scale, cpu_fft_ahead *ahead)
{
    switch (pass->radix) {
#define SHORT_CASE(radix)                                                                          \
    case radix: transform_short_of(*to, *from, count, pass->roots, scale, *ahead, radix); break;
        FOR_UNROLLED_RADICES(SHORT_CASE)
    }
}
