/* What a row of attention knows of some of its keys, in a type with more digits and more range. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_SUMMARIES_H
#define GPUMAT_CPU_NEURAL_SIMD_SUMMARIES_H

#include "ops/neural/simd/lines.h"

typedef BY_TYPE(double, long double) wider;

typedef struct summary {
    wider level;  /* the largest score */
    wider total;  /* of the weights, relative to its */
    wider sums[]; /* of the values times those */
} summary;

static int64_t summary_bytes(const gpumat_attention_descriptor *d, int64_t rows)
{
    return rows * cpu_round_up((2 + d->value_size) * (int64_t)sizeof(wider), 64);
}

static summary *summary_at(char *summaries, const gpumat_attention_descriptor *d, int64_t row)
{
    return (summary *)(summaries + summary_bytes(d, row));
}

static void merge(summary *into, const summary *other, int64_t size)
{
    const wider level = other->level > into->level ? other->level : into->level;
    const wider own = into->level < level ? exp((double)(into->level - level)) : 1;
    const wider added = other->level < level ? exp((double)(other->level - level)) : 1;
    into->level = level;
    into->total = into->total * own + other->total * added;
    for (int64_t i = 0; i < size; i++) into->sums[i] = into->sums[i] * own + other->sums[i] * added;
}

/* Rounding may have taken a mean past the largest real. */
static void write_means(cpu_line output, const summary *whole, int64_t size, real *spare)
{
    const wider inverse = whole->total == 0 ? 0 : 1 / whole->total;
    for (int64_t i = 0; i < size; i++) {
        const wider mean = whole->sums[i] * inverse, magnitude = mean < 0 ? -mean : mean;
        spare[i] =
            (real)(magnitude > REAL_MAX && magnitude < INFINITY ? (mean < 0 ? -REAL_MAX : REAL_MAX)
                                                                : mean);
    }
    write_line(output, spare, size);
}

static void join(const cpu_query_tile *tile, char *summaries, int64_t apart_bytes, int64_t parts)
{
    const gpumat_attention_descriptor *d = tile->descriptor;
    for (int64_t row = 0; row < tile->rows; row++) {
        summary *whole = summary_at(summaries, d, row);
        for (int64_t part = 1; part < parts; part++)
            merge(whole, summary_at(summaries + part * apart_bytes, d, row), d->value_size);
        write_means((cpu_line){tile->queries[row].output, d->output.dtype}, whole, d->value_size,
                    (real *)tile->room);
    }
}

#endif
