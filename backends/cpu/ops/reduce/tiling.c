#include "ops/reduce/tiling.h"

#include "arithmetic.h"
#include "common/item.h"
#include "copy/kernels.h"
#include "ops/reduce/scalar.h"
#include "pool.h"
#include "thread.h"

enum {
    FEW = 8,                 /* columns that are too few to fill a vector */
    DIRECT_WIDTH = 2048,     /* of a band that is read where it lies */
    DIRECT_BYTES = 64 << 10, /* of a line that is: a few streams, each on pages of its own */
    LEAST_DEPTH = 8,         /* of a tile across the lines, and */
    MOST_DEPTH = 64,         /* the most, which bounds the rounding error */
    WRAPPED_BYTES = 1024     /* of the short rows that are read as one */
};

/* ---- Cutting ---- */

static int64_t extent_of(const gpumat_fold_descriptor *descriptor, int32_t axis)
{
    return axis < 0 ? 1 : descriptor->extent[axis];
}

static int64_t stride_of(const gpumat_fold_descriptor *descriptor, int operand, int32_t axis)
{
    return axis < 0 ? 1 : descriptor->stride_elems[operand][axis];
}

static const cpu_reduce_kernels *kernels_for(cpu_simd simd, gpumat_dtype dtype,
                                             const gpumat_fold_method *method)
{
    const bool orders = method->join >= GPUMAT_JOIN_MIN;
    switch (dtype) {
    case GPUMAT_I8: return cpu_reduce_i8(simd);
    case GPUMAT_I16: return cpu_reduce_i16(simd);
    case GPUMAT_I32: return cpu_reduce_i32(simd);
    case GPUMAT_I64: return cpu_reduce_i64(simd);
    case GPUMAT_U16: return cpu_reduce_u16(simd);
    case GPUMAT_U32: return cpu_reduce_u32(simd);
    case GPUMAT_U64:
        return orders && method->term == GPUMAT_TERM_PLAIN ? cpu_reduce_u64(simd)
                                                           : cpu_reduce_i64(simd);
    case GPUMAT_F32: return cpu_reduce_f32(simd);
    case GPUMAT_F64: return cpu_reduce_f64(simd);
    case GPUMAT_COMPLEX64: return orders ? &cpu_reduce_complex_order : cpu_reduce_complex64(simd);
    case GPUMAT_COMPLEX128: return orders ? &cpu_reduce_complex_order : cpu_reduce_complex128(simd);
    default: return cpu_reduce_u8(simd);
    }
}

static gpumat_dtype term_dtype_of(const cpu_reduce_job *job, gpumat_op op)
{
    const gpumat_fold_method *method = &job->descriptor.method;
    const gpumat_dtype input = job->descriptor.dtype[GPUMAT_FOLD_INPUT];
    const bool adds_integers = op == GPUMAT_OP_REDUCE && method->join == GPUMAT_JOIN_ADD &&
                               method->term == GPUMAT_TERM_PLAIN &&
                               !gpumat_dtype_is_inexact(method->work_dtype);
    return adds_integers && !job->source ? input : method->work_dtype;
}

static bool has_other(const cpu_tiling *plan)
{
    return plan->method->term >= GPUMAT_TERM_DISTANCE;
}

static bool is_unbuffered(const cpu_tiling *plan)
{
    return cpu_tiling_is_direct(plan, GPUMAT_FOLD_INPUT) &&
           (!has_other(plan) || cpu_tiling_is_direct(plan, GPUMAT_FOLD_OTHER));
}

/* For a tiling that goes across the lines. */
static int64_t choose_wrap(const cpu_tiling *plan)
{
    const gpumat_fold_descriptor *descriptor = &plan->job->descriptor;
    const int64_t wrap = WRAPPED_BYTES / (plan->lines * plan->term_bytes);
    const bool is_dense = is_unbuffered(plan) &&
                          stride_of(descriptor, GPUMAT_FOLD_INPUT, plan->run_axis) == plan->lines &&
                          (!has_other(plan) ||
                           stride_of(descriptor, GPUMAT_FOLD_OTHER, plan->run_axis) == plan->lines);
    return is_dense && !plan->method->finds_index && plan->lines > 1 && wrap >= 4 &&
                   plan->length >= 4 * wrap
               ? wrap
               : 1;
}

static bool goes_along(const cpu_tiling *plan)
{
    const gpumat_fold_descriptor *descriptor = &plan->job->descriptor;
    if (plan->lines < FEW) return plan->length >= plan->lines;
    if (plan->length < 2 * FEW) return false;
    return cpu_abs(stride_of(descriptor, GPUMAT_FOLD_INPUT, plan->run_axis)) <=
           cpu_abs(stride_of(descriptor, GPUMAT_FOLD_INPUT, plan->line_axis));
}

