#include "ops/matmul/method.h"

#include "ops/aligned_route.h"
#include "ops/matmul/rounding.h"
#include "proof/route.h"

#include <stddef.h>

enum { OPERANDS = GPUMAT_MATMUL_OPERAND_COUNT };

/* The plugin is offered the product as it is; then without allow_rounding, which an older one
 * declines; and then rounded. */
static gpumat_status find_route(gpumat_runtime *runtime, matmul_method *method)
{
    gpumat_matmul_descriptor *given = &method->problem.descriptor, other = *given;
    const char *operation = method->problem.operation;
    planned_route *route = &method->route;
    if (given->b_format)
        return route_plan(runtime, GPUMAT_OP_BLOCK_MATMUL, operation, given, route);
    GPUMAT_TRY(proven_route_plan(runtime, GPUMAT_OP_MATMUL, operation, given, route));
    if (route->is_taken || !given->allow_rounding) return GPUMAT_OK;

    other.allow_rounding = GPUMAT_ROUNDING_NONE;
    GPUMAT_TRY(proven_route_plan(runtime, GPUMAT_OP_MATMUL, operation, &other, route));
    if (route->is_taken) *given = other;
    if (!matmul_rounding_pays(given)) return GPUMAT_OK;

    other = matmul_rounded_from(given).descriptor;
    GPUMAT_TRY(proven_route_plan(runtime, GPUMAT_OP_MATMUL, operation, &other, route));
    method->rounds = route->is_taken;
    return GPUMAT_OK;
}

/* Of the portable kernels, only those on tensor cores gain from rounding. */
static void find_kernel(const gpumat_runtime *runtime, uint32_t number, matmul_method *method)
{
    gpumat_matmul_descriptor p = method->problem.descriptor;
    const gpumat_dtype narrow = matmul_is_narrow(p.a.dtype) ? p.a.dtype : p.b.dtype;
    method->rounds =
        p.k > 0 && matmul_rounding_pays(&p) && gpumat_target_has_tiles(&runtime->target, narrow);
    if (method->rounds) p = matmul_rounded_from(&p).descriptor;
    method->choice = number == 0
                         ? matmul_choice_guess(runtime, &p)
                         : matmul_choice_at(runtime, &p, number - GPUMAT_MATMUL_MAX_CANDIDATES - 1);
    method->route.route.workspace_bytes = matmul_kernel_workspace_bytes(&method->choice, &p);
}

gpumat_status matmul_method_find(gpumat_runtime *runtime, const matmul_problem *problem,
                                 uint32_t number, matmul_method *method)
{
    *method = (matmul_method){.problem = *problem};
    gpumat_matmul_descriptor *descriptor = &method->problem.descriptor;
    const bool has_terms = !problem->is_empty && descriptor->k > 0;
    const bool is_plugins = number <= GPUMAT_MATMUL_MAX_CANDIDATES;
    descriptor->candidate = is_plugins ? number : 0;
    if (!has_terms)
        copy_string(method->route.reason, sizeof method->route.reason,
                    "there is nothing to multiply");
    else if (is_plugins)
        GPUMAT_TRY(find_route(runtime, method));
    if (method->route.is_taken || problem->is_empty) return GPUMAT_OK;

    if (descriptor->b_is_packed && !descriptor->b_format && number == 0)
        return fail_with(GPUMAT_UNSUPPORTED, "%s: no route reads the packed factor: %s",
                         problem->operation, method->route.reason);
    if (number == 0 || (!is_plugins && !descriptor->b_is_packed))
        find_kernel(runtime, number, method);
    return GPUMAT_OK;
}

void matmul_method_release(matmul_method *method)
{
    route_release(&method->route);
    storage_release(method->rounded);
    method->rounded = NULL;
}

static uint64_t rounded_bytes(const matmul_method *method)
{
    return method->rounds ? matmul_rounded_from(&method->problem.descriptor).bytes : 0;
}

gpumat_status matmul_method_reserve(gpumat_stream *stream, matmul_method *method)
{
    GPUMAT_TRY(route_reserve(stream, &method->route));
    return method->rounds ? storage_create(stream, NULL, rounded_bytes(method), &method->rounded)
                          : GPUMAT_OK;
}

