#define PART float
#define PART_BITS 32
#define FRACTION_BITS 23
#define NAME SIMD(cpu_reduce_f32)
#include "ops/reduce/simd/reduce.h"
