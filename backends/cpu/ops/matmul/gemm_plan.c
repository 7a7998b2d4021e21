/* Chooses a product's method and block sizes, from its shape and the caches. */
#include "ops/matmul/gemm.h"

#include "arithmetic.h"
#include "common/item.h"
#include "pool.h"

enum {
    FEW_COLUMNS = 3,           /* so few that most of a vector would be wasted */
    THIN_SIDE = 32,            /* so few that packing would take longer than the arithmetic */
    SMALL_B_BYTES = 32 << 10,  /* stays in the level-1 cache, packed or not */
    LARGE_SIDE = 512,          /* a is read often enough to be worth packing, whatever its layout */
    PACKED_DEPTH_BYTES = 2048, /* a strip of a then takes under half the level-1 cache */
    PASS_BYTES = 9 << 20,      /* of a, and of partial sums, for the level-3 cache */
    WAY_BYTES = 4096,          /* rows this far apart share a set of the level-1 cache */
    COMPLEX_DEPTH = 64,        /* a tile of fewer terms spends longer on combining its parts */
    LONGEST_SUM = 4096,        /* rounding errors grow with a register's count of terms */
    STRETCH_STEPS = 256,       /* and with the count of steps that are added to a partial sum */
    MAX_LEVEL2_BYTES = 2 << 20 /* a larger one is shared between cores */
};

const cpu_matmul_kernels *cpu_gemm_kernels(const cpu_device *device, gpumat_dtype dtype)
{
    return dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128 ? cpu_matmul_f64(device->simd)
                                                             : cpu_matmul_f32(device->simd);
}

/* ---- The problem, as the kernels see it ---- */

/* An axis of one element is as good as contiguous. */
static cpu_gemm_operand operand_of(const gpumat_matmul_matrix *matrix, int64_t rows,
                                   int64_t columns)
{
    const int64_t size = dtype_bytes(matrix->dtype);
    return (cpu_gemm_operand){
        .dtype = matrix->dtype,
        .is_conjugated = matrix->is_conjugated,
        .item_bytes = size,
        .strides = {(rows > 1 ? matrix->row_elems : 1) * size,
                    (columns > 1 ? matrix->column_elems : 1) * size},
        .batch_bytes = {matrix->batch_elems[0] * size, matrix->batch_elems[1] * size}};
}

static bool has_dense_rows(const cpu_gemm_operand *operand)
{
    return operand->strides.column_bytes == operand->item_bytes;
}

static bool has_dense_columns(const cpu_gemm_operand *operand)
{
    return operand->strides.row_bytes == operand->item_bytes;
}

/* Whether no vector can be loaded from a factor, and its terms are nearer than its lines. */
static bool is_stepped(const cpu_gemm_operand *factor, int64_t term_bytes, int64_t line_bytes)
{
    return !has_dense_rows(factor) && !has_dense_columns(factor) && factor->item_bytes > 2 &&
           cpu_abs(term_bytes) < cpu_abs(line_bytes);
}

/* Vectors run along the product's rows, so those should be long and contiguous. A long sum repays
 * writing a thin d across its lines. A stepped factor that meets few lines is best as a, whose
 * elements are loaded one by one anyway. */
static bool is_better_transposed(const cpu_gemm *gemm)
{
    const int64_t thinner = cpu_min(gemm->m, gemm->n), k = gemm->k;
    const int64_t half_vector = gemm->kernels->vector_columns / (gemm->is_complex ? 4 : 2);
    const cpu_strides a = gemm->a.strides, b = gemm->b.strides;
    if (gemm->n <= FEW_COLUMNS && is_stepped(&gemm->a, a.column_bytes, a.row_bytes)) return false;
    if (gemm->m <= FEW_COLUMNS && is_stepped(&gemm->b, b.row_bytes, b.column_bytes)) return true;
    if (thinner == 1 || (thinner <= FEW_COLUMNS && k >= 32) ||
        (thinner <= half_vector && k >= 32 * thinner))
        return gemm->n < gemm->m;
    return !has_dense_rows(&gemm->d) && has_dense_columns(&gemm->d);
}

static void transpose(cpu_gemm *gemm)
{
    const cpu_gemm before = *gemm;
    gemm->is_transposed = true;
    gemm->a = before.b, gemm->b = before.a;
    gemm->m = before.n, gemm->n = before.m;
    cpu_gemm_operand *all[] = {&gemm->d, &gemm->a,    &gemm->b,
                               &gemm->c, &gemm->bias, &gemm->residual};
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++)
        all[i]->strides = (cpu_strides){all[i]->strides.column_bytes, all[i]->strides.row_bytes};
}

