#include "support/products.h"
#include "support/watched.h"

#include <math.h>
#include <string.h>

static void fill_with_nan(test_array array)
{
    test_value *values = test_alloc(array.count, sizeof *values);
    for (size_t i = 0; i < array.count; i++) values[i] = (test_value){NAN, NAN};
    test_array_write(array, values);
}

static const gpumat_activation all_activations[] = {GPUMAT_ACTIVATION_RELU, GPUMAT_ACTIVATION_GELU,
                                                    GPUMAT_ACTIVATION_GELU_TANH,
                                                    GPUMAT_ACTIVATION_SILU};

/* One plan, run with other scalars each time; in tiles, and as a matrix by a vector. */
TEST_EACH(every_type_with_every_term, GPUMAT_COMPLEX128 - GPUMAT_F16 + 1)
{
    const gpumat_dtype dtype = test_dtype_at(GPUMAT_F16 - GPUMAT_BOOL + _i);
    const bool is_complex = dtype >= GPUMAT_COMPLEX64;
    for (int64_t m = 1; m <= 35; m += 34) {
        test_product p = test_product_of(dtype, m, 37, 21, false);
        p.spec.conjugate_a = m == 1;
        p.spec.conjugate_b = dtype == GPUMAT_COMPLEX64;
        gpumat_plan *plan;
        OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
        test_product_check(&p, plan);
        p.operands.alpha = gpumat_arg_complex(0.5, -2);
        if (!is_complex) p.operands.alpha = GPUMAT_ARG(-2);
        p.operands.beta = is_complex ? gpumat_arg_complex(0, 3) : GPUMAT_ARG(0.75);
        test_product_check(&p, plan);

        fill_with_nan(p.arrays[OF_C]);
        p.operands.beta = GPUMAT_ARG(0);
        test_product_check(&p, plan);
        gpumat_plan_destroy(plan);
        test_product_destroy(&p);
    }
}

TEST_EACH(activations, 2)
{
    const gpumat_dtype dtype = test_dtype_at(GPUMAT_F32 - GPUMAT_BOOL + _i);
    for (int64_t m = 1; m <= 35; m += 34) {
        test_product p = test_product_of(dtype, m, 37, 21, false);
        p.operands.alpha = GPUMAT_ARG(3);
        for (size_t i = 0; i < LENGTH(all_activations); i++) {
            p.spec.activation = all_activations[i];
            test_product_check(&p, NULL);
        }
        test_product_destroy(&p);
    }
}

/* A bias and an activation alone are what a vendor's library can fuse. */
TEST_EACH(a_layer_keeps_the_route_of_its_product, 4)
{
    static const gpumat_dtype dtypes[] = {GPUMAT_F16, GPUMAT_BF16, GPUMAT_F32, GPUMAT_F64};
    static const gpumat_activation activations[] = {GPUMAT_ACTIVATION_NONE, GPUMAT_ACTIVATION_RELU,
                                                    GPUMAT_ACTIVATION_GELU_TANH};
    const gpumat_dtype dtype = test_dtype_at((int)dtypes[_i] - GPUMAT_BOOL);
    test_product p = test_product_create(
        (const test_term[PRODUCT_ARRAYS]){[OF_A] = {.dtype = dtype, .shape = GPUMAT_SHAPE(24, 32)},
                                          [OF_B] = {.dtype = dtype, .shape = GPUMAT_SHAPE(32, 40)},
                                          [OF_D] = {.dtype = dtype, .shape = GPUMAT_SHAPE(24, 40)},
                                          [OF_BIAS] = {.dtype = dtype, .shape = GPUMAT_SHAPE(40)}});
    bool has_library = false;
    for (size_t i = 0; i < LENGTH(activations); i++) {
        p.spec.activation = activations[i];
        gpumat_plan *plan;
        OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
        const gpumat_plan_info *info = gpumat_plan_describe(plan);
        const bool is_library = strcmp(info->route, "cuBLASLt") == 0;
        if (i == 0) has_library = is_library && dtype != GPUMAT_F64;
        EXPECT(is_library || !has_library, "the route is %s, since %s", info->route, info->reason);
        test_product_check(&p, plan);
        gpumat_plan_destroy(plan);
    }
    test_product_destroy(&p);
}

