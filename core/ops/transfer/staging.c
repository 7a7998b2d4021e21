/* Copies that pass through two pinned chunks in turn, so that the host works on one while the
 * device works on the other. */
#include "array/axes.h"
#include "base/checked.h"
#include "ops/transfer/transfer.h"

#include <string.h>

/* Long enough to hide the cost of queueing a copy, and short enough to stay in the host's cache. */
enum { CHUNK_BYTES = 2 << 20, CHUNK_COUNT = 2 };

typedef struct pipeline {
    /* Its host's side stands for the far end, which is the view of another device if there is a
     * `far_stream`. */
    const transfer_job *transfer;
    gpumat_stream *far_stream;

    /* A piece is up to `step` positions of one axis, with all that lies within them. */
    int32_t axis;
    int64_t step, steps_per_axis, piece_count;

    device_storage *chunks[CHUNK_COUNT];
    gpumat_event *copied[CHUNK_COUNT]; /* NULL if there is only one piece */
} pipeline;

static gpumat_status open_pipeline(pipeline *line)
{
    const gpumat_array *view = &line->transfer->sides[GPUMAT_DEVICE_SIDE];
    int64_t position_bytes = (int64_t)view->item_bytes;
    line->axis = view->shape.rank - 1;
    while (line->axis > 0 && position_bytes * view->shape.extent[line->axis] <= CHUNK_BYTES)
        position_bytes *= view->shape.extent[line->axis--];
    const int64_t extent = view->shape.extent[line->axis];
    line->step = min_i64(extent, max_i64(1, CHUNK_BYTES / position_bytes));
    line->steps_per_axis = divide_up(extent, line->step);
    line->piece_count = axes_count(view, 0, line->axis) * line->steps_per_axis;

    gpumat_runtime *runtime = line->transfer->stream->runtime;
    for (int64_t i = 0; i < min_i64(line->piece_count, CHUNK_COUNT); i++) {
        GPUMAT_TRY(storage_create_pinned(runtime, (uint64_t)(line->step * position_bytes),
                                         &line->chunks[i]));
        if (line->piece_count > 1) GPUMAT_TRY(gpumat_event_create(runtime, &line->copied[i]));
    }
    return GPUMAT_OK;
}

/* The chunks outlive the copies that are still queued. */
static void close_pipeline(pipeline *line)
{
    for (int i = 0; i < CHUNK_COUNT; i++) {
        gpumat_event_destroy(line->copied[i]);
        storage_release(line->chunks[i]);
    }
}

static gpumat_array piece_of(const pipeline *line, int side, int64_t index)
{
    gpumat_array piece =
        axes_select(&line->transfer->sides[side], line->axis, index / line->steps_per_axis);
    const int64_t start = index % line->steps_per_axis * line->step;
    axes_narrow(&piece, 0, start, min_i64(line->step, piece.shape.extent[0] - start));
    return piece;
}

/* A transfer between a piece and its dense form in a chunk. */
static transfer_job pair_with_chunk(const pipeline *line, int side, int64_t index)
{
    transfer_job transfer = *line->transfer;
    transfer.sides[GPUMAT_DEVICE_SIDE] = piece_of(line, side, index);
    gpumat_array *dense = &transfer.sides[GPUMAT_HOST_SIDE];
    *dense = transfer.sides[GPUMAT_DEVICE_SIDE];
    dense->storage = line->chunks[index % CHUNK_COUNT];
    axes_make_dense(dense);
    axes_simplify(transfer.sides, GPUMAT_SIDE_COUNT);
    return transfer;
}

static gpumat_status queue_piece(const pipeline *line, int64_t index)
{
    const transfer_job piece = pair_with_chunk(line, GPUMAT_DEVICE_SIDE, index);
    GPUMAT_TRY(transfer_queue(&piece));
    gpumat_event *copied = line->copied[index % CHUNK_COUNT];
    return copied ? gpumat_event_record(piece.stream, copied) : GPUMAT_OK;
}

