#include "ops/linalg/job.h"

#include "ops/aligned_route.h"
#include "proof/route.h"

#include <stdlib.h>

enum { OPERANDS = GPUMAT_LINALG_OPERAND_COUNT };

void linalg_choices_release(linalg_choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        choices->methods[i].route.workspace = NULL; /* an arena's */
        matmul_method_release(&choices->methods[i]);
    }
    free(choices->methods);
}

/* Moves on to the next choice. A new one is zeroed, for the caller to make. */
static gpumat_status next_choice(linalg_job *job, matmul_method **out_method, bool *out_is_new)
{
    linalg_choices *choices = job->choices;
    *out_is_new = job->next_choice == choices->count;
    if (*out_is_new) {
        matmul_method *methods =
            grow_list(choices->methods, choices->count, &choices->capacity, sizeof *methods);
        if (!methods)
            return fail_with(GPUMAT_NO_MEMORY, "%s: no host memory for the plan", job->operation);
        choices->methods = methods;
        methods[choices->count++] = (matmul_method){0};
    }
    *out_method = &choices->methods[job->next_choice++];
    return GPUMAT_OK;
}

static gpumat_status give_workspace(const linalg_job *job, planned_route *planned)
{
    if (planned->route.workspace_bytes == 0) return GPUMAT_OK;
    arena_rewind(job->route_arena, job->stream);
    return arena_storage(job->route_arena, planned->route.workspace_bytes, &planned->workspace);
}

/* ---- Routes ---- */

static gpumat_linalg_matrix layout_of(const gpumat_array *a)
{
    const gpumat_array transposed = transpose_of(a);
    const int64_t leading = leading_elems_of(a);
    return (gpumat_linalg_matrix){.is_row_major = leading == 0,
                                  .leading_elems =
                                      leading ? leading : leading_elems_of(&transposed),
                                  .batch_elems = batch_of(a) > 1 ? a->stride[0] : 0};
}

gpumat_linalg_descriptor linalg_describe(const linalg_step *step)
{
    gpumat_linalg_descriptor descriptor = step->descriptor;
    const gpumat_array *matrix = step->a ? step->a : step->b;
    descriptor.size_bytes = sizeof descriptor;
    descriptor.dtype = matrix->dtype;
    descriptor.is_conjugated &= is_complex(matrix);
    descriptor.m = rows_of(matrix);
    if (step->a) descriptor.n = columns_of(step->a);
    if (step->b) descriptor.r = columns_of(step->b);
    for (int i = 0; i < OPERANDS; i++) {
        if (!step->operands[i]) continue;
        descriptor.operands[i] = layout_of(step->operands[i]);
        descriptor.batch = max_i64(descriptor.batch, batch_of(step->operands[i]));
    }
    return descriptor;
}

/* A step that has a b writes only that and its info; but an SVD writes all it has. */
static bool is_written(const linalg_step *step, int operand)
{
    return !step->b || step->descriptor.op == GPUMAT_OP_SVD || operand == GPUMAT_LINALG_B ||
           operand == GPUMAT_LINALG_INFO;
}

static gpumat_status submit(const linalg_job *job, const planned_route *planned,
                            const linalg_step *step, const gpumat_linalg_descriptor *descriptor)
{
    command_operand operands[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        operands[i] = step->operands[i] ? array_operand(step->operands[i], is_written(step, i))
                                        : array_operand(step->a ? step->a : step->b, false);
    const stream_command command = {.name = job->operation,
                                    .operands = operands,
                                    .operand_count = OPERANDS,
                                    .values = descriptor,
                                    .value_bytes = sizeof *descriptor};
    return aligned_route_submit(job->stream, planned, &command);
}

/* A plan reports the first whole step that the plugin takes, or else the last that it declines. */
static void describe_route(gpumat_plan_info *info, const gpumat_linalg_descriptor *descriptor,
                           const planned_route *planned)
{
    if (info->is_native || descriptor->is_piece) return;
    info->is_native = planned->is_taken;
    if (planned->is_taken) copy_string(info->route, sizeof info->route, planned->route.name);
    copy_string(info->reason, sizeof info->reason, planned->reason);
}

static gpumat_status plan_step(linalg_job *job, const gpumat_linalg_descriptor *descriptor,
                               planned_route **out_planned)
{
    matmul_method *method;
    bool is_new;
    GPUMAT_TRY(next_choice(job, &method, &is_new));
    *out_planned = &method->route;
    if (!is_new) return GPUMAT_OK;
    return proven_route_plan(job->stream->runtime, descriptor->op, job->operation, descriptor,
                             &method->route);
}

gpumat_status linalg_ask(linalg_job *job, const linalg_step *step, bool *out_is_wanted)
{
    const gpumat_linalg_descriptor descriptor = linalg_describe(step);
    planned_route *planned;
    GPUMAT_TRY(plan_step(job, &descriptor, &planned));
    *out_is_wanted = planned->is_taken;
    return GPUMAT_OK;
}

gpumat_status linalg_offer(linalg_job *job, const linalg_step *step, bool *out_taken)
{
    const gpumat_linalg_descriptor descriptor = linalg_describe(step);
    planned_route *planned;
    GPUMAT_TRY(plan_step(job, &descriptor, &planned));
    if (job->info) describe_route(job->info, &descriptor, planned);
    *out_taken = planned->is_taken;
    if (!planned->is_taken) return GPUMAT_OK;
    GPUMAT_TRY(give_workspace(job, planned));
    return submit(job, planned, step, &descriptor);
}

/* ---- Products ---- */

gpumat_status linalg_multiply(linalg_job *job, linalg_form form, const gpumat_array *a,
                              const gpumat_array *b, const gpumat_array *d)
{
    if (is_empty(d)) return GPUMAT_OK;
    const matmul_arrays arrays = {{d, a, b, form.subtracts ? d : NULL}};
    matmul_method *method;
    bool is_new;
    GPUMAT_TRY(next_choice(job, &method, &is_new));
    if (is_new) {
        const matmul_traits traits = {.operation = job->operation,
                                      .result_name = "the product",
                                      .conjugate_a = form.conjugate_a,
                                      .conjugate_b = form.conjugate_b};
        matmul_problem problem;
        GPUMAT_TRY(matmul_problem_build(job->stream->runtime, &traits, &arrays, &problem));
        GPUMAT_TRY(matmul_method_find(job->stream->runtime, &problem, 0, method));
    }
    GPUMAT_TRY(give_workspace(job, &method->route));
    const gpumat_arg alpha = gpumat_arg_i32(form.subtracts ? -1 : 1);
    return matmul_method_queue(job->stream, method, &arrays, &alpha, NULL);
}

gpumat_status linalg_scratch(linalg_job *job, gpumat_dtype dtype, int64_t batch, int64_t rows,
                             int64_t columns, gpumat_array *out_matrices)
{
    GPUMAT_TRY(arena_array(job->arena, dtype, GPUMAT_SHAPE(batch, columns, rows), out_matrices));
    *out_matrices = transpose_of(out_matrices);
    return GPUMAT_OK;
}
