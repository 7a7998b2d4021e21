#include "copy/tiles.h"

#include "arithmetic.h"

#include <string.h>

enum {
    LONG_ROW_BYTES = 1024, /* it is used where it lies, rather than gathered with its neighbours */
    STREAMED_BYTES = 1024, /* of a tile, so that its stores overlap the loads of the next */
    TILES_PER_THREAD = 16, /* if there are no buffers to limit their size */
    TILES_AHEAD = 2,       /* of streamed ones, so that memory is busy during their arithmetic */
    HEAD_BYTES = 2048,
    SMALL_PLANE_ITEMS = 64, /* a matrix with fewer is not worth a call, */
    SMALL_PLANE_BYTES = 256 /* unless it has so many of these */
};

static bool has_bit(uint64_t set, uint32_t operand)
{
    return set >> operand & 1;
}

/* ---- Cutting ---- */

/* The axis with the smallest stride that is not 0, if that is smaller than the last's; or -1. */
static int32_t denser_axis(const int64_t *strides, int32_t rank)
{
    int32_t best = rank - 1;
    for (int32_t axis = 0; axis < rank - 1; axis++)
        if (strides[axis] != 0 && cpu_abs(strides[axis]) < cpu_abs(strides[best])) best = axis;
    return best == rank - 1 ? -1 : best;
}

static int64_t power_of_two_in(int64_t count)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)count));
}

static bool is_in_place(const cpu_loop *loop, uint32_t output)
{
    for (uint32_t i = loop->output_count; i < loop->operand_count; i++)
        if (loop->operands[i].data == loop->operands[output].data) return true;
    return false;
}

static bool has_long_rows_apart(const cpu_loop *loop)
{
    const int32_t last = loop->rank - 1;
    for (const cpu_operand *own = loop->operands;
         last > 0 && own < loop->operands + loop->operand_count; own++) {
        const int64_t row_bytes = loop->extent[last] * own->item_bytes,
                      pitch = own->stride_bytes[last - 1];
        if (own->stride_bytes[last] == own->item_bytes && row_bytes >= LONG_ROW_BYTES &&
            pitch != row_bytes && (pitch != 0 || row_bytes >= 4 * LONG_ROW_BYTES))
            return true;
    }
    return false;
}

/* Takes the axes from the last. If an operand lies across the others, the tile is about square, so
 * that each cache line of that one is fetched once. */
static void choose_sides(cpu_tiles *tiles, int64_t items, int32_t crossing)
{
    const cpu_loop *loop = tiles->loop;
    const int32_t last = loop->rank - 1;
    int64_t reserved = 1;
    if (crossing >= 0)
        reserved = cpu_min(loop->extent[crossing], 1 << __builtin_ctzll((uint64_t)items) / 2);
    else if (has_long_rows_apart(loop))
        items = cpu_min(items, loop->extent[last]);

    tiles->items = 1;
    for (int32_t axis = last; axis >= 0; axis--) {
        if (axis == crossing) reserved = 1;
        const int64_t extent = loop->extent[axis];
        int64_t side = tiles->loop_items <= items ? extent : items / (tiles->items * reserved);
        if (side < extent && side > CPU_LINE_BYTES) side &= -CPU_LINE_BYTES;
        tiles->side[axis] = cpu_min(side, extent);
        tiles->items *= tiles->side[axis];
    }
}

static bool is_one_run(const cpu_tiles *tiles, const cpu_operand *operand)
{
    int64_t bytes = operand->item_bytes;
    bool is_cut = false;
    for (int32_t axis = tiles->loop->rank - 1; axis >= 0; bytes *= tiles->side[axis--]) {
        if (tiles->side[axis] > 1 && (is_cut || operand->stride_bytes[axis] != bytes)) return false;
        is_cut |= tiles->side[axis] > 1 && tiles->side[axis] < tiles->loop->extent[axis];
    }
    return operand->data != NULL;
}

