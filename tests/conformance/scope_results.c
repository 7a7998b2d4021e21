/* The types, shapes and values that each family gives through a scope, against NumPy's. The
 * operations have suites of their own, so this keeps to the kernels that those compile. */
#include "support/gguf.h"
#include "support/test.h"

#include <math.h>

static gpumat_scope *sc;

#define LIST(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})
#define F32(shape, ...) gpumat_new_from_host(sc, GPUMAT_F32, shape, LIST(float, __VA_ARGS__))
#define I32(shape, ...) gpumat_new_from_host(sc, GPUMAT_I32, shape, LIST(int32_t, __VA_ARGS__))
#define S GPUMAT_SHAPE
#define SCALAR GPUMAT_SCALAR_SHAPE

/* The array has that type and shape, and begins with those values. A complex element is two. */
#define IS(array, dtype, shape, ...)                                                               \
    expect(__LINE__, array, dtype, shape, LIST(double, __VA_ARGS__))

static double part_at(const void *data, gpumat_dtype part, size_t i)
{
    switch (part) {
    case GPUMAT_I32: return ((const int32_t *)data)[i];
    case GPUMAT_I64: return (double)((const int64_t *)data)[i];
    case GPUMAT_F32: return ((const float *)data)[i];
    default: return ((const double *)data)[i];
    }
}

static void expect(int line, const gpumat_array *array, gpumat_dtype dtype, gpumat_shape shape,
                   const double *wanted, size_t wanted_bytes)
{
    double data[64];
    EXPECT(gpumat_scope_check(sc, gpumat_array_to_host(test_stream(), array, data, sizeof data)) ==
               GPUMAT_OK,
           "line %d: %s", line, gpumat_last_error()->message);
    EXPECT(gpumat_array_dtype(array) == dtype, "line %d: the type is %s", line,
           gpumat_dtype_name(gpumat_array_dtype(array)));
    EXPECT(gpumat_shape_equal(gpumat_array_shape(array), shape), "line %d: wrong shape", line);
    for (size_t i = 0; i < wanted_bytes / sizeof *wanted; i++) {
        const double got = part_at(data, gpumat_dtype_part(dtype), i);
        EXPECT(fabs(got - wanted[i]) <= 1e-5 * (1 + fabs(wanted[i])),
               "line %d: value %zu is %g, not %g", line, i, got, wanted[i]);
    }
}

/* The expression, made in a scope of its own, is refused with those words. */
#define REFUSED(expression, ...)                                                                   \
    do {                                                                                           \
        gpumat_scope *outer = sc;                                                                  \
        sc = gpumat_scope_begin(test_stream());                                                    \
        ck_assert_ptr_null(expression);                                                            \
        FAILS(gpumat_scope_end(sc), GPUMAT_INVALID, __VA_ARGS__);                                  \
        sc = outer;                                                                                \
    } while (0)

/* Begins the scope, and gives [[1, 2, 3], [4, 5, 6]]. */
static gpumat_array *begin(void)
{
    sc = gpumat_scope_begin(test_stream());
    return F32(S(2, 3), 1, 2, 3, 4, 5, 6);
}

static bool has_f64(void)
{
    return gpumat_runtime_device(test_runtime())->has_f64;
}

