/* Making a module's variants, each when it is first needed. */
#include "kernel/code.h"
#include "kernel/module.h"
#include "kernel/tile_proof.h"
#include "runtime/slots.h"

#include <stdlib.h>
#include <string.h>

static short_text describe_variant(const gpumat_module *module, kernel_variant variant)
{
    static const char *const levels[] = {[GPUMAT_ANY_VIEWS] = "any views",
                                         [GPUMAT_UNIT_VIEWS] = "unit strides",
                                         [GPUMAT_ALIGNED_VIEWS] = "aligned rows"};
    short_text phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.120s%s%.40s (%s%s)", module->title,
                   variant.sole_kernel ? ": " : "",
                   variant.sole_kernel ? variant.sole_kernel->name : "", levels[variant.views],
                   variant.checked ? ", checked" : "");
    return phrase;
}

/* Loads the pack's most specialised code that assumes no more than code->views, and lowers that to
 * match. If the driver refuses it, the module's advice says why. */
static bool load_packed(gpumat_module *module, kernel_variant variant, kernel_code *code)
{
    const short_text title = describe_variant(module, variant);
    const code_request request = {.title = title.text, .flags = module->flags};
    for (int level = (int)code->views; level >= 0 && !code->threads; level--) {
        const gpumat_binary *binary = &module->packed[level];
        if (!binary->data) continue;
        if (code_load(module->resource.runtime, &request, binary, "a pack", &code->handle) !=
            GPUMAT_OK) {
            error_prefix("the pack's code would not load: ");
            free(module->advice);
            module->advice = strdup(gpumat_last_error()->message);
            return false;
        }
        code->views = (view_specialisation)level;
        return true;
    }
    return false;
}

static gpumat_status load_source(gpumat_module *module, kernel_variant variant, kernel_code *code)
{
    gpumat_runtime *runtime = module->resource.runtime;
    text_buffer source = {0}, explanation = {0};
    gpumat_status status =
        program_emit(module->program, &runtime->target, variant, &source, &explanation);
    if (status == GPUMAT_OK) status = text_check(&explanation);
    if (runtime->target.vector_lanes)
        log_each_line(&runtime->settings.logger, GPUMAT_LOG_DEBUG, "kernel", &explanation);
    text_free(&explanation);

    const short_text title = describe_variant(module, variant);
    const code_request request = {title.text, source.data, module->flags, true};
    if (status == GPUMAT_OK) status = code_build(runtime, &request, &code->handle);
    text_free(&source);
    return status;
}

/* Leaves no code loaded if its tiles are found wrong. */
static gpumat_status vet_tiles(gpumat_runtime *runtime, uint32_t dtypes,
                               const gpumat_binary *packed, kernel_code *code, bool *out_is_right)
{
    const gpumat_status status = tiles_prove(runtime, code->handle, dtypes, packed, out_is_right);
    if (status != GPUMAT_OK || !*out_is_right)
        runtime->backend.unload(runtime->opened.device, code->handle);
    return status;
}

/* From the pack or the source, and with plain loops where the device's own tiles will not do. */
static gpumat_status load_trusted(gpumat_module *module, kernel_variant variant, kernel_code *code)
{
    gpumat_runtime *runtime = module->resource.runtime;
    const bool is_packed = !variant.checked && load_packed(module, variant, code);
    gpumat_status status = is_packed ? GPUMAT_OK : load_source(module, variant, code);
    if (variant_falls_back(&variant, &runtime->target, status, &runtime->settings.logger))
        status = load_source(module, variant, code);

    const uint32_t dtypes = program_native_tiles(module->program, &runtime->target, variant);
    if (!dtypes || (status != GPUMAT_OK && status != GPUMAT_COMPILE_FAILED)) return status;
    if (status == GPUMAT_OK) {
        bool is_right = false;
        const gpumat_binary *packed = is_packed ? &module->packed[code->views] : NULL;
        GPUMAT_TRY(vet_tiles(runtime, dtypes, packed, code, &is_right));
        if (is_right) return GPUMAT_OK;
    } else {
        log_message(&runtime->settings.logger, GPUMAT_LOG_WARNING, "kernel",
                    "trying again with tiles in plain loops, after: %s",
                    gpumat_last_error()->message);
    }
    variant.has_plain_tiles = true;
    code->views = variant.views;
    return load_source(module, variant, code);
}

