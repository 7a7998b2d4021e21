/* The quotient graph of a matrix's rows: vertices that are joined by edges, and by belonging to
 * elements, each of which stands for a clique. */
#ifndef GPUMAT_OPS_INCOMPLETE_GRAPH_H
#define GPUMAT_OPS_INCOMPLETE_GRAPH_H

#include "ops/sparse/host.h"

typedef enum graph_kind {
    GPUMAT_GRAPH_OF_SUM,    /* a + a^T, whose fill is that of pivots on the diagonal */
    GPUMAT_GRAPH_OF_PRODUCT /* a a^T, whose fill bounds that of any pivots along the rows */
} graph_kind;

typedef struct graph_vertex {
    int32_t *list; /* its neighbours, then its elements */
    int32_t neighbour_count, element_count;
    int32_t weight; /* the rows that it stands for; 0 once it has left the graph */
    int32_t degree; /* a bound on the weight of all that it is joined to */
} graph_vertex;

typedef struct graph_element {
    int32_t *members; /* its own memory; NULL if there is no such element */
    int32_t member_count, weight;
} graph_element;

/* There are twice as many elements as vertices: one for eliminating each, and then the columns.
 * A row or a column that is nearly full is left out, and such a row has no weight. */
typedef struct quotient_graph {
    int32_t order;
    graph_vertex *vertices;
    graph_element *elements;
    int32_t *lists;
} quotient_graph;

/* For a square CSR matrix with i32 indices. Free the graph even on failure. */
gpumat_status quotient_graph_create(const char *operation, const host_sparse *a, graph_kind kind,
                                    quotient_graph *out_graph);
void quotient_graph_free(quotient_graph *graph);

#endif
