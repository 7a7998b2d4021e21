/* Reading and writing .safetensors files. Headers have a suite of their own among the unit tests.
 */
#include "support/arrays.h"
#include "support/files.h"

#include <string.h>
#include <unistd.h>

static gpumat_safetensors *open_file(const char *path)
{
    gpumat_safetensors *file = NULL;
    OK(gpumat_safetensors_open(path, &file));
    return file;
}

static void expect_tensor(const gpumat_safetensors *file, const char *name, gpumat_dtype dtype,
                          const void *expected, size_t bytes)
{
    const gpumat_safetensors_read_options options = {.size_bytes = sizeof options, .dtype = dtype};
    gpumat_array *array = NULL;
    OK(gpumat_safetensors_read(test_stream(), file, name, dtype ? &options : NULL, &array));
    const gpumat_safetensors_info *info = gpumat_safetensors_find(file, name);
    ck_assert(gpumat_shape_equal(gpumat_array_shape(array), info->shape));
    ck_assert_int_eq(gpumat_array_dtype(array), dtype ? dtype : info->dtype);
    ck_assert_uint_eq((size_t)gpumat_array_count(array) * gpumat_array_item_bytes(array), bytes);
    void *actual = test_alloc(bytes, 1);
    OK(gpumat_array_to_host(test_stream(), array, actual, bytes));
    EXPECT(memcmp(actual, expected, bytes) == 0, "tensor '%s' differs", name);
    gpumat_array_destroy(array);
}

TEST(every_type_and_layout_comes_back_aligned)
{
    enum { COUNT = GPUMAT_COMPLEX64 };
    test_array *arrays = test_alloc(COUNT, sizeof *arrays);
    gpumat_safetensors_entry entries[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const gpumat_dtype dtype = (gpumat_dtype)(GPUMAT_BOOL + i);
        const test_layout layout = gpumat_dtype_bytes(dtype) == 4 ? test_layout_at(i) : TEST_PADDED;
        arrays[i] = test_array_create(dtype, GPUMAT_SHAPE(3, 5), layout);
        test_array_randomise(arrays[i]);
        entries[i] = (gpumat_safetensors_entry){gpumat_dtype_name(dtype), arrays[i].view, NULL};
    }
    OK(gpumat_safetensors_write(test_stream(), entries, COUNT, test_path("all")));

    gpumat_safetensors *file = open_file(test_path("all"));
    ck_assert_uint_eq(gpumat_safetensors_count(file), COUNT);
    for (int i = 0; i < COUNT; i++) {
        const gpumat_safetensors_info *info = gpumat_safetensors_find(file, entries[i].name);
        ck_assert_int_eq(info->dtype, arrays[i].dtype);
        ck_assert(info->data_offset_bytes % arrays[i].item_bytes == 0);
        expect_tensor(file, info->name, 0, test_array_read_bytes(arrays[i]),
                      15 * arrays[i].item_bytes);
        test_array_destroy(arrays[i]);
    }
    gpumat_safetensors_destroy(file);
}

TEST(the_bytes_are_as_the_format_spells_them)
{
    const float half = 0.5f;
    gpumat_array *scalar = NULL, *empty = NULL;
    OK(gpumat_array_from_host(test_stream(), GPUMAT_F32, GPUMAT_SCALAR_SHAPE, &half, 4, &scalar));
    OK(gpumat_array_create(test_stream(), GPUMAT_BF16, GPUMAT_SHAPE(2, 0), &empty));
    const gpumat_safetensors_entry entries[] = {{.name = "a", .array = empty},
                                                {.name = "format", .text = "pt"},
                                                {.name = "é\"\n", .array = scalar},
                                                {.name = "a", .text = "\\"}};
    OK(gpumat_safetensors_write(test_stream(), entries, LENGTH(entries), test_path("ours")));

    const test_bytes ours = test_read_file(test_path("ours"));
    const test_bytes expected = test_read_file(test_write_safetensors(
        "expected",
        "{\"__metadata__\":{\"a\":\"\\u005c\",\"format\":\"pt\"},"
        "\"é\\u0022\\u000a\":{\"dtype\":\"F32\",\"shape\":[],\"data_offsets\":[0,4]},"
        "\"a\":{\"dtype\":\"BF16\",\"shape\":[2,0],\"data_offsets\":[4,4]}}  ",
        &half, 4));
    ck_assert_str_eq(ours.data + 8, expected.data + 8);
    ck_assert(ours.count == expected.count && memcmp(ours.data, expected.data, ours.count) == 0);

    gpumat_safetensors *file = open_file(test_path("ours"));
    expect_tensor(file, "é\"\n", 0, &half, 4);
    expect_tensor(file, "a", GPUMAT_F32, "", 0);
    gpumat_safetensors_destroy(file);
    gpumat_array_destroy(scalar), gpumat_array_destroy(empty);

    OK(gpumat_safetensors_write(test_stream(), NULL, 0, test_path("none")));
    ck_assert_str_eq(test_read_file(test_path("none")).data + 8, "{}      ");
}

