/* Uniform values, the bases of linear ones, and the guards that make them so. */
#include "kernel/language/vector/write.h"

static void require(const vec_writer *w, const char *condition)
{
    vec_line(w, "if (__builtin_expect(!(%s), 0)) goto %s;", condition, w->general);
}

/* A base already lies within its type's range, so this is about the last lane. */
static void require_exact(const vec_writer *w, const ir_value *value)
{
    const vec_shape shape = vec_shape_in(w, value);
    if (shape.kind != VEC_LINEAR || shape.is_exact) return;
    const char *first = vec_end_lane(w, value, false), *last = vec_end_lane(w, value, true);
    if (ir_bytes(value->type) == 8)
        require(w, vec_text(w, "%s %s %s", first, shape.stride > 0 ? "<" : ">", last));
    else
        require(w, vec_text(w, "(%s)%s == %s", vec_scalar_type(value->type), last, last));
}

typedef struct comparison {
    const ir_value *a;
    gk_operator op;
    const ir_value *b; /* NULL for zero, as in gm_abs */
} comparison;

static comparison comparison_of(const ir_value *test)
{
    return (comparison){test->operands[0], test->op, test->operands[1]};
}

/* Of a - b, from one lane to the next. */
static int64_t rise_of(const vec_writer *w, comparison c)
{
    return vec_shape_in(w, c.a).stride - (c.b ? vec_shape_in(w, c.b).stride : 0);
}

static bool wants_a_below(comparison c)
{
    return c.op == GK_LESS || c.op == GK_AT_MOST;
}

static const char *at_end(const vec_writer *w, comparison c, bool is_last)
{
    return vec_text(w, "(%s %s %s)", vec_end_lane(w, c.a, is_last), gk_operator_sign(c.op),
                    c.b ? vec_end_lane(w, c.b, is_last) : "0");
}

/* An ordering of exact values turns at most once across the lanes, so one end answers for all. */
static const char *in_all_lanes(const vec_writer *w, comparison c)
{
    return at_end(w, c, (rise_of(w, c) > 0) == wants_a_below(c));
}

static const char *in_some_lane(const vec_writer *w, comparison c)
{
    return at_end(w, c, (rise_of(w, c) > 0) != wants_a_below(c));
}

/* An index is mostly past a constant, which marks a first edge, and short of any other bound. */
static bool usually_holds(const vec_writer *w, comparison c)
{
    const bool is_a_below =
        rise_of(w, c) > 0 ? c.b && c.b->kind != IR_CONSTANT : c.a->kind == IR_CONSTANT;
    return is_a_below == wants_a_below(c);
}

/* Where the lanes agree. It is the guard's first test, so the usual outcome takes one branch. */
static const char *agreed_outcome(const vec_writer *w, comparison c)
{
    return usually_holds(w, c) ? in_all_lanes(w, c) : in_some_lane(w, c);
}

static const char *lanes_agree(const vec_writer *w, comparison c)
{
    if (rise_of(w, c) == 0) return "1";
    if (c.op == GK_EQUAL || c.op == GK_UNEQUAL)
        return vec_text(w, "%s || %s", in_all_lanes(w, (comparison){c.a, GK_LESS, c.b}),
                        in_all_lanes(w, (comparison){c.a, GK_GREATER, c.b}));
    if (usually_holds(w, c))
        return vec_text(w, "%s || !%s", in_all_lanes(w, c), in_some_lane(w, c));
    return vec_text(w, "!%s || %s", in_some_lane(w, c), in_all_lanes(w, c));
}

