#include "support/keys.h"

#include <math.h>
#include <stdlib.h>

test_array test_random_keys(gpumat_dtype dtype, gpumat_shape shape, test_layout layout)
{
    static const long double specials[] = {0, -0.0L, 1, INFINITY, -INFINITY, NAN, -NAN};
    const test_array keys = test_array_create(dtype, shape, layout);
    char *elements = test_array_randomise_bytes(keys);
    const size_t special_count = dtype >= GPUMAT_F16 ? LENGTH(specials) : 3;
    for (size_t k = 0; k < keys.count; k++) {
        const test_value special = {specials[test_random() % special_count], 0};
        if (dtype == GPUMAT_BOOL || test_random() % 8 == 0)
            test_encode(dtype, special, elements + k * keys.item_bytes);
    }
    test_array_write_bytes(keys, elements);
    return keys;
}

int test_compare_keys(long double a, long double b)
{
    if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
    return (a > b) - (a < b);
}

static int compare_signed(const test_ranked *a, const test_ranked *b, int sign)
{
    const int order = sign * test_compare_keys(a->key, b->key);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static int compare_ascending(const void *a, const void *b)
{
    return compare_signed(a, b, 1);
}

static int compare_descending(const void *a, const void *b)
{
    return compare_signed(a, b, -1);
}

void test_rank_keys(test_ranked *ranked, const test_value *keys, size_t count, size_t step,
                    bool descends)
{
    for (size_t k = 0; k < count; k++) ranked[k] = (test_ranked){keys[k * step].real, (int64_t)k};
    qsort(ranked, count, sizeof *ranked, descends ? compare_descending : compare_ascending);
}
