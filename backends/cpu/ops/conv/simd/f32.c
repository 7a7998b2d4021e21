#define REAL_BITS 32
#include "ops/conv/simd/conv.h"