TEST(views)
{
    const gpumat_array *a = begin();
    ck_assert(gpumat_array_rank(a) == 2 && gpumat_array_extent(a, -1) == 3 &&
              gpumat_array_extent(a, 0) == 2);
    ck_assert(gpumat_array_extent(a, 2) == -1 && gpumat_array_extent(a, -3) == -1 &&
              gpumat_array_extent(NULL, 0) == -1);
    const gpumat_axis_slice slices[] = {{0, 1, -1, -1}, {-1, 0, 3, 2}};
    IS(gpumat_new_slice_axes(sc, a, slices, 2), GPUMAT_F32, S(2, 2), 4, 6, 1, 3);
    IS(gpumat_new_slice(sc, a, 1, 1, 3, 1), GPUMAT_F32, S(2, 2), 2, 3, 5, 6);
    IS(gpumat_new_swap_axes(sc, gpumat_new_reshape(sc, a, S(1, 2, -1)), -1, -2), GPUMAT_F32,
       S(1, 3, 2), 1, 4, 2);
    IS(gpumat_new_permute(sc, a, (const int32_t[]){1, 0}, 2), GPUMAT_F32, S(3, 2), 1, 4, 2);
    IS(gpumat_new_copy(sc, gpumat_new_broadcast(sc, a, S(2, 2, 3))), GPUMAT_F32, S(2, 2, 3), 1, 2,
       3, 4, 5, 6, 1);

    const char item[12] = "opaque";
    char back[2][12];
    const gpumat_array *items =
        gpumat_new_copy(sc, gpumat_new_fill(sc, GPUMAT_VALUE(item), GPUMAT_OPAQUE, S(2)));
    OK(gpumat_scope_check(sc, gpumat_array_to_host(test_stream(), items, back, sizeof back)));
    ck_assert_str_eq(back[1], item);
    OK(gpumat_scope_end(sc));
}

TEST(one_number_of_any_real_type)
{
    const gpumat_array *a = begin();
    double value = 0;
    for (gpumat_dtype dtype = GPUMAT_BOOL; dtype <= GPUMAT_F64; dtype++) {
        const int wanted = dtype == GPUMAT_BOOL                               ? 1
                           : gpumat_dtype_kind(dtype) == GPUMAT_KIND_UNSIGNED ? 200
                                                                              : -7;
        OK(gpumat_array_to_double(test_stream(),
                                  gpumat_new_fill(sc, GPUMAT_ARG(wanted), dtype, S(1, 1)), &value));
        ck_assert_double_eq(value, wanted);
    }
    FAILS(gpumat_array_to_double(test_stream(), a, &value), GPUMAT_INVALID, "[2, 3]");
    FAILS(gpumat_array_to_double(test_stream(), gpumat_new_array(sc, GPUMAT_COMPLEX64, SCALAR),
                                 &value),
          GPUMAT_INVALID, "complex64");
    OK(gpumat_scope_end(sc));
}

TEST(elements)
{
    const gpumat_array *a = begin(), *column = F32(S(2, 1), 10, 20);
    IS(gpumat_new_add(sc, F32(S(3), 1, 2, 3), column), GPUMAT_F32, S(2, 3), 11, 12, 13, 21);
    if (has_f64()) IS(gpumat_new_add(sc, a, I32(S(3), 1, 1, 2)), GPUMAT_F64, S(2, 3), 2, 3, 5, 5);
    IS(gpumat_new_cast(sc, a, GPUMAT_I32), GPUMAT_I32, S(2, 3), 1, 2);
    IS(gpumat_new_map(sc, "x, y, k -> k * x + y", GPUMAT_ARGS(a, a, 2.0F)), GPUMAT_F32, S(2, 3), 3,
       6);
    gpumat_array *both[2];
    gpumat_new_map_many(sc, "x, y -> x + y, i32(x)", GPUMAT_ARGS(a, column), 2, both);
    IS(both[0], GPUMAT_F32, S(2, 3), 11, 12, 13, 24);
    IS(both[1], GPUMAT_I32, S(2, 3), 1, 2);
    REFUSED(gpumat_new_map(sc, "x -> x, x", GPUMAT_ARGS(a)), "2 results");
    REFUSED(gpumat_new_add(sc, a, F32(S(2), 1, 2)), "add", "[2, 3]", "[2]");

    const gpumat_random_source source = {.seed = 1};
    IS(gpumat_new_random_integers(sc, source, 4, 5, GPUMAT_I32, S(2)), GPUMAT_I32, S(2), 4, 4);
    IS(gpumat_new_random_uniform(sc, source, 1, 1.000001, GPUMAT_F32, S(2)), GPUMAT_F32, S(2), 1,
       1);
    IS(gpumat_new_random_normal(sc, source, 3, 1e-7, GPUMAT_F32, S(2)), GPUMAT_F32, S(2), 3, 3);
    ck_assert_int_eq(gpumat_array_count(gpumat_new_random_bits(sc, source, GPUMAT_U32, S(5))), 5);
    OK(gpumat_scope_end(sc));
}

