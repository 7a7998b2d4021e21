/* Constant factors, in panels of blocks, in the plugin's layout, or else in the portable one. */
#include "ops/matmul/packed.h"

#include "array/axes.h"
#include "array/blocks.h"
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/matmul/panels.h"
#include "ops/matmul/portable.h"
#include "runtime/fault.h"
#include "runtime/route.h"

#include <gpumat/elementwise.h>

#include <inttypes.h>
#include <stdlib.h>

/* Turns the matrix as the user has it into b(k, n), or back. */
static gpumat_array oriented(const gpumat_packed *packed, const gpumat_array *matrix)
{
    gpumat_array view = *matrix;
    if (packed->summed_axis == 1) axes_move(&view, 0, 1);
    return view;
}

static gpumat_matmul_pack_descriptor describe_packing(const gpumat_array *b)
{
    return (gpumat_matmul_pack_descriptor){.size_bytes = sizeof(gpumat_matmul_pack_descriptor),
                                           .dtype = b->dtype,
                                           .k = b->shape.extent[0],
                                           .n = b->shape.extent[1],
                                           .row_elems = b->stride[0],
                                           .column_elems = b->stride[1]};
}

/* For a step that only the plugin can do, since the layout is its own. */
static gpumat_status run_route(gpumat_stream *stream, gpumat_op op, const stream_command *command)
{
    bool taken;
    GPUMAT_TRY(route_try(stream, op, command, &taken));
    if (taken) return GPUMAT_OK;
    return fail_with(GPUMAT_UNSUPPORTED, "%s: the backend declined it for a layout of its own",
                     command->name);
}

/* ---- Making and filling ---- */

static gpumat_status pack_natively(gpumat_stream *stream, const gpumat_packed *packed,
                                   const gpumat_array *b)
{
    const gpumat_matmul_pack_descriptor descriptor = describe_packing(b);
    const stream_command *command = ROUTE_COMMAND(
        "pack", descriptor, array_operand(packed->memory, true), array_operand(b, false));
    return run_route(stream, GPUMAT_OP_MATMUL_PACK, command);
}

static gpumat_status fill(gpumat_stream *stream, gpumat_packed *packed, const gpumat_array *matrix)
{
    const gpumat_array b = oriented(packed, matrix);
    if (!packed_is_opaque(packed)) return gpumat_cast(stream, &b, &packed->b);
    if (b.dtype == packed->b.dtype)
        return packed->format ? panels_quantise(stream, packed, &b)
                              : pack_natively(stream, packed, &b);

    workspace_arena arena = {.stream = stream, .operation = "pack"};
    gpumat_array converted;
    GPUMAT_TRY(arena_array(&arena, packed->b.dtype, matrix->shape, &converted));
    gpumat_status status = gpumat_cast(stream, matrix, &converted);
    if (status == GPUMAT_OK) status = fill(stream, packed, &converted);
    return arena_release(&arena, status);
}

/* Asks the plugin for a layout. The portable one has each column of b in a run of its own, aligned
 * to 16 bytes, which suits matrix-vector kernels and vendors' libraries alike. */
static gpumat_status lay_out(gpumat_runtime *runtime, gpumat_packed *packed, int64_t *out_bytes)
{
    gpumat_array *b = &packed->b;
    if (packed_blocks(packed)) {
        b->stride[0] = b->stride[1] = 0;
        return shape_check("pack",
                           panels_shape(packed->format, b->shape.extent[0], b->shape.extent[1]), 1,
                           out_bytes);
    }
    if (gpumat_array_count(b) > 0) {
        const gpumat_matmul_pack_descriptor descriptor = describe_packing(b);
        planned_route planned;
        GPUMAT_TRY(route_plan(runtime, GPUMAT_OP_MATMUL_PACK, "pack", &descriptor, &planned));
        packed->is_native = planned.is_taken;
        *out_bytes = (int64_t)planned.route.result_bytes;
        route_release(&planned);
    }
    b->stride[0] = b->stride[1] = 0;
    if (packed->is_native) return GPUMAT_OK;

    const int64_t step = 16 / (int64_t)b->item_bytes;
    b->stride[0] = 1;
    b->stride[1] = divide_up(b->shape.extent[0], step) * step;
    return shape_check("pack", GPUMAT_SHAPE(b->stride[1], b->shape.extent[1]), b->item_bytes,
                       out_bytes);
}