TEST(activations_keep_nan)
{
    test_product p = test_product_of(GPUMAT_F32, 5, 7, 3, false);
    fill_with_nan(p.arrays[OF_BIAS]);
    for (size_t k = 0; k < LENGTH(all_activations); k++) {
        p.spec.activation = all_activations[k];
        gpumat_plan *plan;
        OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
        OK(gpumat_matmul_run(test_stream(), plan, &p.operands));
        const test_value *got = test_array_read(p.arrays[OF_D]);
        for (size_t i = 0; i < p.arrays[OF_D].count; i++) ck_assert(isnan(got[i].real));
        gpumat_plan_destroy(plan);
    }
    test_product_destroy(&p);
}

static void check_and_destroy(test_product p)
{
    test_product_check(&p, NULL);
    test_product_destroy(&p);
}

/* The long sums would be far off in 16 bits. */
TEST(sixteen_bit_floats_mix_with_f32)
{
    check_and_destroy(TEST_PRODUCT(TERM(F32, ROW_MAJOR, 9, 301), TERM(F16, COLUMN_MAJOR, 301, 35),
                                   TERM(F32, ROW_MAJOR, 9, 35)));
    check_and_destroy(TEST_PRODUCT(TERM(BF16, ROW_MAJOR, 35, 301), TERM(F32, ROW_MAJOR, 301),
                                   TERM(F32, ROW_MAJOR, 35)));
    check_and_destroy(TEST_PRODUCT(TERM(BF16, TRANSPOSED, 9, 301), TERM(BF16, PADDED, 301, 35),
                                   TERM(F32, COLUMN_MAJOR, 9, 35)));
    check_and_destroy(TEST_PRODUCT(TERM(F32, ROW_MAJOR, 9, 301), TERM(F32, ROW_MAJOR, 301, 35),
                                   TERM(F16, OFFSET, 9, 35)));
}

/* The f32 factor holds only what the other's type does too, so rounding it changes nothing. */
static test_product roundable(test_product p, int wide, gpumat_dtype narrow)
{
    for (size_t i = 0; i < p.arrays[wide].count; i++) {
        uint16_t bits;
        test_encode(narrow, p.values[wide][i], &bits);
        p.values[wide][i] = test_decode(narrow, &bits);
    }
    test_array_write(p.arrays[wide], p.values[wide]);
    p.spec.allow_rounding = GPUMAT_ROUNDING_8_BITS;
    return p;
}

TEST(either_factor_may_be_rounded_in_any_layout)
{
    check_and_destroy(
        roundable(TEST_PRODUCT(TERM(F32, TRANSPOSED, 3, 19, 37), TERM(F16, PADDED, 3, 37, 35),
                               TERM(F32, ROW_MAJOR, 3, 19, 35)),
                  OF_A, GPUMAT_F16));
    check_and_destroy(
        roundable(TEST_PRODUCT(TERM(F16, PADDED, 2, 35, 37), TERM(F32, REVERSED, 37, 19),
                               TERM(F16, PADDED, 2, 35, 19)),
                  OF_B, GPUMAT_F16));
}

TEST(a_graph_takes_a_new_factor_to_round)
{
    gpumat_stream *s = test_stream();
    test_product products[2];
    for (int i = 0; i < 2; i++)
        products[i] = roundable(TEST_PRODUCT(TERM(F32, PADDED, 19, 37), TERM(F16, PADDED, 37, 35),
                                             TERM(F32, ROW_MAJOR, 19, 35)),
                                OF_A, GPUMAT_F16);
    const gpumat_matmul_operands *of = &products[0].operands;
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_matmul_with(
        s, of->a, of->b,
        GPUMAT_OPTIONS(gpumat_matmul_options, .allow_rounding = GPUMAT_ROUNDING_16_BITS), of->d));
    OK(gpumat_graph_end(s, &graph));
    for (int i = OF_A; i <= OF_D; i++)
        OK(gpumat_graph_bind(graph, products[0].arrays[i].view, products[1].arrays[i].view));
    OK(gpumat_graph_launch(s, graph));
    test_product_expect(&products[1]);
    gpumat_graph_destroy(graph);
    test_product_destroy(&products[0]), test_product_destroy(&products[1]);
}

TEST(terms_broadcast_in_any_layout)
{
    check_and_destroy(TEST_PRODUCT(TERM(F32, PADDED, 3, 7, 9), TERM(F32, TRANSPOSED, 9, 5),
                                   TERM(F32, TRANSPOSED, 3, 7, 5), TERM(F32, REVERSED, 7, 5),
                                   TERM(F32, STEPPED, 7, 1), TERM(F32, PADDED, 3, 1, 5)));
    check_and_destroy(TEST_PRODUCT(TERM(F32, ROW_MAJOR, 7, 19), TERM(F32, OFFSET, 19),
                                   TERM(F32, ROW_MAJOR, 7), TERM(F32, OFFSET, 1),
                                   TERM(F32, ROW_MAJOR, 7)));
}

