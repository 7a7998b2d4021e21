/* gpumat_conv: checks its operands, and brings them to the views that routes and kernels take. */
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/conv/job.h"
#include "runtime/route.h"

#include <inttypes.h>
#include <string.h>

static const char *const term_names[GPUMAT_CONV_INPUT] = {"output", "shortcut", "bias", "residual"};

/* ---- Checking ---- */

static gpumat_status read_packed(conv_job *job, const gpumat_conv_options *options)
{
    const gpumat_packed_conv *packed = options->packed;
    const gpumat_conv_layer *then = &packed->layer, *now = &job->weights.layer;
    GPUMAT_TRY(
        conv_weights_describe(then->dtype, packed->shape, options, &job->weights, &job->window));
    const char *changed = now->groups != then->groups                                  ? "groups"
                          : memcmp(now->stride, then->stride, sizeof now->stride) != 0 ? "stride"
                          : memcmp(now->dilation, then->dilation, sizeof now->dilation) != 0
                              ? "dilation"
                              : NULL;
    job->weights = *packed;
    if (!changed) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "conv: the weights were packed with another value of %s",
                     changed);
}

static gpumat_status read_layer(conv_job *job, gpumat_shape input, const gpumat_array *weights,
                                const gpumat_conv_options *options, gpumat_shape *out_shape)
{
    if (options->packed && weights)
        return fail_with(GPUMAT_INVALID, "conv: the weights are packed, so they must be NULL");
    if (options->packed) {
        GPUMAT_TRY(read_packed(job, options));
    } else {
        GPUMAT_REQUIRE("conv", weights);
        GPUMAT_TRY(conv_weights_describe(weights->dtype, weights->shape, options, &job->weights,
                                         &job->window));
    }
    const gpumat_shape shape = job->weights.shape;
    const int64_t groups = job->weights.layer.groups;
    if (input.rank != shape.rank && input.rank != shape.rank - 1)
        return fail_with(GPUMAT_INVALID,
                         "conv: input is %s, but weights of %s take %d axes, or %d with no batch",
                         describe_shape(input).text, describe_shape(shape).text, shape.rank,
                         shape.rank - 1);
    const int32_t axis = window_channel_axis(&job->window, input);
    if (input.extent[axis] % groups != 0 || input.extent[axis] / groups != shape.extent[1])
        return fail_with(GPUMAT_INVALID,
                         "conv: input is %s, with %" PRId64
                         " channels, but weights of %s take %" PRId64 " for each of %" PRId64
                         " groups",
                         describe_shape(input).text, input.extent[axis], describe_shape(shape).text,
                         shape.extent[1], groups);
    GPUMAT_TRY(window_fit(&job->window, input, out_shape));
    out_shape->extent[axis] = shape.extent[0];
    return GPUMAT_OK;
}

gpumat_status conv_output_shape(gpumat_shape input, const gpumat_array *weights,
                                const gpumat_conv_options *options, gpumat_shape *out_shape)
{
    conv_job job;
    return read_layer(&job, input, weights, options, out_shape);
}

static gpumat_status check_weights(const gpumat_stream *stream, const conv_job *job,
                                   const gpumat_array *input, const gpumat_array *weights)
{
    GPUMAT_TRY(
        array_check_input(stream, weights ? weights : &job->weights.view, "conv", "weights"));
    gpumat_array typed = *input;
    typed.dtype = job->weights.layer.dtype;
    return operands_check_types("conv", "input", input, "weights", &typed);
}

