#include "base/settings.h"

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool list_next(const char **list, char separator, const char **out_item, size_t *out_length)
{
    const char *begin = *list;
    if (!begin) return false;
    const char *end = strchrnul(begin, separator);
    *list = *end ? end + 1 : NULL;

    while (begin < end && is_space(*begin)) begin++;
    while (begin < end && is_space(end[-1])) end--;
    *out_item = begin;
    *out_length = (size_t)(end - begin);
    return true;
}

/* Not strncasecmp, which follows the locale: in Turkish, "HIP" is not "hip". */
bool word_is(const char *text, size_t length, const char *word)
{
    for (size_t i = 0; i < length; i++)
        if (word[i] != (text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]))
            return false;
    return word[length] == '\0';
}

/* NULL when unset or blank, and in a set-user-ID program, whose caller may not choose its code. */
static const char *variable(const gpumat_runtime_options *options, const char *name)
{
    const char *value = options->ignore_environment ? NULL : secure_getenv(name);
    return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

/* Whether the text, less its surrounding spaces and its case, is one of the comma list's words. */
static bool is_one_of(const char *text, const char *words)
{
    const char *value = NULL, *word = NULL;
    size_t length = 0, word_length = 0;
    list_next(&text, '\0', &value, &length);
    while (list_next(&words, ',', &word, &word_length)) {
        char alone[16];
        copy_string(alone, word_length + 1, word);
        if (word_is(value, length, alone)) return true;
    }
    return false;
}

static gpumat_status read_choice(const gpumat_runtime_options *options, const char *name,
                                 const char *on_words, const char *off_words, gpumat_switch given,
                                 bool *out_on)
{
    const char *text = given == GPUMAT_UNSET ? variable(options, name) : NULL;
    *out_on = text ? is_one_of(text, on_words) : given == GPUMAT_ON;
    if (!text || *out_on || is_one_of(text, off_words)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s is '%s', but must be one of: %s, %s", name, text, on_words,
                     off_words);
}

static gpumat_status read_switch(const gpumat_runtime_options *options, const char *name,
                                 gpumat_switch given, bool *out_on)
{
    return read_choice(options, name, "1, true, yes, on", "0, false, no, off", given, out_on);
}

static gpumat_status read_tailor(const gpumat_runtime_options *options, gpumat_switch *out_tailor)
{
    bool is_on;
    GPUMAT_TRY(read_switch(options, "GPUMAT_TAILOR", options->tailor, &is_on));
    const bool is_set = options->tailor != GPUMAT_UNSET || variable(options, "GPUMAT_TAILOR");
    *out_tailor = is_on ? GPUMAT_ON : is_set ? GPUMAT_OFF : GPUMAT_UNSET;
    return GPUMAT_OK;
}

/* Leaves *number alone if the variable is unset. */
static gpumat_status read_number(const gpumat_runtime_options *options, const char *name,
                                 int32_t most, int32_t *number)
{
    const char *text = variable(options, name);
    if (!text) return GPUMAT_OK;
    char *end = NULL;
    const long long value = strtoll(text, &end, 10);
    if (end == text || !is_one_of(end, "") || value < 0 || value > most)
        return fail_with(GPUMAT_INVALID, "%s is '%s', but must be a whole number from 0 to %d",
                         name, text, most);
    *number = (int32_t)value;
    return GPUMAT_OK;
}

static gpumat_status read_string(const gpumat_runtime_options *options, const char *name,
                                 const char *given, char **out_string)
{
    const char *text = given && *given ? given : variable(options, name);
    if (!text) return GPUMAT_OK;
    *out_string = strdup(text);
    return *out_string ? GPUMAT_OK : fail_with(GPUMAT_NO_MEMORY, "no host memory for %s", name);
}

static gpumat_status read_logger(const gpumat_runtime_options *options, log_sink *logger)
{
    *logger = (log_sink){options->log_level, options->log_handler, options->log_user};
    if (logger->level != GPUMAT_LOG_DEFAULT) return GPUMAT_OK;

    const char *text = variable(options, "GPUMAT_LOG");
    if (!text) {
        logger->level = logger->handler ? GPUMAT_LOG_INFO : GPUMAT_LOG_OFF;
        return GPUMAT_OK;
    }
    for (logger->level = GPUMAT_LOG_DEBUG; logger->level >= GPUMAT_LOG_OFF; logger->level--)
        if (is_one_of(text, log_level_name(logger->level))) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "GPUMAT_LOG is '%s', but must be one of: off, error, warning, info, debug",
                     text);
}

