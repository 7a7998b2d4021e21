/* Moving lines into bundles and out again. They go by vectors, if either the lines or their points
 * are adjacent in memory. The spare lanes of a bundle hold zeros, or copies of its last line. */
#include "ops/fft/simd/points.h"

enum { ROWS_AHEAD = 8 }; /* that are prefetched, where lines are adjacent */

/* ---- In ---- */

static void gather_adjacent(cpu_fft_bundles to, cpu_fft_lines from)
{
    const vector sign = by_part(1, (real)from.sign);
    const int64_t whole = to.count / PAIRS, rest = to.count % PAIRS;
    for (int64_t k = 0; k < to.length; k++) {
        const char *row = from.data + k * from.point_bytes;
        const char *ahead = k + ROWS_AHEAD < to.length ? row + ROWS_AHEAD * from.point_bytes : row;
        char *place = to.data + k * POINT_BYTES;
        for (int64_t b = 0; b < whole; b++, place += to.pitch_bytes) {
            __builtin_prefetch(ahead + b * POINT_BYTES);
            store(place, load(row + b * POINT_BYTES) * sign);
        }
        if (rest > 0) store(place, load_first(row + whole * POINT_BYTES, 2 * rest) * sign);
    }
}

/* A square of so many lines and points. */
SPECIALISED void gather_square(char *to, const char *from, int64_t line_bytes, double sign,
                               int64_t lines, int64_t points, bool is_whole)
{
    vector rows[PAIRS];
    UNROLLED
    for (int line = 0; line < PAIRS; line++) {
        rows[line] = is_whole ? load(from) : load_first(from, 2 * points);
        if (line + 1 < lines) from += line_bytes;
    }
    if (sign < 0) {
        UNROLLED
        for (int line = 0; line < PAIRS; line++) rows[line] = conjugate(rows[line]);
    }
    transpose_pairs(rows);
    UNROLLED
    for (int64_t k = 0; k < PAIRS; k++)
        if (k < points) store(to + k * POINT_BYTES, rows[k]);
}

static void gather_contiguous(cpu_fft_bundles to, cpu_fft_lines from, cpu_fft_ahead *ahead)
{
    cpu_fft_ahead next = *ahead;
    for (int64_t line = 0; line < to.count; line += PAIRS, to.data += to.pitch_bytes)
        for (int64_t k = 0; k < to.length; k += PAIRS) {
            char *place = to.data + k * POINT_BYTES;
            const char *first = from.data + line * from.line_bytes + k * ITEM_BYTES;
            const int64_t points = cpu_min(to.length - k, PAIRS);
            fetch(&next, points);
            if (line + PAIRS <= to.count && points == PAIRS)
                gather_square(place, first, from.line_bytes, from.sign, PAIRS, PAIRS, true);
            else
                gather_square(place, first, from.line_bytes, from.sign, to.count - line, points,
                              false);
        }
    *ahead = next;
}

static void gather_singly(cpu_fft_bundles to, cpu_fft_lines from)
{
    for (int64_t first = 0; first < to.count; first += PAIRS, to.data += to.pitch_bytes) {
        for (int64_t k = 0; k < to.length; k++) {
            const char *number = from.data + first * from.line_bytes + k * from.point_bytes;
            UNROLLED
            for (int64_t line = 0; line < PAIRS; line++) {
                memcpy(to.data + k * POINT_BYTES + line * ITEM_BYTES, number, ITEM_BYTES);
                if (first + line + 1 < to.count) number += from.line_bytes;
            }
        }
        for (int64_t k = 0; from.sign < 0 && k < to.length; k++)
            store(to.data + k * POINT_BYTES, conjugate(load(to.data + k * POINT_BYTES)));
    }
}

static void gather(const cpu_fft_bundles *to, const cpu_fft_lines *from, cpu_fft_ahead *ahead)
{
    if (from->line_bytes == ITEM_BYTES)
        gather_adjacent(*to, *from);
    else if (from->point_bytes == ITEM_BYTES)
        gather_contiguous(*to, *from, ahead);
    else
        gather_singly(*to, *from);
}

/* ---- Out ---- */

