/* From steps to instructions; see program.h. */
#include "arithmetic.h"
#include "common/item.h"
#include "ops/map/idioms.h"
#include "ops/map/program.h"

#include <string.h>

enum { INSTRUCTIONS_PER_STEP = 5 };

/* A step's value: that of an instruction, whose type may be narrower than the step's. */
typedef struct value {
    uint32_t id;
    uint32_t other_id;   /* the same constant in another type */
    uint8_t held, other; /* those two types; the second may be 0 */
    bool is_known;       /* an integer that is this number */
    int64_t number;
} value;

typedef struct lowering {
    cpu_program *program;
    cpu_simd simd;
    const gpumat_map_step *steps;
    value *values;
    /* The instruction that stands for each input; the step of a complex output's real part. */
    uint32_t loads[GPUMAT_MAP_MAX_WALKS];
} lowering;

int64_t cpu_program_bytes(const gpumat_map_descriptor *descriptor)
{
    const size_t step_bytes = sizeof(value) + 2 * sizeof(cpu_instruction) * INSTRUCTIONS_PER_STEP;
    return cpu_round_up((int64_t)(descriptor->step_count * step_bytes), CPU_LINE_BYTES);
}

/* A value may be held in two types, and an operation that is done late keeps its three inputs. */
int64_t cpu_program_most_places(const gpumat_map_descriptor *descriptor)
{
    return 5 * (int64_t)descriptor->place_count + INSTRUCTIONS_PER_STEP;
}

/* ---- Emitting ---- */

static cpu_instruction *at(const lowering *l, uint32_t id)
{
    return &l->program->instructions[id];
}

static uint32_t emit(lowering *l, int64_t item_bytes, const uint32_t *inputs, uint32_t input_count)
{
    cpu_instruction *made = at(l, l->program->count);
    *made = (cpu_instruction){.result = CPU_NO_REGISTER,
                              .input_count = (uint8_t)input_count,
                              .item_bytes = (uint8_t)item_bytes,
                              .is_uniform = true};
    for (uint32_t i = 0; i < input_count; i++) {
        made->inputs[i] = inputs[i];
        made->is_uniform &= at(l, inputs[i])->is_uniform;
    }
    return l->program->count++;
}

static uint32_t emit_call(lowering *l, cpu_map_kernel *kernel, int64_t item_bytes,
                          const uint32_t *inputs, uint32_t input_count)
{
    const uint32_t id = emit(l, item_bytes, inputs, input_count);
    at(l, id)->kernel = kernel;
    return id;
}

static uint32_t emit_constant(lowering *l, uint64_t bits, gpumat_dtype dtype)
{
    const uint32_t id = emit(l, dtype_bytes(dtype), NULL, 0);
    at(l, id)->bits = bits;
    return id;
}

static uint32_t emit_cast(lowering *l, uint32_t id, gpumat_dtype from, gpumat_dtype to)
{
    cpu_row_kernel *stages[CPU_MAX_STAGES];
    const int count = cpu_casts(l->simd)->find(from, to, stages);
    for (int i = 0; i < count; i++) {
        id = emit(l, i == count - 1 ? dtype_bytes(to) : (int64_t)sizeof(float), &id, 1);
        at(l, id)->cast = stages[i];
    }
    return id;
}

/* ---- Narrow types ---- */

static bool is_exact(gpumat_dtype dtype)
{
    return !gpumat_dtype_is_inexact(dtype);
}

static bool is_signed(gpumat_dtype dtype)
{
    return gpumat_dtype_kind(dtype) == GPUMAT_KIND_SIGNED;
}

static int digits_of(gpumat_dtype dtype)
{
    return dtype == GPUMAT_BOOL ? 1 : gpumat_dtype_bits(dtype) - is_signed(dtype);
}

/* Whether converting it to that type is sure to keep its value. */
static bool fits(const value *v, gpumat_dtype dtype)
{
    if (v->held == dtype) return true;
    if (!is_exact(v->held) || !is_exact(dtype)) return false;
    if (!v->is_known)
        return digits_of(v->held) <= digits_of(dtype) && is_signed(v->held) <= is_signed(dtype);
    if (v->number < 0 && !is_signed(dtype)) return false;
    return (v->number < 0 ? ~v->number : v->number) >> cpu_min(digits_of(dtype), 63) == 0;
}

