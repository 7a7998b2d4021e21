/* Steps of an elimination, for a file that defines `number`. */
#ifndef GPUMAT_OPS_INCOMPLETE_ROWS_H
#define GPUMAT_OPS_INCOMPLETE_ROWS_H

#include "ops/incomplete/elimination.h"

/* Starts row i of both factors, with room for so many entries in each. */
static inline gpumat_status open_row(elimination *e, int32_t i, int64_t count)
{
    e->lower.offsets[i + 1] = e->lower.offsets[i];
    e->upper.offsets[i + 1] = e->upper.offsets[i];
    GPUMAT_TRY(rows_reserve(e, &e->lower, e->lower.offsets[i] + count));
    return rows_reserve(e, &e->upper, e->upper.offsets[i] + count);
}

static inline void append(const growing_rows *rows, int32_t i, int32_t column, number value)
{
    const int32_t k = rows->offsets[i + 1]++;
    rows->columns[k] = column;
    ((number *)rows->values)[k] = value;
}

/* Moves the upper factor's columns to their places, and divides each by its pivot. */
static inline void finish_upper(const elimination *e)
{
    const number *inverses = e->inverses;
    number *values = e->upper.values;
    for (int32_t k = 0; k < e->upper.offsets[e->order]; k++) {
        e->upper.columns[k] = e->places[e->upper.columns[k]];
        values[k] *= inverses[e->upper.columns[k]];
    }
}

#endif
