/* Presents arrays of one shape and any layouts as runs of adjacent elements, a tile at a time.
 *
 * A tile is a box of any rank. Where it is one run of an array's memory, that is used as it lies.
 * Otherwise an input's tile is gathered into a buffer, and an output's is scattered from one. */
#ifndef GPUMAT_CPU_COPY_TILES_H
#define GPUMAT_CPU_COPY_TILES_H

#include "copy/kernels.h"
#include "device.h"
#include "thread.h"

enum {
    CPU_MAX_OPERANDS = 64,
    CPU_TILE_BYTES = 32 << 10 /* of all the operands together */
};

/* Element [0, 0 ...] lies `first` bytes into the data. With no data, it is an input whose elements
 * are those offsets themselves, as i64. */
typedef struct cpu_operand {
    char *data;
    int64_t first;
    int64_t item_bytes; /* 1, 2, 4, 8 or 16; 0 if it is to be passed over */
    int64_t stride_bytes[GPUMAT_MAX_RANK];
} cpu_operand;

/* The outputs come first, and the strides of the first are positive and fall towards the last axis.
 * An input is apart from an output, or is the very same elements. No extent is 0. */
typedef struct cpu_loop {
    const cpu_device *device;
    int32_t rank;
    int64_t extent[GPUMAT_MAX_RANK];
    uint32_t output_count, operand_count;
    const cpu_operand *operands;
} cpu_loop;

typedef struct cpu_tiles {
    const cpu_loop *loop;
    int64_t side[GPUMAT_MAX_RANK], steps[GPUMAT_MAX_RANK]; /* a tile's extents, and how many fit */
    int64_t items, count;                                  /* in a whole tile; of tiles */
    int64_t skew;      /* what the first tile of a row lacks, so that the next is aligned */
    int32_t fast_axis; /* along which one tile follows another */
    bool slides;       /* a tile is part of a row of each operand, and none is gathered */
    bool prefetches;   /* the first output */
    uint64_t buffered, streamed; /* a bit for each operand */
    int64_t loop_items, loop_bytes;
} cpu_tiles;

void cpu_tiles_cut(cpu_tiles *tiles, const cpu_loop *loop);

/* One thread's way through some of the tiles. */
typedef struct cpu_tile_cursor {
    char *runs[CPU_MAX_OPERANDS]; /* the current tile of each operand */

    const cpu_tiles *tiles;
    int64_t left, items; /* tiles to come; the elements of the current one */
    int64_t step[GPUMAT_MAX_RANK], extent[GPUMAT_MAX_RANK];
    char *corners[CPU_MAX_OPERANDS]; /* where that lies in each array */
    _Alignas(CPU_LINE_BYTES) char buffers[CPU_TILE_BYTES + CPU_MAX_OPERANDS * CPU_LINE_BYTES];
} cpu_tile_cursor;

void cpu_tiles_begin(cpu_tile_cursor *cursor, const cpu_tiles *tiles, int64_t begin, int64_t end);

/* Stores the outputs of the current tile, and fetches the inputs of the next. Returns the count of
 * its elements; call it until that is 0. */
int64_t cpu_tiles_next(cpu_tile_cursor *cursor);

/* In place of that, for a loop that only copies its one input. */
void cpu_tiles_copy(cpu_tile_cursor *cursor);

#endif
