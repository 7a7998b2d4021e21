#include "routes/plan.h"

#include "adapters/sparse/routes.h"

static gpumat_status plan_by_library(void *device, gpumat_op op, const void *descriptor,
                                     gpumat_route *route, gpumat_error *error)
{
    switch (op) {
    case GPUMAT_OP_MATMUL: return rocblas_plan_matmul(device, descriptor, route, error);
    case GPUMAT_OP_FFT:
#ifdef GPUMAT_HAS_VKFFT
        return vkfft_plan_fft(device, descriptor, route, error);
#else
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the hip plugin was built without vkFFT.h");
#endif
    case GPUMAT_OP_SPMM:
    case GPUMAT_OP_SPSM: return gpu_plan_sparse(device, op, descriptor, route, error);
    default:
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "hip has no route for operation %d",
                                (int)op);
    }
}

gpumat_status hip_plan(void *device, gpumat_op op, const void *descriptor, gpumat_route *route,
                       gpumat_error *error)
{
    return gpu_plan_or_decline(plan_by_library, device, op, descriptor, route, error);
}
