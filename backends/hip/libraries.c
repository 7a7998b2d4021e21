/* The parts of ROCm that the hip plugin uses. */
#include "adapters/sparse/routes.h"
#include "cuda_hip/slots.h"
#include "routes/plan.h"

gpumat_library_info gpu_describe_driver(const gpumat_backend_settings *settings)
{
    gpumat_library_info info =
        library_describe(&gpu_driver_library, settings, "HIP runtime", GPUMAT_LIBRARY_DRIVER);
    int version = 0;
    gpu_calls calls = gpu_begin();
    if (GPU_CALL(&calls, hipRuntimeGetVersion, &version))
        LIBRARY_WRITE(info.version, "%d.%d.%d", version / 10000000, version / 100000 % 100,
                      version % 100000);
    return info;
}

/* comgr is left out, since loading Debian's beside an OpenCL driver aborts the process. */
void gpu_list_libraries(const gpumat_backend_settings *settings, int32_t index,
                        gpumat_library_adder *add, void *list)
{
    gpumat_library_info info = gpu_describe_driver(settings);
    add(list, &info);
    info = library_describe(&hip_compiler.library, settings, "hiprtc", GPUMAT_LIBRARY_COMPILER);
    add(list, &info);
    gpumat_device_info device = {.size_bytes = sizeof device};
    gpumat_error error;
    if (gpu_describe(settings, index, &device, &error) == GPUMAT_OK) {
        info = rocblas_describe(settings, device.architecture);
        add(list, &info);
    }
#ifdef GPUMAT_HAS_SPARSE_LIBRARY
    info = gpu_describe_sparse(settings, index);
    add(list, &info);
#endif
#ifdef GPUMAT_HAS_VKFFT
    info = vkfft_describe();
    add(list, &info);
#endif
}