static gpumat_status reserve(gpumat_stream *stream, gpumat_packed *packed, gpumat_dtype dtype,
                             gpumat_shape shape)
{
    const int32_t axis = packed->summed_axis;
    int64_t bytes = 0;
    GPUMAT_TRY(layout_dense("pack", dtype, 0, GPUMAT_SHAPE(shape.extent[axis], shape.extent[!axis]),
                            &packed->b));
    GPUMAT_TRY(lay_out(stream->runtime, packed, &bytes));
    GPUMAT_TRY(fault_subject_add(stream->runtime, "packed gather", &packed->fault_subject));
    GPUMAT_TRY(gpumat_array_create(stream, GPUMAT_U8, GPUMAT_SHAPE(bytes), &packed->memory));
    packed->b.runtime = stream->runtime;
    packed->b.storage = packed->memory->storage;
    return GPUMAT_OK;
}

/* Makes the handle, and fills it from the matrix if there is one and otherwise from the blocks. */
static gpumat_status build(gpumat_stream *stream, gpumat_packed_options chosen, gpumat_shape shape,
                           const gpumat_array *matrix, const host_blocks *blocks,
                           gpumat_packed **out_packed)
{
    gpumat_packed *packed = calloc(1, sizeof *packed);
    if (!packed) return fail_with(GPUMAT_NO_MEMORY, "pack: no host memory for the handle");
    packed->references = 1;
    packed->summed_axis = chosen.summed_axis;
    packed->format = chosen.format;
    gpumat_status status = reserve(stream, packed, chosen.dtype, shape);
    if (status == GPUMAT_OK && matrix)
        status = fill(stream, packed, matrix);
    else if (status == GPUMAT_OK && packed_blocks(packed))
        status = panels_upload(stream, packed, blocks);
    if (status == GPUMAT_OK)
        *out_packed = packed;
    else
        gpumat_packed_destroy(packed);
    return status;
}

static gpumat_status check_blocks(gpumat_block_format format, int64_t summed_extent,
                                  const gpumat_block_traits **out_traits)
{
    enum { LONGEST_SUM = 1 << 27 }; /* so that kernels can count a panel's words in an int */
    GPUMAT_TRY(block_format_check("pack", format, out_traits));
    const gpumat_block_traits *traits = *out_traits;
    if (summed_extent % traits->elements == 0 && summed_extent <= LONGEST_SUM) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "pack: the summed axis has %" PRId64
                     " elements, but for %s must have a multiple of %d, up to %d",
                     summed_extent, traits->name, traits->elements, LONGEST_SUM);
}

static gpumat_status check_quantising(gpumat_block_format format, const gpumat_array *matrix,
                                      int32_t summed_axis)
{
    const gpumat_block_traits *traits;
    GPUMAT_TRY(check_blocks(format, matrix->shape.extent[summed_axis], &traits));
    if (gpumat_dtype_is_complex(matrix->dtype))
        return fail_with(GPUMAT_INVALID, "pack: %s holds real numbers, but the matrix is %s",
                         traits->name, gpumat_dtype_name(matrix->dtype));
    if (format == GPUMAT_Q8_0 || format == GPUMAT_Q4_0) return GPUMAT_OK;
    return fail_with(GPUMAT_UNSUPPORTED,
                     "pack: floats can be quantised to Q8_0 or Q4_0, but not to %s", traits->name);
}

static gpumat_status check_matrix(const gpumat_stream *stream, const gpumat_array *matrix)
{
    GPUMAT_TRY(stream_check(stream, "pack"));
    GPUMAT_TRY(array_check_input(stream, matrix, "pack", "the matrix"));
    if (matrix->shape.rank == 2) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "pack: the matrix must have two axes, but is %s",
                     describe_shape(matrix->shape).text);
}

