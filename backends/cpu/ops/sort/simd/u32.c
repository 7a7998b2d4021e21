#define REAL_BITS 32
#include "ops/sort/simd/sort.h"