static void shape_tiles(cpu_tiling *plan, gpumat_op op)
{
    const bool is_direct = op == GPUMAT_OP_REDUCE && is_unbuffered(plan);
    if (plan->is_along && is_direct) {
        const int64_t bytes = plan->method->finds_index ? CPU_LONGEST_SEARCH_BYTES : DIRECT_BYTES;
        const int64_t items = cpu_min(bytes / plan->term_bytes, CPU_MOST_TERMS);
        plan->depth = cpu_min(plan->length, items);
        plan->width = cpu_min(plan->lines, items / plan->depth);
    } else if (plan->is_along) {
        /* Lines that are interleaved share their tiles, so that memory is read once. */
        const bool are_apart = cpu_tiling_is_direct(plan, GPUMAT_FOLD_INPUT) || plan->lines >= FEW;
        const int64_t items = has_other(plan) ? CPU_TILE_ITEMS / 4 : CPU_TILE_ITEMS;
        plan->depth = cpu_min(plan->length, items / (are_apart ? 1 : plan->lines) / 128 * 128);
        plan->width = cpu_min(plan->lines, items / plan->depth);
    } else if (op == GPUMAT_OP_SCAN) {
        /* Only bands can be shared among threads. */
        const int64_t share = cpu_round_up(cpu_divide_up(plan->lines, 2 * plan->threads), 64);
        const int64_t least_depth = plan->length < 2 * FEW ? plan->length : 1;
        plan->width = cpu_min(plan->lines, cpu_min(share, CPU_TILE_ITEMS / least_depth));
        plan->depth = cpu_min(plan->length, CPU_TILE_ITEMS / plan->width);
    } else if (is_direct) {
        plan->width = cpu_min(plan->lines, plan->item_bytes < 4 ? CPU_TILE_ITEMS : DIRECT_WIDTH);
        plan->depth = cpu_min(plan->length, MOST_DEPTH * plan->wrap);
    } else {
        const int64_t least_depth = plan->length < 2 * FEW ? plan->length : LEAST_DEPTH;
        plan->width = cpu_min(plan->lines, CPU_TILE_ITEMS / least_depth / 64 * 64);
        const int64_t fitting = CPU_TILE_ITEMS / plan->width;
        plan->depth = plan->length <= cpu_min(fitting, MOST_DEPTH)
                          ? plan->length
                          : cpu_min(fitting / 8 * 8, MOST_DEPTH);
    }
}

cpu_tiling cpu_tiling_plan(const cpu_reduce_job *job, gpumat_op op)
{
    const gpumat_fold_descriptor *descriptor = &job->descriptor;
    const int32_t kept_rank = descriptor->kept_rank;
    const gpumat_fold_method *method = &descriptor->method;
    cpu_tiling plan = {.job = job,
                       .method = method,
                       .joining = *method,
                       .term_dtype = term_dtype_of(job, op),
                       .item_bytes = dtype_bytes(method->work_dtype),
                       .line_axis = kept_rank - 1,
                       .run_axis = descriptor->rank > kept_rank ? descriptor->rank - 1 : -1};
    plan.joining.term = GPUMAT_TERM_PLAIN;
    plan.kernels = kernels_for(job->device->simd, method->work_dtype, &plan.joining);
    plan.term_kernels = kernels_for(job->device->simd, plan.term_dtype, method);
    plan.term_bytes = dtype_bytes(plan.term_dtype);
    double count = 1;
    for (int32_t axis = 0; axis < descriptor->rank; axis++)
        count *= (double)descriptor->extent[axis];
    plan.threads = cpu_threads_for(job->device->threads, count * (double)plan.term_bytes / 48);
    plan.lines = extent_of(descriptor, plan.line_axis);
    plan.length = extent_of(descriptor, plan.run_axis);
    plan.wrap = op == GPUMAT_OP_REDUCE ? choose_wrap(&plan) : 1;
    plan.is_along = plan.wrap == 1 && goes_along(&plan);
    shape_tiles(&plan, op);

    plan.bands = cpu_divide_up(plan.lines, plan.width);
    plan.tiles = cpu_divide_up(plan.length, plan.depth);
    for (int32_t axis = 0; axis < plan.line_axis; axis++) plan.bands *= descriptor->extent[axis];
    for (int32_t axis = kept_rank; axis < plan.run_axis; axis++)
        plan.tiles *= descriptor->extent[axis];
    plan.buffer_bytes = cpu_round_up(
        cpu_min(plan.width * plan.depth, CPU_TILE_ITEMS) * CPU_WIDEST_ITEM_BYTES, CPU_LINE_BYTES);
    return plan;
}

/* Finds a position among the pieces of axes [first, last], of which only the last is cut. Returns
 * the piece's extent. */
