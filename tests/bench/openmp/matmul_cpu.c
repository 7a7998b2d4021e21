/* Products by the BLAS that BENCH_LIBRARY names, and what the arithmetic units allow. */
#include "harness/bench.h"
#include "library.h"

#include <omp.h>

enum { ROW_MAJOR = 101, AS_IS = 111, TRANSPOSED, PACKED = 151, SECOND_FACTOR = 162 };

typedef void sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int,
                   float, float *, int);
typedef void dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                   double, double *, int);
typedef void sgemv(int, int, int, int, float, const float *, int, const float *, int, float,
                   float *, int);
typedef size_t sgemm_pack_size(int, int, int, int);
typedef void sgemm_pack(int, int, int, int, int, int, float, const float *, int, float *);
typedef void sgemm_compute(int, int, int, int, int, int, const float *, int, const float *, int,
                           float, float *, int);

/* bits, side */
BENCH(blas_square)
{
    const int n = (int)bench_number(1);
    const size_t count = (size_t)n * (size_t)n;
    if (bench_number(0) == 32) {
        sgemm *gemm = (sgemm *)bench_find("cblas_sgemm");
        float *a = bench_random_floats(count), *b = bench_random_floats(count),
              *c = bench_random_floats(count);
        while (bench_next()) gemm(ROW_MAJOR, AS_IS, AS_IS, n, n, n, 1, a, n, b, n, 0, c, n);
    } else {
        dgemm *gemm = (dgemm *)bench_find("cblas_dgemm");
        double *a = bench_random_doubles(count), *b = bench_random_doubles(count),
               *c = bench_random_doubles(count);
        while (bench_next()) gemm(ROW_MAJOR, AS_IS, AS_IS, n, n, n, 1, a, n, b, n, 0, c, n);
    }
}

typedef struct layers {
    int m, k, n;
    size_t count, floats_each;
    float *x, *y, *weights;
} layers;

static layers layers_from_numbers(void)
{
    layers made = {.m = (int)bench_number(0),
                   .k = (int)bench_number(1),
                   .n = (int)bench_number(2),
                   .count = (size_t)bench_number(3)};
    if (made.count == 0) bench_fail("takes at least one layer");
    made.floats_each = (size_t)made.k * (size_t)made.n;
    made.x = bench_random_floats((size_t)made.m * (size_t)made.k);
    made.y = bench_random_floats((size_t)made.m * (size_t)made.n);
    made.weights = bench_random_floats(made.count * made.floats_each);
    return made;
}

/* m, k, n, layers to rotate through, whether the weights are kept as (n, k) */
BENCH(blas_layers)
{
    sgemm *gemm = (sgemm *)bench_find("cblas_sgemm");
    sgemv *gemv = (sgemv *)bench_find("cblas_sgemv");
    const layers l = layers_from_numbers();
    const bool is_flipped = bench_number(4);
    const int rows = is_flipped ? l.n : l.k, columns = is_flipped ? l.k : l.n;
    for (size_t i = 0; bench_next(); i = (i + 1) % l.count) {
        const float *w = l.weights + i * l.floats_each;
        if (l.m == 1)
            gemv(ROW_MAJOR, is_flipped ? AS_IS : TRANSPOSED, rows, columns, 1, w, columns, l.x, 1,
                 0, l.y, 1);
        else
            gemm(ROW_MAJOR, AS_IS, is_flipped ? TRANSPOSED : AS_IS, l.m, l.n, l.k, 1, l.x, l.k, w,
                 columns, 0, l.y, l.n);
    }
}

/* m, k, n, layers to rotate through. MKL can pack weights once, too. */
BENCH(mkl_packed_layers)
{
    sgemm_pack_size *size_of = (sgemm_pack_size *)bench_find("cblas_sgemm_pack_get_size");
    sgemm_pack *pack = (sgemm_pack *)bench_find("cblas_sgemm_pack");
    sgemm_compute *compute = (sgemm_compute *)bench_find("cblas_sgemm_compute");
    const layers l = layers_from_numbers();
    float **packed = bench_zeros(l.count * sizeof *packed);
    for (size_t i = 0; i < l.count; i++) {
        packed[i] = bench_zeros(size_of(SECOND_FACTOR, l.m, l.n, l.k));
        pack(ROW_MAJOR, SECOND_FACTOR, AS_IS, l.m, l.n, l.k, 1, l.weights + i * l.floats_each, l.n,
             packed[i]);
    }
    for (size_t i = 0; bench_next(); i = (i + 1) % l.count)
        compute(ROW_MAJOR, AS_IS, PACKED, l.m, l.n, l.k, l.x, l.k, packed[i], l.n, 0, l.y, l.n);
}

#if defined __AVX512F__
enum { VECTOR_BYTES = 64, CHAINS = 24 };
#elif defined __AVX__
enum { VECTOR_BYTES = 32, CHAINS = 12 };
#elif defined __aarch64__
enum { VECTOR_BYTES = 16, CHAINS = 24 };
#else
enum { VECTOR_BYTES = 16, CHAINS = 12 };
#endif
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

/* count of f32 multiply-adds, done in registers. One of f64 takes as long as two. */
BENCH(fma_peak)
{
    const int64_t rounds = bench_number(0) / (CHAINS * (VECTOR_BYTES / (int64_t)sizeof(float)));
    floats *values = (floats *)bench_random_floats((CHAINS + 2) * sizeof(floats) / sizeof(float));
    while (bench_next()) {
#pragma omp parallel
        {
            const floats factor = values[CHAINS], term = values[CHAINS + 1];
            floats sums[CHAINS];
#pragma GCC unroll 24
            for (int i = 0; i < CHAINS; i++) sums[i] = values[i];
            for (int64_t left = rounds / omp_get_num_threads(); left > 0; left--) {
#pragma GCC unroll 24
                for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + term;
            }
#pragma GCC unroll 24
            for (int i = 1; i < CHAINS; i++) sums[0] += sums[i];
            const floats total = sums[0];
            __asm__ volatile("" : : "m"(total));
        }
    }
}
