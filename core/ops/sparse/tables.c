#include "ops/sparse/tables.h"

#include "base/checked.h"
#include "ops/sparse/shares.h"

#include <stdlib.h>

enum { FIRST_ROWS = 0, FIRST_LEVELS = 2, DIAGONAL = 6 }; /* places among the matrix's tables */

/* The making of one table. */
typedef struct builder {
    const gpumat_sparse *matrix;
    const char *operation;
    bool transpose, is_upper;
    gpumat_stream *stream;
    sparse_table *table;
    host_sparse host;  /* the structure that the table is made from */
    void *borrowed[3]; /* memory that is freed afterwards */
    size_t borrowed_count;
} builder;

static gpumat_status borrow_list(builder *b, int64_t count, int64_t **out_list)
{
    GPUMAT_TRY(sparse_allocate(b->operation, count, sizeof **out_list, out_list));
    b->borrowed[b->borrowed_count++] = *out_list;
    return GPUMAT_OK;
}

/* Positions count elements, so those of BSR may need wider indices than its blocks do. */
static gpumat_status upload_list(const builder *b, const int64_t *list, int64_t count,
                                 gpumat_array **out_list)
{
    const gpumat_sparse_layout *layout = &b->matrix->layout;
    const gpumat_dtype dtype =
        sparse_value_count(layout) > INT32_MAX ? GPUMAT_I64 : layout->index_dtype;
    return indices_upload(b->stream, list, GPUMAT_I64, count, dtype, out_list);
}

static gpumat_status build(builder *b, gpumat_status (*fill)(builder *b))
{
    const gpumat_stream_options options = {.size_bytes = sizeof options, .name = "sparse index"};
    GPUMAT_TRY(stream_open(b->matrix->runtime, &options, &b->stream));
    gpumat_status status = sparse_allocate(b->operation, 1, sizeof *b->table, &b->table);
    if (status == GPUMAT_OK)
        status = sparse_fetch_structure(b->stream, b->operation, b->matrix, &b->host);
    if (status == GPUMAT_OK) status = fill(b);
    if (status == GPUMAT_OK) status = stream_drain(b->stream);

    stream_close(b->stream);
    host_sparse_free(&b->host);
    while (b->borrowed_count > 0) free(b->borrowed[--b->borrowed_count]);
    return status;
}

static gpumat_status find_or_build(builder *b, int place, gpumat_status (*fill)(builder *b),
                                   const sparse_table **out_table)
{
    sparse_table *_Atomic *slot = &((gpumat_sparse *)b->matrix)->tables[place];
    gpumat_status status = GPUMAT_OK;
    if (!*slot) {
        sparse_table *none = NULL;
        status = build(b, fill);
        if (status != GPUMAT_OK || !atomic_compare_exchange_strong(slot, &none, b->table))
            sparse_table_destroy(b->table);
    }
    *out_table = *slot;
    return status;
}

/* The rows of a transpose are the lines of CSC. */
static gpumat_status sort_by_rows(builder *b, sparse_entry **out_entries, int64_t *out_row_count)
{
    gpumat_sparse_layout order = b->host.layout;
    order.format = b->transpose ? GPUMAT_CSC : GPUMAT_CSR;
    order.block_rows = order.block_columns = 1;
    *out_row_count = sparse_line_count(&order);
    GPUMAT_TRY(entries_sort(b->operation, &b->host, &order, out_entries));
    b->borrowed[b->borrowed_count++] = *out_entries;
    return GPUMAT_OK;
}

/* ---- Rows ---- */

static gpumat_status fill_rows(builder *b)
{
    const int64_t count = sparse_value_count(&b->host.layout);
    sparse_entry *entries;
    int64_t rows, *list;
    GPUMAT_TRY(sort_by_rows(b, &entries, &rows));
    GPUMAT_TRY(borrow_list(b, max_i64(rows + 1, count), &list));

    for (int64_t k = 0; k < count; k++) list[entries[k].line + 1]++;
    for (int64_t row = 0; row < rows; row++) list[row + 1] += list[row];
    GPUMAT_TRY(upload_list(b, list, rows + 1, &b->table->offsets));
    GPUMAT_TRY(shares_upload(b->stream, b->operation, list, GPUMAT_I64, rows, b->table));

    for (int64_t k = 0; k < count; k++) list[k] = entries[k].place;
    GPUMAT_TRY(upload_list(b, list, count, &b->table->indices));

    bool are_in_order = true;
    for (int64_t k = 0; k < count; k++) are_in_order &= (list[k] = entries[k].position) == k;
    return are_in_order ? GPUMAT_OK : upload_list(b, list, count, &b->table->positions);
}