TEST(axes)
{
    const gpumat_array *a = begin(), *keys = I32(S(3), 7, 9, 8);
    IS(gpumat_new_reduce(sc, GPUMAT_SUM, a, GPUMAT_OVER(-1)), GPUMAT_F32, S(2), 6, 15);
    IS(gpumat_new_reduce(sc, GPUMAT_ARGMAX, a, GPUMAT_OVER_ALL), GPUMAT_I64, SCALAR, 5);
    IS(gpumat_new_variance(sc, a, GPUMAT_OVER(1), 1), GPUMAT_F32, S(2), 1, 1);
    IS(gpumat_new_dot(sc, a, a, GPUMAT_OVER(1)), GPUMAT_F32, S(2), 14, 77);
    IS(gpumat_new_map_reduce(sc, GPUMAT_MAX, "x, y -> abs(x - y)",
                             GPUMAT_ARGS(a, F32(S(3), 1, 1, 1)), GPUMAT_OVER_ALL),
       GPUMAT_F32, SCALAR, 5);
    IS(gpumat_new_scan(sc, GPUMAT_SUM, keys, 0), GPUMAT_I64, S(3), 7, 16, 24);
    IS(gpumat_new_scan_exclusive(sc, GPUMAT_SUM, a, 1), GPUMAT_F32, S(2, 3), 0, 1, 3, 0);

    gpumat_array *values;
    IS(gpumat_new_sort(sc, keys, 0), GPUMAT_I32, S(3), 7, 8, 9);
    IS(gpumat_new_argsort(sc, keys, 0), GPUMAT_I64, S(3), 0, 2, 1);
    gpumat_new_sort_by_key(sc, keys, F32(S(3), 1, 2, 3), 0, NULL, &values);
    IS(values, GPUMAT_F32, S(3), 1, 3, 2);

    IS(gpumat_new_gather(sc, a, -1, I32(S(1, 2), 2, 0)), GPUMAT_F32, S(2, 1, 2), 3, 1, 6, 4);
    IS(gpumat_new_gather_elements(sc, a, 1, I32(S(1, 2), 2, 0)), GPUMAT_F32, S(2, 2), 3, 1, 6, 4);
    const gpumat_array *parts[] = {gpumat_new_cast(sc, F32(S(2, 1), 8, 9), GPUMAT_F16), a};
    IS(gpumat_new_concatenate(sc, parts, 2, -1), GPUMAT_F32, S(2, 4), 8, 1, 2, 3, 9);
    REFUSED(gpumat_new_concatenate(sc, parts, 2, 0), "concatenate");
    REFUSED(gpumat_new_gather(sc, a, 1, I32(S(1, 1, 1, 1, 1, 1, 1, 1), 0)), "gather");
    OK(gpumat_scope_end(sc));
}

