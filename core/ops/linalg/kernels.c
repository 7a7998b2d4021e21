#include "ops/linalg/kernels.h"

#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "kernel/binding.h"
#include "runtime/route.h"

enum {
    SIDES = 4,          /* as in substitute.gk */
    TALLEST_PANEL = 512 /* that the lanes of lu_panel read all at once */
};

static const char outcome_instance[] = "ops/linalg/outcome.gk";

gpumat_status linalg_launch_named(const linalg_job *job, gpumat_dtype dtype, const char *kernel,
                                  gpumat_shape extent, gpumat_args args)
{
    static const char *const instances[] = {
        [GPUMAT_F32] = "ops/linalg/linalg.gk REAL=float",
        [GPUMAT_F64] = "ops/linalg/linalg.gk REAL=double",
        [GPUMAT_COMPLEX64] = "ops/linalg/linalg.gk REAL=float COMPLEX=gm_complex64",
        [GPUMAT_COMPLEX128] = "ops/linalg/linalg.gk REAL=double COMPLEX=gm_complex128"};
    return builtin_launch(job->stream, instances[dtype], kernel, extent, args);
}

gpumat_status linalg_offer_auxiliary(const linalg_job *job, linalg_auxiliary call, bool *out_taken)
{
    gpumat_auxiliary_descriptor *d = &call.descriptor;
    command_operand operands[GPUMAT_AUXILIARY_MAX_OPERANDS];
    const gpumat_array *first = call.operands[0], *last = first;
    d->size_bytes = sizeof *d;
    d->dtype = first->dtype;
    d->rows = rows_of(first), d->columns = columns_of(first);
    uint32_t count = 0;
    for (; count < GPUMAT_AUXILIARY_MAX_OPERANDS && call.operands[count]; count++) {
        last = call.operands[count];
        for (int axis = 0; axis < 3; axis++) {
            d->extent[count][axis] = last->shape.extent[axis];
            d->stride_elems[count][axis] = repeated(last, 1).stride[axis];
        }
        operands[count] = array_operand(last, call.uses[count] == 'w');
    }
    d->batch = batch_of(last);
    *out_taken = is_empty(last) && is_empty(first);
    if (*out_taken) return GPUMAT_OK;

    if (call.reports) operands[count++] = fault_operand();
    const stream_command command = {.name = job->operation,
                                    .operands = operands,
                                    .operand_count = count,
                                    .values = d,
                                    .value_bytes = sizeof *d};
    return route_try(job->stream, GPUMAT_OP_LINALG_AUXILIARY, &command, out_taken);
}

/* The choice goes by the whole matrix, so that one kernel serves all its panels. */
static const char *lu_kernel(const gpumat_linalg_descriptor *d)
{
    const int64_t rows = d->origin + d->m;
    if (rows <= GPUMAT_LINALG_SMALL || d->m < d->n) return "lu_leaf";
    return rows <= TALLEST_PANEL ? "lu_panel" : "lu_tall_panel";
}

static bool is_small_batch(const gpumat_linalg_descriptor *d)
{
    return d->batch > 1 && d->n <= GPUMAT_LINALG_SMALL;
}

static gpumat_status launch_swaps(const linalg_job *job, const gpumat_linalg_descriptor *d,
                                  const linalg_step *s)
{
    const bool by_lanes = is_small_batch(d);
    return linalg_launch_named(job, d->dtype, by_lanes ? "swap_rows" : "permute_rows",
                               GPUMAT_SHAPE(d->batch, by_lanes ? d->r : divide_up(d->r, SIDES)),
                               GPUMAT_ARGS(s->b, s->pivots, (int32_t)d->origin));
}

static gpumat_status launch_substitution(const linalg_job *job, const gpumat_linalg_descriptor *d,
                                         const linalg_step *s)
{
    if (is_small_batch(d))
        return linalg_launch_named(
            job, d->dtype, "substitute", GPUMAT_SHAPE(d->batch, d->r),
            GPUMAT_ARGS(s->a, s->b, d->is_upper, d->has_unit_diagonal, d->is_conjugated));
    int32_t team_bits = 0;
    while (1 << team_bits < max_i64(d->n, GPUMAT_LINALG_SMALL)) team_bits++;
    const int64_t bands = divide_up(d->r, SIDES * (LINALG_LARGEST_TRIANGLE >> team_bits));
    return linalg_launch_named(
        job, d->dtype, "substitute_in_teams", GPUMAT_SHAPE(d->batch, bands),
        GPUMAT_ARGS(s->a, s->b, team_bits, d->is_upper, d->has_unit_diagonal, d->is_conjugated));
}

