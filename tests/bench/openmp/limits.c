/* What the memory system allows. */
#include "harness/bench.h"

#include <string.h>

#ifdef __AVX__
#include <immintrin.h>
typedef __m256 floats;
#define STREAM(target, value) _mm256_stream_ps((float *)(target), value)
#elif defined __SSE__
#include <xmmintrin.h>
typedef __m128 floats;
#define STREAM(target, value) _mm_stream_ps((float *)(target), value)
#else
typedef float floats __attribute__((vector_size(16)));
#define STREAM(target, value) (*(target) = (value))
#endif

/* count of f32 */
BENCH(streaming_add)
{
    const size_t count = (size_t)bench_number(0), vectors = count * sizeof(float) / sizeof(floats);
    const floats *a = (floats *)bench_random_floats(count),
                 *b = (floats *)bench_random_floats(count);
    floats *sum = bench_zeros(count * sizeof(float));
    while (bench_next()) {
#pragma omp parallel for
        for (size_t i = 0; i < vectors; i++) STREAM(&sum[i], a[i] + b[i]);
    }
}

/* count of f32 */
BENCH(plain_add)
{
    const size_t count = (size_t)bench_number(0), vectors = count * sizeof(float) / sizeof(floats);
    const floats *a = (floats *)bench_random_floats(count),
                 *b = (floats *)bench_random_floats(count);
    floats *sum = bench_zeros(count * sizeof(float));
    while (bench_next()) {
#pragma omp parallel for
        for (size_t i = 0; i < vectors; i++) sum[i] = a[i] + b[i];
    }
}

/* count of f32 */
BENCH(streaming_sum_of_three)
{
    const size_t count = (size_t)bench_number(0), vectors = count * sizeof(float) / sizeof(floats);
    const floats *a = (floats *)bench_random_floats(count),
                 *b = (floats *)bench_random_floats(count),
                 *c = (floats *)bench_random_floats(count);
    floats *sum = bench_zeros(count * sizeof(float));
    while (bench_next()) {
#pragma omp parallel for
        for (size_t i = 0; i < vectors; i++) STREAM(&sum[i], a[i] + b[i] + c[i]);
    }
}

/* count of f32 */
static void read_floats(size_t count)
{
    const size_t vectors = count * sizeof(float) / sizeof(floats);
    const floats *values = (floats *)bench_random_floats(count);
    while (bench_next()) {
#pragma omp parallel
        {
            floats sums[4];
            memset(sums, 0, sizeof sums);
#pragma omp for
            for (size_t i = 0; i < vectors / 4; i++)
                for (size_t k = 0; k < 4; k++) sums[k] += values[4 * i + k];
            __asm__ volatile("" : : "m"(sums));
        }
    }
}

BENCH(read_loop)
{
    read_floats((size_t)bench_number(0));
}

BENCH(read_model_loop)
{
    read_floats((size_t)bench_model_bytes() / sizeof(float));
}
