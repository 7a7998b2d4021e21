#include "ops/matmul/portable.h"

#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "kernel/binding.h"
#include "ops/matmul/panels.h"

enum { SPLIT_UNIT = 64, MOST_ROW_BITS = 3 }; /* as in share.gk */

/* ---- Arguments ---- */

/* A `source` or the `target` of elements.gk, which points into itself. */
typedef struct operand {
    gpumat_array used, unused;
    gpumat_arg members[3];
} operand;

static gpumat_array retyped(gpumat_array view, gpumat_dtype dtype)
{
    view.dtype = dtype;
    view.item_bytes = gpumat_dtype_bytes(dtype);
    return view;
}

/* It borrows another view's storage, and is aligned for any type. */
static gpumat_array empty_view(const gpumat_array *other, gpumat_dtype dtype, int32_t rank)
{
    const gpumat_array view = {.runtime = other->runtime,
                               .storage = other->storage,
                               .offset_bytes =
                                   other->offset_bytes + (0 - array_address(other)) % 16,
                               .shape = {.rank = rank}};
    return retyped(view, dtype);
}

static gpumat_arg as_operand(operand *x, matmul_kind of, const gpumat_array *view,
                             bool is_conjugated)
{
    const bool is_narrow = matmul_is_narrow(view->dtype);
    const bool is_bf16 = view->dtype == GPUMAT_BF16;
    x->used = is_narrow ? retyped(*view, GPUMAT_U16) : *view;
    size_t count = 0;
    if (of == MATMUL_MIXED) {
        x->unused = empty_view(view, is_narrow ? GPUMAT_F32 : GPUMAT_U16, 3);
        x->members[count++] = gpumat_arg_array(is_narrow ? &x->unused : &x->used);
        x->members[count++] = gpumat_arg_array(is_narrow ? &x->used : &x->unused);
        x->members[count++] = gpumat_arg_bool(is_bf16);
    } else {
        x->members[count++] = gpumat_arg_array(&x->used);
        if (of >= MATMUL_COMPLEX64) x->members[count++] = gpumat_arg_bool(is_conjugated);
    }
    return gpumat_arg_struct((gpumat_args){x->members, count});
}

/* ---- Multiplying ---- */

typedef struct launch {
    gpumat_stream *stream;
    const matmul_choice *choice;
    const gpumat_matmul_descriptor *p;
    const matmul_arrays *arrays;
    const gpumat_arg *alpha, *beta;
    device_storage *workspace;
    int64_t outer; /* the position along the descriptor's first batch axis */
} launch;

static gpumat_array view_of(const launch *l, gpumat_matmul_operand which)
{
    const gpumat_matmul_descriptor *p = l->p;
    const gpumat_matmul_matrix *matrix = matmul_matrix_at(p, which);
    if (!matrix->dtype) return empty_view(l->arrays->of[GPUMAT_MATMUL_D], p->d.dtype, 3);
    gpumat_array view = *l->arrays->of[which];
    view.offset_bytes += (uint64_t)(l->outer * matrix->batch_elems[0]) * view.item_bytes;
    view.shape = (gpumat_shape){3,
                                {p->batch[1], which == GPUMAT_MATMUL_B ? p->k : p->m,
                                 which == GPUMAT_MATMUL_A ? p->k : p->n}};
    view.stride[0] = matrix->batch_elems[1];
    view.stride[1] = matrix->row_elems;
    view.stride[2] = matrix->column_elems;
    return view;
}

/* The `epilogue` of elements.gk, which points into itself. */
typedef struct epilogue {
    operand operands[4];
    gpumat_arg members[7];
} epilogue;

/* The product's own; or given `parts`, one that only writes the sums there. */
static gpumat_arg as_epilogue(epilogue *e, const launch *l, const gpumat_array *parts)
{
    static const gpumat_matmul_operand order[] = {GPUMAT_MATMUL_D, GPUMAT_MATMUL_C,
                                                  GPUMAT_MATMUL_BIAS, GPUMAT_MATMUL_RESIDUAL};
    size_t count = 0;
    for (; count < GPUMAT_LENGTH(order); count++) {
        const gpumat_array view = !parts       ? view_of(l, order[count])
                                  : count == 0 ? *parts
                                               : empty_view(parts, parts->dtype, 3);
        e->members[count] = as_operand(&e->operands[count], l->choice->kernel->kind, &view, false);
    }
    e->members[count++] = parts ? gpumat_arg_i32(1) : *l->alpha;
    e->members[count++] = parts ? gpumat_arg_i32(0) : *l->beta;
    e->members[count++] = gpumat_arg_i32(parts ? 0 : (int32_t)l->p->activation);
    return gpumat_arg_struct((gpumat_args){e->members, count});
}

/* The kernels walk each view along its last axis, so a factor is given the way round that it lies
 * in memory. */
