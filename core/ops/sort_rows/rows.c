#include "ops/sort_rows/rows.h"

#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "runtime/route.h"

enum {
    GROUPS_PER_UNIT = 12, /* whole waves, whether a compute unit holds 2, 3, 4 or 6 at once */
    FEW_SEGMENTS = 32,
    MOST_SEGMENT_TILES = 1 << 19 /* a segment's counts have 32 bits */
};

/* As in radix.gk. */
typedef struct radix_pass {
    gpumat_key_coding coding;
    int64_t length, segment_length;
    int64_t shift;
} radix_pass;

/* A `cargo` of radix.gk. The views are flat, and those of values hold bytes. */
typedef struct cargo {
    gpumat_array keys, moved_keys, values, moved_values;
    int32_t value_bytes, moved_bytes;
    bool rereads_keys;
} cargo;

#define CARGO_ARG(c)                                                                               \
    GPUMAT_STRUCT(&(c).keys, &(c).moved_keys, &(c).values, &(c).moved_values, (c).value_bytes,     \
                  (c).moved_bytes, (c).rereads_keys)

typedef struct radix_sort {
    workspace_arena *arena;
    const gpumat_sort_descriptor *work;
    const char *instance;
    int64_t tile;
    int key_bits;
    cargo whole; /* from the inputs to the outputs */
} radix_sort;

static gpumat_status launch(const radix_sort *sort, const char *kernel, gpumat_shape extent,
                            gpumat_args args)
{
    return builtin_launch(sort->arena->stream, sort->instance, kernel, extent, args);
}

static gpumat_status sort_short_rows(const radix_sort *sort)
{
    const int64_t length = sort->work->length;
    const int64_t tile_rows = min_i64(sort->tile / length, sort->work->rows);
    /* The padding counts as more rows. */
    const int row_bits =
        tile_rows > 1 ? 64 - __builtin_clzll((uint64_t)((sort->tile - 1) / length)) : 0;
    return launch(sort, "sort_short_rows", GPUMAT_SHAPE(divide_up(sort->work->rows, tile_rows)),
                  GPUMAT_ARGS(GPUMAT_VALUE(sort->work->coding), sort->key_bits, row_bits, length,
                              CARGO_ARG(sort->whole)));
}

static int64_t segment_length(const radix_sort *sort)
{
    const int64_t groups =
        GROUPS_PER_UNIT * max_i64(1, sort->arena->stream->runtime->info->compute_units);
    const int64_t tiles = divide_up(sort->work->length, sort->tile);
    const int64_t segments = divide_up(groups, sort->work->rows);
    return min_i64(divide_up(tiles, segments), MOST_SEGMENT_TILES) * sort->tile;
}

static gpumat_status count_bytes(const radix_sort *sort, const radix_pass *pass,
                                 const gpumat_array *keys, const gpumat_array *counts)
{
    const int64_t rows = sort->work->rows, segments = counts->shape.extent[2];
    GPUMAT_TRY(launch(sort, "count_bytes", GPUMAT_SHAPE(rows, segments),
                      GPUMAT_ARGS(GPUMAT_VALUE(*pass), keys, counts)));
    if (segments == 1) return GPUMAT_OK;
    return launch(sort, segments <= FEW_SEGMENTS ? "sum_few_counts" : "sum_counts",
                  GPUMAT_SHAPE(rows, 256), GPUMAT_ARGS(counts));
}

/* A pass writes to the outputs of ends[1] if an odd number of passes follow it, else of ends[0]. */
static gpumat_status run_passes(const radix_sort *sort, const cargo ends[2])
{
    const gpumat_key_coding coding = sort->work->coding, unchanged = {.mask = UINT64_MAX};
    radix_pass pass = {coding, sort->work->length, segment_length(sort), 0};
    const int64_t rows = sort->work->rows;
    const int64_t segments = divide_up(pass.length, pass.segment_length);
    gpumat_array counts;
    GPUMAT_TRY(arena_array(sort->arena, GPUMAT_I64, GPUMAT_SHAPE(rows, 256, segments), &counts));

    cargo step = sort->whole;
    for (int left = sort->key_bits / 8 - 1; left >= 0; left--) {
        const cargo *end = left == 0 ? &sort->whole : &ends[left % 2];
        const gpumat_key_coding *after = left == 0 ? &coding : &unchanged;
        step.moved_keys = end->moved_keys;
        step.moved_values = end->moved_values;
        step.moved_bytes = end->moved_bytes;
        GPUMAT_TRY(count_bytes(sort, &pass, &step.keys, &counts));
        GPUMAT_TRY(launch(
            sort, "move_by_byte", GPUMAT_SHAPE(rows, segments),
            GPUMAT_ARGS(GPUMAT_VALUE(pass), GPUMAT_VALUE(*after), &counts, CARGO_ARG(step))));
        step.keys = step.moved_keys;
        step.values = step.moved_values;
        step.value_bytes = step.moved_bytes;
        if (!step.rereads_keys) pass.coding = unchanged; /* they stay coded between passes */
        pass.shift += 8;
    }
    return GPUMAT_OK;
}

static gpumat_status sort_long_rows(const radix_sort *sort)
{
    const gpumat_array *keys = &sort->whole.keys;
    cargo ends[2] = {sort->whole, sort->whole};
    if (sort->whole.value_bytes == 0 && sort->whole.moved_bytes > 4 &&
        sort->work->length <= UINT32_MAX)
        ends[0].moved_bytes = ends[1].moved_bytes = 4; /* positions need no more on the way */
    const gpumat_shape value_shape = GPUMAT_SHAPE(keys->shape.extent[0] * ends[1].moved_bytes);
    if (sort->key_bits > 8) {
        GPUMAT_TRY(arena_array_like(sort->arena, keys, GPUMAT_ROW_MAJOR, &ends[1].moved_keys));
        if (ends[1].moved_bytes > 0)
            GPUMAT_TRY(arena_array(sort->arena, GPUMAT_U8, value_shape, &ends[1].moved_values));
    }
    if (sort->key_bits > 16 && ends[0].moved_keys.shape.extent[0] == 0)
        GPUMAT_TRY(arena_array_like(sort->arena, keys, GPUMAT_ROW_MAJOR, &ends[0].moved_keys));
    return run_passes(sort, ends);
}

