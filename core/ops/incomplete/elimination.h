/* What the three eliminations work on. Values are double, or double complex. */
#ifndef GPUMAT_OPS_INCOMPLETE_ELIMINATION_H
#define GPUMAT_OPS_INCOMPLETE_ELIMINATION_H

#include "ops/incomplete/incomplete.h"

/* CSR that grows a row at a time. */
typedef struct growing_rows {
    int32_t *offsets, *columns;
    void *values;
    int64_t capacity;
} growing_rows;

typedef struct elimination {
    const char *operation;
    int32_t order;
    size_t item_bytes;
    growing_rows a; /* equilibrated, and with its rows and columns in the order of elimination */

    /* The result: a, with column j moved to places[j], is near lower upper diag(1 / inverses); or
     * for IC(0), near diag(1 / inverses) lower lower^H diag(1 / inverses). */
    growing_rows lower, upper;
    void *inverses;
    int32_t *places;

    void *row; /* the one being eliminated, by column; zeros between two rows */
} elimination;

/* Makes room for so many entries in all. */
gpumat_status rows_reserve(const elimination *e, growing_rows *rows, int64_t count);

typedef struct ilut_settings {
    double drop_tolerance, fill_factor, pivot_threshold;
    int64_t most_swaps;
} ilut_settings;

/* Each stops at a row that it cannot take, and otherwise gives the order. */
typedef struct eliminations {
    /* The row has a zero pivot. */
    gpumat_status (*ilu0)(elimination *e, int32_t *out_row);
    /* Of a with its diagonal times 1 + shift. The row has a pivot that is not positive. */
    gpumat_status (*ic0)(elimination *e, double shift, int32_t *out_row);
    /* The row needs one swap of columns too many. */
    gpumat_status (*ilut)(elimination *e, const ilut_settings *settings, int32_t *out_row);
} eliminations;

extern const eliminations real_eliminations, complex_eliminations;

#endif