gpumat_status gpumat_packed_create(gpumat_stream *stream, const gpumat_array *matrix,
                                   const gpumat_packed_options *options, gpumat_packed **out_packed)
{
    GPUMAT_REQUIRE_OUT("pack", out_packed);
    GPUMAT_TRY(check_matrix(stream, matrix));
    gpumat_packed_options chosen;
    GPUMAT_TRY(options_read("pack", options, &chosen, sizeof chosen));
    GPUMAT_TRY(axis_resolve("pack", 2, chosen.summed_axis, &chosen.summed_axis));
    if (!chosen.dtype) chosen.dtype = chosen.format ? GPUMAT_F32 : matrix->dtype;
    if (!gpumat_dtype_is_inexact(chosen.dtype))
        return fail_with(GPUMAT_INVALID, "pack: the type must be floating-point or complex, not %s",
                         gpumat_dtype_name(chosen.dtype));
    if (chosen.format && chosen.dtype != GPUMAT_F32)
        return fail_with(GPUMAT_INVALID, "pack: with a block format the type is f32, not %s",
                         gpumat_dtype_name(chosen.dtype));
    if (chosen.format) GPUMAT_TRY(check_quantising(chosen.format, matrix, chosen.summed_axis));
    GPUMAT_TRY(runtime_check_dtype(stream->runtime, chosen.dtype, "pack"));
    return build(stream, chosen, matrix->shape, matrix, NULL, out_packed);
}

gpumat_status packed_from_blocks(gpumat_stream *stream, gpumat_block_format format,
                                 gpumat_shape shape, const host_blocks *blocks,
                                 gpumat_packed **out_packed)
{
    GPUMAT_REQUIRE_OUT("pack", out_packed);
    GPUMAT_TRY(stream_check_live(stream, "pack"));
    int64_t count;
    GPUMAT_TRY(shape_check("pack", shape, 1, &count));
    if (shape.rank != 2)
        return fail_with(GPUMAT_INVALID, "pack: the matrix must have two axes, but is %s",
                         describe_shape(shape).text);
    const gpumat_block_traits *traits;
    GPUMAT_TRY(check_blocks(format, shape.extent[1], &traits));
    const uint64_t bytes = (uint64_t)(count / traits->elements) * (uint64_t)traits->bytes;
    if (blocks->bytes != bytes)
        return fail_with(GPUMAT_INVALID, "pack: %s of %s is %" PRIu64 " bytes, not %zu",
                         describe_shape(shape).text, traits->name, bytes, blocks->bytes);
    if (bytes > 0 && !blocks->data) return fail_with(GPUMAT_INVALID, "pack: blocks is NULL");
    const gpumat_packed_options chosen = {.summed_axis = 1, .dtype = GPUMAT_F32, .format = format};
    return build(stream, chosen, shape, NULL, blocks, out_packed);
}

gpumat_status gpumat_packed_from_blocks(gpumat_stream *stream, gpumat_block_format format,
                                        gpumat_shape shape, const void *blocks, size_t blocks_bytes,
                                        gpumat_packed **out_packed)
{
    const host_blocks given = {.data = blocks, .bytes = blocks_bytes};
    return packed_from_blocks(stream, format, shape, &given, out_packed);
}

gpumat_status gpumat_packed_update(gpumat_stream *stream, const gpumat_array *matrix,
                                   gpumat_packed *packed)
{
    GPUMAT_TRY(check_matrix(stream, matrix));
    GPUMAT_REQUIRE("pack", packed);
    GPUMAT_TRY(array_check_input(stream, packed->memory, "pack", "the packed matrix"));
    const gpumat_array old = oriented(packed, &packed->b);
    GPUMAT_TRY(operands_check_shapes("pack", "the packed matrix", &old, "the new one", matrix));
    if (packed->format) GPUMAT_TRY(check_quantising(packed->format, matrix, packed->summed_axis));
    return fill(stream, packed, matrix);
}

void packed_retain(gpumat_packed *packed)
{
    atomic_fetch_add_explicit(&packed->references, 1, memory_order_relaxed);
}

void gpumat_packed_destroy(gpumat_packed *packed)
{
    if (!packed || atomic_fetch_sub(&packed->references, 1) > 1) return;
    gpumat_array_destroy(packed->memory);
    free(packed);
}

