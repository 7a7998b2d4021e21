/* A pass's axes, as routes and kernels see them. */
#ifndef GPUMAT_OPS_FILTER_ARRANGE_H
#define GPUMAT_OPS_FILTER_ARRANGE_H

#include "ops/filter/pass.h"

enum { FILTER_BATCH, FILTER_DEPTH, FILTER_ROWS, FILTER_COLUMNS, FILTER_CHANNELS, FILTER_RANK };

typedef struct arranged_pass {
    gpumat_array input, output, filter; /* with those axes */
    int64_t before[FILTER_RANK];
    const gpumat_array *lines[FILTER_RANK]; /* for the rows and the columns, if the pass has any */
} arranged_pass;

/* Puts the axes in the order that the input has them in memory. False if too many are left that do
 * not merge, which cannot happen where the input and the output are dense and row-major. */
bool filter_arrange(const filter_pass *pass, arranged_pass *out_arranged);

#endif
