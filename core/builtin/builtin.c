#include "builtin/builtin.h"

#include "base/embedded.h"
#include "builtin/packs.h"
#include "runtime/stream.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 8, MAX_INSTANCE_BYTES = 512, FEWEST_TAILORED_ELEMENTS = 1 << 18 };

typedef struct loaded_instance {
    struct loaded_instance *next;
    gpumat_module *module; /* whose title is the instance */
} loaded_instance;

/* Grows under the runtime's compile_lock, and is read with no lock. */
typedef struct builtins {
    loaded_instance *_Atomic buckets[1 << BUCKET_BITS];
    builtin_packs packs;
} builtins;

static void destroy_builtins(void *state)
{
    builtins *table = state;
    for (size_t i = 0; i < 1 << BUCKET_BITS; i++)
        for (loaded_instance *loaded = table->buckets[i], *next; loaded; loaded = next) {
            next = loaded->next;
            resource_release(&loaded->module->resource);
            free(loaded);
        }
    builtin_packs_free(&table->packs);
    free(table);
}

/* Every launch hashes its instance, so this takes eight characters a step, from the end. */
static size_t bucket_of(const char *instance)
{
    uint64_t hash = 0, word;
    for (size_t left = strlen(instance); left >= sizeof word; left -= sizeof word) {
        memcpy(&word, instance + left - sizeof word, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return (size_t)(hash >> (64 - BUCKET_BITS));
}

static gpumat_module *find_loaded(const gpumat_runtime *runtime, const char *instance)
{
    const builtins *table =
        __atomic_load_n(&runtime->attachments[GPUMAT_ATTACHED_BUILTINS].state, __ATOMIC_ACQUIRE);
    const loaded_instance *loaded = table ? table->buckets[bucket_of(instance)] : NULL;
    while (loaded && strcmp(loaded->module->title, instance) != 0) loaded = loaded->next;
    return loaded ? loaded->module : NULL;
}

static bool is_listed(const char *instance)
{
    for (const gpumat_source_file *file = gpumat_embedded_files; file->name; file++) {
        if (!strstr(file->name, "/builtins.list")) continue;
        const char *lines = file->text, *line = NULL;
        for (size_t length = 0; list_next(&lines, '\n', &line, &length);)
            if (strncmp(line, instance, length) == 0 && instance[length] == '\0') return true;
    }
    return false;
}

static gpumat_status read_instance(gpumat_runtime *runtime, const char *instance,
                                   gpumat_module **out_module)
{
    char line[MAX_INSTANCE_BYTES], *rest = NULL;
    const char *words[MAX_INSTANCE_BYTES / 2 + 1]; /* the file, its defines and NULL */
    copy_string(line, sizeof line, instance);
    words[0] = strtok_r(line, " ", &rest);
    for (size_t i = 0; words[i]; i++) words[i + 1] = strtok_r(NULL, " ", &rest);

    const gpumat_source_file *file = gpumat_embedded_files;
    while (words[0] && file->name && strcmp(file->name, words[0]) != 0) file++;
    if (!words[0] || !file->name || strlen(instance) >= sizeof line)
        return fail_with(GPUMAT_INVALID, "'%s' is no instance of a built-in kernel", instance);

    const gpumat_module_options options = {.size_bytes = sizeof options,
                                           .file_name = file->name,
                                           .defines = words + 1,
                                           .files = gpumat_embedded_files};
    GPUMAT_TRY(module_create(runtime, instance, file->text, &options, out_module));
    (*out_module)->takes_turns = true;
    return GPUMAT_OK;
}

/* NULL for no memory. */
static builtins *attach_table(gpumat_runtime *runtime)
{
    runtime_attachment *attachment = &runtime->attachments[GPUMAT_ATTACHED_BUILTINS];
    builtins *table = attachment->state ? attachment->state : calloc(1, sizeof *table);
    if (table && !attachment->state) {
        attachment->destroy = destroy_builtins;
        __atomic_store_n(&attachment->state, table, __ATOMIC_RELEASE);
    }
    return table;
}

static gpumat_status load_instance(gpumat_runtime *runtime, const char *instance, bool is_tailored,
                                   gpumat_module **out_module)
{
    if (!is_tailored && !is_listed(instance))
        return fail_with(GPUMAT_INVALID, "'%s' is no listed instance of a built-in kernel",
                         instance);
    builtins *table = attach_table(runtime);
    loaded_instance *loaded = table ? calloc(1, sizeof *loaded) : NULL;
    if (!loaded) return fail_with(GPUMAT_NO_MEMORY, "no host memory for %s", instance);

    const gpumat_status status = read_instance(runtime, instance, &loaded->module);
    if (status != GPUMAT_OK) {
        free(loaded);
        return status;
    }
    const bool is_packed = !is_tailored && builtin_packs_supply(&table->packs, loaded->module);
    /* A CPU's compiler takes longer to start, and PoCL passes over what is not launched. */
    loaded->module->compiles_kernels_apart = !is_packed && !runtime->target.is_cpu;

    loaded_instance *_Atomic *bucket = &table->buckets[bucket_of(instance)];
    loaded->next = *bucket;
    *bucket = loaded;
    *out_module = loaded->module;
    return GPUMAT_OK;
}

static gpumat_status launch(gpumat_stream *stream, const char *instance, bool is_tailored,
                            const char *kernel_name, gpumat_shape extent, gpumat_args args)
{
    gpumat_runtime *runtime = stream->runtime;
    gpumat_module *module = find_loaded(runtime, instance);
    if (!module) {
        pthread_mutex_lock(&runtime->compile_lock);
        module = find_loaded(runtime, instance);
        const gpumat_status status =
            module ? GPUMAT_OK : load_instance(runtime, instance, is_tailored, &module);
        pthread_mutex_unlock(&runtime->compile_lock);
        GPUMAT_TRY(status);
    }
    gpumat_kernel *kernel = NULL;
    GPUMAT_TRY(gpumat_module_kernel(module, kernel_name, &kernel));
    return gpumat_launch(stream, kernel, extent, args);
}

gpumat_status builtin_launch(gpumat_stream *stream, const char *instance, const char *kernel_name,
                             gpumat_shape extent, gpumat_args args)
{
    return launch(stream, instance, false, kernel_name, extent, args);
}

bool builtin_can_tailor(const gpumat_runtime *runtime, int64_t element_count)
{
    const runtime_settings *settings = &runtime->settings;
    if (!runtime->info->has_compiler) return false;
    if (settings->tailor != GPUMAT_UNSET) return settings->tailor == GPUMAT_ON;
    return element_count >= FEWEST_TAILORED_ELEMENTS && !runtime->target.is_cpu &&
           !settings->general_only;
}

gpumat_status builtin_launch_tailored(gpumat_stream *stream, const char *kernel_name,
                                      gpumat_shape extent, gpumat_args args, const char *format,
                                      ...)
{
    char instance[MAX_INSTANCE_BYTES];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(instance, sizeof instance, format, values);
    va_end(values);
    return launch(stream, instance, true, kernel_name, extent, args);
}
