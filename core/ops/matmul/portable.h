/* Launching the portable kernels of a product. */
#ifndef GPUMAT_OPS_MATMUL_PORTABLE_H
#define GPUMAT_OPS_MATMUL_PORTABLE_H

#include "ops/matmul/choice.h"

#include <gpumat/args.h>

/* For the sums of its splits; 0 if it has none. */
uint64_t matmul_kernel_workspace_bytes(const matmul_choice *choice,
                                       const gpumat_matmul_descriptor *descriptor);

/* Of the arrays, only where they start counts: the descriptor has their layouts. With no workspace
 * given, the launch takes what it needs from the allocator. */
gpumat_status matmul_kernel_launch(gpumat_stream *stream, const matmul_choice *choice,
                                   gpumat_matmul_descriptor descriptor, matmul_arrays arrays,
                                   const gpumat_arg *alpha, const gpumat_arg *beta,
                                   device_storage *workspace);

/* rows[i, :] = matrix[indices[i], :], where rows is not empty, and is apart from the others. */
gpumat_status matmul_kernel_gather(gpumat_stream *stream, const gpumat_array *matrix,
                                   const gpumat_array *indices, const gpumat_array *rows,
                                   int32_t fault_subject);

#endif
