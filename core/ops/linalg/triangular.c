/* Triangular solves, by halves. */
#include "ops/linalg/steps.h"

static linalg_step step_for(const linalg_triangle *triangle, const gpumat_array *b, bool is_piece)
{
    return (linalg_step){.descriptor = {.op = GPUMAT_OP_TRIANGULAR_SOLVE,
                                        .is_upper = triangle->is_upper,
                                        .has_unit_diagonal = triangle->has_unit_diagonal,
                                        .is_conjugated = triangle->is_conjugated,
                                        .is_piece = is_piece},
                         .a = &triangle->a,
                         .b = b};
}

typedef struct range {
    int64_t begin, end;
} range;

static gpumat_status substitute_range(linalg_job *job, const linalg_triangle *whole, range rows,
                                      const gpumat_array *b)
{
    linalg_triangle part = *whole;
    part.a = block_of(&whole->a, rows.begin, rows.end, rows.begin, rows.end);
    return linalg_substitute(job, &part, b);
}

static gpumat_status ask_about_pieces(linalg_job *job, const linalg_triangle *whole,
                                      const gpumat_array *b, bool *out_is_wanted)
{
    linalg_triangle corner = *whole;
    corner.a = block_of(&whole->a, 0, GPUMAT_LINALG_SMALL, 0, GPUMAT_LINALG_SMALL);
    const gpumat_array top = row_range(b, 0, GPUMAT_LINALG_SMALL);
    const linalg_step piece = step_for(&corner, &top, true);
    return linalg_ask(job, &piece, out_is_wanted);
}

gpumat_status linalg_substitute(linalg_job *job, const linalg_triangle *triangle,
                                const gpumat_array *b)
{
    const int64_t n = rows_of(b);
    const linalg_step piece = step_for(triangle, b, true);
    if (n <= GPUMAT_LINALG_SMALL) return linalg_do_small(job, &piece);
    const bool fits_kernel = n <= LINALG_LARGEST_TRIANGLE;
    if (fits_kernel) {
        bool is_wanted;
        GPUMAT_TRY(ask_about_pieces(job, triangle, b, &is_wanted));
        if (!is_wanted) return linalg_launch(job, &piece);
    }
    const int64_t cut =
        linalg_cut_at(n, fits_kernel ? GPUMAT_LINALG_SMALL : LINALG_LARGEST_TRIANGLE);
    const range top = {0, cut}, bottom = {cut, n};
    const range first = triangle->is_upper ? bottom : top, last = triangle->is_upper ? top : bottom;
    const gpumat_array solved = row_range(b, first.begin, first.end);
    const gpumat_array rest = row_range(b, last.begin, last.end);
    const gpumat_array link = block_of(&triangle->a, last.begin, last.end, first.begin, first.end);
    const linalg_form form = {.conjugate_a = triangle->is_conjugated, .subtracts = true};

    GPUMAT_TRY(substitute_range(job, triangle, first, &solved));
    GPUMAT_TRY(linalg_multiply(job, form, &link, &solved, &rest));
    return substitute_range(job, triangle, last, &rest);
}

gpumat_status linalg_triangular_solve(linalg_job *job, const linalg_triangle *triangle,
                                      const gpumat_array *b)
{
    if (is_empty(b)) return GPUMAT_OK;
    const linalg_step whole = step_for(triangle, b, false);
    bool taken;
    GPUMAT_TRY(linalg_offer(job, &whole, &taken));
    return taken ? GPUMAT_OK : linalg_substitute(job, triangle, b);
}
