/* The headers of GGUF files. Reading their tensors is in the conformance suite. */
#include "support/gguf.h"

#include <stdio.h>
#include <string.h>

static gpumat_gguf *open_built(const test_gguf *built)
{
    gpumat_gguf *file = NULL;
    OK(gpumat_gguf_open(test_gguf_write(built, "model.gguf"), &file));
    return file;
}

static gpumat_status open_bytes(test_bytes bytes)
{
    gpumat_gguf *file;
    const gpumat_status status =
        gpumat_gguf_open(test_write_file("model.gguf", bytes.data, bytes.count), &file);
    EXPECT(!file == (status != GPUMAT_OK), "a handle comes with success, and only then");
    gpumat_gguf_destroy(file);
    return status;
}

TEST(numbers_of_every_type_are_read_as_integers_and_reals)
{
    static const struct {
        gpumat_dtype dtype;
        double number;
    } cases[] = {{GPUMAT_BOOL, 1},    {GPUMAT_U8, 200},   {GPUMAT_I8, -100},  {GPUMAT_U16, 60000},
                 {GPUMAT_I16, -300},  {GPUMAT_U32, 4e9},  {GPUMAT_I32, -2e9}, {GPUMAT_U64, 9e18},
                 {GPUMAT_I64, -9e18}, {GPUMAT_F32, 0.25}, {GPUMAT_F64, 0.1}};
    test_gguf built = {0};
    for (size_t i = 0; i < LENGTH(cases); i++)
        test_gguf_number(&built, gpumat_dtype_name(cases[i].dtype), cases[i].dtype,
                         cases[i].number);
    gpumat_gguf *file = open_built(&built);
    ck_assert_uint_eq(gpumat_gguf_metadata_count(file), LENGTH(cases));
    ck_assert_str_eq(gpumat_gguf_metadata_at(file, 1)->key, "f32");
    ck_assert(!gpumat_gguf_metadata_at(file, LENGTH(cases)) && gpumat_gguf_count(file) == 0);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *key = gpumat_dtype_name(cases[i].dtype);
        const gpumat_gguf_value *value = gpumat_gguf_metadata(file, key);
        ck_assert(value->dtype == cases[i].dtype && value->count == 1 && !value->is_array);
        double real;
        int64_t integer;
        OK(gpumat_gguf_get_real(file, key, &real));
        ck_assert_double_eq(real, cases[i].number);
        if (gpumat_dtype_is_inexact(cases[i].dtype)) continue;
        OK(gpumat_gguf_get_integer(file, key, &integer));
        ck_assert_int_eq(integer, (int64_t)cases[i].number);
    }
    gpumat_gguf_destroy(file);
}

/* [[7], ["a\0b"]] */
static const char nested[] = "\x09\0\0\0\2\0\0\0\0\0\0\0"
                             "\0\0\0\0\1\0\0\0\0\0\0\0\7"
                             "\x08\0\0\0\1\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0a\0b";

static test_gguf sample(void)
{
    test_gguf built = {0};
    test_gguf_text(&built, "name", "tiny");
    test_gguf_texts(&built, "tokens", (const char *[]){"a", "", "été"}, 3);
    test_gguf_numbers(&built, "scores", GPUMAT_F64, (double[]){0.5, -2}, 2);
    test_gguf_numbers(&built, "flags", GPUMAT_BOOL, "\0\xff", 2);
    test_gguf_numbers(&built, "none", GPUMAT_I32, NULL, 0);
    test_gguf_value(&built, "nested", 9, nested, sizeof nested - 1);
    test_gguf_value(&built, "huge", 10, &(uint64_t){UINT64_MAX}, 8);
    test_gguf_tensor(&built, "w", TEST_GGUF_I16, GPUMAT_SHAPE(1, 2, 3), "abcdefghijkl", 12);
    test_gguf_tensor(&built, "new", 99, GPUMAT_SHAPE(5), "?", 1);
    test_gguf_tensor(&built, "q", TEST_GGUF_Q4_0, GPUMAT_SHAPE(2, 32), NULL, 36);
    test_gguf_tensor(&built, "iq", 20, GPUMAT_SHAPE(64), NULL, 36);
    return built;
}

