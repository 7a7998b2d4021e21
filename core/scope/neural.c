/* New arrays from softmax, norms, attention and rotary embedding. */
#include "scope/scope.h"

gpumat_array *gpumat_new_softmax(gpumat_scope *scope, const gpumat_array *input,
                                 const gpumat_softmax_options *options)
{
    if (!SCOPE_HAS(scope, "softmax", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    return SCOPE_RUN(scope, gpumat_softmax(scope->stream, input, options, output)) ? output : NULL;
}

gpumat_array *gpumat_new_log_softmax(gpumat_scope *scope, const gpumat_array *input,
                                     const gpumat_softmax_options *options)
{
    if (!SCOPE_HAS(scope, "log_softmax", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    return SCOPE_RUN(scope, gpumat_log_softmax(scope->stream, input, options, output)) ? output
                                                                                       : NULL;
}

gpumat_array *gpumat_new_layer_norm(gpumat_scope *scope, const gpumat_array *input,
                                    const gpumat_array *weight, const gpumat_array *bias,
                                    double epsilon)
{
    if (!SCOPE_HAS(scope, "layer_norm", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    return SCOPE_RUN(scope, gpumat_layer_norm(scope->stream, input, weight, bias, epsilon, output))
               ? output
               : NULL;
}

gpumat_array *gpumat_new_rms_norm(gpumat_scope *scope, const gpumat_array *input,
                                  const gpumat_array *weight, double epsilon)
{
    if (!SCOPE_HAS(scope, "rms_norm", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    return SCOPE_RUN(scope, gpumat_rms_norm(scope->stream, input, weight, epsilon, output)) ? output
                                                                                            : NULL;
}

gpumat_array *gpumat_new_attention(gpumat_scope *scope, const gpumat_array *queries,
                                   const gpumat_array *keys, const gpumat_array *values,
                                   const gpumat_array *length,
                                   const gpumat_attention_options *options)
{
    if (!SCOPE_HAS(scope, "attention", queries) || !SCOPE_HAS(scope, "attention", values))
        return NULL;
    const gpumat_shape shape =
        result_shape_append(result_shape_batch(queries, 1), result_extent(values, -1));
    gpumat_array *output = gpumat_new_array(scope, queries->dtype, shape);
    return SCOPE_RUN(scope, gpumat_attention(scope->stream, queries, keys, values, length, options,
                                             output))
               ? output
               : NULL;
}

gpumat_array *gpumat_new_rope(gpumat_scope *scope, const gpumat_array *input,
                              const gpumat_array *positions, const gpumat_rope_options *options)
{
    if (!SCOPE_HAS(scope, "rope", input)) return NULL;
    gpumat_array *output = gpumat_new_like(scope, input);
    return SCOPE_RUN(scope, gpumat_rope(scope->stream, input, positions, options, output)) ? output
                                                                                           : NULL;
}
