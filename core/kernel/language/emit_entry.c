/* A kernel's entry point: it unpacks the block into arguments, and runs the kernel on its units. */
#include "kernel/language/emit.h"

typedef struct entry {
    const gk_emitter *emitter;
    text_buffer *text;
    const gk_function *kernel;
    const kernel_signature *signature;
} entry;

/* The next slot that has a place of its own in the block: neither a struct that is flattened, nor
 * a member of one that is not. */
static uint32_t next_placed(const kernel_signature *signature, uint32_t index, uint32_t end_bytes)
{
    while (index < signature->slot_count &&
           (signature->slots[index].holds_views || signature->slots[index].at < end_bytes))
        index++;
    return index;
}

#define FOR_EACH_PLACED(signature, i)                                                              \
    for (uint32_t i = next_placed(signature, 0, 0); (i) < (signature)->slot_count;                 \
         (i) = next_placed(signature, (i) + 1,                                                     \
                           (signature)->slots[i].at + (signature)->slots[i].bytes))

/* Where the last of the parameters' members ends. */
static uint32_t used_bytes(const kernel_signature *signature)
{
    const kernel_slot *last = &signature->slots[signature->slot_count - 1];
    return last->at + last->bytes;
}

/* OpenCL lets no argument hold a bool, and an array or a struct with no name cannot be assigned.
 * Mesa's driver miscounts a block that ends in implicit padding. */
static bool travels_as_bytes(const entry *n, uint32_t index)
{
    const gk_type *type = n->kernel->slot_types[index];
    const kernel_slot *slot = &n->signature->slots[index];
    return type->holds & GK_HOLDS_BOOL || !type->spelling ||
           slot->at + slot->bytes > used_bytes(n->signature);
}

static void assert_size(const entry *n, const char *spelling, uint64_t bytes, uint32_t number)
{
    text_format(n->text, "GM_ASSERT(sizeof(%s) == %llu, gm_host_and_device_layouts_differ_%s_%u); ",
                spelling, (unsigned long long)bytes, n->signature->name, number);
}

static void emit_block(const entry *n)
{
    const kernel_signature *signature = n->signature;
    uint32_t end_bytes = sizeof(block_header);
    text_append(n->text, "typedef struct { int64_t extent[3], first_group[3];");
    FOR_EACH_PLACED(signature, i)
    {
        const kernel_slot *slot = &signature->slots[i];
        const gk_type *type = n->kernel->slot_types[i];
        if (slot->at > end_bytes)
            text_format(n->text, " uint8_t gap%u[%u];", i, slot->at - end_bytes);
        if (slot->kind == GPUMAT_SLOT_VIEW)
            text_format(n->text, " int64_t slot%u[%u];", i, slot->bytes / 8);
        else if (travels_as_bytes(n, i))
            text_format(n->text, " uint8_t slot%u[%u];", i, slot->bytes);
        else
            text_format(n->text, " %s slot%u;", type->spelling, i);
        end_bytes = slot->at + slot->bytes;
    }
    if (signature->block_bytes > end_bytes)
        text_format(n->text, " uint8_t tail[%u];", signature->block_bytes - end_bytes);
    text_format(n->text,
                " } gm_block_%s; GM_ASSERT(sizeof(gm_block_%s) == %u, "
                "gm_host_and_device_layouts_differ_%s); ",
                signature->name, signature->name, signature->block_bytes, signature->name);

    for (uint32_t i = 0; i < signature->slot_count; i++) {
        const gk_type *type = n->kernel->slot_types[i];
        if (type->kind == GK_VIEW) type = type->element;
        if (type->dtype == GPUMAT_OPAQUE && type->spelling && !(type->holds & GK_HOLDS_VIEW))
            assert_size(n, type->spelling, type->bytes, i);
    }
}

/* Up to the opening brace, and then whatever gives gm_block, gm_memoryN and gm_faults. */
static void emit_heading(const entry *n)
{
    const kernel_signature *signature = n->signature;
    const bool is_checked = n->emitter->variant.checked;
    const uint32_t threads = group_threads(signature, n->emitter->variant.threads);
    if (n->kernel->declaration.registers)
        text_format(n->text, "GM_BUDGETED_ENTRY(%u, %d) %s(", threads,
                    (int)n->kernel->declaration.registers, signature->entry_name);
    else if (signature->is_group)
        text_format(n->text, "GM_GROUP_ENTRY(%u) %s(", threads, signature->entry_name);
    else
        text_format(n->text, "GM_ENTRY %s(", signature->entry_name);

    if (n->emitter->target->execution == GPUMAT_EXECUTION_GRID) {
        text_format(n->text, "const gm_block_%s gm_block", signature->name);
        for (uint32_t i = 0; i < signature->view_count; i++)
            text_format(n->text, ", GM_GLOBAL char *gm_memory%u", i);
        text_append(n->text, is_checked ? ", GM_GLOBAL gm_fault *gm_faults) {" : ") {");
        return;
    }
    text_format(n->text,
                "void *const *gm_arguments, int64_t gm_begin, int64_t gm_end) { gm_block_%s "
                "gm_block; GM_COPY(&gm_block, gm_arguments[0], sizeof gm_block);",
                signature->name);
    for (uint32_t i = 0; i < signature->view_count; i++)
        text_format(n->text, " char *gm_memory%u = (char *)gm_arguments[%u];", i, i + 1);
    if (is_checked)
        text_format(n->text, " gm_fault *gm_faults = (gm_fault *)gm_arguments[%u];",
                    signature->view_count + 1);
}

