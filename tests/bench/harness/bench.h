/* One contestant of a benchmark, as a process that run.py gives turns to:
 *
 *     BENCH(add) { set up; while (bench_next()) { one call; } }
 *
 *     PROGRAM CASE [NUMBER...]
 *
 * Each line on standard input starts a turn, which ends by printing the median seconds per call. */
#ifndef GPUMAT_BENCH_H
#define GPUMAT_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void bench_register(const char *name, void (*body)(void));

#define BENCH(name)                                                                                \
    static void bench_case_##name(void);                                                           \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        bench_register(#name, bench_case_##name);                                                  \
    }                                                                                              \
    static void bench_case_##name(void)

/* The numbers after the case's name, from 0. */
int64_t bench_number(int index);

/* The size of the file that GPUMAT_BENCH_MODEL names. */
int64_t bench_model_bytes(void);

/* Called at the end of each batch of calls, within its time, to wait for queued work. */
void bench_wait_with(void (*wait)(void *user), void *user);

extern int64_t bench_calls_left;
bool bench_next_batch(void);

/* Whether to make another call. */
static inline bool bench_next(void)
{
    return bench_calls_left-- > 0 || bench_next_batch();
}

__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* Host memory, aligned, touched and on huge pages like gpumat's own: zeros, or from -1 to 1. */
void *bench_zeros(size_t bytes);
float *bench_random_floats(size_t count);
double *bench_random_doubles(size_t count);
uint64_t bench_random(void);

#endif
