/* A convolution as a product of pixels by weights, where the pixels' terms are found through
 * pointers into the input, and never gathered.
 *
 * A task is a block of strips of pixels, for one panel of weights. It takes the terms in stages,
 * whose weights stay in the cache while each strip meets them, and prefetches the next. */
#include "arithmetic.h"
#include "ops/conv/kernels.h"
#include "ops/conv/weights.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"
#include "thread.h"

#include <stdalign.h>
#include <string.h>

enum {
    BLOCK_STRIPS = 16,
    STAGE_TERMS = 576,
    STAGE_SEGMENTS = 32,
    JOINED_TERMS = 96, /* a row of taps with no more is one segment, if it is dense */
    STRIP_BYTES = CPU_STRIP_ROWS * 256
};

typedef struct conv_job {
    const cpu_device *device;
    const cpu_conv_kernels *kernels;
    gpumat_conv_descriptor descriptor;
    cpu_conv_layout layout;
    char *operands[GPUMAT_CONV_OPERAND_COUNT];
    char *widened; /* the input as f32, if it is 16-bit */
    const char *input;
    int64_t image_bytes, axis_bytes[3];

    /* A run is `joined` taps of a row, and is cut into segments. */
    int64_t joined, run_terms, segment_terms, run_segments, segments, stage_segments;
    /* A span is pixels whose outputs are evenly spaced: an image's, or else all. */
    int64_t span_pixels, span_strips, strips, block_strips, blocks, panels;
} conv_job;

/* Where a pixel's first tap falls. */
typedef struct origin {
    int64_t position[3], offset_bytes;
    bool is_inside; /* as are all its taps */
} origin;

typedef struct strip {
    int64_t span, first_row, rows;
    bool is_plain; /* it is whole, and every tap is inside */
    origin origins[CPU_STRIP_ROWS];
} strip;

/* Where a segment lies, from an origin. */
typedef struct reach {
    int64_t distance[3], offset_bytes, first_term, length;
} reach;

typedef struct stage {
    int64_t count, terms;
    reach reaches[STAGE_SEGMENTS];
} stage;

static bool is_within(int64_t position, int64_t count, int64_t extent)
{
    return position >= 0 && position + count <= extent;
}

static void locate_strip(const conv_job *job, int64_t number, int64_t group, strip *s)
{
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t fewest = job->span_pixels / job->span_strips, place = number % job->span_strips;
    const int64_t longer = job->span_pixels % job->span_strips;
    s->span = number / job->span_strips;
    s->first_row = place * fewest + cpu_min(place, longer);
    s->rows = fewest + (place < longer);
    s->is_plain = s->rows == CPU_STRIP_ROWS;

    int64_t image = s->span * job->span_pixels + s->first_row, at[3];
    for (int axis = 2; axis >= 0; image /= d->outputs[axis--]) at[axis] = image % d->outputs[axis];
    for (origin *o = s->origins; o < s->origins + s->rows; o++) {
        o->offset_bytes = image * job->image_bytes +
                          group * d->layer.group_inputs * job->layout.matmul->real_bytes;
        o->is_inside = true;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t extent = (d->layer.taps[axis] - 1) * d->layer.dilation[axis] + 1;
            o->position[axis] = at[axis] * d->layer.stride[axis] - d->padding[axis];
            o->offset_bytes += o->position[axis] * job->axis_bytes[axis];
            o->is_inside &= is_within(o->position[axis], extent, d->inputs[axis]);
        }
        s->is_plain &= o->is_inside;
        int axis = 2;
        for (; axis >= 0 && ++at[axis] == d->outputs[axis]; axis--) at[axis] = 0;
        image += axis < 0;
    }
}

