/* The portable kernels of a product, and the choice of one, and of how to share the work out. */
#ifndef GPUMAT_OPS_MATMUL_CHOICE_H
#define GPUMAT_OPS_MATMUL_CHOICE_H

#include "ops/matmul/problem.h"

/* As in elements.gk. */
typedef enum matmul_kind {
    MATMUL_F32,
    MATMUL_MIXED,
    MATMUL_F64,
    MATMUL_COMPLEX64,
    MATMUL_COMPLEX128
} matmul_kind;

/* As the kernels' files are named. */
typedef enum matmul_form { MATMUL_TILED, MATMUL_TENSOR, MATMUL_VECTOR, MATMUL_BLOCKS } matmul_form;

typedef struct matmul_kernel {
    const char *name, *instance; /* such as "portable, 128x128x8 tiles" */
    matmul_form form;
    matmul_kind kind;
    gpumat_dtype narrow;          /* of the factors that it reads as one 16-bit type, or 0 */
    int64_t rows, columns, depth; /* of a group's step; for vectors, of one in bands */
    uint32_t lanes;
    bool has_totals; /* they slow the largest tiles, which have them only for long sums */
    bool is_for_cpu;
} matmul_kernel;

/* It serves, with no more workspace, for the same product with fewer rows. */
typedef struct matmul_choice {
    const matmul_kernel *kernel;
    bool is_transposed; /* it computes d' = b' a' */
    int32_t split_bits; /* as in share.gk */
    int32_t team_bits;  /* for the dots of vector.gk; otherwise 0 */
} matmul_choice;

matmul_choice matmul_choice_guess(const gpumat_runtime *runtime,
                                  const gpumat_matmul_descriptor *descriptor);

/* Those that could do a product, by number from 0. Past the last there is no kernel. */
matmul_choice matmul_choice_at(const gpumat_runtime *runtime,
                               const gpumat_matmul_descriptor *descriptor, uint32_t number);

/* What one group takes in one step. */
typedef struct matmul_step {
    int64_t rows, columns, depth;
} matmul_step;

matmul_step matmul_choice_step(const matmul_choice *choice);

/* A product of so few rows or columns is bound by reading its other factor. */
enum { MATMUL_FEW_ROWS = 4 };

/* Whether neighbours in memory lie down a column. */
bool matmul_is_column_major(const gpumat_matmul_matrix *matrix);

#endif
