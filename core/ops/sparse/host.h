/* Sparse matrices on the host, where their structure is checked, sorted and converted. */
#ifndef GPUMAT_OPS_SPARSE_HOST_H
#define GPUMAT_OPS_SPARSE_HOST_H

#include "array/array.h"

#include <gpumat/sparse.h>

#include <math.h>

/* For a loop that is compiled once for each of the types that its callers give as constants. */
#define SPARSE_INLINE static inline __attribute__((always_inline))

/* The layout has been checked, so its blocks are at least 1 by 1. */
typedef struct host_sparse {
    gpumat_sparse_layout layout;
    void *outer, *inner, *values;
    bool is_canonical; /* false if that is not known */
    bool is_borrowed;  /* so the arrays are not to be freed */
} host_sparse;

static inline int64_t index_get(const void *list, gpumat_dtype dtype, int64_t at)
{
    return dtype == GPUMAT_I32 ? ((const int32_t *)list)[at] : ((const int64_t *)list)[at];
}

static inline void index_set(void *list, gpumat_dtype dtype, int64_t at, int64_t index)
{
    if (dtype == GPUMAT_I32)
        ((int32_t *)list)[at] = (int32_t)index;
    else
        ((int64_t *)list)[at] = index;
}

/* Values are seen as real parts, one or two to each. */
static inline int64_t sparse_parts(gpumat_dtype dtype)
{
    return dtype == GPUMAT_COMPLEX64 || dtype == GPUMAT_COMPLEX128 ? 2 : 1;
}

static inline double part_get(const void *values, gpumat_dtype dtype, int64_t at)
{
    const bool is_single = dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64;
    return is_single ? ((const float *)values)[at] : ((const double *)values)[at];
}

static inline void part_set(void *values, gpumat_dtype dtype, int64_t at, double part)
{
    if (dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64)
        ((float *)values)[at] = (float)part;
    else
        ((double *)values)[at] = part;
}

/* Kahan's summation of repeated entries, in a type whose range no sum can leave. It starts at -0.
 */
typedef struct wide_sum {
    long double total, lost;
} wide_sum;

static inline void wide_sum_add(wide_sum *sum, double part)
{
    const long double term = part - sum->lost, total = sum->total + term;
    sum->lost = isfinite(total) ? (total - sum->total) - term : 0;
    sum->total = total;
}

static inline void wide_sum_store(const wide_sum *sum, void *values, gpumat_dtype dtype, int64_t at)
{
    part_set(values, dtype, at, dtype_needs_f64(dtype) ? (double)sum->total : (float)sum->total);
}

/* ---- Layouts ---- */

/* The same matrix in a format with no blocks, and with its index type left open. */
static inline gpumat_sparse_layout sparse_layout_as(const gpumat_sparse_layout *layout,
                                                    gpumat_sparse_format format)
{
    gpumat_sparse_layout other = *layout;
    other.format = format;
    other.index_dtype = 0;
    other.block_rows = other.block_columns = 1;
    return other;
}

/* A line is what the outer array counts: a column of CSC, a row of blocks of BSR, or else a row. */
static inline int64_t sparse_line_count(const gpumat_sparse_layout *layout)
{
    return layout->format == GPUMAT_CSC ? layout->columns : layout->rows / layout->block_rows;
}

static inline int64_t sparse_line_length(const gpumat_sparse_layout *layout)
{
    return layout->format == GPUMAT_CSC ? layout->rows : layout->columns / layout->block_columns;
}

static inline int64_t sparse_outer_count(const gpumat_sparse_layout *layout)
{
    return layout->format == GPUMAT_COO ? layout->count : sparse_line_count(layout) + 1;
}

static inline int64_t sparse_block_elems(const gpumat_sparse_layout *layout)
{
    return layout->block_rows * layout->block_columns;
}

static inline int64_t sparse_value_count(const gpumat_sparse_layout *layout)
{
    return layout->count * sparse_block_elems(layout);
}

gpumat_shape sparse_values_shape(const gpumat_sparse_layout *layout);

int64_t sparse_diagonal_length(const gpumat_sparse_layout *layout, int64_t offset);

/* i32 if that holds the layout's indices and offsets, else i64. */
gpumat_dtype sparse_narrowest(const gpumat_sparse_layout *layout);

/* ---- Checks ---- */

gpumat_status sparse_check_index_dtype(const char *operation, gpumat_dtype dtype);

/* Refuses an index type that is too narrow. */
gpumat_status sparse_check_fit(const char *operation, const gpumat_sparse_layout *layout,
                               gpumat_dtype index_dtype);

/* Refuses a layout that no matrix on this device can have, and gives blocks of 0 their size. */
gpumat_status sparse_check_layout(const gpumat_runtime *runtime, const char *operation,
                                  gpumat_sparse_layout *layout);

/* Refuses bad offsets and indices, and tells whether the entries rise strictly. */
gpumat_status sparse_check_structure(const char *operation, const host_sparse *matrix,
                                     bool *out_is_canonical);

/* ---- Memory ---- */

/* Zeroed memory to free, never NULL. */
gpumat_status sparse_allocate(const char *operation, int64_t count, size_t item_bytes,
                              void *out_pointer);

/* Gives a matrix that has only its layout three zeroed arrays. Free it even on failure. */
gpumat_status host_sparse_allocate(const char *operation, host_sparse *matrix);
void host_sparse_free(host_sparse *matrix);

/* ---- Entries ---- */

/* Calls back for each stored element, by rising position among the values. */
typedef void entry_visitor(void *context, int64_t row, int64_t column, int64_t position);
void host_sparse_visit(const host_sparse *matrix, entry_visitor *visit, void *context);

/* Where an element of one matrix goes in another. Its place counts along the line, a block at a
 * time, and within a block in row-major order. */
typedef struct sparse_entry {
    int64_t line, place, position;
} sparse_entry;

/* Every stored element, in the order of another layout's format and blocks, and repeated ones in
 * their own order. Free the list. */
gpumat_status entries_sort(const char *operation, const host_sparse *source,
                           const gpumat_sparse_layout *order, sparse_entry **out_entries);

/* Makes the canonical form of any valid matrix. Give the target its layout, of the source's type
 * and shape; the count is filled in, and so is an index type of 0. Free it even on failure. */
gpumat_status host_sparse_assemble(const char *operation, const host_sparse *source,
                                   host_sparse *target);

/* The same, much faster, where it can be done: into arrays that the caller has made, with i32
 * indices and room for every entry of the source. */
bool host_sparse_can_regroup(const host_sparse *source, const gpumat_sparse_layout *wanted);
gpumat_status host_sparse_regroup(const char *operation, const host_sparse *source,
                                  host_sparse *target);

/* The layout of those arrays. */
static inline gpumat_sparse_layout sparse_regrouped(const host_sparse *source,
                                                    const gpumat_sparse_layout *wanted)
{
    gpumat_sparse_layout room = *wanted;
    room.index_dtype = GPUMAT_I32;
    room.count = source->layout.count;
    return room;
}

#endif
