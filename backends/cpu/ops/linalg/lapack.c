/* Eigenvalues and singular values through LAPACK. */
#include "ops/linalg/job.h"

#include "arithmetic.h"
#include "blas.h"
#include "ops/linalg/lapack_library.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"
#include "thread.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

/* The arguments for one matrix. With an lwork of -1, a routine only stores the lwork it wants. */
typedef struct arguments {
    const gpumat_linalg_descriptor *step;
    const lapack_routines *routines;
    int m, n, r, lda, ldb, ldc;
    char *a, *b, *c, *values;
    void *work, *rwork;
    int *iwork;
    int lwork, lrwork, liwork;
} arguments;

static double real_at(const gpumat_linalg_descriptor *step, const char *data, int64_t index)
{
    return step_real_bytes(step) == 4 ? ((const float *)data)[index]
                                      : ((const double *)data)[index];
}

/* ---- The routines. Each gives its info. ---- */

static int eigh(const arguments *x)
{
    const char *job = x->r > 0 ? "V" : "N";
    int info = 0;
    if (step_is_complex(x->step))
        x->routines->heevd(job, "L", &x->n, x->a, &x->lda, x->values, x->work, &x->lwork, x->rwork,
                           &x->lrwork, x->iwork, &x->liwork, &info, 1, 1);
    else
        x->routines->syevd(job, "L", &x->n, x->a, &x->lda, x->values, x->work, &x->lwork, x->iwork,
                           &x->liwork, &info, 1, 1);
    return info;
}

static int svd(const arguments *x)
{
    const char *job = x->r == 0 ? "N" : x->r == x->n ? "S" : "A";
    int info = 0;
    if (step_is_complex(x->step))
        x->routines->complex_gesdd(job, &x->m, &x->n, x->a, &x->lda, x->values, x->b, &x->ldb, x->c,
                                   &x->ldc, x->work, &x->lwork, x->rwork, x->iwork, &info, 1);
    else
        x->routines->gesdd(job, &x->m, &x->n, x->a, &x->lda, x->values, x->b, &x->ldb, x->c,
                           &x->ldc, x->work, &x->lwork, x->iwork, &info, 1);
    return info;
}

static int call(const arguments *x)
{
    return x->step->op == GPUMAT_OP_EIGH ? eigh(x) : svd(x);
}

/* ---- Workspace ---- */

/* Bounds what any routine counts in an int, of any of its three workspaces. */
static double workspace_bound(const gpumat_linalg_descriptor *step)
{
    const double m = (double)step->m, n = (double)step->n, r = (double)step->r;
    const double blocks = 128 * (n + r + (step->op == GPUMAT_OP_SVD ? m : 0));
    if (step->r == 0) return blocks;
    return blocks + (step->op == GPUMAT_OP_EIGH ? 2 * n * n : fmax(5 * n * n, 2 * (m + n) * n));
}

/* The sizes that LAPACK's documents give. Only lwork is asked for. */
static void size_extras(arguments *x)
{
    const int64_t m = x->m, n = x->n;
    if (x->step->op == GPUMAT_OP_EIGH) {
        x->liwork = 3 + 5 * x->n;
        x->lrwork = (int)(x->r > 0 ? 1 + 5 * n + 2 * n * n : n);
    } else {
        x->liwork = 8 * x->n;
        x->lrwork = (int)(x->r > 0 ? n * cpu_max(5 * n + 7, 2 * (m + n) + 1) : 7 * n);
    }
    if (!step_is_complex(x->step)) x->lrwork = 0;
}

static arguments describe(const gpumat_linalg_descriptor *step)
{
    arguments x = {.step = step,
                   .routines = &lapack[step_type(step)],
                   .m = (int)step->m,
                   .n = (int)step->n,
                   .r = (int)step->r,
                   .lda = step_leading(step, GPUMAT_LINALG_A),
                   .ldb = step_leading(step, GPUMAT_LINALG_B),
                   .ldc = step_leading(step, GPUMAT_LINALG_C)};
    size_extras(&x);

    alignas(double) char answer[2 * sizeof(double)] = {0}, unused[sizeof answer] = {0};
    int unused_int = 0;
    arguments query = x;
    query.a = query.b = query.c = query.values = query.rwork = unused;
    query.iwork = &unused_int;
    query.work = answer;
    query.lwork = -1;
    (void)call(&query);
    /* The answer is a real, which single precision may have rounded down. */
    x.lwork = (int)fmin(real_at(step, answer, 0) * (1 + 1e-6) + 1, INT32_MAX);
    return x;
}

static int64_t work_bytes(const arguments *x)
{
    return x->lwork * dtype_bytes(x->step->dtype);
}

static int64_t rwork_bytes(const arguments *x)
{
    return x->lrwork * step_real_bytes(x->step);
}

/* OpenBLAS's complex gemv reads one step past the end of its vector. A complex SVD gives it rows of
 * a, of V^H and of its work, where a step is a whole column. So that works on copies, which lie in
 * the workspace before the work, with a spare column after all. */
static bool works_on_copies(const gpumat_linalg_descriptor *step)
{
    return step->op == GPUMAT_OP_SVD && step_is_complex(step);
}

