/* The plugin ABI. A plugin named NAME is libgpumat-NAME.so. It exports gpumat_backend_entry and
 * never links the core.
 *
 * Every slot may be called from any thread, and from several at once, on one stream too. A slot
 * that fails describes the failure in *error and returns its status. The core has validated the
 * arguments, queues no empty work, and releases nothing that queued work still uses.
 *
 * Slots that may start a driver, compile, plan or queue work, and a route's `run`, are called with
 * 6 MiB of stack, and with floating-point traps off unless they launch debug code on a range.
 *
 * Structs that begin with their size grow only at the end. Those that a plugin fills arrive zeroed,
 * with that size set. */
#ifndef GPUMAT_BACKEND_H
#define GPUMAT_BACKEND_H

#include "device.h"
#include "routes/route.h"

#include <stdarg.h>
#include <stdio.h>

#define GPUMAT_ABI_MAJOR 1

/* Lasts for the call; given to `open`, it lasts until `close`. */
typedef struct gpumat_backend_settings {
    uint32_t size_bytes;
    uint32_t threads;        /* 0: as many as the process may use */
    const char *c_compiler;  /* NULL: look for one */
    void *native_context;    /* for `open`: the user's own, or NULL */
    gpumat_log_handler *log; /* never NULL; the core itself logs the failures that slots return */
    void *log_user;
} gpumat_backend_settings;

typedef enum gpumat_execution {
    /* Groups of lanes over a 3-D grid, as on a GPU. */
    GPUMAT_EXECUTION_GRID = 1,
    /* Plain C, whose entry points are gpumat_range_entry. */
    GPUMAT_EXECUTION_RANGE = 2
} gpumat_execution;

/* Runs units [begin, end) of a launch's groups[0]. arguments[i] points to a value argument's bytes,
 * or is a memory argument's address. Ranges may run in any order and at once. */
typedef void gpumat_range_entry(void *const *arguments, int64_t begin, int64_t end);

/* What the core must know to write source for an architecture and to launch it. */
typedef struct gpumat_target {
    uint32_t size_bytes;
    gpumat_execution execution;
    char architecture[64];
    const char *prelude;     /* constant text: the kernel language's primitives in this dialect */
    uint64_t max_groups[3];  /* along x, y and z of one launch */
    uint64_t max_grid_lanes; /* groups times lanes along one axis; 0 for no such limit */
    uint64_t max_shared_bytes;
    uint32_t max_lanes;
    uint32_t max_argument_bytes;
    uint32_t preferred_lanes; /* of an index kernel's group */
    bool has_f64;
    bool is_cpu;       /* lanes are loop iterations, so long rows beat square groups */
    bool needs_device; /* with none, `compile` only checks the source, so packs keep no code */
    /* On a range: 4, 8 or 16 if the prelude has the primitives for vectors of that many 32-bit
     * lanes. Set it only if size_bytes reaches it. */
    uint32_t vector_lanes;
    /* For the variables of one lane, or if is_cpu of a whole group; 0 for the core's own limit,
     * 15 MiB. Set it only if size_bytes reaches it. */
    uint64_t max_private_bytes;
    /* If less than max_shared_bytes, the most that code can declare. A kernel with more uses the
     * prelude's GM_SIZED_SHARED. Set it only if size_bytes reaches it. */
    uint64_t max_declared_shared_bytes;
    /* On a grid: 1 << dtype for each type whose tiles the prelude computes with the device's own
     * instructions. Set it only if size_bytes reaches it. */
    uint64_t tile_dtypes;
} gpumat_target;

static inline bool gpumat_target_has_tiles(const gpumat_target *target, gpumat_dtype dtype)
{
    return target->tile_dtypes >> dtype & 1;
}

/* What `open` tells about the device it opened. */
typedef struct gpumat_opened_device {
    uint32_t size_bytes;
    void *device;          /* the plugin's own; the first argument of the slots that follow */
    gpumat_target *target; /* the core's, for the plugin to fill */
    /* Besides target->architecture, those whose code it can load: best first, space-separated. */
    char other_architectures[256];
    bool stages_copies; /* pageable memory is slow, so large copies go through pinned buffers */
    bool handles_are_pointers;        /* so two that differ may still overlap */
    bool default_stream_is_immediate; /* its work has finished when a slot returns */
    int32_t dlpack_device_type;
    void *native_context;
    void *native_device;
    /* Changes whenever the driver does, so that what was proved on the device is proved again. Set
     * it only if size_bytes reaches it. */
    char driver_identity[256];
} gpumat_opened_device;

typedef enum gpumat_compile_flag {
    GPUMAT_COMPILE_CONTRACT = 1,
    GPUMAT_COMPILE_FAST_MATH = 2,
    GPUMAT_COMPILE_DEBUG = 4
} gpumat_compile_flag;

typedef struct gpumat_compile_request {
    uint32_t size_bytes;
    uint32_t flags;
    const char *architecture;
    const char *source;
} gpumat_compile_request;

