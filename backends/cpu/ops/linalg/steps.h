/* The blocked algorithms, on one matrix. Those that can fail give LAPACK's info. */
#ifndef GPUMAT_CPU_LINALG_STEPS_H
#define GPUMAT_CPU_LINALG_STEPS_H

#include "ops/linalg/solver.h"

typedef struct cpu_block_triangle {
    cpu_block a;
    bool is_upper, has_unit_diagonal;
} cpu_block_triangle;

/* b = inverse(t) b. */
void cpu_blocked_substitute(const cpu_solver *s, cpu_block_triangle t, cpu_block b);

int32_t cpu_blocked_lu(const cpu_solver *s, cpu_block a, int32_t *pivots);
int32_t cpu_blocked_cholesky(const cpu_solver *s, cpu_block a);

/* The taus are a column. b starts with the reflectors, and ends as Q. */
void cpu_blocked_qr(const cpu_solver *s, cpu_block a, cpu_block taus);
void cpu_blocked_qr_apply(const cpu_solver *s, cpu_block a, cpu_block taus, bool is_adjoint,
                          cpu_block b);
void cpu_blocked_qr_form(const cpu_solver *s, cpu_block b, cpu_block taus);

#endif