TEST(strings_and_arrays)
{
    const test_gguf built = sample();
    gpumat_gguf *file = open_built(&built);
    const char *text;
    const gpumat_gguf_string *tokens;
    size_t count;
    OK(gpumat_gguf_get_text(file, "name", &text));
    ck_assert_str_eq(text, "tiny");
    OK(gpumat_gguf_get_strings(file, "tokens", &tokens, &count));
    ck_assert(count == 3 && tokens[1].length == 0 && tokens[2].length == 5);
    ck_assert_str_eq(tokens[2].text, "été");

    const gpumat_gguf_value *scores = gpumat_gguf_metadata(file, "scores");
    ck_assert(scores->is_array && scores->count == 2 && !scores->strings && !scores->arrays);
    ck_assert((uintptr_t)scores->numbers % 8 == 0 && ((const double *)scores->numbers)[1] == -2);
    ck_assert_mem_eq(gpumat_gguf_metadata(file, "flags")->numbers, "\0\1", 2);
    const gpumat_gguf_value *none = gpumat_gguf_metadata(file, "none");
    ck_assert(none->is_array && none->count == 0 && none->numbers);

    const gpumat_gguf_value *outer = gpumat_gguf_metadata(file, "nested");
    ck_assert(outer->count == 2 && *(const uint8_t *)outer->arrays[0]->numbers == 7);
    ck_assert_uint_eq(outer->arrays[1]->strings[0].length, 3);
    ck_assert_mem_eq(outer->arrays[1]->strings[0].text, "a\0b", 4);
    gpumat_gguf_destroy(file);
}

TEST(a_value_that_is_missing_or_of_another_kind_is_named)
{
    const test_gguf built = sample();
    gpumat_gguf *file = open_built(&built);
    int64_t integer = 5;
    const char *text;
    const gpumat_gguf_string *strings;
    ck_assert(!gpumat_gguf_metadata(file, "lost"));
    FAILS(gpumat_gguf_get_integer(file, "lost", &integer), GPUMAT_BAD_FORMAT, "model.gguf",
          "no key named 'lost'");
    FAILS(gpumat_gguf_get_integer(file, "name", &integer), GPUMAT_BAD_FORMAT, "'name' is text");
    FAILS(gpumat_gguf_get_integer(file, "none", &integer), GPUMAT_BAD_FORMAT, "an array of i32");
    FAILS(gpumat_gguf_get_integer(file, "huge", &integer), GPUMAT_BAD_FORMAT, "below 2^63");
    ck_assert_int_eq(integer, 5);
    FAILS(gpumat_gguf_get_real(file, "scores", &(double){0}), GPUMAT_BAD_FORMAT, "be a number");
    FAILS(gpumat_gguf_get_text(file, "tokens", &text), GPUMAT_BAD_FORMAT, "should be text");
    FAILS(gpumat_gguf_get_strings(file, "nested", &strings, &(size_t){0}), GPUMAT_BAD_FORMAT,
          "an array of arrays");
    FAILS(gpumat_gguf_get_text(file, "name", NULL), GPUMAT_INVALID, "NULL");
    gpumat_gguf_destroy(file);
}

TEST(tensors_are_listed_whatever_their_types)
{
    const test_gguf built = sample();
    gpumat_gguf *file = open_built(&built);
    ck_assert(gpumat_gguf_count(file) == 4 && !gpumat_gguf_at(file, 4));
    const gpumat_gguf_tensor *w, *q, *iq = gpumat_gguf_at(file, 0);
    OK(gpumat_gguf_get_tensor(file, "w", &GPUMAT_SHAPE(1, 2, 3), &w));
    ck_assert(w->dtype == GPUMAT_I16 && !w->format && w->data_bytes == 12);
    ck_assert_mem_eq(w->data, "abcdefghijkl", 12);
    OK(gpumat_gguf_get_tensor(file, "q", NULL, &q));
    ck_assert(!q->dtype && q->format == GPUMAT_Q4_0 && q->data_bytes == 36);
    ck_assert_uint_eq(q->data_offset_bytes - w->data_offset_bytes, 64);
    ck_assert(!iq->dtype && !iq->format && iq->data_bytes == 36);

    FAILS(gpumat_gguf_get_tensor(file, "iq", NULL, &q), GPUMAT_UNSUPPORTED, "'iq' is IQ4_NL");
    FAILS(gpumat_gguf_get_tensor(file, "new", NULL, &q), GPUMAT_UNSUPPORTED, "'new' is type 99");
    FAILS(gpumat_gguf_get_tensor(file, "x", NULL, &q), GPUMAT_BAD_FORMAT, "no tensor named 'x'");
    FAILS(gpumat_gguf_get_tensor(file, "q", &GPUMAT_SHAPE(32, 2), &q), GPUMAT_BAD_FORMAT,
          "model.gguf", "[2, 32], but should have [32, 2]");
    gpumat_gguf_destroy(file);
}

TEST(the_alignment_places_the_data)
{
    test_gguf built = {.alignment = 256};
    test_gguf_number(&built, "general.alignment", GPUMAT_U32, 256);
    test_gguf_tensor(&built, "b", TEST_GGUF_I8, GPUMAT_SCALAR_SHAPE, "b", 1);
    test_gguf_tensor(&built, "empty", TEST_GGUF_Q6_K, GPUMAT_SHAPE(0, 256), NULL, 0);
    test_gguf_tensor(&built, "a", TEST_GGUF_I8, GPUMAT_SHAPE(1), "a", 1);
    gpumat_gguf *file = open_built(&built);
    ck_assert_uint_eq(gpumat_gguf_find(file, "a")->data_offset_bytes, 512);
    ck_assert_mem_eq(gpumat_gguf_find(file, "b")->data, "b", 1);
    gpumat_gguf_destroy(file);
}

