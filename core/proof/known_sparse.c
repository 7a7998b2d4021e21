/* The known problems for sparse products and solves, on diagonally dominant matrices. */
#include "proof/trial.h"

#include <gpumat/routes/direct.h>
#include <gpumat/routes/sparse.h>

enum { SIDE = 40, COLUMNS = 3 };

static bool is_stored(int64_t row, int64_t column)
{
    return row == column || (row * row + 3 * column) % 7 == 0;
}

static uint64_t form_of(const gpumat_sparse_matrix *a, int64_t n, uint64_t options)
{
    return (((uint64_t)a->dtype << 8 | a->index_dtype) << 8 | (n > 1)) << 8 | options;
}

/* Fills the matrix's operands, and the target and the source with anything. */
static gpumat_status set_up(proof_trial *trial, gpumat_sparse_matrix *a, int64_t n,
                            trial_number **out_right)
{
    *a = (gpumat_sparse_matrix){a->dtype, a->index_dtype,  SIDE,
                                SIDE,     .block_rows = 1, .block_columns = 1};
    for (int64_t at = 0; at < SIDE * SIDE; at++) a->count += is_stored(at / SIDE, at % SIDE);
    trial_array *operands = trial->operands;
    operands[GPUMAT_SPARSE_TARGET] = operands[GPUMAT_SPARSE_SOURCE] =
        (trial_array){a->dtype, SIDE * n, NULL};
    operands[GPUMAT_SPARSE_OFFSETS] = (trial_array){a->index_dtype, SIDE + 1, NULL};
    operands[GPUMAT_SPARSE_INDICES] = (trial_array){a->index_dtype, a->count, NULL};
    operands[GPUMAT_SPARSE_VALUES] = (trial_array){a->dtype, a->count, NULL};
    GPUMAT_TRY(trial_allocate(trial, SIDE * n, out_right));

    for (int64_t at = 0, count = 0; at < SIDE * SIDE; at++) {
        const int64_t row = at / SIDE, column = at % SIDE;
        if (!is_stored(row, column)) continue;
        operands[GPUMAT_SPARSE_INDICES].at[count] = (double)column;
        operands[GPUMAT_SPARSE_VALUES].at[count++] =
            trial_draw(trial, a->dtype) / 8 + (row == column ? 2 : 0);
        operands[GPUMAT_SPARSE_OFFSETS].at[row + 1] = (double)count;
    }
    for (int64_t at = 0; at < SIDE * n; at++) {
        operands[GPUMAT_SPARSE_TARGET].at[at] = trial_draw(trial, a->dtype);
        operands[GPUMAT_SPARSE_SOURCE].at[at] = trial_draw(trial, a->dtype);
    }
    return GPUMAT_OK;
}

/* An element of the product with some columns: of the whole matrix, or of a solve's triangle. */
static trial_number product_at(const proof_trial *trial, const gpumat_spsm_descriptor *triangle,
                               const trial_number *columns, int64_t at)
{
    const trial_array *operands = trial->operands;
    const int64_t row = at % SIDE;
    int64_t entry = (int64_t)creal(operands[GPUMAT_SPARSE_OFFSETS].at[row]);
    trial_number sum = 0;
    for (int64_t column = 0; column < SIDE; column++) {
        if (!is_stored(row, column)) continue;
        trial_number value = operands[GPUMAT_SPARSE_VALUES].at[entry++];
        if (triangle && (triangle->is_upper ? column < row : column > row)) continue;
        if (triangle && triangle->has_unit_diagonal && column == row) value = 1;
        sum += value * columns[at - row + column];
    }
    return sum;
}

static gpumat_status run(proof_trial *trial, const void *descriptor, const trial_number *right)
{
    const trial_array *target = &trial->operands[GPUMAT_SPARSE_TARGET];
    GPUMAT_TRY(trial_run(trial, descriptor, GPUMAT_SPARSE_OPERAND_COUNT));
    trial_expect(trial, target->at, right, target->count, trial_tolerance(target->dtype));
    return GPUMAT_OK;
}

static uint64_t form_of_product(const void *descriptor)
{
    const gpumat_spmm_descriptor *product = descriptor;
    return form_of(&product->a, product->n, 0);
}

