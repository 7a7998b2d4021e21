/* Making and running matmul plans. */
#include "ops/matmul/planning.h"

#include "array/axes.h"
#include "base/options.h"
#include "ops/matmul/cached.h"
#include "ops/matmul/packed.h"
#include "ops/matmul/product.h"

enum { OPERANDS = GPUMAT_MATMUL_OPERAND_COUNT };

static void destroy(gpumat_plan *base)
{
    matmul_planned *plan = (matmul_planned *)base;
    matmul_method_release(&plan->method);
    gpumat_packed_destroy(plan->packed);
}

const plan_vtable matmul_plan_kind = {"matmul", sizeof(matmul_planned), destroy};

/* ---- Making ---- */

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    const matmul_planned *plan = (matmul_planned *)base;
    return matmul_method_queue(stream, &plan->method, &plan->models, NULL, NULL);
}

gpumat_status matmul_adopt(matmul_planned *plan, matmul_method *method)
{
    matmul_method old = plan->method;
    plan->method = *method;
    planned_route *route = &plan->method.route;
    gpumat_status status = matmul_method_reserve(plan->base.runtime->default_stream, &plan->method);
    if (status == GPUMAT_OK && (!route->is_taken || method->rounds))
        status = plan_dry_run(&plan->base, queue_models);
    if (status != GPUMAT_OK) {
        matmul_method_release(&plan->method);
        plan->method = old;
        return status;
    }
    matmul_method_release(&old);

    gpumat_plan_info *info = &plan->base.info;
    const char *name = matmul_method_name(&plan->method);
    copy_string(info->route, sizeof info->route, name ? name : "portable");
    copy_string(info->reason, sizeof info->reason, route->reason);
    info->is_native = route->is_taken;
    info->workspace_bytes = matmul_method_workspace_bytes(&plan->method);
    return GPUMAT_OK;
}

static gpumat_status keep_packed(matmul_planned *plan, const gpumat_matmul_spec *spec,
                                 matmul_traits *traits)
{
    const char *operation = traits->operation;
    gpumat_packed *packed = spec->packed_a ? spec->packed_a : spec->packed_b;
    if (!packed) return GPUMAT_OK;
    if (spec->packed_a && spec->packed_b)
        return fail_with(GPUMAT_INVALID, "%s: only one of a and b can be packed", operation);
    if ((spec->packed_a ? spec->a : spec->b).dtype)
        return fail_with(GPUMAT_INVALID, "%s: %s is packed, so it must have no layout", operation,
                         spec->packed_a ? "a" : "b");
    GPUMAT_TRY(
        runtime_check_same(plan->base.runtime, packed->b.runtime, operation, "the packed factor"));
    packed_retain(packed);
    plan->packed = packed;
    plan->packed_operand = spec->packed_a ? GPUMAT_MATMUL_A : GPUMAT_MATMUL_B;
    gpumat_array *view = &plan->views[plan->packed_operand];
    *view = packed->b;
    if (spec->packed_a) axes_move(view, 0, 1);
    plan->models.of[plan->packed_operand] = view;
    *(spec->packed_a ? &traits->a_is_packed : &traits->b_is_packed) = packed_is_opaque(packed);
    traits->format = packed_blocks(packed);
    return GPUMAT_OK;
}

static gpumat_status make_models(matmul_planned *plan, const gpumat_matmul_spec *spec)
{
    const char *operation = plan->base.info.operation;
    const gpumat_layout *layouts[OPERANDS] = {&spec->d, &spec->a,    &spec->b,
                                              &spec->c, &spec->bias, &spec->residual};
    for (int i = 0; i < OPERANDS; i++) {
        const char *name = matmul_operand_names[i];
        const bool is_absent = !layouts[i]->dtype && layouts[i]->shape.rank == 0;
        if (plan->models.of[i] || (is_absent && i >= GPUMAT_MATMUL_C)) continue;
        if (is_absent) return fail_with(GPUMAT_INVALID, "%s: %s has no layout", operation, name);
        GPUMAT_TRY(plan_model(&plan->base, layouts[i], name, &plan->views[i]));
        plan->models.of[i] = &plan->views[i];
    }
    return array_check_output(plan->base.runtime->default_stream, &plan->views[GPUMAT_MATMUL_D],
                              operation, "d");
}

static gpumat_status build(matmul_planned *plan, const gpumat_matmul_spec *spec)
{
    gpumat_runtime *runtime = plan->base.runtime;
    matmul_traits traits = {.operation = plan->base.info.operation,
                            .result_name = "d",
                            .conjugate_a = spec->conjugate_a,
                            .conjugate_b = spec->conjugate_b,
                            .allow_tf32 = spec->allow_tf32,
                            .activation = spec->activation,
                            .allow_rounding = spec->allow_rounding};
    GPUMAT_TRY(keep_packed(plan, spec, &traits));
    GPUMAT_TRY(make_models(plan, spec));
    plan->traits = traits;
    matmul_problem problem;
    GPUMAT_TRY(matmul_problem_build(runtime, &traits, &plan->models, &problem));
    matmul_method method;
    GPUMAT_TRY(matmul_method_find(runtime, &problem, 0, &method));
    return matmul_adopt(plan, &method);
}