/* The instruction that gives a step's value in a type that it fits. */
static uint32_t as(lowering *l, uint32_t step, gpumat_dtype dtype)
{
    value *v = &l->values[step];
    if (dtype_bytes(v->held) == dtype_bytes(dtype)) return v->id;
    if (v->is_known && !v->other) {
        v->other = (uint8_t)dtype;
        v->other_id = emit_constant(l, (uint64_t)v->number, dtype);
    }
    if (v->other && dtype_bytes(v->other) == dtype_bytes(dtype)) return v->other_id;
    const uint32_t id = emit_cast(l, v->id, v->held, dtype);
    at(l, id)->is_uniform = false; /* so that it keeps no place for good */
    return id;
}

static bool all_fit(const lowering *l, const uint32_t *steps, uint32_t count, gpumat_dtype dtype)
{
    for (uint32_t i = 0; i < count; i++)
        if (!fits(&l->values[steps[i]], dtype)) return false;
    return true;
}

/* ---- Operations ---- */

static bool is_uniform(const lowering *l, uint32_t step)
{
    return at(l, l->values[step].id)->is_uniform;
}

static cpu_map_kernel *kernel_for(const lowering *l, int op, const uint32_t *inputs,
                                  gpumat_dtype dtype)
{
    const cpu_map_kernels *kernels = is_exact(dtype) || op == GPUMAT_MAP_SELECT
                                         ? cpu_map_integers(l->simd)
                                         : cpu_map_floats(l->simd);
    const bool floors = op == GPUMAT_MAP_DIVIDE && is_exact(dtype) && !is_signed(dtype);
    const int by = floors                         ? CPU_MAP_FLOOR_DIVIDE_BY
                   : op == GPUMAT_MAP_SHIFT_LEFT  ? CPU_MAP_SHIFT_LEFT_BY
                   : op == GPUMAT_MAP_SHIFT_RIGHT ? CPU_MAP_SHIFT_RIGHT_BY
                   : op == GPUMAT_MAP_POW         ? CPU_MAP_POW_BY
                                                  : op;
    return kernels->by_op[by != op && is_uniform(l, inputs[1]) ? by : op][dtype];
}

/* Of steps that fit the type, which has a kernel. */
static value compute(lowering *l, int op, const uint32_t *inputs, uint32_t count,
                     gpumat_dtype dtype)
{
    uint32_t ids[3];
    for (uint32_t i = 0; i < count; i++)
        ids[i] = as(l, inputs[i], i == 0 && op == GPUMAT_MAP_SELECT ? GPUMAT_BOOL : dtype);
    const gpumat_dtype held = gpumat_map_compares((gpumat_map_op)op) ? GPUMAT_BOOL : dtype;
    const uint32_t id = emit(l, dtype_bytes(held), ids, count);
    cpu_instruction *made = at(l, id);
    made->op = (uint8_t)op, made->dtype = (uint8_t)dtype;
    cpu_idiom_absorb(made, l->program->instructions);
    made->kernel = kernel_for(l, made->op, inputs, dtype);
    if (op >= GPUMAT_MAP_POW || op == GPUMAT_MAP_DIVIDE)
        l->program->item_ns += 0.12 * (double)dtype_bytes(dtype);
    return (value){.id = id, .held = (uint8_t)held};
}

/* Whether an operation's result fits any type that its inputs do. */
static bool keeps_range(gpumat_map_op op)
{
    return (op >= GPUMAT_MAP_SELECT && op <= GPUMAT_MAP_AT_MOST) ||
           (op >= GPUMAT_MAP_MIN && op <= GPUMAT_MAP_XOR);
}