/* Compiled code. `compile` takes the data from malloc, and the core frees it. */
typedef struct gpumat_binary {
    void *data;
    size_t size_bytes;
} gpumat_binary;

/* A value if value_bytes is not zero, else memory, whose handle may be NULL. */
typedef struct gpumat_launch_argument {
    const void *value;
    size_t value_bytes;
    gpumat_address memory;
} gpumat_launch_argument;

/* Nothing that this points to lasts beyond the call. */
typedef struct gpumat_launch_request {
    uint32_t size_bytes;
    uint32_t argument_count;
    const gpumat_launch_argument *arguments;
    void *function;
    uint64_t groups[3];
    uint32_t lanes[3];
    uint64_t shared_bytes; /* for GM_SIZED_SHARED. Read it only if size_bytes reaches it. */
} gpumat_launch_request;

typedef enum gpumat_direction {
    GPUMAT_HOST_TO_DEVICE = 1,
    GPUMAT_DEVICE_TO_HOST = 2,
    GPUMAT_DEVICE_TO_DEVICE = 3
} gpumat_direction;

/* Rows of bytes that do not overlap. On the host's side the handle is a pointer, pinned or not, and
 * stays valid until the stream has passed the copy. Pitches are at least row_bytes. */
typedef struct gpumat_copy_request {
    uint32_t size_bytes;
    gpumat_direction direction;
    gpumat_address source, target;
    uint64_t row_bytes, row_count;
    uint64_t source_pitch_bytes, target_pitch_bytes;
} gpumat_copy_request;

/* Queues a graph's work on a stream. */
typedef gpumat_status gpumat_graph_body(void *user, void *stream);

/* Copies one row, whose size_bytes the plugin has set, to the end of a list. */
typedef void gpumat_library_adder(void *list, const gpumat_library_info *library);

typedef struct gpumat_backend {
    uint32_t abi_major;  /* must equal the core's */
    uint32_t size_bytes; /* sizeof, as the plugin was compiled */
    /* Among devices otherwise alike, higher goes first: 2 for a device's own backend, 1 for a
     * generic one. */
    uint32_t priority;
    bool survives_fork; /* else the core keeps a forked child away from a plugin once started */

    /* ---- Required ---- */

    /* Sets availability, device_count and, if unavailable, reason and remedy. */
    void (*probe)(const gpumat_backend_settings *settings, gpumat_backend_info *info);
    /* Fills all but index and backend. */
    gpumat_status (*describe)(const gpumat_backend_settings *settings, int32_t index,
                              gpumat_device_info *info, gpumat_error *error);
    gpumat_status (*open)(const gpumat_backend_settings *settings, int32_t index,
                          gpumat_opened_device *opened, gpumat_error *error);
    void (*close)(void *device);

    /* Aligned to at least 64 bytes. Fails with GPUMAT_NO_MEMORY when there is none. */
    gpumat_status (*alloc)(void *device, uint64_t bytes, void **out_handle, gpumat_error *error);
    void (*free)(void *device, void *handle, uint64_t bytes);
    /* Queues a copy of one row. */
    gpumat_status (*copy)(void *device, void *stream, const gpumat_copy_request *copy,
                          gpumat_error *error);

    /* The device is NULL when compiling for a target from describe_target. Fails with
     * GPUMAT_UNAVAILABLE for no compiler, and GPUMAT_COMPILE_FAILED with the compiler's log. */
    gpumat_status (*compile)(void *device, const gpumat_backend_settings *settings,
                             const gpumat_compile_request *request, gpumat_binary *out_binary,
                             gpumat_error *error);
    /* The binary lasts for the call. Flags are those it was compiled with. */
    gpumat_status (*load)(void *device, const gpumat_binary *binary, uint32_t flags,
                          void **out_code, gpumat_error *error);
    /* Releases the code and every function found in it. */
    void (*unload)(void *device, void *code);
    /* The lane limit is the function's own, which registers may bring below the device's. */
    gpumat_status (*find_function)(void *device, void *code, const char *name, void **out_function,
                                   uint32_t *out_max_lanes, gpumat_error *error);
    gpumat_status (*launch)(void *device, void *stream, const gpumat_launch_request *launch,
                            gpumat_error *error);
    gpumat_status (*sync)(void *device, void *stream, gpumat_error *error);

    /* ---- Optional ---- */

    /* Text that changes whenever the compiler's output could, found without running it. Fails with
     * GPUMAT_UNAVAILABLE for no compiler. Without it, cached code lasts as long as the plugin's
     * file. */
    gpumat_status (*identify_compiler)(void *device, char *text, size_t capacity,
                                       gpumat_error *error);
    /* A target for compiling with no device. An empty architecture asks for the most portable. */
    gpumat_status (*describe_target)(const gpumat_backend_settings *settings,
                                     const char *architecture, gpumat_target *target,
                                     gpumat_error *error);

    /* Every native route. Declines with GPUMAT_UNSUPPORTED, the reason and no side effect. */
    gpumat_status (*plan)(void *device, gpumat_op op, const void *descriptor, gpumat_route *route,
                          gpumat_error *error);

    /* Like `copy`, for any row_count. Without it the core copies row by row. */
    gpumat_status (*copy_rows)(void *device, void *stream, const gpumat_copy_request *copy,
                               gpumat_error *error);
    /* Like `copy`, from another device of this plugin. May decline with GPUMAT_UNSUPPORTED. */
    gpumat_status (*copy_peer)(void *device, void *stream, void *source_device,
                               const gpumat_copy_request *copy, gpumat_error *error);
    /* Pinned host memory, aligned to 64 bytes. Without these the core uses ordinary memory. */
    gpumat_status (*pinned_alloc)(void *device, uint64_t bytes, void **out_handle, void **out_data,
                                  gpumat_error *error);
    void (*pinned_free)(void *device, void *handle, void *data);

    /* Streams and events: all of these or none. With none, every stream is the NULL stream, and the
     * core stands in for events by waiting.
     *
     * `native` is the user's stream to wrap, or NULL. A default stream may run its work on the
     * caller's thread. */
    gpumat_status (*stream_create)(void *device, bool is_default, void *native, void **out_stream,
                                   gpumat_error *error);
    void (*stream_destroy)(void *device, void *stream);
    void *(*stream_native)(void *device, void *stream);
    /* Waits for the recording that the event holds now, whatever becomes of the event. */
    gpumat_status (*stream_wait)(void *device, void *stream, void *event, gpumat_error *error);
    gpumat_status (*stream_callback)(void *device, void *stream, void (*callback)(void *user),
                                     void *user, gpumat_error *error);
    gpumat_status (*event_create)(void *device, void **out_event, gpumat_error *error);
    /* The event may still be pending. */
    void (*event_destroy)(void *device, void *event);
    /* May replace a pending recording. The slots below get only events that have been recorded. */
    gpumat_status (*event_record)(void *device, void *stream, void *event, gpumat_error *error);
    gpumat_status (*event_query)(void *device, void *event, bool *out_reached, gpumat_error *error);
    gpumat_status (*event_sync)(void *device, void *event, gpumat_error *error);
    /* Both events have been reached. */
    gpumat_status (*event_elapsed)(void *device, void *start, void *end, double *out_seconds,
                                   gpumat_error *error);

    /* Graphs: all or none. With none, the core replays its list.
     *
     * Captures what `body` queues on a stream of the plugin's choosing. *graph is NULL, or an
     * earlier capture of the same steps with other arguments, to update; launches of it that are
     * already queued must not change. May decline with GPUMAT_UNSUPPORTED. After any failure *graph
     * is good only for graph_destroy. */
    gpumat_status (*graph_capture)(void *device, gpumat_graph_body *body, void *user, void **graph,
                                   gpumat_error *error);
    gpumat_status (*graph_launch)(void *device, void *stream, void *graph, gpumat_error *error);
    void (*graph_destroy)(void *device, void *graph);

    /* Adds the driver, the compiler and each library that a device would use, found or not. */
    void (*list_libraries)(const gpumat_backend_settings *settings, int32_t index,
                           gpumat_library_adder *add, void *list);
} gpumat_backend;

