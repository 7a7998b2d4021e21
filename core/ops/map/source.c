#include "ops/map/source.h"

#include "array/dtype.h"
#include "base/embedded.h"
#include "elementwise/format.h"
#include "ops/reduce/source.h"

#include <inttypes.h>

enum { MAX_UNROLLED_STEPS = 100 };

static bool is_float(gpumat_dtype dtype)
{
    return gpumat_dtype_kind(dtype) == GPUMAT_KIND_FLOAT;
}

/* In a pattern, @ and a digit stand for an input, $ for the step's type, and ` for the unsigned
 * type of its size, in which signed arithmetic is done so that it wraps. steps.gk has the macros.
 */
#define UNARY_PATTERN(NAME, name) [GPUMAT_MAP_##NAME] = {"gm_" #name "(@0)", NULL},
#define BINARY_PATTERN(NAME, name) [GPUMAT_MAP_##NAME] = {"gm_" #name "(@0, @1)", NULL},
/* clang-format off */
static const struct {
    const char *usual, *for_integers;
} patterns[GPUMAT_MAP_OP_COUNT] = {
    [GPUMAT_MAP_SELECT] = {"@0 ? @1 : @2", NULL},
    [GPUMAT_MAP_EQUAL] = {"@0 == @1", NULL},
    [GPUMAT_MAP_UNEQUAL] = {"@0 != @1", NULL},
    [GPUMAT_MAP_LESS] = {"@0 < @1", NULL},
    [GPUMAT_MAP_AT_MOST] = {"@0 <= @1", NULL},
    [GPUMAT_MAP_ADD] = {"@0 + @1", "($)((`)@0 + (`)@1)"},
    [GPUMAT_MAP_SUBTRACT] = {"@0 - @1", "($)((`)@0 - (`)@1)"},
    [GPUMAT_MAP_MULTIPLY] = {"@0 * @1", "($)((`)@0 * (`)@1)"},
    [GPUMAT_MAP_DIVIDE] = {"@0 / @1", "QUOTIENT($, `, @0, @1)"},
    [GPUMAT_MAP_MIN] = {"gm_min(@0, @1)", NULL},
    [GPUMAT_MAP_MAX] = {"gm_max(@0, @1)", NULL},
    [GPUMAT_MAP_AND] = {"@0 & @1", NULL},
    [GPUMAT_MAP_OR] = {"@0 | @1", NULL},
    [GPUMAT_MAP_XOR] = {"@0 ^ @1", NULL},
    [GPUMAT_MAP_SHIFT_LEFT] = {"SHIFT_LEFT($, `, @0, @1)", NULL},
    [GPUMAT_MAP_SHIFT_RIGHT] = {"SHIFT_RIGHT($, `, @0, @1)", NULL},
    [GPUMAT_MAP_INTEGER_POWER] = {"($)integer_power((`)@0, (`)@1)", NULL},
    [GPUMAT_MAP_NEGATE] = {"-@0", NULL},
    [GPUMAT_MAP_ABS] = {"gm_abs(@0)", NULL},
    [GPUMAT_MAP_FMA] = {"gm_fma(@0, @1, @2)", NULL},
    GPUMAT_MAP_UNARY_MATH(UNARY_PATTERN)
    GPUMAT_MAP_BINARY_MATH(BINARY_PATTERN)};
/* clang-format on */

static void write_pattern(text_buffer *source, const char *pattern, const gpumat_map_step *step)
{
    for (const char *c = pattern; *c; c++) {
        if (*c == '@')
            text_format(source, "v%u", step->inputs[*++c - '0']);
        else if (*c == '$')
            text_append(source, kernel_type_name(step->dtype));
        else if (*c == '`')
            text_format(source, "uint%d_t", 8 * step->item_bytes);
        else
            text_append_bytes(source, c, 1);
    }
}

static const char *cast_pattern(gpumat_dtype from, gpumat_dtype to)
{
    if (from == GPUMAT_F16) return "gm_f16_to_float(@0)";
    if (from == GPUMAT_BF16) return "gm_bf16_to_float(@0)";
    if (to == GPUMAT_F16 || to == GPUMAT_BF16)
        return from == GPUMAT_F32 ? "NARROW($, @0)"
               : is_float(from)   ? "NARROW($, round_to_odd(@0))"
                                  : "NARROW($, INTEGER_TO_ODD(@0))";
    if (to == GPUMAT_BOOL) return "@0 != 0";
    if (is_float(to) || !is_float(from)) return "($)@0";
    return from == GPUMAT_F32 ? "SATURATE($, float, @0)" : "SATURATE($, double, @0)";
}

