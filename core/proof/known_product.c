/* The known problem for a product: the same types, terms and activation, on small matrices. */
#include "proof/trial.h"

#include <gpumat/routes/matmul.h>

#include <math.h>

enum { BATCH = 2, M = 24, N = 40, K = 56, RESULTS = BATCH * M * N };

static uint64_t form_of(const void *descriptor)
{
    const gpumat_matmul_descriptor *p = descriptor;
    const uint64_t facts[] = {
        p->d.dtype,    p->a.dtype,    p->b.dtype,
        p->activation, p->allow_tf32, !p->c.dtype + 2U * !p->bias.dtype + 4U * !p->residual.dtype};
    uint64_t form = 0;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) form = form << 8 | facts[i];
    return form;
}

static gpumat_matmul_matrix matrix(gpumat_dtype dtype, int64_t row_elems, int64_t column_elems,
                                   int64_t batch_elems)
{
    if (!dtype) return (gpumat_matmul_matrix){0};
    return (gpumat_matmul_matrix){dtype, false, row_elems, column_elems, {0, batch_elems}};
}

static trial_number activate(gpumat_activation activation, trial_number sum)
{
    const double x = creal(sum);
    switch (activation) {
    case GPUMAT_ACTIVATION_RELU: return fmax(x, 0);
    case GPUMAT_ACTIVATION_GELU: return x / 2 * (1 + erf(x / M_SQRT2));
    case GPUMAT_ACTIVATION_SILU: return x / (1 + exp(-x));
    case GPUMAT_ACTIVATION_GELU_TANH:
        return x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
    default: return sum;
    }
}

static trial_number term(const proof_trial *trial, gpumat_matmul_operand operand, int64_t at)
{
    return trial->operands[operand].count > 0 ? trial->operands[operand].at[at] : 0;
}

static trial_number answer(const proof_trial *trial, const gpumat_matmul_descriptor *p, int64_t at)
{
    const int64_t row = at / N, column = at / (M * N) * N + at % N; /* counted through the batch */
    trial_number sum = 0;
    for (int64_t i = 0; i < K; i++)
        sum += term(trial, GPUMAT_MATMUL_A, row * K + i) *
               term(trial, GPUMAT_MATMUL_B, column * K + i);
    sum += term(trial, GPUMAT_MATMUL_C, at) + term(trial, GPUMAT_MATMUL_BIAS, at % N);
    return activate(p->activation, sum) + term(trial, GPUMAT_MATMUL_RESIDUAL, at);
}

/* TF32 has the precision of f16, and so may a GPU's quick tanh. */
static double tolerance_of(const gpumat_matmul_descriptor *p)
{
    const bool is_coarse =
        (p->allow_tf32 && p->a.dtype == GPUMAT_F32) || p->activation >= GPUMAT_ACTIVATION_GELU;
    return trial_tolerance(is_coarse ? GPUMAT_F16 : p->d.dtype);
}

static gpumat_status solve(proof_trial *trial, const void *descriptor)
{
    const gpumat_matmul_descriptor *wanted = descriptor;
    const gpumat_matmul_descriptor p = {.size_bytes = sizeof p,
                                        .m = M,
                                        .n = N,
                                        .k = K,
                                        .batch = {1, BATCH},
                                        .d = matrix(wanted->d.dtype, N, 1, M * N),
                                        .a = matrix(wanted->a.dtype, K, 1, M * K),
                                        .b = matrix(wanted->b.dtype, 1, K, K * N),
                                        .c = matrix(wanted->c.dtype, N, 1, M * N),
                                        .bias = matrix(wanted->bias.dtype, 0, 1, 0),
                                        .residual = matrix(wanted->residual.dtype, N, 1, M * N),
                                        .activation = wanted->activation,
                                        .allow_tf32 = wanted->allow_tf32,
                                        .alpha = {1},
                                        .beta = {1}};
    const gpumat_matmul_matrix *const given[] = {&p.d, &p.a, &p.b, &p.c, &p.bias, &p.residual};
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++) {
        const int64_t count = i == GPUMAT_MATMUL_BIAS ? N : BATCH * given[i]->batch_elems[1];
        if (given[i]->dtype) trial->operands[i] = (trial_array){given[i]->dtype, count, NULL};
    }
    trial_number *right;
    GPUMAT_TRY(trial_allocate(trial, RESULTS, &right));
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++)
        for (int64_t at = 0; at < trial->operands[i].count; at++)
            trial->operands[i].at[at] = trial_draw(trial, given[i]->dtype);
    for (int64_t at = 0; at < RESULTS; at++) right[at] = answer(trial, &p, at);

    GPUMAT_TRY(trial_run(trial, &p, GPUMAT_MATMUL_OPERAND_COUNT));
    trial_expect(trial, trial->operands[GPUMAT_MATMUL_D].at, right, RESULTS, tolerance_of(&p));
    return GPUMAT_OK;
}

const known_problem known_product = {form_of, solve};
