/* The long sums of a scatter-add of floats, as routes/index.h defines them.
 *
 * Each item of the table has a mark, which counts its plain additions. Past those it gets a slot,
 * which holds what rounding has kept out of each real, and for 16-bit floats then the totals. */
#ifndef GPUMAT_CPU_INDEX_SUMS_H
#define GPUMAT_CPU_INDEX_SUMS_H

#include "device.h"
#include "ops/index/points.h"

#include <stdatomic.h>

typedef struct cpu_scatter_sums {
    const cpu_device *device;
    gpumat_dtype real_dtype;
    uint8_t plain_adds;
    int64_t reals;      /* in an item */
    int64_t mark_count; /* 0 if no sum can be long */
    int64_t slot_bytes, workspace_bytes;
    /* The workspace starts with the marks, by outer, position and inner.
     * Each item's slot follows, or else its number and then the slots. Those are touched only when
     * needed. */
    uint8_t *marks;
    _Atomic uint32_t used_slots;
    int bucket_bits; /* of a survey; 0 if the marks are too few for one to pay */
} cpu_scatter_sums;

/* Fills in all but the marks. */
void cpu_scatter_sums_plan(const cpu_device *device, const gpumat_index_descriptor *work,
                           cpu_scatter_sums *out_sums);

/* Makes the marks ready, unless it finds that no sum of all the points is long. Tells which. */
bool cpu_scatter_sums_begin(cpu_scatter_sums *sums, char *workspace, cpu_points all);

/* Adds each value to its item. Threads may share the sums, but no item. */
void cpu_scatter_sums_add(cpu_scatter_sums *sums, cpu_points points);

#endif
