#include "copy/kernels.h"
#include "ops/conv/job.h"

static cpu_matrix term_from(const cpu_conv_job *job, gpumat_conv_operand which, int64_t image,
                            int64_t pixel, int64_t channel)
{
    const gpumat_conv_term *term = &job->descriptor.terms[which];
    const int64_t item_bytes = job->layout.item_bytes;
    if (!term->is_present) return (cpu_matrix){0};
    const cpu_matrix whole = {job->operands[which] + image * term->image_elems * item_bytes,
                              {term->pixel_elems * item_bytes, term->channel_elems * item_bytes}};
    return cpu_matrix_from(whole, pixel, channel);
}

void cpu_conv_outlet_open(const cpu_conv_job *job, const cpu_conv_panel *panel, int64_t image,
                          int64_t first_pixel, cpu_conv_outlet *outlet)
{
    const int64_t channel = panel->first_channel, item_bytes = job->layout.item_bytes;
    const cpu_matrix buffer = {outlet->buffer[0], {sizeof *outlet->buffer, item_bytes}};
    outlet->output = term_from(job, GPUMAT_CONV_OUTPUT, image, first_pixel, channel);
    outlet->epilogue = (cpu_epilogue){
        .dtype = job->descriptor.layer.dtype,
        .activation = job->descriptor.activation,
        .alpha = {1},
        .beta = {1},
        .d = outlet->output.strides.column_bytes == item_bytes ? outlet->output : buffer,
        .c = term_from(job, GPUMAT_CONV_SHORTCUT, image, first_pixel, channel),
        .bias = term_from(job, GPUMAT_CONV_BIAS, image, first_pixel, channel),
        .residual = term_from(job, GPUMAT_CONV_RESIDUAL, image, first_pixel, channel)};
    if (outlet->output.strides.row_bytes != item_bytes) return;
    /* No processor foresees so many streams of stores. */
    for (int64_t column = 0; column < panel->columns; column++)
        cpu_prefetch((uintptr_t)cpu_matrix_from(outlet->output, 0, column).data,
                     CPU_CONV_BLOCK_PIXELS * item_bytes);
}

void cpu_conv_outlet_close(const cpu_conv_job *job, const cpu_conv_panel *panel, int64_t pixels,
                           const cpu_conv_outlet *outlet)
{
    const cpu_matrix from = outlet->epilogue.d, to = outlet->output;
    if (from.data == to.data) return;
    cpu_moves(job->device->simd)
        ->move[__builtin_ctzll((uint64_t)job->layout.item_bytes)](
            to.data, (cpu_strides){to.strides.column_bytes, to.strides.row_bytes}, from.data,
            (cpu_strides){from.strides.column_bytes, from.strides.row_bytes}, panel->columns,
            pixels);
}
