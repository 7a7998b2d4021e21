/* Giving a program's instructions their registers. */
#include "arithmetic.h"
#include "ops/map/program.h"

enum { UNUSED = 0 }; /* as a last use, since the first instruction has no inputs */

static bool is_operand(const cpu_program *program, const cpu_instruction *instruction)
{
    return instruction->result < program->operand_count;
}

static void find_last_uses(cpu_program *program)
{
    for (uint32_t id = program->count; id-- > 0;) {
        cpu_instruction *own = &program->instructions[id];
        if (own->result < program->output_count) own->last_use = program->count;
        for (uint32_t i = 0; own->last_use != UNUSED && i < own->input_count; i++) {
            cpu_instruction *input = &program->instructions[own->inputs[i]];
            if (input->last_use == UNUSED) input->last_use = id;
        }
    }
}

/* The places that are free make a list, through the instructions that last had them. */
static void take(cpu_program *program, uint32_t id, uint32_t *free_list, cpu_instruction *taken)
{
    cpu_instruction *all = program->instructions, *own = &all[id];
    if (!is_operand(program, own)) {
        program->widest_bytes = cpu_max(program->widest_bytes, own->item_bytes);
        if (*free_list == CPU_NO_REGISTER) {
            own->result = program->operand_count + program->place_count++;
        } else {
            own->result = all[*free_list].result;
            *free_list = all[*free_list].inputs[0];
        }
    }
    *taken = *own;
    for (uint32_t i = 0; i < own->input_count; i++) {
        cpu_instruction *input = &all[own->inputs[i]];
        taken->inputs[i] = input->result;
        if (input->last_use != id || input->is_uniform || is_operand(program, input)) continue;
        input->last_use = UNUSED;
        input->inputs[0] = *free_list;
        *free_list = own->inputs[i];
    }
}

void cpu_program_allocate(cpu_program *program, cpu_instruction *memory)
{
    find_last_uses(program);
    uint32_t count = 0, free_list = CPU_NO_REGISTER;
    program->place_count = program->uniform_count = 0;
    program->narrowest_bytes = sizeof(uint64_t);
    program->widest_bytes = 1;
    program->slow_one = NULL;
    for (int is_uniform = 1; is_uniform >= 0; is_uniform--)
        for (uint32_t id = 0; id < program->count; id++) {
            const cpu_instruction *own = &program->instructions[id];
            if (own->last_use == UNUSED || own->is_uniform != is_uniform) continue;
            program->narrowest_bytes = cpu_min(program->narrowest_bytes, own->item_bytes);
            if (own->input_count == 0 && !is_uniform) continue; /* an input is there already */
            if (!is_uniform && own->op >= GPUMAT_MAP_POW && own->op < GPUMAT_MAP_OP_COUNT)
                program->slow_one = &memory[count];
            take(program, id, &free_list, &memory[count++]);
            program->uniform_count += own->is_uniform;
            program->item_ns += is_uniform ? 0 : 0.02 * own->item_bytes;
        }
    program->instructions = memory;
    program->count = count;
}
