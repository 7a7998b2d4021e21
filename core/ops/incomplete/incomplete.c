/* From a matrix to its factors: scaling, ordering, eliminating, and narrowing to its type. */
#include "ops/incomplete/incomplete.h"

#include "base/checked.h"
#include "ops/incomplete/elimination.h"
#include "ops/incomplete/equilibrate.h"
#include "ops/incomplete/minimum_degree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct factoring {
    const gpumat_iterative_options *options;
    const eliminations *methods;
    host_sparse csr;
    equilibration exponents;
    int32_t *order, *ranks; /* the row that comes at each turn, and each row's turn */
    elimination e;
} factoring;

const char *incomplete_name(gpumat_preconditioner preconditioner)
{
    static const char *const names[] = {
        [GPUMAT_ILU0] = "ilu0", [GPUMAT_ILUT] = "ilut", [GPUMAT_IC0] = "ic0"};
    return (size_t)preconditioner < GPUMAT_LENGTH(names) ? names[preconditioner] : NULL;
}

/* ---- Memory ---- */

gpumat_status rows_reserve(const elimination *e, growing_rows *rows, int64_t count)
{
    if (count < rows->capacity) return GPUMAT_OK;
    if (count >= INT32_MAX)
        return fail_with(GPUMAT_UNSUPPORTED, "%s: a factor would have more than %d entries",
                         e->operation, INT32_MAX);
    const size_t capacity = (size_t)min_i64(2 * count + 1024, INT32_MAX);
    int32_t *columns = realloc(rows->columns, capacity * sizeof *columns);
    if (columns) rows->columns = columns;
    void *values = columns ? realloc(rows->values, capacity * e->item_bytes) : NULL;
    if (!values)
        return fail_with(GPUMAT_NO_MEMORY, "%s: no host memory for a factor of %zu entries",
                         e->operation, capacity);
    rows->values = values;
    rows->capacity = (int64_t)capacity;
    return GPUMAT_OK;
}

static void rows_free(const growing_rows *rows)
{
    free(rows->offsets);
    free(rows->columns);
    free(rows->values);
}

static gpumat_status allocate(factoring *f)
{
    elimination *e = &f->e;
    int32_t **lists[] = {&f->exponents.rows, &f->exponents.columns, &f->order,         &f->ranks,
                         &e->a.offsets,      &e->lower.offsets,     &e->upper.offsets, &e->places};
    for (size_t i = 0; i < GPUMAT_LENGTH(lists); i++)
        GPUMAT_TRY(sparse_allocate(e->operation, e->order + 1, sizeof(int32_t), lists[i]));
    for (int32_t i = 0; i < e->order; i++) f->order[i] = e->places[i] = i;
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, e->item_bytes, &e->inverses));
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, e->item_bytes, &e->row));
    return rows_reserve(e, &e->a, f->csr.layout.count);
}

static void factoring_free(factoring *f)
{
    host_sparse_free(&f->csr);
    rows_free(&f->e.a), rows_free(&f->e.lower), rows_free(&f->e.upper);
    free(f->exponents.rows), free(f->exponents.columns), free(f->order), free(f->ranks);
    free(f->e.places), free(f->e.inverses), free(f->e.row);
}

void incomplete_factors_free(incomplete_factors *factors)
{
    host_sparse_free(&factors->lower);
    host_sparse_free(&factors->upper);
    free(factors->before.order), free(factors->before.scales);
    free(factors->after.order), free(factors->after.scales);
}

/* ---- Eliminating ---- */

/* Gives the elimination the matrix, scaled and in the present order. */
static void arrange(const factoring *f)
{
    const int32_t *offsets = f->csr.outer, *columns = f->csr.inner;
    const gpumat_dtype dtype = f->csr.layout.dtype;
    const growing_rows *a = &f->e.a;
    const int64_t parts = sparse_parts(dtype);
    double *values = a->values;
    for (int32_t turn = 0; turn < f->e.order; turn++) f->ranks[f->order[turn]] = turn;
    for (int32_t turn = 0, count = 0; turn < f->e.order; a->offsets[++turn] = count) {
        const int32_t i = f->order[turn];
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++) {
            const int exponent = f->exponents.rows[i] + f->exponents.columns[columns[k]];
            a->columns[count++] = f->ranks[columns[k]];
            for (int64_t part = 0; part < parts; part++)
                *values++ = ldexp(part_get(f->csr.values, dtype, k * parts + part), -exponent);
        }
    }
}

static gpumat_status factor_ilu0(factoring *f)
{
    int32_t row;
    GPUMAT_TRY(equilibrate(f->e.operation, &f->csr, &f->exponents));
    arrange(f);
    GPUMAT_TRY(f->methods->ilu0(&f->e, &row));
    if (row == f->e.order) return GPUMAT_OK;
    return failed_at_pivot(row, fail_with(GPUMAT_SINGULAR,
                                          "ilu0: the pivot of row %" PRId32
                                          " is zero; ilut can swap it for another",
                                          row));
}

/* It can break down on a definite matrix, but not once the diagonal is large enough, as Manteuffel
 * showed. No entry of such a matrix is larger than its diagonal ones, which bounds the shift. */
static gpumat_status factor_ic0(factoring *f)
{
    int32_t row;
    GPUMAT_TRY(equilibrate_hermitian(f->e.operation, &f->csr, &f->exponents));
    arrange(f);
    GPUMAT_TRY(f->methods->ic0(&f->e, 0, &row));
    for (int exponent = -10; row < f->e.order && exponent <= ilogb(f->e.order) + 1; exponent++)
        GPUMAT_TRY(f->methods->ic0(&f->e, ldexp(1, exponent), &row));
    if (row == f->e.order) return GPUMAT_OK;
    return failed_at_pivot(row, fail_with(GPUMAT_INDEFINITE,
                                          "ic0: the matrix is not positive definite: the entries "
                                          "of row %" PRId32 " far outweigh its diagonal",
                                          row));
}

