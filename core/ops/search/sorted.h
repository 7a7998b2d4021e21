/* The host's side of sorted.gk. */
#ifndef GPUMAT_OPS_SEARCH_SORTED_H
#define GPUMAT_OPS_SEARCH_SORTED_H

#include "builtin/builtin.h"
#include "ops/sort_rows/keys.h"
#include "ops/staged.h"

/* The bits of keys as dense words. */
static inline gpumat_status sorted_stage(workspace_arena *arena, const gpumat_array *keys,
                                         gpumat_array *out_words)
{
    *out_words = keys_as_rows_of_bits(keys, keys->shape.rank - 1);
    return stage_input(arena, out_words->dtype, out_words);
}

static inline gpumat_status sorted_launch(gpumat_stream *stream, const gpumat_array *keys,
                                          const char *kernel, gpumat_shape extent, gpumat_args args)
{
    static const char *const by_bytes[] = {[1] = "ops/search/sorted.gk BYTES=1",
                                           [2] = "ops/search/sorted.gk BYTES=2",
                                           [4] = "ops/search/sorted.gk BYTES=4",
                                           [8] = "ops/search/sorted.gk BYTES=8"};
    return builtin_launch(stream, by_bytes[keys->item_bytes], kernel, extent, args);
}

#endif