static void unpack_view(const entry *n, uint32_t index, uint32_t memory)
{
    const kernel_slot *slot = &n->signature->slots[index];
    const char *name = slot->name;
    text_format(n->text, " gm_the_%s.gm_data = (GM_GLOBAL %s *)(gm_memory%u + gm_block.slot%u[0]);",
                name, slot->type_name, memory, index);
    text_format(n->text, " GM_TAKE_SHAPE(gm_the_%s, slot%u,", name, index);
    for (int32_t axis = 0; axis < slot->rank; axis++)
        text_format(n->text,
                    " gm_the_%s.gm_shape.extent[%d] = gm_block.slot%u[%d];"
                    " gm_the_%s.gm_shape.stride[%d] = gm_block.slot%u[%d];",
                    name, axis, index, 2 + axis, name, axis, index, 2 + slot->rank + axis);
    text_append(n->text, " )");
    if (n->emitter->variant.checked)
        text_format(n->text,
                    " gm_the_%s.gm_shape.guard.fault = gm_faults;"
                    " gm_the_%s.gm_shape.guard.spare = gm_faults->%s;"
                    " gm_the_%s.gm_shape.guard.subject = (int32_t)gm_block.slot%u[1];",
                    name, name, slot->is_writable ? "sink" : "zeros", name, index);
}

/* The cells, and then each GM_SHARED parameter p as the pointer gm_the_p. */
static void declare_shared(const entry *n)
{
    const bool is_sized = kernel_launch_shared_bytes(n->signature, n->emitter->target) > 0;
    const uint64_t cells =
        n->kernel->facts & GK_HAS_COLLECTIVES ? gk_cell_count(n->signature->lanes) : 0;
    if (is_sized)
        text_append(n->text, " GM_SIZED_SHARED; gm_cell *const gm_cells = (gm_cell *)gm_shared;");
    else if (cells)
        text_format(n->text, " GM_CELLS(%d);", (int)cells);
    else
        text_append(n->text, " GM_NO_CELLS;");

    uint64_t at = 8 * cells;
    for (const gk_declaration *d = n->kernel->parameters->next; d; d = d->next) {
        if (d->type->kind != GK_POINTER) continue;
        const gk_type *type = d->type->element;
        const char *name = d->name->name->text;
        at = gk_align(at, gk_shared_alignment(type));
        if (is_sized)
            text_format(n->text, " %s *const gm_the_%s = (%s *)(gm_shared + %llu);", type->spelling,
                        name, type->spelling, (unsigned long long)at);
        else
            text_format(n->text,
                        " GM_SHARED_VARIABLE(%u) %s gm_room_%s; GM_LOCAL %s *const gm_the_%s = "
                        "&gm_room_%s;",
                        gk_shared_alignment(type), type->spelling, name, type->spelling, name,
                        name);
        at += type->bytes;
    }
}

/* Each parameter p becomes the variable gm_the_p. */
static void unpack_arguments(const entry *n)
{
    if (n->signature->is_group) declare_shared(n);
    for (const gk_declaration *d = n->kernel->parameters->next; d; d = d->next)
        if (d->type->kind != GK_POINTER)
            text_format(n->text, " %s gm_the_%s;", d->type->spelling, d->name->name->text);
    uint32_t memory = 0;
    FOR_EACH_PLACED(n->signature, i)
    {
        const kernel_slot *slot = &n->signature->slots[i];
        if (slot->kind == GPUMAT_SLOT_VIEW)
            unpack_view(n, i, memory++);
        else if (travels_as_bytes(n, i))
            text_format(n->text, " GM_COPY(&gm_the_%s, gm_block.slot%u, %u);", slot->name, i,
                        slot->bytes);
        else
            text_format(n->text, " gm_the_%s = gm_block.slot%u;", slot->name, i);
    }
}

static void emit_run(const entry *n, bool is_narrow)
{
    const kernel_signature *signature = n->signature;
    const char *prefix = gk_global_prefix(n->emitter);
    if (is_narrow) {
        text_format(n->text, " GM_RUN_NARROW_ROWS(gm_block, %s%s(GM_UNIT%d", prefix,
                    signature->name, signature->index_rank);
    } else if (!signature->is_group) {
        text_format(n->text, " GM_RUN_INDEX%d(gm_block, %d, %s%s(GM_UNIT%d", signature->index_rank,
                    !(n->kernel->facts & GK_IS_SERIAL), prefix, signature->name,
                    signature->index_rank);
    } else {
        const int32_t *lanes = n->kernel->declaration.lane_shape.counts;
        text_format(n->text, " GM_RUN_GROUPS(gm_block, %d, %d, %d, %s%s(gm_unit", lanes[0],
                    lanes[1], lanes[2], prefix, signature->name);
    }
    for (const gk_declaration *d = n->kernel->parameters->next; d; d = d->next)
        text_format(n->text, ", gm_the_%s", d->name->name->text);
    text_append(n->text, "));");
}

/* All but vector code on one line, which is reported as that of the kernel's name. */
void gk_emit_entry(gk_emitter *e, const gk_function *kernel, const kernel_signature *signature)
{
    const entry n = {e, e->text, kernel, signature};
    gk_emit_line(e, kernel->declaration.name->file, kernel->declaration.name->line);
    emit_block(&n);
    emit_heading(&n);
    unpack_arguments(&n);
    const vec_unit *unit = gk_vector_unit(e, kernel->declaration.name);
    if (unit) {
        text_format(e->text, " if (gm_block.extent[0] >= %d) { %s return; }", unit->narrowest,
                    unit->code.data);
        gk_emit_line(e, kernel->declaration.name->file, kernel->declaration.name->line);
    }
    if (!unit || unit->narrowest > 0) emit_run(&n, unit != NULL);
    text_append(e->text, " }\n");
}
