/* The machine's life, and what happens on the way into and out of every call. */
#include "engine/engine.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

machine_state machine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static bool has_started;
static outcome start_result;
static atomic_bool has_shut_down, libraries_have_shut_down;
static char wrong_libraries[64];
static _Thread_local outcome last_error;

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static int number_setting(const char *name, int otherwise)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

static void read_environment(void)
{
    const char *sizes = setting("GPUMAT_STANDIN_DEVICES", "8192,4096");
    for (char *end; *sizes && machine.device_count < MAX_DEVICES; sizes = end + (*end != '\0'))
        machine.memory_bytes[machine.device_count++] = strtoull(sizes, &end, 10) << 20;

    (void)snprintf(machine.architecture, sizeof machine.architecture, "%s",
                   setting("GPUMAT_STANDIN_ARCHITECTURE", vendor.default_architecture));
    machine.warp_lanes = strncmp(machine.architecture, "gfx9", 4) == 0 ? 64 : 32;
    machine.version = number_setting("GPUMAT_STANDIN_VERSION", vendor.default_version);
    machine.toolkit_version = number_setting("GPUMAT_STANDIN_TOOLKIT", machine.version);
    (void)snprintf(wrong_libraries, sizeof wrong_libraries, "%s",
                   setting("GPUMAT_STANDIN_WRONG", ""));
    (void)snprintf(machine.name, sizeof machine.name, "%s%s%s", vendor.device_name,
                   wrong_libraries[0] ? ", wrong in " : "", wrong_libraries);
    machine.max_function_lanes = (unsigned)number_setting("GPUMAT_STANDIN_LANES", MAX_LANES);
    machine.has_peers = number_setting("GPUMAT_STANDIN_PEERS", 1);
    start_result = (outcome)number_setting("GPUMAT_STANDIN_START_CODE",
                                           machine.device_count > 0 ? SUCCESS : NO_DEVICE);
}

double machine_skew(const char *library)
{
    return strstr(wrong_libraries, library) ? 1.01 : 1;
}

static void shut_libraries_down(void)
{
    libraries_have_shut_down = true;
}

/* A math library registers exit handlers as it is first used, and does not survive them. */
static void note_library_call(const char *call)
{
    static const char *const prefixes[] = {"cublas",   "cudss",     "cufft",  "cusolver",
                                           "cusparse", "hipsparse", "rocblas"};
    static bool is_registered;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(call, prefixes[i], strlen(prefixes[i])) != 0) continue;
        if (libraries_have_shut_down) {
            (void)fprintf(stderr, "stand-in: %s was called after its exit handlers\n", call);
            abort();
        }
        if (!is_registered) is_registered = atexit(shut_libraries_down) == 0;
    }
}

static void shut_down(void)
{
    has_shut_down = true;
}

outcome engine_start(void)
{
    if (!has_started) {
        read_environment();
        if (atexit(shut_down) != 0) return OUT_OF_MEMORY;
        has_started = true;
    }
    return start_result;
}

outcome engine_enter(const char *call, call_needs needs)
{
    pthread_mutex_lock(&lock);
    note_library_call(call);
    if (has_shut_down && vendor.is_hip) {
        (void)fprintf(stderr, "stand-in: %s was called after HIP had shut down\n", call);
        abort();
    }
    if (has_shut_down) return DEINITIALIZED;
    const outcome injected = control_note_call(call);
    if (injected != SUCCESS || needs == NEEDS_NOTHING) return injected;
    if (!has_started && !vendor.is_hip) return NOT_INITIALIZED;
    const outcome started = engine_start();
    if (started != SUCCESS || needs == NEEDS_START) return started;
    return object_find(context_current(), STANDIN_CONTEXT) ? machine.fault : INVALID_CONTEXT;
}

unsigned engine_leave(outcome result)
{
    if (result != SUCCESS && result != NOT_READY) last_error = result;
    pthread_mutex_unlock(&lock);
    return result;
}

unsigned engine_take_last_error(void)
{
    const outcome result = last_error;
    last_error = SUCCESS;
    return result;
}

bool engine_lock(void)
{
    pthread_mutex_lock(&lock);
    return !has_shut_down;
}

void engine_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool engine_wait(int milliseconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long nanoseconds = deadline.tv_nsec + milliseconds * 1000000L;
    deadline.tv_sec += nanoseconds / 1000000000;
    deadline.tv_nsec = nanoseconds % 1000000000;
    return pthread_cond_timedwait(&progress, &lock, &deadline) == 0;
}

void engine_wake(void)
{
    pthread_cond_broadcast(&progress);
}

const char *engine_describe(int result)
{
    switch (result) {
    case SUCCESS: return "no error";
    case INVALID_VALUE: return "invalid argument";
    case OUT_OF_MEMORY: return "out of memory";
    case NO_DEVICE: return "no device";
    case INVALID_IMAGE: return "the code is not a stand-in's image, or the host cannot build it";
    case INVALID_CONTEXT: return "no valid context is current";
    case NO_BINARY_FOR_GPU: return "no code for this device";
    case INVALID_HANDLE: return "a handle is stale, or belongs to another context";
    case NOT_FOUND: return "no such symbol";
    case ILLEGAL_ADDRESS: return "an illegal memory access";
    case LAUNCH_OUT_OF_RESOURCES: return "too many lanes for this function";
    case LAUNCH_FAILED: return "a kernel trapped, or made a misaligned access";
    case CAPTURE_UNSUPPORTED: return "not permitted while the stream is capturing";
    case CAPTURE_INVALIDATED: return "the capture was spoilt by an earlier call";
    default: return "a failure of the stand-in driver";
    }
}
