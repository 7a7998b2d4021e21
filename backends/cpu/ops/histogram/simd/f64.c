#define REAL_BITS 64
#include "ops/histogram/simd/histogram.h"
