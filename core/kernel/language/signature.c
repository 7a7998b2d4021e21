/* From a kernel's parameters to its slots, and their places in the block. */
#include "kernel/language/parser.h"

enum { MAX_SLOTS = 4096, MAX_BLOCK_BYTES = 1 << 20 };

typedef struct builder {
    gk_pool *pool;
    const gk_declaration *parameter;
    kernel_signature *signature;
    kernel_slot *slots; /* NULL while they are only counted */
    const gk_type **types;
    uint64_t block_bytes;
} builder;

static kernel_slot describe(const gk_type *type)
{
    kernel_slot slot = {.kind = GPUMAT_SLOT_BYTES,
                        .type_name = type->spelling ? type->spelling : "(unnamed)",
                        .bytes = (uint32_t)type->bytes};
    if (type->kind == GK_SCALAR) {
        slot.kind = GPUMAT_SLOT_SCALAR;
        slot.dtype = type->dtype;
    } else if (type->kind == GK_VIEW) {
        slot.kind = GPUMAT_SLOT_VIEW;
        slot.type_name = type->element->spelling;
        slot.bytes = (uint32_t)(sizeof(block_view) + 2 * sizeof(int64_t) * (size_t)type->rank);
        slot.dtype = type->element->dtype;
        slot.item_bytes = (uint32_t)type->element->bytes;
        slot.alignment_bytes = type->element->alignment_bytes;
        slot.rank = type->rank;
        slot.is_writable = type->target == GK_OUTPUT;
    } else if (type->kind == GK_STRUCT) {
        slot.kind = GPUMAT_SLOT_STRUCT;
        slot.holds_views = type->holds & GK_HOLDS_VIEW;
        if (slot.holds_views) slot.bytes = 0;
        for (const gk_member *member = type->members; member; member = member->next)
            slot.member_count++;
    }
    return slot;
}

/* `at` is the place of a member within a value, or 0 for what takes a place of its own. */
static bool add_slot(builder *b, const gk_type *type, const char *name, uint64_t at)
{
    kernel_slot slot = describe(type);
    if (slot.kind == GPUMAT_SLOT_BYTES && type->holds & GK_HOLDS_VIEW)
        return gk_fail(b->parameter->name,
                       "'%s' cannot be passed from the host: an array or union "
                       "holds its views",
                       name);
    if (at == 0) {
        at = gk_align(b->block_bytes, type->alignment_bytes);
        b->block_bytes = at + slot.bytes;
    }
    const uint32_t index = b->signature->slot_count++;
    if (index == MAX_SLOTS || b->block_bytes > MAX_BLOCK_BYTES)
        return gk_fail(b->parameter->name,
                       "a kernel takes at most %d parameters and members, in %d "
                       "bytes",
                       MAX_SLOTS, MAX_BLOCK_BYTES);
    b->signature->view_count += slot.kind == GPUMAT_SLOT_VIEW;
    slot.name = name;
    slot.at = (uint32_t)at;
    if (b->slots) b->slots[index] = slot, b->types[index] = type;

    for (const gk_member *m = slot.member_count ? type->members : NULL; m; m = m->next) {
        const char *path = gk_format(b->pool, "%s.%s", name, m->name);
        if (!path || !add_slot(b, m->type, path, slot.holds_views ? 0 : at + m->offset_bytes))
            return false;
    }
    return true;
}

static bool add_parameter(builder *b, const gk_declaration *d)
{
    const char *name = d->name->name->text;
    const gk_type *type = d->type;
    if (type->kind == GK_POINTER && type->target == GK_SHARED && gk_has_role(d, "GM_SHARED")) {
        b->signature->shared_bytes =
            gk_align(b->signature->shared_bytes, gk_shared_alignment(type->element)) +
            type->element->bytes;
        return b->signature->is_group ||
               gk_fail(d->name, "only a group kernel has shared memory such as '%s'", name);
    }
    if (d->role || !type->spelling || !type->bytes || type->kind == GK_UNION ||
        type->holds & GK_HOLDS_ADDRESS)
        return gk_fail(d->name,
                       "'%s' cannot come from the host: a kernel takes numbers, views "
                       "(GM_IN, GM_OUT, GM_INOUT) and named structs of those",
                       name);
    b->parameter = d;
    b->signature->parameter_count += !d->name->is_library;
    return add_slot(b, type, name, 0);
}

