/* A pass folds the chunks of one axis. Passes over the results follow, until one is left of each.
 */
#include "ops/reduce/portable.h"

#include "array/arena.h"
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"

#include <stdio.h>
#include <string.h>

enum {
    LANES = 128, /* this and the next are as in lines.gk */
    RUN = 8,     /* but for elements under 32 bits, whose runs are twice as long */
    STEPS = 16,  /* runs that a lane joins one after another, which bounds the rounding error */
    FEWEST_GROUPS = 512, /* that keep a large GPU busy */
    FEWEST_STEPS = 4,    /* that repay a lane's start, where there is work for all */
    WARP = 32,           /* lanes whose accesses coalesce */
    LINE_AXIS = 6,
    FOLDED_AXIS = 7
};

/* A `recipe` of partial.gk. */
typedef struct recipe {
    int64_t divisor, variance_count;
    int32_t term, finds_index, reads_records, writes_records, divides, takes_root;
    kernel_format other, output;
} recipe;

/* The least power of two that reaches the count, or else `most`. */
static int32_t lanes_for(int64_t count, int32_t most)
{
    int32_t lanes = 1;
    while (lanes < count && lanes < most) lanes *= 2;
    return lanes;
}

static void pad(gpumat_array *view, int32_t kept_rank)
{
    if (kept_rank > 0 && kept_rank < view->shape.rank)
        axes_move(view, kept_rank - 1, view->shape.rank - 2);
    if (kept_rank == view->shape.rank && kept_rank < GPUMAT_MAX_RANK)
        axes_insert(view, kept_rank, 1, 0);
    while (view->shape.rank < GPUMAT_MAX_RANK)
        axes_insert(view, view->shape.rank > 2 ? 1 : 0, 1, 0);
}

fold_pass fold_plan_pass(fold_job *job)
{
    for (uint32_t v = 0; v < job->view_count; v++) pad(&job->views[v], job->kept_rank);
    const gpumat_array *input = &job->views[GPUMAT_FOLD_INPUT];
    const int64_t lines = input->shape.extent[LINE_AXIS];
    fold_pass pass = {.lines = lines,
                      .length = input->shape.extent[FOLDED_AXIS],
                      .join = (int32_t)job->method.join,
                      .is_signed = job->method.work_dtype == GPUMAT_I64};
    const int64_t runs = divide_up(pass.length, RUN);
    pass.is_across =
        lines > 1 && abs_i64(input->stride[LINE_AXIS]) < abs_i64(input->stride[FOLDED_AXIS]);
    const int32_t few_lines = LANES / lanes_for(lines, pass.is_across ? WARP : LANES / WARP);
    int32_t team =
        lanes_for(job->is_tailored && !job->reads_records ? divide_up(runs, FEWEST_STEPS) : runs,
                  !pass.is_across && runs > WARP * STEPS ? LANES : few_lines);
    /* Records are joined singly. Lines that are cut anyway may be cut finer, to make more groups.
     */
    const int64_t long_chunk = (int64_t)team * RUN * STEPS;
    const bool is_scarce = pass.length > long_chunk &&
                           gpumat_array_count(input) < (int64_t)FEWEST_GROUPS * LANES * RUN * STEPS;
    const bool cuts_finer = job->reads_records || (job->is_tailored && is_scarce);
    pass.chunk = cuts_finer ? (int64_t)team * RUN * FEWEST_STEPS : long_chunk;
    if (job->kept_rank == GPUMAT_MAX_RANK) pass.chunk = team = 1; /* nothing is folded */
    pass.team_bits = __builtin_ctz((unsigned)team);
    return pass;
}

gpumat_shape fold_groups(const fold_job *job, const fold_pass *pass)
{
    return GPUMAT_SHAPE(axes_count(&job->views[GPUMAT_FOLD_INPUT], 0, LINE_AXIS),
                        divide_up(pass->lines, LANES >> pass->team_bits),
                        divide_up(pass->length, pass->chunk));
}

