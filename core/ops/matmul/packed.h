/* The inside of a packed factor. */
#ifndef GPUMAT_OPS_MATMUL_PACKED_H
#define GPUMAT_OPS_MATMUL_PACKED_H

#include "array/array.h"

#include <gpumat/matmul.h>

struct gpumat_packed {
    atomic_size_t references;
    gpumat_array *memory;       /* bytes; this holds the runtime */
    gpumat_array b;             /* (k, n) in that memory, with strides of 0 if is_native */
    bool is_native;             /* in the plugin's own layout */
    gpumat_block_format format; /* with one, b is f32 with strides of 0, and lies in panels */
    int32_t summed_axis;
    int32_t fault_subject;
};

/* The format that products must deal with: an empty factor is like any other. */
static inline gpumat_block_format packed_blocks(const gpumat_packed *packed)
{
    const bool has_elements = packed->b.shape.extent[0] > 0 && packed->b.shape.extent[1] > 0;
    return has_elements ? packed->format : GPUMAT_NO_BLOCKS;
}

/* Whether its strides say nothing of its layout. */
static inline bool packed_is_opaque(const gpumat_packed *packed)
{
    return packed->is_native || packed_blocks(packed);
}

/* gpumat_packed_destroy undoes it. */
void packed_retain(gpumat_packed *packed);

#endif
