#include "runtime/route.h"

#include "base/protect.h"
#include "runtime/slots.h"
#include "runtime/stream.h"

#include <stdlib.h>
#include <string.h>

typedef struct route_state {
    device_resource resource;
    gpumat_route route;
} route_state;

static void destroy_state(device_resource *resource)
{
    route_state *state = (route_state *)resource;
    state->route.destroy(resource->runtime->opened.device, state->route.state);
    free(state);
}

/* Hands the route's destructor, if it has one, to a resource. */
static gpumat_status adopt_state(gpumat_runtime *runtime, planned_route *planned)
{
    const gpumat_route *route = &planned->route;
    if (!route->destroy) return GPUMAT_OK;
    route_state *state = malloc(sizeof *state);
    if (!state) {
        route->destroy(runtime->opened.device, route->state);
        return fail_with(GPUMAT_NO_MEMORY, "no host memory for the route '%s'", route->name);
    }
    resource_init(&state->resource, runtime, destroy_state);
    state->route = *route;
    planned->state = &state->resource;
    return GPUMAT_OK;
}

typedef struct plan_call {
    gpumat_runtime *runtime;
    gpumat_op op;
    const void *descriptor;
    planned_route *planned;
} plan_call;

static gpumat_status ask_plugin(void *context)
{
    const plan_call *call = context;
    gpumat_runtime *runtime = call->runtime;
    planned_route *planned = call->planned;
    planned->route = (gpumat_route){.size_bytes = sizeof planned->route};
    gpumat_error error;
    const gpumat_status status = runtime->backend.plan(runtime->opened.device, call->op,
                                                       call->descriptor, &planned->route, &error);
    if (status == GPUMAT_UNSUPPORTED) {
        copy_string(planned->reason, sizeof planned->reason, error.message);
        return GPUMAT_OK;
    }
    if (status != GPUMAT_OK) {
        *error_slot() = error;
        return status;
    }
    GPUMAT_TRY(adopt_state(runtime, planned));
    planned->is_taken = true;
    static const char offered[] = "the backend offers it";
    memcpy(planned->reason, offered, sizeof offered);
    return GPUMAT_OK;
}

gpumat_status route_ask(gpumat_runtime *runtime, gpumat_op op, const void *descriptor,
                        planned_route *planned)
{
    planned->is_taken = false;
    planned->state = NULL;
    planned->workspace = NULL;
    if (runtime->backend.plan && !runtime->settings.portable_only)
        return call_with_room(runtime, ask_plugin, &(plan_call){runtime, op, descriptor, planned});
    planned->route = (gpumat_route){.size_bytes = sizeof planned->route};
    copy_string(planned->reason, sizeof planned->reason,
                runtime->backend.plan ? "native routes are switched off"
                                      : "the backend has no native routes");
    return GPUMAT_OK;
}

void route_log_choice(const gpumat_runtime *runtime, const char *name, const planned_route *planned)
{
    const log_sink *logger = &runtime->settings.logger;
    if (logger->level < GPUMAT_LOG_DEBUG) return;
    if (planned->is_taken)
        log_message(logger, GPUMAT_LOG_DEBUG, "plan", "%s: native route '%s'", name,
                    planned->route.name);
    else
        log_message(logger, GPUMAT_LOG_DEBUG, "plan", "%s: portable kernel, since %s", name,
                    planned->reason);
}

gpumat_status route_plan(gpumat_runtime *runtime, gpumat_op op, const char *name,
                         const void *descriptor, planned_route *planned)
{
    GPUMAT_TRY(route_ask(runtime, op, descriptor, planned));
    route_log_choice(runtime, name, planned);
    return GPUMAT_OK;
}

gpumat_status route_reserve(gpumat_stream *stream, planned_route *planned)
{
    const uint64_t bytes = planned->route.workspace_bytes;
    return bytes > 0 ? storage_create(stream, NULL, bytes, &planned->workspace) : GPUMAT_OK;
}

void route_release(planned_route *planned)
{
    storage_release(planned->workspace);
    resource_release(planned->state);
    planned->workspace = NULL;
    planned->state = NULL;
    planned->is_taken = false;
}

static gpumat_status submit_with_workspace(gpumat_stream *stream, stream_command command,
                                           device_storage *reserved)
{
    device_storage *own = NULL;
    if (!reserved) GPUMAT_TRY(storage_create(stream, NULL, command.route.workspace_bytes, &own));
    command_operand operands[GPUMAT_MAX_ARGUMENTS];
    memcpy(operands, command.operands, command.operand_count * sizeof *operands);
    operands[command.operand_count++] =
        (command_operand){.storage = reserved ? reserved : own, .is_written = true};
    command.operands = operands;

    const gpumat_status status = command_submit(stream, &command);
    storage_release(own);
    return status;
}

gpumat_status route_submit(gpumat_stream *stream, const planned_route *planned,
                           const stream_command *given)
{
    stream_command command = *given;
    command.kind = GPUMAT_COMMAND_ROUTE;
    command.route = planned->route;
    command.code = planned->state;
    if (command.route.workspace_bytes == 0) return command_submit(stream, &command);
    return submit_with_workspace(stream, command, planned->workspace);
}

typedef struct direct_call {
    const gpumat_stream *stream;
    const gpumat_route *route;
    const gpumat_route_call *call;
} direct_call;

static gpumat_status run_directly(void *context)
{
    const direct_call *direct = context;
    const gpumat_stream *stream = direct->stream;
    gpumat_error error;
    const gpumat_status status = direct->route->run(stream->runtime->opened.device, stream->native,
                                                    direct->route->state, direct->call, &error);
    if (status != GPUMAT_OK) *error_slot() = error;
    return status;
}

gpumat_status route_run_directly(const gpumat_stream *stream, const planned_route *planned,
                                 const char *name, const gpumat_route_call *call)
{
    const gpumat_status status =
        protected_call(run_directly, &(direct_call){stream, &planned->route, call});
    if (status == GPUMAT_OK) return GPUMAT_OK;
    (void)runtime_note(stream->runtime, status);
    error_prefix("%s: ", name);
    return status;
}

gpumat_status route_try(gpumat_stream *stream, gpumat_op op, const stream_command *command,
                        bool *out_taken)
{
    planned_route planned;
    gpumat_status status =
        route_plan(stream->runtime, op, command->name, command->values, &planned);
    *out_taken = planned.is_taken;
    if (planned.is_taken) status = route_submit(stream, &planned, command);
    route_release(&planned);
    return status;
}
