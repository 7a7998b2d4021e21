#include "ops/sparse/operands.h"

#include "array/axes.h"

#include <inttypes.h>

static gpumat_status check_type(const char *operation, const gpumat_sparse_layout *a,
                                const char *what, const gpumat_array *dense)
{
    if (dense->dtype == a->dtype) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the types differ: a is %s but %s is %s", operation,
                     gpumat_dtype_name(a->dtype), what, gpumat_dtype_name(dense->dtype));
}

static gpumat_status check_shapes(const sparse_names *names, const gpumat_sparse_layout *a,
                                  bool transpose, const gpumat_shape *from, const gpumat_shape *to)
{
    const int64_t rows = transpose ? a->columns : a->rows;
    const int64_t columns = transpose ? a->rows : a->columns;
    const bool are_alike = from->rank == to->rank &&
                           (to->rank == 1 || (to->rank == 2 && from->extent[1] == to->extent[1]));
    if (are_alike && from->extent[0] == columns && to->extent[0] == rows) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s: the shapes do not fit: a%s is [%" PRId64 ", %" PRId64
                     "], %s is %s and %s is %s",
                     names->operation, transpose ? " transposed" : "", rows, columns, names->source,
                     describe_shape(*from).text, names->target, describe_shape(*to).text);
}

gpumat_status sparse_check_dense(const gpumat_stream *stream, const sparse_names *names,
                                 const gpumat_sparse_layout *a, bool transpose,
                                 const gpumat_array *source, const gpumat_array *target)
{
    const char *operation = names->operation;
    GPUMAT_TRY(array_check_input(stream, source, operation, names->source));
    GPUMAT_TRY(array_check_output(stream, target, operation, names->target));
    GPUMAT_TRY(check_type(operation, a, names->source, source));
    GPUMAT_TRY(check_type(operation, a, names->target, target));
    return check_shapes(names, a, transpose, &source->shape, &target->shape);
}

gpumat_status sparse_check_call(const gpumat_stream *stream, const sparse_names *names,
                                const gpumat_sparse *a, bool transpose, const gpumat_array *source,
                                const gpumat_array *target)
{
    GPUMAT_TRY(stream_check(stream, names->operation));
    GPUMAT_TRY(sparse_check(stream->runtime, a, names->operation, "a"));
    return sparse_check_dense(stream, names, &a->layout, transpose, source, target);
}

gpumat_status sparse_check_square(const char *operation, const gpumat_sparse *a)
{
    if (a->layout.rows == a->layout.columns) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: a is [%" PRId64 ", %" PRId64 "], but must be square",
                     operation, a->layout.rows, a->layout.columns);
}

gpumat_array as_columns(const gpumat_array *dense)
{
    gpumat_array columns = *dense;
    if (dense->shape.rank == 1) axes_insert(&columns, 1, 1, 0);
    return columns;
}

gpumat_sparse_dense sparse_strides(const gpumat_array *columns)
{
    return (gpumat_sparse_dense){columns->shape.extent[0] == 1 ? 1 : columns->stride[0],
                                 columns->shape.extent[1] == 1 ? 0 : columns->stride[1]};
}

gpumat_array sparse_flat_values(const gpumat_sparse *matrix)
{
    gpumat_array flat = *matrix->values;
    flat.shape = GPUMAT_SHAPE(sparse_value_count(&matrix->layout));
    flat.stride[0] = 1;
    return flat;
}

index_words index_words_of(const gpumat_array *list)
{
    index_words words = {.view = *list, .is_wide = list->dtype == GPUMAT_I64};
    words.view.dtype = GPUMAT_I32;
    words.view.item_bytes = sizeof(int32_t);
    words.view.shape.extent[0] *= words.is_wide ? 2 : 1;
    return words;
}