typedef struct departure {
    vector scale;
    cpu_fft_lines to;
    cpu_fft_bundles from;
    const int32_t *order;
    const char *factors;
    bool scales;
} departure;

SPECIALISED point fetched_point(const departure *d, int64_t bundle, int64_t k)
{
    return load(d->from.data + bundle * d->from.pitch_bytes + d->order[k] * (int64_t)POINT_BYTES);
}

SPECIALISED point leaving(const departure *d, int64_t bundle, int64_t k)
{
    point value = fetched_point(d, bundle, k);
    if (d->factors)
        value = times(value, load(d->factors + (bundle * d->from.length + k) * POINT_BYTES));
    return value * d->scale;
}

SPECIALISED void scatter_adjacent(departure d)
{
    const int64_t whole = d.from.count / PAIRS, rest = d.from.count % PAIRS;
    for (int64_t k = 0; k < d.from.length; k++) {
        char *row = d.to.data + k * d.to.point_bytes;
        const char *ahead =
            k + ROWS_AHEAD < d.from.length ? row + ROWS_AHEAD * d.to.point_bytes : row;
        for (int64_t b = 0; b < whole; b++) {
            __builtin_prefetch(ahead + b * POINT_BYTES, 1);
            store(row + b * POINT_BYTES, leaving(&d, b, k));
        }
        if (rest > 0) store_first(row + whole * POINT_BYTES, leaving(&d, whole, k), 2 * rest);
    }
}

SPECIALISED void scatter_square(const departure *d, int64_t bundle, int64_t k, int64_t lines,
                                int64_t points, bool is_whole)
{
    vector rows[PAIRS];
    if (is_whole && !d->factors && !d->scales) {
        UNROLLED
        for (int i = 0; i < PAIRS; i++) rows[i] = fetched_point(d, bundle, k + i);
    } else {
        UNROLLED
        for (int i = 0; i < PAIRS; i++) rows[i] = i < points ? leaving(d, bundle, k + i) : splat(0);
    }
    transpose_pairs(rows);
    char *to = d->to.data + bundle * PAIRS * d->to.line_bytes + k * ITEM_BYTES;
    UNROLLED
    for (int line = 0; line < PAIRS; line++, to += d->to.line_bytes)
        if (is_whole)
            store(to, rows[line]);
        else if (line < lines)
            store_first(to, rows[line], 2 * points);
}

SPECIALISED void scatter_contiguous(departure d, cpu_fft_ahead *ahead)
{
    cpu_fft_ahead next = *ahead;
    for (int64_t b = 0, lines = d.from.count; lines > 0; b++, lines -= PAIRS)
        for (int64_t k = 0; k < d.from.length; k += PAIRS) {
            const int64_t points = cpu_min(d.from.length - k, PAIRS);
            fetch(&next, points);
            if (lines >= PAIRS && points == PAIRS)
                scatter_square(&d, b, k, PAIRS, PAIRS, true);
            else
                scatter_square(&d, b, k, lines, points, false);
        }
    *ahead = next;
}

SPECIALISED void scatter_singly(departure d)
{
    for (int64_t b = 0, lines = d.from.count; lines > 0; b++, lines -= PAIRS)
        for (int64_t k = 0; k < d.from.length; k++) {
            const point value = leaving(&d, b, k);
            char *to = d.to.data + b * PAIRS * d.to.line_bytes + k * d.to.point_bytes;
            UNROLLED
            for (int64_t line = 0; line < PAIRS; line++, to += d.to.line_bytes)
                if (line < lines) memcpy(to, (const char *)&value + line * ITEM_BYTES, ITEM_BYTES);
        }
}

static void scatter(const cpu_fft_lines *to, const cpu_fft_bundles *from,
                    const cpu_fft_finish *finish, cpu_fft_ahead *ahead)
{
    const departure d = {.scale = by_part((real)finish->scale, (real)(finish->scale * to->sign)),
                         .to = *to,
                         .from = *from,
                         .order = finish->order,
                         .factors = finish->factors,
                         .scales = finish->scale != 1 || to->sign < 0};
    if (to->line_bytes == ITEM_BYTES)
        scatter_adjacent(d);
    else if (to->point_bytes == ITEM_BYTES)
        scatter_contiguous(d, ahead);
    else
        scatter_singly(d);
}
