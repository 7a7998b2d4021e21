/* Choosing among the generations of NVIDIA's math libraries, and telling their versions. */
#ifndef GPUMAT_CUDA_LIBRARIES_H
#define GPUMAT_CUDA_LIBRARIES_H

#include "cuda/device.h"

typedef struct cuda_library {
    const char *title;
    const char *property_call;               /* "cufftGetProperty" */
    vendor_library *of_cuda_13, *of_cuda_12; /* one and the same if they share a soname */
} cuda_library;

/* Each is defined beside its route, if that is built. */
extern const cuda_library cuda_cublaslt, cuda_cudss, cuda_cufft, cuda_cusolver;

/* CUDA 13's libraries need a driver of their generation, and have no code for GPUs before Turing.
 */
bool cuda_13_suits(int capability);

/* Loads the newest that suits the GPU and its driver. With none it gives NULL, and declines. */
vendor_library *cuda_choose_library(const cuda_library *library,
                                    const gpumat_backend_settings *settings, int capability,
                                    gpumat_error *error);

/* Asks a loaded library for its version, which needs no handle, and writes it in the row. Gives
 * 12603 for 12.6.3, or 0 if it does not tell. */
int cuda_read_version(const vendor_library *file, const char *property_call,
                      gpumat_library_info *info);

#endif
