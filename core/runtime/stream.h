/* The inside of a stream. Its progress is counted in ticks, one for each thing queued. */
#ifndef GPUMAT_RUNTIME_STREAM_H
#define GPUMAT_RUNTIME_STREAM_H

#include "runtime/command.h"
#include "runtime/runtime.h"

#include <gpumat/stream.h>

enum { GPUMAT_RECENT_NAMES = 4, GPUMAT_NAME_BYTES = 64 };

/* Takes a stream's commands in place of the device. Called under the runtime's lock. */
typedef struct command_recorder {
    gpumat_status (*record)(struct command_recorder *recorder, const stream_command *command);
    void (*abandon)(struct command_recorder *recorder); /* the stream is going; no lock is held */
} command_recorder;

/* Makes a stream a mere front for another, which takes its commands. Its memory is an arena's. */
typedef struct stream_relay {
    gpumat_stream *target;
    gpumat_status (*allocate)(struct stream_relay *relay, uint64_t bytes,
                              device_storage **out_storage);
} stream_relay;

typedef struct stream_checkpoint stream_checkpoint;

/* What changes is guarded by the runtime's lock, unless atomic. */
struct gpumat_stream {
    gpumat_runtime *runtime;
    void *native;
    uint64_t serial; /* from 1, never reused */
    char name[GPUMAT_NAME_BYTES];

    gpumat_stream *next_busy;
    size_t references; /* the user's, and those of threads that are polling it */

    _Atomic uint64_t submitted, completed;
    uint64_t drained;                                              /* the tick last waited for */
    char recent_names[GPUMAT_RECENT_NAMES][GPUMAT_NAME_BYTES];     /* by tick */
    device_resource *retired;                                      /* a heap, by tick */
    stream_checkpoint *_Atomic first_checkpoint, *last_checkpoint; /* that it may not have passed */
    gpumat_error *_Atomic failure; /* met by a wait that had no caller to report it to */

    command_recorder *_Atomic recorder;
    stream_relay *relay;
    void *_Atomic fault_record; /* its handle */
    struct trace_span *first_span, *last_span;

    /* An event that tells, without waiting, when a tick has been passed. */
    void *fence;
    uint64_t fence_tick;      /* 0 if not pending */
    atomic_uint fence_holder; /* 0, or one more than the fork generation of the polling thread */

    bool blocking;
    bool is_immediate; /* never behind, so never polled */
    bool is_listed;    /* among the busy */
    bool is_in_trace, is_closed;
    atomic_bool is_shared; /* other code queues work on it too, so it is never known to be idle */
    atomic_bool may_have_fault; /* a kernel that can write the record ran since it was last read */
};

/* Refuses NULL, and a stream that a fork has made unusable. Every operation starts with this. */
gpumat_status stream_check(const gpumat_stream *stream, const char *operation);

/* The same, for an operation that involves the host and so cannot be recorded in a graph. */
gpumat_status stream_check_live(const gpumat_stream *stream, const char *operation);

/* Waits for the queued work, but leaves a fault for gpumat_stream_sync to report. */
gpumat_status stream_drain(gpumat_stream *stream);

/* What gpumat_stream_sync does after a drain that gave that status. */
gpumat_status stream_report(gpumat_stream *stream, gpumat_status drained);

/* Makes the stream's later work wait until another, if that is still open, has passed the tick. */
gpumat_status stream_follow(gpumat_stream *stream, uint64_t serial, uint64_t tick);

/* Makes it wait for the work that used a block before that was handed out again. */
gpumat_status stream_prepare_storage(gpumat_stream *stream, device_storage *storage);

/* Notes that the stream may use a resource, or a block that this also prepares, at any later step.
 * A command that is submitted needs neither. */
void stream_claim(const gpumat_stream *stream, device_resource *resource);
gpumat_status stream_claim_storage(gpumat_stream *stream, device_storage *storage);

/* Counts something that has just been handed to the plugin, whose status was `issued`, and waits
 * for it on a blocking stream. */
gpumat_status stream_advance(gpumat_stream *stream, const char *name, bool may_fault,
                             gpumat_status issued);

/* The same for a command, whose use of its memory and code is noted too. */
gpumat_status stream_advance_command(gpumat_stream *stream, const stream_command *command,
                                     gpumat_status issued);

/* ---- For the runtime layer itself ---- */

gpumat_status stream_open(gpumat_runtime *runtime, const gpumat_stream_options *options,
                          gpumat_stream **out_stream);

/* Waits for the stream, and drops its owner's reference. */
void stream_close(gpumat_stream *stream);

/* Under the lock: the list of busy streams. `next` starts from NULL, and ends with it. */
void busy_add(gpumat_stream *stream);
void busy_remove(gpumat_stream *stream);
gpumat_stream *gpumat_busy_next(gpumat_runtime *runtime, gpumat_stream *after);

/* The next busy stream, or NULL; `previous` is given back. */
gpumat_stream *stream_borrow_next(gpumat_runtime *runtime, gpumat_stream *previous);

/* As stream_find_behind, but taking the lock. Give it back with `drop`. */
gpumat_stream *stream_borrow_behind(gpumat_runtime *runtime, uint64_t serial, uint64_t tick);
void stream_drop(gpumat_stream *stream);

/* Streams may share a bit, which only makes a resource wait longer than it must. */
static inline uint64_t stream_bit(uint64_t serial)
{
    return (uint64_t)1 << (serial % 64);
}

/* Under the lock: the open stream with that serial if it has yet to pass the tick, else NULL. */
gpumat_stream *stream_find_behind(gpumat_runtime *runtime, uint64_t serial, uint64_t tick);

/* Under the lock: the first stream past this serial that may still use the resource, or NULL; and
 * the step with which it will have finished. */
gpumat_stream *stream_find_user(const device_resource *resource, uint64_t serial,
                                stream_use *out_use);

void stream_note_completed(gpumat_stream *stream, uint64_t tick);

/* Records a plugin's event behind the stream's work. */
gpumat_status stream_mark(gpumat_stream *stream, void *event, gpumat_error *error);

/* Waits for the queued work, keeping any failure for the next drain to report. */
void stream_settle(gpumat_stream *stream);

/* Learns how far each stream has got, and reaps what they have passed. */
void streams_poll(gpumat_runtime *runtime);

/* Waits until they have passed what is retired, but only a second for one that a callback holds. */
void streams_await_retired(gpumat_runtime *runtime);

#endif
