/* Launching nonzero.gk and items.gk. */
#include "builtin/builtin.h"
#include "ops/compact/job.h"
#include "ops/segments.h"
#include "ops/staged.h"

#define NONZERO "ops/compact/nonzero.gk"
#define ITEMS(bytes) [bytes] = "ops/compact/items.gk BYTES=" #bytes

enum { MOST_WIDTH_BITS = 5 }; /* so long items make many groups, whose lanes still coalesce */

static gpumat_array as_rows_of_words(const gpumat_array *dense, int64_t rows, int64_t item_bytes,
                                     int64_t word_bytes)
{
    const gpumat_array words = dense_as_words(dense, (size_t)word_bytes);
    return dense_reshaped(&words, GPUMAT_SHAPE(rows, item_bytes / word_bytes));
}

static gpumat_status copy_items(const compaction_job *job, gpumat_arg segments,
                                const gpumat_array *counts, const gpumat_array *total)
{
    static const char *const instances[] = {ITEMS(1), ITEMS(2), ITEMS(4), ITEMS(8)};
    const int64_t item_bytes = job->work.item_bytes;
    const uint64_t multiples =
        8 | array_address(job->items) | array_address(job->output) | (uint64_t)item_bytes;
    const int64_t word_bytes = (int64_t)(multiples & -multiples), words = item_bytes / word_bytes;
    const gpumat_array items =
        as_rows_of_words(job->items, job->work.flag_count, item_bytes, word_bytes);
    const gpumat_array selected =
        as_rows_of_words(job->output, job->work.capacity, item_bytes, word_bytes);

    int width_bits = 0;
    while (width_bits < MOST_WIDTH_BITS && words > 1 << width_bits) width_bits++;
    const int64_t runs = max_i64(1, divide_up(words, 1 << width_bits));
    return builtin_launch(job->arena->stream, instances[word_bytes], "copy_items",
                          GPUMAT_SHAPE(runs, counts->shape.extent[0]),
                          GPUMAT_ARGS(segments, counts, width_bits, &items, &selected, total));
}

gpumat_status compaction_launch(const compaction_job *job)
{
    const gpumat_array flags = dense_as_words(job->flags, 1);
    const gpumat_array total = dense_reshaped(job->count, GPUMAT_SHAPE(1));
    const int64_t segment_length = choose_segment_length(flags.runtime, 1, job->work.flag_count);
    const gpumat_arg segments = GPUMAT_STRUCT(&flags, segment_length);
    gpumat_array counts;
    GPUMAT_TRY(arena_array(job->arena, GPUMAT_U32,
                           GPUMAT_SHAPE(divide_up(job->work.flag_count, segment_length)), &counts));
    GPUMAT_TRY(builtin_launch(job->arena->stream, NONZERO, "count_flags", counts.shape,
                              GPUMAT_ARGS(segments, &counts)));
    if (job->items) return copy_items(job, segments, &counts, &total);
    return builtin_launch(
        job->arena->stream, NONZERO, "list_coordinates", counts.shape,
        GPUMAT_ARGS(segments, &counts, GPUMAT_VALUE(job->work.shape.extent), job->output, &total));
}