/* No multiple of the divisor, or of one more than the mask, lies within the vector. */
static const char *stays_in_period(const vec_writer *w, const ir_value *value)
{
    const ir_value *x = value->operands[0];
    const char *first = vec_end_lane(w, x, false),
               *limit = vec_end_lane(w, value->operands[1], false);
    const long long rise = vec_shape_in(w, x).stride * (w->analysis->width - 1);
    if (value->op == GK_BIT_AND)
        return vec_text(
            w, "%s >= %lld && !((uint64_t)%s & ((uint64_t)%s + 1)) && (%s & %s) <= %s - %lld",
            limit, rise, limit, limit, first, limit, limit, rise);
    const char *type = vec_scalar_type(value->type);
    return vec_text(w, "%s >= 0 && (%s)%s == %s && %s > %lld && (%s)%s %% (%s)%s < %s - %lld",
                    first, type, first, first, limit, rise, type, first, type, limit, limit, rise);
}

/* Of a choice, a minimum or a maximum that is guarded: the operand that it is taken to give. */
static int usual_operand(const vec_writer *w, const ir_value *value)
{
    const int first = value->kind == IR_SELECT;
    const vec_shape shape = vec_shape_in(w, value->operands[first]);
    return shape.kind == VEC_LINEAR && shape.stride == vec_shape_in(w, value).stride ? first
                                                                                     : first + 1;
}

static void guard_math(const vec_writer *w, const ir_value *value)
{
    if (ir_is_real(value->type)) {
        for (int part = 0; part < vec_part_count(value->type); part++) {
            const char *unordered = vec_text(w, "gm_unordered_%s(%s, %s)", vec_tag(value->type),
                                             vec_vector(w, value->operands[0], part),
                                             vec_vector(w, value->operands[1], part));
            if (ir_bytes(value->type) == 8)
                unordered = vec_text(w, "gm_mask_join(%s, %s)", unordered, unordered);
            vec_line(w, "gm_nans |= %s;", unordered);
        }
        return;
    }
    const int usual = usual_operand(w, value);
    require_exact(w, value->operands[usual]);
    const gk_operator op = ir_is_named(value, "min") ? GK_AT_MOST : GK_AT_LEAST;
    require(w, in_all_lanes(w, (comparison){value->operands[usual], op, value->operands[!usual]}));
}

void vec_write_nan_guard(const vec_writer *w)
{
    require(w, "!gm_any(gm_nans)");
    vec_line(w, "gm_nans = %s;", "GM_NONE");
}

void vec_write_guard(const vec_writer *w, const ir_value *value)
{
    const ir_value *x = value->operands[0];
    if (value->kind == IR_SELECT) {
        require(w, vec_text(w, "%s%s", usual_operand(w, value) == 1 ? "" : "!", vec_scalar(w, x)));
    } else if (value->kind == IR_MATH) {
        guard_math(w, value);
    } else if (value->kind == IR_CAST && ir_is_real(value->type)) {
        /* A quarter of the range of an int leaves room for every lane. */
        const int lowest = x->type == GPUMAT_I64           ? -(1 << 29)
                           : vec_shape_in(w, x).stride > 0 ? 0
                                                           : 1 << 28;
        require(w, vec_text(w, "(uint64_t)%s - %d < 1 << 30", vec_scalar(w, x), lowest));
    } else if (value->kind != IR_OPERATOR) {
        require_exact(w, value->operands[value->kind == IR_INDEX]);
    } else if (gk_is_comparison(value->op)) {
        require_exact(w, x), require_exact(w, value->operands[1]);
        require(w, lanes_agree(w, comparison_of(value)));
    } else {
        if (value->op != GK_BIT_AND) require_exact(w, x);
        require(w, stays_in_period(w, value));
    }
}

/* ---- Values ---- */