TEST(selection)
{
    const gpumat_array *a = begin(), *keys = I32(S(5), 7, 0, 7, 2, 0);
    gpumat_array *values, *indices, *inverse, *counts;
    gpumat_new_topk(sc, a, 2, -1, NULL, &values, &indices);
    IS(values, GPUMAT_F32, S(2, 2), 3, 2, 6, 5);
    IS(indices, GPUMAT_I64, S(2, 2), 2, 1, 2, 1);
    IS(gpumat_new_quantile(sc, a, 0.25, GPUMAT_OVER(1)), GPUMAT_F32, S(2), 1.5, 4.5);
    if (has_f64()) IS(gpumat_new_median(sc, keys, GPUMAT_OVER_ALL), GPUMAT_F64, SCALAR, 2);
    REFUSED(gpumat_new_quantile(sc, a, 2, GPUMAT_OVER_ALL), "q is 2");

    IS(gpumat_new_nonzero(sc, keys), GPUMAT_I64, S(3, 1), 0, 2, 3);
    IS(gpumat_new_masked_select(sc, a, I32(S(2), 0, 9)), GPUMAT_F32, S(1, 3), 4, 5, 6);
    REFUSED(gpumat_new_masked_select(sc, a, keys), "[5]", "[2, 3]");

    IS(gpumat_new_histogram(sc, a, 0, 6, 3), GPUMAT_I64, S(3), 1, 2, 3);
    IS(gpumat_new_histogram_between(sc, a, F32(S(3), 2, 3, 5)), GPUMAT_I64, S(2), 1, 3);
    IS(gpumat_new_bincount(sc, keys, 3), GPUMAT_I64, S(8), 2, 0, 1, 0, 0, 0, 0, 2);
    IS(gpumat_new_bincount(sc, keys, 9), GPUMAT_I64, S(9), 2);
    REFUSED(gpumat_new_histogram(sc, a, 0, 6, 0), "at least one bin");

    const gpumat_array *halves = gpumat_new_cast(sc, F32(S(2), 2, 4.5f), GPUMAT_F16);
    IS(gpumat_new_searchsorted(sc, halves, a, GPUMAT_SEARCH_RIGHT), GPUMAT_I64, S(2, 3), 0, 1, 1, 1,
       2, 2);
    gpumat_new_unique(sc, keys, &values, &indices, &inverse, &counts);
    IS(values, GPUMAT_I32, S(3), 0, 2, 7);
    IS(indices, GPUMAT_I64, S(3), 1, 3, 0);
    IS(inverse, GPUMAT_I64, S(5), 2, 0, 2, 1, 0);
    IS(counts, GPUMAT_I64, S(3), 2, 1, 2);
    OK(gpumat_scope_end(sc));
}

TEST(products)
{
    const gpumat_array *a = begin(), *v = F32(S(3), 1, 0, -1), *t = gpumat_new_transpose(sc, a);
    IS(gpumat_new_matmul(sc, a, t), GPUMAT_F32, S(2, 2), 14, 32, 32, 77);
    IS(gpumat_new_matmul(sc, v, v), GPUMAT_F32, SCALAR, 2);
    IS(gpumat_new_matmul(sc, v, gpumat_new_broadcast(sc, t, S(4, 3, 2))), GPUMAT_F32, S(4, 2), -2,
       -2, -2);
    if (has_f64()) IS(gpumat_new_matmul(sc, a, I32(S(3), 1, 1, 0)), GPUMAT_F64, S(2), 3, 9);
    IS(gpumat_new_einsum(sc, "ij,j->i", GPUMAT_ARGS(a, v)), GPUMAT_F32, S(2), -2, -2);
    REFUSED(gpumat_new_matmul(sc, a, a), "as many columns");
    REFUSED(gpumat_new_einsum(sc, "ij,j->i", GPUMAT_ARGS(a, 2)), "operand 2");

    gpumat_packed *packed =
        gpumat_new_packed(sc, a, GPUMAT_OPTIONS(gpumat_packed_options, .summed_axis = 1));
    IS(gpumat_new_packed_gather(sc, packed, I32(S(1), 1)), GPUMAT_F32, S(1, 3), 4, 5, 6);
    IS(gpumat_new_matmul_with(sc, a, NULL,
                              GPUMAT_OPTIONS(gpumat_matmul_options, .packed_b = packed)),
       GPUMAT_F32, S(2, 2), 14, 32, 32, 77);
    REFUSED(
        gpumat_new_matmul_with(sc, a, t, GPUMAT_OPTIONS(gpumat_matmul_options, .packed_b = packed)),
        "must be NULL");

    const int8_t block[34] = {0, 0x40, 1, -2, 3}; /* a scale of 2 in f16, then the weights */
    packed = gpumat_new_packed_from_blocks(sc, GPUMAT_Q8_0, S(1, 32), block, sizeof block);
    IS(gpumat_new_packed_gather(sc, packed, I32(S(1), 0)), GPUMAT_F32, S(1, 32), 2, -4, 6, 0);
    OK(gpumat_scope_end(sc));
}

