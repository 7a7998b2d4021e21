/* Views of the matrices that blocked algorithms work on. */
#ifndef GPUMAT_CPU_LINALG_BLOCK_H
#define GPUMAT_CPU_LINALG_BLOCK_H

#include "arithmetic.h"
#include "matrix.h"

#include <stdbool.h>

/* In a dry run it has no base. */
typedef struct cpu_block {
    char *base;
    int64_t offset_bytes;
    cpu_strides strides;
    int64_t rows, columns;
    bool is_conjugated; /* which means nothing if it is real */
    bool is_packed;     /* see cpu_solver_pack */
} cpu_block;

static inline cpu_matrix matrix_of(cpu_block a)
{
    return (cpu_matrix){a.base + a.offset_bytes, a.strides};
}

static inline cpu_block row_range(cpu_block a, int64_t begin, int64_t end)
{
    a.offset_bytes += begin * a.strides.row_bytes;
    a.rows = end - begin;
    return a;
}

static inline cpu_block column_range(cpu_block a, int64_t begin, int64_t end)
{
    a.offset_bytes += begin * a.strides.column_bytes;
    a.columns = end - begin;
    return a;
}

static inline cpu_block on_diagonal(cpu_block a, int64_t begin, int64_t end)
{
    return column_range(row_range(a, begin, end), begin, end);
}

/* Those columns, from that row down. */
static inline cpu_block columns_below(cpu_block a, int64_t row, int64_t begin, int64_t end)
{
    return column_range(row_range(a, row, a.rows), begin, end);
}

static inline cpu_block transpose_of(cpu_block a)
{
    const int64_t rows = a.rows;
    a.strides = (cpu_strides){a.strides.column_bytes, a.strides.row_bytes};
    a.rows = a.columns, a.columns = rows;
    return a;
}

static inline cpu_block conjugate_of(cpu_block a)
{
    a.is_conjugated = !a.is_conjugated;
    return a;
}

static inline cpu_block adjoint_of(cpu_block a)
{
    return conjugate_of(transpose_of(a));
}

/* Near the middle of an extent, after whole pieces. */
static inline int64_t middle_of(int64_t extent, int64_t piece)
{
    return piece * cpu_divide_up(extent, 2 * piece);
}

#endif
