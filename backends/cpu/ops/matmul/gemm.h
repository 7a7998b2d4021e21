/* A batch of matrix products of any shape and strides: how it is cut up, packed and shared among
 * threads. Each element's terms are summed in an order that depends on nothing but the plan. */
#ifndef GPUMAT_CPU_MATMUL_GEMM_H
#define GPUMAT_CPU_MATMUL_GEMM_H

#include "device.h"
#include "ops/matmul/kernels.h"

typedef enum cpu_gemm_method {
    CPU_GEMM_PACKED,    /* each thread packs a block of b that stays in its level-2 cache */
    CPU_GEMM_PREPACKED, /* b came in panels, and streams from memory */
    CPU_GEMM_DIRECT,    /* b is read where it lies: it is small, or is read only once or twice */
    CPU_GEMM_DOTS       /* a has few rows, and b's columns are contiguous */
} cpu_gemm_method;

/* Departures from the usual plan, which are autotune's candidates of the same numbers. */
typedef enum cpu_gemm_variant {
    CPU_GEMM_USUAL,
    CPU_GEMM_ONE_THREAD,
    CPU_GEMM_ALWAYS_PACKED,
    CPU_GEMM_SHALLOW_BLOCKS,
    CPU_GEMM_WIDE_BLOCKS,
    CPU_GEMM_VARIANT_COUNT
} cpu_gemm_variant;

typedef struct cpu_gemm_operand {
    gpumat_dtype dtype; /* 0 if absent */
    bool is_conjugated;
    int64_t item_bytes;
    cpu_strides strides;
    int64_t batch_bytes[GPUMAT_MATMUL_BATCH_RANK];
} cpu_gemm_operand;

/* Each product is done in passes over part of m and part of k. Within a pass, a task is a block of
 * columns by a block of rows. Like the kernels, this counts a complex number as two reals. */
typedef struct cpu_gemm {
    const cpu_matmul_kernels *kernels;
    cpu_gemm_method method;
    gpumat_activation activation;
    bool is_complex;
    bool is_transposed; /* it computes the transpose of what was asked, so a and b have swapped */
    bool packs_a;       /* into rows that all threads share, once a pass */
    bool d_takes_sums;  /* as the kernels store them */
    bool is_one_task;   /* and needs no workspace */
    bool by_lanes;      /* in a run with no epilogue, whatever the method */
    uint32_t threads, batch_threads; /* within a product, and across them; one of the two is 1 */
    /* Unless there is only one slice, the batch's threads take slices of each product's sums, and
     * k is the depth of one. */
    int64_t slices, whole_k;
    int64_t m, n, k, batch[GPUMAT_MATMUL_BATCH_RANK];
    cpu_gemm_operand d, a, b, c, bias, residual;
    int64_t pass_rows, pass_depth;
    int64_t task_rows, task_columns;
    int64_t step_depth;    /* what a task sums before adding it to the partial sums */
    int64_t stretch_depth; /* whole passes, after which the partial sums are settled into totals */
    int64_t ahead_bytes;   /* how far past an unpacked b to prefetch; 0 if it is cached */
    /* A product's workspace, in order. Partial sums are kept in d if sums_bytes is 0, and only a
     * long sum has totals. */
    int64_t packed_a_bytes, sums_bytes, totals_bytes, packed_b_bytes; /* the last for each thread */
    int64_t slice_bytes; /* the slices' sums follow the workspaces of all the products */
} cpu_gemm;

/* Tells whether the variant applies to the product. The usual one always does. */
bool cpu_gemm_plan(const cpu_device *device, const gpumat_matmul_descriptor *descriptor,
                   cpu_gemm_variant variant, cpu_gemm *gemm);

static inline int64_t cpu_gemm_product_workspace_bytes(const cpu_gemm *gemm)
{
    return gemm->packed_a_bytes + gemm->sums_bytes + gemm->totals_bytes +
           gemm->packed_b_bytes * gemm->threads;
}

static inline int64_t cpu_gemm_workspace_bytes(const cpu_gemm *gemm)
{
    return cpu_gemm_product_workspace_bytes(gemm) * gemm->batch_threads +
           gemm->slice_bytes * gemm->slices;
}

/* The operands are as the descriptor has them, whether or not the plan is transposed. */
typedef struct cpu_gemm_call {
    const cpu_gemm *gemm;
    char *operands[GPUMAT_MATMUL_OPERAND_COUNT], *workspace;
    double alpha[2], beta[2];
} cpu_gemm_call;

void cpu_gemm_run(const cpu_gemm_call *call);

/* The kernels for a type of element. */
const cpu_matmul_kernels *cpu_gemm_kernels(const cpu_device *device, gpumat_dtype dtype);

/* ---- Between the plan and the run ---- */

enum {
    CPU_GEMM_HEADER_BYTES = 64, /* begin a thread's part of the workspace, and say what it holds */
    CPU_GEMM_EDGE_BYTES = 16384 /* on the stack, for the columns that fill no panel */
};

/* An odd number of cache lines, so that packed rows spread over the cache's sets. */
static inline int64_t cpu_gemm_packed_pitch(int64_t row_bytes)
{
    return ((row_bytes + 63) / 64 | 1) * 64;
}

#endif
