/* Diagonals, sums, and assembly from triplets. Values are small whole numbers, so sums are exact.
 */
#include "support/floats.h"
#include "support/sparse_systems.h"

enum { ROWS = 6, COLUMNS = 9 };

static test_value whole_value(gpumat_dtype dtype)
{
    return (test_value){1 + test_random() % 9,
                        gpumat_dtype_is_complex(dtype) ? test_random() % 9 : 0};
}

static test_sparse whole_matrix(gpumat_dtype dtype, int storage)
{
    test_sparse a = test_sparse_random(dtype, ROWS, COLUMNS, 0);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (test_random() % 3 == 0) a.elements[i] = whole_value(dtype);
    test_sparse_store(&a, storage);
    return a;
}

static void expect_elements(const gpumat_sparse *matrix, const test_value *elements)
{
    const gpumat_sparse_layout *layout = gpumat_sparse_describe(matrix);
    const test_array dense =
        test_columns(layout->dtype, layout->rows, layout->columns, TEST_ROW_MAJOR);
    OK(gpumat_sparse_to_dense(test_stream(), matrix, dense.view));
    EXPECT_VALUES(dense, elements);
    test_array_destroy(dense);
}

TEST_EACH(every_diagonal_of_every_format, TEST_SPARSE_DTYPE_COUNT)
{
    for (int storage = 0; storage < TEST_STORAGE_COUNT; storage++) {
        const test_sparse a = whole_matrix(test_sparse_dtype(_i), storage);
        for (int64_t offset = -ROWS - 1; offset <= COLUMNS + 1; offset++) {
            if (!test_is_sampled(offset + ROWS + 1 + storage)) continue;
            test_value expected[ROWS];
            int64_t length = 0;
            for (int64_t i = 0; i < ROWS; i++)
                if (i + offset >= 0 && i + offset < COLUMNS)
                    expected[length++] = a.elements[i * COLUMNS + i + offset];
            const test_layout layout = _i == 0 ? test_layout_at(storage) : TEST_ROW_MAJOR;
            const test_array diagonal = test_columns(a.dtype, length, TEST_VECTOR, layout);
            OK(gpumat_sparse_diagonal(test_stream(), a.matrix, offset, diagonal.view));
            EXPECT_VALUES(diagonal, expected);
            test_array_destroy(diagonal);
        }
        gpumat_sparse_destroy(a.matrix);
    }
}

TEST_EACH(sums_of_any_two_formats, TEST_SPARSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = test_sparse_dtype(_i);
    const test_number beta = gpumat_dtype_is_complex(dtype) ? 2 * I - 1 : -1;
    const gpumat_sparse_add_options options = {sizeof options, gpumat_arg_i32(3),
                                               cimagl(beta) != 0 ? gpumat_arg_complex(-1, 2)
                                                                 : gpumat_arg_i32(-1)};
    for (int i = 0; i < TEST_STORAGE_COUNT * TEST_STORAGE_COUNT; i++) {
        if (!test_is_sampled(i)) continue;
        const test_sparse a = whole_matrix(dtype, i / TEST_STORAGE_COUNT);
        const test_sparse b = whole_matrix(dtype, i % TEST_STORAGE_COUNT);
        test_value expected[ROWS * COLUMNS];
        for (int k = 0; k < ROWS * COLUMNS; k++) {
            const test_number sum =
                3 * test_number_of(a.elements[k]) + beta * test_number_of(b.elements[k]);
            expected[k] = (test_value){creall(sum), cimagl(sum)};
        }
        gpumat_sparse *sum;
        OK(gpumat_sparse_add(test_stream(), a.matrix, b.matrix, &options, &sum));
        ck_assert_int_eq(gpumat_sparse_describe(sum)->format,
                         gpumat_sparse_describe(a.matrix)->format);
        expect_elements(sum, expected);
        gpumat_sparse_destroy(a.matrix), gpumat_sparse_destroy(b.matrix),
            gpumat_sparse_destroy(sum);
    }
}