/* Leaves the job's term as images of the output's shape. */
static gpumat_status read_term(conv_job *job, gpumat_conv_operand which, const gpumat_array *term,
                               const gpumat_array *output)
{
    if (!term) return GPUMAT_OK;
    const char *name = term_names[which];
    GPUMAT_TRY(array_check_input(job->arena.stream, term, "conv", name));
    GPUMAT_TRY(operands_check_types("conv", name, term, "output", output));
    gpumat_array *images = &job->terms[which], stretched;
    if (which == GPUMAT_CONV_BIAS) {
        const gpumat_shape *shape = &job->terms[GPUMAT_CONV_OUTPUT].shape;
        if (term->shape.rank == 1 && term->shape.extent[0] == shape->extent[4] &&
            array_stretch(term, shape, images))
            return GPUMAT_OK;
        return fail_with(GPUMAT_INVALID,
                         "conv: bias is %s, but there are %" PRId64 " output channels",
                         describe_shape(term->shape).text, shape->extent[4]);
    }
    if (!array_stretch(term, &output->shape, &stretched))
        return fail_with(GPUMAT_INVALID, "conv: %s is %s, which does not broadcast to output's %s",
                         name, describe_shape(term->shape).text,
                         describe_shape(output->shape).text);
    *images = window_images(&job->window, &stretched);
    return GPUMAT_OK;
}

/* ---- Running ---- */

static gpumat_status run_natively(conv_job *job)
{
    GPUMAT_TRY(conv_stage_input(job, job->weights.layer.group_inputs));
    gpumat_conv_descriptor d = {.size_bytes = sizeof d,
                                .activation = job->activation,
                                .layer = job->weights.layer,
                                .images = job->input.shape.extent[0],
                                .input_image_elems = job->input.stride[0]};
    for (int32_t i = 0; i < GPUMAT_CONV_MAX_AXES; i++) {
        d.inputs[i] = job->window.axes[i].inputs;
        d.outputs[i] = job->window.axes[i].outputs;
        d.padding[i] = job->window.axes[i].padding;
        d.input_axis_elems[i] = job->input.stride[1 + i];
    }
    command_operand operands[GPUMAT_CONV_OPERAND_COUNT];
    for (int i = 0; i < GPUMAT_CONV_INPUT; i++) {
        const gpumat_array *term = &job->terms[i];
        d.terms[i] =
            (gpumat_conv_term){term->dtype != 0, term->stride[0], term->stride[1], term->stride[2]};
        operands[i] = array_operand(term->dtype ? term : job->terms, i == GPUMAT_CONV_OUTPUT);
    }
    operands[GPUMAT_CONV_INPUT] = array_operand(&job->input, false);
    operands[GPUMAT_CONV_WEIGHTS] = array_operand(&job->weights.view, false);
    const stream_command command = {.name = "conv",
                                    .operands = operands,
                                    .operand_count = GPUMAT_LENGTH(operands),
                                    .values = &d,
                                    .value_bytes = sizeof d};
    bool taken;
    GPUMAT_TRY(route_try(job->arena.stream, GPUMAT_OP_CONV, &command, &taken));
    if (taken) return GPUMAT_OK;
    return fail_with(GPUMAT_UNSUPPORTED, "conv: the backend declined it for a layout of its own");
}

static bool can_write_output(const conv_job *job)
{
    const gpumat_array *output = &job->terms[GPUMAT_CONV_OUTPUT];
    gpumat_array pixels;
    for (int i = GPUMAT_CONV_OUTPUT + 1; i < GPUMAT_CONV_INPUT; i++)
        if (job->terms[i].dtype && gpumat_array_overlap(output, &job->terms[i]) == GPUMAT_PARTLY)
            return false;
    return gpumat_array_overlap(output, &job->input) == GPUMAT_APART &&
           images_as_pixels(output, &pixels);
}

static gpumat_status replace_by_copy(conv_job *job, gpumat_array *images, bool channels_last)
{
    const gpumat_array given = *images;
    GPUMAT_TRY(images_like(&job->arena, &given, channels_last, images));
    return copy_view(job->arena.stream, "conv", &given, images);
}

static gpumat_status make_pixels(conv_job *job, gpumat_array *term)
{
    if (!term->dtype || images_as_pixels(term, term)) return GPUMAT_OK;
    GPUMAT_TRY(replace_by_copy(job, term, job->output_has_channels_last));
    (void)images_as_pixels(term, term);
    return GPUMAT_OK;
}

