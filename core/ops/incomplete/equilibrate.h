/* Powers of two that bring a matrix's entries near 1, which makes their sizes comparable and keeps
 * its factors in range. The matrix is square CSR, with i32 indices. */
#ifndef GPUMAT_OPS_INCOMPLETE_EQUILIBRATE_H
#define GPUMAT_OPS_INCOMPLETE_EQUILIBRATE_H

#include "ops/sparse/host.h"

/* An entry is to be divided by 2 to the power of its row's exponent plus its column's. */
typedef struct equilibration {
    int32_t *rows, *columns;
} equilibration;

/* Both refuse an entry that they would use and that is not finite. This one refuses a row or a
 * column of zeros as GPUMAT_SINGULAR. */
gpumat_status equilibrate(const char *operation, const host_sparse *a,
                          const equilibration *exponents);

/* For the lower triangle. A diagonal entry that is not positive is GPUMAT_INDEFINITE. */
gpumat_status equilibrate_hermitian(const char *operation, const host_sparse *a,
                                    const equilibration *exponents);

/* Gives the latest failure its pivot, and passes its status on. */
gpumat_status failed_at_pivot(int64_t pivot, gpumat_status status);

#endif
