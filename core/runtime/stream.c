/* A stream's life, and the calls that users make on it. progress.c follows its work. */
#include "runtime/stream.h"

#include "base/options.h"
#include "runtime/checkpoint.h"
#include "runtime/fault.h"
#include "runtime/trace.h"

#include <gpumat/interop.h>

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

gpumat_status stream_open(gpumat_runtime *runtime, const gpumat_stream_options *options,
                          gpumat_stream **out_stream)
{
    gpumat_stream *stream = malloc(sizeof *stream);
    if (!stream) return fail_with(GPUMAT_NO_MEMORY, "stream: no host memory");
    *stream = (gpumat_stream){.runtime = runtime,
                              .blocking = options->blocking || runtime->settings.blocking,
                              .is_immediate = !runtime->default_stream &&
                                              runtime->opened.default_stream_is_immediate,
                              .references = 1,
                              .is_shared = options->native_stream != NULL};
    const gpumat_status status = GPUMAT_CALL(runtime, stream_create, !runtime->default_stream,
                                             options->native_stream, &stream->native);
    if (status != GPUMAT_OK) {
        free(stream);
        return status;
    }

    pthread_mutex_lock(&runtime->lock);
    stream->serial = ++runtime->stream_count;
    if (options->name)
        copy_string(stream->name, sizeof stream->name, options->name);
    else
        (void)snprintf(stream->name, sizeof stream->name, "stream %" PRIu64, stream->serial - 1);
    if (stream->is_shared) busy_add(stream);
    pthread_mutex_unlock(&runtime->lock);

    *out_stream = stream;
    return GPUMAT_OK;
}

void stream_drop(gpumat_stream *stream)
{
    gpumat_runtime *runtime = stream->runtime;
    pthread_mutex_lock(&runtime->lock);
    const bool is_last = --stream->references == 0;
    pthread_mutex_unlock(&runtime->lock);
    if (!is_last) return;

    fault_free(stream);
    if (stream->fence) runtime->backend.event_destroy(runtime->opened.device, stream->fence);
    runtime->backend.stream_destroy(runtime->opened.device, stream->native);
    free(stream->failure);
    free(stream);
}

void stream_close(gpumat_stream *stream)
{
    gpumat_runtime *runtime = stream->runtime;
    command_recorder *recorder = atomic_exchange(&stream->recorder, NULL);
    if (recorder) recorder->abandon(recorder);

    stream_settle(stream);
    trace_flush(stream);

    /* From here on it counts as idle, so nothing more is retired onto it. */
    pthread_mutex_lock(&runtime->lock);
    const bool was_shared = atomic_exchange(&stream->is_shared, false);
    stream->completed = stream->submitted;
    stream->is_closed = true;
    pthread_mutex_unlock(&runtime->lock);
    checkpoints_forget_passed(stream);
    resources_reap(runtime);

    pthread_mutex_lock(&runtime->lock);
    busy_remove(stream);
    /* Its owner may destroy the native stream next, so no other thread may still be polling it. */
    while (was_shared && stream->references > 1) {
        pthread_mutex_unlock(&runtime->lock);
        sched_yield();
        pthread_mutex_lock(&runtime->lock);
    }
    pthread_mutex_unlock(&runtime->lock);
    stream_drop(stream);
}

gpumat_status stream_check(const gpumat_stream *stream, const char *operation)
{
    GPUMAT_REQUIRE(operation, stream);
    return runtime_check(stream->runtime, operation);
}

gpumat_status stream_check_live(const gpumat_stream *stream, const char *operation)
{
    GPUMAT_TRY(stream_check(stream, operation));
    if (!stream->recorder) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID,
                     "%s involves the host, so it cannot be recorded in the graph that '%s' is "
                     "recording",
                     operation, stream->name);
}

gpumat_stream *gpumat_default_stream(gpumat_runtime *runtime)
{
    return runtime ? runtime->default_stream : NULL;
}

gpumat_status gpumat_stream_create(gpumat_runtime *runtime, const gpumat_stream_options *given,
                                   gpumat_stream **out_stream)
{
    GPUMAT_REQUIRE_OUT("stream", out_stream);
    GPUMAT_TRY(runtime_check(runtime, "stream"));
    gpumat_stream_options options;
    GPUMAT_TRY(options_read("stream", given, &options, sizeof options));
    GPUMAT_TRY(stream_open(runtime, &options, out_stream));
    runtime_retain(runtime);
    return GPUMAT_OK;
}

void gpumat_stream_destroy(gpumat_stream *stream)
{
    if (!stream) return;
    gpumat_runtime *runtime = stream->runtime;
    if (stream == runtime->default_stream || !runtime_is_usable(runtime)) return;
    stream_close(stream);
    runtime_release(runtime);
}

gpumat_runtime *gpumat_stream_runtime(const gpumat_stream *stream)
{
    return stream ? stream->runtime : NULL;
}

void *gpumat_stream_native(gpumat_stream *stream)
{
    if (!stream) return NULL;
    gpumat_runtime *runtime = stream->runtime;
    void *native = runtime->backend.stream_native(runtime->opened.device, stream->native);
    if (!native || stream->is_shared || !runtime_is_usable(runtime)) return native;
    pthread_mutex_lock(&runtime->lock);
    stream->is_shared = true;
    busy_add(stream);
    pthread_mutex_unlock(&runtime->lock);
    return native;
}

gpumat_status gpumat_stream_sync(gpumat_stream *stream)
{
    GPUMAT_TRY(stream_check_live(stream, "stream sync"));
    return stream_report(stream, stream_drain(stream));
}

gpumat_status stream_report(gpumat_stream *stream, gpumat_status drained)
{
    trace_flush(stream);
    return drained == GPUMAT_OK ? fault_collect(stream) : drained;
}

gpumat_status gpumat_stream_callback(gpumat_stream *stream, void (*callback)(void *user),
                                     void *user)
{
    GPUMAT_TRY(stream_check_live(stream, "stream callback"));
    GPUMAT_REQUIRE("stream callback", callback);
    if (!runtime_has_streams(stream->runtime)) GPUMAT_TRY(stream_drain(stream));
    return stream_queue_callback(stream, callback, user);
}
