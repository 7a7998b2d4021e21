#include "ops/matmul/choice.h"

#include "base/checked.h"

enum { VECTOR_LANES = 128, LEAST_TEAM_BITS = 3, MOST_TEAM_BITS = 7, MOST_SPLIT_BITS = 8 };
enum { CPU_LANE_COLUMNS = 16 }; /* as in tiled.gk */

/* The terms that a kernel with no totals may add one after another. Tensor cores add 16 at once. */
enum { MOST_PLAIN_TERMS = 4096, MOST_TENSOR_TERMS = 32768 };

#define TILED(kind, rows, columns, depth, lane_rows, lane_columns, has_totals)                     \
    {                                                                                              \
        "portable, " #rows "x" #columns "x" #depth " tiles",                                       \
            "ops/matmul/tiled.gk KIND=" #kind " ROWS=" #rows " COLUMNS=" #columns " DEPTH=" #depth \
            " LANE_ROWS=" #lane_rows " LANE_COLUMNS=" #lane_columns " HAS_TOTALS=" #has_totals,    \
            MATMUL_TILED, MATMUL_##kind, 0, rows, columns, depth,                                  \
            (rows) / (lane_rows) * (columns) / (lane_columns), has_totals,                         \
            (lane_columns) >= CPU_LANE_COLUMNS                                                     \
    }
#define TENSOR(is_bf16, rows, columns, depth, teams, has_totals)                                   \
    {                                                                                              \
        "portable, " #rows "x" #columns "x" #depth " tensor-core tiles",                           \
            "ops/matmul/tensor.gk IS_BF16=" #is_bf16 " ROWS=" #rows " COLUMNS=" #columns           \
            " DEPTH=" #depth " TEAMS=" #teams " HAS_TOTALS=" #has_totals,                          \
            MATMUL_TENSOR, MATMUL_MIXED, (is_bf16) ? GPUMAT_BF16 : GPUMAT_F16, rows, columns,      \
            depth, 64 * (teams), has_totals, false                                                 \
    }
#define VECTOR(kind, narrow, defines, band)                                                        \
    {                                                                                              \
        "portable, matrix-vector", "ops/matmul/vector.gk KIND=" #kind defines, MATMUL_VECTOR,      \
            MATMUL_##kind, narrow, 1, band, 64, VECTOR_LANES, true, false                          \
    }
#define BLOCKS(few_rows, rounds, name)                                                             \
    {                                                                                              \
        "portable, " name, "ops/matmul/block_product.gk FEW_ROWS=" #few_rows " ROUNDS=" #rounds,   \
            MATMUL_BLOCKS, MATMUL_MIXED, 0, (few_rows) ? 1 : 64, (few_rows) ? 16 : 64,             \
            (few_rows) ? 2048 : 32, (few_rows) ? 256 : 128, true, false                            \
    }

/* Of those that are able, the guess is the first; then each later one that pays takes its place. */
static const matmul_kernel kernels[] = {TILED(F32, 32, 32, 16, 4, 4, 1),
                                        TILED(F32, 16, 128, 16, 4, 4, 1),
                                        TILED(F32, 64, 64, 16, 8, 4, 1),
                                        TILED(F32, 128, 128, 8, 8, 8, 0),
                                        TILED(F32, 128, 128, 8, 8, 8, 1),
                                        TILED(F32, 128, 128, 16, 4, 16, 0),
                                        TILED(F32, 128, 128, 16, 4, 16, 1),
                                        VECTOR(F32, 0, "", 32),
                                        TILED(MIXED, 32, 32, 16, 4, 4, 1),
                                        TILED(MIXED, 16, 128, 16, 4, 4, 1),
                                        TILED(MIXED, 64, 64, 16, 8, 4, 1),
                                        TILED(MIXED, 128, 128, 8, 8, 8, 0),
                                        TILED(MIXED, 128, 128, 8, 8, 8, 1),
                                        TENSOR(0, 16, 64, 64, 1, 1),
                                        TENSOR(0, 64, 64, 64, 2, 1),
                                        TENSOR(0, 128, 128, 32, 2, 0),
                                        TENSOR(1, 16, 64, 64, 1, 1),
                                        TENSOR(1, 64, 64, 64, 2, 1),
                                        TENSOR(1, 128, 128, 32, 2, 0),
                                        VECTOR(MIXED, 0, "", 32),
                                        VECTOR(MIXED, GPUMAT_F16, " IS_BF16=0", 64),
                                        VECTOR(MIXED, GPUMAT_BF16, " IS_BF16=1", 64),
                                        TILED(F64, 32, 32, 8, 4, 4, 1),
                                        TILED(F64, 128, 64, 8, 8, 4, 0),
                                        TILED(F64, 128, 64, 8, 8, 4, 1),
                                        VECTOR(F64, 0, "", 32),
                                        TILED(COMPLEX64, 32, 32, 8, 4, 4, 1),
                                        VECTOR(COMPLEX64, 0, "", 16),
                                        TILED(COMPLEX128, 32, 32, 8, 4, 4, 1),
                                        VECTOR(COMPLEX128, 0, "", 16)};

