/* Runs a planned product. */
#include "ops/matmul/gemm.h"

#include "arithmetic.h"
#include "pool.h"
#include "range.h"
#include "thread.h"

#include <stdalign.h>
#include <string.h>

typedef struct pass {
    const cpu_gemm *gemm;
    cpu_product whole;
    char *packed_a, *worker_areas;
    int64_t tasks_down;
} pass;

/* A thread's part of the workspace. Its next task usually needs the same block of b. */
typedef struct worker_memory {
    const char *packed_from;
    int64_t packed_columns; /* blocks of a broadcast b differ in nothing else */
    char padding[CPU_GEMM_HEADER_BYTES - sizeof(char *) - sizeof(int64_t)];
    char panels[];
} worker_memory;

static worker_memory *memory_of(const pass *work, uint32_t worker)
{
    return (worker_memory *)(work->worker_areas + worker * work->gemm->packed_b_bytes);
}

/* Up to so many rows, and columns, from the given ones on. */
static cpu_product block_of(const cpu_product *whole, int64_t row, int64_t rows, int64_t column,
                            int64_t columns)
{
    cpu_product part = *whole;
    part.a = cpu_matrix_from(whole->a, row, 0);
    part.b = cpu_matrix_from(whole->b, 0, column);
    part.c = cpu_matrix_from(whole->c, row, column);
    part.first_row += row;
    part.first_column += column;
    part.rows = cpu_min(rows, whole->rows - row);
    part.columns = cpu_min(columns, whole->columns - column);
    return part;
}

/* Up to so many of each sum's terms, from the given one on. */
static cpu_product terms_of(const cpu_product *whole, int64_t first, int64_t depth)
{
    cpu_product part = *whole;
    part.a = cpu_matrix_from(whole->a, 0, first);
    part.b = cpu_matrix_from(whole->b, first, 0);
    part.depth = cpu_min(depth, whole->depth - first);
    part.accumulates |= first > 0;
    if (first + depth < whole->depth) part.epilogue = NULL;
    return part;
}

/* ---- One step of a task ---- */

/* Packs b first, unless the panels hold it already. */
static void multiply_panels(const cpu_gemm *gemm, cpu_product *part, char *panels, bool are_packed)
{
    const cpu_matmul_kernels *kernels = gemm->kernels;
    const int64_t item_bytes = cpu_min(gemm->b.item_bytes, kernels->real_bytes);
    const cpu_strides dense = {kernels->panel_columns * item_bytes, item_bytes};
    part->b_panel_bytes = part->depth * dense.row_bytes;
    if (!are_packed && gemm->is_complex)
        kernels->pack_complex(panels, part->b, gemm->a.is_conjugated, gemm->b.is_conjugated,
                              part->depth, part->columns);
    else if (!are_packed)
        kernels->pack(panels, part->b_panel_bytes, part->b, item_bytes, part->depth, part->columns);
    part->b = (cpu_matrix){panels, dense};
    part->b_ahead_bytes = 0;
    part->is_complex = false;
    kernels->by_tiles(part);
}

static void multiply_packed(const cpu_gemm *gemm, cpu_product *part, worker_memory *memory)
{
    const bool are_packed =
        memory->packed_from == part->b.data && memory->packed_columns == part->columns;
    memory->packed_from = part->b.data;
    memory->packed_columns = part->columns;
    multiply_panels(gemm, part, memory->panels, are_packed);
}

/* What comes next is the rest of these panels, or else the next task's, or the next pass's. */
static void multiply_prepacked(const pass *work, cpu_product *part, int64_t first)
{
    const cpu_gemm *gemm = work->gemm;
    const cpu_strides b = part->b.strides;
    const int64_t next_column = part->first_column + gemm->task_columns;
    if (!gemm->is_one_task && first + part->depth < work->whole.depth)
        part->b_ahead_bytes = part->depth * b.row_bytes;
    else if (next_column < gemm->n || gemm->pass_depth >= gemm->k)
        part->b_ahead_bytes = gemm->task_columns * b.column_bytes - first * b.row_bytes;
    else
        part->b_ahead_bytes = part->depth * b.row_bytes - part->first_column * b.column_bytes;
    gemm->kernels->by_tiles(part);
}

