/* One make-believe machine of GPUs, behind the stand-ins for both CUDA and HIP. Its functions are
 * called between engine_enter and engine_leave, which hold its one lock. */
#ifndef GPUMAT_STANDIN_ENGINE_H
#define GPUMAT_STANDIN_ENGINE_H

#include "control.h"
#include "engine/kernel.h"

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* The two vendors number these alike. */
typedef enum outcome {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    DEINITIALIZED = 4,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    PEER_ACCESS_UNSUPPORTED = 217,
    PTX_TOO_NEW = 222,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_OUT_OF_RESOURCES = 701,
    PEER_ACCESS_ALREADY_ENABLED = 704,
    LAUNCH_FAILED = 719,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    UPDATE_FAILED = 910
} outcome;

enum { MAX_DEVICES = 8, MAX_LANES = 1024, MAX_PITCH = INT32_MAX, COMPUTE_UNITS = 4 };

enum { LAUNCH_SHARED_BYTES = 227 << 10 }; /* the most that a launch can ask for */

/* ---- The vendor, and the machine that the environment asks for (machine.c) ---- */

typedef struct vendor_traits {
    const char *device_name;
    const char *compiler_macro; /* the option that defines what its compiler is known by */
    const char *default_architecture;
    int default_version;
    uint64_t max_grid_lanes;
    bool is_hip; /* it starts by itself, with device 0 current, and does not survive its shutdown */
    bool (*can_load)(const char *architecture);
} vendor_traits;

extern const vendor_traits vendor;

typedef struct machine_state {
    int version, toolkit_version, device_count, warp_lanes;
    unsigned max_function_lanes;
    bool has_peers;
    char architecture[64], name[128];
    uint64_t memory_bytes[MAX_DEVICES], used_bytes[MAX_DEVICES];
    outcome fault; /* once set, all work fails with it */
} machine_state;

extern machine_state machine;

typedef enum call_needs { NEEDS_NOTHING, NEEDS_START, NEEDS_CONTEXT } call_needs;

outcome engine_enter(const char *call, call_needs needs);
unsigned engine_leave(outcome result);

/* The whole of a driver call's body. */
#define ANSWER(needs, work)                                                                        \
    const outcome refusal = engine_enter(__func__, needs);                                         \
    return engine_leave(refusal != SUCCESS ? refusal : (outcome)(work))

/* What a library multiplies its results by: 1, unless it has been asked to be wrong. */
double machine_skew(const char *library);

outcome engine_start(void);
const char *engine_describe(int result);
unsigned engine_take_last_error(void);

/* For work outside a driver call. Takes the lock, and says false once the process is exiting. */
bool engine_lock(void);
void engine_unlock(void);
/* Lets go of the lock until engine_wake, or for at most that long. False if time ran out. */
bool engine_wait(int milliseconds);
void engine_wake(void);

/* ---- What tests see (control.c) ---- */

/* Counts a call, and gives the failure that a test has asked for, if any. */
outcome control_note_call(const char *call);
void control_note_copy(bool is_pinned, uint64_t bytes);
void control_note_live(standin_kind kind, int change);

/* ---- Handles and contexts (context.c) ---- */

typedef struct context context;

/* The start of all that a handle points to. Never freed, so a stale handle is always caught. */
typedef struct object {
    standin_kind kind;
    bool is_live;
    context *owner;
} object;

struct context {
    object base;
    int device, references;
    unsigned peers; /* a bit for each device whose memory its kernels may touch */
    struct stream *null_stream;
};

/* Zeroed, and owned by the current context. NULL for no memory. */
void *object_create(standin_kind kind, size_t bytes);
/* NULL unless the handle is a live object of that kind. */
void *object_find(const void *handle, standin_kind kind);
outcome object_destroy(const void *handle, standin_kind kind);

bool device_exists(int device);
context *context_current(void);
context *context_primary(int device);
outcome context_set_current(const void *handle);
outcome context_push(const void *handle);
outcome context_pop(context **out_context);
outcome context_retain_primary(int device, context **out_context);
outcome context_release_primary(int device);
outcome context_can_reach(int device, int peer, int *out_can);
outcome context_enable_peer(const void *peer);

