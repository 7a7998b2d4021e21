#include <complex.h>
#include <math.h>

typedef double complex number;

static inline double size_of(number x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

static inline number conjugate(number x)
{
    return conj(x);
}

#include "ops/incomplete/no_fill.h"
#include "ops/incomplete/threshold.h"

const eliminations complex_eliminations = {ilu0, ic0, ilut};
