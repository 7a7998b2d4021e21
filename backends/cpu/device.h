/* The one device: this machine's processor. */
#ifndef GPUMAT_CPU_DEVICE_H
#define GPUMAT_CPU_DEVICE_H

#include "architecture.h"

enum { CPU_MAX_LANES = 1024 };

/* Never changes once opened. */
typedef struct cpu_device {
    const gpumat_backend_settings *settings;
    cpu_simd simd;
    uint32_t threads;
    uint64_t memory_bytes;
    int64_t level2_bytes, level3_bytes;
    int64_t cached_bytes; /* the most that work can touch and hope to find in a cache */
    bool gains_by_streaming;
} cpu_device;

/* Whether work that reads and writes so much should send its output round the cache. */
static inline bool cpu_should_stream(const cpu_device *device, int64_t touched_bytes)
{
    return device->gains_by_streaming && touched_bytes > device->cached_bytes;
}

static inline char *cpu_pointer(gpumat_address address)
{
    return address.handle ? (char *)address.handle + address.offset_bytes : NULL;
}

void cpu_probe(const gpumat_backend_settings *settings, gpumat_backend_info *info);
gpumat_status cpu_describe(const gpumat_backend_settings *settings, int32_t index,
                           gpumat_device_info *info, gpumat_error *error);
gpumat_status cpu_describe_target(const gpumat_backend_settings *settings, const char *architecture,
                                  gpumat_target *target, gpumat_error *error);
gpumat_status cpu_open(const gpumat_backend_settings *settings, int32_t index,
                       gpumat_opened_device *opened, gpumat_error *error);
void cpu_close(void *device);

#endif
