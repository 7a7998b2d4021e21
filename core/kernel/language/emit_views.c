/* Views: a struct for each element type and rank, and macros for each rank. */
#include "kernel/language/emit.h"

/* Appends a pattern for each of the first `count` axes, with the axis in place of each '@'. */
static void repeat(text_buffer *text, int32_t count, const char *pattern)
{
    for (int32_t axis = 0; axis < count; axis++) {
        const char digit = (char)('0' + axis);
        for (const char *c = pattern; *c; c++) text_append_bytes(text, *c == '@' ? &digit : c, 1);
    }
}

/* A CPU's compiler is given the row first, or LLVM does not fold a stencil's constant offsets into
 * its loads. A GPU's is given one sum, which may be of 32 bits. */
static void emit_at(const gk_emitter *e, int32_t rank)
{
    const bool is_unit = rank > 0 && e->variant.views >= GPUMAT_UNIT_VIEWS;
    const bool is_by_row = is_unit && e->target->is_cpu;
    text_format(e->text, "#define gm_at%d(v", rank);
    repeat(e->text, rank, ", i@");
    const bool is_aligned = rank > 0 && e->variant.views >= GPUMAT_ALIGNED_VIEWS &&
                            e->program->has_wide_elements && !e->target->is_cpu;
    text_append(e->text, is_aligned ? ") GM_ALIGNED(v, " : ") ");
    text_append(e->text, is_by_row ? "((v).gm_data" : "(v).gm_data[0");
    repeat(e->text, rank - is_unit, " + (gm_offset)(i@) * (gm_offset)(v).gm_shape.stride[@]");
    if (is_by_row) text_append(e->text, ")[0");
    if (is_unit) text_format(e->text, " + (gm_offset)(i%d)", rank - 1);
    text_append(e->text, is_aligned ? "])\n" : "]\n");
}

static void emit_checked_at(const gk_emitter *e, int32_t rank)
{
    text_buffer *text = e->text;
    text_format(text,
                "GM_FUNC GM_GLOBAL char *gm_locate%d(GM_GLOBAL char *data, int64_t "
                "item_bytes, gm_shape%d shape",
                rank, rank);
    repeat(text, rank, ", int64_t i@");
    text_append(text, ", int line) { const int64_t index[] = {");
    repeat(text, rank, "i@, ");
    text_format(text,
                "0}; return gm_locate(data, item_bytes, shape.guard, %d, shape.extent, "
                "shape.stride, index, line); }\n#define gm_at%d(v",
                rank, rank);
    repeat(text, rank, ", i@");
    text_format(text,
                ") (*(GM_TYPEOF((v).gm_data))gm_locate%d((GM_GLOBAL char *)(v).gm_data, "
                "sizeof *(v).gm_data, (v).gm_shape",
                rank);
    repeat(text, rank, ", i@");
    text_append(text, ", __LINE__))\n");
}

/* The indices and the private array are each evaluated once. */
static void emit_wide(const gk_emitter *e, int32_t rank, bool loads)
{
    text_buffer *text = e->text;
    text_format(text, "#define gm_%s_%d(count, how, items, v", loads ? "load" : "store", rank);
    repeat(text, rank, ", i@");
    text_append(text, ") do { GM_TYPEOF(&(items)[0]) const gm_items = &(items)[0];");
    repeat(text, rank, " const int64_t gm_i@ = (i@);");
    if (e->variant.checked) {
        text_format(text, " GM_TIMES(count) %sgm_at%d(v", loads ? "gm_items[gm_k] = " : "", rank);
        repeat(text, rank, ", gm_i@");
        text_format(text, " + gm_k)%s;", loads ? "" : " = gm_items[gm_k]");
    } else {
        text_format(text, " GM_TYPEOF((v).gm_data) const gm_row = &gm_at%d(v", rank);
        repeat(text, rank - 1, ", gm_i@");
        text_format(text, ", 0); GM_%s(count, how, gm_items, v, gm_row, gm_i%d);",
                    loads ? "LOAD" : "STORE", rank - 1);
    }
    text_append(text, " } while (0)\n");
}

void gk_emit_ranks(gk_emitter *e)
{
    for (int32_t rank = 0; rank <= GPUMAT_MAX_RANK; rank++) {
        if (!(e->program->ranks_seen >> rank & 1)) continue;
        const int32_t room = rank > 0 ? rank : 1;
        text_format(e->text, "typedef struct { int64_t extent[%d], stride[%d];%s } gm_shape%d;\n",
                    room, room, e->variant.checked ? " gm_guard guard;" : "", rank);
        if (e->variant.checked)
            emit_checked_at(e, rank);
        else
            emit_at(e, rank);
        if (!(e->program->wide_ranks_seen >> rank & 1)) continue;
        emit_wide(e, rank, true);
        emit_wide(e, rank, false);
    }
}

void gk_emit_view_struct(gk_emitter *e, const gk_view_struct *view)
{
    text_format(e->text, " typedef struct { GM_GLOBAL %s *gm_data; GM_SHAPE(gm_shape%d); } %s; ",
                view->element->spelling, view->rank, view->name);
}
