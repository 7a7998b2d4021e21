/* Products of a sparse matrix with vectors and with dense matrices. */
#include "base/checked.h"
#include "base/options.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/sparse/job.h"

#include <gpumat/sparse_blas.h>

enum { WIDE_COLUMNS = 8 };

typedef struct product {
    sparse_job job;
    gpumat_spmm_descriptor descriptor;
    workspace_arena *arena;
    gpumat_array pieces; /* [n, pieces], the sums of the shares that are parts of rows */
} product;

/* On a GPU, a lane for each element reads b well only if b has long rows. */
static bool uses_shares(const product *p)
{
    const gpumat_spmm_descriptor *d = &p->descriptor;
    return p->job.rows->shares && (d->n < WIDE_COLUMNS || abs_i64(d->source.column_elems) != 1);
}

static gpumat_status prepare(product *p, const gpumat_array *b, bool transpose, bool conjugate,
                             const gpumat_array *c)
{
    if (gpumat_array_count(c) == 0) return GPUMAT_OK;
    GPUMAT_TRY(sparse_job_orient(&p->job, transpose, conjugate, true));
    const gpumat_array source = as_columns(b), target = as_columns(c);
    gpumat_spmm_descriptor *d = &p->descriptor;
    *d = (gpumat_spmm_descriptor){.size_bytes = sizeof *d,
                                  .n = target.shape.extent[1],
                                  .target = sparse_strides(&target),
                                  .source = sparse_strides(&source)};
    /* For one column, gathering the values would cost as much as the product. */
    GPUMAT_TRY(sparse_job_route(&p->job, GPUMAT_OP_SPMM, d, &d->a, d->n > 1));
    const int64_t pieces = p->job.rows->piece_count;
    if (pieces == 0 || sparse_job_is_native(&p->job) || !uses_shares(p)) return GPUMAT_OK;
    return arena_array(p->arena, c->dtype, GPUMAT_SHAPE(d->n, pieces), &p->pieces);
}

static gpumat_status submit_route(gpumat_stream *stream, const product *p, const gpumat_array *b,
                                  const gpumat_arg scalars[2], const gpumat_array *c)
{
    static const uint32_t places[] = {offsetof(gpumat_spmm_descriptor, alpha),
                                      offsetof(gpumat_spmm_descriptor, beta)};
    gpumat_spmm_descriptor descriptor = p->descriptor;
    const gpumat_dtype dtype = gpumat_dtype_is_complex(c->dtype) ? GPUMAT_COMPLEX128 : GPUMAT_F64;
    command_variable variables[2];
    stream_command command = {
        .values = &descriptor, .value_bytes = sizeof descriptor, .variables = variables};
    for (int i = 0; i < 2; i++) {
        const char *name = scalars[i].name;
        GPUMAT_TRY(scalar_store(&scalars[i], dtype, (char *)&descriptor + places[i]));
        if (name) variables[command.variable_count++] = (command_variable){name, dtype, places[i]};
    }
    return sparse_job_submit(stream, &p->job, command, b, c);
}

static gpumat_status launch_kernel(gpumat_stream *stream, const product *p, const gpumat_array *b,
                                   const gpumat_arg scalars[2], const gpumat_array *c)
{
    const sparse_job *job = &p->job;
    const gpumat_array source = as_columns(b), target = as_columns(c);
    const gpumat_arg operands = GPUMAT_STRUCT(&source, &target, scalars[0], scalars[1]);
    if (!uses_shares(p))
        return sparse_job_launch(stream, job, rows_instance(job), "multiply_points", target.shape,
                                 GPUMAT_ARGS(operands));

    const char *instance = GPUMAT_INSTANCE_FOR("sparse/shares.gk", c->dtype);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an empty product is never run */
    const gpumat_array *shares = job->rows->shares, *cut_rows = job->rows->cut_rows;
    const int64_t n = p->descriptor.n;
    GPUMAT_TRY(sparse_job_launch(stream, job, instance, "multiply_shares",
                                 GPUMAT_SHAPE(n, shares->shape.extent[0] / SHARE_WORDS),
                                 GPUMAT_ARGS(operands, shares, cut_rows ? &p->pieces : &target)));
    if (!cut_rows) return GPUMAT_OK;
    return builtin_launch(stream, instance, "join_pieces",
                          GPUMAT_SHAPE(n, cut_rows->shape.extent[0] / SHARE_WORDS),
                          GPUMAT_ARGS(operands, cut_rows, &p->pieces));
}

static gpumat_status queue(gpumat_stream *stream, const product *p,
                           const gpumat_spmm_operands *operands)
{
    if (gpumat_array_count(operands->c) == 0) return GPUMAT_OK;
    const gpumat_arg scalars[] = {operands->alpha.kind ? operands->alpha : gpumat_arg_i32(1),
                                  operands->beta.kind ? operands->beta : gpumat_arg_i32(0)};
    return (sparse_job_is_native(&p->job) ? submit_route : launch_kernel)(stream, p, operands->b,
                                                                          scalars, operands->c);
}

static bool overwrites_input(const gpumat_sparse *a, const gpumat_array *b, const gpumat_array *c)
{
    return gpumat_array_overlap(c, b) != GPUMAT_APART ||
           gpumat_array_overlap(c, a->values) != GPUMAT_APART;
}

/* ---- Single calls ---- */

