#include "blas.h"

#include "arithmetic.h"
#include "common/gate.h"
#include "host.h"
#include "pool.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    CODE_BYTES = 64 << 20,       /* of the library and those it brings */
    BUFFER_BYTES = 132 << 20,    /* the most in any build, and a little for its own malloc */
    LEAST_STACK_BYTES = 1 << 20, /* for its threads, which get the process's default */
    MAX_BUFFERS = 48             /* the smallest table of them has 50 */
};

/* Less than this is over before threads have paid for starting and stopping. */
static const double threaded_flops = 2e8;

static struct {
    int (*openblas_get_parallel)(void);
    void (*openblas_set_num_threads)(int count);
    int (*blas_thread_shutdown_)(void);
    void *(*blas_memory_alloc)(int position);
    void (*blas_memory_free)(void *buffer);
} api;

#define REQUIRED_CALLS(X) X(openblas_get_parallel) X(openblas_set_num_threads)
#define OPTIONAL_CALLS(X) X(blas_thread_shutdown_) X(blas_memory_alloc) X(blas_memory_free)
#define AS_REQUIRED(name) LIBRARY_REQUIRED(api, name)
#define AS_OPTIONAL(name) LIBRARY_OPTIONAL(api, name)
static const char *const sonames[] = {CPU_OPENBLAS_SONAMES, NULL};
static const library_symbol symbols[] = {REQUIRED_CALLS(AS_REQUIRED) OPTIONAL_CALLS(AS_OPTIONAL)
                                             LIBRARY_END};
static vendor_library openblas = LIBRARY_INITIALIZER(sonames, symbols);

/* False if the program had loaded it already. Its threads are then the program's affair. */
static atomic_bool is_ours;

/* Calls on one thread run side by side, as many as there are buffers. The rest close the gate. */
static gate calls = GATE_INITIALIZER;
static _Atomic uint32_t buffer_count;

/* ---- Fork ---- */

static _Thread_local int fork_holds;

static void before_fork(void)
{
    if (fork_holds++ == 0) gate_hold(&calls, 0);
}

static void after_fork_in_parent(void)
{
    if (--fork_holds == 0) gate_release(&calls, false);
}

static void after_fork_in_child(void)
{
    if (--fork_holds == 0) gate_release(&calls, true);
}

/* Called again once OpenBLAS is loaded, to come before its handler, which stops its threads even in
 * the middle of a call. */
__attribute__((constructor)) static void watch_for_fork(void)
{
    (void)pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* ---- Buffers ---- */

/* Behind the closed gate. OpenBLAS keeps a buffer mapped once it has been freed. Any but the first
 * is only for speed, and must leave room for the program. */
static void reserve_buffers(uint32_t wanted)
{
    void *held[MAX_BUFFERS];
    const bool can_map = api.blas_memory_alloc && api.blas_memory_free;
    uint32_t count = 0;
    for (; wanted > buffer_count && count < cpu_min(wanted, MAX_BUFFERS); count++) {
        if (count >= buffer_count && !cpu_host_can_map((size_t)(count ? 4 : 1) * BUFFER_BYTES))
            break;
        if (can_map) held[count] = api.blas_memory_alloc(0);
    }
    if (count > buffer_count) buffer_count = count;
    while (can_map && count > 0) api.blas_memory_free(held[--count]);
}

/* ---- Loading ---- */

static bool is_openblas_loaded(void)
{
    void *handle = NULL;
    for (const char *const *name = sonames; *name && !handle; name++)
        handle = library_open(*name, RTLD_NOLOAD);
    if (handle) library_close(handle);
    return handle != NULL;
}

/* OpenBLAS starts no threads if the thread that loads it may use only one core. */
static void load_openblas(const gpumat_backend_settings *settings)
{
    if (!is_openblas_loaded()) is_ours = true;

    cpu_affinity before, one_core = {0};
    const int core = sched_getcpu();
    if (core >= 0) CPU_SET_S((size_t)core, sizeof one_core, one_core.sets);
    const bool is_pinned = cpu_host_swap_affinity(&one_core, &before);
    (void)library_load(&openblas, settings);
    if (is_pinned) (void)cpu_host_swap_affinity(&before, &one_core);
}

static gpumat_status report_no_room(size_t bytes, gpumat_error *error)
{
    return gpumat_error_set(error, GPUMAT_NO_MEMORY,
                            "the BLAS needs %zu MiB more address space, which cannot be mapped; "
                            "raise `ulimit -v`",
                            bytes >> 20);
}

gpumat_status cpu_blas_load(vendor_library *library, const gpumat_backend_settings *settings,
                            gpumat_error *error)
{
    /* A library that failed to load for want of memory would count as missing for good. */
    if (!library->was_tried && !cpu_host_can_map(CODE_BYTES))
        return report_no_room(CODE_BYTES, error);
    if (!openblas.was_tried) load_openblas(settings);
    if (library_load(library, settings) != GPUMAT_AVAILABLE)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "%s", library->reason);
    if (!openblas.handle || buffer_count > 0) return GPUMAT_OK;

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, watch_for_fork);
    gate_close(&calls);
    reserve_buffers(1);
    gate_open(&calls);
    return buffer_count > 0 ? GPUMAT_OK : report_no_room(BUFFER_BYTES, error);
}

