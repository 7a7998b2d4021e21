/* Small integer helpers. Divisions take a dividend of at least 0 and a positive divisor. */
#ifndef GPUMAT_CPU_ARITHMETIC_H
#define GPUMAT_CPU_ARITHMETIC_H

#include <stdint.h>

static inline int64_t cpu_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t cpu_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t cpu_abs(int64_t a)
{
    return a < 0 ? -a : a;
}

static inline int64_t cpu_divide_up(int64_t count, int64_t divisor)
{
    return count / divisor + (count % divisor != 0);
}

static inline int64_t cpu_round_up(int64_t count, int64_t multiple)
{
    return cpu_divide_up(count, multiple) * multiple;
}

#endif
