/* A compaction on its way to a route or to the kernels. */
#ifndef GPUMAT_OPS_COMPACT_JOB_H
#define GPUMAT_OPS_COMPACT_JOB_H

#include "array/arena.h"

#include <gpumat/routes/selection.h>

/* The views are dense. `items` is NULL for a list of coordinates. */
typedef struct compaction_job {
    workspace_arena *arena;
    gpumat_compaction_descriptor work;
    const gpumat_array *flags, *items, *output, *count;
} compaction_job;

/* The portable route. */
gpumat_status compaction_launch(const compaction_job *job);

/* Refuses what is neither NULL nor one element that could hold a count of `most`. */
gpumat_status compaction_check_count(const workspace_arena *call, const gpumat_array *count,
                                     int64_t most);

#endif
