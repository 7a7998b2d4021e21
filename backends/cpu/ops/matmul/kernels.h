/* The inner kernels of matrix products.
 *
 * They count in reals. A complex element is two columns of its matrix, and two rows as well if that
 * is b, so the strides along those axes are half the distance between elements. */
#ifndef GPUMAT_CPU_MATMUL_KERNELS_H
#define GPUMAT_CPU_MATMUL_KERNELS_H

#include "matrix.h"
#include "simd/sets.h"

#include <gpumat/routes/matmul.h>

enum {
    CPU_STRIP_ROWS = 6,     /* of c, computed together */
    CPU_FEW_ROWS = 12,      /* the most that by_dots takes */
    CPU_PANELS_AT_ONCE = 6, /* of b, that by_tiles reads at once for one row */
    CPU_SHALLOW_DEPTH = 8,  /* by_tiles has loops of its own for this depth */
    CPU_TINY_REALS = 768
};

/* d = activation(alpha sums + beta c + bias) + residual. A term that is absent has no data. */
typedef struct cpu_epilogue {
    gpumat_dtype dtype; /* of all four */
    gpumat_activation activation;
    double alpha[2], beta[2];
    cpu_matrix d, c, bias, residual;
} cpu_epilogue;

/* c(rows, columns) = a(rows, depth) b(depth, columns). */
typedef struct cpu_product {
    cpu_matrix c, a, b;
    int64_t rows, columns, depth;
    gpumat_dtype b_dtype;  /* f16 and bf16 are widened as they are read; others stand for reals */
    int64_t b_panel_bytes; /* b lies in panels of panel_columns each, this far apart */
    int64_t b_ahead_bytes; /* unless 0: what lies this far past b is prefetched meanwhile */
    bool accumulates;      /* adds to c, which otherwise is not read */
    bool subtracts;        /* from c, and so only if it accumulates */
    /* For a complex b that was not packed: the kernel itself combines the parts. */
    bool is_complex, conjugates_a, conjugates_b;
    /* If there is one, the sums go to it and not to c, as its elements from these on. */
    const cpu_epilogue *epilogue;
    int64_t first_row, first_column;
} cpu_product;

/* Matrices of one shape, in elements and with the true strides even if they are complex. */
typedef struct cpu_batch {
    cpu_matrix first;
    int64_t apart_bytes, rows, columns;
    gpumat_dtype dtype;
    bool is_conjugated;
} cpu_batch;

/* Copies between a matrix of `dtype`, in any layout, and contiguous rows of reals. */
typedef void cpu_reals_kernel(char *reals, int64_t pitch_bytes, cpu_matrix matrix,
                              gpumat_dtype dtype, int64_t rows, int64_t columns);

typedef struct cpu_matmul_kernels {
    int64_t real_bytes, vector_columns, panel_columns;
    /* For a `b` whose rows are contiguous within a panel. If it is 16-bit or prefetched, it is read
     * up to a whole panel. */
    void (*by_tiles)(const cpu_product *product);
    /* For an `a` whose rows, and a `b` whose columns, are contiguous. Takes no panels. */
    void (*by_dots)(const cpu_product *product);
    /* d = a b for each of a batch, one to a lane. The three have at most CPU_TINY_REALS in all. */
    void (*by_lanes)(const cpu_batch *d, const cpu_batch *a, const cpu_batch *b, int64_t count);
    /* Only gives the sums in c, whose rows are contiguous and whole vectors, to the epilogue. */
    void (*finish)(const cpu_product *product);
    /* Lays b out as dense panels, `panel_bytes` apart and padded with zeros. It keeps its type. */
    void (*pack)(char *panels, int64_t panel_bytes, cpu_matrix b, int64_t item_bytes, int64_t depth,
                 int64_t columns);
    /* The same, with no gaps, for the real matrix that acts on a's parts as a complex b does. */
    void (*pack_complex)(char *panels, cpu_matrix b, bool conjugates_a, bool conjugates_b,
                         int64_t depth, int64_t columns);
    cpu_reals_kernel *read_reals, *write_reals;
} cpu_matmul_kernels;

CPU_DECLARE_KERNELS(cpu_matmul_kernels, cpu_matmul_f32)
CPU_DECLARE_KERNELS(cpu_matmul_kernels, cpu_matmul_f64)

#endif
