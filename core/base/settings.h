/* Runtime options merged with the environment. The only code in the core that reads it. */
#ifndef GPUMAT_BASE_SETTINGS_H
#define GPUMAT_BASE_SETTINGS_H

#include "base/log.h"

#include <gpumat/backend.h>
#include <gpumat/runtime.h>

/* Strings are owned, and NULL when unset. Points into itself, so it must not be moved. */
typedef struct runtime_settings {
    char *backend;
    int32_t device; /* -1: the best */
    bool require_gpu, require_f64;
    uint64_t require_memory_bytes;
    char *plugin_path;

    bool portable_only, check, general_only, blocking;
    gpumat_switch tailor;
    char *c_compiler;
    char *cache_dir; /* with the default filled in; NULL for no cache */
    char *trace_path;

    log_sink logger;
    gpumat_backend_settings for_plugin;
} runtime_settings;

/* The given options may be NULL. Free the settings whether or not this succeeds. */
gpumat_status settings_read(const gpumat_runtime_options *given, runtime_settings *settings);
void settings_free(runtime_settings *settings);

/* Moves *list past its next item and gives that item without the spaces around it. Returns false
 * at the end, where *list is NULL. */
bool list_next(const char **list, char separator, const char **out_item, size_t *out_length);

/* Whether the text is a lower-case word, in any case. */
bool word_is(const char *text, size_t length, const char *word);

#endif
