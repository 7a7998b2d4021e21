#include "cuda/libraries.h"

#include "adapters/sparse/routes.h"
#include "cuda_hip/slots.h"

#include <library_types.h>
#include <string.h>

bool cuda_13_suits(int capability)
{
    return cuda_driver_version >= CUDA_13 && capability >= 75;
}

vendor_library *cuda_choose_library(const cuda_library *library,
                                    const gpumat_backend_settings *settings, int capability,
                                    gpumat_error *error)
{
    const bool suits_13 = cuda_13_suits(capability);
    if (suits_13 && library_load(library->of_cuda_13, settings) == GPUMAT_AVAILABLE)
        return library->of_cuda_13;
    if (library_load(library->of_cuda_12, settings) == GPUMAT_AVAILABLE) return library->of_cuda_12;
    const char *of_13 =
        suits_13 ? library->of_cuda_13->reason : "that of CUDA 13 needs a newer driver or GPU";
    const bool are_apart = library->of_cuda_13 != library->of_cuda_12;
    gpumat_error_format(error, GPUMAT_UNSUPPORTED, "%s is missing: %s%s%s", library->title,
                        are_apart ? of_13 : "", are_apart ? "; " : "", library->of_cuda_12->reason);
    return NULL;
}

int cuda_read_version(const vendor_library *file, const char *property_call,
                      gpumat_library_info *info)
{
    int (*get)(libraryPropertyType, int *) = library_symbol_of(file, property_call);
    int major = 0, minor = 0, patch = 0;
    if (!get || get(MAJOR_VERSION, &major) || get(MINOR_VERSION, &minor) ||
        get(PATCH_LEVEL, &patch))
        return 0;
    LIBRARY_WRITE(info->version, "%d.%d.%d", major, minor, patch);
    return major * 1000 + minor * 100 + patch;
}

/* The release is known only from the file's name: libcuda.so.570.86.10. */
gpumat_library_info gpu_describe_driver(const gpumat_backend_settings *settings)
{
    const gpumat_library_info file =
        library_describe(&gpu_driver_library, settings, "NVIDIA driver", GPUMAT_LIBRARY_DRIVER);
    const bool has_release = strchr(file.version, '.');
    const int version = cuda_driver_version;
    gpumat_library_info info = file;
    LIBRARY_WRITE(info.version, "%s%sCUDA %d.%d", has_release ? file.version : "",
                  has_release ? ", for " : "", version / 1000, version % 1000 / 10);
    return info;
}

static gpumat_library_info describe(const cuda_library *library,
                                    const gpumat_backend_settings *settings, int capability)
{
    gpumat_error error;
    gpumat_library_info info = library_row(library->title, GPUMAT_LIBRARY_MATH);
    vendor_library *file = cuda_choose_library(library, settings, capability, &error);
    if (file) {
        info = library_describe(file, settings, library->title, GPUMAT_LIBRARY_MATH);
        cuda_read_version(file, library->property_call, &info);
    } else {
        LIBRARY_WRITE(info.reason, "%s", error.message);
    }
    return info;
}

void gpu_list_libraries(const gpumat_backend_settings *settings, int32_t index,
                        gpumat_library_adder *add, void *list)
{
    static const cuda_library *const built[] = {
#ifdef GPUMAT_HAS_CUBLASLT
        &cuda_cublaslt,
#endif
#ifdef GPUMAT_HAS_CUDSS
        &cuda_cudss,
#endif
#ifdef GPUMAT_HAS_CUFFT
        &cuda_cufft,
#endif
#ifdef GPUMAT_HAS_CUSOLVER
        &cuda_cusolver,
#endif
        NULL};
    const int capability = cuda_capability_of(index);
    gpumat_library_info info = gpu_describe_driver(settings);
    add(list, &info);
    info = cuda_describe_compiler(settings, capability);
    add(list, &info);
    for (size_t i = 0; built[i]; i++) {
        info = describe(built[i], settings, capability);
        add(list, &info);
    }
#ifdef GPUMAT_HAS_SPARSE_LIBRARY
    info = gpu_describe_sparse(settings, index);
    add(list, &info);
#endif
}