static bool has_whole_lines(const cpu_tiles *tiles, const cpu_operand *output)
{
    const int32_t last = tiles->loop->rank - 1;
    return is_one_run(tiles, output) ||
           (output->stride_bytes[last] == output->item_bytes &&
            tiles->side[last] * output->item_bytes >= 2 * CPU_LINE_BYTES);
}

static void choose_buffers(cpu_tiles *tiles, bool streams)
{
    const cpu_loop *loop = tiles->loop;
    tiles->buffered = tiles->streamed = 0;
    for (uint32_t i = 0; i < loop->operand_count; i++) {
        const cpu_operand *operand = &loop->operands[i];
        const bool is_output = i < loop->output_count;
        /* One output must not overwrite what another is still to be made from. */
        const bool is_exposed = is_output && loop->output_count > 1 && is_in_place(loop, i);
        if (streams && is_output && !is_in_place(loop, i) && has_whole_lines(tiles, operand))
            tiles->streamed |= UINT64_C(1) << i;
        if (operand->item_bytes > 0 && (is_exposed || !is_one_run(tiles, operand)))
            tiles->buffered |= UINT64_C(1) << i;
    }
    tiles->buffered |= tiles->streamed;
}

void cpu_tiles_cut(cpu_tiles *tiles, const cpu_loop *loop)
{
    const cpu_operand *output = loop->operands;
    const int32_t last = loop->rank - 1;
    int32_t crossing = -1;
    int64_t item_bytes = output->item_bytes;
    for (const cpu_operand *other = output + 1; other < output + loop->operand_count; other++) {
        item_bytes += other->item_bytes;
        if (crossing < 0 && other->data && other->item_bytes > 0)
            crossing = denser_axis(other->stride_bytes, loop->rank);
    }
    tiles->loop = loop;
    tiles->loop_items = 1;
    for (int32_t axis = 0; axis <= last; axis++) tiles->loop_items *= loop->extent[axis];
    tiles->loop_bytes = tiles->loop_items * item_bytes;

    const bool streams = cpu_should_stream(loop->device, tiles->loop_bytes);
    const bool is_straight =
        crossing < 0 && loop->extent[last] * output->item_bytes >= STREAMED_BYTES;
    int64_t items = power_of_two_in(CPU_TILE_BYTES / item_bytes);
    if (streams && is_straight) items = cpu_min(items, STREAMED_BYTES / output->item_bytes);
    choose_sides(tiles, items, crossing);
    choose_buffers(tiles, streams);
    if (!tiles->buffered && tiles->side[last] < loop->extent[last]) {
        const int64_t share =
            tiles->loop_items / (TILES_PER_THREAD * (int64_t)loop->device->threads);
        tiles->items = tiles->side[last] =
            cpu_min(cpu_max(share / items, 1) * items, loop->extent[last]);
    }

    tiles->prefetches = crossing >= 0 && has_bit(tiles->buffered & ~tiles->streamed, 0) &&
                        has_whole_lines(tiles, output) &&
                        tiles->loop_bytes > loop->device->level2_bytes;

    tiles->slides =
        crossing < 0 && tiles->buffered == tiles->streamed && tiles->items == tiles->side[last];

    /* A streamed output needs no prefetching, so the tiles follow the operand that crosses it. */
    tiles->fast_axis = tiles->streamed && crossing >= 0 ? crossing : last;
    tiles->skew = tiles->streamed && tiles->side[last] < loop->extent[last]
                      ? (int64_t)((uintptr_t)output->data % CPU_LINE_BYTES) / output->item_bytes %
                            tiles->side[last]
                      : 0;
    tiles->count = 1;
    for (int32_t axis = 0; axis <= last; axis++) {
        const int64_t extent = loop->extent[axis] + (axis == last ? tiles->skew : 0);
        tiles->steps[axis] =
            extent == tiles->side[axis] ? 1 : cpu_divide_up(extent, tiles->side[axis]);
        tiles->count *= tiles->steps[axis];
    }
}

/* ---- Moving a box ---- */

