#include "adapters/blas.h"

#include "common/item.h"

/* An operand, or its transpose, as a matrix of these extents. */
typedef struct strided {
    gpumat_matmul_operand operand;
    const gpumat_matmul_matrix *source;
    int64_t rows, columns, row_elems, column_elems;
} strided;

static strided view_of(gpumat_matmul_operand operand, const gpumat_matmul_matrix *source,
                       int64_t rows, int64_t columns)
{
    return (strided){operand, source, rows, columns, source->row_elems, source->column_elems};
}

static strided turn(strided view)
{
    return (strided){view.operand, view.source,       view.columns,
                     view.rows,    view.column_elems, view.row_elems};
}

static bool place_columns(strided view, bool may_repeat, blas_matrix *out_matrix)
{
    const int64_t leading_elems = view.columns == 1 ? view.rows : view.column_elems;
    if (view.rows > 1 && view.row_elems != 1) return false;
    if (leading_elems < view.rows && !(may_repeat && leading_elems == 0)) return false;
    if (leading_elems > INT32_MAX) return false;
    const int64_t *batch_elems = view.source->batch_elems;
    *out_matrix = (blas_matrix){.operand = view.operand,
                                .dtype = view.source->dtype,
                                .rows = view.rows,
                                .columns = view.columns,
                                .leading_elems = leading_elems,
                                .batch_elems = {batch_elems[0], batch_elems[1]}};
    return true;
}

static const char *place_factor(strided view, blas_matrix *out_matrix)
{
    const bool is_column_major = place_columns(view, false, out_matrix);
    if (is_column_major && !view.source->is_conjugated) return NULL;
    if (!place_columns(turn(view), false, out_matrix))
        return is_column_major ? "it conjugates only a factor that it also transposes"
                               : "a factor is neither row-major nor column-major";
    out_matrix->is_transposed = true;
    out_matrix->is_conjugated = view.source->is_conjugated;
    return NULL;
}

static bool is_bias_vector(strided view)
{
    return (view.rows == 1 || view.row_elems == 1) && view.column_elems == 0 &&
           view.source->batch_elems[BLAS_INNER] == 0;
}

static const char *place_term(strided view, bool library_has_bias, blas_product *product)
{
    if (!view.source->dtype) return NULL;
    if (library_has_bias && view.operand == GPUMAT_MATMUL_BIAS && is_bias_vector(view)) {
        view.columns = 1;
        place_columns(view, false, &product->bias);
        return NULL;
    }
    if (product->c.dtype) return "it adds only one matrix to a product";
    if (place_columns(view, true, &product->c)) return NULL;
    return "a term is not laid out in the order of d";
}

static const char *place_all(const gpumat_matmul_descriptor *given, bool is_turned,
                             bool library_has_bias, blas_product *product)
{
    const int64_t m = given->m, n = given->n, k = given->k;
    const strided a = view_of(GPUMAT_MATMUL_A, &given->a, m, k);
    const strided b = view_of(GPUMAT_MATMUL_B, &given->b, k, n);
    const strided terms[] = {view_of(GPUMAT_MATMUL_C, &given->c, m, n),
                             view_of(GPUMAT_MATMUL_BIAS, &given->bias, m, n),
                             view_of(GPUMAT_MATMUL_RESIDUAL, &given->residual, m, n)};

    const char *obstacle = place_factor(is_turned ? turn(b) : a, &product->a);
    if (!obstacle) obstacle = place_factor(is_turned ? turn(a) : b, &product->b);
    for (size_t i = 0; i < sizeof terms / sizeof *terms && !obstacle; i++)
        obstacle = place_term(is_turned ? turn(terms[i]) : terms[i], library_has_bias, product);
    return obstacle;
}

const char *blas_restate(const gpumat_matmul_descriptor *descriptor, bool library_has_bias,
                         blas_product *out_product)
{
    if (!gpumat_descriptor_is_known(descriptor, sizeof *descriptor) || descriptor->b_is_packed)
        return "the product asks for more than this plugin knows";
    if (descriptor->m > INT32_MAX || descriptor->n > INT32_MAX || descriptor->k > INT32_MAX)
        return "an extent does not fit in 32 bits";
    if (descriptor->residual.dtype && descriptor->activation != GPUMAT_ACTIVATION_NONE)
        return "it adds nothing after an activation";

    /* A d of one row or column may be taken either way round, and the other operands then choose.
     */
    const char *obstacle = "d is neither row-major nor column-major";
    const strided given = view_of(GPUMAT_MATMUL_D, &descriptor->d, descriptor->m, descriptor->n);
    for (int is_turned = 1; is_turned >= 0 && obstacle; is_turned--) {
        const strided d = is_turned ? turn(given) : given;
        *out_product = (blas_product){.m = d.rows, .n = d.columns, .k = descriptor->k};
        if (place_columns(d, false, &out_product->d))
            obstacle = place_all(descriptor, is_turned, library_has_bias, out_product);
    }
    return obstacle;
}

const char *blas_find_gpu_obstacle(const gpumat_matmul_descriptor *descriptor,
                                   const blas_product *product)
{
    enum { MAX_BATCH = 65535 }; /* some kernels lay the batch along the grid's z */
    if (product->a.dtype != product->b.dtype) return "its factors have one type";
    if (product->d.dtype != product->a.dtype && product->d.dtype != GPUMAT_F32)
        return "it does not narrow a product of f32 factors";
    if (descriptor->batch[BLAS_INNER] > MAX_BATCH) return "the batch is longer than 65535";
    if (product->a.batch_elems[BLAS_INNER] < 0 || product->b.batch_elems[BLAS_INNER] < 0 ||
        product->c.batch_elems[BLAS_INNER] < 0 || product->d.batch_elems[BLAS_INNER] < 0)
        return "a batch runs backwards";
    return NULL;
}

blas_scalar blas_scalar_for(gpumat_dtype dtype, const double parts[2])
{
    if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128)
        return (blas_scalar){.in_f64 = {parts[0], parts[1]}};
    return (blas_scalar){.in_f32 = {(float)parts[0], (float)parts[1]}};
}

const double *blas_beta(const blas_product *product, const gpumat_route_call *call)
{
    static const double zero[2] = {0, 0}, one[2] = {1, 0};
    const gpumat_matmul_descriptor *descriptor = call->descriptor;
    if (!product->c.dtype) return zero;
    return product->c.operand == GPUMAT_MATMUL_C ? descriptor->beta : one;
}

gpumat_address blas_address(const blas_matrix *matrix, const gpumat_route_call *call, int64_t outer,
                            int64_t inner)
{
    const int64_t elems =
        outer * matrix->batch_elems[BLAS_OUTER] + inner * matrix->batch_elems[BLAS_INNER];
    gpumat_address address = call->operands[matrix->operand];
    address.offset_bytes += (uint64_t)(elems * dtype_bytes(matrix->dtype));
    return address;
}
