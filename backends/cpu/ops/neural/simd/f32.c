#define REAL_BITS 32
#include "ops/neural/simd/neural.h"

const cpu_neural_kernels SIMD(cpu_neural_f32) = KERNELS;