gpumat_library_info cpu_blas_describe(vendor_library *library,
                                      const gpumat_backend_settings *settings, const char *name)
{
    gpumat_error error;
    if (cpu_blas_load(library, settings, &error) != GPUMAT_NO_MEMORY)
        return library_describe(library, settings, name, GPUMAT_LIBRARY_MATH);
    gpumat_library_info info = library_row(name, GPUMAT_LIBRARY_MATH);
    LIBRARY_WRITE(info.reason, "%s", error.message);
    return info;
}

/* ---- Running ---- */

/* The device's threads, or fewer if one of OpenBLAS's own settings says so. */
static uint32_t allowed_threads(const cpu_device *device)
{
    static const char *const settings[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                           "OMP_NUM_THREADS"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const char *text = getenv(settings[i]);
        const long count = text ? strtol(text, NULL, 10) : 0;
        if (count > 0) return (uint32_t)cpu_min(count, device->threads);
    }
    return device->threads;
}

/* OpenBLAS ends the process if it cannot start a thread. */
static bool has_room_for_stacks(uint32_t threads)
{
    size_t bytes = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_default_np(&attributes) != 0) return false;
    (void)pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes >= LEAST_STACK_BYTES && cpu_host_can_map(2 * bytes * threads);
}

/* Behind the closed gate. */
static void run_on_threads(uint32_t threads, cpu_work *work, void *job)
{
    /* New threads take this one's cores, which may be fewer than the process's. */
    cpu_affinity all, before;
    const bool is_widened = cpu_host_affinity(&all) && cpu_host_swap_affinity(&all, &before);
    api.openblas_set_num_threads((int)threads);
    if (is_widened) (void)cpu_host_swap_affinity(&before, &all);
    work(job);
    api.openblas_set_num_threads(1);
    if (api.blas_thread_shutdown_) (void)api.blas_thread_shutdown_();
}

/* It restarts as many threads as it ever had, and each takes a buffer. */
static void run_alone(uint32_t threads, uint32_t callers, cpu_work *work, void *job)
{
    gate_close(&calls);
    reserve_buffers((uint32_t)cpu_max(threads, callers));
    threads = (uint32_t)cpu_min(threads, buffer_count);
    if (threads > 1 && has_room_for_stacks(buffer_count))
        run_on_threads(threads, work, job);
    else
        work(job);
    gate_open(&calls);
}

uint32_t cpu_blas_callers(const cpu_device *device, double flops)
{
    const bool is_managed = openblas.handle && is_ours && api.openblas_get_parallel() != 0;
    return is_managed && flops < threaded_flops ? (uint32_t)cpu_min(device->threads, MAX_BUFFERS)
                                                : 1;
}

void cpu_blas_run(const cpu_device *device, double flops, cpu_work *work, void *job)
{
    /* A build with no threads of its own may have no locks either. */
    const bool is_serial = openblas.handle && api.openblas_get_parallel() == 0;
    const bool is_managed = openblas.handle && is_ours;
    const uint32_t threads =
        is_managed && !is_serial && flops >= threaded_flops ? allowed_threads(device) : 1;
    if (threads > 1 || !is_managed) cpu_pool_park();
    if (threads > 1 || is_serial) {
        run_alone(threads, 1, work, job);
        return;
    }
    const uint32_t callers = gate_enter(&calls);
    const bool has_buffer = !openblas.handle || callers <= buffer_count;
    if (has_buffer) work(job);
    gate_leave(&calls);
    if (!has_buffer) run_alone(1, callers, work, job);
}
