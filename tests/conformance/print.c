/* Arrays and matrices as text. */
#include "support/arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 1 << 16 };

/* Of the array, or else of the matrix. */
static const char *text_of(const gpumat_array *array, const gpumat_matrix *matrix, bool full)
{
    const gpumat_print_options options = {.size_bytes = sizeof options, .full = full};
    char *text = test_alloc(TEXT_BYTES, 1);
    FILE *file = fmemopen(text, TEXT_BYTES, "w");
    ck_assert_ptr_nonnull(file);
    OK(array ? gpumat_array_print(test_stream(), array, &options, file)
             : gpumat_matrix_print(matrix, &options, file));
    ck_assert_int_eq(fclose(file), 0);
    return text;
}

static void expect_text(gpumat_dtype dtype, gpumat_shape shape, const void *values,
                        const char *expected)
{
    size_t bytes = gpumat_dtype_bytes(dtype);
    for (int32_t axis = 0; axis < shape.rank; axis++) bytes *= (size_t)shape.extent[axis];
    gpumat_array *array;
    OK(gpumat_array_from_host(test_stream(), dtype, shape, values, bytes, &array));
    ck_assert_str_eq(text_of(array, NULL, false), expected);
    gpumat_array_destroy(array);
}

TEST(elements)
{
    const gpumat_shape one = GPUMAT_SCALAR_SHAPE, two = GPUMAT_SHAPE(2);
    expect_text(GPUMAT_BOOL, two, (bool[]){true, false}, "[ true, false]\n");
    expect_text(GPUMAT_I8, two, (int8_t[]){-128, 7}, "[-128,    7]\n");
    expect_text(GPUMAT_I64, one, &(int64_t){INT64_MIN}, "-9223372036854775808\n");
    expect_text(GPUMAT_U64, one, &(uint64_t){UINT64_MAX}, "18446744073709551615\n");
    expect_text(GPUMAT_F16, one, &(uint16_t){gpumat_f16_from_double(0.1)}, "0.1\n");
    expect_text(GPUMAT_BF16, one, &(uint16_t){gpumat_bf16_from_double(3.14)}, "3.14\n");
    expect_text(GPUMAT_F32, GPUMAT_SHAPE(4), (float[]){NAN, -INFINITY, -0.0f, 300},
                "[ nan, -inf,   -0,  300]\n");
    expect_text(GPUMAT_F32, two, (float[]){0.0001f, 1.5e-5f}, "[ 0.0001, 1.5e-05]\n");
    expect_text(GPUMAT_F32, two, (float[]){16777216, -1e20f}, "[16777216,   -1e+20]\n");
    expect_text(GPUMAT_F64, one, &(double){0.1 + 0.2}, "0.30000000000000004\n");
    expect_text(GPUMAT_COMPLEX64, two, (float[]){1.5f, -2, 0, 0.25f}, "[ 1.5-2j, 0+0.25j]\n");
}

static double read_as(gpumat_dtype dtype, const char *text)
{
    if (dtype == GPUMAT_F16) return gpumat_f16_to_float(gpumat_f16_from_double(strtod(text, NULL)));
    return dtype == GPUMAT_F32 ? strtof(text, NULL) : strtod(text, NULL);
}

static int significant_digits(const char *text)
{
    text += strspn(text, " \n-0.");
    const size_t length = strcspn(text, "e,]");
    return (int)length - (memchr(text, '.', length) != NULL);
}

/* Against the C library. A whole number below 1e16 is spelled in full, so it need only read back.
 */
static void expect_shortest(gpumat_dtype dtype, const char *text, double value)
{
    EXPECT(read_as(dtype, text) == value, "%.30s is not %a", text, value);
    const int digits = significant_digits(text);
    if (value == floor(value) && fabs(value) < 1e16) return;
    char fewer[40], nearest[40];
    snprintf(fewer, sizeof fewer, "%.*e", digits - 2, value);
    snprintf(nearest, sizeof nearest, "%.*e", digits - 1, value);
    EXPECT(digits == 1 || read_as(dtype, fewer) != value, "%.30s could be %s", text, fewer);
    EXPECT(read_as(dtype, nearest) != value || strtold(nearest, NULL) == strtold(text, NULL),
           "%.30s is not as near as %s", text, nearest);
}

