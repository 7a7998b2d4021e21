#include "array/array.h"
#include "base/error.h"
#include "base/options.h"
#include "base/protect.h"
#include "io/gguf_header.h"
#include "io/tensor.h"

#include <stdlib.h>
#include <string.h>

struct gpumat_gguf {
    mapped_file mapped;
    gguf_header header;
};

static gpumat_status load_header(gpumat_gguf *file, const char *path)
{
    GPUMAT_TRY(mapped_open(&file->mapped, path));
    const gpumat_status status = gguf_header_parse(&file->mapped, &file->header);
    mapped_release(&file->mapped, 0, file->mapped.bytes);
    return mapped_blame(&file->mapped, status);
}

gpumat_status gpumat_gguf_open(const char *path, gpumat_gguf **out_file)
{
    GPUMAT_REQUIRE_OUT("gguf open", out_file);
    GPUMAT_REQUIRE("gguf open", path);
    gpumat_gguf *file = calloc(1, sizeof *file);
    if (!file)
        return fail_with(GPUMAT_NO_MEMORY, "cannot read '%s': no host memory for a handle", path);
    const gpumat_status status = load_header(file, path);
    if (status == GPUMAT_OK)
        *out_file = file;
    else
        gpumat_gguf_destroy(file);
    return status;
}

void gpumat_gguf_destroy(gpumat_gguf *file)
{
    if (!file) return;
    free(file->header.storage);
    mapped_close(&file->mapped);
    free(file);
}

/* ---- Metadata ---- */

size_t gpumat_gguf_metadata_count(const gpumat_gguf *file)
{
    return file ? file->header.value_count : 0;
}

const gpumat_gguf_value *gpumat_gguf_metadata_at(const gpumat_gguf *file, size_t index)
{
    return file && index < file->header.value_count ? &file->header.values[index] : NULL;
}

const gpumat_gguf_value *gpumat_gguf_metadata(const gpumat_gguf *file, const char *key)
{
    return file && key ? gguf_header_value(&file->header, key) : NULL;
}

static gpumat_status get_value(const gpumat_gguf *file, const char *key, const void *output,
                               const gpumat_gguf_value **out_value)
{
    GPUMAT_REQUIRE("gguf get", file);
    GPUMAT_REQUIRE("gguf get", key);
    GPUMAT_REQUIRE("gguf get", output);
    *out_value = gguf_header_value(&file->header, key);
    if (*out_value) return GPUMAT_OK;
    return fail_with(GPUMAT_BAD_FORMAT, "cannot read '%s': it has no key named '%s'",
                     file->mapped.path, key);
}

static gpumat_status refuse_kind(const gpumat_gguf *file, const gpumat_gguf_value *value,
                                 const char *wanted)
{
    const char *item = value->dtype     ? gpumat_dtype_name(value->dtype)
                       : value->strings ? "text"
                                        : "arrays";
    return fail_with(GPUMAT_BAD_FORMAT, "cannot read '%s': key '%s' is %s%s, but should be %s",
                     file->mapped.path, value->key, value->is_array ? "an array of " : "", item,
                     wanted);
}

/* Extended to 64 bits, with its sign if it has one. */
static uint64_t integer_bits(const gpumat_gguf_value *value)
{
    const size_t bytes = gpumat_dtype_bytes(value->dtype);
    const bool is_negative = gpumat_dtype_kind(value->dtype) == GPUMAT_KIND_SIGNED &&
                             ((const int8_t *)value->numbers)[bytes - 1] < 0;
    uint64_t bits = is_negative ? UINT64_MAX : 0;
    memcpy(&bits, value->numbers, bytes);
    return bits;
}

gpumat_status gpumat_gguf_get_integer(const gpumat_gguf *file, const char *key,
                                      int64_t *out_integer)
{
    const gpumat_gguf_value *value;
    GPUMAT_TRY(get_value(file, key, out_integer, &value));
    if (value->is_array || !gpumat_dtype_is_integral(value->dtype))
        return refuse_kind(file, value, "an integer");
    const uint64_t bits = integer_bits(value);
    if (value->dtype == GPUMAT_U64 && bits > INT64_MAX)
        return refuse_kind(file, value, "an integer below 2^63");
    *out_integer = (int64_t)bits;
    return GPUMAT_OK;
}

