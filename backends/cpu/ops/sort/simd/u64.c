#define REAL_BITS 64
#include "ops/sort/simd/sort.h"
