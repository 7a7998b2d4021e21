#include "array/array.h"
#include "base/error.h"
#include "base/options.h"
#include "io/safetensors_header.h"
#include "io/tensor.h"

#include <stdlib.h>
#include <string.h>

struct gpumat_safetensors {
    mapped_file mapped;
    safetensors_header header;
};

/* ---- Opening ---- */

static gpumat_status load_header(gpumat_safetensors *file, const char *path)
{
    mapped_file *mapped = &file->mapped;
    GPUMAT_TRY(mapped_open(mapped, path));
    const gpumat_status status =
        safetensors_header_parse(path, mapped->data, mapped->bytes, &file->header);
    mapped_release(mapped, 0, mapped->bytes);
    return mapped_blame(mapped, status);
}

gpumat_status gpumat_safetensors_open(const char *path, gpumat_safetensors **out_file)
{
    GPUMAT_REQUIRE_OUT("safetensors open", out_file);
    GPUMAT_REQUIRE("safetensors open", path);
    gpumat_safetensors *file = calloc(1, sizeof *file);
    if (!file)
        return fail_with(GPUMAT_NO_MEMORY, "cannot read '%s': no host memory for a handle", path);
    const gpumat_status status = load_header(file, path);
    if (status == GPUMAT_OK)
        *out_file = file;
    else
        gpumat_safetensors_destroy(file);
    return status;
}

void gpumat_safetensors_destroy(gpumat_safetensors *file)
{
    if (!file) return;
    safetensors_header_free(&file->header);
    mapped_close(&file->mapped);
    free(file);
}

/* ---- Looking up ---- */

size_t gpumat_safetensors_count(const gpumat_safetensors *file)
{
    return file ? file->header.tensor_count : 0;
}

const gpumat_safetensors_info *gpumat_safetensors_at(const gpumat_safetensors *file, size_t index)
{
    return file && index < file->header.tensor_count ? &file->header.tensors[index] : NULL;
}

const gpumat_safetensors_info *gpumat_safetensors_find(const gpumat_safetensors *file,
                                                       const char *name)
{
    return file && name ? safetensors_header_find(&file->header, name) : NULL;
}

const char *gpumat_safetensors_metadata(const gpumat_safetensors *file, const char *key)
{
    for (size_t i = 0; file && key && i < file->header.metadata_count; i++)
        if (strcmp(file->header.metadata[i].name, key) == 0) return file->header.metadata[i].text;
    return NULL;
}

/* ---- Reading a tensor ---- */

static gpumat_status read_tensor(gpumat_stream *stream, const gpumat_safetensors *file,
                                 const char *name, const gpumat_safetensors_read_options *options,
                                 gpumat_array **out_array)
{
    const gpumat_safetensors_info *info = gpumat_safetensors_find(file, name);
    if (!info) return tensor_refuse_missing(name);
    const stored_tensor tensor = {info->name,       info->dtype_name, info->dtype,
                                  GPUMAT_NO_BLOCKS, info->shape,      info->data_offset_bytes};
    GPUMAT_TRY(tensor_check(&file->mapped, &tensor, options->shape));
    return tensor_read(stream, &file->mapped, &tensor, options->dtype, out_array);
}

gpumat_status gpumat_safetensors_read(gpumat_stream *stream, const gpumat_safetensors *file,
                                      const char *name,
                                      const gpumat_safetensors_read_options *options,
                                      gpumat_array **out_array)
{
    const char *operation = "safetensors read";
    GPUMAT_REQUIRE_OUT(operation, out_array);
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_REQUIRE(operation, file);
    GPUMAT_REQUIRE(operation, name);
    gpumat_safetensors_read_options chosen;
    GPUMAT_TRY(options_read(operation, options, &chosen, sizeof chosen));
    return mapped_blame(&file->mapped, read_tensor(stream, file, name, &chosen, out_array));
}
