#define REAL_BITS 64
#include "ops/neural/simd/neural.h"

const cpu_neural_kernels SIMD(cpu_neural_f64) = KERNELS;
