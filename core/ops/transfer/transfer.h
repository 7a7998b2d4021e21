/* A validated copy between the host and a device, and the ways of carrying it out. */
#ifndef GPUMAT_OPS_TRANSFER_TRANSFER_H
#define GPUMAT_OPS_TRANSFER_TRANSFER_H

#include "array/array.h"

enum { GPUMAT_HOST_SIDE, GPUMAT_DEVICE_SIDE, GPUMAT_SIDE_COUNT };

typedef struct transfer_job {
    gpumat_stream *stream;
    const char *operation;
    gpumat_direction direction;
    /* Of one shape. The host's side lies in pinned storage, or has none and lies in `data`. */
    gpumat_array sides[GPUMAT_SIDE_COUNT];
    void *data;
} transfer_job;

/* Carries out a transfer by whichever way suits. Pinned memory is only queued for; pageable memory
 * has been finished with on return, after a failure too. A download to it drains the stream. */
gpumat_status transfer_run(transfer_job transfer);

/* ---- The ways. Each takes a transfer whose axes have been simplified. ---- */

/* Queues row copies, and a rearrangement on the device where that is quicker than short rows. */
gpumat_status transfer_queue(const transfer_job *transfer);

/* Whether the host's side is in such small bits that the host had better gather them itself. */
bool transfer_is_scattered(const transfer_job *transfer);

/* Does the host's side of the transfer with a row-major device array that lacks its repeats, and
 * copies between that and the device's side. */
typedef gpumat_status transfer_way(const transfer_job *transfer);
gpumat_status transfer_through_scratch(const transfer_job *transfer, transfer_way *way);

/* Moves pageable memory through pinned chunks. */
gpumat_status transfer_stage(const transfer_job *transfer);

/* Passes a view on one device through pinned chunks to a view on another, and waits. */
gpumat_status transfer_relay(gpumat_stream *source_stream, const gpumat_array *source,
                             gpumat_stream *target_stream, const gpumat_array *target,
                             const char *operation);

/* Waits for the stream even after a failure, since queued copies may point into host memory that
 * is about to go. Returns the first failure. */
gpumat_status transfer_settle(gpumat_stream *stream, gpumat_status queued);

#endif
