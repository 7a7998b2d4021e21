/* The parts of reductions and scans that go one element at a time, in any working type. */
#ifndef GPUMAT_CPU_REDUCE_SCALAR_H
#define GPUMAT_CPU_REDUCE_SCALAR_H

#include "ops/reduce/kernels.h"

/* For min and max of complex numbers. */
extern const cpu_reduce_kernels cpu_reduce_complex_order;

/* Divides results and takes their roots, as the method asks. */
void cpu_reduce_finish(char *results, int64_t count, const gpumat_fold_method *method);

/* An inclusive scan, which may be in place. `carry` comes before the first element, or is NULL. */
void cpu_scan_line(char *out, const char *in, int64_t count, const char *carry,
                   const gpumat_fold_method *method);

#endif