uint64_t matmul_method_workspace_bytes(const matmul_method *method)
{
    return method->route.route.workspace_bytes + rounded_bytes(method);
}

const char *matmul_method_name(const matmul_method *method)
{
    if (method->route.is_taken) return method->route.route.name;
    return method->choice.kernel ? method->choice.kernel->name : NULL;
}

typedef struct job {
    gpumat_stream *stream;
    const matmul_method *method;
    matmul_arrays whole; /* in the descriptor's order; what a graph can rebind */
    const gpumat_arg *alpha, *beta;
} job;

static gpumat_status submit_route(const job *j, const gpumat_matmul_descriptor *descriptor,
                                  const matmul_arrays *arrays, const command_variable *variables,
                                  uint32_t variable_count)
{
    command_operand operands[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        const int given = j->whole.of[i] ? i : GPUMAT_MATMUL_D;
        /* NOLINTBEGIN(clang-analyzer-core.NullDereference): d is never absent */
        const gpumat_array *part = arrays->of[given];
        operands[i] = (command_operand){.storage = part->storage,
                                        .offset_bytes = part->offset_bytes,
                                        .is_written = i == GPUMAT_MATMUL_D,
                                        .view = j->whole.of[given]};
        /* NOLINTEND(clang-analyzer-core.NullDereference) */
    }
    const stream_command command = {.name = j->method->problem.operation,
                                    .operands = operands,
                                    .operand_count = OPERANDS,
                                    .values = descriptor,
                                    .value_bytes = sizeof *descriptor,
                                    .variables = variables,
                                    .variable_count = variable_count};
    return aligned_route_submit(j->stream, &j->method->route, &command);
}

static gpumat_status submit_scaled_route(const job *j, gpumat_matmul_descriptor descriptor,
                                         const matmul_arrays *arrays)
{
    const bool is_complex = gpumat_dtype_is_complex(descriptor.d.dtype);
    const gpumat_dtype dtype = is_complex ? GPUMAT_COMPLEX128 : GPUMAT_F64;
    const struct {
        const gpumat_arg *arg;
        uint32_t at;
    } scalars[] = {{j->alpha, offsetof(gpumat_matmul_descriptor, alpha)},
                   {j->beta, offsetof(gpumat_matmul_descriptor, beta)}};
    command_variable variables[2];
    uint32_t count = 0;
    for (int i = 0; i < 2; i++) {
        const gpumat_arg *arg = scalars[i].arg;
        if (!arg) continue;
        GPUMAT_TRY(scalar_store(arg, dtype, (char *)&descriptor + scalars[i].at));
        if (arg->name) variables[count++] = (command_variable){arg->name, dtype, scalars[i].at};
    }
    return submit_route(j, &descriptor, arrays, variables, count);
}

static gpumat_status multiply(const job *j, const gpumat_matmul_descriptor *descriptor,
                              const matmul_arrays *arrays)
{
    const matmul_method *method = j->method;
    if (method->choice.kernel) {
        const gpumat_arg one = gpumat_arg_i32(1);
        return matmul_kernel_launch(j->stream, &method->choice, *descriptor, *arrays,
                                    j->alpha ? j->alpha : &one, j->beta ? j->beta : &one,
                                    method->route.workspace);
    }
    if (j->alpha || j->beta) return submit_scaled_route(j, *descriptor, arrays);
    return submit_route(j, descriptor, arrays, NULL, 0);
}

static gpumat_status round_and_multiply(job j, const gpumat_matmul_descriptor *given,
                                        matmul_arrays arrays)
{
    const matmul_rounded rest = matmul_rounded_from(given);
    device_storage *own = NULL;
    if (!j.method->rounded) GPUMAT_TRY(storage_create(j.stream, NULL, rest.bytes, &own));
    gpumat_array factor;
    gpumat_status status = matmul_round(j.stream, given, arrays.of[rest.factor],
                                        own ? own : j.method->rounded, &factor);
    arrays.of[rest.factor] = j.whole.of[rest.factor] = &factor;
    if (status == GPUMAT_OK) status = multiply(&j, &rest.descriptor, &arrays);
    storage_release(own);
    return status;
}

