/* ResNet-18 or ResNet-34, from tensors that have the names of torchvision and timm. Images are
 * [batch, rows, columns, channels]. A failure is left in the scope. */
#ifndef GPUMAT_EXAMPLES_RESNET_H
#define GPUMAT_EXAMPLES_RESNET_H

#include <gpumat/gpumat.h>

#include <stdio.h>

enum { RESNET_STAGES = 4, RESNET_MOST_BLOCKS = 16 };

/* A layer is the options of its convolution, which hold its packed weights and its bias. */
typedef struct resnet_block {
    gpumat_conv_options first, second, downsample;
} resnet_block;

typedef struct resnet {
    gpumat_conv_options stem;
    resnet_block blocks[RESNET_MOST_BLOCKS];
    int block_count;
    gpumat_matmul_options classifier;
} resnet;

typedef struct resnet_name {
    char text[64];
} resnet_name;

static inline resnet_name resnet_name_of(const char *prefix, const char *module, const char *tensor)
{
    resnet_name name;
    snprintf(name.text, sizeof name.text, "%s%s.%s", prefix, module, tensor);
    return name;
}

static inline gpumat_array *resnet_read(gpumat_scope *sc, const gpumat_safetensors *file,
                                        resnet_name name)
{
    return gpumat_new_safetensors_read(
        sc, file, name.text, GPUMAT_OPTIONS(gpumat_safetensors_read_options, .dtype = GPUMAT_F32));
}

/* The batch norm after a convolution only scales and shifts each channel, so it is folded in. */
static inline gpumat_conv_options resnet_load_layer(gpumat_scope *outer,
                                                    const gpumat_safetensors *file,
                                                    const char *prefix, const char *conv,
                                                    const char *norm, int64_t stride, int64_t taps)
{
    gpumat_scope *sc = gpumat_scope_nest(outer);
    gpumat_array *weights = resnet_read(sc, file, resnet_name_of(prefix, conv, "weight"));
    gpumat_array *gain = resnet_read(sc, file, resnet_name_of(prefix, norm, "weight"));
    gpumat_array *shift = resnet_read(sc, file, resnet_name_of(prefix, norm, "bias"));
    gpumat_array *mean = resnet_read(sc, file, resnet_name_of(prefix, norm, "running_mean"));
    gpumat_array *variance = resnet_read(sc, file, resnet_name_of(prefix, norm, "running_var"));
    gain = gpumat_new_map(sc, "g, v -> g / sqrt(v + 1e-5)", GPUMAT_ARGS(gain, variance));
    shift = gpumat_new_map(sc, "s, m, g -> s - m * g", GPUMAT_ARGS(shift, mean, gain));
    gain = gpumat_new_reshape(sc, gain, GPUMAT_SHAPE(-1, 1, 1, 1));
    weights = gpumat_new_map(sc, "w, g -> w * g", GPUMAT_ARGS(weights, gain));

    gpumat_conv_options layer = {.size_bytes = sizeof layer,
                                 .channels_last = true,
                                 .stride = {stride, stride},
                                 .padding = {taps / 2, taps / 2},
                                 .activation = GPUMAT_ACTIVATION_RELU,
                                 .bias = shift};
    layer.packed = gpumat_new_packed_conv(sc, weights, &layer);
    gpumat_scope_keep(sc, layer.bias);
    gpumat_scope_keep(sc, layer.packed);
    gpumat_scope_end(sc);
    return layer;
}

static inline resnet_block resnet_load_block(gpumat_scope *sc, const gpumat_safetensors *file,
                                             const char *prefix, int64_t stride)
{
    resnet_block block = {.first = resnet_load_layer(sc, file, prefix, "conv1", "bn1", stride, 3),
                          .second = resnet_load_layer(sc, file, prefix, "conv2", "bn2", 1, 3)};
    if (stride == 1) return block;
    block.downsample =
        resnet_load_layer(sc, file, prefix, "downsample.0", "downsample.1", stride, 1);
    block.downsample.activation = GPUMAT_ACTIVATION_NONE;
    return block;
}

/* The scope owns the network. */
static inline resnet resnet_load(gpumat_scope *sc, const gpumat_safetensors *file)
{
    resnet net = {.stem = resnet_load_layer(sc, file, "", "conv1", "bn1", 2, 7)};
    for (int stage = 1; file && stage <= RESNET_STAGES; stage++)
        for (int index = 0; net.block_count < RESNET_MOST_BLOCKS; index++) {
            char prefix[32];
            snprintf(prefix, sizeof prefix, "layer%d.%d.", stage, index);
            const resnet_name name = resnet_name_of(prefix, "conv1", "weight");
            if (index > 0 && !gpumat_safetensors_find(file, name.text)) break;
            net.blocks[net.block_count++] =
                resnet_load_block(sc, file, prefix, stage > 1 && index == 0 ? 2 : 1);
        }
    net.classifier = (gpumat_matmul_options){
        .size_bytes = sizeof net.classifier,
        .bias = resnet_read(sc, file, resnet_name_of("", "fc", "bias")),
        .packed_b = gpumat_new_packed(sc, resnet_read(sc, file, resnet_name_of("", "fc", "weight")),
                                      GPUMAT_OPTIONS(gpumat_packed_options, .summed_axis = 1))};
    return net;
}

/* Gives logits of [batch, classes]. */
static inline gpumat_array *resnet_run(gpumat_scope *outer, const resnet *net,
                                       const gpumat_array *images)
{
    gpumat_scope *sc = gpumat_scope_nest(outer);
    gpumat_array *x = gpumat_new_conv(sc, images, NULL, &net->stem);
    x = gpumat_new_max_pool(sc, x, GPUMAT_SHAPE(3, 3),
                            GPUMAT_OPTIONS(gpumat_pool_options, .channels_last = true,
                                           .stride = {2, 2}, .padding = {1, 1}));
    for (const resnet_block *b = net->blocks; b < net->blocks + net->block_count; b++) {
        gpumat_conv_options second = b->second;
        second.shortcut = b->downsample.packed ? gpumat_new_conv(sc, x, NULL, &b->downsample) : x;
        x = gpumat_new_conv(sc, gpumat_new_conv(sc, x, NULL, &b->first), NULL, &second);
    }
    x = gpumat_new_reduce(sc, GPUMAT_MEAN, x, GPUMAT_OVER(1, 2));
    gpumat_array *logits = gpumat_new_matmul_with(sc, x, NULL, &net->classifier);
    gpumat_scope_keep(sc, logits);
    gpumat_scope_end(sc);
    return logits;
}

#endif
