/* Products with quantised weights. A pass first copies some rows of a, as floats or rounded to 8
 * bits. Each task then multiplies a band of those by a few panels, and applies the epilogue. */
#include "ops/matmul/route.h"
#include "arithmetic.h"
#include "ops/blocks/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum {
    PASS_ROWS = 512,
    BAND_ROWS = 32,
    FEW_ROWS = 5,         /* which each widen the weights for themselves, in registers */
    WIDE_BAND_ROWS = 128, /* which share one widening of the weights */
    WIDE_COLUMNS = 2 * GPUMAT_PANEL_COLUMNS,
    WIDE_RUNS = 8, /* widened at once: whole blocks of any format */
    WIDE_DEPTH = WIDE_RUNS * GPUMAT_RUN_ELEMENTS,
    SUMS_BYTES = WIDE_BAND_ROWS * WIDE_COLUMNS * sizeof(float),
    WORKER_BYTES = SUMS_BYTES + WIDE_DEPTH * WIDE_COLUMNS * sizeof(float)
};

/* How a product is cut up. */
typedef struct block_plan {
    const cpu_byte_kernels *bytes; /* NULL unless a is rounded */
    bool widens_in_memory;
    int64_t runs, panel_bytes;
    int64_t band_rows, task_columns, copied_row_bytes;
    uint32_t threads;
} block_plan;

typedef struct block_job {
    const cpu_device *device;
    gpumat_matmul_descriptor descriptor;
    cpu_gemm_call call;
} block_job;

typedef struct pass {
    const gpumat_matmul_descriptor *descriptor;
    block_plan plan;
    const cpu_matmul_kernels *reals;
    const cpu_widening_kernels *widening;
    cpu_matrix a;
    const char *panels;
    cpu_epilogue epilogue;
    int64_t first_row, rows;
    char *copied, *scratch; /* the second is WORKER_BYTES for each thread that widens in memory */
} pass;

static bool has_dot_instructions(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
    return false;
#endif
}

static const cpu_byte_kernels *choose_byte_kernels(const cpu_device *device)
{
    const cpu_byte_kernels *dots = cpu_bytes_by_dots(device->simd);
    return dots->name && has_dot_instructions() ? dots : cpu_bytes_by_pairs(device->simd);
}

static block_plan make_plan(const cpu_device *device, const gpumat_matmul_descriptor *p)
{
    const gpumat_panel_layout layout = gpumat_panel_layout_of(gpumat_block_traits_of(p->b_format));
    const bool rounds = p->allow_rounding >= GPUMAT_ROUNDING_8_BITS;
    const bool widens = !rounds && p->m > FEW_ROWS;
    const int64_t runs = p->k / GPUMAT_RUN_ELEMENTS;
    const double work_ns = (double)p->k * (double)p->n * (double)(p->m + 8) / (rounds ? 200 : 50);
    return (block_plan){.bytes = rounds ? choose_byte_kernels(device) : NULL,
                        .widens_in_memory = widens,
                        .runs = runs,
                        .panel_bytes = runs / layout.block_runs * layout.block_bytes,
                        .band_rows = widens ? WIDE_BAND_ROWS : BAND_ROWS,
                        .task_columns = widens ? WIDE_COLUMNS : GPUMAT_PANEL_COLUMNS,
                        .copied_row_bytes = rounds ? runs * (int64_t)sizeof(cpu_rounded_run)
                                                   : cpu_gemm_packed_pitch(p->k * 4),
                        .threads = cpu_threads_for(device->threads, work_ns)};
}

static int64_t copied_bytes(const block_plan *plan, int64_t m)
{
    return cpu_round_up(cpu_min(m, PASS_ROWS) * plan->copied_row_bytes, 64);
}

/* ---- Copying a ---- */

