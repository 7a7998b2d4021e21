/* The LAPACK that BENCH_LIBRARY names, called directly. It factors in place, so each call starts
 * from a copy. */
#include "harness/bench.h"
#include "library.h"

#if __has_include(<lapacke.h>)
#include <lapacke.h>
#include <string.h>

#define LAPACKE(name) ((__typeof__(LAPACKE_##name) *)bench_find("LAPACKE_" #name))

/* side, 1 for row-major */
BENCH(lu)
{
    const int n = (int)bench_number(0),
              order = bench_number(1) ? LAPACK_ROW_MAJOR : LAPACK_COL_MAJOR;
    const size_t count = (size_t)n * (size_t)n;
    double *a = bench_random_doubles(count), *lu = bench_zeros(count * sizeof *lu);
    int *pivots = bench_zeros((size_t)n * sizeof *pivots);
    __typeof__(LAPACKE_dgetrf_work) *factor = LAPACKE(dgetrf_work);
    while (bench_next()) {
        memcpy(lu, a, count * sizeof *lu);
        if (factor(order, n, n, lu, n, pivots) != 0) bench_fail("the matrix is singular");
    }
}

/* side, 1 for row-major: the lower triangle is then what LAPACK calls upper */
BENCH(cholesky)
{
    const int n = (int)bench_number(0);
    const size_t count = (size_t)n * (size_t)n;
    double *a = bench_random_doubles(count), *lower = bench_zeros(count * sizeof *lower);
    for (size_t i = 0; i < count; i += (size_t)n + 1) a[i] = n;
    __typeof__(LAPACKE_dpotrf_work) *factor = LAPACKE(dpotrf_work);
    while (bench_next()) {
        memcpy(lower, a, count * sizeof *lower);
        if (factor(LAPACK_COL_MAJOR, bench_number(1) ? 'U' : 'L', n, lower, n) != 0)
            bench_fail("the matrix is not positive definite");
    }
}

/* side. R is left above the reflectors. */
BENCH(qr)
{
    const int n = (int)bench_number(0);
    const size_t count = (size_t)n * (size_t)n;
    double *a = bench_random_doubles(count), *r = bench_zeros(count * sizeof *r);
    double *taus = bench_zeros((size_t)n * sizeof *taus), wanted = 0;
    __typeof__(LAPACKE_dgeqrf_work) *factor = LAPACKE(dgeqrf_work);
    if (factor(LAPACK_COL_MAJOR, n, n, r, n, taus, &wanted, -1) != 0)
        bench_fail("no workspace size");
    double *work = bench_zeros((size_t)wanted * sizeof *work);
    while (bench_next()) {
        memcpy(r, a, count * sizeof *r);
        if (factor(LAPACK_COL_MAJOR, n, n, r, n, taus, work, (int)wanted) != 0)
            bench_fail("QR failed");
    }
}
#endif
