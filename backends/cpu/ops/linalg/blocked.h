/* Steps of any size. A matrix is cut up until it suits the inner kernels, and nearly all the
 * arithmetic is in the products that join the parts. */
#ifndef GPUMAT_CPU_LINALG_BLOCKED_H
#define GPUMAT_CPU_LINALG_BLOCKED_H

#include "ops/linalg/job.h"
#include "ops/linalg/solver.h"

/* For one matrix of the step, on all of the device's threads. */
cpu_solver_room cpu_blocked_room(const cpu_device *device, const gpumat_linalg_descriptor *step);

/* Does one matrix of the job, and gives LAPACK's info. */
int32_t cpu_blocked_run(const cpu_device *device, cpu_solver_room room, const cpu_linalg_job *job,
                        int64_t index, char *workspace);

#endif