static gpumat_arg as_factor(operand *x, const launch *l, gpumat_matmul_operand which,
                            bool is_transposed)
{
    const matmul_kernel *kernel = l->choice->kernel;
    x->used = view_of(l, which);
    if (is_transposed) axes_move(&x->used, 1, 2);
    if (kernel->form == MATMUL_TENSOR) return gpumat_arg_array(&x->used);
    return as_operand(x, kernel->kind, &x->used, matmul_matrix_at(l->p, which)->is_conjugated);
}

/* As many as leave at most a quarter of the groups with no row. */
static int32_t row_bits_for(int64_t rows)
{
    int32_t bits = MOST_ROW_BITS;
    while (3 * (divide_up(rows, 1 << bits) << bits) > 4 * rows) bits--;
    return bits;
}

static gpumat_status launch_sums(const launch *l, const gpumat_array *parts)
{
    const gpumat_matmul_descriptor *p = l->p;
    const matmul_choice *choice = l->choice;
    const matmul_kernel *kernel = choice->kernel;
    const matmul_step step = matmul_choice_step(choice);
    const int64_t rows = divide_up(p->m, step.rows), stride = max_i64(step.depth, SPLIT_UNIT);
    const int64_t units = divide_up(p->k, stride << choice->split_bits) * (stride / SPLIT_UNIT);
    const int32_t row_bits = row_bits_for(rows);
    const gpumat_shape groups =
        GPUMAT_SHAPE(p->batch[1] << choice->split_bits, divide_up(rows, 1 << row_bits),
                     divide_up(p->n, step.columns) << row_bits);
    const gpumat_arg how = GPUMAT_STRUCT(p->k, units, choice->split_bits, row_bits);

    const bool is_vector = kernel->form == MATMUL_VECTOR;
    const bool a_is_depth_last = is_vector || !matmul_is_column_major(&p->a);
    const bool b_is_depth_last = is_vector ? choice->team_bits > 0 : matmul_is_column_major(&p->b);
    operand factors[2];
    epilogue room;
    const gpumat_arg a = as_factor(&factors[0], l, GPUMAT_MATMUL_A, !a_is_depth_last);
    const gpumat_arg b = as_factor(&factors[1], l, GPUMAT_MATMUL_B, b_is_depth_last);
    const gpumat_arg e = as_epilogue(&room, l, parts);
    if (!is_vector)
        return builtin_launch(l->stream, kernel->instance,
                              kernel->form == MATMUL_TENSOR ? "tensor" : "tiled", groups,
                              GPUMAT_ARGS(GPUMAT_STRUCT(a, a_is_depth_last),
                                          GPUMAT_STRUCT(b, b_is_depth_last), how, e));
    if (b_is_depth_last)
        return builtin_launch(l->stream, kernel->instance, "dots", groups,
                              GPUMAT_ARGS(a, b, how, e, choice->team_bits));
    return builtin_launch(l->stream, kernel->instance, "bands", groups, GPUMAT_ARGS(a, b, how, e));
}

/* A narrow product has fewer columns in a group, so as to keep 128 groups. */
static gpumat_status launch_blocks(const launch *l)
{
    const gpumat_matmul_descriptor *p = l->p;
    const matmul_kernel *kernel = l->choice->kernel;
    const int64_t most_quads = kernel->columns / 4;
    const int64_t quads =
        kernel->rows > 1 ? most_quads : min_i64(max_i64(p->n / 512, 1), most_quads);
    operand a;
    panels_argument b;
    epilogue room;
    return builtin_launch(
        l->stream, kernel->instance, "multiply",
        GPUMAT_SHAPE(p->batch[1], divide_up(p->m, kernel->rows), divide_up(p->n, 4 * quads)),
        GPUMAT_ARGS(as_factor(&a, l, GPUMAT_MATMUL_A, false),
                    panels_as_argument(&b, l->arrays->of[GPUMAT_MATMUL_B], p->b_format, p->k, p->n),
                    (int32_t)quads, as_epilogue(&room, l, NULL)));
}

/* A matrix for each split of each product in the inner batch, with aligned rows. */
static gpumat_array lay_out_parts(const matmul_choice *choice, const gpumat_matmul_descriptor *p)
{
    const int64_t pitch = divide_up(p->n, 4) * 4;
    const gpumat_array parts = {.shape = {3, {p->batch[1] << choice->split_bits, p->m, p->n}},
                                .stride = {p->m * pitch, pitch, 1}};
    return retyped(parts, matmul_sum_dtype(p->d.dtype));
}

uint64_t matmul_kernel_workspace_bytes(const matmul_choice *choice,
                                       const gpumat_matmul_descriptor *descriptor)
{
    if (!choice->split_bits) return 0;
    gpumat_matmul_descriptor p = *descriptor;
    if (choice->is_transposed) matmul_transpose(&p);
    const gpumat_array parts = lay_out_parts(choice, &p);
    return (uint64_t)(parts.shape.extent[0] * parts.stride[0]) * parts.item_bytes;
}

