/* The sum of two matrices, whose lines are merged on the host. */
#include "array/operands.h"
#include "base/checked.h"
#include "base/options.h"
#include "base/protect.h"
#include "ops/sparse/matrix.h"

#include <gpumat/sparse_assembly.h>

static const char operation[] = "sparse_add";

/* A matrix in the format and the index type of the sum, and its factor. */
typedef struct addend {
    host_sparse matrix;
    double factor[2];
} addend;

/* A real factor leaves infinities as they are. */
SPARSE_INLINE void add_scaled(gpumat_dtype dtype, const addend *term, int64_t k, double sum[2])
{
    const int64_t parts = sparse_parts(dtype);
    const double re = part_get(term->matrix.values, dtype, k * parts);
    sum[0] += term->factor[0] * re;
    if (parts == 1) return;
    const double im = part_get(term->matrix.values, dtype, k * parts + 1);
    sum[1] += term->factor[0] * im;
    if (term->factor[1] == 0) return;
    sum[0] -= term->factor[1] * im;
    sum[1] += term->factor[1] * re;
}

SPARSE_INLINE void merge_as(gpumat_dtype dtype, gpumat_dtype index_dtype, const addend a,
                            const addend b, host_sparse *sum)
{
    const int64_t parts = sparse_parts(dtype), lines = sparse_line_count(&sum->layout);
    const host_sparse target = *sum;
    int64_t i = 0, j = 0, count = 0;
    index_set(target.outer, index_dtype, 0, 0);
    for (int64_t line = 1; line <= lines; line++) {
        const int64_t a_end = index_get(a.matrix.outer, index_dtype, line);
        const int64_t b_end = index_get(b.matrix.outer, index_dtype, line);
        for (; i < a_end || j < b_end; count++) {
            const int64_t in_a = i < a_end ? index_get(a.matrix.inner, index_dtype, i) : INT64_MAX;
            const int64_t in_b = j < b_end ? index_get(b.matrix.inner, index_dtype, j) : INT64_MAX;
            double value[2] = {0, 0};
            if (in_a <= in_b) add_scaled(dtype, &a, i++, value);
            if (in_b <= in_a) add_scaled(dtype, &b, j++, value);
            index_set(target.inner, index_dtype, count, min_i64(in_a, in_b));
            for (int64_t part = 0; part < parts; part++)
                part_set(target.values, dtype, count * parts + part, value[part]);
        }
        index_set(target.outer, index_dtype, line, count);
    }
    sum->layout.count = count;
    sum->is_canonical = true;
}

static void merge(const addend terms[2], host_sparse *sum)
{
    const gpumat_dtype dtype = sum->layout.dtype, index_dtype = sum->layout.index_dtype;
    if (index_dtype == GPUMAT_I32 && dtype == GPUMAT_F64)
        merge_as(GPUMAT_F64, GPUMAT_I32, terms[0], terms[1], sum);
    else if (index_dtype == GPUMAT_I32 && dtype == GPUMAT_F32)
        merge_as(GPUMAT_F32, GPUMAT_I32, terms[0], terms[1], sum);
    else
        merge_as(dtype, index_dtype, terms[0], terms[1], sum);
}

static gpumat_status fetch_as(gpumat_stream *stream, const gpumat_sparse *matrix,
                              const gpumat_sparse_layout *wanted, host_sparse *out_host)
{
    const gpumat_sparse_layout *own = &matrix->layout;
    if (own->format == wanted->format && own->index_dtype == wanted->index_dtype)
        return sparse_fetch_matrix(stream, operation, matrix, own->dtype, out_host);
    host_sparse stored;
    out_host->layout = *wanted;
    gpumat_status status = sparse_fetch_matrix(stream, operation, matrix, own->dtype, &stored);
    if (status == GPUMAT_OK) status = host_sparse_assemble(operation, &stored, out_host);
    host_sparse_free(&stored);
    return status;
}

static gpumat_status add(gpumat_stream *stream, const gpumat_sparse *a, const gpumat_sparse *b,
                         addend terms[2], gpumat_sparse **out_sum)
{
    const gpumat_sparse_format format = a->layout.format;
    gpumat_sparse_layout room =
        sparse_layout_as(&a->layout, format == GPUMAT_CSC ? GPUMAT_CSC : GPUMAT_CSR);
    room.count = sparse_value_count(&a->layout) + sparse_value_count(&b->layout);
    room.index_dtype = sparse_narrowest(&room);
    GPUMAT_TRY(fetch_as(stream, a, &room, &terms[0].matrix));
    GPUMAT_TRY(fetch_as(stream, b, &room, &terms[1].matrix));

    sparse_draft draft;
    gpumat_status status = sparse_draft_open(stream, operation, &room, &draft);
    if (status == GPUMAT_OK) {
        merge(terms, &draft.host);
        gpumat_sparse_layout wanted = a->layout;
        wanted.index_dtype = 0;
        status = format == room.format
                     ? sparse_draft_finish(stream, operation, &draft, out_sum)
                     : sparse_assemble(stream, operation, &draft.host, &wanted, out_sum);
    }
    sparse_draft_free(&draft);
    return status;
}

static gpumat_status read_factor(const char *name, gpumat_arg given, gpumat_dtype dtype,
                                 double out_factor[2])
{
    if (!given.kind) given = gpumat_arg_i32(1);
    union {
        float in_f32[2];
        double in_f64[2];
    } stored = {.in_f64 = {0}};
    const gpumat_status status = scalar_store(&given, dtype, &stored);
    if (status != GPUMAT_OK) error_prefix("%s: %s: ", operation, name);
    for (int part = 0; part < 2; part++) out_factor[part] = part_get(&stored, dtype, part);
    return status;
}

gpumat_status gpumat_sparse_add(gpumat_stream *stream, const gpumat_sparse *a,
                                const gpumat_sparse *b, const gpumat_sparse_add_options *options,
                                gpumat_sparse **out_sum)
{
    GPUMAT_HOLD_TRAPS();
    GPUMAT_REQUIRE_OUT(operation, out_sum);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(sparse_check(stream->runtime, a, operation, "a"));
    GPUMAT_TRY(sparse_check(stream->runtime, b, operation, "b"));
    gpumat_array first = *a->values, second = *b->values;
    first.shape = GPUMAT_SHAPE(a->layout.rows, a->layout.columns);
    second.shape = GPUMAT_SHAPE(b->layout.rows, b->layout.columns);
    GPUMAT_TRY(operands_check_types(operation, "a", &first, "b", &second));
    GPUMAT_TRY(operands_check_shapes(operation, "a", &first, "b", &second));

    gpumat_sparse_add_options ours;
    addend terms[2] = {0};
    GPUMAT_TRY(options_read(operation, options, &ours, sizeof ours));
    GPUMAT_TRY(read_factor("alpha", ours.alpha, first.dtype, terms[0].factor));
    GPUMAT_TRY(read_factor("beta", ours.beta, first.dtype, terms[1].factor));
    const gpumat_status status = add(stream, a, b, terms, out_sum);
    host_sparse_free(&terms[0].matrix);
    host_sparse_free(&terms[1].matrix);
    return status;
}
