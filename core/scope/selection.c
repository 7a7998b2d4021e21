/* New arrays from selection, histograms and searching. */
#include "array/axes.h"
#include "base/checked.h"
#include "scope/scope.h"

#include <inttypes.h>

void gpumat_new_topk(gpumat_scope *scope, const gpumat_array *input, int64_t k, int32_t axis,
                     const gpumat_topk_options *options, gpumat_array **out_values,
                     gpumat_array **out_indices)
{
    gpumat_array *values = NULL, *indices = NULL;
    if (SCOPE_HAS(scope, "topk", input) &&
        SCOPE_RUN(scope, axis_resolve("topk", input->shape.rank, axis, &axis))) {
        gpumat_shape shape = input->shape;
        shape.extent[axis] = max_i64(0, min_i64(k, shape.extent[axis]));
        values = scope_array_of(scope, input, shape);
        if (out_indices) indices = gpumat_new_array(scope, GPUMAT_I64, shape);
    }
    SCOPE_RUN(scope, gpumat_topk(scope->stream, input, k, axis, options, values, indices));
    scope_store(scope, values, out_values);
    scope_store(scope, indices, out_indices);
}

gpumat_array *gpumat_new_quantile(gpumat_scope *scope, const gpumat_array *input, double q,
                                  gpumat_reduced_axes axes)
{
    if (!SCOPE_HAS(scope, "quantile", input)) return NULL;
    gpumat_array *output = scope_reduced(scope, GPUMAT_MEAN, input->dtype, input->shape, axes);
    return SCOPE_RUN(scope, gpumat_quantile(scope->stream, input, q, axes, output)) ? output : NULL;
}

gpumat_array *gpumat_new_median(gpumat_scope *scope, const gpumat_array *input,
                                gpumat_reduced_axes axes)
{
    if (!SCOPE_HAS(scope, "median", input)) return NULL;
    gpumat_array *output = scope_reduced(scope, GPUMAT_MEAN, input->dtype, input->shape, axes);
    return SCOPE_RUN(scope, gpumat_median(scope->stream, input, axes, output)) ? output : NULL;
}

static gpumat_array *new_counts(gpumat_scope *scope, int64_t bins)
{
    return gpumat_new_array(scope, GPUMAT_I64, GPUMAT_SHAPE(max_i64(0, bins)));
}

gpumat_array *gpumat_new_histogram(gpumat_scope *scope, const gpumat_array *input, double low,
                                   double high, int64_t bins)
{
    gpumat_array *counts = new_counts(scope, bins);
    return SCOPE_RUN(scope, gpumat_histogram(scope->stream, input, low, high, counts)) ? counts
                                                                                       : NULL;
}

gpumat_array *gpumat_new_histogram_between(gpumat_scope *scope, const gpumat_array *input,
                                           const gpumat_array *edges)
{
    if (!SCOPE_HAS(scope, "histogram", edges)) return NULL;
    gpumat_array *counts = new_counts(scope, max_i64(1, gpumat_array_count(edges) - 1));
    return SCOPE_RUN(scope, gpumat_histogram_between(scope->stream, input, edges, counts)) ? counts
                                                                                           : NULL;
}

gpumat_array *gpumat_new_searchsorted(gpumat_scope *scope, const gpumat_array *sorted,
                                      const gpumat_array *values, gpumat_search_side side)
{
    if (!SCOPE_HAS(scope, "searchsorted", sorted) || !SCOPE_HAS(scope, "searchsorted", values))
        return NULL;
    const gpumat_dtype dtype = result_dtype(sorted->dtype, values->dtype);
    gpumat_array *indices = gpumat_new_array(scope, GPUMAT_I64, values->shape);
    sorted = scope_convert(scope, sorted, dtype);
    values = scope_convert(scope, values, dtype);
    return SCOPE_RUN(scope, gpumat_searchsorted(scope->stream, sorted, values, side, indices))
               ? indices
               : NULL;
}

/* ---- Results whose extents depend on the data ---- */

/* Waits for an i64. 0 after a failure. */
static int64_t read_integer(gpumat_scope *scope, const gpumat_array *scalar)
{
    int64_t value = 0;
    SCOPE_RUN(scope, gpumat_array_to_host(scope->stream, scalar, &value, sizeof value));
    return value;
}

static gpumat_array *new_integer(gpumat_scope *scope)
{
    return gpumat_new_array(scope, GPUMAT_I64, GPUMAT_SCALAR_SHAPE);
}