/* An integer division or remainder by a number that is the same for every element. */
static bool find_division(lowering *l, uint32_t number, value *out_value)
{
    const gpumat_map_step *step = &l->steps[number];
    const bool gives_rest = step->op == GPUMAT_MAP_SELECT;
    if (!gives_rest && step->op != GPUMAT_MAP_SUBTRACT) return false;
    const gpumat_dtype dtype = l->values[step->inputs[gives_rest ? 2 : 0]].held;
    if (!gpumat_dtype_is_integral(dtype) || (!gives_rest && !is_signed(dtype))) return false;

    const cpu_idiom idiom = !gives_rest        ? CPU_IDIOM_FLOOR_DIVIDE
                            : is_signed(dtype) ? CPU_IDIOM_MODULO
                                               : CPU_IDIOM_REMAINDER;
    cpu_idiom_terms terms = {{CPU_UNBOUND, CPU_UNBOUND}};
    if (!cpu_idiom_matches(idiom, l->steps, number, dtype, &terms)) return false;
    const uint32_t inputs[] = {(uint32_t)terms.step[0], (uint32_t)terms.step[1]};
    if (!is_uniform(l, inputs[1]) || !all_fit(l, inputs, 2, dtype)) return false;
    *out_value =
        compute(l, gives_rest ? CPU_MAP_MODULO_BY : CPU_MAP_FLOOR_DIVIDE_BY, inputs, 2, dtype);
    return true;
}

static bool find_sign(lowering *l, uint32_t number, value *out_value)
{
    const gpumat_dtype dtype = l->steps[number].dtype;
    cpu_idiom_terms terms = {{CPU_UNBOUND, CPU_UNBOUND, CPU_UNBOUND}};
    if (!cpu_idiom_matches(CPU_IDIOM_BY_SIGN, l->steps, number, dtype, &terms)) return false;
    const uint32_t inputs[] = {(uint32_t)terms.step[0], (uint32_t)terms.step[1],
                               (uint32_t)terms.step[2]};
    if (!is_uniform(l, inputs[1]) || !is_uniform(l, inputs[2])) return false;
    *out_value = compute(l, CPU_MAP_BY_SIGN, inputs, 3, dtype);
    return true;
}

static value lower_operation(lowering *l, uint32_t number)
{
    const gpumat_map_step *step = &l->steps[number];
    const uint32_t first = step->op == GPUMAT_MAP_SELECT, count = step->input_count;
    gpumat_dtype dtype = l->steps[step->inputs[count - 1]].dtype;
    value idiom;
    if ((is_exact(dtype) ? find_division : find_sign)(l, number, &idiom)) return idiom;
    for (uint32_t i = first; is_exact(dtype) && keeps_range(step->op) && i < count; i++) {
        const gpumat_dtype held = l->values[step->inputs[i]].held;
        if (dtype_bytes(held) < dtype_bytes(dtype) &&
            all_fit(l, step->inputs + first, count - first, held))
            dtype = held;
    }
    return compute(l, step->op, step->inputs, count, dtype);
}

/* An operation that is only to be wrapped to the type of its inputs is done again, in that type. */
/* Whether a step's inputs are widened from the 16-bit float that its result is narrowed to, and one
 * kernel does it all. Gives those inputs. */
static bool works_on_halves(const lowering *l, const gpumat_map_step *step, gpumat_dtype dtype,
                            uint32_t out_inputs[2])
{
    if (is_exact(dtype) || dtype_bytes(dtype) != 2 || step->dtype != GPUMAT_F32 ||
        !cpu_map_floats(l->simd)->by_op[step->op][dtype])
        return false;
    for (uint32_t i = 0; i < step->input_count; i++) {
        const gpumat_map_step *widening = &l->steps[step->inputs[i]];
        if (widening->op != GPUMAT_MAP_CAST || l->steps[widening->inputs[0]].dtype != dtype)
            return false;
        out_inputs[i] = widening->inputs[0];
    }
    return true;
}

