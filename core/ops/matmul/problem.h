/* A product as routes and kernels see it: checked, broadcast, and with its batch axes merged. */
#ifndef GPUMAT_OPS_MATMUL_PROBLEM_H
#define GPUMAT_OPS_MATMUL_PROBLEM_H

#include "array/array.h"

#include <gpumat/routes/matmul.h>

/* The arrays of a product, by gpumat_matmul_operand; NULL for an absent one. */
typedef struct matmul_arrays {
    const gpumat_array *of[GPUMAT_MATMUL_OPERAND_COUNT];
} matmul_arrays;

/* A batch axis, and how far each operand moves along it. */
typedef struct matmul_axis {
    int64_t extent, stride_elems[GPUMAT_MATMUL_OPERAND_COUNT];
} matmul_axis;

/* Holds no pointers but its name. Each array's element [0, 0 ...] is still the first. */
typedef struct matmul_problem {
    const char *operation;
    gpumat_matmul_descriptor descriptor;
    bool is_empty;      /* d has no elements, and the rest means nothing */
    bool is_transposed; /* it is d' = b' a', so the caller's a is the descriptor's b */
    int32_t loop_count;
    /* The batch axes for which the descriptor has no room. */
    matmul_axis loops[GPUMAT_MAX_RANK - 2 - GPUMAT_MATMUL_BATCH_RANK];
} matmul_problem;

/* What the arrays do not tell. */
typedef struct matmul_traits {
    const char *operation, *result_name; /* constant */
    bool conjugate_a, conjugate_b, allow_tf32;
    bool a_is_packed, b_is_packed; /* in the plugin's layout, or in blocks */
    gpumat_block_format format;    /* of that factor */
    gpumat_activation activation;
    gpumat_rounding allow_rounding;
} matmul_traits;

/* "d", "a" ... */
extern const char *const matmul_operand_names[GPUMAT_MATMUL_OPERAND_COUNT];

/* Refuses shapes and types that make no product. Looks at no memory. */
gpumat_status matmul_problem_build(const gpumat_runtime *runtime, const matmul_traits *traits,
                                   const matmul_arrays *arrays, matmul_problem *problem);

const gpumat_matmul_matrix *matmul_matrix_at(const gpumat_matmul_descriptor *p,
                                             gpumat_matmul_operand operand);

/* Makes a descriptor that of d' = b' a'. The caller swaps the arrays. */
void matmul_transpose(gpumat_matmul_descriptor *descriptor);
void matmul_swap_factors(matmul_arrays *arrays);

static inline bool matmul_is_narrow(gpumat_dtype dtype)
{
    return dtype == GPUMAT_F16 || dtype == GPUMAT_BF16;
}

/* What a product of that type is summed in. */
static inline gpumat_dtype matmul_sum_dtype(gpumat_dtype dtype)
{
    return matmul_is_narrow(dtype) ? GPUMAT_F32 : dtype;
}

#endif
