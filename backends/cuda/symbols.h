/* The driver and NVRTC, as opened at run time. */
#ifndef GPUMAT_CUDA_SYMBOLS_H
#define GPUMAT_CUDA_SYMBOLS_H

#include "cuda/names.h"
#include "cuda_hip/names.h"

enum { CUDA_OLDEST_DRIVER = 12000, CUDA_13 = 13000 };

/* Newer headers redirect this to a symbol that drivers before 12.8 lack. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#endif

/* clang-format off */
#define CUDA_OWN_CALLS(X)                                                                          \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet)         \
    X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain)     \
    X(cuDevicePrimaryCtxRelease) X(cuCtxGetDevice) X(cuStreamGetCtx) X(cuMemcpy3DAsync)            \
    X(cuGraphExecUpdate) X(cuFuncSetAttribute)

#define NVRTC_OWN_CALLS(X)                                                                         \
    X(nvrtcVersion) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs) X(nvrtcGetCUBINSize)    \
    X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)

typedef struct gpu_driver_calls {
    GPU_SHARED_CALLS(LIBRARY_FIELD)
    CUDA_OWN_CALLS(LIBRARY_FIELD)
} gpu_driver_calls;

typedef struct gpu_compiler {
    vendor_library library;
    GPU_SHARED_COMPILER_CALLS(LIBRARY_FIELD)
    NVRTC_OWN_CALLS(LIBRARY_FIELD)
} gpu_compiler;
/* clang-format on */

extern gpu_driver_calls gpu_driver;
extern vendor_library gpu_driver_library;
extern _Atomic int cuda_driver_version; /* 12080 for CUDA 12.8; 0 until a probe has succeeded */

/* Both may be installed, and only the older knows GPUs before sm_75. */
extern gpu_compiler cuda_nvrtc_13, cuda_nvrtc_12;

/* The driver API keeps no last error. */
static inline void gpu_clear_last_error(void)
{
}

#endif
