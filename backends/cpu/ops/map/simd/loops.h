/* The loops that a map's kernels are written with. `out` is apart from the inputs, or is one. */
#ifndef GPUMAT_CPU_MAP_SIMD_LOOPS_H
#define GPUMAT_CPU_MAP_SIMD_LOOPS_H

#include "ops/map/kernels.h"
#include "simd/build.h"

#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define KERNEL(name)                                                                               \
    static void name(void *out, const void *a, const void *b, const void *c, int64_t count)

/* Telling the compiler that the count is whole vectors spares it writing a second loop. */
#define FOR_EACH_ITEM(narrowest_bytes)                                                             \
    INDEPENDENT                                                                                    \
    for (int64_t i = 0; i < (count & -(CPU_MAP_MULTIPLE_BYTES / (int64_t)(narrowest_bytes))); i++)

/* A kernel that gives an expression of the elements x[i], y[i] and z[i]. */
#define DEFINE_MIXED(name, Out, First, In, expression)                                             \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const First *x = a;                                                                        \
        const In *y = b, *z = c;                                                                   \
        (void)y, (void)z;                                                                          \
        FOR_EACH_ITEM(cpu_min(sizeof(Out), sizeof(First)))                                         \
        ((Out *)out)[i] = (Out)(expression);                                                       \
    }
#define DEFINE(name, T, expression) DEFINE_MIXED(name, T, T, T, expression)
#define DEFINE_TEST(name, T, operator) DEFINE_MIXED(name, uint8_t, T, T, x[i] operator y[i])

/* The same of vectors of T, after a statement that may be empty. */
#define DEFINE_ON_VECTORS(name, T, preparation, expression)                                        \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        typedef T items __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));         \
        const items *x = a, *y = b, *z = c;                                                        \
        (void)y, (void)z;                                                                          \
        preparation;                                                                               \
        for (int64_t i = 0; i < count / (VECTOR_BYTES / (int64_t)sizeof(T)); i++)                  \
            ((items *)out)[i] = (items)(expression);                                               \
    }

#define DEFINE_ARITHMETIC(tag, T, one)                                                             \
    DEFINE(add_##tag, T, x[i] + y[i])                                                              \
    DEFINE(subtract_##tag, T, x[i] - y[i])                                                         \
    DEFINE(multiply_##tag, T, (one)*x[i] * y[i])                                                   \
    DEFINE(multiply_add_##tag, T, (one)*x[i] * y[i] + z[i])                                        \
    DEFINE_TEST(equal_##tag, T, ==)                                                                \
    DEFINE_TEST(unequal_##tag, T, !=)

#define DEFINE_ORDER(tag, T)                                                                       \
    DEFINE_TEST(less_##tag, T, <)                                                                  \
    DEFINE_TEST(at_most_##tag, T, <=)

#endif
