#define PART float
#define PART_BITS 32
#define FRACTION_BITS 23
#define IS_COMPLEX
#define NAME SIMD(cpu_reduce_complex64)
#include "ops/reduce/simd/reduce.h"
