/* Reading a map's expression: the types of its results, its mistakes and its limits. */
#include "support/arrays.h"

#include <string.h>

/* Describes "x, y, n, k -> " and the text, where n is an integer scalar and k a float one. */
static gpumat_status describe(const char *text, gpumat_dtype x_dtype, gpumat_dtype y_dtype,
                              gpumat_map_results *results)
{
    gpumat_array *x, *y;
    OK(gpumat_array_create(test_stream(), x_dtype, GPUMAT_SHAPE(4, 1, 3), &x));
    OK(gpumat_array_create(test_stream(), y_dtype, GPUMAT_SHAPE(2, 1), &y));
    char *expression = test_alloc(strlen(text) + 20, 1);
    (void)sprintf(expression, "x, y, n, k -> %s", text);
    const gpumat_status status =
        gpumat_map_describe(expression, GPUMAT_ARGS(x, y, 1, 1.0), results);
    gpumat_array_destroy(x), gpumat_array_destroy(y);
    return status;
}

static gpumat_status read_text(const char *expression)
{
    gpumat_map_results results;
    return gpumat_map_describe(expression, GPUMAT_ARGS(1.0), &results);
}

TEST(result_types)
{
    static const struct {
        const char *text;
        gpumat_dtype x, y, wanted;
    } cases[] = {{"x + y", GPUMAT_I8, GPUMAT_U8, GPUMAT_I16},
                 {"x + y", GPUMAT_I64, GPUMAT_U64, GPUMAT_F64},
                 {"x + y", GPUMAT_I64, GPUMAT_F32, GPUMAT_F32},
                 {"x + y", GPUMAT_F16, GPUMAT_BF16, GPUMAT_F32},
                 {"x * k + n", GPUMAT_F16, GPUMAT_F64, GPUMAT_F16},
                 {"x * sqrt(2 * k)", GPUMAT_F32, GPUMAT_F64, GPUMAT_F32},
                 {"x + n + 1", GPUMAT_U8, GPUMAT_F64, GPUMAT_U8},
                 {"x * 0.5", GPUMAT_U8, GPUMAT_U8, GPUMAT_F64},
                 {"x * 0.5f", GPUMAT_U8, GPUMAT_U8, GPUMAT_F32},
                 {"x / y", GPUMAT_I8, GPUMAT_I8, GPUMAT_F64},
                 {"x // y", GPUMAT_BOOL, GPUMAT_BOOL, GPUMAT_I8},
                 {"x + 1", GPUMAT_BOOL, GPUMAT_BOOL, GPUMAT_I64},
                 {"exp(x)", GPUMAT_I16, GPUMAT_I16, GPUMAT_F32},
                 {"x < y", GPUMAT_F32, GPUMAT_F64, GPUMAT_BOOL},
                 {"x * 1j", GPUMAT_F32, GPUMAT_F32, GPUMAT_COMPLEX64},
                 {"abs(x)", GPUMAT_COMPLEX64, GPUMAT_I8, GPUMAT_F32},
                 {"x / y", GPUMAT_F16, GPUMAT_COMPLEX64, GPUMAT_COMPLEX64},
                 {"sqrt(x)", GPUMAT_COMPLEX64, GPUMAT_I8, GPUMAT_COMPLEX64},
                 {"x ** y", GPUMAT_COMPLEX64, GPUMAT_COMPLEX64, GPUMAT_COMPLEX64},
                 {"x ? y : 0", GPUMAT_F64, GPUMAT_I8, GPUMAT_I8},
                 {"index(0)", GPUMAT_I8, GPUMAT_I8, GPUMAT_I64},
                 {"t = f32(x); t * t", GPUMAT_F64, GPUMAT_I8, GPUMAT_F32}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        gpumat_map_results results;
        OK(describe(cases[i].text, cases[i].x, cases[i].y, &results));
        EXPECT(results.count == 1 && results.dtypes[0] == cases[i].wanted, "row %zu, %s, is %s", i,
               cases[i].text, gpumat_dtype_name(results.dtypes[0]));
        ck_assert(gpumat_shape_equal(results.shape, GPUMAT_SHAPE(4, 2, 3)));
    }
}

