/* Calls of the math functions. A generic one is spelled with its type, as gm_exp_f32 is. */
#include "kernel/language/parser.h"

#include "base/checked.h"

enum { MAX_ARGUMENTS = 3 };

/* Those that are not generic. */
static const struct {
    const char *name;
    gpumat_dtype result, argument;
} fixed[] = {
    {"gm_float_bits", GPUMAT_U32, GPUMAT_F32},     {"gm_float_from_bits", GPUMAT_F32, GPUMAT_U32},
    {"gm_double_bits", GPUMAT_U64, GPUMAT_F64},    {"gm_double_from_bits", GPUMAT_F64, GPUMAT_U64},
    {"gm_f16_to_float", GPUMAT_F32, GPUMAT_F16},   {"gm_f16_from_float", GPUMAT_F16, GPUMAT_F32},
    {"gm_bf16_to_float", GPUMAT_F32, GPUMAT_BF16}, {"gm_bf16_from_float", GPUMAT_BF16, GPUMAT_F32},
    {"gm_popcount", GPUMAT_I32, GPUMAT_U32},       {"gm_mul_hi", GPUMAT_U32, GPUMAT_U32},
    {"gm_dot4", GPUMAT_I32, GPUMAT_I32},
};

static gk_node *new_call(gk_parser *p, const gk_token *at, const char *name, const gk_type *result,
                         const gk_type *argument, gk_node *const *arguments, int count)
{
    gk_node *call = gk_new_node(p->pool, GK_NODE_MATH, result, at);
    if (call) call->name = name;
    for (int i = 0; i < count; i++)
        call = gk_adopt(call, gk_convert(p->pool, arguments[i], argument));
    return call;
}

static gk_node *call_fixed(gk_parser *p, const gk_token *name, gk_node *const *arguments, int count)
{
    size_t i = 0;
    while (i + 1 < GPUMAT_LENGTH(fixed) && !gk_is(name, fixed[i].name)) i++;
    if (fixed[i].result == GPUMAT_F64 || fixed[i].argument == GPUMAT_F64) gk_note_f64(p, name);
    return new_call(p, name, name->name->text + strlen("gm_"), gk_scalar(fixed[i].result),
                    gk_scalar(fixed[i].argument), arguments, count);
}

/* Notes that the program needs the function for that type. */
static bool spell_with_type(gk_parser *p, gk_token *name, const gk_type *type, int count)
{
    name->rewrite = gk_format(p->pool, "%s_%s", name->name->text, gpumat_dtype_name(type->dtype));
    gk_name *spelled =
        name->rewrite ? gk_intern(p->pool, name->rewrite, strlen(name->rewrite)) : NULL;
    if (!spelled) return false;
    if (spelled->is_used) return true;
    spelled->is_used = true;
    if (!name->name->word->detail) return true;

    gk_libm_use *use = gk_allocate(p->pool, sizeof *use);
    if (!use) return false;
    *use = (gk_libm_use){p->program->libm_uses, name->name->text + strlen("gm_"), type, count};
    p->program->libm_uses = use;
    return true;
}

/* It is gm_min(gm_max(x, low), high), and the two may differ in type. */
static gk_node *call_clamp(gk_parser *p, gk_token *name, gk_token *last_comma, gk_node *const *x)
{
    const gk_type *inner = gk_common_type(x[0]->type, x[1]->type);
    const gk_type *outer = gk_common_type(inner, x[2]->type);
    name->rewrite = gk_format(p->pool, "gm_min_%s(gm_max_%s", gpumat_dtype_name(outer->dtype),
                              gpumat_dtype_name(inner->dtype));
    last_comma->rewrite = "),";
    gk_node *const raised[] = {new_call(p, name, "max", inner, inner, x, 2), x[2]};
    return name->rewrite ? new_call(p, name, "min", outer, outer, raised, 2) : NULL;
}

static gk_node *call_generic(gk_parser *p, gk_token *name, gk_node *const *arguments, int count)
{
    const bool is_ldexp = gk_is(name, "gm_ldexp");
    const gk_type *type =
        gk_scalar(gk_is_one_of(name, "gm_abs gm_min gm_max") ? GPUMAT_I32 : GPUMAT_F32);
    for (int i = 0; i < (is_ldexp ? 1 : count); i++)
        type = gk_common_type(type, arguments[i]->type);
    if (!spell_with_type(p, name, type, count)) return NULL;

    const bool tests = gk_is_one_of(name, "gm_isnan gm_isinf gm_isfinite gm_signbit");
    gk_node *call =
        new_call(p, name, name->name->text + strlen("gm_"), tests ? gk_scalar(GPUMAT_BOOL) : type,
                 type, arguments, count - is_ldexp);
    return is_ldexp ? gk_adopt(call, gk_convert(p->pool, arguments[1], gk_scalar(GPUMAT_I32)))
                    : call;
}

gk_node *gk_read_math(gk_parser *p, gk_token *name)
{
    const int count = name->name->word->argument_count;
    gk_operand operands[MAX_ARGUMENTS] = {0};
    gk_node *arguments[MAX_ARGUMENTS] = {0};
    int given = 0;
    do {
        gk_value argument;
        gk_token *first = p->at;
        if (!gk_read_assignment(p, &argument)) return NULL;
        arguments[given] = argument.node;
        operands[given] = gk_operand_since(p, first, argument.node);
        if (!gk_end_argument(p, name, ++given, count)) return NULL;
    } while (given < count);
    if (gk_word_of(name) == GK_WORD_FUNCTION) return call_fixed(p, name, arguments, count);
    if (gk_is_complex_call(name, operands, count)) return gk_call_complex(p, name, operands, count);
    for (int i = 0; i < count; i++)
        if (!gk_check_number(name, arguments[i])) return NULL;
    if (count == MAX_ARGUMENTS && gk_is(name, "gm_clamp"))
        return call_clamp(p, name, operands[2].first - 1, arguments);
    return call_generic(p, name, arguments, count);
}
