#include "ops/filter/request.h"

#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "ops/pad/pad.h"

#include <inttypes.h>
#include <stdio.h>

/* Makes the sums complex if the array is. */
static gpumat_status read_type(filter_request *request, const gpumat_array *array, const char *what)
{
    if (gpumat_dtype_is_complex(array->dtype)) request->dtype = GPUMAT_COMPLEX64;
    if (gpumat_dtype_is_number(array->dtype))
        return runtime_check_dtype(array->runtime, array->dtype, request->operation);
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must hold numbers", request->operation,
                     what, gpumat_dtype_name(array->dtype));
}

static gpumat_status check_taps(const char *operation, gpumat_shape taps, const char *what,
                                int32_t most_axes)
{
    bool is_valid = taps.rank >= 1 && taps.rank <= most_axes;
    for (int32_t axis = 0; is_valid && axis < taps.rank; axis++) is_valid = taps.extent[axis] > 0;
    if (is_valid) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, but must have %s, and not be empty", operation,
                     what, describe_shape(taps).text,
                     most_axes == 1 ? "one axis" : "one to three axes");
}

static gpumat_status read_filter(filter_request *request, const gpumat_stream *stream,
                                 const gpumat_array *filter, const char *what, int32_t most_axes)
{
    GPUMAT_TRY(array_check_input(stream, filter, request->operation, what));
    GPUMAT_TRY(read_type(request, filter, what));
    return check_taps(request->operation, filter->shape, what, most_axes);
}

gpumat_status filter_read_taps(filter_request *request, const gpumat_stream *stream,
                               const gpumat_array *filter)
{
    GPUMAT_TRY(read_filter(request, stream, filter, "filter", GPUMAT_FILTER_MAX_AXES));
    request->taps = filter->shape;
    return GPUMAT_OK;
}

gpumat_status filter_check_axis_count(const char *operation, size_t axis_count)
{
    if (axis_count >= 1 && axis_count <= GPUMAT_FILTER_MAX_AXES) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: axis_count is %zu, but must be 1, 2 or 3", operation,
                     axis_count);
}

gpumat_status filter_read_lines(filter_request *request, const gpumat_stream *stream,
                                const gpumat_array *const *filters, size_t axis_count)
{
    GPUMAT_TRY(filter_check_axis_count(request->operation, axis_count));
    GPUMAT_REQUIRE(request->operation, filters);
    request->taps = (gpumat_shape){(int32_t)axis_count, {1, 1, 1}};
    bool has_any = false;
    for (size_t axis = 0; axis < axis_count; axis++) {
        if (!filters[axis]) continue;
        char what[32];
        (void)snprintf(what, sizeof what, "filter %zu", axis);
        GPUMAT_TRY(read_filter(request, stream, filters[axis], what, 1));
        request->taps.extent[axis] = filters[axis]->shape.extent[0];
        has_any = true;
    }
    return has_any ? GPUMAT_OK
                   : fail_with(GPUMAT_INVALID, "%s: every filter is NULL", request->operation);
}

static gpumat_status check_options(const filter_request *request)
{
    const char *operation = request->operation;
    const gpumat_filter_options *options = &request->options;
    GPUMAT_TRY(edge_check(operation, options->edge));
    if ((uint32_t)options->size > GPUMAT_FILTER_FULL)
        return fail_with(GPUMAT_INVALID, "%s: the size is %d, which is no gpumat_filter_size",
                         operation, (int)options->size);
    if ((uint32_t)options->method > GPUMAT_FILTER_FFT)
        return fail_with(GPUMAT_INVALID, "%s: the method is %d, which is no gpumat_filter_method",
                         operation, (int)options->method);
    for (int32_t axis = 0; axis < GPUMAT_FILTER_MAX_AXES; axis++) {
        const int64_t origin = options->origin[axis];
        const int64_t taps = axis < request->taps.rank ? request->taps.extent[axis] : 1;
        if (origin != 0 && options->size != GPUMAT_FILTER_SAME)
            return fail_with(GPUMAT_INVALID, "%s: only GPUMAT_FILTER_SAME takes an origin",
                             operation);
        if (origin < -(taps / 2) || origin > (taps - 1) / 2)
            return fail_with(GPUMAT_INVALID,
                             "%s: the origin %" PRId64 " along axis %d is outside the filter, %s",
                             operation, origin, axis, describe_shape(request->taps).text);
    }
    return GPUMAT_OK;
}