fold_geometry fold_begin_geometry(const fold_job *job)
{
    const gpumat_array *index = &job->views[GPUMAT_FOLD_INDEX];
    fold_geometry geometry = {0};
    memcpy(geometry.extent, job->views[GPUMAT_FOLD_INPUT].shape.extent, sizeof geometry.extent);
    memcpy(geometry.stride[GPUMAT_FOLD_INDEX], index->stride, sizeof index->stride);
    return geometry;
}

gpumat_array fold_flatten(const gpumat_array *view, bool as_bytes, fold_geometry *geometry,
                          int32_t number)
{
    const byte_range span = array_span(view);
    gpumat_array flat = *view;
    if (as_bytes) format_erase(&flat);
    geometry->origin[number] = (int64_t)((view->offset_bytes - span.begin) / flat.item_bytes);
    memcpy(geometry->stride[number], flat.stride, sizeof flat.stride);
    flat.offset_bytes = span.begin;
    flat.shape = GPUMAT_SHAPE((int64_t)((span.end - span.begin) / flat.item_bytes));
    flat.stride[0] = 1;
    return flat;
}

static gpumat_dtype unsigned_if_i64(gpumat_dtype dtype)
{
    return dtype == GPUMAT_I64 ? GPUMAT_U64 : dtype;
}

gpumat_status fold_create_nothing(const fold_job *job, gpumat_array **out_nothing)
{
    return gpumat_array_create(job->stream, unsigned_if_i64(job->method.work_dtype),
                               GPUMAT_SHAPE(0), out_nothing);
}

static gpumat_array retyped(gpumat_array view, gpumat_dtype dtype)
{
    view.dtype = dtype;
    view.item_bytes = gpumat_dtype_bytes(dtype);
    return view;
}

gpumat_arg fold_operand_arg(const gpumat_array *view, gpumat_dtype dtype,
                            const gpumat_array *nothing, fold_geometry *geometry, int32_t number,
                            fold_operand *operand)
{
    const bool has_values = view->dtype == dtype || unsigned_if_i64(view->dtype) == dtype;
    operand->values = retyped(*nothing, dtype);
    operand->bytes = retyped(*nothing, GPUMAT_U8);
    if (has_values)
        operand->values = retyped(fold_flatten(view, false, geometry, number), dtype);
    else
        operand->bytes = fold_flatten(view, true, geometry, number);
    operand->format = format_of(view);
    operand->members[0] = gpumat_arg_array(&operand->values);
    operand->members[1] = gpumat_arg_array(&operand->bytes);
    operand->members[2] = GPUMAT_VALUE(operand->format);
    return gpumat_arg_struct((gpumat_args){operand->members, GPUMAT_LENGTH(operand->members)});
}

gpumat_dtype fold_stored_dtype(const fold_job *job)
{
    return job->is_tailored ? job->views[GPUMAT_FOLD_INPUT].dtype
                            : unsigned_if_i64(job->method.work_dtype);
}

short_text fold_tailoring(const fold_job *job, const fold_pass *pass)
{
    const gpumat_array *input = &job->views[GPUMAT_FOLD_INPUT];
    const char *widening = input->dtype == GPUMAT_F16    ? " WIDEN=gm_f16_to_float"
                           : input->dtype == GPUMAT_BF16 ? " WIDEN=gm_bf16_to_float"
                                                         : "";
    const gpumat_fold_method *method = &job->method;
    char team[48] = ""; /* records are few, and their number should not take a new instance */
    if (!job->reads_records)
        (void)snprintf(team, sizeof team, " TEAM_BITS=%d IS_ACROSS=%d", pass->team_bits,
                       pass->is_across);
    short_text defines;
    (void)snprintf(defines.text, sizeof defines.text,
                   "STORED=%s%s JOINED_BY=%d IS_SIGNED_JOIN=%d HAS_LOW_RANK=%d%s",
                   kernel_type_name(input->dtype), widening, (int)method->join,
                   method->work_dtype == GPUMAT_I64 && method->join >= GPUMAT_JOIN_MIN,
                   axes_count(input, 1, LINE_AXIS) == 1, team);
    return defines;
}

