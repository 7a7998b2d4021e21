/* Calls of helpers, and of the language's own functions. */
#include "kernel/language/parser.h"

static bool fail_count(const gk_token *name, int wanted)
{
    return gk_fail(name, "%s takes %d argument%s", name->name->text, wanted,
                   wanted == 1 ? "" : "s");
}

bool gk_end_argument(gk_parser *p, const gk_token *name, int given, int wanted)
{
    if (gk_is(p->at, given < wanted ? ")" : ",")) return fail_count(name, wanted);
    return gk_expect(&p->at, given < wanted ? "," : ")");
}

/* An index keeps its own type, if that is an integer's. */
static gk_node *as_index(gk_parser *p, const gk_token *name, gk_node *index)
{
    if (!gk_check_number(name, index)) return NULL;
    if (gk_is_integer(index->type->dtype)) return index;
    gk_warn(p, index->at, "a real number is used as an index, and loses its fraction; cast it");
    return gk_convert(p->pool, index, gk_scalar(GPUMAT_I64));
}

bool gk_read_other_arguments(gk_parser *p, gk_node *call, const gk_type *type, int given,
                             int wanted)
{
    if (!call || !gk_end_argument(p, call->at, given, wanted)) return false;
    while (given < wanted) {
        gk_value argument;
        if (!gk_read_assignment(p, &argument) || !gk_end_argument(p, call->at, ++given, wanted) ||
            !gk_adopt(call, type ? gk_convert(p->pool, argument.node, type)
                                 : as_index(p, call->at, argument.node)))
            return false;
    }
    return true;
}

gk_node *gk_read_group(gk_parser *p)
{
    const gk_token *name = p->at++;
    const gk_symbol *symbol = name->name->symbol;
    if (!symbol || symbol->kind != GK_VARIABLE || symbol->type->kind != GK_GROUP)
        return gk_report_expected(name, "the name of a gm_group"), NULL;
    return gk_expect(&p->at, ",") ? gk_symbol_node(p, GK_NODE_VARIABLE, name, symbol) : NULL;
}

const gk_symbol *gk_read_per_lane(gk_parser *p)
{
    const gk_symbol *symbol = p->at->name->symbol;
    if (!symbol || symbol->kind != GK_PER_LANE)
        return gk_report_expected(p->at, "the name of a GM_PER_LANE value"), NULL;
    p->at++;
    return symbol;
}

static gk_node *read_argument(gk_parser *p, const gk_function *helper, const gk_declaration *d)
{
    gk_token *start = p->at;
    if (gk_has_role(d, "GM_PER_LANE")) {
        const gk_symbol *values = gk_read_per_lane(p);
        return values ? gk_symbol_node(p, GK_NODE_VARIABLE, start, values) : NULL;
    }
    gk_value argument;
    if (!gk_read_assignment(p, &argument) ||
        !gk_check_argument(p, start, helper, d->type, &argument))
        return NULL;
    return gk_coerce(p, gk_operand_since(p, start, argument.node), d->type);
}

static bool read_helper_call(gk_parser *p, gk_token *name, gk_value *out_value)
{
    const gk_function *helper = name->name->symbol->function;
    int given = 0, wanted = 0;
    for (const gk_declaration *d = helper->parameters; d != helper->reporter; d = d->next) wanted++;
    if (gk_is(p->at, ")") != (wanted == 0)) return fail_count(name, wanted);
    p->at += wanted == 0;
    gk_node *call = gk_symbol_node(p, GK_NODE_CALL, name, name->name->symbol);
    if (!call) return false;
    for (const gk_declaration *d = helper->parameters; d != helper->reporter; d = d->next)
        if (!gk_adopt(call, read_argument(p, helper, d)) ||
            !gk_end_argument(p, name, ++given, wanted))
            return false;
    name->is_global = true;
    *out_value = (gk_value){.node = call, .root = name};
    if (call->type->kind == GK_POINTER) out_value->target = call->type->target;
    gk_note_footprint(p, helper->footprint);
    return gk_check_call(p, name, helper->facts) && gk_pass_reporter(p, call);
}