__attribute__((noinline)) static void multiply_edge(const cpu_gemm *gemm, const cpu_product *part,
                                                    int64_t columns)
{
    alignas(CPU_LINE_BYTES) char panel[CPU_GEMM_EDGE_BYTES];
    cpu_product edge = block_of(part, 0, part->rows, part->columns - columns, columns);
    multiply_panels(gemm, &edge, panel, false);
}

/* The last columns may be packed after all, since what lies past them must not be read. */
static void multiply_direct(const cpu_gemm *gemm, cpu_product *part)
{
    const cpu_matmul_kernels *kernels = gemm->kernels;
    const bool reads_panels = part->b_ahead_bytes != 0 || gemm->b.item_bytes < kernels->real_bytes;
    const int64_t ragged = reads_panels ? part->columns & (kernels->panel_columns - 1) : 0;
    if (ragged > 0) multiply_edge(gemm, part, ragged);
    part->columns -= ragged;
    if (part->columns > 0) kernels->by_tiles(part);
}

static inline void run_step(const pass *work, cpu_product *part, int64_t first, uint32_t worker)
{
    const cpu_gemm *gemm = work->gemm;
    switch (gemm->method) {
    case CPU_GEMM_PACKED: multiply_packed(gemm, part, memory_of(work, worker)); break;
    case CPU_GEMM_PREPACKED: multiply_prepacked(work, part, first); break;
    case CPU_GEMM_DIRECT: multiply_direct(gemm, part); break;
    case CPU_GEMM_DOTS: gemm->kernels->by_dots(part); break;
    }
}

/* ---- One pass ---- */

static void run_tasks(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const pass *work = context;
    const cpu_gemm *gemm = work->gemm;
    for (int64_t task = begin; task < end; task++) {
        const cpu_product block =
            block_of(&work->whole, task % work->tasks_down * gemm->task_rows, gemm->task_rows,
                     task / work->tasks_down * gemm->task_columns, gemm->task_columns);
        for (int64_t first = 0; first < block.depth; first += gemm->step_depth) {
            cpu_product part = terms_of(&block, first, gemm->step_depth);
            run_step(work, &part, first, worker);
        }
    }
}

static cpu_matrix dense_rows(const cpu_gemm *gemm, char *data, int64_t columns)
{
    const int64_t real_bytes = gemm->kernels->real_bytes;
    return (cpu_matrix){data, {cpu_gemm_packed_pitch(columns * real_bytes), real_bytes}};
}

enum { PACKED_ROWS_AT_ONCE = 64 };

static void pack_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const pass *work = context;
    const cpu_gemm *gemm = work->gemm;
    const cpu_matrix packed = dense_rows(gemm, work->packed_a, work->whole.depth);
    for (int64_t row = begin; row < end; row += PACKED_ROWS_AT_ONCE)
        gemm->kernels->read_reals(cpu_matrix_from(packed, row, 0).data, packed.strides.row_bytes,
                                  cpu_matrix_from(work->whole.a, row, 0), gemm->a.dtype,
                                  cpu_min(PACKED_ROWS_AT_ONCE, end - row), work->whole.depth);
}

static void run_pass(pass *work)
{
    const cpu_gemm *gemm = work->gemm;
    if (gemm->packs_a) {
        cpu_parallel_for(gemm->threads, work->whole.rows, PACKED_ROWS_AT_ONCE, pack_rows, work);
        work->whole.a = dense_rows(gemm, work->packed_a, work->whole.depth);
    }
    if (gemm->method == CPU_GEMM_PACKED)
        for (uint32_t worker = 0; worker < gemm->threads; worker++)
            memory_of(work, worker)->packed_from = NULL;

    work->tasks_down = cpu_divide_up(work->whole.rows, gemm->task_rows);
    cpu_parallel_for(gemm->threads, work->tasks_down * cpu_divide_up(gemm->n, gemm->task_columns),
                     1, run_tasks, work);
}

/* ---- One product ---- */

