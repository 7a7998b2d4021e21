#include "ops/conv/weights.h"

#include "arithmetic.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"
#include "thread.h"

#include <gpumat/dtype_traits.h>

#include <stdalign.h>
#include <string.h>

enum {
    FEWEST_CHANNELS = 8, /* of a depthwise layer, or into a group with few outputs */
    TURNED_TERMS = 64
};

cpu_conv_layout cpu_conv_layout_of(const cpu_device *device, const gpumat_conv_layer *layer)
{
    const cpu_matmul_kernels *matmul =
        layer->dtype == GPUMAT_F64 ? cpu_matmul_f64(device->simd) : cpu_matmul_f32(device->simd);
    const int64_t terms = layer->taps[0] * layer->taps[1] * layer->taps[2] * layer->group_inputs;
    const bool is_depthwise = layer->group_inputs == 1 && layer->group_outputs == 1;
    const int64_t groups = is_depthwise ? 1 : layer->groups;
    const int64_t outputs = is_depthwise ? layer->groups : layer->group_outputs;
    const int64_t panels = cpu_divide_up(outputs, matmul->panel_columns);
    const int64_t bytes =
        terms * cpu_round_up(outputs, matmul->vector_columns) * matmul->real_bytes;
    return (cpu_conv_layout){.matmul = matmul,
                             .item_bytes = gpumat_dtype_bits(layer->dtype) / 8,
                             .is_depthwise = is_depthwise,
                             .terms = terms,
                             .group_outputs = outputs,
                             .group_panels = panels,
                             .group_bytes = bytes,
                             .panels = groups * panels,
                             .bytes = groups * bytes};
}

cpu_conv_panel cpu_conv_panel_at(const cpu_conv_layout *layout, int64_t number)
{
    const cpu_matmul_kernels *matmul = layout->matmul;
    const int64_t group = number / layout->group_panels;
    const int64_t first = number % layout->group_panels * matmul->panel_columns;
    const int64_t columns = cpu_min(matmul->panel_columns, layout->group_outputs - first);
    return (cpu_conv_panel){
        .group = group,
        .first_channel = group * layout->group_outputs + first,
        .columns = columns,
        .offset_bytes = group * layout->group_bytes + first * layout->terms * matmul->real_bytes,
        .row_bytes = cpu_round_up(columns, matmul->vector_columns) * matmul->real_bytes};
}

typedef struct pack_job {
    const cpu_device *device;
    gpumat_conv_pack_descriptor descriptor;
    cpu_conv_layout layout;
    char *packed, *weights;
} pack_job;

/* Whether an output channel's weights are dense, with the taps innermost, as PyTorch has them. */
static bool has_taps_last(const gpumat_conv_pack_descriptor *d)
{
    int64_t dense = 1;
    for (int axis = 2; axis >= 0; dense *= d->layer.taps[axis--])
        if (d->layer.taps[axis] > 1 && d->tap_elems[axis] != dense) return false;
    return d->input_elems == dense && dense > 1;
}

/* Transposes the terms in the order that they lie in, and then deals out the rows. */
static void pack_by_channel(const pack_job *job, cpu_conv_panel panel, cpu_matrix from)
{
    const gpumat_conv_layer *layer = &job->descriptor.layer;
    const int64_t terms = job->layout.terms;
    alignas(CPU_LINE_BYTES) char turned[TURNED_TERMS][CPU_CONV_PANEL_BYTES];
    memset(turned, 0, (size_t)cpu_min(terms, TURNED_TERMS) * sizeof *turned);
    from.strides.row_bytes = job->layout.item_bytes;
    for (int64_t first = 0, row = 0; first < terms; first += TURNED_TERMS) {
        const int64_t count = cpu_min(TURNED_TERMS, terms - first);
        job->layout.matmul->read_reals(turned[0], sizeof *turned, cpu_matrix_from(from, first, 0),
                                       layer->dtype, count, panel.columns);
        for (int64_t i = 0; i < count; i++) {
            memcpy(job->packed + panel.offset_bytes + row * panel.row_bytes, turned[i],
                   (size_t)panel.row_bytes);
            row += layer->group_inputs;
            if (row >= terms) row -= terms - 1;
        }
    }
}

static void pack_by_tap(const pack_job *job, cpu_conv_panel panel, cpu_matrix from)
{
    const gpumat_conv_pack_descriptor *d = &job->descriptor;
    const int64_t *taps = d->layer.taps, channels = d->layer.group_inputs;
    char *to = job->packed + panel.offset_bytes;
    if (panel.columns * job->layout.matmul->real_bytes < panel.row_bytes)
        memset(to, 0, (size_t)(job->layout.terms * panel.row_bytes));
    for (int64_t z = 0; z < taps[0]; z++)
        for (int64_t y = 0; y < taps[1]; y++)
            for (int64_t x = 0; x < taps[2]; x++, to += channels * panel.row_bytes) {
                const int64_t at = z * d->tap_elems[0] + y * d->tap_elems[1] + x * d->tap_elems[2];
                const cpu_matrix tap = {from.data + at * job->layout.item_bytes, from.strides};
                job->layout.matmul->read_reals(to, panel.row_bytes, tap, d->layer.dtype, channels,
                                               panel.columns);
            }
}

static void pack_panels(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const pack_job *job = context;
    const gpumat_conv_pack_descriptor *d = &job->descriptor;
    const int64_t item_bytes = job->layout.item_bytes;
    const cpu_matrix all = {job->weights,
                            {d->input_elems * item_bytes, d->output_elems * item_bytes}};
    for (int64_t number = begin; number < end; number++) {
        const cpu_conv_panel panel = cpu_conv_panel_at(&job->layout, number);
        (has_taps_last(d) ? pack_by_channel
                          : pack_by_tap)(job, panel, cpu_matrix_from(all, 0, panel.first_channel));
    }
}

static void run_job(void *context)
{
    pack_job *job = context;
    cpu_parallel_for(cpu_threads_for(job->device->threads, 0.1 * (double)job->layout.bytes),
                     job->layout.panels, 1, pack_panels, job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    const gpumat_conv_pack_descriptor *d = call->descriptor;
    pack_job job = {device, *d, cpu_conv_layout_of(device, &d->layer),
                    cpu_pointer(call->operands[0]), cpu_pointer(call->operands[1])};
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_pack(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_conv_pack_descriptor *d = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *d) ||
        gpumat_dtype_kind(d->layer.dtype) != GPUMAT_KIND_FLOAT)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the layer has a type or option that is newer than this plugin");
    const cpu_conv_layout layout = cpu_conv_layout_of(device, &d->layer);
    const bool fills_lanes =
        layout.is_depthwise ? d->layer.groups >= FEWEST_CHANNELS
                            : layout.group_outputs > cpu_max(layout.matmul->vector_columns / 3, 2);
    if (!fills_lanes && d->layer.group_inputs < FEWEST_CHANNELS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the groups are too narrow for panels");
    if (layout.is_depthwise && layout.terms > CPU_CONV_CHAIN_TERMS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the window is too long for plain sums");
    route->name = "simd, panels";
    route->result_bytes = (uint64_t)layout.bytes;
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_pack, GPUMAT_OP_CONV_PACK)
