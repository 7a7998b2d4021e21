/* Launching a convolution's kernels. */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/conv/job.h"

enum {
    LONGEST_PART = 8192, /* the terms that are added one after another */
    SHORTEST_PART = 256,
    PART_MULTIPLE = 32, /* of every DEPTH in product.gk */
    GROUPS_PER_UNIT = 2,
    LARGEST_POSITION = 1 << 29
};

/* An `epilogue` of epilogue.gk, which points into itself. */
typedef struct epilogue {
    gpumat_array views[GPUMAT_CONV_INPUT];
    gpumat_arg members[GPUMAT_CONV_INPUT + 2];
} epilogue;

/* It borrows another view's storage, and is aligned for any type. */
static gpumat_array absent_view(const gpumat_array *other, gpumat_dtype dtype)
{
    return (gpumat_array){.runtime = other->runtime,
                          .storage = other->storage,
                          .offset_bytes = other->offset_bytes + (0 - array_address(other)) % 16,
                          .item_bytes = gpumat_dtype_bytes(dtype),
                          .dtype = dtype,
                          .shape = {.rank = 3}};
}

static gpumat_array kernel_view(conv_method method, const gpumat_array *view, bool channels_last)
{
    return method == CONV_TILES ? *view : window_kernel_view(*view, channels_last);
}

static gpumat_arg epilogue_of(const conv_job *job, conv_method method, bool channels_last,
                              epilogue *e)
{
    const gpumat_array *output = &job->terms[GPUMAT_CONV_OUTPUT];
    for (int i = 0; i < GPUMAT_CONV_INPUT; i++) {
        const gpumat_array term =
            job->terms[i].dtype ? job->terms[i] : absent_view(output, output->dtype);
        e->views[i] = kernel_view(method, &term, channels_last);
        e->members[i] = gpumat_arg_array(&e->views[i]);
    }
    e->members[GPUMAT_CONV_INPUT] = GPUMAT_ARG((int32_t)job->activation);
    e->members[GPUMAT_CONV_INPUT + 1] = gpumat_arg_bool(output->dtype == GPUMAT_BF16);
    return gpumat_arg_struct((gpumat_args){e->members, GPUMAT_LENGTH(e->members)});
}

static gpumat_status launch_direct(const conv_job *job)
{
    static const char *const instances[WINDOW_KIND_COUNT][2] = {
        {"ops/conv/direct.gk KIND=F32 CHANNELS_LAST=0",
         "ops/conv/direct.gk KIND=F32 CHANNELS_LAST=1"},
        {"ops/conv/direct.gk KIND=HALF CHANNELS_LAST=0",
         "ops/conv/direct.gk KIND=HALF CHANNELS_LAST=1"},
        {"ops/conv/direct.gk KIND=F64 CHANNELS_LAST=0",
         "ops/conv/direct.gk KIND=F64 CHANNELS_LAST=1"}};
    const gpumat_conv_layer *layer = &job->weights.layer;
    const bool channels_last = job->output_has_channels_last;
    const gpumat_array input = window_kernel_view(job->input, channels_last);
    gpumat_array weights = window_kernel_view(job->weights.view, true);
    weights.shape.extent[2] = layer->group_inputs;
    axes_move(&weights, 0, 2);
    epilogue e;
    return builtin_launch(
        job->arena.stream, instances[window_kind_of(layer->dtype)][channels_last], "convolve",
        window_points(&job->window, &job->terms[GPUMAT_CONV_OUTPUT], channels_last),
        GPUMAT_ARGS(&input, &weights, GPUMAT_VALUE(job->window.axes), layer->group_outputs,
                    epilogue_of(job, CONV_DIRECT, channels_last, &e)));
}

gpumat_status conv_stage_input(conv_job *job, int64_t group_channels)
{
    const gpumat_conv_layer *layer = &job->weights.layer;
    gpumat_array from = job->input, to;
    const bool is_padded = group_channels > layer->group_inputs;
    if (!is_padded && (from.stride[4] == 1 || from.shape.extent[4] == 1)) return GPUMAT_OK;

    gpumat_shape shape = from.shape;
    shape.extent[4] = layer->groups * group_channels;
    GPUMAT_TRY(arena_array(&job->arena, from.dtype, shape, &job->input));
    if (is_padded) GPUMAT_TRY(clear_view(job->arena.stream, "conv", &job->input));
    to = job->input;
    from.shape.extent[4] = to.shape.extent[4] = layer->group_inputs;
    axes_insert(&from, 4, layer->groups, layer->group_inputs * from.stride[4]);
    axes_insert(&to, 4, layer->groups, group_channels);
    return copy_view(job->arena.stream, "conv", &from, &to);
}

