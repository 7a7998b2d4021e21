#include "support/gguf.h"

#include <string.h>

typedef struct test_gguf_part part;

enum { STRING = 8, ARRAY = 9 };

/* With no bytes, zeros. */
static void append(part *to, const void *bytes, size_t count)
{
    if (to->count + count >= to->capacity) {
        to->capacity = 2 * (to->count + count) + 1;
        char *grown = test_alloc(to->capacity, 1);
        to->data = to->data ? memcpy(grown, to->data, to->count) : grown;
    }
    if (bytes) memcpy(to->data + to->count, bytes, count);
    to->count += count;
}

static void append_integer(part *to, uint64_t integer, size_t bytes)
{
    append(to, &integer, bytes);
}

static void append_text(part *to, const char *text)
{
    append_integer(to, strlen(text), 8);
    append(to, text, strlen(text));
}

static void align(const test_gguf *file, part *to)
{
    append(to, NULL, -to->count % (file->alignment ? file->alignment : 32));
}

/* ---- Metadata ---- */

static uint32_t number_type(gpumat_dtype dtype)
{
    static const uint32_t types[GPUMAT_DTYPE_LIMIT] = {
        [GPUMAT_U8] = 0,   [GPUMAT_I8] = 1,   [GPUMAT_U16] = 2, [GPUMAT_I16] = 3,
        [GPUMAT_U32] = 4,  [GPUMAT_I32] = 5,  [GPUMAT_F32] = 6, [GPUMAT_BOOL] = 7,
        [GPUMAT_U64] = 10, [GPUMAT_I64] = 11, [GPUMAT_F64] = 12};
    EXPECT(types[dtype] || dtype == GPUMAT_U8, "metadata is never %s", gpumat_dtype_name(dtype));
    return types[dtype];
}

void test_gguf_value(test_gguf *file, const char *key, uint32_t type, const void *bytes,
                     size_t count)
{
    file->value_count++;
    append_text(&file->metadata, key);
    append_integer(&file->metadata, type, 4);
    append(&file->metadata, bytes, count);
}

void test_gguf_number(test_gguf *file, const char *key, gpumat_dtype dtype, double number)
{
    const float narrow = (float)number;
    const int64_t integer = gpumat_dtype_is_inexact(dtype) ? 0 : (int64_t)number;
    const void *bytes = dtype == GPUMAT_F64 ? (const void *)&number : &integer;
    test_gguf_value(file, key, number_type(dtype), dtype == GPUMAT_F32 ? &narrow : bytes,
                    gpumat_dtype_bytes(dtype));
}

void test_gguf_numbers(test_gguf *file, const char *key, gpumat_dtype dtype, const void *numbers,
                       size_t count)
{
    test_gguf_value(file, key, ARRAY, &(uint32_t){number_type(dtype)}, 4);
    append_integer(&file->metadata, count, 8);
    append(&file->metadata, numbers, count * gpumat_dtype_bytes(dtype));
}

void test_gguf_text(test_gguf *file, const char *key, const char *text)
{
    test_gguf_value(file, key, STRING, NULL, 0);
    append_text(&file->metadata, text);
}

void test_gguf_texts(test_gguf *file, const char *key, const char *const *texts, size_t count)
{
    test_gguf_value(file, key, ARRAY, &(uint32_t){STRING}, 4);
    append_integer(&file->metadata, count, 8);
    for (size_t i = 0; i < count; i++) append_text(&file->metadata, texts[i]);
}

/* ---- Tensors ---- */

void test_gguf_tensor(test_gguf *file, const char *name, uint32_t type, gpumat_shape shape,
                      const void *data, size_t data_bytes)
{
    file->tensor_count++;
    align(file, &file->data);
    append_text(&file->tensors, name);
    append_integer(&file->tensors, (uint64_t)shape.rank, 4);
    while (shape.rank-- > 0) append_integer(&file->tensors, (uint64_t)shape.extent[shape.rank], 8);
    append_integer(&file->tensors, type, 4);
    append_integer(&file->tensors, file->data.count, 8);
    append(&file->data, data, data_bytes);
}

