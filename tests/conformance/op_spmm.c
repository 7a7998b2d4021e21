/* Products of a sparse matrix with vectors and dense matrices. */
#include "support/floats.h"
#include "support/sparse_matrices.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static test_sparse stored(gpumat_dtype dtype, int64_t rows, int64_t columns, int storage)
{
    test_sparse a = test_sparse_random(dtype, rows, columns, 0.2);
    test_sparse_store(&a, storage);
    return a;
}

static gpumat_plan *plan_for(const test_sparse *a, test_array b, test_array c, bool transpose)
{
    const gpumat_spmm_spec spec = {.size_bytes = sizeof spec,
                                   .a = a->matrix,
                                   .b = gpumat_array_layout(b.view),
                                   .c = gpumat_array_layout(c.view),
                                   .transpose = transpose};
    gpumat_plan *plan;
    OK(gpumat_spmm_plan(test_runtime(), &spec, &plan));
    return plan;
}

TEST_EACH(every_format_in_every_orientation, TEST_SPARSE_DTYPE_COUNT)
{
    test_sparse a = test_sparse_random(test_sparse_dtype(_i), 14, 9, 0.3);
    for (int storage = 0; storage < TEST_STORAGE_COUNT; storage++) {
        test_sparse_store(&a, storage);
        for (int op = 0; op < (a.dtype >= GPUMAT_COMPLEX64 ? 4 : 2); op++) {
            if (!test_is_sampled(storage + op)) continue;
            test_sparse_case how = {.n = TEST_VECTOR, .transpose = op & 1, .conjugate = op & 2};
            test_spmm_check(&a, how);
            how.n = (storage + op) % 2 ? 2 : 11;
            test_spmm_check(&a, how);
        }
    }
    gpumat_sparse_destroy(a.matrix);
}

static void check_layouts(gpumat_dtype dtype)
{
    test_sparse a = stored(dtype, 10, 12, GPUMAT_CSR);
    for (int64_t i = 0; i < 2 * TEST_LAYOUT_COUNT; i++) {
        if (!test_is_sampled(i)) continue;
        test_sparse_case how = {.n = 9,
                                .source = test_layout_at(i),
                                .target = test_layout_at(i + i / TEST_LAYOUT_COUNT),
                                .transpose = i % 4 == 2};
        test_spmm_check(&a, how);
        how.n = i % 2 ? 1 : TEST_VECTOR;
        test_spmm_check(&a, how);
    }
    gpumat_sparse_destroy(a.matrix);
}

TEST(every_layout)
{
    check_layouts(GPUMAT_F32);
    check_layouts(GPUMAT_COMPLEX64);
}

TEST_EACH(every_width_of_large_products, TEST_SPARSE_DTYPE_COUNT)
{
    test_sparse a = stored(test_sparse_dtype(_i), 6, 12, _i % 2 ? GPUMAT_BSR : GPUMAT_CSR);
    for (int64_t n = 0; n < 150; n += n < 18 ? 1 : 13)
        test_spmm_check(&a, (test_sparse_case){.n = n});
    gpumat_sparse_destroy(a.matrix);
}

TEST(blocks_of_every_shape)
{
    static const int64_t blocks[][2] = {{1, 1}, {2, 2}, {3, 3}, {4, 4}, {1, 4}, {6, 1}, {12, 6}};
    test_sparse a = test_sparse_random(GPUMAT_F32, 24, 12, 0.1);
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        test_sparse_store_as(&a, (gpumat_sparse_options){.format = GPUMAT_BSR,
                                                         .block_rows = blocks[i][0],
                                                         .block_columns = blocks[i][1]});
        test_spmm_check(&a, (test_sparse_case){.n = TEST_VECTOR});
        test_spmm_check(&a, (test_sparse_case){.n = 3, .transpose = i % 2});
    }
    gpumat_sparse_destroy(a.matrix);
}

