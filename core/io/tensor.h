/* Reading a row-major tensor out of a mapped file. A failure's message gives only the cause. */
#ifndef GPUMAT_IO_TENSOR_H
#define GPUMAT_IO_TENSOR_H

#include "io/mapped.h"

#include <gpumat/array.h>
#include <gpumat/blocks.h>

typedef struct stored_tensor {
    const char *name, *type_name;
    gpumat_dtype dtype; /* it has this or a format, or neither if gpumat lacks its type */
    gpumat_block_format format;
    gpumat_shape shape;
    uint64_t offset_bytes;
} stored_tensor;

gpumat_status tensor_refuse_missing(const char *name);

/* Fails unless its data can be used, and it has the shape, which may be NULL. */
gpumat_status tensor_check(const mapped_file *file, const stored_tensor *tensor,
                           const gpumat_shape *shape);

/* A new array of a tensor that has been checked. A dtype of 0 is its own, or f32 from blocks. */
gpumat_status tensor_read(gpumat_stream *stream, const mapped_file *file,
                          const stored_tensor *tensor, gpumat_dtype dtype,
                          gpumat_array **out_array);

#endif