/* The calls have equal layouts, so a cache that confused their terms would show. */
TEST(a_products_terms)
{
    const gpumat_array *a = begin(), *t = gpumat_new_transpose(sc, a), *term = F32(S(2), -20, 1);
    gpumat_matmul_options options = {.size_bytes = sizeof options, .bias = term};
    IS(gpumat_new_matmul_with(sc, a, t, &options), GPUMAT_F32, S(2, 2), -6, 33, 12, 78);
    options.activation = GPUMAT_ACTIVATION_RELU;
    IS(gpumat_new_matmul_with(sc, a, t, &options), GPUMAT_F32, S(2, 2), 0, 33, 12, 78);
    options.bias = NULL, options.residual = term;
    gpumat_array *d = gpumat_new_matmul_with(sc, a, t, &options);
    IS(d, GPUMAT_F32, S(2, 2), -6, 33, 12, 78);

    options.residual = d;
    OK(gpumat_matmul_with(test_stream(), a, t, &options, d));
    IS(d, GPUMAT_F32, S(2, 2), 8, 65, 44, 155);
    options.residual = NULL, options.bias = gpumat_new_select(sc, d, 0, 0);
    OK(gpumat_matmul_with(test_stream(), a, t, &options, d));
    IS(d, GPUMAT_F32, S(2, 2), 22, 97, 40, 142);
    OK(gpumat_scope_end(sc));
}

TEST(signals_and_attention)
{
    const gpumat_array *a = begin(), *x = F32(S(4), 1, 2, 3, 4),
                       *half = gpumat_new_rfft(sc, x, 0, NULL);
    const gpumat_fft_options *back = GPUMAT_OPTIONS(gpumat_fft_options, .inverse = true);
    IS(gpumat_new_fft(sc, x, NULL), GPUMAT_COMPLEX64, S(4), 10, 0, -2, 2, -2, 0, -2, -2);
    IS(half, GPUMAT_COMPLEX64, S(3), 10, 0, -2, 2, -2, 0);
    IS(gpumat_new_rfft(sc, half, 0, back), GPUMAT_F32, S(4), 1, 2, 3, 4);
    IS(gpumat_new_rfft(sc, gpumat_new_rfft(sc, a, 3, NULL), 3, back), GPUMAT_F32, S(2, 3), 1, 2, 3,
       4);
    REFUSED(gpumat_new_rfft(sc, half, 0, NULL), "complex64");
    REFUSED(gpumat_new_rfft(sc, x, 5, NULL), "length is 5");
    IS(gpumat_new_blur(sc, a, 1), GPUMAT_F32, S(2, 3), 3, 3.5, 4);

    const gpumat_array *even = F32(S(1, 2), 3, 3);
    IS(gpumat_new_softmax(sc, even, NULL), GPUMAT_F32, S(1, 2), 0.5, 0.5);
    IS(gpumat_new_log_softmax(sc, even, NULL), GPUMAT_F32, S(1, 2), log(0.5));
    IS(gpumat_new_layer_norm(sc, a, NULL, NULL, 0), GPUMAT_F32, S(2, 3), -sqrt(1.5), 0);
    IS(gpumat_new_rms_norm(sc, even, NULL, 0), GPUMAT_F32, S(1, 2), 1, 1);
    IS(gpumat_new_attention(sc, even, F32(S(2, 2), 1, 1, 1, 1), a, NULL, NULL), GPUMAT_F32, S(1, 3),
       2.5, 3.5, 4.5);
    IS(gpumat_new_rope(sc, F32(S(2, 2), 1, 0, 1, 0), NULL, NULL), GPUMAT_F32, S(2, 2), 1, 0, cos(1),
       sin(1));
    OK(gpumat_scope_end(sc));
}

