/* MKL's FFT and sparse product. They are declared here, so each case checks one result. */
#include "harness/bench.h"
#include "harness/sparse.h"
#include "library.h"

#include <math.h>

/* ---- FFT ---- */

enum {
    TRANSFORM_COUNT = 7,
    SPECTRUM_STORAGE = 10,
    PLACEMENT = 11,
    OUTPUT_STRIDES = 13,
    INPUT_DISTANCE = 14,
    OUTPUT_DISTANCE = 15,
    COMPLEX_DOMAIN = 32,
    REAL_DOMAIN = 33,
    AS_COMPLEX = 39,
    OUT_OF_PLACE = 44
};

typedef long create_for_line(void **out_plan, int domain, long length);
typedef long create_for_axes(void **out_plan, int domain, long rank, const long *lengths);
typedef long set_option(void *plan, int option, ...);
typedef long commit_plan(void *plan);
typedef long transform(void *plan, void *input, ...);

static void *plan_fft(bool is_wide, bool is_real, long batch, const long n[2])
{
    const int domain = is_real ? REAL_DOMAIN : COMPLEX_DOMAIN;
    const long kept = is_real ? n[1] / 2 + 1 : n[1];
    set_option *set = (set_option *)bench_find("DftiSetValue");
    create_for_line *for_line = (create_for_line *)bench_find(
        is_wide ? "DftiCreateDescriptor_d_1d" : "DftiCreateDescriptor_s_1d");
    create_for_axes *for_axes = (create_for_axes *)bench_find(
        is_wide ? "DftiCreateDescriptor_d_md" : "DftiCreateDescriptor_s_md");
    void *plan;
    if ((n[0] == 1 ? for_line(&plan, domain, n[1]) : for_axes(&plan, domain, 2, n)) ||
        set(plan, PLACEMENT, OUT_OF_PLACE) || set(plan, TRANSFORM_COUNT, batch) ||
        set(plan, INPUT_DISTANCE, n[0] * n[1]) || set(plan, OUTPUT_DISTANCE, n[0] * kept) ||
        (is_real && set(plan, SPECTRUM_STORAGE, AS_COMPLEX)) ||
        (n[0] > 1 && set(plan, OUTPUT_STRIDES, (const long[]){0, kept, 1})) ||
        ((commit_plan *)bench_find("DftiCommitDescriptor"))(plan))
        bench_fail("MKL has no plan");
    return plan;
}

static double real_at(const void *reals, bool is_wide, long index)
{
    return is_wide ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

/* bits of a real, whether the input is real, batch, rows (1 for one axis), columns */
BENCH(mkl_fft)
{
    const bool is_wide = bench_number(0) == 64, is_real = bench_number(1);
    const long batch = bench_number(2), n[] = {bench_number(3), bench_number(4)};
    const long points = n[0] * n[1], kept = is_real ? n[0] * (n[1] / 2 + 1) : points;
    const size_t reals = 2 * (size_t)(batch * points);
    void *input = is_wide ? (void *)bench_random_doubles(reals) : bench_random_floats(reals);
    void *output = bench_zeros(reals * (is_wide ? 8 : 4));
    void *plan = plan_fft(is_wide, is_real, batch, n);
    transform *forward = (transform *)bench_find("DftiComputeForward");

    double sum = 0;
    for (long i = (batch - 1) * points; i < batch * points; i++)
        sum += real_at(input, is_wide, is_real ? i : 2 * i);
    if (forward(plan, input, output) ||
        fabs(real_at(output, is_wide, 2 * (batch - 1) * kept) - sum) > 1e-4 * sqrt((double)points))
        bench_fail("MKL's transform is not the one that was meant");
    while (bench_next()) forward(plan, input, output);
}

/* ---- Sparse ---- */

enum { AS_IT_IS = 10, GENERAL = 20, EXPECTED_CALLS = 100000 };

typedef struct structure {
    int kind, triangle, diagonal;
} structure;

typedef int create_csr(void **out_matrix, int base, int rows, int columns, int32_t *starts,
                       int32_t *ends, int32_t *indices, double *values);
typedef int give_hint(void *matrix, int form, structure is, int calls);
typedef int optimise(void *matrix);
typedef int multiply(int form, double alpha, void *matrix, structure is, const double *x,
                     double beta, double *y);

/* kind, side */
BENCH(mkl_spmv)
{
    const bench_sparse a = bench_sparse_matrix(bench_number(0), bench_number(1));
    const double *x = bench_random_doubles((size_t)a.order);
    double *y = bench_zeros((size_t)a.order * sizeof *y);
    const structure general = {.kind = GENERAL};
    multiply *product = (multiply *)bench_find("mkl_sparse_d_mv");
    void *matrix;
    if (((create_csr *)bench_find("mkl_sparse_d_create_csr"))(
            &matrix, 0, a.order, a.order, a.offsets, a.offsets + 1, a.columns, a.values) ||
        ((give_hint *)bench_find("mkl_sparse_set_mv_hint"))(matrix, AS_IT_IS, general,
                                                            EXPECTED_CALLS) ||
        ((optimise *)bench_find("mkl_sparse_optimize"))(matrix))
        bench_fail("MKL refuses the matrix");

    double sum = 0;
    for (int32_t i = 0; i < a.offsets[1]; i++) sum += a.values[i] * x[a.columns[i]];
    if (product(AS_IT_IS, 1, matrix, general, x, 0, y) || fabs(y[0] - sum) > 1e-9)
        bench_fail("MKL's product is not the one that was meant");
    while (bench_next()) product(AS_IT_IS, 1, matrix, general, x, 0, y);
}
