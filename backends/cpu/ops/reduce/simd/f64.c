#define PART double
#define PART_BITS 64
#define FRACTION_BITS 52
#define NAME SIMD(cpu_reduce_f64)
#include "ops/reduce/simd/reduce.h"
