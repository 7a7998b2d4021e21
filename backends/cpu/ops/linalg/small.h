/* Steps that the inner kernels take whole, shared out by batch and by right-hand side. */
#ifndef GPUMAT_CPU_LINALG_SMALL_H
#define GPUMAT_CPU_LINALG_SMALL_H

#include "ops/linalg/job.h"

void cpu_linalg_run_small(const cpu_linalg_job *job);

#endif
