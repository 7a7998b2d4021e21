/* Each input's memory repeats one short pattern. An element's value then follows from its offset,
 * whatever the strides, and there are so few different sums that the host can check every element
 * of a product of any size. The values are eighths, which every type holds and adds exactly. */
#include "ops/matmul/trial.h"

#include "base/checked.h"
#include "base/clock.h"
#include "ops/matmul/packed.h"

#include <gpumat/elementwise.h>
#include <gpumat/matmul.h>
#include <gpumat/transfer.h>

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PERIOD = 61, OPERANDS = GPUMAT_MATMUL_OPERAND_COUNT };
enum { EXACT_DEPTH = 1 << 17 }; /* beyond which sums in f32 may be rounded */
static const double beta = 0.5;

struct matmul_trial {
    gpumat_stream *stream;
    gpumat_matmul_descriptor p;
    gpumat_matmul_matrix matrices[OPERANDS];
    gpumat_array *memory[OPERANDS]; /* in rows of PERIOD */
    int64_t first[OPERANDS];        /* where in that each has its element [0, 0] */
    gpumat_array starts[OPERANDS];
    matmul_arrays arrays;
    gpumat_packed *packed;
    void *result; /* d's memory, on the host */
    double alpha; /* keeps the results small, where activations are not yet linear */
    double complex patterns[OPERANDS][PERIOD];
    double complex sums[PERIOD][PERIOD]; /* by where in their patterns a row and a column start */
};

static int phase_of(int64_t offset)
{
    return (int)((offset % PERIOD + PERIOD) % PERIOD);
}

/* ---- The data ---- */

static double next_eighth(uint32_t *state)
{
    *state = *state * 1664525U + 1013904223U;
    return (double)((*state >> 16) % 17) / 8 - 1;
}

static gpumat_status fill_with_pattern(matmul_trial *t, int operand)
{
    const gpumat_dtype dtype = t->matrices[operand].dtype;
    const bool is_complex = gpumat_dtype_is_complex(dtype);
    const size_t item_bytes = gpumat_dtype_bytes(dtype);
    double elements[PERIOD][2];
    uint32_t state = (uint32_t)operand;
    for (size_t i = 0; i < PERIOD; i++) {
        const double real = next_eighth(&state), imaginary = is_complex ? next_eighth(&state) : 0;
        const gpumat_arg value =
            is_complex ? gpumat_arg_complex(real, imaginary) : gpumat_arg_f64(real);
        GPUMAT_TRY(scalar_store(&value, dtype, (char *)elements + i * item_bytes));
        t->patterns[operand][i] =
            real +
            (t->matrices[operand].is_conjugated ? -imaginary : imaginary) * (double complex)I;
    }

    gpumat_array *pattern;
    GPUMAT_TRY(gpumat_array_from_host(t->stream, dtype, GPUMAT_SHAPE(1, PERIOD), elements,
                                      PERIOD * item_bytes, &pattern));
    gpumat_array repeated = *pattern;
    repeated.shape = t->memory[operand]->shape;
    repeated.stride[0] = 0;
    const gpumat_status status = gpumat_copy(t->stream, &repeated, t->memory[operand]);
    gpumat_array_destroy(pattern);
    return status;
}

static gpumat_status make_operand(matmul_trial *t, int operand)
{
    const gpumat_matmul_matrix *matrix = &t->matrices[operand];
    const int64_t reaches[] = {
        ((operand == GPUMAT_MATMUL_B ? t->p.k : t->p.m) - 1) * matrix->row_elems,
        ((operand == GPUMAT_MATMUL_A ? t->p.k : t->p.n) - 1) * matrix->column_elems,
        (t->p.batch[0] - 1) * matrix->batch_elems[0], (t->p.batch[1] - 1) * matrix->batch_elems[1]};
    int64_t count = 1;
    for (size_t i = 0; i < GPUMAT_LENGTH(reaches); i++) {
        count += abs_i64(reaches[i]);
        t->first[operand] -= min_i64(reaches[i], 0);
    }
    GPUMAT_TRY(gpumat_array_create(t->stream, matrix->dtype,
                                   GPUMAT_SHAPE(divide_up(count, PERIOD), PERIOD),
                                   &t->memory[operand]));
    gpumat_array *start = &t->starts[operand];
    *start = *t->memory[operand];
    start->shape.rank = 0;
    start->offset_bytes += (uint64_t)t->first[operand] * start->item_bytes;
    t->arrays.of[operand] = start;
    return operand == GPUMAT_MATMUL_D ? GPUMAT_OK : fill_with_pattern(t, operand);
}

