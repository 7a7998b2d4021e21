#include "runtime/fault.h"

#include "runtime/report.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Subjects lie end to end with their NULs, and a subject's number is where it starts. */
gpumat_status fault_subject_add(gpumat_runtime *runtime, const char *text, int32_t *out_subject)
{
    text_buffer *subjects = &runtime->fault_subjects;
    const size_t bytes = strlen(text) + 1;
    pthread_mutex_lock(&runtime->lock);
    const char *known =
        subjects->data ? memmem(subjects->data, subjects->length, text, bytes) : NULL;
    *out_subject = (int32_t)(known ? (size_t)(known - subjects->data) : subjects->length);
    if (!known) text_append_bytes(subjects, text, bytes);
    const gpumat_status status = text_check(subjects);
    subjects->failed = false;
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

const char *fault_subject_text(const gpumat_runtime *runtime, int32_t subject)
{
    const text_buffer *subjects = &runtime->fault_subjects;
    const bool is_known = subject >= 0 && (size_t)subject < subjects->length;
    return is_known ? subjects->data + subject : "a kernel";
}

/* All of a stream_record but its lines. */
typedef struct record_head {
    gpumat_fault_record fault;
    uint32_t line_count[2];
} record_head;
_Static_assert(sizeof(record_head) == offsetof(stream_record, lines), "the two agree");

static gpumat_status copy_bytes(const gpumat_stream *stream, gpumat_direction direction,
                                gpumat_address source, void *target, uint64_t bytes)
{
    const gpumat_copy_request copy = {.size_bytes = sizeof copy,
                                      .direction = direction,
                                      .source = source,
                                      .target = {.handle = target},
                                      .row_bytes = bytes,
                                      .row_count = 1,
                                      .source_pitch_bytes = bytes,
                                      .target_pitch_bytes = bytes};
    return GPUMAT_CALL(stream->runtime, copy, stream->native, &copy);
}

static gpumat_status clear_record(const gpumat_stream *stream, void *handle)
{
    static const record_head none;
    const gpumat_address source = {.handle = (void *)&none};
    return copy_bytes(stream, GPUMAT_HOST_TO_DEVICE, source, handle, sizeof none);
}

static gpumat_status read_record(gpumat_stream *stream, uint64_t offset_bytes, void *target,
                                 uint64_t bytes)
{
    const gpumat_address source = {stream->fault_record, offset_bytes};
    GPUMAT_TRY(copy_bytes(stream, GPUMAT_DEVICE_TO_HOST, source, target, bytes));
    return stream_drain(stream);
}

/* Straight from the device: it lasts as long as the stream, so no allocator should count it. */
static gpumat_status create_record(gpumat_stream *stream)
{
    const gpumat_runtime *runtime = stream->runtime;
    void *handle = NULL;
    GPUMAT_TRY(GPUMAT_CALL(runtime, alloc, sizeof(stream_record), &handle));
    const gpumat_status status = clear_record(stream, handle);
    if (status == GPUMAT_OK)
        stream->fault_record = handle;
    else
        runtime->backend.free(runtime->opened.device, handle, sizeof(stream_record));
    return status;
}

gpumat_status fault_prepare(gpumat_stream *stream)
{
    if (stream->fault_record) return GPUMAT_OK;
    pthread_mutex_lock(&stream->runtime->compile_lock);
    const gpumat_status status = stream->fault_record ? GPUMAT_OK : create_record(stream);
    pthread_mutex_unlock(&stream->runtime->compile_lock);
    return status;
}

void fault_free(gpumat_stream *stream)
{
    const gpumat_runtime *runtime = stream->runtime;
    if (stream->fault_record)
        runtime->backend.free(runtime->opened.device, stream->fault_record, sizeof(stream_record));
}

static gpumat_status report_index(const char *subject, const gpumat_fault_record *record)
{
    gpumat_error *error = error_slot();
    gpumat_error_format(error, GPUMAT_OUT_OF_RANGE, "%s: index %s is outside shape %s", subject,
                        describe_list(record->index, record->rank).text,
                        describe_list(record->extent, record->rank).text);
    if (record->line > 0) error_append(", at line %d", record->line);
    return GPUMAT_OUT_OF_RANGE;
}

static gpumat_status report_length(const char *subject, const gpumat_fault_record *record)
{
    const int64_t length = record->index[1], new_count = record->index[2];
    gpumat_error_format(error_slot(), GPUMAT_OUT_OF_RANGE,
                        "%s: sequence %" PRId64 " has length %" PRId64 ", ", subject,
                        record->index[0], length);
    if (length < 0)
        error_append("which is negative");
    else if (length < new_count)
        error_append("but that must count its %" PRId64 " new positions", new_count);
    else
        error_append("but the cache holds %" PRId64 " positions", record->extent[0]);
    return GPUMAT_OUT_OF_RANGE;
}

static gpumat_status report_count(const char *subject, const gpumat_fault_record *record)
{
    return fail_with(GPUMAT_OUT_OF_RANGE,
                     "%s: sequence %" PRId64 " has count %" PRId64
                     ", but that must be from 0 to %" PRId64,
                     subject, record->index[0], record->index[1], record->extent[0]);
}

static gpumat_status report_breakdown(const char *subject, const gpumat_fault_record *record)
{
    const gpumat_status status = (gpumat_status)record->index[0];
    const int64_t pivot = record->index[1], batch = record->index[2], cause = record->index[3];
    char matrix[64] = "the matrix";
    if (batch >= 0) (void)snprintf(matrix, sizeof matrix, "matrix %" PRId64 " of the batch", batch);

    gpumat_error *error = error_slot();
    gpumat_error_format(error, status, "%s: %s ", subject, matrix);
    if (cause == GPUMAT_CAUSE_NOT_FINITE)
        error_append("gives a result that is not finite: an input is not, "
                     "or the result is too large for its type");
    else if (cause == GPUMAT_CAUSE_DEPENDENT_COLUMN || cause == GPUMAT_CAUSE_DEPENDENT_ROW)
        error_append("is rank deficient, or too ill-conditioned for its type: within "
                     "rounding, %s %" PRId64 " depends on those before it",
                     cause == GPUMAT_CAUSE_DEPENDENT_ROW ? "row" : "column", pivot);
    else if (cause == GPUMAT_CAUSE_NOT_STORED)
        error_append("has no entry at %s, for triplet %" PRId64,
                     describe_list(record->extent, 2).text, pivot);
    else if (status == GPUMAT_SINGULAR)
        error_append("is singular: pivot %" PRId64 " is zero", pivot);
    else if (status == GPUMAT_INDEFINITE)
        error_append("is not positive definite: pivot %" PRId64 " is not a positive, finite number",
                     pivot);
    else
        error_append("holds a NaN or an infinity, or the iteration did not converge on it");
    error->pivot = pivot;
    error->batch = batch < 0 ? 0 : batch;
    return status;
}

static gpumat_status report(gpumat_runtime *runtime, const gpumat_fault_record *record)
{
    if (record->rank == GPUMAT_FAILED_ASSERTION) return report_assertion(runtime, record);
    pthread_mutex_lock(&runtime->lock);
    const char *subject = fault_subject_text(runtime, record->subject);
    const gpumat_status status =
        record->rank == GPUMAT_FAULT_BAD_LENGTH  ? report_length(subject, record)
        : record->rank == GPUMAT_FAULT_BAD_COUNT ? report_count(subject, record)
        : record->rank > 0                       ? report_index(subject, record)
                                                 : report_breakdown(subject, record);
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

static gpumat_status log_lines(gpumat_stream *stream, uint64_t count)
{
    const size_t kept = count < GPUMAT_MAX_PRINTED_LINES ? count : GPUMAT_MAX_PRINTED_LINES;
    printed_line *lines = malloc(kept * sizeof *lines);
    if (!lines) return fail_with(GPUMAT_NO_MEMORY, "no host memory for what kernels printed");
    const gpumat_status status =
        read_record(stream, offsetof(stream_record, lines), lines, kept * sizeof *lines);
    if (status == GPUMAT_OK) report_lines(stream->runtime, lines, count);
    free(lines);
    return status;
}

gpumat_status fault_collect(gpumat_stream *stream)
{
    if (!stream->may_have_fault || !atomic_exchange(&stream->may_have_fault, false))
        return GPUMAT_OK;
    record_head head = {0};
    gpumat_status status = read_record(stream, 0, &head, sizeof head);
    const uint64_t line_count = (uint64_t)head.line_count[1] << 32 | head.line_count[0];
    if (status == GPUMAT_OK && line_count > 0) status = log_lines(stream, line_count);
    if (status == GPUMAT_OK && (head.fault.claimed || line_count > 0))
        status = clear_record(stream, stream->fault_record);
    if (status != GPUMAT_OK) stream->may_have_fault = true; /* for the next sync to try again */
    if (status != GPUMAT_OK || !head.fault.claimed) return status;
    return report(stream->runtime, &head.fault);
}