/* A few rows are full and most are nearly empty, as in a graph with hubs. */
static void check_uneven_rows(int64_t rows, int64_t columns, double density)
{
    test_sparse a = test_sparse_random(GPUMAT_F32, rows, columns, density);
    const int64_t hubs[] = {0, rows / 2, rows / 2 + 1, rows - 1};
    for (size_t i = 0; i < LENGTH(hubs); i++)
        for (int64_t j = 0; j < columns; j++)
            a.elements[hubs[i] * columns + j] = test_random_value(a.dtype);
    for (int storage = GPUMAT_CSR; storage <= GPUMAT_CSC; storage++) {
        test_sparse_store(&a, storage);
        test_spmm_check(&a, (test_sparse_case){.n = TEST_VECTOR});
    }
    test_spmm_check(&a, (test_sparse_case){.n = 2});
    gpumat_sparse_destroy(a.matrix);
}

TEST(uneven_rows)
{
    check_uneven_rows(200, 150, 0.004);
    check_uneven_rows(7, 70, 0.7);
}

TEST(large_uneven_rows)
{
    check_uneven_rows(test_device_is_slow() ? 100 : 700, 500, 0.08);
}

/* A CPU takes a band of them in one loop, unless one is long. */
TEST_EACH(large_counts_of_short_ragged_rows, TEST_SPARSE_DTYPE_COUNT)
{
    const int64_t rows = 420, columns = 270;
    test_sparse a = test_sparse_random(test_sparse_dtype(_i), rows, columns, 0.008);
    for (int64_t j = 0; j < columns; j++)
        a.elements[200 * columns + j] = test_random_value(a.dtype);
    for (int storage = 0; storage < TEST_STORAGE_COUNT; storage++) {
        if (!test_is_sampled(storage + _i)) continue;
        test_sparse_store(&a, storage);
        test_spmm_check(&a, (test_sparse_case){.n = TEST_VECTOR, .conjugate = storage % 2});
    }
    gpumat_sparse_destroy(a.matrix);
}

/* On a GPU these are shares of many rows, of rows with chunks, of one row, and of pieces of one. */
TEST_EACH(rows_of_every_length, 2)
{
    const int64_t lengths[] = {0, 3, 13, 14, 15, 200, 1, 650, 896, 897, 0, 7168, 7169, 2, 14400, 0};
    const int64_t rows = (int64_t)LENGTH(lengths), columns = 14400;
    test_sparse a = test_sparse_random(_i ? GPUMAT_COMPLEX64 : GPUMAT_F32, rows, columns, 0);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < lengths[i]; j++)
            a.elements[i * columns + (j + 97 * i) % columns] = test_random_value(a.dtype);
    test_sparse_store(&a, _i ? TEST_STORAGE_COUNT - 2 : GPUMAT_CSR);
    test_spmm_check(&a, (test_sparse_case){.n = _i ? TEST_VECTOR : 2});
    gpumat_sparse_destroy(a.matrix);
}

TEST(empty_products_scale_c)
{
    static const int64_t shapes[][2] = {{0, 0}, {0, 6}, {6, 0}, {6, 6}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        test_sparse a = test_sparse_random(GPUMAT_F32, shapes[i][0], shapes[i][1], 0);
        test_sparse_store(&a, (int)i);
        test_spmm_check(&a, (test_sparse_case){.n = TEST_VECTOR});
        test_spmm_check(&a, (test_sparse_case){.n = 2, .transpose = true});
        gpumat_sparse_destroy(a.matrix);
    }
}

TEST(only_stored_entries_meet_a_nan_and_c_is_not_read)
{
    test_sparse a = {GPUMAT_F32, 2, 2, (test_value[]){{2, 0}, {0, 0}, {1, 0}, {1, 0}}, NULL};
    test_sparse_store(&a, GPUMAT_CSR);
    const test_array x = test_columns(a.dtype, 2, TEST_VECTOR, TEST_ROW_MAJOR);
    const test_array y = test_columns(a.dtype, 2, TEST_VECTOR, TEST_ROW_MAJOR);
    test_array_write(x, (test_value[]){{3, 0}, {NAN, 0}});
    test_array_write(y, (test_value[]){{NAN, 0}, {0, 0}});
    OK(gpumat_spmv(test_stream(), a.matrix, x.view, y.view));
    EXPECT_VALUES(y, ((test_value[]){{6, 0}, {NAN, 0}}));
    test_array_destroy(x), test_array_destroy(y), gpumat_sparse_destroy(a.matrix);
}