const char *fold_defines(gpumat_dtype work_dtype)
{
#define DEFINES(real_bytes, parts) "#define REAL_BYTES " #real_bytes "\n#define PARTS " #parts "\n"
    static const char *const defines[] = {
        [GPUMAT_I64] = DEFINES(4, 0),       [GPUMAT_U64] = DEFINES(4, 0),
        [GPUMAT_F32] = DEFINES(4, 1),       [GPUMAT_F64] = DEFINES(8, 1),
        [GPUMAT_COMPLEX64] = DEFINES(4, 2), [GPUMAT_COMPLEX128] = DEFINES(8, 2)};
    return defines[work_dtype];
}

static gpumat_status launch_source(const fold_job *job, gpumat_shape groups, gpumat_args args)
{
    return job->source->launch(job->source->context, job->method.work_dtype, groups, args,
                               &job->views[GPUMAT_FOLD_SOURCES]);
}

/* Whether a partial result is more than its value: it has a winner's index, or a float's scale. */
static bool needs_records(const gpumat_fold_method *method)
{
    return method->finds_index ||
           (method->join < GPUMAT_JOIN_MIN && gpumat_dtype_is_inexact(method->work_dtype));
}

static bool has_stored_other(const fold_job *job)
{
    return job->is_tailored && !job->source && job->method.term == GPUMAT_TERM_PRODUCT &&
           job->views[GPUMAT_FOLD_OTHER].dtype == job->views[GPUMAT_FOLD_INPUT].dtype;
}

static gpumat_status launch_instance(const fold_job *job, const fold_pass *pass, const recipe *how,
                                     gpumat_args args)
{
    const gpumat_shape groups = fold_groups(job, pass);
    static const char *const instances[] = GPUMAT_FOLD_INSTANCES("ops/reduce/reduce.gk");
    const char *instance = instances[job->method.work_dtype];
    if (!job->is_tailored) return builtin_launch(job->stream, instance, "reduce", groups, args);
    return builtin_launch_tailored(
        job->stream, "reduce", groups, args,
        "%s %s OTHER_IS_STORED=%d FIXED={0,%d,%d,%d,%d,%d,%d,%d,%s,%s}", instance,
        fold_tailoring(job, pass).text, has_stored_other(job), how->variance_count > 0, how->term,
        how->finds_index, how->reads_records, how->writes_records, how->divides, how->takes_root,
        format_spell(how->other).text, format_spell(how->output).text);
}

static gpumat_status launch_pass(const fold_job *job, const fold_pass *pass,
                                 const gpumat_array *target, bool is_last)
{
    const gpumat_fold_method *method = &job->method;
    const gpumat_array *other = &job->views[GPUMAT_FOLD_OTHER];
    const recipe how = {.divisor = method->divisor,
                        .term = (int32_t)method->term,
                        .finds_index = method->finds_index,
                        .variance_count = job->variance_count,
                        .reads_records = job->reads_records,
                        .writes_records = !is_last && needs_records(method),
                        .divides = is_last && method->divides,
                        .takes_root = is_last && method->takes_root,
                        .other = other->storage ? format_of(other) : (kernel_format){0},
                        .output = format_of(target)};
    gpumat_array *nothing;
    GPUMAT_TRY(fold_create_nothing(job, &nothing));
    fold_geometry where = fold_begin_geometry(job);
    const gpumat_array results = fold_flatten(target, true, &where, GPUMAT_FOLD_OUTPUT);
    const gpumat_array others =
        other->storage ? fold_flatten(other, !has_stored_other(job), &where, GPUMAT_FOLD_OTHER)
                       : retyped(*nothing, GPUMAT_U8);
    gpumat_arg items[6] = {GPUMAT_VALUE(*pass), GPUMAT_VALUE(where), GPUMAT_VALUE(how),
                           gpumat_arg_array(&results), gpumat_arg_array(&others)};
    gpumat_args args = {items, GPUMAT_LENGTH(items) - 1};
    fold_operand input;
    if (!job->source)
        items[args.count++] =
            fold_operand_arg(&job->views[GPUMAT_FOLD_INPUT], fold_stored_dtype(job), nothing,
                             &where, GPUMAT_FOLD_INPUT, &input);

    const gpumat_status status = job->source ? launch_source(job, fold_groups(job, pass), args)
                                             : launch_instance(job, pass, &how, args);
    gpumat_array_destroy(nothing);
    return status;
}