TEST(with_no_terms_to_sum_the_epilogue_remains)
{
    test_product p = test_product_of(GPUMAT_F32, 5, 7, 0, false);
    p.spec.activation = GPUMAT_ACTIVATION_RELU;
    check_and_destroy(p);
    check_and_destroy(test_product_of(GPUMAT_F32, 0, 7, 3, false));
}

/* Deep enough that a route may sum in several passes. */
TEST_EACH(c_and_the_residual_may_be_d, 3)
{
    test_product p = test_product_of(GPUMAT_F32, 13, 19, 1101, false);
    p.operands.beta = GPUMAT_ARG(-2);
    if (_i != 0) p.operands.c = p.operands.d, p.values[OF_C] = p.values[OF_D];
    if (_i != 1) p.operands.residual = p.operands.d, p.values[OF_RESIDUAL] = p.values[OF_D];
    check_and_destroy(p);
}

/* A step of a blocked factorisation: the three views interleave in one matrix. */
TEST(blocks_of_one_matrix)
{
    enum { SIDE = 11, EDGE = 3 };
    const test_array whole =
        test_array_create(GPUMAT_F32, GPUMAT_SHAPE(SIDE, SIDE), TEST_ROW_MAJOR);
    test_value values[SIDE][SIDE] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) values[i / SIDE][i % SIDE].real = i % 7;
    test_array_write(whole, values[0]);
    gpumat_array *top, *rest, *left, *right, *corner;
    OK(gpumat_array_slice(whole.view, 0, 0, EDGE, 1, &top));
    OK(gpumat_array_slice(whole.view, 0, EDGE, SIDE, 1, &rest));
    OK(gpumat_array_slice(top, 1, EDGE, SIDE, 1, &right));
    OK(gpumat_array_slice(rest, 1, 0, EDGE, 1, &left));
    OK(gpumat_array_slice(rest, 1, EDGE, SIDE, 1, &corner));
    const gpumat_matmul_spec spec = {.size_bytes = sizeof spec,
                                     .a = gpumat_array_layout(left),
                                     .b = gpumat_array_layout(right),
                                     .c = gpumat_array_layout(corner),
                                     .d = gpumat_array_layout(corner)};
    const gpumat_matmul_operands operands = {.size_bytes = sizeof operands,
                                             .a = left,
                                             .b = right,
                                             .c = corner,
                                             .d = corner,
                                             .alpha = GPUMAT_ARG(-1)};
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &spec, &plan));
    OK(gpumat_matmul_run(test_stream(), plan, &operands));

    for (int row = EDGE; row < SIDE; row++)
        for (int col = EDGE; col < SIDE; col++)
            for (int deep = 0; deep < EDGE; deep++)
                values[row][col].real -= values[row][deep].real * values[deep][col].real;
    EXPECT_VALUES(whole, values[0]);
    gpumat_plan_destroy(plan);
    gpumat_array_destroy(top), gpumat_array_destroy(rest), gpumat_array_destroy(corner);
    gpumat_array_destroy(left), gpumat_array_destroy(right), test_array_destroy(whole);
}

TEST(runs_on_other_streams_and_arrays_allocate_nothing)
{
    const test_product first = test_product_of(GPUMAT_F32, 35, 37, 21, false),
                       second = test_product_of(GPUMAT_F32, 35, 37, 21, false);
    gpumat_plan *plan;
    gpumat_stream *other;
    OK(gpumat_matmul_plan(test_runtime(), &first.spec, &plan));
    OK(gpumat_stream_create(test_runtime(), NULL, &other));
    OK(gpumat_stream_sync(test_stream()));

    const uint64_t requests = test_request_count();
    OK(gpumat_matmul_run(other, plan, &first.operands));
    OK(gpumat_matmul_run(test_stream(), plan, &second.operands));
    ck_assert_uint_eq(test_request_count(), requests);
    gpumat_plan_destroy(plan);
    OK(gpumat_stream_sync(other));
    test_product_expect(&first), test_product_expect(&second);
    gpumat_stream_destroy(other);
    test_product_destroy(&first), test_product_destroy(&second);
}

