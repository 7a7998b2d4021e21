/* The family's inner kernels, for one type of real. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_NEURAL_H
#define GPUMAT_CPU_NEURAL_SIMD_NEURAL_H

#include "ops/neural/simd/attention.h"
#include "ops/neural/simd/long_rows.h"
#include "ops/neural/simd/rope.h"
#include "ops/neural/simd/short_rows.h"

static void rowwise(const cpu_rows *rows)
{
    (rows->descriptor->columns <= SHORT_ROW ? do_short_rows : do_long_rows)(rows);
}

#define KERNELS                                                                                    \
    {                                                                                              \
        rowwise, rope, room_bytes, summary_bytes, attend, join                                     \
    }

#endif
