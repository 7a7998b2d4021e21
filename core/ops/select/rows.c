#include "ops/select/rows.h"

#include "array/axes.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/segments.h"
#include "ops/sort_rows/keys.h"
#include "ops/staged.h"
#include "runtime/route.h"

enum {
    LONGEST_SHORT_ROW = 256, /* these two as in radix.gk */
    SURVEY_WORDS = 5,
    LONGEST_LONE_ROW = 4 * SEGMENT_TILE /* that one group gets through sooner than more launches */
};
_Static_assert((int)GPUMAT_TOPK_MOST_SORTED <= LONGEST_SHORT_ROW, "a short row's ranks sort it");

/* Keys and their positions, flat. With no positions, each key's is where it lies in its row. */
typedef struct candidates {
    gpumat_array bytes, positions;
    int64_t length;
} candidates;

typedef struct radix_select {
    workspace_arena *arena;
    gpumat_ranked_rows rows;
    candidates keys;
    int64_t segment_length;
    gpumat_array totals, surveys; /* empty unless groups share a row */
} radix_select;

#define RANKED_ROWS(s)                                                                             \
    GPUMAT_STRUCT(GPUMAT_STRUCT(&(s)->keys.bytes, (s)->rows.key_bytes),                            \
                  GPUMAT_VALUE((s)->rows.coding), (s)->rows.flip, (s)->keys.length,                \
                  (s)->segment_length)
#define CHOSEN(s, to)                                                                              \
    GPUMAT_STRUCT(&(s)->keys.positions, &(to)->bytes, &(to)->positions, (to)->length)

static gpumat_status launch(const radix_select *s, const char *kernel, gpumat_shape extent,
                            gpumat_args args)
{
    const char *instance =
        s->rows.key_bytes == 8 ? "ops/select/radix.gk BYTES=8" : "ops/select/radix.gk BYTES=4";
    return builtin_launch(s->arena->stream, instance, kernel, extent, args);
}

static int64_t segment_count(const radix_select *s)
{
    return divide_up(s->keys.length, s->segment_length);
}

static gpumat_shape each_segment(const radix_select *s)
{
    return GPUMAT_SHAPE(s->rows.rows, segment_count(s));
}

static gpumat_shape each_few_short_rows(const radix_select *s)
{
    return GPUMAT_SHAPE(divide_up(s->rows.rows, LONGEST_SHORT_ROW / s->keys.length));
}

static gpumat_status begin(workspace_arena *arena, gpumat_ranked_rows rows,
                           const gpumat_array *keys, radix_select *s)
{
    *s = (radix_select){.arena = arena,
                        .rows = rows,
                        .keys = {.bytes = dense_as_words(keys, 1), .length = rows.length},
                        .segment_length = rows.length};
    GPUMAT_TRY(arena_array(arena, GPUMAT_I64, GPUMAT_SHAPE(0), &s->keys.positions));
    GPUMAT_TRY(arena_array(arena, GPUMAT_I64, GPUMAT_SHAPE(0, 0, 0), &s->totals));
    return arena_array(arena, GPUMAT_U64, GPUMAT_SHAPE(0, 0, 0), &s->surveys);
}

/* Where rows are too few to fill the device, has groups share them and find that rank together. */
static gpumat_status share_rows(radix_select *s, int64_t rank)
{
    const int64_t rows = s->rows.rows, passes = s->rows.key_bytes;
    if (s->keys.length > LONGEST_LONE_ROW)
        s->segment_length = choose_segment_length(s->keys.bytes.runtime, rows, s->keys.length);
    if (segment_count(s) == 1) return GPUMAT_OK;

    GPUMAT_TRY(arena_array(s->arena, GPUMAT_U64, GPUMAT_SHAPE(rows, segment_count(s), SURVEY_WORDS),
                           &s->surveys));
    GPUMAT_TRY(arena_array(s->arena, GPUMAT_I64, GPUMAT_SHAPE(passes, rows, 256), &s->totals));
    GPUMAT_TRY(clear_view(s->arena->stream, s->arena->operation, &s->totals));
    for (int64_t pass = 0; pass < passes; pass++) {
        gpumat_array earlier = s->totals;
        axes_narrow(&earlier, 0, 0, pass);
        const gpumat_array own = axes_select(&s->totals, 1, pass), halves = dense_as_words(&own, 4);
        GPUMAT_TRY(launch(s, "count_pass", each_segment(s),
                          GPUMAT_ARGS(RANKED_ROWS(s), rank, &earlier, &halves)));
    }
    return GPUMAT_OK;
}

static gpumat_status survey(const radix_select *s, int64_t rank, const gpumat_array *neighbours)
{
    return launch(s, "survey", each_segment(s),
                  GPUMAT_ARGS(RANKED_ROWS(s), rank, &s->totals, &s->surveys, neighbours));
}

