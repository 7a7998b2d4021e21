#define REAL_BITS 64
#include "ops/filter/simd/filter.h"