gpumat_status linalg_launch(const linalg_job *job, const linalg_step *step)
{
    const gpumat_linalg_descriptor d = linalg_describe(step);
    const int32_t origin = (int32_t)d.origin;
    gpumat_array views[GPUMAT_LINALG_OPERAND_COUNT];
    linalg_step s = {0};
    for (int i = 0; i < GPUMAT_LINALG_OPERAND_COUNT; i++)
        if (step->operands[i]) s.operands[i] = as_argument(step->operands[i], d.batch, &views[i]);

    const gpumat_shape matrices = GPUMAT_SHAPE(d.batch);
    switch (d.op) {
    case GPUMAT_OP_LU:
        return linalg_launch_named(job, d.dtype, lu_kernel(&d), matrices,
                                   GPUMAT_ARGS(s.a, s.pivots, s.info, origin));
    case GPUMAT_OP_SWAP_ROWS: return launch_swaps(job, &d, &s);
    case GPUMAT_OP_CHOLESKY:
        return linalg_launch_named(job, d.dtype, "cholesky", matrices,
                                   GPUMAT_ARGS(s.a, s.info, origin));
    case GPUMAT_OP_QR:
        return linalg_launch_named(job, d.dtype, "qr", matrices, GPUMAT_ARGS(s.a, s.values));
    default: return launch_substitution(job, &d, &s);
    }
}

gpumat_status linalg_weigh(const linalg_job *job, const gpumat_array *gram,
                           const gpumat_array *taus, const gpumat_array *w, bool is_adjoint)
{
    const int64_t batch = batch_of(w);
    return linalg_launch_named(
        job, w->dtype, "weigh", GPUMAT_SHAPE(batch, columns_of(w)),
        GPUMAT_ARGS(MATRICES(gram, batch), MATRICES(taus, batch), MATRICES(w, batch), is_adjoint));
}

gpumat_status linalg_extract(const linalg_job *job, linalg_part part, const gpumat_array *source,
                             const gpumat_array *target)
{
    enum { KEEP = GPUMAT_EXTRACTED_KEPT, ZERO = GPUMAT_EXTRACTED_ZERO, ONE = GPUMAT_EXTRACTED_ONE };
    static const int32_t below_on_above[][3] = {[GPUMAT_PART_LOWER] = {KEEP, KEEP, ZERO},
                                                [GPUMAT_PART_UNIT_LOWER] = {KEEP, ONE, ZERO},
                                                [GPUMAT_PART_UPPER] = {ZERO, KEEP, KEEP},
                                                [GPUMAT_PART_CONJUGATED] = {KEEP, KEEP, KEEP},
                                                [GPUMAT_PART_IDENTITY] = {ZERO, ONE, ZERO}};
    const bool is_transposed = leading_elems_of(target) > 0;
    const gpumat_array whole = repeated(source, batch_of(target));
    const gpumat_array to = is_transposed ? transpose_of(target) : *target;
    gpumat_array from = is_transposed ? transpose_of(&whole) : whole;
    if (from.stride[2] != 1 && columns_of(&from) > 1) { /* a copy is best at transposing */
        GPUMAT_TRY(copy_view(job->stream, job->operation, &from, &to));
        from = to;
    }
    const int32_t *parts = below_on_above[part];
    const int32_t below = parts[is_transposed ? 2 : 0], above = parts[is_transposed ? 0 : 2];
    const bool conjugates = part == GPUMAT_PART_CONJUGATED;
    const linalg_auxiliary call = {{.routine = GPUMAT_AUXILIARY_EXTRACT,
                                    .below = (gpumat_extracted)below,
                                    .diagonal = (gpumat_extracted)parts[1],
                                    .above = (gpumat_extracted)above,
                                    .is_conjugated = conjugates},
                                   .operands = {&from, &to},
                                   .uses = "rw"};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    return linalg_launch_named(job, to.dtype, "extract", to.shape,
                               GPUMAT_ARGS(&from, &to, below, parts[1], above, conjugates));
}