static value lower_cast(lowering *l, const gpumat_map_step *step)
{
    const gpumat_map_step *source = &l->steps[step->inputs[0]];
    const value *given = &l->values[step->inputs[0]];
    const gpumat_dtype dtype = step->dtype;
    if (fits(given, dtype) && dtype_bytes(given->held) <= dtype_bytes(dtype)) return *given;
    if (source->dtype == GPUMAT_I32 && gpumat_dtype_is_integral(dtype) && dtype_bytes(dtype) < 4 &&
        source->op >= GPUMAT_MAP_ADD && all_fit(l, source->inputs, 2, dtype) &&
        kernel_for(l, source->op, source->inputs, dtype))
        return compute(l, source->op, source->inputs, 2, dtype);
    uint32_t halves[2];
    if (works_on_halves(l, source, dtype, halves))
        return compute(l, source->op, halves, source->input_count, dtype);
    return (value){.id = emit_cast(l, given->id, given->held, dtype),
                   .held = (uint8_t)dtype,
                   .is_known = given->is_known && fits(given, dtype),
                   .number = given->number};
}

/* ---- Where values come from and go ---- */

static value lower_constant(lowering *l, const gpumat_map_step *step, const char *scalars)
{
    uint64_t bits = step->detail;
    if (step->op == GPUMAT_MAP_SCALAR) memcpy(&bits, scalars + step->detail, sizeof bits);
    const int spare = 64 - 8 * step->item_bytes;
    const int64_t number = is_signed(step->dtype) ? (int64_t)(bits << spare) >> spare
                                                  : (int64_t)(bits << spare >> spare);
    return (value){.id = emit_constant(l, bits, step->dtype),
                   .held = step->dtype,
                   .is_known = is_exact(step->dtype) && (number >= 0 || is_signed(step->dtype)),
                   .number = number};
}

static const cpu_map_complex_kernels *complex_kernels(const lowering *l, gpumat_dtype part)
{
    return part == GPUMAT_F32 ? cpu_map_complex64(l->simd) : cpu_map_complex128(l->simd);
}

static bool is_of_whole_complex(const lowering *l, const gpumat_map_step *step)
{
    return l->program->item_bytes[step->detail] > step->item_bytes;
}

static value lower_load(lowering *l, const gpumat_map_step *step)
{
    uint32_t *load = &l->loads[step->detail];
    if (*load == CPU_NO_REGISTER) {
        *load = emit(l, l->program->item_bytes[step->detail], NULL, 0);
        at(l, *load)->result = (uint32_t)step->detail;
        at(l, *load)->is_uniform = false;
    }
    if (!is_of_whole_complex(l, step)) return (value){.id = *load, .held = step->dtype};
    cpu_map_kernel *part = complex_kernels(l, step->dtype)->part[step->part];
    return (value){.id = emit_call(l, part, step->item_bytes, load, 1), .held = step->dtype};
}

/* Whether two steps load the parts of one array, whose instruction is then given. */
static bool are_parts(const lowering *l, int64_t real, int64_t imaginary, uint32_t *out_load)
{
    const gpumat_map_step *first = &l->steps[real], *second = &l->steps[imaginary];
    if (first->op != GPUMAT_MAP_LOAD || second->op != GPUMAT_MAP_LOAD) return false;
    *out_load = l->loads[first->detail];
    return first->detail == second->detail && first->part < second->part;
}

/* A conjugate, or a sum, difference or product of two arrays, needs no taking apart. */
static uint32_t emit_complex(lowering *l, uint32_t real, uint32_t imaginary)
{
    const gpumat_map_step *first = &l->steps[real], *second = &l->steps[imaginary];
    const cpu_map_complex_kernels *kernels = complex_kernels(l, first->dtype);
    uint32_t inputs[2];
    if (second->op == GPUMAT_MAP_NEGATE && are_parts(l, real, second->inputs[0], inputs))
        return emit_call(l, kernels->conjugate, 2 * first->item_bytes, inputs, 1);

    cpu_map_kernel *kernel = NULL;
    cpu_idiom_terms terms = {{CPU_UNBOUND, CPU_UNBOUND, CPU_UNBOUND, CPU_UNBOUND}};
    if (first->op == second->op &&
        (first->op == GPUMAT_MAP_ADD || first->op == GPUMAT_MAP_SUBTRACT)) {
        kernel = first->op == GPUMAT_MAP_ADD ? kernels->add : kernels->subtract;
        terms = (cpu_idiom_terms){
            {first->inputs[0], second->inputs[0], first->inputs[1], second->inputs[1]}};
    } else if (cpu_idiom_matches(CPU_IDIOM_PRODUCT_REAL, l->steps, real, first->dtype, &terms) &&
               cpu_idiom_matches(CPU_IDIOM_PRODUCT_IMAGINARY, l->steps, imaginary, first->dtype,
                                 &terms)) {
        kernel = kernels->multiply;
    }
    if (!kernel || !are_parts(l, terms.step[0], terms.step[1], &inputs[0]) ||
        !are_parts(l, terms.step[2], terms.step[3], &inputs[1])) {
        kernel = kernels->join;
        inputs[0] = l->values[real].id, inputs[1] = l->values[imaginary].id;
    }
    return emit_call(l, kernel, 2 * first->item_bytes, inputs, 2);
}

