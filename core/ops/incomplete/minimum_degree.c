/* Approximate minimum degree, the method of Amestoy, Davis and Duff. Eliminating a vertex makes an
 * element of all that it was joined to, its reach, and that absorbs the vertex's own elements. So
 * the graph never grows. Vertices with the same list are merged, and leave together. */
#include "ops/incomplete/minimum_degree.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

/* Rows in their final order, linked through `following`. An element takes over the chains of those
 * that it absorbs, which gives a postorder, and so keeps rows that need each other together. */
typedef struct chain {
    int32_t first, last;
} chain;

/* For a vertex, and for the element of the same number. The columns have only the first two. */
typedef struct node {
    int32_t outside; /* the weight of an element's members beyond the reach */
    int32_t step;    /* at which that was found; or at which the vertex was last in the reach */
    chain rows;
    int32_t following;
    int32_t next, previous; /* of the same degree; within the reach, next of the same hash */
    uint32_t hash;
    int64_t comparison; /* the last in which this was on the first list */
} node;

typedef struct ordering {
    quotient_graph graph;
    node *nodes;
    int32_t *by_degree, *by_hash; /* the first vertex with each */
    int32_t least_degree, weight_left, step;
    int64_t comparison;
    int32_t *reach, reach_count;
    chain done;
} ordering;

static void move_rows(ordering *o, chain *from, chain *to)
{
    if (from->first == NONE) return;
    if (to->first == NONE)
        to->first = from->first;
    else
        o->nodes[to->last].following = from->first;
    to->last = from->last;
    from->first = NONE;
}

static void list_by_degree(ordering *o, int32_t i)
{
    const int32_t degree = o->graph.vertices[i].degree, first = o->by_degree[degree];
    o->nodes[i].next = first;
    o->nodes[i].previous = NONE;
    if (first != NONE) o->nodes[first].previous = i;
    o->by_degree[degree] = i;
    if (degree < o->least_degree) o->least_degree = degree;
}

static void unlist(ordering *o, int32_t i)
{
    const int32_t next = o->nodes[i].next, previous = o->nodes[i].previous;
    if (next != NONE) o->nodes[next].previous = previous;
    if (previous != NONE)
        o->nodes[previous].next = next;
    else
        o->by_degree[o->graph.vertices[i].degree] = next;
}

/* ---- One step ---- */

static void absorb(ordering *o, int32_t e, chain *rows)
{
    free(o->graph.elements[e].members);
    o->graph.elements[e] = (graph_element){0};
    move_rows(o, &o->nodes[e].rows, rows);
}

static void retire(ordering *o, int32_t i, chain *rows)
{
    o->weight_left -= o->graph.vertices[i].weight;
    o->graph.vertices[i].weight = 0;
    move_rows(o, &o->nodes[i].rows, rows);
}

static void extend_reach(ordering *o, const int32_t *list, int32_t count)
{
    for (int32_t k = 0; k < count; k++) {
        const int32_t i = list[k];
        if (o->graph.vertices[i].weight == 0 || o->nodes[i].step == o->step) continue;
        o->nodes[i].step = o->step;
        o->reach[o->reach_count++] = i;
        unlist(o, i);
    }
}

static void find_reach(ordering *o, int32_t pivot, chain *rows)
{
    const graph_vertex *vertex = &o->graph.vertices[pivot];
    o->nodes[pivot].step = ++o->step;
    o->reach_count = 0;
    extend_reach(o, vertex->list, vertex->neighbour_count);
    for (int32_t k = 0; k < vertex->element_count; k++) {
        const int32_t e = vertex->list[vertex->neighbour_count + k];
        extend_reach(o, o->graph.elements[e].members, o->graph.elements[e].member_count);
        absorb(o, e, rows);
    }
}

static void weigh_elements(ordering *o)
{
    for (int32_t at = 0; at < o->reach_count; at++) {
        const graph_vertex *vertex = &o->graph.vertices[o->reach[at]];
        for (int32_t k = 0; k < vertex->element_count; k++) {
            const int32_t e = vertex->list[vertex->neighbour_count + k];
            node *element = &o->nodes[e];
            if (element->step != o->step) element->outside = o->graph.elements[e].weight;
            element->step = o->step;
            element->outside -= vertex->weight;
        }
    }
}

/* Drops from a vertex's list all that lies within the reach, and gives the weight of the rest. */
static int64_t prune(ordering *o, int32_t i, chain *rows)
{
    graph_vertex *vertex = &o->graph.vertices[i];
    const int32_t *elements = vertex->list + vertex->neighbour_count;
    int64_t weight = 0;
    int32_t kept = 0;
    uint32_t hash = 0;
    for (int32_t k = 0; k < vertex->neighbour_count; k++) {
        const int32_t j = vertex->list[k];
        if (o->graph.vertices[j].weight == 0 || o->nodes[j].step == o->step) continue;
        weight += o->graph.vertices[j].weight;
        hash += (uint32_t)(vertex->list[kept++] = j);
    }
    vertex->neighbour_count = kept;
    for (int32_t k = 0; k < vertex->element_count; k++) {
        const int32_t e = elements[k];
        if (o->nodes[e].outside > 0) {
            weight += o->nodes[e].outside;
            hash += (uint32_t)(vertex->list[kept++] = e);
        } else if (o->graph.elements[e].members) {
            absorb(o, e, rows);
        }
    }
    vertex->element_count = kept - vertex->neighbour_count;
    o->nodes[i].hash = hash % (uint32_t)o->graph.order;
    return weight;
}

/* A vertex that is joined to nothing beyond the reach leaves with the pivot. Any other has lost the
 * pivot or one of its elements, so there is room on its list for the new one. */
