/* The portable route of reductions, and what that of scans shares with it. */
#ifndef GPUMAT_OPS_REDUCE_PORTABLE_H
#define GPUMAT_OPS_REDUCE_PORTABLE_H

#include "base/text.h"
#include "elementwise/format.h"
#include "ops/reduce/job.h"

/* The instances of a kernel file, by working type. */
#define GPUMAT_FOLD_INSTANCES(file)                                                                \
    {                                                                                              \
        [GPUMAT_I64] = file " REAL_BYTES=4 PARTS=0", [GPUMAT_U64] = file " REAL_BYTES=4 PARTS=0",  \
        [GPUMAT_F32] = file " REAL_BYTES=4 PARTS=1", [GPUMAT_F64] = file " REAL_BYTES=8 PARTS=1",  \
        [GPUMAT_COMPLEX64] = file " REAL_BYTES=4 PARTS=2",                                         \
        [GPUMAT_COMPLEX128] = file " REAL_BYTES=8 PARTS=2"                                         \
    }

/* A `pass` of lines.gk. */
typedef struct fold_pass {
    int64_t lines, length, chunk;
    int32_t team_bits, is_across, join, is_signed;
} fold_pass;

/* Pads an arranged job's views to rank 8, with the lines on axis 6, and shares them out. */
fold_pass fold_plan_pass(fold_job *job);

/* The extent to launch a pass with. Its last axis counts the chunks of a line. */
gpumat_shape fold_groups(const fold_job *job, const fold_pass *pass);

/* A `geometry` of lines.gk. */
typedef struct fold_geometry {
    int64_t extent[GPUMAT_MAX_RANK - 2], origin[GPUMAT_FOLD_SOURCES];
    int64_t stride[GPUMAT_FOLD_SOURCES][GPUMAT_MAX_RANK];
} fold_geometry;

/* Of a padded job, with only its index filled in. */
fold_geometry fold_begin_geometry(const fold_job *job);

/* The memory that a view spans, as one row of its elements or else of bytes. The geometry's array
 * of that number then finds the elements in it. */
gpumat_array fold_flatten(const gpumat_array *view, bool as_bytes, fold_geometry *geometry,
                          int32_t number);

/* An `operand` of lines.gk. */
typedef struct fold_operand {
    gpumat_array values, bytes;
    kernel_format format;
    gpumat_arg members[3];
} fold_operand;

/* An empty array, to stand for the views that a kernel does not use. */
gpumat_status fold_create_nothing(const fold_job *job, gpumat_array **out_nothing);

/* Flattens the geometry's array of that number into `operand`, which the result points into. The
 * kernel takes values of that type. */
gpumat_arg fold_operand_arg(const gpumat_array *view, gpumat_dtype dtype,
                            const gpumat_array *nothing, fold_geometry *geometry, int32_t number,
                            fold_operand *operand);

/* STORED, in lines.gk. */
gpumat_dtype fold_stored_dtype(const fold_job *job);

/* The defines that tailor lines.gk to a padded job. */
short_text fold_tailoring(const fold_job *job, const fold_pass *pass);

/* Folds each chunk of a padded job's lines into an element of `target`. */
gpumat_status reduce_chunks(const fold_job *job, const fold_pass *pass, const gpumat_array *target);

/* Queues an arranged reduction. */
gpumat_status reduce_launch(fold_job *job);

#endif