static gpumat_status load_variant(gpumat_module *module, const kernel_signature *sole_kernel,
                                  kernel_code *code)
{
    const gpumat_runtime *runtime = module->resource.runtime;
    const kernel_variant variant = {.views = code->views,
                                    .checked = runtime->settings.check,
                                    .flags = module->flags,
                                    .sole_kernel = sole_kernel,
                                    .threads = code->threads};
    GPUMAT_TRY(program_check(module->program, &runtime->target, variant));
    const gpumat_status status = load_trusted(module, variant, code);
    if (status == GPUMAT_UNAVAILABLE && variant.checked)
        error_append("; bounds checking (GPUMAT_CHECK) always needs the compiler");
    else if (status == GPUMAT_UNAVAILABLE && module->advice)
        error_append("; %s", module->advice);
    return status;
}

static gpumat_status make_variant(gpumat_module *module, const kernel_signature *sole_kernel,
                                  view_specialisation level, uint32_t threads,
                                  kernel_code **out_code)
{
    gpumat_runtime *runtime = module->resource.runtime;
    size_t count = 0;
    const kernel_signature *signatures = program_kernels(module->program, &count);
    kernel_code *code = calloc(1, sizeof *code + count * sizeof code->functions[0]);
    if (!code)
        return fail_with(GPUMAT_NO_MEMORY, "no host memory for the code of %s", module->title);
    code->views = level;
    code->threads = threads;

    gpumat_status status = load_variant(module, sole_kernel, code);
    if (status != GPUMAT_OK) goto fail;
    for (size_t i = 0; i < count && status == GPUMAT_OK; i++)
        if (!sole_kernel || sole_kernel == &signatures[i])
            status = call_find_function(runtime, code->handle, signatures[i].entry_name,
                                        &code->functions[i].handle, &code->functions[i].max_lanes);
    if (status == GPUMAT_OK) {
        *out_code = code;
        return GPUMAT_OK;
    }
    runtime->backend.unload(runtime->opened.device, code->handle);
fail:
    free(code);
    return status;
}

/* The threads that a group must make do with, or 0 if it has enough. With no code yet, this goes by
 * the device's limit. A kernel's own may be lower, as its registers decide. */
static uint32_t find_shortage(const gpumat_module *module, const kernel_code *code)
{
    const gpumat_target *target = &module->resource.runtime->target;
    if (!module->takes_turns || target->execution != GPUMAT_EXECUTION_GRID) return 0;
    size_t count = 0;
    const kernel_signature *kernels = program_kernels(module->program, &count);
    uint32_t fewest = 0;
    for (size_t i = 0; i < count; i++) {
        if (code && !code->functions[i].handle) continue;
        const uint32_t limit = code ? code->functions[i].max_lanes : target->max_lanes;
        if (group_threads(&kernels[i], code ? code->threads : 0) > limit &&
            (!fewest || limit < fewest))
            fewest = limit;
    }
    return fewest ? 1U << (31 - __builtin_clz(fewest)) : 0;
}

static gpumat_status make_fitting_variant(gpumat_module *module,
                                          const kernel_signature *sole_kernel,
                                          view_specialisation level, kernel_code **out_code)
{
    const gpumat_runtime *runtime = module->resource.runtime;
    for (uint32_t threads = find_shortage(module, NULL);;) {
        kernel_code *code = NULL;
        GPUMAT_TRY(make_variant(module, sole_kernel, level, threads, &code));
        threads = find_shortage(module, code);
        if (!threads) return *out_code = code, GPUMAT_OK;
        runtime->backend.unload(runtime->opened.device, code->handle);
        free(code);
    }
}

gpumat_status module_code(gpumat_module *module, gpumat_kernel *kernel, view_specialisation allowed,
                          const kernel_code **out_code)
{
    gpumat_runtime *runtime = module->resource.runtime;
    const view_specialisation level =
        runtime->settings.general_only ? GPUMAT_ANY_VIEWS : module->useful[allowed];
    const bool is_apart = module->compiles_kernels_apart;
    kernel_code *_Atomic *slot = &(is_apart ? kernel->variants : module->variants)[level];
    *out_code = atomic_load_explicit(slot, memory_order_acquire);
    if (*out_code) return GPUMAT_OK;

    pthread_mutex_lock(&runtime->compile_lock);
    kernel_code *code = atomic_load(slot);
    const gpumat_status status =
        code ? GPUMAT_OK
             : make_fitting_variant(module, is_apart ? kernel->signature : NULL, level, &code);
    atomic_store(slot, code);
    pthread_mutex_unlock(&runtime->compile_lock);
    *out_code = code;
    return status;
}
