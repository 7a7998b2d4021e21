#define PART uint16_t
#define PART_BITS 16
#define X86_SUFFIX epu16
#define NAME SIMD(cpu_reduce_u16)
#include "ops/reduce/simd/reduce.h"