gpumat_status reduce_chunks(const fold_job *job, const fold_pass *pass, const gpumat_array *target)
{
    return launch_pass(job, pass, target, true);
}

static int64_t values_per_partial(const fold_job *job)
{
    if (!needs_records(&job->method)) return 1;
    const int64_t fields = job->variance_count > 0 ? 3 : 2;
    return job->method.work_dtype == GPUMAT_F32 ? 2 * fields : fields;
}

static gpumat_array indices_of(const gpumat_array *records)
{
    const size_t field_bytes = records->item_bytes < 8 ? 8 : records->item_bytes;
    gpumat_array indices = *records;
    indices.offset_bytes += field_bytes;
    indices.dtype = GPUMAT_I64;
    indices.item_bytes = sizeof(int64_t);
    for (int32_t axis = 0; axis < indices.shape.rank; axis++)
        indices.stride[axis] = records->stride[axis] * (int64_t)records->item_bytes / 8;
    return indices;
}

/* `partials` lie in the job's own order, from before it was padded. */
static gpumat_status fold_partials(fold_job *job, gpumat_array output, const gpumat_array *partials)
{
    const gpumat_array indices = indices_of(partials);
    gpumat_fold_method method = job->method;
    method.term = GPUMAT_TERM_PLAIN;
    output.shape = partials->shape;
    const uint32_t folded = ~0U << job->kept_rank;
    const int64_t variance_count = job->variance_count;
    const bool is_tailored = job->is_tailored;
    fold_init(job, job->stream, job->operation, method, &output, partials,
              needs_records(&method) ? &indices : NULL);
    job->reads_records = needs_records(&method);
    job->variance_count = variance_count;
    job->is_tailored = is_tailored;
    fold_arrange(job, folded, false);
    return reduce_launch(job);
}

gpumat_status reduce_launch(fold_job *job)
{
    const gpumat_array output = job->views[GPUMAT_FOLD_OUTPUT];
    const int32_t rank = output.shape.rank;
    const fold_pass pass = fold_plan_pass(job);
    const int64_t chunks = fold_groups(job, &pass).extent[2];
    if (rank == job->kept_rank || (rank == job->kept_rank + 1 && chunks == 1)) {
        gpumat_array target = job->views[GPUMAT_FOLD_OUTPUT];
        target.shape.extent[FOLDED_AXIS] = chunks;
        return launch_pass(job, &pass, &target, true);
    }

    const int64_t spacing = values_per_partial(job);
    gpumat_shape shape = output.shape;
    shape.extent[rank - 1] = chunks * spacing;
    workspace_arena arena = {.stream = job->stream, .operation = job->operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array(&arena, job->method.work_dtype, shape, &scratch));
    gpumat_array partials = scratch;
    partials.shape.extent[rank - 1] = chunks;
    partials.stride[rank - 1] = spacing;
    gpumat_array target = partials;
    pad(&target, job->kept_rank);

    gpumat_status status = launch_pass(job, &pass, &target, false);
    if (status == GPUMAT_OK) status = fold_partials(job, output, &partials);
    return arena_release(&arena, status);
}