static bool read_view(gk_parser *p, const gk_token *name, gk_value *out_view)
{
    if (!gk_read_assignment(p, out_view)) return false;
    return out_view->node->type->kind == GK_VIEW ||
           gk_fail(name, "%s is given something that is not a view", name->name->text);
}

/* Its node still lacks the indices, and is NULL for no memory. */
static gk_value element_of(gk_parser *p, const gk_token *name, const gk_value *view)
{
    const gk_type *type = view->node->type;
    gk_node *node =
        gk_adopt(gk_new_node(p->pool, GK_NODE_ELEMENT, type->element, name), view->node);
    return (gk_value){.node = node, .place = type->target, .root = view->root};
}

static bool read_at(gk_parser *p, const gk_token *name, gk_value *out_value)
{
    gk_value view;
    if (!read_view(p, name, &view)) return false;
    const int32_t rank = view.node->type->rank;
    if (name->name->text[name->name->length - 1] != '0' + rank)
        return gk_fail(name, "%s is given a view of rank %d; write gm_at%d", name->name->text, rank,
                       rank);
    *out_value = element_of(p, name, &view);
    return gk_read_other_arguments(p, out_value->node, NULL, 1, 1 + rank);
}

static gk_node *read_dim(gk_parser *p, const gk_token *name)
{
    gk_value view;
    if (!read_view(p, name, &view)) return NULL;
    gk_node *call = gk_new_node(p->pool, GK_NODE_EXTENT, gk_scalar(GPUMAT_I64), name);
    if (!gk_read_other_arguments(p, gk_adopt(call, view.node), NULL, 1, 2)) return NULL;

    const int32_t rank = view.node->type->rank;
    const bool is_negative = call->last->kind == GK_NODE_OPERATOR && call->last->op == GK_NEGATE;
    const gk_node *axis = is_negative ? call->last->first : call->last;
    if (axis->kind != GK_NODE_INTEGER || axis->at->kind != GK_NUMBER ||
        axis->value < rank + is_negative)
        return call;
    /* Only a single digit has always been refused, even in code that never runs. */
    if (is_negative || axis->at->name->length > 1)
        return gk_warn(p, axis->at, "the view has no such axis"), call;
    return gk_report(axis->at, "a view of rank %d has no axis %s", rank, axis->at->name->text),
           NULL;
}

/* How many elements a wide access moves; 0 for a mistake. */
static int64_t count_items(const gk_token *name, const gk_type *items, const gk_type *element)
{
    if (gk_is_one_of(name, "gm_load4 gm_store4")) return 4;
    if (items->kind != GK_ARRAY || !gk_is_same_type(items->element, element))
        return gk_fail(name, "%s takes an array of %s, whose length says how many to move",
                       name->name->text, element->spelling);
    const int64_t count = (int64_t)(items->bytes / element->bytes);
    if (count <= GK_MOST_WIDE_ITEMS) return count;
    return gk_fail(name, "%s moves at most %d elements, and this array has %lld", name->name->text,
                   GK_MOST_WIDE_ITEMS, (long long)count);
}

/* gm_load(items, ...) becomes gm_load_RANK(count, how, items, ...). A GPU's compiler widens an
 * access most surely if it is of whole words. */
static bool spell_wide(gk_parser *p, gk_token *name, const gk_node *call, const gk_type *view)
{
    const uint64_t item_bytes = view->element->bytes;
    const bool fills_words = item_bytes < 4 && (uint64_t)call->value * item_bytes % 4 == 0;
    p->program->wide_ranks_seen |= 1U << view->rank;
    name[0].rewrite = gk_format(p->pool, "gm_%s_%d", call->name, view->rank);
    name[1].rewrite =
        gk_format(p->pool, "(%d, GM_%s,", (int)call->value, fills_words ? "BY_WORDS" : "BY_ITEMS");
    return name[0].rewrite && name[1].rewrite;
}