TEST(planning_loads_all_the_code)
{
    const watched *watch = watched_open(NULL, NULL);
    gpumat_stream *s = gpumat_default_stream(watch->runtime);
    const float values[5 * 5] = {0};
    gpumat_array *a, *d;
    OK(gpumat_array_from_host(s, GPUMAT_F32, GPUMAT_SHAPE(5, 5), values, sizeof values, &a));
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(5, 5), &d));
    const gpumat_layout layout = gpumat_array_layout(a);
    const gpumat_matmul_spec spec = {
        .size_bytes = sizeof spec, .a = layout, .b = layout, .d = layout};
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(watch->runtime, &spec, &plan));
    ck_assert_str_eq(gpumat_plan_describe(plan)->route, "portable, 32x32x16 tiles");
    ck_assert_int_eq(watch->compiled + watch->from_cache + watch->from_pack, 1);

    const gpumat_matmul_operands operands = {.size_bytes = sizeof operands, .a = a, .b = a, .d = d};
    OK(gpumat_matmul_run(s, plan, &operands));
    ck_assert_int_eq(watch->compiled + watch->from_cache + watch->from_pack, 1);
    gpumat_runtime_destroy(watch->runtime);
    gpumat_array_destroy(a), gpumat_array_destroy(d), gpumat_plan_destroy(plan);
}

TEST(a_graph_takes_new_scalars_and_arrays)
{
    gpumat_stream *s = test_stream();
    test_product first = test_product_of(GPUMAT_F32, 35, 37, 21, false),
                 second = test_product_of(GPUMAT_F32, 35, 37, 21, false);
    first.operands.alpha = GPUMAT_NAMED("alpha", 2.0);
    first.operands.beta = GPUMAT_NAMED("beta", 0.0);
    gpumat_plan *plan;
    gpumat_graph *graph;
    OK(gpumat_matmul_plan(test_runtime(), &first.spec, &plan));
    OK(gpumat_graph_begin(s));
    OK(gpumat_matmul_run(s, plan, &first.operands));
    FAILS(gpumat_matmul_autotune(s, plan, 0), GPUMAT_INVALID, "autotune");
    OK(gpumat_graph_end(s, &graph));
    gpumat_plan_destroy(plan);
    OK(gpumat_graph_launch(s, graph));
    test_product_expect(&first);

    OK(gpumat_graph_set(graph, "alpha", second.operands.alpha = GPUMAT_ARG(-0.5)));
    OK(gpumat_graph_set(graph, "beta", second.operands.beta = GPUMAT_ARG(3.0)));
    for (int i = 0; i < PRODUCT_ARRAYS; i++)
        OK(gpumat_graph_bind(graph, first.arrays[i].view, second.arrays[i].view));
    OK(gpumat_graph_launch(s, graph));
    test_product_expect(&second);
    gpumat_graph_destroy(graph);
    test_product_destroy(&first), test_product_destroy(&second);
}

TEST(a_tuned_plan_is_still_right)
{
    test_product p = test_product_of(GPUMAT_F32, 13, 37, 21, false);
    p.spec.activation = GPUMAT_ACTIVATION_GELU;
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));
    FAILS(gpumat_matmul_autotune(test_stream(), plan, -1), GPUMAT_INVALID, "-1 seconds");
    OK(gpumat_matmul_autotune(test_stream(), plan, 0.1));
    ck_assert_ptr_nonnull(strstr(gpumat_plan_describe(plan)->reason, "the fastest of"));
    test_product_check(&p, plan);
    gpumat_plan_destroy(plan);
    test_product_destroy(&p);
}

#define PLAN_FAILS(change, ...)                                                                    \
    do {                                                                                           \
        gpumat_matmul_spec spec = p.spec;                                                          \
        change;                                                                                    \
        FAILS(gpumat_matmul_plan(test_runtime(), &spec, &plan), GPUMAT_INVALID, __VA_ARGS__);      \
    } while (0)