/* All that the descriptor covers. */
static gpumat_status queue_batch(const job *j, matmul_arrays arrays)
{
    const matmul_problem *problem = &j->method->problem;
    if (problem->is_transposed) matmul_swap_factors(&arrays);
    return j->method->rounds ? round_and_multiply(*j, &problem->descriptor, arrays)
                             : multiply(j, &problem->descriptor, &arrays);
}

/* The arrays keep their shapes as they move, since only where they start counts. */
static gpumat_status queue_loops(const job *j, const matmul_arrays *arrays, int32_t loops)
{
    if (loops == 0) return queue_batch(j, *arrays);
    const matmul_axis *axis = &j->method->problem.loops[loops - 1];
    gpumat_array views[OPERANDS];
    matmul_arrays moved = {0};
    for (int64_t position = 0; position < axis->extent; position++) {
        for (int i = 0; i < OPERANDS; i++) {
            if (!arrays->of[i]) continue;
            views[i] = *arrays->of[i];
            views[i].offset_bytes +=
                (uint64_t)(position * axis->stride_elems[i]) * views[i].item_bytes;
            moved.of[i] = &views[i];
        }
        GPUMAT_TRY(queue_loops(j, &moved, loops - 1));
    }
    return GPUMAT_OK;
}

__attribute__((noinline)) static gpumat_status
queue(gpumat_stream *stream, const matmul_method *method, const matmul_arrays *arrays,
      const gpumat_arg *alpha, const gpumat_arg *beta)
{
    job j = {stream, method, *arrays, alpha, beta};
    if (method->problem.is_transposed) matmul_swap_factors(&j.whole);
    if (method->problem.is_empty) return GPUMAT_OK;
    return queue_loops(&j, arrays, method->problem.loop_count);
}

/* ---- Without a command, which would cost a small product more than its arithmetic ---- */

/* Whether the stream does its work at once, and has nobody to tell. */
static inline bool is_direct(const gpumat_stream *stream)
{
    return stream->is_immediate && !stream->relay && !stream->recorder && !stream->blocking &&
           !stream->runtime->trace;
}

/* Gives the address, unless another stream may still be using the memory. */
static inline bool find_ready(const gpumat_stream *stream, const device_storage *storage,
                              uint64_t offset_bytes, gpumat_address *out_address)
{
    const uint64_t earlier = storage->earlier_stream_serial;
    *out_address = (gpumat_address){storage->handle, offset_bytes};
    return earlier == 0 || earlier == stream->serial;
}

gpumat_status matmul_method_queue(gpumat_stream *stream, const matmul_method *method,
                                  const matmul_arrays *arrays, const gpumat_arg *alpha,
                                  const gpumat_arg *beta)
{
    const planned_route *planned = &method->route;
    const matmul_problem *problem = &method->problem;
    gpumat_address addresses[OPERANDS];
    gpumat_route_call call = {.size_bytes = sizeof call,
                              .operand_count = OPERANDS,
                              .operands = addresses,
                              .descriptor = &problem->descriptor};
    bool is_ready = planned->is_taken && !planned->route.needs_aligned_complex && !alpha && !beta &&
                    !method->rounds && problem->loop_count == 0 && !problem->is_transposed &&
                    is_direct(stream);
    if (is_ready && planned->route.workspace_bytes > 0)
        is_ready = planned->workspace && find_ready(stream, planned->workspace, 0, &call.workspace);
#pragma GCC unroll 6
    for (int i = 0; i < OPERANDS; i++) {
        const gpumat_array *array = arrays->of[i] ? arrays->of[i] : arrays->of[GPUMAT_MATMUL_D];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): d is never absent */
        device_storage *storage = array->storage;
        is_ready = is_ready && find_ready(stream, storage, array->offset_bytes, &addresses[i]);
    }
    return is_ready ? route_run_directly(stream, planned, problem->operation, &call)
                    : queue(stream, method, arrays, alpha, beta);
}
