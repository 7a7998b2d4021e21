/* The inner kernels of Fourier transforms.
 *
 * They work on a bundle: as many lines as a vector has complex numbers, transformed side by side.
 * Each of its points is a vector, so every length is as well vectorised as any other. */
#ifndef GPUMAT_CPU_FFT_KERNELS_H
#define GPUMAT_CPU_FFT_KERNELS_H

#include "simd/sets.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CPU_FFT_UNROLLED_RADIX = 16, /* past this they are prime, and share one kernel */
    CPU_FFT_LARGEST_RADIX = 127,
    CPU_FFT_ROOTS_AT_ONCE = 4
};

/* Lines of complex numbers in memory. They are conjugated on the way if the sign is -1. */
typedef struct cpu_fft_lines {
    char *data;
    int64_t line_bytes, point_bytes;
    double sign;
} cpu_fft_lines;

/* `count` lines of `length` points, held in as many bundles as that takes. */
typedef struct cpu_fft_bundles {
    char *data;
    int64_t pitch_bytes, count, length;
} cpu_fft_bundles;

/* What happens to the points of bundles as they leave. */
typedef struct cpu_fft_finish {
    const int32_t *order; /* where each lies */
    const char *factors;  /* NULL, or [bundle, point, line] */
    double scale;
} cpu_fft_finish;

/* One pass of decimation in frequency, over blocks of radix * span points. */
typedef struct cpu_fft_pass {
    int64_t radix, span;
    const char *twiddles; /* [span, radix - 1] */
    /* [radix]; or past the unrolled ones, the root j k for each j and k from 1 to radix / 2, as
     * [j / ROOTS_AT_ONCE, k, j % ROOTS_AT_ONCE]. */
    const char *roots;
} cpu_fft_pass;

/* The next lines, which kernels bring into the cache a little for each vector that they handle.
 * Otherwise memory would be idle during the arithmetic, and the arithmetic during the moves. */
typedef struct cpu_fft_ahead {
    const char *source, *target;
    int64_t step_bytes, due_bytes, fetched_bytes; /* all 0 to fetch nothing */
} cpu_fft_ahead;

typedef struct cpu_fft_kernels {
    int64_t item_bytes, lanes;
    void (*gather)(const cpu_fft_bundles *to, const cpu_fft_lines *from, cpu_fft_ahead *ahead);
    void (*scatter)(const cpu_fft_lines *to, const cpu_fft_bundles *from,
                    const cpu_fft_finish *finish, cpu_fft_ahead *ahead);
    /* In place. */
    void (*pass)(char *bundle, int64_t points, const cpu_fft_pass *pass, cpu_fft_ahead *ahead);
    /* Point k becomes the conjugate of point order[k], or with no order that point itself, times
     * table[k]. */
    void (*modulate)(char *to, const char *from, const int32_t *order, const char *table,
                     int64_t points);
    /* As `untangle`, with the transform's points in that order. The way back conjugates. */
    void (*untangle_bundle)(char *to, const char *from, const int32_t *order, const char *turns,
                            bool is_back, int64_t half);

    /* The whole transform of lines whose length is an unrolled radix. They lie end to end, and fill
     * whole bundles. */
    void (*transform_short)(const cpu_fft_lines *to, const cpu_fft_lines *from, int64_t count,
                            const cpu_fft_pass *pass, double scale, cpu_fft_ahead *ahead);

    /* The first pass over each of some contiguous lines, which splits it into `radix` lines of
     * `span` points, in bundles with no gaps. The radix is 4, 8 or 16, and it and the span are at
     * least `lanes`. Twiddles are [run, radix - 1, lanes], and the last run ends with the span. */
    void (*split)(const cpu_fft_bundles *to, const cpu_fft_lines *from, const cpu_fft_pass *pass,
                  cpu_fft_ahead *ahead);
    /* The last, of an unrolled radix. The butterfly whose first result is vector v of a line starts
     * at point order[v] of the line's bundles. */
    void (*merge)(const cpu_fft_lines *to, const cpu_fft_bundles *from, const cpu_fft_pass *pass,
                  const cpu_fft_finish *finish, cpu_fft_ahead *ahead);

    /* The rest work on one line in memory, which may be both source and target. */
    void (*multiply)(const cpu_fft_lines *to, const cpu_fft_lines *from, const char *table,
                     double scale, int64_t begin, int64_t end);
    /* Between the transform of a real line's `half` pairs and twice its spectrum, at the points k
     * and half - k for k from `begin` up to `end`. turns[k] is -i exp(-pi i k / half), and is
     * conjugated for the way back. */
    void (*untangle)(char *to, const char *from, const char *turns, bool is_back, int64_t half,
                     int64_t begin, int64_t end);
} cpu_fft_kernels;

CPU_DECLARE_KERNELS(cpu_fft_kernels, cpu_fft_f32)
CPU_DECLARE_KERNELS(cpu_fft_kernels, cpu_fft_f64)

#endif
