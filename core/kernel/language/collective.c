/* Calls of the collectives. A letter in words.c says what each argument after the group is. */
#include "kernel/language/parser.h"

static bool read_constant(gk_parser *p, const gk_token *name, char letter)
{
    int64_t n;
    if (!gk_read_constant(p, &n)) return false;
    if (letter == 'b')
        return (n >= 1 && n <= 32) ||
               gk_fail(name, "a key has 1 to 32 bits, not %lld", (long long)n);
    const int64_t lanes = p->function ? p->function->declaration.lanes : 0;
    return (n >= 1 && (n & (n - 1)) == 0 && lanes % n == 0) ||
           gk_fail(name,
                   "a team's width is a power of two that divides the lanes, and this is %lld",
                   (long long)n);
}

/* 'v' is a number for each lane, and 'a' may also be an array of them. The prelude is given a
 * pointer to the first, and the count of numbers for each lane. */
static bool read_values(gk_parser *p, char letter, const gk_type **out_type)
{
    gk_token *start = p->at;
    const gk_symbol *values = gk_read_per_lane(p);
    if (!values) return false;
    const gk_type *type = values->type;
    if (letter == 'a' && type->kind == GK_ARRAY) type = type->element;
    if (letter == 'k' || letter == 'r') {
        const gk_type *wanted = gk_scalar(letter == 'k' ? GPUMAT_U32 : GPUMAT_I32);
        return gk_is_same_type(type, wanted) ||
               gk_fail(start, "'%s' must be of type %s", start->name->text, wanted->spelling);
    }
    if (!gk_is_wide_number(type, true))
        return gk_fail(start, "'%s' must be a float, a double or an integer of 32 or 64 bits",
                       start->name->text);
    if (letter == 'v') return *out_type = type, true;
    start->rewrite = gk_format(p->pool, "((%s *)%s), %d", gk_scalar(type->dtype)->spelling,
                               start->name->text, (int)(values->type->bytes / type->bytes));
    return start->rewrite != NULL;
}

static bool read_counter(gk_parser *p, gk_node *call)
{
    gk_value counter;
    if (!gk_read_assignment(p, &counter)) return false;
    const gk_type *type = counter.node->type;
    if (type->kind != GK_POINTER || counter.target != GK_OUTPUT ||
        !gk_is_same_type(type->element, gk_scalar(GPUMAT_I32)))
        return gk_fail(call->at, "%s takes the address of an int32_t in a writable view",
                       call->at->name->text);
    call->type = gk_scalar(GPUMAT_BOOL);
    return gk_adopt(call, counter.node) != NULL;
}

static bool read_count(gk_parser *p, gk_node *call)
{
    gk_value count;
    return gk_read_assignment(p, &count) && gk_check_number(call->at, count.node) &&
           gk_adopt(call, count.node);
}

static bool read_argument(gk_parser *p, gk_node *call, char letter)
{
    switch (letter) {
    case 'w':
    case 'b': return read_constant(p, call->at, letter);
    case 'c': return read_counter(p, call);
    case 'n': return read_count(p, call);
    default: return read_values(p, letter, &call->type);
    }
}

gk_node *gk_read_collective(gk_parser *p, const gk_token *name)
{
    const gk_word *word = name->name->word;
    gk_node *call = gk_new_node(p->pool, GK_NODE_COLLECTIVE, gk_void(), name);
    if (!call || !gk_check_call(p, name, GK_HAS_PHASES | GK_HAS_COLLECTIVES) || !gk_read_group(p))
        return NULL;
    for (int given = 1; given < word->argument_count; given++)
        if (!read_argument(p, call, word->detail[given - 1]) ||
            !gk_end_argument(p, name, given + 1, word->argument_count))
            return NULL;
    return call;
}
