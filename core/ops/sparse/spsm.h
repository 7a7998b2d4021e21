#ifndef GPUMAT_OPS_SPARSE_SPSM_H
#define GPUMAT_OPS_SPARSE_SPSM_H

#include "array/array.h"

#include <gpumat/sparse_blas.h>

/* gpumat_spsm_run in place, for a caller that has the right layout and judges the result itself. */
gpumat_status spsm_run_unchecked(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *x);

#endif
