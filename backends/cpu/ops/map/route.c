/* The route for a map: shares the tiles among threads, each of which interprets its own. */
#include "arithmetic.h"
#include "ops/elementwise/pairwise.h"
#include "ops/map/job.h"
#include "pool.h"
#include "registry.h"

#include <string.h>

enum { MAX_WORKSPACE_BYTES = 64 << 20 }; /* which limits the threads of a huge expression */

typedef struct tiled_map {
    cpu_map map;
    cpu_tiles tiles;
} tiled_map;

static uint32_t worker_count(const cpu_device *device, const gpumat_map_descriptor *descriptor)
{
    const int64_t bytes = cpu_interpreter_bytes(descriptor);
    return bytes == 0 ? device->threads
                      : (uint32_t)cpu_min(device->threads, 1 + MAX_WORKSPACE_BYTES / bytes);
}

static void run_tiles(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const tiled_map *tiled = context;
    cpu_map_run(&tiled->map, &tiled->tiles, begin, end, worker);
}

static bool is_pairwise(const cpu_program *program, const cpu_loop *loop, cpu_pairwise *out_job)
{
    const cpu_instruction *only = program->instructions;
    return program->count == 1 && program->place_count == 0 && only->input_count == 2 &&
           only->op < GPUMAT_MAP_OP_COUNT && only->dtype != 0 &&
           cpu_pairwise_describe(loop, only->op, only->dtype, only->inputs[0], only->inputs[1],
                                 out_job);
}

static void run_job(void *given)
{
    const cpu_map_job *job = given;
    tiled_map tiled;
    cpu_map_begin(&tiled.map, job);
    const gpumat_map_descriptor *descriptor = tiled.map.descriptor;
    cpu_loop loop = {.device = job->device,
                     .rank = descriptor->rank,
                     .output_count = descriptor->output_count,
                     .operand_count = descriptor->walk_count,
                     .operands = tiled.map.operands};
    memcpy(loop.extent, descriptor->extent, sizeof loop.extent);
    cpu_pairwise pairwise;
    if (is_pairwise(&tiled.map.program, &loop, &pairwise)) {
        cpu_pairwise_run(&pairwise);
        return;
    }
    cpu_tiles_cut(&tiled.tiles, &loop);

    const double work_ns = (double)tiled.tiles.loop_items * tiled.map.program.item_ns +
                           (double)tiled.tiles.loop_bytes / 48;
    const uint32_t threads = cpu_threads_for(worker_count(job->device, descriptor), work_ns);
    cpu_parallel_for(threads, tiled.tiles.count,
                     cpu_divide_up(tiled.tiles.count, 16 * (int64_t)threads), run_tiles, &tiled);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    return cpu_map_submit(device, stream, call, run_job, error);
}

static gpumat_status plan_map(const cpu_device *device, gpumat_op op, const void *descriptor,
                              gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_status status = cpu_map_check(descriptor, error);
    if (status != GPUMAT_OK) return status;
    route->name = "interpreter";
    route->workspace_bytes =
        (uint64_t)cpu_map_workspace_bytes(descriptor, worker_count(device, descriptor));
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_map, GPUMAT_OP_MAP)
