#include "ops/filter/pass.h"

#include "array/axes.h"

filter_pass filter_pass_of(const filter_request *request, const gpumat_array *input,
                           const gpumat_array *filter, const gpumat_array *output)
{
    filter_pass pass = {.request = request, .input = *input, .output = *output, .filter = *filter};
    const int32_t batch_rank = input->shape.rank - request->taps.rank;
    for (int32_t axis = 0; axis < batch_rank; axis++) axes_insert(&pass.filter, 0, 1, 0);
    for (int32_t axis = 0; axis < request->taps.rank; axis++)
        pass.before[batch_rank + axis] = filter_points_before(request, axis);
    return pass;
}

double filter_direct_cost(const filter_pass *pass)
{
    const double each = gpumat_dtype_is_complex(pass->request->dtype) ? 8 : 1;
    return each * (double)gpumat_array_count(&pass->output) *
           (double)gpumat_array_count(&pass->filter);
}

bool filter_takes_fft(const filter_pass *pass)
{
    const gpumat_filter_method method = pass->request->options.method;
    if (method == GPUMAT_FILTER_DIRECT || pass->lines || gpumat_array_count(&pass->filter) == 1)
        return false;
    return method == GPUMAT_FILTER_FFT || filter_fft_cost(pass) < filter_direct_cost(pass);
}

gpumat_status filter_run(gpumat_stream *stream, const filter_pass *pass, bool *out_is_native)
{
    workspace_arena arena = {.stream = stream, .operation = pass->request->operation};
    *out_is_native = false;
    return arena_release(&arena, filter_takes_fft(pass)
                                     ? filter_by_fft(&arena, pass)
                                     : filter_directly(&arena, pass, out_is_native));
}

const char *filter_steps_instance(gpumat_dtype dtype)
{
    return dtype_needs_f64(dtype) ? "ops/filter/steps.gk T=double PAIR=gm_complex128"
                                  : "ops/filter/steps.gk T=float PAIR=gm_complex64";
}