static gpumat_status try_ilut(factoring *f, graph_kind kind, double pivot_threshold,
                              int64_t most_swaps, int32_t *out_row)
{
    const gpumat_iterative_options *options = f->options;
    const ilut_settings settings = {
        options->drop_tolerance, options->fill_factor,
        options->pivot_threshold > 0 ? options->pivot_threshold : pivot_threshold, most_swaps};
    GPUMAT_TRY(minimum_degree_order(f->e.operation, &f->csr, kind, f->order));
    arrange(f);
    return f->methods->ilut(&f->e, &settings, out_row);
}

/* The order that makes least fill counts on pivots from the diagonal, so those are taken even when
 * small. If many will not do, the work starts again in an order that allows for any. */
static gpumat_status factor_ilut(factoring *f)
{
    int32_t row;
    GPUMAT_TRY(equilibrate(f->e.operation, &f->csr, &f->exponents));
    GPUMAT_TRY(try_ilut(f, GPUMAT_GRAPH_OF_SUM, 1e-4, f->e.order / 100, &row));
    if (row == f->e.order) return GPUMAT_OK;
    return try_ilut(f, GPUMAT_GRAPH_OF_PRODUCT, 0.1, INT64_MAX, &row);
}

/* ---- The result ---- */

static void narrow_in_place(char *numbers, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        double wide;
        memcpy(&wide, numbers + at * sizeof wide, sizeof wide);
        memcpy(numbers + at * sizeof(float), &(float){(float)wide}, sizeof(float));
    }
}

/* Takes over the rows' memory. */
static host_sparse as_triangle(const factoring *f, growing_rows *rows)
{
    host_sparse triangle = {f->csr.layout, rows->offsets, rows->columns, .values = rows->values};
    triangle.layout.count = rows->offsets[f->e.order];
    *rows = (growing_rows){0};
    const gpumat_dtype dtype = triangle.layout.dtype;
    if (!dtype_needs_f64(dtype))
        narrow_in_place(triangle.values, (size_t)(triangle.layout.count * sparse_parts(dtype)));
    return triangle;
}

/* The scale is 2^exponent, times the inverse of the pivot at a place unless that is negative. */
static void set_scale(const factoring *f, void *scales, int64_t at, int32_t place, int exponent)
{
    const gpumat_dtype dtype = f->csr.layout.dtype;
    const int64_t parts = sparse_parts(dtype);
    const double *inverses = f->e.inverses;
    for (int64_t part = 0; part < parts; part++)
        part_set(scales, dtype, at * parts + part,
                 ldexp(place < 0 ? part == 0 : inverses[place * parts + part], exponent));
}

static gpumat_status hand_over(factoring *f, int exponent, incomplete_factors *factors)
{
    elimination *e = &f->e;
    const bool is_cholesky = f->options->preconditioner == GPUMAT_IC0;
    scaled_permutation *before = &factors->before, *after = &factors->after;
    const size_t item_bytes = gpumat_dtype_bytes(f->csr.layout.dtype);
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, item_bytes, &before->scales));
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, item_bytes, &after->scales));
    before->order = f->order, after->order = f->ranks;
    f->order = f->ranks = NULL;

    /* Cholesky's scaling is the same on both sides, which is already that balance. */
    const int shift = is_cholesky ? 0 : -exponent;
    for (int32_t i = 0; i < e->order; i++) {
        after->order[i] = e->places[after->order[i]];
        set_scale(f, before->scales, i, is_cholesky ? i : -1,
                  shift - f->exponents.rows[before->order[i]]);
        set_scale(f, after->scales, i, after->order[i], -shift - f->exponents.columns[i]);
    }
    factors->lower = as_triangle(f, &e->lower);
    if (!is_cholesky) factors->upper = as_triangle(f, &e->upper);
    return GPUMAT_OK;
}

gpumat_status incomplete_factor(const host_sparse *a, const gpumat_iterative_options *options,
                                int exponent, incomplete_factors *out_factors)
{
    const gpumat_sparse_layout *layout = &a->layout;
    const char *operation = incomplete_name(options->preconditioner);
    *out_factors = (incomplete_factors){0};
    if (max_i64(layout->rows, sparse_value_count(layout)) > INT32_MAX / 2)
        return fail_with(GPUMAT_UNSUPPORTED, "%s: a has more than %d rows or entries", operation,
                         INT32_MAX / 2);

    const bool is_complex = gpumat_dtype_is_complex(layout->dtype);
    factoring f = {.options = options,
                   .methods = is_complex ? &complex_eliminations : &real_eliminations,
                   .csr.layout = sparse_layout_as(layout, GPUMAT_CSR),
                   .e = {.operation = operation,
                         .order = (int32_t)layout->rows,
                         .item_bytes = sizeof(double) << is_complex}};
    gpumat_status status = host_sparse_assemble(operation, a, &f.csr);
    if (status == GPUMAT_OK) status = allocate(&f);
    if (status == GPUMAT_OK)
        status = options->preconditioner == GPUMAT_ILUT   ? factor_ilut(&f)
                 : options->preconditioner == GPUMAT_ILU0 ? factor_ilu0(&f)
                                                          : factor_ic0(&f);
    if (status == GPUMAT_OK) status = hand_over(&f, exponent, out_factors);
    factoring_free(&f);
    return status;
}