static int64_t place(cpu_tile *tile, const int64_t *extent, int32_t first, int32_t last,
                     int64_t piece, int64_t position)
{
    if (last < 0) return 1;
    int64_t outer = first == last ? 0 : position / cpu_divide_up(extent[last], piece);
    if (outer > 0) position -= outer * cpu_divide_up(extent[last], piece);
    tile->at[last] = position * piece;
    for (int32_t axis = last - 1; outer > 0; axis--) {
        tile->at[axis] = outer % extent[axis];
        outer /= extent[axis];
    }
    return cpu_min(piece, extent[last] - tile->at[last]);
}

cpu_tile cpu_tiling_tile(const cpu_tiling *plan, int64_t band, int64_t position)
{
    const int64_t *extent = plan->job->descriptor.extent;
    cpu_tile tile = {.row_axis = plan->is_along ? plan->line_axis : plan->run_axis,
                     .column_axis = plan->is_along ? plan->run_axis : plan->line_axis};
    const int64_t width = place(&tile, extent, 0, plan->line_axis, plan->width, band);
    const int64_t depth =
        place(&tile, extent, plan->line_axis + 1, plan->run_axis, plan->depth, position);
    tile.rows = plan->is_along ? width : depth;
    tile.columns = plan->is_along ? depth : width;
    return tile;
}

/* ---- Moving tiles ---- */

cpu_tile_steps cpu_tiling_steps(const cpu_tiling *plan, int operand, const cpu_tile *tile)
{
    const gpumat_fold_descriptor *descriptor = &plan->job->descriptor;
    cpu_tile_steps steps = {.row = stride_of(descriptor, operand, tile->row_axis),
                            .column = stride_of(descriptor, operand, tile->column_axis)};
    for (int32_t axis = 0; axis < descriptor->rank; axis++)
        steps.first += tile->at[axis] * descriptor->stride_elems[operand][axis];
    return steps;
}

bool cpu_tiling_is_direct(const cpu_tiling *plan, int operand)
{
    const gpumat_fold_descriptor *descriptor = &plan->job->descriptor;
    if (operand == GPUMAT_FOLD_INPUT && plan->job->source) return false;
    return descriptor->dtype[operand] == plan->term_dtype &&
           stride_of(descriptor, operand, plan->is_along ? plan->run_axis : plan->line_axis) == 1;
}

typedef struct matrix {
    char *data;
    cpu_strides strides;
    gpumat_dtype dtype;
} matrix;

static matrix dense(const char *data, const cpu_tile *tile, gpumat_dtype dtype)
{
    const int64_t bytes = dtype_bytes(dtype);
    return (matrix){(char *)data, {tile->columns * bytes, bytes}, dtype};
}

static matrix within(const cpu_tiling *plan, int operand, const cpu_tile *tile)
{
    const gpumat_dtype dtype = plan->job->descriptor.dtype[operand];
    const int64_t bytes = dtype_bytes(dtype);
    const cpu_tile_steps steps = cpu_tiling_steps(plan, operand, tile);
    return (matrix){plan->job->operands[operand] + steps.first * bytes,
                    {steps.row * bytes, steps.column * bytes},
                    dtype};
}

static void move(const cpu_tiling *plan, const cpu_tile *tile, matrix to, matrix from)
{
    const int size = __builtin_ctzll((uint64_t)dtype_bytes(to.dtype));
    cpu_moves(plan->job->device->simd)
        ->move[size](to.data, to.strides, from.data, from.strides, tile->rows, tile->columns);
}

/* Between matrices whose rows are contiguous. */
static void cast(const cpu_tiling *plan, const cpu_tile *tile, matrix to, matrix from)
{
    enum { STRETCH = 512 };
    _Alignas(CPU_LINE_BYTES) uint64_t between[2][STRETCH];
    cpu_row_kernel *stages[CPU_MAX_STAGES];
    const int count = cpu_casts(plan->job->device->simd)->find(from.dtype, to.dtype, stages);
    const bool is_one_row = to.strides.row_bytes == tile->columns * to.strides.column_bytes &&
                            from.strides.row_bytes == tile->columns * from.strides.column_bytes;
    const int64_t rows = is_one_row ? 1 : tile->rows;
    const int64_t columns = is_one_row ? tile->rows * tile->columns : tile->columns;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = 0; at < columns; at += STRETCH) {
            const char *in =
                from.data + row * from.strides.row_bytes + at * from.strides.column_bytes;
            char *last = to.data + row * to.strides.row_bytes + at * to.strides.column_bytes;
            for (int i = 0; i < count; i++) {
                char *out = i == count - 1 ? last : (char *)between[i];
                stages[i](out, in, NULL, cpu_min(STRETCH, columns - at));
                in = out;
            }
        }
}

