#define PART uint8_t
#define PART_BITS 8
#define X86_SUFFIX epu8
#define NAME SIMD(cpu_reduce_u8)
#include "ops/reduce/simd/reduce.h"
