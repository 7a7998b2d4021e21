/* A convolution whose weights are in panels. */
#include "arithmetic.h"
#include "ops/conv/job.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

enum { SHORT_TERMS = 160, LONG_LINE = 24 };

static void widen_lines(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const cpu_conv_job *job = context;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t *stride = d->input_axis_elems, item_bytes = job->layout.item_bytes;
    for (int64_t line = begin; line < end; line++) {
        const int64_t plane = line / d->inputs[1];
        const int64_t at = plane / d->inputs[0] * d->input_image_elems +
                           plane % d->inputs[0] * stride[0] + line % d->inputs[1] * stride[1];
        const cpu_matrix pixels = {job->operands[GPUMAT_CONV_INPUT] + at * item_bytes,
                                   {stride[2] * item_bytes, item_bytes}};
        job->layout.matmul->read_reals(job->widened + line * job->axis_bytes[1], job->axis_bytes[2],
                                       pixels, d->layer.dtype, d->inputs[2],
                                       d->layer.groups * d->layer.group_inputs);
    }
}

static bool goes_by_lines(const cpu_conv_job *job)
{
    return job->layout.is_depthwise ||
           (job->layout.terms <= SHORT_TERMS && job->descriptor.outputs[2] >= LONG_LINE);
}

static void run_job(void *context)
{
    const cpu_conv_job *job = context;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t lines = d->images * d->inputs[0] * d->inputs[1];
    if (job->widened)
        cpu_parallel_for(job->threads, lines, cpu_divide_up(lines, job->threads), widen_lines,
                         context);
    (goes_by_lines(job) ? cpu_conv_by_lines : cpu_conv_by_strips)(job);
}

static bool is_widened(const cpu_conv_job *job)
{
    return job->layout.item_bytes != job->layout.matmul->real_bytes;
}

static void describe_input(cpu_conv_job *job)
{
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t real_bytes = job->layout.matmul->real_bytes;
    int64_t dense = d->layer.groups * d->layer.group_inputs;
    for (int axis = 2; axis >= 0; dense *= d->inputs[axis--])
        job->axis_bytes[axis] = (is_widened(job) ? dense : d->input_axis_elems[axis]) * real_bytes;
    job->image_bytes = (is_widened(job) ? dense : d->input_image_elems) * real_bytes;
}

/* All but the addresses. */
static cpu_conv_job describe_job(const cpu_device *device, const gpumat_conv_descriptor *d)
{
    cpu_conv_job job = {.device = device,
                        .kernels = d->layer.dtype == GPUMAT_F64 ? cpu_conv_f64(device->simd)
                                                                : cpu_conv_f32(device->simd),
                        .descriptor = *d,
                        .layout = cpu_conv_layout_of(device, &d->layer)};
    const int64_t pixels = d->images * d->outputs[0] * d->outputs[1] * d->outputs[2];
    job.threads = cpu_threads_for(device->threads, (double)pixels * (double)job.layout.panels *
                                                       (double)(job.layout.terms + 8) / 2);
    describe_input(&job);
    return job;
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    cpu_conv_job job = describe_job(device, call->descriptor);
    for (int i = 0; i < GPUMAT_CONV_OPERAND_COUNT; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    job.widened = cpu_pointer(call->workspace);
    job.input = job.widened ? job.widened : job.operands[GPUMAT_CONV_INPUT];
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_conv(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_conv_descriptor *d = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *d) ||
        !gpumat_activation_is_known(d->activation))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the convolution has an option that is newer than this plugin");
    const cpu_conv_job job = describe_job(device, d);
    route->name = goes_by_lines(&job) ? "simd, by lines" : "simd, implicit product";
    route->workspace_bytes = is_widened(&job) ? (uint64_t)(d->images * job.image_bytes) : 0;
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_conv, GPUMAT_OP_CONV)