static const char *product_instance(const gpumat_packed_conv *weights)
{
    static const char *const instances[WINDOW_KIND_COUNT] = {"ops/conv/product.gk KIND=F32",
                                                             "ops/conv/product.gk KIND=HALF",
                                                             "ops/conv/product.gk KIND=F64"};
    if (weights->method != CONV_TILES) return instances[window_kind_of(weights->layer.dtype)];
    return weights->layer.dtype == GPUMAT_BF16 ? "ops/conv/product.gk KIND=HALF TILES=gm_bf16"
                                               : "ops/conv/product.gk KIND=HALF TILES=gm_f16";
}

/* Sums are split where they are long, or the device would otherwise be idle. */
static int64_t choose_part_depth(const gpumat_runtime *runtime, int64_t groups, int64_t depth)
{
    const int64_t wanted = GROUPS_PER_UNIT * (int64_t)runtime->info->compute_units / groups;
    const int64_t parts =
        max_i64(divide_up(depth, LONGEST_PART), min_i64(wanted, depth / SHORTEST_PART));
    return divide_up(divide_up(depth, parts), PART_MULTIPLE) * PART_MULTIPLE;
}

static gpumat_status launch_product(conv_job *job)
{
    const gpumat_conv_layer *layer = &job->weights.layer;
    const conv_method method = job->weights.method;
    const gpumat_array *output = &job->terms[GPUMAT_CONV_OUTPUT];
    gpumat_array weights = kernel_view(method, &job->weights.view, true);
    const int64_t channels = weights.shape.extent[2], depth = axes_count(&weights, 1, 3);
    weights.shape = GPUMAT_SHAPE(weights.shape.extent[0], depth);
    weights.stride[1] = 1;
    GPUMAT_TRY(conv_stage_input(job, channels));
    const gpumat_array input = kernel_view(method, &job->input, true);

    const bool is_f64 = layer->dtype == GPUMAT_F64;
    const int64_t rows = is_f64 ? 64 : 128, piece = method == CONV_TILES ? 8 : 4;
    const int64_t pixels = axes_count(output, 0, 2), down = divide_up(pixels, rows);
    const int64_t across = layer->groups * divide_up(layer->group_outputs, rows / 2);
    const int64_t part_depth = choose_part_depth(output->runtime, down * across, depth);
    const int64_t part_count = divide_up(depth, part_depth);
    gpumat_array parts = absent_view(output, is_f64 ? GPUMAT_F64 : GPUMAT_F32);
    if (part_count > 1)
        GPUMAT_TRY(arena_array(&job->arena, parts.dtype,
                               GPUMAT_SHAPE(part_count, pixels, output->shape.extent[2]), &parts));

    epilogue e;
    const gpumat_arg terms = epilogue_of(job, method, true, &e);
    const char *instance = product_instance(&job->weights);
    const bool lanes_take_channels = job->output_has_channels_last || part_count > 1;
    GPUMAT_TRY(builtin_launch(
        job->arena.stream, instance, "product", GPUMAT_SHAPE(part_count, across, down),
        GPUMAT_ARGS(GPUMAT_STRUCT(&input, &weights, GPUMAT_VALUE(job->window.axes),
                                  channels / piece, layer->group_outputs, part_depth),
                    terms, &parts, lanes_take_channels)));
    if (part_count == 1) return GPUMAT_OK;
    return builtin_launch(job->arena.stream, instance, "join", output->shape,
                          GPUMAT_ARGS(&parts, terms));
}

/* The product counts positions in 32 bits. */
static bool is_small(const conv_job *job)
{
    const gpumat_shape *output = &job->terms[GPUMAT_CONV_OUTPUT].shape;
    int64_t largest = max_i64(axes_count(&job->weights.view, 1, 3), 8 * job->input.shape.extent[4]);
    for (int32_t i = 0; i < GPUMAT_CONV_MAX_AXES; i++) {
        const window_axis *axis = &job->window.axes[i];
        largest = max_i64(largest, max_i64(output->extent[i], axis->dilation));
        largest = max_i64(largest, axis->inputs + 2 * axis->padding + job->window.end_padding[i]);
    }
    return largest <= LARGEST_POSITION;
}

gpumat_status conv_launch(conv_job *job)
{
    return job->weights.method != CONV_DIRECT && is_small(job) ? launch_product(job)
                                                               : launch_direct(job);
}
