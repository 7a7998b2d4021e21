/* Sparse matrices on a device, of f32, f64, complex64 or complex128.
 *
 * A matrix is held in canonical form: its entries are sorted, and none is repeated. Its structure
 * never changes, so threads may share the handle; its values may. Making or converting one checks
 * and sorts the structure on the host, so those calls wait for the stream and cannot be recorded.
 * Sums are in sparse_assembly.h, and products and solves in sparse_blas.h and iterative.h. */
#ifndef GPUMAT_SPARSE_H
#define GPUMAT_SPARSE_H

#include "array.h"

typedef struct gpumat_sparse gpumat_sparse;

/* Each format is three arrays, as in SciPy. Indices count from 0.
 *
 *            outer                            inner                values
 *     CSR    [rows + 1] offsets               [count] columns      [count]
 *     CSC    [columns + 1] offsets            [count] rows         [count]
 *     COO    [count] rows                     [count] columns      [count]
 *     BSR    [rows / block_rows + 1] offsets  [count] block        [count, block_rows,
 *                                                     columns              block_columns] */
typedef enum gpumat_sparse_format {
    GPUMAT_CSR = 0,
    GPUMAT_CSC = 1,
    GPUMAT_COO = 2, /* canonical order is by row, then by column */
    GPUMAT_BSR = 3
} gpumat_sparse_format;

typedef struct gpumat_sparse_layout {
    uint32_t size_bytes;
    gpumat_sparse_format format;
    gpumat_dtype dtype;
    gpumat_dtype index_dtype; /* of outer and inner: i32 or i64 */
    int64_t rows, columns;
    int64_t count; /* of stored entries; for BSR, of blocks */
    /* These divide rows and columns. 0 stands for 1, which is what all but BSR have. */
    int64_t block_rows, block_columns;
} gpumat_sparse_layout;

/* A new matrix from host arrays, which have been read when the call returns. Entries may come in
 * any order. Repeated ones are added, and rounded once, and stored zeros are kept. An index
 * outside the matrix is GPUMAT_OUT_OF_RANGE; offsets that do not rise from 0 to count are
 * GPUMAT_INVALID. The matrix keeps its indices as i32 wherever they fit. */
GPUMAT_API gpumat_status gpumat_sparse_from_host(gpumat_stream *stream,
                                                 const gpumat_sparse_layout *layout,
                                                 const void *outer, const void *inner,
                                                 const void *values, gpumat_sparse **out_matrix);

/* The same from any views on the device, which are copied and not needed afterwards. */
GPUMAT_API gpumat_status gpumat_sparse_from_arrays(
    gpumat_stream *stream, const gpumat_sparse_layout *layout, const gpumat_array *outer,
    const gpumat_array *inner, const gpumat_array *values, gpumat_sparse **out_matrix);

/* Waits for the stream, then writes the canonical arrays, of the lengths that
 * gpumat_sparse_describe implies, with indices of the type asked for: i64, or i32 if they fit. An
 * array that is NULL is left out. */
GPUMAT_API gpumat_status gpumat_sparse_to_host(gpumat_stream *stream, const gpumat_sparse *matrix,
                                               gpumat_dtype index_dtype, void *outer, void *inner,
                                               void *values);

/* What a conversion is to make. NULL stands for CSR. */
typedef struct gpumat_sparse_options {
    uint32_t size_bytes;
    gpumat_sparse_format format;
    gpumat_dtype dtype;                /* 0 for the source's own; others as by gpumat_cast */
    gpumat_dtype index_dtype;          /* 0 for i32 where that fits, else i64 */
    int64_t block_rows, block_columns; /* for BSR; 0 stands for 1 */
} gpumat_sparse_options;

/* A new matrix with the same entries. Blocks are filled out with zeros, and every element of a
 * source's block becomes an entry. */
GPUMAT_API gpumat_status gpumat_sparse_convert(gpumat_stream *stream, const gpumat_sparse *source,
                                               const gpumat_sparse_options *options,
                                               gpumat_sparse **out_matrix);

/* A new matrix of the elements of any 2-D view that are not zero. */
GPUMAT_API gpumat_status gpumat_sparse_from_dense(gpumat_stream *stream, const gpumat_array *dense,
                                                  const gpumat_sparse_options *options,
                                                  gpumat_sparse **out_matrix);

/* Queues the writing of every element of any view of the matrix's type and shape, and returns. */
GPUMAT_API gpumat_status gpumat_sparse_to_dense(gpumat_stream *stream, const gpumat_sparse *matrix,
                                                gpumat_array *dense);

/* Queues diagonal[i] = matrix[i, i + offset], or for a negative offset matrix[i - offset, i], and
 * returns. It is any vector of the matrix's type, and of the length that numpy.diagonal gives. */
GPUMAT_API gpumat_status gpumat_sparse_diagonal(gpumat_stream *stream, const gpumat_sparse *matrix,
                                                int64_t offset, gpumat_array *diagonal);

/* These are borrowed from the matrix, and do not wait. The two arrays of indices are read-only. The
 * values may be written, by any operation: later runs of plans and graphs see the new ones. */
GPUMAT_API const gpumat_sparse_layout *gpumat_sparse_describe(const gpumat_sparse *matrix);
GPUMAT_API const gpumat_array *gpumat_sparse_outer(const gpumat_sparse *matrix);
GPUMAT_API const gpumat_array *gpumat_sparse_inner(const gpumat_sparse *matrix);
GPUMAT_API gpumat_array *gpumat_sparse_values(const gpumat_sparse *matrix);

/* Does not wait. The matrix is kept for plans and for queued work. */
GPUMAT_API void gpumat_sparse_destroy(gpumat_sparse *matrix);

#endif