TEST_EACH(floats_have_the_fewest_digits_that_read_back, 3)
{
    enum { COUNT = 2000 };
    const gpumat_dtype dtype = (const gpumat_dtype[]){GPUMAT_F16, GPUMAT_F32, GPUMAT_F64}[_i];
    const size_t bytes = gpumat_dtype_bytes(dtype);
    const int fraction_bits = (const int[]){10, 23, 52}[_i];
    const uint64_t sign = UINT64_C(1) << (8 * bytes - 1),
                   infinity = (sign - 1) >> fraction_bits << fraction_bits;
    char *elements = test_alloc(COUNT, bytes);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t bits = i < 20 ? i : i == 20 ? infinity - 1 : test_random() % infinity;
        if (i > 20 && i % 4 == 0) bits &= infinity;
        bits |= i % 2 * sign;
        memcpy(elements + i * bytes, &bits, bytes);
    }
    gpumat_array *array;
    OK(gpumat_array_from_host(test_stream(), dtype, GPUMAT_SHAPE(COUNT), elements, COUNT * bytes,
                              &array));
    const char *text = text_of(array, NULL, true);
    for (size_t i = 0; i < COUNT; i++) {
        text = strpbrk(text, "[,") + 1;
        expect_shortest(dtype, text, (double)test_decode(dtype, elements + i * bytes).real);
    }
    gpumat_array_destroy(array);
}

TEST(shapes)
{
    const int32_t values[] = {1, 2, 3, 40, 5, 6};
    expect_text(GPUMAT_I32, GPUMAT_SHAPE(2, 3), values, "[[ 1,  2,  3],\n [40,  5,  6]]\n");
    expect_text(GPUMAT_I32, GPUMAT_SHAPE(2, 2, 1), values,
                "[[[ 1],\n  [ 2]],\n\n [[ 3],\n  [40]]]\n");
    expect_text(GPUMAT_I32, GPUMAT_SHAPE(3, 0), values, "[]\n(i32 [3, 0])\n");
}

TEST(large_ones_are_abridged)
{
    static const char abridged[] = "[[   0,    1,    2, ...,   97,   98,   99],\n"
                                   " [ 100,  101,  102, ...,  197,  198,  199],\n"
                                   " [ 200,  201,  202, ...,  297,  298,  299],\n"
                                   " ...,\n"
                                   " [ 800,  801,  802, ...,  897,  898,  899],\n"
                                   " [ 900,  901,  902, ...,  997,  998,  999],\n"
                                   " [1000, 1001, 1002, ..., 1097, 1098, 1099]]\n"
                                   "(f32 [11, 100])\n";
    gpumat_matrix *matrix;
    gpumat_array *array;
    OK(gpumat_matrix_create(11, 100, &matrix));
    for (int i = 0; i < 1100; i++) gpumat_matrix_mutable_values(matrix)[i] = (float)i;
    OK(gpumat_matrix_upload(test_stream(), matrix, &array));
    ck_assert_str_eq(text_of(array, NULL, false), abridged);
    ck_assert_str_eq(text_of(NULL, matrix, false), abridged);

    const char *full = text_of(array, NULL, true);
    ck_assert(strcmp(full, text_of(NULL, matrix, true)) == 0);
    ck_assert(!strstr(full, "...") && strstr(full, " 555, ") && strcspn(full, "\n") <= 100);
    gpumat_array_destroy(array);
    gpumat_matrix_destroy(matrix);
}

TEST(failures)
{
    char text[4] = "";
    FILE *read_only = fmemopen(text, sizeof text, "r");
    gpumat_array *numbers, *opaque;
    OK(gpumat_array_from_host(test_stream(), GPUMAT_U8, GPUMAT_SHAPE(4), text, 4, &numbers));
    OK(gpumat_array_from_host(test_stream(), GPUMAT_OPAQUE, GPUMAT_SHAPE(1), text, 4, &opaque));
    FAILS(gpumat_array_print(test_stream(), opaque, NULL, read_only), GPUMAT_UNSUPPORTED, "opaque");
    FAILS(gpumat_array_print(test_stream(), numbers, NULL, read_only), GPUMAT_IO_FAILED,
          "cannot print");
    (void)fclose(read_only);
    gpumat_array_destroy(numbers);
    gpumat_array_destroy(opaque);
}