static bool read_heading(const gk_function *kernel, kernel_signature *signature)
{
    const gk_declaration *d = &kernel->declaration;
    const char *name = d->name->name->text;
    const gk_type *first = kernel->parameters ? kernel->parameters->type : NULL;
    if (d->type->kind != GK_VOID) return gk_fail(d->name, "the kernel '%s' must return void", name);
    if (!first || first->kind == GK_VIEW || (first->kind != GK_GROUP && first->rank == 0))
        return gk_fail(d->name,
                       "the first parameter of '%s' must be a gm_index1, gm_index2, "
                       "gm_index3 or gm_group",
                       name);
    const bool is_group = first->kind == GK_GROUP;
    if (is_group != (d->lanes > 0))
        return gk_fail(d->name,
                       is_group ? "the group kernel '%s' needs GM_LANES(count)"
                                : "the index kernel '%s' cannot have GM_LANES",
                       name);
    if (!is_group && kernel->facts & GK_HAS_PHASES)
        return gk_fail(d->name, "the index kernel '%s' cannot have phases", name);
    if (kernel->facts & GK_HAS_TILES && (!is_group || d->lanes % 64 != 0))
        return gk_fail(d->name, "'%s' works on tiles, so it needs a multiple of 64 lanes", name);

    const bool has_cells = kernel->facts & GK_HAS_COLLECTIVES;
    *signature = (kernel_signature){.name = name,
                                    .is_group = is_group,
                                    .index_rank = first->rank,
                                    .lanes = (uint32_t)d->lanes,
                                    .shared_bytes = has_cells ? 8 * gk_cell_count(d->lanes) : 0,
                                    .footprint = kernel->footprint,
                                    .needs_f64 = kernel->facts & GK_NEEDS_F64};
    return true;
}

static bool build(builder *b, const gk_function *kernel)
{
    if (!read_heading(kernel, b->signature)) return false;
    b->block_bytes = sizeof(block_header);
    for (const gk_declaration *d = kernel->parameters->next; d; d = d->next)
        if (!add_parameter(b, d)) return false;
    b->signature->slots = b->slots;
    b->signature->block_bytes = (uint32_t)gk_align(b->block_bytes, 8);
    return true;
}

static bool make_signature(gk_pool *pool, gk_function *kernel, kernel_signature *signature)
{
    builder b = {.pool = pool, .signature = signature};
    if (!build(&b, kernel)) return false;
    b.slots = gk_allocate(pool, signature->slot_count * sizeof *b.slots);
    b.types = kernel->slot_types = gk_allocate(pool, signature->slot_count * sizeof *b.types);
    if (!b.slots || !b.types || !build(&b, kernel)) return false;
    signature->entry_name = gk_format(pool, "gm_entry_%s", signature->name);
    return signature->entry_name != NULL;
}

bool gk_make_signatures(kernel_program *program)
{
    kernel_signature *signature = program->signatures =
        gk_allocate(&program->pool, program->kernel_count * sizeof *signature);
    if (!signature) return false;
    program->most_lanes = 1;
    for (gk_function *kernel = program->kernels; kernel; kernel = kernel->next_kernel) {
        if (!make_signature(&program->pool, kernel, signature)) return false;
        if (kernel->reporter) signature->sites = program->sites.data ? program->sites.data : "";
        if (signature->lanes > program->most_lanes) program->most_lanes = signature->lanes;
        signature++;
    }
    return true;
}
