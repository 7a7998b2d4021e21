/* Launching a kernel of the kernel language. */
#include "base/checked.h"
#include "kernel/bounds.h"
#include "kernel/grid.h"
#include "runtime/fault.h"
#include "runtime/stream.h"

/* The block is the first argument, and each operand another. */
static stream_command make_command(launch_binding *binding, const kernel_code *code)
{
    const gpumat_kernel *kernel = binding->kernel;
    if (code->views == GPUMAT_ALIGNED_VIEWS)
        for (uint32_t i = 0; i < binding->operand_count; i++)
            binding->operands[i].alignment_bytes = GPUMAT_ALIGNED_BYTES;
    if (kernel->module->resource.runtime->settings.check)
        binding->operands[binding->operand_count++] = fault_operand();

    binding->arguments[0] = (command_argument){0, kernel->signature->block_bytes};
    for (uint32_t i = 1; i <= binding->operand_count; i++)
        binding->arguments[i] = (command_argument){0};
    return binding_command(binding, kernel->signature->block_bytes, 1 + binding->operand_count);
}

/* Submits the grid in as many pieces as the device's limits need, from this axis down. */
static gpumat_status submit_pieces(gpumat_stream *stream, const launch_grid *grid, int axis,
                                   block_header *header, stream_command *command)
{
    if (axis < 0) return command_submit(stream, command);

    const int64_t total = grid->groups[axis];
    const int64_t limit =
        total == 1 ? 1 : grid_limit(&stream->runtime->target, axis, grid->lanes[axis]);
    command->launch.lanes[axis] = grid->lanes[axis];
    for (int64_t first = 0, count; first < total; first += count) {
        count = min_i64(limit, total - first);
        header->first_group[axis] = first;
        command->launch.groups[axis] = (uint64_t)count;
        GPUMAT_TRY(submit_pieces(stream, grid, axis - 1, header, command));
    }
    return GPUMAT_OK;
}

static gpumat_status choose_grid(const gpumat_target *target, const kernel_signature *signature,
                                 const int64_t axes[3], int64_t volume, uint32_t max_lanes,
                                 uint32_t threads, launch_grid *out_grid)
{
    const uint32_t lanes = signature->is_group ? group_threads(signature, threads) : 1;
    if (target->execution == GPUMAT_EXECUTION_RANGE) {
        *out_grid = (launch_grid){{volume, 1, 1}, {lanes, 1, 1}};
    } else if (signature->is_group) {
        GPUMAT_TRY(grid_check_lanes(signature->name, lanes, max_lanes));
        *out_grid = (launch_grid){{axes[0], axes[1], axes[2]}, {lanes, 1, 1}};
    } else {
        while (kernel_private_bytes(signature, target, max_lanes) > private_limit(target))
            max_lanes /= 2;
        *out_grid = grid_cover(target, signature->index_rank, axes, max_lanes);
    }
    return GPUMAT_OK;
}

gpumat_status gpumat_launch(gpumat_stream *stream, gpumat_kernel *kernel, gpumat_shape extent,
                            gpumat_args args)
{
    launch_binding binding;
    GPUMAT_TRY(binding_begin(&binding, stream, kernel, args));
    const kernel_signature *signature = kernel->signature;
    if (!signature)
        return fail_with(GPUMAT_INVALID, "kernel '%s' is native source; use gpumat_launch_native",
                         kernel->name);
    if (!signature->is_group && extent.rank != signature->index_rank)
        return fail_with(GPUMAT_INVALID,
                         "kernel '%s' takes a gm_index%d, but the extent has rank %d", kernel->name,
                         signature->index_rank, extent.rank);
    GPUMAT_TRY(binding_fill(&binding, args));

    block_header *header = &binding.block.header;
    int64_t volume = 0;
    GPUMAT_TRY(grid_axes(kernel->name, "extent", &extent, header->extent, &volume));
    if (volume == 0) return GPUMAT_OK;
    if (kernel->bound_count > 0) GPUMAT_TRY(bounds_check(&binding, extent));

    const kernel_code *code = NULL;
    GPUMAT_TRY(module_code(kernel->module, kernel, binding.allowed, &code));
    const kernel_function *function = &code->functions[kernel->index];
    launch_grid grid;
    GPUMAT_TRY(choose_grid(&stream->runtime->target, signature, header->extent, volume,
                           function->max_lanes, code->threads, &grid));

    stream_command command = make_command(&binding, code);
    command.launch.function = function->handle;
    command.launch.shared_bytes =
        (uint32_t)kernel_launch_shared_bytes(signature, &stream->runtime->target);
    command.launch.stack_bytes = (uint32_t)kernel_private_bytes(
        signature, &stream->runtime->target, grid.lanes[0] * grid.lanes[1] * grid.lanes[2]);
    return submit_pieces(stream, &grid, 2, header, &command);
}
