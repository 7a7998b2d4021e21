#define CODE_BITS 32
#include "ops/select/simd/select.h"