TEST(any_byte_but_zero_is_true)
{
    gpumat_safetensors *file = open_file(test_write_safetensors(
        "b", "{\"b\":{\"dtype\":\"BOOL\",\"shape\":[3],\"data_offsets\":[0,3]}}", "\0\1\xff", 3));
    expect_tensor(file, "b", 0, "\0\1\1", 3);
    expect_tensor(file, "b", GPUMAT_U8, "\0\1\1", 3);
    gpumat_safetensors_destroy(file);
}

/* Several of the pieces that move at once, from an odd address. */
TEST(a_large_tensor_is_converted_and_leaves_no_pages)
{
    enum { COUNT = 1100 * 1001 };
    float *values = test_alloc(COUNT, sizeof *values);
    uint16_t *narrow = test_alloc(COUNT, sizeof *narrow);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = (float)test_uniform(-1, 1);
        narrow[i] = gpumat_bf16_from_double(values[i]);
    }
    gpumat_safetensors *file = open_file(test_write_safetensors(
        "large.safetensors",
        "{\"w\":{\"dtype\":\"F32\",\"shape\":[1100,1001],\"data_offsets\":[0,4404400]}} ", values,
        COUNT * sizeof *values));
    ck_assert(gpumat_safetensors_at(file, 0)->data_offset_bytes % 2 == 1);
    expect_tensor(file, "w", 0, values, COUNT * sizeof *values);
    expect_tensor(file, "w", GPUMAT_BF16, narrow, COUNT * sizeof *narrow);
    ck_assert_int_eq(test_resident_kib("/large.safetensors"), 0);
    gpumat_safetensors_destroy(file);
}

TEST(reading_names_the_file_the_tensor_and_the_cause)
{
    gpumat_stream *stream = test_stream();
    const char *path = test_write_safetensors(
        "model",
        "{\"w\":{\"dtype\":\"U8\",\"shape\":[2,3],\"data_offsets\":[0,6]},"
        "\"q\":{\"dtype\":\"F8_E4M3\",\"shape\":[2],\"data_offsets\":[6,8]}}",
        "abcdefgh", 8);
    gpumat_safetensors *file = open_file(path);
    gpumat_array *array = NULL;
    const gpumat_safetensors_read_options turned = {.size_bytes = sizeof turned,
                                                    .shape = &GPUMAT_SHAPE(3, 2)};
    FAILS(gpumat_safetensors_read(stream, file, "w", &turned, &array), GPUMAT_BAD_FORMAT, path,
          "'w' has shape [2, 3], but should have [3, 2]");
    FAILS(gpumat_safetensors_read(stream, file, "x", NULL, &array), GPUMAT_BAD_FORMAT, path,
          "no tensor named 'x'");
    FAILS(gpumat_safetensors_read(stream, file, "q", NULL, &array), GPUMAT_UNSUPPORTED, "F8_E4M3");
    FAILS(gpumat_safetensors_read(stream, file, NULL, NULL, &array), GPUMAT_INVALID, "name");
    expect_tensor(file, "w", 0, "abcdef", 6);

    ck_assert(truncate(path, 0) == 0);
    FAILS(gpumat_safetensors_read(stream, file, "w", NULL, &array), GPUMAT_IO_FAILED, "cut short");
    ck_assert(!array);
    gpumat_safetensors_destroy(file);
}

TEST(a_refused_write_leaves_the_old_file)
{
    gpumat_stream *stream = test_stream();
    gpumat_array *good = NULL, *wide = NULL;
    OK(gpumat_array_from_host(stream, GPUMAT_U8, GPUMAT_SHAPE(1), "x", 1, &good));
    OK(gpumat_array_create(stream, GPUMAT_COMPLEX128, GPUMAT_SHAPE(1), &wide));
    const struct {
        gpumat_safetensors_entry entry;
        gpumat_status status;
        const char *text;
    } cases[] = {
        {{"good", good, NULL}, GPUMAT_INVALID, "two entries are named 'good'"},
        {{"wide", wide, NULL}, GPUMAT_UNSUPPORTED, "'wide' is complex128"},
        {{"__metadata__", good, NULL}, GPUMAT_INVALID, "no tensor may be named"},
        {{"caf\xe9", good, NULL}, GPUMAT_INVALID, "not UTF-8"},
        {{"note", NULL, "\xc0\x80"}, GPUMAT_INVALID, "'note' is not UTF-8"},
        {{NULL, good, NULL}, GPUMAT_INVALID, "entry 1 needs a name"},
        {{"neither", NULL, NULL}, GPUMAT_INVALID, "either an array or a text"},
        {{"both", good, ""}, GPUMAT_INVALID, "either an array or a text"},
    };
    const char *path = test_write_file("old", "old", 3);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const gpumat_safetensors_entry entries[] = {{"good", good, NULL}, cases[i].entry};
        FAILS(gpumat_safetensors_write(stream, entries, 2, path), cases[i].status, path,
              cases[i].text);
        ck_assert_str_eq(test_read_file(path).data, "old");
    }
    FAILS(gpumat_safetensors_write(stream, NULL, 0, test_path("no/folder")), GPUMAT_IO_FAILED,
          "No such file");
    gpumat_array_destroy(good), gpumat_array_destroy(wide);
}
