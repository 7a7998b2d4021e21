/* What the cuda and hip plugins share. The files that include this are compiled into each, against
 * that plugin's symbols.h, which spells the vendor's types and calls with the prefix "gpu". */
#ifndef GPUMAT_BACKENDS_GPU_H
#define GPUMAT_BACKENDS_GPU_H

#include "symbols.h"

#include <gpumat/kernel.h>

#include <stdatomic.h>

extern const gpumat_source_file gpumat_preludes[];

typedef struct gpu_device {
    const gpumat_backend_settings *settings;
    int number; /* the driver's handle for it */
    gpuContext context;
    bool owns_context;
    uint64_t max_pitch_bytes;
    const char *why_no_graphs;             /* NULL if the driver can capture them */
    uint32_t max_graph_updates;            /* of one instance; 0 for any number */
    struct sparse_context *_Atomic sparse; /* set by the first plan that needs it */
} gpu_device;

typedef struct gpu_stream {
    gpuStream native;
    bool is_owned;
    bool is_captured; /* it is a graph's own, so nothing may wait for it */
} gpu_stream;

static inline gpuStream gpu_native_stream(const void *stream)
{
    return ((const gpu_stream *)stream)->native;
}

static inline gpuPointer gpu_pointer(gpumat_address address)
{
    const uintptr_t place = (uintptr_t)address.handle + address.offset_bytes;
    return (gpuPointer)place;
}

static inline void *gpu_host_pointer(gpumat_address address)
{
    return (char *)address.handle + address.offset_bytes;
}

/* ---- Calling the driver ---- */

/* A run of driver calls. The first failure is kept, and the calls after it are skipped:
 *
 *     gpu_calls calls = gpu_enter(device);
 *     GPU_CALL(&calls, gpuStreamSynchronize, stream);
 *     return gpu_leave(&calls, error);
 *
 * Calls that need no context start with gpu_begin and end with gpu_report. */
typedef struct gpu_calls {
    gpuResult result;
    const char *function; /* that gave the result */
    const gpu_device *device;
    gpuContext callers_context;
    bool has_switched;
} gpu_calls;

/* Yields whether every call so far has succeeded. */
#define GPU_CALL(calls, name, ...)                                                                 \
    gpu_note(calls, LIBRARY_SPELL(name),                                                           \
             (calls)->result == gpuSuccess ? gpu_driver.name(__VA_ARGS__) : gpuSuccess)

static inline bool gpu_note(gpu_calls *calls, const char *function, gpuResult result)
{
    if (result != gpuSuccess) calls->result = result, calls->function = function;
    return calls->result == gpuSuccess;
}

gpu_calls gpu_begin(void);

/* Makes the device's context current on this thread. */
gpu_calls gpu_enter(const gpu_device *device);

/* Restores the caller's context and reports. With no error to fill, a failure is logged. */
gpumat_status gpu_leave(const gpu_calls *calls, gpumat_error *error);

gpumat_status gpu_report(const gpu_calls *calls, gpumat_error *error);

/* If the calls failed with this result, carries on as if they had not, and says so. */
bool gpu_forgive(gpu_calls *calls, gpuResult result);

/* From now on no call reaches the driver, and there is nothing left to wait for. */
void gpu_mark_shut_down(void);

/* Adds to a failure's message. */
__attribute__((format(printf, 2, 3))) void gpu_explain(gpumat_error *error, const char *format,
                                                       ...);

/* ---- Probing and compiling ---- */

bool gpu_is_wsl(void);

/* Records why a backend cannot be used. */
void gpu_set_unavailable(gpumat_backend_info *info, gpumat_availability availability,
                         const char *reason, const char *remedy);

/* Fills in what all GPUs of both vendors have alike. */
void gpu_fill_target(const char *architecture, gpumat_target *target);

static inline void gpu_limit_private_bytes(gpumat_target *target, uint32_t bytes)
{
    if (target->size_bytes > offsetof(gpumat_target, max_private_bytes))
        target->max_private_bytes = bytes;
}

static inline void gpu_offer_tiles(gpumat_target *target, bool has_f16, bool has_bf16)
{
    if (target->size_bytes > offsetof(gpumat_target, tile_dtypes))
        target->tile_dtypes = (uint64_t)has_f16 << GPUMAT_F16 | (uint64_t)has_bf16 << GPUMAT_BF16;
}

/* Lets launches of a function ask for more shared memory than code can declare. */
void gpu_allow_shared(gpu_calls *calls, gpuFunction function, unsigned bytes);

/* The limits of a device are those of its architecture's target. */
void gpu_fill_limits(const gpumat_target *target, gpumat_device_info *info);

/* Fills in what the plugins say alike of a device that they have opened. */
void gpu_fill_opened(gpu_device *device, gpumat_opened_device *opened);

/* Opens the built-in pack that lies beside the plugin; NULL if there is none. */
FILE *gpu_open_builtin_pack(void);

void gpu_set_lacks_builtins(gpumat_device_info *info);

/* How one kind of code is fetched from a compiled program. */
typedef struct gpu_code_reader {
    const char *name;
    gpurtcResult (*get_size)(gpurtcProgram program, size_t *out_bytes);
    gpurtcResult (*get)(gpurtcProgram program, char *code);
} gpu_code_reader;

/* Bracket all use of the compiler. The first fails in a process that was forked between the two,
 * where the compiler's locks may be held for ever; the second is then not called. */
gpumat_status gpu_compiler_enter(gpumat_error *error);
void gpu_compiler_leave(void);

/* The options end with NULL. */
gpumat_status gpu_run_compiler(const gpu_compiler *compiler, const char *source,
                               const char **options, const gpu_code_reader *reader,
                               gpumat_binary *out_binary, gpumat_error *error);

/* ---- Math libraries (library_routes.c) ---- */

typedef gpumat_status gpu_planner(void *device, gpumat_op op, const void *descriptor,
                                  gpumat_route *route, gpumat_error *error);

/* Calls a planner. What it cannot build or plan is declined, with a warning. Only a want of memory
 * and the loss of the device reach the caller. */
gpumat_status gpu_plan_or_decline(gpu_planner *planner, gpu_device *device, gpumat_op op,
                                  const void *descriptor, gpumat_route *route, gpumat_error *error);

/* Tells the core that the route is a library's, which no test has run on a GPU. The subject is as
 * proof_subject. */
void gpu_mark_library_route(gpumat_route *route, const char *subject);

/* For after a library's first handle, by when it has registered its exit handlers. From then on
 * gpu_enter_library fails once they are about to run. The flag is the library's own. */
void gpu_watch_library_exit(atomic_flag *is_watched);
bool gpu_libraries_have_exited(void);
gpu_calls gpu_enter_library(const gpu_device *device);

/* ---- What each plugin supplies ---- */

gpumat_library_info gpu_describe_driver(const gpumat_backend_settings *settings);

/* The vendor's words for a result. */
const char *gpu_describe_result(gpuResult result);

/* Whether the result means that the device will fail all further work. */
bool gpu_is_fatal(gpuResult result);

/* Queues a copy whose pitches are within the device's limit. */
void gpu_queue_rows(gpu_calls *calls, gpuStream stream, const gpumat_copy_request *copy);

/* Refuses a user's stream that is known not to belong to the device. */
gpumat_status gpu_check_stream(const gpu_device *device, gpuStream stream, gpumat_error *error);

/* Gives an instance the arguments of a later capture. */
void gpu_update_graph(gpu_calls *calls, gpuGraphExec *instance, gpuGraph captured);

#endif
