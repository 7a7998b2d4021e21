/* Selecting by rank from the rows of a dense matrix, by a route or by radix select. The arrays are
 * dense and row-major, and as routes/selection.h describes. */
#ifndef GPUMAT_OPS_SELECT_ROWS_H
#define GPUMAT_OPS_SELECT_ROWS_H

#include "array/arena.h"

#include <gpumat/routes/selection.h>

gpumat_ranked_rows select_describe(const gpumat_array *keys, int64_t length, bool descends);

gpumat_status select_top(workspace_arena *arena, gpumat_ranked_rows rows, int64_t k,
                         const gpumat_array *keys, const gpumat_array *values,
                         const gpumat_array *positions);

/* neighbours is u64 [rows, 3]. */
gpumat_status select_neighbours(workspace_arena *arena, gpumat_ranked_rows rows, int64_t rank,
                                const gpumat_array *keys, const gpumat_array *neighbours);

#endif
