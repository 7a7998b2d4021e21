/* The native routes of the cuda plugin, each through one of NVIDIA's math libraries. A library's
 * files are named after it, and are built only where its header is found. */
#ifndef GPUMAT_CUDA_ROUTES_PLAN_H
#define GPUMAT_CUDA_ROUTES_PLAN_H

#include "cuda/libraries.h"

#include <gpumat/routes/direct.h>
#include <gpumat/routes/fft.h>
#include <gpumat/routes/linalg.h>
#include <gpumat/routes/matmul.h>

gpumat_status cuda_plan(void *device, gpumat_op op, const void *descriptor, gpumat_route *route,
                        gpumat_error *error);

/* Gives back what the libraries hold for a device that is closing. */
void cuda_close_libraries(cuda_device *device);

gpumat_status cufft_plan_fft(cuda_device *device, const gpumat_fft_descriptor *fft,
                             gpumat_route *route, gpumat_error *error);

gpumat_status cudss_plan_direct(cuda_device *device, const gpumat_device_direct_descriptor *direct,
                                gpumat_route *route, gpumat_error *error);

gpumat_status cusolver_plan_step(cuda_device *device, const gpumat_linalg_descriptor *step,
                                 gpumat_route *route, gpumat_error *error);
void cusolver_close(cuda_device *device);

gpumat_status cublaslt_plan_matmul(cuda_device *device, const gpumat_matmul_descriptor *descriptor,
                                   gpumat_route *route, gpumat_error *error);
void cublaslt_close(cuda_device *device);

#endif
