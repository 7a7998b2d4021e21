#include "support/arrays.h"

#include <string.h>

/* A table of [outer, table_length, inner], and values of [outer, length, inner]. */
typedef struct index_case {
    gpumat_dtype dtype, index_dtype;
    int64_t outer, table_length, length, inner;
    bool by_elements;
    int layout; /* of the table; those of the indices and the values are multiples of it */
} index_case;

typedef struct operands {
    test_array table, indices, values;
    size_t *partners; /* the element of the table that goes with each value */
} operands;

static operands make_operands(index_case c)
{
    const gpumat_shape shape = GPUMAT_SHAPE(c.outer, c.length, c.inner);
    operands o = {test_array_create(c.dtype, GPUMAT_SHAPE(c.outer, c.table_length, c.inner),
                                    test_layout_at(c.layout)),
                  test_array_create(c.index_dtype, c.by_elements ? shape : GPUMAT_SHAPE(c.length),
                                    test_layout_at(2L * c.layout)),
                  test_array_create(c.dtype, shape, test_layout_at(3L * c.layout)), NULL};
    test_value *indices = test_alloc(o.indices.count, sizeof *indices);
    for (size_t k = 0; k < o.indices.count; k++) {
        indices[k].real = test_random() % (uint64_t)c.table_length;
        if (c.index_dtype <= GPUMAT_I64 && k % 2) indices[k].real -= c.table_length;
    }
    test_array_write(o.indices, indices);

    o.partners = test_alloc(o.values.count, sizeof *o.partners);
    for (int64_t k = 0; k < (int64_t)o.values.count; k++) {
        const int64_t index = (int64_t)indices[c.by_elements ? k : k / c.inner % c.length].real;
        const int64_t row = k / c.inner / c.length * c.table_length;
        o.partners[k] =
            (size_t)((row + (index + c.table_length) % c.table_length) * c.inner + k % c.inner);
    }
    return o;
}

static void check_moves(index_case c, operands o)
{
    const size_t bytes = o.table.item_bytes;
    char *table = test_array_randomise_bytes(o.table), *values = test_alloc(o.values.count, bytes);
    for (size_t k = 0; k < o.values.count; k++)
        memcpy(values + k * bytes, table + o.partners[k] * bytes, bytes);
    OK((c.by_elements ? gpumat_gather_elements : gpumat_gather)(test_stream(), o.table.view, 1,
                                                                o.indices.view, o.values.view));
    EXPECT_BYTES(o.values, values);

    values = test_array_randomise_bytes(o.values);
    for (size_t k = 0; k < o.values.count; k++)
        memcpy(table + o.partners[k] * bytes, values + k * bytes, bytes);
    OK((c.by_elements ? gpumat_scatter_elements : gpumat_scatter)(test_stream(), o.values.view, -2,
                                                                  o.indices.view, o.table.view));
    EXPECT_BYTES(o.table, table);
}

/* Rounded as the type rounds, so the sums must match exactly. */
static test_value add(gpumat_dtype dtype, test_value a, test_value b)
{
    test_value sum = {a.real + b.real, a.imaginary + b.imaginary};
    if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128)
        sum = (test_value){(double)a.real + (double)b.real,
                           (double)a.imaginary + (double)b.imaginary};
    if (dtype == GPUMAT_U64) sum.real = (uint64_t)a.real + (uint64_t)b.real;
    if (dtype == GPUMAT_I64)
        sum.real = (int64_t)((uint64_t)(int64_t)a.real + (uint64_t)(int64_t)b.real);
    uint64_t element[2];
    test_encode(dtype, sum, element);
    return test_decode(dtype, element);
}

static void check_sums(index_case c, operands o)
{
    test_value *table = test_array_randomise(o.table);
    const test_value *values = test_array_randomise(o.values);
    for (size_t k = 0; k < o.values.count; k++)
        table[o.partners[k]] = add(c.dtype, table[o.partners[k]], values[k]);
    OK((c.by_elements ? gpumat_scatter_add_elements : gpumat_scatter_add)(
        test_stream(), o.values.view, 1, o.indices.view, o.table.view));
    EXPECT_VALUES(o.table, table);
}

static void check_case(index_case c)
{
    const operands o = make_operands(c);
    check_moves(c, o);
    if (test_can_compute(c.dtype)) check_sums(c, o);
    test_array_destroy(o.table), test_array_destroy(o.indices), test_array_destroy(o.values);
}

TEST(every_element_and_index_type)
{
    for (unsigned i = 0; i < TEST_DTYPE_COUNT; i++)
        check_case((index_case){GPUMAT_BOOL + i, GPUMAT_I8 + i % 8, 2, 5, 11, 3, i % 3 == 0, 0});
}

TEST(any_view)
{
    for (int i = 0; i < 2 * TEST_LAYOUT_COUNT; i++)
        check_case((index_case){GPUMAT_F32, GPUMAT_I32, i % 3 + 1, 7, 9, i % 5 + 1, i % 2, i});
    check_case((index_case){GPUMAT_F32, GPUMAT_I64, 2, 3, 0, 2, false, 0});
    check_case((index_case){GPUMAT_F32, GPUMAT_I64, 2, 3, 1, 2, true, 0});
}