/* By whether they round, and whether they are for few rows. */
static const matmul_kernel block_kernels[2][2] = {
    {BLOCKS(0, 0, "blocks in tiles"), BLOCKS(1, 0, "blocks by a vector")},
    {BLOCKS(0, 1, "blocks in 8-bit tiles"), BLOCKS(1, 1, "blocks by an 8-bit vector")}};

static matmul_kind kind_of(const gpumat_matmul_descriptor *p)
{
    switch (p->d.dtype) {
    case GPUMAT_F64: return MATMUL_F64;
    case GPUMAT_COMPLEX64: return MATMUL_COMPLEX64;
    case GPUMAT_COMPLEX128: return MATMUL_COMPLEX128;
    case GPUMAT_F32:
        return p->a.dtype == GPUMAT_F32 && p->b.dtype == GPUMAT_F32 ? MATMUL_F32 : MATMUL_MIXED;
    default: return MATMUL_MIXED;
    }
}

bool matmul_is_column_major(const gpumat_matmul_matrix *matrix)
{
    if (matrix->column_elems == 0) return matrix->row_elems != 0;
    return matrix->row_elems != 0 && abs_i64(matrix->row_elems) < abs_i64(matrix->column_elems);
}

matmul_step matmul_choice_step(const matmul_choice *choice)
{
    const matmul_kernel *kernel = choice->kernel;
    if (!choice->team_bits) return (matmul_step){kernel->rows, kernel->columns, kernel->depth};
    const int64_t run = kernel->columns / 8;
    return (matmul_step){1, 4 * VECTOR_LANES >> choice->team_bits, run << choice->team_bits};
}

/* ---- Fitting a kernel to a product ---- */

typedef struct fitting {
    const gpumat_runtime *runtime;
    gpumat_matmul_descriptor p; /* the way round that the kernel takes it */
    matmul_choice choice;
} fitting;

static int64_t count_tiles(const fitting *f)
{
    const matmul_step step = matmul_choice_step(&f->choice);
    return divide_up(f->p.m, step.rows) * divide_up(f->p.n, step.columns);
}

static int64_t count_groups(const fitting *f)
{
    return count_tiles(f) * f->p.batch[1] << f->choice.split_bits;
}

static int64_t split_depth(const fitting *f)
{
    return f->p.k >> f->choice.split_bits;
}

static int64_t count_steps(const fitting *f)
{
    return divide_up(split_depth(f), matmul_choice_step(&f->choice).depth);
}

/* Wider teams make more groups, and on a GPU fewer waits for memory, but take longer to add up. */
static void widen_teams(fitting *f)
{
    const bool is_cpu = f->runtime->target.is_cpu;
    const int64_t enough = (is_cpu ? 4 : 8) * (int64_t)f->runtime->info->compute_units;
    f->choice.team_bits = LEAST_TEAM_BITS;
    while (f->choice.team_bits < MOST_TEAM_BITS && count_steps(f) > 1 &&
           (count_groups(f) < enough || (!is_cpu && count_steps(f) > 4)))
        f->choice.team_bits++;
}

/* Splitting takes a second launch, which is worth several steps, and each split writes its sums to
 * memory. So it is for long sums that would leave a GPU short of groups. */
static void split_sums(fitting *f)
{
    const matmul_kernel *kernel = f->choice.kernel;
    const int64_t units = f->runtime->info->compute_units, area = kernel->rows * kernel->columns;
    const bool is_thin = kernel->rows <= 32;
    if (f->runtime->target.is_cpu || count_groups(f) >= (is_thin ? 4 : 1) * units ||
        count_steps(f) <= 8 || f->p.k <= 256)
        return;
    const int64_t most_groups = (is_thin ? 8 : kernel->rows <= 64 ? 4 : 2) * units;
    while (f->choice.split_bits < MOST_SPLIT_BITS && 2 * count_groups(f) <= most_groups &&
           count_steps(f) >= 8 && split_depth(f) >= area / 8)
        f->choice.split_bits++;
}

