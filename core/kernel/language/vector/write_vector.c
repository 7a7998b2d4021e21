/* Varying values that are computed from their operands. */
#include "kernel/language/vector/write.h"

static const char *operand(const vec_writer *w, const ir_value *value, int index, int part)
{
    return vec_vector(w, value->operands[index], part);
}

/* With 1 in the inactive lanes, which neither traps nor takes a function's slow path. */
static const char *harmless(const vec_writer *w, const ir_value *value, int part)
{
    const char *vector = vec_vector(w, value, part);
    if (w->is_full || vec_is(w->analysis, value, VEC_UNIFORM)) return vector;
    return vec_select(w, value->type, "gm_active", vector,
                      vec_text(w, "gm_splat_%s(1)", vec_tag(value->type)), part);
}

/* ---- Comparisons ---- */

static const char *joined(const vec_writer *w, gpumat_dtype type, const char *const parts[2])
{
    return ir_bytes(type) == 8 ? vec_text(w, "gm_mask_join(%s, %s)", parts[0], parts[1]) : parts[0];
}

static const char *compare(const vec_writer *w, gk_operator op, const char *tag, const char *a,
                           const char *b)
{
    static const char *const names[] = {"lt", "le", "lt", "le", "eq", "ne"};
    const bool is_swapped = op == GK_GREATER || op == GK_AT_LEAST;
    return vec_text(w, "gm_%s_%s(%s, %s)", names[op - GK_LESS], tag, is_swapped ? b : a,
                    is_swapped ? a : b);
}

/* A 64-bit index against a uniform bound needs no 64-bit vector: the lanes below it come first. */
static const char *compare_with_bound(const vec_writer *w, gk_operator op, const ir_value *index,
                                      const ir_value *bound)
{
    const char *first = vec_end_lane(w, index, false), *limit = vec_end_lane(w, bound, false);
    const char *gap = vec_text(w, "(uint64_t)%s - (uint64_t)%s", limit, first);
    const char *count =
        vec_text(w, "(%s < %s ? -1 : %s > 64 ? 64 : (int)(%s))", limit, first, gap, gap);
    return compare(w, op, "i32", "(gm_vi32)GM_IOTA", vec_text(w, "gm_splat_i32(%s)", count));
}

static const char *comparison(const vec_writer *w, const ir_value *value)
{
    static const gk_operator mirrored[] = {GK_GREATER, GK_AT_LEAST, GK_LESS,
                                           GK_AT_MOST, GK_EQUAL,    GK_UNEQUAL};
    const gpumat_dtype type = value->operands[0]->type;
    for (int side = 0; side < 2 && (type == GPUMAT_I64 || type == GPUMAT_U64); side++) {
        const vec_shape index = vec_shape_in(w, value->operands[side]);
        if (index.stride == 1 && index.is_exact &&
            vec_is(w->analysis, value->operands[!side], VEC_UNIFORM))
            return compare_with_bound(w, side ? mirrored[value->op - GK_LESS] : value->op,
                                      value->operands[side], value->operands[!side]);
    }
    const char *parts[2] = {0};
    for (int part = 0; part < vec_part_count(type); part++)
        parts[part] = compare(w, value->op, vec_tag(type), operand(w, value, 0, part),
                              operand(w, value, 1, part));
    return joined(w, type, parts);
}

/* ---- Arithmetic ---- */

static bool fits_32_unsigned_bits(const ir_value *value)
{
    return value->kind == IR_CONSTANT
               ? (uint64_t)value->number <= UINT32_MAX
               : value->kind == IR_CAST && value->operands[0]->type == GPUMAT_U32;
}

static const char *division(const vec_writer *w, const ir_value *value, int part)
{
    const ir_value *divisor = value->operands[1];
    const char *a = operand(w, value, 0, part), *sign = gk_operator_sign(value->op);
    /* The C compiler multiplies by the reciprocal of a constant, for 32 bits or a power of two. */
    const bool is_easy =
        divisor->kind == IR_CONSTANT && divisor->number > 0 &&
        (ir_bytes(value->type) == 4 || (divisor->number & (divisor->number - 1)) == 0);
    if (is_easy) return vec_text(w, "%s %s %s", a, sign, vec_scalar(w, divisor));
    const char *b = harmless(w, divisor, part);
    if (ir_is_real(value->type)) return vec_text(w, "%s / %s", a, b);
    const char *quotient = vec_text(w, "gm_vdivide_%s(%s, %s)", vec_tag(value->type),
                                    harmless(w, value->operands[0], part), b);
    return value->op == GK_DIVIDE ? quotient : vec_text(w, "%s - %s * %s", a, quotient, b);
}