/* Settles a band's partial sums into their totals. The last stretch starts from the totals, so
 * that it ends with whole sums. */
static void end_stretch(const cpu_gemm *gemm, const cpu_product *band, cpu_matrix totals,
                        bool is_next_last)
{
    for (int64_t row = 0; row < band->rows; row++)
        for (int64_t column = 0; column < band->columns; column++) {
            char *total = cpu_matrix_from(totals, row, column).data;
            char *part = cpu_matrix_from(band->c, row, column).data;
            if (gemm->kernels->real_bytes == sizeof(float))
                CPU_SETTLE(*(float *)total, *(float *)part);
            else
                CPU_SETTLE(*(double *)total, *(double *)part);
            if (is_next_last) memcpy(part, total, (size_t)gemm->kernels->real_bytes);
        }
}

static void run_passes(const cpu_gemm *gemm, const cpu_product *whole, char *workspace)
{
    char *sums = workspace ? workspace + gemm->packed_a_bytes : NULL;
    char *totals = workspace ? sums + gemm->sums_bytes : NULL;
    pass work;
    work.gemm = gemm;
    work.packed_a = workspace;
    work.worker_areas = workspace ? totals + gemm->totals_bytes : NULL;
    for (int64_t row = 0; row < gemm->m; row += gemm->pass_rows) {
        cpu_product band = block_of(whole, row, gemm->pass_rows, 0, gemm->n);
        if (band.epilogue && gemm->sums_bytes > 0) band.c = dense_rows(gemm, sums, gemm->n);
        if (totals) memset(totals, 0, (size_t)gemm->totals_bytes);
        for (int64_t first = 0; first < whole->depth; first += gemm->pass_depth) {
            if (totals && first > 0 && first % gemm->stretch_depth == 0)
                end_stretch(gemm, &band, dense_rows(gemm, totals, gemm->n),
                            first + gemm->stretch_depth >= whole->depth);
            work.whole = terms_of(&band, first, gemm->pass_depth);
            run_pass(&work);
        }
    }
}

/* ---- A product whose sums are cut into slices ---- */

enum { JOINED_COLUMNS = 256 };

typedef struct sliced {
    const cpu_gemm *gemm;
    const cpu_product *whole;
    char *workspace, *slice_sums;
} sliced;

static void run_slices(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const sliced *work = context;
    const cpu_gemm *gemm = work->gemm;
    for (int64_t slice = begin; slice < end; slice++) {
        cpu_product part = terms_of(work->whole, slice * gemm->k, gemm->k);
        part.c = dense_rows(gemm, work->slice_sums + slice * gemm->slice_bytes, gemm->n);
        part.accumulates = part.subtracts = false;
        part.epilogue = NULL;
        run_passes(gemm, &part, work->workspace + worker * cpu_gemm_product_workspace_bytes(gemm));
    }
}

/* Part of a row is the product of a row of ones with that part of each slice's sums. */
static void join_slices(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    static const float narrow_one = 1;
    static const double wide_one = 1;
    const sliced *work = context;
    const cpu_gemm *gemm = work->gemm;
    const int64_t real_bytes = gemm->kernels->real_bytes;
    const int64_t across = cpu_divide_up(gemm->n, JOINED_COLUMNS);
    for (int64_t task = begin; task < end; task++) {
        const int64_t row = task / across, column = task % across * JOINED_COLUMNS;
        cpu_product part = block_of(work->whole, row, 1, column, JOINED_COLUMNS);
        part.a = (cpu_matrix){real_bytes == 4 ? (char *)&narrow_one : (char *)&wide_one, {0, 0}};
        part.b = cpu_matrix_from(dense_rows(gemm, work->slice_sums, gemm->n), row, column);
        part.b.strides.row_bytes = gemm->slice_bytes;
        part.b_dtype = 0, part.is_complex = false;
        part.b_panel_bytes = gemm->kernels->panel_columns * real_bytes, part.b_ahead_bytes = 0;
        part.depth = gemm->slices;
        gemm->kernels->by_tiles(&part);
    }
}