static void count_in_reals(cpu_gemm *gemm)
{
    gemm->n *= 2, gemm->k *= 2;
    gemm->b.strides.row_bytes /= 2;
    cpu_gemm_operand *all[] = {&gemm->d, &gemm->a,    &gemm->b,
                               &gemm->c, &gemm->bias, &gemm->residual};
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++) {
        all[i]->strides.column_bytes /= 2;
        all[i]->item_bytes /= 2;
    }
}

static void describe(const cpu_device *device, const gpumat_matmul_descriptor *from, cpu_gemm *gemm)
{
    const int64_t m = from->m, n = from->n, k = from->k;
    const gpumat_dtype dtype = from->d.dtype;
    *gemm = (cpu_gemm){.kernels = cpu_gemm_kernels(device, dtype),
                       .activation = from->activation,
                       .is_complex = gpumat_dtype_is_complex(dtype),
                       .m = m,
                       .n = n,
                       .k = k,
                       .batch = {from->batch[0], from->batch[1]},
                       .d = operand_of(&from->d, m, n),
                       .a = operand_of(&from->a, m, k),
                       .b = operand_of(&from->b, k, n),
                       .c = operand_of(&from->c, m, n),
                       .bias = operand_of(&from->bias, m, n),
                       .residual = operand_of(&from->residual, m, n)};
    if (from->b_is_packed) /* these strides hold for the first column of each panel */
        gemm->b.strides = (cpu_strides){gemm->kernels->panel_columns * gemm->b.item_bytes,
                                        k * gemm->b.item_bytes};
    else if (is_better_transposed(gemm))
        transpose(gemm);
    if (gemm->is_complex) count_in_reals(gemm);

    gemm->d_takes_sums = gemm->d.item_bytes == gemm->kernels->real_bytes &&
                         (!gemm->is_complex || has_dense_rows(&gemm->d));
    gemm->packs_a = gemm->a.item_bytes != gemm->kernels->real_bytes || !has_dense_rows(&gemm->a);
    gemm->pass_rows = gemm->m;
    gemm->pass_depth = gemm->whole_k = gemm->k;
    gemm->slices = 1;
}

/* ---- Sharing it out ---- */

/* A core does some four vector operations a nanosecond; a thin product waits for memory. Threads
 * take whole products where there are enough to even out, or one is too small to share. */
static void choose_threads(cpu_gemm *gemm, uint32_t available)
{
    const int64_t count = gemm->batch[0] * gemm->batch[1];
    const double work_ns = 20 + (double)cpu_max(gemm->m, CPU_STRIP_ROWS) * (double)gemm->n *
                                    (double)(gemm->k + 4) /
                                    (double)(4 * gemm->kernels->vector_columns);
    const uint32_t within = cpu_threads_for(available, work_ns);
    const uint32_t across =
        (uint32_t)cpu_min(count, cpu_threads_for(available, work_ns * (double)count));
    const bool is_even = count % across == 0 || count >= 8 * (int64_t)across;
    const bool is_small = work_ns < 2e6; /* so that each thread's workspace is too */
    const bool splits_batch = across > within || (across == within && is_even && is_small);
    gemm->threads = splits_batch ? 1 : within;
    gemm->batch_threads = splits_batch ? across : 1;
}

/* Where d has too few tiles for the threads, or is small beside the factors, they split the sums.
 */
static void choose_slices(cpu_gemm *gemm)
{
    const int64_t threads = gemm->threads;
    const int64_t tiles = cpu_divide_up(gemm->m, 2 * (int64_t)CPU_FEW_ROWS) *
                          cpu_divide_up(gemm->n, gemm->kernels->panel_columns);
    if (threads == 1 || (tiles >= threads && gemm->k < 16 * cpu_max(gemm->m, gemm->n))) return;
    const int64_t bytes = gemm->m * cpu_gemm_packed_pitch(gemm->n * gemm->kernels->real_bytes);
    const int64_t most = cpu_min(gemm->k / cpu_min(32 * gemm->m, 256), PASS_BYTES / bytes);
    const int64_t slices = cpu_min(most, most >= 16 * threads ? 4 * threads : threads);
    if (slices < threads && slices <= tiles) return;

    gemm->pass_depth = gemm->k = cpu_round_up(cpu_divide_up(gemm->k, slices), 16);
    gemm->slices = cpu_divide_up(gemm->whole_k, gemm->k);
    gemm->slice_bytes = bytes;
    gemm->batch_threads = (uint32_t)cpu_min(threads, gemm->slices);
    gemm->threads = 1;
}