TEST(a_sum_keeps_entries_that_cancel)
{
    const test_sparse a = test_two_by_two(1, 2, 0, 0), b = test_two_by_two(-1, 0, 0, 4);
    gpumat_sparse *sum;
    OK(gpumat_sparse_add(test_stream(), a.matrix, b.matrix, NULL, &sum));
    EXPECT_FLOATS(test_stream(), gpumat_sparse_values(sum), 0, 2);
    ck_assert_int_eq(gpumat_sparse_describe(sum)->count, 3);
    gpumat_sparse_destroy(a.matrix), gpumat_sparse_destroy(b.matrix), gpumat_sparse_destroy(sum);
}

typedef struct triplets {
    test_array rows, columns, values;
    test_value sums[ROWS * COLUMNS];
} triplets;

/* Some of the matrix's entries, many of them more than once. */
static triplets triplets_for(const test_sparse *a, gpumat_dtype index_dtype, test_layout layout)
{
    enum { COUNT = 30 };
    triplets t = {test_columns(index_dtype, 5, 6, layout),
                  test_columns(GPUMAT_I64, 5, 6, TEST_ROW_MAJOR),
                  .values = test_columns(a->dtype, 5, 6, layout)};
    test_value rows[COUNT], columns[COUNT], values[COUNT];
    for (int k = 0; k < COUNT;) {
        const uint64_t row = test_random() % ROWS, column = test_random() % COLUMNS;
        if (a->elements[row * COLUMNS + column].real == 0) continue;
        rows[k] = (test_value){.real = row}, columns[k] = (test_value){.real = column};
        values[k] = whole_value(a->dtype);
        t.sums[row * COLUMNS + column].real += values[k].real;
        t.sums[row * COLUMNS + column].imaginary += values[k++].imaginary;
    }
    test_array_write(t.rows, rows), test_array_write(t.columns, columns);
    test_array_write(t.values, values);
    return t;
}

TEST_EACH(triplets_in_any_layout_are_assembled_into_any_format, TEST_SPARSE_DTYPE_COUNT)
{
    gpumat_stream *s = test_stream();
    const gpumat_assembly_options adding = {sizeof adding, true};
    for (int storage = 0; storage < TEST_STORAGE_COUNT; storage++) {
        if (!test_is_sampled(storage + _i)) continue;
        const test_sparse a = whole_matrix(test_sparse_dtype(_i), storage);
        triplets t = triplets_for(&a, storage == 3 ? GPUMAT_U8 : GPUMAT_I32,
                                  _i == 0 ? test_layout_at(storage) : TEST_ROW_MAJOR);
        gpumat_plan *plan;
        OK(gpumat_assembly_plan(s, t.rows.view, t.columns.view, a.matrix, &plan));
        OK(gpumat_sparse_assemble(s, t.rows.view, t.columns.view, t.values.view, NULL, a.matrix));
        expect_elements(a.matrix, t.sums);
        OK(gpumat_assembly_run(s, plan, t.values.view, NULL));
        OK(gpumat_sparse_assemble(s, t.rows.view, t.columns.view, t.values.view, &adding,
                                  a.matrix));
        OK(gpumat_assembly_run(s, plan, t.values.view, &adding));
        for (int k = 0; k < ROWS * COLUMNS; k++) t.sums[k].real *= 3, t.sums[k].imaginary *= 3;
        expect_elements(a.matrix, t.sums);
        gpumat_plan_destroy(plan), gpumat_sparse_destroy(a.matrix);
        test_array_destroy(t.rows), test_array_destroy(t.columns), test_array_destroy(t.values);
    }
}

#define INDICES(scope, shape, ...)                                                                 \
    gpumat_new_from_host(scope, GPUMAT_I32, shape, (int32_t[]){__VA_ARGS__},                       \
                         sizeof((int32_t[]){__VA_ARGS__}))