static int64_t copies_bytes(const arguments *x)
{
    return works_on_copies(x->step) ? ((int64_t)x->m + x->n) * x->n * dtype_bytes(x->step->dtype)
                                    : 0;
}

static int64_t spare_bytes(const arguments *x)
{
    return works_on_copies(x->step) ? x->m * dtype_bytes(x->step->dtype) : 0;
}

static int svd_of_copies(const arguments *x, char *copies)
{
    const int64_t item = dtype_bytes(x->step->dtype);
    arguments inner = *x;
    inner.a = copies, inner.lda = x->m;
    inner.c = copies + item * x->m * x->n, inner.ldc = x->n;
    for (int64_t j = 0; j < x->n; j++)
        memcpy(inner.a + j * x->m * item, x->a + j * x->lda * item, (size_t)(x->m * item));
    const int info = svd(&inner);
    for (int64_t j = 0; j < x->n && x->r > 0; j++)
        memcpy(x->c + j * x->ldc * item, inner.c + j * x->n * item, (size_t)(x->n * item));
    return info;
}

/* ---- The route ---- */

/* Given a NaN or an infinity, the iterations may print, stop the process, or never end. */
static bool is_finite(const arguments *x)
{
    const int64_t parts = step_is_complex(x->step) ? 2 : 1;
    for (int64_t j = 0; j < x->n; j++)
        for (int64_t i = x->step->op == GPUMAT_OP_EIGH ? j * parts : 0; i < x->m * parts; i++)
            if (!isfinite(real_at(x->step, x->a, j * x->lda * parts + i))) return false;
    return true;
}

static int64_t workspace_bytes(const arguments *x)
{
    return cpu_round_up(copies_bytes(x) + work_bytes(x) + rwork_bytes(x) + 4 * (int64_t)x->liwork +
                            spare_bytes(x),
                        CPU_LINE_BYTES);
}

/* Some matrices of the batch, and a workspace for them. */
typedef struct part {
    const cpu_linalg_job *job;
    int64_t begin, end;
    uint32_t worker;
} part;

static void run_part(void *context)
{
    const part *own = context;
    const cpu_linalg_job *job = own->job;
    const gpumat_linalg_descriptor *step = &job->step;
    arguments x = describe(step);
    char *copies = job->workspace + own->worker * workspace_bytes(&x);
    char *work = copies + copies_bytes(&x);
    x.work = work;
    x.rwork = work + work_bytes(&x);
    x.iwork = (int *)(work + work_bytes(&x) + rwork_bytes(&x));
    for (int64_t i = own->begin; i < own->end; i++) {
        x.a = cpu_linalg_operand(job, GPUMAT_LINALG_A, i);
        x.b = cpu_linalg_operand(job, GPUMAT_LINALG_B, i);
        x.c = cpu_linalg_operand(job, GPUMAT_LINALG_C, i);
        x.values = cpu_linalg_operand(job, GPUMAT_LINALG_VALUES, i);
        *(int32_t *)cpu_linalg_operand(job, GPUMAT_LINALG_INFO, i) = !is_finite(&x) ? 1
                                                                     : works_on_copies(step)
                                                                         ? svd_of_copies(&x, copies)
                                                                         : call(&x);
    }
}

static double flops_of(const gpumat_linalg_descriptor *step)
{
    return 2 * (double)step->m * (double)step->n * (double)cpu_max(step->n, step->r);
}

static void run_matrices(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const cpu_linalg_job *job = context;
    cpu_blas_run(job->device, flops_of(&job->step), run_part, &(part){job, begin, end, worker});
}

/* The pool shares out a batch of matrices that are too small for the library's own threads. */
static uint32_t batch_threads(const cpu_device *device, const gpumat_linalg_descriptor *step)
{
    const double work_ns = (double)step->batch * (500 + flops_of(step));
    const uint32_t callers = cpu_blas_callers(device, flops_of(step));
    return (uint32_t)cpu_min(step->batch, cpu_threads_for(callers, work_ns / 8));
}

static void run_job(void *context)
{
    const cpu_linalg_job *job = context;
    const uint32_t threads = batch_threads(job->device, &job->step);
    cpu_parallel_for(threads, job->step.batch, cpu_divide_up(job->step.batch, 4 * (int64_t)threads),
                     run_matrices, context);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    cpu_linalg_job job = cpu_linalg_bind(device, call);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static const char *objection_to(const gpumat_linalg_descriptor *step)
{
    if (!gpumat_descriptor_is_known(step, sizeof *step))
        return "the step has an option that is newer than this plugin";
    if (step->is_piece) return "LAPACK takes only whole steps";
    if (workspace_bound(step) > INT32_MAX) return "LAPACK's workspace would need 64-bit integers";
    return NULL;
}

static gpumat_status plan_lapack(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_linalg_descriptor *step = descriptor;
    const char *objection = objection_to(step);
    if (objection) return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "%s", objection);
    const gpumat_status status = lapack_load(device, error);
    if (status != GPUMAT_OK) return status;

    const arguments x = describe(step);
    route->name = "LAPACK";
    route->workspace_bytes = (uint64_t)workspace_bytes(&x) * batch_threads(device, step);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_lapack, GPUMAT_OP_EIGH, GPUMAT_OP_SVD)
