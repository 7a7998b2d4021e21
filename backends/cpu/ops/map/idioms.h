/* Recognising the steps that the core writes for an operation that one kernel does better. Steps
 * that match no pattern are still right, only slower. */
#ifndef GPUMAT_CPU_MAP_IDIOMS_H
#define GPUMAT_CPU_MAP_IDIOMS_H

#include "ops/map/program.h"

typedef enum cpu_idiom {
    CPU_IDIOM_FLOOR_DIVIDE, /* of signed integers a and b */
    CPU_IDIOM_MODULO,       /* likewise */
    CPU_IDIOM_REMAINDER,    /* of any, with a quotient that rounds towards zero */
    CPU_IDIOM_BY_SIGN,      /* as CPU_MAP_BY_SIGN */
    /* The parts of the product of a + bi and c + di. */
    CPU_IDIOM_PRODUCT_REAL,
    CPU_IDIOM_PRODUCT_IMAGINARY
} cpu_idiom;

/* Which steps are a, b, c and d. One that is CPU_UNBOUND may become any. */
enum { CPU_UNBOUND = -1 };
typedef struct cpu_idiom_terms {
    int64_t step[4];
} cpu_idiom_terms;

/* Whether a step is the idiom, in that type. It may be narrower than the steps', and they then wrap
 * to it as they go. */
bool cpu_idiom_matches(cpu_idiom idiom, const gpumat_map_step *steps, uint32_t step,
                       gpumat_dtype dtype, cpu_idiom_terms *terms);

/* Changes the operation and the inputs of an instruction, if it can do an input's work as well. */
void cpu_idiom_absorb(cpu_instruction *made, const cpu_instruction *all);

#endif
