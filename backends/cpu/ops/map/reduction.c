/* The route for a map's reduction: the interpreter makes each tile that the reduction asks for. The
 * workspace holds the map's memory, if it needs any, and then the reduction's. */
#include "ops/map/job.h"
#include "ops/reduce/route.h"
#include "registry.h"

typedef struct source {
    const cpu_device *device;
    cpu_map map;
} source;

static void make_tile(void *context, const cpu_tile *tile, char *out, uint32_t worker)
{
    const source *from = context;
    const gpumat_map_descriptor *descriptor = from->map.descriptor;
    const int64_t item_bytes = from->map.operands[0].item_bytes;
    cpu_operand operands[GPUMAT_MAP_MAX_WALKS];
    operands[0] = (cpu_operand){out, 0, item_bytes, {tile->columns * item_bytes, item_bytes}};
    for (uint32_t i = 1; i < descriptor->walk_count; i++) {
        const int64_t *strides = from->map.operands[i].stride_bytes;
        operands[i] = from->map.operands[i];
        for (int32_t axis = 0; axis < descriptor->rank; axis++)
            operands[i].first += tile->at[axis] * strides[axis];
        operands[i].stride_bytes[0] = tile->row_axis < 0 ? 0 : strides[tile->row_axis];
        operands[i].stride_bytes[1] = tile->column_axis < 0 ? 0 : strides[tile->column_axis];
    }
    const cpu_loop loop = {.device = from->device,
                           .rank = 2,
                           .extent = {tile->rows, tile->columns},
                           .output_count = 1,
                           .operand_count = descriptor->walk_count,
                           .operands = operands};
    cpu_tiles tiles;
    cpu_tiles_cut(&tiles, &loop);
    cpu_map_run(&from->map, &tiles, 0, tiles.count, worker);
}

static void run_job(void *given)
{
    const cpu_map_job *job = given;
    source from;
    from.device = job->device;
    cpu_map_begin(&from.map, job);
    const gpumat_map_descriptor *descriptor = from.map.descriptor;
    cpu_reduce_job reduction = {
        .device = job->device,
        .descriptor = descriptor->fold,
        .operands = {[GPUMAT_FOLD_OUTPUT] = job->operands[0]},
        .workspace = job->workspace + cpu_map_workspace_bytes(descriptor, job->device->threads),
        .source = make_tile,
        .context = &from};
    if (descriptor->fold.method.term >= GPUMAT_TERM_DISTANCE)
        reduction.operands[GPUMAT_FOLD_OTHER] = job->operands[descriptor->array_count];
    cpu_reduce(&reduction);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    return cpu_map_submit(device, stream, call, run_job, error);
}

static gpumat_status plan_map_reduce(const cpu_device *device, gpumat_op op, const void *descriptor,
                                     gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_map_descriptor *known = descriptor;
    gpumat_status status = cpu_map_check(known, error);
    if (status == GPUMAT_OK) status = cpu_reduce_check(&known->fold, error);
    if (status != GPUMAT_OK) return status;

    const cpu_reduce_job reduction = {
        .device = device, .descriptor = known->fold, .source = make_tile};
    route->name = "interpreter";
    route->workspace_bytes = (uint64_t)cpu_map_workspace_bytes(known, device->threads) +
                             cpu_reduce_workspace_bytes(&reduction);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_map_reduce, GPUMAT_OP_MAP_REDUCE)
