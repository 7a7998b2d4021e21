/* The header of a GGUF file:
 *
 *     "GGUF", u32 version, u64 count of tensors, u64 count of values
 *     each value    its key, u32 type, then one item; or for an array, u32 type, u64 count, items
 *     each tensor   its name, u32 rank, u64 extents with the last axis first, u32 type, u64 offset
 *
 * A string is a u64 length and its bytes. Offsets count from the next multiple of the alignment. */
#ifndef GPUMAT_IO_GGUF_HEADER_H
#define GPUMAT_IO_GGUF_HEADER_H

#include "io/mapped.h"

#include <gpumat/gguf.h>

/* Starts zeroed. */
typedef struct gguf_header {
    void *storage;               /* all else points into this; free it whatever happens */
    gpumat_gguf_value *values;   /* in order of their keys */
    gpumat_gguf_tensor *tensors; /* in order of their names */
    size_t value_count, tensor_count;
} gguf_header;

/* Reads the header, and checks it against the file's size before it allocates anything. A failure's
 * message gives only the cause. */
gpumat_status gguf_header_parse(const mapped_file *file, gguf_header *header);

const gpumat_gguf_value *gguf_header_value(const gguf_header *header, const char *key);
const gpumat_gguf_tensor *gguf_header_tensor(const gguf_header *header, const char *name);

#endif
