/* The rules on memory and phases, without which a kernel would mean one thing on a CPU and another
 * on a GPU. Between phases a GPU runs the code in every lane, with no barrier, and a CPU once. */
#include "kernel/language/parser.h"

static bool is_between_phases(const gk_parser *p)
{
    return p->runs_phases && !p->lane;
}

static bool can_change(gk_place place)
{
    return place == GK_SHARED || place == GK_OUTPUT;
}

static const char *name_of(const gk_token *root)
{
    return root ? root->name->text : "this";
}

static bool check_changing_read(gk_parser *p, const gk_token *at, const char *verb)
{
    return !is_between_phases(p) || p->uniform_depth > 0 ||
           gk_fail(at,
                   "'%s' %s shared or writable memory between phases, where the next phase "
                   "could overtake it; read it through gm_uniform",
                   name_of(at), verb);
}

bool gk_check_read(gk_parser *p, gk_value *value)
{
    const gk_place place = value->place;
    value->place = GK_NOWHERE;
    value->symbol = NULL;
    if (place == GK_NOWHERE || p->unevaluated_depth > 0) return true;
    if (value->node && value->node->type->kind == GK_ARRAY) {
        value->target = place;
        return true;
    }
    if (place == GK_INPUT) p->facts |= GK_READS_INPUT;
    if (place == GK_SHARED) p->facts |= GK_READS_SHARED;
    if (place == GK_OUTPUT) p->facts |= GK_READS_OUTPUT;
    if (value->node && value->node->type->kind == GK_POINTER && value->target == GK_NOWHERE)
        p->facts |= GK_HAS_LOOSE_POINTERS;
    return !can_change(place) || check_changing_read(p, value->root ? value->root : p->at, "is");
}

bool gk_check_write(gk_parser *p, const gk_token *at, const gk_value *object)
{
    const char *name = name_of(object->root);
    if (object->place == GK_INPUT)
        return gk_fail(at, "'%s' is read-only (GM_IN), and this writes to it", name);
    if (object->place == GK_TABLE || (object->symbol && object->symbol->is_fixed))
        return gk_fail(at, "'%s' cannot be assigned", name);
    if (object->place == GK_OUTER && p->lane)
        return gk_fail(at,
                       "a phase assigns '%s', which is declared outside it; declare it inside, "
                       "or with GM_PER_LANE",
                       name);
    if (!can_change(object->place)) return true;
    p->facts |= object->place == GK_SHARED ? GK_WRITES_SHARED : GK_WRITES_OUTPUT;
    return !is_between_phases(p) ||
           gk_fail(at, "'%s' is written between phases; write it inside gm_each_lane", name);
}

static const char *space_of(gk_place place)
{
    switch (place) {
    case GK_SHARED: return "GM_LOCAL";
    case GK_INPUT:
    case GK_OUTPUT: return "GM_GLOBAL";
    case GK_TABLE: return "GM_CONST";
    default: return "private";
    }
}

static bool check_view(const gk_token *at, const gk_value *value, const gk_type *type)
{
    const gk_type *given = value->node->type;
    if (given->element != type->element || given->rank != type->rank)
        return gk_fail(at,
                       "'%s' is a view of %s with rank %d, where one of %s with rank %d is wanted",
                       name_of(value->root), given->element->spelling, given->rank,
                       type->element->spelling, type->rank);
    return given->target != GK_INPUT || type->target == GK_INPUT ||
           gk_fail(at, "'%s' is read-only (GM_IN), where a writable view is wanted",
                   name_of(value->root));
}

bool gk_check_conversion(const gk_token *at, const gk_value *value, const gk_type *type)
{
    if (type->kind == GK_VIEW && value->node->type->kind == GK_VIEW)
        return check_view(at, value, type);
    if (type->kind != GK_POINTER || value->target == GK_NOWHERE) return true;
    if (strcmp(space_of(value->target), space_of(type->target)) != 0)
        return gk_fail(at,
                       "a pointer into '%s' is %s, and here it becomes %s, which OpenCL refuses",
                       name_of(value->root), space_of(value->target), space_of(type->target));
    return value->target != GK_INPUT || type->is_read_only ||
           gk_fail(at, "'%s' is read-only (GM_IN), so a pointer into it must be const",
                   name_of(value->root));
}

bool gk_check_argument(gk_parser *p, const gk_token *at, const gk_function *helper,
                       const gk_type *type, const gk_value *argument)
{
    if (!gk_check_conversion(at, argument, type)) return false;
    if (type->kind == GK_POINTER && !type->is_read_only && argument->target == GK_OUTER && p->lane)
        return gk_fail(at,
                       "a phase lets a helper assign '%s', which is declared outside it; make "
                       "the parameter const, or use GM_PER_LANE",
                       name_of(argument->root));

    const bool is_view = argument->node->type->kind == GK_VIEW;
    const gk_place target = is_view ? argument->node->type->target : argument->target;
    const bool reads = (helper->facts & (GK_READS_INPUT | GK_HAS_PHASES)) == GK_READS_INPUT;
    if (!reads || target != GK_OUTPUT || !argument->root) return true;
    p->facts |= GK_READS_OUTPUT;
    return check_changing_read(p, argument->root, "is");
}

bool gk_check_call(gk_parser *p, const gk_token *name, uint32_t facts)
{
    p->facts |= facts;
    if (facts & GK_HAS_PHASES)
        return (!p->lane && p->uniform_depth == 0) ||
               gk_fail(name, "'%s' involves the whole group, so it belongs between phases",
                       name_of(name));
    if (facts & GK_HAS_TILES && is_between_phases(p))
        return gk_fail(name, "'%s' works on tiles, so it belongs inside gm_each_lane",
                       name_of(name));
    if (facts & GK_WRITES_MEMORY && is_between_phases(p))
        return gk_fail(name, "'%s' writes to memory between phases; call it inside gm_each_lane",
                       name_of(name));
    return !(facts & GK_READS_CHANGING) || check_changing_read(p, name, "reads");
}