static const char *operator_text(const vec_writer *w, const ir_value *value, int part)
{
    const ir_value *x = value->operands[0], *y = value->operands[1];
    const char *sign = gk_operator_sign(value->op);
    if (gk_is_comparison(value->op)) return comparison(w, value);
    if (value->op == GK_DIVIDE || value->op == GK_REMAINDER) return division(w, value, part);
    const char *a = vec_vector(w, x, part), *type = vec_vector_type(w, value->type);
    if (!y) return vec_text(w, "%s%s", sign, a);
    const bool shifts = value->op == GK_SHIFT_LEFT || value->op == GK_SHIFT_RIGHT;
    const char *b =
        shifts && vec_is(w->analysis, y, VEC_UNIFORM) ? vec_scalar(w, y) : vec_vector(w, y, part);
    if (value->op == GK_MULTIPLY && ir_bytes(value->type) == 8 && !ir_is_real(value->type) &&
        fits_32_unsigned_bits(x) && fits_32_unsigned_bits(y))
        return vec_text(w, "(%s)gm_vmul_wide((gm_vu64)%s, (gm_vu64)%s)", type, a, b);
    return vec_text(w, "%s %s %s", a, sign, b);
}

static const char *narrowed(const vec_writer *w, gpumat_dtype type, const char *vector)
{
    const int bits = 8 * ir_bytes(type);
    if (!gk_is_signed(type)) return vec_text(w, "%s & %d", vector, (1 << bits) - 1);
    return vec_text(w, "(gm_vi32)((gm_vu32)%s << %d) >> %d", vector, 32 - bits, 32 - bits);
}

/* Only an int converts to a real in one instruction on every set. */
static bool fits_an_int(const ir_value *x)
{
    if (x->kind != IR_OPERATOR || ir_is_real(x->type) || !x->operands[1] ||
        x->operands[1]->kind != IR_CONSTANT)
        return false;
    const uint64_t constant = (uint64_t)x->operands[1]->number;
    if (x->op == GK_BIT_AND || (x->op == GK_REMAINDER && !gk_is_signed(x->type)))
        return constant <= INT32_MAX;
    return x->op == GK_SHIFT_RIGHT && constant > 8 * (uint64_t)ir_bytes(x->type) - 32;
}

static const char *cast_text(const vec_writer *w, const ir_value *value, int part)
{
    const ir_value *x = value->operands[0];
    gpumat_dtype from = x->type;
    const gpumat_dtype to = value->type;
    const char *type = vec_vector_type(w, to),
               *vector = vec_vector(w, x, ir_bytes(from) == 8 ? part : 0);
    if (from == GPUMAT_BOOL) return vec_text(w, "gm_mask_ones(%s)", vector);
    if (ir_bytes(to) < 4) return narrowed(w, to, vector);
    if (!ir_is_real(from) && !ir_is_real(to)) {
        if (ir_bytes(to) == 4) return vec_text(w, "(%s)%s", type, vec_low_bits(w, x));
        if (ir_bytes(from) == 8) return vec_text(w, "(%s)%s", type, vector);
        return vec_text(w, "(%s)gm_%c64_from_%s(%s, %d)", type, *vec_tag(from), vec_tag(from),
                        vector, part);
    }
    if (vec_shape_in(w, value).is_guarded || fits_an_int(x))
        from = GPUMAT_I32, vector = vec_text(w, "(gm_vi32)%s", vec_low_bits(w, x));
    const char *rest = ir_bytes(to) > ir_bytes(from)   ? vec_text(w, ", %d", part)
                       : ir_bytes(to) < ir_bytes(from) ? vec_text(w, ", %s", vec_vector(w, x, 1))
                                                       : "";
    return vec_text(w, "gm_%s_from_%s(%s%s)", vec_tag(to), vec_tag(from), vector, rest);
}

/* ---- Math ---- */

static const char *class_text(const vec_writer *w, const ir_value *value)
{
    const gpumat_dtype type = value->operands[0]->type;
    const int bits = 8 * ir_bytes(type);
    const char *parts[2] = {0};
    for (int part = 0; part < vec_part_count(type); part++) {
        const char *x = operand(w, value, 0, part);
        const char *size = vec_text(w, "(gm_vi%d)((gm_vu%d)%s << 1 >> 1)", bits, bits, x);
        const char *infinity =
            bits == 32 ? "gm_splat_i32(0x7f800000)" : "gm_splat_i64(0x7ffL << 52)";
        parts[part] =
            ir_is_named(value, "isnan")   ? vec_text(w, "gm_lt_i%d(%s, %s)", bits, infinity, size)
            : ir_is_named(value, "isinf") ? vec_text(w, "gm_eq_i%d(%s, %s)", bits, size, infinity)
            : ir_is_named(value, "isfinite")
                ? vec_text(w, "gm_lt_i%d(%s, %s)", bits, size, infinity)
                : vec_text(w, "gm_lt_i%d((gm_vi%d)%s, gm_splat_i%d(0))", bits, bits, x, bits);
    }
    return joined(w, type, parts);
}

