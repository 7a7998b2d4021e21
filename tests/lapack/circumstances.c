/* What needs OpenBLAS or FFTW, on a small stack, with little address space, and across a fork. Each
 * test has a process of its own, which starts with neither loaded. */
#include "support/child.h"
#include "support/test.h"

#include <dirent.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Large enough for OpenBLAS to be given threads. */
enum { SIDE = 470, THREADS = 3 };

typedef enum task { SOLVE, QR, EIGH, SVD, DIRECT_LU, DIRECT_CHOLESKY, FFT, TASK_COUNT } task;

static gpumat_runtime *open_runtime(void)
{
    const gpumat_runtime_options options = {.size_bytes = sizeof options, .threads = THREADS};
    gpumat_runtime *runtime;
    OK(gpumat_runtime_create(&options, &runtime));
    return runtime;
}

/* a is the identity plus ones, and b is ones. */
typedef struct problem {
    gpumat_array *a, *b, *matrix, *vector, *spectrum;
} problem;

static problem make_problem(gpumat_stream *stream, int64_t n)
{
    problem p;
    double *elements = malloc((size_t)(n * n) * sizeof *elements);
    EXPECT(elements, "no memory");
    for (int64_t i = 0; i < n * n; i++) elements[i] = i % (n + 1) == 0 ? 2 : 1;
    OK(gpumat_array_from_host(stream, GPUMAT_F64, GPUMAT_SHAPE(n, n), elements,
                              (size_t)(n * n) * sizeof *elements, &p.a));
    free(elements);
    OK(gpumat_array_create(stream, GPUMAT_F64, GPUMAT_SHAPE(n), &p.b));
    OK(gpumat_array_create(stream, GPUMAT_F64, GPUMAT_SHAPE(n, n), &p.matrix));
    OK(gpumat_array_create(stream, GPUMAT_F64, GPUMAT_SHAPE(n), &p.vector));
    OK(gpumat_array_create(stream, GPUMAT_COMPLEX128, GPUMAT_SHAPE(n), &p.spectrum));
    OK(gpumat_fill(stream, GPUMAT_ARG(1.0), p.b));
    return p;
}

static gpumat_status solve_sparse(gpumat_stream *stream, const problem *p, bool is_cholesky)
{
    const gpumat_direct_options options = {.size_bytes = sizeof options,
                                           .method = is_cholesky ? GPUMAT_DIRECT_CHOLESKY
                                                                 : GPUMAT_DIRECT_LU};
    gpumat_sparse *a = NULL;
    gpumat_status status = gpumat_sparse_from_dense(stream, p->a, NULL, &a);
    if (status == GPUMAT_OK) status = gpumat_direct_solve(stream, a, p->b, &options, p->vector);
    gpumat_sparse_destroy(a);
    return status;
}

static gpumat_status queue_task(gpumat_stream *stream, const problem *p, task t)
{
    switch (t) {
    case SOLVE: return gpumat_solve(stream, p->a, p->b, p->vector);
    case QR: return gpumat_qr(stream, p->a, NULL, p->matrix);
    case EIGH: return gpumat_eigh(stream, p->a, p->vector, p->matrix);
    case SVD: return gpumat_svd(stream, p->a, NULL, p->vector, NULL);
    case DIRECT_LU:
    case DIRECT_CHOLESKY: return solve_sparse(stream, p, t == DIRECT_CHOLESKY);
    default:
        OK(gpumat_cast(stream, p->b, p->spectrum));
        return gpumat_fft(stream, p->spectrum, NULL, p->spectrum);
    }
}

/* Checks the result's first element, if there is a result. */
static gpumat_status run_task(gpumat_runtime *runtime, task t, int64_t side)
{
    gpumat_stream *stream = gpumat_default_stream(runtime);
    const problem p = make_problem(stream, side);
    const gpumat_status status = queue_task(stream, &p, t);
    if (status == GPUMAT_OK) {
        const double n = (double)side;
        const double wanted[] = {1 / (n + 1), sqrt(n + 3), 1, n + 1, 1 / (n + 1), 1 / (n + 1), n};
        const size_t bytes = (size_t)(side * (t == QR ? side : t == FFT ? 2 : 1)) * sizeof(double);
        double *got = malloc(bytes);
        EXPECT(got, "no memory");
        OK(gpumat_array_to_host(stream,
                                t == QR    ? p.matrix
                                : t == FFT ? p.spectrum
                                           : p.vector,
                                got, bytes));
        EXPECT(fabs(fabs(*got) / wanted[t] - 1) < 1e-9, "task %d gave %.17g", (int)t, *got);
        free(got);
    }
    gpumat_array *all[] = {p.a, p.b, p.matrix, p.vector, p.spectrum};
    for (size_t i = 0; i < LENGTH(all); i++) gpumat_array_destroy(all[i]);
    return status;
}

