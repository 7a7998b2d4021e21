/* Choosing an NVRTC and an architecture, and compiling with them. */
#include "common/search.h"
#include "cuda/device.h"
#include "cuda_hip/slots.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARCHITECTURES = 64 };

/* "sm_90", "sm_90a" or "compute_75". */
typedef struct architecture {
    bool is_ptx;
    int capability;
    char suffix[2];
} architecture;

typedef struct toolchain {
    gpu_compiler *nvrtc;
    architecture target;
} toolchain;

static gpumat_status parse(const char *text, architecture *out, gpumat_error *error)
{
    *out = (architecture){.is_ptx = strncmp(text, "compute_", 8) == 0};
    const char *number = out->is_ptx ? text + 8 : strncmp(text, "sm_", 3) == 0 ? text + 3 : "";
    const size_t digits = strspn(number, "0123456789");
    const char *suffix = number + digits;
    if (digits < 2 || digits > 3 || (*suffix && (!strchr("af", *suffix) || suffix[1])))
        return gpumat_error_set(error, GPUMAT_INVALID,
                                "'%s' is no CUDA architecture: write it as sm_90 for a cubin, or "
                                "as compute_75 for PTX",
                                text);
    out->capability = (int)strtol(number, NULL, 10);
    out->suffix[0] = *suffix;
    return GPUMAT_OK;
}

/* Gives how many capabilities this NVRTC knows, and lists them in rising order. */
static int list_known(const gpu_compiler *nvrtc, int known[MAX_ARCHITECTURES])
{
    int count = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MAX_ARCHITECTURES ||
        nvrtc->nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return 0;
    return count;
}

/* The highest capability up to this one that the NVRTC knows, or 0. */
static int nearest_known(const gpu_compiler *nvrtc, int capability)
{
    int known[MAX_ARCHITECTURES], nearest = 0;
    const int count = list_known(nvrtc, known);
    for (int i = 0; i < count && known[i] <= capability; i++) nearest = known[i];
    return nearest;
}

/* A driver loads only the code of its own major version and earlier ones. */
static bool driver_refuses(const gpu_compiler *nvrtc, bool is_device)
{
    return is_device && nvrtc == &cuda_nvrtc_13 && cuda_driver_version < CUDA_13;
}

/* An NVRTC that knows the architecture wins. For a device that none knows, an older one's code will
 * do: a cubin of the same major version, or else PTX, which the driver compiles. */
static bool choose(const gpumat_backend_settings *settings, architecture wanted, bool is_device,
                   toolchain *chosen)
{
    /* With no device, the code is for other machines, and the older compiler's loads on more. */
    gpu_compiler *const order[] = {is_device ? &cuda_nvrtc_13 : &cuda_nvrtc_12,
                                   is_device ? &cuda_nvrtc_12 : &cuda_nvrtc_13};
    *chosen = (toolchain){0};
    for (size_t i = 0; i < 2; i++) {
        if (library_load(&order[i]->library, settings) != GPUMAT_AVAILABLE ||
            driver_refuses(order[i], is_device))
            continue;
        const int nearest = nearest_known(order[i], wanted.capability);
        if (nearest == wanted.capability) {
            *chosen = (toolchain){order[i], wanted};
            return true;
        }
        const bool is_ptx = wanted.is_ptx || nearest / 10 != wanted.capability / 10;
        if (is_device && nearest > chosen->target.capability)
            *chosen = (toolchain){order[i], {.is_ptx = is_ptx, .capability = nearest}};
    }
    return chosen->nvrtc != NULL;
}

/* For after `choose` has tried both and failed. */
static gpumat_status explain_no_choice(int capability, bool is_device, gpumat_error *error)
{
    const bool has_13 = cuda_nvrtc_13.library.handle, has_12 = cuda_nvrtc_12.library.handle;
    const bool is_13_refused = has_13 && driver_refuses(&cuda_nvrtc_13, is_device);
    if (is_13_refused && !has_12)
        return gpumat_error_set(
            error, GPUMAT_UNAVAILABLE,
            "the driver is for CUDA %d.%d, and cannot load the code of NVRTC 13 "
            "(%s): update the driver or install NVRTC 12",
            cuda_driver_version / 1000, cuda_driver_version % 1000 / 10,
            cuda_nvrtc_13.library.path);
    const gpu_compiler *nvrtc = has_13 && !is_13_refused ? &cuda_nvrtc_13 : &cuda_nvrtc_12;
    if (!nvrtc->library.handle)
        return gpumat_error_set(
            error, GPUMAT_UNAVAILABLE,
            "there is no CUDA compiler: %s; %s. Install NVRTC 12 or 13 from the "
            "CUDA toolkit, and set CUDA_HOME if that is not in /usr/local/cuda",
            cuda_nvrtc_13.library.reason, cuda_nvrtc_12.library.reason);

    const gpumat_status status = is_device ? GPUMAT_UNAVAILABLE : GPUMAT_UNSUPPORTED;
    gpumat_error_format(error, status, "%s cannot compile for sm_%d; it knows",
                        nvrtc->library.soname, capability);
    int known[MAX_ARCHITECTURES];
    const int count = list_known(nvrtc, known);
    for (int i = 0; i < count; i++) gpu_explain(error, " sm_%d", known[i]);
    if (nvrtc == &cuda_nvrtc_13 && capability < 75)
        gpu_explain(error, ". Install NVRTC 12 for older GPUs");
    return status;
}

bool cuda_can_compile(const gpumat_backend_settings *settings, int capability)
{
    toolchain chosen;
    return choose(settings, (architecture){.capability = capability}, true, &chosen);
}

