/* LU with partial pivoting: a large matrix by panels, and a panel by halves of its columns. */
#include "ops/linalg/steps.h"
#include "pool.h"

enum {
    SMALL = GPUMAT_LINALG_SMALL,
    NARROW = GPUMAT_LINALG_PANEL,
    LARGE = 384, /* a shorter diagonal is all done by halves */
    SWAPPED_COLUMNS = 16
};

/* Places and pivots count from the corner of the whole. */
typedef struct lu_job {
    const cpu_linalg_kernels *kernels;
    cpu_block a;
    int32_t *pivots, info;
    int64_t width, diagonal;
    cpu_block rooms[2], packed[2]; /* for what lies below a panel's triangle */
} lu_job;

/* ---- Swapping rows ---- */

typedef struct swap_job {
    const lu_job *lu;
    int64_t first_pivot, end_pivot, first_column;
} swap_job;

static void swap_in_columns(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const swap_job *job = context;
    const lu_job *lu = job->lu;
    lu->kernels->swap_rows(
        cpu_matrix_from(matrix_of(lu->a), job->first_pivot, job->first_column + begin), end - begin,
        lu->pivots + job->first_pivot, job->end_pivot - job->first_pivot,
        (int32_t)job->first_pivot + 1);
}

static void swap_rows(const cpu_solver *s, const lu_job *lu, int64_t first_pivot, int64_t end_pivot,
                      int64_t begin, int64_t end)
{
    if (s->is_dry) return;
    const double work_ns = 2 * (double)(end_pivot - first_pivot) * (double)(end - begin);
    cpu_parallel_for(cpu_threads_for(s->device.threads, work_ns), end - begin, SWAPPED_COLUMNS,
                     swap_in_columns, &(swap_job){lu, first_pivot, end_pivot, begin});
}

/* Each column gets the pivots of all the panels after its own, while it is in the cache. */
static void swap_in_earlier_panels(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const lu_job *lu = context;
    for (int64_t next; begin < end; begin = next) {
        const int64_t later = cpu_round_up(begin + 1, lu->width);
        next = cpu_min(later, end);
        if (later < lu->diagonal)
            swap_in_columns(&(swap_job){lu, later, lu->diagonal, 0}, begin, next, worker);
    }
}

/* ---- By halves ---- */

/* Does to later columns what factoring the earlier did to those, whose lower part is `l`. */
static void carry_over(const cpu_solver *s, const lu_job *lu, cpu_panel earlier, cpu_block l,
                       int64_t begin, int64_t end)
{
    const cpu_block_triangle top = {on_diagonal(lu->a, earlier.begin, earlier.end),
                                    .has_unit_diagonal = true};
    const cpu_block u = column_range(row_range(lu->a, earlier.begin, earlier.end), begin, end);
    swap_rows(s, lu, earlier.begin, earlier.end, begin, end);
    cpu_blocked_substitute(s, top, u);
    cpu_solver_subtract(s, columns_below(lu->a, earlier.end, begin, end), l, u);
}

static void factor_columns(const cpu_solver *s, lu_job *lu, int64_t begin, int64_t end)
{
    const int64_t m = lu->a.rows - begin, n = end - begin;
    if (n <= (m <= SMALL ? SMALL : NARROW)) {
        if (s->is_dry) return;
        const int32_t info = s->kernels->lu(matrix_of(columns_below(lu->a, begin, begin, end)), m,
                                            n, lu->pivots + begin, (int32_t)begin + 1);
        if (info > 0 && lu->info == 0) lu->info = (int32_t)begin + info;
        return;
    }
    const int64_t middle = begin + (m < n ? m : middle_of(n, NARROW));
    factor_columns(s, lu, begin, middle);
    carry_over(s, lu, (cpu_panel){begin, middle, 0}, columns_below(lu->a, middle, begin, middle),
               middle, end);
    if (m < n) return;
    factor_columns(s, lu, middle, end);
    swap_rows(s, lu, middle, end, begin, middle);
}

/* ---- By panels ---- */

static bool factor_panel(const cpu_solver *s, void *job, cpu_panel panel)
{
    lu_job *lu = job;
    factor_columns(s, lu, panel.begin, panel.end);
    if (panel.end == lu->a.columns) return false;
    const cpu_block l = columns_below(lu->a, panel.end, panel.begin, panel.end);
    lu->packed[panel.slot] =
        transpose_of(cpu_solver_pack(s, lu->rooms[panel.slot], transpose_of(l)));
    return true;
}

static void update(const cpu_solver *s, void *job, cpu_panel by, int64_t begin, int64_t end)
{
    const lu_job *lu = job;
    carry_over(s, lu, by, lu->packed[by.slot], begin, end);
}

int32_t cpu_blocked_lu(const cpu_solver *s, cpu_block a, int32_t *pivots)
{
    lu_job lu = {s->kernels, a, pivots, .diagonal = cpu_min(a.rows, a.columns)};
    if (lu.diagonal < LARGE) {
        factor_columns(s, &lu, 0, a.columns);
        return lu.info;
    }
    cpu_solver own = *s;
    lu.width = cpu_solver_panel_width(s, lu.diagonal, 1);
    for (int slot = 0; slot < 2; slot++)
        lu.rooms[slot] = cpu_solver_take_packed(&own, lu.width, a.rows - lu.width);
    cpu_solver_factor(
        &own, &(cpu_factoring){lu.width, lu.diagonal, a.columns, factor_panel, update, &lu});
    if (!s->is_dry)
        cpu_parallel_for(s->device.threads, lu.diagonal, SWAPPED_COLUMNS, swap_in_earlier_panels,
                         &lu);
    return lu.info;
}
