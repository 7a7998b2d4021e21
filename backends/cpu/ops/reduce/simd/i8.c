#define PART int8_t
#define PART_BITS 8
#define X86_SUFFIX epi8
#define NAME SIMD(cpu_reduce_i8)
#include "ops/reduce/simd/reduce.h"