gpumat_library_info cuda_describe_compiler(const gpumat_backend_settings *settings, int capability)
{
    gpumat_library_info info = library_row("NVRTC", GPUMAT_LIBRARY_COMPILER);
    toolchain chosen;
    if (!choose(settings, (architecture){.capability = capability}, true, &chosen)) {
        gpumat_error error;
        explain_no_choice(capability, true, &error);
        LIBRARY_WRITE(info.reason, "%s", error.message);
        return info;
    }
    int major = 0, minor = 0;
    chosen.nvrtc->nvrtcVersion(&major, &minor);
    LIBRARY_WRITE(info.version, "%d.%d", major, minor);
    LIBRARY_WRITE(info.path, "%s", chosen.nvrtc->library.path);
    return info;
}

gpumat_status gpu_identify_compiler(void *device, char *text, size_t capacity, gpumat_error *error)
{
    const cuda_device *cuda = device;
    toolchain chosen;
    if (!choose(cuda->shared.settings, (architecture){.capability = cuda->capability}, true,
                &chosen))
        return explain_no_choice(cuda->capability, true, error);

    int major = 0, minor = 0;
    chosen.nvrtc->nvrtcVersion(&major, &minor);
    (void)snprintf(text, capacity, "NVRTC %d.%d %s", major, minor, chosen.nvrtc->library.identity);
    return GPUMAT_OK;
}

enum { DECLARED_SHARED_BYTES = 48 << 10 };

/* What a group may opt in to. PTX has the least of the GPUs that can run it. */
static uint64_t most_shared_bytes(architecture target)
{
    const int capability = target.capability;
    if (capability < 70) return DECLARED_SHARED_BYTES;
    if (capability < 80) return target.is_ptx || capability == 75 ? 64 << 10 : 96 << 10;
    if (target.is_ptx) return 99 << 10;
    if (capability == 80 || capability == 87) return 163 << 10;
    return capability >= 90 && capability < 120 ? 227 << 10 : 99 << 10;
}

void gpu_allow_shared(gpu_calls *calls, gpuFunction function, unsigned bytes)
{
    GPU_CALL(calls, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
             (int)bytes);
}

gpumat_status gpu_describe_target(const gpumat_backend_settings *settings, const char *name,
                                  gpumat_target *target, gpumat_error *error)
{
    toolchain chosen;
    if (!*name) /* only NVRTC 12 knows GPUs before sm_75 */
        name = choose(settings, (architecture){.capability = 60}, false, &chosen) ? "compute_60"
                                                                                  : "compute_75";
    architecture parsed;
    const gpumat_status status = parse(name, &parsed, error);
    if (status != GPUMAT_OK) return status;
    gpu_fill_target(name, target);
    target->max_shared_bytes = DECLARED_SHARED_BYTES;
    if (target->size_bytes > offsetof(gpumat_target, max_declared_shared_bytes)) {
        target->max_declared_shared_bytes = DECLARED_SHARED_BYTES;
        target->max_shared_bytes = most_shared_bytes(parsed);
    }
    gpu_limit_private_bytes(target, 512 << 10);
    gpu_offer_tiles(target, parsed.capability >= 75, parsed.capability >= 80);
    return GPUMAT_OK;
}

/* NVRTC has no include path of its own. The headers lie beside a toolkit's libraries, under conda's
 * targets, or in pip's wheel of the runtime. */
static bool find_include_option(const gpu_compiler *nvrtc, char option[PATH_MAX])
{
    strcpy(option, "-I"); // NOLINT(*strcpy): it fits
    if (!search_file("../{include,targets/*/include,../cuda_runtime/include}/cuda_fp16.h",
                     nvrtc->library.path, option + 2, PATH_MAX - 2))
        return false;
    *strrchr(option, '/') = '\0';
    return true;
}

static gpumat_status run(const toolchain *chosen, const gpumat_compile_request *request,
                         gpumat_binary *out_binary, gpumat_error *error)
{
    const architecture *target = &chosen->target;
    char target_option[48];
    (void)snprintf(target_option, sizeof target_option, "--gpu-architecture=%s_%d%s",
                   target->is_ptx ? "compute" : "sm", target->capability, target->suffix);

    const char *options[9] = {target_option, "--disable-warnings"}, **next = options + 2;
    char include_option[PATH_MAX];
    if (strstr(request->source, "include") && find_include_option(chosen->nvrtc, include_option))
        *next++ = include_option;
    if (request->flags & GPUMAT_COMPILE_FAST_MATH) {
        *next++ = "--use_fast_math";
    } else {
        *next++ = request->flags & GPUMAT_COMPILE_CONTRACT ? "--fmad=true" : "--fmad=false";
        *next++ = "--prec-div=true";
        *next++ = "--prec-sqrt=true";
        *next++ = "--ftz=false";
    }
    if (request->flags & GPUMAT_COMPILE_DEBUG) *next = "--device-debug";

    const gpu_compiler *nvrtc = chosen->nvrtc;
    const gpu_code_reader ptx = {"nvrtcGetPTX", nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX};
    const gpu_code_reader cubin = {"nvrtcGetCUBIN", nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN};
    return gpu_run_compiler(nvrtc, request->source, options, target->is_ptx ? &ptx : &cubin,
                            out_binary, error);
}

gpumat_status gpu_compile(void *device, const gpumat_backend_settings *settings,
                          const gpumat_compile_request *request, gpumat_binary *out_binary,
                          gpumat_error *error)
{
    architecture wanted;
    gpumat_status status = parse(request->architecture, &wanted, error);
    if (status == GPUMAT_OK) status = gpu_compiler_enter(error);
    if (status != GPUMAT_OK) return status;
    toolchain chosen;
    status = choose(settings, wanted, device != NULL, &chosen)
                 ? run(&chosen, request, out_binary, error)
                 : explain_no_choice(wanted.capability, device != NULL, error);
    gpu_compiler_leave();
    return status;
}
