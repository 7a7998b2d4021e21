/* Softmax and normalisation, a row at a time. A row is met in blocks of whole vectors of reals. A
 * block that is stored otherwise passes through a buffer, and so do the last few elements, which
 * are padded. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_LONG_ROWS_H
#define GPUMAT_CPU_NEURAL_SIMD_LONG_ROWS_H

#include "ops/neural/simd/lines.h"
#include "range.h"

enum { ROW_BLOCK = 4096 / REAL_BYTES };

typedef struct buffer {
    _Alignas(VECTOR_BYTES) real reals[ROW_BLOCK];
} buffer;

typedef struct long_row {
    cpu_line output, input, weight, bias;
    int64_t columns;
} long_row;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define EACH_BLOCK(first, count, begin, end)                                                       \
    for (int64_t first = (begin), count; (count = block_of((end)-first)) > 0; first += count)
/* NOLINTEND(bugprone-macro-parentheses) */

SPECIALISED int64_t block_of(int64_t left)
{
    return left < LANES ? left : cpu_min(ROW_BLOCK, left - left % LANES);
}

SPECIALISED real *place_for(cpu_line line, int64_t first, int64_t count, buffer *spare)
{
    return storage_of(line.dtype) == AS_REAL && count >= LANES ? (real *)line.data + first
                                                               : spare->reals;
}

static inline const real *fetch(cpu_line line, int64_t first, int64_t count, real padding,
                                buffer *spare)
{
    real *reals = place_for(line, first, count, spare);
    if (count < LANES)
        put(reals, 0,
            choose(lane_indices() < (real)count, load_some(line, first, count), all(padding)));
    else if (reals == spare->reals)
        read_line(reals, line_from(line, first), count);
    return reals;
}

/* Finishes a block that was written where place_for said. */
static inline void deliver(cpu_line line, int64_t first, int64_t count, const real *reals)
{
    if (storage_of(line.dtype) != AS_REAL || count < LANES)
        write_line(line_from(line, first), reals, count);
}

/* A sum of blocks' sums. Doubles have digits to spare only for floats. */
typedef struct long_sum {
    double total, part;
} long_sum;

SPECIALISED void add_lanes(long_sum *sum, vector terms)
{
    sum->part += sum_of_lanes(terms);
    if (REAL_BITS == 64) CPU_SETTLE(sum->total, sum->part);
}

/* ---- Softmax ---- */

static vector largest_of(const real *x, int64_t count, real scale, vector so_far)
{
    vector even = so_far, odd = so_far;
    for (int64_t i = 0; i < count; i += LANES) {
        const vector raised = larger(at(x, i) * scale, even);
        even = odd, odd = raised; /* two chains, so that neither waits for the other */
    }
    return larger(odd, even);
}

/* Returns their sums. */
SPECIALISED vector exponentiate(real *y, const real *x, int64_t count, exponents e)
{
    vector sums = {0};
    for (int64_t i = 0; i < count; i += LANES) {
        const vector weight = exp_of_negative(exponent_of(at(x, i), e), false);
        put(y, i, weight);
        sums += weight;
    }
    return sums;
}

static void soften(const long_row *row, int64_t kept, exponents e, bool is_logarithm)
{
    const real padding = -INFINITY * e.before;
    buffer spare;
    vector largest = all(-INFINITY);
    EACH_BLOCK (first, count, 0, kept)
        largest =
            largest_of(fetch(row->input, first, count, padding, &spare), count, e.before, largest);
    e.shift = shift_for(largest_of_lanes(largest, 1));

    /* An output of reals can hold the exponentials until their total is known. */
    const bool holds = !is_logarithm && storage_of(row->output.dtype) == AS_REAL;
    long_sum sum = {0};
    EACH_BLOCK (first, count, 0, kept) {
        real *y = holds ? place_for(row->output, first, count, &spare) : spare.reals;
        add_lanes(&sum,
                  exponentiate(y, fetch(row->input, first, count, padding, &spare), count, e));
        if (holds) deliver(row->output, first, count, y);
    }

    const double total = sum.total + sum.part == 0 ? 1 : sum.total + sum.part;
    const real last_step = (real)(is_logarithm ? log(total) : 1 / total);
    EACH_BLOCK (first, count, 0, kept) {
        const real *x = fetch(holds ? row->output : row->input, first, count, padding, &spare);
        real *y = place_for(row->output, first, count, &spare);
        if (!is_logarithm && !holds) exponentiate(y, x, count, e);
        for (int64_t i = 0; i < count; i += LANES)
            put(y, i,
                is_logarithm ? exponent_of(at(x, i), e) - last_step
                             : at(holds ? x : y, i) * last_step);
        deliver(row->output, first, count, y);
    }
    EACH_BLOCK (first, count, kept, row->columns) {
        real *y = place_for(row->output, first, count, &spare);
        for (int64_t i = 0; i < count; i += LANES) put(y, i, all(is_logarithm ? -INFINITY : 0));
        deliver(row->output, first, count, y);
    }
}

