/* Quantised weights, in the panels that gpumat/routes/blocks.h lays out. */
#ifndef GPUMAT_OPS_MATMUL_PANELS_H
#define GPUMAT_OPS_MATMUL_PANELS_H

#include "ops/matmul/packed.h"

#include <gpumat/routes/blocks.h>

/* A file's blocks on the host, row after row. */
typedef struct host_blocks {
    const void *data;
    size_t bytes;
    /* Told of each piece once it has been read; may be NULL. */
    void (*release)(const void *context, const void *data, size_t bytes);
    const void *context;
} host_blocks;

/* gpumat_packed_from_blocks. */
gpumat_status packed_from_blocks(gpumat_stream *stream, gpumat_block_format format,
                                 gpumat_shape shape, const host_blocks *blocks,
                                 gpumat_packed **out_packed);

/* The panels of b(k, n) as a matrix of bytes, with a row for each. k is whole blocks. */
gpumat_shape panels_shape(gpumat_block_format format, int64_t k, int64_t n);

/* These take a packed factor that has a format and is not empty. */
gpumat_status panels_upload(gpumat_stream *stream, const gpumat_packed *packed,
                            const host_blocks *blocks);
gpumat_status panels_quantise(gpumat_stream *stream, const gpumat_packed *packed,
                              const gpumat_array *b);
gpumat_status panels_gather(gpumat_stream *stream, const gpumat_packed *packed,
                            const gpumat_array *indices, const gpumat_array *rows);

/* The `panels` of panels.gk, which points into itself. */
typedef struct panels_argument {
    gpumat_array words;
    gpumat_arg format[7], members[2];
} panels_argument;

/* `start` is any view that starts where the panels of b(k, n) do. */
gpumat_arg panels_as_argument(panels_argument *room, const gpumat_array *start,
                              gpumat_block_format format, int64_t k, int64_t n);

#endif
