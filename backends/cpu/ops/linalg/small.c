#include "ops/linalg/small.h"

#include "arithmetic.h"
#include "pool.h"

enum { TASK_COLUMNS = 64 }; /* of b */

typedef struct small_job {
    const gpumat_linalg_descriptor *step;
    const cpu_linalg_kernels *kernels;
    cpu_batch operands[GPUMAT_LINALG_OPERAND_COUNT];
    int64_t tasks_across; /* each matrix */
} small_job;

static inline cpu_batch batch_from(const small_job *job, gpumat_linalg_operand operand,
                                   int64_t index)
{
    cpu_batch batch = job->operands[operand];
    batch.first.data += index * batch.apart_bytes;
    return batch;
}

static inline cpu_matrix matrix_at(const small_job *job, gpumat_linalg_operand operand,
                                   int64_t index)
{
    return batch_from(job, operand, index).first;
}

static inline int32_t *integers_at(const small_job *job, gpumat_linalg_operand operand,
                                   int64_t index)
{
    return (int32_t *)matrix_at(job, operand, index).data;
}

static inline void note_info(const small_job *job, int64_t index, int32_t own)
{
    int32_t *info = integers_at(job, GPUMAT_LINALG_INFO, index);
    if (job->step->origin == 0 || *info == 0)
        *info = own > 0 ? (int32_t)job->step->origin + own : own;
}

/* ---- One matrix at a time ---- */

static void run_task(const small_job *job, int64_t index, int64_t column)
{
    const gpumat_linalg_descriptor *step = job->step;
    const cpu_linalg_kernels *kernels = job->kernels;
    const int64_t columns = cpu_min(TASK_COLUMNS, step->r - column);
    const cpu_matrix a = matrix_at(job, GPUMAT_LINALG_A, index);
    const cpu_matrix b = cpu_matrix_from(matrix_at(job, GPUMAT_LINALG_B, index), 0, column);
    int32_t *pivots = integers_at(job, GPUMAT_LINALG_PIVOTS, index);
    void *taus = matrix_at(job, GPUMAT_LINALG_VALUES, index).data;
    const int32_t first_row = (int32_t)step->origin + 1;
    switch (step->op) {
    case GPUMAT_OP_SWAP_ROWS: kernels->swap_rows(b, columns, pivots, step->n, first_row); break;
    case GPUMAT_OP_TRIANGULAR_SOLVE:
        kernels->substitute(&(cpu_triangle){a, step->n, step->is_upper, step->has_unit_diagonal,
                                            step->is_conjugated},
                            b, columns);
        break;
    case GPUMAT_OP_CHOLESKY: note_info(job, index, kernels->cholesky(a, step->n)); break;
    case GPUMAT_OP_QR: kernels->qr(a, step->m, step->n, taus); break;
    case GPUMAT_OP_QR_FORM: kernels->qr_form(b, step->m, step->r, step->n, taus); break;
    case GPUMAT_OP_QR_APPLY:
        kernels->qr_apply(a, step->m, step->n, taus, step->is_adjoint, b, columns);
        break;
    case GPUMAT_OP_LU:
        note_info(job, index, kernels->lu(a, step->m, step->n, pivots, first_row));
        break;
    default:
        note_info(job, index,
                  kernels->solve(a, step->n, matrix_at(job, GPUMAT_LINALG_C, index), b, step->r));
        break;
    }
}

static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const small_job *job = context;
    int64_t index = begin / job->tasks_across, across = begin % job->tasks_across;
    for (int64_t task = begin; task < end; task++) {
        run_task(job, index, across * TASK_COLUMNS);
        if (++across == job->tasks_across) index++, across = 0;
    }
}

/* ---- With the batch across the vector ---- */

static bool suits_lanes(const small_job *job)
{
    const gpumat_linalg_descriptor *step = job->step;
    const bool has_kernel = step->op == GPUMAT_OP_LU || step->op == GPUMAT_OP_CHOLESKY ||
                            step->op == GPUMAT_OP_SMALL_SOLVE;
    return has_kernel && step->origin == 0 && step->m == step->n &&
           cpu_max(step->n, step->r) <= job->kernels->tiny_side;
}

static bool try_lanes(const small_job *job, int64_t first, int64_t count)
{
    const cpu_batch a = batch_from(job, GPUMAT_LINALG_A, first);
    const cpu_batch x = batch_from(job, GPUMAT_LINALG_B, first);
    const cpu_batch b = batch_from(job, GPUMAT_LINALG_C, first);
    switch (job->step->op) {
    case GPUMAT_OP_CHOLESKY: return job->kernels->cholesky_in_lanes(&a, count);
    case GPUMAT_OP_SMALL_SOLVE: return job->kernels->solve_in_lanes(&a, &b, &x, count);
    default:
        return job->kernels->lu_in_lanes(&a, integers_at(job, GPUMAT_LINALG_PIVOTS, first),
                                         job->step->operands[GPUMAT_LINALG_PIVOTS].batch_elems,
                                         count);
    }
}

static void run_in_lanes(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    enum { NEAR_SIDE = 6 }; /* up to which several vectors of them stay in the level-1 cache */
    const small_job *job = context;
    const int64_t lanes = job->kernels->lanes;
    const int64_t most = job->step->n <= NEAR_SIDE ? job->kernels->lanes_at_once : lanes;
    for (int64_t count; end - begin >= lanes; begin += count) {
        count = end - begin >= most ? most : lanes;
        if (try_lanes(job, begin, count))
            for (int64_t index = begin; index < begin + count; index++) note_info(job, index, 0);
        else
            run_tasks(context, begin, begin + count, worker);
    }
    run_tasks(context, begin, end, worker);
}

void cpu_linalg_run_small(const cpu_linalg_job *job)
{
    const gpumat_linalg_descriptor *step = &job->step;
    const bool splits = step->op == GPUMAT_OP_SWAP_ROWS || step->op == GPUMAT_OP_TRIANGULAR_SOLVE ||
                        step->op == GPUMAT_OP_QR_APPLY;
    small_job own = {step, cpu_linalg_kernels_for(job->device->simd, step->dtype),
                     .tasks_across = splits ? cpu_divide_up(step->r, TASK_COLUMNS) : 1};
    for (gpumat_linalg_operand i = GPUMAT_LINALG_A; i < GPUMAT_LINALG_OPERAND_COUNT; i++)
        own.operands[i] = (cpu_batch){.first = {job->operands[i], cpu_linalg_strides(step, i)},
                                      .apart_bytes = step_offset_bytes(step, i, 1),
                                      .rows = step->m,
                                      .columns = i == GPUMAT_LINALG_A ? step->n : step->r,
                                      .dtype = step->dtype};

    const int64_t count = step->batch * own.tasks_across;
    const double elements =
        (double)step->batch * (double)step->n * (double)cpu_max(step->r, step->m);
    const uint32_t threads = cpu_threads_for(job->device->threads, 2 * elements);
    const int64_t chunk = cpu_divide_up(count, 16 * (int64_t)threads);
    if (suits_lanes(&own))
        cpu_parallel_for(threads, count, cpu_round_up(chunk, own.kernels->lanes_at_once),
                         run_in_lanes, &own);
    else
        cpu_parallel_for(threads, count, chunk, run_tasks, &own);
}
