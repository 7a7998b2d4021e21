/* Choosing and launching the elementwise kernels. rows.gk describes the two shapes they come in.
 */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/format.h"
#include "elementwise/job.h"

#define INSTANCE(text) "elementwise/" text
#define BY_WORD_BYTES(file)                                                                        \
    {                                                                                              \
        [1] = INSTANCE(file " BYTES=1"), [2] = INSTANCE(file " BYTES=2"),                          \
        [4] = INSTANCE(file " BYTES=4"), [8] = INSTANCE(file " BYTES=8"),                          \
        [16] = INSTANCE(file " BYTES=16")                                                          \
    }

enum {
    WIDE_BYTES = 16, /* of one access */
    SHORTEST_RUN = 4,
    LONG_RUN = 8,      /* for a tailored instance, which has more to find or convert */
    SHORTEST_ROW = 16, /* below this, too many of a row's elements fall in its ragged last run */
    LISTED_RANK = 3,   /* of a rows kernel that is not tailored */
    SHORTEST_SIDE = 8  /* of what is worth transposing in tiles */
};

static int64_t run_of(const gpumat_array *view)
{
    return max_i64(SHORTEST_RUN, WIDE_BYTES / (int64_t)view->item_bytes);
}

/* Pads a view to rank 8. A third axis stays first, where the kernel finds it with no division. */
static void as_planes(gpumat_array *view)
{
    const int32_t axis = view->shape.rank > 2 ? 1 : 0;
    while (view->shape.rank < GPUMAT_MAX_RANK) axes_insert(view, axis, 1, 0);
}

/* The extent that covers a view of rank 8 with blocks of so many rows and columns. */
static gpumat_shape cover_planes(const gpumat_array *view, int64_t rows, int64_t columns)
{
    return GPUMAT_SHAPE(axes_count(view, 0, 6), divide_up(view->shape.extent[6], rows),
                        divide_up(view->shape.extent[7], columns));
}

static bool suits_rows(const elementwise_job *job, int64_t run)
{
    const gpumat_array *output = &job->views[0];
    const int32_t last = output->shape.rank - 1;
    const int64_t length = output->shape.extent[last];
    return output->stride[last] == 1 && (last == 0 || length >= SHORTEST_ROW || length % run == 0);
}

static int64_t tailored_run(const elementwise_job *job, const gpumat_array *view)
{
    const bool is_narrow = view->item_bytes <= 8 && job->views[0].item_bytes <= 8;
    return max_i64(run_of(view), is_narrow && suits_rows(job, LONG_RUN) ? LONG_RUN : 0);
}

/* Whether an input has one element for a whole row, which keeps a launch from its aligned variant.
 */
static bool repeats_along_rows(const elementwise_job *job)
{
    for (uint32_t v = 1; v < job->view_count; v++)
        if (job->views[v].stride[job->views[v].shape.rank - 1] == 0) return true;
    return false;
}

static bool can_tailor(const elementwise_job *job)
{
    return builtin_can_tailor(job->stream->runtime, gpumat_array_count(&job->views[0]));
}

/* Pads the views to a rank that rows.gk has, and gives the extent that covers them in runs. */
static gpumat_shape as_rows(elementwise_job *job, int64_t run)
{
    for (uint32_t v = 0; v < job->view_count; v++) {
        gpumat_array *view = &job->views[v];
        while (view->shape.rank < LISTED_RANK) axes_insert(view, 0, 1, 0);
        if (view->shape.rank > LISTED_RANK + 1) as_planes(view);
    }
    const gpumat_array *output = &job->views[0];
    const int32_t last = output->shape.rank - 1;
    return GPUMAT_SHAPE(axes_count(output, 0, last - 1), output->shape.extent[last - 1],
                        divide_up(output->shape.extent[last], run));
}