static void update_lists(ordering *o, int32_t pivot, chain *earlier, chain *rows)
{
    for (int32_t at = 0; at < o->reach_count; at++) {
        const int32_t i = o->reach[at];
        graph_vertex *vertex = &o->graph.vertices[i];
        const int64_t weight = prune(o, i, earlier);
        if (weight == 0) {
            retire(o, i, rows);
            continue;
        }
        vertex->degree = (int32_t)min_i64(vertex->degree, weight);
        vertex->list[vertex->neighbour_count + vertex->element_count++] = pivot;
        o->nodes[i].next = o->by_hash[o->nodes[i].hash];
        o->by_hash[o->nodes[i].hash] = i;
    }
}

static bool has_marked_list(const ordering *o, const graph_vertex *vertex, int32_t length)
{
    if (vertex->weight == 0 || vertex->neighbour_count + vertex->element_count != length)
        return false;
    for (int32_t k = 0; k < length; k++)
        if (o->nodes[vertex->list[k]].comparison != o->comparison) return false;
    return true;
}

/* Merges into a vertex the later ones of its hash that have the same list. */
static void merge_twins(ordering *o, int32_t i)
{
    graph_vertex *vertex = &o->graph.vertices[i];
    if (vertex->weight == 0 || o->nodes[i].next == NONE) return;
    const int32_t length = vertex->neighbour_count + vertex->element_count;
    o->comparison++;
    for (int32_t k = 0; k < length; k++) o->nodes[vertex->list[k]].comparison = o->comparison;
    for (int32_t j = o->nodes[i].next; j != NONE; j = o->nodes[j].next) {
        graph_vertex *twin = &o->graph.vertices[j];
        if (!has_marked_list(o, twin, length)) continue;
        vertex->weight += twin->weight;
        twin->weight = 0;
        move_rows(o, &o->nodes[j].rows, &o->nodes[i].rows);
    }
}

static void merge_reach(ordering *o)
{
    for (int32_t at = 0; at < o->reach_count; at++) {
        int32_t *first = &o->by_hash[o->nodes[o->reach[at]].hash];
        for (; *first != NONE; *first = o->nodes[*first].next) merge_twins(o, *first);
    }
}

/* Makes an element of what is left of the reach, and gives its members their new degrees. */
static gpumat_status form_element(const char *operation, ordering *o, graph_element *element)
{
    for (int32_t at = 0; at < o->reach_count; at++) {
        const int32_t weight = o->graph.vertices[o->reach[at]].weight;
        element->weight += weight;
        if (weight > 0) o->reach[element->member_count++] = o->reach[at];
    }
    if (element->member_count == 0) return GPUMAT_OK;
    GPUMAT_TRY(
        sparse_allocate(operation, element->member_count, sizeof *o->reach, &element->members));
    for (int32_t at = 0; at < element->member_count; at++) {
        const int32_t i = element->members[at] = o->reach[at];
        graph_vertex *vertex = &o->graph.vertices[i];
        vertex->degree =
            (int32_t)min_i64(vertex->degree + element->weight, o->weight_left) - vertex->weight;
        list_by_degree(o, i);
    }
    return GPUMAT_OK;
}

static gpumat_status eliminate(const char *operation, ordering *o, int32_t pivot)
{
    chain earlier = {NONE, NONE}, rows = {NONE, NONE};
    unlist(o, pivot);
    find_reach(o, pivot, &earlier);
    retire(o, pivot, &rows);
    weigh_elements(o);
    update_lists(o, pivot, &earlier, &rows);
    merge_reach(o);

    graph_element *element = &o->graph.elements[pivot];
    GPUMAT_TRY(form_element(operation, o, element));
    move_rows(o, &rows, &earlier);
    move_rows(o, &earlier, element->members ? &o->nodes[pivot].rows : &o->done);
    return GPUMAT_OK;
}

/* ---- The whole ---- */

static gpumat_status find_order(const char *operation, ordering *o, int32_t *order)
{
    const int32_t n = o->graph.order;
    GPUMAT_TRY(sparse_allocate(operation, 2 * (int64_t)n, sizeof *o->nodes, &o->nodes));
    GPUMAT_TRY(sparse_allocate(operation, 2 * (int64_t)n, sizeof *o->by_degree, &o->by_degree));
    memset(o->by_degree, NONE, 2 * (size_t)n * sizeof *o->by_degree);
    o->by_hash = o->by_degree + n;
    o->reach = order;

    chain full_rows = {NONE, NONE};
    for (int32_t i = 0; i < n; i++) {
        o->nodes[i].rows = (chain){i, i};
        o->nodes[n + i].rows.first = NONE;
        o->weight_left += o->graph.vertices[i].weight;
        if (o->graph.vertices[i].weight > 0)
            list_by_degree(o, i);
        else
            move_rows(o, &o->nodes[i].rows, &full_rows);
    }
    while (o->weight_left > 0) {
        while (o->by_degree[o->least_degree] == NONE) o->least_degree++;
        GPUMAT_TRY(eliminate(operation, o, o->by_degree[o->least_degree]));
    }
    move_rows(o, &full_rows, &o->done);
    for (int32_t at = 0, i = o->done.first; at < n; i = o->nodes[i].following) order[at++] = i;
    return GPUMAT_OK;
}

gpumat_status minimum_degree_order(const char *operation, const host_sparse *a, graph_kind kind,
                                   int32_t *order)
{
    ordering o = {.done.first = NONE};
    gpumat_status status = quotient_graph_create(operation, a, kind, &o.graph);
    if (status == GPUMAT_OK) status = find_order(operation, &o, order);
    quotient_graph_free(&o.graph);
    free(o.nodes);
    free(o.by_degree);
    return status;
}
