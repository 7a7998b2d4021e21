/* What a test can ask of a stand-in driver. Open the driver by its soname, and look up
 * "standin_controls". Calls are named as in the vendor's manual: "cuMemAlloc", with no "_v2". */
#ifndef GPUMAT_STANDIN_CONTROL_H
#define GPUMAT_STANDIN_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum standin_kind {
    STANDIN_CONTEXT, /* counts each retain of a primary context */
    STANDIN_DEVICE_MEMORY,
    STANDIN_PINNED_MEMORY,
    STANDIN_STREAM,
    STANDIN_EVENT,
    STANDIN_MODULE,
    STANDIN_FUNCTION,
    STANDIN_GRAPH,
    STANDIN_GRAPH_INSTANCE,
    STANDIN_LIBRARY_OBJECT, /* a math library's handle or descriptor */
    STANDIN_KIND_COUNT
} standin_kind;

typedef struct standin_control {
    /* Makes the nth call of that name from now, counting from 1, fail with the code and do nothing.
     * NULL stands for any name. This replaces an earlier request, and nth 0 withdraws it. */
    void (*fail_call)(const char *call, int64_t nth, int code);
    /* The name of the call that the latest request made fail, or NULL if none has yet. */
    const char *(*failed_call)(void);
    int64_t (*call_count)(const char *call);
    int64_t (*live_count)(standin_kind kind);
    /* Bytes copied between the host and a device, from or to memory that is pinned, or is not. */
    uint64_t (*copied_bytes)(bool pinned);
    /* Starts every call's count again from 0. */
    void (*forget_calls)(void);
    /* How often any lane has come to a group's barrier, in work that has been waited for. */
    int64_t (*barrier_count)(void);
} standin_control;

#endif