/* Launches a rows or a planes kernel with the job's views, then the value if there is one. */
static gpumat_status launch_points(elementwise_job *job, const char *instance,
                                   const gpumat_arg *value)
{
    static const struct {
        const char *rows, *planes;
    } kernels[] = {[GPUMAT_OP_COPY] = {"copy_rows", "copy_planes"},
                   [GPUMAT_OP_FILL] = {"fill_rows", "fill_planes"},
                   [GPUMAT_OP_ADD] = {"add_rows", "add_planes"}};
    gpumat_arg items[GPUMAT_LENGTH(job->views) + 1];
    gpumat_args args = {items, job->view_count};
    for (uint32_t v = 0; v < job->view_count; v++) items[v] = gpumat_arg_array(&job->views[v]);
    if (value) items[args.count++] = *value;

    const gpumat_array *output = &job->views[0];
    const bool has_rows = suits_rows(job, run_of(output));
    const bool is_listed = output->shape.rank <= LISTED_RANK;
    if (has_rows && (!is_listed || repeats_along_rows(job)) && can_tailor(job)) {
        const int64_t run = tailored_run(job, output);
        const gpumat_shape extent = as_rows(job, run);
        return builtin_launch_tailored(job->stream, kernels[job->op].rows, extent, args,
                                       "%s RANK=%d RUN=%d", instance, output->shape.rank, (int)run);
    }
    if (has_rows && is_listed)
        return builtin_launch(job->stream, instance, kernels[job->op].rows,
                              as_rows(job, run_of(output)), args);
    for (uint32_t v = 0; v < job->view_count; v++) as_planes(&job->views[v]);
    return builtin_launch(job->stream, instance, kernels[job->op].planes,
                          cover_planes(output, 1, 1), args);
}

/* The kernels know the largest word as a struct, since the device may lack f64. */
static void hide_doubles(elementwise_job *job)
{
    for (uint32_t v = 0; v < job->view_count; v++)
        if (job->views[v].dtype == GPUMAT_COMPLEX128) job->views[v].dtype = GPUMAT_OPAQUE;
}

static gpumat_status launch_fill(elementwise_job *job)
{
    static const char *const instances[] = BY_WORD_BYTES("fill.gk");
    gpumat_arg value = gpumat_arg_value(job->fill.bits, job->views[0].item_bytes);
    value.name = job->fill.name;
    value.dtype = job->fill.dtype;
    hide_doubles(job);
    return launch_points(job, instances[job->views[0].item_bytes], &value);
}

static gpumat_status copy_bytes(const elementwise_job *job)
{
    const gpumat_array *target = &job->views[0], *source = &job->views[1];
    const uint64_t bytes = (uint64_t)target->shape.extent[0] * target->item_bytes;
    const command_operand operands[] = {array_operand(source, false), array_operand(target, true)};
    return command_copy_bytes(job->stream, job->operation, operands, bytes);
}

/* The axis, if not the last, along which the source is best read in tiles; else -1. */
static int32_t axis_to_transpose(const gpumat_array *source)
{
    const int32_t last = source->shape.rank - 1;
    if (source->shape.extent[last] < SHORTEST_SIDE) return -1;
    int32_t best = last;
    for (int32_t axis = 0; axis < last; axis++) {
        const int64_t stride = abs_i64(source->stride[axis]);
        if (stride != 0 && stride < abs_i64(source->stride[best]) &&
            source->shape.extent[axis] >= SHORTEST_SIDE)
            best = axis;
    }
    return best == last ? -1 : best;
}

static gpumat_status launch_copy(elementwise_job *job)
{
    static const char *const instances[] = BY_WORD_BYTES("copy.gk");
    gpumat_array *target = &job->views[0], *source = &job->views[1];
    if (axes_are_flat(source) && axes_are_flat(target)) return copy_bytes(job);

    hide_doubles(job);
    const char *instance = instances[target->item_bytes];
    const int32_t axis = axis_to_transpose(source);
    if (axis < 0) return launch_points(job, instance, NULL);
    for (uint32_t v = 0; v < job->view_count; v++) {
        axes_move(&job->views[v], axis, job->views[v].shape.rank - 2);
        as_planes(&job->views[v]);
    }
    axes_move(source, GPUMAT_MAX_RANK - 1, GPUMAT_MAX_RANK - 2);
    const int64_t tile = target->item_bytes <= 2 ? 64 : 32; /* as in copy.gk */
    return builtin_launch(job->stream, instance, "transpose", cover_planes(target, tile, tile),
                          GPUMAT_ARGS(target, source));
}

