/* Going through the points of a gather or a scatter, which are those of routes/index.h. */
#ifndef GPUMAT_CPU_INDEX_POINTS_H
#define GPUMAT_CPU_INDEX_POINTS_H

#include "fault.h"

#include <gpumat/routes/index.h>

#define CPU_INLINED __attribute__((always_inline)) static inline

typedef struct cpu_indexing {
    gpumat_index_descriptor work;
    char *table, *values;
    const char *indices;
    cpu_fault_sink faults;
    bool gathers;
} cpu_indexing;

/* Those of points [begin, end) that name one of `width` positions from `first`. Points are counted
 * in row-major order, which is the order that a scatter must keep. */
typedef struct cpu_points {
    const cpu_indexing *indexing;
    int64_t begin, end, first, width;
} cpu_points;

/* `number` counts the table's items in row-major order. */
typedef void cpu_point_action(void *context, char *item, char *value, int64_t number);

CPU_INLINED int64_t cpu_index_at(const char *at, gpumat_dtype dtype)
{
    if (dtype == GPUMAT_I64) return *(const int64_t *)at;
    if (dtype == GPUMAT_I32) return *(const int32_t *)at;
    switch (dtype) {
    /* NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): these are numbers */
    case GPUMAT_I8: return *(const int8_t *)at;
    case GPUMAT_I16: return *(const int16_t *)at;
    case GPUMAT_U8: return *(const uint8_t *)at;
    case GPUMAT_U16: return *(const uint16_t *)at;
    case GPUMAT_U32: return *(const uint32_t *)at;
    default: return *(const int64_t *)at < 0 ? INT64_MAX : *(const int64_t *)at;
    }
}

/* Where a point is in each array, or the step from one to another. For the table and its numbers,
 * it is at position 0. */
typedef struct cpu_point_offsets {
    int64_t table, indices, values, number;
} cpu_point_offsets;

/* Rows of points that are evenly spaced. */
typedef struct cpu_point_grid {
    cpu_point_offsets corner, down, across;
    int64_t rows, columns;
} cpu_point_grid;

/* Takes as many of the first points as make a grid. */
cpu_point_grid cpu_points_take_grid(cpu_points *points);

/* An index that names no position is a fault, and a gather gets zeros for it. */
__attribute__((cold)) void cpu_indexing_refuse(const cpu_indexing *indexing, int64_t index,
                                               char *value);

CPU_INLINED void cpu_offsets_advance(cpu_point_offsets *at, cpu_point_offsets step)
{
    at->table += step.table, at->indices += step.indices;
    at->values += step.values, at->number += step.number;
}

CPU_INLINED void cpu_grid_visit(const cpu_points *points, const cpu_point_grid *grid, bool is_plain,
                                cpu_point_action *action, void *context)
{
    const cpu_indexing *all = points->indexing;
    const cpu_point_offsets down = grid->down,
                            across = is_plain ? (cpu_point_offsets){0, 8, grid->across.values, 0}
                                              : grid->across;
    const gpumat_dtype dtype = is_plain ? GPUMAT_I64 : all->work.index_dtype;
    const int64_t pitch = all->work.table.along_bytes, inner = is_plain ? 1 : all->work.inner;
    const uint64_t first = is_plain ? 0 : (uint64_t)points->first, width = (uint64_t)points->width;
    const int64_t columns = grid->columns;
    cpu_point_offsets row = {(intptr_t)all->table, (intptr_t)all->indices, (intptr_t)all->values,
                             0};
    cpu_offsets_advance(&row, grid->corner);
    for (int64_t rows = grid->rows; rows > 0; rows--, cpu_offsets_advance(&row, down)) {
        cpu_point_offsets at = row;
#pragma GCC unroll 2
        for (int64_t left = columns; left > 0; left--, cpu_offsets_advance(&at, across)) {
            int64_t position = cpu_index_at((const char *)at.indices, dtype);
            if (__builtin_expect((uint64_t)position - first >= width, 0)) {
                const int64_t index = position, length = all->work.table_length;
                if (index < 0) position += length;
                if ((uint64_t)position >= (uint64_t)length)
                    cpu_indexing_refuse(all, index, (char *)at.values);
                if ((uint64_t)position - first >= width) continue;
            }
            action(context, (char *)(at.table + position * pitch), (char *)at.values,
                   at.number + position * inner);
        }
    }
}

/* Given an action that can be inlined, this compiles to tight loops: one for any points, and one
 * for the commonest. */
CPU_INLINED void cpu_points_visit(cpu_points points, cpu_point_action *action, void *context)
{
    const gpumat_index_descriptor *work = &points.indexing->work;
    const bool is_plain = work->inner == 1 && points.first == 0 &&
                          work->index_dtype == GPUMAT_I64 && work->indices.along_bytes == 8;
    while (points.begin < points.end) {
        const cpu_point_grid grid = cpu_points_take_grid(&points);
        if (is_plain)
            cpu_grid_visit(&points, &grid, true, action, context);
        else
            cpu_grid_visit(&points, &grid, false, action, context);
    }
}

#endif
