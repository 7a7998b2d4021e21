/* A map's steps, lowered to calls of kernels for one run, whose scalars are known.
 *
 * The steps compute bools and narrow integers in i32. Here a value is held in the narrowest type
 * that is known to do, and is widened only for an operation that needs it. */
#ifndef GPUMAT_CPU_MAP_PROGRAM_H
#define GPUMAT_CPU_MAP_PROGRAM_H

#include "copy/tiles.h"
#include "ops/map/kernels.h"

/* A value. While a program is being made, inputs are the numbers of instructions. Afterwards they
 * are registers, as the result is: the operands' runs by their numbers, and then the places. */
typedef struct cpu_instruction {
    cpu_map_kernel *kernel;
    union {
        cpu_row_kernel *cast; /* if there is no kernel, and one input */
        uint64_t bits;        /* of a constant, which has none */
    };
    uint32_t inputs[3], result;
    uint32_t last_use;
    uint8_t input_count, item_bytes;
    uint8_t op, dtype; /* what the kernel does, and in which type; or both 0 */
    bool is_uniform;
} cpu_instruction;

enum { CPU_NO_REGISTER = INT32_MAX };

typedef struct cpu_program {
    cpu_instruction *instructions;   /* those that are the same for every element come first */
    const cpu_instruction *slow_one; /* a call of the vector math, or NULL */
    uint32_t count, uniform_count;
    uint32_t output_count, operand_count, place_count;
    int64_t narrowest_bytes, widest_bytes; /* of any value; of one in a place */
    double item_ns;                        /* roughly what an element takes */
    /* What is used of each operand's elements. Of a complex one, that may be a single part. */
    uint8_t item_bytes[GPUMAT_MAP_MAX_WALKS], offset_bytes[GPUMAT_MAP_MAX_WALKS];
} cpu_program;

/* The most memory that making a program takes, and the most places that it has. */
int64_t cpu_program_bytes(const gpumat_map_descriptor *descriptor);
int64_t cpu_program_most_places(const gpumat_map_descriptor *descriptor);

void cpu_program_make(cpu_program *program, cpu_simd simd, const gpumat_map_descriptor *descriptor,
                      char *memory);

/* Its last stage: drops the instructions that no output needs, and gives the rest registers. Only
 * the operands have them before. The memory has room for as many instructions again. */
void cpu_program_allocate(cpu_program *program, cpu_instruction *memory);

#endif
