/* Bringing any view to the dense, row-major array of one type that kernels and routes may need. */
#ifndef GPUMAT_OPS_STAGED_H
#define GPUMAT_OPS_STAGED_H

#include "array/arena.h"

/* Replaces a view by a converted copy in the arena, unless it is dense and of that type. */
gpumat_status stage_input(workspace_arena *arena, gpumat_dtype dtype, gpumat_array *view);

typedef struct staged_output {
    gpumat_array dense; /* to write to */
    gpumat_array given;
    bool is_copied;
} staged_output;

/* Gives the output itself if it is dense, of that type, and apart from the inputs, whose list ends
 * with NULL. Otherwise gives an array of the arena's, for stage_finish to convert. */
gpumat_status stage_output(workspace_arena *arena, const gpumat_array *output, gpumat_dtype dtype,
                           const gpumat_array *const *inputs, staged_output *out_staged);
#define APART_FROM(...) ((const gpumat_array *const[]){__VA_ARGS__, NULL})

/* For an output that is only partly written: starts it with what the caller's holds. */
gpumat_status stage_preserve(const workspace_arena *arena, staged_output *staged);

gpumat_status stage_finish(const workspace_arena *arena, staged_output *staged);

/* A dense array under another shape of as many elements. */
gpumat_array dense_reshaped(const gpumat_array *dense, gpumat_shape shape);

/* A dense array's memory as one axis of unsigned words of 1, 2, 4 or 8 bytes. */
gpumat_array dense_as_words(const gpumat_array *dense, size_t word_bytes);

#endif
