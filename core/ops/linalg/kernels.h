/* Launching the portable kernels, or the auxiliary routines of a plugin that has those instead.
 * Pivots and taus are columns, and an info is 1 by 1. */
#ifndef GPUMAT_OPS_LINALG_KERNELS_H
#define GPUMAT_OPS_LINALG_KERNELS_H

#include "ops/linalg/scaling.h"
#include "runtime/fault.h"

#include <gpumat/routes/linalg_auxiliary.h>

/* A routine of that header. Of the descriptor, give only what the operands do not tell. The last
 * operand has the whole batch. */
typedef struct linalg_auxiliary {
    gpumat_auxiliary_descriptor descriptor;
    const gpumat_array *operands[GPUMAT_AUXILIARY_MAX_OPERANDS];
    const char *uses; /* 'r' or 'w' for each */
    bool reports;     /* so the fault record follows them */
} linalg_auxiliary;

/* Queues the routine, if the plugin takes it. */
gpumat_status linalg_offer_auxiliary(const linalg_job *job, linalg_auxiliary call, bool *out_taken);

/* Any kernel of linalg.gk, for that type of element. */
gpumat_status linalg_launch_named(const linalg_job *job, gpumat_dtype dtype, const char *kernel,
                                  gpumat_shape extent, gpumat_args args);

/* The view of matrices.gk, kept in `room`. */
static inline const gpumat_array *as_argument(const gpumat_array *matrices, int64_t batch,
                                              gpumat_array *room)
{
    *room = repeated(matrices, batch);
    axes_insert(room, 3, 1, 1);
    return room;
}
#define MATRICES(matrices, batch) as_argument(matrices, batch, &(gpumat_array){0})

enum { LINALG_LARGEST_TRIANGLE = 256 };

/* Does a step of LU, CHOLESKY or QR with at most GPUMAT_LINALG_SMALL columns, a TRIANGULAR_SOLVE
 * with at most LINALG_LARGEST_TRIANGLE, or any SWAP_ROWS. */
gpumat_status linalg_launch(const linalg_job *job, const linalg_step *step);

/* See `weigh` in reflect.gk. */
gpumat_status linalg_weigh(const linalg_job *job, const gpumat_array *gram,
                           const gpumat_array *taus, const gpumat_array *w, bool is_adjoint);

typedef enum linalg_part {
    GPUMAT_PART_LOWER,
    GPUMAT_PART_UNIT_LOWER,
    GPUMAT_PART_UPPER,
    GPUMAT_PART_CONJUGATED, /* the whole */
    GPUMAT_PART_IDENTITY    /* whatever the source holds */
} linalg_part;

/* Copies a part of the source, with zeros for the rest. The target has contiguous rows or columns,
 * and may be the source itself. */
gpumat_status linalg_extract(const linalg_job *job, linalg_part part, const gpumat_array *source,
                             const gpumat_array *target);

/* Sets info from a triangle's diagonal. */
gpumat_status linalg_find_zero_pivot(const linalg_job *job, const gpumat_array *a,
                                     const gpumat_array *info);

/* Makes info count the first NaN or infinity on the diagonal, unless it counts an earlier failure.
 */
gpumat_status linalg_find_nan_pivot(const linalg_job *job, const gpumat_array *a,
                                    const gpumat_array *info);

/* With logarithms, which may be NULL, the values are signs. */
gpumat_status linalg_determinant(const linalg_job *job, const gpumat_array *lu,
                                 const gpumat_array *pivots, const linalg_scaling *scaling,
                                 const gpumat_array *values, const gpumat_array *logarithms);

/* Makes the next sync fail: with that status and cause for a positive info, and as not finite for a
 * negative info or verdict. The verdicts may be NULL. */
gpumat_status linalg_report(const linalg_job *job, const gpumat_array *info,
                            const gpumat_array *verdicts, gpumat_status status,
                            gpumat_fault_cause cause);

/* Steps count pivots from 1, and users from 0. Those that come from a user are checked. */
gpumat_status linalg_export_pivots(const linalg_job *job, const gpumat_array *pivots);
gpumat_status linalg_import_pivots(const linalg_job *job, const gpumat_array *given,
                                   const gpumat_array *pivots);

#endif