/* One of the two matrices is dense. */
static void transfer(const cpu_tiling *plan, const cpu_tile *tile, matrix to, matrix from,
                     char *spare)
{
    if (to.dtype == from.dtype) {
        move(plan, tile, to, from);
    } else if (from.strides.column_bytes != dtype_bytes(from.dtype)) {
        move(plan, tile, dense(spare, tile, from.dtype), from);
        cast(plan, tile, to, dense(spare, tile, from.dtype));
    } else if (to.strides.column_bytes != dtype_bytes(to.dtype)) {
        cast(plan, tile, dense(spare, tile, to.dtype), from);
        move(plan, tile, to, dense(spare, tile, to.dtype));
    } else {
        cast(plan, tile, to, from);
    }
}

cpu_block cpu_tiling_load(const cpu_tiling *plan, int operand, const cpu_tile *tile, char *buffer,
                          char *spare)
{
    matrix loaded = within(plan, operand, tile);
    if (!cpu_tiling_is_direct(plan, operand)) {
        const matrix from = loaded;
        loaded = dense(buffer, tile, plan->term_dtype);
        transfer(plan, tile, loaded, from, spare);
    }
    return (cpu_block){loaded.data, loaded.strides.row_bytes, tile->rows, tile->columns};
}

void cpu_tiling_load_inputs(const cpu_tiling *plan, const cpu_tile_buffers *buffers,
                            const cpu_tile *tile, cpu_block *out_x, cpu_block *out_y)
{
    const cpu_reduce_job *job = plan->job;
    *out_x =
        (cpu_block){buffers->input, tile->columns * plan->term_bytes, tile->rows, tile->columns};
    if (job->source)
        job->source(job->context, tile, buffers->input, buffers->worker);
    else
        *out_x = cpu_tiling_load(plan, GPUMAT_FOLD_INPUT, tile, buffers->input, buffers->spare);
    *out_y = !has_other(plan)
                 ? *out_x
                 : cpu_tiling_load(plan, GPUMAT_FOLD_OTHER, tile, buffers->other, buffers->spare);
}

void cpu_tiling_store(const cpu_tiling *plan, const cpu_tile *tile, const char *values,
                      gpumat_dtype dtype, char *spare)
{
    transfer(plan, tile, within(plan, GPUMAT_FOLD_OUTPUT, tile), dense(values, tile, dtype), spare);
}

void cpu_tiling_join(const cpu_tiling *plan, char *out, const char *a, const char *b, int64_t count)
{
    const cpu_block pair = {a, (intptr_t)b - (intptr_t)a, 2, count};
    plan->kernels->reduce_columns(out, &pair, &pair, &plan->joining);
}

/* ---- What the routes share ---- */

gpumat_status cpu_reduce_check(const gpumat_fold_descriptor *descriptor, gpumat_error *error)
{
    if (!gpumat_descriptor_is_known(descriptor, sizeof *descriptor) ||
        !gpumat_dtype_is_number(descriptor->dtype[GPUMAT_FOLD_OUTPUT]) ||
        !gpumat_dtype_is_number(descriptor->dtype[GPUMAT_FOLD_INPUT]) ||
        (descriptor->dtype[GPUMAT_FOLD_OTHER] &&
         !gpumat_dtype_is_number(descriptor->dtype[GPUMAT_FOLD_OTHER])) ||
        descriptor->method.join > GPUMAT_JOIN_MAX ||
        descriptor->method.term > GPUMAT_TERM_PRODUCT ||
        (descriptor->method.finds_index && descriptor->method.term != GPUMAT_TERM_PLAIN))
        return gpumat_error_set(
            error, GPUMAT_UNSUPPORTED,
            "the operation has a type or method that is newer than this plugin");
    return GPUMAT_OK;
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    const cpu_fold_route *fold = state;
    cpu_reduce_job job = {.device = device,
                          .descriptor = *(const gpumat_fold_descriptor *)call->descriptor,
                          .workspace = cpu_pointer(call->workspace)};
    for (uint32_t i = 0; i < call->operand_count && i <= GPUMAT_FOLD_OTHER; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    return cpu_stream_submit(stream, fold->work, &job, sizeof job, error);
}

gpumat_status cpu_fold_plan(const cpu_fold_route *fold, const cpu_device *device,
                            const gpumat_fold_descriptor *descriptor, gpumat_route *route,
                            gpumat_error *error)
{
    const gpumat_status status = cpu_reduce_check(descriptor, error);
    if (status != GPUMAT_OK) return status;
    route->name = "simd";
    route->workspace_bytes =
        fold->workspace_bytes(&(cpu_reduce_job){.device = device, .descriptor = *descriptor});
    route->state = (void *)fold;
    route->run = run;
    return GPUMAT_OK;
}
