/* A runtime is one opened device. Threads may share it. */
#ifndef GPUMAT_RUNTIME_H
#define GPUMAT_RUNTIME_H

#include "device.h"

/* For an option that the environment can also set. */
typedef enum gpumat_switch { GPUMAT_UNSET = 0, GPUMAT_ON = 1, GPUMAT_OFF = 2 } gpumat_switch;

/* What is set here wins over the environment variable named beside it. Strings are copied. */
typedef struct gpumat_runtime_options {
    uint32_t size_bytes;
    bool ignore_environment;

    const char *backend; /* GPUMAT_BACKEND: "auto", a name, or a comma list */
    bool has_device;
    int32_t device;            /* GPUMAT_DEVICE; read only with has_device */
    gpumat_switch require_gpu; /* GPUMAT_REQUIRE_GPU */
    bool require_f64;
    uint64_t require_memory_bytes;
    const char *plugin_path; /* GPUMAT_PLUGIN_PATH: folders, separated by colons */

    gpumat_switch portable_only; /* GPUMAT_ROUTE=portable: skip native routes */
    gpumat_switch check;         /* GPUMAT_CHECK: bounds-checked kernels */
    gpumat_switch general_only;  /* GPUMAT_GENERAL_ONLY: compile one variant of each kernel */
    gpumat_switch blocking;      /* GPUMAT_BLOCKING: every call on every stream waits */
    uint32_t threads;            /* GPUMAT_THREADS */
    const char *c_compiler;      /* GPUMAT_CC */
    const char *cache_dir;       /* GPUMAT_CACHE_DIR; "off" for no kernel cache */
    const char *trace_path;      /* GPUMAT_TRACE */

    gpumat_log_level log_level;      /* GPUMAT_LOG */
    gpumat_log_handler *log_handler; /* NULL: standard error */
    void *log_user;

    /* Your own cl_context or CUcontext, to be used and not destroyed. It must hold the device. */
    void *native_context;

    /* GPUMAT_TAILOR: compile built-in kernels for each call's types and method. If it is unset,
     * that is done for large work on a GPU. */
    gpumat_switch tailor;
} gpumat_runtime_options;

/* Chooses a device and opens it. Options may be NULL. When nothing suits, the status is
 * GPUMAT_UNAVAILABLE and the message gives each backend's reason and remedy. */
GPUMAT_API gpumat_status gpumat_runtime_create(const gpumat_runtime_options *options,
                                               gpumat_runtime **out_runtime);

/* The device closes once nothing made from the runtime is left. Whichever call destroys the last
 * handle waits for the queued work. */
GPUMAT_API void gpumat_runtime_destroy(gpumat_runtime *runtime);

/* Borrowed from the runtime. */
GPUMAT_API const gpumat_device_info *gpumat_runtime_device(const gpumat_runtime *runtime);

/* The backends and devices that were looked at to make the choice, which under "auto" is all of
 * them: it tells why a GPU was passed over. Borrowed from the runtime. */
GPUMAT_API const gpumat_device_list *gpumat_runtime_candidates(const gpumat_runtime *runtime);

#endif
