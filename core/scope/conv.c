/* New arrays and weights for a network's convolution and pooling. */
#include "base/options.h"
#include "ops/conv/job.h"
#include "ops/conv/pool.h"
#include "scope/scope.h"

gpumat_array *gpumat_new_conv(gpumat_scope *scope, const gpumat_array *input,
                              const gpumat_array *weights, const gpumat_conv_options *options)
{
    if (!SCOPE_HAS(scope, "conv", input)) return NULL;
    gpumat_conv_options known = {0};
    gpumat_shape shape = input->shape;
    SCOPE_RUN(scope, options_read("conv", options, &known, sizeof known));
    if (!SCOPE_RUN(scope, conv_output_shape(input->shape, weights, &known, &shape))) return NULL;

    const gpumat_dtype dtype =
        known.packed ? known.packed->layer.dtype : result_dtype(input->dtype, weights->dtype);
    gpumat_array *output = gpumat_new_array(scope, dtype, shape);
    known.size_bytes = sizeof known;
    input = scope_convert(scope, input, dtype);
    weights = scope_convert(scope, weights, dtype);
    known.bias = scope_convert(scope, known.bias, dtype);
    known.shortcut = scope_convert(scope, known.shortcut, dtype);
    known.residual = scope_convert(scope, known.residual, dtype);
    return SCOPE_RUN(scope, gpumat_conv(scope->stream, input, weights, &known, output)) ? output
                                                                                        : NULL;
}

static void destroy_packed(void *handle)
{
    gpumat_packed_conv_destroy(handle);
}

gpumat_packed_conv *gpumat_new_packed_conv(gpumat_scope *scope, const gpumat_array *weights,
                                           const gpumat_conv_options *options)
{
    gpumat_packed_conv *packed = NULL;
    SCOPE_RUN(scope, gpumat_packed_conv_create(scope->stream, weights, options, &packed));
    return scope_own(scope, packed, destroy_packed);
}

static gpumat_array *new_pooled(gpumat_scope *scope, bool is_max, const gpumat_array *input,
                                gpumat_shape window, const gpumat_pool_options *options)
{
    const char *operation = is_max ? "max pool" : "average pool";
    if (!SCOPE_HAS(scope, operation, input)) return NULL;
    gpumat_shape shape = input->shape;
    SCOPE_RUN(scope, pool_output_shape(operation, input->shape, window, options, &shape));
    const gpumat_dtype dtype = gpumat_dtype_is_integral(input->dtype) ? GPUMAT_F64 : input->dtype;
    gpumat_array *output = gpumat_new_array(scope, dtype, shape);
    input = scope_convert(scope, input, dtype);
    SCOPE_RUN(scope, (is_max ? gpumat_max_pool : gpumat_average_pool)(scope->stream, input, window,
                                                                      options, output));
    return scope_is_ok(scope) ? output : NULL;
}

gpumat_array *gpumat_new_max_pool(gpumat_scope *scope, const gpumat_array *input,
                                  gpumat_shape window, const gpumat_pool_options *options)
{
    return new_pooled(scope, true, input, window, options);
}

gpumat_array *gpumat_new_average_pool(gpumat_scope *scope, const gpumat_array *input,
                                      gpumat_shape window, const gpumat_pool_options *options)
{
    return new_pooled(scope, false, input, window, options);
}
