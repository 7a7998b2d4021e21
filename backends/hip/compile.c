/* Compiling with hiprtc. An architecture that it does not know crashes the process, so the library
 * that does its work, comgr, is asked first. */
#include "common/address_space.h"
#include "common/room.h"
#include "cuda_hip/gpu.h"
#include "cuda_hip/slots.h"
#include "hip/llvm.h"
#include "hip/signals.h"

#include <string.h>

/* These return 0 on success. Their header comes in another package. */
static struct {
    int (*amd_comgr_get_isa_count)(size_t *out_count);
    int (*amd_comgr_get_isa_name)(size_t index, const char **out_name);
} comgr;

enum { COMGR_NAMES = 4 };
static char comgr_paths[COMGR_NAMES][sizeof hip_compiler.library.path + 32];
static const char *comgr_names[COMGR_NAMES + 1];
static const library_symbol comgr_symbols[] = {LIBRARY_REQUIRED(
    comgr, amd_comgr_get_isa_count) LIBRARY_REQUIRED(comgr, amd_comgr_get_isa_name) LIBRARY_END};
static vendor_library comgr_library = LIBRARY_INITIALIZER(comgr_names, comgr_symbols);

/* It must be the comgr that hiprtc will use, so the one beside it goes first. Version 2 serves ROCm
 * 5 and the start of 6, and version 3 the rest. */
static void name_comgr(void)
{
    const vendor_library *hiprtc = &hip_compiler.library;
    const char rocm = hiprtc->soname[strlen(hiprtc->soname) - 1];
    const int folder_lengths[] = {(int)(basename(hiprtc->path) - hiprtc->path), 0};
    size_t count = 0;
    for (size_t i = 0; i < 2; i++)
        for (int version = rocm == '5' ? 2 : 3; version >= (rocm == '7' ? 3 : 2); version--) {
            (void)snprintf(comgr_paths[count], sizeof comgr_paths[count], "%.*slibamd_comgr.so.%d",
                           folder_lengths[i], hiprtc->path, version);
            comgr_names[count] = comgr_paths[count];
            count++;
        }
}

static gpumat_status load_part(vendor_library *library, const gpumat_backend_settings *settings,
                               gpumat_error *error)
{
    if (library_load(library, settings) == GPUMAT_AVAILABLE) return GPUMAT_OK;
    return gpumat_error_set(error, GPUMAT_UNAVAILABLE,
                            "there is no HIP compiler: %s. Install ROCm's hiprtc and comgr",
                            library->reason);
}

/* comgr's names are "amdgcn-amd-amdhsa--" and the processor. NULL past the last. */
static const char *known_processor(size_t index)
{
    size_t count = 0;
    const char *name = NULL;
    if (comgr.amd_comgr_get_isa_count(&count) != 0 || index >= count ||
        comgr.amd_comgr_get_isa_name(index, &name) != 0)
        return NULL;
    const char *dashes = strstr(name, "--");
    return dashes ? dashes + 2 : name;
}

static gpumat_status check_known(const char *architecture, bool is_device, gpumat_error *error)
{
    for (size_t i = 0; known_processor(i); i++)
        if (strcmp(known_processor(i), architecture) == 0) return GPUMAT_OK;

    const gpumat_status status = is_device ? GPUMAT_UNAVAILABLE : GPUMAT_UNSUPPORTED;
    gpumat_error_format(error, status, "the hiprtc in %s cannot compile for %s; it knows",
                        hip_compiler.library.soname, architecture);
    for (size_t i = 0; known_processor(i); i++) gpu_explain(error, " %s", known_processor(i));
    gpu_explain(error, ". A newer GPU needs a newer ROCm");
    return status;
}

gpumat_status gpu_identify_compiler(void *device, char *text, size_t capacity, gpumat_error *error)
{
    const gpu_device *hip = device;
    const gpumat_status status = load_part(&hip_compiler.library, hip->settings, error);
    if (status != GPUMAT_OK) return status;
    /* hiprtcVersion gives 9.0 in every release, so only the file tells them apart. */
    (void)snprintf(text, capacity, "hiprtc %s", hip_compiler.library.identity);
    return GPUMAT_OK;
}

/* Code can declare all that there is. */
void gpu_allow_shared(gpu_calls *calls, gpuFunction function, unsigned bytes)
{
    (void)calls, (void)function, (void)bytes;
}

