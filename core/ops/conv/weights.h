/* A layer's weights, in the plugin's layout or in that of the kernel that suits them. */
#ifndef GPUMAT_OPS_CONV_WEIGHTS_H
#define GPUMAT_OPS_CONV_WEIGHTS_H

#include "ops/conv/window.h"

#include <gpumat/routes/conv.h>

typedef enum conv_method { CONV_NATIVE, CONV_DIRECT, CONV_PRODUCT, CONV_TILES } conv_method;

struct gpumat_packed_conv {
    gpumat_array *memory; /* this holds the runtime; NULL if one call packed them for itself */
    gpumat_shape shape;   /* as they were given */
    gpumat_conv_layer layer;
    conv_method method;
    /* Bytes, if they are native. Otherwise [output channel, tap, channel of the group], where a
     * product's channels are padded with zeros to whole pieces. */
    gpumat_array view;
};

/* Sets the shape and the layer, and all of the window but what depends on an input. */
gpumat_status conv_weights_describe(gpumat_dtype dtype, gpumat_shape shape,
                                    const gpumat_conv_options *options, gpumat_packed_conv *packed,
                                    conv_window *out_window);

/* Queues the packing of weights that were described, into the arena's memory. */
gpumat_status conv_weights_pack(workspace_arena *arena, const gpumat_array *weights,
                                gpumat_packed_conv *packed);

#endif