TEST(padding_and_filters)
{
    const gpumat_array *a = begin(), *pair = F32(S(2), 1, 10);
    const gpumat_array *lines[] = {NULL, pair};
    const gpumat_filter_options full = {sizeof full, .size = GPUMAT_FILTER_FULL};
    const gpumat_pad_options wrap = {sizeof wrap, GPUMAT_EDGE_WRAP, .before = {0, 1}};
    IS(gpumat_new_pad(sc, a, &wrap), GPUMAT_F32, S(2, 4), 3, 1, 2, 3, 6);
    IS(gpumat_new_roll(sc, a, &(gpumat_axis_shift){1, -1}, 1), GPUMAT_F32, S(2, 3), 2, 3, 1);
    IS(gpumat_new_fftshift(sc, a, NULL, 0), GPUMAT_F32, S(2, 3), 6, 4, 5);
    IS(gpumat_new_ifftshift(sc, a, NULL, 0), GPUMAT_F32, S(2, 3), 5, 6, 4);
    IS(gpumat_new_sliding_window(sc, a, 1, 2, 1), GPUMAT_F32, S(2, 2, 2), 1, 2, 2, 3, 4);
    IS(gpumat_new_convolve(sc, a, pair, &full), GPUMAT_F32, S(2, 4), 1, 12, 23, 30);
    IS(gpumat_new_correlate(sc, a, pair, NULL), GPUMAT_F32, S(2, 3), 10, 21, 32);
    IS(gpumat_new_convolve_separable(sc, a, lines, 2, NULL), GPUMAT_F32, S(2, 3), 12, 23, 30);
    IS(gpumat_new_correlate_separable(sc, a, lines, 2, &full), GPUMAT_F32, S(2, 4), 10, 21, 32, 3);
    IS(gpumat_new_gaussian(sc, a, (const double[]){0.5}, 1, GPUMAT_EDGE_WRAP, NULL), GPUMAT_F32,
       S(2, 3), 1.3201439, 2, 2.6798561);
    REFUSED(gpumat_new_convolve(sc, pair, a, NULL), "fewer axes");
    REFUSED(gpumat_new_pad(sc, pair, &wrap), "axis 1");
    OK(gpumat_scope_end(sc));
}

TEST(convolution_and_pooling)
{
    const gpumat_array *a = begin(), *weights = F32(S(1, 2, 2), 1, 0, 0, 10);
    const gpumat_conv_options layer = {sizeof layer, .bias = I32(S(1), 100),
                                       .packed = gpumat_new_packed_conv(sc, weights, NULL)};
    IS(gpumat_new_conv(sc, a, weights, NULL), GPUMAT_F32, S(1, 2), 51, 62);
    IS(gpumat_new_conv(sc, a, NULL, &layer), GPUMAT_F32, S(1, 2), 151, 162);
    IS(gpumat_new_max_pool(sc, a, S(2), NULL), GPUMAT_F32, S(2, 1), 2, 5);
    IS(gpumat_new_average_pool(sc, a, S(2, 2), NULL), GPUMAT_F32, S(1, 1), 3);
    REFUSED(gpumat_new_conv(sc, a, NULL, NULL), "weights");
    REFUSED(gpumat_new_max_pool(sc, a, S(4), NULL), "4 taps");
    OK(gpumat_scope_end(sc));
}

TEST(dense_solvers)
{
    sc = gpumat_scope_begin(test_stream());
    const gpumat_array *a = F32(S(2, 2), 4, 2, 2, 5), *b = F32(S(2), 8, 12),
                       *c = F32(S(3), 1, 2, 3);
    const gpumat_array *tall = F32(S(3, 2), 1, 0, 0, 1, 1, 1);
    gpumat_array *first, *second;
    IS(gpumat_new_solve(sc, a, b), GPUMAT_F32, S(2), 1, 2);
    IS(gpumat_new_solve(sc, gpumat_new_broadcast(sc, a, S(2, 2, 2)), b), GPUMAT_F32, S(2, 2), 1, 2,
       1, 2);
    IS(gpumat_new_solve(sc, a, gpumat_new_broadcast(sc, a, S(3, 2, 2))), GPUMAT_F32, S(3, 2, 2), 1,
       0, 0, 1, 1);
    if (has_f64()) IS(gpumat_new_solve(sc, a, I32(S(2), 8, 12)), GPUMAT_F64, S(2), 1, 2);
    IS(gpumat_new_least_squares(sc, tall, c), GPUMAT_F32, S(2), 1, 2);
    IS(gpumat_new_triangular_solve(sc, a, b, GPUMAT_TRIANGULAR_LOWER), GPUMAT_F32, S(2), 2, 1.6);
    IS(gpumat_new_inverse(sc, a), GPUMAT_F32, S(2, 2), 5 / 16., -2 / 16.);
    IS(gpumat_new_determinant(sc, a), GPUMAT_F32, SCALAR, 16);
    gpumat_new_log_determinant(sc, a, NULL, &second);
    IS(second, GPUMAT_F32, SCALAR, log(16));
    gpumat_new_lu(sc, a, &first, &second);
    IS(gpumat_new_lu_solve(sc, first, second, b), GPUMAT_F32, S(2), 1, 2);
    IS(gpumat_new_cholesky_solve(sc, gpumat_new_cholesky(sc, a), b), GPUMAT_F32, S(2), 1, 2);
    gpumat_new_qr(sc, tall, &first, &second);
    IS(gpumat_new_qr_solve(sc, first, second, c), GPUMAT_F32, S(2), 1, 2);
    REFUSED(gpumat_new_inverse(sc, b), "inverse");
    OK(gpumat_scope_end(sc));
}

