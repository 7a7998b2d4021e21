/* Cholesky, by halves. */
#include "ops/linalg/steps.h"

/* A block this small on the diagonal is updated whole, though only its lower half is needed. */
enum { WHOLE_BLOCK = 256 };

static linalg_step step_for(const gpumat_array *a, const gpumat_array *info, int64_t origin,
                            bool is_piece)
{
    return (linalg_step){
        .descriptor = {.op = GPUMAT_OP_CHOLESKY, .is_piece = is_piece, .origin = origin},
        .a = a,
        .info = info};
}

/* d -= x y^H. */
static gpumat_status subtract_product(linalg_job *job, const gpumat_array *x, const gpumat_array *y,
                                      const gpumat_array *d)
{
    const gpumat_array transposed = transpose_of(y);
    const linalg_form form = {.conjugate_b = true, .subtracts = true};
    return linalg_multiply(job, form, x, &transposed, d);
}

/* d -= x x^H, in the lower triangle and a little beyond. */
static gpumat_status subtract_square(linalg_job *job, const gpumat_array *x, const gpumat_array *d)
{
    const int64_t n = rows_of(d);
    if (n <= WHOLE_BLOCK) return subtract_product(job, x, x, d);
    const int64_t cut = linalg_cut_at(n, GPUMAT_LINALG_SMALL);
    const gpumat_array top = row_range(x, 0, cut), bottom = row_range(x, cut, n);
    const gpumat_array first = block_of(d, 0, cut, 0, cut), link = block_of(d, cut, n, 0, cut);
    const gpumat_array last = block_of(d, cut, n, cut, n);
    GPUMAT_TRY(subtract_square(job, &top, &first));
    GPUMAT_TRY(subtract_product(job, &bottom, &top, &link));
    return subtract_square(job, &bottom, &last);
}

static gpumat_status factor(linalg_job *job, const gpumat_array *a, const gpumat_array *info,
                            int64_t origin)
{
    const int64_t n = rows_of(a), cut = linalg_cut_at(n, GPUMAT_LINALG_SMALL);
    if (n <= GPUMAT_LINALG_SMALL) {
        const linalg_step piece = step_for(a, info, origin, true);
        return linalg_do_small(job, &piece);
    }
    const linalg_triangle first = {block_of(a, 0, cut, 0, cut), .is_conjugated = true};
    const gpumat_array link = block_of(a, cut, n, 0, cut), last = block_of(a, cut, n, cut, n);
    /* x L^H = link is conj(L) x^T = link^T. */
    const gpumat_array transposed = transpose_of(&link);
    GPUMAT_TRY(factor(job, &first.a, info, origin));
    GPUMAT_TRY(linalg_substitute(job, &first, &transposed));
    GPUMAT_TRY(subtract_square(job, &link, &last));
    return factor(job, &last, info, origin + cut);
}

static gpumat_status factor_in_pieces(linalg_job *job, const gpumat_array *a,
                                      const gpumat_array *info)
{
    GPUMAT_TRY(factor(job, a, info, 0));
    const bool is_spoiled = rows_of(a) > GPUMAT_LINALG_SMALL; /* by subtract_square */
    return is_spoiled ? linalg_extract(job, GPUMAT_PART_LOWER, a, a) : GPUMAT_OK;
}

gpumat_status linalg_cholesky(linalg_job *job, const gpumat_array *a, const gpumat_array *info)
{
    if (is_empty(a)) return GPUMAT_OK;
    const linalg_step whole = step_for(a, info, 0, false);
    bool taken;
    GPUMAT_TRY(linalg_offer(job, &whole, &taken));
    if (!taken) return factor_in_pieces(job, a, info);

    /* cuSOLVER takes a NaN or an infinity for a positive pivot, and has no kernel to look for one.
     */
    const bool is_gpu = job->stream->runtime->target.execution == GPUMAT_EXECUTION_GRID;
    return is_gpu ? linalg_find_nan_pivot(job, a, info) : GPUMAT_OK;
}
