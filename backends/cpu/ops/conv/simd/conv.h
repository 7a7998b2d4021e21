/* The kernels of convolutions, for a file that defines REAL_BITS. */
#include "ops/conv/simd/lines.h"
#include "ops/conv/simd/strips.h"

const cpu_conv_kernels SIMD(BY_TYPE(cpu_conv_f32, cpu_conv_f64)) = {sum_strip, sum_line};
