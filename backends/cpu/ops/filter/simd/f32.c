#define REAL_BITS 32
#include "ops/filter/simd/filter.h"