static gpumat_status await_piece(const pipeline *line, int64_t index)
{
    if (index == line->piece_count - 1) return stream_drain(line->transfer->stream);
    return gpumat_event_sync(line->copied[index % CHUNK_COUNT]);
}

/* Copies what lies within axes from this one on, between two views in host memory. */
static void copy_on_host(const gpumat_array *source, const char *from, const gpumat_array *target,
                         char *to, int32_t axis)
{
    const int64_t extent = source->shape.extent[axis], item_bytes = (int64_t)source->item_bytes;
    const int64_t from_step = source->stride[axis] * item_bytes;
    const int64_t to_step = target->stride[axis] * item_bytes;
    if (axis + 1 < source->shape.rank)
        for (int64_t i = 0; i < extent; i++)
            copy_on_host(source, from + i * from_step, target, to + i * to_step, axis + 1);
    else if (from_step == item_bytes && to_step == item_bytes)
        memcpy(to, from, (size_t)(extent * item_bytes));
    else
        for (int64_t i = 0; i < extent; i++)
            memcpy(to + i * to_step, from + i * from_step, (size_t)item_bytes);
}

/* Fills a piece's chunk from the far end, or empties it there. */
static gpumat_status serve_far_end(const pipeline *line, int64_t index)
{
    transfer_job piece = pair_with_chunk(line, GPUMAT_HOST_SIDE, index);
    gpumat_array *dense = &piece.sides[GPUMAT_HOST_SIDE];
    const gpumat_array *far = &piece.sides[GPUMAT_DEVICE_SIDE];
    char *chunk = dense->storage->handle;
    if (line->far_stream) {
        piece.stream = line->far_stream;
        piece.direction = GPUMAT_HOST_TO_DEVICE;
        piece.data = chunk;
        dense->storage = NULL; /* it is the other runtime's */
        return transfer_settle(piece.stream, transfer_queue(&piece));
    }
    char *data = (char *)piece.data + far->offset_bytes;
    if (piece.direction == GPUMAT_HOST_TO_DEVICE)
        copy_on_host(far, data, dense, chunk, 0);
    else
        copy_on_host(dense, chunk, far, data, 0);
    return GPUMAT_OK;
}

static gpumat_status upload_pieces(const pipeline *line)
{
    for (int64_t index = 0; index < line->piece_count; index++) {
        if (index >= CHUNK_COUNT) GPUMAT_TRY(await_piece(line, index - CHUNK_COUNT));
        GPUMAT_TRY(serve_far_end(line, index));
        GPUMAT_TRY(queue_piece(line, index));
    }
    return GPUMAT_OK;
}

static gpumat_status download_pieces(const pipeline *line)
{
    GPUMAT_TRY(queue_piece(line, 0));
    for (int64_t index = 0; index < line->piece_count; index++) {
        if (index + 1 < line->piece_count) GPUMAT_TRY(queue_piece(line, index + 1));
        GPUMAT_TRY(await_piece(line, index));
        GPUMAT_TRY(serve_far_end(line, index));
    }
    return GPUMAT_OK;
}

static gpumat_status run_pipeline(const transfer_job *transfer, gpumat_stream *far_stream)
{
    pipeline line = {.transfer = transfer, .far_stream = far_stream};
    gpumat_status status = open_pipeline(&line);
    if (status == GPUMAT_OK)
        status = transfer->direction == GPUMAT_HOST_TO_DEVICE ? upload_pieces(&line)
                                                              : download_pieces(&line);
    close_pipeline(&line);
    return status;
}

gpumat_status transfer_stage(const transfer_job *transfer)
{
    return run_pipeline(transfer, NULL);
}

gpumat_status transfer_relay(gpumat_stream *source_stream, const gpumat_array *source,
                             gpumat_stream *target_stream, const gpumat_array *target,
                             const char *operation)
{
    const transfer_job transfer = {
        .stream = source_stream,
        .operation = operation,
        .direction = GPUMAT_DEVICE_TO_HOST,
        .sides = {[GPUMAT_HOST_SIDE] = *target, [GPUMAT_DEVICE_SIDE] = *source}};
    return run_pipeline(&transfer, target_stream);
}
