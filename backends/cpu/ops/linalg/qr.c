/* Householder QR. The reflectors of a panel act together as I - V T V^H, with T upper triangular.
 * A panel is factored by halves, which also builds its T, as Elmroth and Gustavson do. */
#include "ops/linalg/steps.h"

#include <string.h>

enum {
    NARROW = GPUMAT_LINALG_PANEL, /* so few reflectors are taken one at a time */
    FEW_COLUMNS = 6,              /* and so are any number, for so few columns */
    MANY_COLUMNS = 384            /* these repay packing V, and are shared out as tasks */
};

/* V is written out whole, with its ones and zeros, and so is T. */
typedef struct reflection {
    cpu_block v, t;
    cpu_block v_adjoint, v_packed; /* as products are to read them */
} reflection;

static reflection plain_reflection(cpu_block v, cpu_block t)
{
    return (reflection){v, t, adjoint_of(v), v};
}

static void reflect(const cpu_solver *s, const reflection *by, bool is_adjoint, cpu_block b)
{
    cpu_solver own = *s;
    const cpu_block w = cpu_solver_take(&own, by->t.rows, b.columns);
    const cpu_block y = cpu_solver_take(&own, by->t.rows, b.columns);
    cpu_solver_multiply(&own, w, NULL, 1, by->v_adjoint, b);
    cpu_solver_multiply(&own, y, NULL, 1, is_adjoint ? adjoint_of(by->t) : by->t, w);
    cpu_solver_subtract(&own, b, by->v_packed, y);
}

/* ---- One panel ---- */

static void clear(const cpu_solver *s, cpu_block a)
{
    for (int64_t j = 0; !s->is_dry && j < a.columns; j++)
        memset(cpu_matrix_from(matrix_of(a), 0, j).data, 0, (size_t)(a.rows * s->item_bytes));
}

/* What is to be made of a panel's columns: the reflectors themselves, their V and T, or both. */
enum { FACTORS = 1, JOINS = 2 };

static void make_narrow(const cpu_solver *s, cpu_block a, cpu_block taus, cpu_block v, cpu_block t,
                        int goals)
{
    if (!s->is_dry && goals & FACTORS)
        s->kernels->qr(matrix_of(a), a.rows, a.columns, matrix_of(taus).data);
    if (!(goals & JOINS)) return;
    if (!s->is_dry) s->kernels->write_reflectors(matrix_of(v), matrix_of(a), a.rows, a.columns);
    cpu_solver_multiply(s, t, NULL, 1, adjoint_of(v), v);
    if (!s->is_dry) s->kernels->join_reflectors(matrix_of(t), t.rows, matrix_of(taus).data);
}

/* The corner of T is -T1 V1^H V2 T2. */
static void join_halves(const cpu_solver *s, cpu_block v, cpu_block t, int64_t middle)
{
    const int64_t n = t.rows;
    cpu_solver own = *s;
    const cpu_block corner = column_range(row_range(t, 0, middle), middle, n);
    const cpu_block partial = cpu_solver_take(&own, middle, n - middle);
    clear(s, column_range(row_range(v, 0, middle), middle, n));
    clear(s, columns_below(t, middle, 0, middle));
    cpu_solver_multiply(&own, corner, NULL, 1, adjoint_of(columns_below(v, middle, 0, middle)),
                        columns_below(v, middle, middle, n));
    cpu_solver_multiply(&own, partial, NULL, 1, on_diagonal(t, 0, middle), corner);
    cpu_solver_multiply(&own, corner, NULL, -1, partial, on_diagonal(t, middle, n));
}

static void make_halves(const cpu_solver *s, cpu_block a, cpu_block taus, cpu_block v, cpu_block t,
                        int goals)
{
    const int64_t n = a.columns, middle = middle_of(n, NARROW);
    if (n <= NARROW) {
        make_narrow(s, a, taus, v, t, goals);
        return;
    }
    const reflection left = plain_reflection(column_range(v, 0, middle), on_diagonal(t, 0, middle));
    make_halves(s, column_range(a, 0, middle), taus, left.v, left.t, goals | JOINS);
    if (goals & FACTORS) reflect(s, &left, true, column_range(a, middle, n));
    make_halves(s, columns_below(a, middle, middle, n), row_range(taus, middle, n),
                columns_below(v, middle, middle, n), on_diagonal(t, middle, n), goals);
    if (goals & JOINS) join_halves(s, v, t, middle);
}

/* ---- Panel after panel ---- */

typedef struct qr_job {
    cpu_block a, taus;
    cpu_block b; /* that the reflectors act on */
    bool is_adjoint, is_shared;
    int64_t width;
    reflection rooms[2], made[2];
    cpu_panel panel; /* that tasks are to apply, where there is no lookahead */
} qr_job;

static qr_job job_for(cpu_solver *s, cpu_block a, cpu_block taus, cpu_block b, int slots)
{
    qr_job job = {a, taus, b, .is_adjoint = true, .is_shared = b.columns >= MANY_COLUMNS};
    job.width = cpu_solver_panel_width(s, cpu_min(taus.rows, b.columns), 2);
    if (!job.is_shared) job.width = cpu_min(job.width, GPUMAT_LINALG_SMALL);
    job.width = cpu_min(job.width, taus.rows);
    for (int slot = 0; slot < (job.is_shared ? slots : 1); slot++) {
        reflection *room = &job.rooms[slot];
        room->v = cpu_solver_take(s, a.rows, job.width);
        room->t = cpu_solver_take(s, job.width, job.width);
        if (!job.is_shared) continue;
        room->v_adjoint = cpu_solver_take_packed(s, a.rows, job.width);
        room->v_packed = cpu_solver_take_packed(s, job.width, a.rows);
    }
    return job;
}

