/* The descriptors of GPUMAT_OP_MATMUL, GPUMAT_OP_MATMUL_PACK and GPUMAT_OP_MATMUL_GATHER. */
#ifndef GPUMAT_ROUTES_MATMUL_H
#define GPUMAT_ROUTES_MATMUL_H

#include "../activation.h"
#include "../blocks.h"
#include "../rounding.h"
#include "route.h"

enum { GPUMAT_MATMUL_BATCH_RANK = 2, GPUMAT_MATMUL_MAX_CANDIDATES = 32 };

/* The operands of a product, in order. All six are always there; the address of an absent one is
 * that of d. An address may have any alignment that its element type has. */
typedef enum gpumat_matmul_operand {
    GPUMAT_MATMUL_D,
    GPUMAT_MATMUL_A,
    GPUMAT_MATMUL_B,
    GPUMAT_MATMUL_C,
    GPUMAT_MATMUL_BIAS,
    GPUMAT_MATMUL_RESIDUAL,
    GPUMAT_MATMUL_OPERAND_COUNT
} gpumat_matmul_operand;

/* A batch of matrices. Strides have any sign. One is 0 where an input is broadcast, and always
 * along an axis whose extent is 1. */
typedef struct gpumat_matmul_matrix {
    gpumat_dtype dtype;              /* 0 if the operand is absent */
    bool is_conjugated;              /* only ever a complex a or b */
    int64_t row_elems, column_elems; /* from one row, or column, to the next */
    int64_t batch_elems[GPUMAT_MATMUL_BATCH_RANK];
} gpumat_matmul_matrix;

/* d(m, n) = activation(alpha a(m, k) b(k, n) + beta c + bias) + residual, for each of
 * batch[0] x batch[1] problems.
 *
 * Every extent is positive, and batch[0] <= batch[1], so a library with one batch axis loops over
 * the first. Where b is shared and strides allow, the core has already folded the batch into m.
 *
 * a, b and d are all f64, all complex64 or all complex128; or else each is f32 or one and the same
 * 16-bit float, and all is computed in f32 and rounded once. c, bias and residual are (m, n) too,
 * of d's type; the usual bias has row_elems 0 and column_elems 1. Complex types have no activation.
 *
 * In any run c, residual or both may be the very elements of d, so a route that keeps partial sums
 * in d must allow for that. Otherwise d is apart from every input. */
typedef struct gpumat_matmul_descriptor {
    uint32_t size_bytes;
    /* 0 asks for the plugin's best guess. To autotune, the core asks for each of 1 to
     * GPUMAT_MATMUL_MAX_CANDIDATES, and the plugin declines those that it lacks or that do not suit
     * this product; gaps are fine, and the guess need not be among them. A number must mean the
     * same in every process. The winner's number and route name are kept on disk, and used later
     * only if that number still gives that name. */
    uint32_t candidate;
    int64_t m, n, k;
    int64_t batch[GPUMAT_MATMUL_BATCH_RANK];
    gpumat_matmul_matrix d, a, b, c, bias, residual;
    gpumat_activation activation;
    bool allow_tf32;
    /* b is what this plugin's GPUMAT_OP_MATMUL_PACK made of a (k, n) matrix of b.dtype, and its
     * strides are 0. No other route can read that, so candidate 0 must not be declined. */
    bool b_is_packed;
    /* Free to change from run to run, and 1 when planning. [1] is the imaginary part. If beta is 0
     * or c is absent, c must not be read. */
    double alpha[2], beta[2];
    /* A route may ignore this. If the plugin declines, the core asks again without it. */
    gpumat_rounding allow_rounding;
    gpumat_block_format b_format; /* only for GPUMAT_OP_BLOCK_MATMUL */
    /* 1 with SiLU and otherwise 0, so that a plugin which is older than that declines it. */
    uint64_t has_later_activation;
} gpumat_matmul_descriptor;

/* Rewrites a constant b(k, n) in a layout of the plugin's own, which may depend on the device,
 * dtype, k and n, but not on the strides. The operands are the packed memory, which starts an
 * allocation and is not zeroed, and b. The route gives the size of that memory in result_bytes.
 * k and n are positive.
 *
 * A plugin that takes this must take it for any strides, and every product and gather with the
 * result. If it declines, the core keeps a plain dense copy, and products see an ordinary b. */
typedef struct gpumat_matmul_pack_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype;
    int64_t k, n;
    int64_t row_elems, column_elems;
} gpumat_matmul_pack_descriptor;

/* Copies `count` lines out of a packed b(k, n): out(i, :) = b(indices(i), :), or b(:, indices(i))
 * if takes_columns. The operands are out, which is apart from the others, the packed memory,
 * indices and the stream's fault record. A negative index counts from the end. One that is out of
 * range is reported as fault.h says, and its line is left unchanged. */
typedef struct gpumat_matmul_gather_descriptor {
    uint32_t size_bytes;
    gpumat_dtype dtype;       /* of b */
    gpumat_dtype out_dtype;   /* the same, or f32 if that is a 16-bit float */
    gpumat_dtype index_dtype; /* i32 or i64 */
    int32_t fault_subject;
    bool takes_columns;
    int64_t k, n, count; /* positive */
    int64_t index_elems; /* from one index to the next */
    int64_t out_row_elems, out_column_elems;
} gpumat_matmul_gather_descriptor;

#endif