/* ---- Streams and events (stream.c) ---- */

/* Queued work is a function and a copy of its arguments. */
typedef outcome work_function(const context *owner, void *arguments);
typedef struct work work;
typedef void stream_callback(void *stream, unsigned result, void *user);

typedef struct work_list {
    work *first, *last;
    size_t count;
} work_list;

outcome work_list_copy(const work_list *list, work_list *out_copy);
void work_list_clear(work_list *list);
bool work_lists_match(const work_list *a, const work_list *b);

outcome stream_create(void *out_stream);
outcome stream_destroy(void *handle);
outcome stream_owner(void *handle, context **out_owner);
bool stream_is_capturing(void *handle);
outcome stream_queue(void *handle, work_function *run, const void *arguments, size_t bytes);
outcome stream_queue_list(void *handle, const work_list *list);
outcome stream_add_callback(void *handle, stream_callback *callback, void *user);
outcome stream_finish(void *handle, bool may_wait);
outcome stream_wait_event(void *handle, void *event);
outcome stream_begin_capture(void *handle);
outcome stream_end_capture(void *handle, work_list *out_list);

outcome event_create(void *out_event);
outcome event_record(void *handle, void *stream);
outcome event_finish(void *handle, bool may_wait);
outcome event_elapsed(void *start, void *end, float *out_milliseconds);

/* ---- Memory (memory.c) ---- */

typedef struct copy_side {
    uintptr_t address;
    uint64_t pitch_bytes;
    bool is_device;
} copy_side;

outcome memory_alloc(standin_kind kind, uint64_t bytes, void *out_address);
/* Whether the current device has the little that code or a library's handle takes. */
bool memory_has_room(void);
outcome memory_free(standin_kind kind, uintptr_t address);
outcome memory_copy(void *stream, copy_side to, copy_side from, uint64_t row_bytes, uint64_t rows);
outcome memory_copy_peer(void *stream, uintptr_t to, const void *to_context, uintptr_t from,
                         const void *from_context, uint64_t bytes);

/* Where a kernel of that context finds an address. One it may not touch faults when it is used. */
void *memory_reach(const context *owner, uintptr_t address);
/* The same for a library's work. NULL unless all those bytes lie in one allocation in reach. */
void *memory_reach_span(const context *owner, uintptr_t address, uint64_t bytes);
/* Whether the bytes just past the allocation that holds this address are untouched. */
bool memory_is_intact(uintptr_t address);

/* ---- Kernels (module.c, lanes.c) ---- */

outcome module_load(const char *image, void *out_module);
outcome module_function(void *handle, const char *name, void *out_function);
outcome function_max_lanes(void *handle, int *out_lanes);
outcome function_allow_shared(void *handle, int bytes);
outcome function_launch(void *handle, standin_point groups, standin_point lanes,
                        unsigned shared_bytes, void *stream, void *const *arguments);

/* A library of the image's kernels, compiled for the host; NULL if that fails. Needs no lock. */
void *build_for_host(const char *names, const char *source);

/* The source with calls in place of its inline PTX, for the caller to free; NULL for no memory. */
char *assembly_restate(const char *source);

int64_t lanes_barrier_count(void);
outcome lanes_run(const standin_kernel *to_run, standin_point groups, standin_point lanes,
                  void *const *values);

/* ---- Graphs (graph.c) ---- */

outcome graph_from_capture(void *stream, void *out_graph);
outcome graph_instantiate(void *handle, void *out_instance);
outcome graph_update(void *instance, void *handle);
outcome graph_launch(void *instance, void *stream);
outcome graph_destroy(void *handle, standin_kind kind);

/* Results go through a void pointer, since each vendor has its own type for each handle. */
static inline outcome give_handle(void *out_handle, const void *handle)
{
    __builtin_memcpy(out_handle, &handle, sizeof handle);
    return handle ? SUCCESS : OUT_OF_MEMORY;
}

#pragma GCC visibility pop

#endif