typedef struct box_move {
    cpu_move_kernel *kernel; /* NULL to stream the rows */
    const cpu_move_kernels *moves;
    const int64_t *extent, *to, *from;
    int32_t row_axis, column_axis; /* the row axis is -1 if there is only one */
} box_move;

static void move_planes(const box_move *box, int32_t axis, char *target, const char *source)
{
    const int32_t row = box->row_axis, column = box->column_axis;
    while (axis < column && (axis == row || box->extent[axis] == 1)) axis++;
    if (axis < column) {
        for (int64_t i = 0; i < box->extent[axis]; i++)
            move_planes(box, axis + 1, target + i * box->to[axis], source + i * box->from[axis]);
        return;
    }
    const cpu_strides to = {row < 0 ? 0 : box->to[row], box->to[column]};
    const cpu_strides from = {row < 0 ? 0 : box->from[row], box->from[column]};
    const int64_t rows = row < 0 ? 1 : box->extent[row];
    if (box->kernel)
        box->kernel(target, to, source, from, rows, box->extent[column]);
    else
        for (int64_t i = 0; i < rows; i++)
            box->moves->stream(target + i * to.row_bytes, source + i * from.row_bytes,
                               box->extent[column] * to.column_bytes);
}

/* The axis that crosses the last, unless those two make only a small matrix; then the longest. */
static int32_t choose_rows(const int64_t *extent, const cpu_operand *operand, int32_t rank)
{
    const int32_t crossing = denser_axis(operand->stride_bytes, rank);
    const int64_t items = crossing < 0 ? 0 : extent[crossing] * extent[rank - 1];
    if (items >= SMALL_PLANE_ITEMS || items * operand->item_bytes >= SMALL_PLANE_BYTES)
        return crossing;
    int32_t longest = rank - 2;
    for (int32_t axis = rank - 3; axis >= 0; axis--)
        if (extent[axis] > extent[longest]) longest = axis;
    return longest;
}

/* Between the current tile of an array and a run of its elements. */
static void transfer(const cpu_tile_cursor *cursor, uint32_t i, char *run)
{
    const cpu_loop *loop = cursor->tiles->loop;
    const cpu_operand *operand = &loop->operands[i];
    const cpu_move_kernels *moves = cpu_moves(loop->device->simd);
    const bool is_output = i < loop->output_count, streams = has_bit(cursor->tiles->streamed, i);
    if (streams && is_one_run(cursor->tiles, operand)) {
        moves->stream(cursor->corners[i], run, cursor->items * operand->item_bytes);
        return;
    }
    int64_t dense[GPUMAT_MAX_RANK];
    for (int64_t axis = loop->rank - 1, bytes = operand->item_bytes; axis >= 0;
         bytes *= cursor->extent[axis--])
        dense[axis] = bytes;
    const box_move box = {
        .kernel = streams ? NULL : moves->move[__builtin_ctzll((uint64_t)operand->item_bytes)],
        .moves = moves,
        .extent = cursor->extent,
        .to = is_output ? operand->stride_bytes : dense,
        .from = is_output ? dense : operand->stride_bytes,
        .row_axis = choose_rows(cursor->extent, operand, loop->rank),
        .column_axis = loop->rank - 1};
    move_planes(&box, 0, is_output ? cursor->corners[i] : run,
                is_output ? run : cursor->corners[i]);
}

/* Stores wait for their lines one after another, and no processor foresees those of short rows. */
static void prefetch_rows(const char *corner, const int64_t *extent, const int64_t *strides,
                          int32_t rank)
{
    if (rank == 1)
        cpu_prefetch((uintptr_t)corner, *extent * *strides);
    else
        for (int64_t i = 0; i < *extent; i++)
            prefetch_rows(corner + i * *strides, extent + 1, strides + 1, rank - 1);
}