/* The size of the fewest equal blocks of at most `limit`, which is a multiple of `multiple`. */
static int64_t even_block(int64_t total, int64_t limit, int64_t multiple)
{
    if (total <= limit) return total;
    return cpu_round_up(cpu_divide_up(total, cpu_divide_up(total, limit)), multiple);
}

/* Columns for a task, such that every thread gets `tasks_each` where there are enough. */
static int64_t share_of_columns(const cpu_gemm *gemm, int64_t tasks_each, int64_t multiple)
{
    if (gemm->threads == 1) tasks_each = 1;
    return cpu_round_up(cpu_divide_up(gemm->n, gemm->threads * tasks_each), multiple);
}

/* Rows for a task, such that the threads have plenty of tasks to even out. */
static int64_t share_of_rows(const cpu_gemm *gemm, int64_t tasks_each)
{
    if (gemm->threads == 1 || gemm->pass_rows <= CPU_FEW_ROWS) return gemm->pass_rows;
    const int64_t across = cpu_divide_up(gemm->n, gemm->task_columns);
    const int64_t down = cpu_divide_up(gemm->threads * tasks_each, across);
    return cpu_round_up(cpu_divide_up(gemm->pass_rows, down), CPU_FEW_ROWS);
}

/* Tells whether the sums are long enough to need totals. */
static bool plan_stretches(cpu_gemm *gemm)
{
    const int64_t depth = STRETCH_STEPS * gemm->step_depth;
    gemm->stretch_depth = gemm->k;
    if (gemm->k <= cpu_max(2 * depth, 2 * (int64_t)LONGEST_SUM)) return false;
    gemm->pass_depth = cpu_min(gemm->pass_depth, depth);
    gemm->stretch_depth = depth / gemm->pass_depth * gemm->pass_depth;
    return true;
}

/* Once the depths are chosen: takes as many rows in a pass as a bounded workspace holds. Partial
 * sums stay out of d where c or the residual could be d. */
static void plan_passes(cpu_gemm *gemm)
{
    const int64_t real_bytes = gemm->kernels->real_bytes;
    const bool keeps_totals = plan_stretches(gemm);
    const bool keeps_sums = gemm->step_depth < gemm->k &&
                            (!gemm->d_takes_sums || gemm->c.dtype || gemm->residual.dtype);
    const int64_t a_pitch = cpu_gemm_packed_pitch(gemm->pass_depth * real_bytes);
    const int64_t sums_pitch = cpu_gemm_packed_pitch(gemm->n * real_bytes);
    int64_t rows = gemm->m;
    if (gemm->packs_a || gemm->method == CPU_GEMM_PREPACKED) rows = PASS_BYTES / a_pitch;
    if (keeps_sums || keeps_totals)
        rows = cpu_min(rows, cpu_max(PASS_BYTES / sums_pitch, LARGE_SIDE));
    gemm->pass_rows = even_block(gemm->m, cpu_max(rows, CPU_FEW_ROWS), 1);
    gemm->packed_a_bytes = gemm->packs_a ? gemm->pass_rows * a_pitch : 0;
    gemm->sums_bytes = keeps_sums ? gemm->pass_rows * sums_pitch : 0;
    gemm->totals_bytes = keeps_totals ? gemm->pass_rows * sums_pitch : 0;
}

/* ---- The methods ---- */

/* The most of b that a task works on at once. */
typedef struct block_limits {
    int64_t depth, bytes;
} block_limits;

static void plan_dots(cpu_gemm *gemm)
{
    const int64_t panel = gemm->kernels->panel_columns;
    gemm->method = CPU_GEMM_DOTS;
    if (gemm->m > CPU_FEW_ROWS) /* several tasks read each part of b */
        gemm->pass_depth = even_block(gemm->k, WAY_BYTES / gemm->kernels->real_bytes, 16);
    else if (gemm->packs_a)
        gemm->pass_depth = even_block(gemm->k, LONGEST_SUM, 16);
    gemm->step_depth = even_block(gemm->pass_depth, LONGEST_SUM, 16);
    plan_passes(gemm);
    gemm->task_columns =
        share_of_columns(gemm, 8, gemm->n >= 4 * panel * gemm->threads ? panel : 8);
    gemm->task_rows = CPU_FEW_ROWS;
}