gpumat_status linalg_find_zero_pivot(const linalg_job *job, const gpumat_array *a,
                                     const gpumat_array *info)
{
    const linalg_auxiliary call = {
        {.routine = GPUMAT_AUXILIARY_FIND_ZERO_PIVOT}, .operands = {a, info}, .uses = "rw"};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    const int64_t batch = batch_of(a);
    return linalg_launch_named(job, a->dtype, "find_zero_pivot", GPUMAT_SHAPE(batch),
                               GPUMAT_ARGS(MATRICES(a, batch), MATRICES(info, batch)));
}

gpumat_status linalg_find_nan_pivot(const linalg_job *job, const gpumat_array *a,
                                    const gpumat_array *info)
{
    const int64_t batch = batch_of(a);
    return linalg_launch_named(job, a->dtype, "find_nan_pivot", GPUMAT_SHAPE(batch),
                               GPUMAT_ARGS(MATRICES(a, batch), MATRICES(info, batch)));
}

gpumat_status linalg_determinant(const linalg_job *job, const gpumat_array *lu,
                                 const gpumat_array *pivots, const linalg_scaling *scaling,
                                 const gpumat_array *values, const gpumat_array *logarithms)
{
    const linalg_auxiliary call = {
        {.routine = logarithms ? GPUMAT_AUXILIARY_LOG_DETERMINANT : GPUMAT_AUXILIARY_DETERMINANT},
        .operands = {lu, pivots, &scaling->of_rows, &scaling->of_columns, values, logarithms},
        .uses = "rrrrww"};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    const int64_t batch = batch_of(values);
    const gpumat_array none = no_rows(values, real_dtype_of(values->dtype));
    return linalg_launch_named(
        job, lu->dtype, "determinant", GPUMAT_SHAPE(batch),
        GPUMAT_ARGS(MATRICES(lu, batch), MATRICES(pivots, batch),
                    MATRICES(&scaling->of_rows, batch), MATRICES(&scaling->of_columns, batch),
                    MATRICES(values, batch), MATRICES(logarithms ? logarithms : &none, batch)));
}

gpumat_status linalg_report(const linalg_job *job, const gpumat_array *info,
                            const gpumat_array *verdicts, gpumat_status status,
                            gpumat_fault_cause cause)
{
    if (!verdicts) verdicts = info;
    int32_t subject;
    GPUMAT_TRY(fault_subject_add(job->stream->runtime, job->operation, &subject));
    const linalg_auxiliary call = {{.routine = GPUMAT_AUXILIARY_REPORT,
                                    .fault_subject = subject,
                                    .status = (int32_t)status,
                                    .cause = (int32_t)cause},
                                   .operands = {info, verdicts},
                                   .uses = "rr",
                                   .reports = true};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    return builtin_launch(job->stream, outcome_instance, "report", GPUMAT_SHAPE(1),
                          GPUMAT_ARGS(MATRICES(info, batch_of(info)),
                                      MATRICES(verdicts, batch_of(verdicts)), (int32_t)status,
                                      (int32_t)cause, GPUMAT_STRUCT(fault_record_arg(), subject)));
}

gpumat_status linalg_export_pivots(const linalg_job *job, const gpumat_array *pivots)
{
    const linalg_auxiliary call = {
        {.routine = GPUMAT_AUXILIARY_EXPORT_PIVOTS}, .operands = {pivots}, .uses = "w"};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    const int64_t batch = batch_of(pivots);
    return builtin_launch(job->stream, outcome_instance, "count_from_zero",
                          GPUMAT_SHAPE(batch, rows_of(pivots)),
                          GPUMAT_ARGS(MATRICES(pivots, batch)));
}

gpumat_status linalg_import_pivots(const linalg_job *job, const gpumat_array *given,
                                   const gpumat_array *pivots)
{
    const int64_t batch = batch_of(pivots);
    int32_t subject;
    GPUMAT_TRY(fault_subject_add(job->stream->runtime, "lu_solve: pivots", &subject));
    const linalg_auxiliary call = {
        {.routine = GPUMAT_AUXILIARY_IMPORT_PIVOTS, .fault_subject = subject},
        .operands = {given, pivots},
        .uses = "rw",
        .reports = true};
    bool taken;
    GPUMAT_TRY(linalg_offer_auxiliary(job, call, &taken));
    if (taken) return GPUMAT_OK;
    return builtin_launch(job->stream, outcome_instance, "count_from_one",
                          GPUMAT_SHAPE(batch, rows_of(pivots)),
                          GPUMAT_ARGS(MATRICES(given, batch), MATRICES(pivots, batch),
                                      GPUMAT_STRUCT(fault_record_arg(), subject)));
}
