#include "ops/fft/method.h"

#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/fft/scale.h"
#include "proof/route.h"

/* ---- Finding ---- */

static gpumat_status offer(gpumat_runtime *runtime, fft_method *method)
{
    return proven_route_plan(runtime, GPUMAT_OP_FFT, "fft", &method->offered, &method->route);
}

/* Offers the whole transform, and then its plain sums. */
static gpumat_status offer_arranged(gpumat_runtime *runtime, fft_method *method, bool allows_inner)
{
    gpumat_fft_descriptor *offered = &method->offered;
    method->arranged = fft_arrange(&method->request, allows_inner);
    *offered = method->arranged.descriptor;
    GPUMAT_TRY(offer(runtime, method));
    const bool to_real = offered->kind == GPUMAT_FFT_TO_REAL;
    if (method->route.is_taken || (offered->scale == 1 && !to_real)) return GPUMAT_OK;
    offered->scale = 1;
    offered->source_is_scratch = to_real;
    offered->is_in_place = offered->kind < GPUMAT_FFT_FROM_REAL; /* on the scaled copy */
    return offer(runtime, method);
}

gpumat_status fft_method_find(gpumat_runtime *runtime, const fft_request *request,
                              fft_method *out_method)
{
    out_method->request = *request;
    GPUMAT_TRY(offer_arranged(runtime, out_method, true));
    if (out_method->route.is_taken || out_method->offered.inner == 1) return GPUMAT_OK;
    GPUMAT_TRY(offer_arranged(runtime, out_method, false));
    if (!out_method->route.is_taken) out_method->arranged = fft_arrange(request, true);
    return GPUMAT_OK;
}

/* ---- Buffers ---- */

static gpumat_shape arranged_shape(const fft_method *method, int side)
{
    gpumat_shape shape = {.rank = method->request.rank};
    for (int32_t place = 0; place < shape.rank; place++)
        shape.extent[place] = method->request.sides[side].extent[method->arranged.order[place]];
    return shape;
}

gpumat_status fft_buffers_create(workspace_arena *arena, const fft_method *method,
                                 fft_buffers *out_buffers)
{
    out_buffers->has_tables = false;
    for (int side = 0; side < GPUMAT_FFT_SIDES; side++)
        if (method->arranged.is_staged[side])
            GPUMAT_TRY(arena_array(arena, method->request.sides[side].dtype,
                                   arranged_shape(method, side), &out_buffers->staged[side]));

    const gpumat_fft_descriptor *fft = &method->arranged.descriptor;
    fft_workspace *room = &out_buffers->room;
    if (!method->route.is_taken) return fft_portable_create(arena, fft, room);
    const int64_t count = fft->outer * gpumat_fft_points(fft, false) * fft->inner;
    return method->offered.source_is_scratch ||
                   (fft->kind == GPUMAT_FFT_FROM_REAL && method->offered.scale != fft->scale)
               ? arena_array(arena, fft->dtype, GPUMAT_SHAPE(count), &room->work[0])
               : GPUMAT_OK;
}

/* ---- Queueing ---- */

static gpumat_array arranged_view(const fft_method *method, const gpumat_array *array)
{
    gpumat_array view = *array;
    for (int32_t place = 0; place < array->shape.rank; place++) {
        view.shape.extent[place] = array->shape.extent[method->arranged.order[place]];
        view.stride[place] = array->stride[method->arranged.order[place]];
    }
    return view;
}

static gpumat_array flattened(const gpumat_array *dense)
{
    gpumat_array flat = *dense;
    flat.shape = GPUMAT_SHAPE(gpumat_array_count(dense));
    flat.stride[0] = 1;
    return flat;
}

static gpumat_status queue_native(gpumat_stream *stream, const fft_method *method,
                                  const fft_workspace *room, const gpumat_array *source,
                                  const gpumat_array *target)
{
    const gpumat_fft_descriptor *whole = &method->arranged.descriptor, *offered = &method->offered;
    if (offered->source_is_scratch) {
        GPUMAT_TRY(fft_symmetrise(stream, whole, source, &room->work[0]));
        source = &room->work[0];
    } else if (offered->scale != whole->scale) { /* first, or the plain sums could overflow */
        const gpumat_array *scaled = offered->is_in_place ? target : &room->work[0];
        GPUMAT_TRY(fft_rescale(stream, whole, source, scaled));
        source = scaled;
    }
    command_operand operands[] = {array_operand(target, true),
                                  array_operand(source, offered->source_is_scratch)};
    operands[0].alignment_bytes = operands[1].alignment_bytes = GPUMAT_FFT_ALIGNMENT_BYTES;
    const stream_command command = {.name = "fft",
                                    .operands = operands,
                                    .operand_count = GPUMAT_LENGTH(operands),
                                    .values = offered,
                                    .value_bytes = sizeof *offered};
    return route_submit(stream, &method->route, &command);
}

static gpumat_status queue_portable(gpumat_stream *stream, const gpumat_fft_descriptor *fft,
                                    fft_buffers *buffers, const gpumat_array *source,
                                    const gpumat_array *target)
{
    if (!buffers->has_tables) {
        GPUMAT_TRY(fft_portable_tabulate(stream, fft, &buffers->room));
        buffers->has_tables = !stream->recorder; /* what is only recorded may never run */
    }
    return fft_portable_queue(stream, fft, &buffers->room, source, target);
}

gpumat_status fft_method_queue(gpumat_stream *stream, const fft_method *method,
                               fft_buffers *buffers, const gpumat_array *input,
                               const gpumat_array *output)
{
    const bool *is_staged = method->arranged.is_staged;
    const gpumat_array from = arranged_view(method, input), to = arranged_view(method, output);
    const gpumat_array *dense_from =
        is_staged[GPUMAT_FFT_INPUT] ? &buffers->staged[GPUMAT_FFT_INPUT] : &from;
    const gpumat_array *dense_to =
        is_staged[GPUMAT_FFT_OUTPUT] ? &buffers->staged[GPUMAT_FFT_OUTPUT] : &to;
    const gpumat_array source = flattened(dense_from), target = flattened(dense_to);

    if (dense_from != &from) GPUMAT_TRY(copy_view(stream, "fft", &from, dense_from));
    GPUMAT_TRY(
        method->route.is_taken
            ? queue_native(stream, method, &buffers->room, &source, &target)
            : queue_portable(stream, &method->arranged.descriptor, buffers, &source, &target));
    return dense_to != &to ? copy_view(stream, "fft", dense_to, &to) : GPUMAT_OK;
}
