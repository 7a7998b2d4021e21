/* One run of a route on a known problem, whose answer the host works out in double precision. */
#ifndef GPUMAT_PROOF_TRIAL_H
#define GPUMAT_PROOF_TRIAL_H

#include "kernel/verdict.h"

#include <gpumat/dtype_traits.h>

#include <complex.h>

enum { TRIAL_MAX_OPERANDS = 6 };

typedef double complex trial_number;

/* An operand as the host holds it. One with no elements has the address of the first. */
typedef struct trial_array {
    gpumat_dtype dtype;
    int64_t count;
    trial_number *at;
} trial_array;

typedef struct proof_trial {
    gpumat_runtime *runtime;
    gpumat_op op;
    const char *operation, *route_name;
    const void *wanted;     /* the descriptor that the route was planned for */
    proof_verdict *verdict; /* right, until something is found wrong */
    trial_array operands[TRIAL_MAX_OPERANDS];
    trial_number *numbers; /* of all the operands, and then the spare ones */
    uint32_t draws;
} proof_trial;

typedef struct known_problem {
    /* What of a descriptor the problem copies, in 56 bits. */
    uint64_t (*form_of)(const void *descriptor);
    gpumat_status (*solve)(proof_trial *trial, const void *descriptor);
} known_problem;

extern const known_problem known_product, known_transform, known_dense_step, known_sparse_product,
    known_sparse_solve, known_direct_solve;

/* Gives zeroed numbers to the operands, whose types and counts are set, and some more to spare. */
gpumat_status trial_allocate(proof_trial *trial, int64_t spare_count, trial_number **out_spare);
void trial_release(proof_trial *trial);

/* A number that the type holds exactly, with parts between -1 and 1. Always the same sequence. */
trial_number trial_draw(proof_trial *trial, gpumat_dtype dtype);

/* Runs the route on the operands, and replaces their numbers by what it left there. If it declines
 * or fails, that is the verdict; only a want of memory is a failure of this call. */
gpumat_status trial_run(proof_trial *trial, const void *descriptor, uint32_t operand_count);

/* Far above the type's rounding errors in a small problem, and below TF32's in place of f32. */
double trial_tolerance(gpumat_dtype dtype);

/* Finds the route wrong unless each number is within tolerance * (1 + |wanted|). */
void trial_expect(proof_trial *trial, const trial_number *got, const trial_number *wanted,
                  int64_t count, double tolerance);

/* The words follow the route's name. Only the first conclusion counts. Gives GPUMAT_OK. */
__attribute__((format(printf, 3, 4))) gpumat_status
trial_conclude(proof_trial *trial, proof_outcome outcome, const char *format, ...);

#endif
