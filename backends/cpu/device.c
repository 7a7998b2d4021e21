#include "device.h"

#include "arithmetic.h"
#include "compile.h"
#include "host.h"
#include "pool.h"

#include <gpumat/kernel.h>

#include <stdlib.h>
#include <string.h>

/* A group's shared memory and per-lane values lie on the stack of the thread that runs it. */
enum { MAX_SHARED_BYTES = 256 << 10, MAX_ARGUMENT_BYTES = 32 << 10 };
enum { DLPACK_CPU = 1 };
/* A larger cache is shared with too many others to count on. */
enum { MAX_CACHED_BYTES = 32 << 20 };

extern const gpumat_source_file gpumat_preludes[];

static uint32_t thread_count(const gpumat_backend_settings *settings)
{
    return (uint32_t)cpu_min(settings->threads ? settings->threads : cpu_host_threads(),
                             CPU_MAX_THREADS);
}

static void fill_target(const cpu_architecture *architecture, gpumat_target *target)
{
    target->execution = GPUMAT_EXECUTION_RANGE;
    (void)snprintf(target->architecture, sizeof target->architecture, "%s", architecture->name);
    target->prelude = gpumat_preludes[0].text;
    target->max_groups[0] = INT64_MAX;
    target->max_groups[1] = target->max_groups[2] = 1;
    target->max_shared_bytes = MAX_SHARED_BYTES;
    target->max_lanes = CPU_MAX_LANES;
    target->max_argument_bytes = MAX_ARGUMENT_BYTES;
    target->preferred_lanes = 1;
    target->has_f64 = true;
    target->is_cpu = true;
    static const uint32_t lanes[] = {
        [CPU_SIMD_BASELINE] = 4, [CPU_SIMD_AVX2] = 8, [CPU_SIMD_AVX512] = 16};
    if (target->size_bytes > offsetof(gpumat_target, vector_lanes))
        target->vector_lanes = lanes[architecture->simd];
}

void cpu_probe(const gpumat_backend_settings *settings, gpumat_backend_info *info)
{
    (void)settings;
    const cpu_architecture *architecture;
    gpumat_error error;
    if (cpu_architecture_choose(&architecture, &error) == GPUMAT_OK) {
        info->availability = GPUMAT_AVAILABLE;
        info->device_count = 1;
        return;
    }
    info->availability = GPUMAT_DRIVER_FAILED;
    (void)snprintf(info->reason, sizeof info->reason, "%.1000s", error.message);
    (void)snprintf(info->remedy, sizeof info->remedy, "correct GPUMAT_CPU_ISA, or unset it");
}

gpumat_status cpu_describe(const gpumat_backend_settings *settings, int32_t index,
                           gpumat_device_info *info, gpumat_error *error)
{
    (void)index;
    const cpu_architecture *architecture;
    const gpumat_status status = cpu_architecture_choose(&architecture, error);
    if (status != GPUMAT_OK) return status;

    cpu_host_name(info->name, sizeof info->name);
    (void)snprintf(info->architecture, sizeof info->architecture, "%s", architecture->name);
    info->kind = GPUMAT_DEVICE_CPU;
    info->compute_units = thread_count(settings);
    info->memory_bytes = info->largest_allocation_bytes = cpu_host_memory_bytes();
    info->max_shared_bytes = MAX_SHARED_BYTES;
    info->max_lanes = CPU_MAX_LANES;
    info->has_f64 = true;
    info->has_compiler = cpu_has_compiler(settings);
    info->is_host_memory = true;
    return GPUMAT_OK;
}

gpumat_status cpu_describe_target(const gpumat_backend_settings *settings, const char *architecture,
                                  gpumat_target *target, gpumat_error *error)
{
    (void)settings;
    const cpu_architecture *found;
    const gpumat_status status = cpu_architecture_find(architecture, &found, error);
    if (status == GPUMAT_OK) fill_target(found, target);
    return status;
}

gpumat_status cpu_open(const gpumat_backend_settings *settings, int32_t index,
                       gpumat_opened_device *opened, gpumat_error *error)
{
    (void)index;
    if (settings->native_context)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "cpu has no native context to adopt");
    const cpu_architecture *architecture;
    const gpumat_status status = cpu_architecture_choose(&architecture, error);
    if (status != GPUMAT_OK) return status;

    cpu_device *device = malloc(sizeof *device);
    if (!device) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for the cpu device");
    *device = (cpu_device){.settings = settings,
                           .simd = architecture->simd,
                           .threads = thread_count(settings),
                           .memory_bytes = cpu_host_memory_bytes(),
                           .level2_bytes = cpu_host_cache_bytes(2),
                           .level3_bytes = cpu_host_cache_bytes(3),
                           .gains_by_streaming = cpu_gains_by_streaming()};
    device->cached_bytes = cpu_min(device->level3_bytes, MAX_CACHED_BYTES);

    opened->device = device;
    fill_target(architecture, opened->target);
    for (const cpu_architecture *other = architecture->base; other; other = other->base) {
        const size_t used = strlen(opened->other_architectures);
        (void)snprintf(opened->other_architectures + used,
                       sizeof opened->other_architectures - used, "%s%s", used ? " " : "",
                       other->name);
    }
    opened->handles_are_pointers = true;
    opened->default_stream_is_immediate = true;
    opened->dlpack_device_type = DLPACK_CPU;
    return GPUMAT_OK;
}

void cpu_close(void *device)
{
    free(device);
}
