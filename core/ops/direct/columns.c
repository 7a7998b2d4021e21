#include "ops/direct/columns.h"

#include "base/checked.h"

#include <gpumat/elementwise.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The host's default stream is never behind, so its arrays are plain memory. */
static void *memory_of(const gpumat_array *array)
{
    return (char *)array->storage->handle + array->offset_bytes;
}

gpumat_status direct_sort_entries(const char *operation, const gpumat_sparse *matrix,
                                  gpumat_sparse_format format, sparse_entry **out_entries)
{
    const gpumat_sparse_layout order = sparse_layout_as(&matrix->layout, format);
    gpumat_stream *stream;
    host_sparse structure;
    GPUMAT_TRY(gpumat_stream_create(matrix->runtime, NULL, &stream));
    gpumat_status status = sparse_fetch_structure(stream, operation, matrix, &structure);
    if (status == GPUMAT_OK) status = entries_sort(operation, &structure, &order, out_entries);
    host_sparse_free(&structure);
    gpumat_stream_destroy(stream);
    return status;
}

static gpumat_status allocate(gpumat_stream *host, const char *operation, gpumat_dtype dtype,
                              direct_columns *columns)
{
    const gpumat_shape room = GPUMAT_SHAPE(max_i64(columns->count, 1));
    GPUMAT_TRY(
        gpumat_array_create(host, GPUMAT_I64, GPUMAT_SHAPE(columns->order + 1), &columns->offsets));
    GPUMAT_TRY(gpumat_array_create(host, GPUMAT_I64, room, &columns->rows));
    GPUMAT_TRY(gpumat_array_create(host, dtype, room, &columns->values));
    GPUMAT_TRY(gpumat_fill(host, GPUMAT_ARG(1), columns->values));
    return sparse_allocate(operation, columns->count, sizeof *columns->positions,
                           &columns->positions);
}

static void compress(const sparse_entry *entries, direct_columns *columns)
{
    int64_t *offsets = memory_of(columns->offsets), *rows = memory_of(columns->rows);
    for (int64_t column = 0, k = 0; column <= columns->order; column++) {
        offsets[column] = k;
        for (; k < columns->count && entries[k].line == column; k++) {
            rows[k] = entries[k].place;
            columns->positions[k] = entries[k].position;
        }
    }
}

gpumat_status columns_create(gpumat_stream *host, const char *operation,
                             const gpumat_sparse *matrix, bool is_lower_only,
                             direct_columns *columns)
{
    sparse_entry *entries;
    GPUMAT_TRY(direct_sort_entries(operation, matrix, GPUMAT_CSC, &entries));
    columns->order = matrix->layout.rows;
    for (int64_t k = 0; k < sparse_value_count(&matrix->layout); k++)
        if (!is_lower_only || entries[k].place >= entries[k].line)
            entries[columns->count++] = entries[k];

    const gpumat_status status =
        allocate(host, operation, columns_dtype(matrix->layout.dtype), columns);
    if (status == GPUMAT_OK) compress(entries, columns);
    free(entries);
    return status;
}

/* The matrix's own values on the host, as real numbers: one or two to each. */
typedef struct fetched {
    void *numbers;
    int64_t parts;
    bool is_double;
} fetched;

static double part_of(const fetched *values, int64_t position, int64_t part)
{
    const int64_t at = position * values->parts + part;
    return values->is_double ? ((const double *)values->numbers)[at]
                             : ((const float *)values->numbers)[at];
}

static gpumat_status check_finite(const char *operation, const fetched *values,
                                  const direct_columns *columns)
{
    const int64_t *offsets = memory_of(columns->offsets), *rows = memory_of(columns->rows);
    for (int64_t column = 0; column < columns->order; column++)
        for (int64_t k = offsets[column]; k < offsets[column + 1]; k++)
            if (!isfinite(part_of(values, columns->positions[k], 0)) ||
                !isfinite(part_of(values, columns->positions[k], values->parts - 1)))
                return fail_with(GPUMAT_INVALID,
                                 "%s: the value at [%" PRId64 ", %" PRId64 "] is not finite",
                                 operation, rows[k], column);
    return GPUMAT_OK;
}

static void gather(const fetched *values, direct_columns *columns)
{
    double *gathered = memory_of(columns->values);
    for (int64_t k = 0; k < columns->count; k++)
        for (int64_t part = 0; part < values->parts; part++)
            *gathered++ = part_of(values, columns->positions[k], part);
}

static void scale(double *numbers, int64_t count, int exponent)
{
    for (int64_t i = 0; exponent != 0 && i < count; i++) numbers[i] = ldexp(numbers[i], exponent);
}

/* Scales numbers that are all near one end of the range, and returns the exponent. */
static int bring_into_range(double *numbers, int64_t count)
{
    enum { LIMIT = 400 };
    double largest = 0, smallest = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(numbers[i]);
        if (size > largest) largest = size;
        if (size > 0 && size < smallest) smallest = size;
    }
    if (largest == 0 || isinf(largest)) return 0;
    const int64_t up = -LIMIT - ilogb(largest);
    const int64_t down = min_i64(ilogb(largest) - LIMIT, ilogb(smallest));
    const int exponent = (int)(up > 0 ? up : down > 0 ? -down : 0);
    scale(numbers, count, exponent);
    return exponent;
}

static int64_t parts_of(const gpumat_array *array)
{
    return gpumat_dtype_is_complex(array->dtype) ? 2 : 1;
}

void columns_scale_sides(const direct_columns *columns, const gpumat_array *b, int *exponents)
{
    const int64_t length = columns->order * parts_of(b);
    for (int64_t j = 0; j < gpumat_array_count(b) / columns->order; j++)
        exponents[j] = bring_into_range((double *)memory_of(b) + j * length, length);
}

bool columns_unscale(const direct_columns *columns, const int *exponents, gpumat_dtype dtype,
                     const gpumat_array *x)
{
    const int64_t length = columns->order * parts_of(x);
    const bool is_double = dtype_needs_f64(dtype);
    bool is_finite = true;
    for (int64_t j = 0; j < gpumat_array_count(x) / columns->order; j++) {
        double *numbers = (double *)memory_of(x) + j * length;
        scale(numbers, length, columns->exponent - exponents[j]);
        for (int64_t i = 0; i < length; i++)
            is_finite &= isfinite(is_double ? numbers[i] : (float)numbers[i]) != 0;
    }
    return is_finite;
}

gpumat_status columns_take_values(gpumat_stream *stream, const char *operation,
                                  const gpumat_array *values, direct_columns *columns)
{
    fetched own = {.parts = parts_of(columns->values), .is_double = dtype_needs_f64(values->dtype)};
    gpumat_status status = sparse_fetch(stream, operation, values, values->dtype, &own.numbers);
    if (status == GPUMAT_OK) status = check_finite(operation, &own, columns);
    if (status == GPUMAT_OK) {
        gather(&own, columns);
        columns->exponent =
            bring_into_range(memory_of(columns->values), columns->count * own.parts);
    }
    free(own.numbers);
    return status;
}

void columns_free(direct_columns *columns)
{
    gpumat_array_destroy(columns->offsets);
    gpumat_array_destroy(columns->rows);
    gpumat_array_destroy(columns->values);
    free(columns->positions);
}
