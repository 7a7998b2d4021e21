/* What the opencl plugin's files share. A memory handle is a cl_mem. */
#ifndef GPUMAT_OPENCL_OPENCL_H
#define GPUMAT_OPENCL_OPENCL_H

#include "symbols.h"

#include <stdatomic.h>

/* Every device takes the same source, so there is one architecture. */
#define OPENCL_ARCHITECTURE "cl1.2"

enum { OPENCL_MAX_DEVICES = 64 };

/* What a device says of itself. Read once, and constant afterwards. */
typedef struct opencl_properties {
    cl_platform_id platform;
    cl_device_id id;
    gpumat_device_info info;
    char driver[512]; /* the platform's and the driver's versions */
    uint32_t max_argument_bytes;
    uint32_t sub_buffer_alignment_bytes;
    int later_c;          /* 2 or 3, if the device has that version of OpenCL C; else 0 */
    bool has_shuffles;    /* in that version only */
    bool rounds_division; /* correctly, if a build asks */
    /* PoCL compiles a kernel at its first launch, for that group's shape, and keeps it in a cache
     * of its own. Asked for a binary, it also compiles every kernel for a group of any shape. */
    bool compiles_at_launch;
} opencl_properties;

typedef struct opencl_device {
    const gpumat_backend_settings *settings;
    const opencl_properties *properties;
    cl_context context;
    cl_command_queue service_queue; /* for allocation, which must not wait behind a stream */

    /* The program last compiled and its binary, kept for the `load` that usually follows. */
    pthread_mutex_t fresh_lock;
    cl_program fresh_program;
    gpumat_binary fresh_binary;

    /* A bit for each type that CLBlast has compiled for this context, and that it has failed to. */
    uint32_t clblast_types, clblast_failed_types;
} opencl_device;

typedef struct opencl_stream {
    cl_command_queue queue;
    cl_command_queue clock_queue; /* gives events their times; NULL if `queue` does */
    atomic_uint unflushed_launches;
    struct opencl_callbacks *callbacks;
    struct opencl_stream *next; /* among all that are open */
} opencl_stream;

typedef struct opencl_code {
    cl_program program;
    char *parameter_table; /* NULL unless its binary came with one */
    struct opencl_function *_Atomic functions;
} opencl_code;

static inline bool opencl_is_cpu(const opencl_device *device)
{
    return device->properties->info.kind == GPUMAT_DEVICE_CPU;
}

/* ---- discovery.c ---- */

void opencl_probe(const gpumat_backend_settings *settings, gpumat_backend_info *info);
gpumat_status opencl_describe(const gpumat_backend_settings *settings, int32_t index,
                              gpumat_device_info *info, gpumat_error *error);
gpumat_status opencl_find_device(const gpumat_backend_settings *settings, int32_t index,
                                 const opencl_properties **out_properties, gpumat_error *error);

/* Whether no driver was loaded because another compiler in the process would clash with theirs. */
bool opencl_is_shut_out(void);

/* Whether Mesa's rusticl is among the drivers. */
bool opencl_has_rusticl(void);

/* ---- device.c ---- */

gpumat_status opencl_open(const gpumat_backend_settings *settings, int32_t index,
                          gpumat_opened_device *opened, gpumat_error *error);
void opencl_close(void *device);
gpumat_status opencl_describe_target(const gpumat_backend_settings *settings,
                                     const char *architecture, gpumat_target *target,
                                     gpumat_error *error);
gpumat_status opencl_create_context(const opencl_properties *properties, cl_context *out_context,
                                    gpumat_error *error);
gpumat_status opencl_create_queue(const opencl_device *device, bool is_profiled,
                                  cl_command_queue *out_queue, gpumat_error *error);

/* ---- buffer.c ---- */

gpumat_status opencl_alloc(void *device, uint64_t bytes, void **out_handle, gpumat_error *error);
void opencl_free(void *device, void *handle, uint64_t bytes);
gpumat_status opencl_pinned_alloc(void *device, uint64_t bytes, void **out_handle, void **out_data,
                                  gpumat_error *error);
void opencl_pinned_free(void *device, void *handle, void *data);
gpumat_status opencl_copy(void *device, void *stream, const gpumat_copy_request *copy,
                          gpumat_error *error);

/* A new sub-buffer, from an address to the end of its memory; NULL if no byte lies there. */
gpumat_status opencl_create_tail(const opencl_device *device, gpumat_address address,
                                 cl_mem *out_tail, gpumat_error *error);

/* ---- stream.c ---- */

gpumat_status opencl_stream_create(void *device, bool is_default, void *native, void **out_stream,
                                   gpumat_error *error);
void opencl_stream_destroy(void *device, void *stream);
void *opencl_stream_native(void *device, void *stream);
gpumat_status opencl_sync(void *device, void *stream, gpumat_error *error);

/* clFinish, but right on every driver. */
cl_int opencl_finish(cl_command_queue queue);

/* Has exit() wait for every stream before it destroys what the driver has set up so far. */
void opencl_drain_at_exit(void);

/* ---- event.c ---- */

gpumat_status opencl_event_create(void *device, void **out_event, gpumat_error *error);
void opencl_event_destroy(void *device, void *event);
gpumat_status opencl_event_record(void *device, void *stream, void *event, gpumat_error *error);
gpumat_status opencl_event_query(void *device, void *event, bool *out_reached, gpumat_error *error);
gpumat_status opencl_event_sync(void *device, void *event, gpumat_error *error);
gpumat_status opencl_event_elapsed(void *device, void *start, void *end, double *out_seconds,
                                   gpumat_error *error);
gpumat_status opencl_stream_wait(void *device, void *stream, void *event, gpumat_error *error);

/* A new event that follows the queue's work and `after`, which may be NULL. It is flushed, so other
 * queues and threads may wait for it. */
gpumat_status opencl_mark(cl_command_queue queue, cl_event after, cl_event *out_marker,
                          gpumat_error *error);

/* ---- callback.c ---- */

struct opencl_callbacks *opencl_callbacks_create(void); /* NULL for no memory */
void opencl_callbacks_destroy(struct opencl_callbacks *callbacks);
gpumat_status opencl_stream_callback(void *device, void *stream, void (*callback)(void *user),
                                     void *user, gpumat_error *error);

/* ---- compile.c ---- */

gpumat_status opencl_compile(void *device, const gpumat_backend_settings *settings,
                             const gpumat_compile_request *request, gpumat_binary *out_binary,
                             gpumat_error *error);
gpumat_status opencl_identify_compiler(void *device, char *text, size_t capacity,
                                       gpumat_error *error);
gpumat_status opencl_load(void *device, const gpumat_binary *binary, uint32_t flags,
                          void **out_code, gpumat_error *error);
void opencl_unload(void *device, void *code);

/* ---- arguments.c ---- */

/* Puts a table of the kernels' parameters before a binary of the program. False for no memory. */
bool opencl_prefix_parameters(cl_program program, gpumat_binary *binary);
size_t opencl_parameter_table_bytes(const gpumat_binary *binary); /* with its NUL; 0 for none */

/* 0 if neither the table nor the driver says. */
cl_kernel_arg_address_qualifier opencl_parameter_space(const opencl_code *code, cl_kernel kernel,
                                                       const char *name, cl_uint index);

/* ---- launch.c ---- */

gpumat_status opencl_find_function(void *device, void *code, const char *name, void **out_function,
                                   uint32_t *out_max_lanes, gpumat_error *error);
void opencl_destroy_functions(struct opencl_function *first);
gpumat_status opencl_launch(void *device, void *stream, const gpumat_launch_request *launch,
                            gpumat_error *error);

#endif
