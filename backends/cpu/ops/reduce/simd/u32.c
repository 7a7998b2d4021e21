#define PART uint32_t
#define PART_BITS 32
#define X86_SUFFIX epu32
#define NAME SIMD(cpu_reduce_u32)
#include "ops/reduce/simd/reduce.h"