/* ---- Normalising ---- */

/* A row is worked on as x * scale - centre, where the scale is a power of two. */
typedef struct frame {
    real scale, centre;
} frame;

SPECIALISED vector seen_in(frame f, vector x)
{
    return multiply_add(x, all(f.scale), all(-f.centre));
}

typedef struct moments {
    double mean, square;
} moments;

static moments moments_in(const long_row *row, frame f, buffer *spare)
{
    long_sum offsets = {0}, squares = {0};
    EACH_BLOCK (first, count, 0, row->columns) {
        const real *x = fetch(row->input, first, count, 0, spare);
        const lane_mask is_real = lane_indices() < (real)count;
        vector sum = {0}, other_sum = {0}, square = {0}, other_square = {0};
        for (int64_t i = 0; i < count; i += LANES) {
            const vector offset = MATH(gm_vm_only)(is_real, seen_in(f, at(x, i)));
            const vector new_sum = sum + offset, new_square = multiply_add(offset, offset, square);
            sum = other_sum, other_sum = new_sum;
            square = other_square, other_square = new_square;
        }
        add_lanes(&offsets, sum + other_sum);
        add_lanes(&squares, square + other_square);
    }
    const double columns = (double)row->columns;
    return (moments){(offsets.total + offsets.part) / columns,
                     (squares.total + squares.part) / columns};
}

/* Tells whether it found a better frame: one in which the squares neither overflow nor underflow,
 * and the mean is too small to cancel them. */
static bool improve(frame *f, moments about, double epsilon)
{
    const real growth = BY_TYPE(0x1p88F, 0x1p600);
    const double spacing = f->centre * (double)BY_TYPE(FLT_EPSILON, DBL_EPSILON);
    const bool is_tiny = about.square + spacing * spacing + epsilon < BY_TYPE(0x1p-100, 0x1p-900);
    if (f->scale == 1 && (is_tiny || !isfinite(about.square))) {
        f->scale = is_tiny ? growth : 1 / growth;
        f->centre *= f->scale;
        return true;
    }
    const real centre = f->centre + (real)about.mean;
    if (!(2 * about.mean * about.mean >= about.square) || centre == f->centre) return false;
    f->centre = centre;
    return true;
}

/* Most rows take one pass to measure, and those with a large mean two. */
static void normalise(const long_row *row, double epsilon, bool centres)
{
    enum { MOST_PASSES = 5 };
    const double least_spread = BY_TYPE(0x1p-200, 0x1p-1020); /* so a constant row gives zeros */
    buffer spare;
    frame f = {1, 0};
    moments about;
    for (int passes = 1;; passes++) {
        about = moments_in(row, f, &spare);
        if (!centres) about.mean = 0;
        if (passes == MOST_PASSES || !improve(&f, about, epsilon)) break;
    }

    const double variance = about.square - about.mean * about.mean;
    double spread = (variance < 0 ? 0 : variance) + epsilon * f.scale * f.scale;
    if (epsilon > 0 && spread < least_spread) spread = least_spread;
    const real factor = (real)(1 / sqrt(spread)), rest = (real)about.mean;
    buffer weights, biases;
    EACH_BLOCK (first, count, 0, row->columns) {
        const real *x = fetch(row->input, first, count, 0, &spare);
        const real *weight =
            row->weight.dtype ? fetch(row->weight, first, count, 0, &weights) : NULL;
        const real *bias = row->bias.dtype ? fetch(row->bias, first, count, 0, &biases) : NULL;
        real *y = place_for(row->output, first, count, &spare);
        for (int64_t i = 0; i < count; i += LANES) {
            vector value = (seen_in(f, at(x, i)) - rest) * factor;
            if (weight) value *= at(weight, i);
            if (bias) value += at(bias, i);
            put(y, i, value);
        }
        deliver(row->output, first, count, y);
    }
}

static void do_long_rows(const cpu_rows *rows)
{
    const gpumat_rowwise_descriptor *d = rows->descriptor;
    const exponents e = exponents_for(d->scale);
    for (int64_t i = 0; i < rows->count; i++) {
        const long_row row = {
            line_from(rows->output, i * d->row_stride_elems[GPUMAT_ROWWISE_OUTPUT]),
            line_from(rows->input, i * d->row_stride_elems[GPUMAT_ROWWISE_INPUT]), rows->weight,
            rows->bias, d->columns};
        if (d->op == GPUMAT_OP_LAYER_NORM || d->op == GPUMAT_OP_RMS_NORM)
            normalise(&row, d->epsilon, d->op == GPUMAT_OP_LAYER_NORM);
        else
            soften(&row, cpu_max(kept_in(d, rows->first + i), 0), e,
                   d->op == GPUMAT_OP_LOG_SOFTMAX);
    }
}

#endif