/* The instruction gives its second operand if either is a NaN. */
static const char *extreme_text(const vec_writer *w, const ir_value *value, int part)
{
    const char *tag = vec_tag(value->type), *a = operand(w, value, 0, part);
    const char *plain =
        vec_text(w, "gm_v%s_%s(%s, %s)", value->name, tag, a, operand(w, value, 1, part));
    if (!ir_is_real(value->type) || vec_shape_in(w, value).is_ordered ||
        vec_shape_in(w, value->operands[0]).is_ordered)
        return plain;
    return vec_text(w, "gm_select_%s(gm_unordered_%s(%s, %s), %s, %s)", tag, tag, a, a, a, plain);
}

static const char *math_text(const vec_writer *w, const ir_value *value, int part)
{
    const char *name = value->name, *tag = vec_tag(value->type),
               *type = vec_vector_type(w, value->type);
    const char *a = operand(w, value, 0, part);
    if (value->type == GPUMAT_BOOL) return class_text(w, value);
    if (ir_is_named(value, "min") || ir_is_named(value, "max")) return extreme_text(w, value, part);
    if (strstr(name, "_bits")) return vec_text(w, "(%s)%s", type, a);
    if (strstr(name, "16_to_float")) return vec_text(w, "gm_v%s((gm_vu32)%s)", name, a);
    if (ir_is_named(value, "mul_hi"))
        return vec_text(w, "gm_vmul_hi(%s, %s)", a, operand(w, value, 1, 0));
    if (ir_is_named(value, "dot4"))
        return vec_text(w, "GM_VDOT4(%s, %s, %s)", a, operand(w, value, 1, 0),
                        operand(w, value, 2, 0));
    if (strchr(name, '_') || ir_is_named(value, "popcount"))
        return vec_text(w, "(%s)gm_v%s(%s)", type, name, a);
    if (ir_is_named(value, "abs"))
        return vec_text(w, "gm_v%sabs_%s(%s)", ir_is_real(value->type) ? "f" : "", tag, a);

    const bool is_exact = strstr(" floor ceil trunc rint fma copysign ", vec_text(w, " %s ", name));
    const char *arguments = is_exact ? a : harmless(w, value->operands[0], part);
    if (ir_is_named(value, "rsqrt")) return vec_text(w, "1 / gm_vsqrt_%s(%s)", tag, arguments);
    for (int i = 1; i < 3 && value->operands[i]; i++) {
        const ir_value *x = value->operands[i];
        arguments = vec_text(w, "%s, %s", arguments,
                             ir_bytes(x->type) < ir_bytes(value->type)
                                 ? vec_text(w, "gm_i64_from_i32(%s, %d)", vec_vector(w, x, 0), part)
                             : is_exact ? vec_vector(w, x, part)
                                        : harmless(w, x, part));
    }
    return vec_text(w, "gm_v%s_%s(%s)", name, tag, arguments);
}

static const char *vector_text(const vec_writer *w, const ir_value *value, int part)
{
    const ir_value *first = value->operands[0];
    switch (value->kind) {
    case IR_OPERATOR: return operator_text(w, value, part);
    case IR_CAST: return cast_text(w, value, part);
    case IR_MATH: return math_text(w, value, part);
    case IR_SELECT:
        if (vec_is(w->analysis, first, VEC_UNIFORM))
            return vec_text(w, "%s ? %s : %s", vec_scalar(w, first), operand(w, value, 1, part),
                            operand(w, value, 2, part));
        return vec_select(w, value->type, vec_vector(w, first, 0), operand(w, value, 1, part),
                          operand(w, value, 2, part), part);
    default:
        return vec_text(w, "(gm_vi64)(%s - %s) / %d", operand(w, value, 0, part),
                        operand(w, value, 1, part),
                        vec_shape_in(w, first).is_private ? w->analysis->width : 1);
    }
}

void vec_write_vector(const vec_writer *w, const ir_value *value)
{
    for (int part = 0; part < vec_part_count(value->type); part++)
        vec_define(w, value, part, vector_text(w, value, part));
}