gpumat_status filter_output_shape(const filter_request *request, gpumat_shape input,
                                  gpumat_shape *out_shape)
{
    GPUMAT_TRY(check_options(request));
    const gpumat_shape taps = request->taps;
    const gpumat_filter_size size = request->options.size;
    if (input.rank < taps.rank)
        return fail_with(GPUMAT_INVALID, "%s: input is %s, with fewer axes than the filter, %s",
                         request->operation, describe_shape(input).text, describe_shape(taps).text);
    *out_shape = input;
    for (int32_t axis = 0; axis < taps.rank && size != GPUMAT_FILTER_SAME; axis++) {
        int64_t *extent = &out_shape->extent[input.rank - taps.rank + axis];
        const int64_t reach = taps.extent[axis] - 1;
        if (*extent == 0) continue;
        if (!checked_add(*extent, size == GPUMAT_FILTER_FULL ? reach : -reach, extent) ||
            *extent < 1)
            return fail_with(GPUMAT_INVALID, "%s: the filter, %s, is too large for the input, %s",
                             request->operation, describe_shape(taps).text,
                             describe_shape(input).text);
    }
    return GPUMAT_OK;
}

gpumat_status gpumat_filter_shape(gpumat_shape input, gpumat_shape taps,
                                  const gpumat_filter_options *options, gpumat_shape *out_shape)
{
    filter_request request = {.operation = "filter shape", .taps = taps};
    int64_t bytes = 0;
    GPUMAT_REQUIRE(request.operation, out_shape);
    GPUMAT_TRY(shape_check(request.operation, input, 1, &bytes));
    GPUMAT_TRY(shape_check(request.operation, taps, 1, &bytes));
    GPUMAT_TRY(check_taps(request.operation, taps, "the filter", GPUMAT_FILTER_MAX_AXES));
    GPUMAT_TRY(options_read(request.operation, options, &request.options, sizeof request.options));
    gpumat_shape shape;
    GPUMAT_TRY(filter_output_shape(&request, input, &shape));
    *out_shape = shape;
    return GPUMAT_OK;
}

static bool fits_f32(const gpumat_array *array)
{
    return array->item_bytes < 4 || gpumat_dtype_part(array->dtype) == GPUMAT_F32;
}

gpumat_status filter_read_images(filter_request *request, const gpumat_stream *stream,
                                 const gpumat_array *input, const gpumat_array *output)
{
    const char *operation = request->operation;
    GPUMAT_TRY(array_check_input(stream, input, operation, "input"));
    GPUMAT_TRY(array_check_output(stream, output, operation, "output"));
    GPUMAT_TRY(read_type(request, input, "input"));
    const bool is_complex = gpumat_dtype_is_complex(request->dtype);
    GPUMAT_TRY(read_type(request, output, "output"));
    if (is_complex && !gpumat_dtype_is_complex(output->dtype))
        return fail_with(GPUMAT_INVALID, "%s: the input or the filter is complex, but output is %s",
                         operation, gpumat_dtype_name(output->dtype));

    gpumat_array result = *output;
    GPUMAT_TRY(filter_output_shape(request, input->shape, &result.shape));
    GPUMAT_TRY(operands_check_shapes(operation, "the result", &result, "output", output));
    if (fits_f32(input) && fits_f32(output))
        request->dtype = is_complex ? GPUMAT_COMPLEX64 : GPUMAT_F32;
    else
        request->dtype = is_complex ? GPUMAT_COMPLEX128 : GPUMAT_F64;
    return runtime_check_dtype(output->runtime, request->dtype, operation);
}

int64_t filter_points_before(const filter_request *request, int32_t axis)
{
    const int64_t taps = request->taps.extent[axis];
    if (request->options.size == GPUMAT_FILTER_VALID) return 0;
    if (request->options.size == GPUMAT_FILTER_FULL) return taps - 1;
    const int64_t centre = taps / 2 + request->options.origin[axis];
    return request->correlates ? centre : taps - 1 - centre;
}
