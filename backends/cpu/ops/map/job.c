#include "ops/map/job.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)GPUMAT_MAP_MAX_WALKS <= (int)CPU_MAX_OPERANDS, "each walk is an operand");

gpumat_status cpu_map_check(const gpumat_map_descriptor *descriptor, gpumat_error *error)
{
    bool is_known = gpumat_descriptor_is_known(descriptor, sizeof *descriptor);
    for (uint32_t i = 0; is_known && i < descriptor->step_count; i++) {
        const gpumat_map_step *step = &gpumat_map_steps(descriptor)[i];
        const gpumat_kind kind = gpumat_dtype_kind(step->dtype);
        is_known =
            step->op < GPUMAT_MAP_OP_COUNT && kind >= GPUMAT_KIND_BOOL && kind <= GPUMAT_KIND_FLOAT;
    }
    if (is_known) return GPUMAT_OK;
    return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                            "the map has a step or option that is newer than this plugin");
}

static int64_t program_bytes(const gpumat_map_descriptor *descriptor)
{
    const int64_t bytes = cpu_program_bytes(descriptor);
    return bytes > (int64_t)sizeof((cpu_map *)NULL)->memory ? bytes : 0;
}

int64_t cpu_map_workspace_bytes(const gpumat_map_descriptor *descriptor, uint32_t threads)
{
    return program_bytes(descriptor) + threads * cpu_interpreter_bytes(descriptor);
}

gpumat_status cpu_map_submit(const cpu_device *device, void *stream, const gpumat_route_call *call,
                             cpu_work *work, gpumat_error *error)
{
    const gpumat_map_descriptor *descriptor = call->descriptor;
    cpu_map_job job; /* zeroing it would show in the time of a small map */
    job.device = device;
    job.descriptor = descriptor;
    job.workspace = cpu_pointer(call->workspace);
    for (uint32_t i = 0; i < call->operand_count; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    if (cpu_stream_is_immediate(stream))
        return cpu_stream_submit(stream, work, &job, sizeof job, error);

    const size_t bytes = sizeof job + descriptor->total_bytes;
    cpu_map_job *queued = malloc(bytes);
    if (!queued) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no host memory to queue a map");
    *queued = job;
    queued->descriptor = NULL;
    memcpy(queued + 1, descriptor, descriptor->total_bytes);
    const gpumat_status status = cpu_stream_submit(stream, work, queued, bytes, error);
    free(queued);
    return status;
}

void cpu_map_begin(cpu_map *map, const cpu_map_job *job)
{
    const gpumat_map_descriptor *descriptor = map->descriptor =
        job->descriptor ? job->descriptor : (const void *)(job + 1);
    const int64_t bytes = program_bytes(descriptor);
    cpu_program_make(&map->program, job->device->simd, descriptor,
                     bytes > 0 ? job->workspace : map->memory);
    map->interpreters = cpu_interpreter_bytes(descriptor) > 0 ? job->workspace + bytes : NULL;
    for (uint32_t i = 0; i < descriptor->walk_count; i++) {
        const gpumat_map_walk *walk = &gpumat_map_walks(descriptor)[i];
        cpu_operand *operand = &map->operands[i];
        operand->item_bytes = map->program.item_bytes[i];
        operand->data = i < descriptor->array_count ? job->operands[i] : NULL;
        operand->first = walk->first + map->program.offset_bytes[i];
        memcpy(operand->stride_bytes, walk->stride, sizeof walk->stride);
    }
}

void cpu_map_run(const cpu_map *map, const cpu_tiles *tiles, int64_t begin, int64_t end,
                 uint32_t worker)
{
    _Alignas(CPU_LINE_BYTES) char stack[CPU_INTERPRETER_BYTES];
    cpu_interpret(&map->program, tiles, begin, end,
                  map->interpreters
                      ? map->interpreters + worker * cpu_interpreter_bytes(map->descriptor)
                      : stack);
}
