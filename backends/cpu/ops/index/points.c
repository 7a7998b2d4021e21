#include "ops/index/points.h"

#include "arithmetic.h"

#include <string.h>

static int64_t offset_in(gpumat_index_strides strides, int64_t outer, int64_t along, int64_t inner)
{
    return outer * strides.outer_bytes + along * strides.along_bytes + inner * strides.inner_bytes;
}

static cpu_point_offsets offsets_of(const gpumat_index_descriptor *work, int64_t outer,
                                    int64_t along, int64_t inner)
{
    return (cpu_point_offsets){offset_in(work->table, outer, 0, inner),
                               offset_in(work->indices, outer, along, inner),
                               offset_in(work->values, outer, along, inner),
                               outer * work->table_length * work->inner + inner};
}

/* A grid's rows run along the inner axis, if there is one. */
cpu_point_grid cpu_points_take_grid(cpu_points *points)
{
    const gpumat_index_descriptor *work = &points->indexing->work;
    const int64_t begin = points->begin, left = points->end - begin;
    const int64_t outer = begin / work->inner / work->length;
    const int64_t along = begin / work->inner % work->length, inner = begin % work->inner;
    const bool has_inner = work->inner > 1;
    const int64_t width = has_inner ? work->inner : work->length,
                  column = has_inner ? inner : along;
    cpu_point_grid grid = {.corner = offsets_of(work, outer, along, inner),
                           .down = offsets_of(work, !has_inner, has_inner, 0),
                           .across = offsets_of(work, 0, !has_inner, has_inner),
                           .rows = 1,
                           .columns = cpu_min(left, width - column)};
    if (grid.columns == width)
        grid.rows = cpu_min(left / width, has_inner ? work->length - along : work->outer - outer);
    points->begin += grid.rows * grid.columns;
    return grid;
}

void cpu_indexing_refuse(const cpu_indexing *indexing, int64_t index, char *value)
{
    cpu_report_index(indexing->faults, index, indexing->work.table_length);
    if (indexing->gathers) memset(value, 0, (size_t)indexing->work.item_bytes);
}