TEST(b_may_be_broadcast_and_c_may_overlap_an_input)
{
    test_sparse a = {GPUMAT_F32, 2, 2, (test_value[]){{0, 0}, {1, 0}, {2, 0}, {0, 0}}, NULL};
    test_sparse_store(&a, GPUMAT_CSR);
    gpumat_stream *s = test_stream();
    gpumat_array *one = test_floats(s, 1, 5, 0), *y = test_floats(s, 2, 0, 0), *x;
    OK(gpumat_array_broadcast(one, GPUMAT_SHAPE(2), &x));
    OK(gpumat_spmv(s, a.matrix, x, y));
    EXPECT_FLOATS(s, y, 5, 5);
    OK(gpumat_spmv(s, a.matrix, y, y));
    EXPECT_FLOATS(s, y, 10, 0);
    OK(gpumat_spmv(s, a.matrix, y, gpumat_sparse_values(a.matrix)));
    EXPECT_FLOATS(s, gpumat_sparse_values(a.matrix), 10, 10);
    FAILS(gpumat_spmv(s, a.matrix, y, x), GPUMAT_INVALID, "spmv", "y");
    gpumat_array_destroy(one), gpumat_array_destroy(x), gpumat_array_destroy(y);
    gpumat_sparse_destroy(a.matrix);
}

TEST_EACH(a_plan_sees_new_values_outlives_its_matrix_and_does_not_allocate, 2)
{
    test_sparse a = stored(GPUMAT_F32, 12, 12, GPUMAT_CSR);
    const test_sparse_case how = {.n = 3, .transpose = _i};
    const test_array b = test_columns(a.dtype, 12, 3, 0), c = test_columns(a.dtype, 12, 3, 0);
    const test_value *values = test_array_randomise(b);
    gpumat_plan *plan = plan_for(&a, b, c, how.transpose);
    const gpumat_spmm_operands operands = {.size_bytes = sizeof operands, .b = b.view, .c = c.view};
    const uint64_t requests = test_request_count();
    OK(gpumat_spmm_run(test_stream(), plan, &operands));
    ck_assert_uint_eq(test_request_count(), requests);

    gpumat_array *entries = gpumat_sparse_values(a.matrix);
    OK(gpumat_add(test_stream(), entries, entries, entries));
    gpumat_sparse_destroy(a.matrix);
    a.matrix = NULL;
    OK(gpumat_spmm_run(test_stream(), plan, &operands));
    gpumat_plan_destroy(plan);
    test_spmm_expect(&a, how, 2, values, 0, NULL, c);
    test_array_destroy(b), test_array_destroy(c);
}

TEST_EACH(a_graph_replays_a_product_with_a_new_alpha, 2)
{
    gpumat_stream *s = test_stream();
    const test_sparse a = stored(GPUMAT_F32, 12, 12, _i ? GPUMAT_CSC : GPUMAT_CSR);
    const test_array x = test_columns(a.dtype, 12, TEST_VECTOR, 0);
    const test_array y = test_columns(a.dtype, 12, TEST_VECTOR, 0);
    const test_array z = test_columns(a.dtype, 12, TEST_VECTOR, 0);
    gpumat_plan *plan = plan_for(&a, x, y, false);
    const gpumat_spmm_operands operands = {
        .size_bytes = sizeof operands, .b = x.view, .c = y.view, .alpha = GPUMAT_NAMED("alpha", 1)};
    const gpumat_spmm_options transposed = {.size_bytes = sizeof transposed, .transpose = true};
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_spmm_run(s, plan, &operands));
    OK(gpumat_spmm(s, a.matrix, x.view, &transposed, z.view)); /* may build an index */
    OK(gpumat_graph_end(s, &graph));
    gpumat_plan_destroy(plan);

    for (int alpha = 2; alpha < 4; alpha++) {
        const test_value *values = test_array_randomise(x);
        OK(gpumat_graph_set(graph, "alpha", GPUMAT_ARG(alpha)));
        OK(gpumat_graph_launch(s, graph));
        test_spmm_expect(&a, (test_sparse_case){.n = 1}, alpha, values, 0, NULL, y);
        test_spmm_expect(&a, (test_sparse_case){.n = 1, .transpose = true}, 1, values, 0, NULL, z);
    }
    gpumat_graph_destroy(graph);
    test_array_destroy(x), test_array_destroy(y), test_array_destroy(z);
    gpumat_sparse_destroy(a.matrix);
}