static void skip_if_unavailable(void)
{
    if (gpumat_scope_check(sc, GPUMAT_OK) != GPUMAT_UNAVAILABLE) return;
    gpumat_scope_end(sc);
    test_skip(gpumat_last_error()->message);
}

TEST(spectra)
{
    const gpumat_array *a = begin();
    gpumat_array *u, *values, *vh;
    gpumat_new_eigh(sc, F32(S(2, 2), 2, 1, 1, 2), &values, &u);
    skip_if_unavailable();
    IS(values, GPUMAT_F32, S(2), 1, 3);
    IS(gpumat_new_dot(sc, u, u, GPUMAT_OVER(1)), GPUMAT_F32, S(2), 1, 1);
    gpumat_new_svd(sc, a, &u, &values, &vh);
    IS(gpumat_new_einsum(sc, "ik,k,kj->ij", GPUMAT_ARGS(u, values, vh)), GPUMAT_F32, S(2, 3), 1, 2,
       3, 4, 5, 6);
    OK(gpumat_scope_end(sc));
}

TEST(minimum_norm)
{
    (void)begin();
    gpumat_array *x, *rank;
    gpumat_new_minimum_norm_solve(sc, F32(S(2, 2), 1, 1, 1, 1), F32(S(2), 1, 3), NULL, &x, &rank);
    skip_if_unavailable();
    IS(x, GPUMAT_F32, S(2), 1, 1);
    IS(rank, GPUMAT_I32, GPUMAT_SCALAR_SHAPE, 1);
    OK(gpumat_scope_end(sc));
}

static gpumat_status copy_vector(void *user, gpumat_stream *stream, const gpumat_array *x,
                                 gpumat_array *y)
{
    (void)user;
    return gpumat_copy(stream, x, y);
}

