/* Loading compiled code, and launching its functions. */
#include "cuda_hip/gpu.h"
#include "cuda_hip/slots.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 512 }; /* as many pointers as fill a kernel's 4096 bytes */

/* The driver is given no length: it needs PTX to end in a zero and ELF to be aligned. HIP may go on
 * reading the image after the load. */
typedef struct gpu_code {
    gpuModule module;
    alignas(max_align_t) char image[];
} gpu_code;

static gpumat_status explain_refusal(gpuResult result, gpumat_error *error)
{
    if (result == gpuErrorNoBinaryForGpu)
        gpu_explain(error, "; the code was compiled for another architecture");
    else if (result == gpuErrorCodeTooNew)
        gpu_explain(error, "; the compiler is newer than the driver, so update the driver");
    else
        return error->status;
    return error->status = GPUMAT_UNSUPPORTED;
}

gpumat_status gpu_load(void *device, const gpumat_binary *binary, uint32_t flags, void **out_code,
                       gpumat_error *error)
{
    (void)flags;
    gpu_code *code = malloc(sizeof *code + binary->size_bytes + 1);
    if (!code)
        return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for %zu bytes of code",
                                binary->size_bytes);
    memcpy(code->image, binary->data, binary->size_bytes);
    code->image[binary->size_bytes] = '\0';

    gpu_calls calls = gpu_enter(device);
    GPU_CALL(&calls, gpuModuleLoadData, &code->module, code->image);
    if (gpu_leave(&calls, error) != GPUMAT_OK) {
        free(code);
        return explain_refusal(calls.result, error);
    }
    *out_code = code;
    return GPUMAT_OK;
}

void gpu_unload(void *device, void *code)
{
    gpu_calls calls = gpu_enter(device);
    GPU_CALL(&calls, gpuModuleUnload, ((gpu_code *)code)->module);
    gpu_leave(&calls, NULL);
    free(code);
}

gpumat_status gpu_find_function(void *device, void *code, const char *name, void **out_function,
                                uint32_t *out_max_lanes, gpumat_error *error)
{
    gpuFunction function = NULL;
    int max_lanes = 0;
    gpu_calls calls = gpu_enter(device);
    GPU_CALL(&calls, gpuModuleGetFunction, &function, ((gpu_code *)code)->module, name);
    GPU_CALL(&calls, gpuFuncGetAttribute, &max_lanes, gpuFuncMaxThreadsPerBlock, function);
    *out_function = function;
    *out_max_lanes = (uint32_t)max_lanes;

    const gpumat_status status = gpu_leave(&calls, error);
    if (calls.result != gpuErrorNotFound) return status;
    gpu_explain(error, "; the code has no extern \"C\" __global__ function named '%s'", name);
    return error->status = GPUMAT_INVALID;
}

gpumat_status gpu_launch(void *device, void *stream, const gpumat_launch_request *launch,
                         gpumat_error *error)
{
    if (launch->argument_count > MAX_ARGUMENTS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the launch has %u arguments, but the limit is %d",
                                launch->argument_count, MAX_ARGUMENTS);
    gpuPointer pointers[MAX_ARGUMENTS];
    void *values[MAX_ARGUMENTS];
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const gpumat_launch_argument *argument = &launch->arguments[i];
        pointers[i] = gpu_pointer(argument->memory);
        values[i] = argument->value_bytes ? (void *)argument->value : &pointers[i];
    }

    const bool is_sized = launch->size_bytes > offsetof(gpumat_launch_request, shared_bytes);
    const unsigned shared_bytes = is_sized ? (unsigned)launch->shared_bytes : 0;
    gpu_calls calls = gpu_enter(device);
    if (shared_bytes > 0) gpu_allow_shared(&calls, launch->function, shared_bytes);
    GPU_CALL(&calls, gpuLaunchKernel, launch->function, (unsigned)launch->groups[0],
             (unsigned)launch->groups[1], (unsigned)launch->groups[2], launch->lanes[0],
             launch->lanes[1], launch->lanes[2], shared_bytes, gpu_native_stream(stream), values,
             NULL);
    return gpu_leave(&calls, error);
}
