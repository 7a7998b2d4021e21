/* A layer's packed weights. Each group has panels of output channels, the last of which may be
 * narrower. A panel has a row of reals for each tap and input channel, in whole vectors. A
 * depthwise layer is laid out as one group. */
#ifndef GPUMAT_CPU_CONV_WEIGHTS_H
#define GPUMAT_CPU_CONV_WEIGHTS_H

#include "device.h"
#include "ops/matmul/kernels.h"

#include <gpumat/routes/conv.h>

enum {
    CPU_CONV_PANEL_BYTES = 256, /* the widest row */
    CPU_CONV_CHAIN_TERMS = 576  /* the most that are added one after another */
};

typedef struct cpu_conv_layout {
    const cpu_matmul_kernels *matmul; /* of the sums' type */
    int64_t item_bytes;               /* of the operands */
    bool is_depthwise;
    int64_t terms, group_outputs, group_panels, group_bytes;
    int64_t panels, bytes; /* of all the groups */
} cpu_conv_layout;

typedef struct cpu_conv_panel {
    int64_t group, first_channel, columns;
    int64_t offset_bytes, row_bytes;
} cpu_conv_panel;

cpu_conv_layout cpu_conv_layout_of(const cpu_device *device, const gpumat_conv_layer *layer);

/* Panels are numbered through all the groups. */
cpu_conv_panel cpu_conv_panel_at(const cpu_conv_layout *layout, int64_t number);

#endif