static gpumat_status multiply(proof_trial *trial, const void *descriptor)
{
    const gpumat_spmm_descriptor *wanted = descriptor;
    const int64_t n = wanted->n > 1 ? COLUMNS : 1;
    const gpumat_sparse_dense strides = {1, n > 1 ? SIDE : 0};
    gpumat_spmm_descriptor p = {sizeof p, wanted->a, n, strides, strides, {0.75}, {-0.5}};
    trial_number *right;
    GPUMAT_TRY(set_up(trial, &p.a, n, &right));
    for (int64_t at = 0; at < SIDE * n; at++)
        right[at] =
            p.alpha[0] * product_at(trial, NULL, trial->operands[GPUMAT_SPARSE_SOURCE].at, at) +
            p.beta[0] * trial->operands[GPUMAT_SPARSE_TARGET].at[at];
    return run(trial, &p, right);
}

static uint64_t form_of_solve(const void *descriptor)
{
    const gpumat_spsm_descriptor *solve = descriptor;
    return form_of(&solve->a, solve->n, solve->is_upper + 2U * solve->has_unit_diagonal);
}

static gpumat_status solve(proof_trial *trial, const void *descriptor)
{
    gpumat_spsm_descriptor p = *(const gpumat_spsm_descriptor *)descriptor;
    p.n = p.n > 1 ? COLUMNS : 1;
    p.target = p.source = (gpumat_sparse_dense){1, p.n > 1 ? SIDE : 0};
    trial_number *right;
    GPUMAT_TRY(set_up(trial, &p.a, p.n, &right));
    for (int64_t at = 0; at < SIDE * p.n; at++) right[at] = trial_draw(trial, p.a.dtype);
    for (int64_t at = 0; at < SIDE * p.n; at++)
        trial->operands[GPUMAT_SPARSE_SOURCE].at[at] = product_at(trial, &p, right, at);
    return run(trial, &p, right);
}

/* ---- The direct solver ---- */

static uint64_t form_of_direct(const void *descriptor)
{
    const gpumat_device_direct_descriptor *direct = descriptor;
    return (uint64_t)direct->dtype << 8 | direct->is_cholesky;
}

static bool is_given(const gpumat_device_direct_descriptor *p, int64_t at)
{
    return is_stored(at / SIDE, at % SIDE) && !(p->is_cholesky && at % SIDE > at / SIDE);
}

static gpumat_status solve_directly(proof_trial *trial, const void *descriptor)
{
    const gpumat_device_direct_descriptor *wanted = descriptor;
    gpumat_device_direct_descriptor p = {sizeof p,    wanted->dtype,    wanted->is_cholesky,
                                         SIDE,        .analyses = true, .factors = true,
                                         .n = COLUMNS};
    for (int64_t at = 0; at < SIDE * SIDE; at++) p.count += is_given(&p, at);
    trial_array *operands = trial->operands;
    operands[GPUMAT_DIRECT_OFFSETS] = (trial_array){GPUMAT_I32, SIDE + 1, NULL};
    operands[GPUMAT_DIRECT_ROWS] = (trial_array){GPUMAT_I32, p.count, NULL};
    operands[GPUMAT_DIRECT_VALUES] = (trial_array){p.dtype, p.count, NULL};
    operands[GPUMAT_DIRECT_SOURCE] = operands[GPUMAT_DIRECT_TARGET] =
        (trial_array){p.dtype, SIDE * COLUMNS, NULL};
    trial_number *right;
    GPUMAT_TRY(trial_allocate(trial, SIDE * COLUMNS, &right));
    for (int64_t at = 0; at < SIDE * COLUMNS; at++) right[at] = trial_draw(trial, p.dtype);

    trial_number *b = operands[GPUMAT_DIRECT_SOURCE].at;
    for (int64_t at = 0, count = 0; at < SIDE * SIDE; at++) {
        if (!is_given(&p, at)) continue;
        const int64_t row = at / SIDE, column = at % SIDE;
        const trial_number value = row == column ? 4 : trial_draw(trial, p.dtype) / 8;
        operands[GPUMAT_DIRECT_ROWS].at[count] = (double)column;
        operands[GPUMAT_DIRECT_VALUES].at[count++] = value;
        operands[GPUMAT_DIRECT_OFFSETS].at[row + 1] = (double)count;
        for (int64_t top = 0; top < SIDE * COLUMNS; top += SIDE) {
            b[top + row] += value * right[top + column];
            if (p.is_cholesky && row != column) b[top + column] += conj(value) * right[top + row];
        }
    }
    GPUMAT_TRY(trial_run(trial, &p, GPUMAT_DIRECT_OPERAND_COUNT));
    trial_expect(trial, operands[GPUMAT_DIRECT_TARGET].at, right, SIDE * COLUMNS,
                 trial_tolerance(p.dtype));
    return GPUMAT_OK;
}

const known_problem known_direct_solve = {form_of_direct, solve_directly};
const known_problem known_sparse_product = {form_of_product, multiply};
const known_problem known_sparse_solve = {form_of_solve, solve};