typedef struct racer {
    pthread_t thread;
    gpumat_stream *stream;
    const gpumat_sparse *a;
    test_array x, y;
    gpumat_status status;
} racer;

static void *multiply_and_wait(void *context)
{
    racer *r = context;
    r->status = gpumat_spmv(r->stream, r->a, r->x.view, r->y.view);
    if (r->status == GPUMAT_OK) r->status = gpumat_stream_sync(r->stream);
    return NULL;
}

TEST(threads_race_to_index_one_matrix)
{
    const test_sparse a = stored(GPUMAT_F32, 60, 60, GPUMAT_CSC);
    const test_array x = test_columns(a.dtype, 60, TEST_VECTOR, 0);
    const test_value *values = test_array_randomise(x);
    racer racers[4];
    for (size_t i = 0; i < LENGTH(racers); i++)
        racers[i] = (racer){.stream = test_new_stream(),
                            .a = a.matrix,
                            .x = x,
                            .y = test_columns(a.dtype, 60, TEST_VECTOR, 0)};
    OK(gpumat_stream_sync(test_stream()));
    for (racer *r = racers; r < racers + LENGTH(racers); r++)
        ck_assert_int_eq(pthread_create(&r->thread, NULL, multiply_and_wait, r), 0);
    for (racer *r = racers; r < racers + LENGTH(racers); r++) {
        ck_assert_int_eq(pthread_join(r->thread, NULL), 0);
        ck_assert_int_eq(r->status, GPUMAT_OK);
        test_spmm_expect(&a, (test_sparse_case){.n = 1}, 1, values, 0, NULL, r->y);
        test_array_destroy(r->y), gpumat_stream_destroy(r->stream);
    }
    test_array_destroy(x), gpumat_sparse_destroy(a.matrix);
}

TEST(mistakes_are_refused_with_their_values)
{
    gpumat_stream *s = test_stream();
    const test_sparse a = stored(GPUMAT_F32, 4, 6, GPUMAT_CSR);
    const test_array four = test_columns(a.dtype, 4, TEST_VECTOR, 0);
    const test_array six = test_columns(a.dtype, 6, TEST_VECTOR, 0);
    const test_array wide = test_columns(a.dtype, 6, 2, 0);
    const test_array whole = test_columns(GPUMAT_I32, 6, TEST_VECTOR, 0);
    FAILS(gpumat_spmv(s, NULL, six.view, four.view), GPUMAT_INVALID, "a is NULL");
    FAILS(gpumat_spmv(s, a.matrix, four.view, four.view), GPUMAT_INVALID, "a is [4, 6]",
          "x is [4]");
    FAILS(gpumat_spmv(s, a.matrix, wide.view, four.view), GPUMAT_INVALID, "[6, 2]", "vector");
    FAILS(gpumat_spmv(s, a.matrix, whole.view, four.view), GPUMAT_INVALID, "f32 but x is i32");
    FAILS(gpumat_spmm(s, a.matrix, wide.view, NULL, four.view), GPUMAT_INVALID, "b is [6, 2]");

    gpumat_plan *plan = plan_for(&a, six, four, false);
    gpumat_spmm_operands operands = {.size_bytes = sizeof operands, .b = wide.view, .c = four.view};
    FAILS(gpumat_spmm_run(s, plan, &operands), GPUMAT_INVALID, "made for b", "[6, 2]");
    operands.b = six.view;
    operands.alpha = gpumat_arg_complex(0, 1);
    FAILS(gpumat_spmm_run(s, plan, &operands), GPUMAT_INVALID, "alpha");
    operands.alpha = GPUMAT_ARG(1);
    OK(gpumat_array_slice(six.view, 0, 0, 4, 1, &operands.c));
    FAILS(gpumat_spmm_run(s, plan, &operands), GPUMAT_INVALID, "c overlaps b");
    FAILS(gpumat_spsm_run(s, plan, six.view, six.view), GPUMAT_INVALID, "plan for spmm");

    gpumat_plan_destroy(plan), gpumat_array_destroy(operands.c), gpumat_sparse_destroy(a.matrix);
    test_array_destroy(four), test_array_destroy(six), test_array_destroy(wide);
    test_array_destroy(whole);
}
