/* The native routes of the hip plugin. A library's files are named after it, and if it needs a
 * header are built only where that is found. */
#ifndef GPUMAT_HIP_ROUTES_PLAN_H
#define GPUMAT_HIP_ROUTES_PLAN_H

#include "hip/device.h"

#include <gpumat/routes/fft.h>
#include <gpumat/routes/matmul.h>

gpumat_status hip_plan(void *device, gpumat_op op, const void *descriptor, gpumat_route *route,
                       gpumat_error *error);

gpumat_status rocblas_plan_matmul(hip_device *device, const gpumat_matmul_descriptor *descriptor,
                                  gpumat_route *route, gpumat_error *error);
gpumat_library_info rocblas_describe(const gpumat_backend_settings *settings,
                                     const char *architecture);
void rocblas_close(hip_device *device);

gpumat_status vkfft_plan_fft(gpu_device *device, const gpumat_fft_descriptor *fft,
                             gpumat_route *route, gpumat_error *error);
gpumat_library_info vkfft_describe(void);

#endif
