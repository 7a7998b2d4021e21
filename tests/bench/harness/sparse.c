#include "harness/sparse.h"

#include "harness/bench.h"

#include <math.h>

/* From 0 up to 1, by the finaliser of SplitMix64. */
static double hashed(uint64_t number)
{
    number = (number + 1) * 0x9e3779b97f4a7c15U;
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9U;
    number = (number ^ number >> 27) * 0x94d049bb133111ebU;
    return (double)((number ^ number >> 31) >> 11) * 0x1p-53;
}

static int32_t power_law_length(int32_t row, int32_t order)
{
    return (int32_t)fmin(3 * pow(1 - hashed((uint64_t)row), -0.75), order / 10.0);
}

static void append(bench_sparse *a, int32_t column, double value)
{
    a->columns[a->count] = column;
    a->values[a->count++] = value;
}

static void append_grid_row(bench_sparse *a, int32_t row, int32_t side, double wind)
{
    if (row >= side) append(a, row - side, -1 - wind);
    if (row % side > 0) append(a, row - 1, -1 - wind);
    append(a, row, 4);
    if (row % side < side - 1) append(a, row + 1, -1 + wind);
    if (row + side < a->order) append(a, row + side, -1 + wind);
}

/* One column from each of `length` equal stretches, so they rise. */
static void append_power_law_row(bench_sparse *a, int32_t row)
{
    const int32_t length = power_law_length(row, a->order), stretch = a->order / length;
    for (int32_t j = 0; j < length; j++) {
        const double fraction = hashed((uint64_t)a->order + (uint64_t)a->count);
        append(a, j * stretch + (int32_t)(fraction * stretch), fraction);
    }
}

bench_sparse bench_sparse_matrix(int64_t kind, int64_t side)
{
    bench_sparse a = {.order = (int32_t)(side * side)};
    size_t room = 0;
    for (int32_t row = 0; row < a.order; row++)
        room += kind != 1 ? 5 : (size_t)power_law_length(row, a.order);
    a.offsets = bench_zeros(((size_t)a.order + 1) * sizeof *a.offsets);
    a.columns = bench_zeros(room * sizeof *a.columns);
    a.values = bench_zeros(room * sizeof *a.values);
    for (int32_t row = 0; row < a.order; a.offsets[++row] = a.count) {
        if (kind != 1)
            append_grid_row(&a, row, (int32_t)side, kind == 2 ? 3 : 0);
        else
            append_power_law_row(&a, row);
    }
    return a;
}
