/* The inner kernels of softmax, normalisation, attention and rotary embedding. */
#ifndef GPUMAT_CPU_NEURAL_KERNELS_H
#define GPUMAT_CPU_NEURAL_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/rope.h>
#include <gpumat/routes/rowwise.h>

/* Adjacent elements. One that is absent has no type. */
typedef struct cpu_line {
    char *data;
    gpumat_dtype dtype;
} cpu_line;

/* Some rows of one plane. The output's and the input's lines are the first of them. */
typedef struct cpu_rows {
    const gpumat_rowwise_descriptor *descriptor;
    cpu_line output, input, weight, bias;
    int64_t first, count;
} cpu_rows;

/* Some positions of one sequence, in every head. The addresses are those of the first. */
typedef struct cpu_rope_rows {
    const gpumat_rope_descriptor *descriptor;
    char *output, *input, *frequencies;
    const int64_t *places;
    int64_t count;
} cpu_rope_rows;

/* ---- Attention ---- */

enum { CPU_TILE_QUERIES = 64 };

typedef struct cpu_span {
    int64_t begin, end;
} cpu_span;

typedef struct cpu_query {
    char *query, *output, *mask;
    cpu_span keys; /* that it sees, but for the mask */
} cpu_query;

/* A query is multiplied by narrowing / unit, so that no score can overflow, and a difference of its
 * scores by widening * unit. The unit is a power of two near its largest element, but so large that
 * a bias shrinks on its way to being a score. */
typedef struct cpu_scaling {
    double narrowing, widening, least_unit;
} cpu_scaling;

/* Queries that share a head of the cache. */
typedef struct cpu_query_tile {
    const gpumat_attention_descriptor *descriptor;
    cpu_scaling scaling;
    char *keys, *values;
    char *room; /* aligned for vectors */
    cpu_span by_any;
    int64_t rows;
    cpu_query queries[CPU_TILE_QUERIES];
} cpu_query_tile;

typedef struct cpu_neural_kernels {
    void (*rowwise)(const cpu_rows *rows);
    void (*rope)(const cpu_rope_rows *rows);

    /* For a tile of at most so many rows. Each is a multiple of 64. */
    int64_t (*room_bytes)(const gpumat_attention_descriptor *descriptor, int64_t rows);
    int64_t (*summary_bytes)(const gpumat_attention_descriptor *descriptor, int64_t rows);
    /* Meets a part of the keys, and leaves a summary of it; or with no summary, the output. */
    void (*attend)(const cpu_query_tile *tile, cpu_span part, char *summary);
    /* Makes the output from the parts' summaries, which it spoils. */
    void (*join)(const cpu_query_tile *tile, char *summaries, int64_t apart_bytes, int64_t parts);
} cpu_neural_kernels;

/* The first computes in f32, and also takes f16 and bf16. */
CPU_DECLARE_KERNELS(cpu_neural_kernels, cpu_neural_f32)
CPU_DECLARE_KERNELS(cpu_neural_kernels, cpu_neural_f64)

static inline const cpu_neural_kernels *cpu_neural(cpu_simd simd, gpumat_dtype dtype)
{
    return dtype == GPUMAT_F64 ? cpu_neural_f64(simd) : cpu_neural_f32(simd);
}

#endif
