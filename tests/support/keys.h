/* Keys for the operations that order them. */
#ifndef GPUMAT_TESTS_KEYS_H
#define GPUMAT_TESTS_KEYS_H

#include "support/arrays.h"

/* Any bits at all, so floats have NaNs of both signs, and some repeats and special values. */
test_array test_random_keys(gpumat_dtype dtype, gpumat_shape shape, test_layout layout);

typedef struct test_ranked {
    long double key;
    int64_t index;
} test_ranked;

/* NumPy's order: -1, 0 or 1, with NaN last and equal to itself. */
int test_compare_keys(long double a, long double b);

/* `count` keys that lie `step` apart, each with its position, in stable order. */
void test_rank_keys(test_ranked *ranked, const test_value *keys, size_t count, size_t step,
                    bool descends);

#endif
