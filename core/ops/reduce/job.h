/* A fold, as routes/fold.h describes it, on its way from validated arrays to a route or a kernel.
 */
#ifndef GPUMAT_OPS_REDUCE_JOB_H
#define GPUMAT_OPS_REDUCE_JOB_H

#include "ops/reduce/source.h"

enum { GPUMAT_FOLD_SOURCES = GPUMAT_FOLD_INDEX + 1 };

/* Each step may rewrite the job as it likes. */
typedef struct fold_job {
    gpumat_stream *stream;
    const char *operation;
    gpumat_fold_method method;
    const reduce_source *source; /* NULL if the elements are the input's */
    bool reads_records;          /* of an earlier pass; the other input is their indices */
    bool is_tailored;            /* its kernels are instances made for its types and method */
    int64_t variance_count; /* of the terms of each result, if that is a variance; otherwise 0 */
    int32_t kept_rank;
    uint32_t view_count;
    /* Of one shape: the four of routes/fold.h, then the source's. A reduction's output has strides
     * of 0 along the folded axes. What is missing has no storage. */
    gpumat_array views[GPUMAT_FOLD_SOURCES + GPUMAT_MAX_SOURCE_VIEWS];
} fold_job;

/* The type to work in: wide enough for both, and at least of that kind. */
gpumat_dtype fold_work_dtype(gpumat_dtype a, gpumat_dtype b, gpumat_kind least);

/* Refuses an array whose type cannot be computed with. */
gpumat_status fold_check_dtype(const gpumat_stream *stream, gpumat_dtype dtype,
                               const char *operation, const char *what);

/* Sets a view to what joining no terms gives. */
gpumat_status fold_fill_identity(gpumat_stream *stream, gpumat_join join, gpumat_array *target);

/* Makes a job of views that have one shape, which is not empty. `other` may be NULL. */
void fold_init(fold_job *job, gpumat_stream *stream, const char *operation,
               gpumat_fold_method method, const gpumat_array *output, const gpumat_array *input,
               const gpumat_array *other);

/* Brings the axes into the descriptor's order, folding those whose bits are set. If `is_ordered`,
 * the folded ones keep their direction, and the index counts through them. */
void fold_arrange(fold_job *job, uint32_t folded, bool is_ordered);

/* Offers an arranged job to the plugin. */
gpumat_status fold_offer(const fold_job *job, gpumat_op op, bool *out_taken);

#endif
