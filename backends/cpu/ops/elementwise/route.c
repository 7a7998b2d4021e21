/* Copy, cast, fill and add. */
#include "common/item.h"
#include "copy/strided.h"
#include "ops/elementwise/pairwise.h"
#include "registry.h"
#include "stream.h"

#include <gpumat/routes/elementwise.h>

#include <string.h>

/* The number of inputs tells the operation; a copy is a cast to the same type. */
static void choose_stages(cpu_strided_loop *job, const gpumat_elementwise_descriptor *descriptor,
                          uint32_t input_count)
{
    const cpu_simd simd = job->loop.device->simd;
    const gpumat_dtype output = descriptor->output_dtype;
    job->stage_count = 1;
    if (input_count == 0)
        job->stages[0] = cpu_moves(simd)->fill[__builtin_ctzll((uint64_t)dtype_bytes(output))];
    else if (input_count == 1)
        job->stage_count = cpu_casts(simd)->find(descriptor->input_dtype, output, job->stages);
    else
        job->stages[0] = cpu_adds(simd)->by_dtype[output];
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_elementwise_descriptor *descriptor = call->descriptor;
    cpu_strided_loop job; /* zeroing it would double the time of a small operation */
    job.loop.device = device;
    job.loop.rank = descriptor->rank;
    job.loop.operand_count = call->operand_count;
    memcpy(job.loop.extent, descriptor->extent, sizeof job.loop.extent);
    memcpy(job.constant, descriptor->fill_bits, sizeof job.constant);
    job.operands[1].data = job.operands[2].data = NULL;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        cpu_operand *operand = &job.operands[i];
        operand->data = cpu_pointer(call->operands[i]);
        operand->first = 0;
        operand->item_bytes =
            dtype_bytes(i == 0 ? descriptor->output_dtype : descriptor->input_dtype);
        for (int32_t axis = 0; axis < descriptor->rank; axis++)
            operand->stride_bytes[axis] = descriptor->stride_elems[i][axis] * operand->item_bytes;
    }
    job.loop.operands = job.operands;
    cpu_pairwise sum;
    if (call->operand_count == 3 &&
        cpu_pairwise_describe(&job.loop, GPUMAT_MAP_ADD, descriptor->output_dtype, 1, 2, &sum))
        return cpu_stream_submit(stream, cpu_pairwise_run, &sum, sizeof sum, error);
    choose_stages(&job, descriptor, call->operand_count - 1);
    return cpu_strided_submit(stream, &job, error);
}

static gpumat_status plan_elementwise(const cpu_device *device, gpumat_op op,
                                      const void *descriptor, gpumat_route *route,
                                      gpumat_error *error)
{
    (void)device;
    const gpumat_elementwise_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        !gpumat_dtype_is_number(known->output_dtype) ||
        (op != GPUMAT_OP_FILL && !gpumat_dtype_is_number(known->input_dtype)))
        return gpumat_error_set(
            error, GPUMAT_UNSUPPORTED,
            "the operation has a type or option that is newer than this plugin");
    route->name = "simd";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_elementwise, GPUMAT_OP_COPY, GPUMAT_OP_CAST, GPUMAT_OP_FILL, GPUMAT_OP_ADD)
