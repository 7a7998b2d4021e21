/* Passes of butterflies over a bundle, and those that begin and end a line that is split. */
#include "ops/fft/simd/butterflies.h"

/* Each steps through memory by itself, which leaves registers for the rest. */
SPECIALISED void load_points(point *x, const char *from, int64_t step_bytes, int64_t count)
{
    UNROLLED
    for (int64_t i = 0; i < count; i++, from += step_bytes) {
        __asm__("" : "+r"(from));
        x[i] = load(from);
    }
}

SPECIALISED void store_points(char *to, int64_t step_bytes, const point *x, int64_t count)
{
    UNROLLED
    for (int64_t i = 0; i < count; i++, to += step_bytes) {
        __asm__("" : "+r"(to));
        store(to, x[i]);
    }
}

SPECIALISED void pass_of(char *bundle, int64_t points, cpu_fft_pass pass, cpu_fft_ahead *ahead,
                         int64_t radix)
{
    const int64_t step_bytes = pass.span * POINT_BYTES;
    cpu_fft_ahead next = *ahead;
    for (char *block = bundle; block < bundle + points * POINT_BYTES; block += radix * step_bytes)
        for (int64_t j = 0; j < pass.span; j++) {
            point x[MAX_RADIX];
            fetch(&next, radix);
            load_points(x, block + j * POINT_BYTES, step_bytes, radix);
            butterfly(x, radix, pass.roots);
            if (j > 0) {
                UNROLLED
                for (int64_t i = 1; i < radix; i++)
                    x[i] = times_entry(x[i], pass.twiddles, j * (radix - 1) + i - 1);
            }
            store_points(block + j * POINT_BYTES, step_bytes, x, radix);
        }
    *ahead = next;
}

/* ---- A larger prime: as butterfly_odd, but through memory ---- */

enum { AT_ONCE = CPU_FFT_ROOTS_AT_ONCE };

typedef struct folded {
    point first, sums[CPU_FFT_LARGEST_RADIX / 2], gaps[CPU_FFT_LARGEST_RADIX / 2];
} folded;

/* A few results from the `k`th on, and their mirror images. */
SPECIALISED void put_results(char *first, const folded *x, int64_t k, const char *twiddles,
                             const cpu_fft_pass *pass)
{
    const int64_t radix = pass->radix, half = radix / 2, step_bytes = pass->span * POINT_BYTES;
    const char *root = pass->roots + (k - 1) * half * ITEM_BYTES;
    point along[AT_ONCE], across[AT_ONCE];
    UNROLLED
    for (int i = 0; i < AT_ONCE; i++) along[i] = x->first, across[i] = (point){0};
    for (int64_t t = 0; t < half; t++) {
        UNROLLED
        for (int i = 0; i < AT_ONCE; i++, root += ITEM_BYTES) {
            along[i] = multiply_add(broadcast(root), x->sums[t], along[i]);
            across[i] = multiply_add(broadcast(root + REAL_BYTES), x->gaps[t], across[i]);
        }
    }
    UNROLLED
    for (int i = 0; i < AT_ONCE; i++, k++) {
        if (k > half) return;
        const point near = plus_i(along[i], across[i]), far = minus_i(along[i], across[i]);
        store(first + k * step_bytes, twiddles ? times_entry(near, twiddles, k - 1) : near);
        store(first + (radix - k) * step_bytes,
              twiddles ? times_entry(far, twiddles, radix - k - 1) : far);
    }
}

static void pass_of_prime(char *bundle, int64_t points, cpu_fft_pass pass, cpu_fft_ahead *ahead)
{
    const int64_t radix = pass.radix, step_bytes = pass.span * POINT_BYTES;
    folded x;
    for (char *block = bundle; block < bundle + points * POINT_BYTES; block += radix * step_bytes)
        for (int64_t j = 0; j < pass.span; j++) {
            char *first = block + j * POINT_BYTES;
            point total = x.first = load(first);
            for (int64_t t = 1; 2 * t < radix; t++) {
                const point a = load(first + t * step_bytes);
                const point b = load(first + (radix - t) * step_bytes);
                x.sums[t - 1] = a + b, x.gaps[t - 1] = a - b;
                total += a + b;
            }
            store(first, total);
            const char *twiddles = j > 0 ? pass.twiddles + j * (radix - 1) * ITEM_BYTES : NULL;
            for (int64_t k = 1; 2 * k < radix; k += AT_ONCE) {
                fetch(ahead, 2 * (int64_t)AT_ONCE);
                put_results(first, &x, k, twiddles, &pass);
            }
        }
}

