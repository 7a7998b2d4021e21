/* Softmax and normalisation of short rows, which are turned so that each lane has one. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_SHORT_ROWS_H
#define GPUMAT_CPU_NEURAL_SIMD_SHORT_ROWS_H

#include "ops/matmul/simd/reals.h"
#include "ops/neural/simd/lines.h"

enum { SHORT_ROW = 24, TURNED_VECTORS = 8, TURNED_ROWS = TURNED_VECTORS * LANES };

/* A vector's rows start at x, and their columns are TURNED_VECTORS apart. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared */
#define EACH_COLUMN(x, first, count)                                                               \
    for (vector *x = (first); x < (first) + (count)*TURNED_VECTORS; x += TURNED_VECTORS)
/* NOLINTEND(bugprone-macro-parentheses) */

static void soften_lanes(vector *first, const gpumat_rowwise_descriptor *d, int64_t first_row)
{
    const real kept_by_first = (real)cpu_max(cpu_min(kept_in(d, first_row), SHORT_ROW), -LANES);
    const vector kept = lane_indices() + kept_by_first;
    const bool is_logarithm = d->op == GPUMAT_OP_LOG_SOFTMAX;
    exponents e = exponents_for(d->scale);
    vector largest = all(-INFINITY), total = {0}, column = {0};
    EACH_COLUMN (x, first, d->columns) {
        *x = choose(column < kept, *x, all(-INFINITY * e.before));
        largest = larger(*x * e.before, largest);
        column += 1;
    }
    e.shift = shift_for(largest);
    EACH_COLUMN (x, first, d->columns) {
        const vector exponent = exponent_of(*x, e), weight = exp_of_negative(exponent, false);
        total += weight;
        *x = is_logarithm ? exponent : weight;
    }
    total = choose(total == 0, all(1), total);
    const vector last_step = is_logarithm ? MATH(gm_vlog)(total) : 1 / total;
    column = all(0);
    EACH_COLUMN (x, first, d->columns) {
        *x = choose(column < kept, is_logarithm ? *x - last_step : *x * last_step,
                    is_logarithm ? *x : all(0));
        column += 1;
    }
}

/* A row is measured in a unit near its largest element, so that its squares stay in range, and from
 * its first, so that a large mean cancels nothing. */
static void normalise_lanes(vector *first, const gpumat_rowwise_descriptor *d, const real *weight,
                            const real *bias)
{
    const real count = (real)d->columns, root_epsilon = (real)sqrt(d->epsilon);
    const bool centres = d->op == GPUMAT_OP_LAYER_NORM;
    vector largest = larger(all(root_epsilon), all(REAL_MIN)), sum = {0}, squares = {0};
    EACH_COLUMN (x, first, d->columns) largest = larger(MATH(gm_vfabs)(*x), largest);
    const vector scale = 1 / unit_for(largest), pivot = centres ? *first * scale : all(0);
    EACH_COLUMN (x, first, d->columns) {
        *x = *x * scale - pivot;
        sum += *x;
    }
    const vector mean = centres ? sum / count : all(0);
    EACH_COLUMN (x, first, d->columns) {
        *x -= mean;
        squares = multiply_add(*x, *x, squares);
    }
    const vector root = scale * root_epsilon;
    const vector epsilon = d->epsilon > 0 ? larger(root * root, all(REAL_MIN)) : all(0);
    const vector factor = 1 / MATH(gm_vsqrt)(squares / count + epsilon);
    EACH_COLUMN (x, first, d->columns) {
        *x *= factor;
        if (weight) *x *= *weight++;
        if (bias) *x += *bias++;
    }
}

static cpu_matrix turned(cpu_line line, int64_t row_stride_elems, int64_t first_row)
{
    const int64_t item = bytes_of(storage_of(line.dtype));
    return (cpu_matrix){line_from(line, first_row * row_stride_elems).data,
                        {item, row_stride_elems * item}};
}

static void do_short_rows(const cpu_rows *rows)
{
    const gpumat_rowwise_descriptor *d = rows->descriptor;
    const bool is_softmax = d->op == GPUMAT_OP_SOFTMAX || d->op == GPUMAT_OP_LOG_SOFTMAX;
    vector x[(SHORT_ROW + 1) * TURNED_VECTORS];
    real weight[SHORT_ROW + LANES], bias[SHORT_ROW + LANES];
    if (rows->weight.dtype) read_line(weight, rows->weight, d->columns);
    if (rows->bias.dtype) read_line(bias, rows->bias, d->columns);
    for (int64_t first = 0; first < rows->count; first += TURNED_ROWS) {
        const int64_t count = cpu_min(TURNED_ROWS, rows->count - first),
                      pitch_bytes = TURNED_VECTORS * sizeof *x;
        if (count % LANES != 0)
            EACH_COLUMN (last, x + count / LANES, d->columns) *last = all(0);
        SIMD(cpu_read_reals)
        ((char *)x, pitch_bytes,
         turned(rows->input, d->row_stride_elems[GPUMAT_ROWWISE_INPUT], first), rows->input.dtype,
         d->columns, count);
        for (int64_t i = 0; i * LANES < count; i++) {
            if (is_softmax)
                soften_lanes(x + i, d, rows->first + first + i * LANES);
            else
                normalise_lanes(x + i, d, rows->weight.dtype ? weight : NULL,
                                rows->bias.dtype ? bias : NULL);
        }
        SIMD(cpu_write_reals)
        ((char *)x, pitch_bytes,
         turned(rows->output, d->row_stride_elems[GPUMAT_ROWWISE_OUTPUT], first),
         rows->output.dtype, d->columns, count);
    }
}

#endif