/* A task that a thread or a child does on a runtime of its own. Nothing on the way may use
 * ck_assert, which takes a lock that a child could inherit held. */
typedef struct request {
    task task;
    int64_t side;
    int rounds;
    atomic_bool has_started, has_finished;
} request;

static void *serve(void *context)
{
    request *r = context;
    gpumat_runtime *runtime = open_runtime();
    r->has_started = true;
    for (int round = 0; round < r->rounds; round++) OK(run_task(runtime, r->task, r->side));
    gpumat_runtime_destroy(runtime);
    r->has_finished = true;
    return NULL;
}

static void skip_if_left_out(task t)
{
    if ((t == DIRECT_LU || t == DIRECT_CHOLESKY) && !getenv("TEST_HAS_SUITESPARSE"))
        test_skip("the plugin was built without SuiteSparse");
}

TEST_EACH(a_small_stack_will_do, TASK_COUNT)
{
#if defined(__SANITIZE_THREAD__)
    test_skip("ThreadSanitizer's own data fills a small stack");
#endif
    const task t = (task)_i;
    skip_if_left_out(t);
    pthread_attr_t attributes;
    pthread_t thread;
    request r = {.task = t, .side = SIDE, .rounds = 1};
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, serve, &r), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void leave_address_space(rlim_t bytes)
{
    char pages[64];
    FILE *sizes = fopen("/proc/self/statm", "r");
    ck_assert(sizes && fgets(pages, sizeof pages, sizes) && fclose(sizes) == 0);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = bytes == RLIM_INFINITY
                         ? limit.rlim_max
                         : strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + bytes;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

/* The limit rises through the room for no library, for no buffer, for one and for several. */
TEST_EACH(little_address_space_gives_a_result_or_says_so, TASK_COUNT)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("sanitizers cannot work within a limit on address space");
#endif
    const task t = (task)_i;
    skip_if_left_out(t);
    gpumat_runtime *runtime = open_runtime();
    OK(run_task(runtime, SOLVE, SIDE)); /* the pool's stacks are then no part of the limit */

    static const rlim_t mebibytes[] = {56, 100, 160, 260, 700, 1200};
    gpumat_status status = GPUMAT_OK;
    for (size_t i = 0; i < LENGTH(mebibytes); i++) {
        leave_address_space(mebibytes[i] << 20);
        status = run_task(runtime, t, SIDE);
        const bool needs_library = t != SOLVE && t != QR && t != FFT;
        if (needs_library && i == 0)
            FAILS(status, GPUMAT_NO_MEMORY, "ulimit -v");
        else if (!needs_library || status != GPUMAT_NO_MEMORY)
            OK(status);
    }
    leave_address_space(RLIM_INFINITY);
    OK(status);
    gpumat_runtime_destroy(runtime);
}

TEST(callers_take_turns_when_there_is_one_buffer)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("sanitizers cannot work within a limit on address space");
#endif
    ck_assert(mallopt(M_ARENA_MAX, 1));
    serve(&(request){.task = EIGH, .side = 20, .rounds = 1});
    leave_address_space(120 << 20);
    pthread_t threads[3];
    request r = {.task = EIGH, .side = 120, .rounds = 8};
    for (size_t i = 0; i < LENGTH(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, serve, &r), 0);
    for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
}

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(tasks);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

TEST_EACH(no_thread_outlasts_a_call, TASK_COUNT)
{
    const task t = (task)_i;
    skip_if_left_out(t);
    serve(&(request){.task = SOLVE, .side = SIDE, .rounds = 1}); /* starts the whole pool */
    const int before = count_threads();
    serve(&(request){.task = t, .side = SIDE, .rounds = 2});
    /* One that has been joined may still be listed for a moment. */
    for (int tries = 0; count_threads() > before && tries < 500; tries++) usleep(10000);
    ck_assert_int_eq(count_threads(), before);
}

static int serve_in_child(void *context)
{
    const request *parents = context;
    serve(&(request){.task = parents->task, .side = 8, .rounds = 1});
    return 0;
}

/* The first forks meet the loading, and later ones the calls. */
TEST_EACH(a_child_works_whenever_it_was_forked, TASK_COUNT)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer's allocator may be locked in the child of a busy process");
#endif
    const task t = (task)_i;
    skip_if_left_out(t);
    pthread_t thread;
    request r = {.task = t, .side = SIDE, .rounds = 4};
    ck_assert_int_eq(pthread_create(&thread, NULL, serve, &r), 0);
    while (!r.has_started) usleep(50);
    for (int forks = 0; forks < 20 && !r.has_finished; forks++)
        ck_assert_int_eq(test_in_child(serve_in_child, &r), 0);
    pthread_join(thread, NULL);
}