static void make_panel(const cpu_solver *s, qr_job *job, cpu_panel panel, int goals)
{
    const reflection *room = &job->rooms[panel.slot];
    const cpu_block a = columns_below(job->a, panel.begin, panel.begin, panel.end);
    reflection made = plain_reflection(column_range(row_range(room->v, 0, a.rows), 0, a.columns),
                                       on_diagonal(room->t, 0, a.columns));
    make_halves(s, a, row_range(job->taus, panel.begin, panel.end), made.v, made.t, goals);
    if (job->is_shared && goals & JOINS) {
        made.v_adjoint = adjoint_of(cpu_solver_pack(s, room->v_adjoint, made.v));
        made.v_packed = transpose_of(cpu_solver_pack(s, room->v_packed, transpose_of(made.v)));
    }
    job->made[panel.slot] = made;
}

static bool factor_panel(const cpu_solver *s, void *context, cpu_panel panel)
{
    qr_job *job = context;
    const bool is_last = panel.end == job->a.columns;
    make_panel(s, job, panel, is_last ? FACTORS : FACTORS | JOINS);
    return !is_last;
}

static void update(const cpu_solver *s, void *context, cpu_panel by, int64_t begin, int64_t end)
{
    const qr_job *job = context;
    reflect(s, &job->made[by.slot], job->is_adjoint, columns_below(job->b, by.begin, begin, end));
}

static void update_as_task(const cpu_solver *s, void *context, int64_t begin, int64_t end)
{
    update(s, context, ((const qr_job *)context)->panel, begin, end);
}

/* To b's columns from `begin` on. */
static void apply_panel(const cpu_solver *s, qr_job *job, cpu_panel panel, int64_t begin)
{
    job->panel = panel;
    if (job->is_shared)
        cpu_solver_share(s, begin, begin, job->b.columns, update_as_task, job);
    else
        update(s, job, panel, begin, job->b.columns);
}

static cpu_panel panel_at(const qr_job *job, int64_t index)
{
    return (cpu_panel){index * job->width, cpu_min((index + 1) * job->width, job->taus.rows), 0};
}

static int64_t panel_count(const qr_job *job)
{
    return cpu_divide_up(job->taus.rows, job->width);
}

void cpu_blocked_qr(const cpu_solver *s, cpu_block a, cpu_block taus)
{
    if (a.columns <= NARROW) {
        if (!s->is_dry) s->kernels->qr(matrix_of(a), a.rows, a.columns, matrix_of(taus).data);
        return;
    }
    cpu_solver own = *s;
    qr_job job = job_for(&own, a, taus, a, 2);
    if (job.is_shared) {
        cpu_solver_factor(
            &own, &(cpu_factoring){job.width, taus.rows, a.columns, factor_panel, update, &job});
        return;
    }
    for (int64_t i = 0; i < panel_count(&job); i++) {
        const cpu_panel panel = panel_at(&job, i);
        if (factor_panel(&own, &job, panel)) apply_panel(&own, &job, panel, panel.end);
    }
}

void cpu_blocked_qr_apply(const cpu_solver *s, cpu_block a, cpu_block taus, bool is_adjoint,
                          cpu_block b)
{
    if (b.columns <= FEW_COLUMNS) {
        if (!s->is_dry)
            s->kernels->qr_apply(matrix_of(a), a.rows, taus.rows, matrix_of(taus).data, is_adjoint,
                                 matrix_of(b), b.columns);
        return;
    }
    cpu_solver own = *s;
    qr_job job = job_for(&own, a, taus, b, 1);
    job.is_adjoint = is_adjoint;
    for (int64_t i = 0, count = panel_count(&job); i < count; i++) {
        const cpu_panel panel = panel_at(&job, is_adjoint ? i : count - 1 - i);
        make_panel(&own, &job, panel, JOINS);
        apply_panel(&own, &job, panel, 0);
    }
}

static void make_identity(const cpu_solver *s, cpu_block q, int64_t begin, int64_t end)
{
    if (s->is_dry || begin == end) return;
    clear(s, column_range(row_range(q, 0, begin), begin, end));
    const cpu_block rest = columns_below(q, begin, begin, end);
    s->kernels->qr_form(matrix_of(rest), rest.rows, rest.columns, 0, NULL);
}

/* Taken last to first, a panel meets only zeros in the columns before its own. */
void cpu_blocked_qr_form(const cpu_solver *s, cpu_block b, cpu_block taus)
{
    if (b.columns <= NARROW) {
        if (!s->is_dry)
            s->kernels->qr_form(matrix_of(b), b.rows, b.columns, taus.rows, matrix_of(taus).data);
        return;
    }
    cpu_solver own = *s;
    qr_job job = job_for(&own, b, taus, b, 1);
    job.is_adjoint = false;
    make_identity(s, b, taus.rows, b.columns);
    for (int64_t i = panel_count(&job) - 1; i >= 0; i--) {
        const cpu_panel panel = panel_at(&job, i);
        make_panel(&own, &job, panel, JOINS);
        make_identity(s, b, panel.begin, panel.end);
        apply_panel(&own, &job, panel, panel.begin);
    }
}