/* ---- Top-k ---- */

static gpumat_status take_top(const radix_select *s, int64_t k, const candidates *top)
{
    return launch(s, "top_of_segments", each_segment(s),
                  GPUMAT_ARGS(RANKED_ROWS(s), k, &s->totals, &s->surveys, CHOSEN(s, top)));
}

/* A tournament: each tile's top go through to the next round, so the keys leave memory once. */
static gpumat_status take_few_sorted(radix_select *s, const candidates *top)
{
    const int64_t k = top->length;
    while (s->keys.length > LONGEST_SHORT_ROW) {
        s->segment_length = s->keys.length > LONGEST_LONE_ROW ? SEGMENT_TILE : s->keys.length;
        candidates next = {.length = s->keys.length / s->segment_length * k +
                                     min_i64(k, s->keys.length % s->segment_length)};
        const int64_t count = s->rows.rows * next.length;
        GPUMAT_TRY(
            arena_array(s->arena, GPUMAT_U8, GPUMAT_SHAPE(count * s->rows.key_bytes), &next.bytes));
        GPUMAT_TRY(arena_array(s->arena, GPUMAT_I64, GPUMAT_SHAPE(count), &next.positions));
        GPUMAT_TRY(take_top(s, k, &next));
        s->keys = next;
    }
    return launch(s, "top_of_short_rows", each_few_short_rows(s),
                  GPUMAT_ARGS(RANKED_ROWS(s), s->rows.rows, CHOSEN(s, top)));
}

static gpumat_status take_many(radix_select *s, const candidates *top)
{
    const int64_t k = top->length;
    GPUMAT_TRY(share_rows(s, k - 1));
    const gpumat_array no_neighbours = dense_reshaped(&s->surveys, GPUMAT_SHAPE(0, 0));
    if (segment_count(s) > 1) GPUMAT_TRY(survey(s, k - 1, &no_neighbours));
    return take_top(s, k, top);
}

gpumat_status select_top(workspace_arena *arena, gpumat_ranked_rows rows, int64_t k,
                         const gpumat_array *keys, const gpumat_array *values,
                         const gpumat_array *positions)
{
    const gpumat_topk_descriptor descriptor = {sizeof descriptor, rows, k};
    const stream_command *command =
        ROUTE_COMMAND(arena->operation, descriptor, array_operand(values, true),
                      array_operand(positions, true), array_operand(keys, false));
    bool taken;
    GPUMAT_TRY(route_try(arena->stream, GPUMAT_OP_TOPK, command, &taken));
    if (taken) return GPUMAT_OK;

    radix_select s;
    GPUMAT_TRY(begin(arena, rows, keys, &s));
    const candidates top = {dense_as_words(values, 1),
                            dense_reshaped(positions, GPUMAT_SHAPE(rows.rows * k)), k};
    return k <= GPUMAT_TOPK_MOST_SORTED ? take_few_sorted(&s, &top) : take_many(&s, &top);
}

/* ---- Neighbours ---- */

gpumat_status select_neighbours(workspace_arena *arena, gpumat_ranked_rows rows, int64_t rank,
                                const gpumat_array *keys, const gpumat_array *neighbours)
{
    const gpumat_neighbours_descriptor descriptor = {sizeof descriptor, rows, rank};
    const stream_command *command = ROUTE_COMMAND(
        arena->operation, descriptor, array_operand(neighbours, true), array_operand(keys, false));
    bool taken;
    GPUMAT_TRY(route_try(arena->stream, GPUMAT_OP_NEIGHBOURS, command, &taken));
    if (taken) return GPUMAT_OK;

    radix_select s;
    GPUMAT_TRY(begin(arena, rows, keys, &s));
    if (rows.length <= LONGEST_SHORT_ROW)
        return launch(&s, "neighbours_in_short_rows", each_few_short_rows(&s),
                      GPUMAT_ARGS(RANKED_ROWS(&s), rank, neighbours));
    GPUMAT_TRY(share_rows(&s, rank));
    GPUMAT_TRY(survey(&s, rank, neighbours));
    if (segment_count(&s) == 1) return GPUMAT_OK;
    return launch(&s, "join_surveys", GPUMAT_SHAPE(rows.rows),
                  GPUMAT_ARGS(rank, &s.surveys, neighbours));
}

gpumat_ranked_rows select_describe(const gpumat_array *keys, int64_t length, bool descends)
{
    const gpumat_key_coding coding = keys_coding(keys->dtype, true);
    return (gpumat_ranked_rows){.rows = gpumat_array_count(keys) / length,
                                .length = length,
                                .key_bytes = (int64_t)keys->item_bytes,
                                .coding = coding,
                                .flip = descends ? coding.mask : 0};
}
