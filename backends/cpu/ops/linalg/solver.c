#include "ops/linalg/solver.h"

#include "ops/matmul/gemm.h"
#include "pool.h"
#include "thread.h"

enum {
    LEAST_GRANULE = 32,
    NARROWEST_PANEL = 64,
    WIDEST_PANEL = 256, /* a product gains nothing from longer sums */
    WIDEST_TASK = 192,  /* its part of a panel's rows stays in the level-2 cache */
    TASKS_EACH = 8
};

/* ---- Memory ---- */

static void need(const cpu_solver *s, int64_t bytes)
{
    int64_t *most = s->is_worker ? &s->room->worker_bytes : &s->room->shared_bytes;
    if (s->is_dry) *most = cpu_max(*most, s->taken_bytes + cpu_round_up(bytes, CPU_LINE_BYTES));
}

cpu_block cpu_solver_take(cpu_solver *s, int64_t rows, int64_t columns)
{
    const int64_t pitch_bytes = cpu_gemm_packed_pitch(rows * s->item_bytes);
    const cpu_block taken = {s->memory, s->taken_bytes, {s->item_bytes, pitch_bytes}, rows, columns,
                             false,     false};
    need(s, pitch_bytes * columns);
    s->taken_bytes += pitch_bytes * columns;
    return taken;
}

/* ---- Products ---- */

static bool is_complex(const cpu_solver *s)
{
    return gpumat_dtype_is_complex(s->dtype);
}

static gpumat_matmul_matrix operand_of(const cpu_solver *s, cpu_block a)
{
    const int log_bytes = __builtin_ctzll((uint64_t)s->item_bytes);
    return (gpumat_matmul_matrix){.dtype = s->dtype,
                                  .is_conjugated = a.is_conjugated && is_complex(s),
                                  .row_elems = a.strides.row_bytes >> log_bytes,
                                  .column_elems = a.strides.column_bytes >> log_bytes};
}

void cpu_solver_multiply(const cpu_solver *s, cpu_block d, const cpu_block *c, double sign,
                         cpu_block a, cpu_block b)
{
    if (d.rows == 0 || d.columns == 0) return;
    cpu_block term = c ? *c : d;
    if (a.is_packed) {
        const cpu_block second = transpose_of(a);
        d = transpose_of(d), term = transpose_of(term), a = transpose_of(b), b = second;
    }
    gpumat_matmul_descriptor product = {.m = d.rows,
                                        .n = d.columns,
                                        .k = a.columns,
                                        .batch = {1, 1},
                                        .d = operand_of(s, d),
                                        .a = operand_of(s, a),
                                        .b = operand_of(s, b),
                                        .b_is_packed = b.is_packed};
    if (c) product.c = operand_of(s, term);
    cpu_gemm gemm;
    (void)cpu_gemm_plan(&s->device, &product, CPU_GEMM_USUAL, &gemm);
    need(s, cpu_gemm_workspace_bytes(&gemm));
    if (s->is_dry) return;
    cpu_gemm_run(&(cpu_gemm_call){
        .gemm = &gemm,
        .operands = {matrix_of(d).data, matrix_of(a).data, matrix_of(b).data, matrix_of(term).data},
        .workspace = s->memory ? s->memory + s->taken_bytes : NULL,
        .alpha = {sign},
        .beta = {1}});
}

static const cpu_matmul_kernels *product_kernels(const cpu_solver *s)
{
    return cpu_gemm_kernels(&s->device, s->dtype);
}

int64_t cpu_solver_granule(const cpu_solver *s)
{
    return cpu_max(product_kernels(s)->panel_columns, LEAST_GRANULE);
}

cpu_block cpu_solver_take_packed(cpu_solver *s, int64_t rows, int64_t columns)
{
    const int64_t padded = cpu_round_up(columns, product_kernels(s)->panel_columns);
    return cpu_solver_take(s, rows * padded, is_complex(s) ? 0 : 1);
}

typedef struct pack_job {
    const cpu_solver *s;
    cpu_block to, from;
} pack_job;

static void pack_columns(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const pack_job *job = context;
    const cpu_matmul_kernels *kernels = product_kernels(job->s);
    kernels->pack(matrix_of(column_range(job->to, begin, end)).data,
                  kernels->panel_columns * job->to.strides.column_bytes,
                  matrix_of(column_range(job->from, begin, end)), job->s->item_bytes, job->to.rows,
                  end - begin);
}