gpumat_status gpumat_gguf_get_real(const gpumat_gguf *file, const char *key, double *out_real)
{
    const gpumat_gguf_value *value;
    GPUMAT_TRY(get_value(file, key, out_real, &value));
    if (value->is_array || !value->dtype) return refuse_kind(file, value, "a number");
    GPUMAT_HOLD_TRAPS();
    *out_real = value->dtype == GPUMAT_F64   ? *(const double *)value->numbers
                : value->dtype == GPUMAT_F32 ? (double)*(const float *)value->numbers
                : value->dtype == GPUMAT_U64 ? (double)integer_bits(value)
                                             : (double)(int64_t)integer_bits(value);
    return GPUMAT_OK;
}

gpumat_status gpumat_gguf_get_text(const gpumat_gguf *file, const char *key, const char **out_text)
{
    const gpumat_gguf_value *value;
    GPUMAT_TRY(get_value(file, key, out_text, &value));
    if (value->is_array || !value->strings) return refuse_kind(file, value, "text");
    *out_text = value->strings->text;
    return GPUMAT_OK;
}

gpumat_status gpumat_gguf_get_strings(const gpumat_gguf *file, const char *key,
                                      const gpumat_gguf_string **out_strings, size_t *out_count)
{
    const gpumat_gguf_value *value;
    GPUMAT_REQUIRE("gguf get", out_count);
    GPUMAT_TRY(get_value(file, key, out_strings, &value));
    if (!value->is_array || !value->strings) return refuse_kind(file, value, "an array of text");
    *out_strings = value->strings;
    *out_count = value->count;
    return GPUMAT_OK;
}

/* ---- Tensors ---- */

size_t gpumat_gguf_count(const gpumat_gguf *file)
{
    return file ? file->header.tensor_count : 0;
}

const gpumat_gguf_tensor *gpumat_gguf_at(const gpumat_gguf *file, size_t index)
{
    return file && index < file->header.tensor_count ? &file->header.tensors[index] : NULL;
}

const gpumat_gguf_tensor *gpumat_gguf_find(const gpumat_gguf *file, const char *name)
{
    return file && name ? gguf_header_tensor(&file->header, name) : NULL;
}

static stored_tensor as_stored(const gpumat_gguf_tensor *tensor)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): mapped_blame keeps a failure */
    return (stored_tensor){tensor->name,   tensor->type_name, tensor->dtype,
                           tensor->format, tensor->shape,     tensor->data_offset_bytes};
}

gpumat_status gpumat_gguf_get_tensor(const gpumat_gguf *file, const char *name,
                                     const gpumat_shape *shape,
                                     const gpumat_gguf_tensor **out_tensor)
{
    GPUMAT_REQUIRE_OUT("gguf get", out_tensor);
    GPUMAT_REQUIRE("gguf get", file);
    GPUMAT_REQUIRE("gguf get", name);
    const gpumat_gguf_tensor *tensor = gguf_header_tensor(&file->header, name);
    if (!tensor) return mapped_blame(&file->mapped, tensor_refuse_missing(name));
    const stored_tensor stored = as_stored(tensor);
    GPUMAT_TRY(mapped_blame(&file->mapped, tensor_check(&file->mapped, &stored, shape)));
    *out_tensor = tensor;
    return GPUMAT_OK;
}

void gpumat_gguf_release_pages(const gpumat_gguf *file, const void *data, size_t bytes)
{
    if (!file) return;
    const uint64_t offset_bytes = (uintptr_t)data - (uintptr_t)file->mapped.data;
    if (offset_bytes >= file->mapped.bytes) return;
    const uint64_t left_bytes = file->mapped.bytes - offset_bytes;
    mapped_release(&file->mapped, offset_bytes, bytes < left_bytes ? bytes : left_bytes);
}

gpumat_status gpumat_gguf_read(gpumat_stream *stream, const gpumat_gguf *file, const char *name,
                               const gpumat_gguf_read_options *options, gpumat_array **out_array)
{
    const char *operation = "gguf read";
    GPUMAT_REQUIRE_OUT(operation, out_array);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_REQUIRE(operation, file);
    GPUMAT_REQUIRE(operation, name);
    gpumat_gguf_read_options chosen;
    GPUMAT_TRY(options_read(operation, options, &chosen, sizeof chosen));

    const gpumat_gguf_tensor *tensor;
    GPUMAT_TRY(gpumat_gguf_get_tensor(file, name, chosen.shape, &tensor));
    const stored_tensor stored = as_stored(tensor);
    return mapped_blame(&file->mapped,
                        tensor_read(stream, &file->mapped, &stored, chosen.dtype, out_array));
}