static void run_pass(char *bundle, int64_t points, const cpu_fft_pass *pass, cpu_fft_ahead *ahead)
{
    switch (pass->radix) {
#define PASS_CASE(radix)                                                                           \
    case radix: pass_of(bundle, points, *pass, ahead, radix); break;
        FOR_UNROLLED_RADICES(PASS_CASE)
    default: pass_of_prime(bundle, points, *pass, ahead); break;
    }
}

/* ---- One line as a bundle ---- */

SPECIALISED void split_by(cpu_fft_bundles to, cpu_fft_lines from, cpu_fft_pass pass,
                          cpu_fft_ahead *ahead, int64_t radix)
{
    const int64_t span = pass.span;
    const bool conjugates = from.sign < 0;
    cpu_fft_ahead next = *ahead;
    for (int64_t line = 0; line < to.count; line++) {
        const char *twiddles = pass.twiddles;
        for (int64_t run = 0; run < span; run += PAIRS) {
            const int64_t j = cpu_min(run, span - PAIRS);
            point x[MAX_RADIX];
            fetch(&next, radix);
            load_points(x, from.data + line * from.line_bytes + j * ITEM_BYTES, span * ITEM_BYTES,
                        radix);
            if (conjugates) {
                UNROLLED
                for (int i = 0; i < radix; i++) x[i] = conjugate(x[i]);
            }
            butterfly(x, radix, NULL);
            UNROLLED
            for (int i = 1; i < radix; i++, twiddles += POINT_BYTES)
                x[i] = times(x[i], load(twiddles));
            char *bundle = to.data + line * to.pitch_bytes + j * POINT_BYTES;
            UNROLLED
            for (int i = 0; i < radix; i += PAIRS, bundle += span * POINT_BYTES) {
                transpose_pairs(x + i);
                UNROLLED
                for (int64_t k = 0; k < PAIRS; k++) store(bundle + k * POINT_BYTES, x[i + k]);
            }
        }
    }
    *ahead = next;
}

static void split(const cpu_fft_bundles *to, const cpu_fft_lines *from, const cpu_fft_pass *pass,
                  cpu_fft_ahead *ahead)
{
    if (pass->radix == 16)
        split_by(*to, *from, *pass, ahead, 16);
    else if (pass->radix == 8 || PAIRS == 8)
        split_by(*to, *from, *pass, ahead, 8);
    else
        split_by(*to, *from, *pass, ahead, 4);
}

SPECIALISED void merge_by(cpu_fft_lines to, cpu_fft_bundles from, const char *roots,
                          cpu_fft_finish finish, cpu_fft_ahead *ahead, int64_t radix)
{
    const int64_t butterflies = from.length / PAIRS / radix;
    const bool scales = finish.scale != 1 || to.sign < 0;
    const vector scale = by_part((real)finish.scale, (real)(finish.scale * to.sign));
    cpu_fft_ahead next = *ahead;
    for (int64_t line = 0; line < from.count; line++)
        for (int64_t v = 0; v < butterflies; v++) {
            point x[MAX_RADIX];
            fetch(&next, radix);
            const char *first =
                from.data + line * from.pitch_bytes + finish.order[v] * (int64_t)POINT_BYTES;
            UNROLLED
            for (int64_t i = 0; i < radix; i++) x[i] = load(first + i * POINT_BYTES);
            butterfly(x, radix, roots);
            if (scales) {
                UNROLLED
                for (int i = 0; i < radix; i++) x[i] *= scale;
            }
            store_points(to.data + line * to.line_bytes + v * POINT_BYTES,
                         butterflies * POINT_BYTES, x, radix);
        }
    *ahead = next;
}

static void merge(const cpu_fft_lines *to, const cpu_fft_bundles *from, const cpu_fft_pass *pass,
                  const cpu_fft_finish *finish, cpu_fft_ahead *ahead)
{
    switch (pass->radix) {
#define MERGE_CASE(radix)                                                                          \
    case radix: merge_by(*to, *from, pass->roots, *finish, ahead, radix); break;
        FOR_UNROLLED_RADICES(MERGE_CASE)
    }
}

static void modulate(char *to, const char *from, const int32_t *order, const char *table,
                     int64_t points)
{
    for (int64_t k = 0; k < points; k++) {
        const point value = load(from + (order ? order[k] : k) * POINT_BYTES);
        store(to + k * POINT_BYTES, times_entry(order ? conjugate(value) : value, table, k));
    }
}