TEST(bad_specs_are_refused)
{
    const test_product p = test_product_of(GPUMAT_F32, 2, 3, 4, false);
    gpumat_plan *plan;
    PLAN_FAILS(spec.size_bytes = 0, "size_bytes");
    PLAN_FAILS(spec.b = (gpumat_layout){0}, "b has no layout");
    PLAN_FAILS(spec.b = spec.a, "as many columns", "b is [2, 4]");
    PLAN_FAILS(spec.d = spec.a, "rows of a and the columns of b", "d is [2, 4]");
    PLAN_FAILS(spec.a = gpumat_dense_layout(GPUMAT_F32, GPUMAT_SHAPE(5, 2, 4), GPUMAT_ROW_MAJOR),
               "batch axes", "a is [5, 2, 4]");
    PLAN_FAILS(spec.bias.shape.extent[0] = 2, "bias is [2]", "[2, 3]");
    PLAN_FAILS(spec.residual.dtype = GPUMAT_F16, "residual is f16", "d is f32");
    PLAN_FAILS((spec.a.dtype = GPUMAT_F16, spec.b.dtype = GPUMAT_BF16), "a is f16, b is bf16");
    PLAN_FAILS(spec.d.strides_elems[0] = 0, "matmul: d");
    PLAN_FAILS(spec.activation = (gpumat_activation)4, "4 is no activation");
    PLAN_FAILS(spec.allow_rounding = (gpumat_rounding)9, "9 is no rounding");
    const gpumat_layout square =
        gpumat_dense_layout(GPUMAT_COMPLEX64, GPUMAT_SHAPE(2, 2), GPUMAT_ROW_MAJOR);
    PLAN_FAILS((spec = (gpumat_matmul_spec){.size_bytes = sizeof spec,
                                            .a = square,
                                            .b = square,
                                            .d = square,
                                            .activation = GPUMAT_ACTIVATION_RELU}),
               "real type", "complex64");
    ck_assert_ptr_null(plan);
    test_product_destroy(&p);
}

#define RUN_FAILS(change, ...)                                                                     \
    do {                                                                                           \
        gpumat_matmul_operands operands = p.operands;                                              \
        change;                                                                                    \
        FAILS(gpumat_matmul_run(test_stream(), plan, &operands), GPUMAT_INVALID, __VA_ARGS__);     \
    } while (0)

TEST(bad_runs_leave_d_unchanged)
{
    test_product p = test_product_of(GPUMAT_F32, 5, 5, 5, false);
    gpumat_array *turned, *row;
    OK(gpumat_array_transpose(p.operands.d, &turned));
    OK(gpumat_array_select(p.operands.d, 0, 1, &row));
    p.spec.c = gpumat_array_layout(row);
    p.operands.c = p.operands.bias;
    p.spec.residual = (gpumat_layout){0};
    p.operands.residual = NULL;
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &p.spec, &plan));

    RUN_FAILS(operands.a = operands.d, "a overlaps d");
    RUN_FAILS(operands.bias = row, "bias overlaps d");
    RUN_FAILS(operands.c = row, "c overlaps d without being the same view");
    RUN_FAILS(operands.d = turned, "strides [5, 1]", "strides [1, 5]");
    RUN_FAILS(operands.bias = NULL, "bias is NULL");
    RUN_FAILS(operands.residual = operands.a, "residual must be NULL");
    RUN_FAILS(operands.alpha = gpumat_arg_complex(0, 1), "alpha");
    RUN_FAILS(operands.beta = GPUMAT_ARG(row), "beta");
    EXPECT_VALUES(p.arrays[OF_D], p.values[OF_D]);
    gpumat_array_destroy(turned), gpumat_array_destroy(row), gpumat_plan_destroy(plan);
    test_product_destroy(&p);
}

/* Each count is a product of its own, whose arrays are laid out as the first rows of the plan's. */
TEST_EACH(a_plan_takes_fewer_rows, 2)
{
    const test_product whole = test_product_of(GPUMAT_F32, 35, 37, 21, false);
    gpumat_matmul_spec spec = whole.spec;
    if (_i) {
        OK(gpumat_packed_create(test_stream(), whole.operands.b, NULL, &spec.packed_b));
        spec.b = (gpumat_layout){0};
    }
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &spec, &plan));
    static const int64_t counts[] = {34, 1, 0, 35};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        test_product p = test_product_of(GPUMAT_F32, counts[i], 37, 21, false);
        p.values[OF_B] = whole.values[OF_B];
        p.operands.b = _i ? NULL : whole.operands.b;
        p.operands.alpha = GPUMAT_ARG(2);
        test_product_check(&p, plan);
        p.operands.a = whole.operands.a;
        if (counts[i] < 35)
            FAILS(gpumat_matmul_run(test_stream(), plan, &p.operands), GPUMAT_INVALID, "[35, 21]");
        test_product_destroy(&p);
    }
    gpumat_plan_destroy(plan);
    gpumat_packed_destroy(spec.packed_b);
    test_product_destroy(&whole);
}
