/* ILU(0) and IC(0), for a file that defines `number`. The rows of a are sorted. */
#include "ops/incomplete/rows.h"

#include <float.h>
#include <stdlib.h>

static void subtract_within_pattern(const elimination *e, const bool *is_stored, int32_t j,
                                    number multiplier)
{
    const number *values = e->upper.values;
    number *row = e->row;
    for (int32_t k = e->upper.offsets[j]; k < e->upper.offsets[j + 1]; k++)
        if (is_stored[e->upper.columns[k]]) row[e->upper.columns[k]] -= multiplier * values[k];
}

/* Gives the pivot. */
static number ilu0_row(elimination *e, bool *is_stored, int32_t i)
{
    const int32_t begin = e->a.offsets[i], end = e->a.offsets[i + 1], *columns = e->a.columns;
    const number *values = e->a.values, *inverses = e->inverses;
    number *row = e->row, pivot = 0;
    for (int32_t k = begin; k < end; k++) row[columns[k]] = values[k], is_stored[columns[k]] = true;
    for (int32_t k = begin; k < end; k++) {
        const int32_t j = columns[k];
        const number value = j < i ? row[j] * inverses[j] : row[j];
        row[j] = 0, is_stored[j] = false;
        if (j == i)
            pivot = value;
        else
            append(j < i ? &e->lower : &e->upper, i, j, value);
        if (j < i) subtract_within_pattern(e, is_stored, j, value);
    }
    return pivot;
}

static gpumat_status ilu0(elimination *e, int32_t *out_row)
{
    bool *is_stored;
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, sizeof *is_stored, &is_stored));
    gpumat_status status = GPUMAT_OK;
    int32_t i = 0;
    for (; i < e->order; i++) {
        status = open_row(e, i, e->a.offsets[i + 1] - e->a.offsets[i]);
        const number pivot = status == GPUMAT_OK ? ilu0_row(e, is_stored, i) : 0;
        if (pivot == 0) break;
        ((number *)e->inverses)[i] = 1 / pivot;
    }
    free(is_stored);
    if (i == e->order) finish_upper(e);
    *out_row = i;
    return status;
}

/* Appends a row of Cholesky's factor, and gives the sum of its squares. */
static double ic0_row(elimination *e, int32_t i)
{
    const growing_rows *lower = &e->lower;
    const number *values = e->a.values, *factor = lower->values, *inverses = e->inverses;
    number *row = e->row;
    double squares = 0;
    for (int32_t k = e->a.offsets[i]; e->a.columns[k] < i; k++) {
        const int32_t j = e->a.columns[k];
        number rest = values[k] * inverses[j];
        for (int32_t at = lower->offsets[j]; at < lower->offsets[j + 1]; at++)
            rest -= row[lower->columns[at]] * conjugate(factor[at]);
        append(lower, i, j, row[j] = rest);
        squares += (double)(rest * conjugate(rest));
    }
    for (int32_t at = lower->offsets[i]; at < lower->offsets[i + 1]; at++)
        row[lower->columns[at]] = 0;
    return squares;
}

/* Every row has its diagonal entry. Each is divided by its pivot as soon as that is known. */
static gpumat_status ic0(elimination *e, double shift, int32_t *out_row)
{
    const double least_share = 0x1p20 * DBL_EPSILON; /* of the diagonal entry, for a pivot */
    const number *values = e->a.values;
    int32_t i = 0;
    for (; i < e->order; i++) {
        GPUMAT_TRY(open_row(e, i, e->a.offsets[i + 1] - e->a.offsets[i]));
        const double squares = ic0_row(e, i);
        const int32_t begin = e->lower.offsets[i], end = e->lower.offsets[i + 1];
        const double diagonal = (double)values[e->a.offsets[i] + end - begin] * (1 + shift);
        if (!(diagonal - squares > least_share * diagonal)) break;
        const double inverse = 1 / sqrt(diagonal - squares);
        ((number *)e->inverses)[i] = inverse;
        for (int32_t k = begin; k < end; k++) ((number *)e->lower.values)[k] *= inverse;
    }
    *out_row = i;
    return GPUMAT_OK;
}