TEST(many_short_rows_with_the_same_indices)
{
    for (int i = 0; i < TEST_LAYOUT_COUNT; i++)
        check_case(
            (index_case){i % 2 ? GPUMAT_U8 : GPUMAT_F32, GPUMAT_I32, 300, 3, 5, 1, false, i});
}

/* Each way that threads share the work. */
TEST(large_cases)
{
    const int64_t many = test_device_is_slow() ? 2500 : 30000;
    check_case((index_case){GPUMAT_F32, GPUMAT_I64, 1, 256, many, 1, false, 0});
    check_case((index_case){GPUMAT_F32, GPUMAT_I64, 1, 10 * many, many, 1, false, 0});
    check_case((index_case){GPUMAT_F32, GPUMAT_U16, 1, 300, many / 4, 17, false, 0});
    check_case((index_case){GPUMAT_F32, GPUMAT_I32, many / 600, 20, 3, 301, true, 0});
    check_case((index_case){GPUMAT_F32, GPUMAT_I64, many / 500, 40, 700, 1, false, 0});
}

static test_array holding(gpumat_dtype dtype, gpumat_shape shape, test_layout layout,
                          const void *elements)
{
    const test_array array = test_array_create(dtype, shape, layout);
    test_array_write_bytes(array, elements);
    return array;
}

#define INTS(...) ((const int32_t[]){__VA_ARGS__})
#define ARRAY(shape, ...) holding(GPUMAT_I32, shape, TEST_PADDED, INTS(__VA_ARGS__))

TEST(indices_of_any_rank_and_broadcasting)
{
    gpumat_stream *s = test_stream();
    const test_array table = ARRAY(GPUMAT_SHAPE(1, 3), 10, 20, 30);
    const test_array square = ARRAY(GPUMAT_SHAPE(2, 2), 2, 0, -2, 2);
    const test_array cube = ARRAY(GPUMAT_SHAPE(1, 2, 2), 0, 0, 0, 0);
    const test_array scalar = ARRAY(GPUMAT_SCALAR_SHAPE, -1), one = ARRAY(GPUMAT_SHAPE(1), 0);
    const test_array column = ARRAY(GPUMAT_SHAPE(2, 1), 1, 0);

    OK(gpumat_gather(s, table.view, 1, square.view, cube.view));
    EXPECT_BYTES(cube, INTS(30, 10, 20, 30));
    OK(gpumat_gather(s, table.view, 1, scalar.view, one.view));
    EXPECT_BYTES(one, INTS(30));
    OK(gpumat_scatter_add(s, cube.view, 1, square.view, table.view));
    EXPECT_BYTES(table, INTS(20, 40, 90));
    OK(gpumat_gather_elements(s, table.view, 1, square.view, square.view));
    EXPECT_BYTES(square, INTS(90, 20, 40, 90));
    OK(gpumat_gather_elements(s, square.view, 0, column.view, square.view));
    EXPECT_BYTES(square, INTS(40, 90, 90, 20));
    test_array_destroy(table), test_array_destroy(square), test_array_destroy(cube);
    test_array_destroy(scalar), test_array_destroy(one), test_array_destroy(column);
}

TEST(one_array_may_be_every_operand)
{
    const test_array x = ARRAY(GPUMAT_SHAPE(4), 1, 2, 3, 0);
    OK(gpumat_gather(test_stream(), x.view, 0, x.view, x.view));
    EXPECT_BYTES(x, INTS(2, 3, 0, 1));
    OK(gpumat_scatter_add(test_stream(), x.view, 0, x.view, x.view));
    EXPECT_BYTES(x, INTS(2, 4, 2, 4));
    test_array_destroy(x);
}

