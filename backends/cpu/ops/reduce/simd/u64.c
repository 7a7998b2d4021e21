#define PART uint64_t
#define PART_BITS 64
#define X86_SUFFIX epu64
#define NAME SIMD(cpu_reduce_u64)
#include "ops/reduce/simd/reduce.h"
