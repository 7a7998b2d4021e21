#include "ops/conv/weights.h"

#include "array/axes.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "runtime/route.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FEWEST_PRODUCT_OUTPUTS = 8 }; /* of a group */

gpumat_status conv_weights_describe(gpumat_dtype dtype, gpumat_shape shape,
                                    const gpumat_conv_options *options, gpumat_packed_conv *packed,
                                    conv_window *out_window)
{
    if (shape.rank < 3 || shape.rank > 2 + GPUMAT_CONV_MAX_AXES)
        return fail_with(GPUMAT_INVALID,
                         "conv: the weights are %s, but must be [output channels, input channels "
                         "of a group], and then one to three axes of taps",
                         describe_shape(shape).text);
    const int64_t groups = options->groups != 0 ? options->groups : 1;
    if (groups < 0 || shape.extent[0] % groups != 0)
        return fail_with(GPUMAT_INVALID,
                         "conv: %" PRId64 " groups do not divide the weights' %" PRId64
                         " output channels",
                         groups, shape.extent[0]);
    *out_window = (conv_window){
        .operation = "conv", .rank = shape.rank - 2, .channels_last = options->channels_last};
    GPUMAT_TRY(window_read(out_window,
                           (window_options){shape.extent + 2, options->stride, options->dilation,
                                            options->padding, options->end_padding}));
    *packed = (gpumat_packed_conv){.shape = shape,
                                   .layer = {.dtype = dtype,
                                             .groups = groups,
                                             .group_inputs = shape.extent[1],
                                             .group_outputs = shape.extent[0] / groups}};
    for (int32_t i = 0; i < GPUMAT_CONV_MAX_AXES; i++) {
        packed->layer.taps[i] = out_window->axes[i].taps;
        packed->layer.stride[i] = out_window->axes[i].stride;
        packed->layer.dilation[i] = out_window->axes[i].dilation;
    }
    return GPUMAT_OK;
}

/* Memory that lasts as long as the arena, or with none as the handle. */
typedef struct packing {
    gpumat_stream *stream;
    workspace_arena *arena;
    gpumat_packed_conv *packed;
    gpumat_array weights; /* [output channel, z, y, x, channel of the group] */
} packing;

static gpumat_status allocate(const packing *p, gpumat_dtype dtype, gpumat_shape shape)
{
    if (p->arena) return arena_array(p->arena, dtype, shape, &p->packed->view);
    GPUMAT_TRY(gpumat_array_create(p->stream, dtype, shape, &p->packed->memory));
    p->packed->view = *p->packed->memory;
    return GPUMAT_OK;
}

static gpumat_status pack_natively(const packing *p, bool *out_taken)
{
    const int64_t *stride = p->weights.stride;
    const gpumat_conv_pack_descriptor descriptor = {.size_bytes = sizeof descriptor,
                                                    .layer = p->packed->layer,
                                                    .output_elems = stride[0],
                                                    .input_elems = stride[4],
                                                    .tap_elems = {stride[1], stride[2], stride[3]}};
    planned_route planned;
    gpumat_status status =
        route_plan(p->stream->runtime, GPUMAT_OP_CONV_PACK, "conv pack", &descriptor, &planned);
    *out_taken = planned.is_taken;
    if (planned.is_taken) status = allocate(p, GPUMAT_U8, GPUMAT_SHAPE(planned.route.result_bytes));
    if (planned.is_taken && status == GPUMAT_OK) {
        const stream_command *command =
            ROUTE_COMMAND("conv pack", descriptor, array_operand(&p->packed->view, true),
                          array_operand(&p->weights, false));
        status = route_submit(p->stream, &planned, command);
    }
    route_release(&planned);
    return status;
}

/* The direct kernel has the output channels last, since its lanes may run along them. */
static gpumat_status pack_portably(const packing *p)
{
    gpumat_packed_conv *packed = p->packed;
    const gpumat_conv_layer *layer = &packed->layer;
    const bool is_direct =
        layer->group_outputs < FEWEST_PRODUCT_OUTPUTS || layer->group_inputs == 0;
    const bool has_tiles = gpumat_target_has_tiles(&p->stream->runtime->target, layer->dtype);
    packed->method = is_direct ? CONV_DIRECT : has_tiles ? CONV_TILES : CONV_PRODUCT;

    const int64_t piece = is_direct ? 1 : has_tiles ? 8 : 4; /* as in product.gk */
    gpumat_array padded = p->weights;
    padded.shape.extent[4] = divide_up(layer->group_inputs, piece) * piece;
    if (is_direct) axes_move(&padded, 0, 4);
    GPUMAT_TRY(allocate(p, layer->dtype, padded.shape));
    padded = packed->view;
    if (is_direct) axes_move(&padded, 4, 0);
    packed->view.shape =
        GPUMAT_SHAPE(padded.shape.extent[0], axes_count(&padded, 1, 4), padded.shape.extent[4]);
    packed->view.stride[0] = padded.stride[0];
    packed->view.stride[1] = padded.stride[3];
    packed->view.stride[2] = padded.stride[4];

    if (layer->group_inputs % piece != 0) GPUMAT_TRY(clear_view(p->stream, "conv pack", &padded));
    padded.shape = p->weights.shape;
    return copy_view(p->stream, "conv pack", &p->weights, &padded);
}

static gpumat_status pack(packing p)
{
    axes_move(&p.weights, 1, p.weights.shape.rank - 1);
    while (p.weights.shape.rank < 2 + GPUMAT_CONV_MAX_AXES) axes_insert(&p.weights, 1, 1, 0);
    bool taken = false;
    p.packed->method = CONV_NATIVE;
    if (gpumat_array_count(&p.weights) > 0) GPUMAT_TRY(pack_natively(&p, &taken));
    return taken ? GPUMAT_OK : pack_portably(&p);
}

gpumat_status conv_weights_pack(workspace_arena *arena, const gpumat_array *weights,
                                gpumat_packed_conv *packed)
{
    return pack((packing){arena->stream, arena, packed, *weights});
}

gpumat_status gpumat_packed_conv_create(gpumat_stream *stream, const gpumat_array *weights,
                                        const gpumat_conv_options *options,
                                        gpumat_packed_conv **out_packed)
{
    GPUMAT_REQUIRE_OUT("conv", out_packed);
    GPUMAT_TRY(stream_check(stream, "conv"));
    GPUMAT_TRY(array_check_input(stream, weights, "conv", "weights"));
    GPUMAT_TRY(window_check_type("conv", weights, "weights"));
    gpumat_conv_options known;
    GPUMAT_TRY(options_read("conv", options, &known, sizeof known));
    gpumat_packed_conv described;
    conv_window window;
    GPUMAT_TRY(conv_weights_describe(weights->dtype, weights->shape, &known, &described, &window));

    gpumat_packed_conv *packed = malloc(sizeof *packed);
    if (!packed) return fail_with(GPUMAT_NO_MEMORY, "conv: no host memory for the packed weights");
    *packed = described;
    const gpumat_status status = pack((packing){stream, NULL, packed, *weights});
    if (status == GPUMAT_OK)
        *out_packed = packed;
    else
        gpumat_packed_conv_destroy(packed);
    return status;
}

void gpumat_packed_conv_destroy(gpumat_packed_conv *packed)
{
    if (!packed) return;
    gpumat_array_destroy(packed->memory);
    free(packed);
}
