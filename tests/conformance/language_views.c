/* Index kernels, and what they can be given. */
#include "support/language.h"

#include <stdio.h>

TEST(three_axes_reach_every_element_of_any_layout)
{
    enum { PLANES = 3, ROWS = 5, COLS = 19 };
    gpumat_module *module = language_compile("views.gk", NULL);
    int32_t wanted[PLANES * ROWS * COLS];
    for (int k = 0; k < PLANES * ROWS * COLS; k++)
        wanted[k] = k / (ROWS * COLS) * 10000 + k / COLS % ROWS * 100 + k % COLS;
    for (int layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
        const gpumat_shape shape = GPUMAT_SHAPE(PLANES, ROWS, COLS);
        const test_array out = test_array_create(GPUMAT_I32, shape, test_layout_at(layout));
        language_run(module, "number_points", shape, GPUMAT_ARGS(out.view));
        EXPECT_BYTES(out, wanted);
        test_array_destroy(out);
    }
    gpumat_module_destroy(module);
}

TEST(views_have_rank_zero_to_eight)
{
    int32_t values[24];
    for (int k = 0; k < 24; k++) values[k] = k;
    const test_array x = language_array(GPUMAT_I32, GPUMAT_SHAPE(2, 1, 2, 1, 1, 2, 1, 3), values);
    const test_array out = test_array_create(GPUMAT_I64, (gpumat_shape){0}, TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("views.gk", NULL);
    language_run(module, "sum_corners", GPUMAT_SHAPE(1), GPUMAT_ARGS(x.view, out.view));
    EXPECT_BYTES(out, &(int64_t){24000 + 1 + 23});
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(out);
}

static void check_fours(gpumat_module *module, gpumat_dtype dtype, test_layout layout, size_t skip)
{
    enum { ROWS = 3, COLS = 16, FOURS = 3 };
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(ROWS, COLS), layout);
    const test_array out = test_array_create(dtype, GPUMAT_SHAPE(ROWS, COLS), layout);
    const test_value *given = test_array_randomise(x);
    test_value *wanted = test_array_randomise(out);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t k = 0; k < 4 * FOURS; k++)
            wanted[row * COLS + skip + k] = given[row * COLS + skip + (k ^ 3)];

    char kernel[32];
    (void)snprintf(kernel, sizeof kernel, "reverse_%s", gpumat_dtype_name(dtype));
    language_run(module, kernel, GPUMAT_SHAPE(ROWS, FOURS), GPUMAT_ARGS(skip, x.view, out.view));
    EXPECT_VALUES(out, wanted);
    test_array_destroy(x), test_array_destroy(out);
}

static void check_run(gpumat_module *module, gpumat_dtype dtype, size_t count, test_layout layout,
                      size_t skip)
{
    enum { ROWS = 3, COLS = 32 };
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(ROWS, COLS), layout);
    const test_array out = test_array_create(dtype, GPUMAT_SHAPE(ROWS, COLS), layout);
    const test_value *given = test_array_randomise(x);
    test_value *wanted = test_array_randomise(out);
    for (size_t first = skip; first < (size_t)ROWS * COLS; first += COLS)
        for (size_t k = 0; k < count; k++) wanted[first + k] = given[first + count - 1 - k];

    char kernel[32];
    (void)snprintf(kernel, sizeof kernel, "reverse_run_%s", gpumat_dtype_name(dtype));
    language_run(module, kernel, GPUMAT_SHAPE(ROWS), GPUMAT_ARGS(skip, x.view, out.view));
    EXPECT_VALUES(out, wanted);
    test_array_destroy(x), test_array_destroy(out);
}

TEST(wide_accesses_suit_any_view_and_position)
{
    static const gpumat_dtype dtypes[] = {GPUMAT_U8, GPUMAT_F16, GPUMAT_F32, GPUMAT_COMPLEX64};
    static const size_t counts[] = {16, 8, 3, 6}; /* as in views.gk */
    gpumat_module *module = language_compile("views.gk", NULL);
    for (size_t d = 0; d < LENGTH(dtypes); d++)
        for (int layout = 0; layout < TEST_LAYOUT_COUNT; layout++)
            for (size_t skip = 0; skip < 3; skip++) {
                check_fours(module, dtypes[d], test_layout_at(layout), skip);
                check_run(module, dtypes[d], counts[d], test_layout_at(layout), skip);
            }
    gpumat_module_destroy(module);
}

TEST(structs_are_laid_out_as_on_the_host)
{
    enum { COUNT = 7 };
    /* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the padding is what is tested. */
    typedef struct {
        uint8_t tag;
        int64_t wide;
        bool is_on;
        int16_t taps[3];
    } record;
    static const record given = {100, -5, true, {1, -2, 3}}, blank[COUNT];
    const test_array all =
        test_array_create_opaque(sizeof given, GPUMAT_SHAPE(COUNT), TEST_STEPPED);
    test_array_write_bytes(all, blank);
    gpumat_module *module = language_compile("views.gk", NULL);
    language_run(module, "length", GPUMAT_SHAPE(COUNT),
                 GPUMAT_ARGS(-3, GPUMAT_VALUE(given), (bool)false, all.view));

    const record *got = test_array_read_bytes(all);
    for (int i = 0; i < COUNT; i++) {
        ck_assert_int_eq(got[i].tag, 97 + i);
        ck_assert_int_eq(got[i].wide, -5 + (INT64_C(1) << 40) + 5 - 14 + 33);
        ck_assert(got[i].is_on);
        for (int k = 0; k < 3; k++)
            ck_assert_int_eq(got[i].taps[k], k == i % 3 ? given.taps[k] : 0);
    }
    gpumat_module_destroy(module);
    test_array_destroy(all);
}

TEST(nested_structs_of_views_reach_helpers)
{
    const test_array a = language_array(GPUMAT_I32, GPUMAT_SHAPE(3), (int32_t[]){1, 2, 3});
    const test_array b = language_array(GPUMAT_I32, GPUMAT_SHAPE(3), (int32_t[]){4, 5, 6});
    const test_array total = language_array(GPUMAT_I32, GPUMAT_SHAPE(3), (int32_t[]){7, 8, 9});
    gpumat_module *module = language_compile("views.gk", NULL);
    language_run(module, "add_terms", GPUMAT_SHAPE(3),
                 GPUMAT_ARGS(GPUMAT_STRUCT(GPUMAT_STRUCT(100, a.view), GPUMAT_STRUCT(10, b.view),
                                           total.view)));
    EXPECT_BYTES(total, ((int32_t[]){147, 258, 369}));
    gpumat_module_destroy(module);
    test_array_destroy(a), test_array_destroy(b), test_array_destroy(total);
}

TEST(each_point_has_its_own_private_arrays)
{
    int32_t wanted[256] = {0};
    for (int i = 0; i < 256; i++) {
        int32_t counts[4] = {0};
        for (int k = 0; k < 4; k++)
            if (++counts[i >> 2 * k & 3] > wanted[i]) wanted[i]++;
    }
    const test_array out = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(256), TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("views.gk", NULL);
    language_run(module, "commonest_digit", GPUMAT_SHAPE(256), GPUMAT_ARGS(out.view));
    EXPECT_BYTES(out, wanted);
    gpumat_module_destroy(module);
    test_array_destroy(out);
}
