/* Vector code for a program's index kernels and phases, each of which is a *unit*. */
#ifndef GPUMAT_KERNEL_LANGUAGE_VECTOR_VECTORISE_H
#define GPUMAT_KERNEL_LANGUAGE_VECTOR_VECTORISE_H

#include "kernel/language/vector/shape.h"

typedef struct vec_unit {
    const gk_function *function;
    const gk_phase *phase; /* NULL for an index kernel */
    ir_body body;
    /* A compound statement, or empty. A phase's stands in its place, and a kernel's in its entry.
     */
    text_buffer code;
    int narrowest;           /* an index kernel's shorter rows are left to scalar code */
    text_buffer explanation; /* lines, each ending in a NUL */
} vec_unit;

/* Starts zeroed. The kernels come first, and then the phases, each in the source's order. */
typedef struct vec_program {
    vec_unit *units;
    size_t count;
    /* Per-lane structs and arrays are split by member across so many lanes; 0 for C's layout. */
    uint32_t split_lanes;
} vec_program;

/* False for no memory. Free the result either way. */
bool vec_vectorise(const kernel_program *program, const gpumat_target *target,
                   kernel_variant variant, vec_program *out_vectors);
void vec_program_free(vec_program *vectors);

/* ---- Within this folder ---- */

typedef struct vec_plan {
    vec_analysis fast, general;
    bool has_fast;
    bool is_paired; /* the fast copy runs two vectors in step */
    bool is_whole;  /* every vector has all its lanes */
} vec_plan;

/* The time that vector code is likely to take, over that of scalar code. */
double vec_relative_cost(const vec_analysis *a);

/* Whether two vectors can run in step, and would otherwise wait on a chain of arithmetic. */
bool vec_should_pair(const vec_analysis *fast);

void vec_write_unit(vec_unit *unit, const vec_plan *plan, size_t number);

/* With no plan, it gives the body's obstacle. */
void vec_explain(vec_unit *unit, const vec_plan *plan);

#endif
