#include "copy/slots.h"

#include "copy/strided.h"

gpumat_status cpu_copy(void *device, void *stream, const gpumat_copy_request *copy,
                       gpumat_error *error)
{
    const int64_t rows = (int64_t)copy->row_count, row_bytes = (int64_t)copy->row_bytes;
    cpu_strided_loop job = {
        .loop = {.device = device, .rank = 2, .extent = {rows, row_bytes}, .operand_count = 2},
        .operands = {{cpu_pointer(copy->target), 0, 1, {(int64_t)copy->target_pitch_bytes, 1}},
                     {cpu_pointer(copy->source), 0, 1, {(int64_t)copy->source_pitch_bytes, 1}}}};
    if (rows <= 1) {
        job.loop.rank = 1;
        job.loop.extent[0] = row_bytes;
        job.operands[0].stride_bytes[0] = job.operands[1].stride_bytes[0] = 1;
    }
    return cpu_strided_submit(stream, &job, error);
}

gpumat_status cpu_copy_peer(void *device, void *stream, void *source_device,
                            const gpumat_copy_request *copy, gpumat_error *error)
{
    (void)source_device;
    return cpu_copy(device, stream, copy, error);
}