static gpumat_status create(gpumat_runtime *runtime, const char *operation,
                            const gpumat_matmul_spec *spec, gpumat_plan **out_plan)
{
    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &matmul_plan_kind, &plan));
    plan->info.operation = operation;
    const gpumat_status status = build((matmul_planned *)plan, spec);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

gpumat_status gpumat_matmul_plan(gpumat_runtime *runtime, const gpumat_matmul_spec *spec,
                                 gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("matmul", out_plan);
    GPUMAT_REQUIRE("matmul", spec);
    gpumat_matmul_spec known;
    GPUMAT_TRY(options_read("matmul", spec, &known, sizeof known));
    return create(runtime, "matmul", &known, out_plan);
}

gpumat_status product_plan(gpumat_runtime *runtime, const char *operation, const gpumat_array *a,
                           const gpumat_array *b, const gpumat_array *d, gpumat_plan **out_plan)
{
    const gpumat_matmul_spec spec = {
        .a = gpumat_array_layout(a), .b = gpumat_array_layout(b), .d = gpumat_array_layout(d)};
    *out_plan = NULL;
    return create(runtime, operation, &spec, out_plan);
}

/* ---- Running ---- */

/* Passes most of the arrays that check_array would, in a fraction of the time. */
static inline bool is_as_planned(const matmul_planned *plan, const matmul_arrays *arrays,
                                 gpumat_matmul_operand which)
{
    const gpumat_array *model = plan->models.of[which], *array = arrays->of[which];
    if (!model || (plan->packed && which == plan->packed_operand)) return !array;
    if (!array || array->runtime != model->runtime || array->dtype != model->dtype ||
        array->shape.rank != model->shape.rank)
        return false;
#pragma GCC unroll 1
    for (int32_t axis = 0; axis < model->shape.rank; axis++)
        if (array->shape.extent[axis] != model->shape.extent[axis] ||
            array->stride[axis] != model->stride[axis])
            return false;
    if (which == GPUMAT_MATMUL_D) return !array->read_only;
    return gpumat_array_overlap(arrays->of[GPUMAT_MATMUL_D], array) == GPUMAT_APART;
}

/* An operand's axis of rows; negative if it has none. */
static int32_t row_axis(const matmul_planned *plan, gpumat_matmul_operand which)
{
    const gpumat_array *const *models = plan->models.of;
    if (which == GPUMAT_MATMUL_B || models[GPUMAT_MATMUL_A]->shape.rank < 2) return -1;
    const bool has_columns = which == GPUMAT_MATMUL_A || models[GPUMAT_MATMUL_B]->shape.rank > 1;
    return models[which]->shape.rank - 1 - has_columns;
}

/* How many rows d has, if they are fewer than the plan's and it can take that; otherwise -1. */
static int64_t fewer_rows(const matmul_planned *plan, const gpumat_array *d)
{
    const gpumat_array *model = plan->models.of[GPUMAT_MATMUL_D];
    const int32_t axis = row_axis(plan, GPUMAT_MATMUL_D);
    const bool a_is_packed = plan->packed && plan->packed_operand == GPUMAT_MATMUL_A;
    if (!d || axis < 0 || a_is_packed || d->shape.rank != model->shape.rank) return -1;
    return d->shape.extent[axis] < model->shape.extent[axis] ? d->shape.extent[axis] : -1;
}

__attribute__((noinline)) static gpumat_status check_array(const gpumat_stream *stream,
                                                           const matmul_planned *plan,
                                                           const matmul_arrays *arrays,
                                                           gpumat_matmul_operand which)
{
    const char *operation = plan->base.info.operation, *name = matmul_operand_names[which];
    const gpumat_array *model = plan->models.of[which], *array = arrays->of[which];
    if (!model || (plan->packed && which == plan->packed_operand)) {
        if (!array) return GPUMAT_OK;
        return fail_with(GPUMAT_INVALID, "%s: %s must be NULL, since the plan %s", operation, name,
                         model ? "has it packed" : "was made without it");
    }
    const bool is_output = which == GPUMAT_MATMUL_D;
    gpumat_array wanted = *model;
    const int64_t rows = fewer_rows(plan, arrays->of[GPUMAT_MATMUL_D]);
    const int32_t axis = row_axis(plan, which);
    if (rows >= 0 && axis >= 0 && wanted.shape.extent[axis] > rows &&
        (which <= GPUMAT_MATMUL_A || wanted.shape.extent[axis] > 1))
        wanted.shape.extent[axis] = rows;
    GPUMAT_TRY(plan_check_array(stream, &plan->base, &wanted, array, name, is_output));
    if (is_output) return GPUMAT_OK;

    const bool may_be_d = which == GPUMAT_MATMUL_C || which == GPUMAT_MATMUL_RESIDUAL;
    const array_overlap_kind overlap = gpumat_array_overlap(arrays->of[GPUMAT_MATMUL_D], array);
    if (overlap == GPUMAT_APART || (may_be_d && overlap == GPUMAT_SAME_ELEMENTS)) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s overlaps d%s", operation, name,
                     may_be_d ? " without being the same view"
                              : ", which a plan does not allow; gpumat_matmul does");
}

