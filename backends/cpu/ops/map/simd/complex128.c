#define REAL_BITS 64
#include "ops/map/simd/complex.h"