/* A CPU needs the direct kernel's lanes to read neighbours, and enough of them to fill a vector.
 * That is worth changing the order of the channels for. */
static gpumat_status choose_order(conv_job *job)
{
    enum { ENOUGH_LANES = 16 };
    const gpumat_conv_layer *layer = &job->weights.layer;
    const window_axis *across = &job->window.axes[GPUMAT_CONV_MAX_AXES - 1];
    bool *last = &job->output_has_channels_last;
    *last = images_have_channels_last(&job->terms[GPUMAT_CONV_OUTPUT]);
    if (job->weights.method != CONV_DIRECT || !job->input.runtime->target.is_cpu) return GPUMAT_OK;

    const bool suits_last =
        layer->group_inputs == 1 && layer->group_outputs == 1 && layer->groups >= ENOUGH_LANES;
    const bool suits_first = across->stride == 1 && across->outputs >= ENOUGH_LANES;
    *last = suits_last && (*last || !suits_first);
    if (images_have_channels_last(&job->input) == *last) return GPUMAT_OK;
    return replace_by_copy(job, &job->input, *last);
}

static gpumat_status run(conv_job *job, const gpumat_array *weights)
{
    gpumat_array *output = &job->terms[GPUMAT_CONV_OUTPUT];
    const gpumat_array wanted = *output;
    if (weights) GPUMAT_TRY(conv_weights_pack(&job->arena, weights, &job->weights));
    GPUMAT_TRY(choose_order(job));
    const bool channels_last = job->output_has_channels_last;
    const bool is_staged =
        !can_write_output(job) || images_have_channels_last(output) != channels_last;
    if (is_staged) GPUMAT_TRY(images_like(&job->arena, &wanted, channels_last, output));
    const gpumat_array written = *output;
    for (int i = 0; i < GPUMAT_CONV_INPUT; i++) GPUMAT_TRY(make_pixels(job, &job->terms[i]));

    GPUMAT_TRY(job->weights.method == CONV_NATIVE ? run_natively(job) : conv_launch(job));
    return is_staged ? copy_view(job->arena.stream, "conv", &written, &wanted) : GPUMAT_OK;
}

gpumat_status gpumat_conv(gpumat_stream *stream, const gpumat_array *input,
                          const gpumat_array *weights, const gpumat_conv_options *options,
                          gpumat_array *output)
{
    GPUMAT_TRY(stream_check(stream, "conv"));
    GPUMAT_TRY(array_check_input(stream, input, "conv", "input"));
    GPUMAT_TRY(window_check_type("conv", input, "input"));
    gpumat_conv_options known;
    GPUMAT_TRY(options_read("conv", options, &known, sizeof known));
    if (!gpumat_activation_is_known(known.activation))
        return fail_with(GPUMAT_INVALID, "conv: %d is no activation", (int)known.activation);
    conv_job job = {.arena = {.stream = stream, .operation = "conv"},
                    .activation = known.activation};
    gpumat_shape shape;
    GPUMAT_TRY(read_layer(&job, input->shape, weights, &known, &shape));
    GPUMAT_TRY(check_weights(stream, &job, input, weights));
    GPUMAT_TRY(window_check_output(stream, &job.window, input, shape, output));
    job.input = window_images(&job.window, input);
    job.terms[GPUMAT_CONV_OUTPUT] = window_images(&job.window, output);
    GPUMAT_TRY(read_term(&job, GPUMAT_CONV_SHORTCUT, known.shortcut, output));
    GPUMAT_TRY(read_term(&job, GPUMAT_CONV_BIAS, known.bias, output));
    GPUMAT_TRY(read_term(&job, GPUMAT_CONV_RESIDUAL, known.residual, output));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    return arena_release(&job.arena, run(&job, weights));
}
