#include "ops/matmul/panels.h"

#include "array/blocks.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "kernel/binding.h"

#include <gpumat/transfer.h>

#include <stdlib.h>
#include <string.h>

enum { COLUMNS = GPUMAT_PANEL_COLUMNS, SLAB_BYTES = 1 << 19 };

gpumat_shape panels_shape(gpumat_block_format format, int64_t k, int64_t n)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(format);
    return GPUMAT_SHAPE(divide_up(n, COLUMNS),
                        k / traits->elements * gpumat_panel_layout_of(traits).block_bytes);
}

/* The panels, in elements of any unsigned type. */
static gpumat_array view_as(gpumat_dtype dtype, const gpumat_array *start, gpumat_shape shape)
{
    const size_t item_bytes = gpumat_dtype_bytes(dtype);
    shape.extent[1] /= (int64_t)item_bytes;
    return (gpumat_array){.runtime = start->runtime,
                          .storage = start->storage,
                          .offset_bytes = start->offset_bytes,
                          .dtype = dtype,
                          .item_bytes = item_bytes,
                          .shape = shape,
                          .stride = {shape.extent[1], 1}};
}

static gpumat_shape shape_of(const gpumat_packed *packed)
{
    return panels_shape(packed->format, packed->b.shape.extent[0], packed->b.shape.extent[1]);
}

/* ---- From a file's blocks ---- */

/* `lines` is where the column's four bytes of the first line go. */
static void place_codes(int32_t bits, const uint8_t codes[BLOCK_RUN], uint8_t *lines)
{
    uint32_t quads[8], words[8] = {0};
    memcpy(quads, codes, sizeof quads);
    for (int q = 0; q < 8; q++) {
        if (bits == 8)
            words[q] = quads[q];
        else
            words[q % 4] |= (quads[q] & 0x0f0f0f0fU) << q / 4 * 4;
        if (bits == 5) words[4] |= (quads[q] >> 4 & 0x01010101U) << q;
        if (bits == 6) words[4 + q / 4] |= (quads[q] >> 4 & 0x03030303U) << q % 4 * 2;
    }
    for (ptrdiff_t line = 0; line < bits; line++)
        memcpy(lines + line * GPUMAT_PANEL_LINE_BYTES, &words[line], sizeof *words);
}

static void place_block(const gpumat_block_traits *traits, const decoded_block *block,
                        ptrdiff_t column, uint8_t *to)
{
    const gpumat_panel_layout layout = gpumat_panel_layout_of(traits);
    memcpy(to + 2 * column, &block->scale, 2);
    if (traits->has_minimum) memcpy(to + GPUMAT_PANEL_PAIR_BYTES + 2 * column, &block->minimum, 2);
    to += layout.scales_bytes;
    for (int run = 0; run < layout.block_runs; run++, to += layout.run_bytes) {
        for (ptrdiff_t which = 0; layout.factors_bytes > 0 && which < 2; which++)
            to[which * COLUMNS + column] = (uint8_t)block->factors[run][which];
        place_codes(traits->bits, block->codes[run], to + layout.factors_bytes + 4 * column);
    }
}

/* Each of the file's rows becomes a column. */
static void place_rows(const gpumat_block_traits *traits, const uint8_t *from, int64_t rows,
                       int64_t row_blocks, uint8_t *panels)
{
    const int64_t block_bytes = gpumat_panel_layout_of(traits).block_bytes;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < row_blocks; i++, from += traits->bytes) {
            decoded_block block;
            block_decode(traits, from, &block);
            place_block(traits, &block, row % COLUMNS,
                        panels + (row / COLUMNS * row_blocks + i) * block_bytes);
        }
}

