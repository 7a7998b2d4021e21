/* The input is a whole file. */
#include "support/fuzz.h"

#include <string.h>

static void visit(const gpumat_gguf_value *value, size_t file_bytes)
{
    fuzz_expect(!!value->numbers + !!value->strings + !!value->arrays == 1, "one kind of item");
    fuzz_expect(value->count <= file_bytes, "no more items than bytes");
    for (size_t i = 0; i < value->count; i++) {
        if (value->arrays) visit(value->arrays[i], file_bytes);
        if (value->strings)
            fuzz_expect(!value->strings[i].text[value->strings[i].length], "a NUL after a string");
        if (value->dtype == GPUMAT_BOOL && value->numbers)
            fuzz_expect(((const uint8_t *)value->numbers)[i] <= 1, "a bool of 0 or 1");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gpumat_gguf *file;
    if (!fuzz_took(gpumat_gguf_open(fuzz_file(data, size), &file))) return 0;
    for (size_t i = 0; i < gpumat_gguf_metadata_count(file); i++) {
        const gpumat_gguf_value *value = gpumat_gguf_metadata_at(file, i);
        fuzz_expect(gpumat_gguf_metadata(file, value->key) == value, "a key to find its value");
        visit(value, size);
        fuzz_took(gpumat_gguf_get_integer(file, value->key, &(int64_t){0}));
        fuzz_took(gpumat_gguf_get_real(file, value->key, &(double){0}));
        fuzz_took(gpumat_gguf_get_text(file, value->key, &(const char *){0}));
    }
    for (size_t i = 0; i < gpumat_gguf_count(file); i++) {
        const gpumat_gguf_tensor *tensor = gpumat_gguf_at(file, i);
        fuzz_expect(tensor->data_bytes <= size &&
                        tensor->data_offset_bytes <= size - tensor->data_bytes &&
                        !memcmp(tensor->data, data + tensor->data_offset_bytes, tensor->data_bytes),
                    "a tensor inside the file");
        fuzz_expect(gpumat_gguf_find(file, tensor->name) == tensor, "a name to find its tensor");
        gpumat_array *array;
        fuzz_took(gpumat_gguf_read(fuzz_stream(0), file, tensor->name, NULL, &array));
        gpumat_array_destroy(array);
    }
    gpumat_gguf_destroy(file);
    return 0;
}
