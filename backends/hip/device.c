/* Finding, describing and opening AMD GPUs. */
#include "adapters/sparse/routes.h"
#include "cuda_hip/slots.h"
#include "hip/llvm.h"
#include "routes/plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DLPACK_ROCM = 10, ROCM_6 = 60000000, ROCM_6_2 = 60200000, MAX_GRAPH_UPDATES = 32 };

static const char install_remedy[] =
    "Install the HIP runtime of ROCm 5, 6 or 7. If it is not in /opt/rocm, set ROCM_PATH.";

static const char *device_remedy(void)
{
    if (gpu_is_wsl())
        return "Under WSL, install AMD's driver on Windows and ROCm's packages for WSL, and no "
               "Linux kernel driver.";
    return "Check that rocminfo lists the GPU: you need access to /dev/kfd and /dev/dri (the "
           "render "
           "group), and HIP_VISIBLE_DEVICES must not hide it.";
}

/* Unlike CUDA's driver, HIP does not refuse calls once its static objects are gone. Handlers run in
 * reverse order, so this one runs before those that HIP registered as it started. */
static void watch_for_exit(void)
{
    (void)atexit(gpu_mark_shut_down);
}

void gpu_probe(const gpumat_backend_settings *settings, gpumat_backend_info *info)
{
    const gpumat_availability loaded = library_load(&gpu_driver_library, settings);
    if (loaded != GPUMAT_AVAILABLE) {
        gpu_set_unavailable(info, loaded, gpu_driver_library.reason, install_remedy);
        return;
    }

    /* ROCm 5 loads its compiler as soon as it finds a GPU. */
    const bool loads_comgr =
        strstr(gpu_driver_library.soname, ".so.5") && access("/dev/kfd", F_OK) == 0;
    const char *clash =
        loads_comgr ? hip_llvm_find_clash((const char *const[]){"libamd_comgr.so.2", NULL}) : NULL;
    if (clash) {
        gpu_set_unavailable(info, GPUMAT_DRIVER_FAILED, clash, HIP_CLASH_REMEDY);
        return;
    }

    int count = 0;
    gpu_calls calls = gpu_begin();
    GPU_CALL(&calls, hipInit, 0);
    if (!GPU_CALL(&calls, hipGetDeviceCount, &count)) {
        gpumat_error error;
        gpu_report(&calls, &error);
        /* With no GPU, ROCm 5 says "invalid device". */
        if (calls.result == hipErrorNoDevice || calls.result == hipErrorInvalidDevice) {
            gpu_explain(&error, "; HIP finds no AMD GPU");
            gpu_set_unavailable(info, GPUMAT_NO_DEVICE, error.message, device_remedy());
        } else if (calls.result == hipErrorInsufficientDriver) {
            gpu_set_unavailable(info, GPUMAT_DRIVER_TOO_OLD, error.message,
                                "Update the amdgpu kernel driver to match the installed ROCm.");
        } else {
            gpu_set_unavailable(info, GPUMAT_DRIVER_FAILED, error.message, device_remedy());
        }
    } else if (count == 0) {
        gpu_set_unavailable(info, GPUMAT_NO_DEVICE, "HIP finds no AMD GPU", device_remedy());
    } else {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_for_exit);
        info->availability = GPUMAT_AVAILABLE;
        info->device_count = count;
    }
}

/* The features after the processor's name are dropped: code compiled with none runs under any. */
static gpumat_status inspect(const gpumat_backend_settings *settings, int32_t index,
                             hip_properties *properties, gpumat_target *target, gpumat_error *error)
{
    gpu_calls calls = gpu_begin();
    if (!GPU_CALL(&calls, hipGetDeviceProperties, properties, index))
        return gpu_report(&calls, error);
    properties->architecture[strcspn(properties->architecture, ":")] = '\0';
    return gpu_describe_target(settings, properties->architecture, target, error);
}

/* Each piece of a pack's code comes after its architecture, which lies between two zero bytes. */
static bool has_builtin_pack(const char *architecture)
{
    FILE *pack = gpu_open_builtin_pack();
    if (!pack) return false;
    char *text = NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (!is_found && getdelim(&text, &capacity, '\0', pack) > 0)
        is_found = strcmp(text, architecture) == 0;
    free(text);
    (void)fclose(pack);
    return is_found;
}

gpumat_status gpu_describe(const gpumat_backend_settings *settings, int32_t index,
                           gpumat_device_info *info, gpumat_error *error)
{
    hip_properties properties = {0};
    gpumat_target target = {.size_bytes = sizeof target};
    const gpumat_status status = inspect(settings, index, &properties, &target, error);
    if (status != GPUMAT_OK) return status;

    (void)snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1,
                   properties.name[0] ? properties.name : target.architecture);
    info->kind =
        properties.is_integrated ? GPUMAT_DEVICE_INTEGRATED_GPU : GPUMAT_DEVICE_DISCRETE_GPU;
    info->compute_units = (uint32_t)properties.compute_units;
    info->memory_bytes = properties.memory_bytes;
    gpu_fill_limits(&target, info);
    info->has_compiler = library_load(&hip_compiler.library, settings) == GPUMAT_AVAILABLE;
    if (!info->has_compiler && !has_builtin_pack(target.architecture)) gpu_set_lacks_builtins(info);
    return GPUMAT_OK;
}

gpumat_status gpu_open(const gpumat_backend_settings *settings, int32_t index,
                       gpumat_opened_device *opened, gpumat_error *error)
{
    if (settings->native_context)
        return gpumat_error_set(error, GPUMAT_INVALID,
                                "native_context is %p, but hip has no contexts: leave it NULL",
                                settings->native_context);
    hip_properties properties = {0};
    const gpumat_status status = inspect(settings, index, &properties, opened->target, error);
    if (status != GPUMAT_OK) return status;
    int version = 0;
    gpu_calls calls = gpu_begin();
    if (!GPU_CALL(&calls, hipRuntimeGetVersion, &version)) return gpu_report(&calls, error);

    hip_device *whole = malloc(sizeof *whole);
    if (!whole) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for a device");
    *whole = (hip_device){.rocblas_lock = PTHREAD_MUTEX_INITIALIZER};
    LIBRARY_WRITE(whole->architecture, "%s", opened->target->architecture);
    gpu_device *device = &whole->shared;
    *device = (gpu_device){.settings = settings,
                           .number = index,
                           .context = index,
                           .max_pitch_bytes = properties.max_pitch_bytes};
    /* ROCm 5.2 runs a module's kernel at once, even on a stream that is capturing. */
    if (version < ROCM_6) device->why_no_graphs = "native graphs need ROCm 6 or later";
    /* Each update takes device memory for the arguments, until the instance is destroyed. Launching
     * the steps costs no more than capturing them for an update does. */
    if (version >= ROCM_6_2) device->max_graph_updates = MAX_GRAPH_UPDATES;

    gpu_fill_opened(device, opened);
    opened->dlpack_device_type = DLPACK_ROCM;
    return GPUMAT_OK;
}

void gpu_close(void *device)
{
    gpu_close_sparse(device);
    rocblas_close(device);
    pthread_mutex_destroy(&((hip_device *)device)->rocblas_lock);
    free(device);
}