static bool has_types(const fitting *f)
{
    const matmul_kernel *kernel = f->choice.kernel;
    const gpumat_dtype narrow = matmul_is_narrow(f->p.b.dtype) ? f->p.b.dtype : 0;
    if (kernel->form == MATMUL_TILED) return true;
    if (kernel->form == MATMUL_VECTOR) return kernel->narrow == narrow;
    return kernel->narrow == narrow && f->p.a.dtype == narrow &&
           gpumat_target_has_tiles(&f->runtime->target, narrow);
}

static bool is_able(const fitting *f)
{
    const matmul_kernel *kernel = f->choice.kernel;
    const gpumat_target *target = &f->runtime->target;
    if (!has_types(f)) return false;
    if (kernel->form == MATMUL_TILED && kernel->rows == 32) return true; /* on any device */
    if (kernel->lanes > target->max_lanes) return false;
    if (kernel->form == MATMUL_VECTOR) return f->p.m <= 4 * (int64_t)MATMUL_FEW_ROWS;
    if (kernel->form == MATMUL_TENSOR)
        return f->p.k > 0 && (kernel->has_totals || split_depth(f) <= MOST_TENSOR_TERMS);
    if (kernel->rows <= 64) return !target->is_cpu;
    return kernel->has_totals == (split_depth(f) > MOST_PLAIN_TERMS) &&
           (target->is_cpu || !kernel->is_for_cpu);
}

/* Vectors go on the left, and tiles are written along their rows. */
static bool fit(const gpumat_runtime *runtime, const gpumat_matmul_descriptor *p,
                const matmul_kernel *kernel, fitting *f)
{
    if (kernel->kind != kind_of(p)) return false;
    const bool is_vector = kernel->form == MATMUL_VECTOR;
    const bool is_transposed = is_vector ? p->n < p->m : matmul_is_column_major(&p->d);
    *f = (fitting){runtime, *p, {.kernel = kernel, .is_transposed = is_transposed}};
    if (is_transposed) matmul_transpose(&f->p);
    if (is_vector && matmul_is_column_major(&f->p.b)) widen_teams(f);
    split_sums(f);
    return is_able(f);
}

/* ---- Choosing ---- */

matmul_choice matmul_choice_at(const gpumat_runtime *runtime,
                               const gpumat_matmul_descriptor *descriptor, uint32_t number)
{
    fitting f;
    for (size_t i = 0; i < GPUMAT_LENGTH(kernels); i++)
        if (fit(runtime, descriptor, &kernels[i], &f) && number-- == 0) return f.choice;
    return (matmul_choice){0};
}

/* Larger tiles reuse more of what they load, but pay only if they are mostly full and there are
 * enough of them to keep half the device busy. Tensor cores have time to spare for empty rows. */
static bool pays(const fitting *f, const matmul_kernel *best)
{
    const matmul_kernel *kernel = f->choice.kernel;
    if (kernel->form == MATMUL_VECTOR)
        return f->p.k >= 16 && (f->p.m == 1 || (f->p.m <= MATMUL_FEW_ROWS &&
                                                (best->form != MATMUL_TENSOR || best->rows > 16)));
    if (kernel->form == MATMUL_TENSOR && kernel->rows <= 64)
        return kernel->rows == 16 || f->p.m > 16;
    if (kernel->rows == 16) return f->p.m <= 16 && f->p.n > 64;
    return count_groups(f) >= divide_up(f->runtime->info->compute_units, 2) &&
           f->p.m * f->p.n / count_tiles(f) > kernel->rows * kernel->columns / 2;
}

matmul_choice matmul_choice_guess(const gpumat_runtime *runtime,
                                  const gpumat_matmul_descriptor *descriptor)
{
    if (descriptor->b_format) {
        const bool rounds = descriptor->allow_rounding >= GPUMAT_ROUNDING_8_BITS;
        const bool is_few = descriptor->m <= 2 * (int64_t)MATMUL_FEW_ROWS;
        return (matmul_choice){.kernel = &block_kernels[rounds][is_few]};
    }
    matmul_choice best = {0};
    fitting f;
    for (size_t i = 0; i < GPUMAT_LENGTH(kernels); i++)
        if (fit(runtime, descriptor, &kernels[i], &f) && (!best.kernel || pays(&f, best.kernel)))
            best = f.choice;
    return best;
}
