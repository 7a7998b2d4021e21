#include "io/tensor.h"

#include "array/arena.h"
#include "base/checked.h"
#include "base/error.h"
#include "io/elements.h"

#include <gpumat/elementwise.h>
#include <gpumat/transfer.h>

#include <stdlib.h>

gpumat_status tensor_refuse_missing(const char *name)
{
    return fail_with(GPUMAT_BAD_FORMAT, "it has no tensor named '%s'", name);
}

gpumat_status tensor_check(const mapped_file *file, const stored_tensor *tensor,
                           const gpumat_shape *shape)
{
    int64_t count;
    if (shape) GPUMAT_TRY(shape_check("the shape asked for", *shape, 1, &count));
    if (shape && !gpumat_shape_equal(tensor->shape, *shape))
        return fail_with(GPUMAT_BAD_FORMAT, "tensor '%s' has shape %s, but should have %s",
                         tensor->name, describe_shape(tensor->shape).text,
                         describe_shape(*shape).text);
    if (!tensor->dtype && !tensor->format)
        return fail_with(GPUMAT_UNSUPPORTED, "tensor '%s' is %s, a type that gpumat lacks",
                         tensor->name, tensor->type_name);
    return mapped_check_whole(file);
}

typedef struct upload {
    gpumat_stream *stream;
    const mapped_file *file;
    const stored_tensor *tensor;
    int64_t piece_elems;
    float *widened;        /* a piece, if the tensor is in blocks */
    gpumat_array *staging; /* a piece, if it is to be converted */
} upload;

static uint64_t stored_bytes(const stored_tensor *tensor, int64_t count)
{
    const gpumat_block_traits *block = gpumat_block_traits_of(tensor->format);
    return block ? (uint64_t)(count / block->elements * block->bytes)
                 : (uint64_t)count * gpumat_dtype_bytes(tensor->dtype);
}

/* As bytes, since a file need not align its tensors. */
static gpumat_status upload_run(const upload *up, int64_t first, gpumat_array run)
{
    const int64_t count = run.shape.extent[0];
    const uint64_t offset_bytes = up->tensor->offset_bytes + stored_bytes(up->tensor, first);
    const uint64_t source_bytes = stored_bytes(up->tensor, count);
    const uint64_t bytes = (uint64_t)count * run.item_bytes;
    const void *source = up->file->data + offset_bytes;
    if (up->widened) {
        GPUMAT_TRY(gpumat_blocks_widen(up->tensor->format, source, source_bytes, up->widened,
                                       (size_t)count));
        source = up->widened;
    }
    run.dtype = GPUMAT_U8;
    run.item_bytes = 1;
    run.shape = GPUMAT_SHAPE(bytes);
    const gpumat_status status = gpumat_upload(up->stream, source, bytes, NULL, &run);
    mapped_release(up->file, offset_bytes, source_bytes);
    return status;
}

/* In a file, any byte but 0 is true. */
static gpumat_status settle_bools(gpumat_stream *stream, gpumat_array run)
{
    gpumat_array bytes = run;
    bytes.dtype = GPUMAT_U8;
    return gpumat_cast(stream, &bytes, &run);
}

static gpumat_status upload_pieces(const upload *up, const gpumat_array *array)
{
    const int64_t total = gpumat_array_count(array);
    for (int64_t done = 0; done < total; done += up->piece_elems) {
        const uint64_t count = (uint64_t)min_i64(total - done, up->piece_elems);
        gpumat_array target = elements_run(array, (uint64_t)done, count);
        const gpumat_array landing = up->staging ? elements_run(up->staging, 0, count) : target;
        GPUMAT_TRY(upload_run(up, done, landing));
        if (landing.dtype == GPUMAT_BOOL) GPUMAT_TRY(settle_bools(up->stream, landing));
        if (up->staging) GPUMAT_TRY(gpumat_cast(up->stream, &landing, &target));
    }
    return GPUMAT_OK;
}

static gpumat_dtype natural_dtype(const stored_tensor *tensor)
{
    return tensor->format ? GPUMAT_F32 : tensor->dtype;
}

static gpumat_status upload_tensor(upload up, const gpumat_array *array)
{
    const gpumat_dtype dtype = natural_dtype(up.tensor);
    up.piece_elems = min_i64(gpumat_array_count(array),
                             GPUMAT_IO_CHUNK_BYTES / (int64_t)gpumat_dtype_bytes(dtype));
    if (up.piece_elems == 0) return GPUMAT_OK;
    if (up.tensor->format) {
        up.widened = malloc((size_t)up.piece_elems * sizeof *up.widened);
        if (!up.widened) return fail_with(GPUMAT_NO_MEMORY, "no host memory to widen blocks in");
    }

    workspace_arena arena = {.stream = up.stream, .operation = "read"};
    gpumat_array staging;
    gpumat_status status = GPUMAT_OK;
    if (dtype != array->dtype) {
        up.staging = &staging;
        status = arena_array(&arena, dtype, GPUMAT_SHAPE(up.piece_elems), &staging);
    }
    if (status == GPUMAT_OK) status = upload_pieces(&up, array);
    free(up.widened);
    return arena_release(&arena, status);
}

gpumat_status tensor_read(gpumat_stream *stream, const mapped_file *file,
                          const stored_tensor *tensor, gpumat_dtype dtype, gpumat_array **out_array)
{
    gpumat_array *array;
    GPUMAT_TRY(
        gpumat_array_create(stream, dtype ? dtype : natural_dtype(tensor), tensor->shape, &array));
    const gpumat_status status =
        upload_tensor((upload){.stream = stream, .file = file, .tensor = tensor}, array);
    if (status == GPUMAT_OK)
        *out_array = array;
    else
        gpumat_array_destroy(array);
    return status;
}
