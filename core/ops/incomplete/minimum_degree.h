/* An order of elimination that makes little fill. */
#ifndef GPUMAT_OPS_INCOMPLETE_MINIMUM_DEGREE_H
#define GPUMAT_OPS_INCOMPLETE_MINIMUM_DEGREE_H

#include "ops/incomplete/graph.h"

/* Lists the rows of a square matrix, which is CSR with i32 indices, in that order. */
gpumat_status minimum_degree_order(const char *operation, const host_sparse *a, graph_kind kind,
                                   int32_t *order);

#endif
