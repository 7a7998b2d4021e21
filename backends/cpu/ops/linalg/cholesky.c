/* Cholesky, in either order: a large matrix by panels, and the blocks on its diagonal by halves. */
#include "ops/linalg/steps.h"

#include <string.h>

enum {
    SMALL = GPUMAT_LINALG_SMALL,
    LARGE = 384 /* a smaller matrix is all done by halves */
};

static bool is_row_major(const cpu_solver *s, cpu_block a)
{
    return a.strides.column_bytes == s->item_bytes;
}

/* ---- By halves ---- */

/* The block is computed whole, though only half is kept. */
static void subtract_on_diagonal(const cpu_solver *s, cpu_block d, cpu_block x)
{
    const int64_t n = d.rows;
    const bool by_rows = is_row_major(s, d);
    cpu_solver own = *s;
    const cpu_block taken = cpu_solver_take(&own, n, n);
    const cpu_block whole = by_rows ? transpose_of(taken) : taken;
    cpu_solver_multiply(&own, whole, &d, -1, x, adjoint_of(x));
    if (!d.base || !whole.base) return; /* a dry run */
    for (int64_t i = 0; i < n; i++) {
        const int64_t column = by_rows ? 0 : i;
        memcpy(cpu_matrix_from(matrix_of(d), i, column).data,
               cpu_matrix_from(matrix_of(whole), i, column).data,
               (size_t)((by_rows ? i + 1 : n - i) * s->item_bytes));
    }
}

/* d -= x x^H, in the lower triangle alone. */
static void subtract_hermitian(const cpu_solver *s, cpu_block d, cpu_block x)
{
    const int64_t n = d.rows, granule = cpu_solver_granule(s);
    if (n <= granule) {
        subtract_on_diagonal(s, d, x);
        return;
    }
    const int64_t middle = middle_of(n, granule);
    const cpu_block top = row_range(x, 0, middle), bottom = row_range(x, middle, n);
    subtract_hermitian(s, on_diagonal(d, 0, middle), top);
    cpu_solver_subtract(s, columns_below(d, middle, 0, middle), bottom, adjoint_of(top));
    subtract_hermitian(s, on_diagonal(d, middle, n), bottom);
}

/* x L^H = below is conj(L) x^T = below^T. */
static void solve_below(const cpu_solver *s, cpu_block l, cpu_block below)
{
    cpu_blocked_substitute(s, (cpu_block_triangle){.a = conjugate_of(l)}, transpose_of(below));
}

static int32_t factor_halves(const cpu_solver *s, cpu_block a)
{
    const int64_t n = a.rows;
    if (n <= SMALL) return s->is_dry ? 0 : s->kernels->cholesky(matrix_of(a), n);
    const int64_t middle = middle_of(n, SMALL);
    const cpu_block first = on_diagonal(a, 0, middle), last = on_diagonal(a, middle, n);
    const cpu_block below = columns_below(a, middle, 0, middle);
    int32_t info = factor_halves(s, first);
    if (info > 0) return info;
    solve_below(s, first, below);
    subtract_hermitian(s, last, below);
    info = factor_halves(s, last);
    return info > 0 ? (int32_t)middle + info : 0;
}

/* ---- By panels ---- */

typedef struct cholesky_job {
    cpu_block a;
    int32_t info;
    int64_t width;
    cpu_block rooms[2], packed[2]; /* for what lies below a panel's triangle */
} cholesky_job;

static bool factor_panel(const cpu_solver *s, void *context, cpu_panel panel)
{
    cholesky_job *job = context;
    const cpu_block top = on_diagonal(job->a, panel.begin, panel.end);
    const cpu_block below = columns_below(job->a, panel.end, panel.begin, panel.end);
    const int32_t info = factor_halves(s, top);
    if (info > 0) job->info = (int32_t)panel.begin + info;
    if (info > 0 || below.rows == 0) return false;
    solve_below(s, top, below);
    job->packed[panel.slot] =
        transpose_of(cpu_solver_pack(s, job->rooms[panel.slot], transpose_of(below)));
    return true;
}

/* A task takes whole lines of the triangle, so past the next panel those of a row-major one are
 * rows. The packed factor is always the one that runs along them. */
static void update(const cpu_solver *s, void *context, cpu_panel by, int64_t begin, int64_t end)
{
    const cholesky_job *job = context;
    const cpu_block a = job->a, l = column_range(a, by.begin, by.end),
                    own = row_range(l, begin, end);
    const int64_t n = a.rows, past_next = by.end + job->width;
    cpu_block packed = job->packed[by.slot];
    packed.offset_bytes -= by.end * packed.strides.row_bytes; /* its rows now count as l's do */

    subtract_hermitian(s, on_diagonal(a, begin, end), own);
    if (!is_row_major(s, a))
        cpu_solver_subtract(s, columns_below(a, end, begin, end), row_range(packed, end, n),
                            adjoint_of(own));
    else if (begin < past_next)
        cpu_solver_subtract(s, columns_below(a, end, begin, end), row_range(l, end, n),
                            adjoint_of(row_range(packed, begin, end)));
    else
        cpu_solver_subtract(s, column_range(row_range(a, begin, end), past_next, begin), own,
                            adjoint_of(row_range(packed, past_next, begin)));
}

int32_t cpu_blocked_cholesky(const cpu_solver *s, cpu_block a)
{
    const int64_t n = a.rows;
    if (n < LARGE) return factor_halves(s, a);
    cpu_solver own = *s;
    cholesky_job job = {a, .width = cpu_solver_panel_width(s, n, 1)};
    for (int slot = 0; slot < 2; slot++)
        job.rooms[slot] = cpu_solver_take_packed(&own, job.width, n - job.width);
    cpu_solver_factor(&own, &(cpu_factoring){job.width, n, n, factor_panel, update, &job});
    return job.info;
}
