/* New arrays from padding, rolling and filters. */
#include "base/options.h"
#include "ops/filter/request.h"
#include "ops/pad/pad.h"
#include "scope/scope.h"

gpumat_array *gpumat_new_pad(gpumat_scope *scope, const gpumat_array *source,
                             const gpumat_pad_options *options)
{
    if (!SCOPE_HAS(scope, "pad", source)) return NULL;
    gpumat_pad_options known = {0};
    gpumat_shape shape = source->shape;
    SCOPE_RUN(scope, options_read("pad", options, &known, sizeof known));
    SCOPE_RUN(scope, pad_shape(source->shape, &known, &shape));
    gpumat_array *target = scope_array_of(scope, source, shape);
    return SCOPE_RUN(scope, gpumat_pad(scope->stream, source, options, target)) ? target : NULL;
}

gpumat_array *gpumat_new_roll(gpumat_scope *scope, const gpumat_array *source,
                              const gpumat_axis_shift *shifts, size_t shift_count)
{
    if (!SCOPE_HAS(scope, "roll", source)) return NULL;
    gpumat_array *target = gpumat_new_like(scope, source);
    return SCOPE_RUN(scope, gpumat_roll(scope->stream, source, shifts, shift_count, target))
               ? target
               : NULL;
}

gpumat_array *gpumat_new_fftshift(gpumat_scope *scope, const gpumat_array *source,
                                  const int32_t *axes, size_t axis_count)
{
    if (!SCOPE_HAS(scope, "fftshift", source)) return NULL;
    gpumat_array *target = gpumat_new_like(scope, source);
    return SCOPE_RUN(scope, gpumat_fftshift(scope->stream, source, axes, axis_count, target))
               ? target
               : NULL;
}

gpumat_array *gpumat_new_ifftshift(gpumat_scope *scope, const gpumat_array *source,
                                   const int32_t *axes, size_t axis_count)
{
    if (!SCOPE_HAS(scope, "ifftshift", source)) return NULL;
    gpumat_array *target = gpumat_new_like(scope, source);
    return SCOPE_RUN(scope, gpumat_ifftshift(scope->stream, source, axes, axis_count, target))
               ? target
               : NULL;
}

/* For a request that has its taps. */
static gpumat_array *new_output(gpumat_scope *scope, filter_request *request, gpumat_dtype dtype,
                                const gpumat_array *input, const gpumat_filter_options *options)
{
    gpumat_shape shape = input->shape;
    SCOPE_RUN(scope, options_read(request->operation, options, &request->options, sizeof *options));
    SCOPE_RUN(scope, filter_output_shape(request, input->shape, &shape));
    return gpumat_new_array(scope, dtype, shape);
}

static gpumat_array *new_filtered(gpumat_scope *scope, bool correlates, const gpumat_array *input,
                                  const gpumat_array *filter, const gpumat_filter_options *options)
{
    filter_request request = {.operation = correlates ? "correlate" : "convolve"};
    if (!SCOPE_HAS(scope, request.operation, input) ||
        !SCOPE_RUN(scope, filter_read_taps(&request, scope->stream, filter)))
        return NULL;
    gpumat_array *output =
        new_output(scope, &request, result_dtype(input->dtype, filter->dtype), input, options);
    return SCOPE_RUN(scope, (correlates ? gpumat_correlate : gpumat_convolve)(
                                scope->stream, input, filter, options, output))
               ? output
               : NULL;
}

gpumat_array *gpumat_new_convolve(gpumat_scope *scope, const gpumat_array *input,
                                  const gpumat_array *filter, const gpumat_filter_options *options)
{
    return new_filtered(scope, false, input, filter, options);
}

gpumat_array *gpumat_new_correlate(gpumat_scope *scope, const gpumat_array *input,
                                   const gpumat_array *filter, const gpumat_filter_options *options)
{
    return new_filtered(scope, true, input, filter, options);
}

static gpumat_array *new_separated(gpumat_scope *scope, bool correlates, const gpumat_array *input,
                                   const gpumat_array *const *filters, size_t axis_count,
                                   const gpumat_filter_options *options)
{
    filter_request request = {.operation = correlates ? "correlate" : "convolve"};
    if (!SCOPE_HAS(scope, request.operation, input) ||
        !SCOPE_RUN(scope, filter_read_lines(&request, scope->stream, filters, axis_count)))
        return NULL;
    gpumat_dtype dtype = input->dtype;
    for (size_t axis = 0; axis < axis_count; axis++)
        if (filters[axis]) dtype = result_dtype(dtype, filters[axis]->dtype);
    gpumat_array *output = new_output(scope, &request, dtype, input, options);
    SCOPE_RUN(scope, (correlates ? gpumat_correlate_separable : gpumat_convolve_separable)(
                         scope->stream, input, filters, axis_count, options, output));
    return scope_is_ok(scope) ? output : NULL;
}

gpumat_array *gpumat_new_convolve_separable(gpumat_scope *scope, const gpumat_array *input,
                                            const gpumat_array *const *filters, size_t axis_count,
                                            const gpumat_filter_options *options)
{
    return new_separated(scope, false, input, filters, axis_count, options);
}

gpumat_array *gpumat_new_correlate_separable(gpumat_scope *scope, const gpumat_array *input,
                                             const gpumat_array *const *filters, size_t axis_count,
                                             const gpumat_filter_options *options)
{
    return new_separated(scope, true, input, filters, axis_count, options);
}

gpumat_array *gpumat_new_gaussian(gpumat_scope *scope, const gpumat_array *input,
                                  const double *sigmas, size_t axis_count, gpumat_edge edge,
                                  const gpumat_gaussian_options *options)
{
    if (!SCOPE_HAS(scope, "gaussian", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    SCOPE_RUN(scope,
              gpumat_gaussian(scope->stream, input, sigmas, axis_count, edge, options, output));
    return scope_is_ok(scope) ? output : NULL;
}
