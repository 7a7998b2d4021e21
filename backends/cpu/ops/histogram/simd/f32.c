#define REAL_BITS 32
#include "ops/histogram/simd/histogram.h"