static gpumat_status pack_b(matmul_trial *t)
{
    gpumat_array b = *t->memory[GPUMAT_MATMUL_B];
    b.shape = GPUMAT_SHAPE(t->p.k, t->p.n);
    b.stride[0] = t->p.n;
    GPUMAT_TRY(gpumat_packed_create(t->stream, &b, NULL, &t->packed));
    t->arrays.of[GPUMAT_MATMUL_B] = t->packed->memory;
    return GPUMAT_OK;
}

/* Each term of the first period comes round again so many times. */
static double complex sum_from(const matmul_trial *t, int in_a, int in_b)
{
    const int a_step = phase_of(t->matrices[GPUMAT_MATMUL_A].column_elems);
    const int b_step = phase_of(t->matrices[GPUMAT_MATMUL_B].row_elems);
    double complex sum = 0;
    for (int deep = 0; deep < min_i64(PERIOD, t->p.k); deep++)
        sum += (double)divide_up(t->p.k - deep, PERIOD) *
               t->patterns[GPUMAT_MATMUL_A][(in_a + deep * a_step) % PERIOD] *
               t->patterns[GPUMAT_MATMUL_B][(in_b + deep * b_step) % PERIOD];
    return sum;
}

static gpumat_status prepare(matmul_trial *t)
{
    if (t->p.b_is_packed) {
        t->matrices[GPUMAT_MATMUL_B].row_elems = t->p.n;
        t->matrices[GPUMAT_MATMUL_B].column_elems = 1;
    }
    for (int i = 0; i < OPERANDS; i++)
        if (t->matrices[i].dtype) GPUMAT_TRY(make_operand(t, i));
    if (t->p.b_is_packed) GPUMAT_TRY(pack_b(t));

    const gpumat_array *d = t->memory[GPUMAT_MATMUL_D];
    t->result = malloc((size_t)gpumat_array_count(d) * d->item_bytes);
    if (!t->result) return fail_with(GPUMAT_NO_MEMORY, "autotune: no host memory for a result");
    t->alpha = ldexp(8, -ilogb((double)max_i64(t->p.k, 16)));
    for (int in_a = 0; in_a < PERIOD; in_a++)
        for (int in_b = 0; in_b < PERIOD; in_b++) t->sums[in_a][in_b] = sum_from(t, in_a, in_b);
    return GPUMAT_OK;
}

gpumat_status matmul_trial_create(gpumat_stream *stream, const gpumat_matmul_descriptor *descriptor,
                                  matmul_trial **out_trial)
{
    matmul_trial *t = calloc(1, sizeof *t);
    if (!t) return fail_with(GPUMAT_NO_MEMORY, "autotune: no host memory for the trials");
    t->stream = stream;
    t->p = *descriptor;
    for (int i = 0; i < OPERANDS; i++)
        t->matrices[i] = *matmul_matrix_at(descriptor, (gpumat_matmul_operand)i);
    const gpumat_status status = prepare(t);
    if (status == GPUMAT_OK)
        *out_trial = t;
    else
        matmul_trial_destroy(t);
    return status;
}

void matmul_trial_destroy(matmul_trial *trial)
{
    for (int i = 0; i < OPERANDS; i++) gpumat_array_destroy(trial->memory[i]);
    gpumat_packed_destroy(trial->packed);
    free(trial->result);
    free(trial);
}

/* ---- The answer ---- */

typedef struct place {
    int64_t outer, inner, row, column;
} place;

static int64_t offset_of(const matmul_trial *t, int operand, place at)
{
    const gpumat_matmul_matrix *matrix = &t->matrices[operand];
    return t->first[operand] + at.outer * matrix->batch_elems[0] +
           at.inner * matrix->batch_elems[1] +
           (operand == GPUMAT_MATMUL_B ? 0 : at.row * matrix->row_elems) +
           (operand == GPUMAT_MATMUL_A ? 0 : at.column * matrix->column_elems);
}

static double complex term_at(const matmul_trial *t, int operand, place at)
{
    return t->memory[operand] ? t->patterns[operand][offset_of(t, operand, at) % PERIOD] : 0;
}