/* Within a band, the rows' runs alternate. */
static void round_row(const pass *work, int64_t row)
{
    const block_plan *plan = &work->plan;
    const int64_t first = row - row % plan->band_rows;
    const int64_t step = cpu_min(plan->band_rows, work->rows - first);
    cpu_rounded_run *to = (cpu_rounded_run *)work->copied + first * plan->runs + (row - first);
    const gpumat_dtype dtype = work->descriptor->a.dtype;
    const cpu_matrix from = cpu_matrix_from(work->a, row, 0);
    if (dtype == GPUMAT_F32 && from.strides.column_bytes == sizeof(float)) {
        plan->bytes->round(work->descriptor->b_format, (float *)from.data, plan->runs, to, step);
        return;
    }
    for (int64_t run = 0; run < plan->runs; run += WIDE_RUNS) {
        float piece[WIDE_DEPTH];
        const int64_t count = cpu_min(WIDE_RUNS, plan->runs - run);
        work->reals->read_reals((char *)piece, 0,
                                cpu_matrix_from(from, 0, run * GPUMAT_RUN_ELEMENTS), dtype, 1,
                                count * GPUMAT_RUN_ELEMENTS);
        plan->bytes->round(work->descriptor->b_format, piece, count, to + run * step, step);
    }
}

static void copy_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const pass *work = context;
    const int64_t pitch_bytes = work->plan.copied_row_bytes;
    if (work->plan.bytes)
        for (int64_t row = begin; row < end; row++) round_row(work, row);
    else
        work->reals->read_reals(work->copied + begin * pitch_bytes, pitch_bytes,
                                cpu_matrix_from(work->a, begin, 0), work->descriptor->a.dtype,
                                end - begin, work->descriptor->k);
}

/* ---- Tasks. `part` has the place and the size, and nothing else yet. ---- */

static void multiply_panel(const pass *work, const char *panel, int64_t row, cpu_product part)
{
    _Alignas(64) float sums[BAND_ROWS][GPUMAT_PANEL_COLUMNS];
    const block_plan *plan = &work->plan;
    const gpumat_block_format format = work->descriptor->b_format;
    const char *a = work->copied + row * plan->copied_row_bytes;
    if (plan->bytes)
        plan->bytes->multiply(format, &(cpu_panel_product){sums[0], (const cpu_rounded_run *)a,
                                                           panel, part.rows, plan->runs});
    else
        for (int64_t i = 0; i < part.rows; i++, a += plan->copied_row_bytes)
            work->widening->multiply_row(format, panel, plan->runs, (const float *)a, sums[i]);
    part.c = (cpu_matrix){(char *)sums, {sizeof sums[0], sizeof(float)}};
    part.epilogue = &work->epilogue;
    work->reals->finish(&part);
}

static void multiply_widened(const pass *work, const char *panel, int64_t row, cpu_product part,
                             char *scratch)
{
    const block_plan *plan = &work->plan;
    const cpu_strides strides = {WIDE_COLUMNS * sizeof(float), sizeof(float)};
    const cpu_matrix a = {work->copied, {plan->copied_row_bytes, sizeof(float)}};
    part.c = (cpu_matrix){scratch, strides};
    part.b = (cpu_matrix){scratch + SUMS_BYTES, strides};
    part.b_dtype = GPUMAT_F32;
    part.b_panel_bytes = work->reals->panel_columns * (int64_t)sizeof(float);
    for (int64_t run = 0; run < plan->runs; run += WIDE_RUNS) {
        const int64_t count = cpu_min(WIDE_RUNS, plan->runs - run);
        const char *blocks = panel + plan->panel_bytes * run / plan->runs;
        for (int64_t column = 0; column < part.columns; column += GPUMAT_PANEL_COLUMNS) {
            work->widening->widen(work->descriptor->b_format, blocks, count,
                                  (float *)part.b.data + column, WIDE_COLUMNS);
            blocks += plan->panel_bytes;
        }
        part.a = cpu_matrix_from(a, row, run * GPUMAT_RUN_ELEMENTS);
        part.depth = count * GPUMAT_RUN_ELEMENTS;
        part.accumulates = run > 0;
        part.epilogue = run + count == plan->runs ? &work->epilogue : NULL;
        work->reals->by_tiles(&part);
    }
}

static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const pass *work = context;
    const block_plan *plan = &work->plan;
    const int64_t bands = cpu_divide_up(work->rows, plan->band_rows);
    for (int64_t task = begin; task < end; task++) {
        const int64_t row = task % bands * plan->band_rows;
        const int64_t column = task / bands * plan->task_columns;
        const char *panel = work->panels + column / GPUMAT_PANEL_COLUMNS * plan->panel_bytes;
        const cpu_product part = {.rows = cpu_min(plan->band_rows, work->rows - row),
                                  .columns =
                                      cpu_min(plan->task_columns, work->descriptor->n - column),
                                  .first_row = work->first_row + row,
                                  .first_column = column};
        if (!plan->widens_in_memory)
            multiply_panel(work, panel, row, part);
        else
            multiply_widened(work, panel, row, part, work->scratch + (size_t)worker * WORKER_BYTES);
    }
}

