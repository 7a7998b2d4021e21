/* Files that tests make and read back. All memory returned lasts for the test. */
#ifndef GPUMAT_TESTS_FILES_H
#define GPUMAT_TESTS_FILES_H

#include "support/test.h"

/* Followed by a NUL that the count leaves out. */
typedef struct test_bytes {
    char *data;
    size_t count;
} test_bytes;

test_bytes test_read_file(const char *path);

/* Writes test_path(name), and returns that path. */
const char *test_write_file(const char *name, const void *data, size_t count);

/* The bytes of a .npy file of that major version, with exactly that header. */
test_bytes test_npy_bytes(int version, const char *header, const void *data, size_t data_bytes);

/* Writes a .npy file like test_write_file. `order` is 'C' or 'F', and a shape is like "2, 3". */
const char *test_write_npy(const char *name, const char *descr, char order, const char *shape,
                           const void *data, size_t data_bytes);

/* Writes a .safetensors file, with exactly that header, like test_write_file. */
const char *test_write_safetensors(const char *name, const char *header, const void *data,
                                   size_t data_bytes);

/* What the process holds of a file that it has mapped, and whose path contains that name. */
long test_resident_kib(const char *name);

#endif