gpumat_status panels_upload(gpumat_stream *stream, const gpumat_packed *packed,
                            const host_blocks *blocks)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(packed->format);
    const int64_t n = packed->b.shape.extent[1];
    const int64_t row_blocks = packed->b.shape.extent[0] / traits->elements;
    const int64_t row_bytes = row_blocks * traits->bytes, panel_bytes = shape_of(packed).extent[1];
    const int64_t slab_panels = min_i64(divide_up(SLAB_BYTES, panel_bytes), divide_up(n, COLUMNS));
    uint8_t *slab = malloc((size_t)(slab_panels * panel_bytes));
    if (!slab) return fail_with(GPUMAT_NO_MEMORY, "pack: no host memory to rearrange the blocks");

    gpumat_status status = GPUMAT_OK;
    for (int64_t first = 0; first < n && status == GPUMAT_OK; first += slab_panels * COLUMNS) {
        const int64_t rows = min_i64(slab_panels * COLUMNS, n - first);
        const uint8_t *from = (const uint8_t *)blocks->data + first * row_bytes;
        if (rows % COLUMNS != 0)
            memset(slab + rows / COLUMNS * panel_bytes, 0, (size_t)panel_bytes);
        place_rows(traits, from, rows, row_blocks, slab);
        if (blocks->release) blocks->release(blocks->context, from, (size_t)(rows * row_bytes));

        gpumat_array to =
            view_as(GPUMAT_U8, packed->memory, GPUMAT_SHAPE(divide_up(rows, COLUMNS), panel_bytes));
        to.offset_bytes += (uint64_t)(first / COLUMNS * panel_bytes);
        status = gpumat_upload(stream, slab, (size_t)gpumat_array_count(&to), NULL, &to);
    }
    free(slab);
    return status;
}

/* ---- Kernels ---- */

gpumat_arg panels_as_argument(panels_argument *room, const gpumat_array *start,
                              gpumat_block_format format, int64_t k, int64_t n)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(format);
    const gpumat_panel_layout layout = gpumat_panel_layout_of(traits);
    const int32_t numbers[GPUMAT_LENGTH(room->format)] = {
        traits->bits,
        traits->zero,
        __builtin_ctz((unsigned)layout.block_runs),
        layout.scales_bytes / 4,
        layout.factors_bytes / 4,
        layout.run_bytes / 4,
        layout.block_bytes / 4};
    for (size_t i = 0; i < GPUMAT_LENGTH(numbers); i++)
        room->format[i] = gpumat_arg_i32(numbers[i]);
    room->words = view_as(GPUMAT_U32, start, panels_shape(format, k, n));
    room->members[0] = gpumat_arg_array(&room->words);
    room->members[1] = gpumat_arg_struct((gpumat_args){room->format, GPUMAT_LENGTH(numbers)});
    return gpumat_arg_struct((gpumat_args){room->members, GPUMAT_LENGTH(room->members)});
}

static gpumat_arg argument_for(panels_argument *room, const gpumat_packed *packed)
{
    return panels_as_argument(room, packed->memory, packed->format, packed->b.shape.extent[0],
                              packed->b.shape.extent[1]);
}

gpumat_status panels_quantise(gpumat_stream *stream, const gpumat_packed *packed,
                              const gpumat_array *b)
{
    panels_argument room;
    (void)argument_for(&room, packed);
    const gpumat_array out = view_as(GPUMAT_U16, packed->memory, shape_of(packed));
    const gpumat_shape extent =
        GPUMAT_SHAPE(b->shape.extent[0] / GPUMAT_RUN_ELEMENTS, out.shape.extent[0] * COLUMNS);
    return builtin_launch(stream, "ops/matmul/block_rows.gk", "quantise", extent,
                          GPUMAT_ARGS(b, room.members[1], &out));
}

gpumat_status panels_gather(gpumat_stream *stream, const gpumat_packed *packed,
                            const gpumat_array *indices, const gpumat_array *rows)
{
    const bool takes_columns = packed->summed_axis == 1, is_long = indices->dtype == GPUMAT_I64;
    gpumat_array none =
        view_as(is_long ? GPUMAT_I32 : GPUMAT_I64, packed->memory, GPUMAT_SHAPE(0, 0));
    none.shape.rank = 1;
    panels_argument room;
    return builtin_launch(stream, "ops/matmul/block_rows.gk", "gather", rows->shape,
                          GPUMAT_ARGS(argument_for(&room, packed), takes_columns,
                                      packed->b.shape.extent[takes_columns],
                                      is_long ? &none : indices, is_long ? indices : &none, rows,
                                      GPUMAT_STRUCT(fault_record_arg(), packed->fault_subject)));
}