static gpumat_status launch_in_splits(const launch *l)
{
    enum { GROUP_ELEMS = 512, IN_FLIGHT_BITS = 3 }; /* as in combine.gk */
    static const char *const instances[] = {
        [MATMUL_F32] = "ops/matmul/combine.gk KIND=F32",
        [MATMUL_MIXED] = "ops/matmul/combine.gk KIND=MIXED",
        [MATMUL_F64] = "ops/matmul/combine.gk KIND=F64",
        [MATMUL_COMPLEX64] = "ops/matmul/combine.gk KIND=COMPLEX64",
        [MATMUL_COMPLEX128] = "ops/matmul/combine.gk KIND=COMPLEX128"};
    const gpumat_matmul_descriptor *p = l->p;
    gpumat_array parts = lay_out_parts(l->choice, p);
    parts.runtime = l->stream->runtime;
    parts.storage = l->workspace;
    GPUMAT_TRY(launch_sums(l, &parts));

    const int32_t split_bits = l->choice->split_bits, pitch = (int32_t)parts.stride[1];
    const int32_t slice_bits = (int32_t)max_i64(split_bits - IN_FLIGHT_BITS, 0);
    parts.shape = GPUMAT_SHAPE(parts.shape.extent[0], parts.stride[0]);
    parts.stride[1] = 1;
    epilogue room;
    return builtin_launch(
        l->stream, instances[l->choice->kernel->kind], "combine",
        GPUMAT_SHAPE(p->batch[1], divide_up(parts.stride[0], GROUP_ELEMS >> slice_bits)),
        GPUMAT_ARGS(&parts, pitch, 1 << split_bits, slice_bits, as_epilogue(&room, l, NULL)));
}

gpumat_status matmul_kernel_launch(gpumat_stream *stream, const matmul_choice *choice,
                                   gpumat_matmul_descriptor descriptor, matmul_arrays arrays,
                                   const gpumat_arg *alpha, const gpumat_arg *beta,
                                   device_storage *workspace)
{
    device_storage *own = NULL;
    if (choice->split_bits && !workspace)
        GPUMAT_TRY(
            storage_create(stream, NULL, matmul_kernel_workspace_bytes(choice, &descriptor), &own));
    if (choice->is_transposed) {
        matmul_transpose(&descriptor);
        matmul_swap_factors(&arrays);
    }
    launch l = {stream, choice, &descriptor, &arrays, alpha, beta, own ? own : workspace, 0};
    gpumat_status status = GPUMAT_OK;
    for (; l.outer < descriptor.batch[0] && status == GPUMAT_OK; l.outer++)
        status = descriptor.b_format  ? launch_blocks(&l)
                 : choice->split_bits ? launch_in_splits(&l)
                                      : launch_sums(&l, NULL);
    storage_release(own);
    return status;
}

/* ---- Gathering ---- */

static gpumat_array in_parts(const gpumat_array *matrix)
{
    const bool is_complex = gpumat_dtype_is_complex(matrix->dtype);
    const int64_t parts = is_complex ? 2 : 1;
    gpumat_array view = *matrix;
    if (is_complex) view = retyped(view, view.dtype == GPUMAT_COMPLEX64 ? GPUMAT_F32 : GPUMAT_F64);
    view.stride[0] *= parts;
    view.stride[1] *= parts;
    axes_insert(&view, 2, parts, 1);
    return view;
}

gpumat_status matmul_kernel_gather(gpumat_stream *stream, const gpumat_array *matrix,
                                   const gpumat_array *indices, const gpumat_array *rows,
                                   int32_t fault_subject)
{
    static const char *const instances[] = {[MATMUL_F32] = "ops/matmul/gather.gk KIND=F32",
                                            [MATMUL_MIXED] = "ops/matmul/gather.gk KIND=MIXED",
                                            [MATMUL_F64] = "ops/matmul/gather.gk KIND=F64"};
    const gpumat_array from = in_parts(matrix), to = in_parts(rows);
    const matmul_kind of = from.dtype == GPUMAT_F64   ? MATMUL_F64
                           : from.dtype == GPUMAT_F32 ? MATMUL_F32
                                                      : MATMUL_MIXED;

    const bool is_long = indices->dtype == GPUMAT_I64;
    const gpumat_array none = empty_view(indices, is_long ? GPUMAT_I32 : GPUMAT_I64, 1);
    operand source, target;
    return builtin_launch(stream, instances[of], "gather", rows->shape,
                          GPUMAT_ARGS(as_operand(&source, of, &from, false),
                                      is_long ? &none : indices, is_long ? indices : &none,
                                      as_operand(&target, of, &to, false),
                                      GPUMAT_STRUCT(fault_record_arg(), fault_subject)));
}