static void locate_stage(const conv_job *job, int64_t first, stage *out_stage)
{
    const gpumat_conv_layer *layer = &job->descriptor.layer;
    out_stage->count = cpu_min(job->stage_segments, job->segments - first);
    out_stage->terms = 0;
    for (int64_t i = 0; i < out_stage->count; i++) {
        reach *r = &out_stage->reaches[i];
        const int64_t run = (first + i) / job->run_segments;
        const int64_t skipped = (first + i) % job->run_segments * job->segment_terms;
        r->first_term = run * job->run_terms + skipped;
        r->length = cpu_min(job->segment_terms, job->run_terms - skipped);
        r->offset_bytes = skipped * job->layout.matmul->real_bytes;
        for (int64_t axis = 2, tap = run * job->joined; axis >= 0; tap /= layer->taps[axis--]) {
            r->distance[axis] = tap % layer->taps[axis] * layer->dilation[axis];
            r->offset_bytes += r->distance[axis] * job->axis_bytes[axis];
        }
        out_stage->terms += r->length;
    }
}

/* A pixel's terms of a segment, or NULL if they are all padding. If only some are, they are put
 * together in the room, which then moves on. */
static const char *find_terms(const conv_job *job, const origin *o, const reach *r, char **room)
{
    const int64_t *inputs = job->descriptor.inputs, at_bytes = o->offset_bytes + r->offset_bytes;
    if (o->is_inside) return job->input + at_bytes;
    const int64_t x = o->position[2] + r->distance[2];
    const int64_t begin = cpu_max(-x, 0), end = cpu_min(inputs[2] - x, job->joined);
    if (begin >= end || !is_within(o->position[1] + r->distance[1], 1, inputs[1]) ||
        !is_within(o->position[0] + r->distance[0], 1, inputs[0]))
        return NULL;
    if (end - begin == job->joined) return job->input + at_bytes;

    const int64_t tap_bytes = job->axis_bytes[2];
    char *terms = *room;
    *room += job->joined * tap_bytes;
    memset(terms, 0, (size_t)(*room - terms));
    memcpy(terms + begin * tap_bytes, job->input + (at_bytes + begin * tap_bytes),
           (size_t)((end - begin) * tap_bytes));
    return terms;
}

/* Returns their count. Those that are padding for every pixel are left out. */
static int64_t list_segments(const conv_job *job, const strip *s, const stage *now,
                             const cpu_conv_panel *panel, char *room, cpu_conv_segment *segments)
{
    static const double zeros[STAGE_TERMS];
    const char *weights = job->operands[GPUMAT_CONV_WEIGHTS] + panel->offset_bytes;
    cpu_conv_segment *next = segments;
    for (const reach *r = now->reaches; r < now->reaches + now->count; r++) {
        bool has_any = s->is_plain;
        for (int row = 0; s->is_plain && row < CPU_STRIP_ROWS; row++)
            next->pixels[row] = job->input + (s->origins[row].offset_bytes + r->offset_bytes);
        for (int row = 0; !s->is_plain && row < CPU_STRIP_ROWS; row++) {
            const char *terms = row < s->rows ? find_terms(job, &s->origins[row], r, &room) : NULL;
            next->pixels[row] = terms ? terms : (const char *)zeros;
            has_any |= terms != NULL;
        }
        next->weights = weights + r->first_term * panel->row_bytes;
        next->length = r->length;
        next += has_any;
    }
    return next - segments;
}

static cpu_matrix term_of(const conv_job *job, gpumat_conv_operand which, int64_t span)
{
    const gpumat_conv_term *term = &job->descriptor.terms[which];
    const int64_t item_bytes = job->layout.item_bytes;
    if (!term->is_present) return (cpu_matrix){0};
    return (cpu_matrix){job->operands[which] + span * term->image_elems * item_bytes,
                        {term->pixel_elems * item_bytes, term->channel_elems * item_bytes}};
}

static cpu_epilogue epilogue_of(const conv_job *job, int64_t span)
{
    return (cpu_epilogue){.dtype = job->descriptor.layer.dtype,
                          .activation = job->descriptor.activation,
                          .alpha = {1},
                          .beta = {1},
                          .d = term_of(job, GPUMAT_CONV_OUTPUT, span),
                          .c = term_of(job, GPUMAT_CONV_SHORTCUT, span),
                          .bias = term_of(job, GPUMAT_CONV_BIAS, span),
                          .residual = term_of(job, GPUMAT_CONV_RESIDUAL, span)};
}