gpumat_array *gpumat_new_nonzero(gpumat_scope *scope, const gpumat_array *input)
{
    if (!SCOPE_HAS(scope, "nonzero", input)) return NULL;
    gpumat_shape shape = GPUMAT_SHAPE(0, input->shape.rank);
    gpumat_array *count = new_integer(scope), *none = gpumat_new_array(scope, GPUMAT_I64, shape);
    SCOPE_RUN(scope, gpumat_nonzero(scope->stream, input, none, count));
    shape.extent[0] = read_integer(scope, count);
    gpumat_array *indices = gpumat_new_array(scope, GPUMAT_I64, shape);
    return SCOPE_RUN(scope, gpumat_nonzero(scope->stream, input, indices, NULL)) ? indices : NULL;
}

gpumat_array *gpumat_new_masked_select(gpumat_scope *scope, const gpumat_array *input,
                                       const gpumat_array *mask)
{
    if (!SCOPE_HAS(scope, "masked select", input) || !SCOPE_HAS(scope, "masked select", mask))
        return NULL;
    gpumat_shape shape = GPUMAT_SHAPE(0);
    for (int32_t axis = mask->shape.rank; axis < input->shape.rank; axis++)
        shape = result_shape_append(shape, input->shape.extent[axis]);
    gpumat_array *count = new_integer(scope), *none = scope_array_of(scope, input, shape);
    SCOPE_RUN(scope, gpumat_masked_select(scope->stream, input, mask, none, count));
    shape.extent[0] = read_integer(scope, count);
    gpumat_array *selected = scope_array_of(scope, input, shape);
    return SCOPE_RUN(scope, gpumat_masked_select(scope->stream, input, mask, selected, NULL))
               ? selected
               : NULL;
}

static int64_t read_extreme(gpumat_scope *scope, gpumat_reduction which, const gpumat_array *input)
{
    const gpumat_array *extreme = gpumat_new_reduce(scope, which, input, GPUMAT_OVER_ALL);
    return read_integer(scope, scope_convert(scope, extreme, GPUMAT_I64));
}

gpumat_array *gpumat_new_bincount(gpumat_scope *scope, const gpumat_array *input,
                                  int64_t fewest_bins)
{
    if (!SCOPE_HAS(scope, "bincount", input)) return NULL;
    int64_t bins = fewest_bins;
    if (gpumat_array_count(input) > 0 && gpumat_dtype_is_integral(input->dtype)) {
        const int64_t least = read_extreme(scope, GPUMAT_MIN, input);
        const int64_t greatest = read_extreme(scope, GPUMAT_MAX, input);
        if (least < 0)
            SCOPE_RUN(scope,
                      fail_with(GPUMAT_OUT_OF_RANGE,
                                "bincount: input holds %" PRId64 ", which has no bin", least));
        bins = max_i64(bins, greatest + (greatest < INT64_MAX));
    }
    gpumat_array *counts = new_counts(scope, bins);
    return SCOPE_RUN(scope, gpumat_bincount(scope->stream, input, counts)) ? counts : NULL;
}

/* A copy of the first few, so that keeping it does not keep the room that was made for all. */
static gpumat_array *new_first(gpumat_scope *scope, const gpumat_array *all, int64_t count)
{
    if (!all) return NULL;
    gpumat_array first = *all;
    axes_narrow(&first, 0, 0, count);
    return gpumat_new_copy(scope, &first);
}

void gpumat_new_unique(gpumat_scope *scope, const gpumat_array *input, gpumat_array **out_values,
                       gpumat_array **out_indices, gpumat_array **out_inverse,
                       gpumat_array **out_counts)
{
    gpumat_unique_extras extras = {.size_bytes = sizeof extras};
    gpumat_array *values = NULL, *count = new_integer(scope);
    if (SCOPE_HAS(scope, "unique", input)) {
        const int64_t most = gpumat_array_count(input);
        values = scope_array_of(scope, input, GPUMAT_SHAPE(most));
        if (out_indices) extras.indices = new_counts(scope, most);
        if (out_inverse) extras.inverse = gpumat_new_array(scope, GPUMAT_I64, input->shape);
        if (out_counts) extras.counts = new_counts(scope, most);
    }
    SCOPE_RUN(scope, gpumat_unique(scope->stream, input, &extras, values, count));
    const int64_t distinct = read_integer(scope, count);
    values = new_first(scope, values, distinct);
    extras.indices = new_first(scope, extras.indices, distinct);
    extras.counts = new_first(scope, extras.counts, distinct);
    scope_store(scope, values, out_values);
    scope_store(scope, extras.indices, out_indices);
    scope_store(scope, extras.inverse, out_inverse);
    scope_store(scope, extras.counts, out_counts);
}
