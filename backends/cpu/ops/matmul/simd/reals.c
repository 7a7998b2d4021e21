#include "ops/matmul/simd/reals.h"

enum { BLOCK_ROWS = 16, BLOCK_COLUMNS = 64, HALF_BYTES = 2, TRANSPOSED_ROWS = 4 };

static void move_whole(char *reals, int64_t pitch_bytes, cpu_matrix matrix, gpumat_dtype dtype,
                       int64_t rows, int64_t columns, bool reads)
{
    int64_t item_bytes = dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64 ? 4 : 8;
    if (gpumat_dtype_is_complex(dtype)) {
        item_bytes *= 2;
        matrix.strides.column_bytes *= 2;
        columns /= 2;
    }
    cpu_move_kernel *move = SIMD(cpu_moves).move[__builtin_ctzll((uint64_t)item_bytes)];
    const cpu_strides dense = {pitch_bytes, item_bytes};
    if (reads)
        move(reals, dense, matrix.data, matrix.strides, rows, columns);
    else if (matrix.strides.row_bytes == item_bytes && rows >= TRANSPOSED_ROWS)
        move(matrix.data, (cpu_strides){matrix.strides.column_bytes, item_bytes}, reals,
             (cpu_strides){item_bytes, pitch_bytes}, columns, rows);
    else
        move(matrix.data, matrix.strides, reals, dense, rows, columns);
}

/* The matrix's rows are contiguous. */
static void convert_rows(char *reals, int64_t pitch_bytes, cpu_matrix halves, gpumat_dtype dtype,
                         int64_t rows, int64_t columns, bool reads)
{
    const bool is_f16 = dtype == GPUMAT_F16;
    for (int64_t row = 0; row < rows; row++) {
        char *wide = reals + row * pitch_bytes, *narrow = cpu_matrix_from(halves, row, 0).data;
        if (reads)
            (is_f16 ? SIMD(cpu_f16_to_f32) : SIMD(cpu_bf16_to_f32))(wide, narrow, NULL, columns);
        else
            (is_f16 ? SIMD(cpu_f32_to_f16) : SIMD(cpu_f32_to_bf16))(narrow, wide, NULL, columns);
    }
}

static void convert_block(char *reals, int64_t pitch_bytes, cpu_matrix halves, gpumat_dtype dtype,
                          int64_t rows, int64_t columns, bool reads)
{
    uint16_t block[BLOCK_ROWS][BLOCK_COLUMNS];
    const cpu_matrix dense = {(char *)block, {sizeof *block, HALF_BYTES}};
    cpu_move_kernel *move = SIMD(cpu_moves).move[1];
    if (reads) move(dense.data, dense.strides, halves.data, halves.strides, rows, columns);
    convert_rows(reals, pitch_bytes, dense, dtype, rows, columns, reads);
    if (!reads) move(halves.data, halves.strides, dense.data, dense.strides, rows, columns);
}

__attribute__((noinline)) static void transfer(char *reals, int64_t pitch_bytes, cpu_matrix matrix,
                                               gpumat_dtype dtype, int64_t rows, int64_t columns,
                                               bool reads)
{
    if (dtype != GPUMAT_F16 && dtype != GPUMAT_BF16) {
        move_whole(reals, pitch_bytes, matrix, dtype, rows, columns, reads);
    } else if (matrix.strides.column_bytes == HALF_BYTES) {
        convert_rows(reals, pitch_bytes, matrix, dtype, rows, columns, reads);
    } else {
        for (int64_t column = 0; column < columns; column += BLOCK_COLUMNS)
            for (int64_t row = 0; row < rows; row += BLOCK_ROWS)
                convert_block(reals + row * pitch_bytes + column * (int64_t)sizeof(float),
                              pitch_bytes, cpu_matrix_from(matrix, row, column), dtype,
                              cpu_min(BLOCK_ROWS, rows - row),
                              cpu_min(BLOCK_COLUMNS, columns - column), reads);
    }
}

void SIMD(cpu_read_reals)(char *reals, int64_t pitch_bytes, cpu_matrix matrix, gpumat_dtype dtype,
                          int64_t rows, int64_t columns)
{
    transfer(reals, pitch_bytes, matrix, dtype, rows, columns, true);
}

void SIMD(cpu_write_reals)(char *reals, int64_t pitch_bytes, cpu_matrix matrix, gpumat_dtype dtype,
                           int64_t rows, int64_t columns)
{
    transfer(reals, pitch_bytes, matrix, dtype, rows, columns, false);
}

/* ---- Batches ---- */

static bool lies_by_columns(const cpu_batch *batch)
{
    const cpu_strides strides = batch->first.strides;
    return batch->columns == 1 ||
           (batch->rows > 1 && cpu_abs(strides.row_bytes) < cpu_abs(strides.column_bytes));
}

cpu_lanes SIMD(cpu_lanes_for)(char *room, int64_t pitch_bytes, const cpu_batch *batch)
{
    const int64_t along = gpumat_dtype_is_complex(batch->dtype) ? 2 * pitch_bytes : pitch_bytes;
    const cpu_strides strides = lies_by_columns(batch)
                                    ? (cpu_strides){along, batch->rows * along}
                                    : (cpu_strides){batch->columns * along, along};
    return (cpu_lanes){{room, strides}, pitch_bytes, room + batch->rows * batch->columns * along};
}

/* In runs that are as long as the layout allows. */
static void transfer_lanes(const cpu_lanes *lanes, const cpu_batch *batch, int64_t first,
                           int64_t count, bool reads)
{
    const cpu_strides strides = batch->first.strides;
    const bool by_columns = lies_by_columns(batch);
    const int64_t line_bytes = by_columns ? strides.column_bytes : strides.row_bytes;
    int64_t step_bytes = by_columns ? strides.row_bytes : strides.column_bytes;
    int64_t lines = by_columns ? batch->columns : batch->rows;
    int64_t length = by_columns ? batch->rows : batch->columns;
    if (line_bytes == length * step_bytes) length *= lines, lines = 1;

    const gpumat_dtype dtype = gpumat_dtype_part(batch->dtype);
    const int64_t part_bytes = gpumat_dtype_bits(dtype) / 8;
    int64_t parts = dtype == batch->dtype ? 1 : 2;
    if (step_bytes == parts * part_bytes) length *= parts, parts = 1, step_bytes = part_bytes;

    char *start = batch->first.data + first * batch->apart_bytes;
    for (int64_t line = 0; line < lines; line++)
        for (int64_t part = 0; part < parts; part++)
            transfer(lanes->matrix.data + (line * length * parts + part) * lanes->pitch_bytes,
                     parts * lanes->pitch_bytes,
                     (cpu_matrix){start + line * line_bytes + part * part_bytes,
                                  {step_bytes, batch->apart_bytes}},
                     dtype, length, count, reads);
}

void SIMD(cpu_read_lanes)(const cpu_lanes *to, const cpu_batch *from, int64_t first, int64_t count)
{
    transfer_lanes(to, from, first, count, true);
}

void SIMD(cpu_write_lanes)(const cpu_batch *to, const cpu_lanes *from, int64_t first, int64_t count)
{
    transfer_lanes(from, to, first, count, false);
}
