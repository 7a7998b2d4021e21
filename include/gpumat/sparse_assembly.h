/* Sums of sparse matrices, and new values for a matrix from triplets. */
#ifndef GPUMAT_SPARSE_ASSEMBLY_H
#define GPUMAT_SPARSE_ASSEMBLY_H

#include "args.h"
#include "plan.h"
#include "sparse.h"

typedef struct gpumat_sparse_add_options {
    uint32_t size_bytes;
    gpumat_arg alpha, beta; /* scalars that fit the type; left zero, they stand for 1 */
} gpumat_sparse_add_options;

/* A new matrix, alpha a + beta b, in a's format. The two have one shape and type, and any formats.
 * It has an entry wherever either has, even if the sum there is zero. Like a conversion, this works
 * on the host and waits for the stream. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_sparse_add(gpumat_stream *stream, const gpumat_sparse *a,
                                           const gpumat_sparse *b,
                                           const gpumat_sparse_add_options *options,
                                           gpumat_sparse **out_sum);

/* ---- Assembly ----
 *
 * Each stored value of the matrix becomes the sum of the triplets that name it, or zero, with the
 * same bits in every run. `values` is any view of the matrix's type. `rows` and `columns` are of
 * any integer types, and are broadcast to its shape: for finite elements of k nodes the three may
 * be [elements, k, 1], [elements, 1, k] and [elements, k, k]. Indices count from 0. */

typedef struct gpumat_assembly_options {
    uint32_t size_bytes;
    bool accumulates; /* the sums are added to the matrix's present values */
} gpumat_assembly_options;

/* Queues the assembly and returns. A triplet for which the matrix has no entry is left out, and is
 * GPUMAT_OUT_OF_RANGE at the stream's next sync. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_sparse_assemble(gpumat_stream *stream, const gpumat_array *rows,
                                                const gpumat_array *columns,
                                                const gpumat_array *values,
                                                const gpumat_assembly_options *options,
                                                gpumat_sparse *matrix);

/* Finds and sorts the triplets' places once, for values of the shape that rows and columns
 * broadcast to. Waits for the stream, and refuses a triplet for which the matrix has no entry. The
 * plan keeps the matrix alive. */
GPUMAT_API gpumat_status gpumat_assembly_plan(gpumat_stream *stream, const gpumat_array *rows,
                                              const gpumat_array *columns, gpumat_sparse *matrix,
                                              gpumat_plan **out_plan);

/* Queues the assembly and returns. Values that are not dense and row-major, or that overlap the
 * matrix's, are copied first; otherwise it neither allocates nor compiles. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_assembly_run(gpumat_stream *stream, gpumat_plan *plan,
                                             const gpumat_array *values,
                                             const gpumat_assembly_options *options);

#endif
