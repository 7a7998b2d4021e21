#define CODE_BITS 64
#include "ops/select/simd/select.h"