static void plan_direct(cpu_gemm *gemm, bool b_is_small, block_limits limits)
{
    const cpu_matmul_kernels *kernels = gemm->kernels;
    const int64_t panel = kernels->panel_columns;
    gemm->method = CPU_GEMM_DIRECT;
    gemm->packs_a = gemm->a.item_bytes != kernels->real_bytes;
    if (gemm->packs_a) gemm->pass_depth = even_block(gemm->k, LONGEST_SUM, 16);
    gemm->step_depth = CPU_GEMM_EDGE_BYTES / (panel * kernels->real_bytes);
    if (!b_is_small && gemm->n > 4 * panel) { /* read along its rows, a few at once */
        gemm->step_depth = gemm->is_complex ? COMPLEX_DEPTH : CPU_SHALLOW_DEPTH;
        if (!gemm->is_complex && gemm->k > gemm->step_depth)
            gemm->ahead_bytes = gemm->step_depth * gemm->b.strides.row_bytes;
    } else if ((b_is_small || gemm->n <= panel) && gemm->b.item_bytes == kernels->real_bytes) {
        gemm->step_depth = even_block(gemm->k, limits.depth, 16);
    }
    plan_passes(gemm);
    gemm->task_columns =
        gemm->m > CPU_FEW_ROWS ? gemm->n : cpu_min(share_of_columns(gemm, 1, panel), 4096);
    gemm->task_rows = share_of_rows(gemm, 4);
}

static void plan_packed(cpu_gemm *gemm, block_limits limits)
{
    const int64_t panel = gemm->kernels->panel_columns;
    gemm->method = CPU_GEMM_PACKED;
    gemm->pass_depth = gemm->step_depth = even_block(gemm->k, limits.depth, 16);

    /* Threads that split a wide product by columns each pack only their own part of b. */
    const int64_t column_bytes = gemm->pass_depth * gemm->b.item_bytes;
    int64_t columns = cpu_max(limits.bytes / column_bytes / panel, 1) * panel;
    if (gemm->n >= gemm->m)
        columns = cpu_min(columns, cpu_max(4 * panel, share_of_columns(gemm, 1, panel)));
    gemm->task_columns = even_block(gemm->n, columns, panel);
    gemm->packed_b_bytes = CPU_GEMM_HEADER_BYTES +
                           cpu_round_up(cpu_round_up(gemm->task_columns, panel) * column_bytes, 64);

    const bool is_large = cpu_min(gemm->m, gemm->n) >= LARGE_SIDE;
    gemm->packs_a |= is_large;
    plan_passes(gemm);
    gemm->task_rows = share_of_rows(gemm, is_large ? 32 : 2);
}

/* One row reads each panel from end to end. More work on a block of b while they fetch the next, so
 * the cache holds two, and the pass's part of a beside them. */
static void plan_prepacked(cpu_gemm *gemm, block_limits limits)
{
    const int64_t panel = gemm->kernels->panel_columns;
    gemm->method = CPU_GEMM_PREPACKED;
    if (gemm->m == 1) {
        const int64_t at_once = cpu_min(gemm->n / panel / gemm->threads, CPU_PANELS_AT_ONCE);
        gemm->step_depth = even_block(gemm->k, LONGEST_SUM, 16);
        gemm->task_columns = share_of_columns(gemm, 8, cpu_max(at_once, 1) * panel);
    } else {
        gemm->step_depth = even_block(gemm->k, 2 * limits.depth, 16);
        if (gemm->m * gemm->k * gemm->kernels->real_bytes > limits.bytes)
            gemm->pass_depth = gemm->step_depth = even_block(gemm->k, limits.depth, 16);
        const int64_t panel_bytes = gemm->step_depth * gemm->b.strides.row_bytes;
        const int64_t panels = cpu_max(limits.bytes / 2 / panel_bytes, gemm->m == 2 ? 2 : 1);
        gemm->task_columns = cpu_min(panels * panel, share_of_columns(gemm, 8, panel));
        gemm->packs_a |= gemm->m > CPU_FEW_ROWS && gemm->n > gemm->task_columns &&
                         gemm->a.strides.row_bytes % WAY_BYTES == 0;
    }
    plan_passes(gemm);
    gemm->task_rows = share_of_rows(gemm, 2);
}