/* The instruction that makes an output's values writes them there, if it is free to. */
static void lower_store(lowering *l, const gpumat_map_step *step)
{
    static const gpumat_dtype bits[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    uint32_t id;
    if (!is_of_whole_complex(l, step)) {
        id = as(l, step->inputs[0], step->dtype);
        const int64_t bytes = step->item_bytes;
        if (at(l, id)->is_uniform || at(l, id)->result != CPU_NO_REGISTER)
            id = emit_call(l, cpu_map_integers(l->simd)->by_op[GPUMAT_MAP_OR][bits[bytes]], bytes,
                           (const uint32_t[]){id, id}, 2);
    } else if (step->part == 0) {
        l->loads[step->detail] = step->inputs[0];
        return;
    } else {
        id = emit_complex(l, l->loads[step->detail], step->inputs[0]);
    }
    at(l, id)->result = (uint32_t)step->detail;
    at(l, id)->is_uniform = false;
}

static void find_items(lowering *l, const gpumat_map_descriptor *descriptor)
{
    cpu_program *program = l->program;
    for (uint32_t i = 0; i < descriptor->walk_count; i++) {
        program->item_bytes[i] = program->offset_bytes[i] = 0;
        l->loads[i] = CPU_NO_REGISTER;
    }
    for (const gpumat_map_step *step = l->steps; step < l->steps + descriptor->step_count; step++) {
        if (step->op < GPUMAT_MAP_LOAD || step->op > GPUMAT_MAP_INDEX) continue;
        const bool is_second_part = program->item_bytes[step->detail] > 0;
        program->offset_bytes[step->detail] = is_second_part ? 0 : step->part * step->item_bytes;
        program->item_bytes[step->detail] += step->item_bytes;
    }
}

void cpu_program_make(cpu_program *program, cpu_simd simd, const gpumat_map_descriptor *descriptor,
                      char *memory)
{
    lowering l;
    l.program = program;
    l.simd = simd;
    l.steps = gpumat_map_steps(descriptor);
    l.values = (value *)memory;
    program->instructions = (cpu_instruction *)(l.values + descriptor->step_count);
    program->count = 0;
    program->item_ns = 0;
    program->output_count = descriptor->output_count;
    program->operand_count = descriptor->walk_count;
    find_items(&l, descriptor);

    for (uint32_t i = 0; i < descriptor->step_count; i++) {
        const gpumat_map_step *step = &l.steps[i];
        switch (step->op) {
        case GPUMAT_MAP_CONSTANT:
        case GPUMAT_MAP_SCALAR:
            l.values[i] =
                lower_constant(&l, step, (const char *)descriptor + descriptor->scalars_at);
            break;
        case GPUMAT_MAP_LOAD:
        case GPUMAT_MAP_INDEX: l.values[i] = lower_load(&l, step); break;
        case GPUMAT_MAP_CAST: l.values[i] = lower_cast(&l, step); break;
        case GPUMAT_MAP_STORE: lower_store(&l, step); break;
        default: l.values[i] = lower_operation(&l, i); break;
        }
    }
    cpu_program_allocate(program, program->instructions + program->count);
}
