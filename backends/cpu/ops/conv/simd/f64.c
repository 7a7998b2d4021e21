#define REAL_BITS 64
#include "ops/conv/simd/conv.h"