static const char *part_of(gpumat_dtype whole, const gpumat_map_step *step)
{
    return whole == step->dtype ? "" : step->part ? ".im" : ".re";
}

static void write_value(text_buffer *source, const map_program *program,
                        const gpumat_map_step *step)
{
    const uint64_t detail = step->detail;
    const uint32_t scalar = (uint32_t)detail / MAP_SCALAR_BYTES;
    const char *type = kernel_type_name(step->dtype);
    switch (step->op) {
    case GPUMAT_MAP_CONSTANT:
        if (is_float(step->dtype))
            text_format(source, "gm_%s_from_bits(0x%" PRIx64 "U)", type, detail);
        else
            text_format(source, "(%s)0x%" PRIx64 "U", type, detail);
        break;
    case GPUMAT_MAP_SCALAR:
        text_format(source, "s%u%s", scalar, part_of(program->scalars[scalar].dtype, step));
        break;
    case GPUMAT_MAP_LOAD:
        text_format(source, "x%" PRIu64 "%s", detail, part_of(program->arrays[detail], step));
        break;
    case GPUMAT_MAP_INDEX: text_format(source, "x%" PRIu64, detail); break;
    case GPUMAT_MAP_CAST:
        write_pattern(source, cast_pattern(program->steps[step->inputs[0]].dtype, step->dtype),
                      step);
        break;
    default: {
        const char *special = is_float(step->dtype) ? NULL : patterns[step->op].for_integers;
        write_pattern(source, special ? special : patterns[step->op].usual, step);
    }
    }
}

static void write_steps(text_buffer *source, const map_program *program)
{
    text_append(source, "EVALUATE\n{\n");
    for (uint32_t i = 0; i < program->step_count; i++) {
        const gpumat_map_step *step = &program->steps[i];
        if (step->op == GPUMAT_MAP_STORE) {
            text_format(source, "    (*x%" PRIu64 ")%s = v%u", step->detail,
                        part_of(program->arrays[step->detail], step), step->inputs[0]);
        } else {
            text_format(source, "    const %s v%u = ", kernel_type_name(step->dtype), i);
            write_value(source, program, step);
        }
        text_append(source, ";\n");
    }
    text_append(source, "}\n");
}

static void write_item(text_buffer *source, gpumat_dtype dtype, uint32_t number)
{
    text_format(source, " X(%s, %u)", kernel_type_name(dtype), number);
}

static void write_lists(text_buffer *source, const map_program *program)
{
    uint32_t walk = 0;
    text_append(source, "#define OUTPUTS(X)");
    for (; walk < program->output_count; walk++) write_item(source, program->arrays[walk], walk);
    text_append(source, "\n#define INPUTS(X)");
    for (; walk < program->array_count; walk++) write_item(source, program->arrays[walk], walk);
    text_append(source, "\n#define INDICES(X)");
    for (uint32_t i = 0; i < program->index_count; i++) write_item(source, GPUMAT_I64, walk + i);
    text_append(source, "\n#define SCALARS(X)");
    for (uint32_t i = 0; i < program->scalar_count; i++)
        write_item(source, program->scalars[i].dtype, i);
    text_append(source, "\n");
}

int32_t map_source_run(const map_program *program)
{
    bool is_narrow = 2 * program->step_count <= MAX_UNROLLED_STEPS;
    for (uint32_t v = 0; v < program->array_count; v++)
        is_narrow = is_narrow && gpumat_dtype_bytes(program->arrays[v]) <= 2;
    return is_narrow ? 8 : 4;
}

gpumat_status map_source_write(const map_program *program, map_form form, text_buffer *source)
{
    const bool reduces = form == MAP_FORM_REDUCTION;
    write_lists(source, program);
    text_format(source, "#define RANK %d\n#define IS_SHORT %d\n", map_form_rank(form),
                program->step_count <= MAX_UNROLLED_STEPS);
    if (reduces)
        text_format(source, "%s#include \"ops/reduce/lines.gk\"\n",
                    fold_defines(program->arrays[0]));
    else
        text_format(source, "#define REAL %s\n#define RUN %d\n",
                    program->needs_f64 ? "double" : "float", map_source_run(program));
    text_append(source, "#include \"ops/map/steps.gk\"\n");
    write_steps(source, program);
    text_format(source, "#include \"ops/map/%s.gk\"\n", reduces ? "reduction" : "map");
    return text_check(source);
}

gpumat_module_options map_source_options(void)
{
    return (gpumat_module_options){.size_bytes = sizeof(gpumat_module_options),
                                   .file_name = "map expression",
                                   .files = gpumat_embedded_files};
}