cpu_block cpu_solver_pack(const cpu_solver *s, cpu_block room, cpu_block b)
{
    if (is_complex(s)) return b;
    const int64_t granule = cpu_solver_granule(s);
    room.strides =
        (cpu_strides){product_kernels(s)->panel_columns * s->item_bytes, b.rows * s->item_bytes};
    room.rows = b.rows, room.columns = b.columns;
    room.is_packed = true;
    if (s->is_dry) return room;
    const uint32_t threads =
        cpu_threads_for(s->device.threads, (double)b.rows * (double)b.columns / 2);
    cpu_parallel_for(threads, b.columns, cpu_round_up(cpu_divide_up(b.columns, threads), granule),
                     pack_columns, &(pack_job){s, room, b});
    return room;
}

/* ---- Tasks ---- */

typedef struct shared_columns {
    const cpu_solver *s;
    int64_t begin, middle, end, width;
    cpu_solver_task *task;
    void *job;
} shared_columns;

static cpu_solver worker_of(const cpu_solver *s, uint32_t worker)
{
    cpu_solver own = *s;
    if (s->device.threads == 1) return own;
    own.device.threads = 1;
    own.is_worker = true;
    if (s->memory) own.memory += s->room->shared_bytes + worker * s->room->worker_bytes;
    own.taken_bytes = 0;
    return own;
}

static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const shared_columns *work = context;
    const cpu_solver own = worker_of(work->s, worker);
    for (int64_t i = begin; i < end; i++) {
        const int64_t first = work->middle + (i - 1) * work->width;
        if (i > 0)
            work->task(&own, work->job, first, cpu_min(first + work->width, work->end));
        else if (work->begin < work->middle)
            work->task(work->s, work->job, work->begin, work->middle);
    }
}

void cpu_solver_share(const cpu_solver *s, int64_t begin, int64_t middle, int64_t end,
                      cpu_solver_task *task, void *job)
{
    /* Each task packs a complex panel for itself, so there they are wider. */
    const int64_t widening = is_complex(s) ? 3 : 1, threads = s->device.threads;
    const int64_t even = threads == 1 ? end - middle : (end - middle) / (TASKS_EACH * threads);
    const int64_t width =
        cpu_round_up(cpu_max(cpu_min(even, WIDEST_TASK) * widening, 1), cpu_solver_granule(s));
    shared_columns work = {s, begin, middle, end, width, task, job};
    cpu_parallel_for(s->is_dry ? 1 : s->device.threads, 1 + cpu_divide_up(end - middle, width), 1,
                     run_tasks, &work);
}

/* ---- Factoring by panels ---- */

int64_t cpu_solver_panel_width(const cpu_solver *s, int64_t diagonal, int64_t cost)
{
    const int64_t granule = cpu_solver_granule(s);
    const int64_t even = cpu_max(2 * diagonal / (16 + s->device.threads), NARROWEST_PANEL);
    return cpu_max(cpu_min(even, WIDEST_PANEL) / cost / granule, 1) * granule;
}

typedef struct factoring_step {
    const cpu_factoring *factoring;
    cpu_panel done, next;
    bool goes_on;
} factoring_step;

static void update_columns(const cpu_solver *s, void *job, int64_t begin, int64_t end)
{
    factoring_step *step = job;
    const cpu_factoring *f = step->factoring;
    f->update(s, f->job, step->done, begin, end);
    if (end == step->next.end) step->goes_on = f->factor(s, f->job, step->next);
}

void cpu_solver_factor(const cpu_solver *s, const cpu_factoring *factoring)
{
    const int64_t width = factoring->width, diagonal = factoring->diagonal;
    factoring_step step = {factoring, .next = {0, cpu_min(width, diagonal), 0}};
    step.goes_on = factoring->factor(s, factoring->job, step.next);
    while (step.goes_on) {
        const cpu_panel done = step.next;
        step = (factoring_step){
            factoring, done, {done.end, cpu_min(done.end + width, diagonal), 1 - done.slot}, false};
        cpu_solver_share(s, done.end, step.next.end, factoring->columns, update_columns, &step);
    }
}
