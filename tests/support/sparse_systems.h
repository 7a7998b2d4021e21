/* Systems for the iterative solvers. */
#ifndef GPUMAT_TESTS_SPARSE_SYSTEMS_H
#define GPUMAT_TESTS_SPARSE_SYSTEMS_H

#include "support/sparse_matrices.h"

#define ITERATING(...) GPUMAT_OPTIONS(gpumat_iterative_options, __VA_ARGS__)

/* Hermitian and positive definite for CG, and otherwise neither. */
test_sparse test_system_for(gpumat_iterative_method method, gpumat_dtype dtype, int64_t order,
                            int storage);

/* In f32, as CSR. */
test_sparse test_sparse_of(int64_t order, const double *row_by_row);
test_sparse test_two_by_two(double a, double b, double c, double d);

/* The largest of the columns' |b - a x| / |b|. */
double test_residual_of(const test_sparse *a, const test_value *b, test_array x);

/* Solves for a random b times a factor, and holds the report to the true residual. */
gpumat_status test_solve(const test_sparse *a, const gpumat_iterative_options *options,
                         test_sparse_case how, long double factor,
                         gpumat_iterative_report *out_report);

#endif