/* A dense array's memory as one row of that type; or an empty row, if there is no array. */
static gpumat_array flattened(const gpumat_array *dense, const gpumat_array *any,
                              gpumat_dtype dtype)
{
    gpumat_array flat = dense ? *dense : *any;
    const int64_t bytes = dense ? gpumat_array_count(dense) * (int64_t)dense->item_bytes : 0;
    flat.dtype = dtype;
    flat.item_bytes = gpumat_dtype_bytes(dtype);
    flat.shape = GPUMAT_SHAPE(bytes / (int64_t)flat.item_bytes);
    flat.stride[0] = 1;
    return flat;
}

static gpumat_status keep_from_outputs(workspace_arena *arena, const cargo *c, gpumat_array *input)
{
    const bool is_apart = gpumat_array_overlap(input, &c->moved_keys) == GPUMAT_APART &&
                          gpumat_array_overlap(input, &c->moved_values) == GPUMAT_APART;
    return is_apart ? GPUMAT_OK : copy_to_arena(arena, input);
}

static gpumat_status sort_by_radix(workspace_arena *arena, const gpumat_sort_descriptor *work,
                                   const sort_arrays *given)
{
    const bool is_wide = work->key_bytes == 8;
    const gpumat_array *keys = given->keys, *values = given->values, *moved = given->sorted_values;
    radix_sort sort = {.arena = arena,
                       .work = work,
                       .instance = is_wide ? "ops/sort_rows/radix.gk BYTES=8"
                                           : "ops/sort_rows/radix.gk BYTES=4",
                       .tile = is_wide ? 256 * 9 : 256 * 15, /* as in tile.gk */
                       .key_bits = __builtin_popcountll(work->coding.mask),
                       .whole = {.keys = flattened(keys, keys, keys->dtype),
                                 .moved_keys = flattened(given->sorted_keys, keys, keys->dtype),
                                 .values = flattened(values, keys, GPUMAT_U8),
                                 .moved_values = flattened(moved, keys, GPUMAT_U8),
                                 .value_bytes = values ? (int32_t)values->item_bytes : 0,
                                 .moved_bytes = moved ? (int32_t)moved->item_bytes : 0,
                                 .rereads_keys = given->sorted_keys && work->coding.infinity != 0}};

    /* Keys alone wait in their tile. Of an even number of passes, the first writes no output. */
    const bool is_short = work->length <= sort.tile;
    if (is_short ? moved != NULL : sort.key_bits % 16 != 0) {
        GPUMAT_TRY(keep_from_outputs(arena, &sort.whole, &sort.whole.keys));
        GPUMAT_TRY(keep_from_outputs(arena, &sort.whole, &sort.whole.values));
    }
    return is_short ? sort_short_rows(&sort) : sort_long_rows(&sort);
}

static gpumat_sort_descriptor describe(gpumat_key_coding coding, const gpumat_array *keys)
{
    const int64_t length = keys->shape.extent[keys->shape.rank - 1];
    return (gpumat_sort_descriptor){.size_bytes = sizeof(gpumat_sort_descriptor),
                                    .key_bytes = keys->item_bytes == 8 ? 8 : 4,
                                    .rows = gpumat_array_count(keys) / length,
                                    .length = length,
                                    .coding = coding};
}

gpumat_status sort_rows_by_kernels(const workspace_arena *arena, gpumat_key_coding coding,
                                   const sort_arrays *arrays)
{
    const gpumat_sort_descriptor descriptor = describe(coding, arrays->keys);
    workspace_arena own = {.stream = arena->stream, .operation = arena->operation};
    return arena_release(&own, sort_by_radix(&own, &descriptor, arrays));
}

gpumat_status sort_rows_has_route(gpumat_key_coding coding, const gpumat_array *keys,
                                  bool *out_has_route)
{
    const gpumat_sort_descriptor descriptor = describe(coding, keys);
    planned_route planned;
    GPUMAT_TRY(route_ask(keys->runtime, GPUMAT_OP_ARGSORT, &descriptor, &planned));
    *out_has_route = planned.is_taken;
    route_release(&planned);
    return GPUMAT_OK;
}

gpumat_status sort_rows(workspace_arena *arena, gpumat_op op, gpumat_key_coding coding,
                        const gpumat_array *keys, const gpumat_array *output)
{
    const gpumat_sort_descriptor descriptor = describe(coding, keys);
    if (descriptor.length == 1)
        return op == GPUMAT_OP_SORT ? copy_view(arena->stream, arena->operation, keys, output)
                                    : clear_view(arena->stream, arena->operation, output);

    const stream_command *command = ROUTE_COMMAND(
        arena->operation, descriptor, array_operand(output, true), array_operand(keys, false));
    bool taken;
    GPUMAT_TRY(route_try(arena->stream, op, command, &taken));
    if (taken) return GPUMAT_OK;
    const sort_arrays arrays = {.keys = keys,
                                .sorted_keys = op == GPUMAT_OP_SORT ? output : NULL,
                                .sorted_values = op == GPUMAT_OP_SORT ? NULL : output};
    return sort_rows_by_kernels(arena, coding, &arrays);
}
