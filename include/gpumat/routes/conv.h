/* The descriptors of GPUMAT_OP_CONV_PACK and GPUMAT_OP_CONV. Both have three axes, of which a layer
 * with fewer uses the last. */
#ifndef GPUMAT_ROUTES_CONV_H
#define GPUMAT_ROUTES_CONV_H

#include "../activation.h"
#include "route.h"

/* All that the layout of packed weights may depend on, besides the device. Every count is positive.
 */
typedef struct gpumat_conv_layer {
    gpumat_dtype dtype; /* of every operand; f16 and bf16 are summed in f32 */
    int64_t groups, group_inputs, group_outputs;
    int64_t taps[3], stride[3], dilation[3];
} gpumat_conv_layer;

/* Rewrites weights in a layout of the plugin's own. The operands are the packed memory, which
 * starts an allocation and is not zeroed, and the weights. The route gives the size of that memory
 * in result_bytes. A plugin that takes this must take every convolution with the result, and is
 * offered no other. */
typedef struct gpumat_conv_pack_descriptor {
    uint32_t size_bytes;
    gpumat_conv_layer layer;
    int64_t output_elems, input_elems, tap_elems[3]; /* the weights' strides */
} gpumat_conv_pack_descriptor;

/* The operands of a convolution, in order. The address of an absent one is that of the output. */
typedef enum gpumat_conv_operand {
    GPUMAT_CONV_OUTPUT,
    GPUMAT_CONV_SHORTCUT,
    GPUMAT_CONV_BIAS,
    GPUMAT_CONV_RESIDUAL,
    GPUMAT_CONV_INPUT,
    GPUMAT_CONV_WEIGHTS,
    GPUMAT_CONV_OPERAND_COUNT
} gpumat_conv_operand;

/* Those before the input have the output's shape, with an image's pixels counted row-major. */
typedef struct gpumat_conv_term {
    bool is_present;
    int64_t image_elems, pixel_elems, channel_elems;
} gpumat_conv_term;

/* output = activation(input * weights + bias + shortcut) + residual. The shortcut and the residual
 * may be the very elements of the output, which is not empty, and is otherwise apart from all. The
 * input's channels are dense. */
typedef struct gpumat_conv_descriptor {
    uint32_t size_bytes;
    gpumat_activation activation;
    gpumat_conv_layer layer;
    int64_t images, inputs[3], outputs[3];
    int64_t padding[3];                             /* before each axis */
    int64_t input_image_elems, input_axis_elems[3]; /* the input's strides */
    gpumat_conv_term terms[GPUMAT_CONV_INPUT];
} gpumat_conv_descriptor;

#endif
