/* The calls that move data between the host and a device. */
#include "array/number.h"
#include "base/options.h"
#include "ops/transfer/transfer.h"

#include <gpumat/transfer.h>

/* A host buffer as the caller gave it. */
typedef struct buffer {
    void *data;
    size_t bytes;
    device_storage *pinned; /* NULL for pageable memory */
    const gpumat_host_layout *layout;
} buffer;

/* Lays an array's shape over the buffer, and checks that it fits. */
static gpumat_status view_buffer(const char *operation, const buffer *host,
                                 const gpumat_array *array, gpumat_array *view)
{
    gpumat_host_layout layout;
    GPUMAT_TRY(options_read(operation, host->layout, &layout, sizeof layout));
    GPUMAT_TRY(layout_dense(operation, array->dtype, array->item_bytes, array->shape, view));
    view->storage = host->pinned;
    view->offset_bytes = layout.offset_bytes;
    for (int32_t axis = 0; layout.strides_elems && axis < view->shape.rank; axis++)
        view->stride[axis] = layout.strides_elems[axis];

    if (!host->data && gpumat_array_count(array) > 0)
        return fail_with(GPUMAT_INVALID, "%s: data is NULL", operation);
    return layout_check_within(operation, view, host->bytes);
}

static gpumat_status move(gpumat_stream *stream, const char *operation, gpumat_direction direction,
                          const buffer *host, const gpumat_array *array)
{
    if (direction == GPUMAT_HOST_TO_DEVICE)
        GPUMAT_TRY(array_check_output(stream, array, operation, "array"));
    else
        GPUMAT_TRY(array_check_input(stream, array, operation, "array"));

    transfer_job transfer = {.stream = stream,
                             .operation = operation,
                             .direction = direction,
                             .sides[GPUMAT_DEVICE_SIDE] = *array,
                             .data = host->data};
    gpumat_array *view = &transfer.sides[GPUMAT_HOST_SIDE];
    GPUMAT_TRY(view_buffer(operation, host, array, view));
    if (direction == GPUMAT_DEVICE_TO_HOST && array_repeats(view))
        return fail_with(GPUMAT_INVALID,
                         "%s: the host's strides put several elements of a %s array in one place",
                         operation, describe_shape(array->shape).text);
    return transfer_run(transfer);
}

gpumat_status gpumat_upload(gpumat_stream *stream, const void *data, size_t data_bytes,
                            const gpumat_host_layout *layout, gpumat_array *array)
{
    GPUMAT_TRY(stream_check_live(stream, "upload"));
    const buffer host = {.data = (void *)data, .bytes = data_bytes, .layout = layout};
    return move(stream, "upload", GPUMAT_HOST_TO_DEVICE, &host, array);
}

gpumat_status gpumat_download(gpumat_stream *stream, const gpumat_array *array, void *data,
                              size_t data_bytes, const gpumat_host_layout *layout)
{
    GPUMAT_TRY(stream_check_live(stream, "download"));
    const buffer host = {.data = data, .bytes = data_bytes, .layout = layout};
    GPUMAT_TRY(move(stream, "download", GPUMAT_DEVICE_TO_HOST, &host, array));
    const bool has_drained = gpumat_array_count(array) > 0;
    return has_drained ? stream_report(stream, GPUMAT_OK) : gpumat_stream_sync(stream);
}

gpumat_status gpumat_array_to_host(gpumat_stream *stream, const gpumat_array *array, void *data,
                                   size_t data_bytes)
{
    return gpumat_download(stream, array, data, data_bytes, NULL);
}

gpumat_status gpumat_array_to_double(gpumat_stream *stream, const gpumat_array *array,
                                     double *out_value)
{
    GPUMAT_REQUIRE("to_double", out_value);
    GPUMAT_REQUIRE("to_double", array);
    if (gpumat_array_count(array) != 1 || !gpumat_dtype_is_number(array->dtype) ||
        gpumat_dtype_is_complex(array->dtype))
        return fail_with(GPUMAT_INVALID, "to_double: the array is %s %s, not one real number",
                         gpumat_dtype_name(array->dtype), describe_shape(array->shape).text);
    uint64_t element = 0;
    GPUMAT_TRY(gpumat_array_to_host(stream, array, &element, sizeof element));
    *out_value = element_to_double(&element, array->dtype);
    return GPUMAT_OK;
}

/* The size of an element, if the data is exactly that of an array. */
static gpumat_status measure_items(gpumat_dtype dtype, gpumat_shape shape, size_t data_bytes,
                                   size_t *out_item_bytes)
{
    int64_t count;
    GPUMAT_TRY(shape_check("upload", shape, 1, &count));
    if (dtype == GPUMAT_OPAQUE) {
        if (count == 0 || data_bytes == 0 || data_bytes % (size_t)count != 0)
            return fail_with(GPUMAT_INVALID,
                             "upload: %zu bytes give no size to the %lld opaque elements of %s",
                             data_bytes, (long long)count, describe_shape(shape).text);
        *out_item_bytes = data_bytes / (size_t)count;
        return GPUMAT_OK;
    }
    gpumat_array dense;
    GPUMAT_TRY(layout_dense("upload", dtype, 0, shape, &dense));
    *out_item_bytes = dense.item_bytes;
    if (data_bytes == (size_t)count * dense.item_bytes) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "upload: the data has %zu bytes but %s of %s takes %zu",
                     data_bytes, describe_shape(shape).text, gpumat_dtype_name(dtype),
                     (size_t)count * dense.item_bytes);
}

gpumat_status gpumat_array_from_host(gpumat_stream *stream, gpumat_dtype dtype, gpumat_shape shape,
                                     const void *data, size_t data_bytes, gpumat_array **out_array)
{
    GPUMAT_REQUIRE_OUT("upload", out_array);
    GPUMAT_TRY(stream_check_live(stream, "upload"));
    gpumat_array_options options = {.size_bytes = sizeof options};
    GPUMAT_TRY(measure_items(dtype, shape, data_bytes, &options.item_bytes));

    gpumat_array *array;
    GPUMAT_TRY(gpumat_array_create_with(stream, dtype, shape, &options, &array));
    const gpumat_status status = gpumat_upload(stream, data, data_bytes, NULL, array);
    if (status == GPUMAT_OK)
        *out_array = array;
    else
        gpumat_array_destroy(array);
    return status;
}

static gpumat_status move_pinned(gpumat_stream *stream, const char *operation,
                                 gpumat_direction direction, const gpumat_pinned *pinned,
                                 const gpumat_host_layout *layout, const gpumat_array *array)
{
    GPUMAT_TRY(stream_check(stream, operation));
    GPUMAT_REQUIRE(operation, pinned);
    GPUMAT_TRY(runtime_check_same(stream->runtime, pinned->runtime, operation, "pinned"));
    const buffer host = {pinned->storage->handle, pinned->size_bytes, pinned->storage, layout};
    return move(stream, operation, direction, &host, array);
}

gpumat_status gpumat_upload_async(gpumat_stream *stream, const gpumat_pinned *pinned,
                                  const gpumat_host_layout *layout, gpumat_array *array)
{
    return move_pinned(stream, "upload_async", GPUMAT_HOST_TO_DEVICE, pinned, layout, array);
}

gpumat_status gpumat_download_async(gpumat_stream *stream, const gpumat_array *array,
                                    gpumat_pinned *pinned, const gpumat_host_layout *layout)
{
    return move_pinned(stream, "download_async", GPUMAT_DEVICE_TO_HOST, pinned, layout, array);
}
