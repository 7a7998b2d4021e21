/* Runs a program on a block of elements at a time. An instruction is a call of a vector kernel on
 * the whole block, and the values between them stay in the first-level cache. */
#ifndef GPUMAT_CPU_MAP_INTERPRETER_H
#define GPUMAT_CPU_MAP_INTERPRETER_H

#include "ops/map/program.h"

/* The least memory that an interpreter is given. */
enum { CPU_INTERPRETER_BYTES = 32 << 10 };

/* What one needs for any program of the descriptor, if that is more; else 0. */
int64_t cpu_interpreter_bytes(const gpumat_map_descriptor *descriptor);

/* Covers tiles [begin, end) of a loop whose operands are the program's. The memory is aligned to a
 * cache line. */
void cpu_interpret(const cpu_program *program, const cpu_tiles *tiles, int64_t begin, int64_t end,
                   char *memory);

#endif