static double activate(gpumat_activation activation, double x)
{
    if (activation == GPUMAT_ACTIVATION_RELU) return fmax(x, 0);
    if (activation == GPUMAT_ACTIVATION_GELU) return x / 2 * (1 + erf(x * M_SQRT1_2));
    if (activation == GPUMAT_ACTIVATION_SILU) return x / (1 + exp(-x));
    return x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
}

static double complex expected_at(const matmul_trial *t, place at)
{
    double complex value = t->alpha * t->sums[offset_of(t, GPUMAT_MATMUL_A, at) % PERIOD]
                                             [offset_of(t, GPUMAT_MATMUL_B, at) % PERIOD] +
                           beta * term_at(t, GPUMAT_MATMUL_C, at) +
                           term_at(t, GPUMAT_MATMUL_BIAS, at);
    if (t->p.activation) value = activate(t->p.activation, creal(value));
    return value + term_at(t, GPUMAT_MATMUL_RESIDUAL, at);
}

static double complex result_at(const matmul_trial *t, place at)
{
    const int64_t i = offset_of(t, GPUMAT_MATMUL_D, at);
    switch (t->p.d.dtype) {
    case GPUMAT_F16: return (double)gpumat_f16_to_float(((const uint16_t *)t->result)[i]);
    case GPUMAT_BF16: return (double)gpumat_bf16_to_float(((const uint16_t *)t->result)[i]);
    case GPUMAT_F32: return (double)((const float *)t->result)[i];
    case GPUMAT_F64: return ((const double *)t->result)[i];
    case GPUMAT_COMPLEX64: return (double complex)((const float complex *)t->result)[i];
    default: return ((const double complex *)t->result)[i];
    }
}

static double tolerance_of(const gpumat_matmul_descriptor *p)
{
    if (dtype_needs_f64(p->d.dtype)) return 1e-12;
    if (p->d.dtype == GPUMAT_BF16 || p->k > EXACT_DEPTH) return 8e-3;
    return p->d.dtype == GPUMAT_F16 ? 1e-3 : 2e-5;
}

static gpumat_status check_matrix(const matmul_trial *t, place at)
{
    const double tolerance = tolerance_of(&t->p);
    for (at.row = 0; at.row < t->p.m; at.row++)
        for (at.column = 0; at.column < t->p.n; at.column++) {
            const double complex wanted = expected_at(t, at), error = result_at(t, at) - wanted;
            if (fabs(creal(error)) + fabs(cimag(error)) <= tolerance * (1 + fabs(creal(wanted))))
                continue;
            return fail_with(GPUMAT_MISMATCH, "its answer is wrong at [%" PRId64 ", %" PRId64 "]",
                             at.row, at.column);
        }
    return GPUMAT_OK;
}

gpumat_status matmul_trial_check(matmul_trial *trial, const matmul_method *method)
{
    gpumat_array *d = trial->memory[GPUMAT_MATMUL_D];
    const gpumat_arg scalars[] = {gpumat_arg_f64(trial->alpha), gpumat_arg_f64(beta)};
    GPUMAT_TRY(gpumat_fill(trial->stream, gpumat_arg_f32(NAN), d));
    GPUMAT_TRY(
        matmul_method_queue(trial->stream, method, &trial->arrays, &scalars[0], &scalars[1]));
    GPUMAT_TRY(gpumat_array_to_host(trial->stream, d, trial->result,
                                    (size_t)gpumat_array_count(d) * d->item_bytes));
    for (place at = {0}; at.outer < trial->p.batch[0]; at.outer++)
        for (at.inner = 0; at.inner < trial->p.batch[1]; at.inner++)
            GPUMAT_TRY(check_matrix(trial, at));
    return GPUMAT_OK;
}

/* ---- The time ---- */

gpumat_status matmul_trial_time(matmul_trial *trial, const matmul_method *method, double seconds,
                                double *out_seconds)
{
    /* Short runs are queued in bursts, so that the wait for the stream counts for little. */
    const double burst_seconds = 1e-3, deadline = now_seconds() + seconds;
    *out_seconds = INFINITY;
    for (int runs = 1;;) {
        const double start = now_seconds();
        for (int i = 0; i < runs; i++)
            GPUMAT_TRY(matmul_method_queue(trial->stream, method, &trial->arrays, NULL, NULL));
        GPUMAT_TRY(stream_drain(trial->stream));
        const double end = now_seconds();
        *out_seconds = fmin(*out_seconds, (end - start) / runs);
        if (end + (end - start) >= deadline) return GPUMAT_OK;
        if (end - start < burst_seconds) runs *= 2;
    }
}
