#ifndef GPUMAT_OPS_INCOMPLETE_LARGEST_H
#define GPUMAT_OPS_INCOMPLETE_LARGEST_H

#include <stdint.h>

/* Keeps so many of the sizes, fewer than all, and sets the rest to zero. Among equals the first are
 * kept. None is a NaN, and there is room for as many again after them. */
void clear_all_but_largest(double *sizes, int32_t count, int32_t kept);

#endif
