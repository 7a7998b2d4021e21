/* Our own LU, Cholesky, QR and triangular solves. */
#include "arithmetic.h"
#include "ops/linalg/blocked.h"
#include "ops/linalg/small.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <stdlib.h>

enum { SHARED_ELEMENTS = 256 * 256 }; /* a larger matrix gains from threads of its own */

/* ---- Small matrices ---- */

static void run_small_job(void *context)
{
    cpu_linalg_run_small(context);
}

static gpumat_status run_small(void *device, void *stream, void *state,
                               const gpumat_route_call *call, gpumat_error *error)
{
    (void)state;
    cpu_linalg_job job = cpu_linalg_bind(device, call);
    return cpu_stream_submit(stream, run_small_job, &job, sizeof job, error);
}

/* ---- Larger ones ---- */

/* Threads take whole matrices where there are enough to even out, or one is too small to share. */
typedef struct blocked_plan {
    cpu_device device; /* with the threads of one matrix */
    uint32_t batch_threads;
    cpu_solver_room room;
    int64_t matrix_workspace_bytes;
} blocked_plan;

typedef struct blocked_job {
    cpu_linalg_job job;
    const blocked_plan *plan;
} blocked_job;

static void run_matrices(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const blocked_job *blocked = context;
    const cpu_linalg_job *job = &blocked->job;
    char *workspace =
        job->workspace ? job->workspace + worker * blocked->plan->matrix_workspace_bytes : NULL;
    for (int64_t index = begin; index < end; index++) {
        const int32_t info =
            cpu_blocked_run(&blocked->plan->device, blocked->plan->room, job, index, workspace);
        if (job->step.op == GPUMAT_OP_LU || job->step.op == GPUMAT_OP_CHOLESKY)
            *(int32_t *)cpu_linalg_operand(job, GPUMAT_LINALG_INFO, index) = info;
    }
}

static void run_blocked_job(void *context)
{
    const blocked_job *blocked = context;
    cpu_parallel_for(blocked->plan->batch_threads, blocked->job.step.batch, 1, run_matrices,
                     context);
}

static gpumat_status run_blocked(void *device, void *stream, void *state,
                                 const gpumat_route_call *call, gpumat_error *error)
{
    blocked_job job = {cpu_linalg_bind(device, call), state};
    return cpu_stream_submit(stream, run_blocked_job, &job, sizeof job, error);
}

static void destroy(void *device, void *state)
{
    (void)device;
    free(state);
}

static gpumat_status plan_blocked(const cpu_device *device, const gpumat_linalg_descriptor *step,
                                  gpumat_route *route, gpumat_error *error)
{
    blocked_plan *plan = malloc(sizeof *plan);
    if (!plan) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for a solver's plan");
    const double elements = (double)step->m * (double)cpu_max(step->n, step->r);
    const bool splits_batch = step->batch > 1 && (step->batch >= 2 * (int64_t)device->threads ||
                                                  elements <= SHARED_ELEMENTS);
    *plan = (blocked_plan){.device = *device, .batch_threads = 1};
    if (splits_batch) {
        plan->batch_threads = (uint32_t)cpu_min(device->threads, step->batch);
        plan->device.threads = 1;
    }
    plan->room = cpu_blocked_room(&plan->device, step);
    plan->matrix_workspace_bytes =
        plan->room.shared_bytes + plan->device.threads * plan->room.worker_bytes;
    route->name = "simd, blocked";
    route->workspace_bytes = (uint64_t)plan->matrix_workspace_bytes * plan->batch_threads;
    route->state = plan;
    route->run = run_blocked;
    route->destroy = destroy;
    return GPUMAT_OK;
}

/* ---- Choosing ---- */

static bool is_small(const gpumat_linalg_descriptor *step)
{
    return step->is_piece || step->op == GPUMAT_OP_SWAP_ROWS ||
           cpu_max(step->m, step->n) <= GPUMAT_LINALG_SMALL;
}

static gpumat_status plan_step(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    const gpumat_linalg_descriptor *step = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *step))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the step has an option that is newer than this plugin");
    if (op == GPUMAT_OP_LU_SOLVE)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "cpu swaps rows, then solves with each triangle");
    if (!is_small(step)) return plan_blocked(device, step, route, error);
    route->name = "simd, small matrices";
    route->run = run_small;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_step, GPUMAT_OP_LU, GPUMAT_OP_LU_SOLVE, GPUMAT_OP_SWAP_ROWS,
             GPUMAT_OP_SMALL_SOLVE, GPUMAT_OP_CHOLESKY, GPUMAT_OP_TRIANGULAR_SOLVE, GPUMAT_OP_QR,
             GPUMAT_OP_QR_APPLY, GPUMAT_OP_QR_FORM)
