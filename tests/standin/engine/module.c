/* Modules, functions and launches. */
#include "engine/engine.h"
#include "image.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENT_BYTES = 4096, MAX_PARAMETERS = 512, SLOT_BYTES = alignof(max_align_t) };

typedef struct module {
    object base;
    void *library;
} module;

typedef struct function {
    object base;
    const module *home;
    const standin_kernel *kernel;
    bool does_nothing;
    unsigned most_shared_bytes; /* that a launch may ask for */
} function;

/* Only the used part of the values is queued. */
typedef struct launch {
    const function *target;
    standin_point groups, lanes;
    alignas(SLOT_BYTES) char values[MAX_ARGUMENT_BYTES + MAX_PARAMETERS * SLOT_BYTES];
} launch;

outcome module_load(const char *image, void *out_module)
{
    const size_t heading = strlen(STANDIN_IMAGE_HEADING);
    if (strncmp(image, STANDIN_IMAGE_HEADING, heading) != 0) return INVALID_IMAGE;
    const char *names = strchr(image + heading, '\n');
    const char *source = names ? strchr(names + 1, '\n') : NULL;
    if (!source) return INVALID_IMAGE;
    char architecture[64];
    (void)snprintf(architecture, sizeof architecture, "%.*s", (int)strcspn(image + heading, " \n"),
                   image + heading);
    const long compiler_version = strtol(image + heading + strlen(architecture), NULL, 10);
    if (strncmp(architecture, "compute_", 8) == 0 && compiler_version > machine.version)
        return PTX_TOO_NEW;
    if (compiler_version / 1000 > machine.version / 1000) return INVALID_IMAGE;
    if (!vendor.can_load(architecture)) return NO_BINARY_FOR_GPU;

    if (!memory_has_room()) return OUT_OF_MEMORY;

    engine_unlock();
    void *library = build_for_host(names + 1, source + 1);
    engine_lock();
    if (!library) return INVALID_IMAGE;
    module *fresh = object_create(STANDIN_MODULE, sizeof *fresh);
    if (fresh) fresh->library = library;
    return give_handle(out_module, fresh);
}

outcome module_function(void *handle, const char *name, void *out_function)
{
    const module *home = object_find(handle, STANDIN_MODULE);
    if (!home || home->base.owner != context_current()) return INVALID_HANDLE;
    char symbol[1024];
    (void)snprintf(symbol, sizeof symbol, "standin_kernel_%s", name);
    const standin_kernel *kernel = dlsym(home->library, symbol);
    if (!kernel) return NOT_FOUND;
    function *fresh = object_create(STANDIN_FUNCTION, sizeof *fresh);
    const bool does_nothing = strstr(name, "VkFFT") && machine_skew("vkfft") != 1;
    const unsigned shared_bytes = strncmp(machine.architecture, "gfx", 3) ? 48 << 10 : 64 << 10;
    if (fresh) *fresh = (function){fresh->base, home, kernel, does_nothing, shared_bytes};
    return give_handle(out_function, fresh);
}

outcome function_max_lanes(void *handle, int *out_lanes)
{
    *out_lanes = (int)machine.max_function_lanes;
    return object_find(handle, STANDIN_FUNCTION) ? SUCCESS : INVALID_HANDLE;
}

outcome function_allow_shared(void *handle, int bytes)
{
    function *target = object_find(handle, STANDIN_FUNCTION);
    if (!target) return INVALID_HANDLE;
    if (bytes < 0 || bytes > LAUNCH_SHARED_BYTES) return INVALID_VALUE;
    target->most_shared_bytes = (unsigned)bytes;
    return SUCCESS;
}

static size_t slot_bytes(const standin_parameter *parameter)
{
    return (parameter->bytes + SLOT_BYTES - 1UL) / SLOT_BYTES * SLOT_BYTES;
}

static outcome run_launch(const context *owner, void *arguments)
{
    const launch *self = arguments;
    if (!self->target->home->base.is_live) return ILLEGAL_ADDRESS;
    if (self->target->does_nothing) return SUCCESS;
    const standin_kernel *kernel = self->target->kernel;

    static void *places[MAX_PARAMETERS], *pointers[MAX_PARAMETERS]; /* under the lock */
    uintptr_t addresses[MAX_PARAMETERS];
    size_t count = 0, pointer_count = 0;
    const char *value = self->values;
    for (const standin_parameter *each = kernel->parameters; each->bytes; each++) {
        places[count++] = each->is_pointer ? &pointers[pointer_count] : (void *)value;
        if (each->is_pointer) {
            memcpy(&addresses[pointer_count], value, sizeof *addresses);
            pointers[pointer_count] = memory_reach(owner, addresses[pointer_count]);
            pointer_count++;
        }
        value += slot_bytes(each);
    }

    const outcome result = lanes_run(kernel, self->groups, self->lanes, places);
    for (size_t i = 0; i < pointer_count; i++)
        if (!memory_is_intact(addresses[i])) return ILLEGAL_ADDRESS;
    return result;
}

static bool fits(unsigned groups, unsigned lanes, unsigned max_groups, unsigned max_lanes)
{
    return groups >= 1 && groups <= max_groups && lanes >= 1 && lanes <= max_lanes &&
           (uint64_t)groups * lanes <= vendor.max_grid_lanes;
}

static outcome check_shape(standin_point groups, standin_point lanes)
{
    if (!fits(groups.x, lanes.x, INT32_MAX, MAX_LANES) ||
        !fits(groups.y, lanes.y, UINT16_MAX, MAX_LANES) || !fits(groups.z, lanes.z, UINT16_MAX, 64))
        return INVALID_VALUE;
    const unsigned count = lanes.x * lanes.y * lanes.z;
    if (count > MAX_LANES) return INVALID_VALUE;
    return count > machine.max_function_lanes ? LAUNCH_OUT_OF_RESOURCES : SUCCESS;
}

outcome function_launch(void *handle, standin_point groups, standin_point lanes,
                        unsigned shared_bytes, void *stream, void *const *arguments)
{
    const function *target = object_find(handle, STANDIN_FUNCTION);
    if (!target || !target->home->base.is_live || target->base.owner != context_current())
        return INVALID_HANDLE;
    if (shared_bytes > target->most_shared_bytes) return INVALID_VALUE;
    const outcome result = check_shape(groups, lanes);
    if (result != SUCCESS) return result;

    static launch self; /* under the lock */
    self.target = target, self.groups = groups, self.lanes = lanes;
    size_t used_bytes = 0, argument_bytes = 0;
    const standin_parameter *parameters = target->kernel->parameters;
    for (size_t i = 0; parameters[i].bytes; i++) {
        argument_bytes += parameters[i].bytes;
        if (i == MAX_PARAMETERS || argument_bytes > MAX_ARGUMENT_BYTES || !arguments)
            return INVALID_VALUE;
        memcpy(self.values + used_bytes, arguments[i], parameters[i].bytes);
        used_bytes += slot_bytes(&parameters[i]);
    }
    return stream_queue(stream, run_launch, &self, offsetof(launch, values) + used_bytes);
}
