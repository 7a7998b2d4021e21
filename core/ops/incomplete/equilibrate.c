#include "ops/incomplete/equilibrate.h"

#include <inttypes.h>
#include <math.h>

enum { NO_EXPONENT = INT32_MIN };

gpumat_status failed_at_pivot(int64_t pivot, gpumat_status status)
{
    error_slot()->pivot = pivot;
    error_slot()->batch = 0;
    return status;
}

static gpumat_status measure(const char *operation, const host_sparse *a, int32_t row, int32_t k,
                             double *out_size)
{
    const gpumat_dtype dtype = a->layout.dtype;
    const int64_t parts = sparse_parts(dtype);
    const double first = fabs(part_get(a->values, dtype, k * parts));
    const double last = fabs(part_get(a->values, dtype, k * parts + parts - 1));
    *out_size = first > last ? first : last;
    if (isfinite(first) && isfinite(last)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: the value at [%" PRId32 ", %" PRId32 "] is not finite",
                     operation, row, ((const int32_t *)a->inner)[k]);
}

static gpumat_status refuse_zeros(const char *operation, const char *line, int32_t index)
{
    return failed_at_pivot(
        index, fail_with(GPUMAT_SINGULAR, "%s: the matrix is singular: %s %" PRId32 " is all zeros",
                         operation, line, index));
}

gpumat_status equilibrate(const char *operation, const host_sparse *a,
                          const equilibration *exponents)
{
    const int32_t *offsets = a->outer, *columns = a->inner, order = (int32_t)a->layout.rows;
    for (int32_t j = 0; j < order; j++) exponents->columns[j] = NO_EXPONENT;
    for (int32_t i = 0; i < order; i++) {
        double size, largest = 0;
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++) {
            GPUMAT_TRY(measure(operation, a, i, k, &size));
            if (size > largest) largest = size;
        }
        if (largest == 0) return refuse_zeros(operation, "row", i);
        exponents->rows[i] = ilogb(largest);
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++) {
            GPUMAT_TRY(measure(operation, a, i, k, &size));
            const int32_t left = size > 0 ? ilogb(size) - exponents->rows[i] : NO_EXPONENT;
            if (left > exponents->columns[columns[k]]) exponents->columns[columns[k]] = left;
        }
    }
    for (int32_t j = 0; j < order; j++)
        if (exponents->columns[j] == NO_EXPONENT) return refuse_zeros(operation, "column", j);
    return GPUMAT_OK;
}

gpumat_status equilibrate_hermitian(const char *operation, const host_sparse *a,
                                    const equilibration *exponents)
{
    const int32_t *offsets = a->outer, *columns = a->inner;
    const gpumat_dtype dtype = a->layout.dtype;
    for (int32_t i = 0; i < a->layout.rows; i++) {
        double size, diagonal = 0;
        for (int32_t k = offsets[i]; k < offsets[i + 1] && columns[k] <= i; k++) {
            GPUMAT_TRY(measure(operation, a, i, k, &size));
            if (columns[k] == i) diagonal = part_get(a->values, dtype, k * sparse_parts(dtype));
        }
        if (diagonal <= 0)
            return failed_at_pivot(i, fail_with(GPUMAT_INDEFINITE,
                                                "%s: the matrix is not positive definite: the "
                                                "diagonal entry of row %" PRId32 " is %g",
                                                operation, i, diagonal));
        exponents->rows[i] = exponents->columns[i] = ilogb(diagonal) / 2;
    }
    return GPUMAT_OK;
}
