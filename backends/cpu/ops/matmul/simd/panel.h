/* Panels, the columns of b that a tile of registers spans: reading them, and packing them. */
#ifndef GPUMAT_CPU_MATMUL_SIMD_PANEL_H
#define GPUMAT_CPU_MATMUL_SIMD_PANEL_H

#include "copy/simd/storage.h"
#include "ops/matmul/simd/reals.h"
#include "simd/complex.h"
#include "simd/partial.h"

/* A tile of sums takes three quarters of the vector registers, of which there are 16 or 32. */
#if VECTOR_BYTES == 64 || defined(__aarch64__)
#define PANEL_VECTORS 4
#else
#define PANEL_VECTORS 2
#endif

#define REAL_DTYPE BY_TYPE(GPUMAT_F32, GPUMAT_F64)
#define COMPLEX_DTYPE BY_TYPE(GPUMAT_COMPLEX64, GPUMAT_COMPLEX128)

enum {
    PANEL_COLUMNS = PANEL_VECTORS * LANES,
    PANEL_ROW_BYTES = PANEL_VECTORS * VECTOR_BYTES,
    LINE_BYTES = 64
};

SPECIALISED real sign_of(bool is_negative)
{
    return is_negative ? -1 : 1;
}

/* For a `b` whose rows are contiguous. */
SPECIALISED void copy_panels(char *panels, int64_t panel_bytes, cpu_matrix b, int64_t depth,
                             int64_t count, int64_t row_bytes)
{
    enum { ROWS_AT_ONCE = 8 }; /* few enough streams for the prefetcher to follow */
    for (int64_t first = 0; first < depth; first += ROWS_AT_ONCE)
        for (int64_t panel = 0; panel < count; panel++)
            for (int64_t k = first; k < cpu_min(first + ROWS_AT_ONCE, depth); k++) {
                char *to = panels + panel * panel_bytes + k * row_bytes;
                const char *from = b.data + k * b.strides.row_bytes + panel * row_bytes;
                UNROLLED
                for (int64_t byte = 0; byte < row_bytes; byte += VECTOR_BYTES)
                    store(to + byte, load(from + byte));
            }
}

static inline void pack(char *panels, int64_t panel_bytes, cpu_matrix b, int64_t item_bytes,
                        int64_t depth, int64_t columns)
{
    const int64_t row_bytes = PANEL_COLUMNS * item_bytes;
    const int64_t whole = b.strides.column_bytes == item_bytes ? columns / PANEL_COLUMNS : 0;
    if (whole > 0 && item_bytes == REAL_BYTES)
        copy_panels(panels, panel_bytes, b, depth, whole, PANEL_ROW_BYTES);
    else if (whole > 0 && REAL_BITS == 32)
        copy_panels(panels, panel_bytes, b, depth, whole, PANEL_ROW_BYTES / 2);

    cpu_move_kernel *move = SIMD(cpu_moves).move[__builtin_ctzll((uint64_t)item_bytes)];
    for (int64_t panel = whole; panel * PANEL_COLUMNS < columns; panel++) {
        char *to = panels + panel * panel_bytes;
        const int64_t width = cpu_min(PANEL_COLUMNS, columns - panel * PANEL_COLUMNS);
        if (width < PANEL_COLUMNS) memset(to, 0, (size_t)(depth * row_bytes));
        move(to, (cpu_strides){row_bytes, item_bytes},
             cpu_matrix_from(b, 0, panel * PANEL_COLUMNS).data, b.strides, depth, width);
    }
}

/* (x + iy) b = x b + y (ib): each row of b is followed by i times itself. */
static inline void pack_complex(char *panels, cpu_matrix b, bool conjugates_a, bool conjugates_b,
                                int64_t depth, int64_t columns)
{
    const vector b_signs = by_part(1, sign_of(conjugates_b));
    const vector turned_signs = by_part(-sign_of(conjugates_a), sign_of(conjugates_a));
    b.strides.row_bytes *= 2;
    for (int64_t first = 0; first < columns; first += PANEL_COLUMNS) {
        const int64_t width = cpu_min(PANEL_COLUMNS, columns - first);
        if (width < PANEL_COLUMNS) memset(panels, 0, (size_t)(depth * PANEL_ROW_BYTES));
        SIMD(cpu_read_reals)
        (panels, 2 * (int64_t)PANEL_ROW_BYTES, cpu_matrix_from(b, 0, first), COMPLEX_DTYPE,
         depth / 2, width);
        for (int64_t k = 0; k < depth; k += 2, panels += 2 * (int64_t)PANEL_ROW_BYTES) {
            UNROLLED
            for (int byte = 0; byte < PANEL_ROW_BYTES; byte += VECTOR_BYTES) {
                const vector values = load(panels + byte) * b_signs;
                store(panels + byte, values);
                store(panels + PANEL_ROW_BYTES + byte, swap_parts(values) * turned_signs);
            }
        }
    }
}

#endif