static gk_node *read_wide(gk_parser *p, gk_token *name)
{
    gk_value items, view;
    if (!gk_read_assignment(p, &items) || !gk_expect(&p->at, ",") || !read_view(p, name, &view))
        return NULL;
    const gk_type *type = view.node->type;
    if (type->rank == 0)
        return gk_report(name, "%s needs a view with an axis", name->name->text), NULL;
    gk_node *call = gk_new_node(p->pool, GK_NODE_WIDE, gk_void(), name);
    if (!call) return NULL;
    const bool loads = gk_is_one_of(name, "gm_load gm_load4");
    call->name = loads ? "load" : "store";
    call->value = count_items(name, items.node->type, type->element);

    gk_value element = element_of(p, name, &view);
    gk_value item = {.place = items.target, .root = items.root};
    if (call->value == 0 || !spell_wide(p, name, call, type) ||
        !gk_check_write(p, name, loads ? &item : &element) ||
        !gk_check_read(p, loads ? &element : &item) ||
        !gk_read_other_arguments(p, element.node, NULL, 2, 2 + type->rank))
        return NULL;
    return gk_adopt(gk_adopt(call, gk_decay(p->pool, items.node)), element.node);
}

static bool read_lane(gk_parser *p, const gk_token *name, gk_value *out_value)
{
    const gk_token *root = p->at;
    const gk_symbol *values = gk_read_per_lane(p);
    if (!values) return false;
    const bool is_own = p->lane && gk_accept_own_lane(p);
    if (p->runs_phases && !is_own && p->unevaluated_depth == 0)
        return gk_fail(name,
                       "a lane reaches only its own '%s', inside a phase and by the phase's "
                       "index; pass values between lanes in shared memory",
                       root->name->text);
    if (!gk_is_number(values->type)) p->facts |= GK_HAS_OWN_AGGREGATES;
    gk_node *own = gk_symbol_node(p, GK_NODE_OWN, name, values);
    *out_value = (gk_value){own, GK_INNER, values->target, root, NULL};
    if (!is_own) return gk_read_other_arguments(p, own, NULL, 1, 2);
    return gk_adopt(own, gk_symbol_node(p, GK_NODE_VARIABLE, name, p->lane)) != NULL;
}

static bool read_uniform(gk_parser *p, const gk_token *name, gk_value *out_value)
{
    if (!gk_check_call(p, name, GK_HAS_PHASES) || !gk_read_group(p)) return false;
    p->uniform_depth++;
    const bool ok = gk_read_assignment(p, out_value) && gk_end_argument(p, name, 2, 2);
    p->uniform_depth--;
    return ok;
}

static bool give(gk_value *out_value, gk_node *node)
{
    *out_value = (gk_value){.node = node};
    return node != NULL;
}

bool gk_read_call(gk_parser *p, gk_value *out_value)
{
    gk_token *name = p->at++;
    if (!gk_expect(&p->at, "(")) return false;
    switch (gk_word_of(name)) {
    case GK_WORD_FUNCTION:
    case GK_WORD_GENERIC:
    case GK_WORD_COMPLEX: return give(out_value, gk_read_math(p, name));
    case GK_WORD_ROUTINE: return give(out_value, gk_read_routine(p, name));
    case GK_WORD_REPORT: return give(out_value, gk_read_report(p, name));
    case GK_WORD_ATOMIC: return give(out_value, gk_read_atomic(p, name));
    case GK_WORD_COLLECTIVE: return give(out_value, gk_read_collective(p, name));
    case GK_WORD_TILE: return give(out_value, gk_read_tile_call(p, name));
    case GK_WORD_SPECIAL: break;
    default: return read_helper_call(p, name, out_value);
    }
    if (gk_is(name, "gm_dim")) return give(out_value, read_dim(p, name));
    if (gk_is(name, "gm_lane")) return read_lane(p, name, out_value);
    if (gk_is(name, "gm_uniform")) return read_uniform(p, name, out_value);
    if (gk_is_one_of(name, "gm_load gm_store gm_load4 gm_store4"))
        return give(out_value, read_wide(p, name));
    return read_at(p, name, out_value);
}
