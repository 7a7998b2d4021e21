#define PART int16_t
#define PART_BITS 16
#define X86_SUFFIX epi16
#define NAME SIMD(cpu_reduce_i16)
#include "ops/reduce/simd/reduce.h"
