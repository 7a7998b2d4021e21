#include "routes/rocblas.h"

#include "routes/plan.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

rocblas_functions rocblas_library;

/* clang-format off */
#define CALLS(X)                                                                                   \
    X(rocblas_status_to_string) X(rocblas_create_handle) X(rocblas_destroy_handle)                 \
    X(rocblas_set_atomics_mode) X(rocblas_set_stream) X(rocblas_set_workspace)                     \
    X(rocblas_start_device_memory_size_query) X(rocblas_stop_device_memory_size_query)             \
    X(rocblas_gemm_strided_batched_ex)
/* clang-format on */
#define AS_SYMBOL(name) LIBRARY_REQUIRED(rocblas_library, name)
static const library_symbol symbols[] = {CALLS(AS_SYMBOL) LIBRARY_END};
static const char *sonames[3];
static vendor_library file = LIBRARY_INITIALIZER(sonames, symbols, .leader = &gpu_driver_library);

/* One from another release would bring its own HIP runtime, which knows none of our streams. */
static void name_library(void)
{
    const char rocm = gpu_driver_library.soname[strlen(gpu_driver_library.soname) - 1];
    sonames[0] = rocm == '7'   ? "librocblas.so.5"
                 : rocm == '6' ? "librocblas.so.4"
                               : "librocblas.so.3";
    sonames[1] = rocm == '5' ? "librocblas.so.0" : NULL;
}

/* rocBLAS ends the process if it finds no index of kernels for the GPU. It looks in the folder that
 * the environment names, or else beside itself, where Debian adds the version to the path. */
static bool has_kernels(const char *architecture)
{
    char folder[PATH_MAX], pattern[PATH_MAX];
    const char *named = getenv("ROCBLAS_TENSILE_LIBPATH");
    if (named)
        LIBRARY_WRITE(folder, "%s", named);
    else
        LIBRARY_WRITE(folder, "%.*s{rocblas/,rocblas/*/,}library",
                      (int)(basename(file.path) - file.path), file.path);
    LIBRARY_WRITE(pattern, "%s/{,%s/}TensileLibrary{_lazy,}_%s.{dat,yaml}*", folder, architecture,
                  architecture);
    glob_t files = {0};
    const bool is_found = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &files) == 0;
    globfree(&files);
    return is_found;
}

gpumat_library_info rocblas_describe(const gpumat_backend_settings *settings,
                                     const char *architecture)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_library);
    gpumat_library_info info = library_describe(&file, settings, "rocBLAS", GPUMAT_LIBRARY_MATH);
    if (file.handle && !has_kernels(architecture))
        LIBRARY_WRITE(info.reason, "it has no kernels for %s", architecture);
    return info;
}

const char *rocblas_identity(void)
{
    return file.identity;
}

rocblas_calls rocblas_enter(hip_device *device)
{
    pthread_mutex_lock(&device->rocblas_lock);
    return (rocblas_calls){.driver = gpu_enter_library(&device->shared), .device = device};
}

gpumat_status rocblas_leave(const rocblas_calls *calls, gpumat_error *error)
{
    pthread_mutex_unlock(&calls->device->rocblas_lock);
    const gpumat_status status = gpu_leave(&calls->driver, error);
    if (status != GPUMAT_OK || rocblas_is_fine(calls)) return status;
    const bool lacks_memory = calls->result == ROCBLAS_MEMORY_ERROR;
    return gpumat_error_set_native(error, lacks_memory ? GPUMAT_NO_MEMORY : GPUMAT_DEVICE_FAILED,
                                   file.soname, calls->function, calls->result,
                                   rocblas_library.rocblas_status_to_string(calls->result));
}

/* Atomics would make results vary. A handle may start with memory of its own, and giving that up
 * waits for the device, so it is done now and not by the first run. */
static void create_handle(rocblas_calls *calls)
{
    rocblas_handle handle = NULL;
    if (!ROCBLAS_CALL(calls, rocblas_create_handle, &handle)) return;
    static atomic_flag is_watched = ATOMIC_FLAG_INIT;
    gpu_watch_library_exit(&is_watched);
    if (ROCBLAS_CALL(calls, rocblas_set_atomics_mode, handle, ROCBLAS_ATOMICS_NOT_ALLOWED) &&
        ROCBLAS_CALL(calls, rocblas_set_workspace, handle, NULL, 0))
        calls->device->rocblas = handle;
    else
        (void)rocblas_library.rocblas_destroy_handle(handle);
}

static void start(rocblas_calls *calls)
{
    hip_device *device = calls->device;
    const gpumat_library_info info =
        rocblas_describe(device->shared.settings, device->architecture);
    if (!info.reason[0]) {
        create_handle(calls);
        return;
    }
    LIBRARY_WRITE(device->rocblas_refusal, "rocBLAS is %s: %s",
                  file.handle ? "not used" : "missing", info.reason);
    if (file.handle)
        gpumat_backend_log(device->shared.settings, GPUMAT_LOG_WARNING, "library", "%s",
                           device->rocblas_refusal);
}

gpumat_status rocblas_open(hip_device *device, gpumat_error *error)
{
    rocblas_calls calls = rocblas_enter(device);
    if (!device->rocblas && !device->rocblas_refusal[0]) start(&calls);
    const bool has_handle = device->rocblas != NULL;
    const gpumat_status status = rocblas_leave(&calls, error);
    if (status != GPUMAT_OK || has_handle) return status;
    return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "%s", device->rocblas_refusal);
}

void rocblas_close(hip_device *device)
{
    if (!device->rocblas) return;
    gpumat_error error;
    rocblas_calls calls = rocblas_enter(device);
    (void)ROCBLAS_CALL(&calls, rocblas_destroy_handle, device->rocblas);
    if (rocblas_leave(&calls, &error) != GPUMAT_OK && calls.driver.result != gpuErrorDeinitialized)
        gpumat_backend_log(device->shared.settings, GPUMAT_LOG_ERROR, "native", "%s",
                           error.message);
}