static void append_floats(part *to, uint32_t type, double reach, float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double value = test_uniform(-reach, reach);
        if (type == TEST_GGUF_F32) {
            values[i] = (float)value;
            append(to, &values[i], 4);
            continue;
        }
        const bool is_f16 = type == TEST_GGUF_F16;
        const uint16_t bits =
            is_f16 ? gpumat_f16_from_double(value) : gpumat_bf16_from_double(value);
        values[i] = is_f16 ? gpumat_f16_to_float(bits) : gpumat_bf16_to_float(bits);
        append(to, &bits, 2);
    }
}

/* Random bits, but for each block's f16 scale and minimum. */
static void append_blocks(part *to, gpumat_block_format format, double reach, float *values,
                          size_t count)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(format);
    const bool has_factors = traits->elements > 32;
    const double middle_code = 1 << (traits->bits - 1);
    const double largest_factor = !has_factors ? 1 : traits->has_minimum ? 64 : 128;
    for (size_t done = 0; done < count; done += (size_t)traits->elements) {
        for (int32_t i = 0; i < traits->bytes; i++) append_integer(to, test_random() >> 32, 1);
        const double scale = test_uniform(0.5, 1) * reach / middle_code / largest_factor;
        const uint16_t scales[] = {
            gpumat_f16_from_double(scale),
            gpumat_f16_from_double(scale * (middle_code - 0.5) * (has_factors ? 1 : -1))};
        char *end = to->data + to->count;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a block has just been added */
        memcpy(format == GPUMAT_Q6_K ? end - 2 : end - traits->bytes, scales,
               traits->has_minimum ? 4 : 2);
    }
    OK(gpumat_blocks_widen(format, to->data, to->count, values, count));
}

float *test_gguf_random(test_gguf *file, const char *name, uint32_t type, gpumat_shape shape,
                        double reach)
{
    static const gpumat_block_format formats[TEST_GGUF_BF16 + 1] = {
        [TEST_GGUF_Q8_0] = GPUMAT_Q8_0, [TEST_GGUF_Q4_0] = GPUMAT_Q4_0,
        [TEST_GGUF_Q4_1] = GPUMAT_Q4_1, [TEST_GGUF_Q5_0] = GPUMAT_Q5_0,
        [TEST_GGUF_Q4_K] = GPUMAT_Q4_K, [TEST_GGUF_Q5_K] = GPUMAT_Q5_K,
        [TEST_GGUF_Q6_K] = GPUMAT_Q6_K};
    size_t count = 1;
    for (int32_t axis = 0; axis < shape.rank; axis++) count *= (size_t)shape.extent[axis];
    float *values = test_alloc(count, sizeof *values);
    part data = {0};
    if (formats[type])
        append_blocks(&data, formats[type], reach, values, count);
    else
        append_floats(&data, type, reach, values, count);
    test_gguf_tensor(file, name, type, shape, data.data, data.count);
    return values;
}

/* ---- The file ---- */

test_bytes test_gguf_bytes(const test_gguf *file)
{
    part whole = {0};
    append(&whole, "GGUF\3\0\0", 8);
    append_integer(&whole, file->tensor_count, 8);
    append_integer(&whole, file->value_count, 8);
    append(&whole, file->metadata.data, file->metadata.count);
    append(&whole, file->tensors.data, file->tensors.count);
    if (file->tensor_count > 0) align(file, &whole);
    append(&whole, file->data.data, file->data.count);
    return (test_bytes){whole.data, whole.count};
}

const char *test_gguf_write(const test_gguf *file, const char *name)
{
    const test_bytes bytes = test_gguf_bytes(file);
    return test_write_file(name, bytes.data, bytes.count);
}
