#include "ops/map/idioms.h"

#include <gpumat/dtype_traits.h>

/* A pattern is an operation followed by the patterns of its inputs, or one of these. */
enum { A = 128, B, C, D, ZERO };

#define OF(op, ...) GPUMAT_MAP_##op, __VA_ARGS__
#define REST OF(SELECT, OF(EQUAL, B, ZERO), B, OF(SUBTRACT, A, OF(MULTIPLY, OF(DIVIDE, A, B), B)))
#define OVERSHOT                                                                                   \
    OF(AND, OF(UNEQUAL, REST, ZERO), OF(UNEQUAL, OF(LESS, REST, ZERO), OF(LESS, B, ZERO)))

static const uint8_t *const patterns[] = {
    [CPU_IDIOM_FLOOR_DIVIDE] = (const uint8_t[]){OF(SUBTRACT, OF(DIVIDE, A, B), OVERSHOT)},
    [CPU_IDIOM_MODULO] = (const uint8_t[]){OF(SELECT, OVERSHOT, OF(ADD, REST, B), REST)},
    [CPU_IDIOM_REMAINDER] = (const uint8_t[]){REST},
    [CPU_IDIOM_BY_SIGN] = (const uint8_t[]){OF(SELECT, OF(LESS, ZERO, A), B,
                                               OF(SELECT, OF(LESS, A, ZERO), C, OF(ABS, A)))},
    [CPU_IDIOM_PRODUCT_REAL] =
        (const uint8_t[]){OF(SUBTRACT, OF(MULTIPLY, A, C), OF(MULTIPLY, B, D))},
    [CPU_IDIOM_PRODUCT_IMAGINARY] =
        (const uint8_t[]){OF(ADD, OF(MULTIPLY, A, D), OF(MULTIPLY, B, C))}};

/* Whether a step only wraps to a narrow type or widens from it, or converts a truth. */
static bool is_harmless_cast(const gpumat_map_step *steps, const gpumat_map_step *step,
                             gpumat_dtype dtype, uint8_t wanted)
{
    if (step->op != GPUMAT_MAP_CAST) return false;
    const gpumat_dtype from = steps[step->inputs[0]].dtype, to = step->dtype;
    if (wanted == GPUMAT_MAP_AND) return true;
    return gpumat_dtype_bits(dtype) < 32 &&
           ((from == dtype && to == GPUMAT_I32) || (from == GPUMAT_I32 && to == dtype));
}

/* Returns the end of the pattern, or NULL. */
static const uint8_t *match(const uint8_t *pattern, const gpumat_map_step *steps, uint32_t number,
                            gpumat_dtype dtype, cpu_idiom_terms *terms)
{
    const uint8_t wanted = *pattern++;
    const gpumat_map_step *step = &steps[number];
    if (wanted == ZERO)
        return step->op == GPUMAT_MAP_CONSTANT && step->detail == 0 ? pattern : NULL;
    if (wanted >= A) {
        int64_t *term = &terms->step[wanted - A];
        if (*term == CPU_UNBOUND) *term = number;
        return *term == number ? pattern : NULL;
    }
    while (is_harmless_cast(steps, step, dtype, wanted)) step = &steps[step->inputs[0]];
    if (step->op != wanted) return NULL;
    for (uint32_t i = 0; pattern && i < step->input_count; i++)
        pattern = match(pattern, steps, step->inputs[i], dtype, terms);
    return pattern;
}

bool cpu_idiom_matches(cpu_idiom idiom, const gpumat_map_step *steps, uint32_t step,
                       gpumat_dtype dtype, cpu_idiom_terms *terms)
{
    return match(patterns[idiom], steps, step, dtype, terms) != NULL;
}

/* ---- Pairs of instructions ---- */

static bool is_constant(const cpu_instruction *own, uint64_t bits)
{
    return own->is_uniform && own->input_count == 0 &&
           (own->bits ^ bits) << (64 - 8 * own->item_bytes) == 0;
}

static void become(cpu_instruction *made, int op, uint8_t input_count, const uint32_t inputs[3])
{
    made->op = (uint8_t)op;
    made->input_count = input_count;
    for (int i = 0; i < 3; i++) made->inputs[i] = inputs[i];
}

static bool absorb_input(cpu_instruction *made, const cpu_instruction *all, int side)
{
    const cpu_instruction *inner = &all[made->inputs[side]];
    if (inner->is_uniform || inner->dtype != made->dtype || made->dtype == GPUMAT_F16) return false;
    const uint32_t a = inner->inputs[0], b = inner->inputs[1], other = made->inputs[1 - side];
    const bool negates = inner->op == GPUMAT_MAP_SUBTRACT &&
                         gpumat_dtype_is_integral(made->dtype) && is_constant(&all[a], 0);
    if (made->op == GPUMAT_MAP_ADD && inner->op == GPUMAT_MAP_MULTIPLY)
        become(made, CPU_MAP_MULTIPLY_ADD, 3, (const uint32_t[]){a, b, other});
    else if (made->op == GPUMAT_MAP_MIN && inner->op == GPUMAT_MAP_MAX && side == 0)
        become(made, CPU_MAP_CLAMP, 3, (const uint32_t[]){a, b, other});
    else if (made->op == GPUMAT_MAP_MAX && negates && other == b &&
             gpumat_dtype_kind(made->dtype) == GPUMAT_KIND_SIGNED)
        become(made, GPUMAT_MAP_ABS, 1, (const uint32_t[3]){b});
    else if (made->op == GPUMAT_MAP_SUBTRACT && negates && side == 0 && is_constant(&all[other], 1))
        become(made, CPU_MAP_NOT, 1, (const uint32_t[3]){b});
    else
        return false;
    return true;
}

void cpu_idiom_absorb(cpu_instruction *made, const cpu_instruction *all)
{
    if (made->input_count == 2 && !absorb_input(made, all, 0)) absorb_input(made, all, 1);
}
