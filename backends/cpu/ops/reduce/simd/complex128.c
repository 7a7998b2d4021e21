#define PART double
#define PART_BITS 64
#define FRACTION_BITS 52
#define IS_COMPLEX
#define NAME SIMD(cpu_reduce_complex128)
#include "ops/reduce/simd/reduce.h"
