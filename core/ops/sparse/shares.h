/* Sharing a product's entries out evenly among a GPU's groups, however long the rows are. A share
 * is some whole rows whose terms fit in shared memory together, or one longer row, or a piece of a
 * row that is longer still. A piece has no rows, and in place of the first its own number. */
#ifndef GPUMAT_OPS_SPARSE_SHARES_H
#define GPUMAT_OPS_SPARSE_SHARES_H

#include "ops/sparse/matrix.h"

/* Gives a table of rows its shares, from their offsets on the host, if the device has a use for
 * them. */
gpumat_status shares_upload(gpumat_stream *stream, const char *operation, const void *offsets,
                            gpumat_dtype index_dtype, int64_t rows, sparse_table *table);

#endif
