/* The inside of a sparse matrix. */
#ifndef GPUMAT_OPS_SPARSE_MATRIX_H
#define GPUMAT_OPS_SPARSE_MATRIX_H

#include "ops/sparse/host.h"

enum { GPUMAT_SPARSE_LANES = 128, SHARE_WORDS = 4 }; /* as in matrix.gk and shares.gk */

/* Lists of one index type on the device, which tables.h explains. What is not needed is NULL. */
typedef struct sparse_table {
    gpumat_array *offsets, *indices, *positions;
    int64_t *host_offsets;
    int64_t first_gap;
    gpumat_array *shares, *cut_rows; /* of rows on a GPU; see shares.h */
    int64_t piece_count;
} sparse_table;

/* Of the matrix, of its transpose, of the four triangles of those, and of the diagonal. */
enum { GPUMAT_SPARSE_TABLE_COUNT = 2 + 4 + 1 };

struct gpumat_sparse {
    atomic_size_t references; /* the user's, and those of plans */
    gpumat_runtime *runtime;  /* held by the arrays */
    gpumat_sparse_layout layout;
    sparse_table stored; /* the outer array as offsets, and the inner as indices */
    gpumat_array *values;
    sparse_table *_Atomic tables[GPUMAT_SPARSE_TABLE_COUNT]; /* each made at first use */
};

/* A matrix that has no arrays yet. */
gpumat_status sparse_create(gpumat_runtime *runtime, const char *operation,
                            const gpumat_sparse_layout *layout, gpumat_sparse **out_matrix);

/* Of its three arrays. */
uint64_t sparse_bytes(const gpumat_sparse *matrix);

/* Another reference, for gpumat_sparse_destroy to drop. */
gpumat_sparse *sparse_retain(const gpumat_sparse *matrix);

/* Refuses NULL and another runtime's matrix. */
gpumat_status sparse_check(const gpumat_runtime *runtime, const gpumat_sparse *matrix,
                           const char *operation, const char *what);

/* Frees a table from malloc, with its lists. Accepts NULL. */
void sparse_table_destroy(sparse_table *table);

/* A new read-only list on the device, of one index type, from a list of either. */
gpumat_status indices_upload(gpumat_stream *stream, const void *list, gpumat_dtype from,
                             int64_t count, gpumat_dtype to, gpumat_array **out_list);

/* Waits for the stream, and gives any view's elements, cast to a type, in memory to free. */
gpumat_status sparse_fetch(gpumat_stream *stream, const char *operation, const gpumat_array *array,
                           gpumat_dtype dtype, void *out_pointer);

/* The same for a matrix's structure, without its values. Free it even on failure. */
gpumat_status sparse_fetch_structure(gpumat_stream *stream, const char *operation,
                                     const gpumat_sparse *matrix, host_sparse *out_host);

/* The same with its values, cast to a type. They may be the matrix's own, and so only borrowed. */
gpumat_status sparse_fetch_matrix(gpumat_stream *stream, const char *operation,
                                  const gpumat_sparse *matrix, gpumat_dtype dtype,
                                  host_sparse *out_host);

/* A new matrix from a canonical one on the host. */
gpumat_status sparse_upload(gpumat_stream *stream, const char *operation,
                            const host_sparse *canonical, gpumat_dtype index_dtype,
                            gpumat_sparse **out_matrix);

/* A new matrix from any valid one on the host, as host_sparse_assemble makes it. */
gpumat_status sparse_assemble(gpumat_stream *stream, const char *operation,
                              const host_sparse *source, const gpumat_sparse_layout *wanted,
                              gpumat_sparse **out_matrix);

/* A matrix with no blocks, for the host to fill in canonical form. Its count may fall. */
typedef struct sparse_draft {
    host_sparse host;
    gpumat_sparse *matrix; /* that those arrays belong to; NULL if they are only the host's */
} sparse_draft;

/* The arrays are not initialised. Free the draft whether these succeed or not. */
gpumat_status sparse_draft_open(gpumat_stream *stream, const char *operation,
                                const gpumat_sparse_layout *room, sparse_draft *out_draft);
gpumat_status sparse_draft_finish(gpumat_stream *stream, const char *operation, sparse_draft *draft,
                                  gpumat_sparse **out_matrix);
void sparse_draft_free(sparse_draft *draft);

#endif