static void run_pass(pass *work)
{
    const block_plan *plan = &work->plan;
    const double copy_ns = (double)work->rows * (double)work->descriptor->k / 2;
    cpu_parallel_for(cpu_threads_for(plan->threads, copy_ns), work->rows, 16, copy_rows, work);
    const int64_t tasks = cpu_divide_up(work->rows, plan->band_rows) *
                          cpu_divide_up(work->descriptor->n, plan->task_columns);
    /* Long chunks keep a thread reading straight on, where its prefetches have been. */
    const int64_t chunk = cpu_max(tasks / plan->threads / 4, 1);
    cpu_parallel_for(plan->threads, tasks, chunk, run_tasks, work);
}

/* ---- The route ---- */

static cpu_matrix operand_at(const block_job *job, int operand, const gpumat_matmul_matrix *matrix,
                             int64_t problem)
{
    if (!matrix->dtype) return (cpu_matrix){0};
    const int64_t bytes = gpumat_dtype_bits(matrix->dtype) / 8, inner = job->descriptor.batch[1];
    const int64_t first =
        problem / inner * matrix->batch_elems[0] + problem % inner * matrix->batch_elems[1];
    return (cpu_matrix){job->call.operands[operand] + first * bytes,
                        {matrix->row_elems * bytes, matrix->column_elems * bytes}};
}

static cpu_epilogue epilogue_at(const block_job *job, int64_t problem)
{
    const gpumat_matmul_descriptor *p = &job->descriptor;
    return (cpu_epilogue){
        .dtype = p->d.dtype,
        .activation = p->activation,
        .alpha = {p->alpha[0]},
        .beta = {p->beta[0]},
        .d = operand_at(job, GPUMAT_MATMUL_D, &p->d, problem),
        .c = p->beta[0] != 0 ? operand_at(job, GPUMAT_MATMUL_C, &p->c, problem) : (cpu_matrix){0},
        .bias = operand_at(job, GPUMAT_MATMUL_BIAS, &p->bias, problem),
        .residual = operand_at(job, GPUMAT_MATMUL_RESIDUAL, &p->residual, problem)};
}

static void run_job(void *context)
{
    const block_job *job = context;
    const gpumat_matmul_descriptor *p = &job->descriptor;
    pass work = {.descriptor = p,
                 .plan = make_plan(job->device, p),
                 .reals = cpu_gemm_kernels(job->device, GPUMAT_F32),
                 .widening = cpu_block_widening(job->device->simd),
                 .panels = job->call.operands[GPUMAT_MATMUL_B],
                 .copied = job->call.workspace};
    work.scratch = work.copied + copied_bytes(&work.plan, p->m);
    for (int64_t problem = 0; problem < p->batch[0] * p->batch[1]; problem++) {
        const cpu_matrix a = operand_at(job, GPUMAT_MATMUL_A, &p->a, problem);
        work.epilogue = epilogue_at(job, problem);
        for (work.first_row = 0; work.first_row < p->m; work.first_row += PASS_ROWS) {
            work.rows = cpu_min(PASS_ROWS, p->m - work.first_row);
            work.a = cpu_matrix_from(a, work.first_row, 0);
            run_pass(&work);
        }
    }
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    block_job job = {device, *(const gpumat_matmul_descriptor *)call->descriptor, {0}};
    cpu_matmul_bind(call, &job.call);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_blocks(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_matmul_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        !gpumat_block_traits_of(known->b_format))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the product has an option that is newer than this plugin");
    if (known->candidate != 0)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "cpu has one way with quantised weights");
    const block_plan plan = make_plan(device, known);
    route->name = plan.bytes ? plan.bytes->name : "simd, widened as read";
    route->workspace_bytes = (uint64_t)copied_bytes(&plan, known->m) +
                             (plan.widens_in_memory ? (uint64_t)plan.threads * WORKER_BYTES : 0);
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_blocks, GPUMAT_OP_BLOCK_MATMUL)
