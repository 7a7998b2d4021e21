/* The inner kernels of dense linear algebra, for one type of element. They do the pieces of
 * gpumat/routes/linalg.h, on one matrix. Those that can fail give LAPACK's info. */
#ifndef GPUMAT_CPU_LINALG_KERNELS_H
#define GPUMAT_CPU_LINALG_KERNELS_H

#include "ops/matmul/kernels.h"

#include <gpumat/routes/linalg.h>

/* At most GPUMAT_LINALG_SMALL on a side. */
typedef struct cpu_triangle {
    cpu_matrix a;
    int64_t side;
    bool is_upper, has_unit_diagonal, is_conjugated;
} cpu_triangle;

typedef struct cpu_linalg_kernels {
    /* These two take column-major matrices, whose first row the pivots call `first_row`. */
    int32_t (*lu)(cpu_matrix a, int64_t rows, int64_t columns, int32_t *pivots, int32_t first_row);
    void (*swap_rows)(cpu_matrix b, int64_t columns, const int32_t *pivots, int64_t count,
                      int32_t first_row);
    int32_t (*cholesky)(cpu_matrix a, int64_t side);
    void (*substitute)(const cpu_triangle *triangle, cpu_matrix b, int64_t columns);
    /* x = inverse(a) b, where x may be a or b. The info is -1 if x is not finite. */
    int32_t (*solve)(cpu_matrix a, int64_t side, cpu_matrix b, cpu_matrix x, int64_t columns);
    /* These take column-major matrices, and `count` reflectors. With none, qr_form makes ones and
     * zeros. */
    void (*qr)(cpu_matrix a, int64_t rows, int64_t columns, void *out_taus);
    void (*qr_apply)(cpu_matrix a, int64_t rows, int64_t count, const void *taus, bool is_adjoint,
                     cpu_matrix b, int64_t columns);
    void (*qr_form)(cpu_matrix b, int64_t rows, int64_t columns, int64_t count, const void *taus);
    /* For I - V T V^H: one writes V whole, and the other turns V^H V into T. */
    void (*write_reflectors)(cpu_matrix v, cpu_matrix a, int64_t rows, int64_t columns);
    void (*join_reflectors)(cpu_matrix t, int64_t side, const void *taus);
    /* See simd/lanes.h. These take a whole number of `lanes` square matrices, up to lanes_at_once.
     * No side is past tiny_side. */
    int64_t lanes, lanes_at_once, tiny_side;
    bool (*lu_in_lanes)(const cpu_batch *a, int32_t *pivots, int64_t apart_elems, int64_t count);
    bool (*cholesky_in_lanes)(const cpu_batch *a, int64_t count);
    bool (*solve_in_lanes)(const cpu_batch *a, const cpu_batch *b, const cpu_batch *x,
                           int64_t count);
    /* See simd/scaling.h. */
    bool (*equilibrate)(cpu_matrix a, int64_t rows, int64_t columns, double low, double high,
                        void *factors);
    bool (*are_in_range)(const cpu_batch *a, int64_t count, double low, double high);
    void (*scale_row)(cpu_matrix a, int64_t row, int64_t columns, double factor);
    bool (*unscale_row)(cpu_matrix x, int64_t row, int64_t columns, double factor,
                        const void *own_factors, bool divides);
    /* Only for a complex type: y -= a x, where x, y and a's rows or columns are contiguous. */
    void (*subtract_gemv)(void *y, cpu_matrix a, const void *x, int64_t rows, int64_t columns,
                          bool is_conjugated);
} cpu_linalg_kernels;

CPU_DECLARE_KERNELS(cpu_linalg_kernels, cpu_linalg_f32)
CPU_DECLARE_KERNELS(cpu_linalg_kernels, cpu_linalg_f64)
CPU_DECLARE_KERNELS(cpu_linalg_kernels, cpu_linalg_complex64)
CPU_DECLARE_KERNELS(cpu_linalg_kernels, cpu_linalg_complex128)

static inline const cpu_linalg_kernels *cpu_linalg_kernels_for(cpu_simd simd, gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_F32: return cpu_linalg_f32(simd);
    case GPUMAT_F64: return cpu_linalg_f64(simd);
    case GPUMAT_COMPLEX64: return cpu_linalg_complex64(simd);
    default: return cpu_linalg_complex128(simd);
    }
}

#endif
