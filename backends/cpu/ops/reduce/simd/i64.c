#define PART int64_t
#define PART_BITS 64
#define X86_SUFFIX epi64
#define HAS_ARITHMETIC
#define NAME SIMD(cpu_reduce_i64)
#include "ops/reduce/simd/reduce.h"
