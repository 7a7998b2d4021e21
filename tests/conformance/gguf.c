/* Reading the tensors of GGUF files. Headers have a suite of their own among the unit tests. */
#include "support/gguf.h"

#include <string.h>
#include <unistd.h>

static void expect_tensor(const gpumat_gguf *file, const char *name, gpumat_dtype dtype,
                          const void *expected, size_t bytes)
{
    const gpumat_gguf_read_options options = {.size_bytes = sizeof options, .dtype = dtype};
    gpumat_array *array = NULL;
    OK(gpumat_gguf_read(test_stream(), file, name, dtype ? &options : NULL, &array));
    ck_assert(gpumat_shape_equal(gpumat_array_shape(array), gpumat_gguf_find(file, name)->shape));
    ck_assert_uint_eq((size_t)gpumat_array_count(array) * gpumat_array_item_bytes(array), bytes);
    void *actual = test_alloc(bytes, 1);
    OK(gpumat_array_to_host(test_stream(), array, actual, bytes));
    EXPECT(memcmp(actual, expected, bytes) == 0, "tensor '%s' differs", name);
    gpumat_array_destroy(array);
}

TEST(floats_and_blocks_arrive_as_f32)
{
    static const struct {
        uint32_t type;
        const char *name;
    } types[] = {{TEST_GGUF_F32, "F32"},   {TEST_GGUF_F16, "F16"},   {TEST_GGUF_BF16, "BF16"},
                 {TEST_GGUF_Q8_0, "Q8_0"}, {TEST_GGUF_Q4_0, "Q4_0"}, {TEST_GGUF_Q4_1, "Q4_1"},
                 {TEST_GGUF_Q5_0, "Q5_0"}, {TEST_GGUF_Q4_K, "Q4_K"}, {TEST_GGUF_Q5_K, "Q5_K"},
                 {TEST_GGUF_Q6_K, "Q6_K"}};
    test_gguf built = {0};
    const float *values[LENGTH(types)];
    for (size_t i = 0; i < LENGTH(types); i++)
        values[i] = test_gguf_random(&built, types[i].name, types[i].type, GPUMAT_SHAPE(3, 512), 1);
    test_gguf_tensor(&built, "ints", TEST_GGUF_I16, GPUMAT_SHAPE(2), "abcd", 4);
    test_gguf_tensor(&built, "empty", TEST_GGUF_Q4_K, GPUMAT_SHAPE(0, 256), NULL, 0);

    gpumat_gguf *file;
    OK(gpumat_gguf_open(test_gguf_write(&built, "all"), &file));
    for (size_t i = 0; i < LENGTH(types); i++) {
        const gpumat_gguf_tensor *tensor = gpumat_gguf_find(file, types[i].name);
        ck_assert_str_eq(tensor->type_name, types[i].name);
        expect_tensor(file, tensor->name, tensor->format ? 0 : GPUMAT_F32, values[i],
                      sizeof(float[3][512]));
    }
    expect_tensor(file, "ints", 0, "abcd", 4);
    expect_tensor(file, "empty", 0, "", 0);
    gpumat_gguf_destroy(file);
}

/* More than one of the pieces that move at once. */
TEST(a_large_tensor_is_converted_and_leaves_no_pages)
{
    enum { COUNT = 1100 * 992 };
    test_gguf built = {0};
    const float *values = test_gguf_random(&built, "w", TEST_GGUF_Q5_0, GPUMAT_SHAPE(1100, 992), 1);
    uint16_t *narrow = test_alloc(COUNT, sizeof *narrow);
    for (size_t i = 0; i < COUNT; i++) narrow[i] = gpumat_bf16_from_double(values[i]);
    gpumat_gguf *file;
    OK(gpumat_gguf_open(test_gguf_write(&built, "large.gguf"), &file));
    expect_tensor(file, "w", 0, values, COUNT * sizeof *values);
    expect_tensor(file, "w", GPUMAT_BF16, narrow, COUNT * sizeof *narrow);
    ck_assert_int_eq(test_resident_kib("/large.gguf"), 0);

    const gpumat_gguf_tensor *w = gpumat_gguf_at(file, 0);
    ck_assert(memcmp(w->data, built.data.data, w->data_bytes) == 0);
    gpumat_gguf_release_pages(file, built.data.data, SIZE_MAX);
    ck_assert_int_gt(test_resident_kib("/large.gguf"), 0);
    gpumat_gguf_release_pages(file, w->data, SIZE_MAX);
    ck_assert_int_eq(test_resident_kib("/large.gguf"), 0);
    ck_assert(memcmp(w->data, built.data.data, w->data_bytes) == 0);
    gpumat_gguf_destroy(file);
}

TEST(reading_names_the_file_the_tensor_and_the_cause)
{
    gpumat_stream *stream = test_stream();
    test_gguf built = {0};
    test_gguf_tensor(&built, "w", TEST_GGUF_I8, GPUMAT_SHAPE(2, 3), "abcdef", 6);
    test_gguf_tensor(&built, "q", 10, GPUMAT_SHAPE(256), NULL, 84);
    const char *path = test_gguf_write(&built, "model");
    gpumat_gguf *file;
    gpumat_array *array;
    OK(gpumat_gguf_open(path, &file));
    const gpumat_gguf_read_options turned = {sizeof turned, .shape = &GPUMAT_SHAPE(3, 2)};
    FAILS(gpumat_gguf_read(stream, file, "w", &turned, &array), GPUMAT_BAD_FORMAT, path, "[3, 2]");
    FAILS(gpumat_gguf_read(stream, file, "q", NULL, &array), GPUMAT_UNSUPPORTED, "'q' is Q2_K");
    FAILS(gpumat_gguf_read(stream, file, NULL, NULL, &array), GPUMAT_INVALID, "name");
    expect_tensor(file, "w", 0, "abcdef", 6);

    ck_assert(truncate(path, 0) == 0);
    FAILS(gpumat_gguf_read(stream, file, "w", NULL, &array), GPUMAT_IO_FAILED, "cut short");
    ck_assert(!array);
    gpumat_gguf_destroy(file);
}