static void run_sliced(const cpu_gemm *gemm, const cpu_product *whole, char *workspace)
{
    sliced work = {gemm, whole, workspace,
                   workspace + gemm->batch_threads * cpu_gemm_product_workspace_bytes(gemm)};
    cpu_parallel_for(gemm->batch_threads, gemm->slices, 1, run_slices, &work);
    const double joining_ns = (double)(gemm->slices * gemm->slice_bytes) / 16;
    cpu_parallel_for(cpu_threads_for(gemm->batch_threads, joining_ns),
                     gemm->m * cpu_divide_up(gemm->n, JOINED_COLUMNS), 1, join_slices, &work);
}

/* ---- The batch ---- */

static inline cpu_matrix matrix_at(const cpu_gemm_operand *operand, char *data,
                                   const int64_t index[GPUMAT_MATMUL_BATCH_RANK])
{
    if (!operand->dtype) return (cpu_matrix){0};
    return (cpu_matrix){data + index[0] * operand->batch_bytes[0] +
                            index[1] * operand->batch_bytes[1],
                        operand->strides};
}

/* What becomes of the sums. The tiles' registers can do the first three. */
typedef enum ending { STORED, ADDED, SUBTRACTED, FINISHED } ending;

static inline bool adds_c(const cpu_gemm_call *call)
{
    return call->gemm->c.dtype && (call->beta[0] != 0 || call->beta[1] != 0);
}

static inline ending ending_of(const cpu_gemm_call *call)
{
    const cpu_gemm *gemm = call->gemm;
    if (gemm->bias.dtype || gemm->activation || gemm->residual.dtype || call->alpha[1] != 0)
        return FINISHED;
    if (!adds_c(call)) return call->alpha[0] == 1 ? STORED : FINISHED;
    if (call->beta[0] != 1 || call->beta[1] != 0 ||
        call->operands[GPUMAT_MATMUL_C] != call->operands[GPUMAT_MATMUL_D])
        return FINISHED;
    return call->alpha[0] == 1 ? ADDED : call->alpha[0] == -1 ? SUBTRACTED : FINISHED;
}

static const cpu_epilogue *make_epilogue(const cpu_gemm_call *call,
                                         const int64_t index[GPUMAT_MATMUL_BATCH_RANK],
                                         cpu_epilogue *epilogue)
{
    const cpu_gemm *gemm = call->gemm;
    *epilogue = (cpu_epilogue){
        .dtype = gemm->d.dtype,
        .activation = gemm->activation,
        .alpha = {call->alpha[0], call->alpha[1]},
        .beta = {call->beta[0], call->beta[1]},
        .d = matrix_at(&gemm->d, call->operands[GPUMAT_MATMUL_D], index),
        .c = matrix_at(&gemm->c, call->operands[GPUMAT_MATMUL_C], index),
        .bias = matrix_at(&gemm->bias, call->operands[GPUMAT_MATMUL_BIAS], index),
        .residual = matrix_at(&gemm->residual, call->operands[GPUMAT_MATMUL_RESIDUAL], index)};
    if (!adds_c(call)) epilogue->c.data = NULL;
    return epilogue;
}

__attribute__((always_inline)) static inline void
run_product(const cpu_gemm_call *call, const int64_t index[GPUMAT_MATMUL_BATCH_RANK],
            char *workspace)
{
    const cpu_gemm *gemm = call->gemm;
    const ending end = gemm->d_takes_sums ? ending_of(call) : FINISHED;
    char *const *factors = &call->operands[GPUMAT_MATMUL_A];
    cpu_epilogue epilogue;
    cpu_product whole; /* an initialiser would zero it first, which a tiny product notices */
    whole.c = matrix_at(&gemm->d, call->operands[GPUMAT_MATMUL_D], index);
    whole.a = matrix_at(&gemm->a, factors[gemm->is_transposed], index);
    whole.b = matrix_at(&gemm->b, factors[!gemm->is_transposed], index);
    whole.rows = gemm->m, whole.columns = gemm->n, whole.depth = gemm->whole_k;
    whole.b_dtype = gemm->b.dtype;
    whole.b_panel_bytes = gemm->kernels->panel_columns * gemm->b.strides.column_bytes;
    whole.b_ahead_bytes = gemm->ahead_bytes;
    whole.accumulates = end == ADDED || end == SUBTRACTED;
    whole.subtracts = end == SUBTRACTED;
    whole.is_complex = gemm->is_complex;
    whole.conjugates_a = gemm->a.is_conjugated, whole.conjugates_b = gemm->b.is_conjugated;
    whole.epilogue = end == FINISHED ? make_epilogue(call, index, &epilogue) : NULL;
    whole.first_row = whole.first_column = 0;
    if (gemm->is_one_task) {
        pass work;
        work.gemm = gemm, work.worker_areas = NULL;
        run_step(&work, &whole, 0, 0);
    } else {
        (gemm->slices > 1 ? run_sliced : run_passes)(gemm, &whole, workspace);
    }
}

