#include "support/tiles.h"

#include "support/language.h"

#include <math.h>

enum { ROWS = 128, SIDE = 16, AREA = ROWS * SIDE };

typedef struct factor {
    test_array array;
    const test_value *values;
    int64_t rows, columns;
} factor;

/* Whole numbers, whose sums are exact but for many too long for the type. */
static factor draw(gpumat_dtype dtype, int64_t rows, int64_t columns, test_layout layout)
{
    if (layout != TEST_ROW_MAJOR) rows -= 2, columns -= 3;
    const test_array array = test_array_create(dtype, GPUMAT_SHAPE(rows, columns), layout);
    test_value *values = test_alloc((size_t)(rows * columns), sizeof *values);
    for (int64_t i = 0; i < rows * columns; i++) values[i].real = (int)(test_random() % 81) - 40;
    test_array_write(array, values);
    return (factor){array, values, rows, columns};
}

static long double at(const factor *x, int64_t row, int64_t column)
{
    return row < x->rows && column < x->columns ? x->values[row * x->columns + column].real : 0;
}

static long double rounded(gpumat_dtype dtype, long double number)
{
    uint16_t bits;
    test_encode(dtype, (test_value){number, 0}, &bits);
    return test_decode(dtype, &bits).real;
}

static void answer_row(gpumat_dtype dtype, const factor x[4], int64_t i, test_value *row)
{
    long double most = -INFINITY, total = 0;
    for (int64_t j = 0; j < SIDE; j++) {
        for (int64_t k = 0; k < SIDE; k++)
            row[j].real += at(&x[0], i, k) * at(&x[2], k, j) + at(&x[1], k, i) * at(&x[3], j, k);
        most = fmaxl(most, row[j].real);
        total += row[j].real;
    }
    for (int64_t j = 0; j < SIDE; j++) {
        for (int64_t k = 0; k < SIDE; k++)
            row[AREA + j].real += rounded(dtype, row[k].real) * at(&x[2], k, j);
        row[2 * AREA + j].real = most;
        row[3 * AREA + j].real = total;
    }
}

void tiles_check(gpumat_dtype dtype, test_layout layout)
{
    const factor x[] = {draw(dtype, ROWS, SIDE, layout), draw(dtype, SIDE, ROWS, layout),
                        draw(dtype, SIDE, SIDE, layout), draw(dtype, SIDE, SIDE, layout)};
    const test_array out =
        test_array_create(GPUMAT_F32, GPUMAT_SHAPE(4, ROWS, SIDE), TEST_ROW_MAJOR);
    gpumat_module *module =
        language_compile("tiles.gk", DEFINES(dtype == GPUMAT_F16 ? "T=gm_f16" : "T=gm_bf16"));
    language_run(
        module, "multiply", GPUMAT_SHAPE(1),
        GPUMAT_ARGS(x[0].array.view, x[1].array.view, x[2].array.view, x[3].array.view, out.view));

    test_value *wanted = test_alloc(4 * AREA, sizeof *wanted);
    for (int64_t i = 0; i < ROWS; i++) answer_row(dtype, x, i, wanted + i * SIDE);
    EXPECT_VALUES(out, wanted);
    gpumat_module_destroy(module);
    test_array_destroy(out);
    for (size_t i = 0; i < LENGTH(x); i++) test_array_destroy(x[i].array);
}
