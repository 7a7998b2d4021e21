#include <math.h>

typedef double number;

static inline double size_of(number x)
{
    return fabs(x);
}

static inline number conjugate(number x)
{
    return x;
}

#include "ops/incomplete/no_fill.h"
#include "ops/incomplete/threshold.h"

const eliminations real_eliminations = {ilu0, ic0, ilut};