/* The one function that a plugin exports. */
GPUMAT_API const gpumat_backend *gpumat_backend_entry(void);

/* Describes a failure in *error, from a format and its values. */
__attribute__((format(printf, 3, 0))) static inline void
gpumat_error_vformat(gpumat_error *error, gpumat_status status, const char *format, va_list values)
{
    error->status = status;
    (void)vsnprintf(error->message, sizeof error->message, format, values);
    error->native_library[0] = error->native_function[0] = '\0';
    error->native_code = 0;
    error->pivot = error->batch = 0;
}

__attribute__((format(printf, 3, 4))) static inline void
gpumat_error_format(gpumat_error *error, gpumat_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    gpumat_error_vformat(error, status, format, values);
    va_end(values);
}

/* Describes a failure and yields its status: return gpumat_error_set(error, GPUMAT_INVALID, ...).
 * A macro, so that static analysis sees which status comes back. */
#define gpumat_error_set(error, status, ...)                                                       \
    (gpumat_error_format(error, status, __VA_ARGS__), (gpumat_status)(status))

/* The same for a failed native call. `meaning` is the vendor's word for the code. */
static inline gpumat_status gpumat_error_set_native(gpumat_error *error, gpumat_status status,
                                                    const char *library, const char *function,
                                                    int64_t code, const char *meaning)
{
    gpumat_error_format(error, status, "%s in %s failed with code %lld: %s", function, library,
                        (long long)code, meaning);
    (void)snprintf(error->native_library, sizeof error->native_library, "%s", library);
    (void)snprintf(error->native_function, sizeof error->native_function, "%s", function);
    error->native_code = code;
    return status;
}

__attribute__((format(printf, 4, 5))) static inline void
gpumat_backend_log(const gpumat_backend_settings *settings, gpumat_log_level level,
                   const char *category, const char *format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    settings->log(settings->log_user, level, category, message);
}

#endif
