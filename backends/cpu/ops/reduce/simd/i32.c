#define PART int32_t
#define PART_BITS 32
#define X86_SUFFIX epi32
#define NAME SIMD(cpu_reduce_i32)
#include "ops/reduce/simd/reduce.h"