/* A layer with few terms would otherwise spend its time waiting for its stores. */
static void prefetch_output(const conv_job *job, const strip *s, const cpu_conv_panel *panel)
{
    const cpu_matrix output = term_of(job, GPUMAT_CONV_OUTPUT, s->span);
    const char *corner = cpu_matrix_from(output, s->first_row, panel->first_channel).data;
    const bool by_pixel = output.strides.column_bytes == job->layout.item_bytes;
    const int64_t lines = by_pixel ? s->rows : panel->columns;
    const int64_t step_bytes = by_pixel ? output.strides.row_bytes : output.strides.column_bytes;
    const int64_t bytes = (by_pixel ? panel->columns : s->rows) * job->layout.item_bytes;
    for (int64_t i = 0; i < lines; i++) cpu_prefetch((uintptr_t)(corner + i * step_bytes), bytes);
}

static void run_task(const conv_job *job, int64_t block, cpu_conv_panel panel)
{
    const int64_t first_strip = block * job->block_strips;
    const int64_t count = cpu_min(job->block_strips, job->strips - first_strip);
    strip strips[BLOCK_STRIPS];
    for (int64_t i = 0; i < count; i++) locate_strip(job, first_strip + i, panel.group, &strips[i]);

    alignas(CPU_LINE_BYTES) char partial[BLOCK_STRIPS][STRIP_BYTES];
    double room[CPU_STRIP_ROWS * STAGE_TERMS];
    cpu_conv_segment segments[STAGE_SEGMENTS];
    cpu_epilogue epilogue = epilogue_of(job, first_strip / job->span_strips);
    uintptr_t next_weights = (uintptr_t)(job->operands[GPUMAT_CONV_WEIGHTS] + panel.offset_bytes);
    const int64_t step_bytes = cpu_min(cpu_divide_up(panel.row_bytes, count), CPU_LINE_BYTES);
    for (int64_t first = 0; first < job->segments; first += job->stage_segments) {
        stage now;
        locate_stage(job, first, &now);
        next_weights += (uintptr_t)(now.terms * panel.row_bytes);
        const bool is_last = first + now.count == job->segments;
        for (int64_t i = 0; i < count; i++) {
            /* Copying a fresh one would wait for all the last strip's stores. */
            if (is_last && i > 0 && strips[i].span != strips[i - 1].span)
                epilogue = epilogue_of(job, strips[i].span);
            if (is_last && i + 1 < count) prefetch_output(job, &strips[i + 1], &panel);
            job->kernels->multiply(
                &(cpu_conv_strip){.segments = segments,
                                  .segment_count = list_segments(job, &strips[i], &now, &panel,
                                                                 (char *)room, segments),
                                  .rows = strips[i].rows,
                                  .columns = panel.columns,
                                  .partial = partial[i],
                                  .accumulates = first > 0,
                                  .epilogue = is_last ? &epilogue : NULL,
                                  .first_row = strips[i].first_row,
                                  .first_column = panel.first_channel,
                                  .ahead = next_weights + (uintptr_t)(i * now.terms * step_bytes),
                                  .ahead_step_bytes = step_bytes});
        }
    }
}

/* Of the weights and the input, the larger is gone through once. */
static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const conv_job *job = context;
    const int64_t taps = job->layout.terms / job->descriptor.layer.group_inputs;
    const bool by_panel = taps * job->layout.group_outputs > job->strips * CPU_STRIP_ROWS;
    for (int64_t task = begin; task < end; task++)
        run_task(
            job, by_panel ? task % job->blocks : task / job->panels,
            cpu_conv_panel_at(&job->layout, by_panel ? task / job->blocks : task % job->panels));
}

