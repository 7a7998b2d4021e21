#include "harness/bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { MAX_CASES = 256, MAX_BATCHES = 256, HUGE_PAGE_BYTES = 2 << 20 };

/* worker.py keeps to the same. */
static const double BATCH_SECONDS = 2e-3, TURN_SECONDS = 0.1;

static struct {
    const char *name;
    void (*body)(void);
} cases[MAX_CASES];
static size_t case_count;
static char **numbers;
static int number_count;

static void (*wait_for_work)(void *user);
static void *wait_user;

int64_t bench_calls_left;

void bench_register(const char *name, void (*body)(void))
{
    if (case_count == MAX_CASES) bench_fail("too many cases");
    cases[case_count].name = name;
    cases[case_count++].body = body;
}

void bench_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vfprintf(stderr, format, values);
    va_end(values);
    (void)fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

int64_t bench_number(int index)
{
    if (index >= number_count) bench_fail("the case takes at least %d numbers", index + 1);
    return strtoll(numbers[index], NULL, 10);
}

int64_t bench_model_bytes(void)
{
    const char *path = getenv("GPUMAT_BENCH_MODEL");
    struct stat file;
    if (!path || stat(path, &file) != 0) bench_fail("GPUMAT_BENCH_MODEL names no file");
    return file.st_size;
}

void bench_wait_with(void (*wait)(void *user), void *user)
{
    wait_for_work = wait;
    wait_user = user;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Batches double until one is long enough to time. The runner's first turn is a warm-up. */
bool bench_next_batch(void)
{
    static double batch_began, turn_began, per_call[MAX_BATCHES];
    static size_t batch_count;
    static int64_t batch_calls = 1;

    if (wait_for_work) wait_for_work(wait_user);
    const double ended = now();
    if (batch_began > 0) per_call[batch_count++] = (ended - batch_began) / (double)batch_calls;
    if (ended - batch_began < BATCH_SECONDS) batch_calls *= 2;

    if (ended - turn_began >= TURN_SECONDS || batch_count == MAX_BATCHES) {
        qsort(per_call, batch_count, sizeof *per_call, compare);
        printf("%.9e\n", per_call[batch_count / 2]);
        char line[16];
        if (fflush(stdout) != 0 || !fgets(line, sizeof line, stdin)) return false;
        batch_count = 0;
        turn_began = now();
    }
    bench_calls_left = batch_calls - 1;
    batch_began = now();
    return true;
}

void *bench_zeros(size_t bytes)
{
    const size_t alignment = bytes < HUGE_PAGE_BYTES ? 64 : HUGE_PAGE_BYTES;
    void *memory = aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    if (!memory) bench_fail("no memory for %zu bytes", bytes);
    if (bytes >= HUGE_PAGE_BYTES) (void)madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

/* xorshift64*. */
uint64_t bench_random(void)
{
    static uint64_t state = 1;
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    return state * 0x2545f4914f6cdd1d;
}

float *bench_random_floats(size_t count)
{
    float *values = bench_zeros(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)(bench_random() >> 40) * 0x1p-23F - 1;
    return values;
}

double *bench_random_doubles(size_t count)
{
    double *values = bench_zeros(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (double)(bench_random() >> 11) * 0x1p-52 - 1;
    return values;
}

int main(int argc, char **argv)
{
    numbers = argv + 2;
    number_count = argc - 2;
    for (size_t i = 0; i < case_count; i++) {
        if (argc < 2 || strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].body();
        return EXIT_SUCCESS;
    }
    (void)fprintf(stderr, "usage: %s CASE [NUMBER...]; the cases are\n", argv[0]);
    for (size_t i = 0; i < case_count; i++) (void)fprintf(stderr, "  %s\n", cases[i].name);
    return 2;
}