TEST(mistakes_show_their_column)
{
    static const char *const cases[][2] = {
        {"x -> x + z",
         "column 10: 'z' is not among the parameters\n    x -> x + z\n             ^"},
        {"x + 1", "column 3: expected ',' or '->'"},
        {"", "column 1: expected a parameter's name"},
        {"x, y -> x", "column 6: the expression has 2 parameters, but is given 1 argument"},
        {"x, x -> x", "column 4: there is already something named 'x'"},
        {"x -> (x + 1", "column 12: expected ')', but the expression ends"},
        {"x -> x x", "column 8: expected an operator, but found 'x'"},
        {"x -> x * * 2", "column 10: expected a value"},
        {"x -> x ? 1", "expected ':'"},
        {"x -> 1.5.2", "column 6: '1.5.2' is not a number"},
        {"x -> 99999999999999999999", "does not fit in 64 bits"},
        {"x -> u8(x) + 256", "column 12: 256 does not fit in u8"},
        {"x -> system(x)", "column 6: there is no function 'system'"},
        {"x -> _quotient(1, 2)", "no function"},
        {"x -> pow(x)", "'pow' takes 2 arguments, but is given 1"},
        {"x -> exp()", "'exp' takes 1 argument, but is given 0"},
        {"x -> x & 1", "column 8: '&' does not take f64"},
        {"x -> 1j < x", "'<' does not take complex128"},
        {"x -> 0 < x < 1", "column 12: comparisons do not chain"},
        {"x -> index(x)", "column 12: an axis is a literal"},
        {"x -> x; } /*", "column 7: expected an operator, but found ';'"},
        {"x -> x \xc3\x97 2", "column 8: expected an operator, but found the byte 0xc3"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        FAILS(read_text(cases[i][0]), GPUMAT_INVALID, cases[i][1]);
}

static const char *nested(const char *before, const char *after, size_t depth)
{
    char *text = test_alloc(depth + 1, 16), *end = stpcpy(text, "x -> ");
    for (size_t i = 0; i < depth; i++) end = stpcpy(end, before);
    end = stpcpy(end, "x");
    for (size_t i = 0; i < depth; i++) end = stpcpy(end, after);
    return text;
}

TEST(limits)
{
    static const char *const ways[][2] = {
        {"(", ")"}, {"-", ""}, {"sin(", ")"}, {"x ? x : ", ""}, {"x ** ", ""}};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        OK(read_text(nested(ways[i][0], ways[i][1], GPUMAT_MAP_MAX_DEPTH)));
        FAILS(read_text(nested(ways[i][0], ways[i][1], GPUMAT_MAP_MAX_DEPTH + 1)), GPUMAT_INVALID,
              "256 levels");
    }
    const size_t most = (GPUMAT_MAP_MAX_BYTES - strlen("x -> x")) / 2;
    OK(read_text(nested("x+", "", most)));
    FAILS(read_text(nested("x+", "", most + 1)), GPUMAT_INVALID, "65538 bytes", "64 KiB");
}

TEST(any_run_of_tokens_is_read_or_refused)
{
    static const char *const tokens[] = {
        "x",    "x",        "1",      "2.5",  "3j",   "true", "(",   ")",      ")",    "+",
        "-",    "*",        "/",      "//",   "%",    "**",   "<",   "==",     "&",    "<<",
        "&&",   "!",        "~",      "?",    ":",    ",",    "u8(", "u64(x)", "f16(", "abs(",
        "min(", "complex(", "index(", "(i8)", "t = ", ";",    "t"};
    for (int round = 0; round < 4000; round++) {
        char text[100], *end = stpcpy(text, "x -> ");
        for (int i = 0; i <= round % 7; i++)
            end = stpcpy(end, tokens[test_random() % LENGTH(tokens)]);
        const gpumat_status status = read_text(text);
        EXPECT(status == GPUMAT_OK || strstr(gpumat_last_error()->message, "column"), "%s", text);
    }
}

TEST(listings)
{
    gpumat_pack *pack;
    OK(gpumat_pack_create(NULL, &pack));
    OK(gpumat_pack_add_map(pack, "u8, scalar f32 -> f32, bool: x, k -> f32(x) * k, x > 3"));
    FAILS(gpumat_pack_add_map(pack, "x -> x"), GPUMAT_INVALID, "'x' is not an element type");
    FAILS(gpumat_pack_add_map(pack, "f32: x -> x"), GPUMAT_INVALID, "a listing is");
    FAILS(gpumat_pack_add_map(pack, "f32 -> f32: x -> y"), GPUMAT_INVALID, "column 6");
    gpumat_pack_destroy(pack);
    FAILS(gpumat_map_load(test_runtime(), "no pack", 7), GPUMAT_BAD_FORMAT, "pack");
}