static void prefetch_output(const cpu_tile_cursor *cursor)
{
    const cpu_loop *loop = cursor->tiles->loop;
    if (cursor->tiles->prefetches)
        prefetch_rows(cursor->corners[0], cursor->extent, loop->operands->stride_bytes, loop->rank);
}

/* Returns the end of what it wrote. */
static int64_t *count_up(int64_t *out, int64_t first, const int64_t *extent, const int64_t *strides,
                         int32_t rank)
{
    const int64_t count = *extent, stride = *strides;
    if (rank > 1) {
        for (int64_t i = 0; i < count; i++)
            out = count_up(out, first + i * stride, extent + 1, strides + 1, rank - 1);
        return out;
    }
    for (int64_t i = 0; i < count; i++) out[i] = first + i * stride;
    return out + count;
}

/* ---- Walking ---- */

/* The axes in the order that they vary in, from the slowest. */
static int32_t axis_at(const cpu_tiles *tiles, int32_t place)
{
    return place == tiles->loop->rank - 1 ? tiles->fast_axis : place + (place >= tiles->fast_axis);
}

void cpu_tiles_begin(cpu_tile_cursor *cursor, const cpu_tiles *tiles, int64_t begin, int64_t end)
{
    const cpu_loop *loop = tiles->loop;
    cursor->tiles = tiles;
    cursor->left = end - begin;
    cursor->items = 0;
    for (int32_t place = loop->rank - 1; place >= 0; place--) {
        const int32_t axis = axis_at(tiles, place);
        cursor->step[axis] = begin > 0 ? begin % tiles->steps[axis] : 0;
        if (begin > 0) begin /= tiles->steps[axis];
    }
    char *buffer = cursor->buffers;
    for (uint32_t i = 0; i < loop->operand_count; i++) {
        cursor->corners[i] = NULL;
        cursor->runs[i] = buffer;
        if (has_bit(tiles->buffered, i))
            buffer += cpu_round_up(tiles->items * loop->operands[i].item_bytes, CPU_LINE_BYTES);
    }
}

/* Takes the next tile's extents, and gives the coordinates of its first element. */
static void advance(cpu_tile_cursor *cursor, int64_t *out_at)
{
    const cpu_tiles *tiles = cursor->tiles;
    const int32_t last = tiles->loop->rank - 1;
    cursor->items = 1;
    for (int32_t axis = 0; axis <= last; axis++) {
        const int64_t at =
            cursor->step[axis] * tiles->side[axis] - (axis == last ? tiles->skew : 0);
        out_at[axis] = cpu_max(at, 0);
        cursor->extent[axis] =
            cpu_min(at + tiles->side[axis], tiles->loop->extent[axis]) - out_at[axis];
        cursor->items *= cursor->extent[axis];
    }
    for (int32_t place = last; place >= 0; place--) {
        const int32_t axis = axis_at(tiles, place);
        if (++cursor->step[axis] < tiles->steps[axis]) break;
        cursor->step[axis] = 0;
    }
    cursor->left--;
}

static int64_t offset_of(const cpu_operand *operand, const int64_t *at, int32_t rank)
{
    int64_t offset = operand->first;
    for (int32_t axis = 0; axis < rank; axis++) offset += at[axis] * operand->stride_bytes[axis];
    return offset;
}

static void finish(const cpu_tile_cursor *cursor)
{
    if (cursor->tiles->streamed) cpu_moves(cursor->tiles->loop->device->simd)->fence();
}

/* Memory can make a start on the other operands meanwhile. */
static void gather_inputs(const cpu_tile_cursor *cursor, uint64_t gathered)
{
    const cpu_loop *loop = cursor->tiles->loop;
    for (uint32_t i = 0; i < loop->operand_count; i++)
        if (!has_bit(cursor->tiles->buffered, i))
            cpu_prefetch((uintptr_t)cursor->runs[i],
                         cpu_min(cursor->items * loop->operands[i].item_bytes, HEAD_BYTES));
    for (uint32_t i = loop->output_count; i < loop->operand_count; i++)
        if (has_bit(gathered, i)) transfer(cursor, i, cursor->runs[i]);
}

