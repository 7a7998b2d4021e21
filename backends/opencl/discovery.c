/* Finds the devices of every platform. The ICD loader reads its list of drivers once, so this does
 * too. */
#include "common/address_space.h"
#include "llvm_clash.h"
#include "opencl.h"

#include <CL/cl_ext.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, TEXT_BYTES = 256 };

/* Address space: for LLVM and clang; for a thread's stack, its heap and its printf buffer. */
enum { DRIVERS_BYTES = 272 << 20, POCL_THREAD_BYTES = 96 << 20 };

static pthread_once_t discovery = PTHREAD_ONCE_INIT;
static opencl_properties devices[OPENCL_MAX_DEVICES];
static int32_t device_count;
static atomic_bool has_discovered, is_shut_out;
static bool has_rusticl;

/* Why the last platform or device that was passed over is of no use. */
static gpumat_availability obstacle = GPUMAT_NO_DEVICE;
static char obstacle_reason[1024] = "no OpenCL driver is registered with the ICD loader";

__attribute__((format(printf, 2, 3))) static void pass_over(gpumat_availability why,
                                                            const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(obstacle_reason, sizeof obstacle_reason, format, values);
    va_end(values);
    obstacle = why;
}

/* Any integer property, or 0 if the device does not know it. */
static uint64_t read_number(cl_device_id id, cl_device_info name)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t bytes = 0;
    if (cl.clGetDeviceInfo(id, name, sizeof value, &value, &bytes) != CL_SUCCESS) return 0;
    return bytes == sizeof value.narrow ? value.narrow : value.wide;
}

static void read_text(cl_device_id id, cl_device_info name, char text[TEXT_BYTES])
{
    if (cl.clGetDeviceInfo(id, name, TEXT_BYTES, text, NULL) != CL_SUCCESS) text[0] = '\0';
}

static void read_platform_text(cl_platform_id id, cl_platform_info name, char text[TEXT_BYTES])
{
    if (cl.clGetPlatformInfo(id, name, TEXT_BYTES, text, NULL) != CL_SUCCESS) text[0] = '\0';
}

/* A simulator claims every type, and stands in for a GPU. */
static gpumat_device_kind read_kind(cl_device_id id)
{
    const uint64_t type = read_number(id, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_GPU)
        return read_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? GPUMAT_DEVICE_INTEGRATED_GPU
                                                              : GPUMAT_DEVICE_DISCRETE_GPU;
    return type & CL_DEVICE_TYPE_CPU ? GPUMAT_DEVICE_CPU : GPUMAT_DEVICE_OTHER;
}

/* A group kernel's lanes all lie along x, whose limit may be below the group's. */
static uint32_t read_max_lanes(cl_device_id id)
{
    uint64_t lanes = read_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t axes[8];
    if (cl.clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof axes, axes, NULL) ==
            CL_SUCCESS &&
        axes[0] < lanes)
        lanes = axes[0];
    return (uint32_t)lanes;
}

/* An OpenCL 3 device gives its version of C as 1.2, unless it has all of 2.0. */
static void read_later_c(cl_device_id id, const char *device_version, opencl_properties *out)
{
    char c_version[TEXT_BYTES], extensions[8192] = "";
    read_text(id, CL_DEVICE_OPENCL_C_VERSION, c_version);
    cl.clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    out->later_c = strstr(device_version, "OpenCL 3.") ? 3 : strstr(c_version, "C 2.") ? 2 : 0;
    out->has_shuffles = strstr(extensions, "cl_khr_subgroup_shuffle") &&
                        !strstr(extensions, "cl_intel_required_subgroup_size");
}

