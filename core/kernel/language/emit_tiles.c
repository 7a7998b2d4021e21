/* Which form tiles take in a variant, and the macros behind gm_copy16. */
#include "kernel/language/emit.h"

enum { TILE_LANES = 64 };

/* All of a program's tiles share a layout, so one type that the device lacks leaves them all to
 * plain loops. A program that only copies, or only asks for places, counts as one of f16. */
uint32_t program_native_tiles(const kernel_program *program, const gpumat_target *target,
                              kernel_variant variant)
{
    const uint32_t dtypes = program->tile_dtypes ? program->tile_dtypes : 1U << GPUMAT_F16;
    if (variant.has_plain_tiles || variant.threads % TILE_LANES != 0 ||
        dtypes & ~target->tile_dtypes)
        return 0;
    const kernel_signature *signature = program->signatures;
    for (const gk_function *kernel = program->kernels; kernel; kernel = kernel->next_kernel) {
        const bool is_emitted = !variant.sole_kernel || variant.sole_kernel == signature;
        if (is_emitted && kernel->facts & (GK_HAS_TILES | GK_COPIES_TO_SHARED)) return dtypes;
        signature++;
    }
    return 0;
}

void gk_emit_tile_settings(gk_emitter *e)
{
    const uint32_t used = program_native_tiles(e->program, e->target, e->variant);
    text_format(e->text,
                "#define GM_TILES %d\n#define GM_HAS_BF16_TILES %d\n"
                "#define GM_USES_F16_TILES %u\n#define GM_USES_BF16_TILES %u\n",
                used != 0, gpumat_target_has_tiles(e->target, GPUMAT_BF16), used >> GPUMAT_F16 & 1,
                used >> GPUMAT_BF16 & 1);
}

/* "gm_at2(v, gm_i0, gm_i1", with its bracket open. */
static void begin_element(text_buffer *text, int32_t rank)
{
    text_format(text, "gm_at%d(v", rank);
    for (int32_t axis = 0; axis < rank; axis++) text_format(text, ", gm_i%d", axis);
}

/* The target, the count and the indices are each evaluated once. */
static void emit_copy(const gk_emitter *e, int32_t rank)
{
    text_buffer *text = e->text;
    text_format(text, "#define gm_copy16_%d(to, count, v", rank);
    for (int32_t axis = 0; axis < rank; axis++) text_format(text, ", i%d", axis);
    text_append(text, ") do {");
    for (int32_t axis = 0; axis < rank; axis++)
        text_format(text, " const int64_t gm_i%d = (i%d);", axis, axis);
    text_append(text, " GM_BEGIN_COPY(to, count, v);");
    if (!e->variant.checked && e->target->execution == GPUMAT_EXECUTION_GRID) {
        text_format(text, " GM_TRY_WIDE_COPY(v, gm_i%d, &", rank - 1);
        begin_element(text, rank);
        text_append(text, "));");
    }
    text_append(text, " GM_COPY_EACH(");
    begin_element(text, rank);
    text_append(text, " + gm_k)); } while (0)\n");
}

void gk_emit_copies(gk_emitter *e)
{
    for (int32_t rank = 1; rank <= GPUMAT_MAX_RANK; rank++)
        if (e->program->copied_ranks >> rank & 1) emit_copy(e, rank);
}
