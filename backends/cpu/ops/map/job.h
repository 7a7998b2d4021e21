/* What the routes for a map and for its reduction share. */
#ifndef GPUMAT_CPU_MAP_JOB_H
#define GPUMAT_CPU_MAP_JOB_H

#include "ops/map/interpreter.h"
#include "stream.h"

/* If it is queued, a copy of the descriptor follows it. */
typedef struct cpu_map_job {
    const cpu_device *device;
    const gpumat_map_descriptor *descriptor; /* NULL for that copy */
    char *workspace;
    char *operands[GPUMAT_MAP_MAX_WALKS];
} cpu_map_job;

/* Declines what this plugin does not know. */
gpumat_status cpu_map_check(const gpumat_map_descriptor *descriptor, gpumat_error *error);

/* The workspace holds the program and each thread's interpreter, if the stack has no room. */
int64_t cpu_map_workspace_bytes(const gpumat_map_descriptor *descriptor, uint32_t threads);

/* Has the stream call `work` with a cpu_map_job. */
gpumat_status cpu_map_submit(const cpu_device *device, void *stream, const gpumat_route_call *call,
                             cpu_work *work, gpumat_error *error);

/* A job that is running. */
typedef struct cpu_map {
    const gpumat_map_descriptor *descriptor;
    cpu_program program;
    char *interpreters; /* NULL if they are on the stack */
    cpu_operand operands[GPUMAT_MAP_MAX_WALKS];
    _Alignas(CPU_LINE_BYTES) char memory[16 << 10];
} cpu_map;

void cpu_map_begin(cpu_map *map, const cpu_map_job *job);

/* Interprets tiles [begin, end) of a loop over its operands, or over a part of them. */
void cpu_map_run(const cpu_map *map, const cpu_tiles *tiles, int64_t begin, int64_t end,
                 uint32_t worker);

#endif