static gpumat_status multiply_apart(gpumat_stream *stream, const char *operation,
                                    const gpumat_sparse *a, const gpumat_array *b,
                                    const gpumat_spmm_options *options, gpumat_array *c)
{
    workspace_arena arena = {.stream = stream, .operation = operation};
    product p = {.job = {.operation = operation, .matrix = a}, .arena = &arena};
    gpumat_status status = prepare(&p, b, options->transpose, options->conjugate, c);
    if (status == GPUMAT_OK) status = queue(stream, &p, &(gpumat_spmm_operands){.b = b, .c = c});
    return arena_release(&arena, sparse_job_finish(&p.job, status));
}

static gpumat_status multiply(gpumat_stream *stream, const sparse_names *names,
                              const gpumat_sparse *a, const gpumat_array *b,
                              const gpumat_spmm_options *options, gpumat_array *c)
{
    GPUMAT_TRY(sparse_check_call(stream, names, a, options->transpose, b, c));
    const char *operation = names->operation;
    if (!overwrites_input(a, b, c)) return multiply_apart(stream, operation, a, b, options, c);

    const bool is_column_major = b->shape.rank == 2 && b->stride[0] == 1;
    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, c, is_column_major ? GPUMAT_COLUMN_MAJOR : GPUMAT_ROW_MAJOR,
                                &scratch));
    return copy_and_release(&arena, multiply_apart(stream, operation, a, b, options, &scratch),
                            &scratch, c);
}

static const sparse_names spmm_names = {"spmm", "b", "c"}, spmv_names = {"spmv", "x", "y"};

gpumat_status gpumat_spmm(gpumat_stream *stream, const gpumat_sparse *a, const gpumat_array *b,
                          const gpumat_spmm_options *options, gpumat_array *c)
{
    gpumat_spmm_options ours;
    GPUMAT_TRY(options_read("spmm", options, &ours, sizeof ours));
    return multiply(stream, &spmm_names, a, b, &ours, c);
}

gpumat_status gpumat_spmv(gpumat_stream *stream, const gpumat_sparse *a, const gpumat_array *x,
                          gpumat_array *y)
{
    GPUMAT_REQUIRE("spmv", x);
    if (x->shape.rank != 1)
        return fail_with(GPUMAT_INVALID, "spmv: x is %s, but must be a vector; see gpumat_spmm",
                         describe_shape(x->shape).text);
    return multiply(stream, &spmv_names, a, x, &(gpumat_spmm_options){0}, y);
}

/* ---- Plans ---- */

typedef struct spmm_plan {
    gpumat_plan base;
    gpumat_sparse *a;
    gpumat_array b, c; /* models */
    product product;
} spmm_plan;

static void destroy_plan(gpumat_plan *plan)
{
    gpumat_sparse_destroy(((spmm_plan *)plan)->a);
}

static const plan_vtable plan_kind = {"spmm", sizeof(spmm_plan), destroy_plan};

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    spmm_plan *plan = (spmm_plan *)base;
    return queue(stream, &plan->product, &(gpumat_spmm_operands){.b = &plan->b, .c = &plan->c});
}

static gpumat_status fill_plan(spmm_plan *plan, const gpumat_spmm_spec *spec)
{
    gpumat_plan *base = &plan->base;
    GPUMAT_TRY(plan_model(base, &spec->b, "b", &plan->b));
    GPUMAT_TRY(plan_model(base, &spec->c, "c", &plan->c));
    GPUMAT_TRY(sparse_check_call(base->runtime->default_stream, &spmm_names, spec->a,
                                 spec->transpose, &plan->b, &plan->c));
    plan->a = sparse_retain(spec->a);
    plan->product.job = (sparse_job){.operation = "spmm", .matrix = plan->a, .plan = base};
    plan->product.arena = &base->arena;
    GPUMAT_TRY(prepare(&plan->product, &plan->b, spec->transpose, spec->conjugate, &plan->c));
    return plan_dry_run(base, queue_models);
}

gpumat_status gpumat_spmm_plan(gpumat_runtime *runtime, const gpumat_spmm_spec *spec,
                               gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("spmm", out_plan);
    GPUMAT_REQUIRE("spmm", spec);
    gpumat_spmm_spec ours;
    GPUMAT_TRY(options_read("spmm", spec, &ours, sizeof ours));
    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &plan_kind, &plan));
    const gpumat_status status = fill_plan((spmm_plan *)plan, &ours);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

static gpumat_status check_scalar(const char *name, const gpumat_arg *scalar, gpumat_dtype dtype)
{
    double room[2];
    const gpumat_status status = scalar->kind ? scalar_store(scalar, dtype, room) : GPUMAT_OK;
    if (status != GPUMAT_OK) error_prefix("spmm: %s: ", name);
    return status;
}

gpumat_status gpumat_spmm_run(gpumat_stream *stream, gpumat_plan *plan,
                              const gpumat_spmm_operands *operands)
{
    GPUMAT_TRY(plan_begin(stream, plan, &plan_kind));
    GPUMAT_REQUIRE("spmm", operands);
    const spmm_plan *planned = (spmm_plan *)plan;
    gpumat_spmm_operands ours;
    GPUMAT_TRY(options_read("spmm", operands, &ours, sizeof ours));
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->b, ours.b, "b", false));
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->c, ours.c, "c", true));
    GPUMAT_TRY(check_scalar("alpha", &ours.alpha, ours.c->dtype));
    GPUMAT_TRY(check_scalar("beta", &ours.beta, ours.c->dtype));
    if (overwrites_input(planned->a, ours.b, ours.c))
        return fail_with(GPUMAT_INVALID, "spmm: c overlaps b or the values of a, which a plan "
                                         "does not allow; gpumat_spmm does");
    return plan_end(stream, plan, queue(stream, &planned->product, &ours));
}