/* Streamed tiles are small, so the step from a whole one to the next of its row must be cheap. */
static bool slide(cpu_tile_cursor *cursor)
{
    const cpu_tiles *tiles = cursor->tiles;
    const cpu_loop *loop = tiles->loop;
    const int32_t last = loop->rank - 1;
    if (!tiles->slides || cursor->items != tiles->items || cursor->left == 0 ||
        cursor->step[last] == 0 || cursor->step[last] == tiles->steps[last] - 1)
        return false;
    for (uint32_t i = 0; i < loop->operand_count; i++) {
        const int64_t bytes = tiles->items * loop->operands[i].item_bytes;
        if (has_bit(tiles->streamed, i))
            cpu_moves(loop->device->simd)->stream(cursor->corners[i], cursor->runs[i], bytes);
        else
            cursor->runs[i] += bytes;
        if (bytes > 0) cursor->corners[i] += bytes;
        if (tiles->streamed && i >= loop->output_count)
            cpu_prefetch((uintptr_t)cursor->corners[i] + (uintptr_t)(TILES_AHEAD * bytes), bytes);
    }
    cursor->step[last]++;
    cursor->left--;
    return true;
}

int64_t cpu_tiles_next(cpu_tile_cursor *cursor)
{
    const cpu_tiles *tiles = cursor->tiles;
    const cpu_loop *loop = tiles->loop;
    if (slide(cursor)) return cursor->items;
    for (uint32_t i = 0; cursor->items > 0 && i < loop->output_count; i++)
        if (has_bit(tiles->buffered, i)) transfer(cursor, i, cursor->runs[i]);
    if (cursor->left == 0) {
        finish(cursor);
        return 0;
    }

    int64_t at[GPUMAT_MAX_RANK];
    const bool was_whole = cursor->items == tiles->items;
    advance(cursor, at);
    uint64_t gathered = 0;
    for (uint32_t i = 0; i < loop->operand_count; i++) {
        const cpu_operand *operand = &loop->operands[i];
        if (operand->item_bytes == 0) continue;
        const int64_t offset = offset_of(operand, at, loop->rank);
        if (!operand->data) {
            count_up((int64_t *)cursor->runs[i], offset, cursor->extent, operand->stride_bytes,
                     loop->rank);
            continue;
        }
        /* The tile of a broadcast input may be the one that is already there. */
        const bool is_kept = was_whole && cursor->items == tiles->items &&
                             cursor->corners[i] == operand->data + offset;
        cursor->corners[i] = operand->data + offset;
        if (i == 0) prefetch_output(cursor);
        if (!has_bit(tiles->buffered, i))
            cursor->runs[i] = cursor->corners[i];
        else if (i >= loop->output_count && !is_kept)
            gathered |= UINT64_C(1) << i;
    }
    if (gathered) gather_inputs(cursor, gathered);
    return cursor->items;
}

void cpu_tiles_copy(cpu_tile_cursor *cursor)
{
    const cpu_tiles *tiles = cursor->tiles;
    const cpu_loop *loop = tiles->loop;
    const bool scatters = has_bit(tiles->buffered, 0), gathers = has_bit(tiles->buffered, 1);
    while (cursor->left > 0) {
        int64_t at[GPUMAT_MAX_RANK];
        advance(cursor, at);
        for (uint32_t i = 0; i < 2; i++)
            cursor->corners[i] =
                loop->operands[i].data + offset_of(&loop->operands[i], at, loop->rank);
        prefetch_output(cursor);
        if (gathers) transfer(cursor, 1, scatters ? cursor->runs[0] : cursor->corners[0]);
        if (scatters) transfer(cursor, 0, gathers ? cursor->runs[0] : cursor->corners[1]);
        if (!gathers && !scatters)
            memmove(cursor->corners[0], cursor->corners[1],
                    (size_t)(cursor->items * loop->operands[0].item_bytes));
    }
    finish(cursor);
}