static gpumat_status read_cache_dir(const gpumat_runtime_options *options, char **out_dir)
{
    GPUMAT_TRY(read_string(options, "GPUMAT_CACHE_DIR", options->cache_dir, out_dir));
    if (*out_dir) {
        if (strcmp(*out_dir, "off") != 0) return GPUMAT_OK;
        free(*out_dir);
        *out_dir = NULL;
        return GPUMAT_OK;
    }

    /* These say where the user's files are; ignore_environment is about gpumat's own variables. */
    const char *cache_home = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    text_buffer dir = {0};
    if (cache_home && *cache_home == '/')
        text_format(&dir, "%s/gpumat", cache_home);
    else if (home && *home == '/')
        text_format(&dir, "%s/.cache/gpumat", home);
    *out_dir = dir.data;
    return dir.failed ? text_check(&dir) : GPUMAT_OK;
}

static gpumat_status read_device_choice(const gpumat_runtime_options *options,
                                        runtime_settings *settings)
{
    settings->require_f64 = options->require_f64;
    settings->require_memory_bytes = options->require_memory_bytes;
    settings->device = options->has_device ? options->device : -1;
    if (!options->has_device)
        GPUMAT_TRY(read_number(options, "GPUMAT_DEVICE", INT32_MAX, &settings->device));
    else if (options->device < 0)
        return fail_with(GPUMAT_INVALID, "runtime: device %d is negative", options->device);

    GPUMAT_TRY(read_string(options, "GPUMAT_BACKEND", options->backend, &settings->backend));
    GPUMAT_TRY(
        read_string(options, "GPUMAT_PLUGIN_PATH", options->plugin_path, &settings->plugin_path));
    return read_switch(options, "GPUMAT_REQUIRE_GPU", options->require_gpu, &settings->require_gpu);
}

gpumat_status settings_read(const gpumat_runtime_options *given, runtime_settings *settings)
{
    *settings = (runtime_settings){0};
    gpumat_runtime_options options;
    GPUMAT_TRY(options_read("runtime", given, &options, sizeof options));
    if (options.threads > MAX_THREADS)
        return fail_with(GPUMAT_INVALID, "runtime: %u threads is more than the limit of %d",
                         options.threads, MAX_THREADS);

    int32_t threads = (int32_t)options.threads;
    if (threads == 0) GPUMAT_TRY(read_number(&options, "GPUMAT_THREADS", MAX_THREADS, &threads));
    GPUMAT_TRY(read_device_choice(&options, settings));
    GPUMAT_TRY(read_choice(&options, "GPUMAT_ROUTE", "portable", "auto", options.portable_only,
                           &settings->portable_only));
    GPUMAT_TRY(read_switch(&options, "GPUMAT_CHECK", options.check, &settings->check));
    GPUMAT_TRY(read_switch(&options, "GPUMAT_GENERAL_ONLY", options.general_only,
                           &settings->general_only));
    GPUMAT_TRY(read_tailor(&options, &settings->tailor));
    GPUMAT_TRY(read_switch(&options, "GPUMAT_BLOCKING", options.blocking, &settings->blocking));
    GPUMAT_TRY(read_string(&options, "GPUMAT_CC", options.c_compiler, &settings->c_compiler));
    GPUMAT_TRY(read_string(&options, "GPUMAT_TRACE", options.trace_path, &settings->trace_path));
    GPUMAT_TRY(read_cache_dir(&options, &settings->cache_dir));
    GPUMAT_TRY(read_logger(&options, &settings->logger));

    settings->for_plugin = (gpumat_backend_settings){
        .size_bytes = sizeof settings->for_plugin,
        .threads = (uint32_t)threads,
        .c_compiler = settings->c_compiler,
        .native_context = options.native_context,
        .log = log_forward,
        .log_user = &settings->logger,
    };
    return GPUMAT_OK;
}

void settings_free(runtime_settings *settings)
{
    free(settings->backend);
    free(settings->plugin_path);
    free(settings->c_compiler);
    free(settings->cache_dir);
    free(settings->trace_path);
}