gpumat_status sparse_rows(const gpumat_sparse *matrix, const char *operation, bool transpose,
                          const sparse_table **out_rows)
{
    const gpumat_sparse_layout *layout = &matrix->layout;
    if (layout->format != GPUMAT_COO && sparse_block_elems(layout) == 1 &&
        transpose == (layout->format == GPUMAT_CSC)) {
        *out_rows = &matrix->stored;
        return GPUMAT_OK;
    }
    builder b = {.matrix = matrix, .operation = operation, .transpose = transpose};
    return find_or_build(&b, FIRST_ROWS + transpose, fill_rows, out_rows);
}

/* ---- Levels ---- */

/* A row's level is one more than the highest among the rows it needs. Gives the count of levels. */
static int64_t rank_rows(const sparse_entry *entries, int64_t count, bool is_upper, int64_t *levels)
{
    int64_t highest = 0;
    for (int64_t step = 0; step < count; step++) {
        const sparse_entry *entry = &entries[is_upper ? count - 1 - step : step];
        const int64_t row = entry->line, needed = entry->place;
        if (is_upper ? needed <= row : needed >= row) continue;
        levels[row] = max_i64(levels[row], levels[needed] + 1);
        highest = max_i64(highest, levels[row]);
    }
    return highest + 1;
}

static gpumat_status fill_levels(builder *b)
{
    sparse_entry *entries;
    int64_t rows, *levels, *order;
    GPUMAT_TRY(sort_by_rows(b, &entries, &rows));
    GPUMAT_TRY(borrow_list(b, rows, &levels));
    GPUMAT_TRY(borrow_list(b, rows, &order));
    const int64_t level_count =
        rank_rows(entries, sparse_value_count(&b->host.layout), b->is_upper, levels);

    /* Each offset starts at its level's end, and is counted down to its beginning. */
    int64_t *offsets;
    GPUMAT_TRY(sparse_allocate(b->operation, level_count + 1, sizeof *offsets, &offsets));
    b->table->host_offsets = offsets;
    for (int64_t row = 0; row < rows; row++) offsets[levels[row]]++;
    for (int64_t level = 0; level < level_count; level++) offsets[level + 1] += offsets[level];
    for (int64_t row = rows - 1; row >= 0; row--) order[--offsets[levels[row]]] = row;

    GPUMAT_TRY(upload_list(b, offsets, level_count + 1, &b->table->offsets));
    return upload_list(b, order, rows, &b->table->indices);
}

gpumat_status sparse_levels(const gpumat_sparse *matrix, const char *operation, bool transpose,
                            bool is_upper, const sparse_table **out_levels)
{
    builder b = {
        .matrix = matrix, .operation = operation, .transpose = transpose, .is_upper = is_upper};
    return find_or_build(&b, FIRST_LEVELS + 2 * transpose + is_upper, fill_levels, out_levels);
}

/* ---- The diagonal ---- */

static void note_diagonal(void *positions, int64_t row, int64_t column, int64_t position)
{
    if (row == column) ((int64_t *)positions)[row] = position;
}

static gpumat_status fill_diagonal(builder *b)
{
    const int64_t rows = b->host.layout.rows;
    int64_t *positions;
    GPUMAT_TRY(borrow_list(b, rows, &positions));
    for (int64_t row = 0; row < rows; row++) positions[row] = -1;
    host_sparse_visit(&b->host, note_diagonal, positions);

    b->table->first_gap = -1;
    for (int64_t row = rows - 1; row >= 0; row--)
        if (positions[row] < 0) b->table->first_gap = row;
    return upload_list(b, positions, rows, &b->table->positions);
}

gpumat_status sparse_diagonal(const gpumat_sparse *matrix, const char *operation,
                              const sparse_table **out_diagonal)
{
    builder b = {.matrix = matrix, .operation = operation};
    return find_or_build(&b, DIAGONAL, fill_diagonal, out_diagonal);
}
