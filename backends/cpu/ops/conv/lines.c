/* A convolution with short sums, which would not repay finding each strip's pixels. The kernel goes
 * along a line of the output, and steps through the input by itself. */
#include "arithmetic.h"
#include "ops/conv/job.h"
#include "pool.h"

typedef struct task {
    const cpu_conv_job *job;
    cpu_conv_panel panel;
    const char *image; /* at the first channel that the panel reads */
} task;

/* The rows of taps that are not padding, for one line of the output. Returns their count. */
static int64_t list_tap_rows(const task *t, int64_t line, cpu_conv_tap_row *rows)
{
    const cpu_conv_job *job = t->job;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const gpumat_conv_layer *layer = &d->layer;
    const char *weights = job->operands[GPUMAT_CONV_WEIGHTS] + t->panel.offset_bytes;
    const int64_t row_bytes = layer->taps[2] * layer->group_inputs * t->panel.row_bytes;
    const int64_t front = line / d->outputs[1] * layer->stride[0] - d->padding[0];
    const int64_t top = line % d->outputs[1] * layer->stride[1] - d->padding[1];
    int64_t count = 0;
    for (int64_t i = 0; i < layer->taps[0]; i++)
        for (int64_t j = 0; j < layer->taps[1]; j++, weights += row_bytes) {
            const int64_t z = front + i * layer->dilation[0], y = top + j * layer->dilation[1];
            if (z < 0 || z >= d->inputs[0] || y < 0 || y >= d->inputs[1]) continue;
            rows[count++] = (cpu_conv_tap_row){
                t->image + z * job->axis_bytes[0] + y * job->axis_bytes[1], weights};
        }
    return count;
}

static void sum_pixels(const task *t, int64_t begin, int64_t end, const cpu_epilogue *epilogue)
{
    const cpu_conv_job *job = t->job;
    const gpumat_conv_descriptor *d = &job->descriptor;
    cpu_conv_tap_row rows[CPU_CONV_CHAIN_TERMS];
    cpu_conv_line line = {.rows = rows,
                          .inputs = d->inputs[2],
                          .pixel_bytes = job->axis_bytes[2],
                          .taps = d->layer.taps[2],
                          .stride = d->layer.stride[2],
                          .dilation = d->layer.dilation[2],
                          .tap_terms = d->layer.group_inputs,
                          .columns = t->panel.columns,
                          .is_depthwise = job->layout.is_depthwise,
                          .epilogue = epilogue};
    int64_t number = begin / d->outputs[2], x = begin % d->outputs[2];
    for (int64_t pixel = begin; pixel < end; pixel += line.pixels, number++, x = 0) {
        line.row_count = list_tap_rows(t, number, rows);
        line.first_input = x * line.stride - d->padding[2];
        line.first_row = pixel - begin;
        line.pixels = cpu_min(d->outputs[2] - x, end - pixel);
        job->kernels->sum_line(&line);
    }
}

static int64_t pixels_of(const gpumat_conv_descriptor *d)
{
    return d->outputs[0] * d->outputs[1] * d->outputs[2];
}

static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const cpu_conv_job *job = context;
    const cpu_conv_layout *layout = &job->layout;
    const int64_t pixels = pixels_of(&job->descriptor);
    const int64_t blocks = cpu_divide_up(pixels, CPU_CONV_BLOCK_PIXELS);
    cpu_conv_outlet outlet;
    for (int64_t number = begin; number < end; number++) {
        const int64_t block = number / layout->panels, image = block / blocks;
        const int64_t first = block % blocks * CPU_CONV_BLOCK_PIXELS;
        const int64_t count = cpu_min(CPU_CONV_BLOCK_PIXELS, pixels - first);
        const cpu_conv_panel panel = cpu_conv_panel_at(layout, number % layout->panels);
        const int64_t channel = layout->is_depthwise
                                    ? panel.first_channel
                                    : panel.group * job->descriptor.layer.group_inputs;
        const task t = {job, panel,
                        job->input + image * job->image_bytes +
                            channel * layout->matmul->real_bytes};
        cpu_conv_outlet_open(job, &panel, image, first, &outlet);
        sum_pixels(&t, first, first + count, &outlet.epilogue);
        cpu_conv_outlet_close(job, &panel, count, &outlet);
    }
}

void cpu_conv_by_lines(const cpu_conv_job *job)
{
    const int64_t tasks = job->descriptor.images * job->layout.panels *
                          cpu_divide_up(pixels_of(&job->descriptor), CPU_CONV_BLOCK_PIXELS);
    cpu_parallel_for(job->threads, tasks, cpu_divide_up(tasks, 8 * (int64_t)job->threads),
                     run_tasks, (void *)job);
}