gpumat_status gpu_describe_target(const gpumat_backend_settings *settings, const char *name,
                                  gpumat_target *target, gpumat_error *error)
{
    (void)settings;
    if (!*name)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "no code runs on every AMD GPU: name one, as in hip:gfx90a");
    const size_t length = strspn(name, "0123456789abcdefghijklmnopqrstuvwxyz-");
    if (strncmp(name, "gfx", 3) != 0 || name[length] || length >= sizeof target->architecture)
        return gpumat_error_set(error, GPUMAT_INVALID,
                                "'%s' is no AMD architecture: write it as gfx90a, with no features",
                                name);
    gpu_fill_target(name, target);
    target->max_grid_lanes = UINT32_MAX;
    target->max_shared_bytes = 64 << 10;
    /* What a wave of 32 can address. hiprtc states the lower limit of a wave of 64 itself. */
    const bool is_gfx12_or_later = length >= strlen("gfx1200") && name[3] == '1' && name[4] >= '2';
    gpu_limit_private_bytes(target, is_gfx12_or_later ? 2 << 20 : 256 << 10);
    const bool is_cdna2_or_later = strcmp(name, "gfx90a") == 0 || strncmp(name, "gfx94", 5) == 0 ||
                                   strncmp(name, "gfx95", 5) == 0;
    gpu_offer_tiles(target, is_cdna2_or_later || strcmp(name, "gfx908") == 0, is_cdna2_or_later);
    return GPUMAT_OK;
}

static gpumat_status run(const gpumat_compile_request *request, gpumat_binary *out_binary,
                         gpumat_error *error)
{
    char target_option[96];
    (void)snprintf(target_option, sizeof target_option, "--offload-arch=%s", request->architecture);

    const bool is_debug = request->flags & GPUMAT_COMPILE_DEBUG;
    const char *options[8] = {target_option, "-w", is_debug ? "-O0" : "-O3"}, **next = options + 3;
    if (request->flags & GPUMAT_COMPILE_FAST_MATH) {
        *next++ = "-ffast-math";
        *next++ = "-fno-finite-math-only";
    } else {
        const bool contracts = request->flags & GPUMAT_COMPILE_CONTRACT;
        *next++ = contracts ? "-ffp-contract=fast" : "-ffp-contract=off";
        *next++ = "-fhip-fp32-correctly-rounded-divide-sqrt";
        *next++ = "-fno-gpu-flush-denormals-to-zero";
    }
    if (is_debug) *next = "-g";

    const gpu_code_reader reader = {"hiprtcGetCode", hip_compiler.hiprtcGetCodeSize,
                                    hip_compiler.hiprtcGetCode};
    return gpu_run_compiler(&hip_compiler, request->source, options, &reader, out_binary, error);
}

static gpumat_status load_comgr(const gpumat_backend_settings *settings, gpumat_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_comgr);
    const char *clash = hip_llvm_find_clash(comgr_names);
    if (clash) return gpumat_error_set(error, GPUMAT_UNAVAILABLE, "%s. " HIP_CLASH_REMEDY, clash);
    return load_part(&comgr_library, settings, error);
}

static gpumat_status compile(bool is_device, const gpumat_backend_settings *settings,
                             const gpumat_compile_request *request, gpumat_binary *out_binary,
                             gpumat_error *error)
{
    gpumat_status status = load_part(&hip_compiler.library, settings, error);
    if (status == GPUMAT_OK) status = load_comgr(settings, error);
    if (status == GPUMAT_OK) status = check_known(request->architecture, is_device, error);
    if (status == GPUMAT_OK) status = check_temporary_room(error);
    if (status == GPUMAT_OK) status = check_address_space(COMPILER_BYTES / 2, "hiprtc", error);
    if (status != GPUMAT_OK) return status;

    /* The LLVM inside keeps its options in globals. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    hip_signals signals;
    hip_signals_save(&signals);
    status = run(request, out_binary, error);
    hip_signals_restore(&signals);
    pthread_mutex_unlock(&one_at_a_time);
    return status;
}

gpumat_status gpu_compile(void *device, const gpumat_backend_settings *settings,
                          const gpumat_compile_request *request, gpumat_binary *out_binary,
                          gpumat_error *error)
{
    gpumat_status status = gpu_compiler_enter(error);
    if (status != GPUMAT_OK) return status;
    status = compile(device != NULL, settings, request, out_binary, error);
    gpu_compiler_leave();
    return status;
}
