/* Making and running plans. A plan keeps the choices and the scratch of a dry run. */
#include "base/options.h"
#include "ops/linalg/problem.h"
#include "ops/plan.h"

enum { OUTPUTS = GPUMAT_LINALG_OUTPUTS, PLACES = GPUMAT_LINALG_PLACES };

typedef struct linalg_plan {
    gpumat_plan base;
    gpumat_array views[PLACES];
    linalg_call model; /* on those of the views that are in use */
    linalg_choices choices;
    workspace_arena job_arena, route_arena;
} linalg_plan;

static void destroy(gpumat_plan *base)
{
    linalg_plan *plan = (linalg_plan *)base;
    linalg_choices_release(&plan->choices);
    (void)arena_release(&plan->job_arena, GPUMAT_OK);
    (void)arena_release(&plan->route_arena, GPUMAT_OK);
}

static const plan_vtable kind = {"linalg", sizeof(linalg_plan), destroy};

static gpumat_status refuse_extra(const linalg_plan *plan, int place, const char *cause)
{
    return fail_with(GPUMAT_INVALID, "%s: %s[%d] is given, but %s", plan->base.info.operation,
                     place < OUTPUTS ? "inputs" : "outputs", place % OUTPUTS, cause);
}

/* `info` is NULL except in the dry run. */
static gpumat_status queue(gpumat_stream *stream, linalg_plan *plan, const linalg_call *call,
                           gpumat_plan_info *info)
{
    linalg_problem problem;
    GPUMAT_TRY(linalg_problem_build(stream, call, &problem));
    arena_rewind(&plan->job_arena, stream);
    linalg_job job = {.stream = stream,
                      .operation = plan->base.info.operation,
                      .arena = &plan->job_arena,
                      .route_arena = &plan->route_arena,
                      .choices = &plan->choices,
                      .info = info};
    return linalg_queue(&job, call, &problem);
}

/* ---- Making ---- */

static gpumat_status make_model(linalg_plan *plan, int place, const gpumat_layout *layout)
{
    const linalg_parameter *parameter = linalg_parameter_at(plan->model.task, place);
    if (!layout->dtype && layout->shape.rank == 0) {
        if (!parameter->name || parameter->is_optional) return GPUMAT_OK;
        return fail_with(GPUMAT_INVALID, "%s: %s has no layout", plan->base.info.operation,
                         parameter->name);
    }
    if (!parameter->name) return refuse_extra(plan, place, "the task has none");
    plan->model.arrays[place] = &plan->views[place];
    return plan_model(&plan->base, layout, parameter->name, &plan->views[place]);
}

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    linalg_plan *plan = (linalg_plan *)base;
    return queue(stream, plan, &plan->model, &base->info);
}

static gpumat_status build(linalg_plan *plan, const gpumat_linalg_spec *spec)
{
    gpumat_plan_info *info = &plan->base.info;
    info->operation = linalg_signatures[spec->task].name;
    copy_string(info->reason, sizeof info->reason, "there is nothing to factor or solve");
    plan->model =
        (linalg_call){.task = spec->task, .triangle = spec->triangle, .cutoff = spec->cutoff};
    for (int i = 0; i < OUTPUTS; i++) {
        GPUMAT_TRY(make_model(plan, i, &spec->inputs[i]));
        GPUMAT_TRY(make_model(plan, OUTPUTS + i, &spec->outputs[i]));
    }
    plan->job_arena = plan->route_arena = plan_arena(&plan->base);
    return plan_dry_run(&plan->base, queue_models);
}

gpumat_status gpumat_linalg_plan(gpumat_runtime *runtime, const gpumat_linalg_spec *spec,
                                 gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("linalg", out_plan);
    GPUMAT_REQUIRE("linalg", spec);
    gpumat_linalg_spec known;
    GPUMAT_TRY(options_read("linalg", spec, &known, sizeof known));
    if ((uint32_t)known.task >= GPUMAT_LINALG_TASK_COUNT || !linalg_signatures[known.task].name)
        return fail_with(GPUMAT_INVALID, "linalg: %d is no task", (int)known.task);

    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &kind, &plan));
    const gpumat_status status = build((linalg_plan *)plan, &known);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

/* ---- Running ---- */

static gpumat_status check_call(const gpumat_stream *stream, const linalg_plan *plan,
                                const linalg_call *call)
{
    for (int place = 0; place < PLACES; place++) {
        const gpumat_array *model = plan->model.arrays[place];
        if (model)
            GPUMAT_TRY(plan_check_array(stream, &plan->base, model, call->arrays[place],
                                        linalg_parameter_at(call->task, place)->name,
                                        place >= OUTPUTS));
        else if (call->arrays[place])
            return refuse_extra(plan, place, "the plan was made without it");
    }
    for (int input = 0; input < OUTPUTS; input++) {
        const int output = linalg_clobbering_output(call, input);
        if (output)
            return fail_with(
                GPUMAT_INVALID,
                "%s: %s overlaps %s in a way that a plan does not allow; gpumat_%s does",
                plan->base.info.operation, linalg_parameter_at(call->task, input)->name,
                linalg_parameter_at(call->task, output)->name, plan->base.info.operation);
    }
    return GPUMAT_OK;
}

gpumat_status gpumat_linalg_run(gpumat_stream *stream, gpumat_plan *plan,
                                const gpumat_linalg_operands *operands)
{
    GPUMAT_TRY(plan_begin(stream, plan, &kind));
    GPUMAT_REQUIRE(plan->info.operation, operands);
    gpumat_linalg_operands known;
    GPUMAT_TRY(options_read(plan->info.operation, operands, &known, sizeof known));

    linalg_plan *planned = (linalg_plan *)plan;
    linalg_call call = planned->model;
    for (int i = 0; i < OUTPUTS; i++) {
        call.arrays[i] = known.inputs[i];
        call.arrays[OUTPUTS + i] = known.outputs[i];
    }
    GPUMAT_TRY(check_call(stream, planned, &call));
    return plan_end(stream, plan, queue(stream, planned, &call, NULL));
}
