#include "ops/matmul/rounding.h"

#include "base/checked.h"
#include "ops/matmul/choice.h"

#include <gpumat/elementwise.h>

enum { NARROW_BYTES = 2, ALIGNED_ELEMS = 8 };
enum { LEAST_USES = 32 }; /* of each element, to save more time than the pass takes */

static gpumat_matmul_operand wide_factor(const gpumat_matmul_descriptor *p)
{
    return p->a.dtype == GPUMAT_F32 ? GPUMAT_MATMUL_A : GPUMAT_MATMUL_B;
}

bool matmul_rounding_pays(const gpumat_matmul_descriptor *given)
{
    return given->allow_rounding >= GPUMAT_ROUNDING_16_BITS && !given->b_is_packed &&
           matmul_is_narrow(given->a.dtype) != matmul_is_narrow(given->b.dtype) &&
           min_i64(given->m, given->n) > MATMUL_FEW_ROWS &&
           (wide_factor(given) == GPUMAT_MATMUL_A ? given->n : given->m) >= LEAST_USES;
}

/* Batches, rows and columns. A batch that repeats one matrix counts as one. */
static gpumat_shape shape_of(const gpumat_matmul_descriptor *p, gpumat_matmul_operand factor)
{
    const gpumat_matmul_matrix *matrix = matmul_matrix_at(p, factor);
    const bool is_a = factor == GPUMAT_MATMUL_A;
    return GPUMAT_SHAPE(matrix->batch_elems[0] ? p->batch[0] : 1,
                        matrix->batch_elems[1] ? p->batch[1] : 1, is_a ? p->m : p->k,
                        is_a ? p->k : p->n);
}

/* The copy keeps its factor's order, with each line aligned to 16 bytes. */
matmul_rounded matmul_rounded_from(const gpumat_matmul_descriptor *given)
{
    matmul_rounded rounded = {.descriptor = *given, .factor = wide_factor(given)};
    const bool is_a = rounded.factor == GPUMAT_MATMUL_A;
    gpumat_matmul_matrix *matrix = is_a ? &rounded.descriptor.a : &rounded.descriptor.b;
    const gpumat_shape shape = shape_of(given, rounded.factor);
    int64_t *const strides[] = {&matrix->batch_elems[0], &matrix->batch_elems[1],
                                &matrix->row_elems, &matrix->column_elems};
    const int inner = matmul_is_column_major(matrix) ? 2 : 3;
    const int axes[] = {inner, 5 - inner, 1, 0};
    int64_t elems = 1;
    for (size_t i = 0; i < GPUMAT_LENGTH(axes); i++) {
        const int64_t extent = shape.extent[axes[i]];
        *strides[axes[i]] = extent > 1 ? elems : 0;
        elems = divide_up(elems * extent, ALIGNED_ELEMS) * ALIGNED_ELEMS;
    }
    matrix->dtype = is_a ? given->b.dtype : given->a.dtype;
    rounded.descriptor.allow_rounding = GPUMAT_ROUNDING_NONE;
    rounded.bytes = (uint64_t)elems * NARROW_BYTES;
    return rounded;
}

static gpumat_array laid_out(gpumat_array view, const gpumat_matmul_matrix *matrix,
                             gpumat_shape shape)
{
    view.dtype = matrix->dtype;
    view.item_bytes = gpumat_dtype_bytes(matrix->dtype);
    view.shape = shape;
    view.stride[0] = matrix->batch_elems[0];
    view.stride[1] = matrix->batch_elems[1];
    view.stride[2] = matrix->row_elems;
    view.stride[3] = matrix->column_elems;
    return view;
}

gpumat_status matmul_round(gpumat_stream *stream, const gpumat_matmul_descriptor *given,
                           const gpumat_array *source, device_storage *storage,
                           gpumat_array *out_view)
{
    const matmul_rounded rounded = matmul_rounded_from(given);
    const gpumat_shape shape = shape_of(given, rounded.factor);
    const gpumat_array from = laid_out(*source, matmul_matrix_at(given, rounded.factor), shape);
    *out_view = laid_out((gpumat_array){.runtime = source->runtime, .storage = storage},
                         matmul_matrix_at(&rounded.descriptor, rounded.factor), shape);
    return gpumat_cast(stream, &from, out_view);
}
