#include "runtime/storage.h"

#include "runtime/allocator.h"
#include "runtime/checkpoint.h"

#include <stdlib.h>

static void destroy_wrapped(device_resource *resource)
{
    device_storage *storage = (device_storage *)resource;
    if (storage->release) storage->release(storage->release_user);
    free(storage);
}

gpumat_status storage_wrap(gpumat_runtime *runtime, void *handle, uint64_t bytes,
                           device_storage **out_storage)
{
    device_storage *storage = malloc(sizeof *storage);
    if (!storage) return fail_with(GPUMAT_NO_MEMORY, "no host memory to keep track of a block");
    *storage = (device_storage){.handle = handle, .bytes = bytes};
    resource_init(&storage->resource, runtime, destroy_wrapped);
    *out_storage = storage;
    return GPUMAT_OK;
}

gpumat_status storage_create(gpumat_stream *stream, gpumat_allocator *allocator, uint64_t bytes,
                             device_storage **out_storage)
{
    gpumat_runtime *runtime = stream->runtime;
    if (bytes == 0) return storage_wrap(runtime, NULL, 0, out_storage);
    if (bytes > runtime->info->largest_allocation_bytes)
        return fail_with(GPUMAT_NO_MEMORY,
                         "out of memory on %s: asked for %s, but its largest allocation is %s",
                         describe_runtime(runtime).text, describe_bytes(bytes).text,
                         describe_bytes(runtime->info->largest_allocation_bytes).text);
    if (stream->relay) return stream->relay->allocate(stream->relay, bytes, out_storage);
    return block_acquire(runtime, allocator, bytes, stream->serial, out_storage);
}

gpumat_status storage_create_pinned(gpumat_runtime *runtime, uint64_t bytes,
                                    device_storage **out_storage)
{
    return block_acquire(runtime, runtime->pinned_allocator, bytes ? bytes : 1, 0, out_storage);
}

void storage_release(device_storage *storage)
{
    if (!storage || atomic_fetch_sub(&storage->resource.references, 1) != 1) return;
    if (storage->allocator)
        block_return(storage);
    else if (!storage->handle && !storage->release) /* no queued work can be using it */
        destroy_wrapped(&storage->resource);
    else
        resource_retire(&storage->resource);
}

gpumat_status stream_prepare_storage(gpumat_stream *stream, device_storage *storage)
{
    const uint64_t serial = storage->earlier_stream_serial;
    if (serial == 0 || serial == stream->serial) return GPUMAT_OK;

    gpumat_runtime *runtime = stream->runtime;
    pthread_mutex_lock(&runtime->lock);
    const bool is_in_use = stream_find_behind(runtime, serial, storage->earlier_tick);
    if (!is_in_use) storage->earlier_stream_serial = 0;
    pthread_mutex_unlock(&runtime->lock);
    return is_in_use ? stream_follow(stream, serial, storage->earlier_tick) : GPUMAT_OK;
}

gpumat_status stream_claim_storage(gpumat_stream *stream, device_storage *storage)
{
    stream_claim(stream, &storage->resource);
    return stream_prepare_storage(stream, storage);
}

void storage_expose(device_storage *storage)
{
    storage->resource.stream_bits = UINT64_MAX; /* there is no telling where it will be used */
    const uint64_t serial = storage->earlier_stream_serial;
    if (serial > 0) stream_await(storage->resource.runtime, serial, storage->earlier_tick);
}