/* Compares rough counts of cycles for one product. */
static bool suits_lanes(const cpu_gemm *gemm)
{
    static const int64_t overheads[] = {
        [CPU_GEMM_PACKED] = 400, [CPU_GEMM_DIRECT] = 50, [CPU_GEMM_DOTS] = 90};
    const int64_t m = gemm->m, n = gemm->n, k = gemm->k, lanes = gemm->kernels->vector_columns;
    const int64_t real_bytes = gemm->kernels->real_bytes;
    if (gemm->method == CPU_GEMM_PREPACKED || gemm->batch[1] < lanes || gemm->slices > 1 ||
        cpu_max(m, cpu_max(n, k)) > CPU_TINY_REALS || gemm->c.dtype || gemm->bias.dtype ||
        gemm->residual.dtype || gemm->activation)
        return false;
    const int64_t reals = m * k + (k * n >> gemm->is_complex) + m * n;
    const bool is_converted = gemm->packs_a || gemm->b.item_bytes != real_bytes ||
                              !gemm->d_takes_sums || !has_dense_rows(&gemm->d);
    const int64_t vectors = gemm->method == CPU_GEMM_DOTS ? m * n * (cpu_divide_up(k, lanes) + 6)
                                                          : m * k * cpu_divide_up(n, lanes);
    return reals <= CPU_TINY_REALS && reals * 2 / 3 + 2 * m * n * k / lanes <
                                          overheads[gemm->method] + vectors + is_converted * 400;
}

/* The rest of the level-2 cache is for a and c to pass through. */
static block_limits limits_of(const cpu_device *device, const cpu_gemm *gemm,
                              cpu_gemm_variant variant)
{
    block_limits limits = {PACKED_DEPTH_BYTES / gemm->kernels->real_bytes,
                           cpu_min(device->level2_bytes, MAX_LEVEL2_BYTES) * 3 / 8};
    if (variant == CPU_GEMM_SHALLOW_BLOCKS) limits.depth /= 2;
    if (variant == CPU_GEMM_WIDE_BLOCKS) limits.bytes *= 2;
    return limits;
}

/* Whether b can be read where it lies, as contiguous columns or as contiguous rows. */
static bool suits_dots(const cpu_gemm *gemm)
{
    const int64_t m = gemm->m, k = gemm->k;
    if (gemm->b.strides.row_bytes != gemm->b.item_bytes) return false;
    if (m <= CPU_FEW_ROWS >> gemm->is_complex) return k >= 8 * m << gemm->is_complex;
    return cpu_max(m, gemm->n) <= THIN_SIDE && k >= 16 * cpu_max(m, gemm->n);
}

static bool suits_direct(const cpu_gemm *gemm, bool b_is_small)
{
    const int64_t panel_bytes = gemm->kernels->panel_columns * gemm->kernels->real_bytes;
    const bool is_like_a_panel =
        gemm->b.item_bytes == gemm->kernels->real_bytes &&
        gemm->n <= gemm->kernels->panel_columns &&
        cpu_abs(gemm->b.strides.row_bytes) << gemm->is_complex <= panel_bytes &&
        (has_dense_rows(&gemm->a) || gemm->m <= 2 * (int64_t)THIN_SIDE);
    return has_dense_rows(&gemm->b) && (gemm->m <= CPU_FEW_ROWS || b_is_small || is_like_a_panel);
}

bool cpu_gemm_plan(const cpu_device *device, const gpumat_matmul_descriptor *descriptor,
                   cpu_gemm_variant variant, cpu_gemm *gemm)
{
    describe(device, descriptor, gemm);
    choose_threads(gemm, device->threads);
    const bool is_threaded = gemm->threads * gemm->batch_threads > 1;
    if (variant == CPU_GEMM_ONE_THREAD) gemm->threads = gemm->batch_threads = 1;
    choose_slices(gemm);

    const block_limits limits = limits_of(device, gemm, variant);
    const bool b_is_small = (double)gemm->k * (double)gemm->n * (double)gemm->b.item_bytes <=
                            SMALL_B_BYTES << gemm->is_complex;
    const bool may_skip_packing =
        !descriptor->b_is_packed && (suits_dots(gemm) || suits_direct(gemm, b_is_small));
    if (descriptor->b_is_packed)
        plan_prepacked(gemm, limits);
    else if (!may_skip_packing || variant == CPU_GEMM_ALWAYS_PACKED)
        plan_packed(gemm, limits);
    else if (suits_dots(gemm))
        plan_dots(gemm);
    else
        plan_direct(gemm, b_is_small, limits);
    gemm->by_lanes = variant != CPU_GEMM_ALWAYS_PACKED && suits_lanes(gemm);
    gemm->is_one_task = gemm->threads == 1 && cpu_gemm_workspace_bytes(gemm) == 0 &&
                        gemm->task_rows >= gemm->m && gemm->task_columns >= gemm->n &&
                        gemm->step_depth >= gemm->k;

    switch (variant) {
    case CPU_GEMM_USUAL: return true;
    case CPU_GEMM_ONE_THREAD: return is_threaded;
    case CPU_GEMM_ALWAYS_PACKED: return may_skip_packing;
    default: return !may_skip_packing && !b_is_small && gemm->m > CPU_FEW_ROWS;
    }
}
