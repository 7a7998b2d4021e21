/* Tensor-core tiles, and the copy that feeds them. prelude/tiles.gk has what the calls become. */
#include "kernel/language/parser.h"

enum { TILE_SLOTS = 16, TILE_RUNS = 4, COPY_BYTES = 16 };

/* ---- Factors ---- */

/* Its one member, which no program can name, makes it as large as it is in plain loops. */
static const gk_type *find_factor(gk_parser *p, const gk_token *at, bool is_right,
                                  gpumat_dtype dtype)
{
    const gk_type **known = &p->program->factor_types[is_right][dtype == GPUMAT_BF16];
    if (*known) return *known;
    gk_member *member = gk_allocate(p->pool, sizeof *member);
    gk_type *type = gk_new_type(p->pool, (gk_type){.kind = GK_STRUCT,
                                                   .dtype = GPUMAT_OPAQUE,
                                                   .spelling = is_right ? "gm_right" : "gm_left",
                                                   .holds = GK_HOLDS_ADDRESS,
                                                   .members = member});
    if (!member || !type) return NULL;
    member->name = "(opaque)";
    member->type = is_right ? gk_array_of(p->pool, at, gk_scalar(GPUMAT_U64), 2)
                            : gk_array_of(p->pool, at, gk_scalar(GPUMAT_F32), TILE_SLOTS);
    p->program->uses_tiles = true;
    p->program->tile_dtypes |= 1U << dtype;
    return *known = member->type && gk_complete(at, type) ? type : NULL;
}

bool gk_read_factor_type(gk_parser *p, const gk_type **out_type)
{
    gk_token *word = p->at++;
    const gk_type *element;
    if (!gk_expect(&p->at, "(") || !gk_read_type_name(p, &element) || !gk_expect(&p->at, ")"))
        return false;
    if (element->dtype != GPUMAT_F16 && element->dtype != GPUMAT_BF16)
        return gk_fail(word, "%s holds gm_f16 or gm_bf16", word->name->text);
    *out_type = find_factor(p, word, gk_is(word, "GM_RIGHT"), element->dtype);
    gk_hide(p, word);
    if (*out_type) word->rewrite = (*out_type)->spelling;
    return *out_type != NULL;
}

/* ---- Arguments ---- */

typedef struct tile_call {
    gk_parser *p;
    gk_token *name;
    gpumat_dtype dtype; /* of its first factor; 0 until that is read */
} tile_call;

static const gk_type *pointee(const gk_value *value)
{
    const gk_type *type = value->node->type;
    return type->kind == GK_POINTER || type->kind == GK_ARRAY ? type->element : gk_void();
}

static bool check_access(const tile_call *call, const gk_value *pointer, bool writes)
{
    gk_value object = {.place = pointer->target, .root = pointer->root};
    return writes ? gk_check_write(call->p, call->name, &object) : gk_check_read(call->p, &object);
}

static bool check_factor(tile_call *call, const gk_value *pointer, bool is_right)
{
    const gk_type *const *types = call->p->program->factor_types[is_right];
    const gk_type *given = pointee(pointer);
    if (given != types[0] && given != types[1])
        return gk_fail(call->name, "%s takes the address of a %s", call->name->name->text,
                       is_right ? "GM_RIGHT" : "GM_LEFT");
    const gpumat_dtype dtype = given == types[0] ? GPUMAT_F16 : GPUMAT_BF16;
    if (call->dtype && dtype != call->dtype)
        return gk_fail(call->name, "%s cannot mix gm_f16 and gm_bf16", call->name->name->text);
    call->dtype = dtype;
    return true;
}

static bool check_floats(const tile_call *call, const gk_value *pointer, uint64_t count)
{
    const gk_type *type = pointer->node->type;
    const bool is_private = pointer->target <= GK_INNER;
    const bool is_short = type->kind == GK_ARRAY && type->bytes < count * sizeof(float);
    return (pointee(pointer)->dtype == GPUMAT_F32 && is_private && !is_short) ||
           gk_fail(call->name, "%s takes a private array of %d floats", call->name->name->text,
                   (int)count);
}

static bool check_shared(const tile_call *call, const gk_value *pointer, const gk_type *element)
{
    return (gk_is_same_type(pointee(pointer), element) && pointer->target == GK_SHARED) ||
           gk_fail(call->name, "%s takes a pointer to %s in shared memory", call->name->name->text,
                   element->spelling);
}

