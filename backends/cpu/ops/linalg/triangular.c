/* Triangular solves, by halves. */
#include "ops/linalg/steps.h"
#include "pool.h"

enum {
    SMALL = GPUMAT_LINALG_SMALL,
    GEMV_COLUMNS = 3, /* so few right-hand sides are taken one at a time */
    TASK_COLUMNS = 64
};

typedef struct small_job {
    const cpu_linalg_kernels *kernels;
    cpu_triangle triangle;
    cpu_matrix b;
} small_job;

static void substitute_columns(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const small_job *job = context;
    job->kernels->substitute(&job->triangle, cpu_matrix_from(job->b, 0, begin), end - begin);
}

static void substitute_small(const cpu_solver *s, cpu_block_triangle t, cpu_block b)
{
    if (s->is_dry) return;
    small_job job = {s->kernels,
                     {matrix_of(t.a), b.rows, t.is_upper, t.has_unit_diagonal, t.a.is_conjugated},
                     matrix_of(b)};
    const uint32_t threads = cpu_threads_for(s->device.threads, (double)b.rows * (double)b.columns);
    cpu_parallel_for(threads, b.columns,
                     cpu_round_up(cpu_divide_up(b.columns, 2 * (int64_t)threads), TASK_COLUMNS),
                     substitute_columns, &job);
}

typedef struct gemv_job {
    const cpu_linalg_kernels *kernels;
    cpu_block y, a, x;
} gemv_job;

static void subtract_in_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const gemv_job *job = context;
    for (int64_t j = 0; j < job->y.columns; j++)
        job->kernels->subtract_gemv(cpu_matrix_from(matrix_of(job->y), begin, j).data,
                                    matrix_of(row_range(job->a, begin, end)),
                                    cpu_matrix_from(matrix_of(job->x), 0, j).data, end - begin,
                                    job->a.columns, job->a.is_conjugated);
}

/* rest -= a solved. */
static void subtract_solved(const cpu_solver *s, cpu_block rest, cpu_block a, cpu_block solved)
{
    const int64_t item_bytes = s->item_bytes;
    if (!s->kernels->subtract_gemv || rest.columns > GEMV_COLUMNS ||
        rest.strides.row_bytes != item_bytes) {
        cpu_solver_subtract(s, rest, a, solved);
    } else if (!s->is_dry) {
        const double work_ns = (double)a.rows * (double)a.columns * (double)item_bytes / 64;
        const uint32_t threads = cpu_threads_for(s->device.threads, work_ns);
        cpu_parallel_for(threads, a.rows, cpu_round_up(cpu_divide_up(a.rows, threads), SMALL),
                         subtract_in_rows, &(gemv_job){s->kernels, rest, a, solved});
    }
}

static cpu_block_triangle part_of(cpu_block_triangle whole, int64_t begin, int64_t end)
{
    whole.a = on_diagonal(whole.a, begin, end);
    return whole;
}

void cpu_blocked_substitute(const cpu_solver *s, cpu_block_triangle t, cpu_block b)
{
    const int64_t n = b.rows;
    if (n <= SMALL) {
        substitute_small(s, t, b);
        return;
    }
    const int64_t middle = middle_of(n, SMALL);
    const int64_t first = t.is_upper ? middle : 0, first_end = t.is_upper ? n : middle;
    const int64_t last = t.is_upper ? 0 : middle, last_end = t.is_upper ? middle : n;
    const cpu_block solved = row_range(b, first, first_end), rest = row_range(b, last, last_end);
    cpu_blocked_substitute(s, part_of(t, first, first_end), solved);
    subtract_solved(s, rest, column_range(row_range(t.a, last, last_end), first, first_end),
                    solved);
    cpu_blocked_substitute(s, part_of(t, last, last_end), rest);
}
