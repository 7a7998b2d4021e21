/* An opened AMD GPU. */
#ifndef GPUMAT_HIP_DEVICE_H
#define GPUMAT_HIP_DEVICE_H

#include "cuda_hip/gpu.h"

typedef struct hip_device {
    gpu_device shared; /* first, so that a slot's device is either */
    char architecture[64];

    /* A handle holds its stream and its workspace, so threads take turns with it. The first plan
     * that needs one leaves either that or the reason why there is none. */
    pthread_mutex_t rocblas_lock;
    struct rocblas_context *rocblas;
    char rocblas_refusal[512];
} hip_device;

#endif
