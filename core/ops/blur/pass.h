/* One pass of a blur, by a native route or the kernels. */
#ifndef GPUMAT_OPS_BLUR_PASS_H
#define GPUMAT_OPS_BLUR_PASS_H

#include "array/array.h"

#include <gpumat/routes/blur.h>

typedef struct blur_box {
    int64_t row_radius, column_radius;
    bool rounds;
} blur_box;

/* The views have rank 3, and they and the box are as routes/blur.h describes. */
gpumat_status blur_pass(gpumat_stream *stream, const gpumat_array *source, blur_box box,
                        const gpumat_array *target);

#endif
