/* The preludes, cut down to the parts that a program needs. types.gk says how parts are marked. */
#include "kernel/language/emit.h"

#include "base/checked.h"
#include "kernel/language/preprocess.h"
#include "runtime/fault.h"

#include <ctype.h>
#include <stdlib.h>

static const char part_mark[] = "\n//@";

typedef struct part {
    const char *text;
    size_t length;
    const char *file; /* on the first part of each prelude */
    bool is_kept;
} part;

typedef struct part_list {
    part *items;
    size_t count, capacity;
} part_list;

static bool split(part_list *parts, const char *file, const char *text)
{
    for (; text; file = NULL) {
        part *items = grow_list(parts->items, parts->count, &parts->capacity, sizeof *items);
        if (!items) return false;
        parts->items = items;
        const char *next = text[0] ? strstr(text + 1, part_mark) : NULL;
        items[parts->count++] =
            (part){text, next ? (size_t)(next - text) : strlen(text), file, false};
        text = next;
    }
    return true;
}

/* The words that some text holds, with a space before each. Few are distinct, so
 * searching these is much quicker than searching the text. */
typedef struct mentions {
    gk_pool seen;
    text_buffer names;
} mentions;

static void add_mentions(mentions *m, const char *text, const char *end)
{
    for (const char *word = text; text <= end; text++) {
        if (text < end && (isalnum((unsigned char)*text) || *text == '_')) continue;
        const size_t length = (size_t)(text - word);
        if (length > 0 && !gk_find(&m->seen, word, length)) {
            m->names.failed |= !gk_intern(&m->seen, word, length);
            text_append_bytes(&m->names, " ", 1);
            text_append_bytes(&m->names, word, length);
        }
        word = text + 1;
    }
}

static bool is_needed(const gk_emitter *e, const part *candidate, const mentions *m)
{
    if (candidate->file) return true;
    for (const char *word = candidate->text + strlen(part_mark); *word == ' ';) {
        const size_t length = strcspn(++word, " \n");
        const gk_name *name = gk_find(&e->program->pool, word, length);
        if (name && name->is_used) return true;
        if (m->names.data && memmem(m->names.data, m->names.length, word, length)) return true;
        word += length;
    }
    return false;
}

static void keep_needed(const gk_emitter *e, part_list *parts, const text_buffer *generated)
{
    mentions m = {0};
    if (generated->data) add_mentions(&m, generated->data, generated->data + generated->length);
    for (size_t i = parts->count; i-- > 0;) {
        part *p = &parts->items[i];
        p->is_kept = is_needed(e, p, &m);
        /* Its own heading does not count. */
        const char *text = p->length ? memchr(p->text + 1, '\n', p->length - 1) : NULL;
        if (p->is_kept && text) add_mentions(&m, text, p->text + p->length);
    }
    e->text->failed |= m.names.failed || generated->failed;
    text_free(&m.names);
    gk_pool_free(&m.seen);
}

static uint32_t most_views(const kernel_program *program)
{
    uint32_t most = 0;
    for (size_t i = 0; i < program->kernel_count; i++)
        if (program->signatures[i].view_count > most) most = program->signatures[i].view_count;
    return most;
}

static void emit_settings(gk_emitter *e)
{
    const uint32_t flags = e->variant.flags;
    const struct {
        const char *name;
        uint32_t value;
    } settings[] = {
        {"HAS_F64", e->target->has_f64},
        {"IS_CPU", e->target->is_cpu},
        {"CHECKED", e->variant.checked},
        {"UNIT_VIEWS", e->variant.views >= GPUMAT_UNIT_VIEWS},
        /* 32 bits save a GPU registers, but hide from a CPU's vectoriser that a loop is linear. */
        {"NARROW_OFFSETS", e->variant.views >= GPUMAT_UNIT_VIEWS && !e->target->is_cpu},
        {"ALIGNED_VIEWS", e->variant.views >= GPUMAT_ALIGNED_VIEWS},
        {"CONTRACT", (flags & (GPUMAT_COMPILE_CONTRACT | GPUMAT_COMPILE_FAST_MATH)) != 0},
        {"FAST_MATH", (flags & GPUMAT_COMPILE_FAST_MATH) != 0},
        {"DEBUG", (flags & GPUMAT_COMPILE_DEBUG) != 0},
        {"REVERSED", e->program->reverses_lanes},
        {"MOST_LANES", e->program->most_lanes},
        {"MOST_VIEWS", most_views(e->program)},
        {"SPLIT_LANES", e->vectors->split_lanes},
        {"THREADS", e->variant.threads},
        {"SPARE_BYTES", GPUMAT_FAULT_SPARE_BYTES},
    };
    for (size_t i = 0; i < GPUMAT_LENGTH(settings); i++)
        text_format(e->text, "#define GM_%s %u\n", settings[i].name, settings[i].value);
}

/* gm_exp_f32 and its like, which give a call's arguments their type. */
static void write_libm_uses(const kernel_program *program, text_buffer *text)
{
    for (const gk_libm_use *use = program->libm_uses; use; use = use->next) {
        const char *type = use->type->spelling;
        const bool has_two = use->argument_count == 2;
        text_format(text, "GM_FUNC %s gm_%s_%s(%s x%s%s%s) { return GM_MATH_F%d(%s)(x%s); }\n",
                    type, use->name, gpumat_dtype_name(use->type->dtype), type, has_two ? ", " : "",
                    has_two ? type : "", has_two ? " y" : "", 8 * (int)use->type->bytes, use->name,
                    has_two ? ", y" : "");
    }
}

void gk_emit_preludes(gk_emitter *e)
{
    text_buffer generated = {0};
    write_libm_uses(e->program, &generated);
    const size_t libm_bytes = generated.length;
    for (size_t i = 0; i < e->vectors->count; i++)
        text_append_text(&generated, &e->vectors->units[i].code);
    const bool is_grid = e->target->execution == GPUMAT_EXECUTION_GRID;
    const char *const execution = is_grid ? "grid.gk" : "range.gk";
    const char *const collectives = !is_grid             ? "range_collectives.gk"
                                    : e->variant.threads ? "turn_collectives.gk"
                                                         : "grid_collectives.gk";
    const char *const files[] = {"types.gk", NULL,        "common.gk", "math.gk",
                                 execution,  collectives, "vector.gk"};

    part_list parts = {0};
    for (size_t i = 0; i < GPUMAT_LENGTH(files); i++)
        if (!split(&parts, files[i] ? files[i] : "prelude.gk",
                   files[i] ? gk_prelude_text(files[i]) : e->target->prelude))
            e->text->failed = true;
    if (e->program->uses_tiles) {
        e->text->failed |= !split(&parts, "tiles.gk", gk_prelude_text("tiles.gk"));
        gk_emit_tile_settings(e);
    }
    keep_needed(e, &parts, &generated);

    emit_settings(e);
    const char *file = "";
    int32_t line = 1;
    for (size_t i = 0; i < parts.count; i++) {
        const part *p = &parts.items[i];
        if (p->file) file = p->file, line = 1;
        if (p->is_kept) {
            text_format(e->text, "\n#line %d \"<gpumat>/%s\"\n", line, file);
            text_append_bytes(e->text, p->text, p->length);
        }
        for (size_t k = 0; k < p->length; k++) line += p->text[k] == '\n';
    }
    text_append(e->text, "\n#line 1 \"<gpumat>/views\"\n");
    if (libm_bytes > 0) text_append_bytes(e->text, generated.data, libm_bytes);
    text_free(&generated);
    free(parts.items);
}
