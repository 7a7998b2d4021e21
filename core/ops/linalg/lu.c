/* LU with partial pivoting, by halves of the columns. */
#include "ops/linalg/steps.h"

/* Part of a factorisation: what lies below and to the right of one place on the diagonal. */
typedef struct part {
    gpumat_array a, pivots;
    const gpumat_array *info;
    int64_t origin;
} part;

static linalg_step step_for(const part *p, bool is_piece)
{
    return (linalg_step){
        .descriptor = {.op = GPUMAT_OP_LU, .is_piece = is_piece, .origin = p->origin},
        .a = &p->a,
        .pivots = &p->pivots,
        .info = p->info};
}

static gpumat_status swap_rows(linalg_job *job, const gpumat_array *pivots, int64_t origin,
                               const gpumat_array *b)
{
    const linalg_step step = {.descriptor = {.op = GPUMAT_OP_SWAP_ROWS,
                                             .is_piece = true,
                                             .origin = origin,
                                             .n = rows_of(pivots)},
                              .b = b,
                              .pivots = pivots};
    return linalg_do_small(job, &step);
}

static part columns_from(const part *p, int64_t begin, int64_t end)
{
    return (part){block_of(&p->a, begin, rows_of(&p->a), begin, end),
                  row_range(&p->pivots, begin, min_i64(end, rows_of(&p->pivots))), p->info,
                  p->origin + begin};
}

/* Does to later columns what factoring those on the left did to them. */
static gpumat_status carry_over(linalg_job *job, const part *left, const gpumat_array *later)
{
    const int64_t m = rows_of(later), k = columns_of(&left->a);
    const linalg_triangle top_of_l = {row_range(&left->a, 0, k), .has_unit_diagonal = true};
    const gpumat_array rest_of_l = row_range(&left->a, k, m);
    const gpumat_array u = row_range(later, 0, k), rest = row_range(later, k, m);
    GPUMAT_TRY(swap_rows(job, &left->pivots, left->origin, later));
    GPUMAT_TRY(linalg_substitute(job, &top_of_l, &u));
    return linalg_multiply(job, (linalg_form){.subtracts = true}, &rest_of_l, &u, &rest);
}

static gpumat_status factor(linalg_job *job, const part *p)
{
    const int64_t m = rows_of(&p->a), n = columns_of(&p->a);
    const linalg_step piece = step_for(p, true);
    if (n <= (m <= GPUMAT_LINALG_SMALL ? GPUMAT_LINALG_SMALL : GPUMAT_LINALG_PANEL))
        return linalg_do_small(job, &piece);

    const bool fits_kernel = n <= GPUMAT_LINALG_SMALL;
    const int64_t cut = fits_kernel ? GPUMAT_LINALG_PANEL
                        : m < n     ? m
                                    : linalg_cut_at(n, GPUMAT_LINALG_SMALL);
    const part left = columns_from(p, 0, cut);
    if (fits_kernel) {
        const linalg_step half = step_for(&left, true);
        bool is_wanted;
        GPUMAT_TRY(linalg_ask(job, &half, &is_wanted));
        if (!is_wanted) return linalg_launch(job, &piece);
    }
    const gpumat_array later = column_range(&p->a, cut, n);
    GPUMAT_TRY(factor(job, &left));
    GPUMAT_TRY(carry_over(job, &left, &later));
    if (cut == m) return GPUMAT_OK;

    const part right = columns_from(p, cut, n);
    const gpumat_array earlier = row_range(&left.a, cut, m);
    GPUMAT_TRY(factor(job, &right));
    return swap_rows(job, &right.pivots, right.origin, &earlier);
}

gpumat_status linalg_lu(linalg_job *job, const gpumat_array *a, const gpumat_array *pivots,
                        const gpumat_array *info)
{
    if (is_empty(a)) return GPUMAT_OK;
    const part all = {*a, *pivots, info, 0};
    const linalg_step whole = step_for(&all, false);
    bool taken;
    GPUMAT_TRY(linalg_offer(job, &whole, &taken));
    return taken ? GPUMAT_OK : factor(job, &all);
}

gpumat_status linalg_lu_solve(linalg_job *job, const gpumat_array *lu, const gpumat_array *pivots,
                              const gpumat_array *b)
{
    if (is_empty(b)) return GPUMAT_OK;
    const linalg_step whole = {
        .descriptor.op = GPUMAT_OP_LU_SOLVE, .a = lu, .b = b, .pivots = pivots};
    bool taken;
    GPUMAT_TRY(linalg_offer(job, &whole, &taken));
    if (taken) return GPUMAT_OK;

    const linalg_triangle l = {*lu, .has_unit_diagonal = true}, u = {*lu, .is_upper = true};
    GPUMAT_TRY(swap_rows(job, pivots, 0, b));
    GPUMAT_TRY(linalg_triangular_solve(job, &l, b));
    return linalg_triangular_solve(job, &u, b);
}