gpumat_shape gpumat_packed_shape(const gpumat_packed *packed)
{
    return packed ? oriented(packed, &packed->b).shape : gpumat_array_shape(NULL);
}

gpumat_dtype gpumat_packed_dtype(const gpumat_packed *packed)
{
    return gpumat_array_dtype(packed ? &packed->b : NULL);
}

gpumat_block_format gpumat_packed_format(const gpumat_packed *packed)
{
    return packed ? packed->format : GPUMAT_NO_BLOCKS;
}

uint64_t gpumat_packed_bytes(const gpumat_packed *packed)
{
    return packed ? (uint64_t)gpumat_array_count(packed->memory) : 0;
}

/* ---- Gathering ---- */

static gpumat_status gather(gpumat_stream *stream, const gpumat_packed *packed,
                            const gpumat_array *indices, const gpumat_array *rows)
{
    if (packed_blocks(packed)) return panels_gather(stream, packed, indices, rows);
    if (!packed->is_native) {
        const gpumat_array matrix = oriented(packed, &packed->b);
        return matmul_kernel_gather(stream, &matrix, indices, rows, packed->fault_subject);
    }
    const gpumat_matmul_gather_descriptor descriptor = {.size_bytes = sizeof descriptor,
                                                        .dtype = packed->b.dtype,
                                                        .out_dtype = rows->dtype,
                                                        .index_dtype = indices->dtype,
                                                        .fault_subject = packed->fault_subject,
                                                        .takes_columns = packed->summed_axis == 1,
                                                        .k = packed->b.shape.extent[0],
                                                        .n = packed->b.shape.extent[1],
                                                        .count = rows->shape.extent[0],
                                                        .index_elems = indices->stride[0],
                                                        .out_row_elems = rows->stride[0],
                                                        .out_column_elems = rows->stride[1]};
    const stream_command *command = ROUTE_COMMAND(
        "packed gather", descriptor, array_operand(rows, true),
        array_operand(packed->memory, false), array_operand(indices, false), fault_operand());
    return run_route(stream, GPUMAT_OP_MATMUL_GATHER, command);
}

static gpumat_status check_gather(const gpumat_packed *packed, const gpumat_array *indices,
                                  const gpumat_array *rows)
{
    if (indices->shape.rank != 1 || (indices->dtype != GPUMAT_I32 && indices->dtype != GPUMAT_I64))
        return fail_with(GPUMAT_INVALID,
                         "packed gather: indices must be i32 or i64, with one axis, but are %s %s",
                         gpumat_dtype_name(indices->dtype), describe_shape(indices->shape).text);
    const gpumat_dtype dtype = packed->b.dtype;
    const gpumat_shape wanted =
        GPUMAT_SHAPE(indices->shape.extent[0], gpumat_packed_shape(packed).extent[1]);
    if (gpumat_shape_equal(rows->shape, wanted) &&
        (rows->dtype == dtype || rows->dtype == matmul_sum_dtype(dtype)))
        return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "packed gather: rows must be %s%s %s, but are %s %s",
                     gpumat_dtype_name(dtype), matmul_is_narrow(dtype) ? " or f32" : "",
                     describe_shape(wanted).text, gpumat_dtype_name(rows->dtype),
                     describe_shape(rows->shape).text);
}

gpumat_status gpumat_packed_gather(gpumat_stream *stream, const gpumat_packed *packed,
                                   const gpumat_array *indices, gpumat_array *rows)
{
    const char *operation = "packed gather";
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_REQUIRE(operation, packed);
    GPUMAT_TRY(array_check_input(stream, packed->memory, operation, "the packed matrix"));
    GPUMAT_TRY(array_check_input(stream, indices, operation, "indices"));
    GPUMAT_TRY(array_check_output(stream, rows, operation, "rows"));
    GPUMAT_TRY(check_gather(packed, indices, rows));
    if (gpumat_array_count(rows) == 0) return GPUMAT_OK;
    if (gpumat_array_overlap(rows, indices) == GPUMAT_APART)
        return gather(stream, packed, indices, rows);

    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, rows, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, gather(stream, packed, indices, &scratch), &scratch, rows);
}
