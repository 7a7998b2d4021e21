#include "support/sparse_systems.h"

#include <math.h>

test_sparse test_system_for(gpumat_iterative_method method, gpumat_dtype dtype, int64_t order,
                            int storage)
{
    test_sparse a = test_sparse_dominant(dtype, order, 3.0 / (double)order);
    for (int64_t i = 0; method == GPUMAT_CG && i < order; i++)
        for (int64_t j = 0; j <= i; j++) {
            const test_value below = a.elements[i * order + j];
            a.elements[j * order + i] = (test_value){below.real, i == j ? 0 : -below.imaginary};
        }
    test_sparse_store(&a, storage);
    return a;
}

test_sparse test_two_by_two(double a, double b, double c, double d)
{
    return test_sparse_of(2, (const double[]){a, b, c, d});
}

double test_residual_of(const test_sparse *a, const test_value *b, test_array x)
{
    const test_value *got = test_array_read(x);
    const int64_t n = (int64_t)x.count / a->rows;
    long double worst = 0;
    for (int64_t j = 0; j < n; j++) {
        long double left = 0, whole = 0;
        for (int64_t i = 0; i < a->rows; i++) {
            test_number rest = test_number_of(b[i * n + j]);
            whole += creall(rest * conjl(rest));
            for (int64_t k = 0; k < a->rows; k++)
                rest -= test_sparse_at(a, false, false, i, k) * test_number_of(got[k * n + j]);
            left += creall(rest * conjl(rest));
        }
        if (!(sqrtl(left / whole) <= worst)) worst = sqrtl(left / whole);
    }
    return (double)worst;
}

gpumat_status test_solve(const test_sparse *a, const gpumat_iterative_options *options,
                         test_sparse_case how, long double factor,
                         gpumat_iterative_report *out_report)
{
    const test_array b = test_columns(a->dtype, a->rows, how.n, how.source);
    const test_array x = test_columns(a->dtype, a->rows, how.n, how.target);
    test_value *values = test_array_randomise(b);
    for (size_t i = 0; i < b.count; i++) values[i].real *= factor, values[i].imaginary *= factor;
    test_array_write(b, values);
    const gpumat_status status =
        gpumat_iterative_solve(test_stream(), a->matrix, b.view, options, x.view, out_report);
    const double residual = test_residual_of(a, values, x);
    EXPECT(fabs(residual - out_report->residual) <= 8 * test_epsilon_of(a->dtype) * (1 + residual),
           "the residual is %g, but was reported as %g", residual, out_report->residual);
    test_array_destroy(b), test_array_destroy(x);
    return status;
}

test_sparse test_sparse_of(int64_t order, const double *row_by_row)
{
    test_sparse a = test_sparse_random(GPUMAT_F32, order, order, 0);
    for (int64_t i = 0; i < order * order; i++) a.elements[i].real = row_by_row[i];
    test_sparse_store(&a, GPUMAT_CSR);
    return a;
}
