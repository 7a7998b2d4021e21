/* A convolution as a product of pixels by weights, where the pixels' terms are found through
 * pointers into the input, and never gathered.
 *
 * A task is a block of strips of pixels, for one panel of weights. It takes the terms in stages,
 * whose weights stay in the cache while each strip meets them, and prefetches the next. */
#include "arithmetic.h"
#include "ops/conv/job.h"
#include "pool.h"

#include <string.h>

enum {
    BLOCK_STRIPS = CPU_CONV_BLOCK_PIXELS / CPU_STRIP_ROWS,
    STAGE_TERMS = CPU_CONV_CHAIN_TERMS,
    STAGE_SEGMENTS = 32,
    JOINED_TERMS = 96 /* a row of taps with no more is one segment, if it is dense */
};

typedef struct cutting {
    const cpu_conv_job *job;
    /* A run is `joined` taps of a row, and is cut into segments. */
    int64_t joined, run_terms, segment_terms, run_segments, segments, stage_segments;
    /* A span is pixels whose outputs are evenly spaced: an image's, or else all. */
    int64_t span_pixels, span_strips, strips, block_strips, blocks;
} cutting;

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

static void locate_strip(const cutting *cut, int64_t number, int64_t group, strip *s)
{
    const cpu_conv_job *job = cut->job;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t fewest = cut->span_pixels / cut->span_strips, place = number % cut->span_strips;
    const int64_t longer = cut->span_pixels % cut->span_strips;
    s->span = number / cut->span_strips;
    s->first_row = place * fewest + cpu_min(place, longer);
    s->rows = fewest + (place < longer);
    s->is_plain = s->rows == CPU_STRIP_ROWS;

    int64_t image = s->span * cut->span_pixels + s->first_row, at[3];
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

static void locate_stage(const cutting *cut, int64_t first, stage *out_stage)
{
    const cpu_conv_job *job = cut->job;
    const gpumat_conv_layer *layer = &job->descriptor.layer;
    out_stage->count = cpu_min(cut->stage_segments, cut->segments - first);
    out_stage->terms = 0;
    for (int64_t i = 0; i < out_stage->count; i++) {
        reach *r = &out_stage->reaches[i];
        const int64_t run = (first + i) / cut->run_segments;
        const int64_t skipped = (first + i) % cut->run_segments * cut->segment_terms;
        r->first_term = run * cut->run_terms + skipped;
        r->length = cpu_min(cut->segment_terms, cut->run_terms - skipped);
        r->offset_bytes = skipped * job->layout.matmul->real_bytes;
        for (int64_t axis = 2, tap = run * cut->joined; axis >= 0; tap /= layer->taps[axis--]) {
            r->distance[axis] = tap % layer->taps[axis] * layer->dilation[axis];
            r->offset_bytes += r->distance[axis] * job->axis_bytes[axis];
        }
        out_stage->terms += r->length;
    }
}

/* A pixel's terms of a segment, or NULL if they are all padding. If only some are, they are put
 * together in the room, which then moves on. */
static const char *find_terms(const cutting *cut, const origin *o, const reach *r, char **room)
{
    const cpu_conv_job *job = cut->job;
    const int64_t *inputs = job->descriptor.inputs, at_bytes = o->offset_bytes + r->offset_bytes;
    if (o->is_inside) return job->input + at_bytes;
    const int64_t x = o->position[2] + r->distance[2];
    const int64_t begin = cpu_max(-x, 0), end = cpu_min(inputs[2] - x, cut->joined);
    if (begin >= end || !is_within(o->position[1] + r->distance[1], 1, inputs[1]) ||
        !is_within(o->position[0] + r->distance[0], 1, inputs[0]))
        return NULL;
    if (end - begin == cut->joined) return job->input + at_bytes;

    const int64_t tap_bytes = job->axis_bytes[2];
    char *terms = *room;
    *room += cut->joined * tap_bytes;
    memset(terms, 0, (size_t)(*room - terms));
    memcpy(terms + begin * tap_bytes, job->input + (at_bytes + begin * tap_bytes),
           (size_t)((end - begin) * tap_bytes));
    return terms;
}

/* Returns their count. Those that are padding for every pixel are left out. */
static int64_t list_segments(const cutting *cut, const strip *s, const stage *now,
                             const cpu_conv_panel *panel, char *room, cpu_conv_segment *segments)
{
    const cpu_conv_job *job = cut->job;
    static const double zeros[STAGE_TERMS];
    const char *weights = job->operands[GPUMAT_CONV_WEIGHTS] + panel->offset_bytes;
    cpu_conv_segment *next = segments;
    for (const reach *r = now->reaches; r < now->reaches + now->count; r++) {
        bool has_any = s->is_plain;
        for (int row = 0; s->is_plain && row < CPU_STRIP_ROWS; row++)
            next->pixels[row] = job->input + (s->origins[row].offset_bytes + r->offset_bytes);
        for (int row = 0; !s->is_plain && row < CPU_STRIP_ROWS; row++) {
            const char *terms = row < s->rows ? find_terms(cut, &s->origins[row], r, &room) : NULL;
            next->pixels[row] = terms ? terms : (const char *)zeros;
            has_any |= terms != NULL;
        }
        next->weights = weights + r->first_term * panel->row_bytes;
        next->length = r->length;
        next += has_any;
    }
    return next - segments;
}

/* A layer with few terms would otherwise spend its time waiting for its stores. */
static void prefetch_output(const cpu_conv_outlet *outlet, int64_t first_row, int64_t rows,
                            int64_t columns)
{
    const cpu_matrix output = outlet->epilogue.d;
    for (int64_t row = first_row; row < first_row + rows; row++)
        cpu_prefetch((uintptr_t)cpu_matrix_from(output, row, 0).data,
                     columns * output.strides.column_bytes);
}

static void run_task(const cutting *cut, int64_t block, cpu_conv_panel panel)
{
    const cpu_conv_job *job = cut->job;
    const int64_t first_strip = block * cut->block_strips;
    const int64_t count = cpu_min(cut->block_strips, cut->strips - first_strip);
    strip strips[BLOCK_STRIPS];
    for (int64_t i = 0; i < count; i++) locate_strip(cut, first_strip + i, panel.group, &strips[i]);

    alignas(CPU_LINE_BYTES) char partial[BLOCK_STRIPS][CPU_STRIP_ROWS * CPU_CONV_PANEL_BYTES];
    double room[CPU_STRIP_ROWS * STAGE_TERMS];
    cpu_conv_segment segments[STAGE_SEGMENTS];
    cpu_conv_outlet outlet;
    uintptr_t next_weights = (uintptr_t)(job->operands[GPUMAT_CONV_WEIGHTS] + panel.offset_bytes);
    const int64_t step_bytes = cpu_min(cpu_divide_up(panel.row_bytes, count), CPU_LINE_BYTES);
    for (int64_t first = 0; first < cut->segments; first += cut->stage_segments) {
        stage now;
        locate_stage(cut, first, &now);
        next_weights += (uintptr_t)(now.terms * panel.row_bytes);
        const bool is_last = first + now.count == cut->segments;
        for (int64_t i = 0, row = 0; i < count; i++) {
            const strip *s = &strips[i];
            const bool ends_span = i + 1 == count || s[1].span != s->span;
            if (is_last && row == 0)
                cpu_conv_outlet_open(job, &panel, s->span, s->first_row, &outlet);
            if (is_last && !ends_span)
                prefetch_output(&outlet, row + s->rows, s[1].rows, panel.columns);
            job->kernels->sum_strip(&(cpu_conv_strip){
                .segments = segments,
                .segment_count = list_segments(cut, s, &now, &panel, (char *)room, segments),
                .rows = s->rows,
                .columns = panel.columns,
                .partial = partial[i],
                .accumulates = first > 0,
                .epilogue = is_last ? &outlet.epilogue : NULL,
                .first_row = row,
                .ahead = next_weights + (uintptr_t)(i * now.terms * step_bytes),
                .ahead_step_bytes = step_bytes});
            if (is_last && ends_span) cpu_conv_outlet_close(job, &panel, row + s->rows, &outlet);
            row = ends_span ? 0 : row + s->rows;
        }
    }
}

/* Of the weights and the input, the larger is gone through once. */
static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const cutting *cut = context;
    const cpu_conv_job *job = cut->job;
    const int64_t taps = job->layout.terms / job->descriptor.layer.group_inputs;
    const bool by_panel = taps * job->layout.group_outputs > cut->strips * CPU_STRIP_ROWS;
    for (int64_t task = begin; task < end; task++)
        run_task(cut, by_panel ? task % cut->blocks : task / job->layout.panels,
                 cpu_conv_panel_at(&job->layout,
                                   by_panel ? task / cut->blocks : task % job->layout.panels));
}