static void read_properties(cl_platform_id platform, cl_device_id id, const char *name,
                            opencl_properties *out)
{
    *out = (opencl_properties){
        .platform = platform,
        .id = id,
        .info = {.architecture = OPENCL_ARCHITECTURE,
                 .kind = read_kind(id),
                 .compute_units = (uint32_t)read_number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
                 .memory_bytes = read_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                 .largest_allocation_bytes = read_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                 .max_shared_bytes = read_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
                 .max_lanes = read_max_lanes(id),
                 .has_f64 = read_number(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
                 .has_compiler = read_number(id, CL_DEVICE_COMPILER_AVAILABLE) != 0},
        .max_argument_bytes = (uint32_t)read_number(id, CL_DEVICE_MAX_PARAMETER_SIZE),
        .sub_buffer_alignment_bytes = (uint32_t)read_number(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
        .rounds_division = (read_number(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
    (void)snprintf(out->info.name, sizeof out->info.name, "%.127s", name + strspn(name, " "));

    char device_version[TEXT_BYTES], platform_version[TEXT_BYTES], driver_version[TEXT_BYTES];
    read_text(id, CL_DEVICE_VERSION, device_version);
    out->compiles_at_launch = strcasestr(device_version, "PoCL") != NULL;
    if (!out->compiles_at_launch) read_later_c(id, device_version, out);
    read_platform_text(platform, CL_PLATFORM_VERSION, platform_version);
    read_text(id, CL_DRIVER_VERSION, driver_version);
    (void)snprintf(out->driver, sizeof out->driver, "%s %s", platform_version, driver_version);
}

static void consider_device(cl_platform_id platform, cl_device_id id)
{
    char name[TEXT_BYTES], version[TEXT_BYTES];
    read_text(id, CL_DEVICE_NAME, name);
    read_text(id, CL_DEVICE_VERSION, version);

    if (strncmp(version, "OpenCL 1.0", 10) == 0 || strncmp(version, "OpenCL 1.1", 10) == 0)
        pass_over(GPUMAT_DRIVER_TOO_OLD, "%s has %s, and gpumat needs OpenCL 1.2", name, version);
    else if (!read_number(id, CL_DEVICE_AVAILABLE))
        pass_over(GPUMAT_NO_DEVICE, "%s says that it is not available", name);
    else if (device_count < OPENCL_MAX_DEVICES)
        read_properties(platform, id, name, &devices[device_count++]);
}

static void consider_platform(cl_platform_id platform)
{
    char name[TEXT_BYTES];
    read_platform_text(platform, CL_PLATFORM_NAME, name);
    has_rusticl |= strcasestr(name, "rusticl") != NULL;

    /* Asked for its devices, it starts a thread for each core, and aborts if one will not start. */
    const size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (strcmp(name, "Portable Computing Language") == 0 &&
        !has_address_space(cores * POCL_THREAD_BYTES)) {
        pass_over(GPUMAT_DRIVER_FAILED,
                  "there is too little address space left (ulimit -v) for the threads of %s", name);
        return;
    }

    cl_device_id ids[OPENCL_MAX_DEVICES];
    cl_uint count = 0;
    const cl_int code =
        cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, OPENCL_MAX_DEVICES, ids, &count);
    if (code == CL_DEVICE_NOT_FOUND || (code == CL_SUCCESS && count == 0))
        pass_over(GPUMAT_NO_DEVICE, "the OpenCL platform %s has no device", name);
    else if (code != CL_SUCCESS)
        pass_over(GPUMAT_DRIVER_FAILED, "clGetDeviceIDs failed on %s with code %d: %s", name, code,
                  opencl_code_name(code));
    else
        for (cl_uint i = 0; i < count && i < OPENCL_MAX_DEVICES; i++)
            consider_device(platform, ids[i]);
}

static void discover(void)
{
    char driver[PATH_MAX];
    has_discovered = true;
    is_shut_out = opencl_find_llvm_clash(driver);
    if (is_shut_out) {
        pass_over(GPUMAT_DRIVER_FAILED,
                  "this build of ROCm's compiler is loaded, and cannot share a process with the "
                  "OpenCL driver %.512s, which uses the same LLVM",
                  driver);
        return;
    }
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code == CL_SUCCESS)
        for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) consider_platform(platforms[i]);
    else if (code != CL_PLATFORM_NOT_FOUND_KHR)
        pass_over(GPUMAT_DRIVER_FAILED, "clGetPlatformIDs failed with code %d: %s", code,
                  opencl_code_name(code));
}

bool opencl_is_shut_out(void)
{
    return is_shut_out;
}

static gpumat_availability start(const gpumat_backend_settings *settings, const char **out_reason)
{
    *out_reason = opencl_library.reason;
    const gpumat_availability loaded = library_load(&opencl_library, settings);
    if (loaded != GPUMAT_AVAILABLE) return loaded;

    *out_reason = "there is too little address space left (ulimit -v) to load the OpenCL drivers";
    if (!has_discovered && !has_address_space(DRIVERS_BYTES)) return GPUMAT_DRIVER_FAILED;

    pthread_once(&discovery, discover);
    *out_reason = obstacle_reason;
    return device_count > 0 ? GPUMAT_AVAILABLE : obstacle;
}

static const char *remedy_for(gpumat_availability availability)
{
    switch (availability) {
    case GPUMAT_VENDOR_LIBRARY_MISSING:
        return "install the ICD loader (Debian: ocl-icd-libopencl1) and your GPU's OpenCL driver";
    case GPUMAT_DRIVER_TOO_OLD:
        return "update the OpenCL driver and the ICD loader to 1.2 or later";
    case GPUMAT_NO_DEVICE:
        return "install your GPU's OpenCL driver, or pocl-opencl-icd to run OpenCL on the CPU";
    default: return "check the OpenCL driver with clinfo, and reinstall it if that fails too";
    }
}

void opencl_probe(const gpumat_backend_settings *settings, gpumat_backend_info *info)
{
    const char *reason;
    info->availability = start(settings, &reason);
    info->device_count = device_count;
    if (info->availability == GPUMAT_AVAILABLE) return;
    (void)snprintf(info->reason, sizeof info->reason, "%s", reason);
    (void)snprintf(info->remedy, sizeof info->remedy, "%s", remedy_for(info->availability));
}

gpumat_status opencl_find_device(const gpumat_backend_settings *settings, int32_t index,
                                 const opencl_properties **out_properties, gpumat_error *error)
{
    const char *reason;
    const gpumat_availability availability = start(settings, &reason);
    if (availability != GPUMAT_AVAILABLE)
        return gpumat_error_set(error, GPUMAT_UNAVAILABLE, "%s; %s", reason,
                                remedy_for(availability));
    if (index < 0 || index >= device_count)
        return gpumat_error_set(error, GPUMAT_UNAVAILABLE,
                                "there is no OpenCL device %d: the machine has %d", index,
                                device_count);
    *out_properties = &devices[index];
    return GPUMAT_OK;
}

bool opencl_has_rusticl(void)
{
    return has_rusticl;
}

gpumat_status opencl_describe(const gpumat_backend_settings *settings, int32_t index,
                              gpumat_device_info *info, gpumat_error *error)
{
    const opencl_properties *properties;
    const gpumat_status status = opencl_find_device(settings, index, &properties, error);
    if (status != GPUMAT_OK) return status;

    /* The members before the name are the core's, and so is the size. */
    const size_t first = offsetof(gpumat_device_info, name);
    const size_t end = info->size_bytes < sizeof *info ? info->size_bytes : sizeof *info;
    memcpy((char *)info + first, (const char *)&properties->info + first, end - first);
    return GPUMAT_OK;
}
