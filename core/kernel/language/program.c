#include "base/protect.h"
#include "kernel/language/emit.h"

#include "base/checked.h"
#include "base/error.h"
#include "kernel/language/preprocess.h"
#include "runtime/fault.h"

#include <stddef.h>
#include <stdlib.h>

/* The macros that say how the program is run, and so outlive preprocessing. */
static const struct {
    const char *name;
    size_t flag_at;
} switches[] = {{"GM_REVERSE_LANES", offsetof(kernel_program, reverses_lanes)},
                {"GM_SCALAR", offsetof(kernel_program, stays_scalar)},
                {"GM_FORCE_VECTOR", offsetof(kernel_program, forces_vectors)}};

static bool read_program(kernel_program *program, const char *source,
                         const gpumat_module_options *options)
{
    if (!gk_preprocess(&program->pool, source, options, &program->tokens)) return false;
    for (size_t i = 0; i < GPUMAT_LENGTH(switches); i++) {
        const gk_name *name = gk_find(&program->pool, switches[i].name, strlen(switches[i].name));
        *((bool *)program + switches[i].flag_at) = name && name->macro;
    }
    for (size_t i = 0; i < program->tokens.count; i++)
        program->tokens.items[i].name->is_used = true;
    return gk_parse(program) && gk_make_signatures(program) &&
           (!program->warnings.failed || gk_no_memory());
}

typedef struct read_call {
    kernel_program *program;
    const char *source;
    const gpumat_module_options *options;
} read_call;

static gpumat_status read_for(void *context)
{
    const read_call *call = context;
    const bool is_read = read_program(call->program, call->source, call->options);
    return is_read ? GPUMAT_OK : error_slot()->status;
}

gpumat_status program_read(const char *source, const gpumat_module_options *options,
                           kernel_program **out_program)
{
    static const gpumat_module_options no_options;
    kernel_program *program = calloc(1, sizeof *program);
    *out_program = NULL;
    if (!program) return fail_with(GPUMAT_NO_MEMORY, "no host memory for a program");
    read_call call = {program, source, options ? options : &no_options};
    const gpumat_status status = protected_call(read_for, &call);
    if (status == GPUMAT_OK)
        *out_program = program;
    else
        program_destroy(program);
    return status;
}

void program_destroy(kernel_program *program)
{
    if (!program) return;
    free(program->tokens.items);
    text_free(&program->warnings);
    text_free(&program->sites);
    gk_pool_free(&program->pool);
    free(program);
}

const kernel_signature *program_kernels(const kernel_program *program, size_t *out_count)
{
    *out_count = program->kernel_count;
    return program->signatures;
}

const text_buffer *program_warnings(const kernel_program *program)
{
    return &program->warnings;
}

gpumat_status program_flatten(const kernel_program *program, text_buffer *source)
{
    gk_emitter e = {.program = program, .text = source};
    for (size_t i = 0; i < GPUMAT_LENGTH(switches); i++)
        if (*((const bool *)program + switches[i].flag_at))
            text_format(source, "%s#define %s", source->length ? "\n" : "", switches[i].name);
    gk_emit_tokens(&e);
    return text_check(source);
}

gpumat_status program_included_files(const kernel_program *program, text_buffer *paths)
{
    text_append_text(paths, &program->pool.included_files);
    return text_check(paths);
}

view_specialisation program_useful_level(const kernel_program *program, const gpumat_target *target,
                                         view_specialisation allowed)
{
    if (program->ranks_seen >> 1 == 0) return GPUMAT_ANY_VIEWS;
    const bool widens = target->execution == GPUMAT_EXECUTION_GRID &&
                        (program->wide_ranks_seen || program->copied_ranks ||
                         (!target->is_cpu && program->has_wide_elements));
    return allowed > GPUMAT_UNIT_VIEWS && !widens ? GPUMAT_UNIT_VIEWS : allowed;
}

static gpumat_status check_limit(const kernel_signature *kernel, const char *what, uint64_t needed,
                                 uint64_t limit)
{
    if (needed <= limit) return GPUMAT_OK;
    return fail_with(GPUMAT_UNSUPPORTED,
                     "kernel '%s' needs %llu %s, and the device's limit is %llu", kernel->name,
                     (unsigned long long)needed, what, (unsigned long long)limit);
}

static gpumat_status check_limits(const kernel_signature *kernel, const gpumat_target *target,
                                  kernel_variant variant)
{
    const bool is_checked = variant.checked;
    const uint64_t argument_bytes = kernel->block_bytes + 8 * (kernel->view_count + is_checked);
    GPUMAT_TRY(
        check_limit(kernel, "lanes", group_threads(kernel, variant.threads), target->max_lanes));
    GPUMAT_TRY(check_limit(kernel, "bytes of shared memory", kernel->shared_bytes,
                           target->max_shared_bytes));
    GPUMAT_TRY(
        check_limit(kernel, "bytes for its private variables",
                    kernel_private_bytes(kernel, target, kernel->is_group ? kernel->lanes : 1),
                    private_limit(target)));
    GPUMAT_TRY(check_limit(kernel, "bytes for its parameters", argument_bytes,
                           target->max_argument_bytes));
    for (uint32_t i = 0; is_checked && i < kernel->slot_count; i++)
        GPUMAT_TRY(check_limit(kernel, "bytes for an element whose index is checked",
                               kernel->slots[i].item_bytes, GPUMAT_FAULT_SPARE_BYTES));
    return GPUMAT_OK;
}

gpumat_status program_check(const kernel_program *program, const gpumat_target *target,
                            kernel_variant variant)
{
    const gk_token *f64 = program->first_f64;
    if (f64 && !target->has_f64)
        return fail_with(GPUMAT_UNSUPPORTED, "%s:%d: this needs f64, which the device lacks%s",
                         f64->file, f64->line,
                         f64->kind == GK_NUMBER ? "; a float literal ends in f" : "");
    for (size_t i = 0; i < program->kernel_count; i++)
        GPUMAT_TRY(check_limits(&program->signatures[i], target, variant));
    return GPUMAT_OK;
}

typedef struct emit_call {
    gk_emitter emitter;
    text_buffer *explanation;
} emit_call;

static gpumat_status emit(void *context)
{
    const emit_call *call = context;
    gk_emitter e = call->emitter;
    const kernel_program *program = e.program;
    vec_program vectors = {0};
    e.text->failed |= !vec_vectorise(program, e.target, e.variant, &vectors);
    for (size_t i = 0; call->explanation && i < vectors.count; i++)
        text_append_text(call->explanation, &vectors.units[i].explanation);

    e.vectors = &vectors;
    gk_emit_preludes(&e);
    gk_emit_ranks(&e);
    gk_emit_copies(&e);
    gk_emit_tokens(&e);
    const kernel_signature *signature = program->signatures;
    for (const gk_function *kernel = program->kernels; kernel; kernel = kernel->next_kernel) {
        if (!e.variant.sole_kernel || e.variant.sole_kernel == signature)
            gk_emit_entry(&e, kernel, signature);
        signature++;
    }
    vec_program_free(&vectors);
    return text_check(e.text);
}

gpumat_status program_emit(const kernel_program *program, const gpumat_target *target,
                           kernel_variant variant, text_buffer *source, text_buffer *explanation)
{
    GPUMAT_TRY(program_check(program, target, variant));
    const gk_emitter emitter = {
        .program = program, .target = target, .variant = variant, .text = source};
    return protected_call(emit, &(emit_call){emitter, explanation});
}
