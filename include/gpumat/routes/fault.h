/* How a route reports a bad index, which the stream's next sync turns into GPUMAT_OUT_OF_RANGE.
 * Where a descriptor has a `fault_subject`, one of the operands is the stream's record.
 *
 * A record of rank 0 reports a solver's breakdown instead. Its `index` then holds the status
 * (GPUMAT_SINGULAR, GPUMAT_INDEFINITE or GPUMAT_NOT_CONVERGED), the pivot, and the matrix's place
 * in its batch, which is -1 if there is no batch; and then a gpumat_fault_cause.
 *
 * One of rank GPUMAT_FAULT_BAD_LENGTH reports a sequence that does not fit attention's cache. Its
 * `index` holds the sequence, its length and the count of new positions, and its `extent` the
 * capacity. One of rank GPUMAT_FAULT_BAD_COUNT holds the sequence and its count of queries, and as
 * its `extent` how many there are room for. */
#ifndef GPUMAT_ROUTES_FAULT_H
#define GPUMAT_ROUTES_FAULT_H

#include "route.h"

enum { GPUMAT_FAULT_SPARE_BYTES = 1024, GPUMAT_FAULT_BAD_LENGTH = -2, GPUMAT_FAULT_BAD_COUNT = -3 };

/* Says more of a breakdown than its status does. */
typedef enum gpumat_fault_cause {
    GPUMAT_CAUSE_USUAL = 0,
    GPUMAT_CAUSE_NOT_FINITE = 1,
    GPUMAT_CAUSE_DEPENDENT_COLUMN = 2,
    GPUMAT_CAUSE_DEPENDENT_ROW = 3,
    /* With GPUMAT_OUT_OF_RANGE: the pivot is a triplet, and `extent` holds its row and column. */
    GPUMAT_CAUSE_NOT_STORED = 4
} gpumat_fault_cause;

/* In device memory. Whichever lane changes `claimed` from 0, atomically, fills in the rest. */
typedef struct gpumat_fault_record {
    int32_t claimed;
    int32_t subject; /* the core's number for what was indexed */
    int32_t rank;
    int32_t line; /* of the kernel's source; 0 if unknown */
    int64_t index[GPUMAT_MAX_RANK];
    int64_t extent[GPUMAT_MAX_RANK];
    /* Where a suppressed access lands: that of a read-only view, and that of a writable one. */
    unsigned char zeros[GPUMAT_FAULT_SPARE_BYTES], sink[GPUMAT_FAULT_SPARE_BYTES];
} gpumat_fault_record;

#endif