TEST(every_cut_is_called_truncated)
{
    const test_gguf built = sample();
    test_bytes bytes = test_gguf_bytes(&built);
    while (--bytes.count > 0) FAILS(open_bytes(bytes), GPUMAT_BAD_FORMAT, "it is truncated");
    FAILS(open_bytes(bytes), GPUMAT_BAD_FORMAT, "it is empty");
}

TEST(damage_is_named)
{
    /* Each goes that many bytes after the start of the landmark, which is a name with its length.
     */
    static const struct {
        const char *landmark;
        size_t distance, count;
        uint64_t bits;
        gpumat_status status;
        const char *text;
    } cases[] = {
        {NULL, 0, 4, 0x67676a74, GPUMAT_BAD_FORMAT, "from before GGUF"},
        {NULL, 4, 4, 1, GPUMAT_UNSUPPORTED, "version 1"},
        {NULL, 4, 4, 3 << 24, GPUMAT_UNSUPPORTED, "big-endian"},
        {NULL, 8, 8, UINT64_MAX, GPUMAT_BAD_FORMAT, "truncated"},
        {NULL, 16, 8, 1 << 30, GPUMAT_BAD_FORMAT, "truncated"},
        {"name", 0, 8, UINT64_MAX, GPUMAT_BAD_FORMAT, "truncated"},
        {"name", 10, 1, 0, GPUMAT_BAD_FORMAT, "'na' holds a NUL"},
        {"name", 12, 4, 13, GPUMAT_BAD_FORMAT, "key 'name' has the unknown type 13"},
        {"name", 8, 4, 0x656e6f6e, GPUMAT_BAD_FORMAT, "two keys are named 'none'"},
        {"tokens", 22, 8, (uint64_t)1 << 60, GPUMAT_BAD_FORMAT, "truncated"},
        {"scores", 22, 8, (uint64_t)1 << 61, GPUMAT_BAD_FORMAT, "truncated"},
        {"q", 8, 1, 'w', GPUMAT_BAD_FORMAT, "two tensors are named 'w'"},
        {"q", 9, 4, 9, GPUMAT_UNSUPPORTED, "'q' has 9 axes"},
        {"q", 13, 8, 31, GPUMAT_BAD_FORMAT, "rows of 31, but a block of Q4_0 holds 32"},
        {"q", 21, 8, (uint64_t)1 << 59, GPUMAT_BAD_FORMAT, "impossible shape"},
        {"q", 21, 8, UINT64_MAX, GPUMAT_BAD_FORMAT, "impossible shape"},
        {"q", 21, 8, (uint64_t)1 << 40, GPUMAT_BAD_FORMAT, "truncated: tensor 'q' ends"},
        {"q", 33, 8, 65, GPUMAT_BAD_FORMAT, "offset 65, with an alignment of 32"},
        {"q", 33, 8, UINT64_MAX - 31, GPUMAT_BAD_FORMAT, "cannot be at offset"},
        {"q", 33, 8, 96, GPUMAT_BAD_FORMAT, "'q' and 'iq' overlap"},
    };
    const test_gguf built = sample();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const test_bytes bytes = test_gguf_bytes(&built);
        char *at = bytes.data;
        if (cases[i].landmark) {
            char landmark[16] = {(char)strlen(cases[i].landmark)};
            (void)snprintf(landmark + 8, 8, "%s", cases[i].landmark);
            at = memmem(bytes.data, bytes.count, landmark, 8 + strlen(cases[i].landmark));
        }
        memcpy(at + cases[i].distance, &cases[i].bits, cases[i].count);
        FAILS(open_bytes(bytes), cases[i].status, "model.gguf", cases[i].text);
    }
}

TEST(alignments_and_depths_have_limits)
{
    test_gguf odd = {0}, wide = {0}, deep = {0};
    test_gguf_number(&odd, "general.alignment", GPUMAT_U32, 0);
    FAILS(open_bytes(test_gguf_bytes(&odd)), GPUMAT_BAD_FORMAT, "no power of 2");
    test_gguf_number(&wide, "general.alignment", GPUMAT_U64, 32);
    FAILS(open_bytes(test_gguf_bytes(&wide)), GPUMAT_BAD_FORMAT, "one u32");

    uint32_t levels[100][3];
    for (size_t i = 0; i < LENGTH(levels); i++) memcpy(levels[i], (uint32_t[]){9, 1, 0}, 12);
    test_gguf_value(&deep, "deep", 9, levels, sizeof levels);
    FAILS(open_bytes(test_gguf_bytes(&deep)), GPUMAT_UNSUPPORTED, "more than 8 deep");
}
