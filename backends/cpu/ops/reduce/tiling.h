/* What reductions and scans share. They see lines, one for each position of the kept axes, and work
 * on tiles: a stretch of the last reduced axis, of several neighbouring lines. */
#ifndef GPUMAT_CPU_REDUCE_TILING_H
#define GPUMAT_CPU_REDUCE_TILING_H

#include "device.h"
#include "ops/reduce/kernels.h"
#include "stream.h"

enum { CPU_TILE_ITEMS = 4096, CPU_WIDEST_ITEM_BYTES = 16 };

/* Its axes are the descriptor's. One that is missing is -1, and has a single row or column. */
typedef struct cpu_tile {
    int64_t at[GPUMAT_MAX_RANK]; /* the coordinates of the first element */
    int32_t row_axis, column_axis;
    int64_t rows, columns;
} cpu_tile;

/* Writes the elements of a tile, at most CPU_TILE_ITEMS of them, row after row in the working type.
 * Threads call it at once, each with its own worker index, below the device's thread count. */
typedef void cpu_tile_source(void *context, const cpu_tile *tile, char *out, uint32_t worker);

typedef struct cpu_reduce_job {
    const cpu_device *device;
    gpumat_fold_descriptor descriptor;
    char *operands[3], *workspace;
    cpu_tile_source *source; /* if not NULL, it takes the place of the input's memory */
    void *context;
} cpu_reduce_job;

/* How a job is cut up. A band is the lines that share their tiles. */
typedef struct cpu_tiling {
    const cpu_reduce_job *job;
    const gpumat_fold_method *method;
    gpumat_fold_method joining; /* the same with plain terms, for partial results */
    const cpu_reduce_kernels *kernels, *term_kernels;
    gpumat_dtype term_dtype; /* that inputs are read as; narrower only in a sum of integers */
    int64_t item_bytes, term_bytes; /* of the working type, and of that one */
    int32_t line_axis, run_axis;
    bool is_along; /* a tile's rows are the lines; otherwise its columns are */
    int64_t lines, length, width, depth; /* the extents of those two axes, and a tile's share */
    int64_t wrap; /* so many short rows, which follow one another in memory, are read as one */
    int64_t bands, tiles; /* in all, and of each band */
    int64_t buffer_bytes; /* enough for a tile of any type */
    uint32_t threads;
} cpu_tiling;

/* Needs only the job's device, descriptor and source. */
cpu_tiling cpu_tiling_plan(const cpu_reduce_job *job, gpumat_op op);

cpu_tile cpu_tiling_tile(const cpu_tiling *plan, int64_t band, int64_t position);

/* The steps, in elements, to a tile's first element and between its rows and its columns. */
typedef struct cpu_tile_steps {
    int64_t first, row, column;
} cpu_tile_steps;
cpu_tile_steps cpu_tiling_steps(const cpu_tiling *plan, int operand, const cpu_tile *tile);

/* Whether an operand's tiles can be worked on where they lie. */
bool cpu_tiling_is_direct(const cpu_tiling *plan, int operand);

/* A tile of an input in the type of the terms: where it lies, or else in `buffer`. Here and below,
 * `spare` is another buffer. */
cpu_block cpu_tiling_load(const cpu_tiling *plan, int operand, const cpu_tile *tile, char *buffer,
                          char *spare);

/* A worker's three buffers. */
typedef struct cpu_tile_buffers {
    uint32_t worker;
    char *input, *other, *spare;
} cpu_tile_buffers;

/* A tile of the input, or of its source, and one of the other input. For a term that has no y, the
 * second is the first again. */
void cpu_tiling_load_inputs(const cpu_tiling *plan, const cpu_tile_buffers *buffers,
                            const cpu_tile *tile, cpu_block *out_x, cpu_block *out_y);

/* Casts rows that follow one another into a tile of the output. */
void cpu_tiling_store(const cpu_tiling *plan, const cpu_tile *tile, const char *values,
                      gpumat_dtype dtype, char *spare);

/* Joins each of `a` with the same of `b`. The output may be either. */
void cpu_tiling_join(const cpu_tiling *plan, char *out, const char *a, const char *b,
                     int64_t count);

/* Declines what this plugin does not know. */
gpumat_status cpu_reduce_check(const gpumat_fold_descriptor *descriptor, gpumat_error *error);

/* A route whose work is given a cpu_reduce_job. */
typedef struct cpu_fold_route {
    uint64_t (*workspace_bytes)(const cpu_reduce_job *job);
    cpu_work *work;
} cpu_fold_route;

/* The planner of such a route. */
gpumat_status cpu_fold_plan(const cpu_fold_route *fold, const cpu_device *device,
                            const gpumat_fold_descriptor *descriptor, gpumat_route *route,
                            gpumat_error *error);

#endif
