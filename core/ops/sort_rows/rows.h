/* Sorting the rows of a dense matrix: the step that the sorts and the scatters share. */
#ifndef GPUMAT_OPS_SORT_ROWS_ROWS_H
#define GPUMAT_OPS_SORT_ROWS_ROWS_H

#include "array/arena.h"

#include <gpumat/routes/sort.h>

/* As routes/sort.h describes, with keys of u32 or u64. The views are dense and row-major, and a row
 * is their last axis. The mask of the coding covers whole bytes. */
gpumat_status sort_rows(workspace_arena *arena, gpumat_op op, gpumat_key_coding coding,
                        const gpumat_array *keys, const gpumat_array *output);

/* Whether the plugin has an argsort for such keys, in rows of at least two. */
gpumat_status sort_rows_has_route(gpumat_key_coding coding, const gpumat_array *keys,
                                  bool *out_has_route);

/* Views as above. All but the keys may be NULL; with no values, each key's is its position. Values
 * have 1, 2, 4 or 8 bytes, and are aligned to that. With values, any input may overlap any output.
 */
typedef struct sort_arrays {
    const gpumat_array *keys, *values, *sorted_keys, *sorted_values;
} sort_arrays;

/* The portable route, for rows of at least two keys. It is stable. */
gpumat_status sort_rows_by_kernels(const workspace_arena *arena, gpumat_key_coding coding,
                                   const sort_arrays *arrays);

#endif