static gpumat_status launch_real_add(elementwise_job *job)
{
    static const char *const instances[] = {[GPUMAT_BOOL] = INSTANCE("add.gk T=bool SUM=EITHER"),
                                            [GPUMAT_U8] = INSTANCE("add.gk T=uint8_t SUM=PLAIN"),
                                            [GPUMAT_U16] = INSTANCE("add.gk T=uint16_t SUM=PLAIN"),
                                            [GPUMAT_U32] = INSTANCE("add.gk T=uint32_t SUM=PLAIN"),
                                            [GPUMAT_U64] = INSTANCE("add.gk T=uint64_t SUM=PLAIN"),
                                            [GPUMAT_F16] = INSTANCE("add.gk T=gm_f16 SUM=AS_F16"),
                                            [GPUMAT_BF16] =
                                                INSTANCE("add.gk T=gm_bf16 SUM=AS_BF16"),
                                            [GPUMAT_F32] = INSTANCE("add.gk T=float SUM=PLAIN"),
                                            [GPUMAT_F64] = INSTANCE("add.gk T=double SUM=PLAIN")};
    return launch_points(job, instances[job->views[0].dtype], NULL);
}

/* Signed integers add as unsigned ones do, and complex numbers part by part. */
static gpumat_dtype added_as(gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_I8: return GPUMAT_U8;
    case GPUMAT_I16: return GPUMAT_U16;
    case GPUMAT_I32: return GPUMAT_U32;
    case GPUMAT_I64: return GPUMAT_U64;
    case GPUMAT_COMPLEX64: return GPUMAT_F32;
    case GPUMAT_COMPLEX128: return GPUMAT_F64;
    default: return dtype;
    }
}

static gpumat_status launch_tailored_cast(elementwise_job *job, bool needs_f64)
{
    gpumat_array *target = &job->views[0], *source = &job->views[1];
    const kernel_format to = format_of(target), from = format_of(source);
    const int64_t run = tailored_run(job, source);
    const gpumat_shape extent = as_rows(job, run);
    target->dtype = source->dtype = GPUMAT_OPAQUE;
    return builtin_launch_tailored(
        job->stream, "cast_rows", extent, GPUMAT_ARGS(target, source),
        INSTANCE("cast_rows.gk REAL_BYTES=%d RANK=%d RUN=%d FROM=%s FROM_BITS=%s FROM_PARTS=%d "
                 "TO=%s TO_BITS=%s TO_PARTS=%d"),
        needs_f64 ? 8 : 4, target->shape.rank, (int)run, format_spell(from).text,
        kernel_type_name(format_bits_dtype(from)), 1 + from.is_complex, format_spell(to).text,
        kernel_type_name(format_bits_dtype(to)), 1 + to.is_complex);
}

static gpumat_status launch_cast(elementwise_job *job)
{
    gpumat_array *target = &job->views[0], *source = &job->views[1];
    const bool needs_f64 = dtype_needs_f64(source->dtype) || dtype_needs_f64(target->dtype);
    if (can_tailor(job) && suits_rows(job, run_of(source)))
        return launch_tailored_cast(job, needs_f64);

    const char *instance =
        needs_f64 ? INSTANCE("cast.gk REAL_BYTES=8") : INSTANCE("cast.gk REAL_BYTES=4");
    const kernel_format to = format_erase(target), from = format_erase(source);
    as_planes(target);
    as_planes(source);
    return builtin_launch(job->stream, instance, "cast", cover_planes(target, 1, SHORTEST_RUN),
                          GPUMAT_ARGS(target, source, GPUMAT_VALUE(to), GPUMAT_VALUE(from)));
}

gpumat_status elementwise_launch(elementwise_job *job)
{
    switch (job->op) {
    case GPUMAT_OP_COPY: return launch_copy(job);
    case GPUMAT_OP_CAST: return launch_cast(job);
    case GPUMAT_OP_FILL: return launch_fill(job);
    default: return elementwise_split(job, added_as(job->views[0].dtype), launch_real_add);
    }
}
