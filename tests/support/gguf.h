/* Writing GGUF files. All memory lasts for the test. */
#ifndef GPUMAT_TESTS_GGUF_H
#define GPUMAT_TESTS_GGUF_H

#include "support/files.h"

/* Starts zeroed. The alignment is 32 unless it is set, and then its key must be added too. */
typedef struct test_gguf {
    size_t alignment;
    struct test_gguf_part {
        char *data;
        size_t count, capacity;
    } metadata, tensors, data;
    uint64_t value_count, tensor_count;
} test_gguf;

/* One number, converted to bool, an integer type, f32 or f64; and an array of such. */
void test_gguf_number(test_gguf *file, const char *key, gpumat_dtype dtype, double number);
void test_gguf_numbers(test_gguf *file, const char *key, gpumat_dtype dtype, const void *numbers,
                       size_t count);
void test_gguf_text(test_gguf *file, const char *key, const char *text);
void test_gguf_texts(test_gguf *file, const char *key, const char *const *texts, size_t count);

/* A value of the format's type number, with exactly those bytes. */
void test_gguf_value(test_gguf *file, const char *key, uint32_t type, const void *bytes,
                     size_t count);

/* ggml's numbers for the types of tensors, of which these are the ones that gpumat has. */
enum {
    TEST_GGUF_F32 = 0,
    TEST_GGUF_F16 = 1,
    TEST_GGUF_Q4_0 = 2,
    TEST_GGUF_Q4_1 = 3,
    TEST_GGUF_Q5_0 = 6,
    TEST_GGUF_Q8_0 = 8,
    TEST_GGUF_Q4_K = 12,
    TEST_GGUF_Q5_K = 13,
    TEST_GGUF_Q6_K = 14,
    TEST_GGUF_I8 = 24,
    TEST_GGUF_I16 = 25,
    TEST_GGUF_I32 = 26,
    TEST_GGUF_I64 = 27,
    TEST_GGUF_F64 = 28,
    TEST_GGUF_BF16 = 30
};

/* The shape is in C's order. */
void test_gguf_tensor(test_gguf *file, const char *name, uint32_t type, gpumat_shape shape,
                      const void *data, size_t data_bytes);

/* Adds a tensor of F32, F16, BF16 or a block format, with random values that centre on 0 and reach
 * about `reach`. Returns them. */
float *test_gguf_random(test_gguf *file, const char *name, uint32_t type, gpumat_shape shape,
                        double reach);

test_bytes test_gguf_bytes(const test_gguf *file);

/* Writes it like test_write_file. */
const char *test_gguf_write(const test_gguf *file, const char *name);

#endif
