#include "ops/neural/elements.h"

#include "elementwise/format.h"

#include <float.h>
#include <math.h>

static gpumat_status check_float(const char *operation, const gpumat_array *array, const char *what)
{
    if (gpumat_dtype_kind(array->dtype) == GPUMAT_KIND_FLOAT) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the type of %s is %s, but must be f16, bf16, f32 or f64",
                     operation, what, gpumat_dtype_name(array->dtype));
}

gpumat_status neural_check_output(gpumat_stream *stream, const char *operation,
                                  const gpumat_array *output, const char *what)
{
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_TRY(array_check_output(stream, output, operation, what));
    GPUMAT_TRY(check_float(operation, output, what));
    return runtime_check_dtype(output->runtime, output->dtype, operation);
}

gpumat_status neural_check_input(const gpumat_stream *stream, const char *operation,
                                 const gpumat_array *input, const char *what,
                                 const gpumat_array *output)
{
    GPUMAT_TRY(array_check_input(stream, input, operation, what));
    GPUMAT_TRY(check_float(operation, input, what));
    if ((input->dtype == GPUMAT_F64) == (output->dtype == GPUMAT_F64)) return GPUMAT_OK;
    return fail_with(
        GPUMAT_INVALID, "%s: the type of %s is %s but the result's is %s; f64 mixes with no other",
        operation, what, gpumat_dtype_name(input->dtype), gpumat_dtype_name(output->dtype));
}

gpumat_status neural_resolve_scale(const char *operation, double usual, double *scale)
{
    if (*scale == 0) *scale = usual;
    if (fabs(*scale) <= FLT_MAX) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the scale is %g, but must be finite as an f32", operation,
                     *scale);
}

static int32_t kind_of(const gpumat_array *view)
{
    enum { FULL, F16, BF16, BOOLEAN }; /* as in elements.gk */
    switch (view->dtype) {
    case GPUMAT_F16: return F16;
    case GPUMAT_BF16: return BF16;
    case GPUMAT_BOOL: return BOOLEAN;
    default: return FULL;
    }
}

int32_t neural_erase(gpumat_array *view)
{
    const int32_t kind = kind_of(view);
    format_erase(view);
    return kind;
}

static int32_t reinterpret_rows(gpumat_array *view, gpumat_dtype dtype, int64_t unit_bytes)
{
    const int32_t kind = kind_of(view), last = view->shape.rank - 1;
    const int64_t item_bytes = (int64_t)view->item_bytes;
    for (int32_t axis = 0; axis < last; axis++)
        view->stride[axis] =
            view->shape.extent[axis] > 1 ? view->stride[axis] * item_bytes / unit_bytes : 0;
    view->shape.extent[last] = view->shape.extent[last] * item_bytes / unit_bytes;
    view->stride[last] = 1;
    view->dtype = dtype;
    view->item_bytes = (size_t)unit_bytes;
    return kind;
}

int32_t neural_as_bytes(gpumat_array *view)
{
    return reinterpret_rows(view, GPUMAT_U8, 1);
}

int32_t neural_as_words(gpumat_array *view)
{
    return reinterpret_rows(view, GPUMAT_U32, sizeof(uint32_t));
}

bool neural_has_dense_rows(const gpumat_array *view)
{
    const int32_t last = view->shape.rank - 1;
    return view->stride[last] == 1 || view->shape.extent[last] <= 1;
}

bool neural_has_aligned_rows(const gpumat_array *view)
{
    if (gpumat_array_count(view) == 0) return true;
    const int32_t last = view->shape.rank - 1;
    uint64_t bits = array_address(view) | (uint64_t)view->shape.extent[last] * view->item_bytes;
    for (int32_t axis = 0; axis < last; axis++)
        if (view->shape.extent[axis] > 1) bits |= (uint64_t)view->stride[axis] * view->item_bytes;
    return neural_has_dense_rows(view) && bits % 16 == 0;
}

gpumat_array neural_absent(const gpumat_array *any, int32_t rank)
{
    gpumat_array view = *any;
    view.offset_bytes = 0;
    view.shape = (gpumat_shape){.rank = rank};
    for (int32_t axis = 0; axis < rank; axis++) view.stride[axis] = 1;
    return view;
}

gpumat_status neural_structs(workspace_arena *arena, const gpumat_array *output, int64_t count,
                             int64_t members, gpumat_array *out_view)
{
    const gpumat_dtype real = output->dtype == GPUMAT_F64 ? GPUMAT_F64 : GPUMAT_F32;
    *out_view = neural_absent(output, 1);
    if (count > 0) GPUMAT_TRY(arena_array(arena, real, GPUMAT_SHAPE(count * members), out_view));
    out_view->shape.extent[0] = count;
    out_view->dtype = GPUMAT_OPAQUE;
    out_view->item_bytes = (size_t)members * gpumat_dtype_bytes(real);
    return GPUMAT_OK;
}
