#include "routes/plan.h"

#include "adapters/sparse/routes.h"

static gpumat_status plan_by_library(void *device, gpumat_op op, const void *descriptor,
                                     gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)descriptor, (void)route; /* in a build with no library */
    switch (op) {
    case GPUMAT_OP_FFT:
#ifdef GPUMAT_HAS_CUFFT
        return cufft_plan_fft(device, descriptor, route, error);
#else
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the cuda plugin was built without cufft.h");
#endif
    case GPUMAT_OP_MATMUL:
#ifdef GPUMAT_HAS_CUBLASLT
        return cublaslt_plan_matmul(device, descriptor, route, error);
#else
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the cuda plugin was built without cublasLt.h");
#endif
    case GPUMAT_OP_LU:
    case GPUMAT_OP_LU_SOLVE:
    case GPUMAT_OP_CHOLESKY:
    case GPUMAT_OP_TRIANGULAR_SOLVE:
    case GPUMAT_OP_QR:
    case GPUMAT_OP_QR_APPLY:
    case GPUMAT_OP_QR_FORM:
    case GPUMAT_OP_EIGH:
    case GPUMAT_OP_SVD:
#ifdef GPUMAT_HAS_CUSOLVER
        return cusolver_plan_step(device, descriptor, route, error);
#else
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the cuda plugin was built without cusolverDn.h");
#endif
    case GPUMAT_OP_DEVICE_DIRECT:
#ifdef GPUMAT_HAS_CUDSS
        return cudss_plan_direct(device, descriptor, route, error);
#else
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the cuda plugin was built without the cudss.h of cuDSS 1");
#endif
    case GPUMAT_OP_SPMM:
    case GPUMAT_OP_SPSM: return gpu_plan_sparse(device, op, descriptor, route, error);
    default:
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "cuda has no route for operation %d",
                                (int)op);
    }
}

gpumat_status cuda_plan(void *device, gpumat_op op, const void *descriptor, gpumat_route *route,
                        gpumat_error *error)
{
    return gpu_plan_or_decline(plan_by_library, device, op, descriptor, route, error);
}

void cuda_close_libraries(cuda_device *device)
{
    gpu_close_sparse(&device->shared);
#ifdef GPUMAT_HAS_CUSOLVER
    cusolver_close(device);
#endif
#ifdef GPUMAT_HAS_CUBLASLT
    cublaslt_close(device);
#endif
}