static bool check_integer(const tile_call *call, const gk_node *node)
{
    return (gk_is_number(node->type) && gk_is_integer(node->type->dtype)) ||
           gk_fail(node->at, "%s takes an integer here", call->name->name->text);
}

static bool check_pitch(const tile_call *call, const gk_node *node)
{
    if (!check_integer(call, node)) return false;
    return node->kind != GK_NODE_INTEGER || node->value % 8 == 0 ||
           gk_fail(call->name, "a factor's pitch is a multiple of 8 elements, and this is %lld",
                   (long long)node->value);
}

/* words.c says what the letters stand for. A capital is written to. */
static bool check_argument(tile_call *call, char letter, const gk_value *x)
{
    switch (letter) {
    case 'l': return check_factor(call, x, false);
    case 'L': return check_factor(call, x, false) && check_access(call, x, true);
    case 'r': return check_factor(call, x, true);
    case 'R': return check_factor(call, x, true) && check_access(call, x, true);
    case 's': return check_floats(call, x, TILE_SLOTS);
    case 'S': return check_floats(call, x, TILE_SLOTS) && check_access(call, x, true);
    case 'F': return check_floats(call, x, TILE_RUNS) && check_access(call, x, true);
    case 'm': return check_shared(call, x, gk_scalar(call->dtype)) && check_access(call, x, false);
    case 'p': return check_pitch(call, x->node);
    default: return check_integer(call, x->node);
    }
}

/* ---- Calls ---- */

/* The prelude's functions are told the factors' type, and a load whether it transposes. */
static bool respell(const tile_call *call)
{
    if (!call->dtype) return true;
    gk_pool *pool = call->p->pool;
    const char *name = call->name->name->text, *transposed = strstr(name, "_transposed");
    if (transposed) {
        call->name->rewrite = gk_format(pool, "%.*s", (int)(transposed - name), name);
        if (!call->name->rewrite) return false;
    }
    const char *order = !strstr(name, "_load_") ? "" : transposed ? " true," : " false,";
    call->name[1].rewrite =
        gk_format(pool, "(%s,%s", call->dtype == GPUMAT_BF16 ? "true" : "false", order);
    return call->name[1].rewrite != NULL;
}

static gk_node *read_copy(const tile_call *call)
{
    gk_parser *p = call->p;
    gk_value to, count, view;
    if (!gk_read_assignment(p, &to) || !gk_expect(&p->at, ",") || !gk_read_assignment(p, &count) ||
        !check_integer(call, count.node) || !gk_expect(&p->at, ",") ||
        !gk_read_assignment(p, &view))
        return NULL;
    const gk_type *type = view.node->type;
    if (type->kind != GK_VIEW || type->rank == 0 || COPY_BYTES % type->element->bytes != 0)
        return gk_report(call->name, "gm_copy16 takes a view with an axis, whose elements' size "
                                     "divides 16 bytes"),
               NULL;

    p->program->copied_ranks |= 1U << type->rank;
    p->facts |= GK_COPIES_TO_SHARED;
    call->name->rewrite = gk_format(p->pool, "gm_copy16_%d", type->rank);
    gk_node *node = gk_new_node(p->pool, GK_NODE_TILE, gk_void(), call->name);
    gk_value element = {.place = type->target, .root = view.root};
    const bool ok = call->name->rewrite && check_shared(call, &to, type->element) &&
                    check_access(call, &to, true) && gk_check_read(p, &element) &&
                    gk_read_other_arguments(p, node, NULL, 3, 3 + type->rank);
    return ok ? node : NULL;
}

gk_node *gk_read_tile_call(gk_parser *p, gk_token *name)
{
    tile_call call = {p, name, 0};
    p->program->uses_tiles = true;
    p->facts |= GK_IS_SERIAL;
    if (gk_is(name, "gm_copy16")) return read_copy(&call);

    const gk_word *word = name->name->word;
    const bool is_place = gk_is_one_of(name, "gm_tile_row gm_tile_col");
    if (!is_place && !gk_check_call(p, name, GK_HAS_TILES)) return NULL;
    for (int given = 0; given < word->argument_count;) {
        gk_value argument;
        if (!gk_read_assignment(p, &argument) ||
            !check_argument(&call, word->detail[given], &argument) ||
            !gk_end_argument(p, name, ++given, word->argument_count))
            return NULL;
    }
    if (!respell(&call)) return NULL;
    return gk_new_node(p->pool, GK_NODE_TILE, is_place ? gk_scalar(GPUMAT_I32) : gk_void(), name);
}
