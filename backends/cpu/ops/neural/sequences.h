/* Finding a sequence of a batch: its rows, its length and its count of new positions. */
#ifndef GPUMAT_CPU_NEURAL_SEQUENCES_H
#define GPUMAT_CPU_NEURAL_SEQUENCES_H

#include "common/item.h"
#include "fault.h"

#include <gpumat/routes/attention.h>

static inline char *cpu_head_row(char *data, const gpumat_heads_layout *layout, int64_t batch,
                                 int64_t head, int64_t position)
{
    if (!data) return NULL;
    const int64_t offset = batch * layout->batch_stride_elems + head * layout->head_stride_elems +
                           position * layout->position_stride_elems;
    return data + offset * dtype_bytes(layout->dtype);
}

static inline int64_t cpu_integer_at(const char *data, gpumat_dtype dtype, int64_t index)
{
    return dtype == GPUMAT_I64 ? ((const int64_t *)data)[index] : ((const int32_t *)data)[index];
}

static inline int64_t cpu_number_of(const char *data, const gpumat_length_layout *layout,
                                    int64_t batch, int64_t otherwise)
{
    if (!layout->dtype) return otherwise;
    return cpu_integer_at(data, layout->dtype, batch * layout->batch_stride_elems);
}

typedef struct cpu_sequence {
    int64_t length, count;
} cpu_sequence;

typedef struct cpu_sequences {
    const char *lengths, *counts;
    char *faults;
    gpumat_length_layout length_layout, count_layout;
    cpu_sequence most;
    bool must_fit; /* the length must count the new positions */
} cpu_sequences;

/* A bad one is empty, and fails the stream's next sync. */
static inline cpu_sequence cpu_sequence_of(const cpu_sequences *given, int64_t batch)
{
    const cpu_sequence most = given->most;
    const cpu_sequence own = {
        cpu_number_of(given->lengths, &given->length_layout, batch, most.length),
        cpu_number_of(given->counts, &given->count_layout, batch, most.count)};
    const bool has_bad_count = own.count < 0 || own.count > most.count;
    const int64_t least = given->must_fit ? own.count : 0;
    if (!has_bad_count && own.length >= least && own.length <= most.length) return own;

    const cpu_fault_sink sink = {(gpumat_fault_record *)given->faults,
                                 given->length_layout.dtype ? given->length_layout.fault_subject
                                                            : given->count_layout.fault_subject};
    if (cpu_claim_fault(sink, has_bad_count ? GPUMAT_FAULT_BAD_COUNT : GPUMAT_FAULT_BAD_LENGTH)) {
        sink.record->index[0] = batch;
        sink.record->index[1] = has_bad_count ? own.count : own.length;
        sink.record->index[2] = least;
        sink.record->extent[0] = has_bad_count ? most.count : most.length;
    }
    return (cpu_sequence){0, 0};
}

#endif
