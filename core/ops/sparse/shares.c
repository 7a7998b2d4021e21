#include "ops/sparse/shares.h"

#include "base/checked.h"

#include <stdlib.h>

enum { STAGED = 7 * GPUMAT_SPARSE_LANES, LONGEST_PIECE = 8 * STAGED };

/* As in shares.gk. */
typedef struct share {
    int64_t first_entry, entry_count, first_row, row_count;
} share;

/* With no lists, these are only counted. */
typedef struct sharing {
    share *shares, *cut_rows;
    int64_t share_count, cut_row_count, piece_count;
} sharing;

static void add_share(share *list, int64_t *count, share item)
{
    if (list) list[*count] = item;
    ++*count;
}

static void cut_row(sharing *s, share row)
{
    const int64_t pieces = divide_up(row.entry_count, LONGEST_PIECE);
    const int64_t length = divide_up(row.entry_count, pieces);
    add_share(s->cut_rows, &s->cut_row_count,
              (share){s->piece_count, divide_up(row.entry_count, length), row.first_row, 1});
    for (int64_t at = 0; at < row.entry_count; at += length)
        add_share(s->shares, &s->share_count,
                  (share){row.first_entry + at, min_i64(length, row.entry_count - at),
                          s->piece_count++, 0});
}

static void share_out(sharing *s, const void *offsets, gpumat_dtype dtype, int64_t rows)
{
    s->share_count = s->cut_row_count = s->piece_count = 0;
    for (int64_t row = 0, end; row < rows; row = end) {
        const int64_t first = index_get(offsets, dtype, row), limit = min_i64(row + STAGED, rows);
        end = row + 1;
        while (end < limit && index_get(offsets, dtype, end + 1) - first <= STAGED) end++;
        const share whole = {first, index_get(offsets, dtype, end) - first, row, end - row};
        if (whole.entry_count <= LONGEST_PIECE)
            add_share(s->shares, &s->share_count, whole);
        else
            cut_row(s, whole);
    }
}

static gpumat_status upload_list(gpumat_stream *stream, const share *list, int64_t count,
                                 gpumat_array **out_list)
{
    if (count == 0) return GPUMAT_OK;
    return indices_upload(stream, list, GPUMAT_I64, SHARE_WORDS * count, GPUMAT_I64, out_list);
}

gpumat_status shares_upload(gpumat_stream *stream, const char *operation, const void *offsets,
                            gpumat_dtype index_dtype, int64_t rows, sparse_table *table)
{
    const gpumat_target *device = &stream->runtime->target;
    if (device->is_cpu || device->max_lanes < GPUMAT_SPARSE_LANES) return GPUMAT_OK;
    sharing s = {0};
    share_out(&s, offsets, index_dtype, rows);
    GPUMAT_TRY(
        sparse_allocate(operation, s.share_count + s.cut_row_count, sizeof(share), &s.shares));
    s.cut_rows = s.shares + s.share_count;
    share_out(&s, offsets, index_dtype, rows);

    table->piece_count = s.piece_count;
    gpumat_status status = upload_list(stream, s.shares, s.share_count, &table->shares);
    if (status == GPUMAT_OK)
        status = upload_list(stream, s.cut_rows, s.cut_row_count, &table->cut_rows);
    free(s.shares);
    return status;
}