static void widen_lines(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const conv_job *job = context;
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

static void run_job(void *context)
{
    conv_job *job = context;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const double work_ns =
        (double)job->strips * (double)job->panels * (double)job->layout.terms * 3;
    const uint32_t threads = cpu_threads_for(job->device->threads, work_ns);
    const int64_t lines = d->images * d->inputs[0] * d->inputs[1];
    if (job->widened)
        cpu_parallel_for(threads, lines, cpu_divide_up(lines, threads), widen_lines, job);

    const int64_t wanted = cpu_divide_up(threads > 1 ? 4 * (int64_t)threads : 1, job->panels);
    job->blocks = cpu_max(cpu_divide_up(job->strips, BLOCK_STRIPS), wanted);
    job->block_strips = cpu_divide_up(job->strips, job->blocks);
    job->blocks = cpu_divide_up(job->strips, job->block_strips);
    cpu_parallel_for(threads, job->blocks * job->panels, 1, run_tasks, job);
}

static bool is_widened(const conv_job *job)
{
    return job->layout.item_bytes != job->layout.matmul->real_bytes;
}

static void describe_input(conv_job *job)
{
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t real_bytes = job->layout.matmul->real_bytes;
    int64_t dense = d->layer.groups * d->layer.group_inputs;
    for (int axis = 2; axis >= 0; dense *= d->inputs[axis--])
        job->axis_bytes[axis] = (is_widened(job) ? dense : d->input_axis_elems[axis]) * real_bytes;
    job->image_bytes = (is_widened(job) ? dense : d->input_image_elems) * real_bytes;
}

static void cut_terms(conv_job *job)
{
    const gpumat_conv_layer *layer = &job->descriptor.layer;
    const bool joins = layer->dilation[2] == 1 &&
                       job->axis_bytes[2] == layer->group_inputs * job->layout.matmul->real_bytes &&
                       layer->taps[2] * layer->group_inputs <= JOINED_TERMS;
    job->joined = joins ? layer->taps[2] : 1;
    job->run_terms = job->joined * layer->group_inputs;
    job->segment_terms = cpu_divide_up(job->run_terms, cpu_divide_up(job->run_terms, STAGE_TERMS));
    job->run_segments = cpu_divide_up(job->run_terms, job->segment_terms);
    job->segments = job->layout.terms / job->run_terms * job->run_segments;
    job->stage_segments = cpu_min(STAGE_SEGMENTS, STAGE_TERMS / job->segment_terms);
}

static void cut_pixels(conv_job *job)
{
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t pixels = d->outputs[0] * d->outputs[1] * d->outputs[2];
    bool is_even = true;
    for (const gpumat_conv_term *t = d->terms; t < d->terms + GPUMAT_CONV_INPUT; t++)
        is_even &= !t->is_present || t->image_elems == pixels * t->pixel_elems;
    job->span_pixels = is_even ? d->images * pixels : pixels;
    job->span_strips = cpu_divide_up(job->span_pixels, CPU_STRIP_ROWS);
    job->strips = (is_even ? 1 : d->images) * job->span_strips;
}

/* All but the addresses and the blocks. */
static conv_job describe_job(const cpu_device *device, const gpumat_conv_descriptor *d)
{
    conv_job job = {.device = device,
                    .kernels = d->layer.dtype == GPUMAT_F64 ? cpu_conv_f64(device->simd)
                                                            : cpu_conv_f32(device->simd),
                    .descriptor = *d,
                    .layout = cpu_conv_layout_of(device, &d->layer)};
    job.panels = d->layer.groups * job.layout.group_panels;
    describe_input(&job);
    cut_terms(&job);
    cut_pixels(&job);
    return job;
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    conv_job job = describe_job(device, call->descriptor);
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
    const conv_job job = describe_job(device, d);
    route->name = "simd, implicit product";
    route->workspace_bytes = is_widened(&job) ? (uint64_t)(d->images * job.image_bytes) : 0;
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_conv, GPUMAT_OP_CONV)