TEST(sparse_matrices)
{
    const gpumat_array *dense = begin(), *b = F32(S(2), 8, 12);
    const gpumat_sparse *wide =
        gpumat_new_sparse_convert(sc, gpumat_new_sparse_from_dense(sc, dense, NULL), NULL);
    IS(gpumat_new_sparse_to_dense(sc, wide), GPUMAT_F32, S(2, 3), 1, 2, 3, 4, 5, 6);
    IS(gpumat_new_spmv(sc, wide, F32(S(3), 1, 1, 1)), GPUMAT_F32, S(2), 6, 15);
    IS(gpumat_new_spmm(sc, wide, b, GPUMAT_OPTIONS(gpumat_spmm_options, .transpose = true)),
       GPUMAT_F32, S(3), 56, 76, 96);

    const gpumat_sparse_layout layout = {sizeof layout, GPUMAT_COO, GPUMAT_F32, GPUMAT_I32, 2, 2,
                                         .count = 4};
    const gpumat_sparse *a = gpumat_new_sparse_from_arrays(
        sc, &layout, I32(S(4), 0, 0, 1, 1), I32(S(4), 0, 1, 0, 1), F32(S(4), 4, 2, 2, 5));
    IS(gpumat_new_spsm(sc, a, b, NULL), GPUMAT_F32, S(2), 2, 1.6);
    IS(gpumat_new_iterative_solve(
           sc, a, b, GPUMAT_OPTIONS(gpumat_iterative_options, .method = GPUMAT_CG), NULL),
       GPUMAT_F32, S(2), 1, 2);
    IS(gpumat_new_sparse_diagonal(sc, wide, 1), GPUMAT_F32, S(2), 2, 6);
    IS(gpumat_new_sparse_to_dense(sc, gpumat_new_sparse_add(sc, a, a, NULL)), GPUMAT_F32, S(2, 2),
       8, 4, 4, 10);
    IS(gpumat_new_sparse_to_dense(
           sc, gpumat_new_sparse_assemble(sc, a, I32(S(1), 1), I32(S(2), 0, 0), b)),
       GPUMAT_F32, S(2, 2), 0, 0, 20, 0);
    const gpumat_operator identity = {sizeof identity, GPUMAT_F32, 2, .apply = copy_vector};
    IS(gpumat_new_matrix_free_solve(sc, &identity, b, NULL, NULL), GPUMAT_F32, S(2), 8, 12);
    ck_assert(gpumat_new_matrix_free_plan(sc, &identity, NULL));
    ck_assert(gpumat_new_assembly_plan(sc, I32(S(1), 1), I32(S(1), 0),
                                       gpumat_new_sparse_convert(sc, a, NULL)));
    const gpumat_array *x = gpumat_new_direct_solve(sc, a, b, NULL);
    skip_if_unavailable();
    IS(x, GPUMAT_F32, S(2), 1, 2);
    OK(gpumat_scope_end(sc));
}

TEST(files_and_plans)
{
    gpumat_array *a = begin();
    const char *path = test_path("a");
    OK(gpumat_npy_write(test_stream(), a, path));
    IS(gpumat_new_npy_read(sc, path), GPUMAT_F32, S(2, 3), 1, 2, 3, 4);
    OK(gpumat_mtx_write(test_stream(), a, NULL, path));
    IS(gpumat_new_mtx_read(sc, path), GPUMAT_F64, S(2, 3), 1, 2, 3, 4);
    const gpumat_sparse *read = gpumat_new_mtx_read_sparse(
        sc, path, GPUMAT_OPTIONS(gpumat_sparse_options, .dtype = GPUMAT_F32));
    OK(gpumat_safetensors_write(test_stream(), &(gpumat_safetensors_entry){"a", a, NULL}, 1, path));
    IS(gpumat_new_safetensors_read(sc, gpumat_new_safetensors_open(sc, path), "a", NULL),
       GPUMAT_F32, S(2, 3), 1, 2, 3, 4);
    test_gguf model = {0};
    test_gguf_tensor(&model, "w", TEST_GGUF_F32, S(2, 2), (float[]){1, 2, 3, 4}, 16);
    const gpumat_gguf *file = gpumat_new_gguf_open(sc, test_gguf_write(&model, "m"));
    IS(gpumat_new_gguf_read(sc, file, "w", NULL), GPUMAT_F32, S(2, 2), 1, 2, 3, 4);
    IS(gpumat_new_packed_gather(sc, gpumat_new_gguf_read_packed(sc, file, "w", NULL), I32(S(1), 1)),
       GPUMAT_F32, S(1, 2), 3, 4);

    gpumat_array *x = F32(S(3), 1, 1, 1), *y = gpumat_new_array(sc, GPUMAT_F32, S(2));
    gpumat_plan *plan = gpumat_new_spmm_plan(sc, GPUMAT_OPTIONS(gpumat_spmm_spec, .a = read,
                                                                .b = gpumat_array_layout(x),
                                                                .c = gpumat_array_layout(y)));
    gpumat_scope_check(sc, gpumat_spmm_run(test_stream(), plan,
                                           GPUMAT_OPTIONS(gpumat_spmm_operands, .b = x, .c = y)));
    IS(y, GPUMAT_F32, S(2), 6, 15);
    OK(gpumat_scope_end(sc));
}
