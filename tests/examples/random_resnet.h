/* ResNet-18 with random weights, for the example's test and the benchmarks. */
#ifndef GPUMAT_TESTS_RANDOM_RESNET_H
#define GPUMAT_TESTS_RANDOM_RESNET_H

#include "../../examples/resnet.h"

#include <math.h>

typedef struct random_tensors {
    gpumat_scope *scope;
    size_t count;
    resnet_name names[128];
    gpumat_safetensors_entry entries[128];
} random_tensors;

static inline void random_tensor(random_tensors *all, resnet_name name, gpumat_shape shape,
                                 double low, double high)
{
    const size_t i = all->count++;
    all->names[i] = name;
    all->entries[i].name = all->names[i].text;
    all->entries[i].array = gpumat_new_random_uniform(all->scope, (gpumat_random_source){.seed = i},
                                                      low, high, GPUMAT_F32, shape);
}

static inline void random_layer(random_tensors *all, const char *prefix, const char *conv,
                                const char *norm, int64_t outputs, int64_t inputs, int64_t taps)
{
    const double limit = 2 / sqrt((double)(inputs * taps * taps));
    random_tensor(all, resnet_name_of(prefix, conv, "weight"),
                  GPUMAT_SHAPE(outputs, inputs, taps, taps), -limit, limit);
    const gpumat_shape channels = GPUMAT_SHAPE(outputs);
    random_tensor(all, resnet_name_of(prefix, norm, "weight"), channels, 0.5, 1.5);
    random_tensor(all, resnet_name_of(prefix, norm, "bias"), channels, -0.2, 0.2);
    random_tensor(all, resnet_name_of(prefix, norm, "running_mean"), channels, -0.2, 0.2);
    random_tensor(all, resnet_name_of(prefix, norm, "running_var"), channels, 0.5, 1.5);
}

/* The real one has a width of 64, and 1,000 classes. */
static inline gpumat_status random_resnet_write(gpumat_stream *stream, int64_t width,
                                                int64_t classes, const char *path)
{
    random_tensors all = {.scope = gpumat_scope_begin(stream)};
    random_layer(&all, "", "conv1", "bn1", width, 3, 7);
    for (int block = 0; block < 2 * RESNET_STAGES; block++) {
        char prefix[32];
        (void)snprintf(prefix, sizeof prefix, "layer%d.%d.", 1 + block / 2, block % 2);
        const int64_t inputs = width;
        if (block > 0 && block % 2 == 0) {
            width *= 2;
            random_layer(&all, prefix, "downsample.0", "downsample.1", width, inputs, 1);
        }
        random_layer(&all, prefix, "conv1", "bn1", width, inputs, 3);
        random_layer(&all, prefix, "conv2", "bn2", width, width, 3);
    }
    random_tensor(&all, resnet_name_of("", "fc", "weight"), GPUMAT_SHAPE(classes, width), -0.1,
                  0.1);
    random_tensor(&all, resnet_name_of("", "fc", "bias"), GPUMAT_SHAPE(classes), -1, 1);
    gpumat_scope_check(all.scope, gpumat_safetensors_write(gpumat_scope_stream(all.scope),
                                                           all.entries, all.count, path));
    return gpumat_scope_end(all.scope);
}

#endif
