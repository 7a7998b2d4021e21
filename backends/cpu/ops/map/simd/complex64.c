#define REAL_BITS 32
#include "ops/map/simd/complex.h"