/* One element of two nodes, in reverse order, whose values are the matrix's own. */
TEST_EACH(indices_are_broadcast_and_a_graph_replays_an_assembly_in_place, 2)
{
    gpumat_stream *s = test_new_stream();
    gpumat_scope *scope = gpumat_scope_begin(s);
    const test_sparse a = test_two_by_two(1, 2, 3, 4);
    const gpumat_array *rows = INDICES(scope, GPUMAT_SHAPE(2, 1), 1, 0);
    const gpumat_array *columns = INDICES(scope, GPUMAT_SHAPE(2), 1, 0);
    const gpumat_array *values =
        gpumat_new_reshape(scope, gpumat_sparse_values(a.matrix), GPUMAT_SHAPE(2, 2));
    gpumat_plan *plan = gpumat_new_assembly_plan(scope, rows, columns, a.matrix);
    OK(gpumat_graph_begin(s));
    OK(_i ? gpumat_assembly_run(s, plan, values, NULL)
          : gpumat_sparse_assemble(s, rows, columns, values, NULL, a.matrix));
    gpumat_graph *graph = gpumat_new_graph_end(scope);
    OK(gpumat_graph_launch(s, graph));
    EXPECT_FLOATS(s, gpumat_sparse_values(a.matrix), 4, -1);
    OK(gpumat_graph_launch(s, graph));
    EXPECT_FLOATS(s, gpumat_sparse_values(a.matrix), 1, 1);
    OK(gpumat_scope_end(scope));
    gpumat_sparse_destroy(a.matrix), gpumat_stream_destroy(s);
}

TEST(mistakes_are_refused)
{
    gpumat_stream *s = test_stream();
    gpumat_scope *scope = gpumat_scope_begin(s);
    const test_sparse a = test_two_by_two(1, 0, 0, 4), other = whole_matrix(GPUMAT_F32, GPUMAT_CSR);
    const gpumat_array *both = INDICES(scope, GPUMAT_SHAPE(2), 0, 1);
    const gpumat_array *first = INDICES(scope, GPUMAT_SHAPE(1), 0);
    gpumat_array *values = test_floats(s, 2, 5, 1), *three = test_floats(s, 3, 0, 0);
    gpumat_plan *plan;
    OK(gpumat_sparse_assemble(s, first, both, values, NULL, a.matrix));
    FAILS(gpumat_stream_sync(s), GPUMAT_OUT_OF_RANGE, "no entry at [0, 1], for triplet 1");
    EXPECT_FLOATS(s, gpumat_sparse_values(a.matrix), 5, -5);
    FAILS(gpumat_assembly_plan(s, INDICES(scope, GPUMAT_SHAPE(1), -1), first, a.matrix, &plan),
          GPUMAT_OUT_OF_RANGE, "[-1, 0]");
    FAILS(gpumat_sparse_assemble(s, values, both, values, NULL, a.matrix), GPUMAT_INVALID,
          "rows is f32");
    FAILS(gpumat_sparse_assemble(s, first, both, three, NULL, a.matrix), GPUMAT_INVALID,
          "columns is [2]", "[3]");
    FAILS(gpumat_sparse_assemble(s, both, both, both, NULL, a.matrix), GPUMAT_INVALID,
          "values is i32");
    FAILS(
        gpumat_assembly_run(s, gpumat_new_assembly_plan(scope, both, both, a.matrix), three, NULL),
        GPUMAT_INVALID, "values of [2]", "[3]");

    gpumat_sparse *sum;
    FAILS(gpumat_sparse_diagonal(s, a.matrix, 1, values), GPUMAT_INVALID, "must be [1]");
    FAILS(gpumat_sparse_diagonal(s, a.matrix, INT64_MIN, values), GPUMAT_INVALID, "must be [0]");
    FAILS(gpumat_sparse_add(s, a.matrix, other.matrix, NULL, &sum), GPUMAT_INVALID, "[2, 2]",
          "[6, 9]");
    FAILS(gpumat_sparse_add(
              s, a.matrix, a.matrix,
              GPUMAT_OPTIONS(gpumat_sparse_add_options, .beta = gpumat_arg_complex(0, 1)), &sum),
          GPUMAT_INVALID, "beta");
    OK(gpumat_scope_end(scope));
    gpumat_array_destroy(values), gpumat_array_destroy(three);
    gpumat_sparse_destroy(a.matrix), gpumat_sparse_destroy(other.matrix);
}
