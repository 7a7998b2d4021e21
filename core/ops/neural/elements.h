/* The element types of this family: all f64, or else any mix of f32, f16 and bf16. */
#ifndef GPUMAT_OPS_NEURAL_ELEMENTS_H
#define GPUMAT_OPS_NEURAL_ELEMENTS_H

#include "array/arena.h"

/* Refuses what cannot be read, or written, and a type that does not go with the output's. */
gpumat_status neural_check_output(gpumat_stream *stream, const char *operation,
                                  const gpumat_array *output, const char *what);
gpumat_status neural_check_input(const gpumat_stream *stream, const char *operation,
                                 const gpumat_array *input, const char *what,
                                 const gpumat_array *output);

/* Refuses a scale that is NaN or beyond f32's range, and replaces 0 by the usual one. */
gpumat_status neural_resolve_scale(const char *operation, double usual, double *scale);

/* Leaves a view of each element's first byte, and returns the `kind` that elements.gk knows it by.
 */
int32_t neural_erase(gpumat_array *view);

/* The same for dense rows, which become rows of bytes, or of 32-bit words. */
int32_t neural_as_bytes(gpumat_array *view);
int32_t neural_as_words(gpumat_array *view);

bool neural_has_dense_rows(const gpumat_array *view);

/* Whether the rows are dense, and each is a whole number of aligned 16-byte pieces. */
bool neural_has_aligned_rows(const gpumat_array *view);

/* An empty view of that rank, which stands for an array that is absent. */
gpumat_array neural_absent(const gpumat_array *any, int32_t rank);

/* Room for so many structs, each of a few of the reals that the output is computed in. */
gpumat_status neural_structs(workspace_arena *arena, const gpumat_array *output, int64_t count,
                             int64_t members, gpumat_array *out_view);

#endif