static const char *operator_text(const vec_writer *w, const ir_value *value)
{
    const ir_value *x = value->operands[0], *y = value->operands[1];
    const char *sign = gk_operator_sign(value->op), *a = vec_scalar(w, x),
               *b = y ? vec_scalar(w, y) : NULL;
    const bool is_linear =
        vec_is(w->analysis, x, VEC_LINEAR) || (y && vec_is(w->analysis, y, VEC_LINEAR));
    if (value->op == GK_COMPLEMENT && value->type == GPUMAT_BOOL) return vec_text(w, "!%s", a);
    if (is_linear && y && gk_is_comparison(value->op))
        return agreed_outcome(w, comparison_of(value));

    /* A value may be computed for lanes that would not have reached it, so nothing may overflow. */
    const bool wraps =
        value->op <= GK_MULTIPLY || value->op == GK_SHIFT_LEFT || value->op == GK_NEGATE;
    const char *type = !wraps || ir_is_real(x->type)         ? vec_scalar_type(x->type)
                       : is_linear || ir_bytes(x->type) == 8 ? "uint64_t"
                                                             : "uint32_t";
    return y ? vec_text(w, "(%s)%s %s (%s)%s", type, a, sign, type, b)
             : vec_text(w, "%s(%s)%s", sign, type, a);
}

static const char *math_text(const vec_writer *w, const ir_value *value)
{
    const char *name = value->name, *arguments = vec_scalar(w, value->operands[0]);
    for (int i = 1; i < 3 && value->operands[i]; i++)
        arguments = vec_text(w, "%s, %s", arguments, vec_scalar(w, value->operands[i]));
    if (strstr(name, "16_to_float"))
        return vec_text(w, "gm_%s((gm_%.*s){%s})", name, (int)strcspn(name, "_"), name, arguments);
    if (strstr(name, "16_from_float")) return vec_text(w, "gm_%s(%s).bits", name, arguments);
    if (strchr(name, '_') || ir_is_named(value, "popcount") || ir_is_named(value, "dot4"))
        return vec_text(w, "gm_%s(%s)", name, arguments);
    return vec_text(w, "gm_%s_%s(%s)", name, vec_tag(value->operands[0]->type), arguments);
}

static const char *scalar_text(const vec_writer *w, const ir_value *value)
{
    const vec_shape shape = vec_shape_in(w, value);
    const char *first = vec_scalar(w, value->operands[0]);
    if (shape.is_guarded && (value->kind == IR_SELECT || value->kind == IR_MATH))
        return vec_scalar(w, value->operands[usual_operand(w, value)]);
    switch (value->kind) {
    case IR_OPERATOR: return operator_text(w, value);
    case IR_CAST: return first;
    case IR_MATH: return math_text(w, value);
    case IR_INDEX: return vec_text(w, "%s + %s", first, vec_step_bytes(w, value));
    case IR_SELECT:
        return vec_text(w, "%s ? %s : %s", first, vec_scalar(w, value->operands[1]),
                        vec_scalar(w, value->operands[2]));
    default:
        return vec_text(w, "(%s - %s) / %d", first, vec_scalar(w, value->operands[1]),
                        vec_shape_in(w, value->operands[0]).is_private ? w->analysis->width : 1);
    }
}

/* Whether a base follows from exact ones by signed arithmetic. It is then kept in full, since the
 * first lane may be inactive, and outside the type's range. Any other is wrapped into that. */
static bool keeps_full_base(const vec_writer *w, const ir_value *value)
{
    if (!vec_is(w->analysis, value, VEC_LINEAR) || !gk_is_signed(value->type) ||
        value->kind == IR_CAST)
        return false;
    for (int i = 0; i < 3 && value->operands[i]; i++) {
        const vec_shape operand = vec_shape_in(w, value->operands[i]);
        if (operand.kind == VEC_LINEAR && !operand.is_exact) return false;
    }
    return vec_shape_in(w, value).is_exact &&
           !(value->kind == IR_OPERATOR && value->op == GK_SHIFT_LEFT);
}

void vec_write_scalar(const vec_writer *w, const ir_value *value)
{
    const char *type = keeps_full_base(w, value) ? "int64_t" : vec_scalar_type(value->type);
    vec_define(w, value, 0, vec_text(w, "(%s)(%s)", type, scalar_text(w, value)));
}
