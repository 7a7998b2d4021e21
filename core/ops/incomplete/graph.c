#include "ops/incomplete/graph.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>

/* A longer list would be gone through at every step, and is joined to nearly everything anyway. */
static int32_t longest_list(int32_t order)
{
    return 16 + (int32_t)(10 * sqrt(order));
}

static void remove_repeats(quotient_graph *graph, int32_t *last_seen_by)
{
    for (int32_t i = 0; i < graph->order; i++) {
        graph_vertex *vertex = &graph->vertices[i];
        last_seen_by[i] = i + 1;
        for (int32_t k = 0; k < vertex->neighbour_count; k++) {
            const int32_t j = vertex->list[k];
            if (last_seen_by[j] != i + 1) vertex->list[vertex->degree++] = j;
            last_seen_by[j] = i + 1;
        }
        vertex->neighbour_count = vertex->degree;
        vertex->weight = vertex->degree <= longest_list(graph->order);
    }
}

static void join_by_edges(quotient_graph *graph, const host_sparse *a, int32_t *column_lengths)
{
    const int32_t *offsets = a->outer, *columns = a->inner;
    graph_vertex *vertices = graph->vertices;
    int32_t *room = graph->lists;
    for (int32_t i = 0; i < graph->order; i++) {
        vertices[i].list = room;
        room += offsets[i + 1] - offsets[i] + column_lengths[i];
        column_lengths[i] = 0;
    }
    for (int32_t i = 0; i < graph->order; i++)
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++) {
            graph_vertex *other = &vertices[columns[k]];
            vertices[i].list[vertices[i].neighbour_count++] = columns[k];
            other->list[other->neighbour_count++] = i;
        }
    remove_repeats(graph, column_lengths);
}

static gpumat_status join_by_columns(const char *operation, quotient_graph *graph,
                                     const host_sparse *a, const int32_t *column_lengths)
{
    const int32_t *offsets = a->outer, *columns = a->inner;
    const int32_t order = graph->order, longest = longest_list(order);
    for (int32_t j = 0; j < order; j++)
        if (column_lengths[j] <= longest)
            GPUMAT_TRY(sparse_allocate(operation, column_lengths[j], sizeof(int32_t),
                                       &graph->elements[order + j].members));

    for (int32_t i = 0; i < order; i++) {
        graph_vertex *vertex = &graph->vertices[i];
        vertex->list = graph->lists + offsets[i];
        vertex->weight = offsets[i + 1] - offsets[i] <= longest;
        for (int32_t k = offsets[i]; vertex->weight > 0 && k < offsets[i + 1]; k++) {
            graph_element *element = &graph->elements[order + columns[k]];
            if (!element->members) continue;
            element->members[element->member_count++] = i;
            element->weight++;
            vertex->list[vertex->element_count++] = order + columns[k];
            vertex->degree =
                (int32_t)min_i64(vertex->degree + column_lengths[columns[k]] - 1, order - 1);
        }
    }
    return GPUMAT_OK;
}

gpumat_status quotient_graph_create(const char *operation, const host_sparse *a, graph_kind kind,
                                    quotient_graph *out_graph)
{
    const int64_t order = a->layout.rows, count = a->layout.count;
    quotient_graph *graph = out_graph;
    *graph = (quotient_graph){.order = (int32_t)order};
    GPUMAT_TRY(sparse_allocate(operation, order, sizeof *graph->vertices, &graph->vertices));
    GPUMAT_TRY(sparse_allocate(operation, 2 * order, sizeof *graph->elements, &graph->elements));
    GPUMAT_TRY(sparse_allocate(operation, 2 * count, sizeof *graph->lists, &graph->lists));

    int32_t *column_lengths;
    GPUMAT_TRY(sparse_allocate(operation, order, sizeof *column_lengths, &column_lengths));
    for (int64_t k = 0; k < count; k++) column_lengths[((const int32_t *)a->inner)[k]]++;
    gpumat_status status = GPUMAT_OK;
    if (kind == GPUMAT_GRAPH_OF_SUM)
        join_by_edges(graph, a, column_lengths);
    else
        status = join_by_columns(operation, graph, a, column_lengths);
    free(column_lengths);
    return status;
}

void quotient_graph_free(quotient_graph *graph)
{
    for (int32_t e = 0; graph->elements && e < 2 * graph->order; e++)
        free(graph->elements[e].members);
    free(graph->vertices);
    free(graph->elements);
    free(graph->lists);
}
