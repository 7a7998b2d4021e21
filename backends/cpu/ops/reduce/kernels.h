/* The inner kernels of reductions, for one type. */
#ifndef GPUMAT_CPU_REDUCE_KERNELS_H
#define GPUMAT_CPU_REDUCE_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/fold.h>

enum {
    CPU_MOST_TERMS = 1 << 15,           /* of one result, so that 32 bits hold a sum of 16 */
    CPU_LONGEST_SEARCH_BYTES = 64 << 10 /* of a row */
};

/* A matrix whose rows are contiguous, and which is not empty. */
typedef struct cpu_block {
    const char *data;
    int64_t pitch_bytes, rows, columns;
} cpu_block;

/* Gives one result for each row, or each column. For a term that has no y, y is x. The results of
 * two rows may take the place of either. */
typedef void cpu_reduce_kernel(void *out, const cpu_block *x, const cpu_block *y,
                               const gpumat_fold_method *method);

/* u64 has only plain min and max. Narrower integers also have plain sums, which are i64. */
typedef struct cpu_reduce_kernels {
    cpu_reduce_kernel *reduce_rows, *reduce_columns;

    /* Whether min or max prefers a to b (1), b to a (-1) or neither (0). */
    int (*compare)(const char *a, const char *b, const gpumat_fold_method *method);
    /* Gives each row's winner, and its first position. */
    void (*search_rows)(char *winners, int64_t *places, const cpu_block *x,
                        const gpumat_fold_method *method);
    /* The first position of the winner in each of up to 127 rows' columns. */
    void (*locate_in_columns)(int64_t *out, const cpu_block *x, const char *winners,
                              const gpumat_fold_method *method);

    /* Only for real floats: the product of some leading elements of a row, as a fraction and a
     * power of two. Returns their count, which is 0 unless all are normal numbers. */
    int64_t (*multiply_split)(const char *x, int64_t count, double *out_fraction,
                              int64_t *out_exponent);
} cpu_reduce_kernels;

CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_i8)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_i16)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_i32)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_i64)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_u8)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_u16)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_u32)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_u64)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_f32)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_f64)

/* These have only sums and products. */
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_complex64)
CPU_DECLARE_KERNELS(cpu_reduce_kernels, cpu_reduce_complex128)

#endif