static const char *kind_of(const gpumat_packed *packed)
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(packed->format);
    return traits ? traits->name : gpumat_dtype_name(packed->b.dtype);
}

/* The plan's packed factor, or the one that takes its place in this run. */
static gpumat_status view_packed(const matmul_planned *plan, const gpumat_packed *given,
                                 gpumat_array *view)
{
    const char *operation = plan->base.info.operation;
    const gpumat_packed *own = plan->packed;
    if (!own)
        return fail_with(GPUMAT_INVALID,
                         "%s: packed must be NULL, since the plan was made without one", operation);
    *view = plan->views[plan->packed_operand];
    if (!given) return GPUMAT_OK;
    GPUMAT_TRY(runtime_check_same(plan->base.runtime, given->b.runtime, operation, "packed"));
    if (given->b.dtype != own->b.dtype || given->format != own->format ||
        given->summed_axis != own->summed_axis || !gpumat_array_has_same_steps(&given->b, &own->b))
        return fail_with(
            GPUMAT_INVALID,
            "%s: packed is %s %s summed over axis %d, but the plan's is %s %s summed over axis %d",
            operation, kind_of(given), describe_shape(gpumat_packed_shape(given)).text,
            given->summed_axis, kind_of(own), describe_shape(gpumat_packed_shape(own)).text,
            own->summed_axis);
    view->storage = given->b.storage;
    return GPUMAT_OK;
}

/* Gives NULL for one that was left out. */
static gpumat_status check_scalar(const matmul_planned *plan, const char *name,
                                  const gpumat_arg *given, const gpumat_arg **out_scalar)
{
    *out_scalar = given->kind ? given : NULL;
    if (!given->kind) return GPUMAT_OK;
    double room[2];
    const gpumat_dtype dtype = matmul_sum_dtype(plan->views[GPUMAT_MATMUL_D].dtype);
    const gpumat_status status = scalar_store(given, dtype, room);
    if (status != GPUMAT_OK) error_prefix("%s: %s: ", plan->base.info.operation, name);
    return status;
}

gpumat_status gpumat_matmul_run(gpumat_stream *stream, gpumat_plan *plan,
                                const gpumat_matmul_operands *operands)
{
    GPUMAT_TRY(plan_begin(stream, plan, &matmul_plan_kind));
    GPUMAT_REQUIRE("matmul", operands);
    const matmul_planned *planned = (matmul_planned *)plan;
    gpumat_matmul_operands resized;
    if (operands->size_bytes != sizeof resized) {
        GPUMAT_TRY(options_read("matmul", operands, &resized, sizeof resized));
        operands = &resized;
    }

    matmul_arrays arrays = {
        {operands->d, operands->a, operands->b, operands->c, operands->bias, operands->residual}};
    const bool is_shorter = fewer_rows(planned, operands->d) >= 0;
#pragma GCC unroll 6
    for (gpumat_matmul_operand i = GPUMAT_MATMUL_D; i < GPUMAT_MATMUL_OPERAND_COUNT; i++)
        if (is_shorter || !is_as_planned(planned, &arrays, i))
            GPUMAT_TRY(check_array(stream, planned, &arrays, i));
    gpumat_array packed;
    if (planned->packed || operands->packed) {
        GPUMAT_TRY(view_packed(planned, operands->packed, &packed));
        arrays.of[planned->packed_operand] = &packed;
    }
    const gpumat_arg *alpha, *beta;
    GPUMAT_TRY(check_scalar(planned, "alpha", &operands->alpha, &alpha));
    GPUMAT_TRY(check_scalar(planned, "beta", &operands->beta, &beta));
    if (is_shorter) {
        const matmul_request request = {planned->traits, arrays, alpha, beta, &planned->method};
        return plan_end(stream, plan, matmul_queue_cached(stream, &request));
    }
    return plan_end(stream, plan,
                    matmul_method_queue(stream, &planned->method, &arrays, alpha, beta));
}

gpumat_status product_run(gpumat_stream *stream, gpumat_plan *plan, const gpumat_array *a,
                          const gpumat_array *b, const gpumat_array *d)
{
    GPUMAT_TRY(plan_begin(stream, plan, &matmul_plan_kind));
    const matmul_arrays arrays = {{d, a, b}};
    return plan_end(
        stream, plan,
        matmul_method_queue(stream, &((matmul_planned *)plan)->method, &arrays, NULL, NULL));
}