TEST(a_bad_index_fails_the_next_sync_and_touches_nothing)
{
    gpumat_stream *s = test_stream();
    const test_array table = ARRAY(GPUMAT_SHAPE(3), 10, 20, 30),
                     values = ARRAY(GPUMAT_SHAPE(2), 1, 2);
    const test_array past = ARRAY(GPUMAT_SHAPE(2), 3, 1), before = ARRAY(GPUMAT_SHAPE(2), -3, -4);
    const test_array huge =
        holding(GPUMAT_U64, GPUMAT_SHAPE(2), TEST_ROW_MAJOR, (const uint64_t[]){0, UINT64_MAX});
    const test_array empty = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(0), TEST_ROW_MAJOR);

    OK(gpumat_scatter(s, values.view, 0, past.view, table.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "scatter: index [3] is outside shape [3]");
    OK(gpumat_scatter_add(s, values.view, 0, before.view, table.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "scatter add", "[-4]");
    EXPECT_BYTES(table, INTS(11, 2, 30));
    OK(gpumat_gather(s, table.view, 0, huge.view, values.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "gather");
    EXPECT_BYTES(values, INTS(11, 0));
    OK(gpumat_gather(s, empty.view, 0, past.view, values.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "shape [0]");
    OK(gpumat_scatter(s, values.view, 0, past.view, empty.view));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "shape [0]");
    test_array_destroy(table), test_array_destroy(values), test_array_destroy(past);
    test_array_destroy(before), test_array_destroy(huge), test_array_destroy(empty);
}

TEST(a_graph_checks_the_indices_of_each_launch)
{
    gpumat_stream *s = test_stream();
    const test_array table = ARRAY(GPUMAT_SHAPE(2), 10, 20), values = ARRAY(GPUMAT_SHAPE(2), 1, 2);
    const test_array good = ARRAY(GPUMAT_SHAPE(2), 1, 1), bad = ARRAY(GPUMAT_SHAPE(2), 0, 7);
    gpumat_graph *graph;
    OK(gpumat_graph_begin(s));
    OK(gpumat_scatter_add(s, values.view, 0, good.view, table.view));
    OK(gpumat_graph_end(s, &graph));
    OK(gpumat_graph_launch(s, graph));
    EXPECT_BYTES(table, INTS(10, 23));
    OK(gpumat_graph_bind(graph, good.view, bad.view));
    OK(gpumat_graph_launch(s, graph));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "[7]");
    EXPECT_BYTES(table, INTS(11, 23));
    gpumat_graph_destroy(graph), test_array_destroy(table), test_array_destroy(values);
    test_array_destroy(good), test_array_destroy(bad);
}

TEST(concatenate_along_each_axis_and_onto_its_parts)
{
    gpumat_stream *s = test_stream();
    const test_array a = ARRAY(GPUMAT_SHAPE(2, 2), 1, 2, 3, 4), b = ARRAY(GPUMAT_SHAPE(2, 1), 5, 6);
    const test_array none = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(2, 0), TEST_ROW_MAJOR);
    const test_array wide = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(2, 3), TEST_COLUMN_MAJOR);
    OK(gpumat_concatenate(s, (const gpumat_array *[]){b.view, none.view, a.view}, 3, -1,
                          wide.view));
    EXPECT_BYTES(wide, INTS(5, 1, 2, 6, 3, 4));

    gpumat_array *top, *bottom;
    OK(gpumat_array_slice(wide.view, 0, 0, 1, 1, &top));
    OK(gpumat_array_slice(wide.view, 0, 1, 2, 1, &bottom));
    OK(gpumat_concatenate(s, (const gpumat_array *[]){bottom, top}, 2, 0, wide.view));
    FAILS(gpumat_concatenate(s, (const gpumat_array *[]){top, a.view}, 2, 0, wide.view),
          GPUMAT_INVALID, "part 1 is [2, 2]", "[2, 3]");
    FAILS(gpumat_concatenate(s, (const gpumat_array *[]){top}, 1, 0, wide.view), GPUMAT_INVALID,
          "come to 1", "[2, 3]");
    FAILS(gpumat_concatenate(s, NULL, 1, 0, wide.view), GPUMAT_INVALID, "parts is NULL");
    EXPECT_BYTES(wide, INTS(6, 3, 4, 5, 1, 2));
    gpumat_array_destroy(top), gpumat_array_destroy(bottom);
    test_array_destroy(a), test_array_destroy(b), test_array_destroy(none),
        test_array_destroy(wide);
}

TEST(refusals_leave_the_output_unchanged)
{
    gpumat_stream *s = test_stream();
    const test_array x = ARRAY(GPUMAT_SHAPE(3), 0, 1, 2), two = ARRAY(GPUMAT_SHAPE(2), 0, 1);
    const test_array floats = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(3), TEST_ROW_MAJOR);
    const test_array structs = test_array_create_opaque(4, GPUMAT_SHAPE(3), TEST_ROW_MAJOR);
    FAILS(gpumat_gather(s, x.view, 0, two.view, x.view), GPUMAT_INVALID, "indices [2]",
          "values [3]");
    FAILS(gpumat_scatter_elements(s, x.view, 0, two.view, x.view), GPUMAT_INVALID, "indices [2]");
    FAILS(gpumat_gather(s, x.view, 0, floats.view, x.view), GPUMAT_INVALID, "integer type", "f32");
    FAILS(gpumat_gather(s, floats.view, 0, x.view, x.view), GPUMAT_INVALID, "f32", "i32");
    FAILS(gpumat_gather(s, x.view, -2, x.view, x.view), GPUMAT_INVALID, "axis -2");
    FAILS(gpumat_scatter(s, x.view, 0, NULL, x.view), GPUMAT_INVALID, "indices is NULL");
    FAILS(gpumat_scatter_add(s, structs.view, 0, x.view, structs.view), GPUMAT_INVALID, "opaque");
    EXPECT_BYTES(x, INTS(0, 1, 2));
    test_array_destroy(x), test_array_destroy(two);
    test_array_destroy(floats), test_array_destroy(structs);
}