/* Undoes the counting in reals. */
static cpu_batch batch_at(const cpu_gemm *gemm, const cpu_gemm_operand *operand, char *data,
                          const int64_t index[GPUMAT_MATMUL_BATCH_RANK])
{
    const int64_t parts = 1 + gemm->is_complex;
    cpu_batch batch = {.first = matrix_at(operand, data, index),
                       .apart_bytes = operand->batch_bytes[1],
                       .rows = operand == &gemm->b ? gemm->k / parts : gemm->m,
                       .columns = (operand == &gemm->a ? gemm->k : gemm->n) / parts,
                       .dtype = operand->dtype,
                       .is_conjugated = operand->is_conjugated};
    batch.first.strides.column_bytes *= parts;
    if (operand == &gemm->b) batch.first.strides.row_bytes *= parts;
    return batch;
}

static void run_in_lanes(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const cpu_gemm_call *call = context;
    const cpu_gemm *gemm = call->gemm;
    char *const *factors = &call->operands[GPUMAT_MATMUL_A];
    for (int64_t count; begin < end; begin += count) {
        const int64_t index[] = {begin / gemm->batch[1], begin % gemm->batch[1]};
        const cpu_batch d = batch_at(gemm, &gemm->d, call->operands[GPUMAT_MATMUL_D], index);
        const cpu_batch a = batch_at(gemm, &gemm->a, factors[gemm->is_transposed], index);
        const cpu_batch b = batch_at(gemm, &gemm->b, factors[!gemm->is_transposed], index);
        count = cpu_min(end - begin, gemm->batch[1] - index[1]);
        gemm->kernels->by_lanes(&d, &a, &b, count);
    }
}

static void run_products(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const cpu_gemm_call *call = context;
    const cpu_gemm *gemm = call->gemm;
    char *workspace =
        call->workspace ? call->workspace + worker * cpu_gemm_product_workspace_bytes(gemm) : NULL;
    int64_t index[] = {begin / gemm->batch[1], begin % gemm->batch[1]};
    for (int64_t i = begin; i < end; i++) {
        run_product(call, index, workspace);
        if (++index[1] == gemm->batch[1]) index[0]++, index[1] = 0;
    }
}

__attribute__((noinline)) static void run_batch(const cpu_gemm_call *call)
{
    enum { CHUNKS_EACH = 8, LANES_CHUNK = 256 };
    const cpu_gemm *gemm = call->gemm;
    const int64_t count = gemm->batch[0] * gemm->batch[1];
    const uint32_t threads = gemm->slices > 1 ? 1 : gemm->batch_threads;
    const int64_t chunk = cpu_divide_up(count, CHUNKS_EACH * (int64_t)threads);
    if (gemm->by_lanes && ending_of(call) == STORED)
        cpu_parallel_for(threads, count, cpu_round_up(chunk, LANES_CHUNK), run_in_lanes,
                         (void *)call);
    else
        cpu_parallel_for(threads, count, chunk, run_products, (void *)call);
}

void cpu_gemm_run(const cpu_gemm_call *call)
{
    if (call->gemm->batch[0] * call->gemm->batch[1] == 1)
        run_product(call, (const int64_t[]){0, 0}, call->workspace);
    else
        run_batch(call);
}