static void cut_terms(cutting *cut)
{
    const cpu_conv_job *job = cut->job;
    const gpumat_conv_layer *layer = &job->descriptor.layer;
    const bool joins = layer->dilation[2] == 1 &&
                       job->axis_bytes[2] == layer->group_inputs * job->layout.matmul->real_bytes &&
                       layer->taps[2] * layer->group_inputs <= JOINED_TERMS;
    cut->joined = joins ? layer->taps[2] : 1;
    cut->run_terms = cut->joined * layer->group_inputs;
    cut->segment_terms = cpu_divide_up(cut->run_terms, cpu_divide_up(cut->run_terms, STAGE_TERMS));
    cut->run_segments = cpu_divide_up(cut->run_terms, cut->segment_terms);
    cut->segments = job->layout.terms / cut->run_terms * cut->run_segments;
    cut->stage_segments = cpu_min(STAGE_SEGMENTS, STAGE_TERMS / cut->segment_terms);
}

static void cut_pixels(cutting *cut)
{
    const cpu_conv_job *job = cut->job;
    const gpumat_conv_descriptor *d = &job->descriptor;
    const int64_t pixels = d->outputs[0] * d->outputs[1] * d->outputs[2];
    bool is_even = true;
    for (const gpumat_conv_term *t = d->terms; t < d->terms + GPUMAT_CONV_INPUT; t++)
        is_even &= !t->is_present || t->image_elems == pixels * t->pixel_elems;
    cut->span_pixels = is_even ? d->images * pixels : pixels;
    cut->span_strips = cpu_divide_up(cut->span_pixels, CPU_STRIP_ROWS);
    cut->strips = (is_even ? 1 : d->images) * cut->span_strips;
}

static void cut_blocks(cutting *cut)
{
    const int64_t threads = cut->job->threads;
    const int64_t wanted = cpu_divide_up(threads > 1 ? 4 * threads : 1, cut->job->layout.panels);
    cut->blocks = cpu_max(cpu_divide_up(cut->strips, BLOCK_STRIPS), wanted);
    cut->block_strips = cpu_divide_up(cut->strips, cut->blocks);
    cut->blocks = cpu_divide_up(cut->strips, cut->block_strips);
}

void cpu_conv_by_strips(const cpu_conv_job *job)
{
    cutting cut = {.job = job};
    cut_terms(&cut);
    cut_pixels(&cut);
    cut_blocks(&cut);
    cpu_parallel_for(job->threads, cut.blocks * job->layout.panels, 1, run_tasks, &cut);
}
